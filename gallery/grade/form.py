"""Checks how a right value is written, for problems where that is the task."""

import math
import re
from collections import Counter

from gallery.grade.prose import numerals
from gallery.grade.task import asks, question
from gallery.grade.values.arithmetic import NUMERAL, evaluate
from gallery.grade.values.vocabulary import DIGIT

ARITHMETIC = re.compile(r"(?=.*[\d)] ?[-+*] ?[\d(])[-+*/()\d ]+")
_SIDES = re.compile(r" ?[=≈] ?| (?:is|are):? ")
_PLAIN = re.compile(rf"[-+$ ]*(?:{NUMERAL})(?: [^\W\d]{{2}}\D*)?")
_FRACTION = re.compile(
    r"\\frac ?(?:\{ ?(-?\d+) ?\}|(\d)) ?(?:\{ ?(\d+) ?\}|(\d))|(\d+) ?[/:] ?(\d+)"
)
_POWER = re.compile(r"(\d+)(?:\^\{?(\d\d?)\}?)?")
_PRODUCT = re.compile(rf"{_POWER.pattern}(?: ?\* ?{_POWER.pattern})*")
_NOTATION = re.compile(r"[/\\^*√+]|(?<![a-zA-Z])[a-z] ?-|- ?\d*[a-z]\b")
_SUM_IN_BRACKETS = re.compile(r"\([^()]*?[\w}] ?[-+]")
_NAMED = re.compile(r"([^\W\d_](?:_\{?\w\}?)?) ?[=<>≤≥∈]")
_LISTED_NUMBERS = re.compile(r"\d+(?:(?:,? and |, ?| )(?:[A-Z]\d=)?\d+){2,}")


def has_right_form(text: str, expected: str, problem: str) -> bool | None:
    """Both texts are in plain notation, and have the same value."""
    if names_in(text) and names_in(expected) not in ([], names_in(text)):
        return None  # The lines x = 3 and y = 3 differ.
    if asks(problem, "spelling") and bool(DIGIT.search(text)) != bool(DIGIT.search(expected)):
        return None
    sides = [_slashed(side) for side in _SIDES.split(text)]
    last, wanted = sides[-1], _slashed(_SIDES.split(expected.partition("≈")[0].strip())[-1])
    if not wanted.isdigit() and (factors := _factors(wanted)):
        if factors in map(_factors, sides):
            return True
        if asks(problem, "prime factors"):
            return False if _factors(last) else None
    working = next(filter(ARITHMETIC.fullmatch, sides), "")
    if ARITHMETIC.fullmatch(wanted) or (working and asks(problem, "expression")):
        uses_them = _uses_the_given_numbers(working, wanted, problem)
        return (uses_them and evaluate(working) == evaluate(wanted)) or None
    if problem and ARITHMETIC.fullmatch(last):
        return None  # The sum has been left undone.
    if _shape(last) == _shape(wanted):
        return True
    if _PLAIN.fullmatch(last) and _PLAIN.fullmatch(wanted):
        return not asks(problem, "version") or None  # As versions, 1.10 and 1.1 differ.
    return _may_differ(last, problem) or None


def names_in(text: str) -> list[str]:
    """The unknowns that `text` gives a value or a bound."""
    return sorted(set(_NAMED.findall(text)))


def _may_differ(text: str, problem: str) -> bool:
    """Whether the problem leaves the form open, and `text` does not just hand its question back."""
    if asks(problem, "form"):
        return False
    terms = re.fullmatch(r"-? ?(?:\d+ +)?(\d+)/(\d+)", text)
    is_lowest = terms and math.gcd(int(terms[1]), int(terms[2])) == 1 < int(terms[2])
    if not problem or is_lowest or not _NOTATION.search(text):
        return True
    # In another language, the problem may ask for a form in words that are not known here.
    is_open = asks(problem, "english") and not asks(problem, "simplest")
    return is_open and _squashed(text) not in _squashed(question(problem))


def _slashed(text: str) -> str:
    """Write each fraction of two integers with a slash, so that `\\frac12` holds two numbers."""
    return _FRACTION.sub(lambda terms: " {}/{}".format(*filter(None, terms.groups())), text).strip()


def _squashed(text: str) -> str:
    return re.sub(r"[\s{}$]|\\left|\\right", "", _slashed(text.replace("dfrac", "frac")))


def _shape(text: str) -> tuple[list[str], int]:
    return sorted(numerals(text)), len(_SUM_IN_BRACKETS.findall(text))


def _factors(text: str) -> list[str]:
    """The numbers in a product, with each power written out."""
    powers = _POWER.findall(text) if _PRODUCT.fullmatch(text) else []
    return sorted(base for base, times in powers for _ in range(int(times or 1)))


def _uses_the_given_numbers(working: str, wanted: str, problem: str) -> bool:
    lists = [wanted] if ARITHMETIC.fullmatch(wanted) else _LISTED_NUMBERS.findall(question(problem))
    used, given = (Counter(re.findall(r"\b\d+", one)) for one in (working, "".join(lists[-1:])))
    return used <= given if asks(problem, "reuse") else used == given
