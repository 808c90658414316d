"""The `gallery` command."""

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

        run()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
