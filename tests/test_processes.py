import subprocess
import sys
from contextlib import closing

import pytest

from gallery.processes import CHILD_GONE, Child

DOUBLER = """
import time
from gallery.processes import serve

def replies(messages):
    for message in messages:
        print("noise", flush=True)
        if message == "stall":
            yield "stalling"
            time.sleep(3600)
        yield message * 2

def main():
    serve(replies)
"""


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    folder = tmp_path / "library"
    folder.mkdir()
    (folder / "doubler.py").write_text(DOUBLER)
    monkeypatch.syspath_prepend(folder)
    return folder


def test_replies_come_in_order_until_a_fault():
    with closing(Child("doubler", 1)) as child:
        child.send("a")
        child.send(None)
        assert [child.receive(), child.receive(60)] == [2, "aa"]
        with pytest.raises(CHILD_GONE):
            child.receive()


def test_a_late_child_is_gone():
    with closing(Child("doubler", "stall")) as child:
        assert child.receive() == "stalling"
        with pytest.raises(CHILD_GONE):
            child.receive(0.05)


def test_a_busy_child_ends_with_its_killed_parent(library):
    script = (
        "import sys; sys.path.append(sys.argv[1]); from gallery.processes import Child; "
        "child = Child('doubler', 'stall'); print(child.receive(), flush=True); child.receive()"
    )
    command = [sys.executable, "-c", script, library]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"stalling"
        parent.kill()
        # The child shares this pipe, so reading ends only when the child has.
        assert parent.stderr.read().strip() == b"noise"


@pytest.mark.parametrize("entry", ["", ".", "{folder}"])
def test_a_child_never_imports_the_users_own_gallery_py(entry, tmp_path, monkeypatch):
    (tmp_path / "gallery.py").write_text("open('imported', 'w').close()")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry.format(folder=tmp_path), *sys.path])
    with closing(Child("doubler", 1)) as child:
        assert child.receive() == 2
    assert not (tmp_path / "imported").exists()
