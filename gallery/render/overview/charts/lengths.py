"""Each arm's lengths by verdict, with its token limit."""

from typing import NamedTuple

from gallery.messages import wording
from gallery.model.rows import Length, any_estimated
from gallery.render import urls
from gallery.render.overview.charts.chart import Chart, Key, Margins, sentences, short_labels
from gallery.render.overview.charts.scale import LogScale, Tick
from gallery.render.site import Site
from gallery.stats.arms import ArmFigures
from gallery.stats.estimators import quartiles
from gallery.stats.figures import Figures
from gallery.stats.table import Cells, make_table

_MOST_DOTS = 800
"""With more samples than this, only the strips too small for a box have dots."""
_FEWEST_FOR_BOX = 5
_HEADING, _GAP, _LIMIT_LABEL, _VERDICT_LABEL = 22, 8, 12, 76
_THINNEST, _THICKEST, _ALL_STRIPS = 24, 44, 220
_LANE, _DOT_WIDTH = 5, 1.1
"""Dots that would touch go in lanes, this many pixels apart. A dot's width is in percent."""
_LANES = (0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6)
_SUMMARY = ("Shortest", "Lower quartile", "Median", "Upper quartile", "Longest")


class Measured(NamedTuple):
    tokens: int
    problem: str
    number: int
    position: int


class Dot(NamedTuple):
    x: float
    offset: int
    """Pixels from the middle of its strip."""
    url: str
    title: str


class Strip(NamedTuple):
    y: int
    reach: int
    """Half its height."""
    label: str
    n: int
    summary: list[float]
    """Where the five figures of `_SUMMARY` lie."""
    boxed: bool
    dots: list[Dot]


class Panel(NamedTuple):
    label: str
    colour: str
    top: int
    bottom: int
    strips: list[Strip]
    limit: Tick | None


class Lengths(NamedTuple):
    ticks: list[Tick]
    panels: list[Panel]


def length_chart(site: Site, figures: Figures) -> Chart | None:
    counts = [sample.tokens for sample in figures.samples if sample.tokens is not None]
    if len(counts) < 4:
        return None
    scale = LogScale(counts + [arm.arm.max_tokens for arm in figures.arms if arm.arm.max_tokens])
    judged, labels = figures.judged, short_labels(site, 40)
    panels: list[Panel] = []
    rows: list[Cells] = []
    y = 0
    grouped = [(arm, _groups(arm, judged)) for arm in figures.arms if arm.median]
    strip_count = sum(len(groups) for _, groups in grouped)
    thickness = min(max(_ALL_STRIPS // strip_count, _THINNEST), _THICKEST)
    for arm, groups in grouped:
        top, strips, estimated = y, [], any_estimated(arm.samples)
        y += _HEADING
        for label, found in groups.items():
            lengths = [each.tokens for each in found]
            summary = [lengths[0], *quartiles(lengths), lengths[-1]]
            boxed = len(found) >= _FEWEST_FOR_BOX
            drawn = [] if boxed and len(counts) > _MOST_DOTS else found
            dots = _dots(site, arm, drawn, scale, estimated)
            reach = max([thickness // 2, *(abs(dot.offset) + _LANE + 2 for dot in dots)])
            places = [scale.at(value) for value in summary]
            strips.append(Strip(y + reach, reach, label, len(found), places, boxed, dots))
            y += 2 * reach
            cells = {"Arm": arm.name, "Verdict": label, "Samples": f"{len(found):,}"}
            shown = (wording.tokens(Length(value, estimated)) for value in summary)
            rows.append(cells | dict(zip(_SUMMARY, shown, strict=True)))
        limit = arm.arm.max_tokens
        mark = Tick(scale.at(limit), f"limit {limit:,}") if limit else None
        panels.append(Panel(labels[arm.arm.id], site.arms[arm.arm.id].colour, top, y, strips, mark))
        y += _GAP + _LIMIT_LABEL * bool(limit)
    every_strip = [strip for panel in panels for strip in panel.strips]
    legend = [Key("A sample", "muted", "disc")] * any(strip.dots for strip in every_strip)
    legend += [Key("The middle half", "muted", "band")] * any(strip.boxed for strip in every_strip)
    return Chart(
        name="lengths",
        title="Each sample’s length, by verdict" if judged else "Each sample’s length",
        caption=sentences(
            "A line runs from the shortest to the longest.",
            "Lengths include estimates from the text." if any_estimated(figures.samples) else None,
        ),
        height=y,
        margins=Margins(0, 58, 42, _VERDICT_LABEL if judged else 10),
        legend=[*legend, Key("The median", "ink", "tick")],
        plot=Lengths(scale.ticks(), panels),
        table=make_table("Lengths in tokens", rows, labels=1 + judged),
    )


def _groups(arm: ArmFigures, judged: bool) -> dict[str, list[Measured]]:
    """By verdict, each from its shortest."""
    groups: dict[str, list[Measured]] = {name: [] for name in (*wording.VERDICT_NAMES.values(), "")}
    for problem, samples in arm.by_problem.items():
        for position, sample in enumerate(samples):
            if sample.tokens is not None:
                group = groups[wording.VERDICT_NAMES[sample.verdict] if judged else ""]
                group.append(Measured(sample.tokens, problem, sample.number, position))
    return {name: sorted(found) for name, found in groups.items() if found}


def _dots(
    site: Site, arm: ArmFigures, found: list[Measured], scale: LogScale, estimated: bool
) -> list[Dot]:
    """Each takes the lane nearest the middle that has room, or else the one with the most."""
    last = dict.fromkeys(_LANES, -_DOT_WIDTH)
    dots = []
    for tokens, problem, number, position in found:
        x = scale.at(tokens)
        free = (lane for lane in _LANES if x - last[lane] >= _DOT_WIDTH)
        lane = next(free, min(last, key=last.__getitem__))
        last[lane] = x
        url = urls.sample_url(problem, arm.arm.id, number, position, site.max_samples)
        title = f"{wording.isolated(problem)}: {wording.tokens(Length(tokens, estimated))} tokens"
        dots.append(Dot(x, lane * _LANE, url or urls.problem_page(problem), title))
    return dots
