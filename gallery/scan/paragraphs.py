"""The paragraph rule. Every paragraph has a permanent link, so the rule must never change.

A paragraph ends at a blank line, except inside a code fence or a display formula, or before the
indented rest of a list item.
"""

import re
from itertools import pairwise, starmap

from gallery.model import Span
from gallery.scan.characters import make_visible, visible_offsets
from gallery.scan.set_aside import set_aside

LIST_ITEM = re.compile(r"[ \t]*+(?:[-*]|(0|[1-9]\d{0,2})([.)]))[ \t]++(?=\S)", re.ASCII)
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)++")


class Paragraphs:
    """A text's paragraphs as `prose`, in which a mark stands for each of `pieces`."""

    def __init__(self, text: str) -> None:
        self._text, self._visible = text, make_visible(text)
        prose, self.pieces, self._offsets = set_aside(self._visible)
        self._bounds = _bounds(prose)
        self.prose = [prose[start:end] for start, end in self._bounds]

    def spans(self, start: int) -> list[Span]:
        """Where each paragraph is in a longer text that holds this one at `start`."""
        if self._visible is self._text:
            return list(starmap(self._offsets.shifted(start).to_source, self._bounds))
        in_visible = starmap(self._offsets.to_source, self._bounds)
        return list(starmap(visible_offsets(self._text).shifted(start).to_source, in_visible))


def _bounds(prose: str) -> list[tuple[int, int]]:
    """The start and end of each paragraph."""
    bounds: list[tuple[int, int]] = []
    in_item, previous = False, 0
    # With a blank line added at each end, every stretch of text lies between two matches.
    for before, after in pairwise(_BLANK_LINES.finditer(f"\n\n{prose}\n\n")):
        start, end = before.end() - 2, after.start() - 2
        may_continue = prose[start] in " \t" and bool(bounds)
        in_item = may_continue and _ends_in_item(prose[previous : bounds[-1][1]], in_item)
        bounds.append((bounds.pop()[0] if in_item else start, end))
        previous = start
    return bounds


def _ends_in_item(lines: str, starts_in_item: bool) -> bool:
    for line in reversed(lines.split("\n")):
        if LIST_ITEM.match(line):
            return True
        if line[0] not in " \t":
            return False
    return starts_in_item
