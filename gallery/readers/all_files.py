"""All the inputs, file by file: which are read, which passed over, and which stop the build."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from gallery.messages import wording
from gallery.messages.errors import Diagnostic, GalleryError, one_line
from gallery.messages.notices import Notices, quoted
from gallery.model import Input
from gallery.readers import diagnosis
from gallery.readers.discovery import discover, has_data_suffix, may_hold_results
from gallery.readers.one_file import NOT_AN_OBJECT, read_records, read_statements
from gallery.readers.record import Record, Statement
from gallery.readers.source import Fields, NotResults, Source

_FORMATS_HINT = "Give JSON Lines, JSON, CSV, TSV, Parquet or an Inspect AI log of model outputs."


class Reading:
    """One pass over the inputs. Its lists are complete once `records` is exhausted."""

    def __init__(
        self,
        inputs: Sequence[Input],
        fields: Fields,
        problems: Path | None,
        skip: Callable[[Path], bool],
    ) -> None:
        self._inputs, self._fields, self._problems = inputs, fields, problems
        self._sources = discover(inputs, fields, problems, skip)
        self._lacking: list[Source] = []
        self._doubtful: list[Source] = []
        self._origins: set[tuple[str, str]] = set()
        self.used: list[Source] = []
        self.passed_over: list[tuple[Path, str]] = []
        self.notices = Notices()

    def records(self) -> Iterator[tuple[Source, Record]]:
        for source in self._sources:
            count = 0
            try:
                if not may_hold_results(source):
                    raise NotResults("not a kind of file that holds results")
                for record in read_records(source):
                    count += 1
                    yield source, record
            except NotResults as verdict:
                self._pass_over(source, verdict.reason, verdict.expected)
            except GalleryError:
                if count or source.named or has_data_suffix(source.path):
                    raise
                self._pass_over(source, "not readable as results")
            else:
                if count:
                    self._keep(source)
                else:
                    self._judge_empty(source)
        self._finish()

    def statements(self) -> list[Statement]:
        """The problems that `--problems` lists."""
        if self._problems is None:
            return []
        file = str(self._problems)
        if not self._problems.exists():
            raise GalleryError("There is no such file.", "Check the path after --problems.", file)
        source = Source(self._problems, self._fields)
        try:
            listed = list(read_statements(source))
        except NotResults as verdict:
            raise GalleryError(
                f"This is {verdict.reason}.", "Give a list of problems.", file
            ) from None
        listed = [s for s in listed if (s.id or s.text) and (s.text or s.expected or s.category)]
        if not listed:
            lines = ["The fields are:", *diagnosis.field_listing(source)]
            lines.append("Name them with --field id=PATH and --field problem=PATH.")
            raise GalleryError("No problems were found in this file.", "\n".join(lines), file)
        self.notices.absorb(source.notices)
        self._note_origins(source)
        return listed

    def _note_origins(self, source: Source) -> None:
        self._origins.update((role, path) for role in source.roles for path in source.roles[role])

    def _keep(self, source: Source) -> None:
        self.notices.absorb(source.notices)
        self._note_origins(source)
        # Only the first file's fields are ever listed, and a folder may hold thousands.
        source.head, source.header = source.head if not self.used else [], {}
        self.used.append(source)

    def _pass_over(self, source: Source, reason: str, expected: bool = True) -> None:
        if source.named and len(self._sources) == 1:
            raise GalleryError(f"This is {reason}.", _FORMATS_HINT, str(source.path))
        self.passed_over.append((source.path, reason))
        if source.named or (has_data_suffix(source.path) and not expected):
            warning = Diagnostic(f"Passed over: this is {reason}.", file=str(source.path))
            self.notices.add("files passed over", warning)

    def _judge_empty(self, source: Source) -> None:
        """A file gave no samples. Is that an error, or was it never meant to?"""
        if not source.named and not has_data_suffix(source.path):
            self._pass_over(source, "not readable as results")
        elif diagnosis.lacks_role(source):
            self._judge_roleless(source)
        elif source.head:
            self._keep(source)
        elif set(source.skips) - {NOT_AN_OBJECT} and source.container == "JSON Lines":
            raise _nothing_usable([source], source.notices)
        else:
            self._pass_over(source, "a file without records", expected=bool(source.skips))

    def _judge_roleless(self, source: Source) -> None:
        if (source.named and not source.lone) or diagnosis.seems_to_hold_results(source):
            self._lacking.append(source)
            return
        self._doubtful = self._doubtful or [source]
        reason = "a file without completions"
        if "problem" in source.roles and not source.lone:
            reason = "a list of problems without completions, which --problems can use"
        self.passed_over.append((source.path, reason))
        if spare := diagnosis.spare_field(source):
            cause = "Passed over: no field is known to hold the completion."
            remedy = f"If one does, name it, as in --field {shlex.quote(f'completion={spare}')}"
            self.notices.add("files passed over", Diagnostic(cause, remedy, str(source.path)))

    def _finish(self) -> None:
        lacking = self._lacking or ([] if self.used else self._doubtful)
        if lacking:
            raise diagnosis.missing_roles(lacking, self._inputs, self._fields, self._problems)
        for role, paths in self._fields.items():
            if self.used and paths and not any((role, path) in self._origins for path in paths):
                self._report_unmatched(role, paths[0])

    def _report_unmatched(self, role: str, path: str) -> None:
        first = self.used[0]
        close = get_close_matches(path, {key for record in first.head for key in record}, 1)
        cause = f"No record has the field {quoted(path)}, which was given for {role}."
        lines = [f"Did you mean {quoted(close[0])}?"] if close else []
        lines += [
            f"The fields of {one_line(str(first.path))} are:",
            *diagnosis.field_listing(first),
        ]
        if role in ("id", "completion"):
            raise GalleryError(cause, "\n".join(lines))
        self.notices.add("fields that match nothing", Diagnostic(cause, "\n".join(lines)))

    def no_samples(self) -> GalleryError:
        if self.used:
            return _nothing_usable(self.used, self.notices)
        lines = [f"{one_line(str(path))} is {reason}." for path, reason in self.passed_over[:5]]
        where = ", ".join(one_line(str(given.path)) for given in self._inputs)
        return GalleryError(
            f"No results were found in {where}.", "\n".join([*lines, _FORMATS_HINT])
        )


def _nothing_usable(sources: list[Source], notices: Notices) -> GalleryError:
    skipped = sum(source.skips.total() for source in sources)
    lines = [str(diagnostic).partition("\n")[0] for diagnostic in notices.folded()[:4]]
    cause = f"There is no usable record: {wording.count(skipped, 'record')} had to be skipped."
    return GalleryError(cause, "\n".join(lines) or _FORMATS_HINT, str(sources[0].path))
