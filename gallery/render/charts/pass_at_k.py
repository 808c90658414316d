"""Each arm's pass@k curve, with its interval."""

import math
from typing import NamedTuple

from gallery.render.charts.scale import Tick
from gallery.stats.figures import Figures
from gallery.stats.tables import Table, pass_at_k_table

_MOST_EVEN_STEPS = 16


class Curve(NamedTuple):
    arm: str
    points: list[tuple[float, float]]
    band: list[tuple[float, float]]


class PassChart(NamedTuple):
    ticks: list[Tick]
    curves: list[Curve]
    table: Table


def pass_chart(figures: Figures) -> PassChart | None:
    table = pass_at_k_table(figures)
    if table is None:
        return None
    deepest = max(len(arm.pass_at_k) for arm in figures.arms)
    doublings = [2**power for power in range(deepest.bit_length())]
    even = deepest <= _MOST_EVEN_STEPS

    def x(k: int) -> float:
        return round(100 * ((k - 1) / (deepest - 1) if even else math.log(k, deepest)), 2)

    def y(share: float) -> float:
        return round(100 - 100 * share, 2)

    curves = []
    for arm in [arm for arm in figures.arms if arm.pass_at_k]:
        ks = [k for k in arm.pass_at_k if even or k in doublings or k == len(arm.pass_at_k)]
        band = [(x(k), y(arm.interval(k)[1])) for k in ks]
        band += [(x(k), y(arm.interval(k)[0])) for k in reversed(ks)]
        curves.append(Curve(arm.arm.id, [(x(k), y(arm.pass_at_k[k])) for k in ks], band))
    labelled = range(1, deepest + 1) if even else doublings
    return PassChart([Tick(x(k), str(k)) for k in labelled], curves, table)
