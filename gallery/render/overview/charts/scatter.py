"""One arm's length against another's, with a point for each problem."""

from itertools import combinations
from typing import NamedTuple

from gallery.messages import wording
from gallery.model.rows import median_length
from gallery.render.overview.charts.scale import LogScale, Tick
from gallery.render.urls import problem_page
from gallery.stats.figures import ArmFigures, Figures, pair_outcome
from gallery.stats.tables import Table

MOST_POINTS = 400
_FEWEST_POINTS = 3


class Point(NamedTuple):
    x: float
    y: float
    id: str
    url: str
    outcome: str
    across: str
    up: str


class Scatter(NamedTuple):
    across: str
    up: str
    ticks: list[Tick]
    points: list[Point]
    problems: int
    table: Table


def scatter_chart(figures: Figures) -> Scatter | None:
    """Of more than two arms, it takes the first two that share the most problems."""
    pair = max(combinations(figures.arms, 2), key=lambda arms: len(_shared(*arms)), default=None)
    if pair is None:
        return None
    a, b = pair
    lengths = {
        key: (first, second)
        for key in _shared(a, b)
        if (first := median_length(a.by_problem[key]))
        and (second := median_length(b.by_problem[key]))
    }
    if len(lengths) < _FEWEST_POINTS:
        return None
    scale = LogScale([length.tokens for both in lengths.values() for length in both])
    points = [
        Point(
            x=scale.at(first.tokens),
            y=round(100 - scale.at(second.tokens), 2),
            id=key,
            url=problem_page(key),
            outcome=pair_outcome(a.scores.get(key), b.scores.get(key)) or "unjudged",
            across=wording.tokens(first),
            up=wording.tokens(second),
        )
        for key, (first, second) in lengths.items()
    ]
    drawn = _thinned(points)
    rows = [[point.id, point.across, point.up] for point in drawn]
    table = Table("Median tokens by problem", ["Problem", a.arm.label, b.arm.label], rows, labels=1)
    return Scatter(a.arm.id, b.arm.id, scale.ticks(), drawn, len(points), table)


def _shared(a: ArmFigures, b: ArmFigures) -> list[str]:
    return [key for key in a.by_problem if key in b.by_problem]


def _thinned(points: list[Point]) -> list[Point]:
    """An evenly spaced sample, which keeps the cloud's density and its mix of outcomes."""
    if len(points) <= MOST_POINTS:
        return points
    ordered = sorted(points)
    return [ordered[step * (len(points) - 1) // (MOST_POINTS - 1)] for step in range(MOST_POINTS)]
