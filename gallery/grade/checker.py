"""The built-in checker. True and False are certain; None leaves the sample ungraded."""

import re
from decimal import Decimal
from functools import lru_cache

from gallery.grade.choices import same_choice, same_option
from gallery.grade.expected import Expected, read_expected
from gallery.grade.form import ARITHMETIC
from gallery.grade.grids import same_grid
from gallery.grade.literals import read_literal, same_literal
from gallery.grade.mathematics import same_value
from gallery.grade.task import asks, options
from gallery.grade.values.kinds import Group, Quantity
from gallery.grade.values.notation import LONGEST, plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.vocabulary import yes_or_no
from gallery.grade.words import same_letters, same_phrase, same_text

_INTEGER = re.compile(r"-?[0-9]++")
_LONGEST_PADDED = 3
"""Contests pad their answers to three digits. A longer run with a leading zero is a string."""


@lru_cache(maxsize=256)
def compare(value: str, other: str, problem: str = "") -> bool | None:
    """Whether `value` is surely the same as `other`, which is an answer or the expected one.

    Cached, because the samples of a problem often give the same answer.
    """
    if value == other.strip():
        return True
    if _INTEGER.fullmatch(value) and _INTEGER.fullmatch(other):
        return _same_integer(value, other, problem)
    expected = read_expected(other, problem)
    result = value == expected.text or _same(value, expected, problem)
    return None if result is False and allows_others(expected, problem) else result


def allows_others(expected: Expected, problem: str) -> bool:
    """Whether an answer that differs from the expected one may be right as well."""
    if expected.lenient:
        return True
    if expected.kind == "choice" or yes_or_no(expected.text.casefold()) in ("yes", "no"):
        return False
    if isinstance(expected.value, Quantity) and asks(problem, "expression"):
        return False  # Every right expression has the same value.
    is_list = expected.kind in ("literal", "grid") or isinstance(expected.value, Group)
    is_route = is_list and asks(problem, "moves") and not asks(problem, "code")
    return (is_route or asks(problem, "many answers")) and not options(problem)


def _may_be_a_position(expected: str, problem: str) -> bool:
    count = len(options(problem))
    return count > 0 and expected in map(str, range(count + 1))


def _same_integer(given: str, wanted: str, problem: str) -> bool | None:
    if Decimal(given) != Decimal(wanted):
        is_open = asks(problem, "many answers") or _may_be_a_position(wanted, problem)
        return None if is_open else False
    is_padded = max(len(given), len(wanted)) <= _LONGEST_PADDED
    return (is_padded and not asks(problem, "digit string") and not asks(problem, "code")) or None


def _same(answer: str, expected: Expected, problem: str) -> bool | None:
    if expected.constant:
        # A problem about code may still get a number or a truth value in words or in LaTeX.
        is_scalar = isinstance(expected.constant.value, int | float)
        if is_scalar and not read_literal(answer) and not ARITHMETIC.fullmatch(answer):
            return compare(answer, expected.text)
        return same_literal(answer, expected.constant, problem)
    if expected.kind == "grid":
        return same_grid(answer, expected.text, problem)
    if len(answer) > LONGEST or len(expected.text) > LONGEST:
        return answer.split() == expected.text.split() or None
    if expected.kind == "letters":
        return same_letters(answer, expected.text, problem)
    return _same_in_plain_notation(answer, expected, problem)


def _same_in_plain_notation(answer: str, expected: Expected, problem: str) -> bool | None:
    text = plain_notation(answer)
    if text and text == expected.text:
        return True
    if expected.kind == "choice":
        return same_choice(text, expected.text, problem)
    if _may_be_a_position(expected.text, problem):
        return None  # The expected digit may be an option's position or its wording.
    if options(problem) and (result := same_option(text, expected.text, problem)) is not None:
        return result
    if expected.kind != "value":
        return (same_phrase if expected.kind == "word" else same_text)(text, expected.text, problem)
    if _INTEGER.fullmatch(text) and _INTEGER.fullmatch(expected.text):
        return _same_integer(text, expected.text, problem)
    if answer.count("\\boxed") > 1 and read_value(text) is None:
        return None  # Nothing says which box is meant for the expected answer.
    return same_value(answer, expected, problem)
