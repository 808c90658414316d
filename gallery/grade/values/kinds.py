"""The kinds of value that an answer can be."""

from fractions import Fraction
from typing import NamedTuple

from gallery.grade.values.arithmetic import Number
from gallery.grade.values.units import Unit


class Quantity(NamedTuple):
    values: tuple[Number, ...]
    variables: frozenset[str] = frozenset()
    unit: Unit | None = None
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
