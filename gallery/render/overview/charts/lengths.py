"""Each arm's lengths by verdict, with its token limit."""

import statistics
from typing import NamedTuple

from gallery.messages import wording
from gallery.model.rows import Length, any_estimated
from gallery.render.overview.charts.scale import LogScale, Tick
from gallery.stats.figures import ArmFigures, Figures
from gallery.stats.tables import Cells, Table, make_table

_MOST_DOTS = 800
"""With more samples than this, only the strips too small for a box have dots."""
_FEWEST_FOR_BOX = 5
_HEADING, _GAP, _LIMIT_LABEL = 20, 6, 12
_THINNEST, _THICKEST, _ALL_STRIPS = 24, 52, 240
_SUMMARY = ("Shortest", "Lower quartile", "Median", "Upper quartile", "Longest")


class Strip(NamedTuple):
    y: int
    reach: int
    label: str
    n: int
    summary: list[float]
    """Where the five figures of `_SUMMARY` lie."""
    boxed: bool
    dots: list[tuple[float, int]]


class Band(NamedTuple):
    arm: str
    top: int
    bottom: int
    strips: list[Strip]
    limit: Tick | None


class LengthChart(NamedTuple):
    height: int
    ticks: list[Tick]
    bands: list[Band]
    by_verdict: bool
    table: Table | None


def length_chart(figures: Figures) -> LengthChart | None:
    counts = [sample.tokens for sample in figures.samples if sample.tokens is not None]
    if len(counts) < 4:
        return None
    scale = LogScale(counts + [arm.arm.max_tokens for arm in figures.arms if arm.arm.max_tokens])
    judged = figures.judged
    bands: list[Band] = []
    rows: list[Cells] = []
    y = 0
    grouped = [(arm, _groups(arm, judged)) for arm in figures.arms if arm.median]
    strip_count = sum(len(groups) for _, groups in grouped)
    thickness = min(max(_ALL_STRIPS // strip_count, _THINNEST), _THICKEST)
    for arm, groups in grouped:
        top, strips, estimated = y, [], any_estimated(arm.samples)
        y += _HEADING
        for label, lengths in groups.items():
            summary = _summary(lengths)
            strips.append(_strip(y, thickness, label, lengths, summary, scale, len(counts)))
            y += thickness
            cells = {"Arm": arm.arm.label, "Verdict": label, "Samples": f"{len(lengths):,}"}
            shown = (wording.tokens(Length(value, estimated)) for value in summary)
            rows.append(cells | dict(zip(_SUMMARY, shown, strict=True)))
        limit = arm.arm.max_tokens
        mark = Tick(scale.at(limit), f"limit {limit:,}") if limit else None
        bands.append(Band(arm.arm.id, top, y, strips, mark))
        y += _GAP + _LIMIT_LABEL * bool(limit)
    table = make_table("Lengths in tokens", rows, labels=1 + judged)
    return LengthChart(y, scale.ticks(), bands, judged, table)


def _groups(arm: ArmFigures, judged: bool) -> dict[str, list[int]]:
    groups: dict[str, list[int]] = {name: [] for name in (*wording.VERDICT_NAMES.values(), "")}
    for sample in arm.samples:
        if sample.tokens is not None:
            groups[wording.VERDICT_NAMES[sample.verdict] if judged else ""].append(sample.tokens)
    return {name: lengths for name, lengths in groups.items() if lengths}


def _summary(lengths: list[int]) -> list[float]:
    if len(lengths) == 1:
        return [lengths[0]] * len(_SUMMARY)
    return [min(lengths), *statistics.quantiles(lengths, method="inclusive"), max(lengths)]


def _strip(
    top: int,
    thickness: int,
    label: str,
    lengths: list[int],
    summary: list[float],
    scale: LogScale,
    total: int,
) -> Strip:
    y, reach = top + thickness // 2, thickness // 3
    drawn = sorted(lengths) if total <= _MOST_DOTS or len(lengths) < _FEWEST_FOR_BOX else []
    # Neighbours take turns above and below the line, so that they do not hide each other.
    offsets = (0, -reach // 2, reach // 2) if len(drawn) >= _FEWEST_FOR_BOX else (0,)
    dots = [(scale.at(v), y + offsets[index % len(offsets)]) for index, v in enumerate(drawn)]
    places = [scale.at(value) for value in summary]
    return Strip(y, reach, label, len(lengths), places, len(lengths) >= _FEWEST_FOR_BOX, dots)
