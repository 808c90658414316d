"""What the commands judge, label and dispersion leave beside the input, for builds to read.

The fields of these tuples are the keys in the files, so they may be added to but never renamed.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from gallery.model.samples import flat_hash

JUDGEMENTS = "gallery.judgements"
DISPERSION = "gallery.dispersion"
LABELS = "gallery.labels"
NAMES = (JUDGEMENTS, DISPERSION, LABELS)
FORMAT = 1

JUDGE_VERDICTS = ("correct", "incorrect", "unsure")
LABEL_ANSWERS = ("yes", "no", "unsure")
FEWEST_TRIED = 10
PASS_PERCENT = 90
UNTRIED = "untried"
"""The `graded_by` of a verdict once it is known to be only a suggestion."""


class Trial(NamedTuple):
    """How a judge did on samples whose verdicts were known. With none, it is untried."""

    by: str
    """The model's name for readers, which heeds what the server called it."""
    model: str
    """The name that the server was asked for."""
    samples: int
    agreed: int
    unsure: int
    made: int
    """The wrong samples that were made with another problem's expected answer."""
    digest: str
    """Of the questions that were put, so that a trial once passed is not held again."""
    server: str = ""
    """A digest of its address."""
    max_tokens: int = 0
    cut_off: int = 0
    """The replies that gave no verdict because they reached that limit."""
    posed: int = 0
    """The samples whose response was itself an expected answer, the problem's own or another's."""
    posed_agreed: int = 0

    @property
    def parts(self) -> list[tuple[int, int]]:
        """Agreed and tried, for the real samples and for the posed ones."""
        real = (self.agreed - self.posed_agreed, self.samples - self.posed)
        return [real, (self.posed_agreed, self.posed)]

    @property
    def failed(self) -> bool:
        """Each part must pass too, so that the easier cannot make up for the harder."""
        return not is_enough(self.agreed, self.samples) or not all(
            is_enough(agreed + max(0, FEWEST_TRIED - tried), max(tried, FEWEST_TRIED))
            for agreed, tried in self.parts
        )


def is_enough(agreed: int, tried: int) -> bool:
    return agreed * 100 >= tried * PASS_PERCENT


class Standing(NamedTuple):
    """All the trials that count for one model on one server."""

    total: Trial
    """The latest, with the counts of all."""
    trials: int
    set_aside: int
    """Those that failed only for a lower limit on a reply's length."""
    failed: bool

    @property
    def passed(self) -> bool:
        return self.total.samples > 0 and not self.failed


class Judgement(NamedTuple):
    problem: str
    arm: str
    sample: int
    hash: str
    question: str
    """A digest of the problem's text and its expected answer."""
    verdict: str
    reason: str
    by: str
    graded_by: str = "judge"
    server: str = ""


class LabelAnswer(NamedTuple):
    problem: str
    arm: str
    sample: int
    hash: str
    label: str
    question: str
    """A digest of the label's question and the problem's text."""
    answer: str
    """One of `LABEL_ANSWERS`, or else why it is unknown: unquoted, unfit, unreadable or failed."""
    quote: str
    by: str
    model: str
    """The name that the server was asked for."""

    @property
    def is_answer(self) -> bool:
        """If not, the next run asks again."""
        return self.answer in (*LABEL_ANSWERS, "unquoted")


class Method(NamedTuple):
    model: str
    whole: bool


class Dispersed(NamedTuple):
    """The dispersion of one arm's samples of one problem."""

    problem: str
    arm: str
    traces: str
    """A digest of the samples' hashes."""
    model: str
    whole: bool
    dispersion: float | None
    """None if fewer than two of the samples hold any text."""
    read: int
    characters: int


@dataclass(frozen=True, slots=True)
class Sidecars:
    trials: Sequence[Standing] = ()
    judgements: Mapping[str, Sequence[Judgement]] = field(default_factory=dict)
    """By problem, oldest first, and only those of a judge that has passed its trial."""
    suggestions: Mapping[str, Sequence[Judgement]] = field(default_factory=dict)
    """Likewise those of an untried judge. Only review mode shows them."""
    method: Method | None = None
    """The one last asked for."""
    spreads: Mapping[str, Sequence[Dispersed]] = field(default_factory=dict)
    """By problem, and by `method` alone."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """The path of the first file of each name."""
    held: Sequence[Trial] = ()
    """Every trial as it is stored, oldest first."""
    labels: Mapping[str, Sequence[LabelAnswer]] = field(default_factory=dict)
    """By problem, oldest first."""

    def with_suggestions(self) -> "Sidecars":
        """They come first, so that a verdict that counts has the last word."""
        both = {id: [*own, *self.judgements.get(id, ())] for id, own in self.suggestions.items()}
        return replace(self, judgements={**self.judgements, **both})

    def spread_of(self, problem: str, hashes: Sequence[str]) -> Dispersed | None:
        """The traces identify it, as ARM=PATH may give their arm another name in each command."""
        traces = traces_digest(hashes), traces_digest(map(flat_hash, hashes))
        return next((s for s in self.spreads.get(problem, ()) if s.traces in traces), None)


def digest(value: object) -> str:
    """Stored files hold these, so the definition must never change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def public_name(model: str) -> str:
    """A server may name its model by a local path, of which only the last part is published."""
    is_path = re.match(r"[/~.]|.*\\|.*/.*/|.*\.(gguf|safetensors|bin)$", model)
    return last_part(model) if is_path else model


def last_part(model: str) -> str:
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1]


def credit(served: str, asked: str) -> str:
    """What readers are told of a model. Some servers ignore the name that they are asked for."""
    served, asked = public_name(served), public_name(asked)
    return served if asked in served else f"{served} (asked for as {asked})"


def served_name(credit: str) -> str:
    return credit.partition(" (asked for as ")[0]


def traces_digest(hashes: Iterable[str]) -> str:
    return digest(sorted(hashes))
