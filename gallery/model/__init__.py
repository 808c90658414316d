"""The values that pass between layers. Nothing here does I/O."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

Outcome = Literal["correct", "incorrect", "no_answer", "ungraded"]
GradedBy = Literal["override", "recorded", "checker", "judge"]
CheckerName = Literal["builtin", "math-verify"]
TokenSource = Literal["recorded", "tokenizer", "estimate"]
Part = Literal["reasoning", "response"]

ROLES = (
    "id",
    "arm",
    "sample",
    "problem",
    "expected",
    "completion",
    "reasoning",
    "correct",
    "tokens",
    "finish_reason",
    "category",
    "note",
)


@dataclass(frozen=True, slots=True)
class Input:
    """One INPUT argument: a file or a folder, with the name that `ARM=PATH` gave it."""

    path: Path
    arm: str | None = None


@dataclass(frozen=True, slots=True)
class Arm:
    """One model or configuration."""

    id: str
    label: str
    model: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None


class Message(NamedTuple):
    """Where one message of a chat among agents lies in a completion, written as `Name: text`."""

    start: int
    colon: int
    end: int


@dataclass(frozen=True, slots=True)
class Sample:
    """One completion of one problem, as it was recorded."""

    arm: str
    number: int
    completion: str
    reasoning: str | None = None
    """Reasoning that came in a field of its own."""
    reasoning_withheld: bool = False
    """The provider gave only a summary, or nothing: the text does not show the length."""
    problem: str | None = None
    expected: str | None = None
    correct: bool | None = None
    tokens: int | None = None
    cut_off: bool = False
    """The finish reason says that a length limit ended it."""
    max_tokens: int | None = None
    """This sample's own limit, where it is not its arm's."""
    resampled: str | None = None
    """Why the sample was drawn again."""
    messages: tuple[Message, ...] = ()
    """Empty unless the file records who said what."""

    @property
    def hash(self) -> str:
        """Users paste this into gallery.toml, so its definition must never change."""
        text = self.completion
        if self.reasoning:
            text = f"{self.reasoning}\0{text}"
        return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:8]


@dataclass(frozen=True, slots=True)
class Problem:
    """The unit of work. Each sample carries the text and expected answer that apply to it."""

    id: str
    text: str | None
    expected: str | None
    category: str | None
    note: str | None
    samples: tuple[Sample, ...]


class Span(NamedTuple):
    start: int
    end: int


class Block(NamedTuple):
    """A stretch of a trace that is shown: a turn, a whole monologue, or response text."""

    part: Part
    body: Span
    speaker: str | None = None
    """One name for all of a persona's turns, such as "Persona B"."""
    label: Span | None = None
    """The name as written before the body, such as "Persona B (skeptic)"; None if a tag gave it."""
    caption: str | None = None
    """The title of a tagged block that is not a turn, such as "Group solution"."""


@dataclass(frozen=True, slots=True)
class Override:
    """A verdict from gallery.toml, or from `gallery judge`."""

    problem: str
    arm: str
    verdict: Outcome
    sample: int | None = None
    answer: str | None = None
    note: str | None = None
    by: str | None = None
    hash: str | None = None


class Turns(NamedTuple):
    """The numbers of a run of turns or paragraphs, with both ends included."""

    first: int
    last: int


@dataclass(frozen=True, slots=True)
class AuthorNote:
    """A note from gallery.toml."""

    problem: str
    text: str = ""
    title: str | None = None
    arm: str | None = None
    sample: int | None = None
    hash: str | None = None
    turn: Turns | None = None
    by: str | None = None
    featured: bool = False


class Verdict(NamedTuple):
    outcome: Outcome
    graded_by: GradedBy | None
    disputed: bool = False
    """The checker is sure, and contradicts the recorded verdict that stands."""


@dataclass(frozen=True, slots=True)
class Tokens:
    count: int
    source: TokenSource
