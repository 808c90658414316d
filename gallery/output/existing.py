"""Read what OUT holds now, without following a link."""

import io
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from gallery.output.size import Size
from gallery.output.staging import Files, Hasher, hashes_of

_PIECE = 1 << 16


class Fingerprint(NamedTuple):
    digest: str
    size: int


def folder_of(name: str) -> str:
    return name.rpartition("/")[0]


class Existing:
    def __init__(self, root: str) -> None:
        self._root = root
        self._absent: dict[str, str | None] = {"": None}
        self._obstacles: dict[str, str | None] = {"": None}

    def is_file(self, name: str) -> bool:
        """Whether `name` is a regular file that no link leads to."""
        if self.obstacle(folder_of(name)):
            return False
        try:
            return stat.S_ISREG(os.lstat(f"{self._root}/{name}").st_mode)
        except FileNotFoundError:
            return False

    def fingerprint(self, name: str) -> Fingerprint | None:
        """Read in pieces, as data.json and the cache grow with the site."""
        if not self.is_file(name):
            return None
        hasher = Hasher()  # hashlib.file_digest clears a large buffer for every small file.
        with io.FileIO(f"{self._root}/{name}") as file:
            while piece := file.read(_PIECE):
                hasher.update(piece)
            return Fingerprint(hasher.hexdigest(), file.tell())

    def lines(self, name: str) -> Iterator[str]:
        """A text file's lines, streamed, and each ending in a plain newline."""
        if self.is_file(name):
            with open(f"{self._root}/{name}", encoding="utf-8", errors="replace") as file:
                yield from file

    def size_if_intact(self, files: Files) -> Size | None:
        """None unless every one of the files is in place, byte for byte."""
        size = Size()
        for name, wanted in hashes_of(files).items():
            found = self.fingerprint(name)
            if found is None or found.digest != wanted:
                return None
            size.add(name, found.size)
        return size

    def first_absent(self, name: str) -> str | None:
        """The topmost part of the path that OUT lacked. A new folder moves in whole."""
        folder = folder_of(name)
        if folder not in self._absent:
            self._absent[folder] = self.first_absent(folder)
        return self._absent[folder] or (None if os.path.lexists(f"{self._root}/{name}") else name)

    def obstacle(self, folder: str) -> str | None:
        """The link or file that stands where `folder` or one above it belongs."""
        if folder not in self._obstacles:
            path = f"{self._root}/{folder}"
            blocked = os.path.islink(path) or (os.path.lexists(path) and not os.path.isdir(path))
            above = self.obstacle(folder_of(folder))
            self._obstacles[folder] = above or (folder if blocked else None)
        return self._obstacles[folder]
