"""The figures, their intervals and the notes that qualify them."""

import json
import random
import statistics

import pytest
from support import build, data_of, page, record, text_of

from gallery.stats.estimators import mean_difference, share_interval, t_critical


def difference_interval(differences):
    return mean_difference(differences, [1] * len(differences)).ci


def graded(id, arm, verdicts, tokens=100):
    return [
        record(id, arm, correct=verdict, tokens=tokens, completion="Done.", expected=None)
        for verdict in verdicts
    ]


def test_the_published_aime_table_is_reproduced(corpus, tmp_path):
    published = json.loads((corpus / "published" / "aime.json").read_text())
    records = [
        sample
        for index, problem in enumerate(published["problems"])
        for arm in ("panel", "thinking")
        for sample in graded(str(index), arm, [n < problem[f"{arm}_correct"] for n in range(16)])
    ]
    stats = data_of(build(tmp_path, records))["stats"]
    assert len(published["pass_at_k"]) == 16
    for row in published["pass_at_k"]:
        k = str(row.pop("k"))
        found = {arm: figures["pass_at_k"][k] for arm, figures in stats["arms"].items()}
        found |= {name: stats["pairs"][0]["pass_at_k"][k][name] for name in ("diff", "se")}
        assert found == pytest.approx(row, abs=1e-9)
    assert list(stats["pairs"][0]["solved"].values()) == list(published["solved"].values())


def test_each_figure_on_a_case_small_enough_to_check(tmp_path):
    records = [
        *graded("1", "a", [True, True, False, None], tokens=10),
        *graded("1", "b", [True, False], tokens=50),
        *graded("2", "a", [False, False], tokens=20),
        *graded("2", "b", [True, True], tokens=70),
        *graded("3", "a", [None]),
        *graded("3", "b", [False, False], tokens=90),
    ]
    stats = data_of(build(tmp_path, records))["stats"]
    a, (pair,) = stats["arms"]["a"], stats["pairs"]
    assert (a["problems"], a["samples"], a["graded"], a["correct"]) == (3, 7, 5, 2)
    assert a["pass_at_k"] == pytest.approx({"1": 1 / 3, "2": 1 / 2})
    assert (a["median_tokens"], a["tokens_per_correct"]) == (10, 35)
    assert pair["solved"] == {"both": 1, "only_a": 0, "only_b": 1, "neither": 0}
    assert pair["pass_at_k"]["1"]["diff"] == pytest.approx((2 / 3 - 1 / 2 - 1) / 2)
    assert pair["both_correct"] == {"n": 1, "median_ratio": 5}


def test_what_is_unknown_is_null_and_a_pair_needs_a_shared_problem(tmp_path):
    stats = data_of(build(tmp_path, graded("1", "a", [None]) + graded("1", "b", [False])))["stats"]
    assert stats["pairs"] == []
    assert stats["arms"]["a"]["accuracy"] is stats["arms"]["a"]["accuracy_ci"] is None
    assert stats["arms"]["b"]["tokens_per_correct"] is None


@pytest.mark.parametrize(
    ("freedom", "value"), [(1, 12.706), (2, 4.303), (21, 2.080), (1000, 1.962)]
)
def test_critical_values_of_t(freedom, value):
    assert t_critical(freedom) == pytest.approx(value, abs=5e-4)


def test_intervals_have_width_when_every_problem_agrees():
    assert share_interval(1, 20) == pytest.approx((0.81, 1), abs=0.005)
    assert difference_interval([0] * 20)[1] > 0.1


@pytest.mark.parametrize("accuracy", [0.05, 0.2, 0.5, 0.8, 0.95])
@pytest.mark.parametrize("samples", [1, 8])
def test_intervals_cover_the_truth_with_20_problems(accuracy, samples):
    """Problems differ widely in difficulty, and the second arm is 0.8 times as likely to solve."""
    chance, trials = random.Random(1), 1500

    def share(rate):
        return sum(chance.random() < rate for _ in range(samples)) / samples

    covered = covered_difference = 0
    for _ in range(trials):
        rates = [chance.betavariate(accuracy, 1 - accuracy) for _ in range(20)]
        first, second = [share(r) for r in rates], [share(0.8 * r) for r in rates]
        low, high = share_interval(statistics.fmean(first), 20)
        covered += low <= accuracy <= high
        low, high = difference_interval([a - b for a, b in zip(first, second, strict=True)])
        covered_difference += low <= 0.2 * accuracy <= high
    assert min(covered, covered_difference) / trials >= 0.92


@pytest.mark.parametrize(
    ("lead", "finding"), [(2, "includes zero"), (12, "of b is 60.0 points above")]
)
def test_an_arm_is_called_higher_only_if_the_interval_excludes_zero(tmp_path, lead, finding):
    records = [
        sample
        for n in range(20)
        for sample in graded(str(n), "a", [n >= lead]) + graded(str(n), "b", [True])
    ]
    assert finding in text_of(page(build(tmp_path, records) / "index.html"), ".findings")


def test_the_data_raises_its_own_notes(tmp_path):
    records = [
        *graded("1", "a", [True, None]),
        record("1", "a", completion="<think>Never ends"),
        *graded("1", "b", [True]),
        *graded("2", "b", [True]),
        {"id": "no completion", "arm": "b", "error": "timed out"},
    ]
    config = """
        arms = { a = { max_tokens = 4096 }, b = { max_tokens = 8192 } }
        verdicts = [{ problem = "2", arm = "b", verdict = "incorrect" }]
    """
    site = build(tmp_path, records, config)
    shown = text_of(page(site / "index.html"), ".notes")
    assert all(note in shown for note in data_of(site)["notes"])
    for words in (
        "different token limits: 4,096 for a; 8,192 for b",
        "different sample counts per problem: 3 for a; 1 for b",
        "inflate the tokens per correct sample of a",
        "as few as 1 graded problem",
        "ungraded: 1 sample of a",
        "missing problems",
        "estimated",
        "1 of the 5 samples was judged by the site's author",
        "1 record skipped",
    ):
        assert words in shown


def test_clean_data_raises_no_note(tmp_path):
    records = [s for n in range(30) for arm in "ab" for s in graded(str(n), arm, [True])]
    assert data_of(build(tmp_path, records))["notes"] == []


def test_cut_off_samples_alone_give_an_arm_no_accuracy_on_the_page(tmp_path):
    records = [s for n in range(20) for s in graded(str(n), "a", [True])]
    records += [s for n in range(10) for s in graded(str(n), "b", [None])]
    records += [record(str(n), "b", completion="<think>Cut", expected=None) for n in range(10, 20)]
    site = build(tmp_path, records)
    tree = page(site / "index.html")
    assert "No answer of b was judged" in text_of(tree, ".findings")
    assert "points above" not in text_of(tree, "main")
    assert set(tree.xpath("//li/@data-outcome")) == {"unknown"}
    assert data_of(site)["stats"]["arms"]["b"]["judged"] is False


def test_one_short_problem_does_not_cut_the_pass_at_k_curve(tmp_path):
    records = [s for n in range(10) for s in graded(str(n), "a", [True, False] * (4 if n else 1))]
    tree = page(build(tmp_path, records) / "index.html")
    assert "only the 9 problems" in text_of(tree, "#accuracy figcaption")
    assert text_of(tree, "#accuracy .pass-at-k ~ .beneath tbody th") == "1 2 4 8"
