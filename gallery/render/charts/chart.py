"""What every chart has, whether it is on the overview or in a file of its own."""

import math
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from gallery.messages import isolated
from gallery.render.site import Site
from gallery.render.theme_files import BUILT_IN
from gallery.stats.tables import Table

# The logarithmic scale that lengths are drawn on.


class Tick(NamedTuple):
    at: float
    label: str


class LogScale:
    def __init__(self, values: Collection[float]) -> None:
        low, high = math.log10(max(min(values), 1)), math.log10(max(*values, 1))
        margin = max(0.04 * (high - low), (0.8 - (high - low)) / 2)
        self._low, self._high = low - margin, high + margin

    def at(self, value: float) -> float:
        """From 0 to 100. A length of zero is drawn where 1 is."""
        return round(100 * (math.log10(max(value, 1)) - self._low) / (self._high - self._low), 2)

    def ticks(self) -> list[Tick]:
        decades = self._high - self._low
        steps = (1, 2, 5) if decades < 2.2 else (1, 3) if decades < 3.2 else (1,)
        values = [step * 10**power for power in range(math.ceil(self._high)) for step in steps]
        return [Tick(self.at(v), _label(v)) for v in values if 0 <= self.at(v) <= 100]


def _label(value: int) -> str:
    return f"{value // 1000:,}k" if value >= 1000 else str(value)


class Margins(NamedTuple):
    """The pixels round the plot, where its labels stand."""

    top: int
    right: int
    bottom: int
    left: int


SHAPES = ("disc", "square", "up", "diamond", "down", "cross")
"""Lines take these in turn, so that colour does not tell them apart alone."""


class Key(NamedTuple):
    """An entry of a legend."""

    label: str
    colour: str
    """A custom property of colours.css, without its dashes."""
    shape: str


Points = list[tuple[float, float]]


class Curve(NamedTuple):
    key: Key
    points: Points
    ceiling: Points
    """With every ungraded sample right, where accuracy is a range."""
    band: Points


class Chart(NamedTuple):
    name: str
    """It names the chart's file, so it never changes."""
    section: str
    """The place on the overview, as overview/figures.html names it."""
    title: str
    caption: str
    height: int
    margins: Margins
    legend: Sequence[Key]
    plot: object
    """The geometry, which the macro named after its class draws."""
    table: Table | None

    @property
    def macro(self) -> str:
        return type(self.plot).__name__.lower()

    @property
    def url(self) -> str:
        return f"figures/{self.name}.svg"


def short_labels(site: Site, width: int) -> dict[str, str]:
    """Long labels lose their middle, and are numbered where that makes two alike."""
    half = (width - 1) // 2
    cut = {
        arm.id: arm.label if len(arm.label) <= width else f"{arm.label[:half]}…{arm.label[-half:]}"
        for arm in site.arms.values()
    }
    uses = Counter(cut.values())
    return {
        arm: isolated(label) + f" ({number})" * (uses[label] > 1)
        for number, (arm, label) in enumerate(cut.items(), 1)
    }


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))


# A chart as a file that needs no stylesheet: it has its own paper, title, legend and caption.

_WIDTH, _PADDING, _LINE = 720, 24, 19
_LETTER, _KEY = 6.9, 34
"""The pixels of a letter in a wide font, and those that a key adds to its label."""


class TextLine(NamedTuple):
    y: int
    text: str


class PlacedKey(NamedTuple):
    x: int
    y: int
    key: Key


class Sheet(NamedTuple):
    width: int
    height: int
    padding: int
    plot_top: int
    keys: list[PlacedKey]
    lines: list[TextLine]
    """The caption, then the source."""


@cache
def light_colours() -> dict[str, str]:
    styles = (BUILT_IN / "static" / "css" / "colours.css").read_text("utf-8")
    return dict(re.findall(r"--([\w-]+): *light-dark\((#\w+)", styles))


def lay_out(chart: Chart, source: str) -> Sheet:
    """SVG cannot wrap text, so lines are broken here."""
    plot_top = _PADDING + 2 * _LINE + chart.margins.top
    x, y = _PADDING, plot_top + chart.height + chart.margins.bottom + _LINE
    keys = []
    for key in chart.legend:
        width = _KEY + _text_width(key.label)
        if x + width > _WIDTH - _PADDING and x > _PADDING:
            x, y = _PADDING, y + _LINE
        keys.append(PlacedKey(x, y, key))
        x += width
    caption = _lines(chart.caption, y + _LINE * 3 // 2 if keys else y)
    credit = _lines(f"Source: {source}", caption[-1].y + _LINE)
    return Sheet(_WIDTH, credit[-1].y + _PADDING, _PADDING, plot_top, keys, caption + credit)


def _text_width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return round(_LETTER * (len(text) + wide))


def _lines(text: str, top: int) -> list[TextLine]:
    letters = (_WIDTH - 2 * _PADDING) * len(text) // _text_width(text)
    return [TextLine(top + _LINE * n, line) for n, line in enumerate(textwrap.wrap(text, letters))]
