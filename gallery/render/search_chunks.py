"""The files that the overview loads to search inside traces.

A chunk is a script, since a page opened from file:// cannot fetch. It holds one deflated stream,
to which each of its problems adds a piece.
"""

import base64
import zlib
from collections.abc import Iterable

import xxhash

from gallery.model.utf8 import encode

MOST_MEGABYTES = 100
"""Of traces. A browser holds all their text while it searches."""

_CHUNKS = 64
_LEVEL = 2
"""The default level takes three times as long, for a fifth fewer bytes."""
_LAST_BLOCK = zlib.compress(b"", wbits=-zlib.MAX_WBITS)


def chunk_of(problem: str) -> str:
    """It depends on the id alone, so no edit moves a problem to another chunk."""
    return f"assets/traces/{xxhash.xxh3_64_intdigest(encode(problem)) % _CHUNKS}.js"


def packed_piece(text: str) -> bytes:
    """The stream is flushed but left open, so that pieces laid end to end are one stream."""
    packer = zlib.compressobj(_LEVEL, wbits=-zlib.MAX_WBITS)
    return packer.compress(encode(text)) + packer.flush(zlib.Z_SYNC_FLUSH)


def chunk_script(name: str, pieces: Iterable[bytes]) -> bytes:
    stream = base64.b64encode(b"".join([*pieces, _LAST_BLOCK]))
    return b'(window.galleryTraces ??= {})["%b"] = "%b";\n' % (name.encode(), stream)
