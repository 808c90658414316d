"""The paired difference in accuracy for each pair of arms, with its interval."""

import math
from typing import NamedTuple

from gallery.messages.wording import points
from gallery.stats.figures import Figures

_MOST_LINES = 28


class Line(NamedTuple):
    label: str
    figure: str
    at: float
    low: float
    high: float
    excludes_zero: bool


class DifferenceChart(NamedTuple):
    reach: int
    """The axis runs this many points each side of zero."""
    lines: list[Line]
    unshown: int


def difference_chart(figures: Figures) -> DifferenceChart:
    pairs = figures.pairs[:_MOST_LINES]
    ends = [abs(end) for pair in pairs for end in pair.pass_at_k[1].ci]
    reach = 10 * math.ceil(10 * max(ends, default=1))
    lines = []
    for pair in pairs:
        diff, _, interval = pair.pass_at_k[1]
        at, low, high = (round(50 + 5000 * value / reach, 2) for value in (diff, *interval))
        label = f"{pair.a.label} − {pair.b.label}"
        lines.append(Line(label, points(diff), at, low, high, pair.higher is not None))
    return DifferenceChart(reach, lines, len(figures.pairs) - len(pairs))
