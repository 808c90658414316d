"""Reads an expected answer, and decides from it and the problem what kind of thing is compared."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from gallery.grade.notation import APPROXIMATE, LONGEST, WORD, plain_notation, rivals
from gallery.grade.read import Value, read_value
from gallery.grade.task import asks, options, question
from gallery.grade.text import (
    Constant,
    chosen_letters,
    expected_literal,
    is_grid,
    read_choice,
    read_phrase,
)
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


# A list of expected answers is kept as one text, which is also what readers see.

_ANY, _ALL, _EITHER = "Any of: ", "All of: ", "One or all of: "
_QUOTED = re.compile(r'"(?:[^"\\]|\\["\\])*"')
_ITEM = re.compile(rf"{_QUOTED.pattern}(?=; |\Z)|(?=[^ ;])[^;]+")
_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:choose|select|pick|mark|which) (?:the )?(?:all|every|both|two|three|four|[2-4])(?![\w-])"
    r"|\ball that apply|多选|多项选择",
    re.I,
)


class Key(NamedTuple):
    """Both are empty unless several answers are listed."""

    accepted: tuple[str, ...] = ()
    letters: frozenset[str] = frozenset()
    """The listed answers are these of the problem's own choices."""
    needs_all: bool = False


def listed(answers: Sequence[str]) -> str:
    quoted = (
        '"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", one)) if ";" in one or one[0] == '"' else one
        for one in answers
    )
    return _ANY + "; ".join(quoted)


def as_the_problem_means(expected: str, problem: str) -> str:
    """A list of choices is not called "any of" them unless that is known."""
    key = read_key(expected, problem)
    label = _ALL if key.needs_all else _EITHER
    return label + expected.partition(": ")[2] if key.letters else expected


@lru_cache(maxsize=256)
def read_key(expected: str, problem: str) -> Key:
    if not expected.startswith((_ANY, _ALL, _EITHER)):
        return Key()
    items = [
        json.loads(one, strict=False) if _QUOTED.fullmatch(one) else one
        for one in _ITEM.findall(expected.partition(": ")[2])
    ]
    chosen = [chosen_letters(plain_notation(one), problem) for one in items]
    letters = frozenset[str]().union(*chosen)
    if len(letters) > 1 and all(len(one) == 1 for one in chosen):
        needs_all = expected.startswith(_ALL) or _ASKS_FOR_SEVERAL.search(question(problem))
        return Key((), letters, bool(needs_all))
    return Key(tuple(items) if len(items) > 1 and not expected.startswith(_ALL) else ())


def short_expected(expected: str) -> str:
    """The final value of a worked solution, in its own characters; any other text unchanged."""
    if expected.startswith(_ANY):
        return expected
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
