"""Find what is written like a speaker's label. Whether it is one is decided in `speakers`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from gallery.model import Span
from gallery.parse.spans import code_spans, covers
from gallery.parse.vocabulary import INTRODUCERS, JOINERS, TITLES

Place = Literal["heading", "line", "sentence", "inline"]

_LONGEST_LABEL = 160
_MOST_WORDS = 6


class Label(NamedTuple):
    start: int
    end: int
    """With `start`, takes in the colon and any stars or hashes."""
    written: Span
    name: str
    place: Place


class _Reading(NamedTuple):
    """Offsets into the clause before a colon."""

    start: int
    written: Span
    name: str
    place: Place


# Ratios, times and URLs are passed over.
_COLON = re.compile(r"[:：](?<=[\w)）\]*. ].)(?!//|[:=]|(?<=\d:)\d)")
_HEADING = re.compile(r"(?:\#{1,6} |\*\*|\[)[^\n:：]{2,80}(?=\n|\Z)")
_HEADING_START = re.compile(r"\n[ \t]{0,3}(?=[#*\[])")
_LAST_SENTENCE_END = re.compile(
    r".*(?:(?<!\b[A-Z])(?<!\b[DM][rs])(?<!\bMrs)(?<!\bProf)[.!?…][\"'”’)*]{0,3} |[。！？]|\S  )"
)
_LIST_MARK = re.compile(r"\s*(?:[-*+•>|]|\d{1,3}[.)])\s[\s*_]*")
_ROLE = re.compile(r" [-–—] [^-–—.!?]{1,40}$|, (?:[Tt]he |an? )?[A-Z][a-z]+(?: [A-Z][a-z]+)*$")
_WORD = re.compile(r"[^\W_][\w'’#-]{0,29}\.?|#\d\d?|&")


def find_labels(text: str, span: Span) -> list[Label]:
    """In order, without overlaps, and without list items or code."""
    found = sorted([*_before_colons(text, span), *_headings(text, span)])
    code = code_spans(text, *span) if found else []
    labels: list[Label] = []
    for label in found:
        if not (labels and label.start < labels[-1].end) and not covers(code, label.start):
            labels.append(label)
    return labels


def _before_colons(text: str, span: Span) -> Iterator[Label]:
    floor = span.start
    for colon in _COLON.finditer(text, *span):
        at = colon.start()
        start = max(floor, at - _LONGEST_LABEL)
        start = text.rfind("\n", start, at) + 1 or start
        floor = at + 1
        starts_line = start == span.start or text[start - 1] == "\n"
        reading = _read(text[start:at], starts_line)
        if reading is None:
            continue
        written = Span(start + reading.written.start, start + reading.written.end)
        end = floor
        opening = text[start + reading.start : written.start].lstrip("#[ \t")
        if opening and opening not in text[written.start : at]:
            written, end = _close_emphasis(text, written, opening, Span(floor, span.end))
        yield Label(start + reading.start, end, written, reading.name, reading.place)


def _close_emphasis(text: str, written: Span, marks: str, rest: Span) -> tuple[Span, int]:
    """Emphasis may close after the colon, or after a role: `**Expert 1: Algebra**`."""
    closer = text.find(marks, rest.start, min(rest.end, rest.start + 60))
    between = text[rest.start : closer] if closer >= 0 else "\n"
    if any(mark in between for mark in "\n.!?"):
        return written, rest.start
    return Span(written.start, closer) if between.strip() else written, closer + len(marks)


def _headings(text: str, span: Span) -> Iterator[Label]:
    starts = [match.end() for match in _HEADING_START.finditer(text, *span)]
    for start in (span.start, *starts):
        line = _HEADING.match(text, start, span.end)
        reading = _read(line[0], True) if line else None
        if line and reading and reading.place == "line":
            written = Span(start + reading.written.start, start + reading.written.end)
            yield Label(start, line.end(), written, reading.name, "heading")


@lru_cache(maxsize=1024)
def _read(clause: str, starts_line: bool) -> _Reading | None:
    """The name that a clause ends with, if it does."""
    written_end = len(clause.rstrip("*_ \r"))
    if clause.endswith("]", 0, written_end) and clause.lstrip("#*_ ").startswith("["):
        written_end -= 1
    core = clause[:written_end]
    if core.endswith((")", "）", "]")):
        core = core[: max(0, *map(core.rfind, "(（["))].rstrip("*_ ")
    if starts_line and (mark := _LIST_MARK.match(core)):
        sentence = _LAST_SENTENCE_END.match(core, mark.end())
        if sentence is None:
            return None
    else:
        sentence = _LAST_SENTENCE_END.match(core)

    start = sentence.end() if sentence else 0
    start = len(core) - len(core[start:].lstrip())
    if sentence or starts_line:
        whole = core[start:].lstrip("#*_[ ")
        name = whole[: role.start()].rstrip("*_") if (role := _ROLE.search(whole)) else whole
        if _is_name(name) and not (role and name.casefold() in INTRODUCERS):
            written = Span(len(core) - len(whole), written_end)
            return _Reading(start, written, name, "sentence" if sentence else "line")
    return _read_inline(core, written_end)


def _read_inline(core: str, written_end: int) -> _Reading | None:
    """A label may follow a formula or a number with no full stop between."""
    words = core.rsplit(" ", 3)
    count = 2 if len(words[-1]) <= 2 or (len(words) > 1 and words[-2].lower() in TITLES) else 1
    marked = " ".join(words[-count:])
    name = marked.lstrip("*_")
    before = words[-count - 1] if len(words) > count else ""
    if not _is_name(name) or before.casefold() in INTRODUCERS or before.endswith((",", "-", "|")):
        return None
    written = Span(len(core) - len(name), written_end)
    return _Reading(len(core) - len(marked), written, name, "inline")


def _is_name(name: str) -> bool:
    if not name[:1].isalpha() or name[0].islower():
        return False
    words = name.split(" ")
    if len(words) > _MOST_WORDS or (len(words) > 1 and words[0].casefold() in INTRODUCERS):
        return False
    if not all(map(_WORD.fullmatch, words)):
        return False
    # "Math expert" and "Devil's advocate" pass; "Ask the expert" does not.
    lower = [word for word in words if word[0].islower()]
    return all(word in JOINERS for word in lower) or (len(words) <= 3 and lower == words[-1:])
