"""Run a command, and measure its time and memory."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    peak_megabytes: float
    """Of the largest single process."""
    output: str


def timed(*command: object, status: int = 0, quiet: bool = False) -> Timing:
    start = time.perf_counter()
    errors = subprocess.STDOUT if quiet else None
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        sys.exit(f"Failed: {command}\n{output}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Timing(time.perf_counter() - start, usage.ru_maxrss * bytes_per_unit / 1e6, output)


GALLERY = (sys.executable, "-m", "gallery")
