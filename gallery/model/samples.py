"""Samples and problems: as they were recorded, as they were read, and summed up without text."""

import hashlib
import statistics
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

# The values that pass between layers. Nothing here does I/O.

Outcome = Literal["correct", "incorrect", "no_answer", "ungraded"]
GradedBy = Literal["override", "recorded", "checker", "judge"]
CheckerName = Literal["builtin", "math-verify"]
TokenSource = Literal["recorded", "tokenizer", "estimate"]
Part = Literal["reasoning", "response"]
Sender = Literal["system", "user", "assistant", "tool"]
Loss = Literal["filtered", "aborted"]
Lost = Mapping[str, Mapping[str, int]]
"""By arm and problem, how many replies were filtered or aborted."""


@dataclass(frozen=True, slots=True)
class Input:
    """One INPUT argument: a file or a folder, with the name that `ARM=PATH` gave it."""

    path: Path
    arm: str | None = None


@dataclass(frozen=True, slots=True)
class Arm:
    """One model, configuration or checkpoint."""

    id: str
    label: str
    model: str | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    run: str | None = None
    step: int | None = None
    """Each step of a training run is an arm. Both of these are set, or neither."""
    pooled_as: str | None = None
    """The arm that it is a part of when steps and runs are not told apart, if that is another."""
    asked_for: str | None = None
    """The name that a server was asked for, where `model` is the one that it answered as."""
    mixed_temperatures: tuple[float, ...] = ()
    """Those of its samples, where they differ."""


def step_label(run: str | None, step: int | None) -> str:
    return f"{run}, step {step}"


class Span(NamedTuple):
    start: int
    end: int


class Content(NamedTuple):
    """One part of a message."""

    kind: Literal["text", "reasoning", "call", "result", "image", "code"]
    text: str
    """For a call, its arguments. For an image without `data`, where it was said to be."""
    name: str = ""
    """A tool's name, a caption for reasoning, an image's suffix, or the language of code."""
    is_error: bool = False
    data: bytes = b""
    stored: Span | None = None
    """Where the sample's flat text has it, which is its `reasoning` and then its `completion`."""


COMMENTARY = "Commentary"
"""The caption of what a model says about its work on the way to an answer."""


class Message(NamedTuple):
    role: Sender
    contents: tuple[Content, ...]
    speaker: str | None = None
    turn: int = 0
    """Its number in a chat among agents, where each message is a turn."""


class Recorded(NamedTuple):
    """What a record says of a sample, apart from its text.

    It passes whole from the reader to the figures and the templates.
    """

    correct: bool | None = None
    tokens: int | None = None
    cut_off: bool = False
    """The finish reason says that a length limit ended it."""
    finished: bool = False
    """The finish reason says that the model ended it."""
    withheld: bool = False
    """The provider gave only a summary of the reasoning, or none of it."""
    resampled: str | None = None
    """Why the sample was drawn again."""
    redraw_of: int | None = None
    """The number of the sample that this is a second try of."""
    scores: Mapping[str, float] = {}
    """Rewards and the like, by name. None of them is a verdict."""

    @property
    def is_redraw(self) -> bool:
        return self.redraw_of is not None or bool(self.resampled)


def exceeds(tokens: int, limit: int) -> bool:
    """Whether a count shows that this was not the limit. Servers may count an end token too."""
    return tokens > limit + max(2, limit // 100)


class Sample(NamedTuple):
    """One completion of one problem. A reader builds it, and pairing gives it its place."""

    arm: str
    number: int
    completion: str
    """With `reasoning`, the flat text. Of an episode, that holds only the last exchange."""
    reasoning: str | None = None
    """Reasoning that came in a field of its own."""
    messages: tuple[Message, ...] = ()
    """Every message. Where the flat text says it all, only the system messages."""
    recorded: Recorded = Recorded()
    problem: str | None = None
    expected: str | None = None
    max_tokens: int | None = None
    """This sample's own limit, where it is not its arm's."""
    pooled_as: str | None = None
    pooled_number: int | None = None
    """Its arm and number when steps are not told apart, if they differ."""
    shown: tuple[tuple[str, str], ...] = ()
    """The names and texts that `--show` puts on its card."""
    images: tuple[Content, ...] = ()
    """Those of the problem."""
    asked: str | None = None
    """All that came before the last reply, where that is more than the problem. Never published."""
    code: str | None = None
    """The language, where the format says that the completion is a program."""

    @property
    def is_episode(self) -> bool:
        return any(message.role != "system" for message in self.messages)

    @property
    def size(self) -> int:
        """Characters of trace text."""
        if self.is_episode:
            return sum(len(one.text) for message in self.messages for one in message.contents)
        return len(self.completion) + len(self.reasoning or "")

    @property
    def question(self) -> str | None:
        """What the answer is an answer to."""
        return self.asked or self.problem

    @property
    def hash(self) -> str:
        """Users paste this into gallery.toml, so its definition must never change.

        Episodes often end alike, so theirs has a second part, which covers every message.
        """
        flat = _short_hash("\0".join([*filter(None, [self.reasoning]), self.completion]))
        if not self.is_episode or any(message.turn for message in self.messages):
            return flat
        said = (
            f"{message.role}\0{one.kind}\0{one.name}\0{one.text}{one.data.hex()}"
            for message in self.messages
            if message.role != "system"
            for one in message.contents
        )
        return f"{flat}-{_short_hash(chr(0).join(said))}"

    @property
    def expected_hash(self) -> str:
        """Verdicts in gallery.toml hold this too, so its definition must never change."""
        return _short_hash((self.expected or "").strip())


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:8]


def flat_hash(hash: str) -> str:
    """The part of a sample's hash that covers its flat text."""
    return hash.partition("-")[0]


def is_hash(given: str, hash: str) -> bool:
    """What was stored before episodes were shown whole has only the first part of their hash."""
    return given.lower() in (hash, flat_hash(hash))


class Moved(NamedTuple):
    """A sample that everything it was asked, its tools' results included, puts at another id."""

    former: str
    arm: str
    former_number: int
    number: int


class Problem(NamedTuple):
    """The unit of work. Each sample carries the text and expected answer that apply to it."""

    id: str
    text: str | None
    expected: str | None
    category: str | None
    note: str | None
    samples: tuple[Sample, ...] = ()
    images: tuple[Content, ...] = ()
    moved: tuple[Moved, ...] = ()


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
    role: Sender = "assistant"
    message: int = 0
    """In an episode, its message's place, counted from 1."""
    content: Content | None = None
    """What it is, if it is not prose."""


@dataclass(frozen=True, slots=True)
class Override:
    """A verdict from gallery.toml."""

    problem: str
    arm: str
    verdict: Outcome
    sample: int | None = None
    answer: str | None = None
    note: str | None = None
    by: str | None = None
    hash: str | None = None
    expected_hash: str | None = None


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


class Label(NamedTuple):
    """A [[labels]] block. One with neither a question nor a pattern is set in review mode."""

    name: str
    question: str | None = None
    pattern: str | None = None


FEWEST_CHECKED = 20
"""Until a person has checked so many of a model's answers, its rates are marked as unchecked."""


@dataclass(frozen=True, slots=True)
class LabelSetting:
    """A person's answer for one label of one sample, from gallery.toml."""

    problem: str
    arm: str
    label: str
    answer: str
    sample: int | None = None
    hash: str | None = None
    question: str | None = None
    """The label's question, as it was when it was answered."""
    by: str | None = None


class LabelValue(NamedTuple):
    """One label of one sample."""

    value: bool | None = None
    at: int | None = None
    by: str | None = None
    """A model, a person or the word "pattern". None if nobody was asked."""
    quote: str = ""
    model: str | None = None
    said: bool | None = None
    """The model that was asked and its answer, which a person's may since have replaced."""
    is_set: bool = False
    is_drawn: bool = False
    """Review mode has drawn it to be checked."""

    def set_to(self, answer: str, by: str | None) -> "LabelValue":
        value = {"yes": True, "no": False}.get(answer)
        at, quote = (self.at, self.quote) if value else (None, "")
        return LabelValue(value, at, by or "the author", quote, self.model, self.said, True)


class Verdict(NamedTuple):
    outcome: Outcome
    graded_by: GradedBy | None
    disputed: bool = False
    """The checker is sure, and contradicts the recorded verdict that stands."""
    by: str | None = None
    """The person or the model that gave it."""
    reason: str | None = None
    answer: str | None = None
    """The answer in the words of that person."""
    suggested: str | None = None
    """What an untried judge said, which counts for nothing."""


@dataclass(frozen=True, slots=True)
class Tokens:
    count: int
    source: TokenSource


# What is known about the input once it is read: everything but the text.


@dataclass(frozen=True, slots=True)
class ProblemEntry:
    """One problem in the store."""

    id: str
    category: str | None
    size: int
    """Characters of trace text."""
    digest: str
    """Changes with anything in the loaded Problem, and with nothing else."""
    arms: tuple[str, ...]
    """The arms that have a sample of it."""
    has_text: bool
    has_expected: bool
    moved: tuple[Moved, ...] = ()


@dataclass(frozen=True, slots=True)
class VerdictChoice:
    """The recorded verdict that was taken, if any, and the others that differ from it."""

    taken: str | None
    others: tuple[str, ...]


@dataclass(eq=False)
class FileReport:
    """How one file was understood. Reading fills it in, and pairing adds the counts."""

    path: str
    container: str = ""
    layouts: set[str] = field(default_factory=set)
    """The tool's format, or the shapes that the records turned out to have."""
    roles: dict[str, list[str]] = field(default_factory=dict)
    """The fields that filled each role."""
    unused: list[str] = field(default_factory=list)
    """The fields that nothing was taken from."""
    samples: Counter[str] = field(default_factory=Counter)
    """By arm."""
    problems: int = 0
    corrected: int = 0
    """Problems whose expected answer `--problems` corrects, each counted in one file."""
    skips: Counter[str] = field(default_factory=Counter)
    """By reason."""
    remarks: list[str] = field(default_factory=list)
    verdict_choice: VerdictChoice | None = None
    scales: dict[str, tuple[float, int | None]] = field(default_factory=dict)
    """The would-be verdicts that hold a number other than 0 and 1: the first such, and its line."""

    @property
    def format(self) -> str:
        return ", ".join([self.container, *sorted(self.layouts)])


@dataclass(frozen=True, slots=True)
class Inventory:
    """Arms and entries are in order of first appearance, with a run's steps together."""

    arms: tuple[Arm, ...]
    entries: tuple[ProblemEntry, ...]
    blurbs: Mapping[str, str]
    """By category."""
    skipped: int
    """Records that could not be used."""
    duplicates: int
    """Samples that a later one with the same number replaced."""
    files: tuple[FileReport, ...]
    passed_over: tuple[tuple[str, str], ...]
    """Each file that holds no results, and what it is instead."""
    lost: Lost = field(default_factory=dict)
    longest: Mapping[str, int] = field(default_factory=dict)
    """By arm, the highest recorded count among samples that have no limit of their own."""
    has_verdicts: bool = False
    """Some record gives one."""

    @property
    def verdict_choices(self) -> list[VerdictChoice]:
        return list(
            dict.fromkeys(file.verdict_choice for file in self.files if file.verdict_choice)
        )


# A problem's summary without its traces: all that site-wide pages and figures need.


class SampleRow(NamedTuple):
    arm: str
    number: int
    hash: str
    expected_hash: str
    answer: str | None
    verdict: Outcome
    graded_by: GradedBy | None
    disputed: bool
    tokens: int | None
    tokens_from: TokenSource | None
    truncated: bool
    well_formed: bool | None
    speakers: Sequence[str]
    tool_calls: int
    max_tokens: int | None
    recorded: Recorded
    override_answer: str | None
    """The answer in the words of the author of an override."""
    credit: str | None
    """Who gave the override, or the judge that was asked."""
    stated_at: int | None = None
    """The first turn or paragraph that states the final answer."""
    left_expected_at: int | None = None
    """The first that states the expected answer, in a sample that ends otherwise."""
    loop_at: int | None = None
    """Where the longest loop starts."""
    loop_repeats: int = 0
    shape: str = ""
    """What the list's map draws, as packed by `gallery.assess.shape`."""
    position: int = 0
    """Its place among its arm's samples, which decides its page."""
    vote: int | None = None
    """Equal for equal answers to one problem. None if it has no answer."""
    pooled_as: str | None = None
    pooled_number: int | None = None
    labels: Mapping[str, LabelValue] = {}
    """Every label of the site, by name."""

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


Drawn = TypeVar("Drawn", Sample, SampleRow)


def first_draws(samples: Sequence[Drawn]) -> list[Drawn]:
    """Those of one arm and problem that figures count. A redraw counts only if it stands alone."""
    return [sample for sample in samples if not sample.recorded.is_redraw] or list(samples)


def any_estimated(samples: Iterable[SampleRow]) -> bool:
    return "estimate" in [sample.tokens_from for sample in samples]


def median_length(samples: Sequence[SampleRow]) -> Length | None:
    counts = [sample.tokens for sample in samples if sample.tokens is not None]
    return Length(statistics.median(counts), any_estimated(samples)) if counts else None


def scores_of(samples: Iterable[SampleRow]) -> dict[str, list[float]]:
    """The recorded values of each score."""
    values: dict[str, list[float]] = {}
    for sample in samples:
        for name, value in sample.recorded.scores.items():
            values.setdefault(name, []).append(value)
    return values


class Score(NamedTuple):
    graded: int
    correct: int


def score(samples: Sequence[SampleRow]) -> Score:
    verdicts = [sample.verdict for sample in samples]
    return Score(len(verdicts) - verdicts.count("ungraded"), verdicts.count("correct"))
