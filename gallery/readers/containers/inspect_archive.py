"""Rows from an Inspect AI `.eval` log, which is a ZIP with a JSON member for each sample."""

import re
from collections.abc import Collection, Iterator
from typing import IO, Any

from gallery.messages.errors import GalleryError, one_line
from gallery.readers import size_limits
from gallery.readers.containers import json_text
from gallery.readers.containers.opening import size_of
from gallery.readers.containers.zip_file import DAMAGE, INSPECT_HEADERS, damaged, open_zip
from gallery.readers.source import DATA_SUFFIX, Contents, NotResults, RawRow, Report, Unusable

_SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json", re.DOTALL)


def read_archive(stream: IO[bytes], report: Report) -> Contents:
    members = _members(stream, report)
    return Contents("ZIP", members, header=next(members).value)


def _members(stream: IO[bytes], report: Report) -> Iterator[RawRow]:
    """The header, and then each sample."""
    file = report.path
    try:
        archive = open_zip(stream)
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

        header = next((load(name) for name in INSPECT_HEADERS if name in members), None)
        if header is None and report.file.path.suffix != ".eval":
            raise _not_a_log(members)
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
    except (*DAMAGE, Unusable) as error:
        raise damaged(error, file) from None


def _not_a_log(names: Collection[str]) -> NotResults:
    if "xl/workbook.xml" in names:
        return NotResults("a workbook, which is read only once saved as CSV", expected=False)
    holds_data = any(map(DATA_SUFFIX.search, names))
    return NotResults("an archive that was not unpacked", expected=not holds_data)


def _natural_order(name: str) -> list[str]:
    """Members are stored as samples finish, which differs from run to run."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
