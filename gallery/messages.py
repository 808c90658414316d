"""What a person is told: errors, warnings, progress, and how numbers are written."""

import difflib
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from gallery.model.samples import Length, Outcome, ProblemRow

# How numbers and lists are written, the same on pages and in the terminal.

VERDICT_NAMES: dict[Outcome, str] = {
    "correct": "Correct",
    "incorrect": "Incorrect",
    "no_answer": "No answer",
    "ungraded": "Ungraded",
}
VERDICT_MARKS = {"correct": "✓", "incorrect": "✗", "no_answer": "–", "ungraded": "?"}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def extent(rows: Sequence[ProblemRow]) -> str:
    arms = [sample.arm for row in rows for sample in row.samples]
    counts = {"problem": len(rows), "arm": len(set(arms)), "sample": len(arms)}
    return ", ".join(count(number, noun) for noun, number in counts.items())


def listed(items: Iterable[str], most: int = 6) -> str:
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def isolated(name: str) -> str:
    """A right-to-left name ends in a left-to-right mark, or it would pull in the next figure."""
    name = printable(name)
    if name.isascii() or {"R", "AL", "AN"}.isdisjoint(map(unicodedata.bidirectional, name)):
        return name
    return f"{name}\N{LEFT-TO-RIGHT MARK}"


def percent(share: float) -> str:
    # Rounding must not turn "nearly all" into "all".
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share * 100:.1f}%"


def percent_range(interval: tuple[float, float]) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


def points(difference: float) -> str:
    """A difference of two shares, in percentage points."""
    if abs(difference) < 1e-12:
        return "0.0"
    return f"{difference * 100:+.1f}".replace("-", "−")


def points_range(interval: tuple[float, float]) -> str:
    return f"{points(interval[0])} to {points(interval[1])}"


def figure(value: float) -> str:
    """A score, to about three significant digits."""
    places = 3 if abs(value) < 1 else 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
    digits = f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value + 0.0:,.{places}f}"
    return digits.replace("-", "−")


def recorded(value: float) -> str:
    """One sample's score, with no zeros that its record lacked."""
    return figure(value) if abs(value) >= 1000 else f"{value + 0.0:.4g}".replace("-", "−")


def figure_range(interval: tuple[float, float] | None) -> str:
    return " to ".join(map(figure, interval or ()))


def tokens(length: Length | None) -> str:
    return "" if length is None else f"{'≈' * length.estimated}{length.tokens:,.0f}"


def times(ratio: float, estimated: bool) -> str:
    digits = f"{ratio:.2g}" if ratio < 1 else f"{ratio:,.1f}"
    return f"{'≈' * estimated}{digits}×"


def file_size(size: int) -> str:
    if size < 1e6:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:.2f} GB"


def shorten(text: str, width: int) -> str:
    """The start of a text on one line, cut between words."""
    line = " ".join(text[: width * 8].split())
    if len(line) <= width and len(text) <= width * 8:
        return line
    cut = line.rfind(" ", width // 2, width)
    return line[: cut if cut > 0 else width - 1] + "…"


# Errors and warnings that name the file, the line, the cause and the remedy.

# Escape sequences and direction overrides would let a user's text repaint the terminal.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_NAMES = 24
UNPACKED: dict[Path, Path] = {}
"""The temporary folder of each archive that this process has unpacked. No message names one."""


def printable(text: str) -> str:
    """Spell out every character that a terminal would act on, other than tabs and newlines."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def one_line(text: str, width: int | None = None) -> str:
    """A user's text as one terminal line, shortened to `width` characters."""
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """`cause` and `remedy` are whole sentences."""

    cause: str
    remedy: str = ""
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.file and self.line else self.file
        message = f"{one_line(place)}: {self.cause}" if place else self.cause
        remedy = "".join(f"\n  {line}" for line in self.remedy.split("\n") if line)
        message += remedy
        for archive, folder in UNPACKED.items():
            message = message.replace(one_line(str(folder)), one_line(str(archive)))
        return printable(message)


Warn = Callable[[Diagnostic], None]


class GalleryError(Exception):
    """Bad input or a refusal. The message is complete: show it without a traceback."""

    def __init__(
        self, cause: str, remedy: str = "", file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause, remedy, file, line)
        self.diagnostic = Diagnostic(cause, remedy, file, line)

    def __str__(self) -> str:
        return str(self.diagnostic)


def missing_extra(extra: str, purpose: str) -> GalleryError:
    """The package is not on PyPI, so the remedy names the extra's own library."""
    libraries = {
        "cards": "pillow",
        "embeddings": "sentence-transformers",
        "excel": "python-calamine",
        "math": "math-verify",
        "parquet": "pyarrow",
        "tokenizers": "tokenizers huggingface-hub",
    }
    return GalleryError(
        f"{purpose} needs the optional extra '{extra}', which is not installed.",
        f"Run: pip install {libraries[extra]}\n"
        f"Or, in a checkout of trace-gallery: pip install '.[{extra}]'",
    )


def suggest(name: str, valid: Iterable[str]) -> str:
    """A remedy that gives the nearest valid name if it is close, or else some valid ones."""
    by_folded = {choice.casefold(): choice for choice in valid}
    if nearest := difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.7):
        return f"The nearest valid name is '{one_line(by_folded[nearest[0]])}'."
    shown = ", ".join(one_line(choice, 40) for choice in islice(by_folded.values(), _MOST_NAMES))
    return shown and f"Valid names: {shown}{', …' if len(by_folded) > _MOST_NAMES else '.'}"


# Warnings, folded so that thousands of one kind become a few and a count.

SHOWN = 3


def quoted(text: str) -> str:
    return f"'{one_line(text, 60)}'"


class Notices:
    """A kind names its warnings in the plural, such as "duplicate samples"."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._first: dict[str, list[Diagnostic]] = {}

    def add(
        self,
        kind: str,
        cause: str,
        remedy: str = "",
        file: str | None = None,
        line: int | None = None,
    ) -> None:
        self.counts[kind] += 1
        first = self._first.setdefault(kind, [])
        if len(first) < SHOWN:
            first.append(Diagnostic(cause, remedy, file, line))

    def absorb(self, other: "Notices") -> None:
        self.counts.update(other.counts)
        for kind, diagnostics in other._first.items():
            self._first[kind] = (self._first.get(kind, []) + diagnostics)[:SHOWN]

    def folded(self) -> list[Diagnostic]:
        folded = []
        for kind, first in self._first.items():
            folded += first
            if (total := self.counts[kind]) > len(first):
                more = total - len(first)
                folded.append(Diagnostic(f"And {more:,} more: {total:,} {kind} in all."))
        return folded


# Warnings, progress and timings. All that it prints goes to standard error.

T = TypeVar("T")

_FEWEST_FOR_A_BAR = 50


class Reporter:
    def __init__(self) -> None:
        self.quiet = False
        self.printed: list[Diagnostic] = []
        self._warnings: list[Diagnostic] = []

    def warn(self, warning: Diagnostic) -> None:
        """Warnings wait for `settle`, so that a run that fails gives one message."""
        self._warnings.append(warning)

    def settle(self, strict: bool) -> None:
        warnings, self._warnings = self._warnings, []
        if strict and warnings:
            raise GalleryError(
                "\n".join(map(str, warnings))
                + f"\n--strict makes {count(len(warnings), 'warning')} an error."
            )
        self.printed += warnings
        for warning in warnings:
            print(f"warning: {warning}", file=sys.stderr)

    def say(self, message: str) -> None:
        if not self.quiet:
            print(printable(message), file=sys.stderr)

    def track(self, items: Iterable[T], total: int) -> Iterable[T]:
        if self.quiet or total < _FEWEST_FOR_A_BAR or not sys.stderr.isatty():
            return items
        from rich.console import Console  # Slow to import, and logs never need it.
        from rich.progress import track

        return track(items, "Problems", total, console=Console(stderr=True), transient=True)
