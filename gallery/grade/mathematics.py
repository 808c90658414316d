"""Checks an answer whose expected value is a number or a formula, alone or in a sentence."""

import math
import re
from functools import partial

from gallery.grade.choices import names_another_option, read_choice
from gallery.grade.expected import Expected
from gallery.grade.form import has_right_form
from gallery.grade.prose import check_sentence, mentions_any, numerals
from gallery.grade.task import Cue, asks, question, units_asked
from gallery.grade.values.arithmetic import magnitude
from gallery.grade.values.compare import any_of, same
from gallery.grade.values.kinds import Group, Quantity, Symbol, Value
from gallery.grade.values.notation import LONGEST, continental, plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.units import DOZEN, PERCENT, Unit, are_alike, is_physical
from gallery.grade.values.vocabulary import APPROXIMATE, CONTINENTAL, WORD

_HAS_WORD = re.compile(WORD)
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_NAMED_SUM = re.compile(r"^[a-z](?: ?\+ ?[a-z])+ ?= ?(?=\d+$)")
_ROUND_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d\d0(?![.,]?\d)")
_SCALES: dict[float, Cue] = {100: "percent", 180 / math.pi: "angle"}
_SCALES |= dict.fromkeys((1e3, 1e6, 1e9), "millions")
_IN_X = re.compile(r"[-+*/()\d. x]+")
_SPACE_IN_FORMULA = re.compile(r"(?<!\d) | (?![\d.])")


def same_value(answer: str, expected: Expected, problem: str) -> bool | None:
    text = plain_notation(answer)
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
    in_words = bool(_HAS_WORD.search(text))
    matches = partial(_matches_as_asked, expected=expected, problem=problem, in_words=in_words)
    if value and (_has_variables(expected.value) or not _has_variables(value)):
        result = matches(value)
    elif value is None or in_words:
        result = check_sentence(text, emphasised, problem, matches)
    else:
        return False if _is_unsolved(text, expected.text, problem) else None
    return result and has_right_form(text, expected.text, problem)


def _is_unsolved(text: str, expected: str, problem: str) -> bool:
    """Whether an x of the model's own stands where a whole number is due. "2x" may mean twice."""
    is_own = _IN_X.fullmatch(text) and problem and not re.search("(?<![a-z])x", problem)
    return bool(is_own) and expected.isdigit() and expected not in numerals(text)


def _matches(value: Value, expected: Expected) -> bool | None:
    readings = [one for one in (expected.value, expected.rounded) if one is not None]
    return any_of(same(value, reading) for reading in readings) if readings else None


def _matches_as_asked(
    value: Value, expected: Expected, problem: str, in_words: bool
) -> bool | None:
    """Whether the values are equal, and what the problem adds to that."""
    result, wanted = _matches(value, expected), expected.value
    if isinstance(value, Group) and isinstance(wanted, Group):
        return result and _is_in_order(value, wanted, problem)
    if isinstance(value, Symbol) and value.base and isinstance(wanted, Quantity):
        return result if value.base == 10 or asks(problem, "base") else None
    if not isinstance(value, Quantity) or not isinstance(wanted, Quantity) or value.variables:
        return result
    if result is None and _misses_a_whole_number(value, wanted, problem):
        return False
    if result is False:
        return None if _may_mean_the_same(value, wanted, problem, in_words) else False
    if not result or not value.unit or value.unit == wanted.unit:
        return result
    if wanted.unit:
        return _is_the_unit_asked(value.unit, problem) or None
    if _matches(value._replace(unit=None), expected):
        return _is_the_unit_meant(value, value.unit, problem) or None
    return True


def _misses_a_whole_number(value: Quantity, wanted: Quantity, problem: str) -> bool:
    """99.5 is not 100, unless the problem measures or asks for rounding."""
    is_bare = not any(one.unit or one.noun or one.step is None for one in (value, wanted))
    if not is_bare or wanted.step != 1 or magnitude(value.values[0] - wanted.values[0]) * 1000 < 1:
        return False
    return asks(problem, "english") and not (asks(problem, "science") or asks(problem, "rounding"))


def _is_the_unit_meant(value: Quantity, unit: Unit, problem: str) -> bool:
    """The expected number has no unit. Still, 0.5% is not 0.5, and 5 km is not 5 in metres."""
    if unit == PERCENT:
        may_be_a_share = 0 < magnitude(value.values[0]) < 1 or asks(problem, "english")
        return asks(problem, "percent") or not may_be_a_share
    if unit == DOZEN:
        return asks(problem, "dozens") or not asks(problem, "english")
    return _is_the_unit_asked(unit, problem)


def _is_the_unit_asked(unit: Unit, problem: str) -> bool:
    """5 km equals 5,000 m, but does not answer a problem that asks for metres."""
    asked = [one for one in units_asked(problem) if are_alike(one, unit)]
    return not asked or unit in asked


def _may_mean_the_same(value: Quantity, wanted: Quantity, problem: str, in_words: bool) -> bool:
    """Whether a convention may explain why the number is not the expected one."""
    if not all(1e-99 < magnitude(one.values[0]) < 1e99 for one in (value, wanted)):
        return False
    ratio = value.values[0] / wanted.values[0]
    # Words can carry the sign, as in "a loss of $10", and physics leaves it to the writer.
    if ratio == -1:
        return in_words or bool(value.unit and is_physical(value.unit))
    if in_words and 1 / ratio in (10**3, 10**6) and not asks(problem, "english"):
        return True  # A word that is not known here may mean "thousand".
    if magnitude(ratio - 1) * 50 < 1 and value.has_decimals and asks(problem, "science"):
        return True
    return any(
        magnitude(size / factor - 1) < 1e-4 and asks(problem, cue)
        for size in (ratio, 1 / ratio)
        for factor, cue in _SCALES.items()
    )


def _is_in_order(value: Group, wanted: Group, problem: str) -> bool | None:
    """A bare list may be a set of solutions or a sequence, and only the problem tells which."""
    kinds = {value.kind, wanted.kind}
    if not kinds <= {"list", "and"} or all(map(same, value.items, wanted.items)):
        return True
    if asks(problem, "sorted"):
        return False
    return (("and" in kinds or asks(problem, "unordered")) and not asks(problem, "ordered")) or None


def _has_variables(value: Value | None) -> bool:
    return isinstance(value, Quantity) and bool(value.variables)
