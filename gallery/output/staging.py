"""Files wait in a staging folder inside OUT, so that each takes its place in one rename."""

from collections.abc import Iterable
from pathlib import Path

import xxhash

Content = str | bytes | Iterable[str]

Files = dict[str, str]
"""Each file's hash, by its path in the site."""

STAGING_PREFIX = ".gallery-staging-"


def digest(data: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(data)


def encode(text: str) -> bytes:
    """UTF-8 has no form for a lone surrogate, so it is spelled out as JSON spelled it."""
    return text.encode("utf-8", "backslashreplace")


def staged_path(staging: Path, name: str) -> str:
    # A string, as building thousands of Path objects is slower than the renames themselves.
    return f"{staging}/{xxhash.xxh3_128_hexdigest(name.encode())}"


def stage(staging: Path, name: str, content: Content) -> str:
    """Write the file that is bound for `name`, and return its hash. Pieces are streamed."""
    hasher = xxhash.xxh3_64()
    with open(staged_path(staging, name), "wb") as file:
        for piece in [content] if isinstance(content, str | bytes) else content:
            data = piece if isinstance(piece, bytes) else encode(piece)
            hasher.update(data)
            file.write(data)
    return hasher.hexdigest()
