"""Slips of the hand, and rebuilds that would change what a published link shows."""

import subprocess
from pathlib import Path

import pytest
from support import build, command, contents, page, record, run, write_jsonl

import gallery


@pytest.mark.parametrize(("out", "words"), [("", "OUT is empty"), ("b=b.jsonl", "as ARM=PATH")])
def test_what_cannot_be_out_is_refused(tmp_path, out, words):
    for name in "ab":
        write_jsonl(tmp_path / f"{name}.jsonl", [record(arm=name)])
    before = contents(tmp_path)
    done = run("build", "a=a.jsonl", out, cwd=tmp_path)
    assert (done.returncode, contents(tmp_path)) == (1, before)
    assert words in done.stderr


def test_an_input_in_the_place_of_out_is_warned_of(tmp_path):
    for name in "ab":
        write_jsonl(tmp_path / name / "run.jsonl", [record(arm=name)])
    before = contents(tmp_path)
    assert run("build", "a/", "b/", "--strict", cwd=tmp_path).returncode == 1
    assert contents(tmp_path) == before
    for _ in range(2):
        warned = run("build", "a/", "b/", cwd=tmp_path).stderr
        assert (
            "b: The site goes into this folder, but it holds results that were not read" in warned
        )
    assert run("build", "a/", "b/", "b/", cwd=tmp_path).stderr == ""


def test_out_may_have_an_equals_sign(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [record()])
    assert run("build", "a.jsonl", "lr=0.1", cwd=tmp_path).stderr == ""


@pytest.mark.parametrize(
    ("published", "now"),
    [
        ([record()], [record(answer=6), record()]),
        ([record(sample=1)], [record(sample=1), record(sample=0, answer=6)]),
        ([record(), record(answer=6)], [record(), record(answer=7), record(answer=6)]),
    ],
)
def test_a_trace_pushed_from_its_address_is_warned_of(tmp_path, capsys, published, now):
    before = contents(build(tmp_path, published))
    with pytest.raises(gallery.GalleryError, match=r"(?s)at p/a(/1)?\.html#panel.*To keep them"):
        build(tmp_path, now, strict=True)
    assert contents(tmp_path / "site") == before
    build(tmp_path, now)
    assert "still in the input" in capsys.readouterr().err


@pytest.mark.parametrize(
    "now", [[record(), record(answer=6)], [record(answer=6)], [record(), record()], [record("b")]]
)
def test_a_later_draw_or_a_replaced_trace_is_no_cause_for_a_warning(tmp_path, capsys, now):
    build(tmp_path, [record()])
    build(tmp_path, now)
    assert capsys.readouterr().err == ""


def test_a_twin_of_a_replaced_trace_is_no_cause_for_a_warning(tmp_path, capsys):
    build(tmp_path, [record(), record(), record(arm="b")])
    build(tmp_path, [record(answer=6), record(), record(arm="b")])
    assert capsys.readouterr().err == ""


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this needs /dev/full")
@pytest.mark.parametrize("arguments", ["check a", "check --json a", "stats a", "--version"])
def test_standard_output_on_a_full_disk_is_an_error(tmp_path, arguments):
    write_jsonl(tmp_path / "a" / "a.jsonl", [record()])
    with Path("/dev/full").open("w") as full:
        line = command(*arguments.split())
        done = subprocess.run(line, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.decode().startswith("error: standard output: No space")
    assert b"Traceback" not in done.stderr


def test_direction_overrides_and_control_characters_in_names_reach_no_page(tmp_path):
    records = [record(arm="pa\u202enel\x07"), record(arm="b", answer=6, model="m\u202d")]
    records += [record("q\u202e", arm, problem="Q", category="ca\u202et\x07") for arm in "bc"]
    site = build(tmp_path, records, title="Ti\u202etle\x1b\x00")
    for path in site.rglob("*.html"):
        assert not set(page(path).text_content()) & set("\u202e\u202d\x07\x1b\x00"), path
