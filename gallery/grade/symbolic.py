"""Asks math-verify in a child process, which can be killed on any system when it takes too long."""

import faulthandler
import importlib.util
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from gallery.messages import GalleryError, missing_extra
from gallery.processes import CHILD_GONE, Child, serve

_SECONDS_TO_START = 120.0
SECONDS_PER_ANSWER = 5.0
_POINTS = (2, 3, 7, 12, 25)
# math-verify picks one reading of these: degrees, a logarithm with no base, "cos 60", "1/2x",
# a double factorial, and an odd root, which it takes to be complex for a negative number.
_AMBIGUOUS = re.compile(
    r"\\circ|%|!!|\\sqrt\[|\^\{(?:\\frac|\d+/)|=(?![^{]*})|\\l(?:og(?!_)|g)"
    r"|\\(?:sin|cos|tan|cot|sec|csc)[ ({]*\d+(?![\d/]| ?[a-z\\])"
    r"|/ ?\w+ ?[a-zA-Z(]|\d \d|(?<![\d.])0\d|^[\d\s./-]+[-/][\d\s.]+[-/]|^[\d.]+ ?- ?[\d.]+$"
)
_COMMAND = re.compile(r"\\[a-zA-Z]+")


class MathVerify:
    def __init__(self, seconds: float = SECONDS_PER_ANSWER) -> None:
        if importlib.util.find_spec("math_verify") is None:
            raise missing_extra("math", "--checker math-verify")
        self._seconds = seconds
        self._child: Child | None = None

    def equal(self, answer: str, expected: str) -> bool | None:
        """Both are LaTeX. None if either cannot be parsed, or if time runs out."""
        letters = set(_COMMAND.sub("", f"{answer} {expected}"))
        if len(letters) > len(set(map(str.lower, letters))):
            return None  # math-verify takes R and r for one variable.
        if _AMBIGUOUS.search(answer) or _AMBIGUOUS.search(expected):
            return None
        child = self._child or self._start()
        try:
            child.send((answer, expected))
            result: bool | None = child.receive(self._seconds)
        except CHILD_GONE:
            self.close()
            return None
        return result

    def close(self) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def _start(self) -> Child:
        self._child = Child(__name__, self._seconds)
        try:
            self._child.receive(_SECONDS_TO_START)
        except CHILD_GONE:
            self.close()
            raise GalleryError(
                "math-verify is installed but did not start.",
                'To see why, run: python -c "import math_verify"',
            ) from None
        return self._child


def main() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # The library's warnings are of no use to users.
    serve(_replies)


def _replies(messages: Iterator[Any]) -> Iterator[object]:
    seconds = next(messages)
    _equal("1", "x")  # The first call builds the parser, which must not count against an answer.
    yield "ready"
    for answer, expected in messages:
        # A huge power blocks every Python thread, even the one that notices a killed parent.
        faulthandler.dump_traceback_later(seconds + 1, exit=True)
        try:
            result = _equal(answer, expected)
        except Exception:  # SymPy raises errors of every kind.
            result = None
        faulthandler.cancel_dump_traceback_later()
        yield result


def _equal(answer: str, expected: str) -> bool | None:
    """math-verify's own verdict rounds and guesses, so the parsed values must bear it out."""
    from math_verify import verify

    given, wanted = _parsed(answer), _parsed(expected)
    if given is None or wanted is None or given.free_symbols != wanted.free_symbols:
        return None  # It reads a unit or an unknown command as a variable.
    symbols = sorted(given.free_symbols, key=str)
    gaps = []
    for point in _POINTS if symbols else _POINTS[:1]:
        values = {symbol: point + 3 * at * at + at * point for at, symbol in enumerate(symbols)}
        a, b = (one.subs(values).doit().evalf(60) for one in (given, wanted))
        gaps.append(float(abs(a - b) / max(abs(a), abs(b))) if a != b else 0)
    if max(gaps) < 1e-50:
        return verify(wanted, given, timeout_seconds=None, raise_on_error=True) or None
    # A small gap may be rounding, and a constant of integration absorbs any.
    return False if min(gaps) > 0.05 and "C" not in answer else None


def _parsed(latex: str) -> Any:
    """A single expression. The library would by default drop what looks like a unit."""
    from math_verify import LatexExtractionConfig, parse

    config = LatexExtractionConfig(boxed_match_priority=0)
    keeping_units = replace(config.normalization_config, units=False)
    found = parse(
        f"\\boxed{{{latex}}}",
        [replace(config, normalization_config=keeping_units)],
        fallback_mode="no_fallback",
        extraction_mode="first_match",
        parsing_timeout=None,  # The library's own time limits use signals, which Windows lacks.
    )
    return found[0] if found and hasattr(found[0], "as_coeff_Mul") else None
