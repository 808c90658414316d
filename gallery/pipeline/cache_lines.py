"""The cache's file: a line for each problem and search chunk, and one for the site-wide files."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gallery.output.staging import Files

CACHE_NAME = ".gallery-cache"


class Line(NamedTuple):
    key: str
    """It covers the code that wrote the line, so the form of a line may change freely."""
    files: Files
    row: str

    def __str__(self) -> str:
        return "\t".join(self) + "\n"


def read_lines(lines: Iterable[str]) -> Iterator[Line]:
    for line in lines:
        key, _, rest = line.partition("\t")
        files, _, row = rest.partition("\t")
        yield Line(key, Files(files), row)
