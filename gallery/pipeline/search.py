"""The build's side of search inside traces.

Whoever does a problem leaves its compressed text in a scratch file, and a chunk joins those of its
problems. To make a chunk again, all its problems are read again, but only changed ones rendered.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gallery.model.options import Options
from gallery.model.samples import Inventory
from gallery.output.staging import Files, stage_all
from gallery.pipeline.plan import Job, Task
from gallery.render.search import MOST_MEGABYTES, chunk_of, chunk_script, packed_piece
from gallery.render.urls import slug

Chunks = Mapping[str, Sequence[Task]]
"""The problems of each chunk, by its path in the site."""


def limit_search(options: Options, inventory: Inventory, say: Callable[[str], None]) -> Options:
    size = sum(entry.size for entry in inventory.entries)
    if not options.search or size <= MOST_MEGABYTES * 1_000_000:
        return options
    say(f"Search inside traces is left out, as there are over {MOST_MEGABYTES} MB of them.")
    return replace(options, search=False)


def plan_chunks(job: Job, tasks: Iterable[Task]) -> Chunks:
    """In order of id, so that reordering the input changes no chunk."""
    chunks: dict[str, list[Task]] = {}
    if job.site.search and job.staging:
        for task in sorted(tasks, key=lambda task: task.id):
            chunks.setdefault(chunk_of(task.id), []).append(task)
    return chunks


def rereadings(stale: Chunks, unchanged: Container[str]) -> list[Task]:
    """The tasks whose pages are in place, but whose text a stale chunk needs."""
    tasks = (task for own in stale.values() for task in own if task.id in unchanged)
    return [task._replace(needs_pages=False) for task in tasks]


def leave_piece(staging: Path, problem: str, text: str) -> None:
    _piece_path(staging, problem).write_bytes(packed_piece(text))


def stage_chunks(staging: Path, stale: Chunks) -> dict[str, Files]:
    staged = {}
    for name, tasks in stale.items():
        pieces = (_piece_path(staging, task.id).read_bytes() for task in tasks)
        staged[name] = stage_all(staging, [(name, chunk_script(name, pieces))])
    return staged


def _piece_path(staging: Path, problem: str) -> Path:
    return staging / f"{slug(problem)}.piece"
