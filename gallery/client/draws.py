"""What an arm's file holds already, and so which samples are still to be drawn."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

from gallery.client.arms import SampledArm
from gallery.messages.errors import GalleryError, Warn, one_line
from gallery.model.side_files import digest
from gallery.pipeline.journal import read_lines
from gallery.readers.fields.coerce import as_count, as_name, is_cut_off
from gallery.readers.record import Statement

Problems = Mapping[str, Statement]


class Draw(NamedTuple):
    problem: str
    number: int
    redraw_of: int | None = None


class _Drawn(NamedTuple):
    number: int
    is_first: bool
    redraw_of: int | None
    cut_off: bool
    limit: int


class Holdings:
    def __init__(self, path: Path, arm: SampledArm, problems: Problems, warn: Warn) -> None:
        self._arm, self._problems = arm, problems
        self._drawn: defaultdict[str, list[_Drawn]] = defaultdict(list)
        self._settings: dict[str, Any] = {}
        self._questions: dict[str, tuple[str, str | None]] = {}
        self.served: str | None = None
        """What the server called the model when it last answered."""
        for line, record in read_lines(path, warn) if path.exists() else ():
            problem, number = as_name(record.get("id")), as_count(record.get("sample"))
            if problem is None or number is None or record.get("arm", arm.name) != arm.name:
                cause = f"This is not a numbered sample of the arm '{one_line(arm.name)}'."
                raise GalleryError(cause, "Choose another folder or arm name.", str(path), line)
            self._add(problem, number, record)

    def _add(self, problem: str, number: int, record: Mapping[str, Any]) -> None:
        limit, tokens = as_count(record.get("max_tokens")) or 0, as_count(record.get("tokens"))
        cut_off = is_cut_off(record.get("finish_reason")) or 0 < limit <= (tokens or 0)
        is_first = not record.get("resampled")
        drawn = _Drawn(number, is_first, as_count(record.get("redraw_of")), cut_off, limit)
        self._drawn[problem].append(drawn)
        self._questions[problem] = digest(record.get("problem")), as_name(record.get("expected"))
        if isinstance(settings := record.get("settings"), dict):
            self.served = as_name(record.get("model"))
        else:
            settings = {key: record[key] for key in self._arm.settings if key in record}
        if is_first:
            self._settings = settings

    def changed_settings(self, ignored: str | None) -> Iterator[str]:
        """How the settings differ from those of the latest first draw."""
        for name, now in self._arm.settings.items():
            if name != ignored and (before := self._settings.get(name, now)) != now:
                was, is_now = (one_line(json.dumps(value), 80) for value in (before, now))
                is_template = name == "template_digest"
                yield "the template" if is_template else f"{name} (was {was}, now {is_now})"

    def reworded(self) -> list[str]:
        return [
            id
            for id, (text, _) in self._questions.items()
            if id in self._problems and text not in (digest(self._problems[id].text), digest(None))
        ]

    def with_new_answers(self) -> list[str]:
        return [
            id
            for id, (_, expected) in self._questions.items()
            if id in self._problems and expected != self._problems[id].expected
        ]

    def missing(self, samples: int) -> list[Draw]:
        """Only first draws count. Each problem gets one sample before any gets a second."""
        draws = []
        for problem in self._problems:
            taken = {drawn.number for drawn in self._drawn[problem]}
            free = (number for number in count() if number not in taken)
            wanted = max(0, samples - len(self._firsts(problem)))
            draws += [Draw(problem, number) for number in islice(free, wanted)]
        return sorted(draws, key=lambda draw: draw.number)

    def cut_off(self, samples: int) -> list[Draw]:
        """One further sample for each cut-off first draw, unless it has had one at this limit."""
        # The low numbers are kept for first draws, even those that are still missing.
        reserved = max(samples, *(len(self._firsts(problem)) for problem in self._problems))
        draws = []
        for problem in self._problems:
            own = self._drawn[problem]
            settled = {
                drawn.redraw_of
                for drawn in own
                if not drawn.cut_off or drawn.limit >= self._arm.max_tokens
            }
            numbers = count(max([reserved, *(drawn.number + 1 for drawn in own)]))
            firsts = {drawn.number for drawn in own if drawn.is_first and drawn.cut_off}
            draws += [Draw(problem, next(numbers), first) for first in sorted(firsts - settled)]
        return draws

    @property
    def limit(self) -> int:
        """That of the latest first draw, or 0 if it is unknown."""
        return as_count(self._settings.get("max_tokens")) or 0

    def _firsts(self, problem: str) -> set[int]:
        return {drawn.number for drawn in self._drawn[problem] if drawn.is_first}
