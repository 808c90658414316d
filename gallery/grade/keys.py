"""Keys that group the answers to one problem."""

from collections.abc import Iterable
from fractions import Fraction

from gallery.grade.choices import read_choice, read_phrase
from gallery.grade.prose import sole_value
from gallery.grade.values.arithmetic import Number
from gallery.grade.values.kinds import Equation, Group, Quantity, Value
from gallery.grade.values.notation import LONGEST, plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.units import read_unit

# Answers that differ only by these are grouped together, since models often omit them.
_IMPLIED_UNITS = (read_unit("$"), read_unit("°"))


def answer_key(answer: str) -> str:
    """Equal for answers that are surely the same value, such as 0.5, \\frac12 and 1/2."""
    if len(answer) > LONGEST:
        return "text " + " ".join(answer.split())
    text = plain_notation(answer)
    if choice := read_choice(text):
        return f"choice {choice[0]}"
    phrase, value = read_phrase(text), read_value(text)
    if phrase and (not isinstance(value, Quantity) or value.variables):
        return f"text {phrase}"
    value = value or sole_value(text)
    return f"text {text}" if value is None else _value_key(value)


def answer_keys(answers: Iterable[str | None]) -> dict[str, str]:
    """A key for each distinct answer. Where all are written alike, none needs reading."""
    distinct = set(filter(None, answers))
    return {answer: answer_key(answer) if len(distinct) > 1 else "" for answer in distinct}


def _value_key(value: Value) -> str:
    if isinstance(value, Group):
        items = [_value_key(item) for item in value.items]
        return f"{value.kind}<{'; '.join(sorted(items) if value.kind == 'set' else items)}>"
    if isinstance(value, Quantity):
        unit = value.unit if value.unit and value.unit not in _IMPLIED_UNITS else ()
        return " ".join([*map(_number_key, value.values), *map(str, unit)])
    if isinstance(value, Equation):
        return "equation " + " ".join(map(_number_key, value.difference.values))
    return repr(value)


def _number_key(number: Number) -> str:
    if isinstance(number, Fraction):
        return f"{number.numerator:x}/{number.denominator:x}"
    noise = 1e-13 * max(abs(number.real), abs(number.imag))
    real, imaginary = (part if abs(part) > noise else 0 for part in (number.real, number.imag))
    return f"{real:.12g}{imaginary:+.12g}i"
