"""`gallery sample`: ask each arm's server for what is missing, and append it to the arm's file."""

import itertools
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gallery.client.arms import SampledArm
from gallery.client.batch import Journal, as_line, open_journal, run_requests
from gallery.client.http import Failure, Filtered, ServerReply, map_texts, without_keys
from gallery.client.prompts import Problems, Prompt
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
from gallery.model.sidecars import digest, public_name
from gallery.readers.values import as_count, as_name, dig, is_cut_off

# What an arm's file holds already, and so which samples are still to be drawn.

_FAILED, _FILTERED = "aborted", "content_filter"
"""The finish reasons of lines that hold no sample. A build counts them in the site's notes."""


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


class _Served(NamedTuple):
    name: str
    digest: str
    """Of the whole name, as two checkpoints' paths may end alike."""


class Holdings:
    def __init__(
        self, path: Path, arm: SampledArm, problems: Mapping[str, Prompt], warn: Warn
    ) -> None:
        self._arm, self._problems = arm, problems
        self._drawn: defaultdict[str, list[_Drawn]] = defaultdict(list)
        self._settings: dict[str, Any] = {}
        self._questions: dict[str, tuple[str, Any]] = {}
        self.served: _Served | None = None
        """What the server called the model when it last answered."""
        self.failed: set[Draw] = set()
        """The requests that were given up. They hold no place, so they are made again."""
        for line, record in read_lines(path, warn) if path.exists() else ():
            problem, number = as_name(record.get("id")), as_count(record.get("sample"))
            if problem is None or number is None or record.get("arm", arm.name) != arm.name:
                cause = f"This is not a numbered sample of the arm '{one_line(arm.name)}'."
                raise GalleryError(cause, "Choose another folder or arm name.", str(path), line)
            if record.get("finish_reason") == _FAILED:
                self.failed.add(Draw(problem, number))
            else:
                self._add(problem, number, record)

    def _add(self, problem: str, number: int, record: Mapping[str, Any]) -> None:
        limit, tokens = as_count(record.get("max_tokens")) or 0, as_count(record.get("tokens"))
        cut_off = is_cut_off(record.get("finish_reason")) or 0 < limit <= (tokens or 0)
        is_first = not record.get("resampled")
        drawn = _Drawn(number, is_first, as_count(record.get("redraw_of")), cut_off, limit)
        self._drawn[problem].append(drawn)
        self._questions[problem] = digest(record.get("problem")), record.get("sent")
        if isinstance(settings := record.get("settings"), dict):
            if model := as_name(record.get("model")):
                self.served = _Served(public_name(model), record.get("served") or digest(model))
        else:
            settings = {key: record[key] for key in self._arm.settings if key in record}
        if is_first:
            self._settings = settings
            if "request" in settings:  # An older file may hold a key.
                settings["request"] = without_keys(settings["request"])

    def changed_settings(self, ignored: str | None) -> Iterator[str]:
        """How the settings differ from those of the latest first draw."""
        for name, now in self._arm.settings.items():
            if name != ignored and (before := self._settings.get(name, now)) != now:
                was, is_now = (one_line(json.dumps(value), 80) for value in (before, now))
                is_template = name == "template_digest"
                yield "the template" if is_template else f"{name} (was {was}, now {is_now})"

    def reworded(self) -> Iterator[str]:
        for id, (text, sent) in self._questions.items():
            now = self._problems.get(id)
            if now and text != digest(None) and (text, sent) != (digest(now.text), now.digest):
                yield id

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

    def has(self, draw: Draw) -> bool:
        return any(drawn.number == draw.number for drawn in self._drawn[draw.problem])

    @property
    def limit(self) -> int:
        """That of the latest first draw, or 0 if it is unknown."""
        return as_count(self._settings.get("max_tokens")) or 0

    def _firsts(self, problem: str) -> set[int]:
        return {drawn.number for drawn in self._drawn[problem] if drawn.is_first}


# Changes to the problems file, which bear on every arm in the folder.

_DERIVED_ID = re.compile(r"q-[0-9a-f]{12}")
_MOST_COMPARED = 50


def _drawn_in(path: Path) -> Iterator[dict[str, Any]]:
    """Nothing, if this command did not write the file. Damage is reported when its arm is run."""
    with suppress(GalleryError, OSError):
        for _, record in read_lines(path, lambda _: None):
            if not isinstance(dig(record, "settings.endpoint"), str):
                return
            if isinstance(record.get("id"), str) and isinstance(record.get("problem"), str):
                yield record


def _corrected(record: Mapping[str, Any], problems: Problems) -> str | None:
    """The expected answer, if it has changed and the problem has not."""
    if (posed := problems.get(str(record.get("id")))) is None:
        return None
    text, expected = posed.statement.text, posed.statement.expected
    is_same = f"\n\n{record.get('problem')}".endswith(f"\n\n{text}")
    return expected if is_same and expected != record.get("expected") else None


def _correct_answers(path: Path, problems: Problems, reporter: Reporter) -> None:
    ids: list[str] = []

    def lines() -> Iterator[bytes]:
        for _, record in read_lines(path, reporter.warn):
            if expected := _corrected(record, problems):
                record["expected"] = expected
                ids.append(record["id"])
            yield as_line(record)

    with open_journal(path, reporter) as journal:
        journal.rewrite(lines())
    if ids:
        names = listed(map(quoted, dict.fromkeys(ids)), 3)
        samples = count(len(ids), "sample")
        reporter.say(f"Corrected the expected answer of {names} in {samples} of {path}.")


def _edit_without_id(stored: Mapping[str, str], problems: Problems) -> tuple[str, str] | None:
    """A problem that was known by its text and is gone, and a new one that reads much like it."""
    gone = [id for id in stored if _DERIVED_ID.fullmatch(id) and id not in problems]
    olds = {id: _trigrams(stored[id]) for id in gone[:_MOST_COMPARED]}
    likeness, found = 0.5, None
    for id in (id for id in problems if olds and id not in stored):
        new = _trigrams(text := problems[id].statement.text or "")
        for old_id, old in olds.items():
            if stored[old_id] in text:
                return old_id, id
            if (share := 2 * len(old & new) / (len(old) + len(new))) > likeness:
                likeness, found = share, (old_id, id)
    return found


def _trigrams(text: str) -> set[str]:
    padded = f"  {text.casefold()}  "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}


def _take_in_changes(folder: Path, problems: Problems, force: bool, reporter: Reporter) -> None:
    stored, outdated = {}, set()
    for path in sorted(folder.glob("*.jsonl")):
        for record in _drawn_in(path):
            stored[record["id"]] = record["problem"]
            if _corrected(record, problems):
                outdated.add(path)
    if edit := _edit_without_id(stored, problems):
        old, posed = edit[0], problems[edit[1]]
        texts = stored[old], posed.statement.text or ""
        differ = (at for at, (a, b) in enumerate(itertools.zip_longest(*texts)) if a != b)
        start = max(0, next(differ, 0) - 25)
        was, now = (quoted("…" * bool(start) + text[start:]) for text in texts)
        cause = f"A problem that has samples and no id has changed from {was} to {now}."
        if not force:
            remedy = (
                f"Restore its text, or delete the lines with the id {old} from the files in "
                f"{one_line(str(folder))}.\nIf these are two problems, add --force."
            )
            raise GalleryError(cause, remedy, posed.file, posed.line)
        reporter.warn(Diagnostic(cause, "--force keeps both.", posed.file, posed.line))
    for path in sorted(outdated):
        _correct_answers(path, problems, reporter)


# The run itself.

_LONGEST_SHOWN = 600
_OR_FORCE = "To keep them apart, use another folder or arm name. To mix them, add --force."
_NOT_AGAIN = "It is not drawn again, as a second try for only some samples would flatter the arm."


class Order(NamedTuple):
    samples: int
    redo_cut_off: bool
    parallel: int
    force: bool


class Sampled(NamedTuple):
    path: Path
    added: int
    cut_off: int


def sample(
    problems: Problems, arms: Sequence[SampledArm], folder: Path, order: Order, reporter: Reporter
) -> tuple[list[Sampled], Counter[str]]:
    """What each arm gained, and the causes of the requests that failed."""
    prompts = {arm.name: arm.wording.prompts(problems) for arm in arms}
    _take_in_changes(folder, problems, order.force, reporter)
    with ExitStack() as stack:
        # Every run takes its locks in one order, so that two never wait for each other.
        journals = {
            name: stack.enter_context(open_journal(folder / name, reporter))
            for name in sorted({arm.file_name for arm in arms})
        }
        runs = [
            _ArmRun(arm, journals[arm.file_name], problems, prompts[arm.name], order, reporter)
            for arm in arms
        ]
        reporter.settle(strict=False)
        for run in runs:
            reporter.say(run.announcement)
        queues = {run.arm.server: [partial(run.draw, draw) for draw in run.draws] for run in runs}
        failures = run_requests(queues, order.parallel, reporter, "Samples")
        for run in runs:
            run.finish()
    return [Sampled(run.journal.path, run.added, run.cut_off) for run in runs], failures


class _ArmRun:
    def __init__(
        self,
        arm: SampledArm,
        journal: Journal,
        problems: Problems,
        prompts: Mapping[str, Prompt],
        order: Order,
        reporter: Reporter,
    ) -> None:
        self.arm, self.journal, self._prompts = arm, journal, prompts
        self._problems, self._order, self._reporter = problems, order, reporter
        self._ranks = {id: rank for rank, id in enumerate(problems)}
        self._held = held = Holdings(journal.path, arm, prompts, reporter.warn)
        self._check_for_changes()
        self.draws = (held.cut_off if order.redo_cut_off else held.missing)(order.samples)
        self.added = self.cut_off = 0
        self._failed: set[Draw] = set()
        self._doubted: set[str] = set()

    @property
    def announcement(self) -> str:
        name, again = one_line(self.arm.name), self._order.redo_cut_off
        if not self.draws:
            return f"{name}: nothing is {'left to draw again' if again else 'missing'}."
        return (
            f"{name}: asking {self.arm.server.host} for {count(len(self.draws), 'sample')} "
            f"from {one_line(self.arm.model)}, of up to {self.arm.max_tokens:,} tokens. "
            f"The first request:\n  {json.dumps(self._shown(self.draws[0]), ensure_ascii=False)}"
        )

    def _body(self, draw: Draw) -> dict[str, Any]:
        return self.arm.body(draw.problem, self._prompts[draw.problem], draw.number)

    def _shown(self, draw: Draw) -> Any:
        def clip(text: str, _: str) -> str:
            half, over = _LONGEST_SHOWN // 2, len(text) - _LONGEST_SHOWN
            return f"{text[:half]}[… {over:,} more …]{text[-half:]}" if over > half else text

        body = self._body(draw)
        own = {name: body[name] for name in self.arm.request if name in body}
        return map_texts(body | without_keys(own), clip)

    def _check_for_changes(self) -> None:
        held, file, again = self._held, str(self.journal.path), self._order.redo_cut_off
        if again and self.arm.max_tokens < held.limit:
            cause = f"The first draws had a higher limit, of {held.limit:,} tokens."
            raise GalleryError(cause, "Raise --max-tokens.", file)
        if changed := listed(held.changed_settings("max_tokens" if again else None)):
            self._mix(f"The settings differ from those of the samples here: {changed}.")
        if reworded := listed(map(quoted, held.reworded()), 3):
            self._mix(f"The samples here answer another text or prompt of {reworded}.")

    def _mix(self, cause: str) -> None:
        if not self._order.force:
            raise GalleryError(cause, _OR_FORCE, str(self.journal.path))
        self._reporter.warn(Diagnostic(cause, "--force mixes them.", str(self.journal.path)))

    async def draw(self, draw: Draw) -> None:
        body = self._body(draw)
        try:
            reply = await self.arm.server.ask(self.arm.path, body, self.arm.optional)
        except Failure as failure:
            if draw.redraw_of is not None:
                raise  # A redraw is in no figure, so its loss is in none either.
            if not isinstance(failure, Filtered):
                self._failed.add(draw)
                raise
            self._store(draw, ServerReply("", None, _FILTERED))
            raise Failure(f"{failure} {_NOT_AGAIN}") from None
        # Some servers ignore the name that they are asked for, so only theirs shows a change.
        name, before = (reply.model or self.arm.model).strip(), self._held.served
        served = _Served(public_name(name), digest(name))
        if before and served != before:
            was = "another of that name" if before.name == served.name else quoted(before.name)
            self._mix(f"The server answers as {quoted(served.name)}, and did as {was}.")
        self._held.served = served
        self._store(draw, reply, served, None if "seed" in reply.refused else body.get("seed"))
        self.added += 1
        self.cut_off += is_cut_off(reply.finish_reason)
        for doubt in _doubts(self.arm, reply):
            if doubt.remedy not in self._doubted:
                self._doubted.add(doubt.remedy)
                self._reporter.warn(doubt)
        self._reporter.settle(strict=False)  # A run may take hours, so a warning cannot wait.

    def finish(self) -> None:
        """Leave one line for each request that has failed and has not been made good since."""
        path, made = self.journal.path, set(self.draws)
        if not path.exists():
            return  # Nothing has come of this arm, so there is no figure to qualify.
        for draw in self._failed:
            self._store(draw, ServerReply("", None, _FAILED))
        self.journal.sort_added()
        if outdated := {draw for draw in self._held.failed if draw in made or self._held.has(draw)}:
            self.journal.rewrite(_without_first_failures(path, outdated))

    def _store(
        self, draw: Draw, reply: ServerReply, served: _Served | None = None, seed: int | None = None
    ) -> None:
        arm, problem = self.arm, self._problems[draw.problem].statement
        prompt = self._prompts[draw.problem]
        record = {
            "id": draw.problem,
            "arm": arm.name,
            "sample": draw.number,
            "problem": prompt.text,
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
            "model": served and served.name,
            "served": served.digest if served and served.digest != digest(served.name) else None,
            "sent": prompt.digest,
            "temperature": arm.temperature,
            "max_tokens": arm.max_tokens,
            "seed": seed,
            "settings": arm.settings,
            "refused": reply.refused or None,
        }
        values = {name: value for name, value in record.items() if value is not None}
        self.journal.append(values, (self._ranks[draw.problem], draw.number))


def _without_first_failures(path: Path, draws: set[Draw]) -> Iterator[bytes]:
    for _, record in read_lines(path, lambda _: None):
        draw = Draw(record["id"], record["sample"])
        if record.get("finish_reason") == _FAILED and draw in draws:
            draws.remove(draw)
        else:
            yield as_line(record)


def _doubts(arm: SampledArm, reply: ServerReply) -> Iterator[Diagnostic]:
    """Signs that the server did not do as it was asked."""
    host = arm.server.host
    if reply.model and not re.search(rf"{re.escape(arm.model)}(-[\d-]{{8,}})?$", reply.model):
        cause = f"{host} was asked for {quoted(arm.model)}, and answers as "
        cause += f"{quoted(public_name(reply.model))}, which the site will name."
        yield Diagnostic(cause, "Check that this is the model that you meant.")
    if refused := listed(name for name in reply.refused if name != "max_tokens"):
        cause = f"{host} refused {refused}, so its own defaults apply."
        yield Diagnostic(cause, "Check that the arms are still sampled alike.")
    if reply.finish_reason == "length" and reply.tokens and reply.tokens < 0.9 * arm.max_tokens:
        cause = f"{host} cut a sample off at {reply.tokens:,} of {arm.max_tokens:,} tokens."
        yield Diagnostic(cause, "Give the server a longer context.")
