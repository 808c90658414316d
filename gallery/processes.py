"""Helper processes, as plain subprocesses.

`multiprocessing` would run the caller's script again in each one, and its forked children outlive
a killed parent and keep its lock.
"""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from typing import IO, Any, cast

RARE_COLLECTIONS = 50_000
"""A threshold for the garbage collector. A build makes many objects and almost no cycles."""

CHILD_GONE = (OSError, EOFError, pickle.UnpicklingError)
"""What sending to, or receiving from, a dead child raises."""


def processes_allowed(jobs: int | None) -> int:
    if jobs:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Child:
    def __init__(self, module: str, first_message: object) -> None:
        """Run the module's `main`, which must end the process when its stdin closes."""
        script = (
            # Ctrl-C is for the parent, and Windows has no process group to shelter in.
            "import gc, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
            f"gc.set_threshold({RARE_COLLECTIONS}); sys.path[:] = sys.argv[1:]; "
            f"from {module} import main; main()"
        )
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", script, *sys.path],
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

    def receive(self) -> Any:
        return pickle.load(self._replies)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self._process.communicate()
