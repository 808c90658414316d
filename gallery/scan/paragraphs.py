"""The paragraph rule. Every paragraph has a permanent link, so the rule must never change.

A paragraph ends at a blank line, except inside a code fence or a display formula, or before the
indented rest of a list item.
"""

import re
from collections.abc import Sequence
from itertools import accumulate
from operator import itemgetter

from gallery.model import Span
from gallery.scan.characters import make_visible, visible_offsets
from gallery.scan.offsets import Offsets
from gallery.scan.set_aside import set_aside

LIST_ITEM = re.compile(r"[ \t]*+(?:[-*]|(0|[1-9]\d{0,2})([.)]))[ \t]++(?=\S)", re.ASCII)
_INDENTS = frozenset(" \t")
_BLANK_LINES = re.compile(r"(\n(?:[ \t]*+\n)++)")


class Paragraphs:
    """A text's paragraphs as `prose`, in which a mark stands for each of `pieces`."""

    def __init__(self, text: str, hidden: Sequence[Span] = ()) -> None:
        """`hidden` are special tokens within the text, in order, which are not to be shown."""
        self._kept = None
        if hidden:
            text, self._kept = _without(text, hidden)
        self._text, self._visible = text, make_visible(text)
        prose, self.pieces, self._offsets = set_aside(self._visible)
        self.prose, self._edges = _split(prose)

    def edges(self, start: int) -> list[int]:
        """Where each paragraph starts and ends, in a longer text that holds this one at `start`."""
        steps = [self._offsets]
        if self._visible is not self._text:
            steps.append(visible_offsets(self._text))
        if self._kept:
            steps.append(self._kept)
        edges = self._edges
        for step in steps:
            edges = step.to_source(edges, start if step is steps[-1] else 0)
        return edges


def _without(text: str, hidden: Sequence[Span]) -> tuple[str, Offsets]:
    starts, ends = [0, *(span.end for span in hidden)], [*(span.start for span in hidden), None]
    kept = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return "".join(kept), Offsets([*accumulate(map(len, kept[:-1]), initial=0)], starts)


def _split(prose: str) -> tuple[list[str], list[int]]:
    """The paragraphs, and where the first starts and ends, then the second, and so on."""
    # With a blank line added at each end, the parts are: nothing, gap, text, ..., gap, nothing.
    parts = _BLANK_LINES.split(f"\n\n{prose}\n\n")
    chunks, edges = parts[2:-2:2], list(accumulate(map(len, parts), initial=-2))[2:-2]
    if _INDENTS.isdisjoint(map(itemgetter(0), chunks)):
        return chunks, edges
    joined, in_item = edges[:2], False
    for at in range(1, len(chunks)):
        in_item = chunks[at][0] in _INDENTS and _ends_in_item(chunks[at - 1], in_item)
        if in_item:
            joined[-1] = edges[2 * at + 1]
        else:
            joined += edges[2 * at : 2 * at + 2]
    return [prose[start:end] for start, end in zip(joined[::2], joined[1::2], strict=True)], joined


def _ends_in_item(lines: str, starts_in_item: bool) -> bool:
    for line in reversed(lines.split("\n")):
        if LIST_ITEM.match(line):
            return True
        if line[0] not in _INDENTS:
            return False
    return starts_in_item
