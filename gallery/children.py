"""Helper processes, as plain subprocesses.

`multiprocessing` would run the caller's script again in each one, and its forked children outlive
a killed parent and keep its lock.
"""

import os
import subprocess
import sys

RARE_COLLECTIONS = 50_000
"""A threshold for the garbage collector. A build makes many objects and almost no cycles."""


def processes_allowed(jobs: int | None) -> int:
    if jobs:
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start_child(module: str) -> "subprocess.Popen[bytes]":
    """Run the module's `main`, which must end the process when its stdin closes."""
    script = (
        # Ctrl-C is for the parent, and Windows has no process group to shelter in.
        "import gc, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "
        f"gc.set_threshold({RARE_COLLECTIONS}); sys.path[:] = sys.argv[1:]; "
        f"from {module} import main; main()"
    )
    return subprocess.Popen(
        [sys.executable, "-P", "-c", script, *sys.path],
        process_group=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
