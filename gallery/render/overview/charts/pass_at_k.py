"""Each arm's pass@k curve, with its interval."""

import math
from typing import NamedTuple

from gallery.render.overview.charts.scale import Tick
from gallery.stats.figures import Figures
from gallery.stats.tables import Table, pass_at_k_table

_MOST_EVEN_STEPS = 16
_AXES = ((80, 5), (50, 10), (0, 25))
"""Where the axis may start, in percent, and its step. High curves would be flat lines from 0."""


class Curve(NamedTuple):
    arm: str
    points: list[tuple[float, float]]
    band: list[tuple[float, float]]


class PassChart(NamedTuple):
    ticks: list[Tick]
    shares: list[Tick]
    curves: list[Curve]
    table: Table


def pass_chart(figures: Figures) -> PassChart | None:
    table = pass_at_k_table(figures)
    if table is None:
        return None
    deepest = max(len(arm.pass_at_k) for arm in figures.arms)
    doublings = [2**power for power in range(deepest.bit_length())]
    even = deepest <= _MOST_EVEN_STEPS

    lowest = min(arm.interval()[0] for arm in figures.arms if arm.pass_at_k)
    floor, step = next(axis for axis in _AXES if axis[0] <= 100 * lowest)

    def x(k: int) -> float:
        return round(100 * ((k - 1) / (deepest - 1) if even else math.log(k, deepest)), 2)

    def y(share: float) -> float:
        return round(100 * (100 - 100 * share) / (100 - floor), 2)

    curves = []
    for arm in [arm for arm in figures.arms if arm.pass_at_k]:
        ks = [k for k in arm.pass_at_k if even or k in doublings or k == len(arm.pass_at_k)]
        band = [(x(k), y(arm.interval(k)[1])) for k in ks]
        band += [(x(k), y(arm.interval(k)[0])) for k in reversed(ks)]
        curves.append(Curve(arm.arm.id, [(x(k), y(arm.pass_at_k[k])) for k in ks], band))
    labelled = range(1, deepest + 1) if even else doublings
    shares = [Tick(y(share / 100), f"{share}%") for share in range(floor, 101, step)]
    return PassChart([Tick(x(k), str(k)) for k in labelled], shares, curves, table)
