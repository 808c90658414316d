"""The one place where bytes become text, and text becomes bytes."""

import json
from typing import NamedTuple

WINDOWS_TEXT = "The text is not UTF-8, and was read as Windows-1252."
WINDOWS_REMEDY = "If any letters look wrong, save the file as UTF-8."
DAMAGED_TEXT = "Some bytes of this UTF-8 text are damaged, and are shown as \ufffd."


class Decoded(NamedTuple):
    text: str
    warning: str | None = None


def encode(text: str) -> bytes:
    """UTF-8 has no form for a lone surrogate, so it is written as an escape, as in JSON."""
    return text.encode("utf-8", "backslashreplace")


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """`encoding` is the file's `marked_encoding`. Raises UnicodeError if the bytes are not text."""
    try:
        return Decoded(data.decode(encoding or "utf-8", "surrogatepass"))
    except UnicodeError:
        if encoding not in (None, "utf-8-sig"):
            raise
    text = data.decode("utf-8-sig", "replace")
    damaged = text.count("\ufffd")
    intact = len(text) - len(text.encode("ascii", "ignore")) - damaged
    # Windows-1252 hardly ever spells valid UTF-8, and would garble every letter that is intact.
    if encoding or intact >= damaged:
        return Decoded(text, DAMAGED_TEXT)
    return Decoded(data.decode("cp1252"), WINDOWS_TEXT)


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's first four bytes show, by a byte order mark or by NULs."""
    encoding = json.detect_encoding(start[:4])
    return None if encoding == "utf-8" else encoding
