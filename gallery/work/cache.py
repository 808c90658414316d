"""Results of the last build, kept in OUT, so that an unchanged problem is not done again."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import xxhash

from gallery.output.folder import OutputFolder
from gallery.output.staging import encode
from gallery.render.theme import files_under, theme_files
from gallery.rows import Row, SampleRow
from gallery.work.job import Job, Result, Task

CACHE_NAME = ".gallery-cache"

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = ("jinja2", "markdown-it-py", "math-core", "pygments")


class Cache:
    """One line per problem: its key, a space, and its Result as JSON.

    The key covers the code that wrote the line, so the form of a line may change freely.
    """

    def __init__(self, job: Job, folder: OutputFolder) -> None:
        self._folder = folder
        self._job_key = _job_key(job)

    def reusable(self, tasks: Iterable[Task]) -> dict[str, Result]:
        """The results whose key still matches, and whose files are intact."""
        wanted = {self._key(task).encode() for task in tasks}
        found = {}
        for line in (self._folder.read_generated(CACHE_NAME) or b"").splitlines():
            key, _, stored = line.partition(b" ")
            if key in wanted:
                (*about, samples), files = json.loads(stored)
                if self._folder.holds(files):
                    row = Row._make([*about, [SampleRow._make(sample) for sample in samples]])
                    found[row.id] = Result(row, files)
        return found

    def text(self, done: Iterable[tuple[Task, Result]]) -> Iterator[str]:
        for task, result in done:
            yield f"{self._key(task)} {json.dumps(result, separators=(',', ':'))}\n"

    def _key(self, task: Task) -> str:
        return xxhash.xxh3_128_hexdigest(encode(f"{self._job_key}{task!a}"))


def _job_key(job: Job) -> str:
    """Releases can share a version number, so the code itself is part of the key."""
    hasher = xxhash.xxh3_128(encode(ascii((job.site, job.checker, job.regrade))))
    hasher.update(encode(job.tokenizer_json or ""))
    code = [path for path in files_under(_PACKAGE).values() if path.suffix == ".py"]
    for path in (*code, *theme_files(job.theme)):
        hasher.update(encode(path.name) + path.read_bytes())
    extras = {
        "pillow": job.site.cards,
        "math-verify": job.checker == "math-verify",
        "tokenizers": job.tokenizer_json,
    }
    for library in (*_LIBRARIES, *(name for name, used in extras.items() if used)):
        with suppress(metadata.PackageNotFoundError):
            hasher.update(metadata.version(library).encode())
    return hasher.hexdigest()
