"""Child processes, which exchange pickled messages with their parent over stdin and stdout.

`multiprocessing` would run the caller's script again in each one, and its forked children outlive
a killed parent and keep its lock.
"""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn, cast

CHILD_GONE = (OSError, EOFError, pickle.UnpicklingError)
"""What sending to, or receiving from, a dead child raises."""


def collect_garbage_rarely() -> None:
    """A build makes millions of objects and few cycles, so the default costs a few percent."""
    gc.set_threshold(50_000)


def processes_allowed(jobs: int | None) -> int:
    if jobs:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Child:
    def __init__(self, module: str, first_message: object) -> None:
        """Run the module's `main`, which should call `serve`."""
        script = (
            "import sys; sys.path[:] = sys.argv[1:]; "
            # The parent handles Ctrl-C. On Windows it reaches children despite `process_group`.
            "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); "
            f"from {module} import main; main()"
        )
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", script, *_import_path()],
            process_group=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        with suppress(OSError):
            self.send(first_message)

    def send(self, message: object) -> None:
        pickle.dump(message, self._requests)
        self._requests.flush()

    def receive(self, seconds: float | None = None) -> Any:
        """The next reply. A child that takes longer than `seconds` is killed, and so is gone."""
        if seconds is None:
            return pickle.load(self._replies)
        timer = threading.Timer(seconds, self.kill)
        timer.start()
        try:
            return pickle.load(self._replies)
        finally:
            timer.cancel()

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self._process.communicate()


def _import_path() -> list[str]:
    """`sys.path` without the current folder, where the user may have a gallery.py of their own."""
    home = Path(__file__).parents[1]
    path = [entry for entry in map(Path, sys.path) if not (entry.is_dir() and entry.samefile("."))]
    return list(map(str, path if home in path else [home, *path]))


def serve(answer: Callable[[Iterator[Any]], Iterable[object]]) -> NoReturn:
    """The child's side: `answer` is given the parent's messages, and yields the replies.

    A fault ends the child without a word, and the parent finds it gone.
    """
    collect_garbage_rarely()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not be taken for a reply.
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    try:
        for reply in answer(iter(inbox.get, object())):
            pickle.dump(reply, replies)
            replies.flush()
    finally:
        os._exit(1)


def _listen(inbox: queue.SimpleQueue[Any]) -> None:
    """Stdin closes however the parent ends, so the child ends then too, even while it is busy."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)
