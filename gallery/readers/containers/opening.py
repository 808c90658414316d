"""Open a file as plain, seekable bytes: decompressed, and UTF-8 if it was UTF-16 or UTF-32."""

import codecs
import gzip
import json
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from gallery.messages.errors import GalleryError
from gallery.readers import size_limits
from gallery.readers.source import Source

CHUNK = 1 << 20
ZIP_MAGIC = b"PK\x03\x04"
PARQUET_MAGIC = b"PAR1"
_GZIP_MAGIC = b"\x1f\x8b"
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@contextmanager
def opened(source: Source) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:

            def spooled(chunks: Iterator[bytes]) -> IO[bytes]:
                spool = stack.enter_context(tempfile.TemporaryFile(buffering=CHUNK))
                spool.writelines(chunks)
                spool.seek(0)
                return spool

            stream: IO[bytes] = stack.enter_context(source.path.open("rb", buffering=CHUNK))
            if not stream.seekable():
                stream = spooled(_chunks(stream))
            if peek(stream, 4).startswith((_GZIP_MAGIC, _ZSTD_MAGIC)):
                stream = spooled(_expanded(stream, source))
            encoding = json.detect_encoding(peek(stream, 4))
            if encoding.startswith(("utf-16", "utf-32")):
                stream = spooled(_transcoded(stream, encoding, source))
            elif encoding == "utf-8-sig":
                stream.seek(len(codecs.BOM_UTF8))
            yield stream
    except OSError as error:
        cause = f"This file cannot be read: {error.strerror or error}."
        remedy = "Check the file's permissions, and that the disk has free space."
        raise GalleryError(cause, remedy, str(source.path)) from None


def peek(stream: IO[bytes], size: int) -> bytes:
    start = stream.tell()
    data = stream.read(size)
    stream.seek(start)
    return data


def size_of(stream: IO[bytes]) -> int:
    start = stream.tell()
    size = stream.seek(0, 2)
    stream.seek(start)
    return size


def _chunks(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(CHUNK), b"")


def _expanded(stream: IO[bytes], source: Source) -> Iterator[bytes]:
    limit, total = size_limits.expansion_limit(size_of(stream)), 0
    damage: tuple[type[Exception], ...] = (gzip.BadGzipFile, zlib.error)
    if peek(stream, 2) == _GZIP_MAGIC:
        read = gzip.GzipFile(fileobj=stream).read1
    else:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        read, damage = zstd.ZstdFile(stream).read1, (zstd.ZstdError,)
    try:
        while chunk := read(CHUNK):
            if (total := total + len(chunk)) > limit:
                raise size_limits.too_large("Decompressed, this file", limit, str(source.path))
            yield chunk
    except EOFError:
        cause = "The compressed data is cut off, so records at the end may be missing."
        source.warn_of_file("cut-off files", cause, "Copy or write the file again.")
    except damage as error:
        cause = f"The compressed data is damaged ({error})."
        raise GalleryError(cause, "Copy or write the file again.", str(source.path)) from None


def _transcoded(stream: IO[bytes], encoding: str, source: Source) -> Iterator[bytes]:
    decoder = codecs.getincrementaldecoder(encoding)("surrogatepass")
    try:
        for chunk in _chunks(stream):
            yield decoder.decode(chunk).encode("utf-8", "surrogatepass")
    except UnicodeError:
        cause = f"This file starts as {encoding.upper()} text, but is not."
        raise GalleryError(cause, "Save it as UTF-8.", str(source.path)) from None
