"""A trace as sections of linkable turns and paragraphs."""

from collections import Counter
from functools import partial
from html import escape
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from gallery.markup import joined_paragraphs, to_html
from gallery.model import Block, Part
from gallery.model.utf8 import encode
from gallery.parse.trace import Trace, Unit

SPEAKER_COLOURS = 6
_EXCERPT_CHARACTERS = 520


class Section(NamedTuple):
    part: Part
    html: bytes


class Speaker(NamedTuple):
    name: str
    turns: int
    colour: str


def cast(trace: Trace) -> dict[str, Speaker]:
    return {
        name: Speaker(name, turns, f"voice-{index % SPEAKER_COLOURS + 1}")
        for index, (name, turns) in enumerate(Counter(trace.speakers).items())
    }


def sections(trace: Trace, anchor: str) -> list[Section]:
    """A long trace has thousands of paragraphs, so they are joined here and not in a template."""
    speakers, found = cast(trace), []
    for part, passages in groupby(trace.passages, key=lambda passage: passage.block.part):
        html: list[bytes] = []
        for block, units, paragraphs in passages:
            if block.caption:
                html.append(encode(f'<p class="caption">{escape(block.caption)}</p>\n'))
            if paragraphs:
                html.append(joined_paragraphs(paragraphs, partial(_linked, anchor, part, units)))
            elif block.speaker is not None:
                html.append(_linked_turn(trace, anchor, units[0], speakers[block.speaker]))
        found.append(Section(part, b"".join(html)))
    return found


def _linked(anchor: str, part: Part, units: list[Unit], paragraphs: list[bytes]) -> bytes:
    """A paragraph that is one `<p>` takes its id itself. Any other gets a wrapper."""
    name = anchor.encode()
    html = [
        b'<p id="%b-t%d"%b' % (name, unit.number, one[2:])
        if one.startswith(b"<p>") and one.find(b"</p>") == len(one) - 4
        else b'<div id="%b-t%d">%b</div>' % (name, unit.number, one)
        for unit, one in zip(units, paragraphs, strict=True)
    ]
    return b'<div class="run" data-part="%b">\n%b\n</div>\n' % (part.encode(), b"\n".join(html))


def _linked_turn(trace: Trace, anchor: str, unit: Unit, speaker: Speaker) -> bytes:
    number, target = unit.number, f"{anchor}-t{unit.number}"
    pin = f'<a class="pin" href="#{target}" aria-label="Link to turn {number}">{number}</a>'
    body = trace.text[slice(*unit.block.body)]
    return encode(_turn(trace, unit.block, speaker, body, f' id="{target}"', pin))


def opening(trace: Trace) -> Markup:
    """The first turns or paragraphs, for an embed. Only a very long one is cut short."""
    speakers, room, units = cast(trace), _EXCERPT_CHARACTERS, []
    for block in [block for block in trace.blocks if block.speaker] or trace.blocks:
        body = trace.text[slice(*block.body)]
        cut = body.find("\n\n", room // 2, room * 2)
        if cut < 0 and len(body) > room * 2:
            cut = body.rfind(". ", 0, room * 2) + 1 or room * 2
        shown = body if cut < 0 else f"{body[:cut]} …"
        if block.speaker is not None:
            units.append(_turn(trace, block, speakers[block.speaker], shown))
        else:
            units.append(f'<div class="unit" data-part="{block.part}">{to_html(shown)}</div>')
        room -= len(shown) + 40
        if cut >= 0 or room < 120:
            break
    return Markup("".join(units))


def _turn(
    trace: Trace, block: Block, speaker: Speaker, body: str, attribute: str = "", pin: str = ""
) -> str:
    # `data-part` holds only what the model wrote, so a name taken from a tag goes outside it.
    if block.label:
        between = trace.text[block.label.end : block.body.start]
        written = trace.text[slice(*block.label)] + "".join(c for c in ":：" if c in between)
        given, chip = "", f'<b class="speaker">{escape(written)}</b> '
    else:
        given, chip = f'<b class="speaker">{escape(speaker.name)}</b>', ""
    return (
        f'<div class="unit turn {speaker.colour}"{attribute} data-speaker="{escape(speaker.name)}">'
        f'{pin}{given}<div data-part="{block.part}">{chip}{to_html(body)}</div></div>\n'
    )
