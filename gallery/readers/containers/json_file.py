"""Rows from JSON Lines or a JSON document, whichever the content turns out to be."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

from gallery.messages.errors import GalleryError
from gallery.readers import size_limits
from gallery.readers.containers import json_text
from gallery.readers.containers.documents import rows_of_document
from gallery.readers.containers.opening import lines_of, size_of
from gallery.readers.fields.agents import is_bare_chat
from gallery.readers.source import Contents, Object, RawRow, Report, Unusable

JSON_LINES = "JSON Lines"

_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_END_OF_FILE_MARK = b"\x1a"


def read_json(stream: IO[bytes], report: Report, is_result: Callable[[Object], bool]) -> Contents:
    start = stream.tell()
    pieces = iter(lambda: stream.readline(size_limits.RECORD_BYTES), b"")
    whole_lines = list(map(_is_whole, islice(filter(bytes.strip, pieces), 4)))
    stream.seek(start)
    named_as_lines = bool({".jsonl", ".ndjson"} & {*map(str.lower, report.file.path.suffixes)})
    # It is JSON Lines if more follows a whole first line, or two whole lines follow a broken one.
    if len(whole_lines) > 1 and (whole_lines[0] or whole_lines[1:3] == [True, True]):
        return Contents(JSON_LINES, _read_lines(stream, report))
    if size_of(stream) > size_limits.DOCUMENT_BYTES:
        raise size_limits.too_large("This JSON document", size_limits.DOCUMENT_BYTES, report.path)
    try:
        values, lines = _read_document(stream.read(), report)
    except GalleryError:
        if not any(whole_lines) or not named_as_lines:
            raise
        stream.seek(start)
        return Contents(JSON_LINES, _read_lines(stream, report))
    if len(values) > 1:
        return Contents(JSON_LINES, (RawRow(lines.get(id(value)), value) for value in values))
    found = rows_of_document(values[0], report, is_result)
    if found.lone and named_as_lines:
        return Contents(JSON_LINES, iter([RawRow(lines.get(id(values[0]), 1), values[0])]))
    rows = (RawRow(lines.get(id(value)), value) for value in found.rows)
    return Contents("JSON", rows, found.header, found.lone)


def _is_whole(line: bytes) -> bool:
    text = line.decode("utf-8", "replace").strip()
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return False
    try:
        json_text.parse(text)
    except Unusable as problem:
        return problem.reason == json_text.TOO_DEEP
    return True


def _read_lines(stream: IO[bytes], report: Report) -> Iterator[RawRow]:
    for number, line in lines_of(stream, report):
        if line.isspace() or line == _END_OF_FILE_MARK:
            continue
        try:
            value = json_text.parse_record(line, report, number)
        except Unusable as problem:
            value = problem
        is_batch = type(value) is list and value and all(type(item) is dict for item in value)
        if is_batch and not is_bare_chat(value):
            yield from (RawRow(number, item) for item in value)
        else:
            yield RawRow(number, value)


def _read_document(data: bytes, report: Report) -> tuple[list[Any], dict[int, int]]:
    """The top-level values, and the line on which each possible record starts, by its `id`."""
    line, remedy = None, "Repair the file, or write it again."
    try:
        scanner = _Scanner(json_text.decode(data, report))
        values = scanner.values()
        for value in values:
            json_text.inspect(value)
    except json.JSONDecodeError as error:
        reason, line = f"{json_text.NOT_JSON} ({json_text.describe(error)})", error.lineno
    except RecursionError:
        reason = json_text.TOO_DEEP
    except ValueError:
        reason = f"{json_text.NOT_JSON} (a number has too many digits)"
    except Unusable as problem:
        reason = problem.reason
        remedy = "Save it as UTF-8." if reason == json_text.NOT_UTF8 else remedy
    else:
        return values, scanner.lines if scanner.line > 1 else {}
    raise GalleryError(f"This file cannot be read: {reason}.", remedy, report.path, line)


class _Scanner:
    """Walks the two outer levels by hand, because `json` does not say where a value was."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = self._counted_to = 0
        self.line = 1
        self.lines: dict[int, int] = {}

    def values(self) -> list[Any]:
        values = [self._value(0)]
        while self._next():
            values.append(self._value(0))
        return values

    def _next(self) -> str:
        space = _SPACE.match(self._text, self._at)
        self._at = space.end() if space else self._at
        return self._text[self._at : self._at + 1]

    def _take(self, mark: str) -> None:
        if self._next() != mark:
            raise json.JSONDecodeError(f"Expecting '{mark}'", self._text, self._at)
        self._at += 1

    def _value(self, depth: int) -> Any:
        opener = self._next()
        self.line += self._text.count("\n", self._counted_to, self._at)
        self._counted_to, line = self._at, self.line
        value: Any
        if opener == "[" and depth < 2:
            value = [self._value(2) for _ in self._items("[", "]")]
        elif opener == "{" and depth == 0:
            value = dict(self._member() for _ in self._items("{", "}"))
        else:
            value, self._at = json_text.DECODER.raw_decode(self._text, self._at)
        if opener == "{":
            self.lines[id(value)] = line
        return value

    def _items(self, opener: str, closer: str) -> Iterator[None]:
        self._take(opener)
        while self._next() != closer:
            yield
            if self._next() != closer:
                self._take(",")
        self._take(closer)

    def _member(self) -> tuple[str, Any]:
        if self._next() != '"':
            raise json.JSONDecodeError("Expecting a name in double quotes", self._text, self._at)
        key = self._value(2)
        self._take(":")
        return key, self._value(1)
