"""Find and read the files of `gallery judge` and `gallery dispersion`, and say what is stale."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from gallery.config.inputs import config_path
from gallery.messages.errors import Diagnostic, GalleryError, Warn, one_line
from gallery.messages.wording import count, listed
from gallery.model import Input
from gallery.model.inventory import Inventory
from gallery.model.rows import ProblemRow
from gallery.model.side_files import (
    DISPERSION,
    JUDGEMENTS,
    NAMES,
    Judgement,
    Method,
    SideFiles,
    Spread,
    Trial,
)
from gallery.pipeline.journal import Entry, read_entries


def home_of(inputs: Sequence[Input]) -> Path:
    """The folder in which the commands write."""
    return config_path(inputs, None).parent


def read_side_files(inputs: Sequence[Input], inventory: Inventory, warn: Warn) -> SideFiles:
    """Where several folders have a file, that of the earlier input has the last word."""
    entries: list[Entry] = []
    sources = {}
    for folder in reversed(_folders(inputs, inventory)):
        for name in NAMES:
            if (path := folder / name).is_file():
                entries += _read(path, warn)
                sources[name] = str(path)
    return replace(in_force(entries), sources=sources)


def in_force(entries: Sequence[Entry]) -> SideFiles:
    """What holds once later lines have replaced earlier ones."""
    trials = {entry.by: entry for entry in entries if isinstance(entry, Trial)}
    trusted = {name for name, trial in trials.items() if not trial.failed}
    method = next((entry for entry in reversed(entries) if isinstance(entry, Method)), None)
    judgements, spreads = defaultdict(list), defaultdict(list)
    for entry in entries:
        if isinstance(entry, Judgement) and entry.by in trusted:
            judgements[entry.problem].append(entry)
        elif isinstance(entry, Spread) and Method(entry.model, entry.whole) == method:
            spreads[entry.problem].append(entry)
    return SideFiles(list(trials.values()), dict(judgements), method, dict(spreads))


def _folders(inputs: Sequence[Input], inventory: Inventory) -> list[Path]:
    """Each input's folder, and those within it on the way to a file that was read."""
    given = dict.fromkeys(home_of([item]) for item in inputs)
    inner: dict[Path, None] = {}
    for folder in dict.fromkeys(Path(file.path).parent for file in inventory.files):
        while folder not in given and folder not in inner:
            inner[folder] = None
            folder = folder.parent
    distinct: dict[Path, Path] = {}
    for folder in (*given, *inner):
        distinct.setdefault(folder.resolve(), folder)
    return list(distinct.values())


def _read(path: Path, warn: Warn) -> list[Entry]:
    """A damaged line may have been a failed trial, so nothing in such a file is trusted."""
    try:
        return list(read_entries(path, warn))
    except GalleryError as error:
        warn(replace(error.diagnostic, cause=f"{error.diagnostic.cause} The file is ignored."))
    except OSError as error:
        cause = f"This file cannot be read, and is ignored: {error.strerror}."
        warn(Diagnostic(cause, "Check its permissions.", str(path)))
    return []


def report_stale(side: SideFiles, rows: Sequence[ProblemRow], warn: Warn) -> None:
    if stale := list(_stale_judgements(side, rows)):
        cause = (
            f"The judge's verdict is ignored for {count(len(stale), 'sample')} whose trace, "
            f"problem or expected answer has changed: {_named(stale)}."
        )
        warn(Diagnostic(cause, "Run gallery judge again.", side.sources[JUDGEMENTS]))
    if moved := list(_stale_spreads(side, rows)):
        cause = f"Dispersion is ignored where the traces have changed: {_named(moved)}."
        warn(Diagnostic(cause, "Run gallery dispersion again.", side.sources[DISPERSION]))


def _stale_judgements(side: SideFiles, rows: Sequence[ProblemRow]) -> Iterator[Judgement]:
    """Verdicts on samples that are ungraded all the same."""
    for row in rows:
        if row.id in side.judgements:
            latest = {(found.arm, found.sample): found for found in side.judgements[row.id]}
            unsure = {found.hash for found in latest.values() if found.verdict == "unsure"}
            for sample in row.samples:
                found = latest.get((sample.arm, sample.number))
                if found and sample.graded_by is None and sample.hash not in unsure:
                    yield found


def _stale_spreads(side: SideFiles, rows: Sequence[ProblemRow]) -> Iterator[Spread]:
    for row in rows:
        for spread in {spread.arm: spread for spread in side.spreads.get(row.id, ())}.values():
            hashes = [sample.hash for sample in row.of(spread.arm)]
            if len(hashes) > 1 and side.spread_of(row.id, hashes) is None:
                yield spread


def _named(entries: Iterable[Judgement | Spread]) -> str:
    names = (f"'{one_line(e.arm, 40)}' on '{one_line(e.problem, 40)}'" for e in entries)
    return listed(dict.fromkeys(names), 3)
