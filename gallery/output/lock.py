"""One build at a time in a folder. The system frees the lock however the process ends."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_RETRY_SECONDS = 0.05


@contextmanager
def locked_folder(folder: Path, on_wait: Callable[[], None], keep: bool = True) -> Iterator[None]:
    """Create the folder and hold it. If the work fails, the folders created are taken back."""
    own = [] if keep else [folder]
    unwanted = own + [p for p in (folder, *folder.parents) if p not in own and not p.exists()]
    waiting = False
    while (handle := _try_lock(folder)) is None:
        if not waiting:
            on_wait()
            waiting = True
        time.sleep(_RETRY_SECONDS)
    try:
        yield
        unwanted = own
    finally:
        with suppress(OSError):
            for path in unwanted:
                path.rmdir()
        os.close(handle)


if sys.platform == "win32":

    def _try_lock(folder: Path) -> int | None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            return os.open(folder / ".gallery-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            return None

else:
    import fcntl

    def _try_lock(folder: Path) -> int | None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            handle = os.open(folder, os.O_RDONLY)
        except FileNotFoundError:
            return None  # Its holder has just removed it.
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            return None
        except OSError:
            pass  # Some network file systems cannot lock a folder; building there still works.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(handle), folder.stat()):
                return handle
        os.close(handle)  # Its holder has removed it, and another process may have made it anew.
        return None
