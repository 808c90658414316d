"""A chart as a file that needs no stylesheet: it has its own paper, title, legend and caption."""

import re
import textwrap
import unicodedata
from functools import cache
from typing import NamedTuple

from gallery.render.overview.charts.chart import Chart, Key
from gallery.render.theme_files import BUILT_IN

_WIDTH, _PADDING, _LINE = 720, 24, 19
_LETTER, _KEY = 6.9, 34
"""The pixels of a letter in a wide font, and those that a key adds to its label."""


class Line(NamedTuple):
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
    lines: list[Line]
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


def _lines(text: str, top: int) -> list[Line]:
    letters = (_WIDTH - 2 * _PADDING) * len(text) // _text_width(text)
    return [Line(top + _LINE * n, line) for n, line in enumerate(textwrap.wrap(text, letters))]
