"""A trace's shape: its stretches and landmarks, each at its share of the way through the text."""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from gallery.assess.landmarks import Landmarks, loop_length
from gallery.parse.trace import Trace, Unit

VOICES = tuple(f"voice-{number}" for number in range(1, 7))
"""The colours of speakers, given out in the order in which they first speak."""
MARKS = ("expected", "final", "other", "again", "stated", "check", "noted", "labelled")
"""Of marks that would touch, the earliest in this list is drawn."""
GAP = 4
"""The least distance between two marks on a strip of full width."""

_LETTERS = dict(zip(VOICES, "ABCDEF", strict=True)) | {
    kind: kind[0] for kind in ("thinks", "responds", "loop", "expected", "final", "other")
}
_LETTERS |= {"user": "u", "call": "c", "result": "g"}
_KINDS = {letter: kind for kind, letter in _LETTERS.items()}
_PACKED = re.compile(r"(\D)(\d+)(?:-(\d+))?")
_NARROWEST = 2
_MOST_LOOPS = 4
_MOST_PACKED = 60


class MapPiece(NamedTuple):
    """A stretch, a loop, or a mark, which ends where it starts. Places are whole percentages."""

    kind: str
    start: int
    end: int
    unit: Unit | None = None
    """Where it starts. A packed shape does not keep this."""


class Shape(NamedTuple):
    bands: list[MapPiece]
    """The stretches, which follow one another, and then the loops, which lie over them."""
    marks: list[MapPiece]

    def packed(self) -> str:
        """What the list draws, in a few characters for a row to hold: "t0-86r86-100o12f40"."""
        is_crowded = len(self.bands) > _MOST_PACKED
        bands = [band for band in self.bands if _width(band) or not is_crowded]
        packed = [f"{_LETTERS[band.kind]}{band.start}-{band.end}" for band in bands]
        packed += [f"{_LETTERS[mark.kind]}{mark.start}" for mark in self.marks if _is_telling(mark)]
        return "".join(packed)

    @classmethod
    def unpacked(cls, packed: str) -> "Shape":
        shape = cls([], [])
        for letter, start, end in _PACKED.findall(packed):
            piece = MapPiece(_KINDS[letter], int(start), int(end or start))
            (shape.bands if end else shape.marks).append(piece)
        return shape


class Scale:
    """Turns a place in a trace's text into a percentage of the text that is shown."""

    def __init__(self, trace: Trace) -> None:
        edges = [passage.edges for passage in trace.passages if passage.edges]
        self._start = edges[0][0]
        self._length = max(1, edges[-1][-1] - self._start)

    def along(self, offset: int) -> int:
        return round(100 * (offset - self._start) / self._length)

    def mark(self, kind: str, offset: int, unit: Unit) -> MapPiece:
        at = self.along(offset)
        return MapPiece(kind, at, at, unit)


def shape_of(trace: Trace, landmarks: Landmarks) -> Shape:
    if not any(passage.edges for passage in trace.passages):
        return Shape([], [])
    scale = Scale(trace)
    bands = _stretches(trace, scale)
    for span, _, units, _ in sorted(landmarks.loops, key=loop_length)[-_MOST_LOOPS:]:
        start, end = max(0, scale.along(span.start)), min(100, scale.along(span.end))
        bands.append(MapPiece("loop", start, end, units[0]))
    marks = [scale.mark("check", unit.span.start, unit) for unit in landmarks.checks]
    # Only the first statement of the final answer is "final", and the rest are "again".
    final = "final"
    for unit, value, standing in landmarks.stated:
        marks.append(scale.mark(final if standing == "final" else standing, value.start, unit))
        final = "again" if standing == "final" else final
    return Shape(bands, spaced(marks, GAP))


def spaced(marks: list[MapPiece], gap: int) -> list[MapPiece]:
    """From left to right, the marks that remain when those closer than `gap` are merged."""
    if len(marks) < 2:
        return marks
    kept: list[MapPiece] = []
    for mark in sorted(marks, key=lambda mark: MARKS.index(mark.kind)):
        if _is_clear(mark, kept, gap):
            kept.append(mark)
        elif mark.kind == "final":
            kept = _with_room_for(mark, kept, gap)
    return sorted(kept, key=attrgetter("start"))


def _stretches(trace: Trace, scale: Scale) -> list[MapPiece]:
    """A stretch for each turn, monologue and response. A very short one joins the next.

    Each message of an episode keeps one of its own.
    """
    voices: dict[str, str] = {}
    pieces: list[MapPiece] = []
    message = 0
    for passage in trace.passages:
        if not passage.edges:
            continue
        block = passage.block
        kind = "thinks" if block.part == "reasoning" else "responds"
        if block.speaker is not None:
            kind = voices.setdefault(block.speaker, VOICES[len(voices) % len(VOICES)])
        elif block.role == "user":
            kind = "user"
        elif block.content and block.content.kind in ("call", "result"):
            kind = block.content.kind
        start, end = pieces[-1].end if pieces else 0, scale.along(passage.edges[-1])
        piece = MapPiece(kind, start, end, passage.unit(0))
        opens_message = block.speaker is None and block.message != message
        message = block.message
        if opens_message:
            pieces.append(piece)
            continue
        if pieces and kind == pieces[-1].kind and block.speaker is None:
            piece = pieces.pop()._replace(end=end)
        elif pieces and _width(pieces[-1]) < _NARROWEST:
            last = pieces.pop()
            piece = max(last, piece, key=_width)._replace(start=last.start, end=end)
        pieces.append(piece)
    return pieces


def _width(piece: MapPiece) -> int:
    return piece.end - piece.start


def _is_telling(mark: MapPiece) -> bool:
    """Nearly every response states its final answer, so a list would show that in every row."""
    is_early = mark.unit is not None and mark.unit.part == "reasoning"
    return mark.kind in ("expected", "other") or (mark.kind == "final" and is_early)


def _is_clear(mark: MapPiece, others: Iterable[MapPiece], gap: int) -> bool:
    return all(abs(mark.start - other.start) >= gap for other in others)


def _with_room_for(final: MapPiece, expected: Sequence[MapPiece], gap: int) -> list[MapPiece]:
    """The expected answer and the final one matter too much to be merged, so they move apart."""
    nearest = min(expected, key=lambda mark: abs(mark.start - final.start))
    left = min(100 - gap, max(0, (nearest.start + final.start - gap) // 2))
    first, second = sorted([nearest, final], key=_order)
    pair = [first._replace(start=left, end=left), second._replace(start=left + gap, end=left + gap)]
    return pair + [mark for mark in expected if _is_clear(mark, pair, gap)]


def _order(mark: MapPiece) -> tuple[int, int]:
    """Marks at one percentage keep the order of their paragraphs."""
    return mark.start, mark.unit.span.start if mark.unit else 0
