"""All the inputs, file by file: which are read, which passed over, and which stop the build."""

import filecmp
import json
import os
import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path

from gallery import messages
from gallery.decoding import Undecodable
from gallery.messages import SHOWN, GalleryError, Notices, one_line, quoted
from gallery.model import sidecars
from gallery.model.samples import Input
from gallery.readers import advice, limits
from gallery.readers.json import JSON_LINES
from gallery.readers.one_file import (
    HEAD_ROWS,
    NOT_AN_OBJECT,
    first_record,
    open_source,
    read_listed,
    read_records,
)
from gallery.readers.opening import result_members, unpacked
from gallery.readers.record import Record
from gallery.readers.source import (
    DATA_SUFFIX,
    Fields,
    InputFile,
    NotResults,
    Report,
    Source,
    stem_of,
)
from gallery.readers.statement import Statement
from gallery.readers.unused import field_listing

# The files that the inputs stand for.

Skip = Callable[[Path], bool]

_MANIFEST = ".gallery-manifest.json"
_OWN_FILES = ("gallery.toml", *sidecars.NAMES)
# A checkpoint's vocabulary has every word as a key, `question` and `response` among them.
_IGNORED_FILE = re.compile(
    r"~\$|.*\.html?$|(vocab|tokenizer)\.json$|(readme|licen[cs]e|copying|notice|cname)(\.md|\.txt|\.rst)?$",
    re.IGNORECASE,
)
_COPY = re.compile(r"~$|\.(bak|backup|orig|old|save|te?mp|log)[\d._-]*$", re.IGNORECASE)


def discover(
    inputs: Sequence[Input], fields: Fields, encoding: str, problems: Path | None, skip: Skip
) -> list[InputFile]:
    """Each file once for each arm name given to it, in the order of the inputs."""
    problems_file = problems.resolve() if problems else None
    found: dict[Path, list[InputFile]] = {}
    for given in inputs:
        if not given.path.exists():
            cause = "There is no such file or folder."
            raise GalleryError(cause, "Check the path.", str(given.path))
        named = not given.path.is_dir()
        for path in [given.path] if named else walk(given.path, skip):
            real = path.resolve()
            if (named or real != problems_file) and path.name not in _OWN_FILES:
                file = InputFile(path, fields, stem_of(path), given.arm, named, encoding=encoding)
                file = file if named else file._replace(root=given.path)
                _add(found.setdefault(real, []), file)
    return [file for files in found.values() for file in files]


def may_be_copy(file: InputFile, used: Container[Path]) -> bool:
    """Whether it is named as a backup or a log, or after a file that was read."""
    if file.is_declared:
        return False
    name = file.path.name
    originals = (file.path.with_name(name[:end]) for end in range(2, len(name)))
    return bool(_COPY.search(name)) or any(
        path in used and DATA_SUFFIX.search(path.name) for path in originals
    )


def repeats_episodes(file: InputFile, used: Container[Path]) -> bool:
    """prime-rl writes the episodes that it trained on a second time, beside all of them."""
    folder = file.path.parent
    is_subset = (folder.name, file.stem) == ("effective", "traces") and not file.named
    return is_subset and folder.with_name("all") / file.path.name in used


def with_archives_unpacked(
    files: list[InputFile], skip: Skip, depth: int = 0
) -> Iterator[InputFile]:
    """A ZIP of result files is read as the folder that it unpacks to."""
    read = {(file.path, file.arm) for file in files}
    for file in files:
        if depth == limits.ARCHIVES_DEEP or not (folder := unpacked(file.path)):
            yield file
            continue
        members = []
        for path in walk(folder, skip):
            inside = path.relative_to(folder)
            # An archive often lies beside what was unpacked from it.
            copies = (file.path.parent / above / inside for above in ("", file.stem))
            is_copy = any((c, file.arm) in read and filecmp.cmp(path, c, False) for c in copies)
            if not is_copy and path.name not in _OWN_FILES:
                members.append(file._replace(path=path, stem=stem_of(path), named=False))
        yield from with_archives_unpacked(members, skip, depth + 1)


def _add(earlier: list[InputFile], file: InputFile) -> None:
    for index, other in enumerate(earlier):
        if file.arm in (None, other.arm) or other.arm is None:
            earlier[index] = other._replace(
                arm=other.arm or file.arm, named=other.named or file.named
            )
            return
    earlier.append(file)


def walk(top: Path, skip: Skip) -> Iterator[Path]:
    """In sorted order, without hidden entries, built galleries and files that are never data."""
    visited: set[Path] = set()
    built: set[str] = set()

    def files_in(folder: Path) -> Iterator[Path]:
        if (real := folder.resolve()) in visited:
            return
        visited.add(real)
        built.update(_built(folder))
        for entry in _entries(folder):
            if entry.name.startswith(".") or entry.path in built or skip(path := Path(entry.path)):
                continue
            if path.is_dir():
                yield from files_in(path)
            elif not _IGNORED_FILE.match(entry.name) and (
                path.is_file() or (entry.is_symlink() and DATA_SUFFIX.search(entry.name))
            ):
                yield path

    return files_in(top)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        cause = f"This folder cannot be read: {error.strerror}."
        raise GalleryError(cause, "Check its permissions.", str(folder)) from None


def _built(folder: Path) -> set[str]:
    """What a gallery built into this folder wrote there, spelt as `scandir` will spell it.

    A problem's own folder, such as `raw/a`, stands for its files. The user may share `raw` itself.
    """
    try:
        files = json.loads((folder / _MANIFEST).read_bytes())["files"]
        tops = {"/".join(name.split("/", 2)[:2]).replace("/", os.sep) for name in files}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return set()
    # `scandir` starts the entries of "." with "./", and `Path` drops that from those below.
    inside = "" if folder == Path() else f"{folder}{os.sep}"
    return {inside + name if os.sep in name else f"{folder}{os.sep}{name}" for name in tops}


# Reading them all.

_UNREAD = "files that look like results and were not read"
_FORMATS_HINT = "Give JSON Lines, JSON, CSV, TSV, Parquet, a workbook or an Inspect AI log."


class Reading:
    """One pass over the inputs. Its lists are complete once `records` is exhausted."""

    def __init__(
        self,
        inputs: Sequence[Input],
        fields: Fields,
        encoding: str,
        problems: Path | None,
        skip: Skip,
    ) -> None:
        self._inputs, self._problems, self._skip = inputs, problems, skip
        self._fields, self._encoding = fields, encoding
        self._files = discover(inputs, fields, encoding, problems, skip)
        self._lacking: list[Source] = []
        self._doubtful: list[Source] = []
        # Only this file's fields are ever listed, so the others' first records are let go.
        self._first_used: Source | None = None
        self._origins: set[tuple[str, str]] = set()
        self._used_paths: set[Path] = set()
        self._remedy = ""
        self.used: list[Report] = []
        self.passed_over: list[tuple[str, str]] = []
        self.notices = Notices()

    def records(self) -> Iterator[tuple[Report, Record]]:
        copies = []
        for file in with_archives_unpacked(self._files, self._is_left_out):
            if may_be_copy(file, self._used_paths):
                copies.append(Report(file))
            elif repeats_episodes(file, self._used_paths):
                self._pass_over(Report(file), "a part of the episodes in the folder `all`")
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

    def _is_left_out(self, path: Path) -> bool:
        return path == self._problems or self._skip(path)

    def _records_of(self, report: Report) -> Iterator[tuple[Report, Record]]:
        count = 0
        try:
            with open_source(report) as (source, objects):
                for record in read_records(source, objects):
                    count += 1
                    yield report, record
        except NotResults as verdict:
            self._pass_over(report, verdict.reason, verdict.expected, verdict.remedy)
        except GalleryError as error:
            if count or report.file.is_declared or isinstance(error, limits.TooLarge):
                raise
            cause = error.diagnostic.cause.rstrip(".")
            is_text = isinstance(error, Undecodable)
            expected = not is_text and ".json" not in report.file.path.name
            reason = "not readable as text" if is_text else f"not readable ({cause})"
            self._pass_over(report, reason, expected, str(error) if is_text else "")
        else:
            if count:
                self._keep(source)
            else:
                self._judge_empty(source)

    def statements(self) -> list[Statement]:
        """The problems that `--problems` lists."""
        if self._problems is None:
            return []
        listed, report = read_listed(
            self._problems, self._fields, self._encoding, keep_records=False
        )
        self._absorb(report)
        return [row.statement for row in listed]

    def _absorb(self, report: Report) -> None:
        self.notices.absorb(report.notices)
        self._origins.update((role, path) for role in report.roles for path in report.roles[role])

    def _keep(self, source: Source) -> None:
        for refusal in source.report.refusals.values():
            raise refusal
        self._absorb(source.report)
        self._first_used = self._first_used or source
        self._used_paths.add(source.file.path)
        self.used.append(source.report)

    def _pass_over(
        self, report: Report, reason: str, expected: bool = True, remedy: str = ""
    ) -> None:
        if report.file.named and len(self._files) == 1:
            raise GalleryError(f"This is {reason}.", remedy or _FORMATS_HINT, report.path)
        self.passed_over.append((report.path, reason))
        if report.file.named or not expected:
            self._remedy = self._remedy or remedy
            cause = f"Passed over: this is {reason}."
            self.notices.add("files passed over", cause, remedy, report.path)

    def _judge_empty(self, source: Source) -> None:
        """Decide whether a file that gave no samples is an error or is passed over."""
        report, is_declared = source.report, source.file.is_declared
        if advice.lacks_role(source):
            self._judge_roleless(source)
        elif source.head:
            self._keep(source)
        elif is_declared and set(report.skips) - {NOT_AN_OBJECT} and report.container == JSON_LINES:
            raise _nothing_usable([report], report.notices)
        elif lost := report.skips.total() - report.skips[NOT_AN_OBJECT]:
            reason = f"a file of {messages.count(lost, 'record')}, none of which can be read"
            remedy = "\n".join(map(str, report.notices.folded()[:1]))
            self._pass_over(report, reason, not is_declared, remedy)
        else:
            self._pass_over(report, "a file without records", bool(report.skips) or not is_declared)

    def _judge_roleless(self, source: Source) -> None:
        report, seems_to = source.report, advice.seems_to_hold_results(source)
        if (source.file.named and not source.lone) or (seems_to and source.file.is_declared):
            self._lacking.append(source)
            return
        if seems_to or source.file.is_declared:
            self._doubtful = self._doubtful or [source]
        reason = "a file without completions"
        if "problem" in report.roles and not source.lone:
            reason = "a list of problems without completions, which --problems can use"
        self.passed_over.append((report.path, reason))
        if seems_to or advice.might_hold_results(source):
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
            *field_listing(first),
        ]
        if role in ("id", "completion"):
            raise GalleryError(cause, "\n".join(lines))
        self.notices.add("fields that match nothing", cause, "\n".join(lines))

    def no_samples(self) -> GalleryError:
        if (first := self._first_used) and advice.has_other_output(first):
            return advice.missing_roles([first], self._inputs, self._fields, self._problems)
        if self.used:
            return _nothing_usable(self.used, self.notices)
        lines = [f"{one_line(path)} is {reason}." for path, reason in self.passed_over[:5]]
        where = ", ".join(one_line(str(given.path)) for given in self._inputs)
        return GalleryError(
            f"No results were found in {where}.", "\n".join([*lines, self._remedy or _FORMATS_HINT])
        )


def _nothing_usable(reports: list[Report], notices: Notices) -> GalleryError:
    skipped = sum(report.skips.total() for report in reports)
    lines = [str(diagnostic).partition("\n")[0] for diagnostic in notices.folded()[:4]]
    lines = lines or [f"The first is skipped because {why}." for why in list(reports[0].skips)[:1]]
    cause = f"There is no usable record: {messages.count(skipped, 'record')} had to be skipped."
    return GalleryError(cause, "\n".join(lines) or _FORMATS_HINT, reports[0].path)


# Results in a folder that was not given as input.

_MOST_FILES = 200


def first_result_file(
    folder: Path, fields: Fields, skip: Skip, encoding: str = "utf-8"
) -> Path | None:
    """A file that looks like results, among the first in the folder that no gallery wrote."""
    with suppress(GalleryError, OSError):
        for path in islice(walk(folder, skip), _MOST_FILES):
            if _looks_like_results(
                InputFile(path, fields, stem_of(path), named=False, encoding=encoding)
            ):
                return path
    return None


def _looks_like_results(file: InputFile) -> bool:
    if any(map(DATA_SUFFIX.search, result_members(file.path))):
        return True
    with suppress(GalleryError, NotResults), open_source(Report(file)) as (source, objects):
        if next(read_records(source, islice(objects, HEAD_ROWS)), None):
            return True
        return advice.lacks_role(source) and advice.seems_to_hold_results(source)
    return False
