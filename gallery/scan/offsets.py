"""The way back from a place in a rewritten text to the same place in its source."""

from bisect import bisect_right
from typing import NamedTuple

from gallery.model import Span


class Offsets(NamedTuple):
    """Where each stretch that was copied unchanged starts, in the rewritten text and the source."""

    rewritten: list[int]
    source: list[int]

    def shifted(self, by: int) -> "Offsets":
        return Offsets(self.rewritten, [offset + by for offset in self.source])

    def to_source(self, start: int, end: int) -> Span:
        rewritten, source = self
        first, last = bisect_right(rewritten, start) - 1, bisect_right(rewritten, end) - 1
        return Span(start - rewritten[first] + source[first], end - rewritten[last] + source[last])
