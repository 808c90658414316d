"""Warnings, progress and timings. All that it prints goes to standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from gallery.messages.errors import Diagnostic, GalleryError, printable
from gallery.messages.wording import count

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
