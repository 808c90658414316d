"""Rows from an Inspect AI `.eval` log, which is a ZIP with a JSON member for each sample."""

import re
import sys
import zlib
from collections.abc import Iterator
from typing import IO, Any

from gallery.messages.errors import GalleryError, one_line
from gallery.readers import size_limits
from gallery.readers.containers import json_text
from gallery.readers.containers.opening import size_of
from gallery.readers.source import Contents, NotResults, RawRow, Report, Unusable

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

# A run that was killed has no header.json, only the start of its journal.
_HEADERS = ("header.json", "_journal/start.json")
_SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json", re.DOTALL)
_DAMAGE = (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, RuntimeError, Unusable)


def read_archive(stream: IO[bytes], report: Report) -> Contents:
    members = _members(stream, report)
    return Contents("ZIP", members, header=next(members).value)


def _members(stream: IO[bytes], report: Report) -> Iterator[RawRow]:
    """The header, and then each sample."""
    file = report.path
    try:
        archive = zipfile.ZipFile(stream)
        # A sample that was run again is appended under its old name, and the last one counts.
        members = {member.filename: member for member in archive.infolist()}
        limit = size_limits.expansion_limit(size_of(stream))
        if sum(member.file_size for member in members.values()) > limit:
            raise size_limits.too_large("Decompressed, this file", limit, file)

        def load(name: str) -> Any:
            if members[name].file_size > size_limits.RECORD_BYTES:
                raise size_limits.too_large(one_line(name), size_limits.RECORD_BYTES, file)
            with archive.open(members[name]) as member:
                return json_text.parse_record(member.read(members[name].file_size), report)

        header = next((load(name) for name in _HEADERS if name in members), None)
        if header is None and report.file.path.suffix != ".eval":
            raise NotResults("a ZIP archive, such as a workbook, that is no Inspect AI log")
        samples = [name for name in members if name.startswith("samples/") and name[-1] != "/"]
        known = isinstance(header, dict) and "eval" in header
        if not known or not all(map(_SAMPLE.fullmatch, samples)):
            cause = "This is not a layout of Inspect AI log that gallery knows."
            raise GalleryError(cause, "Convert it with: inspect log convert --to json", file)
        yield RawRow(None, header)
        for name in sorted(samples, key=_natural_order):
            try:
                yield RawRow(None, load(name))
            except Unusable as problem:
                yield RawRow(None, problem)
    except _DAMAGE as error:
        cause = f"This archive is damaged or cut off ({one_line(str(error), 120)})."
        raise GalleryError(cause, "Copy or write the file again.", file) from None


def _natural_order(name: str) -> list[str]:
    """Members are stored as samples finish, which differs from run to run."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
