"""The paired difference in accuracy for each pair of arms, with its interval."""

import math
from typing import NamedTuple

from gallery.messages.wording import points
from gallery.render.overview.charts.chart import Chart, Key, Margins, sentences, short_labels
from gallery.render.overview.charts.scale import Tick
from gallery.render.site import Site
from gallery.stats.estimators import Interval
from gallery.stats.figures import Figures
from gallery.stats.notes import HOW_TO_SETTLE
from gallery.stats.pairs import PairFigures
from gallery.stats.tables import unshown_pairs

_LINE_HEIGHT = 38


class Line(NamedTuple):
    y: int
    label: str
    figure: str
    at: float
    interval: Interval
    doubt: Interval | None
    """How far the interval could reach once the ungraded samples are judged."""
    has_lead: bool


class Differences(NamedTuple):
    ticks: list[Tick]
    lines: list[Line]


def difference_chart(site: Site, figures: Figures) -> Chart | None:
    """For two arms, the finding has said all that this would."""
    pairs = figures.shown_pairs
    if figures.duel or not pairs:
        return None
    ends = [abs(end) for pair in pairs for end in (*pair.difference.ci, *_doubt(pair))]
    reach, labels = 20 * math.ceil(5 * max(ends)), short_labels(site, 22)

    def x(difference: float) -> float:
        return round(50 + 5000 * difference / reach, 2)

    def span(interval: Interval) -> Interval:
        return x(interval[0]), x(interval[1])

    lines = [
        Line(
            y=_LINE_HEIGHT * index,
            label=f"{labels[pair.a.arm.id]} − {labels[pair.b.arm.id]}",
            figure=points(pair.difference.diff),
            at=x(pair.difference.diff),
            interval=span(pair.difference.ci),
            doubt=span(_doubt(pair)) if pair.ungraded else None,
            has_lead=pair.ahead is not None,
        )
        for index, pair in enumerate(pairs)
    ]
    steps = [reach * half // 2 for half in range(-2, 3)]
    ticks = [Tick(x(step / 100), points(step / 100).removesuffix(".0")) for step in steps]
    legend = [Key("One arm is ahead", "ink", "disc"), Key("Neither is", "ink", "ring")]
    doubted = any(pair.ungraded for pair in pairs)
    caption = sentences(
        "Each is over the problems graded in both arms, with its 95% interval.",
        "An arm is ahead only if that excludes zero, even with the ungraded samples against it."
        if doubted
        else "An arm is ahead only if that excludes zero.",
        f"The author can settle the doubt with {HOW_TO_SETTLE}."
        if any(pair.is_unsettled for pair in pairs)
        else None,
        unshown_pairs(figures),
    )
    return Chart(
        name="differences",
        title="Paired differences in accuracy",
        caption=caption,
        height=_LINE_HEIGHT * len(lines),
        margins=Margins(0, 56, 42, 14),
        legend=legend + [Key("If the ungraded go either way", "muted", "band")] * doubted,
        plot=Differences(ticks, lines),
        table=None,
    )


def _doubt(pair: PairFigures) -> Interval:
    return pair.worst.ci[0], pair.best.ci[1]
