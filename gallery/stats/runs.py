"""What changes over the steps of a run: its curves, and a short table of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Literal, NamedTuple

from gallery import messages
from gallery.model.samples import Length
from gallery.stats import tables
from gallery.stats.arms import ArmFigures
from gallery.stats.estimators import Interval, share_interval
from gallery.stats.figures import Figures, Run
from gallery.stats.labels import LONGER, LabelFigures, Rate
from gallery.stats.tables import Table, make_table

_MOST_ROWS = 11
_WINDOWS_IN_A_RUN = 8


class Reading(NamedTuple):
    """One figure at one step. `low` and `high` differ only where much is ungraded."""

    low: float
    high: float
    problems: int
    interval: Interval | None = None
    is_estimated: bool = False


class Measure(NamedTuple):
    name: str
    title: str
    kind: Literal["accuracy", "share", "score", "tokens"]
    read: Callable[[ArmFigures], Reading | None]
    caption: str = ""
    """Only a label has its own."""

    def written(self, reading: Reading) -> str:
        if self.kind == "tokens":
            return messages.tokens(Length(reading.low, reading.is_estimated))
        return messages.figure(reading.low) if self.kind == "score" else tables.share(reading[:2])


class Point(NamedTuple):
    arm: ArmFigures
    raw: Reading
    shown: Reading
    """Smoothed, where each step has new problems."""


class Trend(NamedTuple):
    measure: Measure
    lines: list[tuple[Run, list[Point]]]


def trends(figures: Figures, labels: Sequence[LabelFigures]) -> list[Trend]:
    """A curve that is flat, or has no second point, says nothing and is left out."""
    found = []
    for measure in (*_measures(figures), *map(_label_measure, labels)):
        lines = [(run, own) for run in figures.runs if (own := _points(run, measure))]
        values = {point.raw[:2] for _, own in lines for point in own}
        if len(values) > 1 and any(own[1:] for _, own in lines):
            found.append(Trend(measure, lines))
    return found


def _measures(figures: Figures) -> Iterator[Measure]:
    steps = [arm for run in figures.runs for arm in run.steps]
    yield Measure("accuracy", "Accuracy", "accuracy", _accuracy)
    for name in dict.fromkeys(name for arm in steps for name in arm.means):
        yield Measure(name, messages.isolated(name), "score", partial(_score, name))
    yield Measure("length", "Median tokens", "tokens", _length)
    yield Measure("cut-off", "Cut off", "share", lambda arm: _of_samples(arm.truncated, arm))
    yield Measure("well-formed", "Well formed", "share", lambda a: _of_samples(a.well_formed, a))
    yield Measure("sometimes", "Only sometimes correct", "share", _sometimes)


def _label_measure(found: LabelFigures) -> Measure:
    def read(arm: ArmFigures) -> Reading | None:
        rate = Rate(found.label, arm)
        share = rate.estimate
        return share and Reading(share.low, share.high, rate.problems, share.interval)

    caption = f"{found.source} {LONGER}"
    return Measure(f"label-{found.label.name}", f"Label: {found.title}", "share", read, caption)


def _accuracy(arm: ArmFigures) -> Reading | None:
    if not arm.scores:
        return None
    low, high, interval = arm.estimates[0]
    return Reading(low, high, len(arm.depths), interval)


def _score(name: str, arm: ArmFigures) -> Reading | None:
    found = arm.means.get(name)
    return found and Reading(found.mean, found.mean, found.n, found.ci)


def _length(arm: ArmFigures) -> Reading | None:
    if arm.median is None:
        return None
    tokens, is_estimated = arm.median
    return Reading(tokens, tokens, len(arm.by_problem), is_estimated=is_estimated)


def _of_samples(number: int | None, arm: ArmFigures) -> Reading | None:
    if number is None:
        return None
    return Reading(number / len(arm.samples), number / len(arm.samples), len(arm.by_problem))


def _sometimes(arm: ArmFigures) -> Reading | None:
    if not arm.scores or arm.sample_counts[1] < 2:
        return None
    share = arm.bands["sometimes"] / len(arm.scores)
    return Reading(share, share, len(arm.scores))


def window(run: Run) -> int:
    """How many neighbouring steps a point of its curves is the mean of. It is odd."""
    if run.held_out or len(run.steps) < 3:
        return 1
    return 2 * math.ceil(len(run.steps) / _WINDOWS_IN_A_RUN / 2) + 1


def _points(run: Run, measure: Measure) -> list[Point]:
    readings, reach = list(map(measure.read, run.steps)), window(run) // 2
    return [
        Point(arm, raw, _mean(readings[max(0, at - reach) : at + reach + 1], measure))
        if reach
        else Point(arm, raw, raw)
        for at, (arm, raw) in enumerate(zip(run.steps, readings, strict=True))
        if raw
    ]


def _mean(readings: Sequence[Reading | None], measure: Measure) -> Reading:
    lows, highs, weights, _, estimated = zip(*filter(None, readings), strict=True)
    low, high, problems = fmean(lows, weights), fmean(highs, weights), sum(weights)
    if measure.kind != "accuracy":
        return Reading(low, high, problems, is_estimated=any(estimated))
    interval = share_interval(low, problems)[0], share_interval(high, problems)[1]
    return Reading(low, high, problems, interval)


def smoothing(runs: Sequence[Run]) -> str:
    """What a reader must know of the runs whose steps have new problems."""
    batches = [run for run in runs if not run.held_out and run.steps[1:]]
    if not batches:
        return ""
    names = messages.listed(run.label for run in batches)
    text = f"Each step of {names} has new problems, so the trend mixes skill with difficulty."
    if windows := [str(steps) for run in batches if (steps := window(run)) > 1]:
        widths = windows[0] if len(set(windows)) == 1 else messages.listed(windows)
        text += f" It is smoothed by the mean over a window of {widths} steps."
    return text


def spaced(count: int, most: int) -> list[int]:
    """At most so many of `count` places, evenly spaced, with the first and the last."""
    if count <= most:
        return list(range(count))
    return [at * (count - 1) // (most - 1) for at in range(most)]


def step_tables(figures: Figures, found: Sequence[Trend]) -> list[Table]:
    return [table for run in figures.runs if (table := _step_table(run, found))]


def _step_table(run: Run, found: Sequence[Trend]) -> Table | None:
    steps = [run.steps[at].arm for at in spaced(len(run.steps), _MOST_ROWS)]
    rows = {step: {"Step": f"{step.step:,}"} for step in steps}
    for measure, lines in found:
        readings = {p.arm.arm: p.shown for other, own in lines if other is run for p in own}
        title = f"Mean {measure.title}" if measure.kind == "score" else measure.title
        for step, row in rows.items():
            reading = readings.get(step)
            row[title] = measure.written(reading) if reading else ""
            if measure.kind == "accuracy":
                interval = reading and reading.interval
                row["95% interval"] = messages.percent_range(interval) if interval else ""
    remark = smoothing([run]) + " data.json has every step." * (len(steps) < len(run.steps))
    return make_table(f"{run.label}, by step", list(rows.values()), remark=remark.strip())
