"""Warn of the verdicts and notes in gallery.toml that match nothing."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from gallery.curation.overrides import override_fault
from gallery.curation.pins import Fault, Pin
from gallery.messages.errors import Diagnostic, Warn, one_line, suggest
from gallery.model import Override
from gallery.model.options import Options
from gallery.model.rows import ProblemRow

_MOST_SHOWN = 10


class _Unmatched(NamedTuple):
    pin: Pin
    line: int | None
    fault: Fault | None
    """None for an unknown problem. The search for a near name is slow, and few are shown."""


def report_unmatched(options: Options, rows: Sequence[ProblemRow], warn: Warn) -> None:
    by_id, file = {row.id: row for row in rows}, str(options.config)
    for kind, found in (("verdicts", _verdicts(options, by_id)), ("notes", _notes(options, by_id))):
        for pin, line, fault in islice(found, _MOST_SHOWN):
            fault = fault or Fault("matches no problem.", suggest(pin.problem, by_id))
            warn(Diagnostic(f"{_name(pin)} {fault.cause}", fault.remedy, file, line))
        if rest := sum(1 for _ in found):
            cause = f"{rest:,} more of the [[{kind}]] blocks have such a fault."
            warn(Diagnostic(cause, "Check that this configuration belongs to this input.", file))


def _name(pin: Pin) -> str:
    arm = f" for '{one_line(pin.arm)}'" if pin.arm else ""
    kind = "verdict" if isinstance(pin, Override) else "note"
    return f"The {kind}{arm} on '{one_line(pin.problem)}'"


def _verdicts(options: Options, rows: Mapping[str, ProblemRow]) -> Iterator[_Unmatched]:
    seen: set[tuple[str, str, int]] = set()
    for override, line in options.verdicts.items():
        if override.problem not in rows:
            yield _Unmatched(override, line, None)
        elif fault := override_fault(override, rows[override.problem], seen):
            yield _Unmatched(override, line, fault)


def _notes(options: Options, rows: Mapping[str, ProblemRow]) -> Iterator[_Unmatched]:
    places = {id: iter(row.notes) for id, row in rows.items() if row.notes}
    for note, line in options.notes.items():
        if note.problem not in rows:
            yield _Unmatched(note, line, None)
        elif (place := next(places[note.problem])).fault:
            yield _Unmatched(note, line, Fault(place.fault, place.remedy))
