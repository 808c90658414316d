"""The overview's list, as it is built."""

from support import build, page, record, text_of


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
