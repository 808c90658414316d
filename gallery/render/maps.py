"""A trace's map, a thin strip that shows its shape before it is read, and its outline."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import accumulate

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.assess.landmarks import Stated
from gallery.assess.shape import GAP, MARKS, VOICES, MapPiece, Scale, Shape, spaced
from gallery.messages import shorten
from gallery.model.samples import AuthorNote, SampleRow, Span
from gallery.parse.trace import Trace, Unit
from gallery.render.snippets import short_answer, untagged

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
_ANSWER_GAP = 3
"""The least distance between two answers on a page's map, as a percentage of its width."""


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
    trace, bands = assessed.trace, assessed.shape.bands
    if not bands:
        return Markup()
    pieces = [(band, "") for band in bands] + _marks(assessed)
    pieces += [(mark, "") for mark in _notes(trace, notes)]
    links = "".join(
        [_piece_link(one, anchor, one.unit, value=value) for one, value in pieces if one.unit]
    )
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


def _marks(assessed: Assessed) -> list[tuple[MapPiece, str]]:
    """Each with its value. Different answers move apart, and other marks give way to them."""
    trace, scale = assessed.trace, Scale(assessed.trace)
    answers = _by_answer(trace, assessed.landmarks.stated)
    # If even so there are too many for the strip, the final and expected ones are among those kept.
    ranked = sorted(answers, key=lambda same: same[0].standing not in ("final", "expected"))
    firsts = sorted((same[0] for same in ranked[: 100 // _ANSWER_GAP]), key=lambda one: one.value)
    places = _apart([scale.along(one.value.start) for one in firsts])
    marks = [
        (MapPiece(one.standing, at, at, one.unit), one.value)
        for one, at in zip(firsts, places, strict=True)
    ]
    lesser = [
        (scale.mark("again" if standing == "final" else standing, value.start, unit), value)
        for same in ranked
        for unit, value, standing in same[1:]
    ]
    lesser += [(mark, Span(0, 0)) for mark in assessed.shape.marks if mark.kind == "check"]
    for mark, value in lesser:
        if all(abs(mark.start - other.start) >= GAP for other, _ in marks):
            marks.append((mark, value))
    marks.sort(key=lambda pair: pair[0].start)
    return [(mark, trace.text[slice(*value)]) for mark, value in marks]


def _apart(places: Sequence[int]) -> list[int]:
    """Rising places, each moved to halfway between where a push from either side would leave it."""
    gap, last = _ANSWER_GAP, len(places) - 1
    rightwards = accumulate(places, lambda before, at: max(at, before + gap))
    leftwards = list(accumulate(reversed(places), lambda after, at: min(at, after - gap)))
    return [
        min(max((right + leftwards[last - n]) // 2, n * gap), 100 - (last - n) * gap)
        for n, right in enumerate(rightwards)
    ]


def _notes(trace: Trace, notes: Sequence[AuthorNote]) -> list[MapPiece]:
    numbers = {note.turn.first for note in notes if note.turn}
    if not numbers:
        return []
    scale, units = Scale(trace), [unit for unit in trace.units if unit.number in numbers]
    return spaced([scale.mark("noted", unit.span.start, unit) for unit in units], GAP)


def _piece_link(piece: MapPiece, anchor: str, unit: Unit, label: str = "", value: str = "") -> str:
    title = NAMES.get(piece.kind) or escape(shorten(unit.block.speaker or "", 40))
    title += label and f": {escape(label)}"
    if unit.block.message and unit.block.speaker is None and piece.end > piece.start:
        title = f"{title}, message {unit.block.message}"
    elif piece.kind not in ("thinks", "responds"):
        title = f"{title}, {unit_name(unit)}"
    if value:
        title += f": {escape(untagged(str(short_answer(value, _VALUE))).strip())}"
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
    items = "".join(_item(trace, same, anchor) for same in answers)
    if loop:
        items += (
            f'<li><i class="is-loop"></i>One passage, {loop.repeats:,} times in a row '
            f"<span>{_unit_link(loop.units[0], anchor)}</span></li>"
        )
    kinds = frozenset[str](one.standing for one in landmarks.stated)
    marks = {"check"} & {mark.kind for mark in assessed.shape.marks}
    key = map_key(kinds | marks | {"noted" for note in notes if note.turn})
    summary = "Stated answers" if answers else "Loop"
    return Markup(
        f'<details class="outline"><summary>{summary}</summary>'
        f"<div><ol>{items}</ol>{key}</div></details>"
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
    links = [_unit_link(unit, anchor) for unit in units]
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
