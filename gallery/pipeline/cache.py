"""Results of the last build, kept in OUT, so that what is unchanged is not done again."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import xxhash

from gallery.model.rows import PlacedNote, ProblemRow, Quoted, SampleRow
from gallery.model.utf8 import encode
from gallery.output.folder import OutputFolder
from gallery.output.staging import Files
from gallery.pipeline.job import Job, Result, Task
from gallery.render.theme_files import theme_files

CACHE_NAME = ".gallery-cache"

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = ("jinja2", "markdown-it-py", "math-core", "pygments")


class Cache:
    """A line per problem, and one for the site-wide files: a key, its files and its row.

    The key covers the code that wrote the line, so the form of a line may change freely.
    """

    def __init__(
        self, job: Job, tasks: Sequence[Task], site_wide: object, out: OutputFolder | None
    ) -> None:
        """`site_wide` is whatever the overview depends on besides the job and the tasks."""
        job_key = _job_key(job)
        self._keys = [_key(job_key, task) for task in tasks]
        self._site_key = _key(self._keys, site_wide)
        self.results: dict[str, Result] = {}
        self.site_files: Files | None = None
        if out:
            self._recall(out)

    def _recall(self, out: OutputFolder) -> None:
        """Keep each line whose key matches and whose files are intact."""
        wanted = {*self._keys, self._site_key}
        for line in out.generated_lines(CACHE_NAME):
            key, _, rest = line.partition("\t")
            stored, _, row = rest.partition("\t")
            files = Files(stored)
            if key in wanted and out.holds(files):
                if key == self._site_key:
                    self.site_files = files
                else:
                    result = Result(_row(json.loads(row)), files)
                    self.results[result.row.id] = result

    def text(self, results: Sequence[Result], site_files: Files) -> Iterator[str]:
        for key, (row, files) in zip(self._keys, results, strict=True):
            yield f"{key}\t{files}\t{json.dumps(row, separators=(',', ':'))}\n"
        yield f"{self._site_key}\t{site_files}\t\n"


def _key(*values: object) -> str:
    return xxhash.xxh3_128_hexdigest(ascii(values).encode())


def _row(stored: list[Any]) -> ProblemRow:
    *about, samples, notes = stored
    # Arms and verdicts repeat with every sample, and JSON gives each its own string.
    shared: dict[str, str] = {}
    samples = [[shared.setdefault(v, v) if type(v) is str else v for v in own] for own in samples]
    placed = [PlacedNote._make(note) for note in notes]
    placed = [note._replace(excerpt=list(map(Quoted._make, note.excerpt))) for note in placed]
    return ProblemRow._make([*about, list(map(SampleRow._make, samples)), placed or ()])


def _job_key(job: Job) -> str:
    """Releases can share a version number, so the code itself is part of the key."""
    hasher = xxhash.xxh3_128(_key(job.site, job.checker, job.regrade).encode())
    hasher.update(encode(job.tokenizer_json or ""))
    code = [(path.name, path) for path in sorted(_PACKAGE.rglob("*.py"))]
    for name, path in (*code, *theme_files(job.theme)):
        hasher.update(encode(name) + path.read_bytes())
    extras = {
        "pillow": job.site.cards,
        "math-verify": job.checker == "math-verify",
        "tokenizers": job.tokenizer_json,
    }
    for library in (*_LIBRARIES, *(name for name, used in extras.items() if used)):
        with suppress(metadata.PackageNotFoundError):
            hasher.update(metadata.version(library).encode())
    return hasher.hexdigest()
