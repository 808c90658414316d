"""Budgets, equal limits, votes, problems won and benchmarks, against values worked out by hand."""

import math

import pytest
from support import build, data_of, page, record, run, text_of

from gallery.stats.estimators import sign_test

CUT = {"completion": "<think>So", "finish_reason": "length"}


def stats_of(tmp_path, records):
    return data_of(build(tmp_path, records))["stats"]


def test_a_budget_runs_until_all_have_finished_but_not_past_a_cut(tmp_path):
    short, long = {"arm": "short", "max_tokens": 600}, {"arm": "long", "max_tokens": 9000}
    records = [
        record("a", tokens=128, **short),
        record("a", tokens=129, **short),
        record("b", tokens=600, **short, **CUT),
        record("a", tokens=500, **long),
        record("b", tokens=3000, **long),
    ]
    site = build(tmp_path, records)
    stats = data_of(site)["stats"]
    within = {arm: own["accuracy_within"] for arm, own in stats["arms"].items()}
    assert [*within["short"].items()][-4:] == [("64", 0), ("128", 0.25), ("256", 0.5), ("512", 0.5)]
    assert [*within["long"].items()][-3:] == [("1024", 0.5), ("2048", 0.5), ("4096", 1)]
    equal = stats["pairs"][0]["at_equal_limit"]
    assert (equal["tokens"], equal["diff"]) == (600, 0)
    finding = text_of(page(site / "index.html"), ".findings .text")
    assert "At an equal limit of 600 tokens" in finding and "same traces cut short" in finding
    assert "For short, the line stops" in (site / "figures/budget.svg").read_text("utf-8")


def test_no_figure_appears_without_the_data_for_it(tmp_path):
    hidden = {"completion": "\\boxed{5}", "reasoning_tokens": 900}
    records = [record("a", "a", max_tokens=99), record("a", "b", max_tokens=99, **hidden)]
    stats = stats_of(tmp_path, records)
    assert stats["arms"]["b"]["accuracy_within"] is None
    assert stats["arms"]["a"]["majority"] is None
    assert stats["pairs"][0]["at_equal_limit"] is None
    assert not (tmp_path / "site/figures/budget.svg").exists()


@pytest.mark.parametrize(
    ("answers", "credit"),
    [
        (["5", "5.0", "\\frac{10}{2}", "4", "4"], 1),
        (["5", "4", "4"], 0),
        (["5", "4", "3"], 1 / 3),
        (["5", None, None], 1),
        ([None, None], 0),
    ],
)
def test_the_commonest_answer(tmp_path, answers, credit):
    records = [record(answer=answer) if answer else record(**CUT) for answer in answers]
    assert stats_of(tmp_path, records)["arms"]["panel"]["majority"] == pytest.approx(credit)
    [row] = page(tmp_path / "site/index.html").cssselect("#prob-a")
    assert ("outvoted" in row.get("data-flags", "")) == (answers == ["5", "4", "4"])


@pytest.mark.parametrize(("a", "b"), [(0, 0), (5, 5), (20, 0), (3, 9), (480, 530)])
def test_the_sign_test_is_exact(a, b):
    tail = sum(math.comb(a + b, heads) for heads in range(min(a, b) + 1)) / 2 ** (a + b)
    assert sign_test(a, b) == pytest.approx(min(1, 2 * tail))


@pytest.mark.parametrize("ungraded", [0, 4])
def test_a_small_gain_on_every_problem_is_told_if_it_is_sure(tmp_path, ungraded):
    verdicts = {"old": [True] * 5 + [False] * 11, "new": [True] * 7 + [False] * 9}
    verdicts["old"] += [None] * ungraded
    records = [
        record(str(n), arm, correct=verdict, expected=None)
        for n in range(20)
        for arm, own in verdicts.items()
        for verdict in own
    ]
    [pair] = stats_of(tmp_path, records)["pairs"]
    assert pair["higher"] == {"a": 0, "b": 20, "tied": 0, "p": pytest.approx(2**-19)}
    assert pair["ahead"] is None
    finding = text_of(page(tmp_path / "site/index.html"), ".findings .text")
    assert "do not tell the two apart" in finding
    assert ("for new on 20, with 0 tied (sign test, p < 0.001)" in finding) == (not ungraded)


@pytest.mark.parametrize("hard_samples", [4, 16])
def test_benchmarks_that_were_sampled_differently_are_not_pooled(tmp_path, hard_samples):
    records = [
        record(f"{name}{n}", arm, 5 if draw == 0 else 4, category=name, tokens=10 * 4**n)
        for name, draws in {"easy": 4, "hard": hard_samples}.items()
        for n in range(3)
        for arm in "ab"
        for draw in range(draws)
    ]
    site, are_apart = build(tmp_path, records), hard_samples == 16
    assert text_of(page(site / "index.html"), ".benchmarks dt") == "easy hard" * are_apart
    assert ("a 6.2% (pass@16 100.0%)" in run("stats", tmp_path / "in").stdout) == are_apart
    for name in ("pass-at-k", "budget"):
        assert (site / f"figures/{name}-hard.svg").exists() == are_apart
        assert (site / f"figures/{name}.svg").exists()
