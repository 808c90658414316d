"""Work through many requests, showing progress and appending each result to a file."""

import asyncio
import json
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from gallery.client.http import Failure, Server
from gallery.curation.sidecars import KINDS, SidecarEntry, is_partial_line, read_entries
from gallery.messages import GalleryError, Reporter, count
from gallery.model.sidecars import FORMAT
from gallery.output.folder import locked_folder

# Append to a file of JSON lines, so that a kill or a second run loses and doubles nothing.


class _Added(NamedTuple):
    rank: tuple[int, ...]
    start: int


class Journal:
    """The file comes into being with its first line, as a build would warn of an empty one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._added: list[_Added] = []

    def entries(self) -> list[SidecarEntry]:
        return list(read_entries(self.path, lambda _: None)) if self.path.exists() else []

    def append(self, values: Mapping[str, Any], rank: tuple[int, ...] = ()) -> None:
        # Without a buffer, a write that fails leaves nothing to be written when the file closes.
        with self._writing(), self.path.open("ab", buffering=0) as file:
            start, line = file.tell(), as_line(values)
            try:
                while line:
                    line = line[file.write(line) :]
            except OSError:
                file.truncate(start)
                raise
        self._added.append(_Added(rank, start))

    def append_entry(self, entry: SidecarEntry) -> None:
        kind = next(name for name, kind in KINDS.items() if isinstance(entry, kind))
        self.append({"format": FORMAT, "kind": kind, **entry._asdict()})

    def sort_added(self) -> None:
        """Replies come in any order, and a site lists problems in the order of the file."""
        if sorted(self._added) != self._added:
            self.rewrite(self._sorted_lines())

    def _sorted_lines(self) -> Iterator[bytes]:
        with self.path.open("rb") as source:
            while source.tell() < self._added[0].start:
                yield source.readline()
            for added in sorted(self._added):
                source.seek(added.start)
                yield source.readline()

    def rewrite(self, lines: Iterable[bytes]) -> None:
        """All at once or not at all, so `lines` may be read from the file itself."""
        path = self.path.resolve()
        copy = path.with_name(f".{path.name}.sorting")
        try:
            with self._writing(), copy.open("wb") as target:
                shutil.copymode(path, copy)
                target.writelines(lines)
                target.flush()
                os.fsync(target.fileno())
            copy.replace(path)
        finally:
            copy.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise GalleryError(
                f"The file cannot be written: {error.strerror}.",
                "Check that the disk has room, and run the command again. What it holds is kept.",
                str(self.path),
            ) from None


def as_line(values: Mapping[str, Any]) -> bytes:
    return json.dumps(values).encode() + b"\n"


@contextmanager
def open_journal(path: Path, reporter: Reporter) -> Iterator[Journal]:
    """Wait until no other run has the file, and mend what a kill has left at its end."""
    on_wait = partial(reporter.say, f"Waiting for another run to finish with {path}.")
    with locked_folder(path.with_name(f".{path.name}.lock"), on_wait, keep=False):
        if path.exists() and _mend(path):
            reporter.say(f"The last line of {path} was cut off, and has been removed.")
        yield Journal(path)


def _mend(path: Path) -> bool:
    with path.open("r+b") as file:
        last = b"".join(deque(file, maxlen=1))
        if was_cut := is_partial_line(last):
            file.truncate(file.tell() - len(last))
        elif last.rstrip().endswith(b"}") and not last.endswith(b"\n"):
            file.write(b"\n")
    return was_cut


# Work through queues of requests, several at a time.

Asking = Callable[[], Awaitable[None]]
"""Asks a server, and deals with the reply."""


def run_requests(
    queues: Mapping[Server, Sequence[Asking]], parallel: int, reporter: Reporter, label: str
) -> Counter[str]:
    """Returns the causes of those that failed. A GalleryError in one ends them all."""
    failures: Counter[str] = Counter()

    async def work(queue: deque[Asking], advance: Callable[[], None]) -> None:
        at = 0
        while queue:
            # Prompts that always fail head every rerun. Taken in order, they would pass for a
            # broken server, so the request after a failure is drawn from the whole queue.
            request = queue[at]
            del queue[at]
            try:
                await request()
                at = 0
            except Failure as failure:
                failures[str(failure)] += 1
                at = random.randrange(len(queue) or 1)
            advance()

    async def work_all(advance: Callable[[], None]) -> None:
        async with AsyncExitStack() as stack:
            for server in queues:
                await stack.enter_async_context(server.connected())
            group = await stack.enter_async_context(asyncio.TaskGroup())
            for requests in queues.values():
                queue = deque(requests)
                for _ in range(min(parallel, len(requests))):
                    group.create_task(work(queue, advance))

    with progress(reporter, label, sum(map(len, queues.values()))) as advance:
        try:
            _run_until_stopped(partial(work_all, advance))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
    return failures


def _run_until_stopped(work: Callable[[], Awaitable[None]]) -> None:
    """SIGTERM cancels the work, as Ctrl-C does, and its handler runs once the loop has closed.

    That handler raises wherever Python happens to be. Inside the event loop, this would print a
    traceback, lose a reply that has just arrived, or be ignored.
    """
    handler, is_terminated = signal.getsignal(signal.SIGTERM), False

    def terminate(task: asyncio.Task[None]) -> None:
        nonlocal is_terminated
        is_terminated = True
        task.cancel()

    async def heed() -> None:
        task = cast(asyncio.Task[None], asyncio.current_task())
        with suppress(RuntimeError):  # Windows and other threads cannot take signals this way.
            task.get_loop().add_signal_handler(signal.SIGTERM, terminate, task)
        await work()

    try:
        asyncio.run(heed())
    finally:
        if signal.getsignal(signal.SIGTERM) != handler:
            signal.signal(signal.SIGTERM, handler)
        if is_terminated:
            signal.raise_signal(signal.SIGTERM)


def failures_error(failures: Counter[str]) -> GalleryError:
    lines = [f"{number:,} × {cause}" for cause, number in failures.most_common(3)]
    lines.append("Run the command again to ask for only what is missing.")
    return GalleryError(f"{count(failures.total(), 'request')} failed.", "\n".join(lines))


# Progress through work that takes minutes: a bar in a terminal, and a few lines in a log.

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
