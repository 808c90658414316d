"""Means of the scores that a run recorded, and their differences. The problem is the unit."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from gallery.model.samples import SampleRow, scores_of
from gallery.stats.estimators import Interval, mean_difference, share_interval, t_critical

_FEWEST_DIFFERING = 6
"""Fewer problems than this all lean the same way by chance more than one time in twenty."""


class Mean(NamedTuple):
    n: int
    """The problems that have the score."""
    mean: float
    ci: Interval | None
    """None for a single problem, which says nothing of the spread."""


def mean_of(values: Sequence[float]) -> Mean:
    """With Student's interval."""
    n, mean = len(values), fmean(values)
    if n < 2:
        return Mean(n, mean, None)
    margin = t_critical(n - 1) * math.dist(values, [mean] * n) / math.sqrt(n * (n - 1))
    return Mean(n, mean, (mean - margin, mean + margin))


@dataclass(frozen=True)
class Scored:
    """One score of one arm."""

    values: Mapping[str, Sequence[float]]
    attempts: Mapping[str, int]
    """By problem, the samples and lost replies, whether or not they have the score."""

    @cached_property
    def by_problem(self) -> dict[str, float]:
        return {key: fmean(own) for key, own in self.values.items()}

    @cached_property
    def levels(self) -> set[float]:
        return {value for own in self.values.values() for value in own}

    @property
    def mean(self) -> Mean:
        found = mean_of(list(self.by_problem.values()))
        if found.ci and self.levels <= {0, 1}:
            return found._replace(ci=share_interval(found.mean, found.n))
        return found

    def filled(self, key: str, missing: float) -> float:
        own = self.values.get(key, ())
        return fmean([*own, *[missing] * (self.attempts[key] - len(own))])


def scored(
    by_problem: Mapping[str, Sequence[SampleRow]], lost: Mapping[str, int]
) -> dict[str, Scored]:
    values: defaultdict[str, dict[str, list[float]]] = defaultdict(dict)
    for key, samples in by_problem.items():
        for name, own in scores_of(samples).items():
            values[name][key] = own
    keys = (*by_problem, *lost) if values else ()
    attempts = {key: len(by_problem.get(key, ())) + lost.get(key, 0) for key in keys}
    return {name: Scored(own, attempts) for name, own in values.items()}


class Gap:
    """One score of arm a less that of arm b, on the problems where both have it."""

    def __init__(self, a: Scored, b: Scored, shared: Sequence[str]) -> None:
        self._a, self._b = a, b
        self._gaps = [a.by_problem[key] - b.by_problem[key] for key in shared]
        self.problems, self.diff, self.ci = self._mean(self._gaps)

    def _mean(self, gaps: Sequence[float]) -> Mean:
        if gaps[1:] and self._a.levels <= {0, 1} and self._b.levels <= {0, 1}:
            diff, _, interval = mean_difference(gaps, [1] * len(gaps))
            return Mean(len(gaps), diff, interval)
        return mean_of(gaps)

    @property
    def excludes_zero(self) -> bool:
        return self.ci is not None and (self.ci[0] > 0 or self.ci[1] < 0)

    @property
    def is_thin(self) -> bool:
        return sum(abs(gap) > 1e-12 for gap in self._gaps) < _FEWEST_DIFFERING

    @cached_property
    def is_clear(self) -> bool:
        """One arm is higher, even if each missing score is the extreme that goes against it."""
        if not self.excludes_zero or self.is_thin:
            return False
        above, below = (self._a, self._b) if self.diff > 0 else (self._b, self._a)
        levels = above.levels | below.levels
        low, high = min(levels), max(levels)
        gaps = [
            above.filled(key, low) - below.filled(key, high)
            for key in above.attempts
            if key in below.attempts and (key in above.values or key in below.values)
        ]
        interval = self._mean(gaps).ci
        return interval is not None and interval[0] > 0


def gaps_between(a: Mapping[str, Scored], b: Mapping[str, Scored]) -> dict[str, Gap]:
    return {
        name: Gap(own, b[name], shared)
        for name, own in a.items()
        if name in b and (shared := [key for key in own.values if key in b[name].values])
    }
