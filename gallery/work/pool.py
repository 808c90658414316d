"""Share tasks among worker processes.

They are plain subprocesses. `multiprocessing` would run the caller's script again in each one,
and its forked workers outlive a killed parent and keep its lock.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress

from gallery.errors import GalleryError, one_line
from gallery.work.job import Job, Result, Task

_CHARACTERS_PER_WORKER = 1_500_000
"""With less to do than this, a worker takes longer to start than it saves."""
_CHARACTERS_PER_PROBLEM = 4_000
"""What a problem's pages take beyond its text, in the same unit."""
_START = "import sys; sys.path[:] = sys.argv[1:]; from gallery.work.worker import main; main()"

Replies = queue.SimpleQueue[Result | BaseException]


def run_tasks(job: Job, tasks: Sequence[Task], jobs: int | None) -> Generator[Result, None, None]:
    """Results come in any order."""
    load = sum(task.size + _CHARACTERS_PER_PROBLEM for task in tasks)
    workers = min(jobs or _processors(), len(tasks), load // _CHARACTERS_PER_WORKER)
    if workers > 1:
        yield from _in_workers(job, tasks, workers)
    elif tasks:
        from gallery.work.workshop import Workshop  # Slow to import, and often not needed here.

        with closing(Workshop(job)) as workshop:
            yield from map(workshop.do, tasks)


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_workers(job: Job, tasks: Sequence[Task], count: int) -> Iterator[Result]:
    waiting = deque(sorted(tasks, key=lambda task: -task.size))
    replies: Replies = queue.SimpleQueue()
    workers = [_Worker(job, waiting, replies) for _ in range(count)]
    try:
        for worker in workers:
            worker.start()
        for _ in tasks:
            reply = replies.get()
            if isinstance(reply, BaseException):
                raise reply
            yield reply
    finally:
        waiting.clear()
        for worker in workers:
            worker.stop()


class _Worker(threading.Thread):
    """A thread that feeds one process, and replaces it once per task if it dies."""

    def __init__(self, job: Job, waiting: deque[Task], replies: Replies) -> None:
        super().__init__(daemon=True)
        self._job, self._waiting, self._replies = job, waiting, replies
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = False

    def run(self) -> None:
        try:
            while task := self._next_task():
                self._replies.put(self._attempt(task) or self._attempt(task) or _lost(task))
        except Exception as error:
            self._replies.put(error)
        finally:
            self._end_process()

    def stop(self) -> None:
        self._stopping = True
        while self.is_alive():
            if process := self._process:
                process.kill()
            self.join(0.05)

    def _next_task(self) -> Task | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _attempt(self, task: Task) -> Result | BaseException | None:
        if self._stopping:
            return None
        messages = [task] if self._process else [self._job, task]
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path], process_group=0,  # Ctrl-C is for the parent, which then stops its workers.
            stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert process.stdin and process.stdout
        try:
            for message in messages:
                pickle.dump(message, process.stdin)
            process.stdin.flush()
            reply: Result | BaseException = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end_process()
            return None
        return reply

    def _end_process(self) -> None:
        if process := self._process:
            process.kill()
            with suppress(OSError):
                process.communicate()
            self._process = None


def _lost(task: Task) -> GalleryError:
    return GalleryError(
        f"A worker process died twice on problem '{one_line(task.id)}'.",
        "If memory ran out, build with --jobs 1. Otherwise please report it, with that problem.",
    )
