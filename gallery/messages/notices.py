"""Warnings, folded so that thousands of one kind become a few and a count."""

from collections import Counter

from gallery.messages.errors import Diagnostic, one_line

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
