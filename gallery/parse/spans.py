"""Small tools for stretches of a text."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from gallery.model.samples import Span

_VISIBLE = re.compile(r"\S")
_CODE_MARK = re.compile(r"``*|~~~+")


def is_blank(text: str, start: int, end: int) -> bool:
    return _VISIBLE.search(text, start, end) is None


def trim(text: str, start: int, end: int) -> Span:
    """Without outer white space; an empty span at `start` if nothing else is there."""
    first = _VISIBLE.search(text, start, end)
    if first is None:
        return Span(start, start)
    while text[end - 1].isspace():
        end -= 1
    return Span(first.start(), end)


def span_of(part: str, text: str, start: int = 0) -> Span:
    """The first place at or after `start` where `part` stands in `text`."""
    start = text.index(part, start)
    return Span(start, start + len(part))


def code_spans(text: str, start: int, end: int) -> list[Span]:
    """Inline code and fences, in order. One that is never closed hides nothing."""
    if text.find("`", start, end) < 0 and text.find("~~~", start, end) < 0:
        return []
    spans = []
    opener, opened_at, previous = "", start, start
    for match in _CODE_MARK.finditer(text, start, end):
        mark, (mark_start, mark_end) = match[0], match.span()
        if len(opener) < 3 and (len(mark) >= 3 or text.find("\n", previous, mark_start) >= 0):
            opener = ""
        previous = mark_end
        names_language = len(mark) >= 3 and text[mark_end : mark_end + 1].isalpha()
        if not opener or (mark == opener and names_language):
            opener, opened_at = mark, mark_start
        elif mark == opener:
            spans.append(Span(opened_at, mark_end))
            opener = ""
    return spans


def covers(spans: Sequence[Span], position: int) -> bool:
    """`spans` are in order and do not overlap."""
    after = bisect_right(spans, (position + 1,))
    return after > 0 and position < spans[after - 1].end
