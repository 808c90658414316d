"""Find the sample that a verdict or a note names, or say why there is none."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from gallery.messages.errors import suggest
from gallery.messages.wording import listed
from gallery.model import AuthorNote, Override, Sample
from gallery.model.rows import SampleRow

Pin = Override | AuthorNote
S = TypeVar("S", Sample, SampleRow)


class Fault(NamedTuple):
    cause: str
    """The rest of a sentence that starts with the verdict or the note."""
    remedy: str


def pinned_sample(pin: Pin, samples: Sequence[S]) -> S | Fault:
    """Without a sample number it is the sample that has the hash, or else the arm's first."""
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
    what = "verdict" if isinstance(pin, Override) else "note"
    return Fault(
        "is ignored: the trace has changed, and its hash no longer matches.",
        f'Read the trace again. If the {what} holds, set hash = "{named[0].hash}".',
    )
