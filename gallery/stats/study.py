"""Everything that is known about a comparison once each problem has its row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gallery.collection import Collection
from gallery.model import Arm
from gallery.options import Options
from gallery.rows import Row
from gallery.stats.figures import Figures, PairFigures, by_category, measure
from gallery.stats.notes import Note, raise_notes

UNCATEGORISED = "No category"
_FEWEST_REPEATED = 3
MOST_CATEGORIES = 100
"""Beyond this a category is more like a label, and tables of them would help nobody."""


@dataclass(frozen=True, slots=True)
class Study:
    rows: Sequence[Row]
    blurbs: Mapping[str, str]
    figures: Figures
    repeated: Figures
    """What pass@k is shown for: all problems, or else those with several graded samples."""
    categories: Mapping[str, Figures]
    """Empty unless there are several categories to compare."""
    notes: Sequence[Note]

    @property
    def duel(self) -> PairFigures | None:
        """The one pair, where the study is a comparison of two graded arms."""
        figures = self.figures
        is_duel = len(figures.arms) == 2 and figures.pairs and figures.judged
        return figures.pairs[0] if is_duel else None


def summarise(
    rows: Sequence[Row],
    arms: Sequence[Arm],
    options: Options,
    collection: Collection,
) -> Study:
    figures = measure(rows, arms)
    groups = by_category(rows)
    categories = {
        name or UNCATEGORISED: measure(group, arms)
        for name, group in groups.items()
        if 1 < len(groups) <= MOST_CATEGORIES
    }
    notes = raise_notes(
        figures,
        skipped=collection.skipped,
        max_samples=options.max_samples,
        regraded=options.regrade,
    )
    return Study(
        rows, collection.blurbs, figures, _repeated(rows, arms, figures), categories, notes
    )


def _repeated(rows: Sequence[Row], arms: Sequence[Arm], figures: Figures) -> Figures:
    if any(len(arm.pass_at_k) > 1 for arm in figures.arms):
        return figures
    sampled = [arm for arm in figures.arms if arm.sample_counts[1] > 1]
    deep = [
        row
        for row in rows
        if sampled
        and all(row.id in arm.scores and arm.scores[row.id].graded > 1 for arm in sampled)
    ]
    return measure(deep, arms) if len(deep) >= _FEWEST_REPEATED else figures
