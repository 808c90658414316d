"""The way back from a place in a rewritten text to the same place in its source."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple


class Offsets(NamedTuple):
    """Where each stretch that was copied unchanged starts, in the rewritten text and the source."""

    rewritten: list[int]
    source: list[int]

    def to_source(self, offsets: Iterable[int], plus: int = 0) -> list[int]:
        shifts = [to + plus - at for at, to in zip(self.rewritten, self.source, strict=True)]
        later = self.rewritten[1:]
        return [offset + shifts[bisect_right(later, offset)] for offset in offsets]
