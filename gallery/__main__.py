"""The `gallery` command."""

import signal
import sys
from contextlib import suppress

from gallery.version import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        with suppress(OSError):  # The full command, below, reports it.
            print(f"gallery {__version__}", flush=True)
            return
    try:
        from gallery.cli.app import run  # Typer is slow to import.
        from gallery.processes import collect_garbage_rarely

        collect_garbage_rarely()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that staged files are removed.
        run()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
