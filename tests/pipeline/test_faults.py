"""Interrupted builds. Set GALLERY_KILLS=100 for the full trial."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from support import command, contents, record, run, wait_until, write_jsonl

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these use POSIX signals")

USERS = {"CNAME": b"example.org", "notes.html": b"mine"}


def write_run(path, ids, word):
    thought = f"So {word} gives $x^2$, and the rest follows from that.\n\n" * 220
    records = [
        record(str(id), arm, completion=f"<think>{thought}</think>\\boxed{{{id}}}")
        for id in ids
        for arm in "ab"
    ]
    return write_jsonl(path, records)


class Trial:
    """An old site with the user's files in it, and a new run big enough to start workers."""

    def __init__(self, folder):
        self.run = write_run(folder / "new.jsonl", range(10, 140), "new")
        self.old = folder / "old"
        self.old.mkdir()
        for name, data in USERS.items():
            (self.old / name).write_bytes(data)
        run("build", write_run(folder / "old.jsonl", range(40), "old"), self.old, check=True)
        self.before = contents(self.old)
        started = time.monotonic()
        # Kills are spread over this time, so it includes the start of a process.
        subprocess.run(command("build", self.run, folder / "clean", "--jobs", 1), check=True)
        self.seconds = time.monotonic() - started
        self.after = contents(folder / "clean") | USERS

    def start(self, out, **options):
        if not out.exists():
            shutil.copytree(self.old, out)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        arguments = command("build", self.run, out, "--jobs", 2)
        return psutil.Popen(arguments, start_new_session=True, **pipes, **options)

    def assert_recovers(self, out, process):
        wait_until(lambda: not survivors(process.pid))
        for name, data in contents(out).items():
            if not name.startswith(".gallery-"):
                assert data in (self.before.get(name), self.after.get(name)), name
        assert run("build", self.run, out, "--strict").returncode == 0
        assert contents(out) == self.after


def survivors(session):
    found = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == session and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def workers_at_work(out, process):
    return wait_until(
        lambda: len(list(out.glob(".gallery-staging-*/site/p/*"))) > 4 and process.children()
    )


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return Trial(tmp_path_factory.mktemp("trial"))


@pytest.mark.parametrize("seed", range(int(os.environ.get("GALLERY_KILLS", "4"))))
def test_a_killed_build_is_repaired_by_the_next(trial, tmp_path, seed):
    out, chance = tmp_path / "site", random.Random(seed)
    process = trial.start(out)
    if seed % 2:
        # The commit is over in a moment, so half of the kills are aimed at it.
        manifest = out / ".gallery-manifest.json"
        old = manifest.stat().st_size
        while manifest.stat().st_size == old and process.poll() is None:
            time.sleep(0.0005)
        time.sleep(chance.uniform(0, 0.03))
    else:
        time.sleep(chance.uniform(0, trial.seconds))
    with suppress(psutil.NoSuchProcess):
        process.kill()
    process.communicate()
    trial.assert_recovers(out, process)


def test_a_killed_workers_share_is_still_done(trial, tmp_path):
    process = trial.start(tmp_path / "site")
    workers_at_work(tmp_path / "site", process)[0].kill()
    assert process.communicate()[1] == ""
    assert contents(tmp_path / "site") == trial.after
    wait_until(lambda: not survivors(process.pid))


def test_ctrl_c_stops_quietly(trial, tmp_path):
    # A test run in the background ignores SIGINT, and its children would inherit that.
    heed = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    process = trial.start(tmp_path / "site", **heed)
    workers_at_work(tmp_path / "site", process)
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    trial.assert_recovers(tmp_path / "site", process)


def test_two_builds_into_one_folder_take_turns(trial, tmp_path):
    processes = [trial.start(tmp_path / "site") for _ in range(2)]
    outputs = [process.communicate()[0] for process in processes]
    assert sorted(" 0 written" in output for output in outputs) == [False, True]
    assert contents(tmp_path / "site") == trial.after


def test_a_file_that_cannot_grow_leaves_the_site_as_it_was(trial, tmp_path):
    import resource

    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))}
    process = trial.start(tmp_path / "site", **limit)
    assert process.communicate()[1].startswith("error: ")
    assert (process.returncode, contents(tmp_path / "site")) == (1, trial.before)


@pytest.mark.parametrize("megabytes", [8, 16])
def test_a_full_disk_leaves_the_site_as_it_was(trial, tmp_path, megabytes):
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", tmp_path]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    try:
        process = trial.start(tmp_path / "site")
        assert process.communicate()[1].startswith("error: ")
        assert (process.returncode, contents(tmp_path / "site")) == (1, trial.before)
        subprocess.run(["mount", "-o", "remount,size=200m", tmp_path], check=True)
        trial.assert_recovers(tmp_path / "site", process)
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_script_without_a_main_guard_can_build_with_workers(trial, tmp_path):
    script = tmp_path / "make_site.py"
    script.write_text(f"import gallery\nprint(gallery.build({str(trial.run)!r}, 'site', jobs=2))")
    printed = subprocess.check_output([sys.executable, script], cwd=tmp_path, text=True)
    assert printed == "site/index.html\n"
    assert contents(tmp_path / "site") | USERS == trial.after
