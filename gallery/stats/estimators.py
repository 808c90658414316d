"""Estimators and 95% intervals that treat the problem as the unit."""

import math
import statistics
from collections.abc import Sequence
from functools import cache
from operator import mul
from typing import NamedTuple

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
