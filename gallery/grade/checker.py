"""The built-in checker. True and False are certain; None leaves the sample ungraded."""

import re
from collections import Counter
from functools import lru_cache, partial

from gallery.grade.choices import listed_letter, read_choice, same_choice, same_phrase
from gallery.grade.expected import Expected, read_expected
from gallery.grade.prose import check_sentence, mentions_any, numerals
from gallery.grade.values.arithmetic import magnitude
from gallery.grade.values.compare import any_of, same
from gallery.grade.values.kinds import Group, Quantity, Value
from gallery.grade.values.notation import LONGEST, continental, plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.units import PERCENT
from gallery.grade.values.vocabulary import APPROXIMATE, CONTINENTAL, WORD

_INTEGER = re.compile(r"(-?)0*+(\d*+)", re.ASCII)
_CONTRAST = re.compile(r"(?<=[\d})%])(?:, | \()not \$?[\d./%]+\)?$")
_HAS_WORD = re.compile(WORD)
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_ARITHMETIC = re.compile(r"(?=.*[\d)] ?[-+*] ?[\d(])[-+*/()\d ]+")
_ASKS_FOR_FORM = re.compile(r"\b(?:factor(?:i[sz]e)?|expand|simplify)\b", re.I)
_ASKS_FOR_ORDER = re.compile(
    r"\b(?:in (?:\w+ )?order|sort\w*|respectively|(?:least|smallest) to"
    r"|sequence|arrange|rank|(?:a|de)scending)\b",
    re.I,
)
_ASKS_FOR_PERCENT = re.compile(r"%|per ?cent|prozent|pour ?cent|百分", re.I)
_NAMED_SUM = re.compile(r"^[a-z](?: ?\+ ?[a-z])+ ?= ?(?=\d+$)")


def check(answer: str, expected: Expected, problem: str) -> bool | None:
    if answer == expected.text:
        return True
    given, wanted = _INTEGER.fullmatch(answer), _INTEGER.fullmatch(expected.text)
    if given and wanted and given[2] and wanted[2]:
        result: bool | None = given.groups() == wanted.groups()
    elif len(answer) > LONGEST:
        return None
    else:
        result = _check_text(answer, expected, problem)
    return None if result is False and expected.lenient else result


def is_mentioned(expected: Expected, text: str) -> bool:
    return mentions_any(text[-LONGEST:], partial(_matches, expected=expected))


def is_understood(answer: str, expected: Expected) -> bool:
    return expected.value is not None and read_value(plain_notation(answer)) is not None


def _check_text(answer: str, expected: Expected, problem: str) -> bool | None:
    text = plain_notation(answer)
    if text and text == expected.text:
        return True
    text = _CONTRAST.sub("", text)
    if expected.text.isdigit():
        text = _NAMED_SUM.sub("", text)
    choice = read_choice(text)
    if (listed := _check_listed(text, choice, expected, problem)) is not None:
        return listed
    if expected.choice:
        result = same_choice(text, expected.choice)
        has_wording = len(expected.text) > len("(A)")
        if result is not None or not has_wording:
            return result
    if expected.value is None or (expected.phrase and _has_variables(expected.value)):
        return same_phrase(text, expected.phrase, problem) if expected.phrase else None
    if choice and choice[1] and not _has_variables(expected.value):
        text = choice[1]
    if answer.count("\\boxed") > 1 and read_value(text) is None:
        return None  # Nothing says which box is meant for the expected answer.
    emphasised = _BOLD.findall(answer)
    result = _check_value(text, emphasised, expected, problem)
    if result or (swapped := continental(text)) == text:
        return result
    other = _check_value(swapped, emphasised, expected, continental(problem[:5000]))
    if CONTINENTAL.search(f"{text} {problem[:LONGEST]}"):
        return other
    return None if other else result


def _check_listed(
    text: str, choice: tuple[str, str] | None, expected: Expected, problem: str
) -> bool | None:
    """Compare a letter with an option's wording, through the options that the problem lists."""
    if expected.choice:
        letter = None if choice else listed_letter(text, problem)
        return letter == expected.choice if letter else None
    # A letter followed by the wording of a different option is ambiguous.
    if choice is None or (choice[1] and listed_letter(choice[1], problem) != choice[0]):
        return None
    letter = listed_letter(expected.text, problem)
    return letter == choice[0] if letter else None


def _check_value(text: str, emphasised: list[str], expected: Expected, problem: str) -> bool | None:
    estimate = APPROXIMATE.match(text)
    value = read_value(text[estimate.end() :] if estimate else text)
    matches = partial(
        _matches_up_to_sign if _HAS_WORD.search(text) else _matches, expected=expected
    )
    has_unit = isinstance(expected.value, Quantity) and expected.value.unit
    if value and has_unit and _has_variables(value) and not _HAS_WORD.search(text):
        return matches(value)  # The letters may be a unit, as in "5 MW".
    if value is None or (_has_variables(value) and not _has_variables(expected.value)):
        return check_sentence(text, emphasised, problem, matches)
    result = matches(value)
    if result and _may_be_in_the_wrong_form(text, value, expected, problem[:5000]):
        return None
    return result


def _matches(value: Value, expected: Expected) -> bool | None:
    readings = [one for one in (expected.value, expected.rounded) if one is not None]
    return any_of(same(value, reading) for reading in readings) if readings else None


def _matches_up_to_sign(value: Value, expected: Expected) -> bool | None:
    """Words can carry the sign, as in "a loss of $10"."""
    result = _matches(value, expected)
    if result is False and isinstance(value, Quantity):
        opposite = value._replace(values=tuple(-number for number in value.values))
        return None if _matches(opposite, expected) else False
    return result


def _has_variables(value: Value | None) -> bool:
    return isinstance(value, Quantity) and bool(value.variables)


def _may_be_in_the_wrong_form(text: str, value: Value, expected: Expected, problem: str) -> bool:
    """The right value is not enough where the problem is about how it is written."""
    if {one.partition("=")[0].strip() for one in (text, expected.text)} == {"x", "y"}:
        return True  # The lines x = 3 and y = 3 differ.
    if isinstance(value, Quantity) and value.unit == PERCENT and "%" not in expected.text:
        # 0.5% is not 0.5, unless the problem asks for a percentage.
        is_small = 0 < magnitude(value.values[0]) < 1
        if is_small and _matches(value._replace(unit=None), expected):
            return not _ASKS_FOR_PERCENT.search(problem)
    if _has_variables(value):
        same_shape = all(text.count(mark) == expected.text.count(mark) for mark in "(^")
        return not same_shape and bool(_ASKS_FOR_FORM.search(problem))
    if isinstance(value, Group) and isinstance(expected.value, Group) and value.kind == "list":
        in_order = all(map(same, value.items, expected.value.items))
        return not in_order and bool(_ASKS_FOR_ORDER.search(problem))
    if problem and expected.text.isdigit() and _ARITHMETIC.fullmatch(text):
        # In puzzles that ask for an expression, only the numbers given may be used.
        return not Counter(numerals(text)) <= Counter(numerals(problem))
    return False


@lru_cache(maxsize=256)
def compare(value: str, other: str, problem: str = "") -> bool | None:
    """Whether `value` is surely the same as `other`, which is an answer or the expected one.

    Cached, because the samples of a problem often give the same answer.
    """
    return check(value, read_expected(other), problem)
