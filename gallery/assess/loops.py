"""Finds where a trace says one passage three or more times in a row, character for character.

In a loop, any few characters come again one passage later. So a short probe is taken at regular
steps and sought a little way ahead, and only a probe that is found is looked into. Longer passages
are sought further ahead with fewer probes, which keeps the time in proportion to the text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from gallery.model import Span
from gallery.parse.trace import Trace, Unit

FEWEST_REPEATS = 3
SHORTEST = 200
"""Characters, in all the repeats together."""
_SHORTEST_WITHOUT_LETTERS = 1000
"""Rules, grids and recurring decimals repeat by design."""
_PROBE = 24
_MOST_TRIES = 8
_SENTENCE_START = re.compile(r"(?:^|\n|[.!?]\s|[。！？])\s{0,40}(?=\S)")
_LETTER = re.compile(r"[^\W\d_]")


class Loop(NamedTuple):
    span: Span
    repeats: int
    units: list[Unit]
    """Every turn or paragraph that the loop touches, in the order written."""
    repeated: list[Unit]
    """Those that hold nothing but the second and later repeats, and so may be folded."""

    @property
    def at(self) -> int:
        return self.units[0].number


class _Run(NamedTuple):
    """A stretch in which each character comes again `period` characters later."""

    start: int
    end: int
    period: int


def find_loops(trace: Trace) -> list[Loop]:
    """In the order written. Of two that overlap, the longer is kept."""
    loops: list[Loop] = []
    for run in sorted(set(_runs(trace.text))):
        loop = _as_loop(trace, run)
        if loop is None:
            continue
        if not loops or loops[-1].span.end <= loop.span.start:
            loops.append(loop)
        elif loop_length(loop) > loop_length(loops[-1]):
            loops[-1] = loop
    return loops


def loop_length(loop: Loop) -> int:
    return loop.span.end - loop.span.start


def _runs(text: str) -> Iterator[_Run]:
    # Two of a loop's three repeats come again, so a step shorter than those cannot miss them.
    nearest, furthest, step = 1, 200, SHORTEST * 2 // 3 - _PROBE - 4
    while max(SHORTEST, nearest * FEWEST_REPEATS - 4) <= len(text):
        done, reach = 0, furthest + _PROBE
        for at in range(0, len(text) - nearest - _PROBE, step):
            again = text.find(text[at : at + _PROBE], at + nearest, at + reach)
            if again > 0 and at >= done and (run := _run_through(text, at, again, at + reach)):
                done = run.end - run.period
                yield run
        nearest, furthest, step = furthest, furthest * 4, furthest * 2 - _PROBE - 4


def _run_through(text: str, at: int, again: int, limit: int) -> _Run | None:
    """A probe can come more than once within a passage, so a few of its places are tried."""
    for _ in range(_MOST_TRIES):
        period = again - at
        half = max(period, SHORTEST // 3) - 4
        if text.startswith(text[at : at + half], again) or (
            at >= half and text.endswith(text[at - half : at], 0, again)
        ):
            start = at - _agreement(text, at, again, forward=False)
            end = again + _agreement(text, at, again, forward=True)
            if end - start >= max(SHORTEST, FEWEST_REPEATS * period - 4):
                passage = text[at:again]
                return _Run(start, end, (passage * 2).index(passage, 1))
        again = text.find(text[at : at + _PROBE], again + 1, limit)
        if again < 0:
            break
    return None


def _agreement(text: str, first: int, second: int, *, forward: bool) -> int:
    """How many characters are alike after two places, or before them."""
    most = len(text) - second if forward else first
    length, stride = 0, 64
    while stride:
        offset = length if forward else -length - stride
        one, other = first + offset, second + offset
        if length + stride <= most and text.startswith(text[one : one + stride], other):
            length, stride = length + stride, stride * 2
        else:
            stride //= 2
    return length


def _as_loop(trace: Trace, run: _Run) -> Loop | None:
    # A run often opens with the full stop of the sentence before the passage.
    text, units = trace.text, trace.units
    starts = [unit.span.start for unit in _touching(units, run.start, run.start + run.period)[:2]]
    if sentence := _SENTENCE_START.search(text, max(0, run.start - 2), run.start + run.period):
        starts.append(sentence.end())
    starts = [start for start in starts if start >= run.start] or [run.start]
    start = max(starts, key=lambda start: _repeats(text, run, start))
    passage, repeats = text[start : start + run.period].rstrip(), _repeats(text, run, start)
    end = start + (repeats - 1) * run.period + len(passage)
    shortest = SHORTEST if _LETTER.search(passage) else _SHORTEST_WITHOUT_LETTERS
    touched = _touching(units, start, end)
    if not (passage and touched) or repeats < FEWEST_REPEATS or end - start < shortest:
        return None
    second = start + len(passage)
    repeated = [unit for unit in touched if second <= unit.span.start and unit.span.end <= end]
    return Loop(Span(start, end), repeats, touched, repeated)


def _repeats(text: str, run: _Run, start: int) -> int:
    """The last repeat needs no white space after it."""
    passage = text[start : start + run.period].rstrip()
    return (run.end - start - len(passage)) // run.period + 1


def _touching(units: list[Unit], start: int, end: int) -> list[Unit]:
    first = bisect_right(units, start, key=lambda unit: unit.span.end)
    return units[first : bisect_right(units, end - 1, key=lambda unit: unit.span.start)]
