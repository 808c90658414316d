"""A worker process. It reads a Job and then Tasks from stdin, and answers each on stdout."""

import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any

from gallery.errors import GalleryError
from gallery.work.workshop import Workshop


def _listen(inbox: "queue.SimpleQueue[Any]") -> None:
    """Stdin closes however the parent ends, and the worker must not outlive it."""
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no group to shelter in.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not be taken for a reply.
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    job, workshop = inbox.get(), None
    while True:
        task = inbox.get()
        try:
            workshop = workshop or Workshop(job)
            reply: object = workshop.do(task)
        except (GalleryError, OSError) as error:
            reply = error
        try:
            pickle.dump(reply, replies)
            replies.flush()
        except OSError:
            os._exit(0)
