"""Find what is written like a speaker's label. Whether it is one is decided in `speakers`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from gallery.model import Span
from gallery.parse.spans import code_spans, covers, is_blank
from gallery.parse.turns.label_words import INTRODUCERS, JOINERS, TITLES, is_panel_role, stem

Place = Literal["heading", "line", "sentence", "inline"]

_LONGEST_LABEL = 160
_MOST_WORDS = 6


class Label(NamedTuple):
    start: int
    end: int
    """From `start` to here is the whole label, with its colon and any stars or hashes."""
    written: Span
    name: str
    place: Place


class _Reading(NamedTuple):
    """Offsets into the clause before a colon."""

    start: int
    written: Span
    name: str
    place: Place


# The colon of a ratio, a time or a URL does not end a label.
_COLON = re.compile(r"[:：](?<=[\w)）\]*. ].)(?!//|[:=]|(?<=\d:)\d|(?<=\b[A-Z]:)[A-Z]\b)")
_HEADING = re.compile(r"(?:\#{1,6} |\*\*|\[)[^\n:：]{2,80}(?=\n|\Z)")
_HEADING_START = re.compile(r"\n[ \t]{0,3}(?=[#*\[])")
# The stop of an initial or a title ends no sentence.
_LAST_SENTENCE_END = re.compile(
    r""".*(?:
        [.!?…] (?<!\b[A-Z]\.) (?<!\b[DM][rs]\.) (?<!\bMrs\.) (?<!\bProf\.)
        ["'”’)*]{0,3} [ ]
      | [。！？]
      | [ ][ ] (?<=[^\s*+•-][ ][ ])
    )""",
    re.VERBOSE,
)
_LIST_MARK = re.compile(r"\s*(?:[-*+•>|]|\d{1,3}[.)])\s")
_ROLE = re.compile(r" [-–—] [^-–—.!?]{1,40}$|, (?:[Tt]he |an? )?[A-Z][a-z]+(?: [A-Z][a-z]+)*$")
_ROUND = re.compile(r"(?i:round|turn) \d\d?(?: [-–—|]|,) ")
_COLONLESS = re.compile(
    r"(?:^|(?<=[.!?] ))(?:(\*{0,2}\[[^\n\]:]{2,60}\]\*{0,2})(?= +\S)"
    r"|(\*{0,2}[A-Z][\w ()]{1,40}?\*{0,2}) [-–—](?= +[^\s\d]))",
    re.MULTILINE,
)
_WORD = re.compile(r"[^\W_][\w'’#-]{0,29}\.?|#\d\d?|&")


def name_key(name: str) -> str:
    """Equal for all spellings of one name."""
    return name.casefold().replace(" ", "")


def find_labels(text: str, span: Span, declared: frozenset[str] = frozenset()) -> list[Label]:
    """In order, without list items or code. A name whose key is `declared` may have any form."""
    found = sorted([*_before_colons(text, span, declared), *_headings(text, span, declared)])
    code = code_spans(text, *span) if found else []
    labels: list[Label] = []
    for label in found:
        if not (labels and label.start < labels[-1].end) and not covers(code, label.start):
            labels.append(label)
    return labels


def find_colonless_labels(text: str, span: Span, declared: frozenset[str]) -> Iterator[Label]:
    """Names that open a line or a sentence, in square brackets or before a dash."""
    code = code_spans(text, *span)
    for match in _COLONLESS.finditer(text[slice(*span)]):
        start = span.start + match.start()
        reading = _read(match[1] or match[2], "line", declared)
        if reading and reading.place == "line" and not covers(code, start):
            yield _placed(reading, start, span.start + match.end())


def _before_colons(text: str, span: Span, declared: frozenset[str]) -> Iterator[Label]:
    floor = span.start
    for colon in _COLON.finditer(text, *span):
        at = colon.start()
        start = max(floor, at - _LONGEST_LABEL)
        start = text.rfind("\n", start, at) + 1 or start
        floor = at + 1
        starts_line = start == span.start or text[start - 1] == "\n"
        sentence = _LAST_SENTENCE_END.match(text, start, _role_start(text, start, at))
        if sentence and starts_line and _LIST_MARK.fullmatch(text, start, sentence.end()):
            continue
        place: Place = "sentence" if sentence else "line" if starts_line else "inline"
        start = sentence.end() if sentence else start
        reading = _read(text[start:at], place, declared)
        if reading is None:
            continue
        label = _placed(reading, start, floor)
        marks = _emphasis(text, label)
        if marks and marks not in text[label.written.start + len(label.name) : at]:
            yield _extend_to_closer(text, label, marks, span.end)
        else:
            yield _end_at_closer(text, label, marks)


def _placed(reading: _Reading, offset: int, end: int) -> Label:
    written = Span(offset + reading.written.start, offset + reading.written.end)
    return Label(offset + reading.start, end, written, reading.name, reading.place)


def _role_start(text: str, start: int, end: int) -> int:
    """A role in brackets may hold a full stop, which ends no sentence."""
    bracket = text.rfind("(", start, end)
    return bracket if bracket >= 0 and text[bracket:end].rstrip("*_ ").endswith(")") else end


def _emphasis(text: str, label: Label) -> str:
    """The stars or underscores that the label opens with."""
    return text[label.start : label.written.start].strip("#[ \t")


def _extend_to_closer(text: str, label: Label, marks: str, limit: int) -> Label:
    """Emphasis may close after the colon, or after a role: `**Expert 1: Algebra**`."""
    closer = text.find(marks, label.end, min(limit, label.end + 60))
    if closer < 0 or any(stop in text[label.end : closer] for stop in "\n.!?"):
        return label
    has_role = not is_blank(text, label.end, closer)
    written = Span(label.written.start, closer) if has_role else label.written
    return label._replace(end=closer + len(marks), written=written)


def _end_at_closer(text: str, label: Label, marks: str) -> Label:
    """In `**Expert 1** (algebra):` the role starts the turn, so that no label holds stars."""
    closer = label.written.start + len(label.name)
    if not marks or not text.startswith(marks, closer, label.written.end):
        return label
    return label._replace(end=closer + len(marks), written=Span(label.written.start, closer))


def _headings(text: str, span: Span, declared: frozenset[str]) -> Iterator[Label]:
    starts = [match.end() for match in _HEADING_START.finditer(text, *span)]
    for start in (span.start, *starts):
        line = _HEADING.match(text, start, span.end)
        reading = _read(line[0], "line", declared) if line else None
        if line and reading and reading.place == "line":
            label = _placed(reading, start, line.end())._replace(place="heading")
            yield _end_at_closer(text, label, _emphasis(text, label))


@lru_cache(maxsize=1024)
def _read(clause: str, place: Place, declared: frozenset[str]) -> _Reading | None:
    """The name that a clause ends with, if it does. Cached, since a debate repeats its labels."""
    if _LIST_MARK.match(clause):
        return None
    bare = clause.lstrip().lstrip("#*_[ ")
    start, written_start = len(clause) - len(clause.lstrip()), len(clause) - len(bare)
    bare = bare.rstrip("*_ \r")
    if "[" in clause[:written_start]:
        bare = bare.removesuffix("]")
    written = Span(written_start, written_start + len(bare))
    if bare.endswith((")", "）", "]")):
        bare = bare[: max(0, *map(bare.rfind, "(（["))].rstrip("*_ ")
    name_end = written_start + len(bare)
    if place != "inline":
        if numbered := _ROUND.match(bare):
            bare = bare[numbered.end() :]
        role = _ROLE.search(bare)
        name = bare[: role.start()].rstrip("*_") if role else bare
        is_address = role and name.casefold() in INTRODUCERS
        if not is_address and (_is_name(name) or name_key(name) in declared):
            return _Reading(start, written, name, place)
    return _read_inline(clause[:name_end], written.end)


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
    words = name.split(" ")
    if not name[:1].isalpha() or len(words) > _MOST_WORDS or not all(map(_WORD.fullmatch, words)):
        return False
    if name[0].islower():
        return len(words) <= 2 and name[-1].isdigit() and is_panel_role(stem(words[0]))
    if len(words) > 1 and words[0].casefold() in INTRODUCERS:
        return False
    # "Math expert" and "Expert in number theory" pass; "Ask the expert" does not.
    lower = [word for word in words if word[0].islower()]
    return (
        all(word in JOINERS for word in lower)
        or (len(words) <= 3 and lower == words[-1:])
        or (words[1] in ("in", "of") and len(words) <= 4)
    )
