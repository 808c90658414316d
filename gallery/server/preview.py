"""The site that is being served: its editions, and what its open pages need to know of it."""

import json
import re
import shutil
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gallery.decoding import encode
from gallery.messages import Diagnostic, GalleryError
from gallery.model.samples import ProblemRow
from gallery.output.manifest import Content
from gallery.pipeline.build import advice_on_ungraded, plan_work, read_input
from gallery.pipeline.cache import problem_keys
from gallery.pipeline.plan import Invocation
from gallery.pipeline.pool import Pool
from gallery.pipeline.search import plan_chunks
from gallery.pipeline.work import BatchRunner, Opened
from gallery.render import urls
from gallery.render.search import chunk_script
from gallery.render.theme_files import assets

# The site as its sources stood at one moment. A file is rendered when it is asked for.

_SMALL_LOAD = 1_000_000
_MOST_OPEN = 4


class Reading:
    """The input in a store, which is deleted once no edition uses it."""

    def __init__(self, run: Invocation, scratch: Path) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self.database = self.folder / "records.sqlite"
        self.warnings: list[Diagnostic] = []
        self.inventory = read_input(run, self.database, self.warnings.append)
        self.chunks: dict[str, tuple[list[str], bytes]] = {}
        """Each search chunk that has been asked for, with the keys of its problems."""


class Summary(NamedTuple):
    """What takes every problem's row to make."""

    edition: int
    rows: list[ProblemRow]
    files: dict[str, bytes]
    advice: str | None


class Edition:
    def __init__(
        self, run: Invocation, reading: Reading, owners: dict[str, str], serial: int | None
    ) -> None:
        """In review mode, `serial` counts the saves that `run` has read.

        An image's address names no problem, so `owners` keeps the slug that each was seen under.
        """
        self.run, self.serial, self._reading = run, serial, reading
        self._owners = owners
        self.number = time.time_ns()
        for warning in reading.warnings:
            run.reporter.warn(warning)
        is_review = serial is not None
        self.planned = plan_work(
            run, reading.inventory, reading.database, reading.folder, is_review
        )
        job, tasks = self.planned.job, self.planned.tasks
        self.keys = problem_keys(job, tasks)
        self.paged = {urls.slug(task.id): task for task in tasks if task.has_pages}
        for entry in reading.inventory.entries:
            if task := entry.moved and self.paged.get(urls.slug(entry.id)):
                self.paged |= {urls.slug(move.former): task for move in entry.moved}
        self.is_small = sum(task.load for task in tasks) < _SMALL_LOAD
        """Its figures take less time than a page of progress would to read."""
        self._assets = dict(assets(job.theme))
        self._chunks = plan_chunks(job, tasks)
        self._runner = BatchRunner(job)
        weakref.finalize(self, self._runner.close)
        self._lock = threading.RLock()
        self._opened: dict[str, tuple[Opened, dict[str, Content]]] = {}

    def row(self, slug: str) -> ProblemRow:
        return self._open(slug)[0].row

    def file(self, name: str) -> bytes | None:
        """An asset, a search chunk or a file of one problem. The summary has the others."""
        if name in self._chunks:
            return self._chunk(name)
        slug = urls.owner_of(name) or self._owners.get(name, "")
        if slug not in self.paged:
            return _bytes(self._assets[name]) if name in self._assets else None
        with self._lock:
            opened, made = self._open(slug)
            # A problem of a long run has thousands of pages, so rendering stops at this one.
            try:
                while name not in made and (file := next(opened.files, None)):
                    made[file[0]] = file[1]
                    if not urls.owner_of(file[0]):
                        self._owners[file[0]] = slug
            except Exception:
                del self._opened[slug]
                raise
            return _bytes(made[name]) if name in made else None

    def _open(self, slug: str) -> tuple[Opened, dict[str, Content]]:
        with self._lock:
            if slug not in self._opened:
                if len(self._opened) == _MOST_OPEN:
                    del self._opened[next(iter(self._opened))]
                self._opened[slug] = self._runner.open(self.paged[slug]), {}
            return self._opened[slug]

    def _chunk(self, name: str) -> bytes:
        tasks, made = self._chunks[name], self._reading.chunks
        keys = [self.keys[task.id] for task in tasks]
        with self._lock:
            if name not in made or made[name][0] != keys:
                # Only the text is wanted, and a problem without pages is quicker to open.
                opened = (self._runner.open(task._replace(has_pages=False)) for task in tasks)
                made[name] = keys, chunk_script(name, (one.piece() for one in opened))
            return made[name][1]

    def sum_up(self, known: dict[str, ProblemRow], on_progress: Callable[[float], None]) -> Summary:
        """`known` has rows by their problems' keys, and is left with those of this edition."""
        from gallery.render import overview  # The first page need not wait for this import.

        job, options, tasks = self.planned.job, self.planned.options, self.planned.tasks
        for key in known.keys() - self.keys.values():
            del known[key]
        pending = [task for task in tasks if self.keys[task.id] not in known]
        with (
            closing(Pool(options.jobs)) as pool,
            closing(pool.run(replace(job, staging=None), pending)) as results,
        ):
            for row, _ in results:
                known[self.keys[row.id]] = row
                on_progress(len(known) / len(tasks))
        rows = [known[key] for key in self.keys.values()]
        self.planned.report_unused(rows, self.run.reporter.warn)
        made = overview.site_files(job.site, self.planned.study(rows), options)
        files = {name: _bytes(content) for name, content in made}
        self.run.reporter.settle(options.strict)
        return Summary(self.number, rows, files, advice_on_ungraded(rows))


def _bytes(content: Content) -> bytes:
    if isinstance(content, bytes):
        return content
    return encode(content) if isinstance(content, str) else b"".join(map(encode, content))


# The site that is being served, and what its open pages need to know of it.

if TYPE_CHECKING:
    from gallery.server.review import Review

_PROBLEM_PAGE = re.compile(r"p/([\w-]+)(?:/(?:[\w-]+\.)?-?\d+)?\.html")


class Preview:
    edition: Edition
    """The latest that could be read. It is set before the server starts."""

    def __init__(self) -> None:
        self.own_files = f"/_preview/{time.time_ns()}/"
        """The address of the server's scripts. It is new at each start, so they can be cached."""
        self.summary: Summary | None = None
        """An earlier edition's stands until that of the latest is ready."""
        self.progress = 0.0
        self.error: str | None = None
        self.warnings: list[str] = []
        self.review: Review | None = None
        self.saved = threading.Event()
        self.first_summed = threading.Event()

    @property
    def index_page(self) -> str:
        return self.edition.run.options.index_page

    def fail(self, error: GalleryError) -> None:
        print(f"error: {error}", file=sys.stderr)
        self.error = str(error)

    def file(self, name: str) -> bytes | None:
        """None if the site has no such file, and for the overview until it is ready."""
        try:
            found = self.edition.file(name)
        except GalleryError as error:
            self.fail(error)
            return None
        if found is not None or urls.owner_of(name):
            return found
        if name != self.index_page:
            self.first_summed.wait()
        return self.summary.files.get(name) if self.summary else None

    def state(self, page: str, since: str) -> dict[str, Any]:
        """`since` is the version that the page was loaded at."""
        notice = None
        if self.review and not self.summary and problem_of(page):
            notice = "The other problems are still being graded, so the queues are incomplete."
        elif self.summary and not self.review and page == self.index_page:
            notice = self.summary.advice
        return {
            "edition": self._version(self.index_page),
            "stale": self._version(page) != since,
            "progress": self.progress,
            "error": self.error,
            "warnings": self.warnings,
            "notice": notice,
        }

    def additions(self, page: str) -> str:
        """What the server adds to a page's head. Ask first, so that the page is no older."""
        data: dict[str, Any] = {
            "page": page,
            "version": self._version(page),
            "edition": self._version(self.index_page),
            "baseUrl": self.edition.run.options.base_url,
        }
        names, problem = ["reload"], problem_of(page)
        if self.review and (problem or (page == self.index_page and self.summary)):
            edition = self.edition
            is_early = self.summary is None or self.summary.edition < edition.number
            if is_early and problem and problem in edition.paged:
                with suppress(GalleryError):  # Rendering the page reports it.
                    self.review.show_early(edition.planned.job.site, edition.row(problem))
            data |= {"token": self.review.token, "review": self.review.state(problem)}
            names.append("review")
        text = json.dumps(data).replace("<", "\\u003c")
        styles = "".join(f'<link rel="stylesheet" href="{self.own_files}{n}.css">' for n in names)
        # Review's bundle holds the reloading too.
        script = f"{self.own_files}bundles/{names[-1]}.js"
        # A page that showed before its script ran would lose the author's first key.
        return (
            f'<script type="application/json" id="_preview">{text}</script>{styles}'
            f'<script type="module" blocking="render" src="{script}"></script>'
        )

    def _version(self, page: str) -> str:
        """A problem's page is left alone while other problems change, as they do in a review."""
        edition, summary = self.edition, self.summary
        if slug := urls.owner_of(page):
            return edition.keys[edition.paged[slug].id] if slug in edition.paged else ""
        return str(summary.edition) if summary else ""


def problem_of(page: str) -> str | None:
    """The slug of the problem that a page shows."""
    found = _PROBLEM_PAGE.fullmatch(page)
    return found[1] if found else None
