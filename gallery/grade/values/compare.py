"""Compares two values. Every function gives True, False, or None where it cannot be sure."""

from collections.abc import Iterable
from fractions import Fraction

from gallery.grade.values.arithmetic import Number, magnitude
from gallery.grade.values.kinds import Clock, Equation, Group, Quantity, Symbol, Value
from gallery.grade.values.units import PERCENT, conversions, is_physical

_UNORDERED = ("list", "and", "set", "or", "union")
_TUPLES = ("()", "row", "column", "list", "named")


def same(answer: Value, expected: Value) -> bool | None:
    try:
        return _same(answer, expected)
    except ArithmeticError:  # An exact number can be too large to compare with a float.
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
        case Equation(), Equation():
            return _same_equation(answer, expected)
        case Symbol(), Symbol():
            return answer == expected if answer.base == expected.base else None
        case (Symbol() as symbol, Quantity() as number) | (
            Quantity() as number,
            Symbol() as symbol,
        ):
            return _symbol_is(symbol, number)
        case (Group() as group, Quantity() as number) | (Quantity() as number, Group() as group):
            return _group_is(group, number)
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
        if (
            step < 1
            and gap <= step / 2
            and step * 10**5 <= size
            and not (answer.step and expected.step)
        ):
            return True
        if gap * (50 if step == 1 else 20) <= size:
            return None
    # Measurements differ a little with the constants used, such as 9.8 or 9.81 for gravity.
    return None if gap * 50 <= size and (_is_measured(answer) or _is_measured(expected)) else False


def _is_measured(quantity: Quantity) -> bool:
    if quantity.step is None:
        return False
    if quantity.step == 1:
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
        return _same_in_other_units(answer, expected)
    result = _same_number(answer, expected)
    unit = answer.unit or expected.unit
    if result is False and unit is None and answer.noun != expected.noun:
        # The word may scale the number, as "millones" does.
        factors = {Fraction(1000) ** power for power in (-3, -2, -1, 1, 2, 3)}
        return None if any(_converts(answer, expected, factor) for factor in factors) else False
    if unit is None or answer.unit == expected.unit:
        return result
    if answer.unit and (unit == PERCENT or unit.dimension == "scale"):
        # "5 million" may answer "How many millions?", or be a million times too large.
        bare = None if result and unit.size > 12 else result
        return any_of([bare, _same_number(answer, expected, unit.size)])
    if result is not False:
        return result
    factors = conversions(unit) if answer.unit else {1 / factor for factor in conversions(unit)}
    converts = any(_converts(answer, expected, factor) for factor in factors)
    is_kelvin = (
        unit.dimension in ("celsius", "kelvin")
        and 272 < magnitude(answer.values[0] - expected.values[0]) < 274
    )
    return None if converts or is_kelvin else False


def _converts(answer: Quantity, expected: Quantity, factor: Fraction) -> bool:
    converted, target = answer.values[0] * factor, expected.values[0]
    return magnitude(converted - target) * 200 <= magnitude(target)


def _same_in_other_units(answer: Quantity, expected: Quantity) -> bool | None:
    assert answer.unit and expected.unit
    given, wanted = answer.unit, expected.unit
    if given.dimension == wanted.dimension:
        factor = given.size / wanted.size
    elif given.dimension == "scale":
        factor = given.size
    elif wanted.dimension == "scale":
        factor = 1 / wanted.size
    else:
        return None
    result = _same_number(answer, expected, factor)
    # A ton, a gallon or a month has several sizes, and a working day is shorter than a day.
    is_metric = given.dimension == wanted.dimension and set(str(factor)) <= set("10/")
    return result if is_metric else result or None


def _same_expression(answer: Quantity, expected: Quantity) -> bool | None:
    if answer.variables != expected.variables or answer.unit != expected.unit:
        return None
    result = unanimous(map(_equal, answer.values, expected.values))
    pairs = list(zip(answer.values, expected.values, strict=True))
    if result and {"A", "B"} <= answer.variables:
        return None  # They may be matrices, whose order matters.
    if result is False and answer.variables & {"C", "c", "K"}:
        first, *gaps = (a - b for a, b in pairs)
        if all(_equal(first, gap) is not False for gap in gaps):
            return None  # A constant of integration absorbs the difference.
    # Coefficients may have been rounded.
    is_rounded = answer.has_decimals or expected.has_decimals
    if is_rounded and not result and any(magnitude(a - b) * 50 < magnitude(b) for a, b in pairs):
        return None
    return result


def _same_equation(answer: Equation, expected: Equation) -> bool | None:
    """Equations that are not multiples of each other may still have the same solutions."""
    a, b = answer.difference, expected.difference
    if a.variables != b.variables or not a.variables or not a.values[0] or not b.values[0]:
        return None
    crossed = zip(a.values, b.values, strict=True)
    return all_of(_equal(x * b.values[0], y * a.values[0]) for x, y in crossed) or None


def _same_time(answer: Clock, expected: Clock) -> bool | None:
    if (answer.hour % 12, answer.minute) != (expected.hour % 12, expected.minute):
        as_ratios = answer.hour * expected.minute == answer.minute * expected.hour
        return None if as_ratios and not (answer.half or expected.half) else False
    halves = ["p" if clock.hour > 12 else clock.half for clock in (answer, expected)]
    if all(halves):
        return halves[0] == halves[1]
    return answer.hour == expected.hour or None


def _symbol_is(symbol: Symbol, number: Quantity) -> bool | None:
    if number.variables or number.unit:
        return None
    if symbol.kind == "infinity":
        return False
    if number.step != 1:
        return None
    if str(number.values[0]) == symbol.text:
        return True
    digits = enumerate(reversed(symbol.text))
    in_decimal = sum(int(digit, 16) * symbol.base**place for place, digit in digits)
    return None if number.values[0] == in_decimal else False


def _group_is(group: Group, number: Quantity) -> bool | None:
    if group.kind == "ratio":
        terms = _terms(group)
        return (len(terms) == 2 and _equal(terms[0] / terms[1], number.values[0])) or None
    if group.kind in ("or", "set"):
        return False if any_of(_same(item, number) for item in group.items) is False else None
    return None


def _terms(ratio: Group) -> list[Number]:
    terms = [item.values[0] for item in ratio.items if isinstance(item, Quantity)]
    return terms if len(terms) == len(ratio.items) else []


def _same_group(answer: Group, expected: Group) -> bool | None:
    kinds = {answer.kind, expected.kind}
    if kinds == {"ratio"}:
        a, b = _terms(answer), _terms(expected)
        if not a or len(a) != len(b):
            return None
        return all_of(_equal(x * b[0], y * a[0]) for x, y in zip(a, b, strict=True))
    if kinds == {"row", "column"} or ("union" in kinds and kinds & {"list", "and", "set"}):
        return None
    if kinds <= set(_UNORDERED):
        return _same_members(answer, expected)
    if len(answer.items) != len(expected.items):
        return False if len(kinds) == 1 and answer.kind != "named" else None
    in_order = all_of(map(_same, answer.items, expected.items))
    if len(kinds) == 1 or (kinds & {"row", "column"} and kinds & {"()", "[]"}):
        return in_order
    if all(len(kind) == 2 and kind != "or" for kind in kinds):
        # With two items, the brackets say which ends an interval holds.
        is_interval = len(answer.items) == 2 and (kinds != {"()", "[]"} or expected.kind == "[]")
        return False if is_interval else None if in_order else in_order
    return (kinds <= set(_TUPLES) and in_order) or None


def _same_members(answer: Group, expected: Group) -> bool | None:
    if len(answer.items) * len(expected.items) > 900:
        return None
    table = [[_same(given, wanted) for wanted in expected.items] for given in answer.items]
    found = [any_of(row[column] for row in table) for column in range(len(expected.items))]
    result = all_of([*map(any_of, table), *found])
    # Intervals that touch can be joined, and a root may be listed twice.
    if (result or answer.kind == "union") and len(answer.items) != len(expected.items):
        return None
    if result and any(row.count(True) > 1 for row in table):
        return None
    if result is False and expected.kind == "or" and all_of(map(any_of, table)) is not False:
        return None
    return result
