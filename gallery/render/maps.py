"""A trace's map, a thin strip that shows its shape before it is read, and its outline."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.assess.landmarks import Stated
from gallery.assess.shape import GAP, MARKS, VOICES, MapPiece, Scale, Shape, spaced
from gallery.messages import shorten
from gallery.model.samples import AuthorNote, SampleRow
from gallery.parse.trace import Trace, Unit
from gallery.render.snippets import short_answer

# The strip itself: small in the list, and made of links on a problem's page.

NAMES = {
    "thinks": "Reasoning",
    "responds": "Response",
    "user": "User",
    "call": "Tool call",
    "result": "Tool result",
    "final": "Final answer stated",
    "again": "Stated again",
    "other": "Another answer stated",
    "expected": "Expected answer stated",
    "stated": "An answer stated",
    "check": "Check",
    "loop": "Loop",
    "noted": "Author’s note",
    "labelled": "Label",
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
    links = "".join([_piece_link(piece, anchor, piece.unit) for piece in pieces if piece.unit])
    links += "".join(_label_links(assessed, anchor))
    return Markup(f'<div class="map" data-map>{links}</div>')


def _label_links(assessed: Assessed, anchor: str) -> Iterator[str]:
    """Labels that quote one paragraph share a mark."""
    trace, labels = assessed.trace, assessed.row.labels
    numbers = {found.at for found in labels.values() if found.at}
    for unit in (unit for unit in (trace.units if numbers else ()) if unit.number in numbers):
        names = ", ".join(name for name, found in labels.items() if found.at == unit.number)
        yield _piece_link(Scale(trace).mark("labelled", unit.span.start, unit), anchor, unit, names)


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


def _notes(trace: Trace, notes: Sequence[AuthorNote]) -> list[MapPiece]:
    numbers = {note.turn.first for note in notes if note.turn}
    if not numbers:
        return []
    scale, units = Scale(trace), [unit for unit in trace.units if unit.number in numbers]
    return spaced([scale.mark("noted", unit.span.start, unit) for unit in units], GAP)


def _piece_link(piece: MapPiece, anchor: str, unit: Unit, label: str = "") -> str:
    title = NAMES.get(piece.kind) or escape(shorten(unit.block.speaker or "", 40))
    title += label and f": {escape(label)}"
    if unit.block.message and unit.block.speaker is None and piece.end > piece.start:
        title = f"{title}, message {unit.block.message}"
    elif piece.kind not in ("thinks", "responds"):
        title = f"{title}, {unit_name(unit)}"
    return f'<a {_look(piece)} href="#{anchor}-t{unit.number}" title="{title}"></a>'


def _look(piece: MapPiece) -> str:
    """A stretch follows the one before it, and all else is laid over them."""
    kind, start, end, _ = piece
    if kind in MARKS:
        return f'class="is-{kind}" style="left:{start}%"'
    if kind == "loop":
        return f'class="is-loop" style="left:{start}%;width:{end - start}%"'
    name = kind if kind in VOICES else f"is-{kind}"
    return f'class="{name}" style="flex:{end - start}"'


# The answers that a trace states, each quoted, with links to where it stands.

_MOST_ANSWERS = 6
_MOST_LINKS = 3
_LEAD, _VALUE = 64, 70
"""Characters quoted of the words before a value, and of the value."""
_WORDS_BEFORE = re.compile(
    r"(?<![^\s*>])(?P<words>(?:[A-Za-z][A-Za-z’',:]* ?)++)"
    r"[\s*$]*+(?:\\[(\[]\s*+)?(?:\\boxed\s?\{\s*+)?\Z"
)
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:>*] ?|\n)\Z")
_CLOSES_SENTENCE = re.compile(r"(?:[ *$}]|\\[)\]]){0,8}+(?:\.(?!\d)|[\n<。]|\Z)")


def page_outline(assessed: Assessed, anchor: str, notes: Sequence[AuthorNote] = ()) -> Markup:
    """Empty if the card says it all: the trace only states its final answer, in its response."""
    trace, landmarks = assessed.trace, assessed.landmarks
    loop = landmarks.longest_loop
    closing = (one.standing == "final" and one.unit.part == "response" for one in landmarks.stated)
    if all(closing) and not loop:
        return Markup()
    answers = _by_answer(trace, landmarks.stated)
    # The final and expected answers come before any others when there are too many to list.
    ranked = sorted(answers, key=lambda same: same[0].standing not in ("final", "expected"))
    shown = sorted(ranked[:_MOST_ANSWERS], key=lambda same: same[0].value)
    items = "".join(_item(trace, same, anchor) for same in shown)
    if unshown := len(answers) - len(shown):
        items += f"<li>and {unshown:,} more</li>"
    if loop:
        items += (
            f'<li><i class="is-loop"></i>One passage, {loop.repeats:,} times in a row '
            f"<span>{_unit_link(loop.units[0], anchor)}</span></li>"
        )
    kinds = frozenset[str](one.standing for one in landmarks.stated)
    marks = {"check"} & {mark.kind for mark in assessed.shape.marks}
    key = map_key(kinds | marks | {"noted" for note in notes if note.turn})
    summary = "Stated answers" if not loop else "Stated answers and loop" if answers else "Loop"
    is_open = " open" if "expected" in kinds else ""
    return Markup(
        f'<details class="outline"{is_open}><summary>{summary}</summary>'
        f"<ol>{items}</ol>{key}</details>"
    )


def _by_answer(trace: Trace, stated: Sequence[Stated]) -> list[list[Stated]]:
    """Statements that the checker matched, or that are written alike, are one answer."""
    answers: dict[tuple[str, str], list[Stated]] = {}
    for one in stated:
        wording = "" if one.standing in ("final", "expected") else trace.text[slice(*one.value)]
        answers.setdefault((one.standing, wording), []).append(one)
    return list(answers.values())


def _item(trace: Trace, same: Sequence[Stated], anchor: str) -> str:
    first, units = same[0], list({one.unit.number: one.unit for one in same}.values())
    links = [_unit_link(unit, anchor) for unit in units[:_MOST_LINKS]]
    if len(units) > _MOST_LINKS:
        links.append(f"+{len(units) - _MOST_LINKS}")
    return (
        f'<li><i class="is-{first.standing}" role="img" title="{NAMES[first.standing]}"></i>'
        f"<q>{_quote(trace, first)}</q> <span>{' '.join(links)}</span></li>"
    )


def _unit_link(unit: Unit, anchor: str) -> str:
    return f'<a href="#{anchor}-t{unit.number}">{unit_name(unit)}</a>'


def _quote(trace: Trace, stated: Stated) -> str:
    """The value and the words that lead to it. An ellipsis shows where the sentence has more."""
    text, (start, end) = trace.text, stated.value
    earliest = max(stated.unit.span.start, stated.unit.block.body.start)
    lead = _WORDS_BEFORE.search(text, max(earliest, start - _LEAD), start)
    opening = lead.start() if lead else start
    is_whole = opening == earliest or _OPENS_SENTENCE.search(text, max(0, opening - 2), opening)
    words = f"{escape(lead['words'].rstrip())} " if lead else ""
    before = "… " if lead and not is_whole else ""
    after = "" if _CLOSES_SENTENCE.match(text, end) else " …"
    return f"{before}{words}{short_answer(text[start:end], _VALUE)}{after}"
