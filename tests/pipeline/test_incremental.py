"""A rebuild does little, and gives what a clean build gives."""

import os
import tempfile
from contextlib import closing
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from support import build, contents, record

from gallery.pipeline.cache import SMALLEST_CACHE, IntactFiles

IDS = st.sampled_from(["a", "b", "C/1"])
ARMS = st.sampled_from(["panel", "thinking"])
RECORDS = st.builds(
    record,
    id=IDS,
    arm=ARMS,
    answer=st.sampled_from([4, 5]),
    category=st.sampled_from([None, "x", "y"]),
    category_blurb=st.sampled_from([None, "One", "Two"]),
    tokens=st.sampled_from([None, 9]),
) | st.just({"id": "failed", "error": "timed out"})
SETTINGS = st.sampled_from(
    [
        'title = "T"',
        'intro = "Hello"',
        'caveats = ["Careful"]',
        'links = [{ label = "L", url = "x" }]',
        'index_page = "gallery.html"',
        'base_url = "https://example.org/"',
        "max_samples = 1",
        "regrade = true",
        'arms.thinking = { label = "Think", max_tokens = 9 }',
        'verdicts = [{ problem = "a", arm = "panel", verdict = "incorrect" }]',
    ]
)
EDITS = st.one_of(
    st.tuples(st.just("add"), RECORDS),
    st.tuples(st.sampled_from(["remove", "move", "damage"]), st.integers(0, 50)),
    st.tuples(st.just("toggle"), SETTINGS),
)


@settings(max_examples=25)
@given(st.lists(EDITS, min_size=3, max_size=6))
def test_after_any_edits_an_incremental_build_equals_a_clean_one(edits):
    records, lines = [record("a"), record("a", "thinking"), record("b")], set()
    with tempfile.TemporaryDirectory() as scratch:
        site = build(Path(scratch), [record("kept"), *records])
        for step, (kind, value) in enumerate(edits):
            if kind == "add":
                records.append(value)
            elif kind == "toggle":
                lines ^= {value}
            elif kind == "damage":
                files = sorted(path for path in site.glob("*/**/*") if path.is_file())
                files[value % len(files)].write_text("damaged")
            elif records:
                taken = records.pop(value % len(records))
                records += [taken] * (kind == "move")
            arguments = [record("kept"), *records], "\n".join(sorted(lines))
            clean = build(Path(scratch, str(step)), *arguments)
            assert contents(build(Path(scratch), *arguments)) == contents(clean)


def rewritten(folder, *arguments, **options):
    def stamps():
        files = (path for path in (folder / "site").rglob("*") if path.is_file())
        return {(path, path.stat().st_ino, path.stat().st_mtime_ns) for path in files}

    before = stamps()
    site = build(folder, *arguments, **options)
    return {path.relative_to(site).as_posix() for path, *_ in stamps() - before}


def test_only_what_an_edit_touches_is_rewritten(tmp_path):
    records = [record(id, arm) for id in "abc" for arm in ("panel", "thinking")]
    build(tmp_path, records)
    assert rewritten(tmp_path, records) == set()
    config = 'verdicts = [{ problem = "b", arm = "panel", verdict = "incorrect" }]'
    site_wide = {"index.html", "data.json", ".gallery-manifest.json", ".gallery-cache"}
    site_wide |= {"figures/scatter.svg", "figures/lengths.svg", "assets/matches.js"}
    assert rewritten(tmp_path, records, config) == {"p/b.html", "embed/b.html", *site_wide}


def test_an_edit_to_the_theme_reaches_every_page(tmp_path):
    template = tmp_path / "theme" / "templates" / "problem.html"
    template.parent.mkdir(parents=True)
    for text in ("one", "two"):
        template.write_text(text)
        site = build(tmp_path, [record()], theme=tmp_path / "theme")
        assert (site / "p" / "a.html").read_text() == text


def test_a_template_moved_out_of_the_way_stops_applying(tmp_path):
    templates = tmp_path / "theme" / "templates"
    (templates / "old").mkdir(parents=True)
    (templates / "problem.html").write_text("mine")
    build(tmp_path, [record()], theme=tmp_path / "theme")
    (templates / "problem.html").rename(templates / "old" / "problem.html")
    site = build(tmp_path, [record()], theme=tmp_path / "theme")
    assert contents(site)["p/a.html"] == contents(build(tmp_path / "clean", [record()]))["p/a.html"]


def test_damage_is_found_in_a_site_large_enough_for_a_second_process_to_check(tmp_path):
    records = [record(str(id), arm) for id in range(700) for arm in "ab"]
    site = build(tmp_path, records, jobs=2)
    clean = contents(site)
    assert len(clean[".gallery-cache"]) > SMALLEST_CACHE
    assert rewritten(tmp_path, records, jobs=2) == set()

    edited, before = site / "p/7.html", (site / "p/7.html").stat()
    edited.write_bytes(edited.read_bytes().replace(b"Add them", b"Sub them"))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    (site / "embed/9.html").unlink()
    repaired = rewritten(tmp_path, records, jobs=2) - {".gallery-manifest.json"}
    assert repaired == {"p/7.html", "embed/9.html"}
    assert contents(site) == clean


def test_the_second_process_vouches_only_for_what_it_read(tmp_path, monkeypatch):
    monkeypatch.setattr("gallery.pipeline.cache.SMALLEST_CACHE", 0)
    site = build(tmp_path, [record("a"), record("b")])
    keys = [line.split()[0] for line in (site / ".gallery-cache").read_text().splitlines()]
    (site / "p/b.html").write_text("damaged")
    with closing(IntactFiles(site, jobs=2)) as intact:
        assert set(keys) - set(intact.sizes()) == {keys[1]}

    (site / ".gallery-cache").write_text("so that its process fails")
    with closing(IntactFiles(site, jobs=2)) as intact:
        assert intact.sizes() == {}
