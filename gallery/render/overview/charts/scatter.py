"""One arm's length against another's, with a point for each problem."""

import math
from itertools import combinations, product
from typing import NamedTuple

from gallery.messages import wording
from gallery.model.rows import Length, median_length
from gallery.render.overview.charts.chart import Chart, Key, Margins, sentences, short_labels
from gallery.render.overview.charts.scale import LogScale, Tick
from gallery.render.site import Site
from gallery.render.urls import problem_page
from gallery.stats.arms import ArmFigures
from gallery.stats.figures import Figures
from gallery.stats.pairs import pair_outcome
from gallery.stats.table import Table

MOST_POINTS = 400
_FEWEST_POINTS, _MOST_UNCROWDED = 3, 60
_HEIGHT = 300
_STEP = 2.8
"""The pixels in one percent of the plot, on a phone."""
_WIDEST_TARGET = 9
_NEARBY = sorted(product(range(-20, 21), repeat=2), key=lambda step: math.hypot(*step))

Place = tuple[int, int]


class Compared(NamedTuple):
    across: Length
    up: Length
    problem: str


class Point(NamedTuple):
    x: int
    y: int
    target: float
    """The radius that takes a click, which reaches no other point's."""
    key: Key
    url: str
    title: str


class Scatter(NamedTuple):
    across: Key
    up: Key
    ticks: list[Tick]
    points: list[Point]
    is_crowded: bool


def scatter_chart(site: Site, figures: Figures) -> Chart | None:
    """Of more than two arms, it takes the first two that share the most problems."""
    pair = max(combinations(figures.arms, 2), key=_shared_count, default=None)
    if pair is None:
        return None
    a, b = pair
    compared = [
        Compared(first, second, problem)
        for problem, samples in a.by_problem.items()
        if (first := median_length(samples))
        and (second := median_length(b.by_problem.get(problem, ())))
    ]
    if len(compared) < _FEWEST_POINTS:
        return None
    scale = LogScale([length.tokens for each in compared for length in (each.across, each.up)])
    drawn, labels = _thinned(compared), short_labels(site, 30)
    across = Key(labels[a.arm.id], site.arms[a.arm.id].colour, "down")
    up = Key(labels[b.arm.id], site.arms[b.arm.id].colour, "up")
    keys = _keys(across, up)
    wanted = [(round(scale.at(x.tokens)), 100 - round(scale.at(y.tokens))) for x, y, _ in drawn]
    places = _apart(wanted)
    rows = [[wording.isolated(id), wording.tokens(x), wording.tokens(y)] for x, y, id in drawn]
    points = [
        Point(
            *place,
            target=_target(place, places),
            key=keys[pair_outcome(a.scores.get(each.problem), b.scores.get(each.problem))],
            url=problem_page(each.problem),
            title="{}: {} and {} tokens".format(*row),
        )
        for each, place, row in zip(drawn, places, rows, strict=True)
    ]
    used, estimated = {p.key for p in points}, any(x.estimated or y.estimated for x, y, _ in drawn)
    caption = sentences(
        f"Each point is a problem’s median tokens{', with estimates' * estimated}.",
        f"Above the diagonal, {up.label} is longer.",
        "Points that would coincide are set side by side." * (places != wanted),
        "No two arms share more problems than these." * (len(figures.arms) > 2),
        f"An even sample of {len(drawn)} of the {len(compared):,} problems is drawn."
        * (len(drawn) < len(compared)),
    )
    return Chart(
        name="scatter",
        title="One length against the other",
        caption=caption,
        height=_HEIGHT,
        margins=Margins(28, 10, 44, 36),
        legend=[key for key in keys.values() if key in used and figures.judged],
        plot=Scatter(across, up, scale.ticks(), points, len(points) > _MOST_UNCROWDED),
        table=Table("Median tokens by problem", ["Problem", a.name, b.name], rows, labels=1),
    )


def _shared_count(arms: tuple[ArmFigures, ArmFigures]) -> int:
    return len(arms[0].by_problem.keys() & arms[1].by_problem.keys())


def _keys(across: Key, up: Key) -> dict[str | None, Key]:
    return {
        "both": Key("Both solved", "muted", "disc"),
        "only_a": across._replace(label=f"Only {across.label} solved"),
        "only_b": up._replace(label=f"Only {up.label} solved"),
        "neither": Key("Neither solved", "ink", "cross"),
        None: Key("Not graded in both", "muted", "ring"),
    }


def _thinned(compared: list[Compared]) -> list[Compared]:
    """An evenly spaced sample, which keeps the cloud's density and its mix of outcomes."""
    if len(compared) <= MOST_POINTS:
        return compared
    ordered, last = sorted(compared), len(compared) - 1
    return [ordered[step * last // (MOST_POINTS - 1)] for step in range(MOST_POINTS)]


def _apart(wanted: list[Place]) -> list[Place]:
    """Each point takes the nearest free place, as one beneath another could not be clicked."""
    taken: dict[Place, None] = {}
    for x, y in wanted:
        near = ((x + right, y + down) for right, down in _NEARBY)
        free = (at for at in near if at not in taken and 0 <= min(at) <= max(at) <= 100)
        taken[next(free)] = None
    return list(taken)


def _target(place: Place, places: list[Place]) -> float:
    nearest = min(math.dist(place, other) for other in places if other != place)
    return min(round(_STEP * nearest / 2 + 0.1, 1), _WIDEST_TARGET)
