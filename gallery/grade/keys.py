"""Keys that group the answers to one problem."""

import re
from collections.abc import Iterable
from fractions import Fraction

from gallery.grade.choices import read_choice
from gallery.grade.expected import read_expected
from gallery.grade.form import ARITHMETIC, names_in
from gallery.grade.prose import sole_value
from gallery.grade.task import asks
from gallery.grade.values.arithmetic import Number
from gallery.grade.values.kinds import Group, Quantity, Value
from gallery.grade.values.notation import LONGEST, plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.units import read_unit
from gallery.grade.words import folded, read_phrase

# Answers that differ only by these are grouped together, since models often omit them.
_IMPLIED_UNITS = (read_unit("$"), read_unit("°"))
# Quoted strings, rows of a grid and bit strings.
_EXACT = re.compile(r"""^[\[({ ]*\\?['"]|\d *\n *\d|^0[01]+$""")


def answer_key(answer: str) -> str:
    """Equal for answers that are surely the same value, such as 0.5, \\frac12 and 1/2."""
    if len(answer) > LONGEST or _EXACT.search(answer):
        return f"exact {answer}"
    text = plain_notation(answer)
    if choice := read_choice(text):
        return f"choice {choice[0]}" + (f" {choice[1]}" if text[1:2] == "." else "")
    value = read_value(text)
    if value is None and (phrase := read_phrase(text)):
        return f"text {folded(phrase)}"
    value = value or sole_value(text)
    if value is None or ARITHMETIC.fullmatch(text):
        return f"text {text}"
    return _value_key(value) + ("" if isinstance(value, Quantity) else " ".join(names_in(text)))


def answer_keys(
    answers: Iterable[str | None], expected: str | None = None, problem: str | None = None
) -> dict[str, str]:
    """A key for each distinct answer. Where all are written alike, none needs reading.

    Where the problem is about how an answer is written, only the same text has the same key.
    """
    distinct = set(filter(None, answers))
    if len(distinct) < 2:
        return dict.fromkeys(distinct, "")
    problem = problem or ""
    is_exact = not all(map(str.isdigit, distinct)) and (
        read_expected(expected or "", problem).kind in ("literal", "letters", "grid")
        or any(asks(problem, cue) for cue in ("letter case", "form", "simplest", "prime factors"))
    )
    return {answer: answer if is_exact else answer_key(answer) for answer in distinct}


def _value_key(value: Value) -> str:
    if isinstance(value, Group):
        items = [_value_key(item) for item in value.items]
        return f"{value.kind}<{'; '.join(sorted(items) if value.kind == 'set' else items)}>"
    if isinstance(value, Quantity):
        unit = value.unit if value.unit and value.unit not in _IMPLIED_UNITS else ()
        return " ".join([*map(_number_key, value.values), *map(str, unit), value.noun * bool(unit)])
    return repr(value)


def _number_key(number: Number) -> str:
    if isinstance(number, Fraction):
        return f"{number.numerator:x}/{number.denominator:x}"
    noise = 1e-13 * max(abs(number.real), abs(number.imag))
    real, imaginary = (part if abs(part) > noise else 0 for part in (number.real, number.imag))
    return f"{real:.12g}{imaginary:+.12g}i"
