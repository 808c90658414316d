"""Share tasks between this process and some workers."""

import queue
import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress

from gallery.pipeline.plan import Batch, Job, Result, Task
from gallery.processes import CHILD_GONE, Child, processes_allowed

_LOAD_PER_PROCESS = 1_500_000
"""Characters. With less to do than this, a worker takes longer to start than it saves."""
_LOAD_PER_BATCH = 150_000
_IN_FLIGHT = 2
"""A worker has its next batch at hand while this process is too busy to answer it."""

Done = queue.SimpleQueue[list[Result]]


class Pool:
    def __init__(self, jobs: int | None) -> None:
        self._most = processes_allowed(jobs)
        self._workers: list[_Worker] = []

    def expect(self, load: int) -> None:
        """Start the workers that this much text is worth. They get ready while the rest is read."""
        while len(self._workers) + 1 < min(self._most, load // _LOAD_PER_PROCESS):
            self._workers.append(_Worker())

    def run(self, job: Job, tasks: Sequence[Task]) -> Generator[Result, None, None]:
        """Results come in any order. What a worker fails to do is done here, and raises here."""
        if not tasks:
            return
        waiting = deque(_batches(tasks))
        done: Done = queue.SimpleQueue()
        self.expect(min(sum(task.load for task in tasks), len(waiting) * _LOAD_PER_PROCESS))
        for worker in self._workers:
            worker.begin(job, waiting, done)
        from gallery.pipeline.work import BatchRunner  # Slow to import, so workers start first.

        with closing(BatchRunner(job)) as runner:
            remaining = len(tasks)
            while remaining:
                batch = _take(waiting) if done.empty() else None
                results = runner.run(batch) if batch else done.get()
                remaining -= len(results)
                yield from results

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()


def _batches(tasks: Sequence[Task]) -> Iterator[Batch]:
    """Largest first, so that no process is left with a long one at the end."""
    batch, load = [], 0
    for task in sorted(tasks, key=lambda task: task.load, reverse=True):
        batch.append(task)
        load += task.load
        if load >= _LOAD_PER_BATCH:
            yield batch
            batch, load = [], 0
    if batch:
        yield batch


def _take(waiting: deque[Batch]) -> Batch | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


class _Worker:
    """A process, and the thread that feeds it. If it dies, its batches go back in the queue."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None
        self._child = Child("gallery.pipeline.work", None)

    def begin(self, job: Job, waiting: deque[Batch], done: Done) -> None:
        self._thread = threading.Thread(target=self._feed, args=(job, waiting, done), daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._child.kill()  # This ends the thread, which must be done with the pipes first.
        if self._thread:
            self._thread.join()
        self._child.close()

    def _feed(self, job: Job, waiting: deque[Batch], done: Done) -> None:
        sent: deque[Batch] = deque()
        try:
            self._child.send(job)
            while True:
                while len(sent) < _IN_FLIGHT and (batch := _take(waiting)):
                    sent.append(batch)
                    self._child.send(batch)
                if not sent:
                    return
                done.put(self._child.receive())
                sent.popleft()
        except CHILD_GONE:
            pass
        finally:
            waiting.extend(sent)
            done.put([])  # The main thread may be waiting, and must look at the queue again.
