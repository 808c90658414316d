"""ZIP archives of result files."""

import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from gallery.messages.errors import GalleryError, one_line
from gallery.readers import size_limits
from gallery.readers.source import DATA_SUFFIX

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
            limit = size_limits.expansion_limit(path.stat().st_size)
            if sum(archive.getinfo(name).file_size for name in members) > limit:
                raise size_limits.too_large("Decompressed, this file", limit, str(path))
            archive.extractall(folder, members)
    except DAMAGE as error:
        raise damaged(error, str(path)) from None
    except OSError as error:
        cause = f"This archive cannot be unpacked: {error.strerror or error}."
        raise GalleryError(cause, "Unpack it yourself, and give the folder.", str(path)) from None
