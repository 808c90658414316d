"""Pages with gaps, which spare the templates much of their work.

A problem's pages differ in little but their samples, so the rest is rendered once. Trace text is
most of a page, and a template would copy it several times over.
"""

import secrets
from collections.abc import Iterable, Mapping

from gallery.output.staging import encode

# No text can forge a gap, since it cannot know this. It never reaches the output.
MARK = secrets.token_hex(8)
_ENCODED_MARK = MARK.encode()


def gap(name: str) -> str:
    """`name` must be the same when escaped."""
    return f"{MARK}{name}{MARK}"


def spliced(html: str, fillings: Iterable[bytes]) -> bytes:
    """Put each filling in the place of the next MARK."""
    around = encode(html).split(_ENCODED_MARK)
    pieces = [b""] * (2 * len(around) - 1)
    pieces[::2], pieces[1::2] = around, fillings
    return b"".join(pieces)


class Frame:
    def __init__(self, html: str) -> None:
        pieces = html.split(MARK)
        self._pieces = list(map(encode, pieces))
        self._names = pieces[1::2]

    def fill(self, fillings: Mapping[str, bytes]) -> bytes:
        self._pieces[1::2] = map(fillings.__getitem__, self._names)
        return b"".join(self._pieces)
