"""The wording by which a trace states an answer or checks its work.

A wrong mark is worse than none, so only plain statements count. Each search starts from a cue word,
because reading every sentence would cost more than the rest of a build.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gallery.model import Span
from gallery.parse.answer.boxed import is_part_of_formula, last_box

_REACH = 160
"""Characters. No more of a sentence is read on either side of a cue."""
_SENTENCE_END = re.compile(r"[.!?]+(?=[\s*\"”]|$)|[\n。！？]")
_THROUGH_LAST_END = re.compile(r".*(?:[.!?]\s|[\n。！？])", re.S)

# Cue words lack their first letter, so that one search finds them with and without a capital.
_ANSWER_CUES = ("nswer", "NSWER", "orrect option", "orrect choice")
_VERB = re.compile(
    r"(?:\*\*)?(?::| (?:is|(?:would|should|must|might) be)\b:?)"
    r"(?:,? (?:indeed|still|just|simply|likely|probably|actually|therefore),?)*[\s*]{0,6}",
    re.I,
)
_NOT_ASSERTED = re.compile(
    r"\b(?:if|whether|suppose|unless|not|can[’']t|cannot|format|option)\b", re.I
)
_TERM = (
    r"[-−]?(?:\\?\$)?(?:[\d√π]|sqrt(?=\()|\\(?:[dt]?frac|sqrt|pi))"
    r"(?:[^\s,.;:?!*]|[.,]\d|\*(?=\w))*+"
)
_VALUE = re.compile(
    r"\$\$?(?P<dollars>[^$\n]{1,120})\$\$?(?!\d)"
    r"|\\[(\[](?P<brackets>.{1,120}?)\\[)\]]"
    r"|(?:[Oo]ption )?(?P<letter>\([A-J]\)|[A-J](?=[.,)*]|$|\n))"
    r"|(?P<tuple>[(\[][-−\d√π][^()\[\]\n]{0,40},[^()\[\]\n]{1,40}[)\]])"
    rf"|(?P<number>{_TERM})",
    re.S,
)
_RUNS_ON = re.compile(
    r"\*{0,2},? ?(?:[-+−–×·/^=<>±÷√π(\\\d]|\* |[a-z] ?[-+=]"
    r"|(?:or|and|to|plus|minus|times|over|divided|multiplied|squared|choose|mod|sqrt|pi)\b)"
)

_CHECK_CUES = ("erify", "ouble-check", "ouble check", "o be sure", "anity check")
_CHECK = re.compile(
    r"\b(?:let(?: me|[’']s| us)|I(?:[’']ll| will| should| need to| can)|we (?:can|should))"
    r"(?: \w+){0,2} (?:verify|double[- ]check)|\bto be sure,|\bsanity check|\bto double[- ]check",
    re.I,
)


class Statement(NamedTuple):
    value: Span
    wording: Span
    """From the cue to the end of the value, with its delimiters."""


def statements(text: str, answer: str | None) -> list[Statement]:
    """In the order written. `answer` is the final one, which counts as a value in any form."""
    found = list(_boxes(text))
    for cue in _ANSWER_CUES:
        for at in _places(text, cue):
            verb = _VERB.match(text, at + len(cue))
            if verb and (statement := _value_at(text, at - 1, verb.end(), answer)):
                found.append(statement)
    return sorted(statement for statement in found if _is_asserted(text, statement.wording))


def checks(text: str) -> list[int]:
    """Where the trace says that it will check its work."""
    return sorted(
        at
        for cue in _CHECK_CUES
        for at in _places(text, cue)
        if _CHECK.search(text, max(0, at - 40), at + len(cue) + 1)
    )


def sentence_around(text: str, span: Span) -> Span:
    earliest = max(0, span.start - _REACH)
    before = _THROUGH_LAST_END.match(text, earliest, span.start)
    after = _SENTENCE_END.search(text, span.end, span.end + _REACH)
    return Span(before.end() if before else earliest, after.end() if after else span.end)


def _places(text: str, cue: str) -> Iterator[int]:
    at = text.find(cue, 1)
    while at > 0:
        yield at
        at = text.find(cue, at + len(cue))


def _boxes(text: str) -> Iterator[Statement]:
    at = text.find("\\boxed")
    while at >= 0:
        following = text.find("\\boxed", at + 1)
        box = last_box(text, min(at + 2 * _REACH, len(text) if following < 0 else following))
        if box and box.inside and not is_part_of_formula(text, box):
            start = text.index(box.inside, at + len("\\boxed"))
            yield Statement(Span(start, start + len(box.inside)), Span(box.start, box.end))
        at = following


def _value_at(text: str, cue: int, start: int, answer: str | None) -> Statement | None:
    if answer and text.startswith(answer, start) and _SENTENCE_END.match(text, start + len(answer)):
        end = start + len(answer)
        return Statement(Span(start, end), Span(cue, end))
    value = _VALUE.match(text, start, start + _REACH)
    if value is None or "\\boxed" in value[0] or _RUNS_ON.match(text, value.end()):
        return None
    return Statement(Span(*value.span(value.lastgroup or 0)), Span(cue, value.end()))


def _is_asserted(text: str, wording: Span) -> bool:
    start, end = sentence_around(text, wording)
    return text[end - 1] not in "?？" and not _NOT_ASSERTED.search(text, start, wording.start)
