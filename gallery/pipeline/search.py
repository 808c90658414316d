"""The build's side of search inside traces.

Whoever does a problem leaves its compressed text in a scratch file, and a chunk joins those of its
problems. The piece of an unchanged problem is cut from the last build's chunk.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gallery.model.options import Options
from gallery.model.samples import Inventory
from gallery.output.folder import OutputFolder
from gallery.output.manifest import Files
from gallery.pipeline.plan import Job, Task
from gallery.render.search import MOST_MEGABYTES, chunk_of, chunk_script, stream_of
from gallery.render.urls import slug


class Chunk(NamedTuple):
    files: Files
    sizes: dict[str, int]
    """Of its pieces, in order, each by its problem's cache key."""


def limit_search(options: Options, inventory: Inventory, say: Callable[[str], None]) -> Options:
    unpaged = options.without_pages(entry.id for entry in inventory.entries)
    size = sum(entry.size for entry in inventory.entries if entry.id not in unpaged)
    if not options.search or size <= MOST_MEGABYTES * 1_000_000:
        return options
    say(f"Search inside traces is left out, as there are over {MOST_MEGABYTES} MB of them.")
    return replace(options, search=False)


def plan_chunks(job: Job, tasks: Iterable[Task]) -> dict[str, list[Task]]:
    """By path in the site, and in order of id, so that reordering the input changes no chunk."""
    chunks: dict[str, list[Task]] = {}
    for task in sorted(tasks, key=lambda task: task.id):
        if job.site.search and task.has_pages:
            chunks.setdefault(chunk_of(task.id), []).append(task)
    return chunks


def leave_piece(staging: Path, problem: str, piece: bytes) -> None:
    _piece_path(staging, problem).write_bytes(piece)


def stage_chunk(out: OutputFolder, name: str, ids: Mapping[str, str], old: Chunk | None) -> Chunk:
    """`ids` has the chunk's problems by their cache keys. `old` must be intact in `out`."""
    if old and list(old.sizes) == list(ids):
        return old
    kept = {}
    if old:
        stream = stream_of((out.path / name).read_bytes())
        kept = {key: stream.read(size) for key, size in old.sizes.items()}
    pieces = {
        key: kept.get(key) or _piece_path(out.staging, id).read_bytes() for key, id in ids.items()
    }
    files = out.stage([(name, chunk_script(name, pieces.values()))])
    return Chunk(files, {key: len(piece) for key, piece in pieces.items()})


def _piece_path(staging: Path, problem: str) -> Path:
    return staging / f"{slug(problem)}.piece"
