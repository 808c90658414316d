"""The `gallery` command."""

import gc
import sys

from gallery.version import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(f"gallery {__version__}")
        return
    try:
        from gallery.processes import RARE_COLLECTIONS

        gc.set_threshold(RARE_COLLECTIONS)
        from gallery.cli.app import run  # Last, as typer is slow to import.

        run()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Spares a last collection of everything, which delays the exit.


if __name__ == "__main__":
    main()
