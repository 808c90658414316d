"""Asks math-verify in a child process, which can be killed on any system when it takes too long."""

import contextlib
import importlib.util
import json
import queue
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO

from gallery.messages.errors import GalleryError, missing_extra

_WORKER = Path(__file__).with_name("symbolic_worker.py")
_SECONDS_TO_START = 120.0
SECONDS_PER_ANSWER = 5.0


class MathVerify:
    def __init__(self, seconds: float = SECONDS_PER_ANSWER) -> None:
        if importlib.util.find_spec("math_verify") is None:
            raise missing_extra("math", "--checker math-verify")
        self._seconds = seconds
        self._child: _Child | None = None

    def equal(self, answer: str, expected: str) -> bool | None:
        """Both are LaTeX. None if either cannot be parsed, or if time runs out."""
        if self._child is None:
            self._child = _Child(self._seconds)
            if self._child.receive(_SECONDS_TO_START) != "ready":
                self.close()
                raise GalleryError(
                    "math-verify is installed but did not start.",
                    'To see why, run: python -c "import math_verify"',
                )
        self._child.send(json.dumps([answer, expected]))
        reply = self._child.receive(self._seconds)
        if not reply:
            self.close()
        return {"true": True, "false": False}.get(reply)

    def close(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None


class _Child:
    def __init__(self, seconds: float) -> None:
        # -P keeps this folder's modules from hiding the standard library's.
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_WORKER), str(seconds)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            encoding="ascii",
            errors="replace",
        )
        self._replies: queue.SimpleQueue[str] = queue.SimpleQueue()
        # Windows cannot wait on a pipe with a time limit, so a thread does the waiting.
        threading.Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()

    def _listen(self, output: IO[str]) -> None:
        with output:
            for line in output:
                self._replies.put(line.strip())
        self._replies.put("")

    def send(self, line: str) -> None:
        with contextlib.suppress(OSError):  # A child that has died shows as an empty reply.
            print(line, file=self._process.stdin, flush=True)

    def receive(self, seconds: float) -> str:
        """The next line, or nothing if the child has died or is still busy."""
        try:
            return self._replies.get(timeout=seconds)
        except queue.Empty:
            return ""

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        if self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.close()
