"""Ranges, leads, bands and paired lengths, against values worked out the long way."""

import itertools
import math
import random
import statistics

import pytest
from support import build, data_of, page, record, run, text_of

from gallery.messages import points_range
from gallery.stats.estimators import pass_curve, t_critical


def sample(id, arm, verdict, tokens=100, **fields):
    return record(
        str(id), arm, correct=verdict, tokens=tokens, completion="Done.", expected=None, **fields
    )


def arms(**verdicts):
    return [sample(id, arm, v) for arm, own in verdicts.items() for id, v in enumerate(own)]


def padded_interval(differences):
    values = [*differences, -1, 1]
    margin = t_critical(len(values) - 1) * statistics.stdev(values) / math.sqrt(len(values))
    return max(-1, statistics.mean(values) - margin), min(1, statistics.mean(values) + margin)


def share(samples, ungraded):
    """`ungraded` is the verdict that ungraded samples get; with None they are left out."""
    verdicts = [ungraded if verdict is None else verdict for verdict, _ in samples]
    counted = [verdict for verdict in verdicts if verdict is not None]
    return sum(counted) / len(counted) if counted else None


def gaps(first, second, first_ungraded=None, second_ungraded=None):
    shared = first.keys() & second.keys()
    shares = [(share(first[p], first_ungraded), share(second[p], second_ungraded)) for p in shared]
    return [a - b for a, b in shares if None not in (a, b)]


def leads(first, second):
    cases = (gaps(first, second), gaps(first, second, False, True))
    return all(padded_interval(differences)[0] > 0 for differences in cases)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Eight arms with missing problems, uneven sample counts and ungraded samples."""
    chance = random.Random(7)
    rates = [(0.9, 0), (0.2, 0), (0.9, 0.5), (0.5, 0.03), (0.1, 0.4), (0.6, 0), (1, 0.1), (0, 0.1)]
    results = {
        f"arm{number}": {
            problem: [
                (None if chance.random() < doubt else chance.random() < rate, chance.randint(1, 9))
                for _ in range(chance.randint(1, 3))
            ]
            for problem in range(24)
            if chance.random() < 0.9
        }
        for number, (rate, doubt) in enumerate(rates)
    }
    records = [
        sample(problem, arm, *each)
        for arm, own in results.items()
        for problem, samples in own.items()
        for each in samples
    ]
    site = build(tmp_path_factory.mktemp("mixed"), records, max_samples=1)
    return results, data_of(site)["stats"], page(site / "index.html")


def test_ranges_and_bands(mixed):
    results, stats, _ = mixed
    for arm, own in results.items():
        ends = [statistics.mean(share(s, end) for s in own.values()) for end in (False, True)]
        assert stats["arms"][arm]["accuracy_range"] == pytest.approx(ends)
        shares = [found for s in own.values() if (found := share(s, None)) is not None]
        never, always = shares.count(0), shares.count(1)
        bands = {"never": never, "sometimes": len(shares) - never - always, "always": always}
        assert stats["arms"][arm]["bands"] == bands


def test_budgets_leave_out_what_is_ungraded(mixed):
    results, stats, _ = mixed
    for (arm, own), budget in itertools.product(results.items(), (1, 4, 16)):
        cut = [[(verdict and n <= budget, n) for verdict, n in s] for s in own.values()]
        shares = [found for samples in cut if (found := share(samples, None)) is not None]
        within = stats["arms"][arm]["accuracy_within"][str(budget)]
        assert within == pytest.approx(statistics.mean(shares))


def test_who_is_ahead_in_the_data_and_the_chart(mixed):
    results, stats, overview = mixed
    kinds = set()
    dots = overview.cssselect(".differences circle")
    for pair, dot in zip(stats["pairs"], dots, strict=True):
        a, b = results[pair["a"]], results[pair["b"]]
        low, high = pair["pass_at_k"]["1"]["ci"]
        assert (low, high) == pytest.approx(padded_interval(gaps(a, b)))
        assert pair["ahead"] == (pair["a"] if leads(a, b) else pair["b"] if leads(b, a) else None)
        assert (dot.get("class") == "apart") == bool(pair["ahead"])
        kinds.add((low > 0, high < 0, bool(pair["ahead"])))
    # Each arm leads, each is denied a lead that it has as graded, and some pairs are level.
    assert len(kinds) == 5


def test_paired_lengths(mixed):
    results, stats, _ = mixed
    groups = {
        "both_correct": (True, True),
        "only_a": (True, False),
        "only_b": (False, True),
        "neither": (False, False),
        "all": None,
    }
    for pair, (name, verdicts) in itertools.product(stats["pairs"], groups.items()):
        a, b = results[pair["a"]], results[pair["b"]]
        ratios = [
            second[1] / first[1]
            for problem in a.keys() & b.keys()
            for first, second in zip(a[problem], b[problem], strict=False)
            if verdicts in (None, (first[0], second[0]))
        ]
        median = pytest.approx(statistics.median(ratios)) if ratios else None
        longer = sum(ratio > 1 for ratio in ratios)
        assert pair["length"][name] == {
            "n": len(ratios),
            "median_ratio": median,
            "b_longer": longer,
        }


@pytest.mark.parametrize(("n", "correct"), [(1, 0), (1, 1), (7, 3), (1024, 1), (1024, 500)])
def test_the_curve_is_the_unbiased_estimator(n, correct):
    exact = [1 - math.comb(n - correct, k) / math.comb(n, k) for k in range(1, n + 1)]
    assert pass_curve(n, correct, n) == pytest.approx(exact, abs=1e-12)


def test_the_two_ways_to_find_t_agree_where_they_meet():
    assert (t_critical(200), t_critical(201)) == pytest.approx((1.971896, 1.971837), abs=1e-6)


def test_giving_up_in_prose_wins_nothing(tmp_path):
    site = build(tmp_path, arms(honest=[True, False] * 20, vague=[None, True] * 20))
    assert data_of(site)["stats"]["pairs"][0]["ahead"] is None
    # Those that `vague` left ungraded are all right, or all wrong.
    low, high = padded_interval([0, -1] * 20)[0], padded_interval([1, -1] * 20)[1]
    overview = page(site / "index.html")
    assert "50.0% to 100.0%" in text_of(overview, ".tally .score")
    for text in (text_of(overview, "main"), " ".join(run("stats", tmp_path / "in").stdout.split())):
        assert "above" not in text
        assert f"runs from {points_range((low, high))} points, and includes zero" in text
        assert text.count("100.0%") == text.count("to 100.0%")
    assert "gallery serve --review" in run("stats", tmp_path / "in").stdout
    assert "gallery serve" not in text_of(overview, "body")


@pytest.mark.parametrize(("ungraded", "shown"), [(1, "19 of 19"), (2, "90.0% to 100.0%")])
def test_a_range_leads_past_five_percent(tmp_path, ungraded, shown):
    site = build(tmp_path, arms(a=[None] * ungraded + [True] * (20 - ungraded)))
    assert text_of(page(site / "index.html"), ".score").startswith(shown)


def test_a_lead_that_the_ungraded_cannot_undo_is_stated(tmp_path):
    site = build(tmp_path, arms(a=[False] * 20, b=[None] * 2 + [True] * 18))
    finding = text_of(page(site / "index.html"), ".findings")
    assert "b is 100.0 points above that of a" in finding
    assert "stays ahead whatever the verdict on the 2 ungraded samples" in finding


def test_of_many_arms_the_finding_names_only_real_leads(tmp_path):
    verdicts = {"a": [False] * 20, "b": [True] * 20, "c": [True] * 19 + [False]}
    finding = text_of(page(build(tmp_path, arms(**verdicts)) / "index.html"), ".findings")
    assert "b is more accurate than a. These results do not tell it apart from c." in finding


@pytest.mark.parametrize("pairs", [4, 5])
def test_the_length_ratio_is_a_headline_from_five_pairs(tmp_path, pairs):
    records = [sample(n, "a", True, 10) for n in range(pairs)]
    records += [sample(n, "b", True, 20 + 10 * n) for n in range(pairs)]
    finding = text_of(page(build(tmp_path, records) / "index.html"), ".findings")
    assert ("×" in finding) == (pairs == 5)
    headline = "4.0× the length of a (median of 5 pairs of samples)"
    assert (headline in finding) == (pairs == 5)


def test_the_outcomes_add_up_to_all_problems(tmp_path):
    site = build(tmp_path, arms(a=[True, True, False, None, True], b=[True, False, False, True]))
    assert page(site / "index.html").xpath("//*[@class='grid']/a/b/text()") == [*"11102"]


def test_a_category_called_no_category_stays_apart(tmp_path):
    records = [sample(1, "a", True, category="No category"), sample(2, "a", False)]
    categories = data_of(build(tmp_path, records))["stats"]["categories"]
    found = {name: own["arms"]["a"]["accuracy"] for name, own in categories.items()}
    assert found == {"No category": 1, "(No category)": 0}
