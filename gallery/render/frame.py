"""A page with gaps. A problem's sample pages differ only in those, so the rest is made once."""

import re
import secrets
from collections.abc import Mapping

from gallery.output.staging import encode

# No text can forge a gap, since it cannot know this. It never reaches the output.
_MARK = secrets.token_hex(8)
_GAP = re.compile(f"{_MARK}(.*?){_MARK}")


def gap(name: str) -> str:
    """`name` must be the same when escaped."""
    return f"{_MARK}{name}{_MARK}"


class Frame:
    def __init__(self, html: str) -> None:
        pieces = _GAP.split(html)
        self._pieces = list(map(encode, pieces))
        self._names = pieces[1::2]

    def fill(self, html: Mapping[str, str]) -> bytes:
        self._pieces[1::2] = [encode(html[name]) for name in self._names]
        return b"".join(self._pieces)
