"""What review mode writes, and what it refuses, through its real server."""

import signal
import sys
import tomllib

import pytest
from support import record, run, wait_until, write_jsonl


@pytest.fixture
def config(tmp_path):
    write_jsonl(tmp_path / "run.jsonl", [record(id, expected=None) for id in "ab"])
    return tmp_path / "gallery.toml"


@pytest.fixture
def site(serve, config):
    return serve(config.parent, "--review")


def blocks(config, kind="verdicts"):
    return tomllib.loads(config.read_text("utf-8")).get(kind, [])


def test_a_verdict_creates_the_file_and_undo_takes_it_away(site, config):
    request = site.verdict("correct")
    status, reply = site.post(request)
    assert (status, reply["state"]["queues"]["open"]["count"]) == (200, 1)
    pin = {"problem": "a", "arm": "panel", "sample": 0, "hash": request["sample"]["hash"]}
    pin["expected_hash"] = "e3b0c442"
    assert blocks(config) == [{**pin, "verdict": "correct"}]
    wait_until(lambda: 'data-verdict="correct"' in site.get("/p/a.html")[1])
    site.post(site.verdict("incorrect"))
    assert blocks(config) == [{**pin, "verdict": "incorrect"}]
    site.post({"action": "undo"})
    assert site.post({"action": "undo"})[1]["state"]["queues"]["open"]["count"] == 2
    assert not config.exists()
    assert site.post({"action": "undo"})[0] == 409


def test_a_step_is_reviewed_on_its_own_page(serve, tmp_path):
    records = [record(step=step, expected=None if step == 1 else "5") for step in range(3)]
    write_jsonl(tmp_path / "run.jsonl", [*records[::2], records[1] | {"completion": "Hm."}])
    status, html = serve(tmp_path, "--review").get("/p/a/panel-step-1.0.html")
    assert status == 200 and html.count("/p/a/panel-step-1.0.html#panel-step-1-answer") > 0


def test_blank_and_stale_blocks_are_filled_in(site, config):
    printed = run("check", config.parent, "--verdicts").stdout
    assert "# Problem:  What is 2 + 3? (b)" in printed
    stale = printed.replace(site.verdict("correct")["sample"]["hash"], "00000000", 1)
    config.write_text(stale)
    for problem in "ab":
        site.post(site.verdict("correct", problem))
    assert config.read_text() == printed.replace('verdict = ""', 'verdict = "correct"')


def test_a_reason_belongs_to_one_verdict_one_person_and_one_trace(site, config):
    given = '[[verdicts]]\nproblem = "a"\narm = "panel"\nverdict = "correct"\nnote = "His"\n'
    given += 'by = "R"  # By mail.\nanswer = "Five"\n'
    for extra, verdict, reason, left in [
        ("", "correct", None, ("R", "His", "Five")),
        ("", "correct", "His", ("R", "His", "Five")),
        ("", "correct", "Mine", (None, "Mine", "Five")),
        ("", "incorrect", None, (None, None, "Five")),
        ('expected_hash = "00000000"', "correct", None, (None, None, "Five")),
        ('hash = "00000000"', "correct", None, (None, None, None)),
    ]:
        config.write_text(given + extra)
        site.post(site.verdict(verdict) | {"reason": reason})
        [block] = blocks(config)
        assert tuple(map(block.get, ("by", "note", "answer"))) == left
        assert ('"His"' in config.read_text(), "# By mail." in config.read_text()) == (True, True)


def test_a_verdict_lapses_when_the_expected_answer_changes(site, config):
    [sample] = site.given()["review"]["problem"]["samples"]
    request = site.verdict("incorrect") | {"expected_hash": sample["expectedHash"], "reason": "No"}
    site.post(request)
    write_jsonl(config.parent / "run.jsonl", [record(expected="5")])
    wait_until(lambda: 'data-verdict="correct"' in site.get("/p/a.html")[1])
    wait_until(lambda: "expected answer has changed" in site.get("/_preview/state")[1])
    assert site.given()["review"]["problem"]["samples"][0]["reason"] == ""
    assert "expected answer has changed" in site.post(request)[1]["error"]


def test_what_is_saved_can_be_built(site, config):
    texts = ["$x \\neq 0$", "As in\neq. 3", "A\text"]
    for text in texts:
        assert site.post({"action": "note", "problem": "a", "text": text})[0] == 200
    assert [note["text"] for note in blocks(config, "notes")] == texts
    assert run("check", config.parent).returncode == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_editors_changes_outlast_a_verdict_and_its_undo(site, config, encoding):
    config.write_bytes("# Café\r\n".encode(encoding))
    site.post(site.verdict("correct"))
    saved = config.read_bytes().decode(encoding)
    assert saved.startswith("# Café\r\n\r\n[[verdicts]]\r\n")
    config.write_bytes(f'title = "Mine"\r\n{saved}'.encode(encoding))
    assert site.post({"action": "undo"})[0] == 200
    assert config.read_bytes().decode(encoding).strip() == 'title = "Mine"\r\n# Café'


def test_a_save_never_writes_into_a_file_with_a_damaged_byte(site, config):
    damaged = "# Привет\n# Caf".encode() + b"\xe9\n"
    config.write_bytes(damaged)
    assert "gallery.toml:2: This line is not UTF-8" in str(site.post(site.verdict("correct")))
    assert config.read_bytes() == damaged


def test_a_file_that_is_invalid_or_read_only_is_left_alone(site, config):
    for text, mode, cause in [
        ('title = "Half', 0o644, "gallery.toml:1: This is not valid TOML"),
        ("verdicts = 3", 0o644, "gallery.toml:1: 'verdicts' cannot be 3"),
        ("# Mine", 0o444, "read-only"),
    ]:
        config.write_text(text)
        config.chmod(mode)
        status, reply = site.post(site.verdict("correct"))
        assert (status, cause in reply["error"], config.read_text()) == (409, True, text)
    config.chmod(0o644)
    assert site.post(site.verdict("correct"))[0] == 200


def test_a_trace_that_changed_since_the_page_was_loaded_gets_no_verdict(site, config):
    request = site.verdict("correct")
    write_jsonl(config.parent / "run.jsonl", [record(answer=6, expected=None)])
    wait_until(lambda: site.verdict("correct") != request)
    assert "trace has changed" in site.post(request)[1]["error"]
    assert not config.exists()


def test_a_note_that_an_editor_changed_is_not_overwritten(site, config):
    note = {"action": "note", "problem": "a", "text": "First"}
    key = site.post(note)[1]["state"]["problem"]["notes"][0]["key"]
    config.write_text(config.read_text().replace("First", "Edited"))
    for request in ({**note, "key": key}, {"action": "remove", "problem": "a", "key": key}):
        assert "meanwhile" in site.post(request)[1]["error"]
    assert blocks(config, "notes") == [{"problem": "a", "text": "Edited"}]


def test_only_a_whole_request_from_its_own_page_is_obeyed(site, config):
    request = site.verdict("correct")
    for headers in [
        {"Origin": None},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1"},
        {"Gallery-Token": None},
        {"Gallery-Token": "é"},
        {"Host": "elsewhere.example", "Origin": "http://elsewhere.example"},
    ]:
        assert site.post(request, **headers)[0] == 403, headers
    for size in ("999999999", "-1", "many"):
        assert site.post(b"", **{"Content-Length": size})[0] == 413
    for body in (
        b"",
        b"\xff",
        b"[" * 9000,
        {**request, "verdict": "fine"},
        {**request, "problem": "z"},
    ):
        assert site.post(body)[0] == 409
    assert not config.exists()


def test_a_kill_during_a_save_leaves_the_file_whole(serve, config):
    def dying(*arguments):
        """The real command, killed once the new text is written and before it takes its place."""
        hook = f"e == 'os.rename' and str(a[1]) == {str(config)!r} and os.kill(os.getpid(), 9)"
        program = f"import os, runpy, sys; sys.addaudithook(lambda e, a: {hook}); "
        return [
            sys.executable,
            "-c",
            program + "runpy.run_module('gallery', None, '__main__')",
            *map(str, arguments),
        ]

    config.write_text("# Mine\n")
    site = serve(config.parent, "--review", launch=dying)
    with pytest.raises(ConnectionError):
        site.post(site.verdict("correct"))
    assert (site.process.wait(), config.read_text()) == (-signal.SIGKILL, "# Mine\n")
    again = serve(config.parent, "--review", "--strict")
    assert again.post(again.verdict("correct"))[0] == 200


def test_a_built_site_holds_nothing_of_review(samples_site):
    files = [path for path in samples_site.rglob("*") if path.suffix in (".html", ".js", ".css")]
    assert [path for path in files if b"_preview" in path.read_bytes()] == []
