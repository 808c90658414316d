"""The curves of training runs: a chart for each figure, with a line for each run."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

from gallery import messages
from gallery.render.charts.chart import SHAPES, Chart, Curve, Key, Margins, Tick, sentences
from gallery.render.site import Site
from gallery.render.urls import slug
from gallery.stats.figures import Run
from gallery.stats.runs import Point, Trend, smoothing
from gallery.stats.study import Study

_MOST_BANDS = 4
_MOST_MARKED = 40
"""A line of more steps than this has no shape on each, only a link."""
_CAPTIONS = {
    "accuracy": "The share of samples that are correct, averaged over problems.",
    "length": "Over all of a step’s samples.",
    "cut-off": "The share of samples.",
    "well-formed": "The share of samples that keep the trained format.",
    "sometimes": "The share of problems with both right and wrong samples.",
}


class Stop(NamedTuple):
    x: float
    y: float
    url: str
    title: str


class StepLine(NamedTuple):
    curve: Curve
    stops: list[Stop]
    """Each step's own value."""
    is_smoothed: bool
    is_marked: bool


class Steps(NamedTuple):
    ticks: list[Tick]
    levels: list[Tick]
    lines: list[StepLine]


class _Scale(NamedTuple):
    low: float
    high: float
    gap: float

    @classmethod
    def spanning(cls, low: float, high: float, most_gaps: int, least_gap: float = 0) -> "_Scale":
        rough = max((high - low or abs(high) or 1) / most_gaps, least_gap)
        unit = 10 ** math.floor(math.log10(rough))
        return cls(low, high, next(n * unit for n in (1, 2, 5, 10) if n * unit >= rough))

    def rounded(self) -> "_Scale":
        """Widened to the nearest ticks."""
        low, high = math.floor(self.low / self.gap), math.ceil(self.high / self.gap - 1e-9)
        return _Scale(low * self.gap, max(high, low + 1) * self.gap, self.gap)

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def marks(self) -> list[float]:
        first, last = self.low / self.gap - 1e-9, self.high / self.gap + 1e-9
        return [n * self.gap for n in range(math.ceil(first), math.floor(last) + 1)]


def charts(site: Site, study: Study) -> Iterator[Chart]:
    for index, trend in enumerate(study.trends):
        yield _chart(site, study, trend, is_lead=index == 0)


def _chart(site: Site, study: Study, trend: Trend, is_lead: bool) -> Chart:
    measure, points = trend.measure, [point for _, own in trend.lines for point in own]
    is_banded = is_lead and len(trend.lines) <= _MOST_BANDS
    steps = [point.arm.arm.step or 0 for point in points]
    across = _Scale.spanning(min(steps), max(steps), 6 if is_lead else 3, least_gap=1)
    values = [value for point in points for value in point.raw[:2]]
    values += [end for point in points if is_banded for end in point.shown.interval or ()]
    floor = min(values) if measure.kind == "score" else 0
    least = 1 if measure.kind == "tokens" else 0
    up = _Scale.spanning(floor, max(values), 5 if is_lead else 3, least).rounded()
    shapes = dict(zip((run.name for run in study.figures.runs), cycle(SHAPES)))

    def place(point: Point, value: float) -> tuple[float, float]:
        return across.at(point.arm.arm.step or 0), round(100 - up.at(value), 2)

    def line(run: Run, own: list[Point]) -> StepLine:
        ends = [(p, p.shown.interval) for p in own if is_banded and p.shown.interval]
        is_ranged = any(point.shown.low != point.shown.high for point in own)
        stops = [
            Stop(
                *place(point, point.raw.low),
                url=f"?step={slug(point.arm.arm.id)}#problems",
                title=f"Step {point.arm.arm.step:,}: {measure.written(point.raw)}",
            )
            for point in own
        ]
        curve = Curve(
            key=Key(run.label, site.arms[run.steps[0].arm.id].colour, shapes[run.name]),
            points=[place(point, point.shown.low) for point in own],
            ceiling=[place(point, point.shown.high) for point in own if is_ranged],
            band=[place(p, high) for p, (_, high) in ends]
            + [place(p, low) for p, (low, _) in reversed(ends)],
        )
        is_smoothed = any(point.shown is not point.raw for point in own)
        return StepLine(curve, stops, is_smoothed, is_marked=len(own) <= _MOST_MARKED)

    lines = [line(run, own) for run, own in trend.lines]
    curves = [each.curve for each in lines]
    is_score = measure.kind == "score"
    caption = sentences(
        "The mean score, averaged over problems."
        if is_score
        else measure.caption or _CAPTIONS[measure.name],
        "The shading is its 95% interval." * any(each.band for each in curves),
        (
            "Where over 5% are unknown, the solid line counts them no, and the dashed yes."
            if measure.caption
            else "Where over 5% are ungraded, the solid line counts them wrong, "
            "and the dashed right."
        )
        * any(each.ceiling for each in curves),
        "Lengths include estimates from the text."
        * any(point.raw.is_estimated for point in points),
        smoothing([run for run, _ in trend.lines]),
        "Faint points are single steps." * any(each.is_smoothed for each in lines),
    )
    unit = "{:.0%}" if measure.kind in ("accuracy", "share") and up.gap >= 0.01 else "{:.2%}"
    if measure.kind in ("score", "tokens"):
        unit = "{:,.10g}"
    levels = [Tick(100 - up.at(v), unit.format(v + 0.0).replace("-", "−")) for v in up.marks()]
    ticks = [Tick(across.at(step), f"{step:,.0f}") for step in across.marks()]
    name = f"score-{measure.name}" if is_score and measure.name in _CAPTIONS else measure.name
    return Chart(
        name=f"steps-{slug(name)}",
        section="lead curve" if is_lead else "curves",
        title=measure.title,
        caption=caption,
        height=240 if is_lead else 100,
        margins=Margins(8, 14, 42, 14 + 7 * max(len(level.label) for level in levels)),
        legend=[each.key._replace(label=messages.shorten(each.key.label, 44)) for each in curves],
        plot=Steps(ticks, levels, lines),
        table=None,
    )
