"""Checks how a right value is written, for problems where that is the task."""

import math
import re
from collections import Counter

from gallery.grade.prose import numerals
from gallery.grade.task import asks, question
from gallery.grade.values.arithmetic import NUMERAL, evaluate

ARITHMETIC = re.compile(r"(?=.*[\d)] ?[-+*] ?[\d(])[-+*/()\d ]+")
_SIDES = re.compile(r" ?[=≈] ?| (?:is|are):? ")
_PLAIN = re.compile(rf"[-+$ ]*(?:{NUMERAL})(?: [^\W\d]{{2}}\D*)?")
_SCIENTIFIC = re.compile(r"-?[1-9](?:\.\d+)?(?:e[-+]?\d+| ?\* ?10\^\{?-?\d+\}?)")
_FRACTION = re.compile(
    r"\\frac ?(?:\{ ?(-?\d+) ?\}|(\d)) ?(?:\{ ?(\d+) ?\}|(\d))|(\d+) ?[/:] ?(\d+)"
)
_POWERS = re.compile(r"\d{1,9}(?:\^\{?\d+\}?)?(?: ?[*x] ?\d{1,9}(?:\^\{?\d+\}?)?)*")
_SUM_IN_BRACKETS = re.compile(r"\([^()]*?[\w}] ?[-+]")
_NAMED = re.compile(r"([^\W\d_](?:_\{?\w\}?)?) ?[=<>≤≥∈]")
_LISTED_NUMBERS = re.compile(r"\d+(?:(?:,? and |, ?| )\d+){2,}")


def has_right_form(text: str, expected: str, problem: str, is_formula: bool) -> bool | None:
    """Both texts are in plain notation, and have the same value."""
    names = names_in(text), names_in(expected)
    if all(names) and names[0] != names[1]:
        return None  # The lines x = 3 and y = 3 differ.
    sides = _SIDES.split(text)
    last, wanted = (
        _digits_apart(sides[-1]),
        _digits_apart(_SIDES.split(expected.partition("≈")[0].strip())[-1]),
    )
    if _POWERS.fullmatch(wanted) and not wanted.isdigit() and _is_factorised(wanted):
        if any(_POWERS.fullmatch(side) and _is_factorised(side) for side in sides):
            return True
        if asks(problem, "prime factors"):
            return False if _POWERS.fullmatch(last) else None
    working = next(filter(ARITHMETIC.fullmatch, sides), "")
    if ARITHMETIC.fullmatch(wanted):
        uses_them = _numbers(working) == _numbers(wanted)
        return (uses_them and evaluate(working) == evaluate(wanted)) or None
    if working and asks(problem, "expression"):
        uses_them = _uses_the_given_numbers(working, problem)
        return (uses_them and evaluate(working) == evaluate(wanted)) or None
    if problem and ARITHMETIC.fullmatch(last):
        return None  # The sum has been left undone.
    if is_formula:
        shapes = {len(_SUM_IN_BRACKETS.findall(one)) for one in (text, expected)}
        is_alike = len(shapes) == 1 and _numbers(text) == _numbers(expected)
    else:
        notations = (_PLAIN, _SCIENTIFIC)
        is_alike = _numbers(last) == _numbers(wanted) or any(
            notation.fullmatch(last) and notation.fullmatch(wanted) for notation in notations
        )
    return is_alike or _may_differ(last, problem) or None


def _may_differ(text: str, problem: str) -> bool:
    """Whether the problem leaves the form open, and `text` does not just hand its question back."""
    if asks(problem, "form"):
        return False
    if _PLAIN.fullmatch(text) or _is_in_lowest_terms(text):
        return True
    return not asks(problem, "simplest") and _squashed(text) not in _squashed(question(problem))


def names_in(text: str) -> list[str]:
    """The unknowns that `text` gives a value or a bound."""
    return sorted(set(_NAMED.findall(text)))


def _digits_apart(text: str) -> str:
    """Write each fraction of two integers with a slash, so that `\\frac12` holds two numbers."""
    return _FRACTION.sub(lambda terms: " {}/{}".format(*filter(None, terms.groups())), text).strip()


def _numbers(text: str) -> Counter[str]:
    return Counter(numerals(_digits_apart(text)))


def _squashed(text: str) -> str:
    return re.sub(r"[\s{}$]|\\left|\\right", "", _digits_apart(text.replace("dfrac", "frac")))


def _is_factorised(product: str) -> bool:
    bases = map(int, re.findall(r"(?<![\d^{])\d+", product))
    return all(n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1)) for n in bases)


def _is_in_lowest_terms(text: str) -> bool:
    terms = re.fullmatch(r"-? ?(?:\d+ +)?(\d+)/(\d+)", text)
    return terms is not None and math.gcd(int(terms[1]), int(terms[2])) == 1 < int(terms[2])


def _uses_the_given_numbers(working: str, problem: str) -> bool:
    lists = _LISTED_NUMBERS.findall(re.sub(r"\b[A-Za-z]\d=", "", question(problem)))
    used, given = _numbers(working), Counter(re.findall(r"\d+", lists[-1] if lists else ""))
    return used <= given if asks(problem, "reuse") else used == given
