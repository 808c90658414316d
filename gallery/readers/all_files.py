"""All the inputs, file by file: which are read, which passed over, and which stop the build."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from gallery.messages import wording
from gallery.messages.errors import GalleryError, one_line
from gallery.messages.notices import SHOWN, Notices, quoted
from gallery.model import Input
from gallery.readers import advice, diagnosis
from gallery.readers.containers.json_file import JSON_LINES
from gallery.readers.discovery import discover, may_be_copy, with_archives_unpacked
from gallery.readers.one_file import NOT_AN_OBJECT, first_record, open_source, read_records
from gallery.readers.record import Record, Statement
from gallery.readers.source import Fields, NotResults, Report, Source
from gallery.readers.statements import read_statements

_UNREAD = "files that look like results and were not read"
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
        self._files = discover(inputs, fields, problems, skip)
        self._lacking: list[Source] = []
        self._doubtful: list[Source] = []
        # Only this file's fields are ever listed, so the others' first records are let go.
        self._first_used: Source | None = None
        self._origins: set[tuple[str, str]] = set()
        self._used_paths: set[Path] = set()
        self.used: list[Report] = []
        self.passed_over: list[tuple[str, str]] = []
        self.notices = Notices()

    def records(self) -> Iterator[tuple[Report, Record]]:
        with tempfile.TemporaryDirectory(prefix="gallery-") as scratch:
            copies = []
            for file in with_archives_unpacked(self._files, Path(scratch)):
                if may_be_copy(file, self._used_paths):
                    copies.append(Report(file))
                else:
                    yield from self._records_of(Report(file))
            has_originals = bool(self.used or self._lacking)
            for report in copies:
                if has_originals and first_record(report.file):
                    reason = "a file of results that is named like a backup or a log"
                    self._pass_over(report, reason, False, "To read it, give it as ARM=PATH too.")
                else:
                    yield from self._records_of(report)
            self._finish()

    def _records_of(self, report: Report) -> Iterator[tuple[Report, Record]]:
        count = 0
        try:
            with open_source(report) as (source, objects):
                for record in read_records(source, objects):
                    count += 1
                    yield report, record
        except NotResults as verdict:
            self._pass_over(report, verdict.reason, verdict.expected)
        except GalleryError as error:
            if count or report.file.is_declared:
                raise
            cause = error.diagnostic.cause.rstrip(".")
            self._pass_over(report, f"not readable ({cause})", ".json" not in report.file.path.name)
        else:
            if count:
                self._keep(source)
            else:
                self._judge_empty(source)

    def statements(self) -> list[Statement]:
        """The problems that `--problems` lists."""
        if self._problems is None:
            return []
        listed, report = read_statements(self._problems, self._fields)
        self._absorb(report)
        return listed

    def _absorb(self, report: Report) -> None:
        self.notices.absorb(report.notices)
        self._origins.update((role, path) for role in report.roles for path in report.roles[role])

    def _keep(self, source: Source) -> None:
        self._absorb(source.report)
        self._first_used = self._first_used or source
        self._used_paths.add(source.file.path)
        self.used.append(source.report)

    def _pass_over(
        self, report: Report, reason: str, expected: bool = True, remedy: str = ""
    ) -> None:
        if report.file.named and len(self._files) == 1:
            raise GalleryError(f"This is {reason}.", _FORMATS_HINT, report.path)
        self.passed_over.append((report.path, reason))
        if report.file.named or not expected:
            cause = f"Passed over: this is {reason}."
            self.notices.add("files passed over", cause, remedy, report.path)

    def _judge_empty(self, source: Source) -> None:
        """Decide whether a file that gave no samples is an error or is passed over."""
        report, is_declared = source.report, source.file.is_declared
        if diagnosis.lacks_role(source):
            self._judge_roleless(source)
        elif source.head:
            self._keep(source)
        elif is_declared and set(report.skips) - {NOT_AN_OBJECT} and report.container == JSON_LINES:
            raise _nothing_usable([report], report.notices)
        elif lost := report.skips.total() - report.skips[NOT_AN_OBJECT]:
            reason = f"a file of {wording.count(lost, 'record')}, none of which can be read"
            remedy = "\n".join(map(str, report.notices.folded()[:1]))
            self._pass_over(report, reason, not is_declared, remedy)
        else:
            self._pass_over(report, "a file without records", bool(report.skips) or not is_declared)

    def _judge_roleless(self, source: Source) -> None:
        report, seems_to = source.report, diagnosis.seems_to_hold_results(source)
        if (source.file.named and not source.lone) or (seems_to and source.file.is_declared):
            self._lacking.append(source)
            return
        if seems_to or source.file.is_declared:
            self._doubtful = self._doubtful or [source]
        reason = "a file without completions"
        if "problem" in report.roles and not source.lone:
            reason = "a list of problems without completions, which --problems can use"
        self.passed_over.append((report.path, reason))
        if seems_to or diagnosis.might_hold_results(source):
            # Only the first few warnings of a kind are shown, and advice takes a second reading.
            remedy = advice.for_one_file(source) if self.notices.counts[_UNREAD] < SHOWN else ""
            cause = "Passed over: it looks like results, but a field that is needed is not known."
            self.notices.add(_UNREAD, cause, remedy, report.path)

    def _finish(self) -> None:
        lacking = self._lacking or ([] if self.used else self._doubtful)
        if lacking:
            raise advice.missing_roles(lacking, self._inputs, self._fields, self._problems)
        for role, paths in self._fields.items():
            if self._first_used and paths and self._origins.isdisjoint((role, p) for p in paths):
                self._report_unmatched(self._first_used, role, paths[0])

    def _report_unmatched(self, first: Source, role: str, path: str) -> None:
        close = get_close_matches(path, {key for record in first.head for key in record}, 1)
        cause = f"No record has the field {quoted(path)}, which was given for {role}."
        lines = [f"Did you mean {quoted(close[0])}?"] if close else []
        lines += [
            f"The fields of {one_line(first.report.path)} are:",
            *diagnosis.field_listing(first),
        ]
        if role in ("id", "completion"):
            raise GalleryError(cause, "\n".join(lines))
        self.notices.add("fields that match nothing", cause, "\n".join(lines))

    def no_samples(self) -> GalleryError:
        if (first := self._first_used) and diagnosis.has_other_output(first):
            return advice.missing_roles([first], self._inputs, self._fields, self._problems)
        if self.used:
            return _nothing_usable(self.used, self.notices)
        lines = [f"{one_line(path)} is {reason}." for path, reason in self.passed_over[:5]]
        where = ", ".join(one_line(str(given.path)) for given in self._inputs)
        return GalleryError(
            f"No results were found in {where}.", "\n".join([*lines, _FORMATS_HINT])
        )


def _nothing_usable(reports: list[Report], notices: Notices) -> GalleryError:
    skipped = sum(report.skips.total() for report in reports)
    lines = [str(diagnostic).partition("\n")[0] for diagnostic in notices.folded()[:4]]
    cause = f"There is no usable record: {wording.count(skipped, 'record')} had to be skipped."
    return GalleryError(cause, "\n".join(lines) or _FORMATS_HINT, reports[0].path)
