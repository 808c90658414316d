"""`gallery serve`, as a real process."""

import json
import re
import socket

import pytest
from playwright.sync_api import expect
from support import record, run, wait_until, write_jsonl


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


def test_without_review_nothing_can_be_written(site, tmp_path):
    assert "token" not in site.given()
    assert site.post({"action": "undo"})[0] == 403
    assert site.get("/_preview/review")[0] == 404
    assert [path.name for path in tmp_path.iterdir()] == ["run.jsonl"]


def test_a_busy_port_gets_a_clear_message(tmp_path):
    write_jsonl(tmp_path / "run.jsonl", [record()])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", tmp_path, "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert re.match(r"error: Port \d+ is already in use\.\n.*--port", done.stderr)
