"""`gallery serve`, as a real process."""

import base64
import json
import re
import signal
import socket
import sys
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from support import build, contents, record, run, wait_until, write_jsonl


@pytest.fixture
def site(serve, tmp_path):
    write_jsonl(tmp_path / "run.jsonl", [record()])
    return serve(tmp_path)


def test_it_serves_the_site_and_nothing_else(site, tmp_path):
    assert site.get("/")[0] == site.get("/p/a.html?panel=0")[0] == 200
    own = re.search(r"/_preview/\d+/", site.get("/")[1])[0]
    secret = tmp_path / "run.jsonl"
    outside = (f"/../../..{secret}", f"/%2e%2e/%2e%2e{secret}", f"/%2f{secret}", "/run.jsonl")
    for path in (*outside, "/p/", "/.gallery-cache", "/%00", f"{own}../http.py"):
        assert site.get(path)[0] == 404, path
    assert site.get("/", Host="elsewhere.example")[0] == 403


def test_it_rebuilds_when_the_input_or_the_theme_changes(site, tmp_path, tmp_path_factory):
    write_jsonl(tmp_path / "more.jsonl", [record("b")])
    wait_until(lambda: site.get("/p/b.html")[0] == 200)
    theme = tmp_path_factory.mktemp("theme")
    (theme / "static").mkdir()
    (theme / "static" / "own.css").write_text("/* first */")
    (tmp_path / "gallery.toml").write_text(f"theme = '{theme}'")
    wait_until(lambda: "/* first */" in site.get("/assets/site.css")[1])
    (theme / "static" / "own.css").write_text("/* second */")
    wait_until(lambda: "/* second */" in site.get("/assets/site.css")[1])


def test_the_browser_reloads_and_keeps_the_last_good_site_after_an_error(visit, site, tmp_path):
    tab = visit(site.origin)
    (tmp_path / "gallery.toml").write_text('title = "Second"')
    expect(tab.locator("h1")).to_have_text("Second")
    (tmp_path / "gallery.toml").write_text('title = "Thi')
    expect(tab.get_by_role("alert")).to_contain_text("gallery.toml:1")
    assert "Second" in site.get("/")[1]
    (tmp_path / "gallery.toml").write_text('title = "Third"')
    expect(tab.locator("h1")).to_have_text("Third")
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_a_warning_shows_in_the_page_until_it_is_mended(visit, site, tmp_path):
    tab = visit(f"{site.origin}/p/a.html")
    (tmp_path / "more.jsonl").write_text(json.dumps(record("b")) + '\n{"id": "c" "arm": "<b>"}\n')
    expect(tab.locator(".preview-warnings pre")).to_contain_text("more.jsonl:2")
    expect(tab.locator(".preview-warnings pre")).to_be_visible()
    write_jsonl(tmp_path / "more.jsonl", [record("b")])
    expect(tab.locator(".preview-warnings")).to_have_count(0)


def test_a_page_that_disappears_has_a_way_home_and_returns(visit, site, tmp_path):
    tab = visit(f"{site.origin}/p/a.html")
    write_jsonl(tmp_path / "run.jsonl", [record("b")])
    expect(tab.get_by_role("link", name="Go to the overview")).to_have_attribute("href", "/")
    write_jsonl(tmp_path / "run.jsonl", [record("a"), record("b")])
    expect(tab.locator("main")).to_contain_text("What is 2 + 3? (a)")


def steps(first, last):
    """Enough problems that the figures are left to another thread."""
    return [record(f"q{s}-{n}", step=s) for s in range(first, last + 1) for n in range(130)]


def test_every_file_is_the_one_that_a_build_writes(serve, tmp_path):
    image = "data:image/png;base64," + base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(20)).decode()
    records = [*steps(1, 2), record("q1-0", step=2), record("pictured", step=2, image=image)]
    note = '[[notes]]\nproblem = "{}"\ntext = "Look."\n'
    config = "page_share = 0.05\n" + note.format("q1-0") + note.format("pictured")
    built = contents(build(tmp_path, records, config))
    site = serve(tmp_path / "in")
    wait_until(lambda: "Working out" not in site.get("/")[1])
    assert any(name.endswith(".png") for name in built)
    for name in sorted(built, key=lambda name: not name.startswith("p/")):
        if built[name] is not None and not name.startswith("."):
            with urlopen(f"{site.origin}/{name}") as reply:
                served = re.sub(rb'<script [^>]*id="_preview".*(?=</head>)', b"", reply.read())
            assert served == built[name], name
    unpaged = next(r["id"] for r in records if f"p/{r['id']}.html" not in built)
    assert site.get(f"/p/{unpaged}.html")[0] == site.get("/p/q1-0/none.html")[0] == 404


def test_a_problem_can_be_read_and_reviewed_before_the_figures_are_ready(visit, serve, tmp_path):
    def launch(*arguments):
        """The figures wait until a file appears."""
        script = (
            "import os, time; from gallery.cli.app import run\n"
            "from gallery.server.preview import Edition; real = Edition.sum_up\n"
            "def held(*given):\n"
            f"    while not os.path.exists({str(tmp_path / 'go')!r}): time.sleep(0.02)\n"
            "    return real(*given)\n"
            "Edition.sum_up = held; run()"
        )
        return [sys.executable, "-c", script, *map(str, arguments)]

    write_jsonl(tmp_path / "in" / "run.jsonl", [record(step=1), *steps(1, 2)])
    site = serve(tmp_path / "in", "--review", launch=launch)
    tab = visit(site.origin)
    expect(tab.get_by_role("progressbar")).to_be_visible()
    expect(tab.get_by_role("link")).to_have_attribute("href", "/p/a.html")
    assert "incomplete" in site.get("/_preview/state?page=p/a.html")[1]
    assert site.post(site.verdict("incorrect"))[0] == 200
    wait_until(lambda: 'data-verdict="incorrect"' in site.get("/p/a.html")[1])
    own = site.given()["review"]["problem"]["samples"][0]["url"].partition("#")[0]
    assert site.given(own)["review"]["problem"]["samples"][0]["verdict"] == "incorrect"
    (tmp_path / "go").touch()
    expect(tab.locator(".facts")).to_contain_text("261 problems")


def test_it_follows_a_run_that_is_being_written(serve, tmp_path):
    def problems():
        return len(json.loads(site.get("/data.json")[1])["problems"])

    write_jsonl(tmp_path / "1.jsonl", steps(1, 2))
    site = serve(tmp_path)
    assert problems() == 260
    version = site.given("/p/q1-0.html")["version"]
    text = "".join(json.dumps(one) + "\n" for one in steps(3, 3))
    (tmp_path / "3.jsonl").write_text(text[:30])
    wait_until(lambda: "cut off" in site.get("/_preview/state")[1])
    assert problems() == 260
    for written, total in (("", 260), (text[:-30], 389), (text, 390)):
        edition = site.given("/")["edition"]
        (tmp_path / ".part").write_text(written)
        (tmp_path / ".part").replace(tmp_path / "3.jsonl")
        wait_until(lambda edition=edition: site.given("/")["edition"] != edition)
        assert problems() == total
    assert site.given("/p/q1-0.html")["version"] == version
    state = json.loads(site.get("/_preview/state")[1])
    assert (state["error"], state["warnings"]) == (None, [])


def test_only_the_preview_says_how_to_settle_what_is_ungraded(visit, serve, tmp_path):
    records = [record(expected="A proof.", completion="It holds, by induction on the sides.")]
    assert "--review" not in (build(tmp_path, records) / "index.html").read_text()
    tab = visit(serve(tmp_path / "in").origin)
    expect(tab.locator(".preview-notice")).to_contain_text("gallery serve --review")


def test_without_review_nothing_can_be_written(site, tmp_path):
    assert "token" not in site.given()
    assert site.post({"action": "undo"})[0] == 403
    assert site.get("/_preview/review")[0] == 404
    assert [path.name for path in tmp_path.iterdir()] == ["run.jsonl"]


SIGNAL_WHILE_TIDYING = """
import shutil, signal, sys
from gallery.__main__ import main

def rmtree(*args, real=shutil.rmtree, **options):
    if not sent:
        sent.append(stop)
        signal.raise_signal(stop)
    real(*args, **options)

shutil.rmtree, stop, sent = rmtree, int(sys.argv.pop(1)), []
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_is_obeyed_even_while_an_old_reading_is_deleted(serve, tmp_path, stop):
    def launch(*arguments):
        return [sys.executable, "-c", SIGNAL_WHILE_TIDYING, str(stop.value), *map(str, arguments)]

    write_jsonl(tmp_path / "run.jsonl", [record()])
    site = serve(tmp_path, launch=launch)
    write_jsonl(tmp_path / "more.jsonl", [record("b")])
    assert site.process.wait(20) == (143 if stop == signal.SIGTERM else 0)


def test_a_busy_port_gets_a_clear_message(tmp_path):
    write_jsonl(tmp_path / "run.jsonl", [record()])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", tmp_path, "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert re.match(r"error: Port \d+ is already in use\.\n.*--port", done.stderr)
