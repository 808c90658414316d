"""Work through queues of requests, several at a time."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack

from gallery.client.progress import progress
from gallery.client.replies import Failure
from gallery.client.server import Server
from gallery.messages.errors import GalleryError
from gallery.messages.reporter import Reporter
from gallery.messages.wording import count

Request = Callable[[], Awaitable[None]]
"""Asks a server, and deals with the reply."""


def run_requests(
    queues: Mapping[Server, Sequence[Request]], parallel: int, reporter: Reporter, label: str
) -> Counter[str]:
    """Returns the causes of those that failed. A GalleryError in one ends them all."""
    failures: Counter[str] = Counter()

    async def work(queue: Iterator[Request], advance: Callable[[], None]) -> None:
        for request in queue:
            try:
                await request()
            except Failure as failure:
                failures[str(failure)] += 1
            advance()

    async def work_all(advance: Callable[[], None]) -> None:
        async with AsyncExitStack() as stack:
            for server in queues:
                await stack.enter_async_context(server.connected())
            group = await stack.enter_async_context(asyncio.TaskGroup())
            for requests in queues.values():
                queue = iter(requests)
                for _ in range(min(parallel, len(requests))):
                    group.create_task(work(queue, advance))

    with progress(reporter, label, sum(map(len, queues.values()))) as advance:
        try:
            asyncio.run(work_all(advance))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
    return failures


def failures_error(failures: Counter[str]) -> GalleryError:
    lines = [f"{number:,} × {cause}" for cause, number in failures.most_common(3)]
    lines.append("Run the command again to ask for only what is missing.")
    return GalleryError(f"{count(failures.total(), 'request')} failed.", "\n".join(lines))
