"""The whole flow: read, do each problem, sum up, and commit."""

import gc
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from gallery.curation.overrides import report_overrides
from gallery.messages.errors import GalleryError
from gallery.messages.reporter import Reporter
from gallery.messages.wording import extent
from gallery.model import Input
from gallery.model.inventory import Inventory
from gallery.model.options import Options
from gallery.output.folder import OutputFolder, open_output
from gallery.output.size import check_size
from gallery.output.staging import Files
from gallery.pairing.gather import gather
from gallery.pipeline.cache import CACHE_NAME, Cache
from gallery.pipeline.job import Job, Result, Task
from gallery.pipeline.plan import arrange_arms, plan_job, plan_tasks
from gallery.pipeline.pool import Pool
from gallery.processes import RARE_COLLECTIONS
from gallery.render.site import Site
from gallery.render.theme_files import assets, theme_files
from gallery.stats.study import Study, summarise

_DATABASE = "records.sqlite"


class Examined(NamedTuple):
    inventory: Inventory
    site: Site
    study: Study


class Built(NamedTuple):
    extent: str
    overview: Path
    size: int
    files: int
    written: int


class _Staged(NamedTuple):
    extent: str
    files: list[Files]
    """In the order in which they should appear: assets first, the overview last."""
    sources: list[Path]


def build_site(inputs: Sequence[Input], out: Path, options: Options, reporter: Reporter) -> Built:
    def on_wait() -> None:
        reporter.say(f"Waiting for another build into {out} to finish.")

    with _naming_disk_faults(out), open_output(out, options.force, on_wait) as folder:
        with _collecting_rarely(), closing(Pool(options.jobs, renders=True)) as pool:
            staged = _stage_site(inputs, folder, pool, options, reporter)
        with reporter.phase("commit"):
            plan = folder.plan(staged.files, staged.sources, reporter.warn)
            check_size(plan.size, reporter.warn)
            reporter.settle(options.strict)
            folder.commit(plan)
    overview = out / options.index_page
    return Built(staged.extent, overview, plan.size.total, len(plan.files), len(plan.write))


def _stage_site(
    inputs: Sequence[Input], folder: OutputFolder, pool: Pool, options: Options, reporter: Reporter
) -> _Staged:
    database = folder.staging / _DATABASE
    on_progress = pool.expect if folder.is_new else None  # A rebuild may need no worker.
    with folder.surveying(options.jobs):
        with reporter.phase("read"):
            inventory = _read(inputs, options, database, folder.is_generated, on_progress, reporter)
            arms = arrange_arms(inventory, options, reporter.warn)
            job = plan_job(arms, options, database, folder.staging)
            tasks = plan_tasks(inventory, options)
        with reporter.phase("reuse"):
            site_wide = (arms, options.intro, options.links, options.caveats, inventory.skipped)
            cache = Cache(job, tasks, site_wide, folder)
            reused, site_files = cache.recall()
    with reporter.phase("problems"):
        results = _do(pool, job, tasks, reused, options, reporter)
        rows = [result.row for result in results]
    with reporter.phase("overview"):
        if site_files is None:
            from gallery.render.overview import page  # An unchanged rebuild never loads a renderer.

            study = summarise(rows, arms, options, inventory)
            site_files = folder.stage(page.site_files(job.site, study, options))
            gc.collect()  # Jinja leaves cycles that would keep every row through the commit.
        files = [_stage_assets(folder, options), *(result.files for result in results)]
        files += folder.stage([(CACHE_NAME, cache.text(results, site_files))]), site_files
    return _Staged(extent(rows), files, _sources(inventory, options))


def examine(inputs: Sequence[Input], options: Options, reporter: Reporter) -> Examined:
    """All that a build would find, with no page rendered."""
    scratch = Path(tempfile.gettempdir())
    with (
        _naming_disk_faults(scratch),
        tempfile.TemporaryDirectory(prefix="gallery-") as folder,
        closing(Pool(options.jobs, renders=False)) as pool,
    ):
        database = Path(folder, _DATABASE)
        inventory = _read(inputs, options, database, lambda _: False, pool.expect, reporter)
        arms = arrange_arms(inventory, options, reporter.warn)
        job = plan_job(arms, options, database, None)
        results = _do(pool, job, plan_tasks(inventory, options), {}, options, reporter)
    rows = [result.row for result in results]
    reporter.settle(options.strict)
    return Examined(inventory, job.site, summarise(rows, arms, options, inventory))


def _read(
    inputs: Sequence[Input],
    options: Options,
    database: Path,
    is_generated: Callable[[Path], bool],
    on_progress: Callable[[int], None] | None,
    reporter: Reporter,
) -> Inventory:
    others = {Path(path).resolve() for path in (options.theme, options.tokenizer) if path}
    return gather(
        inputs,
        fields=options.fields,
        problems=options.problems,
        database=database,
        skip=lambda path: is_generated(path) or path.resolve() in others,
        warn=reporter.warn,
        on_progress=on_progress,
    )


def _do(
    pool: Pool,
    job: Job,
    tasks: Sequence[Task],
    reused: Mapping[str, Result],
    options: Options,
    reporter: Reporter,
) -> list[Result]:
    pending = [task for task in tasks if task.id not in reused]
    with closing(pool), closing(pool.run(job, pending)) as results:
        done = {result.row.id: result for result in reporter.track(results, len(pending))}
    ordered = [reused.get(task.id) or done[task.id] for task in tasks]
    report_overrides(options, [result.row for result in ordered], reporter.warn)
    return ordered


def _stage_assets(folder: OutputFolder, options: Options) -> Files:
    # GitHub Pages only asks that this file exists, so one of the user's own serves as well.
    marker = [] if folder.is_users(".nojekyll") else [(".nojekyll", b"")]
    return folder.stage([*marker, *assets(options.theme)])


def _sources(inventory: Inventory, options: Options) -> list[Path]:
    named = (options.config, options.problems, options.tokenizer)
    read = [Path(file.path) for file in inventory.files]
    themed = [path for _, path in theme_files(options.theme)]
    return read + [Path(path) for path in named if path] + themed


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(RARE_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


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
