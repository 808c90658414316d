"""Match verdicts and notes to the samples that they name, and report those that match none."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple, TypeVar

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
)
from gallery.model.sidecars import Judgement, digest
from gallery.parse.episode import Episode
from gallery.parse.trace import Trace, Unit

# Find the sample that a verdict or a note names, or say why there is none.

Pin = Override | AuthorNote | LabelSetting
_PIN_NAMES = {Override: "verdict", AuthorNote: "note", LabelSetting: "label"}
P = TypeVar("P", Override, AuthorNote)
S = TypeVar("S", Sample, SampleRow)


class Fault(NamedTuple):
    cause: str
    """The rest of a sentence that starts with the verdict or the note."""
    remedy: str


def pinned_sample(pin: Pin, samples: Sequence[S]) -> S | Fault:
    """Without a sample number it is the sample that has the hash, or else the arm's first."""
    if pin.arm and any(sample.pooled_as == pin.arm for sample in samples):
        return _pinned_step(pin, [s for s in samples if pin.arm in (s.arm, s.pooled_as)])
    own = [sample for sample in samples if pin.arm in (None, sample.arm)]
    if not own:
        return Fault("matches no arm of it.", suggest(pin.arm or "", (s.arm for s in samples)))
    named = [sample for sample in own if pin.sample in (None, sample.number)]
    if not named:
        numbers = listed(str(sample.number) for sample in own)
        return Fault("matches no sample.", f"Its samples are {numbers}.")
    for sample in named:
        if pin.hash is None or pin.hash.lower() == sample.hash:
            return sample
    what = _PIN_NAMES[type(pin)]
    return Fault(
        "is ignored: the trace has changed, and its hash no longer matches.",
        f'Read the trace again. If the {what} holds, set hash = "{named[0].hash}".',
    )


def narrowing(samples: Sequence[S]) -> Callable[[Pin], Sequence[S]]:
    """Gives the few samples that a pin could name, so that many pins do not each try them all."""
    pooled = {sample.pooled_as for sample in samples}
    index: defaultdict[object, list[S]] = defaultdict(list)
    for sample in (sample for sample in samples if sample.arm not in pooled):
        index[sample.arm, sample.number].append(sample)
        index[sample.arm, sample.hash].append(sample)
    return lambda pin: index.get((pin.arm, pin.hash if pin.sample is None else pin.sample), samples)


def _pinned_step(pin: Pin, samples: Sequence[S]) -> S | Fault:
    """The pin names an arm that is split into steps. Its number settles what its hash does not."""
    alike = [sample for sample in samples if (pin.hash or sample.hash).lower() == sample.hash]
    own = [
        sample for sample in alike if sample.arm == pin.arm and pin.sample in (None, sample.number)
    ]
    numbered = {s.pooled_number: s for s in alike if s.pooled_number is not None}
    number = min(numbered, default=0) if pin.sample is None else pin.sample
    # Records without a step keep the arm's name, and a pin that fits one of them means it.
    if own or number in numbered:
        return own[0] if own else numbered[number]
    if pin.hash and alike:
        return next((sample for sample in alike if sample.number == pin.sample), alike[0])
    arms = listed(dict.fromkeys(sample.arm for sample in samples))
    return Fault("matches no sample of any step.", f"The steps are the arms {arms}.")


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


def judged_sample(override: Override, samples: Sequence[S]) -> S | Fault:
    """A verdict also lapses with the expected answer that it was given against."""
    sample = pinned_sample(override, samples)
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
    near = narrowing(samples if overrides else [])
    pinned = ((judged_sample(override, near(override)), override) for override in overrides)
    return {
        (sample.arm, sample.number): override
        for sample, override in pinned
        if not isinstance(sample, Fault)
    }


def override_fault(
    override: Override, samples: Sequence[SampleRow], seen: set[tuple[str, str, int]]
) -> Fault | None:
    """`seen` gathers the samples that earlier overrides have settled."""
    sample = judged_sample(override, samples)
    if isinstance(sample, Fault):
        return sample
    key = (override.problem, sample.arm, sample.number)
    if key in seen:
        return Fault("replaces an earlier one for the same sample.", "Remove one of them.")
    seen.add(key)
    count = sum(other.arm == sample.arm for other in samples)
    if override.sample is None and override.hash is None and count > 1:
        return Fault(
            f"names no sample, so of {count} it applies only to the first.",
            f"Add sample = {sample.number}.",
        )
    return None


def labelled_sample(
    setting: LabelSetting, samples: Sequence[SampleRow], labels: Collection[Label]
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
    return pinned_sample(setting, samples)


# Match a judge's verdicts to the samples that it saw.


def question_digest(sample: Sample) -> str:
    """A verdict holds only for the problem and the expected answer that the judge was shown."""
    return digest([sample.question, sample.expected])


def judgement_of(sample: Sample, judgements: Sequence[Judgement]) -> Judgement | None:
    """The latest on this text. The judge sees no arm, so an arm may be renamed freely."""
    if not judgements:
        return None
    hash, question = sample.hash, question_digest(sample)
    return next((j for j in reversed(judgements) if (j.hash, j.question) == (hash, question)), None)


# Place the author's notes: on a prompt, on a sample's card, or beside its turns.

_EXCERPT_CHARACTERS = 600


def note_key(note: AuthorNote) -> str:
    """The value of a note's `data-note`, by which review mode finds its block again."""
    return hashlib.sha256(ascii(note).encode()).hexdigest()[:8]


def noted_sample(note: AuthorNote, samples: Sequence[SampleRow]) -> SampleRow | Fault | None:
    """None for a note on the prompt."""
    if note.arm is None and note.hash is None:
        if note.sample is None and note.turn is None:
            return None
        if len({sample.arm for sample in samples}) > 1:
            return Fault("names no arm.", f'Add one, such as arm = "{samples[0].arm}".')
    return pinned_sample(note, samples)


def place_note(
    note: AuthorNote, traces: Sequence[tuple[SampleRow, Trace]], max_samples: int | None
) -> PlacedNote:
    samples = [row for row, _ in traces]
    sample = noted_sample(note, samples)
    if sample is None:
        return PlacedNote()
    if isinstance(sample, Fault):
        return _unplaced(sample)
    position = [other for other in samples if other.arm == sample.arm].index(sample)
    if max_samples is not None and position >= max_samples:
        return _unplaced(Fault("is on a sample that has no page.", "Raise --max-samples."))
    _, trace = traces[samples.index(sample)]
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


# Warn of the verdicts and notes in gallery.toml that match nothing.

_MOST_SHOWN = 10
_NO_PROBLEM = Fault("matches no problem.", "")
"""The search for a near name is slow, so its remedy is found only if it is shown."""


def report_unmatched(options: Options, rows: Sequence[ProblemRow], warn: Warn) -> None:
    by_id, file = {row.id: row for row in rows}, str(options.config)
    near = cache(lambda problem: narrowing(by_id[problem].samples))
    places = {row.id: iter(row.notes) for row in rows if row.notes}
    seen: set[tuple[str, str, int]] = set()

    def fault_of(pin: Pin) -> Fault | None:
        if pin.problem not in by_id:
            return _NO_PROBLEM
        if isinstance(pin, AuthorNote):
            place = next(places[pin.problem])
            return Fault(place.fault, place.remedy) if place.fault else None
        if isinstance(pin, Override):
            return override_fault(pin, near(pin.problem)(pin), seen)
        found = labelled_sample(pin, near(pin.problem)(pin), options.labels)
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


def _name(pin: Pin) -> str:
    arm = f" for '{one_line(pin.arm)}'" if pin.arm else ""
    label = f" '{one_line(pin.label)}'" if isinstance(pin, LabelSetting) else ""
    return f"The {_PIN_NAMES[type(pin)]}{label}{arm} on '{one_line(pin.problem)}'"
