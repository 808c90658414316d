"""Records to problems, by way of a throwaway database so that memory stays flat."""

import hashlib
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import IO

from xxhash import xxh3_128, xxh3_128_digest

from gallery.messages.errors import Diagnostic, GalleryError, Warn
from gallery.messages.notices import quoted
from gallery.model import Input
from gallery.model.inventory import Entry, FileReport, Inventory
from gallery.pairing.arms import describe_arm, names_from_paths
from gallery.pairing.samples import Joiner, Origin, StoredRecord, squeezed
from gallery.pairing.store import SCHEMA, pack, traces_beside, unpack
from gallery.readers.all_files import Reading
from gallery.readers.record import ArmDetails, Statement
from gallery.readers.source import Source


def gather(
    inputs: Sequence[Input],
    *,
    fields: Mapping[str, Sequence[str]],
    problems: Path | None,
    database: Path,
    skip: Callable[[Path], bool],
    warn: Warn,
    on_progress: Callable[[int], None] | None = None,
) -> Inventory:
    """Read every input into `database`, from which a ProblemStore then loads each problem.

    `on_progress` is told, again and again, how many bytes of traces have been read.
    """
    reading = Reading(inputs, fields, problems, skip)
    database.unlink(missing_ok=True)
    try:
        with (
            closing(sqlite3.connect(database)) as connection,
            traces_beside(database).open("wb", buffering=1 << 15) as traces,
        ):
            connection.executescript(SCHEMA)
            inventory = _Pairing(connection, reading, on_progress).collect(traces)
            connection.commit()
    except sqlite3.OperationalError as error:
        cause = f"The working database cannot be written: {error}."
        raise GalleryError(cause, "Free some space on that disk.", str(database)) from None
    for diagnostic in reading.notices.folded():
        warn(diagnostic)
    return inventory


def derived_id(text: str) -> str:
    """This becomes a page's address, so its definition must never change."""
    return "q-" + hashlib.sha256(squeezed(text).encode("utf-8", "surrogatepass")).hexdigest()[:12]


class _Pairing:
    def __init__(
        self,
        connection: sqlite3.Connection,
        reading: Reading,
        on_progress: Callable[[int], None] | None,
    ) -> None:
        self._on_progress = on_progress
        self._database = connection
        self._reading = reading
        self._runs: list[tuple[Source, ArmDetails]] = []
        self._lone_problems: dict[Path, str] = {}
        self._blurbs: dict[str, str] = {}
        self._samples: dict[int, Counter[str]] = defaultdict(Counter)
        self._problem_counts: Counter[int] = Counter()

    def collect(self, traces: IO[bytes]) -> Inventory:
        statements = self._reading.statements()
        self._database.executemany("INSERT INTO records VALUES (?, ?, ?)", self._records(traces))
        if not self._runs:
            raise self._reading.no_samples()
        self._database.execute("CREATE INDEX by_problem ON records (problem_id)")
        self._give_ids(statements)
        origins = self._origins()
        joiner = Joiner(origins, self._reading.notices)
        entries = tuple(self._store_problems(joiner, origins, statements))
        arms = tuple(dict.fromkeys(origin.arm for origin in origins))
        if len(arms) > 1 and all(len(entry.arms) == 1 for entry in entries):
            self._warn(
                "No problem is in more than one arm, so nothing is side by side.",
                "If the arms share problems under different ids, name the right field with "
                "--field id=PATH, or pair by text with --field id=",
            )
        return Inventory(
            arms,
            entries,
            self._blurbs,
            skipped=sum(source.skips.total() for source in self._reading.used),
            duplicates=joiner.duplicates,
            files=tuple(map(self._report, self._reading.used)),
            passed_over=tuple((str(path), why) for path, why in self._reading.passed_over),
        )

    def _records(self, traces: IO[bytes]) -> Iterator[tuple[int, bytes | None, bytes]]:
        """A row for each record, whose trace is written as it passes."""
        origins: dict[tuple[int, ArmDetails], int] = {}
        key = 0
        for source, record in self._reading.records():
            statement, run, number, gap, completion, reasoning, *recorded = record
            origin = origins.setdefault((id(source), run), len(origins))
            if origin == len(self._runs):
                self._runs.append((source, run))
                if source.lone:
                    self._lone_problems[source.path] = statement.id or statement.text or ""
            if statement.blurb and statement.category:
                self._blurbs.setdefault(statement.category, statement.blurb)
            texts = pack((completion, reasoning))
            size = len(completion) + len(reasoning or "")
            place = (key, origin, source.line, source.position)
            facts = (*place, *statement[1:5], number, gap, *recorded, size, xxh3_128_digest(texts))
            yield key, pack(statement.id) if statement.id else None, pack(facts)
            key += traces.write(texts)
            if self._on_progress:
                self._on_progress(key)

    def _facts(self, condition: str, *parameters: bytes) -> Iterator[tuple[bytes, StoredRecord]]:
        query = f"SELECT problem_id, facts FROM records WHERE {condition} ORDER BY key"
        for problem_id, facts in self._database.execute(query, parameters):
            yield problem_id, StoredRecord._make(unpack(facts))

    def _give_ids(self, statements: list[Statement]) -> None:
        """A record without an id takes that of one with the same text, or derives one."""
        derived = _DerivedIds()
        wanted = [(derived[f.text or ""], f.key) for _, f in self._facts("problem_id IS NULL")]
        if not wanted:
            return
        known: dict[str, dict[str, None]] = defaultdict(dict)
        for packed_id, facts in self._facts("problem_id IS NOT NULL"):
            if facts.text:
                known[derived[facts.text]][unpack(packed_id)] = None
        for statement in statements:
            if statement.id and statement.text:
                known[derived[statement.text]][statement.id] = None
        for text_id in dict.fromkeys(text_id for text_id, _ in wanted):
            if len(known[text_id]) > 1:
                first, second, *_ = map(quoted, known[text_id])
                cause = (
                    f"Problems {first} and {second} have the same text, "
                    f"so records with that text and no id are taken for {first}."
                )
                warning = Diagnostic(cause, "Give those records an id.")
                self._reading.notices.add("texts with more than one id", warning)
        updates = ((pack(next(iter(known[text_id]), text_id)), key) for text_id, key in wanted)
        self._database.executemany("UPDATE records SET problem_id = ? WHERE key = ?", updates)

    def _origins(self) -> list[Origin]:
        unnamed = {id(source): source for source, run in self._runs if not (source.arm or run.arm)}
        from_paths = names_from_paths(list(unnamed.values()), self._lone_problems)
        names = [source.arm or run.arm or from_paths[source.path] for source, run in self._runs]
        runs: dict[str, list[ArmDetails]] = defaultdict(list)
        for name, (_, run) in zip(names, self._runs, strict=True):
            runs[name].append(run)
        for name, its_runs in runs.items():
            if len(recorded := list(dict.fromkeys(run.arm for run in its_runs if run.arm))) > 1:
                self._warn(
                    f"The name {quoted(name)} joins {len(recorded)} arms that the records tell "
                    f"apart, such as {quoted(recorded[0])} and {quoted(recorded[1])}.",
                    "Leave out ARM= to keep them apart, or add --field arm= if they are one.",
                )
            if len(heats := sorted({run.temperature for run in its_runs} - {None}, key=str)) > 1:
                self._warn(
                    f"The arm {quoted(name)} joins samples of {len(heats)} temperatures, "
                    f"such as {heats[0]:g} and {heats[1]:g}.",
                    "To keep them apart, use ARM=PATH or --field arm=model+temperature",
                )
        arms = {name: (describe_arm(name, runs[name]), rank) for rank, name in enumerate(runs)}
        return [Origin(*pair, *arms[name]) for pair, name in zip(self._runs, names, strict=True)]

    def _store_problems(
        self, joiner: Joiner, origins: list[Origin], statements: list[Statement]
    ) -> Iterator[Entry]:
        listed = self._by_id(statements)
        any_listed = False
        arm_sets: dict[tuple[str, ...], tuple[str, ...]] = {}
        query = "SELECT problem_id FROM records GROUP BY problem_id ORDER BY min(key)"
        for (packed_id,) in self._database.execute(query):
            problem_id = unpack(packed_id)
            records = [facts for _, facts in self._facts("problem_id = ?", packed_id)]
            statement = listed.get(problem_id)
            if statement is None and listed and records[0].text:
                statement = listed.get(derived_id(records[0].text))
            any_listed = any_listed or statement is not None
            category, summary, kept = joiner.join(problem_id, records, statement)
            packed = pack(summary)
            row = (packed_id, packed, pack([facts.key for facts in kept]))
            self._database.execute("INSERT INTO problems VALUES (?, ?, ?)", row)
            digest = xxh3_128(b"".join([packed_id, packed, *(f.trace_digest for f in kept)]))
            its_origins = [origins[facts.origin] for facts in kept]
            for origin in its_origins:
                self._samples[id(origin.source)][origin.arm.id] += 1
            self._problem_counts.update({id(origin.source) for origin in its_origins})
            arms = tuple(dict.fromkeys(origin.arm.id for origin in its_origins))
            yield Entry(
                problem_id,
                category,
                sum(facts.size for facts in kept),
                digest.hexdigest(),
                arm_sets.setdefault(arms, arms),
                has_text=summary[0] is not None,
                has_expected=summary[1] is not None,
            )
        if listed and not any_listed:
            self._warn(
                f"No id in the --problems file, such as {quoted(next(iter(listed)))}, "
                f"matches one in the results, such as {quoted(problem_id)}.",
                "Name the id's field in each with --field id=PATH, repeated.",
            )

    def _by_id(self, statements: list[Statement]) -> dict[str, Statement]:
        listed: dict[str, Statement] = {}
        for statement in statements:
            problem_id = statement.id or derived_id(statement.text or "")
            if listed.get(problem_id, statement)[1:3] != statement[1:3]:
                cause = f"The --problems file has two versions of {quoted(problem_id)}."
                warning = Diagnostic(f"{cause} The later one is used.")
                self._reading.notices.add("problems listed twice", warning)
            listed[problem_id] = statement
            if statement.blurb and statement.category:
                self._blurbs.setdefault(statement.category, statement.blurb)
        return listed

    def _warn(self, cause: str, remedy: str) -> None:
        self._reading.notices.add("doubts about pairing", Diagnostic(cause, remedy))

    def _report(self, source: Source) -> FileReport:
        return FileReport(
            str(source.path),
            ", ".join([source.container, *sorted(source.layouts)]),
            {role: tuple(origins) for role, origins in source.roles.items()},
            self._samples[id(source)],
            self._problem_counts[id(source)],
            source.skips,
            tuple(source.remarks),
        )


class _DerivedIds:
    """Remembers by digest, since each text recurs with every sample and may be long."""

    def __init__(self) -> None:
        self._known: dict[bytes, str] = {}

    def __getitem__(self, text: str) -> str:
        key = xxh3_128_digest(pack(text))
        if key not in self._known:
            self._known[key] = derived_id(text)
        return self._known[key]
