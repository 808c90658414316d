"""Checks a grid or a row of numbers or marks, cell by cell."""

import re

from gallery.grade.task import asks

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ROW_OF_NUMBERS = re.compile(r"(?!\d{1,3}(?: \d{3})+$)-?\d+(?: +-?\d+)+")
_ROWS_OF_NUMBERS = re.compile(r"[-\d.\s|]+")
_MARKS = re.compile(r"[^\w\\∞∅$]+|(?:[A-Z.#]\s++){2,}+[A-Z.#]")
_FRAME = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?|```\w*|[`$]")
_ROW_END = re.compile(r"\n|\\\\|\] ?,|;")
_BETWEEN_NUMBERS = frozenset("[](),;|&\\_+-")
_BRACKETS = frozenset("()[]{}<>")


def is_grid(text: str) -> bool:
    if _ROW_OF_NUMBERS.fullmatch(text) or ("\n" in text and _ROWS_OF_NUMBERS.fullmatch(text)):
        return True
    return text != "{}" and _MARKS.fullmatch(text) is not None


def same_grid(answer: str, expected: str, problem: str) -> bool | None:
    answer = _FRAME.sub("", answer).strip()
    has_numbers = _NUMBER.search(expected) is not None
    if has_numbers:
        stray = set("".join(_NUMBER.sub("", answer).split())) - _BETWEEN_NUMBERS
    else:
        stray = set("".join(answer.split())) - set(expected)
        stray -= _BRACKETS if _BRACKETS.issuperset("".join(expected.split())) else set()
    given, wanted = _rows(answer, has_numbers), _rows(expected, has_numbers)
    if stray or not given:
        return None
    if given == wanted:
        return True
    cells, wanted_cells = ([cell for row in rows for cell in row] for rows in (given, wanted))
    has_decimals = has_numbers and "." in answer + expected
    if "".join(cells) == "".join(wanted_cells) or has_decimals:
        return None  # Only the layout differs, or a number may have been rounded.
    is_set = sorted(cells) == sorted(set(wanted_cells)) and all(map(str.isalnum, map(max, cells)))
    is_list = len(wanted) == 1 or len(wanted[0]) == 1
    return None if is_set and is_list and not asks(problem, "sorted") else False


def _rows(text: str, has_numbers: bool) -> list[list[str]]:
    if has_numbers:
        rows = [_NUMBER.findall(line) for line in _ROW_END.split(text)]
    else:
        rows = [list("".join(line.split())) for line in text.split("\n")]
    return [row for row in rows if row]
