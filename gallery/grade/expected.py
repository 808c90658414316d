"""Reads an expected answer, which may be a worked solution or come with remarks."""

import re
from functools import lru_cache
from typing import NamedTuple

from gallery.grade.choices import read_choice, read_phrase
from gallery.grade.values.kinds import Value
from gallery.grade.values.notation import LONGEST, plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.vocabulary import APPROXIMATE, WORD
from gallery.parse.answer.boxed import boxed_answer, last_box

_FINAL_LINE = re.compile(r"(?:^|\s)#### ?((?:[^\n#]|(?<=\w)#){1,200})\Z")
_REMARK = re.compile(
    rf"\.? \((?=.*{WORD})|[,;] not |; (?=[a-z]{{2}})|(?<!\b[A-Z][a-z])(?<!\b[A-Z])\. (?=[A-Z(])| — "
)
_STATED = re.compile(r"(?:the )?(?:final |correct )?answer(?: is|:):? ", re.I)
# A remark with one of these allows answers other than the one that it follows.
_LENIENT = re.compile(
    r"\b(?:or|also|any\w*|accept\w*|either|depend\w*|if|estimate|roughly|about|approx\w*|within"
    r"|tolerance|range|e\.g|example|such as|and)\b|±|\b2\. ",
    re.I,
)


class Expected(NamedTuple):
    text: str
    """In plain notation, without remarks."""
    value: Value | None = None
    rounded: Value | None = None
    """The 0.171 of "37/216 ≈ 0.171"."""
    choice: str | None = None
    phrase: str | None = None
    lenient: bool = False
    """It is an estimate or an example, so an answer that differs may still be right."""


def short_expected(expected: str) -> str:
    """The final value of a worked solution, in its own characters; any other text unchanged."""
    if "####" in expected and (final := _FINAL_LINE.search(expected.rstrip()[-250:])):
        return final[1].strip() or expected
    box = last_box(expected, len(expected))
    return boxed_answer(expected, box) if box and box.inside else expected


@lru_cache(maxsize=256)
def read_expected(expected: str) -> Expected:
    short = short_expected(expected).strip()
    if len(short) > LONGEST:
        return Expected(short)
    text = plain_notation(short).removesuffix(" .")
    if stated := _STATED.match(text):
        text = text[stated.end() :]
    if choice := read_choice(text):
        return Expected(text, read_value(choice[1] or text), choice=choice[0])
    remark = _REMARK.search(text)
    head, rest = (text[: remark.start()], text[remark.end() :]) if remark else (text, "")
    estimate = APPROXIMATE.match(head)
    head = head[estimate.end() :] if estimate else head
    exact, sign, rounded = head.partition("≈")
    only_rounded = bool(sign) and exact.strip().isalpha()
    lenient = bool(estimate or only_rounded or _LENIENT.search(rest))
    phrase = read_phrase(head)
    value = read_value(head)
    if value is None and phrase is None:
        return Expected(text)
    return Expected(head, value, read_value(rounded), None, phrase, lenient)
