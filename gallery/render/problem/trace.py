"""A trace as sections of linkable turns and paragraphs."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple

from gallery.assess.landmarks import Landmarks
from gallery.markup import parted_html, to_html
from gallery.model import Block, Part
from gallery.model.utf8 import encode
from gallery.parse.trace import Passage, Trace, Unit
from gallery.render.problem.cast import voices
from gallery.render.problem.notes import ShownNote
from gallery.render.problem.wrappers import Wrappers, wrappers
from gallery.scan.characters import PARAGRAPH_END
from gallery.scan.paragraphs import Paragraphs


class Section(NamedTuple):
    part: Part
    html: bytes


def sections(
    trace: Trace, anchor: str, landmarks: Landmarks, notes: Sequence[ShownNote]
) -> list[Section]:
    """A long trace has thousands of paragraphs, so they are joined here and not in a template."""
    writer = _Writer(trace, anchor, landmarks.by_unit(), wrappers(trace, landmarks.loops, notes))
    return [
        Section(part, b"".join(map(writer.passage, passages)))
        for part, passages in groupby(trace.passages, key=lambda passage: passage.block.part)
    ]


class _Writer:
    def __init__(
        self, trace: Trace, anchor: str, marks: Mapping[int, str], around: Wrappers
    ) -> None:
        self._trace, self._anchor, self._around = trace, anchor, around
        self._marks = {number: f' data-mark="{mark}"' for number, mark in marks.items()}
        self._voices = voices(trace)

    def passage(self, passage: Passage) -> bytes:
        block, numbers, _, paragraphs = passage
        html = encode(f'<p class="caption">{escape(block.caption)}</p>\n') if block.caption else b""
        if paragraphs is None:
            return html + self._turn(passage.unit(0))
        return html + self._run(block.part, numbers, paragraphs) if numbers else html

    def _run(self, part: Part, numbers: range, paragraphs: Paragraphs) -> bytes:
        attributes = [f' id="{self._anchor}-t{number}"' for number in numbers]
        for number in filter(self._marks.__contains__, numbers):
            attributes[number - numbers.start] += self._marks[number]
        start, end = b'<div class="run" data-part="%b">\n' % part.encode(), b"</div>\n"
        if not self._around.before:
            return b"%b%b\n%b" % (start, parted_html(paragraphs, "\n", attributes), end)
        # Only a model's words may lie in `data-part`, so the run stops for a note or a fold.
        html = [start]
        each = parted_html(paragraphs, PARAGRAPH_END, attributes).split(PARAGRAPH_END.encode())
        for number, one in zip(numbers, each, strict=True):
            if before := self._around.before.get(number):
                html += end, before, start
            html += one, b"\n"
            if after := self._around.after.get(number):
                html += end, after, start
        return b"".join([*html, end]).replace(start + end, b"")

    def _turn(self, unit: Unit) -> bytes:
        number, target = unit.number, f"{self._anchor}-t{unit.number}"
        html = turn_html(
            self._trace,
            unit.block,
            self._voices,
            self._trace.text[slice(*unit.block.body)],
            attributes=f' id="{target}"{self._marks.get(number, "")}',
            pin=f'<a class="pin" href="#{target}" aria-label="Link to turn {number}">{number}</a>',
        )
        before, after = self._around.before.get(number, b""), self._around.after.get(number, b"")
        return before + encode(html) + after


def turn_html(
    trace: Trace,
    block: Block,
    colours: Mapping[str, str],
    body: str,
    attributes: str = "",
    pin: str = "",
) -> str:
    assert block.speaker is not None
    name = escape(block.speaker)
    # `data-part` holds only what the model wrote, so a name taken from a tag goes outside it.
    if block.label:
        between = trace.text[block.label.end : block.body.start]
        written = trace.text[slice(*block.label)] + "".join(c for c in ":：" if c in between)
        given, chip = "", f'<b class="speaker">{escape(written)}</b> '
    else:
        given, chip = f'<b class="speaker">{name}</b>', ""
    return (
        f'<div class="unit turn {colours[block.speaker]}"{attributes} data-speaker="{name}">'
        f'{pin}{given}<div data-part="{block.part}">{chip}{to_html(body)}</div></div>\n'
    )
