"""Replace gallery.toml in one step, so that a crash leaves either the old file or the new."""

import os
import secrets
import shutil
import stat
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from gallery.messages.errors import GalleryError

_ATTEMPTS = 3

Content = bytes | None
"""None stands for no file."""


class Rewritten(NamedTuple):
    before: Content
    after: Content


def rewrite(path: Path, edit: Callable[[Content], Content]) -> Rewritten:
    """`edit` is called again if someone else saves the file while it works."""
    target = Path(os.path.realpath(path))
    try:
        for _ in range(_ATTEMPTS):
            before = read(target)
            after = edit(before)
            if _replace(target, before, after):
                return Rewritten(before, after)
    except OSError as error:
        raise GalleryError(
            f"The file cannot be written: {error.strerror}.",
            "Make it and its folder writable, or serve with --config and a file that is.",
            str(path),
        ) from None
    raise GalleryError("Another program keeps changing the file.", "Try again.", str(path))


def read(path: Path) -> Content:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _replace(target: Path, before: Content, after: Content) -> bool:
    # A rename would replace a read-only file without complaint.
    if before is not None and not (os.access(target, os.W_OK) and _is_writable(target)):
        raise PermissionError(0, "it is read-only")
    # Builds and the watcher pass over a name that starts with a dot.
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            if before is not None:
                shutil.copymode(target, draft)
            file.write(after or b"")
            file.flush()
            os.fsync(file.fileno())
        if read(target) != before:
            return False
        if after is None:
            target.unlink(missing_ok=True)
        else:
            draft.replace(target)
        return True
    finally:
        draft.unlink(missing_ok=True)


def _is_writable(path: Path) -> bool:
    """`os.access` lets the superuser write anything."""
    return bool(path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
