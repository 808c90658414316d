"""One problem's records joined into its samples: numbers, duplicates and shared text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gallery.messages.errors import Diagnostic, one_line
from gallery.messages.notices import Notices, quoted
from gallery.model import Arm
from gallery.readers.record import ArmDetails, Statement
from gallery.readers.source import Source

# "1 1/2" is not "11/2".
_IDLE_SPACE = re.compile(r"(?<![\d\s])\s+|\s+(?![\d\s])")
_WHOLE_NUMBER = re.compile(r"0{0,2}(\d{1,18}?)(?:\.0)?")


class StoredRecord(NamedTuple):
    """A record without its trace, as it waits in the database."""

    key: int
    origin: int
    line: int | None
    position: int
    text: str | None
    expected: str | None
    category: str | None
    note: str | None
    number: int | None
    gap: int
    withheld: bool
    correct: bool | None
    tokens: int | None
    cut_off: bool
    size: int
    trace_digest: bytes


class Origin(NamedTuple):
    """What many records have in common: their file, their run, and so their arm."""

    source: Source
    run: ArmDetails
    arm: Arm
    rank: int
    """The arm's place among the arms."""


class Joined(NamedTuple):
    category: str | None
    summary: tuple[Any, ...]
    """What `ProblemStore.load` unpacks."""
    kept: list[StoredRecord]


def squeezed(text: str) -> str:
    """Texts that differ only in white space, or in how accents are encoded, are one text."""
    return _IDLE_SPACE.sub("", " ".join(unicodedata.normalize("NFC", text).split()))


def _compared(text: str) -> str:
    """AIME's answers are written 073 in one file and 73 in another."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else squeezed(text)


class Joiner:
    def __init__(self, origins: Sequence[Origin], notices: Notices) -> None:
        self._origins = origins
        self._notices = notices
        self._overlaps: set[str] = set()
        self.duplicates = 0

    def join(
        self, problem_id: str, records: list[StoredRecord], listed: Statement | None
    ) -> Joined:
        by_arm: dict[int, list[StoredRecord]] = {}
        for facts in records:
            by_arm.setdefault(self._origins[facts.origin].rank, []).append(facts)
        arms = [self._numbered(problem_id, by_arm[rank]) for rank in sorted(by_arm)]
        kept = [facts for arm in arms for _, facts in arm]
        listed = listed or Statement(None, None, None, None, None, None)
        text, texts = self._shared(problem_id, "text", listed.text, kept, lambda f: f.text)
        expected, answers = self._shared(
            problem_id, "expected answer", listed.expected, kept, lambda f: f.expected
        )
        samples = [
            self._sample(number, facts, texts[facts.key], answers[facts.key])
            for arm in arms
            for number, facts in arm
        ]
        category = listed.category or next((f.category for f in kept if f.category), None)
        note = listed.note or next((facts.note for facts in kept if facts.note), None)
        return Joined(category, (text, expected, category, note, samples), kept)

    def _sample(
        self, number: int, facts: StoredRecord, text: str | None, expected: str | None
    ) -> tuple[Any, ...]:
        _, run, arm, _ = self._origins[facts.origin]
        limit = None if run.max_tokens == arm.max_tokens else run.max_tokens
        recorded = (facts.correct, facts.tokens, facts.cut_off, limit, run.resampled)
        return (arm.id, number, facts.withheld, text, expected, *recorded)

    def _numbered(
        self, problem_id: str, records: list[StoredRecord]
    ) -> list[tuple[int, StoredRecord]]:
        """One arm's samples in order. Those without a number take the free ones."""
        numbered: dict[int, StoredRecord] = {}
        for facts in records:
            if facts.number is not None:
                if facts.number in numbered:
                    self._warn_of_duplicate(problem_id, numbered[facts.number], facts)
                numbered[facts.number] = facts
        number = 0
        for facts in records:
            if facts.number is None:
                number += facts.gap
                while number in numbered:
                    number += 1
                numbered[number] = facts
                number += 1
                if facts.origin != records[0].origin:
                    self._warn_of_overlap(problem_id, records[0], facts)
        return sorted(numbered.items())

    def _shared(
        self,
        problem_id: str,
        what: str,
        listed: str | None,
        kept: list[StoredRecord],
        own: Callable[[StoredRecord], str | None],
    ) -> tuple[str | None, dict[int, str | None]]:
        """The problem's value, and each sample's: its own, else its arm's, else the problem's."""
        givers = {value: facts for facts in reversed(kept) if (value := own(facts))}
        common = listed or next(filter(None, map(own, kept)), None)
        differing = [
            value
            for value in givers
            if value != common and _compared(value) != _compared(common or "")
        ]
        if not differing:
            return common, {facts.key: common for facts in kept}
        other = "the --problems file" if listed else self._place(givers[common or ""])
        self._warn(
            f"problems with more than one {what}",
            f"The {what} of problem {quoted(problem_id)} differs from the one in {other}. "
            "Each sample keeps its own.",
            "If these are different problems, name a better id with --field id=PATH, "
            "or pair by text with --field id=",
            givers[differing[-1]],
        )
        ranks = {facts.key: self._origins[facts.origin].rank for facts in kept}
        of_arm = {ranks[facts.key]: value for facts in reversed(kept) if (value := own(facts))}
        values = {facts.key: own(facts) or of_arm.get(ranks[facts.key]) for facts in kept}
        distinct = set(differing)
        return common, {
            key: value if value in distinct else common for key, value in values.items()
        }

    def _warn_of_duplicate(
        self, problem_id: str, earlier: StoredRecord, later: StoredRecord
    ) -> None:
        self.duplicates += 1
        self._warn(
            "duplicate samples",
            f"Sample {later.number} of problem {quoted(problem_id)} in arm "
            f"{quoted(self._origins[later.origin].arm.id)} is also in {self._place(earlier)}. "
            "The later one is used.",
            "To keep both, name separate runs with ARM=PATH, or renumber with --field sample=",
            later,
        )

    def _warn_of_overlap(self, problem_id: str, earlier: StoredRecord, later: StoredRecord) -> None:
        """Two runs can share a model or a folder, and would then pass for one arm."""
        first, (source, run, arm, _) = self._origins[earlier.origin], self._origins[later.origin]
        is_chosen = source.arm or (run.arm and run.arm != run.model)
        if first.source is source or is_chosen or arm.id in self._overlaps:
            return
        self._overlaps.add(arm.id)
        self._warn(
            "arms drawn from overlapping files",
            f"Problem {quoted(problem_id)} is also in {self._place(earlier)}, and both files are "
            f"read as samples of the arm {quoted(arm.id)}.",
            "Give each file as ARM=PATH: with one name if that is right, or with two if not.\n"
            "If the files are different data sets that share ids, pair by text with --field id=",
            later,
        )

    def _place(self, facts: StoredRecord) -> str:
        file = one_line(str(self._origins[facts.origin].source.path))
        return f"{file}:{facts.line}" if facts.line else f"{file}, record {facts.position + 1}"

    def _warn(self, kind: str, cause: str, remedy: str, facts: StoredRecord) -> None:
        file = str(self._origins[facts.origin].source.path)
        cause = cause if facts.line else f"Record {facts.position + 1}: {cause}"
        self._notices.add(kind, Diagnostic(cause, remedy, file, facts.line))
