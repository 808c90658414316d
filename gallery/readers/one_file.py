"""One file to records: find its container, find its format, and translate each row."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO

from gallery.messages.errors import GalleryError
from gallery.readers.containers.csv_file import read_table
from gallery.readers.containers.inspect_archive import read_archive
from gallery.readers.containers.json_file import read_json
from gallery.readers.containers.opening import PARQUET_MAGIC, ZIP_MAGIC, opened, peek
from gallery.readers.containers.parquet import read_parquet
from gallery.readers.fields.finder import given_value
from gallery.readers.fields.paths import ABSENT
from gallery.readers.formats import FORMATS
from gallery.readers.formats.generic import GenericReader, looks_like_result
from gallery.readers.formats.side_files import describes_run
from gallery.readers.record import Record, records_of
from gallery.readers.source import (
    Contents,
    Draft,
    Format,
    NotResults,
    Object,
    Place,
    Report,
    Source,
    Translate,
    Unusable,
)

NOT_AN_OBJECT = "it is not a JSON object"

_HEAD_ROWS = 32
# Formats are written for the layout that their tool writes, and raise these on any other.
_WRONG_SHAPE = (AttributeError, LookupError, TypeError)
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_TABLE_SUFFIXES = {".csv", ".tsv"}


@contextmanager
def open_source(report: Report) -> Iterator[tuple[Source, Iterator[Object]]]:
    """The report's file, and its objects. `report.place` follows them as they are taken."""
    with opened(report) as stream:
        contents = _contents(stream, report)
        report.container = contents.container
        first = list(islice(contents.rows, _HEAD_ROWS))

        def objects() -> Iterator[Object]:
            for position, (line, value) in enumerate(chain(first, contents.rows)):
                report.place = Place(line, position, contents.lone)
                if isinstance(value, dict):
                    yield value
                else:
                    report.skip(value if isinstance(value, Unusable) else Unusable(NOT_AN_OBJECT))

        head = [row.value for row in first if isinstance(row.value, dict)]
        yield Source(report.file, report, head, contents.header, contents.lone), objects()


def read_records(source: Source, objects: Iterator[Object]) -> Iterator[Record]:
    if not source.file.named and describes_run(source):
        raise NotResults("a run's summary or configuration")
    layout = next((f for f in FORMATS if any(map(f.recognises, source.head))), None)
    translate = _tool_translator(layout, source) if layout else GenericReader(source).translate
    for record in objects:
        try:
            for draft in translate(record):
                yield from records_of(draft, source.report)
        except Unusable as problem:
            source.report.skip(problem)
        except _WRONG_SHAPE:
            source.report.skip(Unusable("its fields are not laid out as the format has them"))


def _contents(stream: IO[bytes], report: Report) -> Contents:
    start = peek(stream, 1 << 16)
    suffixes = {suffix.lower() for suffix in report.file.path.suffixes[-2:]}
    if start.startswith(PARQUET_MAGIC):
        return Contents("Parquet", read_parquet(stream, report))
    if start.startswith(ZIP_MAGIC):
        return read_archive(stream, report)
    if start.startswith(b"version https://git-lfs"):
        cause = "This is a Git LFS pointer, not the file itself."
        raise GalleryError(cause, "Run: git lfs pull", report.path)
    if not start.strip() and len(start) < 1 << 16:
        raise NotResults("an empty file", expected=False)
    opener = start.lstrip()[:1]
    is_table = bool(suffixes & _TABLE_SUFFIXES)
    if opener == b"{" or suffixes & _JSON_SUFFIXES or (opener == b"[" and not is_table):

        def is_result(record: Object) -> bool:
            is_tools = any(layout.recognises(record) for layout in FORMATS)
            return is_tools or looks_like_result(record, report.file)

        return read_json(stream, report, is_result)
    return read_table(stream, report)


def _tool_translator(layout: Format, source: Source) -> Translate:
    """The format's own translation, with `--field` laid over it."""
    source.report.layouts.add(layout.name)
    source.report.roles = {role: [origin] for role, origin in layout.origins.items()}
    try:
        translate = layout.translator(source)
    except _WRONG_SHAPE:
        cause = f"This file resembles {layout.name}, but is not laid out as that format is."
        remedy = "Write it again with the tool, or give the samples as JSON Lines."
        raise GalleryError(cause, remedy, source.report.path) from None
    defaults = {role: source.report.roles.pop(role, []) for role in source.file.fields}

    def with_fields(record: Object) -> Iterator[Draft]:
        for draft in translate(record):
            # As in any wide record, a path is tried inside the arm's object first.
            inner = record.get(draft["arm"]) if isinstance(draft.get("arm"), str) else None
            scope = {**record, **inner} if isinstance(inner, dict) else record
            for role, paths in source.file.fields.items():
                value = given_value(source, scope, role) if paths else None
                if value is not ABSENT:
                    draft[role] = value
                elif defaults[role]:
                    source.report.use(role, defaults[role][0])
            yield draft

    return with_fields
