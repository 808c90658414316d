"""A problem's summary without its traces: all that site-wide pages and figures need."""

import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gallery.model import GradedBy, Outcome, TokenSource


class SampleRow(NamedTuple):
    arm: str
    number: int
    hash: str
    answer: str | None
    verdict: Outcome
    graded_by: GradedBy | None
    disputed: bool
    tokens: int | None
    tokens_from: TokenSource | None
    truncated: bool
    well_formed: bool | None
    speakers: Sequence[str]
    max_tokens: int | None
    resampled: str | None
    override_answer: str | None
    """The answer in the words of the author of an override."""
    credit: str | None
    """Who gave the override."""
    stated_at: int | None = None
    """The first turn or paragraph that states the final answer."""
    left_expected_at: int | None = None
    """The first that states the expected answer, in a sample that ends otherwise."""
    loop_at: int | None = None
    """Where the longest loop starts."""
    loop_repeats: int = 0
    shape: str = ""
    """What the list's map draws, as packed by `gallery.assess.shape`."""

    @property
    def length(self) -> "Length | None":
        if self.tokens is None:
            return None
        return Length(self.tokens, self.tokens_from == "estimate")


class Quoted(NamedTuple):
    """A turn or a paragraph of an excerpt, in the model's own characters."""

    speaker: str | None
    text: str
    is_cut: bool
    """More follows that is not quoted."""


class PlacedNote(NamedTuple):
    """Where a note stands. With no arm it is on the prompt, and with a fault it is nowhere."""

    arm: str | None = None
    sample: int = 0
    position: int = 0
    """The sample's place among its arm's, which decides its page."""
    excerpt: Sequence[Quoted] = ()
    """Only a featured note has one."""
    fault: str = ""
    remedy: str = ""


class ProblemRow(NamedTuple):
    id: str
    problem: str | None
    expected: str | None
    category: str | None
    samples: Sequence[SampleRow]
    notes: Sequence[PlacedNote] = ()
    """One for each of the problem's notes, in the order of gallery.toml."""

    def of(self, arm: str) -> list[SampleRow]:
        return [sample for sample in self.samples if sample.arm == arm]


class Length(NamedTuple):
    """A figure in tokens, which must show as approximate if an estimate went into it."""

    tokens: float
    estimated: bool


def any_estimated(samples: Iterable[SampleRow]) -> bool:
    return "estimate" in [sample.tokens_from for sample in samples]


def median_length(samples: Sequence[SampleRow]) -> Length | None:
    counts = [sample.tokens for sample in samples if sample.tokens is not None]
    return Length(statistics.median(counts), any_estimated(samples)) if counts else None


class Score(NamedTuple):
    graded: int
    correct: int


def score(samples: Sequence[SampleRow]) -> Score:
    verdicts = [sample.verdict for sample in samples]
    return Score(len(verdicts) - verdicts.count("ungraded"), verdicts.count("correct"))
