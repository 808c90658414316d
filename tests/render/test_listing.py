"""The overview's list, as it is built."""

import pytest
from support import build, data_of, page, record, text_of, write_jsonl

from gallery.curation.match import question_digest
from gallery.model.samples import Sample
from gallery.model.sidecars import Judgement, Trial


def test_a_row_has_a_map_for_each_arm_on_one_scale(tmp_path):
    records = [record(arm="long", tokens=400), record(arm="short", tokens=100)]
    maps = page(build(tmp_path, records) / "index.html").cssselect("#prob-a [data-map]")
    assert [one.get("style") for one in maps] == ["--share:100%", "--share:22%"]


def test_very_many_samples_show_as_a_score(tmp_path):
    records = [record(answer=4 + bool(number % 4)) for number in range(40)]
    overview = page(build(tmp_path, records, max_samples=1) / "index.html")
    assert text_of(overview, "#prob-a .marks") == "30 of 40 correct"


def test_very_many_arms_show_as_a_count_that_leaves_out_the_ungraded_and_the_missing(tmp_path):
    records = [record(arm=f"m{number}", answer=4 + (number < 9)) for number in range(12)]
    records += [record(arm="prose", completion="It is hard to say."), record("b", "elsewhere")]
    overview = page(build(tmp_path, records) / "index.html")
    assert text_of(overview, "#prob-a .cell") == "Solved by 9 of 12 arms Ungraded in 1 arm"
    assert text_of(overview, "#prob-a .lacking") == "Missing from 1 arm"


def test_a_category_called_no_category_stays_apart(tmp_path):
    records = [record("a", category="No category"), record("b")]
    groups = page(build(tmp_path, records) / "index.html").cssselect("#problems .group")
    assert len({group.get("data-category") for group in groups}) == 2


@pytest.mark.parametrize("layout", ["cells", "compact", "summed", "steps"])
def test_every_kind_of_row_names_the_judge_that_it_rests_on(tmp_path, monkeypatch, layout):
    prose = record(arm="m0", completion="It is hard to say.")
    others = [record(arm=f"m{number}") for number in range(1, 13 if layout == "summed" else 2)]
    if layout == "steps":
        prose, others = prose | {"step": 1}, [record(arm="m0", step=0)]
    if layout == "compact":
        monkeypatch.setattr("gallery.render.listing.MOST_FULL_ROWS", 0)
    samples = data_of(build(tmp_path, [prose, *others]))["problems"][0]["samples"]
    arm = next(sample["arm"] for sample in samples if sample["verdict"] == "ungraded")
    sample = Sample(arm, 0, prose["completion"], problem=prose["problem"], expected="5")
    entries = {
        "trial": Trial(model="j", by="Jo", samples=10, agreed=10, unsure=0, made=0, digest=""),
        "judgement": Judgement(
            "a", arm, 0, sample.hash, question_digest(sample), "correct", "So.", by="Jo"
        ),
    }
    lines = [{"format": 1, "kind": kind, **entry._asdict()} for kind, entry in entries.items()]
    write_jsonl(tmp_path / "in" / "gallery.judgements", lines)
    site = build(tmp_path, [prose, *others])
    assert "judged by Jo" in text_of(page(site / "index.html"), "#prob-a")
    assert "judged by Jo" in (site / "assets" / "matches.js").read_text("utf-8")
