"""The tool owns its files, never the folder."""

import json
import os
import subprocess
import sys

import pytest
from support import build, command, contents, record, write_jsonl

import gallery

MANIFEST = ".gallery-manifest.json"


def put(path, text="the user's"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_a_users_file_in_the_way_stops_the_build_until_forced(tmp_path):
    put(tmp_path / "site" / "index.html")
    with pytest.raises(gallery.GalleryError, match=r"(?s)index\.html.*--index-page"):
        build(tmp_path, [record()])
    assert contents(tmp_path / "site") == {"index.html": b"the user's"}
    assert "<h1" in (build(tmp_path, [record()], force=True) / "index.html").read_text("utf-8")


def test_force_never_replaces_an_input(tmp_path):
    source = write_jsonl(tmp_path / "data.json", [record()])
    before = contents(tmp_path)
    with pytest.raises(gallery.GalleryError, match="an input"):
        gallery.build(source, tmp_path, force=True)
    assert contents(tmp_path) == before


def test_links_are_never_followed_out_of_the_folder(tmp_path):
    outside = put(tmp_path / "outside" / "a.html")
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "p").symlink_to(outside.parent)
    with pytest.raises(gallery.GalleryError, match="a file or a link"):
        build(tmp_path, [record()], force=True)
    (tmp_path / "site" / "p").unlink()
    (tmp_path / "site" / "index.html").symlink_to(outside)
    assert not (build(tmp_path, [record()], force=True) / "index.html").is_symlink()
    assert outside.read_text() == "the user's"


def test_stale_files_go_unless_the_user_changed_them(tmp_path):
    site = build(tmp_path, [record(id) for id in "abc"])
    put(site / "p" / "b.html")
    put(site / "p" / "notes.txt")
    build(tmp_path, [record("a")])
    assert sorted(path.name for path in (site / "p").iterdir()) == ["a.html", "b.html", "notes.txt"]
    assert [path.name for path in (site / "raw").iterdir()] == ["a"]


def test_damaged_and_deleted_pages_are_written_anew(tmp_path, capsys):
    site = build(tmp_path, [record("a"), record("b")])
    before = contents(site)
    put(site / "p" / "a.html")
    (site / "index.html").unlink()
    assert contents(build(tmp_path, [record("a"), record("b")])) == before
    assert "p/a.html" in capsys.readouterr().err


def test_line_ends_changed_by_git_are_no_edit(tmp_path):
    site = build(tmp_path, [record("a"), record("b")])
    for name, data in contents(site).items():
        if data and not name.endswith(".woff2"):
            (site / name).write_bytes(data.replace(b"\n", b"\r\n"))
    build(tmp_path, [record("a")], strict=True)
    assert contents(site) == contents(build(tmp_path / "clean", [record("a")]))


@pytest.mark.parametrize("name", ["../victim", "/etc/victim", ".git/HEAD", "p/../../victim"])
def test_a_manifest_that_names_files_outside_the_site_is_refused(tmp_path, name):
    put(tmp_path / "site" / MANIFEST, json.dumps({"format": 1, "files": {name: "0"}}))
    with pytest.raises(gallery.GalleryError, match="damaged"):
        build(tmp_path, [record()])


def test_a_folder_in_manifest_format_1_keeps_opening(tmp_path):
    """Its cache is in whatever form that release wrote."""
    files = dict.fromkeys(("index.html", "p/old.html", ".gallery-cache"), "78af5f94892f3950")
    put(tmp_path / "site" / MANIFEST, json.dumps({"format": 1, "files": files}))
    for name in files:
        put(tmp_path / "site" / name, "abc")
    site = build(tmp_path, [record()], strict=True)
    assert contents(site) == contents(build(tmp_path / "clean", [record()]))


def test_a_newer_manifest_is_refused_even_with_force(tmp_path):
    put(tmp_path / "site" / MANIFEST, json.dumps({"format": 2}))
    with pytest.raises(gallery.GalleryError, match="newer version"):
        build(tmp_path, [record()], force=True)


def test_the_output_names_no_path_of_the_machine(tmp_path):
    site = build(tmp_path, [record(), {"id": "skipped", "error": "x"}])
    assert not any(data and str(tmp_path).encode() in data for data in contents(site).values())
    assert (site / ".nojekyll").is_file()
    assert not list(site.rglob("_*"))


def test_a_site_near_the_limits_of_github_pages_is_warned_of(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("gallery.output.manifest.NEAR_SITE_LIMIT", 1000)
    build(tmp_path, [record()])
    assert "--max-samples" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        '{"format": 1, "files": {"\\ud800": "a"}}',
        '{"format": 1, "files": {"a": "\\ud800"}}',
    ],
    ids=["nested", "surrogate name", "surrogate hash"],
)
def test_a_manifest_that_no_build_wrote_is_called_damaged(tmp_path, text):
    site = build(tmp_path, [record()])
    (site / ".gallery-manifest.json").write_text(text)
    with pytest.raises(gallery.GalleryError, match="damaged"):
        build(tmp_path, [record()])
    assert build(tmp_path, [record()], force=True) == site


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no read-only folders")
def test_a_read_only_subfolder_is_named_and_nothing_changes(tmp_path):
    site = build(tmp_path, [record()])
    before = contents(site)
    run = write_jsonl(tmp_path / "in" / "run.jsonl", [record(answer=6)])
    (site / "embed").chmod(0o555)
    # Root writes anywhere, unless it gives that power up.
    humbled = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run([*humbled, *command("build", run, site)], capture_output=True, text=True)
    assert (done.returncode, contents(site)) == (1, before)
    assert "embed/a.html: This file must change, but its folder is read-only" in done.stderr
