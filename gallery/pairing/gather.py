"""Records to problems and arms, by way of a throwaway database so that memory stays flat."""

import hashlib
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from xxhash import xxh3_128_digest

from gallery.messages import GalleryError, Warn, quoted
from gallery.model.samples import Input, Inventory, Moved, ProblemEntry
from gallery.pairing.arms import DOUBTS, Origin, Part, limit_arms, limit_steps, origins_of
from gallery.pairing.join import Joiner, are_unlike, squeezed
from gallery.pairing.store import Indexed, Names, Placed, StoreWriter
from gallery.readers.files import Reading
from gallery.readers.record import ArmDetails
from gallery.readers.source import Report
from gallery.readers.statement import Statement
from gallery.readers.values import split_at_step

_MOST_COMPARED = 8


def gather(
    inputs: Sequence[Input],
    *,
    fields: Mapping[str, Sequence[str]],
    problems: Path | None,
    database: Path,
    skip: Callable[[Path], bool],
    warn: Warn,
    encoding: str = "utf-8",
    on_progress: Callable[[int], None] | None = None,
) -> Inventory:
    """Read every input into `database`, from which a ProblemStore then loads each problem.

    `on_progress` is told, again and again, how many bytes of traces have been read.
    """
    reading = Reading(inputs, fields, encoding, problems, skip)
    try:
        with closing(StoreWriter(database)) as store:
            inventory = _Pairing(store, reading).collect(on_progress)
    except sqlite3.OperationalError as error:
        cause = f"The working database cannot be written: {error}."
        raise GalleryError(cause, "Free some space on that disk.", str(database)) from None
    for diagnostic in reading.notices.folded():
        warn(diagnostic)
    return inventory


def derived_id(text: str) -> str:
    """This becomes a page's address, so its definition must never change."""
    return "q-" + hashlib.sha256(squeezed(text).encode("utf-8", "surrogatepass")).hexdigest()[:12]


def _address(names: Names | None, text: str | None) -> str:
    """The id of a problem that has none of its own."""
    return names.address if names else derived_id(text or "")


def _names(statement: Statement) -> Names | None:
    if not statement.prompt:
        return None
    pictures = "".join(
        f"\0{hashlib.sha256(image.data).hexdigest()}{image.text}" for image in statement.images
    )
    asked, said = statement.text or "", statement.prompt.said or statement.text or ""
    return Names(derived_id(said + pictures), derived_id(asked + pictures), derived_id(asked))


class _Pairing:
    def __init__(self, store: StoreWriter, reading: Reading) -> None:
        self._store = store
        self._reading, self._notices = reading, reading.notices
        self._runs: dict[tuple[Report, ArmDetails], int] = {}
        self._lone_problems: dict[Path, str | None] = {}
        self._has_verdicts = False
        self._blurbs: dict[str, str] = {}
        self._formers: dict[int, str] = {}
        """By a record's key, its `Names.former`, if that leads to just one problem."""
        self._longest = Counter[int]()
        """The highest recorded count of tokens, by origin."""
        self._numbers = defaultdict[int, set[int | None]](set)

    def collect(self, on_progress: Callable[[int], None] | None) -> Inventory:
        statements = self._reading.statements()
        self._store.add_records(self._records(on_progress))
        if not self._runs:
            raise self._reading.no_samples()
        self._keep_tasks_apart()
        self._drop_restarted_ids()
        self._give_ids(statements)
        parts = [Part(*key, self._numbers[origin]) for key, origin in self._runs.items()]
        origins = origins_of(parts, self._lone_problems, self._store.overlaps(), self._notices)
        joiner = Joiner(origins, self._notices)
        entries = tuple(self._store_problems(joiner, origins, self._by_id(statements)))
        if not entries:
            raise self._reading.no_samples()
        answered = {arm for report in self._reading.used for arm in report.samples}
        ranked = sorted(origins, key=lambda origin: origin.rank)
        arms = tuple(dict.fromkeys(origin.arm for origin in ranked if origin.arm.id in answered))
        lost = sum(own.total() for own in joiner.lost.values())
        # Training draws new problems at each step.
        has_steps = len({arm.run or arm for arm in arms}) < len(arms)
        if len(arms) > 1 and not has_steps and all(len(entry.arms) == 1 for entry in entries):
            self._notices.add(
                DOUBTS,
                "No problem is in more than one arm, so nothing is side by side.",
                "If the arms share problems under different ids, name the right field with "
                "--field id=PATH, or pair by text with --field id=\n"
                "If the files are parts of one run, give their folder as ARM=PATH, and add "
                "--field category=@file if each is a task.",
            )
        return Inventory(
            arms,
            entries,
            self._blurbs,
            skipped=sum(report.skips.total() for report in self._reading.used) - lost,
            duplicates=joiner.duplicates,
            files=tuple(self._reading.used),
            passed_over=tuple(self._reading.passed_over),
            lost=dict(joiner.lost),
            longest=self._longest_by_arm(origins),
            has_verdicts=self._has_verdicts,
        )

    def _longest_by_arm(self, origins: list[Origin]) -> dict[str, int]:
        longest: dict[str, int] = {}
        for index, (_, run, arm, _) in enumerate(origins):
            if run.max_tokens in (None, arm.max_tokens) and not run.is_resampled:
                longest[arm.id] = max(longest.get(arm.id, 0), self._longest[index])
        return longest

    def _records(
        self, on_progress: Callable[[int], None] | None
    ) -> Iterator[tuple[str | None, Indexed]]:
        """Store each record's sample, and yield the rest of the record with its problem's id."""
        recorded: set[str] = set()
        steps: set[int] = set()
        for report, record in self._reading.records():
            if (report, record.run) not in self._runs:
                if arm := report.file.arm or record.run.arm:
                    recorded.add(found.head if (found := split_at_step(arm)) else arm)
                    limit_arms(recorded, from_paths=False)
                if record.run.step is not None:
                    steps.add(record.run.step)
                    limit_steps(steps)
            statement, place = record.statement, record.place
            if place.lone:
                self._lone_problems.setdefault(report.file.path, statement.id or statement.text)
            self._keep_blurb(statement)
            self._has_verdicts |= record.sample.recorded.correct is not None
            key, digest = self._store.add_sample(record.sample)
            origin = self._runs.setdefault((report, record.run), len(self._runs))
            self._longest[origin] = max(self._longest[origin], record.sample.recorded.tokens or 0)
            if not (record.loss or record.run.is_resampled):
                self._numbers[origin].add(record.number)
            stored = Indexed(
                key=key,
                digest=digest,
                size=record.sample.size,
                origin=origin,
                line=place.line,
                position=place.position,
                text=statement.published,
                names=_names(statement),
                expected=statement.expected,
                category=statement.category,
                note=statement.note,
                number=record.number,
                gap=record.gap,
                loss=record.loss,
                grade=record.grade,
            )
            yield statement.id, stored
            if on_progress:
                on_progress(self._store.sample_bytes)

    def _keep_blurb(self, statement: Statement) -> None:
        if statement.blurb and statement.category:
            self._blurbs.setdefault(statement.category, statement.blurb)

    def _keep_tasks_apart(self) -> None:
        tasks = [run.task for _, run in self._runs]
        if len(set(tasks) - {None}) < 2:
            return
        every = self._store.identified()
        renamed = [(r.key, f"{task}/{id}") for id, r in every if (task := tasks[r.origin])]
        self._store.set_ids(renamed)
        self._notices.add(
            DOUBTS,
            "The runs are of several environments, so each id starts with its environment's name.",
            "A site of one environment has plain ids. To keep its links, build it on its own.",
        )

    def _drop_restarted_ids(self) -> None:
        """A file that gives an earlier file's ids to other problems is paired by text."""
        reports = [report for report, _ in self._runs]
        compared, unlike = Counter[Report](), Counter[Report]()
        for origins, ids in self._store.overlaps().items():
            wanted = (compared[reports[origin]] < _MOST_COMPARED for origin in sorted(origins)[1:])
            for problem_id in ids[:_MOST_COMPARED] if any(wanted) else ():
                records = list(self._store.records(problem_id))
                asked = {reports[r.origin]: r for r in reversed(records) if r.text and r.expected}
                for report, record in list(asked.items())[:-1]:
                    compared[report] += 1
                    unlike[report] += are_unlike(next(reversed(asked.values())), record)
        # One changed problem shows nothing, and different questions may have one answer by chance.
        restarted = {report for report, n in unlike.items() if n > max(1, compared[report] / 2)}
        if not restarted or "id" in reports[0].file.fields:
            return
        keys = [
            r.key for _, r in self._store.identified() if r.text and reports[r.origin] in restarted
        ]
        self._store.set_ids((key, None) for key in keys)
        for report in sorted(restarted, key=reports.index):
            self._notices.add(
                "files whose ids start again",
                "An earlier file has these ids for other problems, so these are paired by text.",
                "To keep the ids, add --field id=@file+PATH with the id's field as PATH.",
                report.path,
            )

    def _give_ids(self, statements: list[Statement]) -> None:
        """A record without an id takes that of one with the same text, or derives one."""
        derived: dict[bytes, str] = {}

        def id_of(text: str) -> str:
            # A text recurs with every sample and may be long, so only its digest is kept.
            digest = xxh3_128_digest(text.encode("utf-8", "surrogatepass"))
            return derived.get(digest) or derived.setdefault(digest, derived_id(text))

        def paired_by(names: Names | None, text: str | None) -> str:
            return names.paired_by if names else id_of(text or "")

        wanted, addresses = {}, dict[str, str]()
        for record in self._store.records(None):
            wanted[record.key] = key = paired_by(record.names, record.text)
            # A record whose prompt is only the user's words gives the address, or else the first.
            address = record.names.address if record.names else key
            addresses[key] = key if address == key else addresses.get(key, address)
        if not wanted:
            return
        known: dict[str, dict[str, None]] = defaultdict(dict)
        for problem_id, record in self._store.identified():
            if record.text or record.names:
                known[paired_by(record.names, record.text)][problem_id] = None
        for statement in statements:
            if statement.id and statement.text:
                known[paired_by(_names(statement), statement.text)][statement.id] = None
        for text_id in dict.fromkeys(wanted.values()):
            if len(known[text_id]) > 1:
                first, second, *_ = map(quoted, known[text_id])
                cause = (
                    f"Problems {first} and {second} have the same text, "
                    f"so records with that text and no id are taken for {first}."
                )
                self._notices.add("texts with more than one id", cause, "Give those records an id.")
        ids = {key: next(iter(known[new]), addresses[new]) for key, new in wanted.items()}
        self._keep_formers(ids)
        self._store.set_ids(ids.items())

    def _keep_formers(self, ids: Mapping[int, str]) -> None:
        formers = {one.key: one.names.former for one in self._store.records(None) if one.names}
        owners = defaultdict(set)
        for key, former in formers.items():
            owners[former].add(ids[key])
        taken = {*ids.values(), *self._store.problem_ids()} if formers else ()
        self._formers = {
            k: id for k, id in formers.items() if len(owners[id]) == 1 and id not in taken
        }

    def _moved(self, placed: Placed) -> Iterator[Moved]:
        seen = Counter[tuple[str, str]]()
        for placing, record in placed:
            if former := self._formers.get(record.key):
                number = seen[former, placing.arm] if record.number is None else record.number
                seen[former, placing.arm] += 1
                yield Moved(former, placing.arm, number, placing.number)

    def _store_problems(
        self, joiner: Joiner, origins: list[Origin], listed: dict[str, Statement]
    ) -> Iterator[ProblemEntry]:
        any_listed = False
        # Entries with the same arms share one tuple, to save memory.
        arm_sets: dict[tuple[str, ...], tuple[str, ...]] = {}
        for problem_id in self._store.problem_ids():
            records = list(self._store.records(problem_id))
            statement = listed.get(problem_id)
            if statement is None and listed and records[0].text:
                statement = listed.get(_address(records[0].names, records[0].text))
            any_listed = any_listed or statement is not None
            problem, placed = joiner.join(problem_id, records, statement or Statement())
            if not placed:
                continue
            problem = problem._replace(moved=tuple(self._moved(placed)))
            kept = [record for _, record in placed]
            its_origins = [origins[record.origin] for record in kept]
            for origin in its_origins:
                origin.report.samples[origin.arm.id] += 1
            for report in {origin.report for origin in its_origins}:
                report.problems += 1
            arms = tuple(dict.fromkeys(origin.arm.id for origin in its_origins))
            yield ProblemEntry(
                problem_id,
                problem.category,
                size=sum(record.size for record in kept),
                digest=self._store.add_problem(problem, placed),
                arms=arm_sets.setdefault(arms, arms),
                has_text=problem.text is not None,
                has_expected=problem.expected is not None,
                moved=problem.moved,
            )
        if listed and not any_listed:
            self._notices.add(
                DOUBTS,
                f"No id in the --problems file, such as {quoted(next(iter(listed)))}, "
                f"matches one in the results, such as {quoted(problem_id)}.",
                "Name the id's field in each with --field id=PATH, repeated.",
            )

    def _by_id(self, statements: list[Statement]) -> dict[str, Statement]:
        listed: dict[str, Statement] = {}
        for statement in statements:
            problem_id = statement.id or _address(_names(statement), statement.text)
            statement = statement._replace(text=statement.published)
            earlier = listed.get(problem_id, statement)
            if (earlier.text, earlier.expected) != (statement.text, statement.expected):
                cause = f"The --problems file has two versions of {quoted(problem_id)}."
                self._notices.add("problems listed twice", f"{cause} The later one is used.")
            listed[problem_id] = statement
            self._keep_blurb(statement)
        return listed
