"""Errors and warnings that name the file, the line, the cause and the remedy."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

# Escape sequences and direction overrides would let a user's text repaint the terminal.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_NAMES = 24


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
        return printable(message + remedy)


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
