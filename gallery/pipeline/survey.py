"""Find which of the last build's files are intact, in another process, while the input is read.

Every byte is checked. Times of change would be quicker, but a clone or a copy resets them.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gallery.output.existing import Existing
from gallery.output.size import Size
from gallery.pipeline.cache_lines import CACHE_NAME, read_lines
from gallery.processes import CHILD_GONE, Child, processes_allowed, serve

SMALLEST_CACHE = 300_000
"""Bytes. The files that a smaller cache names are checked before a process would have started."""


class Survey:
    def __init__(self, out: Path | None, jobs: int | None) -> None:
        self._child = None
        if out and processes_allowed(jobs) > 1:
            with suppress(OSError):
                if (out / CACHE_NAME).stat().st_size >= SMALLEST_CACHE:
                    self._child = Child(__name__, str(out.resolve()))

    def intact(self) -> dict[str, Size]:
        """By the key of each cache line whose files are intact. Empty if the process has died."""
        with suppress(*CHILD_GONE):
            return dict(self._child.receive()) if self._child else {}
        return {}

    def close(self) -> None:
        if self._child:
            self._child.close()


def _replies(messages: Iterator[Any]) -> Iterator[object]:
    existing = Existing(next(messages))
    lines = read_lines(existing.lines(CACHE_NAME))
    yield {line.key: size for line in lines if (size := existing.size_if_intact(line.files))}


def main() -> None:
    serve(_replies)
