"""Progress through work that takes minutes: a bar in a terminal, and a few lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from gallery.messages.reporter import Reporter

_SECONDS_BETWEEN_LINES = 30


@contextmanager
def progress(reporter: Reporter, label: str, total: int) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each step."""
    if sys.stderr.isatty() and not reporter.quiet:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task(label, total=total)
            yield lambda: bar.advance(task)
        return
    done, said_at = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, said_at
        done += 1
        if done == total or time.monotonic() - said_at >= _SECONDS_BETWEEN_LINES:
            said_at = time.monotonic()
            reporter.say(f"{label}: {done:,} of {total:,}")

    yield advance
