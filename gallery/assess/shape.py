"""A trace's shape: its stretches and landmarks, each at its share of the way through the text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gallery.assess.landmarks import Landmarks
from gallery.assess.loops import loop_length
from gallery.parse.trace import Trace

VOICES = tuple(f"voice-{number}" for number in range(1, 7))
"""The colours of speakers, given out in the order in which they first speak."""

_PRECEDENCE = ("expected", "other", "final", "stated", "check")
"""Of marks that would touch, the earliest in this list is drawn."""
_LETTERS = dict(zip(VOICES, "ABCDEF", strict=True)) | {
    "thinks": "t",
    "responds": "r",
    "loop": "l",
    "expected": "e",
    "other": "o",
    "final": "f",
    "stated": "s",
}
_KINDS = {letter: kind for kind, letter in _LETTERS.items()}
_PACKED = re.compile(r"(\D)(\d+)(?:-(\d+))?")
_MOST_LOOPS = 4


class Piece(NamedTuple):
    """A stretch, or a mark, which ends where it starts. Places are percentages."""

    kind: str
    start: float
    end: float
    unit: int = 0
    """The number of its first turn or paragraph."""


def extent(trace: Trace) -> tuple[int, float]:
    """Where the text shown starts, and the percentage that one character takes."""
    start, end = trace.units[0].span.start, trace.units[-1].span.end
    return start, 100 / max(1, end - start)


def stretches(trace: Trace, narrowest: float) -> list[Piece]:
    """A stretch for each turn, monologue and response. A very short turn joins the next."""
    origin, scale = extent(trace)
    voices: dict[str, str] = {}
    pieces: list[Piece] = []
    for block, units, _ in trace.passages:
        if not units:
            continue
        kind = "thinks" if block.part == "reasoning" else "responds"
        if block.speaker is not None:
            kind = voices.setdefault(block.speaker, VOICES[len(voices) % len(VOICES)])
        end = (units[-1].span.end - origin) * scale
        last = pieces[-1] if pieces else None
        if last and last.end - last.start < narrowest:
            longer = last.kind if last.end - last.start > end - last.end else kind
            pieces[-1] = Piece(longer, last.start, end, last.unit)
        elif last and last.kind == kind and block.speaker is None:
            pieces[-1] = last._replace(end=end)
        else:
            pieces.append(Piece(kind, last.end if last else 0, end, units[0].number))
    return pieces


def loops(trace: Trace, landmarks: Landmarks) -> list[Piece]:
    """The longest few, in the order written."""
    origin, scale = extent(trace)
    longest = sorted(landmarks.loops, key=loop_length)[-_MOST_LOOPS:]
    return [
        Piece("loop", (loop.span.start - origin) * scale, (loop.span.end - origin) * scale, loop.at)
        for loop in sorted(longest)
    ]


def answers(trace: Trace, landmarks: Landmarks) -> Iterator[Piece]:
    origin, scale = extent(trace)
    for unit, value, standing in landmarks.stated:
        at = (value.start - origin) * scale
        yield Piece(standing, at, at, unit.number)


def spaced(marks: Iterable[Piece], gap: float) -> list[Piece]:
    """The marks that remain when those closer than `gap` are merged, from left to right."""
    kept: list[Piece] = []
    for mark in sorted(marks, key=lambda mark: _PRECEDENCE.index(mark.kind)):
        if all(abs(mark.start - other.start) >= gap for other in kept):
            kept.append(mark)
    return sorted(kept, key=lambda mark: mark.start)


def packed_shape(trace: Trace, landmarks: Landmarks) -> str:
    """A coarse shape in a few characters, such as "t0-86r86-100o12f40", for a row to hold."""
    if not trace.units:
        return ""
    bands = [*stretches(trace, narrowest=4), *loops(trace, landmarks)]
    packed = [f"{_LETTERS[band.kind]}{band.start:.0f}-{band.end:.0f}" for band in bands]
    marks = spaced(answers(trace, landmarks), gap=5)
    return "".join(packed + [f"{_LETTERS[mark.kind]}{mark.start:.0f}" for mark in marks])


def unpacked_shape(packed: str) -> tuple[list[Piece], list[Piece]]:
    """The stretches and loops, and the marks."""
    bands: list[Piece] = []
    marks: list[Piece] = []
    for letter, start, end in _PACKED.findall(packed):
        (bands if end else marks).append(Piece(_KINDS[letter], int(start), int(end or start)))
    return bands, marks
