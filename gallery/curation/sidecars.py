"""Read what the commands judge, label and dispersion leave beside the input."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gallery.decoding import SAVE_AS_UTF8, CutCharacter, Undecodable, decoded
from gallery.inputs import config_path, on_disk
from gallery.messages import Diagnostic, GalleryError, Warn, count, listed, one_line, quoted
from gallery.model.samples import Input, Inventory, ProblemRow, first_draws, is_hash
from gallery.model.sidecars import (
    DISPERSION,
    FORMAT,
    JUDGE_VERDICTS,
    JUDGEMENTS,
    LABELS,
    NAMES,
    UNTRIED,
    Dispersed,
    Judgement,
    LabelAnswer,
    Method,
    Sidecars,
    Standing,
    Trial,
    credit,
    is_enough,
    served_name,
)

# Read the files that commands append to, one JSON object to a line.

SidecarEntry = Trial | Judgement | Method | Dispersed | LabelAnswer
KINDS: Mapping[str, Any] = {
    "trial": Trial,
    "judgement": Judgement,
    "method": Method,
    "spread": Dispersed,
    "label": LabelAnswer,
}


def read_lines(path: Path, warn: Warn) -> Iterator[tuple[int, dict[str, Any]]]:
    """A last line that a kill has cut off is left out. Any other damage is an error."""
    with on_disk(path).open("rb") as file:
        for number, line in enumerate(file, 1):
            if is_partial_line(line):
                cause = "The last line is cut off, and is left out."
                warn(Diagnostic(cause, "Run the command that wrote it again.", str(path), number))
            elif (values := _object(line, str(path), number)) is not None:
                yield number, values
            elif line.strip():
                raise _damaged(path, number, "it is not a JSON object")


def is_partial_line(line: bytes) -> bool:
    """Whether a kill came while this line was being written."""
    try:
        return line.startswith(b"{") and not line.endswith(b"\n") and _object(line) is None
    except Undecodable as error:
        return isinstance(error, CutCharacter)


def read_entries(path: Path, warn: Warn) -> Iterator[SidecarEntry]:
    """The lines of a side file. Each states its format, so that files can be joined end to end."""
    for number, values in read_lines(path, warn):
        if isinstance(version := values.get("format"), int) and version > FORMAT:
            cause = f"This is format {version}, and this version of gallery reads format {FORMAT}."
            raise GalleryError(cause, "Install a newer version.", str(path), number)
        kind = KINDS.get(str(values.get("kind")))
        if kind is None or version != FORMAT:
            raise _damaged(path, number, "it does not state its format and kind")
        values = kind._field_defaults | values
        for name, wanted in kind.__annotations__.items():
            if name not in values or not isinstance(values[name], wanted):
                raise _damaged(path, number, f"'{name}' is missing or has the wrong type")
        entry = kind._make(values[name] for name in kind._fields)
        if not _is_possible(entry):
            raise _damaged(path, number, "it holds an impossible value")
        yield entry


def _is_possible(entry: SidecarEntry) -> bool:
    if isinstance(entry, Trial):
        return all(0 <= agreed <= tried for agreed, tried in entry.parts)
    if isinstance(entry, Dispersed):
        return 0 <= (entry.dispersion or 0) <= 2 and 0 <= entry.read <= entry.characters
    return not isinstance(entry, Judgement) or entry.verdict in JUDGE_VERDICTS


def _object(line: bytes, file: str = "", number: int = 1) -> dict[str, Any] | None:
    text = "".join(decoded([line], file, SAVE_AS_UTF8, line=number))
    try:
        values = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return values if isinstance(values, dict) else None


def _damaged(path: Path, number: int, fault: str) -> GalleryError:
    remedy = "Repair or delete the line, and run the command that wrote the file again."
    return GalleryError(f"This line is damaged: {fault}.", remedy, str(path), number)


# Find and read those files, and say what is stale.


def home_of(inputs: Sequence[Input]) -> Path:
    """The folder in which the commands write."""
    return config_path(inputs, None).parent


def read_side_files(inputs: Sequence[Input], inventory: Inventory, warn: Warn) -> Sidecars:
    """Where several folders have a file, that of the earlier input has the last word."""
    entries: list[SidecarEntry] = []
    sources = {}
    for folder in reversed(_folders(inputs, inventory)):
        for name in NAMES:
            if on_disk(path := folder / name).is_file():
                entries += _read(path, warn)
                sources[name] = str(path)
    return replace(in_force(entries), sources=sources)


def in_force(entries: Sequence[SidecarEntry]) -> Sidecars:
    """What holds once later lines have replaced earlier ones."""
    trials = [entry for entry in entries if isinstance(entry, Trial)]
    judges = {(trial.by, trial.server): standing_of(trials, trial) for trial in trials}
    method = next((entry for entry in reversed(entries) if isinstance(entry, Method)), None)
    judgements, suggestions, spreads = defaultdict(list), defaultdict(list), defaultdict(list)
    labels = defaultdict(list)
    for entry in entries:
        if isinstance(entry, Judgement) and (judge := judges.get((entry.by, entry.server))):
            named = entry._replace(by=judge.total.by)
            if judge.passed:
                judgements[entry.problem].append(named)
            elif not judge.failed:
                suggestions[entry.problem].append(named._replace(graded_by=UNTRIED))
        elif isinstance(entry, Dispersed) and Method(entry.model, entry.whole) == method:
            spreads[entry.problem].append(entry)
        elif isinstance(entry, LabelAnswer):
            labels[entry.problem].append(entry)
    standings = list(judges.values())
    return Sidecars(
        standings,
        dict(judgements),
        dict(suggestions),
        method,
        dict(spreads),
        held=trials,
        labels=dict(labels),
    )


_COUNTS = ("samples", "agreed", "unsure", "made", "cut_off", "posed", "posed_agreed")


def standing_of(trials: Sequence[Trial], latest: Trial) -> Standing:
    """A pass holds on its own server alone. A failure follows the model's name to any other."""

    def name(trial: Trial) -> str:
        return served_name(credit(served_name(trial.by), trial.model))

    def is_excused(trial: Trial) -> bool:
        had_less_room = trial.cut_off > 0 and trial.max_tokens < latest.max_tokens
        return had_less_room and is_enough(trial.agreed + trial.cut_off, trial.samples)

    def pooled(some: Iterable[Trial]) -> Trial:
        rows = [trial._asdict() for trial in some]
        sums: dict[str, Any] = {key: sum(row[key] for row in rows) for key in _COUNTS}
        return latest._replace(by=credit(name(latest), latest.model), **sums)

    end = max(index for index, trial in enumerate(trials) if trial is latest) + 1
    held = [
        trial
        for index, trial in enumerate(trials)
        if trial.samples and name(trial) == name(latest)
        if trial.server == latest.server or (trial.failed and index < end)
    ]
    counted = [trial for trial in held if not (trial.failed and is_excused(trial))]
    total, own = pooled(counted), pooled(t for t in counted if t.server == latest.server)
    has_failed = total.failed or own.failed or bool(counted and not own.samples)
    return Standing(total, len(counted), len(held) - len(counted), has_failed)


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


def _read(path: Path, warn: Warn) -> list[SidecarEntry]:
    """A damaged line may have been a failed trial, so nothing in such a file is trusted."""
    try:
        return list(read_entries(path, warn))
    except GalleryError as error:
        warn(replace(error.diagnostic, cause=f"{error.diagnostic.cause} The file is ignored."))
    except OSError as error:
        cause = f"This file cannot be read, and is ignored: {error.strerror}."
        warn(Diagnostic(cause, "Check its permissions.", str(path)))
    return []


def report_stale(side: Sidecars, rows: Sequence[ProblemRow], warn: Warn) -> None:
    if stale := list(_stale_judgements(side, rows)):
        cause = (
            f"The judge's verdict is ignored for {count(len(stale), 'sample')} whose trace, "
            f"problem or expected answer has changed: {_named(stale)}."
        )
        warn(Diagnostic(cause, "Run gallery judge again.", side.sources[JUDGEMENTS]))
    if moved := list(_stale_spreads(side, rows)):
        cause = f"Dispersion is ignored where the traces have changed: {_named(moved)}."
        warn(Diagnostic(cause, "Run gallery dispersion again.", side.sources[DISPERSION]))
    if lapsed := set(_stale_labels(side, rows)):
        cause = (
            f"The trace, problem or question has changed for {count(len(lapsed), 'answer')}, now "
            f"ignored, to {listed(sorted({quoted(name) for name, *_ in lapsed}), 3)}."
        )
        warn(Diagnostic(cause, "Run gallery label again.", side.sources[LABELS]))


def _stale_labels(side: Sidecars, rows: Sequence[ProblemRow]) -> Iterator[tuple[str, ...]]:
    for row in (row for row in rows if row.id in side.labels):
        asked = {(found.label, found.arm, found.sample) for found in side.labels[row.id]}
        for sample in row.samples:
            for name, value in sample.labels.items():
                if value.by is None and (name, sample.arm, sample.number) in asked:
                    yield name, row.id, sample.arm, str(sample.number)


def _stale_judgements(side: Sidecars, rows: Sequence[ProblemRow]) -> Iterator[Judgement]:
    """A sample that has a judgement and is still ungraded must have changed since."""
    for row in rows:
        if row.id in side.judgements:
            latest = {(found.arm, found.sample): found for found in side.judgements[row.id]}
            unsure = {found.hash for found in latest.values() if found.verdict == "unsure"}
            for sample in row.samples:
                found = latest.get((sample.arm, sample.number))
                if (
                    found
                    and sample.graded_by is None
                    and not any(is_hash(hash, sample.hash) for hash in unsure)
                ):
                    yield found


def _stale_spreads(side: Sidecars, rows: Sequence[ProblemRow]) -> Iterator[Dispersed]:
    for row in rows:
        for spread in {spread.arm: spread for spread in side.spreads.get(row.id, ())}.values():
            hashes = [sample.hash for sample in first_draws(row.of(spread.arm))]
            if len(hashes) > 1 and side.spread_of(row.id, hashes) is None:
                yield spread


def _named(entries: Iterable[Judgement | Dispersed]) -> str:
    names = (f"'{one_line(e.arm, 40)}' on '{one_line(e.problem, 40)}'" for e in entries)
    return listed(dict.fromkeys(names), 3)
