"""What readers share: a file being read, its rows, and the records drawn from them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gallery.inputs import as_given
from gallery.messages import GalleryError, Notices
from gallery.model.options import named_field
from gallery.model.samples import FileReport

Object = dict[str, Any]
Fields = Mapping[str, Sequence[str]]
Draft = dict[str, Any]
"""Values by role, as the file gave them.

A draft may also hold `scores` and `shown`, and what only a tool's format knows: `verdicts`,
`label`, `withheld`, `stem`, `folder`, `task`, `grade_name` and `code`. A chat adds `conversation`,
`is_chat`, `system` and `opening`.
"""

DATA_SUFFIX = re.compile(
    r"\.(jsonl?|ndjson|[ct]sv|parquet|eval|xls[xmb]?|ods)(\.(gz|zst|xz|bz2))?$", re.IGNORECASE
)
# The `.5-7b` of `qwen2.5-7b` is no suffix.
_OTHER_SUFFIX = re.compile(r"\.([a-z]+|bz2)$", re.IGNORECASE)


def stem_of(path: Path) -> str:
    suffix = DATA_SUFFIX if DATA_SUFFIX.search(path.name) else _OTHER_SUFFIX
    return suffix.sub("", path.name)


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

    def __init__(self, reason: str, *, expected: bool = True, remedy: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.expected = expected
        self.remedy = remedy


class RawRow(NamedTuple):
    """One line, array item or table row. If it cannot be parsed, `value` is an `Unusable`."""

    line: int | None
    value: Any


class InputFile(NamedTuple):
    path: Path
    fields: Fields
    stem: str = ""
    """The file's name without its suffixes."""
    arm: str | None = None
    """The name that `ARM=PATH` gave."""
    named: bool = True
    """The user named this file, as opposed to its folder."""
    encoding: str = "utf-8"
    """What the text is in, unless a byte order mark says otherwise."""
    root: Path | None = None
    """The input folder that it lies in, if one was given. No image is read from outside it."""

    @property
    def given_paths(self) -> set[str]:
        """Every path that `--field` names, whatever its role."""
        return self._paths_of("field")

    @property
    def score_paths(self) -> set[str]:
        return self._paths_of("score")

    def _paths_of(self, flag: str) -> set[str]:
        own = (paths for key, paths in self.fields.items() if named_field(key)[0] == flag)
        return {path for paths in own for path in paths}

    @property
    def is_declared(self) -> bool:
        """The user or the file's name says that it is data, so a fault in it is an error."""
        return self.named or DATA_SUFFIX.search(self.path.name) is not None


class Contents(NamedTuple):
    """What a container found in a file."""

    container: str
    rows: Iterator[RawRow]
    header: Mapping[str, Any] = {}
    """What the file says outside its records."""
    lone: bool = False
    """The whole file is one record."""


class Place(NamedTuple):
    """Where a record is: its line if it has one, and its row counted from 0."""

    line: int | None = None
    position: int = 0
    lone: bool = False


class Report(FileReport):
    """Collects what the user is told about one file, in warnings and by `gallery check`."""

    def __init__(self, file: InputFile) -> None:
        super().__init__(str(as_given(file.path)))
        self.file, self.notices, self.place = file, Notices(), Place()
        self.taken: set[str] = set()
        """Every path that was read, whether for a role or for a detail such as the temperature."""
        self.unread: dict[str, None] = {}
        """The paths of texts that were not read, inside fields that were."""
        self.refusals: dict[str, GalleryError] = {}
        """By role, a choice between fields that nothing settles. A mere look at a file goes on."""

    def use(self, role: str, origin: str) -> None:
        origins = self.roles.setdefault(role, [])
        if origin not in origins:
            origins.append(origin)

    def remark(self, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)

    def warn(self, kind: str, cause: str, remedy: str = "") -> None:
        """Warn about the record being read, which is at `place`."""
        if self.place.line is None and not self.place.lone:
            cause = f"Record {self.place.position + 1}: {cause}"
        self.notices.add(kind, cause, remedy, self.path, self.place.line)

    def warn_of_file(self, kind: str, cause: str, remedy: str = "") -> None:
        self.notices.add(kind, cause, remedy, self.path)

    def refuse(self, role: str, cause: str, remedy: str) -> None:
        self.refusals.setdefault(role, GalleryError(cause, remedy, self.path, self.place.line))

    def skip(self, problem: Unusable) -> None:
        self.skips[problem.reason] += 1
        detail = f" ({problem.detail.rstrip('.')})" if problem.detail else ""
        cause = f"Skipped a record because {problem.reason}{detail}."
        self.warn(f"records skipped because {problem.reason}", cause)


class Source(NamedTuple):
    """An open file, as a format sees it."""

    report: Report
    head: list[Object]
    """The first records, from which the format and the meaning of fields are judged."""
    header: Mapping[str, Any] = {}
    lone: bool = False

    @property
    def file(self) -> InputFile:
        return self.report.file


Translate = Callable[[Object], Iterable[Draft]]


class Format(NamedTuple):
    """One tool's layout of a record, whatever kind of file holds it."""

    name: str
    recognises: Callable[[Object], bool]
    translator: Callable[[Source], Translate]
    """Called once for each file."""
    origins: Mapping[str, str]
    """Where the layout keeps each role, for `gallery check`."""
    reads: str
    """The keys of a record that it reads, between spaces. `gallery check` lists the others."""
