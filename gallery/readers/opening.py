"""Open a file or an archive's member as plain bytes."""

import atexit
import codecs
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import IO, NamedTuple, cast

from xopen import xopen

from gallery.decoding import NAME_THE_ENCODING, CutCharacter, decoded, encoding_of
from gallery.inputs import as_given
from gallery.messages import UNPACKED, GalleryError, one_line
from gallery.model.options import CONFIG_NAME
from gallery.readers import limits
from gallery.readers.source import DATA_SUFFIX, Report, stem_of

CHUNK = 1 << 20
ZIP_MAGIC = b"PK\x03\x04"
PARQUET_MAGIC = b"PAR1"
OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
OTHER_CONTAINER = re.compile(rb"ARROW1|\xff{4}|SQLite|.{257}ustar", re.DOTALL)
# `torch.save` writes a ZIP that starts with the pickle.
PICKLE = re.compile(rb"\x80[\x02-\x05]|PK\x03\x04.{26}[^/]{1,255}/data\.pkl", re.DOTALL)


@contextmanager
def opened(report: Report) -> Iterator[IO[bytes]]:
    """Plain, seekable bytes: decompressed, and UTF-8 if the file is text in another encoding."""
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
    allowed, total = allowance(stream, report), 0
    # A read that meets a cut gives nothing, so the last stretch is read again byte by byte.
    for size in (1 << 16, 1):
        stream.seek(0)
        try:
            with xopen(stream, "rb", threads=0) as unpacked:
                unpacked.seek(total)
                while chunk := cast(BufferedIOBase, unpacked).read1(size):
                    total += len(chunk)
                    allowed.spend(report.file.path, total)
                    yield chunk
        except EOFError:
            continue
        except GalleryError:
            raise
        except Exception as error:  # Each of xopen's decompressors has an error class of its own.
            cause = f"The compressed data is damaged ({error})."
            raise GalleryError(cause, "Copy or write the file again.", report.path) from None
        return
    cause = "The compressed data is cut off, so records at the end may be missing."
    report.warn_of_file("cut-off files", cause, "Copy or write the file again.")


def _is_binary(start: bytes, encoding: str, report: Report) -> bool:
    """`--encoding` is not for Parquet and archives, nor for pictures and weights in a folder."""
    # UTF-32's mark begins as UTF-16's does. It is kept so that the error can name it.
    marks = (ZIP_MAGIC, PARQUET_MAGIC, OLD_EXCEL_MAGIC, codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
    if start.startswith(marks) or OTHER_CONTAINER.match(start) or PICKLE.match(start):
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
_OF_A_FOLDER = (CONFIG_NAME, ".zip")
_OPEN_SHEET = b"opendocument.spreadsheet"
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
            is_pickle = any(name.partition("/")[2] == "data.pkl" for name in names[:1])
            if is_pickle or not set(INSPECT_HEADERS).isdisjoint(names):
                return []
            if any(DATA_SUFFIX.search(name) or name.endswith(_OF_A_FOLDER) for name in names):
                return names
            return [name for name in names if _is_plain(archive, name)]
    except (*DAMAGE, OSError, ValueError):
        return []  # Reading it as one file will name the fault.


def _is_plain(archive: zipfile.ZipFile, name: str) -> bool:
    """Documents and model weights are ZIPs too, of XML and of binary data."""
    with archive.open(name) as member:
        start = member.read(4096)
    return bool(start) and b"\0" not in start and not start.startswith(b"<")


def is_workbook(stream: IO[bytes]) -> bool:
    if not (start := peek(stream, 100)).startswith(ZIP_MAGIC):
        return start.startswith(OLD_EXCEL_MAGIC)
    try:
        names = open_zip(stream).namelist()
    except (*DAMAGE, OSError, ValueError):
        return False
    finally:
        stream.seek(0)
    return any(name.startswith("xl/workbook.") for name in names) or _OPEN_SHEET in start


class _Unpacking(NamedTuple):
    stamp: object
    scratch: Path
    allowance: limits.Allowance


_UNPACKINGS: dict[Path, _Unpacking] = {}


def allowance(stream: IO[bytes], report: Report) -> limits.Allowance:
    """How far a file may expand. All that came out of one archive shares that archive's."""
    return _shared(report.file.path) or limits.Allowance(size_of(stream), report.path)


def _shared(path: Path) -> limits.Allowance | None:
    return next((u.allowance for u in _UNPACKINGS.values() if path.is_relative_to(u.scratch)), None)


def unpacked(path: Path) -> Path | None:
    """The folder of a ZIP of results. It lasts while the process does, for a theme may be in it."""
    if not (members := result_members(path)):
        return None
    name, status = as_given(path), path.stat()
    stamp = (path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns)
    if earlier := _UNPACKINGS.get(name):
        if earlier.stamp == stamp:
            return UNPACKED[name]
        shutil.rmtree(_UNPACKINGS.pop(name).scratch, ignore_errors=True)
    allowed = _shared(path) or limits.Allowance(status.st_size, str(name))
    try:
        scratch = Path(tempfile.mkdtemp(prefix="gallery-"))
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        # Arms may be named after folders, so the archive's own are repeated.
        folder = scratch.joinpath(*path.resolve().parent.parts[1:], stem_of(path))
        with open_zip(path) as archive:
            allowed.spend(path, sum(archive.getinfo(member).file_size for member in members))
            archive.extractall(folder, members)
    except DAMAGE as error:
        raise damaged(error, str(name)) from None
    except OSError as error:
        cause = f"This archive cannot be unpacked: {error.strerror or error}."
        raise GalleryError(cause, "Unpack it yourself, and give the folder.", str(name)) from None
    _UNPACKINGS[name], UNPACKED[name] = _Unpacking(stamp, scratch, allowed), folder
    return folder


def packed_config(archive: Path) -> Path | None:
    """The gallery.toml at the top of a ZIP, or of the one folder that it holds."""
    folder = unpacked(archive)
    while folder and folder.is_dir():
        if (folder / CONFIG_NAME).is_file():
            return as_given(folder / CONFIG_NAME)
        inside = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
        folder = inside[0] if len(inside) == 1 else None
    return None
