"""Find which listed files are intact, in another process, while the input is read.

Every byte is checked. Times of change would be quicker, but a clone or a copy resets them.
"""

import os
import pickle
import sys
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from gallery.children import start_child
from gallery.output.existing import Existing
from gallery.output.manifest import Listing, read_manifest
from gallery.output.staging import digest

FEWEST_FILES = 2_000
"""Fewer are checked in less time than a process takes to start."""


class Survey:
    def __init__(self, root: str, listed: Listing) -> None:
        self._listed = listed
        self._process = start_child(__name__)
        requests = cast(IO[bytes], self._process.stdin)
        with suppress(OSError):
            pickle.dump(root, requests)
            requests.flush()

    def size_if_intact(self, name: str, wanted: str) -> int | None:
        """None if the survey cannot vouch for the file, as when its process has died."""
        return self._sizes.get(name) if self._listed.get(name) == wanted else None

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()

    @cached_property
    def _sizes(self) -> dict[str, int | None]:
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            sizes = pickle.load(cast(IO[bytes], self._process.stdout))
            return dict(zip(self._listed, sizes, strict=True))
        return {}


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def main() -> None:
    try:
        root = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        existing, sizes = Existing(root), []
        for name, wanted in read_manifest(Path(root), force=False).items():
            data = existing.read(name)
            sizes.append(len(data) if data is not None and digest(data) == wanted else None)
        pickle.dump(sizes, sys.stdout.buffer)
        sys.stdout.flush()
    finally:
        # On any fault the parent reads the files itself, and reports the fault if it recurs.
        os._exit(0)
