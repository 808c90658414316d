"""A trace's shape: its stretches and landmarks, each at its share of the way through the text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gallery.assess.landmarks import Landmarks
from gallery.assess.loops import loop_length
from gallery.parse.trace import Trace, Unit

VOICES = tuple(f"voice-{number}" for number in range(1, 7))
"""The colours of speakers, given out in the order in which they first speak."""
MARKS = ("expected", "final", "other", "again", "stated", "check", "noted")
"""Of marks that would touch, the earliest in this list is drawn."""

_LETTERS = dict(zip(VOICES, "ABCDEF", strict=True)) | {
    kind: kind[0] for kind in ("thinks", "responds", "loop", "expected", "final", "other")
}
_KINDS = {letter: kind for kind, letter in _LETTERS.items()}
_PACKED = re.compile(r"(\D)(\d+)(?:-(\d+))?")
_MOST_LOOPS = 4


class Piece(NamedTuple):
    """A stretch, or a mark, which ends where it starts. Places are percentages."""

    kind: str
    start: float
    end: float
    unit: Unit | None = None
    """Where it starts. A packed shape does not keep this."""


def stretches(trace: Trace, narrowest: float) -> list[Piece]:
    """A stretch for each turn, monologue and response. A very short one joins the next."""
    voices: dict[str, str] = {}
    pieces: list[Piece] = []
    for block, units, _ in trace.passages:
        if not units:
            continue
        kind = "thinks" if block.part == "reasoning" else "responds"
        if block.speaker is not None:
            kind = voices.setdefault(block.speaker, VOICES[len(voices) % len(VOICES)])
        start, end = pieces[-1].end if pieces else 0, _along(trace, units[-1].span.end)
        piece = Piece(kind, start, end, units[0])
        if pieces and (_width(pieces[-1]) < narrowest or _goes_on(pieces[-1], piece)):
            last = pieces.pop()
            piece = max(last, piece, key=_width)._replace(start=last.start, end=end)
        pieces.append(piece)
    return pieces


def loops(trace: Trace, landmarks: Landmarks) -> list[Piece]:
    """The longest few, in the order written."""
    return [
        Piece("loop", _along(trace, loop.span.start), _along(trace, loop.span.end), loop.units[0])
        for loop in sorted(sorted(landmarks.loops, key=loop_length)[-_MOST_LOOPS:])
    ]


def answers(trace: Trace, landmarks: Landmarks) -> Iterator[Piece]:
    """Only the first statement of the final answer is "final", and the rest are "again"."""
    first = next((one for one in landmarks.stated if one.standing == "final"), None)
    for one in landmarks.stated:
        at = _along(trace, one.value.start)
        is_again = one.standing == "final" and one is not first
        yield Piece("again" if is_again else one.standing, at, at, one.unit)


def at_units(trace: Trace, kind: str, units: Iterable[Unit]) -> Iterator[Piece]:
    for unit in units:
        at = _along(trace, unit.span.start)
        yield Piece(kind, at, at, unit)


def spaced(marks: Iterable[Piece], gap: float) -> list[Piece]:
    """From left to right, the marks that remain when those closer than `gap` are merged."""
    kept: list[Piece] = []
    for mark in sorted(marks, key=lambda mark: MARKS.index(mark.kind)):
        if _is_clear(mark.start, kept, gap):
            kept.append(mark)
        elif mark.kind == "final":
            kept = _with_room_for(mark, kept, gap)
    return sorted(kept, key=lambda mark: mark.start)


def packed_shape(trace: Trace, landmarks: Landmarks) -> str:
    """A coarse shape in a few characters, such as "t0-86r86-100o12f40", for a row to hold."""
    bands = [*stretches(trace, narrowest=4), *loops(trace, landmarks)]
    # Nearly every response states its final answer, so a list would show that in every row.
    telling = [
        mark
        for mark in answers(trace, landmarks)
        if mark.kind in ("expected", "other")
        or (mark.kind == "final" and mark.unit and mark.unit.part == "reasoning")
    ]
    packed = [f"{_LETTERS[band.kind]}{band.start:.0f}-{band.end:.0f}" for band in bands]
    packed += [f"{_LETTERS[mark.kind]}{mark.start:.0f}" for mark in spaced(telling, gap=5)]
    return "".join(packed)


def unpacked_shape(packed: str) -> tuple[list[Piece], list[Piece]]:
    """The stretches and loops, and the marks."""
    bands: list[Piece] = []
    marks: list[Piece] = []
    for letter, start, end in _PACKED.findall(packed):
        (bands if end else marks).append(Piece(_KINDS[letter], int(start), int(end or start)))
    return bands, marks


def _along(trace: Trace, offset: int) -> float:
    start, end = trace.units[0].span.start, trace.units[-1].span.end
    return min(100, max(0, 100 * (offset - start) / max(1, end - start)))


def _width(piece: Piece) -> float:
    return piece.end - piece.start


def _goes_on(last: Piece, piece: Piece) -> bool:
    return last.kind == piece.kind and piece.kind not in VOICES


def _is_clear(at: float, marks: Sequence[Piece], gap: float) -> bool:
    return all(abs(at - mark.start) >= gap for mark in marks)


def _with_room_for(final: Piece, expected: list[Piece], gap: float) -> list[Piece]:
    """The expected answer and the final one matter too much to be merged, so they move apart."""
    nearest = min(expected, key=lambda mark: abs(mark.start - final.start))
    left = min(100 - gap, max(0, (nearest.start + final.start - gap) / 2))
    pair = sorted([nearest, final], key=lambda mark: mark.start)
    pair = [
        pair[0]._replace(start=left, end=left),
        pair[1]._replace(start=left + gap, end=left + gap),
    ]
    return pair + [mark for mark in expected if _is_clear(mark.start, pair, gap)]
