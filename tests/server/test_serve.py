"""`gallery serve`, as a real process."""

import http.client
import re
import socket
import subprocess

import pytest
from playwright.sync_api import expect
from support import command, record, run, wait_until, write_jsonl


@pytest.fixture
def port(tmp_path):
    write_jsonl(tmp_path / "run.jsonl", [record()])
    arguments = command("serve", tmp_path, "--port", 0)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
        process.terminate()


def get(port, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as reply:
        return reply.status, reply.read().decode()


def test_it_serves_the_site_and_nothing_else(port, tmp_path):
    assert get(port, "/")[0] == get(port, "/p/a.html?panel=0")[0] == 200
    secret = tmp_path / "run.jsonl"
    outside = (f"/../../..{secret}", f"/%2e%2e/%2e%2e{secret}", f"/%2f{secret}", "/run.jsonl")
    for path in (*outside, "/p/", "/.gallery-cache", "/%00"):
        assert get(port, path)[0] == 404, path
    assert get(port, "/", Host="elsewhere.example")[0] == 403


def test_it_rebuilds_when_the_input_or_the_theme_changes(port, tmp_path, tmp_path_factory):
    write_jsonl(tmp_path / "more.jsonl", [record("b")])
    wait_until(lambda: get(port, "/p/b.html")[0] == 200)
    theme = tmp_path_factory.mktemp("theme")
    (theme / "static").mkdir()
    (theme / "static" / "own.css").write_text("/* first */")
    (tmp_path / "gallery.toml").write_text(f"theme = '{theme}'")
    wait_until(lambda: "/* first */" in get(port, "/assets/site.css")[1])
    (theme / "static" / "own.css").write_text("/* second */")
    wait_until(lambda: "/* second */" in get(port, "/assets/site.css")[1])


def test_the_browser_reloads_and_keeps_the_last_good_site_after_an_error(visit, port, tmp_path):
    tab = visit(f"http://127.0.0.1:{port}/")
    (tmp_path / "gallery.toml").write_text('title = "Second"')
    expect(tab.locator("h1")).to_have_text("Second")
    (tmp_path / "gallery.toml").write_text('title = "Thi')
    expect(tab.get_by_role("alert")).to_contain_text("gallery.toml:1")
    assert "Second" in get(port, "/")[1]
    (tmp_path / "gallery.toml").write_text('title = "Third"')
    expect(tab.locator("h1")).to_have_text("Third")
    expect(tab.get_by_role("alert")).to_have_count(0)


def test_a_busy_port_gets_a_clear_message(tmp_path):
    write_jsonl(tmp_path / "run.jsonl", [record()])
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("serve", tmp_path, "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert re.match(r"error: Port \d+ is already in use\.\n.*--port", done.stderr)
