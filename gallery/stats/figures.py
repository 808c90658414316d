"""The figures of every arm and pair, over any set of problems. Each is worked out when asked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from gallery.model import Arm
from gallery.model.rows import ProblemRow, SampleRow
from gallery.stats.arms import ArmFigures
from gallery.stats.pairs import PairFigures, compare, every_pair

MOST_PAIRS = 45
"""Those of ten arms."""


@dataclass(frozen=True)
class Figures:
    problems: int
    arms: list[ArmFigures]

    @cached_property
    def samples(self) -> list[SampleRow]:
        return [sample for arm in self.arms for sample in arm.samples]

    @cached_property
    def pairs(self) -> list[PairFigures]:
        return list(every_pair(self.arms))

    @cached_property
    def ranked(self) -> list[ArmFigures]:
        """The graded arms, from the highest accuracy that is shown for certain."""
        return sorted((arm for arm in self.arms if arm.scores), key=lambda a: -a.estimates[0].low)

    @cached_property
    def shown_pairs(self) -> list[PairFigures]:
        """Every pair or, where they are too many to read, each arm with the next in accuracy."""
        if len(self.pairs) <= MOST_PAIRS:
            return self.pairs
        return [pair for a, b in pairwise(self.ranked) if (pair := compare(a, b))]

    @property
    def judged(self) -> bool:
        return any(arm.scores for arm in self.arms)

    @property
    def repeats(self) -> bool:
        """Some graded arm has several samples of a problem."""
        return any(arm.scores and arm.sample_counts[1] > 1 for arm in self.arms)

    @property
    def shared_problems(self) -> set[str]:
        return set(self.arms[0].by_problem).intersection(*(arm.by_problem for arm in self.arms))

    @property
    def duel(self) -> PairFigures | None:
        """The one pair, where these are the figures of two graded arms."""
        return self.pairs[0] if len(self.arms) == 2 and self.pairs else None

    def without_accuracy_of(self, unjudged: Collection[Arm]) -> "Figures":
        if not unjudged:
            return self
        arms = [replace(a, hides_accuracy=True) if a.arm in unjudged else a for a in self.arms]
        return Figures(self.problems, arms)


def measure(rows: Sequence[ProblemRow], arms: Sequence[Arm]) -> Figures:
    samples: dict[str, dict[str, list[SampleRow]]] = {arm.id: {} for arm in arms}
    for row in rows:
        for sample in row.samples:
            samples[sample.arm].setdefault(row.id, []).append(sample)
    return Figures(len(rows), [ArmFigures(arm, samples[arm.id]) for arm in arms if samples[arm.id]])


def by_category(rows: Sequence[ProblemRow]) -> dict[str | None, list[ProblemRow]]:
    groups: dict[str | None, list[ProblemRow]] = {}
    for row in rows:
        groups.setdefault(row.category, []).append(row)
    return groups
