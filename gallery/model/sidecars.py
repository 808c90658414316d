"""What `gallery judge` and `gallery dispersion` leave beside the input, for builds to read.

The fields of these tuples are the keys in the files, so they may be added to but never renamed.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

JUDGEMENTS = "gallery.judgements"
DISPERSION = "gallery.dispersion"
NAMES = (JUDGEMENTS, DISPERSION)
FORMAT = 1

JUDGE_VERDICTS = ("correct", "incorrect", "unsure")
FEWEST_TRIED = 10
PASS_PERCENT = 90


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

    @property
    def failed(self) -> bool:
        return self.agreed * 100 < self.samples * PASS_PERCENT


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
    trials: Sequence[Trial] = ()
    """The latest of each judge."""
    judgements: Mapping[str, Sequence[Judgement]] = field(default_factory=dict)
    """By problem, oldest first, and without those of a judge that failed its trial."""
    method: Method | None = None
    """The one last asked for."""
    spreads: Mapping[str, Sequence[Dispersed]] = field(default_factory=dict)
    """By problem, and by `method` alone."""
    sources: Mapping[str, str] = field(default_factory=dict)
    """The path of the first file of each name."""

    def spread_of(self, problem: str, hashes: Iterable[str]) -> Dispersed | None:
        """The traces identify it, as ARM=PATH may give their arm another name in each command."""
        traces = traces_digest(hashes)
        return next((s for s in self.spreads.get(problem, ()) if s.traces == traces), None)


def digest(value: object) -> str:
    """Stored files hold these, so the definition must never change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def public_name(model: str) -> str:
    """A server may name its model by a local path, of which only the last part is published."""
    is_path = re.match(r"[/~.]|.*\\|.*/.*/|.*\.(gguf|safetensors|bin)$", model)
    return re.split(r"[/\\]", model.rstrip("/\\"))[-1] if is_path else model


def traces_digest(hashes: Iterable[str]) -> str:
    return digest(sorted(hashes))
