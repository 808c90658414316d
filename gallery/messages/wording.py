"""How numbers and lists are written, the same on pages and in the terminal."""

import unicodedata
from collections.abc import Iterable, Sequence

from gallery.messages.errors import printable
from gallery.model import Outcome
from gallery.model.rows import Length, ProblemRow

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
