"""One build at a time in a folder. The system frees the lock however the process ends."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_RETRY_SECONDS = 0.05


@contextmanager
def locked_folder(folder: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    """Create the folder and hold it. If the work fails, the folders created are taken back."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    waiting = False
    while (handle := _try_lock(folder)) is None:
        if not waiting:
            on_wait()
            waiting = True
        time.sleep(_RETRY_SECONDS)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            for path in created:
                path.rmdir()
        raise
    finally:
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
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            return None
        except OSError:
            pass  # Some network file systems cannot lock a folder; building there still works.
        if os.fstat(handle).st_nlink == 0 and not folder.exists():
            os.close(handle)  # A build that failed has just removed it.
            return None
        return handle
