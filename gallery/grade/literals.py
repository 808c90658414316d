"""Checks a program's value: a string, list, tuple, set or dictionary, in Python or JSON."""

import ast
import json
import math
import re
import warnings
from typing import Any, NamedTuple

from gallery.grade.task import asks
from gallery.grade.values.compare import all_of
from gallery.grade.values.notation import plain_notation
from gallery.grade.values.vocabulary import UNSURE

_LONGEST = 20_000
_OPENING = re.compile(
    r"""[\[({'"]|[bu]['"]|-?\d[\d.e+-]*$|(?:True|False|None|true|false|set\(\))$"""
)
_ENDS = " \t\r\n.'\""
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")
_ASSERTION = re.compile(r"^(?:assert )?\w+\(.*\) ?== ?", re.S)
_IN_BACKTICKS = re.compile(r"(.{0,200}\b(?:returns?|is|be):? )?`+(?:python\n)?([^`]+)`+\.?")


class Constant(NamedTuple):
    value: Any


def read_literal(text: str) -> Constant | None:
    if len(text) > _LONGEST or not _OPENING.match(text):
        return None
    with warnings.catch_warnings(action="ignore"):  # Python warns of an escape such as \d.
        for read in (ast.literal_eval, json.loads):
            try:
                value = read(text.replace("\n", "\\n") if text[0] in "'\"" else text)
            except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                continue
            return None if isinstance(value, tuple) and text[0] != "(" else Constant(value)
    return None


def expected_literal(text: str, problem: str) -> Constant | None:
    """Outside code, numbers in brackets are mathematics and double quotes are a citation."""
    is_plain = not any(mark in text for mark in ("'", '"', ":", "[[", "[(", "[]"))
    if not _OPENING.match(text) or ((is_plain or text[0] == '"') and not asks(problem, "code")):
        return None
    return read_literal(text)


def same_literal(answer: str, expected: Constant, problem: str) -> bool | None:
    wanted = expected.value
    marked = _IN_BACKTICKS.fullmatch(answer)
    text = marked[2].strip() if marked and not UNSURE.search(marked[1] or "") else answer
    if wanted in (answer, text):
        # Replies often leave a string's quotes out, but a bare 816 is a number.
        return read_literal(text) is None or None
    if marked and marked[1] and not read_literal(text):
        return None  # The sentence may name a variable.
    text = _ASSERTION.sub("", text)
    given = read_literal(text)
    if given is None and not isinstance(wanted, str):
        given = read_literal(plain_notation(text).replace("\\{", "{").replace("\\}", "}"))
    if given is None or (isinstance(wanted, str) and not isinstance(given.value, str | bytes)):
        return _same_unquoted(text, wanted) if isinstance(wanted, str) else None
    is_code = asks(problem, "code")
    if isinstance(given.value, str) and not isinstance(wanted, str):
        # The quotes may only cite the value, and a list of strings may give accepted answers.
        return False if is_code and read_literal(given.value.strip()) != expected else None
    if not is_code and isinstance(wanted, list):
        if not isinstance(given.value, list | tuple):
            return None
        is_reordered = sorted(map(repr, given.value)) == sorted(map(repr, wanted))
        if is_reordered and asks(problem, "unordered") and not asks(problem, "sorted"):
            return given == expected or "any order" in problem or None
    return _same(given.value, wanted, is_code)


def _same_unquoted(text: str, wanted: str) -> bool | None:
    """Without quotes, the ends of a string are lost, and a sentence may only describe it."""
    is_marked_up = any(mark in text and mark not in wanted for mark in "`'“$*?")
    if is_marked_up or "\\" in text or text.lower() in ("empty", "none"):
        return None
    if text.strip(_ENDS) == wanted.strip(_ENDS):
        return None
    is_sentence = " " in text and (" " not in wanted.strip() or wanted.strip() in text)
    return None if is_sentence else False


def _same(given: Any, wanted: Any, is_code: bool) -> bool | None:
    if not is_code and _are_nearly_one_number(str(given), str(wanted)):
        return given == wanted or None  # '17' may be '17.00', and a number may have been rounded.
    if type(given) is not type(wanted):
        return None if given == wanted else False
    if isinstance(wanted, list | tuple):
        pairs = zip(given, wanted, strict=False)
        return len(given) == len(wanted) and all_of(_same(*pair, is_code) for pair in pairs)
    if isinstance(wanted, dict) and given.keys() == wanted.keys():
        result = all_of(_same(given[key], wanted[key], is_code) for key in wanted)
        # Dictionaries in another order are equal, but do not print alike.
        return None if result and is_code and list(given) != list(wanted) else result
    if isinstance(wanted, dict) and set(map(str, given)) == set(map(str, wanted)):
        return None  # JSON turns every key into a string.
    return bool(given == wanted)


def _are_nearly_one_number(*texts: str) -> bool:
    are_decimals = all(map(_DECIMAL.fullmatch, texts)) and "." in "".join(texts)
    return are_decimals and math.isclose(*map(float, texts), rel_tol=0.02)
