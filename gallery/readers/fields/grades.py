"""Fields that are named like a grade, and may hold an answer."""

import re
from typing import Any

from gallery.messages.notices import quoted
from gallery.readers.fields.coerce import as_name, as_verdict
from gallery.readers.fields.paths import flag
from gallery.readers.source import Report

_GRADES = {"correct", "incorrect", "wrong", "pass", "passed", "fail", "failed"}
_TRUTHS = {"true", "false"}
_PAIRS = ({"0", "1"}, {"yes", "no"}, _TRUTHS)
_LAST_WORD = re.compile(r"(\w+)(?:</\w+>|\W)*$")


def may_be_answers(
    name: str, values: list[Any], expected: list[Any], options: list[Any], completions: list[Any]
) -> bool:
    """The lists hold what the first records have for this field, and for three other roles."""
    words = _words(values)
    if name == "verdict":
        # A judge's or a fact checker's verdict is its answer to the question that it was set.
        if words & _GRADES:
            keys = _words(expected)
            return keys <= _GRADES if keys else _mostly_end_in(_GRADES, completions)
        is_binary = all(as_verdict(answer) is not None for answer in expected)
        return bool(words) and (is_binary or not words <= _TRUTHS)
    if name != "correct" or expected or not words or words & _GRADES:
        return False
    if not words & _TRUTHS and (
        options or (words & {"0", "1"} and words & {"2", "3"} and len(words) > 2)
    ):
        return True
    # Where the model answers in the field's own two words, the field may well be the key.
    return any(words <= pair and _mostly_end_in(pair, completions) for pair in _PAIRS)


def report_doubt(report: Report, name: str, path: str) -> None:
    cause = f"The field {quoted(path)} may hold answers and not grades, so it gives no verdict."
    remedy = f"If it says whether each sample is right, add {flag('correct', path)}"
    if name == "verdict":
        report.remark(f"{cause} {remedy}")
    else:
        remedy += f"\nIf it is the answer key, add {flag('expected', path)}"
        report.warn_of_file("fields that may be answer keys", cause, remedy)


def _mostly_end_in(words: set[str], completions: list[Any]) -> bool:
    endings = (_LAST_WORD.search(text[-80:]) for text in _items(completions) if type(text) is str)
    answers = [ending[1].lower() for ending in endings if ending]
    return 2 * sum(answer in words for answer in answers) > len(answers)


def _items(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if type(value) is list else [value])]


def _words(values: list[Any]) -> set[str]:
    return {word.lower().removesuffix(".0") for word in map(as_name, _items(values)) if word}
