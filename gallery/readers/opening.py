"""Open a file or an archive's member as plain bytes."""

import codecs
import re
import sys
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, cast

from xopen import xopen

from gallery.decoding import NAME_THE_ENCODING, CutCharacter, decoded, encoding_of
from gallery.messages import GalleryError, one_line
from gallery.readers import limits
from gallery.readers.source import DATA_SUFFIX, Report

# Open a file as plain, seekable bytes: decompressed, and UTF-8 if it is text in another encoding.

CHUNK = 1 << 20
ZIP_MAGIC = b"PK\x03\x04"
PARQUET_MAGIC = b"PAR1"
OTHER_CONTAINER = re.compile(rb"ARROW1|\xff{4}|SQLite|\x80[\x02-\x05]|.{257}ustar", re.DOTALL)


@contextmanager
def opened(report: Report) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:

            def spooled(chunks: Iterator[bytes]) -> IO[bytes]:
                spool = stack.enter_context(tempfile.TemporaryFile(buffering=CHUNK))
                spool.writelines(chunks)
                spool.seek(0)
                return spool

            stream: IO[bytes] = stack.enter_context(report.file.path.open("rb", buffering=0))
            if not stream.seekable():
                stream = spooled(_chunks(stream))
            # xopen goes by a file's name if it has one, and browsers save `.gz` files unpacked.
            stream = stack.enter_context(open(stream.fileno(), "rb", CHUNK, closefd=False))
            if xopen(stream, "rb", threads=0) is not stream:
                stream = spooled(_expanded(stream, report))
            start = peek(stream, 4096)
            encoding = encoding_of(start, report.file.encoding)
            if start.startswith(codecs.BOM_UTF8):
                stream.seek(len(codecs.BOM_UTF8))
            elif encoding != "utf-8" and not _is_binary(start, encoding, report):
                stream = spooled(_transcoded(stream, report))
            yield stream
    except OSError as error:
        cause = f"This file cannot be read: {error.strerror or error}."
        remedy = "Check the file's permissions, and that the disk has free space."
        raise GalleryError(cause, remedy, report.path) from None
    except MemoryError:
        cause = "There is not enough memory to read this file."
        remedy = "A JSON document is held whole. Save it as JSON Lines, which is read line by line."
        raise GalleryError(cause, remedy, report.path) from None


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


def lines_of(stream: IO[bytes], report: Report) -> Iterator[tuple[int, bytes]]:
    limit = limits.RECORD_BYTES
    for number, line in enumerate(iter(lambda: stream.readline(limit + 1), b""), 1):
        if len(line) > limit:
            raise limits.too_large("This line", limit, report.path, number)
        yield number, line


def _expanded(stream: IO[bytes], report: Report) -> Iterator[bytes]:
    limit, total = limits.expansion_limit(size_of(stream)), 0
    # A read that meets a cut gives nothing, so the last stretch is read again byte by byte.
    for size in (1 << 16, 1):
        stream.seek(0)
        try:
            with xopen(stream, "rb", threads=0) as unpacked:
                unpacked.seek(total)
                while total <= limit and (chunk := cast(BufferedIOBase, unpacked).read1(size)):
                    total += len(chunk)
                    yield chunk
        except EOFError:
            continue
        except Exception as error:  # Each of xopen's decompressors has an error class of its own.
            cause = f"The compressed data is damaged ({error})."
            raise GalleryError(cause, "Copy or write the file again.", report.path) from None
        if total > limit:
            raise limits.too_large("Decompressed, this file", limit, report.path)
        return
    cause = "The compressed data is cut off, so records at the end may be missing."
    report.warn_of_file("cut-off files", cause, "Copy or write the file again.")


def _is_binary(start: bytes, encoding: str, report: Report) -> bool:
    """`--encoding` is not for Parquet and archives, nor for pictures and weights in a folder."""
    # UTF-32's mark begins as UTF-16's does. It is kept so that the error can name it.
    marks = (ZIP_MAGIC, PARQUET_MAGIC, codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
    if start.startswith(marks) or OTHER_CONTAINER.match(start):
        return True
    nul = b"\0\0\0" if encoding.startswith("utf-16") else b"\0"
    return not report.file.is_declared and nul in start


def _transcoded(stream: IO[bytes], report: Report) -> Iterator[bytes]:
    try:
        for text in decoded(_chunks(stream), report.path, NAME_THE_ENCODING, report.file.encoding):
            yield text.encode()
    except CutCharacter:
        # The copy ends inside a character too, since only JSON Lines may be cut off.
        yield "\N{REPLACEMENT CHARACTER}".encode()[:1]


# ZIP archives of result files.

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# A run that was killed has no header.json, only the start of its journal.
INSPECT_HEADERS = ("header.json", "_journal/start.json")
DAMAGE = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError)


def open_zip(file: Path | IO[bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(file)


def damaged(error: Exception, file: str) -> GalleryError:
    cause = f"This archive is damaged or cut off ({one_line(str(error), 120)})."
    return GalleryError(cause, "Copy or write the file again.", file)


def result_members(path: Path) -> list[str]:
    """The members worth unpacking. Any other kind of file has none, and so has an Inspect log."""
    if DATA_SUFFIX.search(path.name) or not path.is_file():
        return []
    try:
        with open_zip(path) as archive:
            names = archive.namelist()
            if not set(INSPECT_HEADERS).isdisjoint(names):
                return []
            return [name for name in names if DATA_SUFFIX.search(name) or _is_plain(archive, name)]
    except (*DAMAGE, OSError, ValueError):
        return []  # Reading it as one file will name the fault.


def _is_plain(archive: zipfile.ZipFile, name: str) -> bool:
    """Workbooks and model weights are ZIPs too, of XML and of binary data."""
    with archive.open(name) as member:
        start = member.read(4096)
    return bool(start) and b"\0" not in start and not start.startswith(b"<")


def unpack(path: Path, members: Sequence[str], folder: Path) -> None:
    try:
        with open_zip(path) as archive:
            limit = limits.expansion_limit(path.stat().st_size)
            if sum(archive.getinfo(name).file_size for name in members) > limit:
                raise limits.too_large("Decompressed, this file", limit, str(path))
            archive.extractall(folder, members)
    except DAMAGE as error:
        raise damaged(error, str(path)) from None
    except OSError as error:
        cause = f"This archive cannot be unpacked: {error.strerror or error}."
        raise GalleryError(cause, "Unpack it yourself, and give the folder.", str(path)) from None
