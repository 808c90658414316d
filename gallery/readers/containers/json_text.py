"""JSON values, including what Python's `json` writes beyond the standard."""

import json
from typing import Any

import orjson

from gallery.model import utf8
from gallery.readers import size_limits
from gallery.readers.source import Report, Unusable

NOT_JSON = "it is not valid JSON"
TOO_DEEP = f"it is nested more than {size_limits.NESTING} levels deep"
NOT_UTF8 = "it is not UTF-8 text"

DECODER = json.JSONDecoder(strict=False)
_LARGEST_EXACT = 2.0**63


def decode(data: bytes, report: Report, line: int | None = None) -> str:
    try:
        text, is_windows = utf8.decode(data)
    except UnicodeError:
        raise Unusable(NOT_UTF8) from None
    if is_windows and utf8.WINDOWS_TEXT not in report.remarks:
        report.remark(utf8.WINDOWS_TEXT)
        kind = "files read as Windows-1252"
        report.notices.add(kind, utf8.WINDOWS_TEXT, utf8.WINDOWS_REMEDY, report.path, line)
    return text


def parse(text: str) -> Any:
    try:
        return DECODER.decode(text.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        raise Unusable(NOT_JSON, describe(error)) from None
    except RecursionError:
        raise Unusable(TOO_DEEP) from None
    except ValueError:
        raise Unusable(NOT_JSON, "a number has too many digits") from None


def parse_record(data: bytes, report: Report, line: int | None = None) -> Any:
    """orjson is several times as fast, but refuses NaN and rounds integers beyond 64 bits."""
    try:
        value = orjson.loads(data)
        if not inspect(value):
            return value
    except orjson.JSONDecodeError:
        pass
    value = parse(decode(data.rstrip(), report, line))
    inspect(value)
    return value


def inspect(value: Any, depth: int = 1) -> bool:
    """Refuse deep nesting, and say whether any number is large enough to have been rounded."""
    if not isinstance(value, dict | list):
        return False
    if depth > size_limits.NESTING:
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
        return "it seems to be cut off"
    return f"{error.msg.removesuffix(' at').lower()} at column {error.colno}"
