"""Evaluates one expression in plain notation, exactly where it can, within fixed bounds."""

import cmath
import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

Number = Fraction | complex

NUMERAL = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
_TOKEN = re.compile(
    rf"(?:{NUMERAL})(?:[eE][-+]?\d+)?|\\?[a-zA-Z]{{2,}}|[a-zA-Zα-ορ-ω](?:_\w|_\{{\w+\}})?|\S"
)
# Letters with nothing else, or a word between two others, are language and no product.
_WORDS = re.compile(r"^(?!(?:sin|cos|tan|ln) [a-z]$)[a-zA-Z][a-zA-Z ]+$|(?<=\w )[a-z]{2,3}(?= \w)")
# A function's argument, as in f(2), or a number's working, as in "7 (5 + 2)".
_NO_PRODUCT = re.compile(r"(?<![a-zA-Z])[fgP]\(|\d \([-+*/\d .]+\)")
_MIXED = re.compile(
    r"(?<![\w.^/}])(\d+)(?: ?\\frac ?(?:\{ ?(\d+) ?\}|(\d)) ?(?:\{ ?(\d+) ?\}|(\d))| (\d+)/(\d+))"
)
_ONE_DIGIT_ARGUMENTS = re.compile(r"\\(frac|binom) ?(\d|\{[^{}]*\}) ?(\d)?")
_OF_AN_ANGLE: dict[str, Callable[[complex], complex]] = {
    "sin": cmath.sin,
    "cos": cmath.cos,
    "tan": cmath.tan,
    "cot": lambda x: 1 / cmath.tan(x),
    "sec": lambda x: 1 / cmath.cos(x),
    "csc": lambda x: 1 / cmath.sin(x),
}
_FUNCTIONS = _OF_AN_ANGLE | {"arcsin": cmath.asin, "arccos": cmath.acos, "arctan": cmath.atan}
_FUNCTIONS |= {"ln": cmath.log, "exp": cmath.exp}
NAMES = frozenset({*_FUNCTIONS, "sqrt", "frac", "binom", "log", "pi"})
_CONSTANTS = {"π": complex(math.pi), "pi": complex(math.pi), "e": complex(math.e), "i": 1j}
_CLOSERS = {"(": ")", "{": "}", "[": "]"}
_ENDS_A_PRODUCT = frozenset(["", "+", "-", ")", "}", "]", "|"])
_MOST_BITS = 12_000
_POINTS = 4


class Evaluated(NamedTuple):
    values: tuple[Number, ...]
    """One value, or with variables the value at each of a few fixed points."""
    variables: frozenset[str]


def evaluate(text: str) -> Evaluated | None:
    """None if `text` is no expression, could be read in two ways, or is too large to work out."""
    if _NO_PRODUCT.search(text) or any(word.strip() not in NAMES for word in _WORDS.findall(text)):
        return None
    text = _ONE_DIGIT_ARGUMENTS.sub(_brace_arguments, _MIXED.sub(_add_parts, text))
    tokens = [part for token in _TOKEN.findall(text) for part in _split_product(token)]
    try:
        first = _Evaluator(tokens, 0)
        values = [first.enclosed("")]
        if first.variables:
            values += [_Evaluator(tokens, point).enclosed("") for point in range(1, _POINTS)]
    except (ArithmeticError, ValueError, RecursionError):
        return None
    return Evaluated(tuple(values), frozenset(first.variables))


def magnitude(number: Number) -> Fraction | float:
    return abs(number) if isinstance(number, Fraction) else math.hypot(number.real, number.imag)


def _add_parts(mixed: re.Match[str]) -> str:
    whole, top, bottom = (part for part in mixed.groups() if part)
    return f"({whole}+{top}/{bottom})" if int(top) < int(bottom) else "?"


def _brace_arguments(call: re.Match[str]) -> str:
    return f"\\{call[1]}{{{call[2]}}}" + (f"{{{call[3]}}}" if call[3] else "")


def _split_product(token: str) -> list[str]:
    if token.lstrip("\\") in NAMES:
        return [token.lstrip("\\")]
    return list(token) if token.isalpha() and len(token) <= 3 else [token]


def _numeral(token: str) -> Fraction:
    if re.match(r"0\d{3}|.*[eE][-+]?\d{4}", token):
        raise ValueError  # 0101 is a string of digits, and 1e9999 is too large.
    return Fraction(token.replace(",", ""))


def _bits(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def _bounded(number: Number) -> Number:
    if _bits(number) > _MOST_BITS if isinstance(number, Fraction) else not cmath.isfinite(number):
        raise OverflowError
    return number


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        if exponent.denominator == 1:
            if _bits(base) * abs(exponent) > 2 * _MOST_BITS:
                raise OverflowError
            return _bounded(base**exponent.numerator)
        if base < 0 and exponent.denominator > 2:
            raise ValueError  # An odd root has several values, and (-1)^n is meant for integers.
    result = complex(base) ** complex(exponent)
    if base and not result:
        raise OverflowError
    return _bounded(result)


def _count(number: Number) -> int:
    if not isinstance(number, Fraction) or number.denominator != 1 or not 0 <= number <= 3000:
        raise OverflowError
    return number.numerator


class _Evaluator:
    """Recursive descent that computes as it reads. It raises ValueError on what it cannot read."""

    def __init__(self, tokens: list[str], point: int) -> None:
        self._tokens = ["", *reversed(tokens)]
        self._point = point
        self.variables: set[str] = set()

    def _take(self, token: str) -> bool:
        found = self._tokens[-1] == token
        if found and token:
            self._tokens.pop()
        return found

    def enclosed(self, closer: str) -> Number:
        total = self._product()
        while self._tokens[-1] in ("+", "-"):
            total = _bounded(total + self._product())
        if not self._take(closer):
            raise ValueError
        return total

    def _product(self) -> Number:
        value = self._signed()
        divided = False
        while (token := self._tokens[-1]) not in _ENDS_A_PRODUCT:
            if self._take("/"):
                value, divided = value / self._signed(), True
            elif self._take("*"):
                value, divided = value * self._signed(), False
            elif divided or token[0] in "0123456789.":
                raise ValueError  # Writers disagree on what 1/2x means, and "2 3" is no product.
            else:
                value = value * self._signed()
            _bounded(value)
        return value

    def _signed(self) -> Number:
        if self._take("-"):
            return -self._signed()
        self._take("+")
        value = self._atom()
        if self._take("!"):
            value = _bounded(Fraction(math.factorial(_count(value))))
        return _power(value, self._signed()) if self._take("^") else value

    def _atom(self) -> Number:
        token = self._tokens[-1]
        if not token:
            raise ValueError
        self._tokens.pop()
        if token in _CLOSERS:
            return self.enclosed(_CLOSERS[token])
        if token == "|":
            size = magnitude(self.enclosed("|"))
            return size if isinstance(size, Fraction) else complex(size)
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        if token in NAMES or token == "√":
            return _bounded(self._call(token))
        if re.match(r"[a-zA-ZΑ-ω](?:_|$)", token):
            return self._variable(token.replace("{", "").replace("}", ""))
        return _numeral(token)

    def _variable(self, name: str) -> Number:
        """A variable's test value, derived from its name. One is negative, to tell |x| from x."""
        self.variables.add(name)
        seed = pow(int.from_bytes(name.encode()) + 131 * self._point, 5, 9973)
        return Fraction(10007 + 3 * seed, -10009 if self._point == 1 else 10009)

    def _call(self, name: str) -> Number:
        if name == "frac":
            return self._atom() / self._atom()
        if name == "binom":
            return Fraction(math.comb(_count(self._atom()), _count(self._atom())))
        if name in ("sqrt", "√"):
            degree = self.enclosed("]") if self._take("[") else Fraction(2)
            return _power(self._atom(), 1 / degree)
        # A logarithm with no base is to 10 for some writers and to e for others.
        if name == "log" and not self._take("_"):
            raise ValueError
        base = complex(self._atom()) if name == "log" else None
        exponent = Fraction(_count(self._atom()) if self._take("^") else 1)
        bracketed = self._tokens[-1] in _CLOSERS
        argument = self._atom() if bracketed else self._signed()
        if name in _OF_AN_ANGLE and isinstance(argument, Fraction) and argument.denominator <= 2:
            raise ValueError  # "cos 60" may be in degrees or in radians.
        following = self._tokens[-1]
        if not bracketed and following not in NAMES and following[:1].isalpha():
            raise ValueError  # "sin 2x" may mean sin(2x) or sin(2) times x.
        x = complex(argument)
        return _power(_FUNCTIONS[name](x) if base is None else cmath.log(x, base), exponent)
