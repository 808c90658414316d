"""One file to records: find its container, find its format, and translate each row."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from gallery.messages.errors import GalleryError
from gallery.readers.containers.csv_file import read_table
from gallery.readers.containers.json_file import read_json
from gallery.readers.containers.opening import PARQUET_MAGIC, ZIP_MAGIC, opened, peek
from gallery.readers.containers.parquet import read_parquet
from gallery.readers.fields.finder import FieldFinder, given_value
from gallery.readers.fields.paths import ABSENT
from gallery.readers.formats import FORMATS
from gallery.readers.formats.generic import GenericReader, looks_like_result
from gallery.readers.formats.side_files import describes_run
from gallery.readers.record import Record, Statement, records_of, statement_of
from gallery.readers.source import (
    Draft,
    Format,
    NotResults,
    Object,
    RawRow,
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


def read_records(source: Source) -> Iterator[Record]:
    with opened(source) as stream:
        objects = _objects(_rows(stream, source), source)
        if not source.named and describes_run(source):
            raise NotResults("a run's summary or configuration")
        layout = next((f for f in FORMATS.values() if any(map(f.recognises, source.head))), None)
        translate = _tool_translator(layout, source) if layout else GenericReader(source).translate
        for record in objects:
            try:
                for draft in translate(record):
                    yield from records_of(draft, source)
            except Unusable as problem:
                source.skip(problem)
            except _WRONG_SHAPE:
                source.skip(Unusable("its fields are not laid out as the format has them"))


def read_statements(source: Source) -> Iterator[Statement]:
    """The problems of a `--problems` file."""
    with opened(source) as stream:
        objects = _objects(_rows(stream, source), source)
        finder = FieldFinder(source, source.head)
        for record in objects:
            draft = finder.draft(record)
            if draft.get("problem") is None:
                draft["problem"] = draft.get("conversation") or record.get("text")
            yield statement_of(draft)


def _rows(stream: IO[bytes], source: Source) -> Iterator[RawRow]:
    start = peek(stream, 1 << 16)
    suffixes = {suffix.lower() for suffix in source.path.suffixes[-2:]}
    if start.startswith(PARQUET_MAGIC):
        return read_parquet(stream, source)
    if start.startswith(ZIP_MAGIC):
        # Imported here because it loads Zstandard.
        from gallery.readers.containers.inspect_archive import read_archive

        return read_archive(stream, source)
    if start.startswith(b"version https://git-lfs"):
        cause = "This is a Git LFS pointer, not the file itself."
        raise GalleryError(cause, "Run: git lfs pull", str(source.path))
    if not start.strip() and len(start) < 1 << 16:
        raise NotResults("an empty file", expected=False)
    opener = start.lstrip()[:1]
    is_table = bool(suffixes & _TABLE_SUFFIXES)
    if opener == b"{" or suffixes & _JSON_SUFFIXES or (opener == b"[" and not is_table):

        def is_result(record: Object) -> bool:
            is_tools = any(layout.recognises(record) for layout in FORMATS.values())
            return is_tools or looks_like_result(record, source)

        return read_json(stream, source, is_result)
    return read_table(stream, source)


def _objects(rows: Iterator[RawRow], source: Source) -> Iterator[Object]:
    """Fill the source's head at once, then give each record while the source tracks its place."""
    head = list(islice(rows, _HEAD_ROWS))
    source.head = [row.value for row in head if isinstance(row.value, dict)]

    def each() -> Iterator[Object]:
        for source.position, (source.line, value) in enumerate(chain(head, rows)):
            if isinstance(value, dict):
                yield value
            else:
                source.skip(value if isinstance(value, Unusable) else Unusable(NOT_AN_OBJECT))

    return each()


def _tool_translator(layout: Format, source: Source) -> Translate:
    """The format's own translation, with `--field` laid over it."""
    source.layouts.add(layout.name)
    source.roles = {role: [origin] for role, origin in layout.origins.items()}
    try:
        translate = layout.translator(source)
    except _WRONG_SHAPE:
        cause = f"This file resembles {layout.name}, but is not laid out as that format is."
        remedy = "Write it again with the tool, or give the samples as JSON Lines."
        raise GalleryError(cause, remedy, str(source.path)) from None
    defaults = {role: source.roles.pop(role, []) for role in source.fields}

    def with_fields(record: Object) -> Iterator[Draft]:
        for draft in translate(record):
            # As in any wide record, a path is tried inside the arm's object first.
            inner = record.get(draft["arm"]) if isinstance(draft.get("arm"), str) else None
            scope = {**record, **inner} if isinstance(inner, dict) else record
            for role, paths in source.fields.items():
                value = given_value(source, scope, role) if paths else None
                if value is not ABSENT:
                    draft[role] = value
                elif defaults[role]:
                    source.use(role, defaults[role][0])
            yield draft

    return with_fields
