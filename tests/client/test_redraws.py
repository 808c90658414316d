"""A further draw must not pass for a first one in the figures."""

from support import data_of, page, record, write_jsonl

CUT = {"completion": "<think>So", "finish_reason": "length"}


def build(cli, tmp_path, records):
    site = tmp_path / "site"
    assert cli("build", write_jsonl(tmp_path / "run.jsonl", records), site).status == 0
    return site


def test_the_accuracy_of_first_draws_stands_beside_the_headline(cli, tmp_path):
    records = [record("a", **CUT), record("a", resampled="cut off"), record("b")]
    site = build(cli, tmp_path, records)
    [cautions] = page(site / "index.html").find_class("cautions")
    assert "count 1 further draw as well" in cautions.text_content()
    assert "On first draws alone, accuracy is 50.0%" in cautions.text_content()


def test_a_draw_that_replaced_the_first_is_not_a_further_one(cli, tmp_path):
    site = build(cli, tmp_path, [record("a", resampled="cut off"), record("b")])
    notes = " ".join(data_of(site)["notes"])
    assert "Resampled" in notes and "further draw" not in notes
