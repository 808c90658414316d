"""The figures as tables of plain text, which pages, the terminal and Markdown each draw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from gallery import messages
from gallery.model.samples import any_estimated, median_length
from gallery.stats.arms import BANDS, ArmFigures, Estimate
from gallery.stats.estimators import Difference, Interval
from gallery.stats.figures import Figures
from gallery.stats.pairs import PairFigures, Ratios

# A table of plain text, which pages, the terminal and Markdown each draw in their own way.

Cells = dict[str, str]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    labels: int
    """How many columns at the left name the row. The rest hold figures."""
    remark: str = ""
    """What a reader must know of it, such as what is left out."""

    def without(self, *names: str) -> "Table | None":
        rows = [dict(zip(self.headers, row, strict=True)) for row in self.rows]
        kept = [{name: row[name] for name in row if name not in names} for row in rows]
        return make_table(self.title, kept, self.labels, self.remark)


def make_table(
    title: str, rows: Sequence[Cells], labels: int = 1, remark: str = ""
) -> Table | None:
    """Columns with nothing in them are left out, and so is a table of labels alone."""
    headers = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    if len(headers) <= labels:
        return None
    cells = [[row[name] or "–" for name in headers] for row in rows]
    return Table(title, headers, cells, labels, remark)


# The figures as tables.

MOST_EVEN_STEPS = 16
MOST_CATEGORY_ROWS = 300


def accuracy_table(figures: Figures) -> Table | None:
    if not figures.judged:
        return None
    k = _common_k(figures)
    rows = [{"Arm": arm.name, **_accuracy_cells(arm, k)} for arm in figures.arms]
    return make_table("Accuracy", rows)


def score_table(figures: Figures) -> Table | None:
    rows = (
        {
            "Score": messages.isolated(name),
            "Arm": arm.name,
            "Mean": messages.figure(arm.means[name].mean),
            "95% interval": messages.figure_range(arm.means[name].ci),
            "Problems": f"{arm.means[name].n:,}",
            "Samples without it": _share_of_samples(_unscored(arm, name) or None, arm),
        }
        for name in figures.score_names
        for arm in figures.arms
        if name in arm.means
    )
    return _capped("Scores", rows, labels=2)


def _unscored(arm: ArmFigures, name: str) -> int:
    return sum(name not in sample.recorded.scores for sample in arm.samples)


def score_pair_table(figures: Figures) -> Table | None:
    rows = (
        {
            "Score": messages.isolated(found.name),
            "A": found.a.name,
            "B": found.b.name,
            "Higher": "A" if found.higher is found.a else "B" if found.higher else "Unclear",
            "Scored in both": f"{found.gap.problems:,}",
            "A − B": messages.figure(found.gap.diff),
            "95% interval": messages.figure_range(found.gap.ci),
        }
        for found in figures.gaps
    )
    return _capped("Paired scores", rows, labels=3)


def band_table(figures: Figures) -> Table | None:
    rows = [
        {"Arm": arm.name} | {f"{name.title()} correct": f"{arm.bands[name]:,}" for name in BANDS}
        for arm in figures.arms
        if arm.scores and figures.repeats
    ]
    return make_table("Problems, by how often their graded samples are correct", rows)


def length_table(figures: Figures) -> Table | None:
    shared = figures.shared_problems if figures.arms else set()
    rows = []
    for arm in figures.arms:
        common = [sample for key in shared for sample in arm.by_problem[key]]
        like_for_like = median_length(common) if len(shared) < figures.problems else None
        rows.append(
            {
                "Arm": arm.name,
                "Samples": f"{len(arm.samples):,}",
                **_length_cells(arm),
                f"Median on the {len(shared):,} shared problems": messages.tokens(like_for_like),
                "Token limit": f"{arm.limit:,}" if arm.limit else "",
                "Temperature": "" if arm.arm.temperature is None else str(arm.arm.temperature),
            }
        )
    return make_table("Length", rows)


def pair_table(figures: Figures) -> Table | None:
    rows = [_pair_cells(pair) for pair in figures.shown_pairs]
    return make_table("Paired comparison", rows, labels=2, remark=unshown_pairs(figures))


def unshown_pairs(figures: Figures) -> str:
    if len(figures.shown_pairs) == len(figures.pairs):
        return ""
    return (
        "Each arm is compared only with the next in accuracy. "
        f"data.json has all {len(figures.pairs):,} pairs."
    )


def pair_length_table(pair: PairFigures | None) -> Table | None:
    if pair is None:
        return None
    a, b = pair.a.name, pair.b.name
    names = ("All", "Both correct", f"Only {a} correct", f"Only {b} correct", "Neither correct")
    rows = [
        {
            "Samples with the same problem and number": name,
            "Pairs": f"{found.n:,}",
            f"{b} is longer": f"{found.b_longer:,}",
            "Median ratio": _ratio(found),
        }
        for name, found in zip(names, pair.lengths().values(), strict=True)
        if found.n
    ]
    remark = f"The ratio is the tokens of {b} over those of {a}."
    return make_table("Paired lengths", rows, remark=remark)


def shown_ks(deepest: int) -> list[int]:
    """Every k of a short curve, and the powers of two and the last k of a long one."""
    return list(range(1, deepest + 1)) if deepest <= MOST_EVEN_STEPS else powers_up_to(deepest)


def powers_up_to(last: int) -> list[int]:
    return sorted({last, *(2**power for power in range(last.bit_length()))})


def pass_at_k_table(figures: Figures, of: str = "") -> Table | None:
    deepest = max((len(arm.estimates) for arm in figures.arms), default=0)
    if deepest < 2:
        return None
    # A difference as graded would not be that of two ranges.
    pair = None if any(arm.is_ranged for arm in figures.arms) else figures.duel
    differences = pair.pass_at_k if pair else []
    rows = []
    for k in powers_up_to(deepest):
        row = {"k": str(k)}
        for arm in figures.arms:
            cell = ""
            if k <= len(arm.estimates):
                found = arm.estimates[k - 1]
                cell = f"{share(found)} ({messages.percent_range(found.interval)})"
            row[f"{arm.name} (95% interval)"] = cell
        rows.append(row | _difference_cells(differences[k - 1] if k <= len(differences) else None))
    remark = "data.json has every k." if len(rows) < deepest else ""
    title = f"pass@k on {messages.count(figures.problems, 'problem')}{of and f' of {of}'}"
    return make_table(title, rows, 1, remark)


def budget_shares(figures: Figures) -> dict[str, dict[int, Interval]]:
    """As shown, so with ranges, and from the last budget at which no arm has a correct sample."""
    arms = [arm for arm in figures.arms if arm.arm.id in figures.budgets]
    curves = {
        arm.arm.id: {
            tokens: (found.low, found.high) if arm.is_ranged else (found.accuracy, found.accuracy)
            for tokens, found in figures.budgets[arm.arm.id].items()
        }
        for arm in arms
    }
    first = min((n for own in curves.values() for n, (low, _) in own.items() if low), default=None)
    if first is None:
        return {}
    return {arm: {n: own[n] for n in own if n >= first / 2} for arm, own in curves.items()}


def budget_table(figures: Figures, of: str = "") -> Table | None:
    curves = budget_shares(figures)
    budgets = sorted({tokens for own in curves.values() for tokens in own})
    if len(budgets) < 3:
        return None
    names = {arm.arm.id: arm.name for arm in figures.arms}
    about = "≈" * any_estimated(figures.samples)
    rows = [
        [f"{about}{n:,}", *(share(own[n]) if n in own else "–" for own in curves.values())]
        for n in budgets
    ]
    headers = ["Tokens", *(names[arm] for arm in curves)]
    return Table(f"Accuracy within a budget{of and f', on {of}'}", headers, rows, labels=1)


def category_summary(categories: Mapping[str, Figures], overall: Figures) -> Table | None:
    """One line per category, with a column per arm."""
    if not categories:
        return None
    rows, judged = [], overall.judged
    score = next(iter(overall.score_names), None)
    for name, figures in categories.items():
        found = {arm.arm.id: _headline(arm, judged, score) for arm in figures.arms}
        cells = (found.get(arm.arm.id) or "–" for arm in overall.arms)
        rows.append([messages.isolated(name), f"{figures.problems:,}", *cells])
    headers = ["Category", "Problems", *(arm.name for arm in overall.arms)]
    figure = "Median tokens" if score is None else f"Mean {messages.isolated(score)}"
    return Table(f"{'Accuracy' if judged else figure} by category", headers, rows, labels=1)


def category_table(categories: Mapping[str, Figures], overall: Figures) -> Table | None:
    k, judged = _common_k(overall), overall.judged
    rows = (
        {
            "Category": messages.isolated(name),
            "Arm": arm.name if len(overall.arms) > 1 else "",
            **(_accuracy_cells(arm, k) if judged else {"Samples": f"{len(arm.samples):,}"}),
            **{f"Mean {messages.isolated(n)}": _mean(arm, n) for n in overall.score_names[:3]},
            **_length_cells(arm),
        }
        for name, figures in categories.items()
        for arm in figures.arms
    )
    return _capped("Each arm by category", rows, labels=min(len(overall.arms), 2))


def category_pair_table(categories: Mapping[str, Figures]) -> Table | None:
    rows = (
        {"Category": messages.isolated(name), **_pair_cells(pair)}
        for name, figures in categories.items()
        for pair in figures.every_pair()
    )
    return _capped("Paired comparison by category", rows, labels=3)


def _capped(title: str, rows: Iterator[Cells], labels: int) -> Table | None:
    shown = list(islice(rows, MOST_CATEGORY_ROWS))
    remark = f"These are only the first {len(shown)} rows. data.json has them all."
    return make_table(title, shown, labels, remark if next(rows, None) else "")


def _mean(arm: ArmFigures, name: str) -> str:
    return messages.figure(arm.means[name].mean) if name in arm.means else ""


def _headline(arm: ArmFigures, judged: bool, score: str | None) -> str:
    if not judged:
        return messages.tokens(arm.median) if score is None else _mean(arm, score)
    if not arm.scores:
        return ""
    return _correct(arm) if arm.sample_counts[1] == 1 else share(arm.estimates[0])


def _common_k(figures: Figures) -> int:
    return min((len(arm.estimates) for arm in figures.arms if arm.scores), default=1)


def share(found: Estimate | Interval) -> str:
    low, high = found[:2]
    return messages.percent(low) if low == high else messages.percent_range((low, high))


def chance(p: float, equals: str = "") -> str:
    return "< 0.001" if p < 0.001 else f"{equals}{p:.3f}"


def _correct(arm: ArmFigures) -> str:
    correct = arm.total.correct
    if arm.is_ranged:
        return f"{correct:,} to {correct + arm.ungraded:,} of {len(arm.samples):,}"
    return f"{correct:,} of {arm.total.graded:,}"


def _ratio(found: Ratios) -> str:
    return "" if found.median is None else messages.times(found.median, found.estimated)


def _share_of_samples(number: int | None, arm: ArmFigures) -> str:
    if not number:
        return "" if number is None else "0"
    return f"{number:,} ({messages.percent(number / len(arm.samples))})"


def _accuracy_cells(arm: ArmFigures, k: int) -> Cells:
    found = arm.estimates
    # With much ungraded, the answers that are graded would flatter a vote as they would accuracy.
    vote = None if arm.is_ranged else arm.majority
    return {
        "Accuracy": share(found[0]) if found else "",
        "95% interval": messages.percent_range(found[0].interval) if found else "",
        f"pass@{k}": share(found[k - 1]) if 1 < k <= len(found) else "",
        "Majority vote": "" if vote is None else messages.percent(vote),
        "Correct": _correct(arm) if found else "",
        "Ungraded": f"{arm.ungraded:,}" if arm.ungraded else "",
        "Graded problems": f"{len(arm.scores):,}",
    }


def _length_cells(arm: ArmFigures) -> Cells:
    return {
        "Median tokens": messages.tokens(arm.median),
        "Tokens per correct": messages.tokens(arm.per_correct),
        "Cut off": _share_of_samples(arm.truncated, arm),
        "Well formed": _share_of_samples(arm.well_formed, arm),
    }


def _difference_cells(found: Difference | None) -> Cells:
    return {
        "A − B, points": messages.points(found.diff) if found else "",
        "95% interval": messages.points_range(found.ci) if found else "",
        "Standard error": f"{found.se * 100:.1f}" if found and found.se is not None else "",
    }


def _at_equal_limit(pair: PairFigures | None) -> str:
    return f"{messages.points(pair.difference.diff)} at {pair.a.budget:,}" if pair else ""


def _pair_cells(pair: PairFigures) -> Cells:
    lengths = pair.both_correct
    solved = zip(("Both", "Only A", "Only B", "Neither"), pair.solved.values(), strict=True)
    extremes = messages.points_range((pair.worst.diff, pair.best.diff))
    ahead = "A" if pair.ahead is pair.a else "B" if pair.ahead else "Neither"
    return {
        "A": pair.a.name,
        "B": pair.b.name,
        "Ahead": "In doubt" if pair.is_unsettled else ahead,
        "Graded in both": f"{pair.problems:,}",
        **_difference_cells(pair.difference),
        "A − B, with the unknown": extremes if pair.unknown else "",
        "A − B, at an equal limit": _at_equal_limit(pair.at_equal_limit),
        "Problems higher in A, B": f"{pair.higher.a:,}, {pair.higher.b:,}",
        "Sign test, p": chance(pair.higher.p),
        **{name: f"{number:,}" for name, number in solved},
        "Length B ÷ A, both correct": f"{_ratio(lengths)} (n = {lengths.n:,})" if lengths.n else "",
    }
