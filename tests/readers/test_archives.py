"""A ZIP gives what its folder gives, within one limit on expansion."""

import gzip
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from fixtures.gathering import read, refusal, write
from support import data_of, run, write_jsonl

from gallery.readers import limits

ROWS = [{"id": n, "completion": f"It is {n}."} for n in range(2)]


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("holds_its_folder", [True, False])
def test_a_zip_brings_its_settings_problems_and_theme(tmp_path, holds_its_folder):
    folder = tmp_path / "made" / "runs"
    write_jsonl(folder / "a.jsonl", ROWS)
    write_jsonl(folder / "key.jsonl", [{"id": n, "problem": "Q", "expected": 1} for n in range(2)])
    write(folder / "look" / "static" / "theme.css", "body { color: teal }")
    write(folder / "gallery.toml", 'title = "Mine"\nproblems = "key.jsonl"\ntheme = "look"\nx = 1')
    roots = (folder.parent, "runs") if holds_its_folder else (folder,)
    archive = shutil.make_archive(str(tmp_path / "runs"), "zip", *roots)
    run("build", folder, tmp_path / "one")
    built = run("build", archive, tmp_path / "two")
    assert f"{archive}{'/runs' * holds_its_folder}/gallery.toml:4" in built.stderr
    assert data_of(tmp_path / "two")["title"] == "Mine"
    one, two = (
        {p.relative_to(site): p.read_bytes() for p in site.rglob("*") if p.is_file()}
        for site in (tmp_path / "one", tmp_path / "two")
    )
    assert [path for path in one if one[path] != two.get(path)] == []
    assert "Unpack it" in run("serve", archive, "--review", "--port", "0").stderr

    write(tmp_path / "gallery.toml", 'title = "Beside"')
    assert "is not used" in run("build", archive, tmp_path / "two").stderr
    assert data_of(tmp_path / "two")["title"] == "Beside"


@pytest.mark.parametrize("name", ["tried", "dispersed"])
def test_a_zip_brings_its_judgements_and_dispersion(tmp_path, name):
    folder = Path(__file__).parents[1] / "release" / "484e578" / name
    archive = shutil.make_archive(str(tmp_path / name), "zip", folder)
    one, two = (run("build", given, tmp_path / f"{n}") for n, given in enumerate((folder, archive)))
    assert (one.returncode, two.returncode) == (0, 0)
    assert data_of(tmp_path / "0") == data_of(tmp_path / "1")


def test_a_zip_inside_a_zip_is_read(tmp_path):
    inner = zipped(tmp_path / "inner.zip", {"a.jsonl": "\n".join(map(json.dumps, ROWS))})
    outer = zipped(tmp_path / "outer.zip", {"inner.zip": inner.read_bytes()})
    [file] = read(outer).inventory.files
    assert (file.path, file.problems) == (str(outer / "inner.zip" / "a.jsonl"), 2)


@pytest.mark.parametrize("suffix", ["jsonl.gz", "part", "zip"])
def test_one_limit_covers_all_that_is_compressed_inside(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "EXPANDED_BYTES", 100_000)
    monkeypatch.setattr(limits, "EXPANSION_RATIO", 1)
    text = json.dumps({"id": 1, "completion": "x" * 40_000}).encode()
    packed = gzip.compress(text)
    if suffix == "zip":
        packed = zipped(tmp_path / "inner.zip", {"a.jsonl": text}).read_bytes()

    def archive(count):
        members = {f"{n}.{suffix}": packed for n in range(count)}
        return zipped(tmp_path / f"runs{count}.zip", {"gallery.toml": "", **members})

    assert len(read(archive(2)).samples) == 2
    assert "runs3.zip: Decompressed, this file is over the limit" in refusal(archive(3))


@pytest.mark.parametrize(
    ("setting", "member"),
    [
        ('problems = "gone.jsonl"', "gone.jsonl"),
        ('problems = "odd.json"', "odd.json"),
        ('tokenizer = "odd.json"', "odd.json"),
        ('theme = "look"', "look/templates/base.html"),
    ],
)
def test_an_error_names_a_file_by_its_archive(tmp_path, setting, member):
    members = {"a.jsonl": json.dumps(ROWS), "gallery.toml": setting, "odd.json": "{}"}
    zipped(tmp_path / "runs.zip", members | {"look/templates/base.html": "{% if %}"})
    done = run("build", "runs.zip", "site", cwd=tmp_path)
    assert done.returncode == 1 and done.stderr.startswith(f"error: {Path('runs.zip', member)}:")
