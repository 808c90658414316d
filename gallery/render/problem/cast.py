"""A debate's speakers: the colour of each, and their shares of the words."""

import re
from collections import Counter
from html import escape
from itertools import cycle

from gallery.assess.shape import VOICES
from gallery.messages.wording import count
from gallery.parse.trace import Trace
from gallery.scan.characters import CJK

_MOST_SHOWN = 24
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(rf"[{CJK}]|[^\s{CJK}]+")


def voices(trace: Trace) -> dict[str, str]:
    """The class that colours each speaker, in the order in which they first speak."""
    return dict(zip(dict.fromkeys(trace.speakers), cycle(VOICES)))


def cast_html(trace: Trace) -> str:
    """Empty for a monologue."""
    colours = voices(trace)
    if len(colours) < 2:
        return ""
    turns, words = Counter(trace.speakers), Counter[str]()
    for block in trace.blocks:
        if block.speaker is not None:
            body = trace.text[slice(*block.body)]
            words[block.speaker] += len(body.split() if body.isascii() else _WORD.findall(body))
    total = words.total() or 1
    members = " ".join(
        f'<span class="{colour}" data-persona="{escape(name)}" '
        f'title="{count(turns[name], "turn")}, {count(words[name], "word")}">'
        f"<bdi>{escape(name)}</bdi> <small>{_share(words[name] / total)}</small></span>"
        for name, colour in list(colours.items())[:_MOST_SHOWN]
    )
    return f'<p class="cast">{members} <small>of the words</small></p>'


def _share(share: float) -> str:
    if 0 < share < 0.01:
        return "&lt;1%"
    return "&gt;99%" if 0.99 < share < 1 else f"{share:.0%}"
