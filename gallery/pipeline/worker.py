"""A worker process. It reads from stdin, and answers on stdout.

The first message says whether pages will be rendered, and is answered with compiled templates.
Then comes a Job, and then batches of Tasks, each answered with its Results.
"""

import os
import pickle
import queue
import sys
import threading
from typing import Any

from gallery.pipeline.batch import BatchRunner


def _listen(inbox: queue.SimpleQueue[Any]) -> None:
    """Stdin closes however the parent ends, and the worker must not outlive it."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not be taken for a reply.
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    try:
        inbox.get()
        runner = BatchRunner(inbox.get())
        while True:
            pickle.dump(runner.run(inbox.get()), replies)
            replies.flush()
    finally:
        # On any fault the parent does the batch itself, and reports the fault if it recurs.
        os._exit(1)
