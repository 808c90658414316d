"""The figures as tables and sentences of plain text, for pages, the terminal and Markdown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gallery.messages import wording
from gallery.model.rows import median_length
from gallery.stats.figures import ArmFigures, Difference, Figures, PairFigures

Cells = dict[str, str]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    labels: int
    """How many columns at the left name the row. The rest hold figures."""


def make_table(title: str, rows: Sequence[Cells], labels: int = 1) -> Table | None:
    """Columns with nothing in them are left out, and so is a table of labels alone."""
    headers = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    if len(headers) <= labels:
        return None
    return Table(title, headers, [[row[name] or "–" for name in headers] for row in rows], labels)


def accuracy_table(figures: Figures) -> Table | None:
    if not figures.judged:
        return None
    k = _common_k(figures)
    rows = [{"Arm": arm.arm.label, **_accuracy_cells(arm, k)} for arm in figures.arms]
    return make_table("Accuracy", rows)


def length_table(figures: Figures) -> Table | None:
    shared = figures.shared_problems
    rows = []
    for arm in figures.arms:
        common = [sample for key in shared for sample in arm.by_problem[key]]
        like_for_like = median_length(common) if len(shared) < figures.problems else None
        rows.append(
            {
                "Arm": arm.arm.label,
                "Samples": f"{len(arm.samples):,}",
                **_length_cells(arm),
                f"Median on the {len(shared):,} shared problems": wording.tokens(like_for_like),
                "Token limit": f"{arm.arm.max_tokens:,}" if arm.arm.max_tokens else "",
            }
        )
    return make_table("Length", rows)


def pair_table(figures: Figures) -> Table | None:
    rows = [_pair_cells(pair) for pair in figures.pairs]
    return make_table("Paired comparison", rows, labels=2)


def pass_at_k_table(figures: Figures) -> Table | None:
    deepest = max(len(arm.pass_at_k) for arm in figures.arms)
    if deepest < 2:
        return None
    pair = figures.duel
    rows = []
    for k in range(1, deepest + 1):
        row = {"k": str(k)}
        for arm in figures.arms:
            cell = ""
            if k in arm.pass_at_k:
                share = wording.percent(arm.pass_at_k[k])
                cell = f"{share} ({wording.percent_range(arm.interval(k))})"
            row[f"{arm.arm.label} (95% interval)"] = cell
        rows.append(row | _difference_cells(pair.pass_at_k.get(k) if pair else None))
    return make_table(f"pass@k on {wording.count(figures.problems, 'problem')}", rows)


def category_summary(categories: Mapping[str, Figures], overall: Figures) -> Table | None:
    """One line per category, with a column per arm."""
    rows, judged = [], overall.judged
    for name, figures in categories.items():
        found = {arm.arm: arm for arm in figures.arms}
        row = {"Category": name, "Problems": f"{figures.problems:,}"}
        for arm in (each.arm for each in overall.arms):
            row[arm.label] = _headline(found[arm], judged) if arm in found else ""
        rows.append(row)
    return make_table("Accuracy by category" if judged else "Median tokens by category", rows)


def category_table(categories: Mapping[str, Figures], overall: Figures) -> Table | None:
    k, judged = _common_k(overall), overall.judged
    rows = [
        {
            "Category": name,
            "Arm": arm.arm.label if len(overall.arms) > 1 else "",
            **(_accuracy_cells(arm, k) if judged else {"Samples": f"{len(arm.samples):,}"}),
            **_length_cells(arm),
        }
        for name, figures in categories.items()
        for arm in figures.arms
    ]
    return make_table("Each arm by category", rows, labels=min(len(overall.arms), 2))


def category_pair_table(categories: Mapping[str, Figures]) -> Table | None:
    rows = [
        {"Category": name, **_pair_cells(pair)}
        for name, figures in categories.items()
        for pair in figures.pairs
    ]
    return make_table("Paired comparison by category", rows, labels=3)


def accuracy_finding(pair: PairFigures) -> str:
    """It names a more accurate arm only where the interval excludes zero."""
    diff, _, (low, high) = pair.pass_at_k[1]
    first, second = pair.a, pair.b
    scope = f"On the {wording.count(pair.problems, 'problem')} graded in both"
    if pair.higher is None:
        return (
            f"{scope}, the difference in accuracy ({first.label} minus {second.label}) is "
            f"{wording.points(diff)} points. Its 95% interval, "
            f"{wording.points_range((low, high))}, includes zero, "
            "so these results do not tell the two apart."
        )
    if pair.higher is second:
        first, second, diff, low, high = second, first, -diff, -high, -low
    return (
        f"{scope}, the accuracy of {first.label} is {diff * 100:.1f} points above that of "
        f"{second.label} (95% interval {wording.points_range((low, high))})."
    )


def length_finding(pair: PairFigures) -> str | None:
    n, ratio, estimated = pair.both_correct
    if ratio is None:
        return None
    return (
        f"Where both are correct, {pair.b.label} is {wording.times(ratio, estimated)} the length "
        f"of {pair.a.label} (median of {wording.count(n, 'pair')} of samples)."
    )


def _headline(arm: ArmFigures, judged: bool) -> str:
    if not judged:
        return wording.tokens(arm.median)
    if arm.accuracy is None:
        return ""
    if arm.sample_counts[1] == 1:
        return f"{arm.total.correct:,} of {arm.total.graded:,}"
    return wording.percent(arm.accuracy)


def _common_k(figures: Figures) -> int:
    return min((len(arm.pass_at_k) for arm in figures.arms if arm.pass_at_k), default=1)


def _share_of_samples(number: int | None, arm: ArmFigures) -> str:
    if not number:
        return "" if number is None else "0"
    return f"{number:,} ({wording.percent(number / len(arm.samples))})"


def _accuracy_cells(arm: ArmFigures, k: int) -> Cells:
    accuracy = arm.accuracy
    return {
        "Accuracy": "" if accuracy is None else wording.percent(accuracy),
        "95% interval": "" if accuracy is None else wording.percent_range(arm.interval()),
        f"pass@{k}": wording.percent(arm.pass_at_k[k]) if k > 1 and k in arm.pass_at_k else "",
        "Correct": f"{arm.total.correct:,} of {arm.total.graded:,}" if arm.scores else "",
        "Ungraded": f"{arm.ungraded:,}" if arm.ungraded else "",
        "Graded problems": f"{len(arm.scores):,}",
    }


def _length_cells(arm: ArmFigures) -> Cells:
    return {
        "Median tokens": wording.tokens(arm.median),
        "Tokens per correct": wording.tokens(arm.per_correct),
        "Cut off": _share_of_samples(arm.truncated, arm),
        "Well formed": _share_of_samples(arm.well_formed, arm),
    }


def _difference_cells(found: Difference | None) -> Cells:
    return {
        "A − B, points": wording.points(found.diff) if found else "",
        "95% interval": wording.points_range(found.ci) if found else "",
        "Standard error": f"{found.se * 100:.1f}" if found and found.se is not None else "",
    }


def _pair_cells(pair: PairFigures) -> Cells:
    n, ratio, estimated = pair.both_correct
    solved = zip(("Both", "Only A", "Only B", "Neither"), pair.solved, strict=True)
    return {
        "A": pair.a.label,
        "B": pair.b.label,
        "Problems": f"{pair.problems:,}",
        **_difference_cells(pair.pass_at_k[1]),
        **{name: f"{number:,}" for name, number in solved},
        "Length B ÷ A, both correct": (
            "" if ratio is None else f"{wording.times(ratio, estimated)} (n = {n:,})"
        ),
    }
