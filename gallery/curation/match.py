"""Match verdicts and notes to the samples that they name, and report those that match none."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count, product
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from gallery.messages import Diagnostic, Warn, listed, one_line, suggest
from gallery.model.options import Options
from gallery.model.samples import (
    AuthorNote,
    Inventory,
    Label,
    LabelSetting,
    Override,
    PlacedNote,
    ProblemRow,
    Quoted,
    Sample,
    SampleRow,
    Turns,
    flat_hash,
    is_hash,
)
from gallery.model.sidecars import Judgement, digest
from gallery.parse.episode import Episode
from gallery.parse.trace import Trace, Unit

# Find the sample that a verdict or a note names, or say why there is none.

Pin = Override | AuthorNote | LabelSetting
_PIN_NAMES = {Override: "verdict", AuthorNote: "note", LabelSetting: "label"}
P = TypeVar("P", Override, AuthorNote)
S = TypeVar("S", Sample, SampleRow)
_Key = tuple[str | int | None, ...]


class Fault(NamedTuple):
    cause: str
    """The rest of a sentence that starts with the verdict or the note."""
    remedy: str


class Roster(Generic[S]):
    """The samples of one problem, indexed so that many pins do not each try them all."""

    def __init__(self, samples: Sequence[S]) -> None:
        self.samples: Sequence[S] = samples
        self._unmatched: dict[str | None, Fault] = {}

    def pinned(self, pin: Pin) -> S | Fault:
        """Without a sample number it is the sample that has the hash, or else the arm's first."""
        arm, number, hash = pin.arm, pin.sample, pin.hash and pin.hash.lower()
        # Records without a step keep the arm's name, and a pin that fits one of them means it.
        if sample := self._first.get((arm, number, hash)):
            return sample
        if arm in self._pools:
            return self._pools[arm].pinned(number, hash)
        if named := self._first.get((arm, number, None)):
            return Fault(
                "is ignored: the trace has changed, and its hash no longer matches.",
                f"Read the trace again. If the {_PIN_NAMES[type(pin)]} holds, "
                f'set hash = "{named.hash}".',
            )
        if arm not in self._unmatched:
            self._unmatched[arm] = self._no_sample_of(arm)
        return self._unmatched[arm]

    def _no_sample_of(self, arm: str | None) -> Fault:
        if arm in self.by_arm:
            numbers = (str(sample.number) for sample in self.by_arm[arm])
            return Fault("matches no sample.", f"Its samples are {listed(numbers)}.")
        return Fault("matches no arm of it.", suggest(arm or "", filter(None, self.by_arm)))

    @cached_property
    def by_arm(self) -> Mapping[str | None, Sequence[S]]:
        """None stands for any arm."""
        arms: dict[str | None, list[S]] = {None: list(self.samples)}
        for sample in self.samples:
            arms.setdefault(sample.arm, []).append(sample)
        return arms

    @cached_property
    def _first(self) -> Mapping[_Key, S]:
        return _first_by(
            ((sample.arm, sample.number, sample.hash), sample) for sample in self.samples
        )

    @cached_property
    def _pools(self) -> "Mapping[str | None, _Pool[S]]":
        pools: dict[str, list[S]] = {s.pooled_as: [] for s in self.samples if s.pooled_as}
        for sample in self.samples:
            pools.get(sample.pooled_as or sample.arm, []).append(sample)
        return {arm: _Pool(samples) for arm, samples in pools.items()}


class _Pool(Generic[S]):
    """The samples of an arm that is split into steps. A pin may number them across the steps."""

    def __init__(self, samples: Sequence[S]) -> None:
        numbered = (sample for sample in samples if sample.pooled_number is not None)
        in_order = sorted(numbered, key=attrgetter("pooled_number"))
        self._across: Mapping[_Key, S] = _first_by(((s.pooled_number, s.hash), s) for s in in_order)
        self._within: Mapping[_Key, S] = _first_by(((s.number, s.hash), s) for s in samples)
        arms = listed(dict.fromkeys(sample.arm for sample in samples))
        self._fault = Fault("matches no sample of any step.", f"The steps are the arms {arms}.")

    def pinned(self, number: int | None, hash: str | None) -> S | Fault:
        """The number settles only what the hash does not."""
        sample = self._across.get((number, hash))
        if hash and not sample:
            sample = self._within.get((number, hash)) or self._within.get((None, hash))
        return sample or self._fault


def _first_by(keyed: Iterable[tuple[_Key, S]]) -> dict[_Key, S]:
    """The first sample under each key, where None in place of any part matches every value.

    A key ends in a hash, whose first part matches too.
    """
    first: dict[_Key, S] = {}
    for (*place, hash), sample in keyed:
        hashes = {hash, flat_hash(str(hash)), None}
        for loose in product(*((part, None) for part in place), hashes):
            first.setdefault(loose, sample)
    return first


def with_moves_followed(options: Options, inventory: Inventory) -> Options:
    """A verdict or a note that names a sample by its former id now names it by its own."""
    moves = defaultdict(list)
    for entry in inventory.entries:
        for move in entry.moved:
            moves[move.former].append((entry.id, move))

    def followed(pin: P) -> P:
        for problem, move in moves.get(pin.problem, ()):
            if pin.sample is None and (pin.hash or not pin.arm):
                return replace(pin, problem=problem)
            if pin.arm in (None, move.arm) and pin.sample in (None, move.former_number):
                return replace(pin, problem=problem, sample=move.number)
        return pin

    verdicts = {followed(pin): line for pin, line in options.verdicts.items()}
    notes = {followed(pin): line for pin, line in options.notes.items()}
    return replace(options, verdicts=verdicts, notes=notes)


# Match verdicts that were given from outside to samples, and find those that match none.


def is_open(sample: SampleRow) -> bool:
    """Whether the sample still waits for a person's verdict."""
    return sample.disputed or (sample.verdict == "ungraded" and sample.graded_by != "override")


def judged_sample(override: Override, roster: Roster[S]) -> S | Fault:
    """A verdict also lapses with the expected answer that it was given against."""
    sample = roster.pinned(override)
    if isinstance(sample, Fault) or override.expected_hash is None:
        return sample
    if override.expected_hash.lower() == sample.expected_hash:
        return sample
    return Fault(
        "is ignored: the expected answer has changed since it was given.",
        f'Judge it again. If the verdict holds, set expected_hash = "{sample.expected_hash}".',
    )


def match_overrides(
    overrides: Sequence[Override], samples: Sequence[Sample]
) -> dict[tuple[str, int], Override]:
    roster = Roster(samples)
    pinned = ((judged_sample(override, roster), override) for override in overrides)
    return {
        (sample.arm, sample.number): override
        for sample, override in pinned
        if not isinstance(sample, Fault)
    }


def _override_fault(
    override: Override, roster: Roster[SampleRow], seen: set[tuple[str, str, int]]
) -> Fault | None:
    """`seen` gathers the samples that earlier overrides have settled."""
    sample = judged_sample(override, roster)
    if isinstance(sample, Fault):
        return sample
    key = (override.problem, sample.arm, sample.number)
    if key in seen:
        return Fault("replaces an earlier one for the same sample.", "Remove one of them.")
    seen.add(key)
    siblings = len(roster.by_arm[sample.arm])
    if override.sample is None and override.hash is None and siblings > 1:
        return Fault(
            f"names no sample, so of {siblings} it applies only to the first.",
            f"Add sample = {sample.number}.",
        )
    return None


def labelled_sample(
    setting: LabelSetting, roster: Roster[SampleRow], labels: Collection[Label]
) -> SampleRow | Fault:
    """A person's answer also lapses with the question that it was given to."""
    label = next((label for label in labels if label.name == setting.label), None)
    if label is None:
        remedy = suggest(setting.label, (label.name for label in labels))
        return Fault("names no [[labels]] block.", remedy or "Add one.")
    if label.pattern:
        return Fault("is ignored: a pattern decides it.", "Remove the block.")
    if setting.question not in (None, label.question):
        return Fault("is ignored: the question has changed.", "Answer it again, or remove it.")
    return roster.pinned(setting)


# Match a judge's verdicts to the samples that it saw.


def question_digest(sample: Sample) -> str:
    """A verdict holds only for the problem and the expected answer that the judge was shown."""
    return digest([sample.question, sample.expected])


def judgement_of(sample: Sample, judgements: Sequence[Judgement]) -> Judgement | None:
    """The latest on this text. The judge sees no arm, so an arm may be renamed freely."""
    if not judgements:
        return None
    hash, question = sample.hash, question_digest(sample)
    own = (j for j in reversed(judgements) if j.question == question and is_hash(j.hash, hash))
    return next(own, None)


# Place the author's notes: on a prompt, on a sample's card, or beside its turns.

_EXCERPT_CHARACTERS = 600


def note_key(note: AuthorNote) -> str:
    """The value of a note's `data-note`, by which review mode finds its block again."""
    return hashlib.sha256(ascii(note).encode()).hexdigest()[:8]


def noted_sample(note: AuthorNote, roster: Roster[SampleRow]) -> SampleRow | Fault | None:
    """None for a note on the prompt."""
    if note.arm is None and note.hash is None:
        if note.sample is None and note.turn is None:
            return None
        if len(roster.by_arm[arm := roster.samples[0].arm]) < len(roster.samples):
            return Fault("names no arm.", f'Add one, such as arm = "{arm}".')
    return roster.pinned(note)


def place_notes(
    notes: Sequence[AuthorNote], traces: Sequence[tuple[SampleRow, Trace]], max_samples: int | None
) -> list[PlacedNote]:
    roster, counts = Roster([row for row, _ in traces]), defaultdict[str, Iterator[int]](count)
    found = {(row.arm, row.number): (next(counts[row.arm]), trace) for row, trace in traces}

    def place(note: AuthorNote) -> PlacedNote:
        sample = noted_sample(note, roster)
        if isinstance(sample, SampleRow):
            return _placed(note, sample, *found[sample.arm, sample.number], max_samples)
        return _unplaced(sample) if sample else PlacedNote()

    return list(map(place, notes))


def _placed(
    note: AuthorNote, sample: SampleRow, position: int, trace: Trace, max_samples: int | None
) -> PlacedNote:
    if max_samples is not None and position >= max_samples:
        return _unplaced(Fault("is on a sample that has no page.", "Raise --max-samples."))
    if note.turn and not trace.units_in(Turns(note.turn.last, note.turn.last)):
        last = max((unit.number for unit in trace.units), default=0)
        remedy = f"Its turns and paragraphs run from 1 to {last}."
        return _unplaced(Fault(f"is ignored: the trace has no turn {note.turn.last}.", remedy))
    excerpt = tuple(_excerpt(trace, _units(note, trace))) if note.featured else ()
    return PlacedNote(sample.arm, sample.number, position, excerpt)


def _unplaced(fault: Fault) -> PlacedNote:
    return PlacedNote(fault=fault.cause, remedy=fault.remedy)


def _units(note: AuthorNote, trace: Trace) -> list[Unit]:
    """A note on a whole sample quotes its response, or else where it stopped."""
    if note.turn is None:
        closing = trace.closing if isinstance(trace, Episode) else 0
        own = (u for u in trace.units if u.block.role == "assistant" and u.block.message >= closing)
        return [unit for unit in own if unit.part == "response"] or trace.units[-1:]
    return trace.units_in(note.turn)


def _excerpt(trace: Trace, units: Sequence[Unit]) -> Iterator[Quoted]:
    """The opening of the units. An ellipsis shows where the rest is left out."""
    room = _EXCERPT_CHARACTERS
    for unit in units:
        speaker = unit.block.speaker
        text = trace.text[slice(*(unit.span if speaker is None else unit.block.body))]
        if speaker is None and unit.block.role != "assistant":
            speaker = unit.block.role.capitalize()
        if len(text) > room + _EXCERPT_CHARACTERS // 2:
            ends = [text.rfind(end, room // 3, room + 1) for end in ("\n\n", ". ", ".\n", "。")]
            yield Quoted(speaker, text[: max(ends) + 1 or room].rstrip(), is_cut=True)
            return
        room -= len(text)
        is_cut = room < _EXCERPT_CHARACTERS // 4 and unit is not units[-1]
        yield Quoted(speaker, text, is_cut)
        if is_cut:
            return


# Warn of the verdicts, notes and labels in gallery.toml that match nothing.

_MOST_SHOWN = 10
_NO_PROBLEM = Fault("matches no problem.", "")
"""The search for a near name is slow, so its remedy is found only if it is shown."""


def report_unmatched(options: Options, rows: Sequence[ProblemRow], warn: Warn) -> None:
    by_id, file = {row.id: Roster(row.samples) for row in rows}, str(options.config)
    places = {row.id: iter(row.notes) for row in rows if row.notes}
    seen: set[tuple[str, str, int]] = set()

    def fault_of(pin: Pin) -> Fault | None:
        if pin.problem not in by_id:
            return _NO_PROBLEM
        if isinstance(pin, AuthorNote):
            place = next(places[pin.problem])
            return Fault(place.fault, place.remedy) if place.fault else None
        if isinstance(pin, Override):
            return _override_fault(pin, by_id[pin.problem], seen)
        found = labelled_sample(pin, by_id[pin.problem], options.labels)
        return found if isinstance(found, Fault) else None

    kinds: dict[str, Mapping[Any, int | None]]
    kinds = {"verdicts": options.verdicts, "notes": options.notes, "labelled": options.labelled}
    for kind, pins in kinds.items():
        faults = [(pin, line, fault) for pin, line in pins.items() if (fault := fault_of(pin))]
        for pin, line, fault in faults[:_MOST_SHOWN]:
            remedy = suggest(pin.problem, by_id) if fault is _NO_PROBLEM else fault.remedy
            warn(Diagnostic(f"{_name(pin)} {fault.cause}", remedy, file, line))
        if rest := len(faults[_MOST_SHOWN:]):
            cause = f"{rest:,} more of the [[{kind}]] blocks have such a fault."
            warn(Diagnostic(cause, "Check that this configuration belongs to this input.", file))
    for label, line in options.labels.items():
        values = (sample.labels[label.name] for row in rows for sample in row.samples)
        if label.question and not any(value.by for value in values):
            cause = f"The label '{one_line(label.name)}' has no answers, so the site leaves it out."
            remedy = "Run gallery label INPUT --url URL --model NAME to ask its question."
            warn(Diagnostic(cause, remedy, file, line))


def _name(pin: Pin) -> str:
    arm = f" for '{one_line(pin.arm)}'" if pin.arm else ""
    label = f" '{one_line(pin.label)}'" if isinstance(pin, LabelSetting) else ""
    return f"The {_PIN_NAMES[type(pin)]}{label}{arm} on '{one_line(pin.problem)}'"
