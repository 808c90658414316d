"""Reads an expected answer, and decides from it and the problem what kind of thing is compared."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from gallery.grade.notation import APPROXIMATE, LONGEST, WORD, plain_notation, rivals
from gallery.grade.read import Value, read_value
from gallery.grade.task import asks, options
from gallery.grade.text import Constant, expected_literal, is_grid, read_choice, read_phrase
from gallery.parse.stated import boxed_answer, last_box

_FINAL_LINE = re.compile(r"(?:^|\s)#### ?((?:[^\n#]|(?<=\w)#){1,200})\Z")
_REMARK = re.compile(
    rf"\.? \((?=.*{WORD}.*\)$|[^)]*\)[.;] )|[,;] not "
    r"|(?:; (?=[a-z]{2})|(?<!\b[A-Z][a-z])(?<!\b[A-Z])\. (?=[A-Z(])| — )(?=(?:[^ ;]+ ){2}|\()"
)
_LETTERS = re.compile(r"(?=.*[a-zA-Z])[a-zA-Z\d, ]+")
# A family of solutions can be written in many ways.
_FAMILY = re.compile(r"[kn] ?π|π ?[kn]\b|[cC]_\{?\d|C ?e\^")
_STATED = re.compile(r"^(?:the )?(?:final |correct )?answer(?: is|:):? ", re.I)
# A remark with one of these allows answers other than the one that it follows.
_LENIENT = re.compile(
    r"\b(?:or|also|any\w*|accept\w*|either|depend\w*|if|estimate|roughly|about|approx\w*|within"
    r"|tolerance|range|e\.g|example|such as|and)\b|±|\b2\. ",
    re.I,
)


ExpectedKind = Literal["value", "choice", "word", "letters", "literal", "grid", "text"]


class Expected(NamedTuple):
    kind: ExpectedKind
    text: str
    """Without remarks. Letters, literals and grids are as written; the rest is plain notation."""
    value: Value | None = None
    rounded: Value | None = None
    """The 0.171 of "37/216 ≈ 0.171"."""
    constant: Constant | None = None
    lenient: bool = False
    """It is an estimate or an example, so an answer that differs may still be right."""


def short_expected(expected: str) -> str:
    """The final value of a worked solution, in its own characters; any other text unchanged."""
    if "####" in expected and (final := _FINAL_LINE.search(expected.rstrip()[-250:])):
        return final[1].strip() or expected
    box = last_box(expected, len(expected))
    return boxed_answer(expected, box) if box and box.inside else expected


@lru_cache(maxsize=256)
def read_expected(expected: str, problem: str = "") -> Expected:
    short = short_expected(expected).strip()
    if constant := expected_literal(short, problem):
        return Expected("literal", short, constant=constant)
    if is_grid(short):
        return Expected("grid", short)
    read = _read(short, problem) if len(short) <= LONGEST else Expected("text", short)
    is_spelled = (
        (read.kind in ("word", "text") or _LETTERS.fullmatch(short))
        and not (read.kind == "choice" or "\\" in short or rivals(read.text.casefold()))
        and asks(problem, "exact letters")
    )
    return Expected("letters", short) if is_spelled and not options(problem) else read


def _read(short: str, problem: str) -> Expected:
    text = _STATED.sub("", plain_notation(short).removesuffix(" ."))
    if len(text) == 1 and text.upper() in options(problem):
        text = text.upper()
    if choice := read_choice(text):
        return Expected("choice", text, read_value(choice[1] or text))
    remark = _REMARK.search(text)
    head, rest = (text[: remark.start()], text[remark.end() :]) if remark else (text, "")
    estimate = APPROXIMATE.match(head)
    head = head[estimate.end() :] if estimate else head
    exact, sign, rounded = head.partition("≈")
    only_rounded = bool(sign) and exact.strip().isalpha()
    lenient = bool(estimate or only_rounded or _LENIENT.search(rest) or _FAMILY.search(head))
    if value := read_value(head):
        return Expected("value", head, value, read_value(rounded), lenient=lenient)
    if phrase := read_phrase(head):
        return Expected("word", phrase, lenient=lenient)
    return Expected("text", text)
