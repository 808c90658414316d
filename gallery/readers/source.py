"""What readers share: a file being read, its rows, and the records drawn from them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gallery.messages.errors import Diagnostic
from gallery.messages.notices import Notices

Object = dict[str, Any]
Fields = Mapping[str, Sequence[str]]
Draft = dict[str, Any]
"""Values by role, as the file gave them. `record.py` says what else a draft may hold."""


class Unusable(Exception):
    """A record to skip. `reason` is a clause that like records share; `detail` is this one's."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class NotResults(Exception):
    """The file holds no samples. `reason` is a phrase such as "an empty file".

    It is `expected` if a run's folder may well hold such a file, so that no warning is due.
    """

    def __init__(self, reason: str, *, expected: bool = True) -> None:
        super().__init__(reason)
        self.reason = reason
        self.expected = expected


class RawRow(NamedTuple):
    """One line, array item or table row. One that cannot be parsed still takes its position."""

    line: int | None
    value: Any


@dataclass(slots=True)
class Source:
    """One input file, and all that was learnt while reading it."""

    path: Path
    fields: Fields
    arm: str | None = None
    """The name that `ARM=PATH` gave."""
    named: bool = True
    """The user named this file, as opposed to its folder."""
    container: str = ""
    layouts: set[str] = field(default_factory=set)
    """The tool's format, or the shapes that the records turned out to have."""
    header: Object = field(default_factory=dict)
    """What the file says outside its records."""
    head: list[Object] = field(default_factory=list)
    """The first records, from which the format and the meaning of fields are judged."""
    lone: bool = False
    """The whole file is one record."""
    stem: str = ""
    """Names the arm where nothing else does. If empty, the folder does."""
    roles: dict[str, list[str]] = field(default_factory=dict)
    """The fields that filled each role."""
    remarks: list[str] = field(default_factory=list)
    skips: Counter[str] = field(default_factory=Counter)
    notices: Notices = field(default_factory=Notices)
    line: int | None = None
    position: int = 0
    """Where reading has got to: the line if there is one, and the row counted from 0."""

    def use(self, role: str, origin: str) -> None:
        origins = self.roles.setdefault(role, [])
        if origin not in origins:
            origins.append(origin)

    def remark(self, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)

    def warn(self, kind: str, cause: str, remedy: str = "") -> None:
        """Warn about the record being read."""
        if self.line is None and not self.lone:
            cause = f"Record {self.position + 1}: {cause}"
        self.notices.add(kind, Diagnostic(cause, remedy, str(self.path), self.line))

    def warn_of_file(self, kind: str, cause: str, remedy: str = "") -> None:
        self.notices.add(kind, Diagnostic(cause, remedy, str(self.path)))

    def skip(self, problem: Unusable) -> None:
        self.skips[problem.reason] += 1
        detail = f" ({problem.detail.rstrip('.')})" if problem.detail else ""
        cause = f"Skipped a record because {problem.reason}{detail}."
        self.warn(f"records skipped because {problem.reason}", cause)


Translate = Callable[[Object], Iterable[Draft]]


class Format(NamedTuple):
    """One tool's layout of a record, whatever kind of file holds it."""

    name: str
    recognises: Callable[[Object], bool]
    translator: Callable[[Source], Translate]
    """Called once for each file."""
    origins: Mapping[str, str]
    """Where the layout keeps each role, for `gallery check`."""
