"""The main job, end to end, and the other real folders as sites."""

import gzip
import json
import re
import shutil

import pytest
from support import ROOT, broken_links, contents, data_of, page, run, text_of

import gallery

CONFIG = ROOT / "examples" / "case-study" / "gallery.toml"


@pytest.fixture(scope="module")
def site(corpus, tmp_path_factory):
    out = tmp_path_factory.mktemp("case-study")
    return gallery.build(corpus / "case-study", out, config=CONFIG, strict=True).parent


@pytest.fixture(scope="module")
def items(corpus):
    return json.loads((corpus / "case-study" / "transcripts.json").read_text("utf-8"))["items"]


def test_the_ready_configuration_gives_the_authors_tally(site):
    arms = data_of(site)["stats"]["arms"]
    assert (arms["panel"]["correct"], arms["thinking"]["correct"]) == (18, 16)
    overview = page(site / "gallery.html")
    assert "includes zero" in text_of(overview, ".findings")
    assert "post-training" in text_of(overview, ".findings")
    assert broken_links(site) == []


def test_pages_show_every_letter_and_digit_of_every_trace_in_order(site, items):
    for item in items:
        tree = page(site / "p" / f"{item['id']}.html")
        for formula in tree.cssselect("math"):
            formula[:], formula.text = [], formula.get("alttext")
        for arm in ("panel", "thinking"):
            shown = iter(text_of(tree, f"#{arm} [data-part]"))
            source = re.sub(
                r"</?(mutipersonaDebate|answer|think)>|<\|im_end\|>", "", item[arm]["raw"]
            )
            # A browser draws the numbers of a list.
            source = re.sub(r"(?m)^\s*\d+\. ", "", source)
            assert all(letter in shown for letter in source if letter.isalnum()), item["id"]


def test_notes_blurbs_settings_and_resamples_show(site, items):
    resampled = []
    for item in items:
        tree = page(site / "p" / f"{item['id']}.html")
        assert item["tests"][:20] in text_of(tree, ".context")
        assert (item.get("category_blurb") or "")[:20] in text_of(tree, ".context")
        assert "Qwen/Qwen3-30B-A3B-Base" in text_of(tree, "#panel .setup")
        if "Resampled thinking trace truncated" in text_of(tree, ".card"):
            resampled.append(item["id"])
            assert "16,384" in text_of(tree, "#thinking .setup")
    assert resampled == ["c", "f", "n"]


def test_reading_one_problem_transfers_at_most_35_kb(site):
    def transferred(path):
        assets = page(path).xpath("//link/@href | //script/@src")
        files = [path, *(path.parent / name for name in assets)]
        return sum(len(gzip.compress(file.read_bytes(), 6)) for file in files)

    assert max(map(transferred, (site / "p").glob("*.html"))) <= 35_000


def test_the_guide_rebuilds_the_users_folder_in_place(corpus, tmp_path):
    folder = tmp_path / "reports" / "case_study"
    (folder / ".git").mkdir(parents=True)
    shutil.copyfile(corpus / "case-study" / "transcripts.json", folder / "transcripts.json")
    shutil.copyfile(CONFIG, folder / "gallery.toml")
    for name in (".git/HEAD", "CNAME", "index.html", "gallery.html"):
        (folder / name).write_text("the user's")
    before = contents(folder)

    refused = run("build", folder, folder)
    assert (refused.returncode, "gallery.html" in refused.stderr) == (1, True)
    assert contents(folder) == before

    (folder / "gallery.html").unlink()
    del before["gallery.html"]
    assert run("build", folder, folder, "--strict").returncode == 0
    assert " 0 written" in run("build", folder, folder, "--strict").stdout
    assert before.items() <= contents(folder).items()
    assert page(folder / "gallery.html").xpath("//*[@id='prob-n']//a/@href")[0] == "p/n.html"


@pytest.mark.parametrize(
    ("name", "config", "charts"),
    [
        ("qwen-math-samples", None, ["pass-at-k", "budget", "lengths"]),
        (
            "math500-models",
            ROOT / "examples" / "math500-models.toml",
            ["budget", "differences", "lengths", "scatter"],
        ),
        ("token-counts", None, ["lengths", "scatter"]),
        ("lm-eval", None, ["budget", "differences", "lengths", "scatter"]),
    ],
)
def test_real_folders_give_whole_sites(corpus, tmp_path, name, config, charts):
    overview = gallery.build(corpus / name, tmp_path, config=config)
    assert [chart.get("class").split()[1] for chart in page(overview).cssselect(".chart")] == charts
    assert broken_links(tmp_path) == []
