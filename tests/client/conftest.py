from typing import NamedTuple

import pytest
from stand_in import serving
from support import run, write_jsonl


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

    def ask(*args):
        done = run(*args)
        return Ran(done.returncode, done.stdout + done.stderr)

    return ask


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
