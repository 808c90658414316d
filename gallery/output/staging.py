"""Files wait in a staging folder inside OUT, so that each takes its place in one rename."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NewType

import orjson
import xxhash

from gallery.model.utf8 import encode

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
