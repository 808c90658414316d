"""Compares two values. Every function gives True, False, or None where it cannot be sure."""

from collections.abc import Iterable
from fractions import Fraction

from gallery.grade.arithmetic import Number, magnitude
from gallery.grade.read import Clock, Group, Quantity, Symbol, Value
from gallery.grade.units import PERCENT, TEMPERATURES, UnitOfMeasure, conversions, is_physical

_UNORDERED = {"list", "and", "set", "or"}
_INTERVALS = {"()", "(]", "[)", "[]"}
_TUPLES = {"()", "column", "list", "named"}


def same(answer: Value, expected: Value) -> bool | None:
    try:
        return _same(answer, expected)
    except (ArithmeticError, ValueError):  # A number is too large, or a digit is not of its base.
        return None


def unanimous(results: Iterable[bool | None]) -> bool | None:
    distinct = set(results)
    return distinct.pop() if len(distinct) == 1 else None


def all_of(results: Iterable[bool | None]) -> bool | None:
    distinct = set(results)
    return False if False in distinct else None if None in distinct else True


def any_of(results: Iterable[bool | None]) -> bool | None:
    distinct = set(results)
    return True if True in distinct else None if None in distinct else False


def _same(answer: Value, expected: Value) -> bool | None:
    match answer, expected:
        case Quantity(), Quantity():
            return _same_quantity(answer, expected)
        case Group(), Group():
            return _same_group(answer, expected)
        case Clock(), Clock():
            return _same_time(answer, expected)
        case Symbol(), Symbol():
            return answer == expected if answer.base == expected.base else None
        case (Symbol() as one, Quantity() as number) | (Quantity() as number, Symbol() as one):
            return _symbol_is(one, number)
        case (Group("ratio", (term, _)), other) | (other, Group("ratio", (term, _))):
            return _same(term, other) or None
    return None


def _equal(a: Number, b: Number) -> bool | None:
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return a == b
    gap, size = magnitude(a - b), max(magnitude(a), magnitude(b))
    if gap <= 1e-13 * size and size < 1e6:
        return True
    # Rounding error can leave a tiny float where the exact result is zero.
    return False if gap > 1e-9 * size and (gap > 1e-12 or (a and b)) else None


def _same_number(answer: Quantity, expected: Quantity, factor: Fraction | int = 1) -> bool | None:
    """Whether `answer` times `factor` is `expected`. It is unsure if rounding may explain a gap."""
    a, b = answer.values[0] * factor, expected.values[0]
    equal = _equal(a, b)
    if equal is not False:
        return equal
    gap, size = magnitude(a - b), max(magnitude(a), magnitude(b))
    for step in (answer.step and answer.step * factor, expected.step):
        if step and step < 1 and gap * 10**12 < size:
            return None  # The last digits of a printed float are noise.
        if step is None or gap >= step:
            continue
        is_of_exact = not (answer.step and expected.step)
        if is_of_exact and step < 1 and gap <= step / 2 and step * 10**5 <= size:
            return True
        if gap * (50 if step == 1 else 20) <= size or (expected.unit == PERCENT and gap < step / 2):
            return None
    # Measurements differ a little with the constants used, such as 9.8 or 9.81 for gravity.
    return None if gap * 50 <= size and (_is_measured(answer) or _is_measured(expected)) else False


def _is_measured(quantity: Quantity) -> bool:
    if quantity.step is None or quantity.step == 1:
        return bool(quantity.unit and quantity.unit.dimension in ("energy", "force", "pressure"))
    is_extreme = quantity.step > 1 or magnitude(quantity.values[0]) * 1000 < 1
    return is_extreme or bool(quantity.unit and is_physical(quantity.unit))


def _same_quantity(answer: Quantity, expected: Quantity) -> bool | None:
    for one, other in ((answer, expected), (expected, answer)):
        if one.noun and one.noun != other.noun and (other.noun or (other.unit and not one.unit)):
            return None  # The words may be a unit that is not known here.
    if answer.variables or expected.variables:
        return _same_expression(answer, expected)
    if answer.unit and expected.unit and answer.unit != expected.unit:
        return _same_in_other_units(answer, expected, answer.unit, expected.unit)
    result = _same_number(answer, expected)
    unit = answer.unit or expected.unit
    if answer.unit and not expected.unit and answer.unit.dimension in ("percent", "scale"):
        # "5 million" may answer "How many millions?", or be a million times too large.
        bare = None if result and answer.unit.size > 12 else result
        return any_of([bare, _same_number(answer, expected, answer.unit.size)])
    if result is False and (answer.unit, answer.noun) != (expected.unit, expected.noun):
        named, bare_one = (expected, answer) if expected.unit else (answer, expected)
        return None if _may_convert(named.values[0], unit, bare_one.values[0]) else False
    return result


def _may_convert(number: Number, unit: UnitOfMeasure | None, bare: Number) -> bool:
    """Whether `bare` may be `number` in another unit. An unknown word may scale it by thousands."""
    if unit and unit.dimension in TEMPERATURES:
        low, high = sorted((float(number.real), float(bare.real)))
        return min(abs(low + 273 - high), abs(low * 1.8 + 32 - high)) < 1
    factors = conversions(unit) if unit else {Fraction(1000) ** n for n in (-3, -2, -1, 1, 2, 3)}
    return any(magnitude(number * factor - bare) * 200 <= magnitude(bare) for factor in factors)


def _same_in_other_units(
    answer: Quantity, expected: Quantity, given: UnitOfMeasure, wanted: UnitOfMeasure
) -> bool | None:
    if given.dimension != wanted.dimension:
        is_scaled = given.dimension == "scale"  # As in "$1.5 million" against "$1,500,000".
        return (is_scaled and _same_number(answer, expected, given.size)) or None
    result = _same_number(answer, expected, given.size / wanted.size)
    # A ton, a gallon or a month has several sizes, and a working day is shorter than a day.
    return result if set(str(given.size / wanted.size)) <= set("10/") else result or None


def _same_expression(answer: Quantity, expected: Quantity) -> bool | None:
    if answer.variables != expected.variables or answer.unit != expected.unit:
        return None
    result = unanimous(map(_equal, answer.values, expected.values))
    pairs = list(zip(answer.values, expected.values, strict=True))
    if result:
        return not {"A", "B"} <= answer.variables or None  # Matrices have an order.
    if result is False and answer.variables & {"C", "c", "K"}:
        first, *gaps = (a - b for a, b in pairs)
        if all(_equal(first, gap) is not False for gap in gaps):
            return None  # A constant of integration absorbs the difference.
    # Coefficients may have been rounded.
    is_rounded = answer.has_decimals or expected.has_decimals
    if is_rounded and any(magnitude(a - b) * 50 < magnitude(b) for a, b in pairs):
        return None
    return result


def _same_time(answer: Clock, expected: Clock) -> bool | None:
    if (answer.hour % 12, answer.minute) != (expected.hour % 12, expected.minute):
        as_ratios = answer.hour * expected.minute == answer.minute * expected.hour
        return None if as_ratios and not (answer.half or expected.half) else False
    halves = ["p" if clock.hour > 12 else clock.half for clock in (answer, expected)]
    if all(halves):
        return halves[0] == halves[1]
    return answer.hour == expected.hour or None


def _symbol_is(symbol: Symbol, number: Quantity) -> bool | None:
    if number.variables or number.unit or (symbol.base and number.step != 1):
        return None
    if symbol.base and number.values[0] == int(symbol.text, symbol.base):
        return None
    return str(number.values[0]) == symbol.text


def _same_group(answer: Group, expected: Group) -> bool | None:
    kinds = {answer.kind, expected.kind}
    if kinds <= _UNORDERED or kinds == {"union"}:
        return _same_members(answer, expected)
    if len(answer.items) != len(expected.items):
        return False if len(kinds) == 1 and answer.kind != "named" else None
    in_order = all_of(map(_same, answer.items, expected.items))
    if len(kinds) == 1:
        # Equations that are not multiples of each other may still have the same solutions.
        return in_order or None if answer.kind.startswith("equation") else in_order
    if kinds <= _INTERVALS:
        # A vector may be written in round brackets or in square ones.
        return None if kinds == {"()", "[]"} and in_order is not False else False
    return in_order if kinds == {"()", "column"} else (kinds <= _TUPLES and in_order) or None


def _same_members(answer: Group, expected: Group) -> bool | None:
    if len(answer.items) * len(expected.items) > 900:
        return None
    table = [[_same(given, wanted) for wanted in expected.items] for given in answer.items]
    found = [any_of(row[column] for row in table) for column in range(len(expected.items))]
    result = all_of([*map(any_of, table), *found])
    # Intervals that touch can be joined, and a root may be listed twice.
    is_repeated = any(row.count(True) > 1 for row in table)
    if (is_repeated or len(table) != len(found)) and (result or answer.kind == "union"):
        return None
    if result is False and expected.kind == "or" and all_of(map(any_of, table)) is not False:
        return None
    return result
