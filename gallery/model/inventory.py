"""What is known about the input once it is read: everything but the text."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from gallery.model import Arm


@dataclass(frozen=True, slots=True)
class Entry:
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
    skips: Counter[str] = field(default_factory=Counter)
    """By reason."""
    remarks: list[str] = field(default_factory=list)
    verdict_choice: VerdictChoice | None = None

    @property
    def format(self) -> str:
        return ", ".join([self.container, *sorted(self.layouts)])


@dataclass(frozen=True, slots=True)
class Inventory:
    """Arms and entries are in order of first appearance."""

    arms: tuple[Arm, ...]
    entries: tuple[Entry, ...]
    blurbs: Mapping[str, str]
    """By category."""
    skipped: int
    """Records that could not be used."""
    duplicates: int
    """Samples that a later one with the same number replaced."""
    files: tuple[FileReport, ...]
    passed_over: tuple[tuple[str, str], ...]
    """Each file that holds no results, and what it is instead."""

    @property
    def verdict_choices(self) -> list[VerdictChoice]:
        return list(
            dict.fromkeys(file.verdict_choice for file in self.files if file.verdict_choice)
        )
