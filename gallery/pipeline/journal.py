"""Read the files that commands append to, one JSON object to a line."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gallery.messages.errors import Diagnostic, GalleryError, Warn
from gallery.model.side_files import FORMAT, JUDGE_VERDICTS, Judgement, Method, Spread, Trial

Entry = Trial | Judgement | Method | Spread
KINDS: Mapping[str, Any] = {
    "trial": Trial,
    "judgement": Judgement,
    "method": Method,
    "spread": Spread,
}


class Line(NamedTuple):
    number: int
    values: dict[str, Any]


def read_lines(path: Path, warn: Warn) -> Iterator[Line]:
    """A last line that a kill has cut off is left out. Any other damage is an error."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if (values := _object(line)) is not None:
                yield Line(number, values)
            elif is_cut_off(line):
                cause = "The last line is cut off, and is left out."
                warn(Diagnostic(cause, "Run the command that wrote it again.", str(path), number))
            elif line.strip():
                raise _damaged(path, number, "it is not a JSON object")


def is_cut_off(line: bytes) -> bool:
    return line.startswith(b"{") and not line.endswith(b"\n") and _object(line) is None


def read_entries(path: Path, warn: Warn) -> Iterator[Entry]:
    """The lines of a side file. Each states its format, so that files can be joined end to end."""
    for number, values in read_lines(path, warn):
        if isinstance(version := values.get("format"), int) and version > FORMAT:
            cause = f"This is format {version}, and this version of gallery reads format {FORMAT}."
            raise GalleryError(cause, "Install a newer version.", str(path), number)
        kind = KINDS.get(str(values.get("kind")))
        if kind is None or version != FORMAT:
            raise _damaged(path, number, "it does not state its format and kind")
        for name, wanted in kind.__annotations__.items():
            if name not in values or not isinstance(values[name], wanted):
                raise _damaged(path, number, f"'{name}' is missing or has the wrong type")
        entry = kind._make(values[name] for name in kind._fields)
        if not _is_possible(entry):
            raise _damaged(path, number, "it holds an impossible value")
        yield entry


def _is_possible(entry: Entry) -> bool:
    if isinstance(entry, Trial):
        return 0 <= entry.agreed <= entry.samples
    if isinstance(entry, Spread):
        return 0 <= (entry.dispersion or 0) <= 2 and 0 <= entry.read <= entry.characters
    return isinstance(entry, Method) or entry.verdict in JUDGE_VERDICTS


def _object(line: bytes) -> dict[str, Any] | None:
    try:
        values = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return values if isinstance(values, dict) else None


def _damaged(path: Path, number: int, fault: str) -> GalleryError:
    remedy = "Repair or delete the line, and run the command that wrote the file again."
    return GalleryError(f"This line is damaged: {fault}.", remedy, str(path), number)
