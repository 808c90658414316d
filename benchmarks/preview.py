"""How long `gallery serve --review` keeps its author waiting."""

import json
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.request import Request, urlopen

from benchmarks.timing import GALLERY

_POLL_SECONDS = 0.05


def _text(request: str | Request) -> str:
    with urlopen(request) as reply:
        return str(reply.read().decode())


def _wait_for(address: str, words: str) -> str:
    while words not in (text := _text(address)):
        time.sleep(_POLL_SECONDS)
    return text


def waits(run: Path, flags: list[str]) -> Iterator[tuple[str, float]]:
    """The first two are counted from the start of the command, and the others from the request."""
    command = [*GALLERY, "serve", str(run), "--review", "--port=0", "--quiet", *flags]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            origin = next(server.stdout or iter(())).split()[1].rstrip("/")
            address = f"{origin}/p/problem-0.html"
            page = _text(address)
            yield "serve, a problem", time.perf_counter() - start
            overview = _wait_for(origin, "data-chunks")
            yield "serve, the overview", time.perf_counter() - start

            start = time.perf_counter()
            for chunk in re.findall(r"assets/traces/\d+\.js", overview):
                _text(f"{origin}/{chunk}")
            yield "serve, first search", time.perf_counter() - start

            given = json.loads(re.findall(r'id="_preview">(.*?)</script>', page)[0])
            sample = given["review"]["problem"]["samples"][0]
            verdict = {
                "action": "verdict",
                "problem": "problem-0",
                "sample": {key: sample[key] for key in ("arm", "number", "hash")},
                "verdict": "correct" if sample["verdict"] == "incorrect" else "incorrect",
            }
            headers = {"Origin": origin, "Gallery-Token": given["token"]}
            start = time.perf_counter()
            _text(Request(f"{origin}/_preview/review", json.dumps(verdict).encode(), headers))
            state = f"{origin}/_preview/state?page=p/problem-0.html&since={given['version']}"
            _wait_for(state, '"stale": true')
            _text(address)
            yield "serve, a verdict", time.perf_counter() - start
        finally:
            server.send_signal(signal.SIGINT)
