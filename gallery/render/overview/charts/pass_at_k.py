"""Each arm's pass@k curve, with its interval."""

import math
from itertools import cycle
from typing import NamedTuple

from gallery.messages.wording import count, listed
from gallery.render.overview.charts.chart import Chart, Key, Margins, sentences, short_labels
from gallery.render.overview.charts.scale import Tick
from gallery.render.site import Site
from gallery.stats.study import Study
from gallery.stats.tables import MOST_EVEN_STEPS, pass_at_k_table, shown_ks

_MOST_BANDS = 3
_SHAPES = ("disc", "square", "up", "diamond", "down", "cross")
_AXES = ((80, 5), (50, 10), (0, 25))
"""Where the axis may start, in percent, and its step. High curves would be flat lines from 0."""

Points = list[tuple[float, float]]


class Curve(NamedTuple):
    key: Key
    points: Points
    ceiling: Points
    """With every ungraded sample right, for an arm whose accuracy is a range."""
    band: Points


class Curves(NamedTuple):
    ticks: list[Tick]
    shares: list[Tick]
    curves: list[Curve]


def pass_chart(site: Site, study: Study) -> Chart | None:
    table = pass_at_k_table(study.repeated)
    if table is None:
        return None
    arms = [arm for arm in study.repeated.arms if arm.scores]
    deepest = max(len(arm.estimates) for arm in arms)
    even, banded = deepest <= MOST_EVEN_STEPS, len(arms) <= _MOST_BANDS
    lowest = min(arm.estimates[0].interval[0] for arm in arms)
    floor, step = next(axis for axis in _AXES if axis[0] <= 100 * lowest)

    def x(k: int) -> float:
        return round(100 * ((k - 1) / (deepest - 1) if even else math.log(k, deepest)), 2)

    def y(share: float) -> float:
        return round(100 * (100 - 100 * share) / (100 - floor), 2)

    curves, labels = [], short_labels(site, 44)
    for arm, shape in zip(arms, cycle(_SHAPES)):
        found = [(x(k), arm.estimates[k - 1]) for k in shown_ks(len(arm.estimates))]
        band = [(at, y(each.interval[1])) for at, each in found]
        band += [(at, y(each.interval[0])) for at, each in reversed(found)]
        curves.append(
            Curve(
                key=Key(labels[arm.arm.id], site.arms[arm.arm.id].colour, shape),
                points=[(at, y(each.low)) for at, each in found],
                ceiling=[(at, y(each.high)) for at, each in found if arm.is_ranged],
                band=band if banded else [],
            )
        )
    ticks = [Tick(x(k), str(k)) for k in shown_ks(deepest) if even or k.bit_count() == 1]
    shares = [Tick(y(share / 100), f"{share}%") for share in range(floor, 101, step)]
    ranged = listed(labels[arm.arm.id] for arm in arms if arm.is_ranged)
    caption = sentences(
        "The chance that at least one of k samples is correct"
        + (", with its 95% interval shaded." if banded else "."),
        ranged and f"For {ranged}, ungraded samples count as wrong, and on the dashed line right.",
        f"It covers only the {count(study.repeated.problems, 'problem')} with this many samples."
        if study.repeated.problems < study.figures.problems
        else None,
    )
    legend, plot = [curve.key for curve in curves], Curves(ticks, shares, curves)
    return Chart("pass-at-k", "pass@k", caption, 250, Margins(8, 14, 44, 44), legend, plot, table)
