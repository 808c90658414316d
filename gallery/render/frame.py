"""HTML with gaps. Cards differ mostly in their figures and text, so the rest is rendered once."""

import secrets
from collections.abc import Mapping

from gallery.model.utf8 import encode

# No text can forge a gap, since it cannot know this. It never reaches the output.
_MARK = secrets.token_hex(8)


def gap(name: str) -> str:
    """`name` must be the same when escaped."""
    return f"{_MARK}{name}{_MARK}"


class Frame:
    def __init__(self, html: str) -> None:
        self._pieces = encode(html).split(_MARK.encode())
        self._names = list(map(bytes.decode, self._pieces[1::2]))

    def fill(self, fillings: Mapping[str, bytes]) -> bytes:
        """Each filling is HTML, by the name of its gap."""
        pieces = self._pieces.copy()
        pieces[1::2] = map(fillings.__getitem__, self._names)
        return b"".join(pieces)
