"""One file to records: find its container, find its format, and translate each row."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from gallery.decoding import NAME_THE_ENCODING, Undecodable, refuse_wide_text
from gallery.messages import GalleryError
from gallery.model import roles
from gallery.readers.chats import is_bare_chat
from gallery.readers.finder import FieldFinder
from gallery.readers.formats import FORMATS, WRONG_SHAPE, ToolReader
from gallery.readers.formats.agents import read_archive
from gallery.readers.formats.generic import GenericReader, looks_like_result
from gallery.readers.formats.run_metadata import refuse_side_file
from gallery.readers.json import read_json
from gallery.readers.nesting import chats_of_log, is_message_log
from gallery.readers.opening import (
    OTHER_CONTAINER,
    PARQUET_MAGIC,
    PICKLE,
    ZIP_MAGIC,
    is_workbook,
    opened,
    peek,
)
from gallery.readers.record import Record, records_of
from gallery.readers.scores import with_named
from gallery.readers.source import (
    Contents,
    Fields,
    InputFile,
    NotResults,
    Object,
    Place,
    RawRow,
    Report,
    Source,
    Unusable,
)
from gallery.readers.statement import Statement, join_input, statement_of
from gallery.readers.tables import read_parquet, read_table, read_workbook
from gallery.readers.unused import Specimens, field_listing, is_prose, note_unread, texts_of

NOT_AN_OBJECT = "it is not a JSON object"

_EXPORT = """If you trust it, load it in Python and save its samples elsewhere as JSON Lines.
For slime:
  dump = torch.load(PATH, weights_only=False)
  with open(Path(PATH).stem + ".jsonl", "w") as out:
      for s in dump["samples"]:
          row = {key: s[key] for key in ("prompt", "response", "reward")}
          row.update(step=dump["rollout_id"], expected=s["label"], finish_reason=s["status"])
          print(json.dumps(row), file=out)"""
HEAD_ROWS = 32
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_TABLE_SUFFIXES = {".csv", ".tsv"}
# A log may start with a bracket too, and records may follow a line of something else.
_JSON_START = re.compile(rb'\s*(?:\[\s*)*\{\s*"|.*\n\{".*\n\{"')


@contextmanager
def open_source(report: Report) -> Iterator[tuple[Source, Iterator[Object]]]:
    """The report's file, and its objects. `report.place` follows them as they are taken."""
    with opened(report) as stream:
        start = peek(stream, 1 << 16)
        try:
            contents = _contents(stream, start, report)
            rows: Iterator[RawRow] = map(_as_record, contents.rows)
            first = list(islice(rows, HEAD_ROWS))
            if "completion" not in report.file.fields and is_message_log([r.value for r in first]):
                chats = list(chats_of_log([*first, *rows]))
                first, rows = chats[:HEAD_ROWS], iter(chats[HEAD_ROWS:])
                contents = contents._replace(lone=len(chats) == 1)
                report.layouts.add("a message on each line")
        except GalleryError as error:
            is_data = start.startswith((ZIP_MAGIC, PARQUET_MAGIC)) or _names_a_completion(start)
            if report.file.is_declared or (is_data and isinstance(error, Undecodable)):
                raise
            fault = error.diagnostic.cause.removeprefix("This file cannot be read: ").rstrip(".")
            reason = f"not readable as results: {fault[0].lower()}{fault[1:]}"
            raise NotResults(reason, expected=not is_data) from None
        report.container = contents.container

        def objects() -> Iterator[Object]:
            for position, (line, value) in enumerate(chain(first, rows)):
                report.place = Place(line, position, contents.lone)
                if isinstance(value, dict):
                    yield value
                else:
                    report.skip(value if isinstance(value, Unusable) else Unusable(NOT_AN_OBJECT))

        head = [row.value for row in first if isinstance(row.value, dict)]
        if not head and is_prose([text for row in first for text in texts_of(row.value)]):
            raise NotResults("a list of texts that have no field names", expected=False)
        yield Source(report, head, contents.header, contents.lone), objects()


def read_records(source: Source, objects: Iterator[Object]) -> Iterator[Record]:
    if not source.file.named:
        refuse_side_file(source)
    layout = next((f for f in FORMATS if any(map(f.recognises, source.head))), None)
    reader = ToolReader(layout, source) if layout else GenericReader(source)
    specimens = Specimens()
    for record in objects:
        try:
            drafts = [with_named(draft, source) for draft in reader.translate(record)]
            if drafts and specimens.wants(record):
                note_unread(source.report, record, drafts)
            for draft in drafts:
                yield from records_of(draft, source.report)
        except Unusable as problem:
            source.report.skip(problem)
        except WRONG_SHAPE:
            source.report.skip(Unusable("its fields are not laid out as the format has them"))
    reader.finish()


def first_record(file: InputFile) -> Record | None:
    """The first sample that reading this file would give, if its first rows give one."""
    with suppress(GalleryError, NotResults), open_source(Report(file)) as (source, objects):
        return next(read_records(source, islice(objects, HEAD_ROWS)), None)
    return None


def _as_record(row: RawRow) -> RawRow:
    is_chat = type(row.value) is list and is_bare_chat(row.value)
    return RawRow(row.line, {"messages": row.value}) if is_chat else row


def _names_a_completion(start: bytes) -> bool:
    words = re.findall(rb"\w{3,30}", start.replace(b"\0", b""))
    return any(roles.is_completion(word.decode()) for word in words)


def _contents(stream: IO[bytes], start: bytes, report: Report) -> Contents:
    suffixes = {suffix.lower() for suffix in report.file.path.suffixes[-2:]}
    if start.startswith(PARQUET_MAGIC):
        return Contents("Parquet", read_parquet(stream, report))
    if PICKLE.match(start):
        reason = "a pickle, which is never loaded, because loading one can run any code"
        raise NotResults(reason, expected=not _names_a_completion(start), remedy=_EXPORT)
    if is_workbook(stream):
        return read_workbook(stream, report)
    if start.startswith(ZIP_MAGIC):
        return read_archive(stream, report)
    if start.startswith(b"version https://git-lfs"):
        cause = "This is a Git LFS pointer, not the file itself."
        raise GalleryError(cause, "Run: git lfs pull", report.path)
    if not start.strip() and len(start) < 1 << 16:
        raise NotResults("an empty file", expected=not report.file.is_declared)
    if OTHER_CONTAINER.match(start):
        reason = "a kind of file that is read only once saved as JSON Lines, CSV or Parquet"
        raise NotResults(reason, expected=not _names_a_completion(start))
    refuse_wide_text(start, report.path, NAME_THE_ENCODING)
    opener = start.lstrip()[:1]
    is_table = bool(suffixes & _TABLE_SUFFIXES)
    is_json = opener == b"{" or suffixes & _JSON_SUFFIXES or (opener == b"[" and not is_table)
    if is_json if report.file.is_declared else _JSON_START.match(start):

        def is_result(record: Object) -> bool:
            is_tools = any(layout.recognises(record) for layout in FORMATS)
            return is_tools or looks_like_result(record, report.file)

        return read_json(stream, report, is_result)
    return read_table(stream, report)


# Problems read without results, as `--problems` lists them.


class Listed(NamedTuple):
    statement: Statement
    prompt: Any
    """What its text was read from."""
    record: Object
    line: int | None


def read_listed(
    path: Path, fields: Fields, encoding: str, keep_records: bool = True
) -> tuple[list[Listed], Report]:
    """The file's problems, and a report whose `notices` hold its warnings."""
    report, listed = Report(InputFile(path, fields, encoding=encoding)), []
    if not path.exists():
        raise GalleryError("There is no such file.", "Check the path after --problems.", str(path))
    try:
        with open_source(report) as (source, objects):
            finder = FieldFinder(source, source.head)
            for record in objects:
                draft = finder.draft(record)
                if draft.get("problem") is None:
                    draft["problem"] = draft.get("conversation") or record.get("text")
                join_input(draft)
                s = statement_of(draft, report)
                if (s.id or s.text) and (s.text or s.expected or s.category):
                    kept = record if keep_records else {}
                    listed.append(Listed(s, draft["problem"], kept, report.place.line))
    except NotResults as verdict:
        cause = f"This is {verdict.reason}."
        raise GalleryError(cause, "Give a list of problems.", str(path)) from None
    if not listed:
        lines = ["The fields are:", *field_listing(source)]
        lines.append("Name them with --field id=PATH and --field problem=PATH.")
        raise GalleryError("No problems were found in this file.", "\n".join(lines), str(path))
    return listed, report
