"""Reads plain notation as one value."""

import re
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from gallery.grade.arithmetic import NAMES, NUMERAL, Number, evaluate
from gallery.grade.notation import CHANGES_A_NUMBER, NUMBER_WORD, UNSURE, in_digits
from gallery.grade.units import UnitOfMeasure, is_unit, read_unit, split_unit

# The kinds of value that an answer can be.


class Quantity(NamedTuple):
    values: tuple[Number, ...]
    variables: frozenset[str] = frozenset()
    unit: UnitOfMeasure | None = None
    step: Fraction | None = None
    """The last place of a number written in digits, which may have been rounded to it."""
    noun: str = ""
    """What is counted (5 apples), or what qualifies the unit (5 km east)."""
    has_decimals: bool = False


class Clock(NamedTuple):
    hour: int
    minute: int
    half: str
    """The a or p of a.m. and p.m., if it was given."""


class Symbol(NamedTuple):
    """An infinity, or a numeral in a base. It is compared by its spelling."""

    text: str
    base: int = 0


class Group(NamedTuple):
    kind: str
    """Brackets such as "(]", or "list", "and", "or", "set", "union", "ratio", "named", "column",
    or "matrix" or "equation" with its shape."""
    items: tuple["Value", ...]


Value = Quantity | Clock | Symbol | Group


# Reads a number or an expression together with its unit.

_CURRENCY = re.compile(r"(-?) ?(?:US ?)?([$€£¥]) ?")
_ORDINAL = re.compile(r"(?<=\d)(?:\^\{? ?)?(?:st|nd|rd|th)\b\}?")
_UNIT_START = re.compile(
    r"[%°$€£¥¢\u0400-\u1fff\u3040-\ud7ff]|(?<=\d )[μΩ]|(?<![\\a-zA-Z])[a-zA-ZÄÖÜ][a-zäöüßA-Z]*"
)
_UNIT_WORDS = re.compile(
    r"(?:[%°$€£¥¢/.'* \u0900-\u0e7f-]|[^\W\d_]|\^\{? ?-?[123]\}?|(?<=/)\(|\)$)+"
)
_DIGITS = re.compile(
    rf"[-+]? ?({NUMERAL})(?: ?\* ?10\^\{{?(-?\d{{1,3}})\}}?|[eE]([-+]?\d{{1,3}}))?"
)
_SPAN = re.compile(r"(\d+(?:\.\d+)?) ?- ?(\d+(?:\.\d+)?)")


def read_quantity(text: str) -> Quantity | None:
    if NUMBER_WORD.fullmatch(text):
        text = in_digits(text)
    currency = _CURRENCY.match(text)
    if currency:
        text = currency[1] + text[currency.end() :]
    number, words = _number_and_words(_ORDINAL.sub("", text))
    evaluated = evaluate(number) if not words or _is_unit_phrase(words) else None
    if evaluated is None or _is_span(number):
        return None
    unit, rest = split_unit(words)
    if unit and unit.dimension == "scale":
        # "$5 million" and "5 million dollars" count the same thing.
        rest = str(read_unit(currency[2] if currency else rest) or rest)
    elif currency:
        unit, rest = read_unit(currency[2]), "" if unit == read_unit(currency[2]) else words
    if evaluated.variables and rest:
        return None  # "n even" is a claim.
    return Quantity(*evaluated, unit, _last_place(number), rest.removesuffix("s"), "." in number)


def _is_span(number: str) -> bool:
    """Whether this is "3-4", which is more likely a range than a subtraction."""
    span = _SPAN.fullmatch(number)
    return span is not None and float(span[1]) < float(span[2])


def _number_and_words(text: str) -> tuple[str, str]:
    for word in _UNIT_START.finditer(text, 1):
        name, spaced = word[0], text[word.start() - 1] == " "
        if name in NAMES:
            continue
        if len(name) == 1 and name.isascii() and name.isalpha():
            starts = spaced and is_unit(name) and bool(_DIGITS.fullmatch(text, 0, word.start() - 1))
        elif len(name) == 2 and name.isascii():
            starts = name == "US" or (
                is_unit(name) and (spaced or text[word.start() - 1].isdigit())
            )
        else:
            starts = not name.isascii() or is_unit(name) or len(name) > (2 if spaced else 3)
        if starts:
            return text[: word.start()].strip().removesuffix("-"), text[word.start() :]
    return text, ""


def _is_unit_phrase(words: str) -> bool:
    if not _UNIT_WORDS.fullmatch(words) or words.count(" ") > 3 or len(words) > 40:
        return False
    return not UNSURE.search(words) and not CHANGES_A_NUMBER.search(words)


def _last_place(number: str) -> Fraction | None:
    digits = _DIGITS.fullmatch(number)
    if digits is None:
        return None
    return Fraction(10) ** (int(digits[2] or digits[3] or 0) - len(digits[1].partition(".")[2]))


# Reads plain notation as one value, taking apart lists, equations, intervals and matrices.

_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_MATRIX = re.compile(r"\\begin\{([pb]matrix)\}(.*)\\end\{\1\}")
_CLOCK = re.compile(r"(\d\d?)(?::([0-5]\d))? ?(?:([ap])\.? ?m\.?|uhr|o'clock)?", re.I)
_BASE = re.compile(r"\(?(?![a-fA-F]\)?_)([0-9A-Fa-f]+)\)?(?: ?_\{? ?| \(?base )(\d\d?) ?[})]?")
_INFINITY = re.compile(r"\+?(-?) ?(?:∞|inf(?:inity)?)", re.I)
_VARIABLE = re.compile(r"[^\W\d_](?:_\w|_\{[\w\\ ]+\})?")
_NAME = re.compile(
    rf"(?:{_VARIABLE.pattern})(?:\^\{{-1\}}|')?(?:\([\w, -]+\))?|\([a-z, ]+\)|[A-Za-z][a-z]{{3,}}"
    r"|m? ?(?:\\angle|∠|\\overline)? ?[\[{]?[A-Z]{1,4}[\]}]?"
)
_MEMBER_OF = re.compile(r"^[a-z] ?∈ ?")
# A time with seconds is no ratio, and a date or a route such as A-C-B is no arithmetic.
_NO_VALUE = re.compile(r"\d+:[0-5]\d:[0-5]\d[.\d]*|[A-Z](?: ?- ?[A-Z]){2,}|\d+(?:[-/]\d+){2,}")
_MOST_BRACKETS = 60


@lru_cache(maxsize=1024)
def read_value(text: str) -> Value | None:
    """None unless the whole of `text` is one value."""
    text = _MEMBER_OF.sub("", text.strip())
    if not text or _NO_VALUE.fullmatch(text) or sum(map(text.count, "([{")) > _MOST_BRACKETS:
        return None
    if atom := _atom(text):
        return atom
    if matrix := _MATRIX.fullmatch(text):
        rows = [row.split("&") for row in matrix[2].split("\\\\") if row.strip()]
        cells = [cell for row in rows for cell in row]
        return _group("column" if len(rows) == len(cells) else f"matrix{len(rows)}", cells)
    for separator, read in (
        (r",? (?:and|und|or|oder) |[,;]", _list),
        ("[=≈]", _equality),
        ("[<>≤≥]", _range),
        (":", _ratio),
        ("∪| U ", lambda parts, _: _group("union", parts)),
    ):
        parts, separators = _split(text, separator)
        if separators:
            return read(parts, separators)
    if text.count("±") == 1:
        return _bracketed(text) or _group("and", [text.replace("±", sign) for sign in "+-"])
    return _bracketed(text) or read_quantity(text)


def _atom(text: str) -> Clock | Symbol | None:
    clock = _CLOCK.fullmatch(text)
    if clock and not text.isdigit() and int(clock[1]) <= 24:
        return Clock(int(clock[1]), int(clock[2] or 0), (clock[3] or "").lower())
    if infinity := _INFINITY.fullmatch(text):
        return Symbol(f"{infinity[1]}∞")
    numeral = _BASE.fullmatch(text)
    return Symbol(numeral[1].upper().lstrip("0"), int(numeral[2])) if numeral else None


def _split(text: str, separator: str, in_brackets: bool = False) -> tuple[list[str], list[str]]:
    """Cut at each separator that is outside all brackets."""
    if not in_brackets or ", " in text:
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    parts, separators = [], []
    start = depth = 0
    for piece in re.finditer(r"([(\[{])|([)\]}])|" + separator, text):
        depth += bool(piece[1]) - bool(piece[2])
        if depth < 0:
            return [text], []
        if depth == 0 and not piece[2]:
            parts.append(text[start : piece.start()].strip())
            separators.append(piece[0].strip(", "))
            start = piece.end()
    return [*parts, text[start:].strip()], separators


def _group(kind: str, parts: list[str]) -> Group | None:
    items: list[Value] = []
    for item in map(read_value, parts):
        if item is None:
            return None
        if isinstance(item, Group) and item.kind == "and" and kind in ("list", "and", "set", "or"):
            items += item.items  # The two values of a ± sign.
        else:
            items.append(item)
    return Group(kind, tuple(items))


def _in_proportion(kind: str, terms: list[Number]) -> Group | None:
    """The same for all multiples of the terms."""
    try:
        return Group(kind, tuple(Quantity((term / terms[-1],)) for term in terms))
    except ArithmeticError:
        return None


def _list(parts: list[str], separators: list[str]) -> Value | None:
    names = {part.partition("=")[0].strip() for part in parts if "=" in part}
    if len(names) > 1:
        return _group("named", sorted(parts))
    is_choice = "or" in separators or "oder" in separators
    if any(sign in parts[0] for sign in "<>≤≥"):
        return _group("union", parts) if is_choice else None
    is_set = names or "and" in separators or "und" in separators or "±" in "".join(parts)
    return _group("or" if is_choice else "and" if is_set else "list", parts)


def _equality(sides: list[str], signs: list[str]) -> Value | None:
    """`x = 5` and `8/18 = 4/9 ≈ 0.44` give their last exact side."""
    is_named = not sides[0] or bool(_NAME.fullmatch(sides[0]))
    left = None if is_named else evaluate(sides[0])
    if left and left.variables and signs == ["="]:
        gap = evaluate(f"({sides[0]})-({sides[1]})")
        return gap and _in_proportion(f"equation {sorted(gap.variables)}", list(gap.values))
    exact = signs.index("≈") if "≈" in signs else len(signs)
    return read_value(sides[max(exact, is_named)]) if is_named or read_value(sides[0]) else None


def _range(sides: list[str], signs: list[str]) -> Value | None:
    """An inequality in one variable, as an interval."""
    if set(signs) <= set(">≥"):
        sides, signs = sides[::-1], ["<" if sign == ">" else "≤" for sign in signs[::-1]]
    if len(sides) == 2 and _VARIABLE.fullmatch(sides[0]):
        sides, signs = ["-∞", *sides], ["<", *signs]
    elif len(sides) == 2:
        sides, signs = [*sides, "∞"], [*signs, "<"]
    if len(sides) != 3 or not _VARIABLE.fullmatch(sides[1]) or set(signs) - set("<≤"):
        return None
    return _group("(["[signs[0] == "≤"] + ")]"[signs[1] == "≤"], sides[::2])


def _ratio(parts: list[str], _: list[str]) -> Value | None:
    terms = [term.values[0] for term in map(evaluate, parts) if term and not term.variables]
    return _in_proportion("ratio", terms) if len(terms) == len(parts) else None


def _bracketed(text: str) -> Value | None:
    is_set = text.startswith("\\{")
    text = text.replace("\\{", "{").replace("\\}", "}")
    if text in ("∅", "{}"):
        return Group("set", ())
    if text[0] not in "([{" or text[-1] not in ")]}":
        return None
    parts, separators = _split(text[1:-1], "[,;]", in_brackets=True)
    if separators or ((is_set or text[0] == "[") and re.fullmatch(r"[^\[\]{}]+", parts[0])):
        return _group("set" if text[0] == "{" else text[0] + text[-1], parts)
    return None
