"""Estimators and 95% intervals that treat the problem as the unit."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import mul
from statistics import fmean
from typing import NamedTuple

from gallery.model.samples import SampleRow, scores_of

Interval = tuple[float, float]

_Z = statistics.NormalDist().inv_cdf(0.975)
_MOST_EXACT_FREEDOM = 200


class Difference(NamedTuple):
    diff: float
    se: float | None
    ci: Interval


def pass_curve(samples: int, correct: int, depth: int) -> list[float]:
    """For each k from 1 to `depth`, the chance that k of the samples hold a correct one."""
    curve, chance = [], 0.0
    for drawn in range(depth):
        # A further draw helps only where all the draws before it missed.
        chance += (1 - chance) * correct / max(samples - drawn, correct)
        curve.append(1.0 if drawn >= samples - correct else chance)
    return curve


def weighted_mean(values: Sequence[float], counts: Sequence[int]) -> float:
    return math.fsum(map(mul, values, counts)) / sum(counts)


def share_interval(share: float, problems: int) -> Interval:
    """Agresti–Coull, which stays honest at 0%, 100% and small n where a t interval does not."""
    padded = problems + _Z**2
    centre = (share * problems + _Z**2 / 2) / padded
    margin = _Z * math.sqrt(centre * (1 - centre) / padded)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def mean_difference(differences: Sequence[float], counts: Sequence[int]) -> Difference:
    """`counts` says how many problems have each difference.

    The t interval is padded with one −1 and one +1, so that agreement cannot give it no width.
    """
    problems, mean = sum(counts), weighted_mean(differences, counts)
    variance = weighted_mean([(value - mean) ** 2 for value in differences], counts)
    error = math.sqrt(variance / (problems - 1)) if problems > 1 else None
    padded = problems + 2
    centre = mean * problems / padded
    padded_variance = (problems * (variance + mean**2) + 2) / padded - centre**2
    margin = t_critical(padded - 1) * math.sqrt(padded_variance / (padded - 1))
    return Difference(mean, error, (max(-1.0, centre - margin), min(1.0, centre + margin)))


def sign_test(first: int, second: int) -> float:
    """The two-sided exact chance that fair coins would fall at least this unevenly."""
    tosses, fewer = first + second, min(first, second)
    chance, tail = math.comb(tosses, fewer) / (1 << tosses), 0.0
    for heads in range(fewer, -1, -1):
        tail += chance
        chance *= heads / (tosses - heads + 1)
    return min(1.0, 2 * tail)


def quartiles(values: Sequence[float]) -> list[float]:
    """The lower quartile, the median and the upper quartile."""
    return statistics.quantiles(values, method="inclusive") if values[1:] else [values[0]] * 3


@cache
def t_critical(freedom: int) -> float:
    """Student's two-sided 95% point. SciPy would be a large dependency for this one number."""
    if freedom > _MOST_EXACT_FREEDOM:
        return _t_expansion(freedom)
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_central_mass(angle, freedom) < 0.95 else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _t_expansion(freedom: int) -> float:
    """Fisher's series in 1 / freedom, which is good to eight places where it is used."""
    first = (_Z**3 + _Z) / 4
    second = (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96
    third = (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384
    return _Z + first / freedom + second / freedom**2 + third / freedom**3


def _t_central_mass(angle: float, freedom: int) -> float:
    """P(|T| < √freedom · tan angle), as the finite series that whole degrees of freedom give."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return (angle + series) * 2 / math.pi if odd else series


# Means of the scores that a run recorded, and their differences. The problem is the unit.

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
