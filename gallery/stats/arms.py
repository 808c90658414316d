"""One arm's figures, over any set of problems."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from gallery.messages.wording import isolated
from gallery.model import Arm
from gallery.model.rows import Length, SampleRow, Score, any_estimated, median_length, score
from gallery.stats.estimators import Interval, pass_curve, share_interval, weighted_mean

BANDS = ("never", "sometimes", "always")
MUCH_UNGRADED = 0.05
"""Past this share of an arm's samples, its accuracy is shown as a range."""


class Tally(NamedTuple):
    """An arm's samples of one problem."""

    samples: int
    graded: int
    correct: int

    @property
    def worst(self) -> Score:
        """With every ungraded sample wrong."""
        return Score(self.samples, self.correct)

    @property
    def best(self) -> Score:
        """With every ungraded sample right."""
        return Score(self.samples, self.correct + self.samples - self.graded)


# Many problems have the same counts, and share one value.
_tally, _score = cache(Tally), cache(Score)


class Estimate(NamedTuple):
    """A share as readers see it. `low` and `high` differ only where much is ungraded."""

    low: float
    high: float
    interval: Interval


def band(found: Score) -> str:
    """How often a problem's graded samples are correct."""
    if not found.correct:
        return "never"
    return "always" if found.correct == found.graded else "sometimes"


@dataclass(frozen=True)
class ArmFigures:
    arm: Arm
    by_problem: dict[str, list[SampleRow]]
    hides_accuracy: bool = False

    @cached_property
    def name(self) -> str:
        """Its label, for a line of plain text."""
        return isolated(self.arm.label)

    @cached_property
    def samples(self) -> list[SampleRow]:
        return [sample for group in self.by_problem.values() for sample in group]

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {key: _tally(len(group), *score(group)) for key, group in self.by_problem.items()}

    @cached_property
    def scores(self) -> dict[str, Score]:
        """For the problems with a graded sample."""
        if self.hides_accuracy:
            return {}
        return {key: _score(t.graded, t.correct) for key, t in self.tallies.items() if t.graded}

    @cached_property
    def total(self) -> Score:
        return score(self.samples)

    @property
    def ungraded(self) -> int:
        return len(self.samples) - self.total.graded

    @property
    def is_ranged(self) -> bool:
        """So much is ungraded that the accuracy of the rest would mislead."""
        return self.ungraded > MUCH_UNGRADED * len(self.samples)

    @property
    def is_judged(self) -> bool:
        """False if all its answers are ungraded: only its cut-off samples would then count."""
        return not self.ungraded or any(s.verdict in ("correct", "incorrect") for s in self.samples)

    @cached_property
    def pass_at_k(self) -> list[float]:
        """Of the graded samples, from k = 1."""
        return _mean_curve(self.scores.values())

    @cached_property
    def _pass_ranges(self) -> list[Interval]:
        if self.scores and not self.ungraded:
            return [(each, each) for each in self.pass_at_k]
        worst = _mean_curve(tally.worst for tally in self.tallies.values())
        best = _mean_curve(tally.best for tally in self.tallies.values())
        return list(zip(worst, best, strict=True))

    @property
    def accuracy(self) -> float | None:
        return self.pass_at_k[0] if self.scores else None

    @property
    def accuracy_range(self) -> Interval:
        """Over all its problems, with every ungraded sample wrong, then right."""
        return self._pass_ranges[0]

    @cached_property
    def depths(self) -> dict[str, int]:
        """How many samples of each problem the estimates count."""
        if self.scores and self.is_ranged:
            return {key: tally.samples for key, tally in self.tallies.items()}
        return {key: found.graded for key, found in self.scores.items()}

    @cached_property
    def estimates(self) -> list[Estimate]:
        """pass@k from k = 1, as every page and table shows it."""
        if not self.scores:
            return []
        ranges = self._pass_ranges if self.is_ranged else [(each, each) for each in self.pass_at_k]
        n = len(self.depths)
        return [
            Estimate(low, high, (share_interval(low, n)[0], share_interval(high, n)[1]))
            for low, high in ranges
        ]

    @property
    def bands(self) -> dict[str, int]:
        counts = Counter(map(band, self.scores.values()))
        return {name: counts[name] for name in BANDS}

    @cached_property
    def median(self) -> Length | None:
        return median_length(self.samples)

    @cached_property
    def per_correct(self) -> Length | None:
        graded = [sample for sample in self.samples if sample.verdict != "ungraded"]
        counts = [sample.tokens for sample in graded if sample.tokens is not None]
        if not self.total.correct or len(counts) < len(graded):
            return None
        return Length(sum(counts) / self.total.correct, any_estimated(graded))

    @property
    def truncated(self) -> int:
        return sum(sample.truncated for sample in self.samples)

    @property
    def well_formed(self) -> int | None:
        """None for an arm that never writes the panel format."""
        flags = [sample.well_formed for sample in self.samples]
        return None if flags.count(None) == len(flags) else flags.count(True)

    @cached_property
    def sample_counts(self) -> tuple[int, int]:
        """The fewest and the most samples of one problem."""
        counts = [len(samples) for samples in self.by_problem.values()]
        return min(counts), max(counts)


def _mean_curve(scores: Iterable[Score]) -> list[float]:
    """It stops at the last k that all problems support, so that each point covers the same ones."""
    alike = Counter(scores)
    depth, counts = min((found.graded for found in alike), default=0), list(alike.values())
    curves = [pass_curve(found.graded, found.correct, depth) for found in alike]
    return [weighted_mean(chances, counts) for chances in zip(*curves, strict=True)]
