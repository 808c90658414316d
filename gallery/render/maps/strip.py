"""The strip itself: small in the list, and made of links on a problem's page."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.assess.shape import GAP, MARKS, VOICES, Piece, Scale, Shape, spaced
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
_IN_LIST = frozenset({"thinks", "responds", "final", "other", "expected", "loop"})

_ROW_GAP = 11
"""The least distance between two marks in the list, as a percentage of the shared scale."""


def row_map(row: SampleRow, share: float) -> Markup:
    """For the list. `share` is the sample's length as a percentage of the shared scale."""
    return _row_map(row.shape, round(share))


@lru_cache(maxsize=1024)
def _row_map(packed: str, share: int) -> Markup:
    bands, marks = Shape.unpacked(packed)
    # On a strip little longer than a mark, the mark would hide the length.
    marks = spaced(marks, _ROW_GAP * 100 // share) if share >= _ROW_GAP else []
    html = "".join(f"<i {_look(piece)}></i>" for piece in bands + marks)
    return Markup(f'<span class="map" data-map style="--share:{share}%">{html}</span>')


def page_map(assessed: Assessed, anchor: str, notes: Sequence[AuthorNote] = ()) -> Markup:
    """For a problem's page. `anchor` is the arm's slug, and `notes` are those on this sample."""
    bands, marks = assessed.shape
    if not bands:
        return Markup()
    pieces = bands + marks + _notes(assessed.trace, notes)
    links = "".join([_link(piece, anchor, piece.unit) for piece in pieces if piece.unit])
    return Markup(f'<div class="map" data-map>{links}</div>')


@lru_cache(maxsize=64)
def map_key(kinds: frozenset[str] = _IN_LIST) -> Markup:
    """What these kinds of stretch and mark mean. By default they are those of the list."""
    items = (
        f'<span><i class="is-{kind}"></i>{name}</span>'
        for kind, name in NAMES.items()
        if kind in kinds
    )
    return Markup(f'<span class="map-key">{" ".join(items)}</span>')


def unit_name(unit: Unit) -> str:
    return f"¶{unit.number}" if unit.block.speaker is None else f"turn {unit.number}"


def _notes(trace: Trace, notes: Sequence[AuthorNote]) -> list[Piece]:
    numbers = {note.turn.first for note in notes if note.turn}
    if not numbers:
        return []
    scale, units = Scale(trace), [unit for unit in trace.units if unit.number in numbers]
    return spaced([scale.mark("noted", unit.span.start, unit) for unit in units], GAP)


def _link(piece: Piece, anchor: str, unit: Unit) -> str:
    title = NAMES.get(piece.kind) or escape(shorten(unit.block.speaker or "", 40))
    if piece.kind not in ("thinks", "responds"):
        title = f"{title}, {unit_name(unit)}"
    return f'<a {_look(piece)} href="#{anchor}-t{unit.number}" title="{title}"></a>'


def _look(piece: Piece) -> str:
    """A stretch follows the one before it, and all else is laid over them."""
    kind, start, end, _ = piece
    if kind in MARKS:
        return f'class="is-{kind}" style="left:{start}%"'
    if kind == "loop":
        return f'class="is-loop" style="left:{start}%;width:{end - start}%"'
    name = kind if kind in VOICES else f"is-{kind}"
    return f'class="{name}" style="flex:{end - start}"'
