"""A trace as sections of linkable turns and paragraphs."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from html import escape
from itertools import count, groupby, islice
from typing import NamedTuple

from markupsafe import Markup

from gallery.markup import joined_paragraphs, to_html
from gallery.model import Block, Part, Trace
from gallery.model.utf8 import encode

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
    """Turns take the first numbers, so that `t3` is the third turn even after a preamble.

    A long trace has thousands of paragraphs, so they are joined here and not in a template.
    """
    turns = len(trace.speakers)
    speakers = cast(trace) if turns else {}
    turn_numbers, paragraph_numbers = count(1), count(turns + 1)
    found = []
    for part, blocks in groupby(trace.blocks, key=lambda block: block.part):
        units: list[bytes] = []
        for block in blocks:
            body = trace.text[slice(*block.body)]
            if block.speaker is not None:
                number = next(turn_numbers)
                pin = (
                    f'<a class="pin" href="#{anchor}-t{number}" '
                    f'aria-label="Link to turn {number}">{number}</a>'
                )
                attribute = f' id="{anchor}-t{number}"'
                turn = _turn(trace, block, speakers[block.speaker], body, attribute, pin)
                units.append(encode(turn))
                continue
            if block.caption:
                units.append(encode(f'<p class="caption">{escape(block.caption)}</p>\n'))
            units.append(joined_paragraphs(body, partial(_linked, anchor, part, paragraph_numbers)))
        found.append(Section(part, b"".join(units)))
    return found


def _linked(anchor: str, part: Part, numbers: Iterator[int], paragraphs: list[bytes]) -> bytes:
    pieces = [b"</div></div>\n"] * (3 * len(paragraphs))
    pieces[::3] = map(_paragraph_openers(anchor, part), islice(numbers, len(paragraphs)))
    pieces[1::3] = paragraphs
    return b"".join(pieces)


@lru_cache(maxsize=32)
def _paragraph_openers(anchor: str, part: Part) -> Callable[[int], bytes]:
    """A cache whose key is one number is the quickest kind."""
    return lru_cache(maxsize=2048)(partial(_paragraph_opener, anchor, part))


def _paragraph_opener(anchor: str, part: Part, number: int) -> bytes:
    return encode(
        f'<div class="unit" id="{anchor}-t{number}"><a class="pin" href="#{anchor}-t{number}" '
        f'aria-label="Link to paragraph {number}"></a><div data-part="{part}">'
    )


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
    # A name that the model wrote is trace text. One that stands for a tag is not.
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
