"""Append to a file of JSON lines, so that a kill or a second run loses and doubles nothing."""

import json
import os
import shutil
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gallery.messages.reporter import Reporter
from gallery.model.side_files import FORMAT
from gallery.output.lock import locked_folder
from gallery.pipeline.journal import KINDS, Entry, is_cut_off, read_entries


class _Added(NamedTuple):
    rank: tuple[int, ...]
    start: int


class Journal:
    """The file comes into being with its first line, as a build would warn of an empty one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._added: list[_Added] = []

    @property
    def added(self) -> int:
        return len(self._added)

    def entries(self) -> list[Entry]:
        return list(read_entries(self.path, lambda _: None)) if self.path.exists() else []

    def append(self, values: Mapping[str, Any], rank: tuple[int, ...] = ()) -> None:
        with self.path.open("ab") as file:
            start = file.tell()
            file.write(json.dumps(values).encode() + b"\n")
        self._added.append(_Added(rank, start))

    def append_entry(self, entry: Entry) -> None:
        kind = next(name for name, kind in KINDS.items() if isinstance(entry, kind))
        self.append({"format": FORMAT, "kind": kind, **entry._asdict()})

    def sort_added(self) -> None:
        """Replies come in any order, and a site lists problems in the order of the file."""
        if sorted(self._added) == self._added:
            return
        path = self.path.resolve()
        copy = path.with_name(f".{path.name}.sorting")
        shutil.copy(path, copy)
        with path.open("rb") as source, copy.open("r+b") as target:
            target.seek(self._added[0].start)
            for added in sorted(self._added):
                source.seek(added.start)
                target.write(source.readline())
            target.flush()
            os.fsync(target.fileno())
        copy.replace(path)


@contextmanager
def open_journal(path: Path, reporter: Reporter) -> Iterator[Journal]:
    """Wait until no other run has the file, and mend what a kill has left at its end."""
    on_wait = partial(reporter.say, f"Waiting for another run to finish with {path}.")
    with locked_folder(path.with_name(f".{path.name}.lock"), on_wait, keep=False):
        if path.exists() and _mend(path):
            reporter.say(f"The last line of {path} was cut off, and has been removed.")
        yield Journal(path)


def _mend(path: Path) -> bool:
    with path.open("r+b") as file:
        last = b"".join(deque(file, maxlen=1))
        if was_cut := is_cut_off(last):
            file.truncate(file.tell() - len(last))
        elif last.rstrip().endswith(b"}") and not last.endswith(b"\n"):
            file.write(b"\n")
    return was_cut
