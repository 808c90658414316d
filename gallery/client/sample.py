"""`gallery sample`: ask each arm's server for what is missing, and append it to the arm's file."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gallery.client.arms import SampledArm
from gallery.client.batch import Journal, failures_error, open_journal, run_requests
from gallery.client.http import ServerReply
from gallery.curation.sidecars import read_lines
from gallery.messages import (
    Diagnostic,
    GalleryError,
    Reporter,
    Warn,
    count,
    listed,
    one_line,
    quoted,
)
from gallery.model.sidecars import digest
from gallery.pairing.gather import derived_id
from gallery.readers.one_file import read_statements
from gallery.readers.record import Statement
from gallery.readers.values import as_count, as_name, is_cut_off

# What an arm's file holds already, and so which samples are still to be drawn.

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
            free = (number for number in itertools.count() if number not in taken)
            wanted = max(0, samples - len(self._firsts(problem)))
            draws += [Draw(problem, number) for number in itertools.islice(free, wanted)]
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
            numbers = itertools.count(max([reserved, *(drawn.number + 1 for drawn in own)]))
            firsts = {drawn.number for drawn in own if drawn.is_first and drawn.cut_off}
            draws += [Draw(problem, next(numbers), first) for first in sorted(firsts - settled)]
        return draws

    @property
    def limit(self) -> int:
        """That of the latest first draw, or 0 if it is unknown."""
        return as_count(self._settings.get("max_tokens")) or 0

    def _firsts(self, problem: str) -> set[int]:
        return {drawn.number for drawn in self._drawn[problem] if drawn.is_first}


_OR_FORCE = "To keep them apart, use another folder or arm name. To mix them, add --force."


class Order(NamedTuple):
    samples: int
    redo_cut_off: bool
    parallel: int
    force: bool


class Sampled(NamedTuple):
    path: Path
    added: int
    cut_off: int


def read_problems(
    path: Path, fields: Mapping[str, Sequence[str]], encoding: str, warn: Warn
) -> Problems:
    if not path.is_file():
        raise GalleryError("There is no such file.", "Give a file of problems.", str(path))
    statements, report = read_statements(path, fields, encoding)
    for notice in report.notices.folded():
        warn(notice)
    problems: dict[str, Statement] = {}
    for statement in statements:
        if statement.text:
            id = statement.id or derived_id(statement.text)
            earlier = problems.setdefault(id, statement)
            if (earlier.text, earlier.expected) != (statement.text, statement.expected):
                cause = f"Two different problems have the id {quoted(id)}."
                raise GalleryError(cause, "Give each problem an id of its own.", str(path))
    remedy = "Name the text's field with --field problem=PATH."
    if not problems:
        raise GalleryError("No problem has any text.", remedy, str(path))
    if textless := sum(not statement.text for statement in statements):
        warn(Diagnostic(f"Left out: {count(textless, 'problem')} with no text.", remedy, str(path)))
    return problems


def sample(
    problems: Problems, arms: Sequence[SampledArm], folder: Path, order: Order, reporter: Reporter
) -> list[Sampled]:
    with ExitStack() as stack:
        # Every run takes its locks in one order, so that two never wait for each other.
        journals = {
            name: stack.enter_context(open_journal(folder / name, reporter))
            for name in sorted({arm.file_name for arm in arms})
        }
        runs = [_ArmRun(arm, journals[arm.file_name], problems, order, reporter) for arm in arms]
        reporter.settle(strict=False)
        for run in runs:
            reporter.say(run.announcement)
        queues = {run.arm.server: [partial(run.draw, draw) for draw in run.draws] for run in runs}
        failures = run_requests(queues, order.parallel, reporter, "Samples")
        for run in runs:
            run.journal.sort_added()
    if failures:
        raise failures_error(failures)
    return [Sampled(run.journal.path, run.journal.added, run.cut_off) for run in runs]


class _ArmRun:
    def __init__(
        self,
        arm: SampledArm,
        journal: Journal,
        problems: Problems,
        order: Order,
        reporter: Reporter,
    ) -> None:
        self.arm, self.journal = arm, journal
        self._problems, self._order, self._reporter = problems, order, reporter
        self._ranks = {id: rank for rank, id in enumerate(problems)}
        self._held = held = Holdings(journal.path, arm, problems, reporter.warn)
        self._check_for_changes()
        self.draws = (held.cut_off if order.redo_cut_off else held.missing)(order.samples)
        self.cut_off = 0
        self._doubted: set[str] = set()

    @property
    def announcement(self) -> str:
        name, again = one_line(self.arm.name), self._order.redo_cut_off
        if not self.draws:
            return f"{name}: nothing is {'left to draw again' if again else 'missing'}."
        return (
            f"{name}: asking {self.arm.server.host} for {count(len(self.draws), 'sample')} "
            f"from {one_line(self.arm.model)}, of up to {self.arm.max_tokens:,} tokens."
        )

    def _check_for_changes(self) -> None:
        held, file, again = self._held, str(self.journal.path), self._order.redo_cut_off
        if again and self.arm.max_tokens < held.limit:
            cause = f"The first draws had a higher limit, of {held.limit:,} tokens."
            raise GalleryError(cause, "Raise --max-tokens.", file)
        if changed := listed(held.changed_settings("max_tokens" if again else None)):
            self._mix(f"The settings differ from those of the samples here: {changed}.")
        if reworded := listed(map(quoted, held.reworded()), 3):
            self._mix(f"The samples here answer another text of {reworded}.")
        if corrected := listed(map(quoted, held.with_new_answers()), 3):
            cause = f"The samples here keep an older expected answer of {corrected}."
            self._reporter.warn(Diagnostic(cause, "Correct it in this file too.", file))

    def _mix(self, cause: str) -> None:
        if not self._order.force:
            raise GalleryError(cause, _OR_FORCE, str(self.journal.path))
        self._reporter.warn(Diagnostic(cause, "--force mixes them.", str(self.journal.path)))

    async def draw(self, draw: Draw) -> None:
        text = self._problems[draw.problem].text or ""
        body = self.arm.body(draw.problem, text, draw.number)
        reply = await self.arm.server.ask(self.arm.path, body, self.arm.optional)
        # Some servers ignore the name that they are asked for, so only theirs shows a change.
        served, before = (reply.model or self.arm.model).strip(), self._held.served
        if before and served != before:
            self._mix(f"The server answers as {quoted(served)}, and did as {quoted(before)}.")
        self._held.served = served
        seed = None if "seed" in reply.refused else body.get("seed")
        record = self._record(draw, reply, seed)
        self.journal.append(record, (self._ranks[draw.problem], draw.number))
        self.cut_off += is_cut_off(reply.finish_reason)
        for doubt in _doubts(self.arm, reply):
            if doubt.remedy not in self._doubted:
                self._doubted.add(doubt.remedy)
                self._reporter.warn(doubt)
        self._reporter.settle(strict=False)  # A run may take hours, so a warning cannot wait.

    def _record(self, draw: Draw, reply: ServerReply, seed: int | None) -> dict[str, Any]:
        arm, problem = self.arm, self._problems[draw.problem]
        record = {
            "id": draw.problem,
            "arm": arm.name,
            "sample": draw.number,
            "problem": problem.text,
            "expected": problem.expected,
            "category": problem.category,
            "category_blurb": problem.blurb,
            "note": problem.note,
            "completion": arm.completion(reply),
            "reasoning": reply.reasoning,
            "tokens": reply.tokens,
            "reasoning_tokens": reply.reasoning_tokens or None,
            "finish_reason": reply.finish_reason,
            "resampled": None if draw.redraw_of is None else "an earlier draw was cut off",
            "redraw_of": draw.redraw_of,
            "model": self._held.served,
            "temperature": arm.temperature,
            "max_tokens": arm.max_tokens,
            "seed": seed,
            "settings": arm.settings,
            "refused": reply.refused or None,
        }
        return {name: value for name, value in record.items() if value is not None}


def _doubts(arm: SampledArm, reply: ServerReply) -> Iterator[Diagnostic]:
    """Signs that the server did not do as it was asked."""
    host = arm.server.host
    if reply.model and arm.model not in reply.model:
        cause = f"{host} was asked for {quoted(arm.model)}, and answers as {quoted(reply.model)}."
        yield Diagnostic(cause, "Check that this is the model that you meant.")
    if refused := listed(name for name in reply.refused if name != "max_tokens"):
        cause = f"{host} refused {refused}, so its own defaults apply."
        yield Diagnostic(cause, "Check that the arms are still sampled alike.")
    if is_cut_off(reply.finish_reason) and reply.tokens and reply.tokens < 0.9 * arm.max_tokens:
        cause = f"{host} cut a sample off at {reply.tokens:,} of {arm.max_tokens:,} tokens."
        yield Diagnostic(cause, "Give the server a longer context.")
