"""Scores in the figures, in sentences and on pages."""

import pytest
from support import build, data_of, page, record, run, text_of


def verse(id, arm, reward=None, **fields):
    basics = {"id": str(id), "arm": arm, "problem": f"Write verse {id}.", "completion": "Rain."}
    return {**basics, "reward": reward, **fields}


def two_arms(problems=10):
    return [
        verse(n, arm, n / 2 + lift + n % 2 * lift)
        for n in range(problems)
        for arm, lift in (("a", 0), ("b", 1))
    ]


def findings(site):
    return text_of(page(site / "index.html"), ".findings > .text")


def test_the_problem_is_the_unit(tmp_path):
    records = [verse(1, "a", 0.5)] * 9 + [verse(2, "a", 1.5), verse(3, "a", 4), verse(4, "a")]
    stats = data_of(build(tmp_path, [*records, verse(1, "b", 2)]))["stats"]
    # Student's interval of 0.5, 1.5 and 4.
    ci = pytest.approx([-2.4783, 6.4783], abs=1e-3)
    assert stats["arms"]["a"]["scores"] == {"reward": {"n": 3, "mean": 2, "ci": ci}}
    assert stats["arms"]["b"]["scores"] == {"reward": {"n": 1, "mean": 2, "ci": None}}
    assert stats["pairs"][0]["scores"] == {"reward": {"problems": 1, "diff": -1.5, "ci": None}}


def test_agreement_on_zero_or_one_leaves_an_interval(tmp_path):
    records = [verse(n, arm, 1) for n in range(5) for arm in "ab"]
    stats = data_of(build(tmp_path, records))["stats"]
    assert stats["arms"]["a"]["scores"]["reward"]["ci"][0] < 0.6
    assert stats["pairs"][0]["scores"]["reward"]["ci"][1] > 0.3


def test_a_site_without_verdicts_leads_with_its_scores(tmp_path):
    site = build(tmp_path, two_arms())
    [pair] = data_of(site)["stats"]["pairs"]
    ci = pytest.approx([-1.877, -1.123], abs=1e-3)
    assert pair["scores"] == {"reward": {"problems": 10, "diff": -1.5, "ci": ci}}
    assert "2.25 mean reward" in text_of(page(site / "index.html"), ".summary")
    assert "reward of b is 1.50 higher than that of a (95% interval 1.12 to 1.88)" in findings(site)
    assert text_of(page(site / "p" / "1.html"), ".card .scores span") == "reward 0.5 reward 2.5"
    printed = run("stats", tmp_path / "in").stdout
    assert "1.50 higher" in printed and "Paired scores" in printed and "better" not in printed


@pytest.mark.parametrize(
    ("records", "said"),
    [
        (two_arms(5), "Too few problems differ"),
        (two_arms() + [verse(n, "a") for n in range(10)], "Too many scores are missing"),
        (
            [verse(n, arm, n * (-1) ** n * (arm == "a")) for n in range(9) for arm in "ab"],
            "does not tell",
        ),
        (
            two_arms() + [verse(n, "c", n / 2) for n in range(10)],
            "b has a higher mean reward than a and c",
        ),
    ],
)
def test_an_arm_is_called_higher_only_if_that_is_clear(tmp_path, records, said):
    found = findings(build(tmp_path, records))
    assert said in found and "higher than" not in found


@pytest.mark.parametrize("arms", [2, 5, 13])
@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"reward": 0.5},
        {"reward": 0.5, "expected": "Snow falls softly on the hill, and on the town below it."},
    ],
)
def test_nothing_says_ungraded_where_nothing_can_be_graded(tmp_path, arms, fields):
    site = build(tmp_path, [verse(1, f"m{arm}", **fields) for arm in range(arms) for _ in "xy"])
    for path in site.rglob("*.html"):
        tree = page(path)
        for unused in tree.cssselect(".unused"):
            unused.drop_tree()
        said = " ".join([tree.text_content(), *tree.xpath("//@aria-label | //@content")])
        assert "ungraded" not in said.lower(), path


def test_one_gradable_problem_brings_the_badges_back(tmp_path):
    site = build(tmp_path, [verse(1, "panel")])
    assert not page(site / "p" / "1.html").cssselect(".badge")
    site = build(tmp_path, [verse(1, "panel"), verse(2, "panel", correct=True)])
    assert text_of(page(site / "p" / "1.html"), ".card .badge") == "? Ungraded"


def test_scores_stand_beside_verdicts_and_survive_the_cache(tmp_path):
    records = [record("a", arm, reward=0.25) for arm in "xy"]
    build(tmp_path, records)
    site = build(tmp_path, records, 'intro = "Again."')
    [pair] = data_of(site)["stats"]["pairs"]
    assert (pair["problems"], pair["scores"]["reward"]["diff"]) == (1, 0)
    assert "1 of 1 correct" in text_of(page(site / "index.html"), ".summary")
    assert "0.25" in text_of(page(site / "index.html"), "#scores")


def test_only_named_texts_are_shown_and_they_stay_text(tmp_path):
    name, text = "<blink>Why</blink>", "<script>x</script> **failed**\n  at __init__"
    records = [record(judge={"why": text, "secret": "not for readers"}, **{f"{name} score": 1})]
    site = build(tmp_path, records, show={name: "judge.why"})
    card = page(site / "p" / "a.html").cssselect(".card")[0]
    assert [part.text for part in card.cssselect(".shown-text > *")] == [name, text]
    for path in (*site.rglob("*.html"), site / "data.json"):
        assert "not for readers" not in path.read_text("utf-8")
        assert path.suffix == ".json" or not page(path).cssselect("blink")
    site = build(tmp_path, records)
    assert "failed" not in (site / "p" / "a.html").read_text("utf-8")
