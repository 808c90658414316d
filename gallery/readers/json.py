"""Rows from JSON Lines or a JSON document, whichever the content turns out to be."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import IO, Any, NamedTuple

import orjson

from gallery.decoding import NAME_THE_ENCODING, CutCharacter, decoded
from gallery.messages import GalleryError, quoted
from gallery.model import roles
from gallery.readers import chats, limits
from gallery.readers.contents import is_parts
from gallery.readers.nesting import ARM_KEY, debates_by_question, rows_of_columns, with_chats_joined
from gallery.readers.opening import lines_of, size_of
from gallery.readers.source import Contents, NotResults, Object, RawRow, Report, Unusable
from gallery.readers.values import as_list, as_name, value_for

# JSON values, including what Python's `json` writes beyond the standard.

NOT_JSON = "it is not valid JSON"
TOO_DEEP = f"it is nested more than {limits.NESTING} levels deep"
_CUT_OFF = "it seems to be cut off"

DECODER = json.JSONDecoder(strict=False)
_LARGEST_EXACT = 2.0**63


def decode(data: bytes, report: Report, line: int = 1) -> str:
    """Bytes from `opened`, which are meant to be UTF-8 whatever the file's encoding."""
    return "".join(decoded([data], report.path, NAME_THE_ENCODING, line=line))


def parse(text: str) -> Any:
    try:
        return DECODER.decode(text.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise Unusable(NOT_JSON, describe(error)) from None
    except RecursionError:
        raise Unusable(TOO_DEEP) from None
    except ValueError:
        raise Unusable(NOT_JSON, "a number has too many digits") from None


def parse_record(data: bytes, report: Report, line: int = 1) -> Any:
    """orjson is several times as fast, but refuses NaN and rounds integers beyond 64 bits."""
    try:
        value = orjson.loads(data)
        if not inspect(value):
            return value
    except orjson.JSONDecodeError:
        pass
    value = parse(decode(data, report, line).rstrip(" \t\r\n\f\v"))
    inspect(value)
    return value


def inspect(value: Any, depth: int = 1) -> bool:
    """Refuse deep nesting, and say whether any number is large enough to have been rounded."""
    if not isinstance(value, dict | list):
        return False
    if depth > limits.NESTING:
        raise Unusable(TOO_DEEP)
    large = False
    for item in value.values() if isinstance(value, dict) else value:
        kind = type(item)
        if kind is float:
            large = large or abs(item) >= _LARGEST_EXACT
        elif kind is dict or kind is list:
            large = inspect(item, depth + 1) or large
    return large


def describe(error: json.JSONDecodeError) -> str:
    if error.msg.startswith("Unterminated") or not error.doc[error.pos :].strip():
        return _CUT_OFF
    return f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"


# Where the records are in a JSON document.

_PROBED = 32
_OF_ONE_EPISODE = ({"schema_version", "steps"}, {"trajectory", "history"}, {"task", "traces"})
_OF_ONE_PROBLEM = ("problem", "question", "problemid", "questionid", "uniqueid")


class Found(NamedTuple):
    rows: list[Any]
    header: Mapping[str, Any] = {}
    lone: bool = False


def rows_of_document(document: Any, report: Report, is_result: Callable[[Object], bool]) -> Found:
    if chats.is_bare_chat(document):
        return Found([document], lone=True)
    if not isinstance(document, dict):
        return Found(as_list(document))
    if {"format", "arms", "problems"} <= document.keys():
        raise NotResults("a gallery's own data.json")
    if any(keys <= document.keys() for keys in _OF_ONE_EPISODE) and is_result(document):
        return Found([document], lone=True)
    if debates := debates_by_question(document):
        report.remark("Each agent's replies are its turns. The prompts between them are not shown.")
        return Found(debates)
    if "completion" not in report.file.fields:
        document = with_chats_joined(document)
    rows = rows_of_columns(document, report.file.fields, is_document=True) or _of_pandas(document)
    return _in_object(document, report, is_result) if rows is None else Found(rows)


def _in_object(document: Object, report: Report, is_result: Callable[[Object], bool]) -> Found:
    def holds_results(items: list[Any]) -> bool:
        probed = items[:: len(items) // _PROBED + 1]
        return any(isinstance(item, dict) and is_result(item) for item in probed)

    for key, keyed in [(None, document), *document.items()]:
        if _lists_by_id(keyed):
            header = {name: value for name, value in document.items() if key and name != key}
            return Found([record for records in keyed.values() for record in records], header)
    if any(roles.normalised_key(key) in _OF_ONE_PROBLEM for key in document):
        return Found([document], lone=True)
    lists = {key: value for key, value in document.items() if _is_record_list(value)}
    results = {key: value for key, value in lists.items() if holds_results(value)}
    if results:
        return _from_lists(results, document, report)
    if len(lists) == 1 and not is_result(document):
        return _from_lists(lists, document, report)
    if deeper := _one_level_down(document, holds_results, report):
        return deeper
    for key, keyed in [(None, document), *document.items()]:
        if _is_keyed(keyed) and holds_results(_with_ids(keyed)):
            header = {name: value for name, value in document.items() if name != key}
            return Found(_with_ids(keyed), {} if key is None else header)
        if key is None and is_result(document):
            break
    return Found([document], lone=True)


def _one_level_down(
    document: Object, holds_results: Callable[[list[Any]], bool], report: Report
) -> Found | None:
    """Lists such as `data.items`, unless each holds the samples of one problem."""
    found = {
        (outer, key): items
        for outer, inner in document.items()
        if isinstance(inner, dict) and not isinstance(value_for("problem", inner), str)
        for key, items in inner.items()
        if _is_record_list(items)
        and (outer == key == "results" or _asks_several(items))
        and holds_results(items)
    }
    if len(found) == 1:
        [((outer, key), items)] = found.items()
        return _from_lists({key: items}, {**document, **document[outer]}, report)
    are_alike = len({key for _, key in found}) == 1
    lists = {path[0] if are_alike else ".".join(path): items for path, items in found.items()}
    return _from_lists(lists, document, report) if lists else None


def _asks_several(items: list[Any]) -> bool:
    records = (item for item in items if isinstance(item, dict))
    return len({str(value_for("problem", record)) for record in records}) > 1


def _is_record_list(value: Any) -> bool:
    if not isinstance(value, list) or chats.is_conversation(value) or is_parts(value):
        return False
    return any(isinstance(item, dict) for item in value) and not chats.is_bare_chat(value)


def _is_keyed(value: Any) -> bool:
    """An object from ids to records."""
    return isinstance(value, dict) and all(isinstance(item, dict) for item in value.values())


def _lists_by_id(value: Any) -> bool:
    """An object from each id to the samples that carry it, as EvalPlus writes."""
    if not isinstance(value, dict) or not value:
        return False
    return all(
        _is_record_list(items)
        and all(isinstance(item, dict) and as_name(value_for("id", item)) == key for item in items)
        for key, items in value.items()
    )


def _with_ids(keyed: Object) -> list[Object]:
    return [
        record if roles.keys_for("id", record) else {"id": key, **record}
        for key, record in keyed.items()
    ]


def _from_lists(lists: dict[str, list[Any]], document: Object, report: Report) -> Found:
    header = {key: value for key, value in document.items() if key not in lists}
    if len(lists) == 1:
        return Found(next(iter(lists.values())), header)
    report.warn_of_file(
        "files with several lists",
        f"This file holds several lists of results ({', '.join(map(quoted, lists))}). "
        "Each is read as an arm.",
        "If they are parts of one arm, give the file as ARM=PATH.",
    )
    for key, items in lists.items():
        for item in items:
            if isinstance(item, dict):
                item[ARM_KEY] = key
    return Found([item for items in lists.values() for item in items], header)


def _of_pandas(document: Object) -> list[Object] | None:
    """A table as pandas writes it: a list, or an object keyed by row number, for each column."""
    header, data = document.get("columns"), document.get("data")
    if isinstance(header, list) and isinstance(data, list):
        rows = [row for row in data if isinstance(row, list) and len(row) == len(header)]
        if len(rows) == len(data):
            return [dict(zip(map(str, header), row, strict=True)) for row in rows]
    if len(document) < 2 or not any(map(roles.is_completion, document)):
        return None
    first = next(iter(document.values()))
    columns = document.items()
    if all(isinstance(c, dict) and c.keys() == first.keys() for _, c in columns):
        if all(map(str.isdecimal, first)):
            return [{name: column[row] for name, column in columns} for row in first]
    elif all(
        isinstance(c, list) and len(c) == len(first) and not chats.is_conversation(c)
        for _, c in columns
    ):
        return [{name: column[row] for name, column in columns} for row in range(len(first))]
    return None


# A file as JSON Lines or as one document.

JSON_LINES = "JSON Lines"

_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_END_OF_FILE_MARK = b"\x1a"


def read_json(stream: IO[bytes], report: Report, is_result: Callable[[Object], bool]) -> Contents:
    start = stream.tell()
    pieces = iter(lambda: stream.readline(limits.RECORD_BYTES), b"")
    whole_lines = list(map(_is_whole, islice(filter(bytes.strip, pieces), 4)))
    stream.seek(start)
    named_as_lines = bool({".jsonl", ".ndjson"} & {*map(str.lower, report.file.path.suffixes)})
    # It is JSON Lines if more follows a whole first line, or two whole lines follow a broken one.
    if len(whole_lines) > 1 and (whole_lines[0] or whole_lines[1:3] == [True, True]):
        return Contents(JSON_LINES, _read_lines(stream, report))
    if size_of(stream) > limits.DOCUMENT_BYTES:
        raise limits.too_large("This JSON document", limits.DOCUMENT_BYTES, report.path)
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
        parse(text)
    except Unusable as problem:
        return problem.reason == TOO_DEEP
    return True


def _read_lines(stream: IO[bytes], report: Report) -> Iterator[RawRow]:
    for number, line in lines_of(stream, report):
        if line.isspace() or line == _END_OF_FILE_MARK:
            continue
        try:
            value = parse_record(line, report, number)
        except Unusable as problem:
            value = problem
        except CutCharacter:
            value = Unusable(NOT_JSON, _CUT_OFF)
        is_batch = type(value) is list and value and all(type(item) is dict for item in value)
        if is_batch and not chats.is_bare_chat(value):
            yield from (RawRow(number, item) for item in value)
        else:
            yield RawRow(number, value)


def _read_document(data: bytes, report: Report) -> tuple[list[Any], dict[int, int]]:
    """The top-level values, and the line on which each possible record starts, by its `id`."""
    line, remedy = None, "Repair the file, or write it again."
    try:
        scanner = _Scanner(decode(data, report))
        values = scanner.values()
        for value in values:
            inspect(value)
    except json.JSONDecodeError as error:
        reason, line = f"{NOT_JSON} ({describe(error)})", error.lineno
    except RecursionError:
        reason = TOO_DEEP
    except ValueError:
        reason = f"{NOT_JSON} (a number has too many digits)"
    except Unusable as problem:
        reason = problem.reason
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
            value, self._at = DECODER.raw_decode(self._text, self._at)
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
