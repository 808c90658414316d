"""The strip itself: small in the list, and made of links on a problem's page."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from html import escape

from markupsafe import Markup

from gallery.assess import shape
from gallery.assess.assessor import Assessed
from gallery.assess.shape import Piece
from gallery.messages.wording import shorten
from gallery.model import AuthorNote
from gallery.model.rows import SampleRow
from gallery.parse.trace import Trace, Unit

NAMES = {
    "thinks": "Reasoning",
    "responds": "Response",
    "final": "Final answer stated",
    "again": "Stated again",
    "other": "Another answer stated",
    "expected": "Expected answer stated",
    "stated": "An answer stated",
    "check": "Check",
    "loop": "Loop",
    "noted": "Author’s note",
}
_IN_LIST = ("thinks", "responds", "final", "other", "expected", "loop")

# These are percentages of a strip of full width.
_ROW_GAP = 7
_PAGE_GAP = 3.5
_NARROWEST_TURN = 1.5


def row_map(row: SampleRow, share: float) -> Markup:
    """For the list. `share` is the sample's length as a percentage of the shared scale."""
    return _row_map(row.shape, round(share))


@lru_cache(maxsize=1024)
def _row_map(packed: str, share: int) -> Markup:
    bands, marks = shape.unpacked_shape(packed)
    # On a strip little longer than a mark, the mark would hide the length.
    marks = shape.spaced(marks, _ROW_GAP * 100 / share) if share >= 2 * _ROW_GAP else []
    html = "".join(f'<i class="{_class(one)}" style="{_place(one)}"></i>' for one in bands + marks)
    return Markup(f'<span class="map" data-map style="--share:{share}%">{html}</span>')


def page_map(assessed: Assessed, anchor: str, notes: Sequence[AuthorNote] = ()) -> Markup:
    """For a problem's page. `anchor` is the arm's slug, and `notes` are those on this sample."""
    trace, landmarks = assessed.trace, assessed.landmarks
    if not trace.units:
        return Markup()
    marks = [*shape.answers(trace, landmarks), *shape.at_units(trace, "check", landmarks.checks)]
    pieces = [
        *shape.stretches(trace, _NARROWEST_TURN),
        *shape.loops(trace, landmarks),
        *shape.spaced(marks, _PAGE_GAP),
        *shape.spaced(_notes(trace, notes), _PAGE_GAP),
    ]
    links = "".join(_link(piece, anchor, piece.unit) for piece in pieces if piece.unit)
    return Markup(f'<div class="map" data-map>{links}</div>')


def map_key(kinds: Collection[str] = _IN_LIST) -> Markup:
    """What these kinds of stretch and mark mean. By default they are those of the list."""
    items = (
        f'<span><i class="is-{kind}"></i>{name}</span>'
        for kind, name in NAMES.items()
        if kind in kinds
    )
    return Markup(f'<span class="map-key">{" ".join(items)}</span>')


def unit_name(unit: Unit) -> str:
    return f"¶{unit.number}" if unit.block.speaker is None else f"turn {unit.number}"


def _notes(trace: Trace, notes: Sequence[AuthorNote]) -> Iterator[Piece]:
    if numbers := {note.turn.first for note in notes if note.turn}:
        yield from shape.at_units(trace, "noted", (u for u in trace.units if u.number in numbers))


def _link(piece: Piece, anchor: str, unit: Unit) -> str:
    title = NAMES.get(piece.kind) or escape(shorten(unit.block.speaker or "", 40))
    if piece.kind not in ("thinks", "responds"):
        title = f"{title}, {unit_name(unit)}"
    target = f"#{anchor}-t{unit.number}"
    return (
        f'<a class="{_class(piece)}" style="{_place(piece)}" href="{target}" title="{title}"></a>'
    )


def _class(piece: Piece) -> str:
    return piece.kind if piece.kind in shape.VOICES else f"is-{piece.kind}"


def _place(piece: Piece) -> str:
    """A stretch follows the one before it, and all else is laid over them."""
    left, width = f"left:{round(piece.start, 1):g}%", f"{round(piece.end - piece.start, 1):g}"
    if piece.kind == "loop":
        return f"{left};width:{width}%"
    return left if piece.kind in shape.MARKS else f"flex:{width}"
