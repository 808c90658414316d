"""The `gallery` command."""

import _thread
import signal
import sys
import threading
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
        sys.unraisablehook = _signal_again
        run()
    except KeyboardInterrupt:
        sys.exit(130)


def _signal_again(ignored: "sys.UnraisableHookArgs") -> None:
    """Python drops what a finaliser raises, so a signal that came during one is sent again."""
    stops: dict[object, signal.Signals]
    stops = {SystemExit: signal.SIGTERM, KeyboardInterrupt: signal.SIGINT}
    if stop := stops.get(ignored.exc_type):
        threading.Timer(0.1, _thread.interrupt_main, [stop]).start()
    else:
        sys.__unraisablehook__(ignored)


if __name__ == "__main__":
    main()
