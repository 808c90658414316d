"""A trace's map: a thin strip that shows its shape before it is read."""

from collections.abc import Sequence
from html import escape

from markupsafe import Markup

from gallery.assess import shape
from gallery.assess.assessor import Assessed
from gallery.assess.shape import Piece
from gallery.model import AuthorNote
from gallery.model.rows import SampleRow
from gallery.render.snippets import short_answer

_NAMES = {
    "thinks": "Reasoning",
    "responds": "Response",
    "final": "States its final answer",
    "expected": "States the expected answer",
    "other": "States another answer",
    "stated": "States an answer",
    "check": "Checks its work",
    "loop": "Loops",
}
_ROW_GAP, _PAGE_GAP = 7, 3.5
"""The least distance between two marks, as a percentage of a full-width strip."""


def row_map(row: SampleRow, share: float) -> Markup:
    """For the list. `share` is the sample's length as a percentage of the shared scale."""
    bands, marks = shape.unpacked_shape(row.shape)
    marks = shape.spaced(marks, _ROW_GAP * 100 / max(share, 1))
    pieces = "".join(f'<i class="{one.kind}" style="{_place(one)}"></i>' for one in bands + marks)
    return Markup(f'<span class="map" data-map style="--share:{share:.0f}%">{pieces}</span>')


def page_map(assessed: Assessed, anchor: str, notes: Sequence[AuthorNote] = ()) -> Markup:
    """For a problem's page. `anchor` is the arm's slug, and `notes` are those on this sample."""
    trace, landmarks = assessed.trace, assessed.landmarks
    if not trace.units:
        return Markup()
    origin, scale = shape.extent(trace)
    marks = list(shape.answers(trace, landmarks))
    for unit in landmarks.checks:
        at = (unit.span.start - origin) * scale
        marks.append(Piece("check", at, at, unit.number))
    pieces = [*shape.stretches(trace, 1.5), *shape.loops(trace, landmarks)]
    pieces += shape.spaced(marks, _PAGE_GAP)
    links = "".join(
        f'<a class="{one.kind}" style="{_place(one)}" href="#{anchor}-t{one.unit}" '
        f'title="{escape(_NAMES.get(one.kind) or trace.speakers[one.unit - 1])}"></a>'
        for one in pieces
    )
    return Markup(f'<div class="map" data-map>{links}</div>')


def page_outline(assessed: Assessed, anchor: str) -> Markup:
    """The stated answers, each a link. Empty where the card already says it all."""
    trace, stated = assessed.trace, assessed.landmarks.stated
    if len(stated) < 2:
        return Markup()
    items = "".join(
        f'<li><a href="#{anchor}-t{one.unit.number}">'
        f"{short_answer(trace.text[slice(*one.value)], 60)}</a></li>"
        for one in stated[:12]
    )
    return Markup(
        f'<details class="outline"><summary>Stated answers</summary><ol>{items}</ol></details>'
    )


def map_key() -> Markup:
    """What the marks mean, once for a whole list."""
    kinds = ("final", "other", "expected", "loop")
    items = (f'<span><i class="{kind}"></i>{_NAMES[kind].lower()}</span>' for kind in kinds)
    return Markup(f'<span class="map-key">{" ".join(items)}</span>')


def _place(piece: Piece) -> str:
    width = f";width:{piece.end - piece.start:.3g}%" if piece.end > piece.start else ""
    return f"left:{piece.start:.3g}%{width}"
