"""The files that hold the traces' text for the search."""

import base64
import zlib

import pytest
from support import build, contents, record

from gallery.pipeline import search
from gallery.render.search import chunk_of

RECORDS = [record(f"q{n}", arm) for n in range(130) for arm in ("panel", "thinking")]


def traces_in(site):
    """The turns and paragraphs of each trace, by its heading."""
    streams = [path.read_text().split('"')[3] for path in site.glob("assets/traces/*")]
    text = "".join(zlib.decompress(base64.b64decode(own), -15).decode() for own in streams)
    traces = [trace.split("\x1e") for trace in text.split("\0")[:-1]]
    return {heading: units for heading, *units in traces}


def test_an_edit_rewrites_one_chunk_and_no_other_problems_pages(tmp_path):
    def stamps():
        folders = ("p", "embed", "raw", "assets/traces")
        paths = (path for folder in folders for path in (site / folder).rglob("*"))
        return {(path, path.stat().st_ino) for path in paths if path.is_file()}

    site = build(tmp_path, RECORDS)
    assert len(list(site.glob("assets/traces/*"))) <= 64
    assert len(traces_in(site)) == len(RECORDS)
    before = stamps()
    edited = [record("q0", completion="Much longer. " * 9000), *RECORDS[1:]]
    build(tmp_path, edited)
    written = {path.relative_to(site).as_posix() for path, _ in stamps() - before}
    assert written == {"p/q0.html", "embed/q0.html", "raw/q0/panel-0.txt", chunk_of("q0")}
    assert contents(site) == contents(build(tmp_path / "clean", edited))


def test_a_damaged_or_deleted_chunk_is_made_again(tmp_path):
    site = build(tmp_path, RECORDS)
    clean = contents(site)
    damaged, deleted, *_ = site.glob("assets/traces/*")
    damaged.write_text("damaged")
    deleted.unlink()
    assert contents(build(tmp_path, RECORDS)) == clean


def test_each_unit_stands_at_its_number_whatever_the_text_holds(tmp_path):
    debate = "<mutipersonaDebate>Preamble.\n\nExpert 1: One.\nExpert 2: Two.</mutipersonaDebate>"
    records = [
        record(completion=f"{debate}<answer>5</answer>"),
        record(arm="thinking", completion="a\0b\x1ec\n\n韦达"),
    ]
    assert traces_in(build(tmp_path, records)) == {
        "a panel 0 p/a.html": ["Expert 1: One.", "Expert 2: Two.", "Preamble.", "5"],
        "a thinking 0 p/a.html": ["a b c", "韦达"],
    }


def test_a_sample_without_a_page_has_no_text_on_the_site(tmp_path):
    site = build(tmp_path, [record(sample=number) for number in (2, 5, 7)], max_samples=2)
    assert list(traces_in(site)) == ["a panel 2 p/a.html", "a panel 5 p/a/5.html"]


@pytest.mark.parametrize("cause", ["switch", "size"])
def test_the_search_can_be_left_out(tmp_path, monkeypatch, cause):
    site = build(tmp_path, [record()])
    if cause == "size":
        monkeypatch.setattr(search, "MOST_MEGABYTES", 0)
    build(tmp_path, [record()], "search = false" if cause == "switch" else None)
    assert not (site / "assets/traces").exists()
