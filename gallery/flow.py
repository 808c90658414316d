"""The whole flow: read, do each problem, sum up, and commit."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from gallery.errors import GalleryError
from gallery.model import Input
from gallery.options import Options
from gallery.output.folder import OutputFolder, open_output
from gallery.output.limits import check_size
from gallery.overrides import report_overrides
from gallery.pairing import Collection, gather
from gallery.render.overview import site_files
from gallery.render.site import Site
from gallery.render.theme import assets, theme_files
from gallery.reporter import Reporter
from gallery.stats.study import Study, summarise
from gallery.work.cache import CACHE_NAME, Cache
from gallery.work.job import Job, Result, Task
from gallery.work.plan import arrange_arms, plan_job, plan_tasks
from gallery.work.pool import run_tasks

_DATABASE = "records.sqlite"


class Examined(NamedTuple):
    collection: Collection
    site: Site
    study: Study


class Built(NamedTuple):
    study: Study
    overview: Path
    size: int
    files: int
    written: int


def build_site(inputs: Sequence[Input], out: Path, options: Options, reporter: Reporter) -> Built:
    def on_wait() -> None:
        reporter.say(f"Waiting for another build into {out} to finish.")

    with _naming_disk_faults(out), open_output(out, options.force, on_wait) as folder:
        with reporter.phase("read"):
            database = folder.staging / _DATABASE
            collection = _read(inputs, options, database, folder.is_generated, reporter)
            arms = arrange_arms(collection, options, reporter.warn)
            job = plan_job(arms, options, database, folder.staging)
            tasks = plan_tasks(collection, options)
        with reporter.phase("reuse"):
            cache = Cache(job, folder)
            reused = cache.reusable(tasks)
        with reporter.phase("problems"):
            results = _do(job, tasks, reused, options, reporter)
        with reporter.phase("overview"):
            rows = [result.row for result in results]
            report_overrides(options, rows, reporter.warn)
            study = summarise(
                rows, arms, options, blurbs=collection.blurbs, skipped=collection.skipped
            )
            fresh = {
                name: folder.stage(name, content) for name, content in _assets(folder, options)
            }
            for result in results:
                if result.row.id not in reused:
                    fresh |= result.files
            fresh[CACHE_NAME] = folder.stage(
                CACHE_NAME, cache.text(zip(tasks, results, strict=True))
            )
            for name, content in site_files(job.site, study, options):
                fresh[name] = folder.stage(name, content)
        with reporter.phase("commit"):
            files = {
                name: hash for result in reused.values() for name, hash in result.files.items()
            }
            files |= fresh
            plan = folder.plan(files, list(fresh), _sources(collection, options), reporter.warn)
            size = check_size(folder.sizes(files), reporter.warn)
            reporter.settle(options.strict)
            folder.commit(plan)
    return Built(study, out / options.index_page, size, len(files), len(plan.write))


def examine(inputs: Sequence[Input], options: Options, reporter: Reporter) -> Examined:
    """All that a build would find, with no page rendered."""
    scratch = Path(tempfile.gettempdir())
    with _naming_disk_faults(scratch), tempfile.TemporaryDirectory(prefix="gallery-") as folder:
        database = Path(folder, _DATABASE)
        collection = _read(inputs, options, database, lambda _: False, reporter)
        arms = arrange_arms(collection, options, reporter.warn)
        job = plan_job(arms, options, database, None)
        results = _do(job, plan_tasks(collection, options), {}, options, reporter)
    rows = [result.row for result in results]
    report_overrides(options, rows, reporter.warn)
    reporter.settle(options.strict)
    study = summarise(rows, arms, options, blurbs=collection.blurbs, skipped=collection.skipped)
    return Examined(collection, job.site, study)


def _read(
    inputs: Sequence[Input],
    options: Options,
    database: Path,
    is_generated: Callable[[Path], bool],
    reporter: Reporter,
) -> Collection:
    others = {Path(path).resolve() for path in (options.theme, options.tokenizer) if path}
    return gather(
        inputs,
        fields=options.fields,
        problems=options.problems,
        database=database,
        skip=lambda path: is_generated(path) or path.resolve() in others,
        warn=reporter.warn,
    )


def _do(
    job: Job,
    tasks: Sequence[Task],
    reused: Mapping[str, Result],
    options: Options,
    reporter: Reporter,
) -> list[Result]:
    pending = [task for task in tasks if task.id not in reused]
    with closing(run_tasks(job, pending, options.jobs)) as results:
        done = {result.row.id: result for result in reporter.track(results, len(pending))}
    return [reused.get(task.id) or done[task.id] for task in tasks]


def _assets(folder: OutputFolder, options: Options) -> Iterator[tuple[str, bytes]]:
    # GitHub Pages only asks that this file exists, so one of the user's own serves as well.
    if not folder.is_users(".nojekyll"):
        yield ".nojekyll", b""
    yield from assets(options.theme)


def _sources(collection: Collection, options: Options) -> list[Path]:
    named = (options.config, options.problems, options.tokenizer)
    read = [Path(file.path) for file in collection.files]
    return read + [Path(path) for path in named if path] + theme_files(options.theme)


@contextmanager
def _naming_disk_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise GalleryError(
            f"The work could not be finished: {getattr(error, 'strerror', None) or error}.",
            "Check that the disk has room and that you may write here, then run it again.",
            str(folder),
        ) from None
