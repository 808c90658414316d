"""Estimators and 95% intervals that treat the problem as the unit."""

import math
import statistics
from collections.abc import Sequence
from functools import cache

Interval = tuple[float, float]

_Z = statistics.NormalDist().inv_cdf(0.975)


@cache
def pass_at_k(graded: int, correct: int, k: int) -> float:
    """The chance that k samples drawn without replacement hold a correct one."""
    draws = math.comb(graded, k)
    return (draws - math.comb(graded - correct, k)) / draws


def share_interval(share: float, problems: int) -> Interval:
    """Agresti–Coull, which stays honest at 0%, 100% and small n where a t interval does not."""
    padded = problems + _Z**2
    centre = (share * problems + _Z**2 / 2) / padded
    margin = _Z * math.sqrt(centre * (1 - centre) / padded)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def standard_error(values: Sequence[float]) -> float:
    mean = statistics.fmean(values)
    variance = math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)
    return math.sqrt(variance / len(values))


def difference_interval(differences: Sequence[float]) -> Interval:
    """A t interval, padded with one −1 and one +1 so that agreement cannot give it no width."""
    padded = [*differences, -1.0, 1.0]
    centre = statistics.fmean(padded)
    margin = t_critical(len(padded) - 1) * standard_error(padded)
    return max(-1.0, centre - margin), min(1.0, centre + margin)


@cache
def t_critical(freedom: int) -> float:
    """Student's two-sided 95% point. SciPy would be a large dependency for this one number."""
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_central_mass(angle, freedom) < 0.95 else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _t_central_mass(angle: float, freedom: int) -> float:
    """P(|T| < √freedom · tan angle), as the finite series that whole degrees of freedom give."""
    odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return (angle + series) * 2 / math.pi if odd else series
