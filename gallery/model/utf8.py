"""The one place where bytes become text, and text becomes bytes."""

import json
from typing import NamedTuple

WINDOWS_TEXT = "The text is not UTF-8, and was read as Windows-1252."
WINDOWS_REMEDY = "If any letters look wrong, save the file as UTF-8."


class Decoded(NamedTuple):
    text: str
    is_windows: bool


def encode(text: str) -> bytes:
    """UTF-8 has no form for a lone surrogate, so it is written as an escape, as in JSON."""
    return text.encode("utf-8", "backslashreplace")


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Valid UTF-8 is never put to chardet, which takes some of it for binary data.

    `encoding` is the file's `marked_encoding`. Raises UnicodeError if the bytes are not text.
    """
    try:
        return Decoded(data.decode(encoding or "utf-8", "surrogatepass"), False)
    except UnicodeError:
        encoding = encoding or _detect(data)
        return Decoded(data.decode(encoding), encoding == "cp1252")


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's first four bytes show, by a byte order mark or by NULs."""
    # chardet misses or reverses UTF-16 that has no mark and holds other scripts than Latin.
    encoding = json.detect_encoding(start[:4])
    return None if encoding == "utf-8" else encoding


def _detect(data: bytes) -> str:
    import chardet  # Loading it takes a tenth of a second, which plain UTF-8 does not need.

    allowed = ("utf-8", "cp1252")
    found = chardet.detect(data, max_bytes=len(data), include_encodings=allowed, compat_names=False)
    return found["encoding"] or "cp1252"
