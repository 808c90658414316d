"""The kinds of value that an answer can be."""

from fractions import Fraction
from typing import Literal, NamedTuple

from gallery.grade.values.arithmetic import Evaluated, Number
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


class Equation(NamedTuple):
    difference: Evaluated


class Clock(NamedTuple):
    hour: int
    minute: int
    half: str
    """The a or p of a.m. and p.m., if it was given."""


class Symbol(NamedTuple):
    """A value that is compared by its spelling."""

    kind: Literal["infinity", "base"]
    text: str
    base: int = 0


class Group(NamedTuple):
    kind: str
    """Brackets such as "(]", or "list", "and", "or", "set", "union", "ratio", "row", "column",
    "matrix" or "named"."""
    items: tuple["Value", ...]


Value = Quantity | Equation | Clock | Symbol | Group
