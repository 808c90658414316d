"""Checks an answer whose expected value is a number or a formula, alone or in a sentence."""

import math
import re
from fractions import Fraction
from functools import partial

from gallery.grade.choices import names_another_option, read_choice
from gallery.grade.expected import Expected
from gallery.grade.form import has_right_form
from gallery.grade.prose import check_sentence, mentions_any
from gallery.grade.task import Cue, asks, precision, question
from gallery.grade.values.arithmetic import magnitude
from gallery.grade.values.compare import any_of, same
from gallery.grade.values.kinds import Equation, Group, Quantity, Symbol, Value
from gallery.grade.values.notation import LONGEST, continental, plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.units import PERCENT, is_physical
from gallery.grade.values.vocabulary import APPROXIMATE, CONTINENTAL, WORD

_CONTRAST = re.compile(r"(?<=[\d})%])(?:, | \()not \$?[\d./%]+\)?$")
_HAS_WORD = re.compile(WORD)
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_NAMED_SUM = re.compile(r"^[a-z](?: ?\+ ?[a-z])+ ?= ?(?=\d+$)")
_ROUND_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d\d0(?![.,]?\d)")
_IMPLIED_SCALES: list[tuple[float, Cue]] = [
    (100, "percent"),
    (180 / math.pi, "angle"),
    (1e3, "millions"),
    (1e6, "millions"),
    (1e9, "millions"),
]
_SPACE_IN_FORMULA = re.compile(r"(?<!\d) | (?![\d.])")


def same_value(answer: str, expected: Expected, problem: str) -> bool | None:
    text = _CONTRAST.sub("", plain_notation(answer))
    if _SPACE_IN_FORMULA.sub("", text) == _SPACE_IN_FORMULA.sub("", expected.text):
        return True
    if expected.text.isdigit():
        text = _NAMED_SUM.sub("", text)
    choice = read_choice(text)
    if choice and choice[1] and not _has_variables(expected.value):
        if names_another_option(*choice, problem):
            return None
        text = choice[1]
    emphasised = _BOLD.findall(answer)
    result = _check(text, emphasised, expected, problem)
    if (swapped := continental(text)) == text:
        return result
    is_continental = CONTINENTAL.search(f"{text} {problem[:LONGEST]}")
    if result and not is_continental:
        return True
    other = _check(swapped, emphasised, expected, continental(question(problem)))
    if is_continental:
        # Models mix both conventions, but "70,000" and "70.000" are never 70.
        thousands = _ROUND_THOUSANDS.search(text)
        return (result if thousands[1] == "," else other) if thousands else result or other
    return None if other else result


def is_mentioned(expected: Expected, text: str) -> bool:
    return mentions_any(text[-LONGEST:], partial(_matches, expected=expected))


def _check(text: str, emphasised: list[str], expected: Expected, problem: str) -> bool | None:
    estimate = APPROXIMATE.match(text)
    value = read_value(text[estimate.end() :] if estimate else text)
    has_words = _HAS_WORD.search(text)
    matches = partial(
        _matches_as_asked, expected=expected, problem=problem, in_words=bool(has_words)
    )
    if value is None or (_has_variables(value) and not _has_variables(expected.value)):
        result = (
            None if value and not has_words else check_sentence(text, emphasised, problem, matches)
        )
    else:
        result = matches(value)
    is_formula = _has_variables(expected.value) or isinstance(expected.value, Equation)
    return result and has_right_form(text, expected.text, problem, is_formula)


def _matches(value: Value, expected: Expected) -> bool | None:
    readings = [one for one in (expected.value, expected.rounded) if one is not None]
    return any_of(same(value, reading) for reading in readings) if readings else None


def _matches_as_asked(
    value: Value, expected: Expected, problem: str, in_words: bool
) -> bool | None:
    """Whether the values are equal, and what the problem adds to that."""
    result, wanted = _matches(value, expected), expected.value
    if isinstance(value, Group) and isinstance(wanted, Group):
        if {value.kind, wanted.kind} == {"()", "[]"} and asks(problem, "vector"):
            return same(value._replace(kind=wanted.kind), wanted) and None
        return result and _is_in_order(value, wanted, problem)
    if isinstance(value, Symbol) and value.kind == "base" and isinstance(wanted, Quantity):
        return result if value.base == 10 or asks(problem, "base") else None
    if not isinstance(value, Quantity):
        return result
    if result is None:
        return _is_rounded_as_asked(value, wanted, problem) or None
    if not result:
        return None if _may_mean_the_same(value, expected, problem, in_words) else False
    if value.unit == PERCENT and "%" not in expected.text and 0 < magnitude(value.values[0]) < 1:
        # 0.5% is not 0.5, unless the problem asks for a percentage.
        return not _matches(value._replace(unit=None), expected) or asks(problem, "percent") or None
    return True


def _may_mean_the_same(value: Quantity, expected: Expected, problem: str, in_words: bool) -> bool:
    """Whether a convention may explain why the number is not the expected one."""
    if not isinstance(wanted := expected.value, Quantity) or value.variables:
        return False
    if not all(1e-99 < magnitude(one.values[0]) < 1e99 for one in (value, wanted)):
        return False
    ratio = value.values[0] / wanted.values[0]
    # Words can carry the sign, as in "a loss of $10", and physics leaves it to the writer.
    if ratio == -1:
        return in_words or bool(value.unit and is_physical(value.unit))
    if value.has_decimals and magnitude(ratio - 1) * 50 < 1 and asks(problem, "science"):
        return True
    return any(
        magnitude(size / factor - 1) < 1e-4 and asks(problem, cue)
        for size in (ratio, 1 / ratio)
        for factor, cue in _IMPLIED_SCALES
    )


def _is_in_order(value: Group, wanted: Group, problem: str) -> bool | None:
    """A bare list may be a set of solutions or a sequence, and only the problem tells which."""
    kinds = {value.kind, wanted.kind}
    if not kinds <= {"list", "and"} or all(map(same, value.items, wanted.items)):
        return True
    if asks(problem, "sorted"):
        return False
    return (("and" in kinds or asks(problem, "unordered")) and not asks(problem, "ordered")) or None


def _is_rounded_as_asked(value: Quantity, wanted: Value | None, problem: str) -> bool:
    if not isinstance(wanted, Quantity) or wanted.variables or value.step is None:
        return False
    exact, rounding = wanted.values[0], precision(problem)
    if rounding is None or exact.imag or not 1e-300 < magnitude(exact) < 1e300:
        return False
    rounded = Fraction(format(float(exact.real), rounding))
    return same(value, wanted._replace(values=(rounded,))) is True


def _has_variables(value: Value | None) -> bool:
    return isinstance(value, Quantity) and bool(value.variables)
