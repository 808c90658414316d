"""Everything that is known about a comparison once each problem has its row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gallery.model import Arm
from gallery.model.inventory import Inventory
from gallery.model.options import Options
from gallery.model.rows import ProblemRow
from gallery.stats.figures import ArmFigures, Figures, by_category, measure
from gallery.stats.notes import Note, raise_notes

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


def summarise(
    rows: Sequence[ProblemRow], arms: Sequence[Arm], options: Options, inventory: Inventory
) -> Study:
    measured, groups = measure(rows, arms), by_category(rows)
    categories = {
        name or UNCATEGORISED: measure(group, arms)
        for name, group in groups.items()
        if 1 < len(groups) <= MOST_CATEGORIES
    }
    unjudged = {arm.arm for arm in measured.arms if not arm.is_judged}
    figures = measured.without_accuracy_of(unjudged)
    deep = _repeated_rows(rows, figures)
    return Study(
        rows=rows,
        blurbs=inventory.blurbs,
        measured=measured,
        measured_categories=categories,
        figures=figures,
        categories={name: own.without_accuracy_of(unjudged) for name, own in categories.items()},
        repeated=measure(deep, arms).without_accuracy_of(unjudged) if deep else figures,
        notes=raise_notes(figures, inventory.skipped, options),
    )


def _repeated_rows(rows: Sequence[ProblemRow], figures: Figures) -> list[ProblemRow]:
    """Empty unless leaving out the problems with few samples gives a longer curve."""
    needs = [(arm, need) for arm in figures.arms if (need := _depth(arm)) > len(arm.pass_at_k)]
    deep = [
        row
        for row in rows
        if all(row.id in arm.scores and arm.scores[row.id].graded >= need for arm, need in needs)
    ]
    return deep if needs and len(deep) >= _FEWEST_REPEATED else []


def _depth(arm: ArmFigures) -> int:
    counts = sorted((found.graded for found in arm.scores.values()), reverse=True)
    if len(counts) < _FEWEST_REPEATED:
        return 0
    return max(counts[int(_COMMON * (len(counts) - 1))], min(counts[_FEWEST_REPEATED - 1], 2))
