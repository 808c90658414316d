"""A build's files and their hashes: as they wait, as they were written, and as OUT has them."""

import io
import json
import os
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NewType

import orjson
import xxhash

from gallery.decoding import encode
from gallery.messages import Diagnostic, GalleryError, Warn, file_size

# Files wait in a staging folder inside OUT, so that each takes its place in one rename.

Content = str | bytes | Iterable[str]

Files = NewType("Files", str)
"""Paths in the site and their hashes, as JSON: a fifth of the memory that a dict would take."""

Hasher = xxhash.xxh3_64
STAGING_PREFIX = ".gallery-staging-"


def digest(data: bytes) -> str:
    return Hasher(data).hexdigest()


def digest_of_pieces(pieces: Iterable[str]) -> str:
    hasher = Hasher()
    for piece in pieces:
        hasher.update(encode(piece))
    return hasher.hexdigest()


def hashes_of(files: Files) -> dict[str, str]:
    hashes: dict[str, str] = orjson.loads(files)
    return hashes


def stage_all(staging: Path, made: Iterable[tuple[str, Content]]) -> Files:
    hashes = {name: stage(staging, name, content) for name, content in made}
    return Files(orjson.dumps(hashes).decode())


def staged_path(staging: Path, name: str) -> str:
    # A string, as building thousands of Path objects is slower than the renames themselves.
    return f"{staging}/site/{name}"


def stage(staging: Path, name: str, content: Content) -> str:
    """Write the file that is bound for `name`, and return its hash. Pieces are streamed."""
    path = staged_path(staging, name)
    try:
        return _write(path, content)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        return _write(path, content)


def _write(path: str, content: Content) -> str:
    hasher = Hasher()
    with open(path, "wb") as file:
        for piece in [content] if isinstance(content, str | bytes) else content:
            data = piece if isinstance(piece, bytes) else encode(piece)
            hasher.update(data)
            file.write(data)
    return hasher.hexdigest()


# A site's size, and a warning before it outgrows GitHub Pages.

NEAR_SITE_LIMIT = 800 * 10**6
NEAR_FILE_LIMIT = 50 * 2**20


@dataclass(slots=True)
class Size:
    total: int = 0
    largest: tuple[int, str] = (0, "")

    def add(self, name: str, size: int) -> None:
        self.total += size
        if size > self.largest[0]:
            self.largest = size, name

    def absorb(self, other: "Size") -> None:
        self.total += other.total
        self.largest = max(self.largest, other.largest)


def check_size(size: Size, was_forecast: bool, warn: Warn) -> None:
    if size.total > NEAR_SITE_LIMIT and not was_forecast:
        cause = f"The site is {file_size(size.total)}, and GitHub Pages allows 1 GB."
        warn(
            Diagnostic(
                cause, "Render less with --page-share or --max-samples. Statistics cover all."
            )
        )
    largest, name = size.largest
    if largest > NEAR_FILE_LIMIT:
        cause = f"It is {file_size(largest)}. Git warns at 50 MiB, and GitHub refuses 100 MiB."
        warn(Diagnostic(cause, "Use --max-samples, or split the problems among sites.", name))


# The list of files that the tool wrote, with their hashes. It is fit to commit.

MANIFEST_NAME = ".gallery-manifest.json"
FORMAT = 1
_NAMES_PER_WRITE = 1000

FileHashes = Mapping[str, str]
"""Path within OUT to hash. While a commit is under way, old and new hashes joined by spaces."""

# A manifest arrives with a cloned repository, so it may name nothing outside the site.
_HASHES = re.compile(r"\w+(?: \w+)*", re.ASCII)
_NAME = r"[^/\\:\0\ud800-\udfff]{1,255}"
_INSIDE = re.compile(rf"(?:(?!\.\.?/|\.git/){_NAME}/)*(?!\.\.?$|\.git$){_NAME}", re.IGNORECASE)


def read_manifest(out: Path, force: bool) -> FileHashes:
    path = out / MANIFEST_NAME
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise GalleryError(
                "This site was built by a newer version of gallery.",
                "Upgrade trace-gallery, or build into another folder.",
                str(path),
            )
        files: FileHashes = manifest["files"]
        if all(
            _INSIDE.fullmatch(name) and _HASHES.fullmatch(hashes) for name, hashes in files.items()
        ):
            return files
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    if force:
        return {}
    raise GalleryError(
        "The list of generated files is damaged, so they cannot be told from yours.",
        "Restore it from version control, or pass --force to write the site and a new list.",
        str(path),
    )


def manifest_text(*listings: FileHashes, without: Iterable[str] = ()) -> Iterator[str]:
    """Later listings win. A file goes on each line, and a long list is never held as text."""
    files: dict[str, str] = {}
    for listing in listings:
        files |= listing
    for name in without:
        del files[name]
    names = sorted(files)
    yield f'{{"format": {FORMAT}, "files": {{'
    for start in range(0, len(names), _NAMES_PER_WRITE):
        piece = {name: files[name] for name in names[start : start + _NAMES_PER_WRITE]}
        yield ("," if start else "") + "\n" + json.dumps(piece, separators=(",\n", ": "))[1:-1]
    yield "\n}}\n"


# Read what OUT holds now, without following a link.

_BYTES_PER_READ = 1 << 16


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
            while piece := file.read(_BYTES_PER_READ):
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
