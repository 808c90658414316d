"""Find which listed files are intact, in another process, while the input is read.

Every byte is checked. Times of change would be quicker, but a clone or a copy resets them.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from gallery.output.existing import Existing
from gallery.output.manifest import Listing, read_manifest
from gallery.processes import CHILD_GONE, Child, serve

FEWEST_FILES = 2_000
"""Fewer are checked in less time than a process takes to start."""


class Survey:
    def __init__(self, root: str, listed: Listing) -> None:
        self._listed = listed
        self._child = Child(__name__, root)

    def size_if_intact(self, name: str, wanted: str) -> int | None:
        """None if the survey cannot vouch for the file, as when its process has died."""
        return self._sizes.get(name) if self._listed.get(name) == wanted else None

    def close(self) -> None:
        self._child.close()

    @cached_property
    def _sizes(self) -> dict[str, int | None]:
        with suppress(*CHILD_GONE, ValueError):
            return dict(zip(self._listed, self._child.receive(), strict=True))
        return {}


def _replies(messages: Iterator[Any]) -> Iterator[object]:
    root = next(messages)
    existing, listed = Existing(root), read_manifest(Path(root), force=False)
    yield [existing.size_if_intact(name, wanted) for name, wanted in listed.items()]


def main() -> None:
    serve(_replies)
