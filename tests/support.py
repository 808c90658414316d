"""Small tools that several test files use."""

import asyncio
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryFile
from unittest.mock import patch
from urllib.parse import unquote, urlsplit

import lxml.html
import pytest

import gallery
from gallery.cli import app

ROOT = Path(__file__).parent.parent
CASES = Path(__file__).parent / "cases"


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
    return path


def command(*args):
    return [sys.executable, "-m", "gallery", *map(str, args)]


def run(*args, cwd=".", env=(), check=False):
    """Run the real command in this process. Where the process is the subject, use `command`."""
    words = ["gallery", *map(str, args)]
    with (
        TemporaryFile("w+", encoding="utf-8") as stdout,
        TemporaryFile("w+", encoding="utf-8") as stderr,
        patch.multiple(sys, argv=words, stdout=stdout, stderr=stderr),
        patch.dict(os.environ, env),
        chdir(cwd),
    ):
        with pytest.raises(SystemExit) as ended:
            _with_no_event_loop(app.run)
        stdout.seek(0)
        stderr.seek(0)
        done = subprocess.CompletedProcess(words, ended.value.code, stdout.read(), stderr.read())
    assert not (check and done.returncode), done.stderr
    return done


def _with_no_event_loop(work):
    """Playwright may be running a loop in this thread, and a command that asks needs its own."""
    if asyncio.events._get_running_loop() is None:
        return work()
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


def record(id="a", arm="panel", answer=5, **fields):
    """A native record whose expected answer is 5."""
    completion = f"<think>Add them.\n\nThen check.</think>It is \\boxed{{{answer}}}."
    basics = {"problem": f"What is 2 + 3? ({id})", "expected": "5", "completion": completion}
    return {"id": id, "arm": arm, **basics, **fields}


def build(folder, records, config=None, **options):
    """Write the input under `folder`, build it, and return the site's folder."""
    write_jsonl(folder / "in" / "run.jsonl", records)
    if config is not None:
        (folder / "in" / "gallery.toml").write_text(config, "utf-8")
    return gallery.build(folder / "in", folder / "site", **options).parent


def data_of(site):
    return json.loads((site / "data.json").read_text("utf-8"))


def page(path):
    return lxml.html.document_fromstring(path.read_text("utf-8"))


def text_of(tree, selector):
    return " ".join(" ".join(found.text_content() for found in tree.cssselect(selector)).split())


def contents(folder):
    """Every file's bytes, and None for every folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def broken_links(site):
    """Follow every internal link, asset and anchor."""
    pages = {path: page(path) for path in site.rglob("*.html")}
    anchors = {path: tree.xpath("//@id") for path, tree in pages.items()}
    broken = [(path, "repeated id") for path, ids in anchors.items() if len(set(ids)) < len(ids)]
    for path, tree in pages.items():
        for link in set(tree.xpath("//@href | //@src")):
            url = urlsplit(link)
            if not url.scheme:
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                if not target.is_file() or (url.fragment and url.fragment not in anchors[target]):
                    broken.append((path, link))
    return broken


def wait_until(condition, seconds=60):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


ROWS = "#problems .rows > li:visible"


def shown(tab):
    """The problems in the list, once it is drawn. A filter may first have to load a script."""
    tab.locator("#problems").wait_for()
    tab.wait_for_load_state()
    tab.locator("#problems output:not([aria-busy])").wait_for(state="attached")
    return tab.locator(ROWS).evaluate_all("(rows) => rows.map((row) => row.id.slice(5))")
