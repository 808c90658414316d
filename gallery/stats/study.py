"""Everything that is known about a comparison once each problem has its row."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from gallery.messages import count, listed, points, points_range, times
from gallery.model.options import Options
from gallery.model.samples import Arm, Inventory, ProblemRow
from gallery.model.sidecars import Sidecars
from gallery.stats.dispersion import Dispersion, measure_dispersion
from gallery.stats.figures import ArmFigures, Figures, PairFigures, by_category, measure
from gallery.stats.notes import HOW_TO_SETTLE, Note, raise_notes

# What the figures show, in sentences. No arm is called more accurate unless it is `ahead`.

FEWEST_LENGTH_PAIRS = 5
_MOST_NAMES = 4


def findings(figures: Figures) -> list[str]:
    if duel := figures.duel:
        return list(filter(None, [_accuracy(duel), _length(duel)]))
    return [_standings(figures)] if figures.pairs else []


def _accuracy(pair: PairFigures) -> str:
    diff, _, (low, high) = pair.difference
    first, second = pair.a, pair.b
    scope = f"On the {count(pair.problems, 'problem')} graded in both"
    ungraded = f"the {count(pair.ungraded, 'ungraded sample')}"
    if pair.ahead:
        if pair.ahead is second:
            first, second, diff, low, high = second, first, -diff, -high, -low
        return (
            f"{scope}, the accuracy of {first.name} is {diff * 100:.1f} points above that of "
            f"{second.name} (95% interval {points_range((low, high))})."
        ) + f" It stays ahead whatever the verdict on {ungraded}." * bool(pair.ungraded)
    difference = f"the difference in accuracy ({first.name} minus {second.name})"
    if pair.is_unsettled or (pair.ungraded and (first.is_ranged or second.is_ranged)):
        extremes = points_range((pair.worst.diff, pair.best.diff))
        remedy = (
            f"The author can settle that with {HOW_TO_SETTLE}."
            if pair.is_unsettled
            else "At both ends, its 95% interval includes zero."
        )
        return (
            f"These results do not tell the two apart. Depending on {ungraded}, "
            f"{difference} is anywhere from {extremes} points. {remedy}"
        )
    return (
        f"These results do not tell the two apart. {scope}, {difference} is {points(diff)} points, "
        f"and its 95% interval, {points_range((low, high))}, includes zero."
    )


def _length(pair: PairFigures) -> str | None:
    found = pair.both_correct
    if found.n < FEWEST_LENGTH_PAIRS or found.median is None or found.quartiles is None:
        return None
    median, lower, upper = (times(r, found.estimated) for r in (found.median, *found.quartiles))
    return (
        f"Where both are correct, {pair.b.name} is {median} the length of {pair.a.name} "
        f"(median of {count(found.n, 'pair')} of samples; quartiles {lower} and {upper})."
    )


def _standings(figures: Figures) -> str:
    """Of many arms, it speaks of the one that is ahead of the most others."""
    leads = Counter(pair.ahead.arm for pair in figures.pairs if pair.ahead)
    sentences = ["These results do not tell any two arms apart in accuracy."]
    if leads:
        first = max(figures.ranked, key=lambda arm: leads[arm.arm])
        own = [pair for pair in figures.pairs if first is pair.a or first is pair.b]
        rivals = [(pair.b if first is pair.a else pair.a, pair.ahead) for pair in own]
        behind = listed((rival.name for rival, ahead in rivals if ahead is first), _MOST_NAMES)
        sentences = [
            f"On the problems that they share, {first.name} is more accurate than {behind}."
        ]
        if above := listed((rival.name for rival, ahead in rivals if ahead is rival), _MOST_NAMES):
            sentences.append(f"It is less accurate than {above}.")
        if level := listed((rival.name for rival, ahead in rivals if ahead is None), _MOST_NAMES):
            sentences.append(f"These results do not tell it apart from {level}.")
    if unsettled := sum(pair.is_unsettled for pair in figures.pairs):
        sentences.append(
            f"Ungraded samples leave {unsettled:,} of the {count(len(figures.pairs), 'pair')} "
            f"in doubt. The author can settle that with {HOW_TO_SETTLE}."
        )
    return " ".join(sentences)


UNCATEGORISED = "No category"
_FEWEST_REPEATED = 3
MOST_CATEGORIES = 100
"""Beyond this a category is more like a label, and tables of them would help nobody."""
_COMMON = 0.8
"""pass@k goes as deep as this share of problems allows."""


@dataclass(frozen=True, slots=True)
class Study:
    rows: Sequence[ProblemRow]
    blurbs: Mapping[str, str]
    uncategorised: str
    """The name for the problems that have no category, which no real category has."""
    measured: Figures
    measured_categories: Mapping[str, Figures]
    """These two follow the definitions to the letter, for data.json."""
    figures: Figures
    """For readers: an arm with no judged answer has no accuracy here, and is in no pair."""
    categories: Mapping[str, Figures]
    """Empty unless there are several categories to compare."""
    repeated: Figures
    """What pass@k is shown for: all problems, or else those with enough graded samples."""
    notes: Sequence[Note]
    dispersion: Dispersion | None


def summarise(
    rows: Sequence[ProblemRow],
    arms: Sequence[Arm],
    options: Options,
    inventory: Inventory,
    side: Sidecars | None = None,
) -> Study:
    side = side or Sidecars()
    measured, groups = measure(rows, arms), by_category(rows)
    uncategorised = _unused_name(groups)
    categories = {
        name or uncategorised: measure(group, arms)
        for name, group in groups.items()
        if 1 < len(groups) <= MOST_CATEGORIES
    }
    unjudged = {arm.arm for arm in measured.arms if not arm.has_verdicts}
    figures = measured.without_accuracy_of(unjudged)
    deep = _repeated_rows(rows, figures)
    return Study(
        rows=rows,
        blurbs=inventory.blurbs,
        uncategorised=uncategorised,
        measured=measured,
        measured_categories=categories,
        figures=figures,
        categories={name: own.without_accuracy_of(unjudged) for name, own in categories.items()},
        repeated=measure(deep, arms).without_accuracy_of(unjudged) if deep else figures,
        notes=raise_notes(figures, inventory, options, side),
        dispersion=measure_dispersion(rows, arms, side),
    )


def _unused_name(categories: Collection[str | None]) -> str:
    name = UNCATEGORISED
    while name in categories:
        name = f"({name})"
    return name


def _repeated_rows(rows: Sequence[ProblemRow], figures: Figures) -> list[ProblemRow]:
    """Empty unless leaving out the problems with few samples gives a longer curve."""
    needs = [(arm, need) for arm in figures.arms if (need := _depth(arm)) > len(arm.estimates)]
    deep = [row for row in rows if all(arm.depths.get(row.id, 0) >= need for arm, need in needs)]
    return deep if needs and len(deep) >= _FEWEST_REPEATED else []


def _depth(arm: ArmFigures) -> int:
    counts = sorted(arm.depths.values(), reverse=True)
    if len(counts) < _FEWEST_REPEATED:
        return 0
    return max(counts[int(_COMMON * (len(counts) - 1))], min(counts[_FEWEST_REPEATED - 1], 2))
