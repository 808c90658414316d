"""Asks math-verify in a child process, which can be killed on any system when it takes too long."""

import faulthandler
import importlib.util
import os
from collections.abc import Iterator
from typing import Any

from gallery.messages.errors import GalleryError, missing_extra
from gallery.processes import CHILD_GONE, Child, serve

_SECONDS_TO_START = 120.0
SECONDS_PER_ANSWER = 5.0


class MathVerify:
    def __init__(self, seconds: float = SECONDS_PER_ANSWER) -> None:
        if importlib.util.find_spec("math_verify") is None:
            raise missing_extra("math", "--checker math-verify")
        self._seconds = seconds
        self._child: Child | None = None

    def equal(self, answer: str, expected: str) -> bool | None:
        """Both are LaTeX. None if either cannot be parsed, or if time runs out."""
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
    from math_verify import LatexExtractionConfig, parse, verify

    # The library's own time limits use signals, which Windows lacks.
    given, wanted = (
        parse(
            f"\\boxed{{{latex}}}",
            [LatexExtractionConfig(boxed_match_priority=0)],
            fallback_mode="no_fallback",
            extraction_mode="first_match",
            parsing_timeout=None,
        )
        for latex in (answer, expected)
    )
    if not given or not wanted:
        return None
    if verify(wanted, given, timeout_seconds=None, raise_on_error=True):
        return True
    # math-verify reads a unit or an unknown command as a variable, so its "no" is trusted only
    # when both sides have the same variables.
    symbols = [{str(symbol) for symbol in one[0].free_symbols} for one in (given, wanted)]
    return False if symbols[0] == symbols[1] else None
