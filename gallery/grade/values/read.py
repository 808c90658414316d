"""Reads plain notation as one value, taking apart lists, equations, intervals and matrices."""

import re
from functools import lru_cache

from gallery.grade.values.arithmetic import evaluate
from gallery.grade.values.kinds import Clock, Equation, Group, Symbol, Value
from gallery.grade.values.quantities import read_quantity

_PIECE = re.compile(r"\\[{}]|[(\[{]|[)\]}]|,? (?:and|und|or|oder) |[,;∪:=≈<>≤≥]| U ")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_MATRIX = re.compile(r"\\begin\{([pb]matrix)\}(.*)\\end\{\1\}")
_CLOCK = re.compile(r"(\d\d?)(?::([0-5]\d))? ?(?:([ap])\.? ?m\.?|uhr|o'clock)?", re.I)
_BASE = re.compile(r"\(?([0-9A-Fa-f]+)\)?(?: ?_\{? ?(\d\d?) ?\}?| \(?(?:in )?base (\d\d?)\)?)")
_INFINITY = re.compile(r"\+?(-?) ?(?:∞|inf(?:inity)?)", re.I)
_VARIABLE = re.compile(r"[^\W\d_](?:_\w|_\{[\w\\ ]+\})?")
_FIGURE = r"m? ?(?:\\angle|∠|\\overline)? ?[\[{]?[A-Z]{1,4}[\]}]?|[A-Za-z][a-z]{3,}"
_NAME = re.compile(
    rf"(?:{_VARIABLE.pattern})(?:\^\{{-1\}}|')?(?:\([\w, -]+\))?|\([a-z, ]+\)|{_FIGURE}"
)
_MEMBER_OF = re.compile(r"^[a-z] ?∈ ?")
# A time with seconds is no ratio, and a route such as A-C-B is no difference.
_NO_VALUE = re.compile(r"\d+:[0-5]\d:[0-5]\d(?:\.\d+)?|[A-Z](?: ?- ?[A-Z]){2,}|\d+(?:-\d+){2,}")
_DEEPEST = 6


@lru_cache(maxsize=1024)
def read_value(text: str) -> Value | None:
    """None unless the whole of `text` is one value."""
    return _read(text, 0)


def _read(text: str, depth: int) -> Value | None:
    text = _MEMBER_OF.sub("", text.strip())
    if not text or depth > _DEEPEST or _NO_VALUE.fullmatch(text):
        return None
    if atom := _clock(text) or _symbol(text):
        return atom
    if matrix := _MATRIX.fullmatch(text):
        rows = [row.split("&") for row in matrix[2].split("\\\\") if row.strip()]
        return _matrix(rows, depth)
    parts, separators = _split(text)
    for kinds, read in (((",", ";", "and", "or"), _list), ("=≈", _equality), ("<>≤≥", _range)):
        if any(separator.strip(", ") in kinds or separator in kinds for separator in separators):
            return read(*_regroup(parts, separators, kinds), depth)
    if separators:
        kind = {":": "ratio", "∪": "union"}[separators[0]]
        return _group(kind, parts, depth) if len(set(separators)) == 1 else None
    return _bracketed(text, depth) or _both_signs(text, depth) or read_quantity(text)


def _split(text: str, in_brackets: bool = False) -> tuple[list[str], list[str]]:
    """Cut at each separator that is outside all brackets."""
    if not in_brackets or ", " in text:
        text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
    parts, separators = [], []
    start = depth = 0
    for piece in _PIECE.finditer(text):
        if piece[0][-1] in "([{)]}":
            depth += 1 if piece[0][-1] in "([{" else -1
            if depth < 0:
                return [text], []
        elif depth == 0:
            word = piece[0].strip(", ") or ","
            parts.append(text[start : piece.start()])
            separators.append({"und": "and", "oder": "or", "U": "∪"}.get(word, word))
            start = piece.end()
    return [*parts, text[start:]], separators


def _regroup(
    parts: list[str], separators: list[str], kinds: tuple[str, ...] | str
) -> tuple[list[str], list[str]]:
    """Put back every separator that is not one of `kinds`."""
    joined = parts[:1]
    for separator, part in zip(separators, parts[1:], strict=True):
        if separator in kinds:
            joined.append(part)
        else:
            joined[-1] += separator + part
    return joined, [separator for separator in separators if separator in kinds]


def _group(kind: str, parts: list[str], depth: int) -> Group | None:
    items: list[Value] = []
    for part in parts:
        item = _read(part, depth + 1)
        if item is None:
            return None
        spreads = (
            isinstance(item, Group) and item.kind == "and" and kind in ("list", "and", "set", "or")
        )
        items += item.items if isinstance(item, Group) and spreads else [item]
    return Group(kind, tuple(items))


def _matrix(rows: list[list[str]], depth: int) -> Group | None:
    """A single row or column is a vector, which may as well be written as a tuple."""
    cells = [cell for row in rows for cell in row]
    kind = (
        "row" if len(rows) == 1 else "column" if len(rows) == len(cells) else f"matrix{len(rows)}"
    )
    return _group(kind, cells, depth)


def _list(parts: list[str], separators: list[str], depth: int) -> Value | None:
    names = {part.partition("=")[0].strip() for part in parts if "=" in part}
    if len(names) > 1:
        return _group("named", sorted(parts, key=str.strip), depth)
    is_set = names or "and" in separators or "±" in "".join(parts)
    group = _group("or" if "or" in separators else "and" if is_set else "list", parts, depth)
    if group and any(sign in parts[0] for sign in "<>≤≥"):
        return Group("union", group.items) if group.kind == "or" else None
    return group


def _equality(sides: list[str], signs: list[str], depth: int) -> Value | None:
    """`x = 5` and `8/18 = 4/9 ≈ 0.44` give their last exact side."""
    sides = [side.strip() for side in sides]
    is_named = not sides[0] or bool(_NAME.fullmatch(sides[0]))
    exact = signs.index("≈") if "≈" in signs else len(signs)
    last = _read(sides[max(exact, is_named)], depth + 1)
    if is_named:
        return last
    left, right = evaluate(sides[0]), evaluate(sides[-1])
    if left and left.variables and signs == ["="]:
        both = evaluate(f"({sides[0]})-({sides[1]})") if right else None
        return Equation(both) if both else None
    return last if left or _read(sides[0], depth + 1) else None


def _range(sides: list[str], signs: list[str], depth: int) -> Value | None:
    """An inequality in one variable, as an interval."""
    if set(signs) <= set(">≥"):
        sides, signs = sides[::-1], ["<" if sign == ">" else "≤" for sign in signs[::-1]]
    if len(sides) == 2 and _VARIABLE.fullmatch(sides[0].strip()):
        sides, signs = ["-∞", *sides], ["<", *signs]
    elif len(sides) == 2:
        sides, signs = [*sides, "∞"], [*signs, "<"]
    if len(sides) != 3 or not _VARIABLE.fullmatch(sides[1].strip()) or set(signs) - set("<≤"):
        return None
    return _group("(["[signs[0] == "≤"] + ")]"[signs[1] == "≤"], sides[::2], depth)


def _bracketed(text: str, depth: int) -> Value | None:
    is_set = text.startswith("\\{")
    text = text.replace("\\{", "{").replace("\\}", "}")
    if text in ("∅", "{}"):
        return Group("set", ())
    if text[0] not in "([{" or text[-1] not in ")]}":
        return None
    parts, separators = _split(text[1:-1], in_brackets=True)
    is_collection = text[0] + text[-1] == "[]" or is_set
    if not separators and is_collection and re.fullmatch(r"[^\[\]{}]+", parts[0]):
        return _group("set" if is_set else "[]", parts, depth)
    if not separators or set(separators) - {",", ";"}:
        return None
    return _group("set" if text[0] == "{" else text[0] + text[-1], parts, depth)


def _both_signs(text: str, depth: int) -> Group | None:
    if text.count("±") != 1:
        return None
    return _group("and", [text.replace("±", "+"), text.replace("±", "-")], depth)


def _clock(text: str) -> Clock | None:
    clock = _CLOCK.fullmatch(text)
    if clock is None or text.isdigit() or int(clock[1]) > 24:
        return None
    return Clock(int(clock[1]), int(clock[2] or 0), (clock[3] or "").lower())


def _symbol(text: str) -> Symbol | None:
    if infinity := _INFINITY.fullmatch(text):
        return Symbol("infinity", infinity[1])
    numeral = _BASE.fullmatch(text)
    if numeral and not (len(numeral[1]) == 1 and numeral[1].isalpha()):
        return Symbol("base", numeral[1].upper().lstrip("0"), int(numeral[2] or numeral[3]))
    return None
