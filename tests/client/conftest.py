from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest
from stand_in import serving
from support import write_jsonl
from typer.testing import CliRunner

from gallery import GalleryError
from gallery.cli.app import app


class Ran(NamedTuple):
    status: int
    said: str


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def cli(monkeypatch):
    """Run a command in this process, with no pause between retries unless a server asks."""
    monkeypatch.setattr("gallery.client.http._FIRST_PAUSE", 0)

    def run(*args):
        # Playwright may be running an event loop in this thread, and the command needs its own.
        with ThreadPoolExecutor(1) as thread:
            result = thread.submit(CliRunner().invoke, app, list(map(str, args))).result()
        if isinstance(result.exception, GalleryError):
            return Ran(1, f"{result.output}error: {result.exception}")
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        return Ran(result.exit_code, result.output)

    return run


@pytest.fixture
def problems(tmp_path):
    listed = [{"id": f"p{n}", "problem": f"What is {n} + {5 - n}?", "answer": 5} for n in range(3)]
    return write_jsonl(tmp_path / "problems.jsonl", listed)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def sample(cli, server, problems, out):
    """Sample the arm `m`."""
    return lambda *args: cli("sample", problems, out, "--url", server.url, "--model", "m", *args)
