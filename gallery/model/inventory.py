"""What is known about the input once it is read: everything but the text."""

from collections.abc import Mapping
from dataclasses import dataclass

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
class FileReport:
    """How one file was understood."""

    path: str
    format: str
    roles: Mapping[str, tuple[str, ...]]
    """The fields that filled each role."""
    samples: Mapping[str, int]
    """By arm."""
    problems: int
    skips: Mapping[str, int]
    """By reason."""
    remarks: tuple[str, ...]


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
