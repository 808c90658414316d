"""Everything that is known about a comparison once each problem has its row."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from gallery.model import Arm
from gallery.model.inventory import Inventory
from gallery.model.options import Options
from gallery.model.rows import ProblemRow
from gallery.model.side_files import SideFiles
from gallery.stats.arms import ArmFigures
from gallery.stats.dispersion import Dispersion, measure_dispersion
from gallery.stats.figures import Figures, by_category, measure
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
    side: SideFiles | None = None,
) -> Study:
    side = side or SideFiles()
    measured, groups = measure(rows, arms), by_category(rows)
    uncategorised = _unused_name(groups)
    categories = {
        name or uncategorised: measure(group, arms)
        for name, group in groups.items()
        if 1 < len(groups) <= MOST_CATEGORIES
    }
    unjudged = {arm.arm for arm in measured.arms if not arm.is_judged}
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
