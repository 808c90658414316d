"""A worker process. It is sent a Job, then batches of Tasks, and answers each with its Results."""

from collections.abc import Iterator
from typing import Any

from gallery.pipeline.batch import BatchRunner
from gallery.processes import serve


def _replies(messages: Iterator[Any]) -> Iterator[object]:
    next(messages)  # The process starts before the job is known, so its first message is empty.
    return map(BatchRunner(next(messages)).run, messages)


def main() -> None:
    serve(_replies)
