"""The charts of length: each arm's lengths, and one arm's against another's."""

from itertools import combinations
from typing import NamedTuple

from gallery import messages
from gallery.model.samples import Length, SampleRow, any_estimated, median_length
from gallery.render.charts.chart import Chart, Key, LogScale, Margins, Tick, sentences, short_labels
from gallery.render.site import Site
from gallery.stats.arms import ArmFigures
from gallery.stats.estimators import quartiles
from gallery.stats.figures import Figures
from gallery.stats.pairs import pair_outcome
from gallery.stats.study import Study
from gallery.stats.tables import Cells, Table, make_table


def charts(site: Site, study: Study) -> list[Chart | None]:
    return [draw(site, study.figures.compared) for draw in (length_chart, scatter_chart)]


# Each arm's lengths by verdict, with its token limit.

_MOST_DOTS = 800
"""With more samples than this, only the strips too small for a box have dots."""
_FEWEST_FOR_BOX = 5
_HEADING, _GAP, _LIMIT_LABEL, _VERDICT_LABEL = 22, 8, 12, 76
_THINNEST, _THICKEST, _ALL_STRIPS = 24, 44, 220
_LANE, _DOT_WIDTH = 5, 1.1
"""Dots that would touch go in lanes, this many pixels apart. A dot's width is in percent."""
_LANES = (0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6)
_SUMMARY = ("Shortest", "Lower quartile", "Median", "Upper quartile", "Longest")


class SampleLength(NamedTuple):
    tokens: int
    problem: str
    sample: SampleRow


class Dot(NamedTuple):
    x: float
    offset: int
    """Pixels from the middle of its strip."""
    url: str | None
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
    scale = LogScale(counts + [arm.limit for arm in figures.arms if arm.limit])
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
            dots = _dots(site, drawn, scale, estimated)
            reach = max([thickness // 2, *(abs(dot.offset) + _LANE + 2 for dot in dots)])
            places = [scale.at(value) for value in summary]
            strips.append(Strip(y + reach, reach, label, len(found), places, boxed, dots))
            y += 2 * reach
            cells = {"Arm": arm.name, "Verdict": label, "Samples": f"{len(found):,}"}
            shown = (messages.tokens(Length(value, estimated)) for value in summary)
            rows.append(cells | dict(zip(_SUMMARY, shown, strict=True)))
        limit = arm.limit
        mark = Tick(scale.at(limit), f"limit {limit:,}") if limit else None
        panels.append(Panel(labels[arm.arm.id], site.arms[arm.arm.id].colour, top, y, strips, mark))
        y += _GAP + _LIMIT_LABEL * bool(limit)
    every_strip = [strip for panel in panels for strip in panel.strips]
    legend = [Key("A sample", "muted", "disc")] * any(strip.dots for strip in every_strip)
    legend += [Key("The middle half", "muted", "band")] * any(strip.boxed for strip in every_strip)
    return Chart(
        name="lengths",
        section="length",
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


def _groups(arm: ArmFigures, judged: bool) -> dict[str, list[SampleLength]]:
    """By verdict, each from its shortest."""
    groups: dict[str, list[SampleLength]] = {
        name: [] for name in (*messages.VERDICT_NAMES.values(), "")
    }
    for problem, samples in arm.by_problem.items():
        for sample in samples:
            if sample.tokens is not None:
                group = groups[messages.VERDICT_NAMES[sample.verdict] if judged else ""]
                group.append(SampleLength(sample.tokens, problem, sample))
    return {
        name: sorted(found, key=lambda each: each[:2]) for name, found in groups.items() if found
    }


def _dots(site: Site, found: list[SampleLength], scale: LogScale, estimated: bool) -> list[Dot]:
    """Each takes the lane nearest the middle that has room, or else the one with the most."""
    last = dict.fromkeys(_LANES, -_DOT_WIDTH)
    dots = []
    for tokens, problem, sample in found:
        x = scale.at(tokens)
        free = (lane for lane in _LANES if x - last[lane] >= _DOT_WIDTH)
        lane = next(free, min(last, key=last.__getitem__))
        last[lane] = x
        url = site.sample_url(problem, sample)
        title = f"{messages.isolated(problem)}: {messages.tokens(Length(tokens, estimated))} tokens"
        dots.append(Dot(x, lane * _LANE, url or site.problem_url(problem), title))
    return dots


# One arm's length against another's, with a point for each problem.

MOST_POINTS = 400
_FEWEST_POINTS, _MOST_UNCROWDED = 3, 60
_HEIGHT = 300


class Compared(NamedTuple):
    across: Length
    up: Length
    problem: str


class Point(NamedTuple):
    x: float
    y: float
    key: Key
    url: str | None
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
    rows = [[messages.isolated(id), messages.tokens(x), messages.tokens(y)] for x, y, id in drawn]
    points = [
        Point(
            x=scale.at(each.across.tokens),
            y=round(100 - scale.at(each.up.tokens), 2),
            key=keys[pair_outcome(a.scores.get(each.problem), b.scores.get(each.problem))],
            url=_pair_url(site, each.problem, pair),
            title="{}: {} and {} tokens".format(*row),
        )
        for each, row in zip(drawn, rows, strict=True)
    ]
    used, estimated = {p.key for p in points}, any(x.estimated or y.estimated for x, y, _ in drawn)
    caption = sentences(
        f"Each point is a problem’s median tokens{', with estimates' * estimated}.",
        f"Above the diagonal, {up.label} is longer.",
        "Where points crowd, they are drawn darker." * (len(drawn) > _MOST_UNCROWDED),
        "No two arms share more problems than these." * (len(figures.arms) > 2),
        f"An even sample of {len(drawn)} of the {len(compared):,} problems is drawn."
        * (len(drawn) < len(compared)),
    )
    return Chart(
        name="scatter",
        section="length",
        title="One length against the other",
        caption=caption,
        height=_HEIGHT,
        margins=Margins(28, 10, 44, 36),
        legend=[key for key in keys.values() if key in used and figures.judged],
        plot=Scatter(across, up, scale.ticks(), points, len(points) > _MOST_UNCROWDED),
        table=Table("Median tokens by problem", ["Problem", a.name, b.name], rows, labels=1),
    )


def _pair_url(site: Site, problem: str, pair: tuple[ArmFigures, ArmFigures]) -> str | None:
    """Of more than two arms, the page would otherwise choose a pair of its own."""
    picks = [f"{site.arms[arm.arm.id].slug}={arm.by_problem[problem][0].number}" for arm in pair]
    url = site.problem_url(problem)
    return url and url + f"?{'&'.join(picks)}" * (len(site.arms) > 2)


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
