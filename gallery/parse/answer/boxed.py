"""Finds what a response has put in `\\boxed{}`."""

import re
from typing import NamedTuple

from gallery.model import Span
from gallery.parse.answer.sentences import SUPPOSITION

_OPENER = re.compile(r"\\(?:boxed|fbox)(?:\s{0,9}\{| +([^\s${}]{1,40}))")
_BRACE = re.compile(r"\\.|[{}]", re.S)
_BLANK = re.compile(r"(?:[\s{}~]|\\[ ,;!]|\\(?:q?quad|text|phantom))*+")
_COMMAND = re.compile(r"\\[a-zA-Z]+")
# Between two boxes, these show that the second replaces the first.
_MOVES_ON = re.compile(
    r"\b(?:so|thus|hence|therefore|then|but|wait|actually|instead|final|answer"
    r"|gives?|get|which)\b|\\(?:Rightarrow|implies|to)\b",
    re.I,
)
_FULL_STOP = re.compile(r"[.!?。](?:\s|$)")
_ADDS_ANOTHER = re.compile(r"\b(?:another|other|also)\b|\([b-e]\)", re.I)
_FORMULA_BEFORE = re.compile(r"(?:[$=(\[] ?-|\\(?:[dt]?frac|sqrt)\{|[}^]\{)$")
_FORMULA_AFTER = re.compile(r" ?(?:\\(?:pi|sqrt|times|cdot)(?![a-z])|π|(?:/|\^\{?)\d)")
_CLOSING_UNIT = re.compile(r"(?<=[\d}])(?:\^\{?\\circ\}?|°|\\?%|(?:\\,)?\\text\{[a-z]+\})$")
_LONGEST_GAP = 60
_LONGEST_ASIDE = 300
_FARTHEST_BOX = 900
_MOST_BOXES = 12


class Box(NamedTuple):
    start: int
    end: int
    inside: str
    """Empty if the box is blank or never closes."""


def last_box(text: str, end: int, floor: int = 0) -> Box | None:
    """The last box that opens before `end`. One that never closes runs to its paragraph's end."""
    if "\\" not in text:
        return None
    start = text.rfind("\\boxed", floor, end)
    if start < 0:
        start = text.rfind("\\fbox", floor, end)
    if start < 0:
        return None
    opener = _OPENER.match(text, start, end)
    if opener is None:
        return Box(start, start + len("\\boxed"), "")
    if opener[1]:
        return Box(start, opener.end(), opener[1].rstrip(".,"))
    depth = 1
    for brace in _BRACE.finditer(text, opener.end(), end):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            inside = text[opener.end() : brace.start()]
            return Box(start, brace.end(), "" if _BLANK.fullmatch(inside) else inside.strip())
    paragraph_end = text.find("\n\n", start, end)
    return Box(start, end if paragraph_end < 0 else paragraph_end, "")


def boxed_answer(text: str, last: Box) -> str:
    return text[slice(*boxed_span(text, last))]


def boxed_span(text: str, last: Box) -> Span:
    """The inside of `last`, or the whole run of boxes if several give the answer together."""
    first = last
    later = [last]
    for _ in range(_MOST_BOXES):
        earlier = last_box(text, first.start, max(0, first.start - _FARTHEST_BOX))
        if earlier is None or not earlier.inside or _bare(earlier) in map(_bare, later):
            break
        gap = text[earlier.end : first.start]
        if not _joins(gap):
            break
        first = earlier
        later.append(earlier)
    if first is not last:
        return _with_delimiters(text, first.start, last.end)
    start = text.rindex(last.inside, last.start, last.end - (text[last.end - 1] == "}"))
    return Span(start, start + len(last.inside))


def is_part_of_formula(text: str, box: Box) -> bool:
    """Whether the value goes on outside the box, as with a sign before it or a π after it."""
    before = _FORMULA_BEFORE.search(text, max(0, box.start - 8), box.start)
    return bool(before or _FORMULA_AFTER.match(text, box.end))


def _bare(box: Box) -> str:
    """Boxes that differ only in spaces or a closing unit give one value twice."""
    return _CLOSING_UNIT.sub("", box.inside.replace(" ", "").replace("dfrac", "frac"))


def _joins(gap: str) -> bool:
    if len(gap) <= _LONGEST_ASIDE and SUPPOSITION.search(gap):
        return True  # What the answer would be in another case does not replace it.
    if len(gap) > _LONGEST_GAP or _MOVES_ON.search(gap) or _COMMAND.sub("", gap).strip() == "=":
        return False
    return not _FULL_STOP.search(gap) or bool(_ADDS_ANOTHER.search(gap))


def _with_delimiters(text: str, start: int, end: int) -> Span:
    """Widen a run that leaves one formula and enters another, so that its delimiters pair up."""
    for opener, closer in (("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]")):
        if closer in text[start:end]:
            before = text.rfind(opener, max(0, start - _LONGEST_GAP), start)
            after = text.find(closer, end, end + _LONGEST_GAP)
            if before >= 0 and after >= 0:
                return Span(before, after + len(closer))
    return Span(start, end)
