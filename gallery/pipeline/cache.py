"""Results of the last build, kept in OUT, so that what is unchanged is not done again."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from gallery.decoding import encode
from gallery.model.samples import LabelValue, PlacedNote, ProblemRow, Quoted, Recorded, SampleRow
from gallery.output.folder import OutputFolder
from gallery.output.manifest import Existing, Files, Size
from gallery.pipeline.plan import Job, Result, Task
from gallery.pipeline.search import Chunk, plan_chunks, stage_chunk
from gallery.processes import CHILD_GONE, Child, processes_allowed, serve
from gallery.render.theme_files import theme_files

# The cache's file: a line for each problem and search chunk, and one for the site-wide files.

CACHE_NAME = ".gallery-cache"


class CacheLine(NamedTuple):
    key: str
    """It covers the code that wrote the line, so the form of a line may change freely."""
    files: Files
    row: str

    def __str__(self) -> str:
        return "\t".join(self) + "\n"


def read_lines(lines: Iterable[str]) -> Iterator[CacheLine]:
    for line in lines:
        key, _, rest = line.partition("\t")
        files, _, row = rest.partition("\t")
        yield CacheLine(key, Files(files), row)


# Find which of the last build's files are intact, in another process, while the input is read.
#
# Every byte is checked. Times of change would be quicker, but a clone or a copy resets them.

SMALLEST_CACHE = 300_000
"""Bytes. The files that a smaller cache names are checked before a process would have started."""


class IntactFiles:
    def __init__(self, out: Path | None, jobs: int | None) -> None:
        self._child = None
        if out and processes_allowed(jobs) > 1:
            with suppress(OSError):
                if (out / CACHE_NAME).stat().st_size >= SMALLEST_CACHE:
                    self._child = Child(__name__, str(out.resolve()))

    def sizes(self) -> dict[str, Size]:
        """By the key of each cache line whose files are intact. Empty if the process has died."""
        with suppress(*CHILD_GONE):
            return dict(self._child.receive()) if self._child else {}
        return {}

    def close(self) -> None:
        if self._child:
            self._child.close()


def _replies(messages: Iterator[Any]) -> Iterator[object]:
    existing = Existing(next(messages))
    lines = read_lines(existing.lines(CACHE_NAME))
    yield {line.key: size for line in lines if (size := existing.size_if_intact(line.files))}


def main() -> None:
    serve(_replies)


_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = ("jinja2", "markdown-it-py", "math-core", "pygments")


class Cache:
    def __init__(
        self,
        job: Job,
        tasks: Sequence[Task],
        site_wide: object,
        out: OutputFolder | None,
        files: IntactFiles,
    ) -> None:
        """`site_wide` is whatever the overview depends on besides the job and the tasks."""
        job_key = _job_key(job)
        self._keys = problem_keys(job, tasks, job_key)
        self._site_key = _key(self._keys, site_wide)
        self._chunk_tasks = plan_chunks(job, tasks)
        self._chunk_names = {_key(job_key, name): name for name in self._chunk_tasks}
        self._chunks: dict[str, Chunk] = {}
        self.results: dict[str, Result] = {}
        self.site_files: Files | None = None
        if out:
            self._recall(out, files.sizes())

    def _recall(self, out: OutputFolder, intact: Mapping[str, Size]) -> None:
        """Keep each line whose key matches and whose files are intact."""
        wanted = {*self._keys.values(), *self._chunk_names, self._site_key}
        for key, files, row in read_lines(out.generated_lines(CACHE_NAME)):
            if key in wanted and out.holds(files, intact.get(key)):
                if key == self._site_key:
                    self.site_files = files
                elif key in self._chunk_names:
                    self._chunks[self._chunk_names[key]] = Chunk(files, json.loads(row))
                else:
                    result = Result(_row(json.loads(row)), files)
                    self.results[result.row.id] = result
        # A chunk that is gone needs the text of all its problems again.
        for name in self._chunk_tasks.keys() - self._chunks.keys():
            for task in self._chunk_tasks[name]:
                self.results.pop(task.id, None)

    def stage_chunks(self, out: OutputFolder) -> list[Files]:
        for name, tasks in self._chunk_tasks.items():
            ids = {self._keys[task.id]: task.id for task in tasks}
            self._chunks[name] = stage_chunk(out, name, ids, self._chunks.get(name))
        return [self._chunks[name].files for name in self._chunk_tasks]

    def text(self, results: Sequence[Result], site_files: Files) -> Iterator[str]:
        for key, result in zip(self._keys.values(), results, strict=True):
            yield str(CacheLine(key, result.files, json.dumps(result.row, separators=(",", ":"))))
        for key, name in self._chunk_names.items():
            yield str(
                CacheLine(key, self._chunks[name].files, json.dumps(self._chunks[name].sizes))
            )
        yield str(CacheLine(self._site_key, site_files, ""))


def problem_keys(job: Job, tasks: Iterable[Task], job_key: str | None = None) -> dict[str, str]:
    """By id, a key over all that a problem's row and pages depend on."""
    job_key = job_key or _job_key(job)
    # A step matters only to its own problems, so a run can grow without redoing the others.
    steps = {arm.id: _key(arm) for arm in job.site.arms.values() if arm.run}
    return {task.id: _key(job_key, task, [*map(steps.get, task.arms)]) for task in tasks}


def _key(*values: object) -> str:
    return xxhash.xxh3_128_hexdigest(ascii(values).encode())


def _row(stored: list[Any]) -> ProblemRow:
    *about, samples, notes = stored
    # Arms and verdicts repeat with every sample, and JSON gives each its own string.
    shared: dict[str, str] = {}
    samples = [[shared.setdefault(v, v) if type(v) is str else v for v in own] for own in samples]
    placed = [PlacedNote._make(note) for note in notes]
    placed = [note._replace(excerpt=list(map(Quoted._make, note.excerpt))) for note in placed]
    rows = [
        row._replace(
            recorded=Recorded._make(row.recorded),
            labels={name: LabelValue._make(value) for name, value in row.labels.items()},
        )
        for row in map(SampleRow._make, samples)
    ]
    return ProblemRow._make([*about, rows, placed or ()])


def _job_key(job: Job) -> str:
    """Releases can share a version number, so the code itself is part of the key."""
    hasher = xxhash.xxh3_128(_key(job.site.with_steps(()), job.checker, job.regrade).encode())
    hasher.update(encode(job.tokenizer_json or ""))
    code = [(path.name, path) for path in sorted(_PACKAGE.rglob("*.py"))]
    for name, path in (*code, *theme_files(job.theme)):
        hasher.update(encode(name) + path.read_bytes())
    extras = {
        "pillow": job.site.has_previews,
        "math-verify": job.checker == "math-verify",
        "tokenizers": job.tokenizer_json,
    }
    for library in (*_LIBRARIES, *(name for name, used in extras.items() if used)):
        with suppress(metadata.PackageNotFoundError):
            hasher.update(metadata.version(library).encode())
    return hasher.hexdigest()
