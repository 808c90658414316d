"""The built-in checker. True and False are certain; None leaves the sample ungraded."""

import re
from functools import lru_cache

from gallery.grade.choices import read_choice, same_choice, same_option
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

_INTEGER = re.compile(r"(-?)(?:0(?=\d))*+(\d++)", re.ASCII)
_LONGEST_PADDED = 3
"""Contests pad their answers to three digits. A longer run with a leading zero is a string."""


@lru_cache(maxsize=256)
def compare(value: str, other: str, problem: str = "") -> bool | None:
    """Whether `value` is surely the same as `other`, which is an answer or the expected one.

    Cached, because the samples of a problem often give the same answer.
    """
    if value == other.strip():
        return True
    given, wanted = _INTEGER.fullmatch(value), _INTEGER.fullmatch(other)
    if given and wanted:
        return _same_integer(given, wanted, problem)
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


def _same_integer(given: re.Match[str], wanted: re.Match[str], problem: str) -> bool | None:
    if given[2] != wanted[2] or (given[1] != wanted[1] and given[2] != "0"):
        is_open = asks(problem, "many answers") or _may_be_a_position(wanted[0], problem)
        return None if is_open else False
    is_padded = max(len(given[0]), len(wanted[0])) <= _LONGEST_PADDED
    return (is_padded and not asks(problem, "digit string")) or None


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
        result = same_choice(text, expected.text, problem)
        has_wording = len(expected.text) > len("(A)") and not read_choice(text)
        if result is not None or not (has_wording and expected.value):
            return result
    elif _may_be_a_position(expected.text, problem):
        return None  # The expected digit may be an option's position or its wording.
    elif options(problem) and (result := same_option(text, expected.text, problem)) is not None:
        return result
    if expected.kind == "word":
        return same_phrase(text, expected.text, problem)
    if expected.kind == "text":
        return same_text(text, expected.text, problem)
    given, wanted = _INTEGER.fullmatch(text), _INTEGER.fullmatch(expected.text)
    if given and wanted:
        return _same_integer(given, wanted, problem)
    if answer.count("\\boxed") > 1 and read_value(text) is None:
        return None  # Nothing says which box is meant for the expected answer.
    return same_value(answer, expected, problem)
