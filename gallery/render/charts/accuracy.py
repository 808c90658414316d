"""The charts of shares: paired differences, pass@k, accuracy within a budget, and labels."""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

from gallery.messages import count, isolated, listed, points, shorten
from gallery.model.samples import any_estimated
from gallery.render.charts.chart import (
    SHAPES,
    Chart,
    Curve,
    Key,
    Margins,
    Tick,
    sentences,
    short_labels,
)
from gallery.render.site import Site
from gallery.render.urls import slug
from gallery.stats import tables
from gallery.stats.estimators import Interval
from gallery.stats.figures import Figures
from gallery.stats.labels import LONGER, LabelFigures
from gallery.stats.pairs import PairFigures, are_of_one_run, compare
from gallery.stats.study import Study
from gallery.stats.tables import MOST_EVEN_STEPS, shown_ks, unshown_pairs


def charts(site: Site, study: Study) -> Iterator[Chart | None]:
    figures = study.figures.compared
    pooled = [pass_chart(site, study.repeated, figures), budget_chart(site, figures)]
    for chart in filter(None, pooled):
        # A post may link to the pooled chart's file, so that stays beside each benchmark's.
        yield chart._replace(section="") if study.benchmarks else chart
    for name, own in study.benchmarks.items():
        for chart in filter(None, [pass_chart(site, own, own), budget_chart(site, own)]):
            title = f"{isolated(name)}: {chart.title}"
            yield chart._replace(name=f"{chart.name}-{slug(name)}", title=title)
    yield difference_chart(site, figures)
    yield from (label_chart(site, found) for found in study.labels)


# The paired difference in accuracy for each pair of arms, with its interval.

_LINE_HEIGHT = 38


class DifferenceRow(NamedTuple):
    y: int
    label: str
    figure: str
    at: float
    interval: Interval
    doubt: Interval | None
    """How far the interval could reach once the unknown verdicts are known."""
    has_lead: bool


class Differences(NamedTuple):
    ticks: list[Tick]
    lines: list[DifferenceRow]


def difference_chart(site: Site, figures: Figures) -> Chart | None:
    """For two arms, the finding has said all that this would."""
    if figures.duel or not figures.shown_pairs:
        return None
    # A run's gain is drawn as a gain, and so its last step goes first.
    pairs = [(are_of_one_run(p.a, p.b) and compare(p.b, p.a)) or p for p in figures.shown_pairs]
    ends = [abs(end) for pair in pairs for end in (*pair.difference.ci, *_doubt(pair))]
    reach, labels = 20 * math.ceil(5 * max(ends)), short_labels(site, 22)

    def x(difference: float) -> float:
        return round(50 + 5000 * difference / reach, 2)

    def span(interval: Interval) -> Interval:
        return x(interval[0]), x(interval[1])

    lines = [
        DifferenceRow(
            y=_LINE_HEIGHT * index,
            label=f"{labels[pair.a.arm.id]} − {labels[pair.b.arm.id]}",
            figure=points(pair.difference.diff),
            at=x(pair.difference.diff),
            interval=span(pair.difference.ci),
            doubt=span(_doubt(pair)) if pair.unknown else None,
            has_lead=pair.ahead is not None,
        )
        for index, pair in enumerate(pairs)
    ]
    steps = [reach * half // 2 for half in range(-2, 3)]
    ticks = [Tick(x(step / 100), points(step / 100).removesuffix(".0")) for step in steps]
    legend = [Key("One arm is ahead", "ink", "disc"), Key("Neither is", "ink", "ring")]
    doubted = any(pair.unknown for pair in pairs)
    caption = sentences(
        "Each is over the problems graded in both arms, with its 95% interval.",
        "An arm is ahead only if that excludes zero, even with every unknown verdict against it."
        if doubted
        else "An arm is ahead only if that excludes zero.",
        unshown_pairs(figures),
    )
    return Chart(
        name="differences",
        section="pairs",
        title="Paired differences in accuracy",
        caption=caption,
        height=_LINE_HEIGHT * len(lines),
        margins=Margins(0, 56, 42, 14),
        legend=legend + [Key("If the unknown verdicts go either way", "muted", "band")] * doubted,
        plot=Differences(ticks, lines),
        table=None,
    )


def _doubt(pair: PairFigures) -> Interval:
    return pair.worst.ci[0], pair.best.ci[1]


# Each arm's pass@k curve, with its interval.

_MOST_BANDS = 3
_MARGINS = Margins(8, 22, 44, 44)
_AXES = ((80, 5), (50, 10), (0, 25))
"""Where the axis may start, in percent, and its step. High curves would be flat lines from 0."""


class Curves(NamedTuple):
    ticks: list[Tick]
    shares: list[Tick]
    curves: list[Curve]
    axis: str


def pass_chart(site: Site, figures: Figures, whole: Figures) -> Chart | None:
    table = tables.pass_at_k_table(figures)
    if table is None:
        return None
    arms = [arm for arm in figures.arms if arm.scores]
    deepest = max(len(arm.estimates) for arm in arms)
    even, banded = deepest <= MOST_EVEN_STEPS, len(arms) <= _MOST_BANDS
    lowest = min(arm.estimates[0].interval[0] for arm in arms)
    floor, step = next(axis for axis in _AXES if axis[0] <= 100 * lowest)

    def x(k: int) -> float:
        return round(100 * ((k - 1) / (deepest - 1) if even else math.log(k, deepest)), 2)

    def y(share: float) -> float:
        return round(100 * (100 - 100 * share) / (100 - floor), 2)

    curves, labels = [], short_labels(site, 44)
    for arm, shape in zip(arms, cycle(SHAPES)):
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
        f"It covers only the {count(figures.problems, 'problem')} with this many samples."
        if figures.problems < whole.problems
        else None,
    )
    plot = Curves(ticks, shares, curves, "k, the number of samples")
    legend = [curve.key for curve in curves]
    return Chart("pass-at-k", "accuracy", "pass@k", caption, 250, _MARGINS, legend, plot, table)


# Each arm's accuracy when a correct sample counts only if it is short enough.

_MOST_BUDGET_TICKS = 8


def budget_chart(site: Site, figures: Figures) -> Chart | None:
    table = tables.budget_table(figures)
    if table is None:
        return None
    found = tables.budget_shares(figures)
    budgets = sorted({tokens for own in found.values() for tokens in own})
    x = {tokens: round(100 * at / (len(budgets) - 1), 2) for at, tokens in enumerate(budgets)}
    arms, labels = [arm for arm in figures.arms if found.get(arm.arm.id)], short_labels(site, 44)
    curves = [
        Curve(
            key=Key(labels[arm.arm.id], site.arms[arm.arm.id].colour, shape),
            points=[(x[n], round(100 - 100 * low, 2)) for n, (low, _) in own.items()],
            ceiling=[(x[n], round(100 - 100 * high, 2)) for n, (_, high) in own.items()]
            * arm.is_ranged,
            band=[],
        )
        for arm, own, shape in zip(arms, (found[arm.arm.id] for arm in arms), cycle(SHAPES))
    ]
    ranged = listed(labels[arm.arm.id] for arm in arms if arm.is_ranged)
    stopped = listed(labels[arm.arm.id] for arm in arms if budgets[-1] not in found[arm.arm.id])
    caption = sentences(
        "A sample counts only if it is correct and no longer than the budget. These are the same "
        "traces cut short, not what a model would do if it were told the budget.",
        "Lengths include estimates from the text." if any_estimated(figures.samples) else None,
        stopped and f"For {stopped}, the line stops at the limit that cut samples off.",
        ranged and f"For {ranged}, ungraded samples count as wrong, and on the dashed line right.",
    )
    every = math.ceil(len(budgets) / _MOST_BUDGET_TICKS)
    ticks = [Tick(x[tokens], f"{tokens:,}") for tokens in budgets[::-every]]
    shares = [Tick(100 - share, f"{share}%") for share in range(0, 101, 25)]
    plot = Curves(ticks, shares, curves, "Budget in tokens, on a logarithmic scale")
    legend, title = [curve.key for curve in curves], "Accuracy within a budget"
    return Chart("budget", "accuracy", title, caption, 250, _MARGINS, legend, plot, table)


# A label's rate in each arm, and among that arm's correct and wrong samples.

_RATE_HEIGHT = 19


class RateRow(NamedTuple):
    y: int
    arm: str
    """Only an arm's first row names it."""
    among: str
    colour: str
    figure: str
    ends: list[float]
    """The interval's, with the rate or its range between them."""


class Rates(NamedTuple):
    ticks: list[Tick]
    lines: list[RateRow]


def label_chart(site: Site, found: LabelFigures) -> Chart | None:
    lines, y = [], 0
    for arm, overall, by_verdict in (own for own in found.arms if own.overall.estimate):
        colour = next(a.colour for a in site.arms.values() if arm.arm.id in (a.id, a.run))
        y += _RATE_HEIGHT + 6
        for among, rate in {"all": overall, **by_verdict}.items():
            if share := rate.estimate:
                ends = (share.interval[0], share.low, share.high, share.interval[1])
                name = isolated(shorten(arm.arm.label, 44)) * (rate is overall)
                places = [round(100 * end, 2) for end in ends]
                lines.append(RateRow(y, name, among, colour, tables.share(share), places))
                y += _RATE_HEIGHT
    if not lines:
        return None
    caption = sentences(
        found.source,
        "Each rate has its 95% interval.",
        "A bar runs from every unknown label being no to every one being yes."
        * any(line.ends[1] != line.ends[2] for line in lines),
        "Samples that the model was not asked about are left out."
        * any(own.overall.unasked for own in found.arms),
        LONGER,
    )
    plot = Rates([Tick(share, f"{share}%") for share in range(0, 101, 25)], lines)
    margins = Margins(0, 12 + 7 * max(len(line.figure) for line in lines), 42, 54)
    name = f"label-{slug(found.label.name)}"
    return Chart(
        name, f"label {found.label.name}", found.title, caption, y, margins, [], plot, found.table
    )
