"""Checks a program's value: a string, list, tuple, set or dictionary, in Python or JSON."""

import ast
import json
import re
import warnings
from typing import Any, NamedTuple

from gallery.grade.task import asks
from gallery.grade.values.compare import all_of, same
from gallery.grade.values.notation import plain_notation
from gallery.grade.values.read import read_value

_LONGEST = 20_000
_OPENING = re.compile(
    r"""[\[({'"]|[bu]['"]|-?\d[\d.e+-]*$|(?:True|False|None|true|false|set\(\))$"""
)
_ASSERTION = re.compile(r"^(?:assert )?\w+\(.*\) ?== ?", re.S)
_MARKDOWN = re.compile(r"(`{1,3}|\*\*)(.+)\1", re.S)


class Constant(NamedTuple):
    value: Any


def read_literal(text: str) -> Constant | None:
    if len(text) > _LONGEST or not _OPENING.match(text):
        return None
    with warnings.catch_warnings(action="ignore"):  # Python warns of an escape such as \d.
        for read in (ast.literal_eval, json.loads, _with_line_breaks):
            try:
                value = read(text)
            except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                continue
            return None if isinstance(value, tuple) and text[0] != "(" else Constant(value)
    return None


def _with_line_breaks(text: str) -> Any:
    return ast.literal_eval(text.replace("\n", "\\n"))


def expected_literal(text: str, problem: str) -> Constant | None:
    """Outside code, numbers in brackets are mathematics and double quotes are a citation."""
    is_plain = not any(mark in text for mark in ("'", '"', ":", "[[", "[(", "[]"))
    if not _OPENING.match(text) or ((is_plain or text[0] == '"') and not asks(problem, "code")):
        return None
    return read_literal(text)


def same_literal(answer: str, expected: Constant, problem: str) -> bool | None:
    wanted = expected.value
    if answer == wanted:
        # Replies often leave a string's quotes out, but a bare 816 is a number.
        return read_literal(answer) is None or None
    marked = _MARKDOWN.fullmatch(answer)
    text = _ASSERTION.sub("", marked[2].strip() if marked else answer)
    given = read_literal(text)
    if given is None and not isinstance(wanted, str):
        given = read_literal(plain_notation(text).replace("\\{", "{").replace("\\}", "}"))
    if given is None or (isinstance(wanted, str) and not isinstance(given.value, str | bytes)):
        return _same_unquoted(text, wanted) if isinstance(wanted, str) else None
    is_code = asks(problem, "code")
    if isinstance(given.value, str) and not isinstance(wanted, str):
        # The quotes may only cite the value, and a list of strings may give accepted answers.
        return False if is_code and read_literal(given.value.strip()) != expected else None
    if not is_code and isinstance(wanted, list) and not isinstance(given.value, list | tuple):
        return None
    result = _same(given.value, wanted, is_code)
    if result is False and not is_code and isinstance(wanted, list):
        is_reordered = sorted(map(repr, given.value)) == sorted(map(repr, wanted))
        if is_reordered and asks(problem, "unordered") and not asks(problem, "sorted"):
            return True if "any order" in problem else None
    return result


def _same_unquoted(text: str, wanted: str) -> bool | None:
    """Without quotes, the ends of a string are lost, and a sentence may only describe it."""
    if text == wanted:
        return read_literal(text) is None or None
    ends = " \t\r\n.'\""
    if text.strip(ends) == wanted.strip(ends) or "\\" in text or text.lower() in ("empty", "none"):
        return None
    is_sentence = " " in text and (" " not in wanted.strip() or wanted.strip() in text)
    return None if is_sentence else False


def _same(given: Any, wanted: Any, is_code: bool) -> bool | None:
    if type(given) is not type(wanted):
        return None if given == wanted else _same_leaf(given, wanted, is_code)
    if isinstance(wanted, list | tuple):
        pairs = zip(given, wanted, strict=False)
        return len(given) == len(wanted) and all_of(_same(*pair, is_code) for pair in pairs)
    if isinstance(wanted, dict) and given.keys() == wanted.keys():
        result = all_of(_same(given[key], wanted[key], is_code) for key in wanted)
        # Dictionaries in another order are equal, but do not print alike.
        return None if result and is_code and list(given) != list(wanted) else result
    if isinstance(wanted, dict) and set(map(str, given)) == set(map(str, wanted)):
        return None  # JSON turns every key into a string.
    return bool(given == wanted) or _same_leaf(given, wanted, is_code)


def _same_leaf(given: Any, wanted: Any, is_code: bool) -> bool | None:
    """Outside code, '17' may be '17.00', and a number may have been rounded."""
    if is_code or not all(isinstance(one, str | int | float) for one in (given, wanted)):
        return False
    one, other = (read_value(str(leaf)[:50]) for leaf in (given, wanted))
    is_number = all(re.fullmatch(r"-?[\d.]+", str(leaf)) for leaf in (given, wanted))
    return None if is_number and one and other and same(one, other) is not False else False
