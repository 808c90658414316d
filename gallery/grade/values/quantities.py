"""Reads a number or an expression together with its unit."""

import re
from fractions import Fraction

from gallery.grade.values.arithmetic import NAMES, NUMERAL, evaluate
from gallery.grade.values.kinds import Quantity
from gallery.grade.values.units import is_unit, read_unit, split_unit
from gallery.grade.values.vocabulary import CHANGES_A_NUMBER, NUMBER_WORD, UNSURE, in_digits

_CURRENCY = re.compile(r"(-?) ?(?:US ?)?([$€£¥]) ?")
_ORDINAL = re.compile(r"(?<=\d)(?:\^\{? ?)?(?:st|nd|rd|th)\b\}?")
_UNIT_START = re.compile(
    r"[%°$€£¥¢\u0400-\u1fff\u3040-\ud7ff]|(?<=\d )[μΩ]|(?<![\\a-zA-Z])[a-zA-ZÄÖÜ][a-zäöüßA-Z]*"
)
_UNIT_WORDS = re.compile(
    r"(?:[%°$€£¥¢/.'* \u0900-\u0e7f-]|[^\W\d_]|\^\{? ?-?[123]\}?|(?<=/)\(|\)$)+"
)
_DIGITS = re.compile(
    rf"[-+]? ?({NUMERAL})(?: ?\* ?10\^\{{?(-?\d{{1,3}})\}}?|[eE]([-+]?\d{{1,3}}))?"
)
_SPAN = re.compile(r"(\d+(?:\.\d+)?) ?- ?(\d+(?:\.\d+)?)")


def read_quantity(text: str) -> Quantity | None:
    if NUMBER_WORD.fullmatch(text):
        text = in_digits(text)
    currency = _CURRENCY.match(text)
    if currency:
        text = currency[1] + text[currency.end() :]
    number, words = _number_and_words(_ORDINAL.sub("", text))
    evaluated = evaluate(number) if not words or _is_unit_phrase(words) else None
    if evaluated is None or _is_span(number):
        return None
    unit, rest = split_unit(words)
    if unit and unit.dimension == "scale":
        # "$5 million" and "5 million dollars" count the same thing.
        rest = str(read_unit(currency[2] if currency else rest) or rest)
    elif currency:
        unit, rest = read_unit(currency[2]), "" if unit == read_unit(currency[2]) else words
    if evaluated.variables and rest:
        return None  # "n even" is a claim.
    return Quantity(*evaluated, unit, _last_place(number), rest.removesuffix("s"), "." in number)


def _is_span(number: str) -> bool:
    """Whether this is "3-4", which is more likely a range than a subtraction."""
    span = _SPAN.fullmatch(number)
    return span is not None and float(span[1]) < float(span[2])


def _number_and_words(text: str) -> tuple[str, str]:
    for word in _UNIT_START.finditer(text, 1):
        name, spaced = word[0], text[word.start() - 1] == " "
        if name in NAMES:
            continue
        if len(name) == 1 and name.isascii() and name.isalpha():
            starts = spaced and is_unit(name) and bool(_DIGITS.fullmatch(text, 0, word.start() - 1))
        elif len(name) == 2 and name.isascii():
            starts = name == "US" or (
                is_unit(name) and (spaced or text[word.start() - 1].isdigit())
            )
        else:
            starts = not name.isascii() or is_unit(name) or len(name) > (2 if spaced else 3)
        if starts:
            return text[: word.start()].strip().removesuffix("-"), text[word.start() :]
    return text, ""


def _is_unit_phrase(words: str) -> bool:
    if not _UNIT_WORDS.fullmatch(words) or words.count(" ") > 3 or len(words) > 40:
        return False
    return not UNSURE.search(words) and not CHANGES_A_NUMBER.search(words)


def _last_place(number: str) -> Fraction | None:
    digits = _DIGITS.fullmatch(number)
    if digits is None:
        return None
    return Fraction(10) ** (int(digits[2] or digits[3] or 0) - len(digits[1].partition(".")[2]))
