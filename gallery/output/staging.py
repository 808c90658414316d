"""Where a build's files wait, and the lock that keeps other builds out meanwhile."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NewType

import orjson
import xxhash

from gallery.model.utf8 import encode

# One build at a time in a folder. The system frees the lock however the process ends.

_RETRY_SECONDS = 0.05


@contextmanager
def locked_folder(folder: Path, on_wait: Callable[[], None], keep: bool = True) -> Iterator[None]:
    """Create the folder and hold it. If the work fails, the folders created are taken back."""
    own = [] if keep else [folder]
    unwanted = own + [p for p in (folder, *folder.parents) if p not in own and not p.exists()]
    waiting = False
    while (handle := _try_lock(folder)) is None:
        if not waiting:
            on_wait()
            waiting = True
        time.sleep(_RETRY_SECONDS)
    try:
        yield
        unwanted = own
    finally:
        with suppress(OSError):
            for path in unwanted:
                path.rmdir()
        os.close(handle)


if sys.platform == "win32":

    def _try_lock(folder: Path) -> int | None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            return os.open(folder / ".gallery-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            return None

else:
    import fcntl

    def _try_lock(folder: Path) -> int | None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            handle = os.open(folder, os.O_RDONLY)
        except FileNotFoundError:
            return None  # Its holder has just removed it.
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            return None
        except OSError:
            pass  # Some network file systems cannot lock a folder; building there still works.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(handle), folder.stat()):
                return handle
        os.close(handle)  # Its holder has removed it, and another process may have made it anew.
        return None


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
