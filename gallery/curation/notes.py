"""Place the author's notes: on a prompt, on a sample's card, or beside its turns."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from gallery.curation.pins import Fault, pinned_sample
from gallery.model import AuthorNote
from gallery.model.rows import PlacedNote, Quoted, SampleRow
from gallery.parse.trace import Trace, Unit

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
    note: AuthorNote, traces: Mapping[SampleRow, Trace], max_samples: int | None
) -> PlacedNote:
    samples = list(traces)
    sample = noted_sample(note, samples)
    if sample is None:
        return PlacedNote()
    if isinstance(sample, Fault):
        return _unplaced(sample)
    position = [other for other in samples if other.arm == sample.arm].index(sample)
    if max_samples is not None and position >= max_samples:
        return _unplaced(Fault("is on a sample that has no page.", "Raise --max-samples."))
    trace = traces[sample]
    if note.turn and note.turn.last > len(trace.units):
        remedy = f"Its turns and paragraphs run from 1 to {len(trace.units)}."
        return _unplaced(Fault(f"is ignored: the trace has no turn {note.turn.last}.", remedy))
    excerpt = tuple(_excerpt(trace, _units(note, trace))) if note.featured else ()
    return PlacedNote(sample.arm, sample.number, position, excerpt)


def _unplaced(fault: Fault) -> PlacedNote:
    return PlacedNote(fault=fault.cause, remedy=fault.remedy)


def _units(note: AuthorNote, trace: Trace) -> list[Unit]:
    """A note on a whole sample quotes its response, or else where it stopped."""
    if note.turn is None:
        return [unit for unit in trace.units if unit.part == "response"] or trace.units[-1:]
    return [unit for unit in trace.units if note.turn.first <= unit.number <= note.turn.last]


def _excerpt(trace: Trace, units: Sequence[Unit]) -> Iterator[Quoted]:
    """The opening of the units. An ellipsis shows where the rest is left out."""
    room = _EXCERPT_CHARACTERS
    for unit in units:
        speaker = unit.block.speaker
        text = trace.text[slice(*(unit.span if speaker is None else unit.block.body))]
        if len(text) > room + _EXCERPT_CHARACTERS // 2:
            ends = [text.rfind(end, room // 3, room + 1) for end in ("\n\n", ". ", ".\n", "。")]
            yield Quoted(speaker, text[: max(ends) + 1 or room].rstrip(), is_cut=True)
            return
        room -= len(text)
        is_cut = room < _EXCERPT_CHARACTERS // 4 and unit is not units[-1]
        yield Quoted(speaker, text, is_cut)
        if is_cut:
            return
