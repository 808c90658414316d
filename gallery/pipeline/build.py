"""The whole flow: read, do each problem, sum up, and commit."""

import gc
import json
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gallery.assess.assessor import Assessed, Assessor
from gallery.assess.tokens import TokenCounter
from gallery.curation.match import report_unmatched, with_moves_followed
from gallery.curation.sidecars import read_side_files, report_stale
from gallery.grade import Grader
from gallery.messages import Diagnostic, GalleryError, Warn, count, extent, one_line
from gallery.model.options import Options
from gallery.model.samples import Arm, Inventory, Problem, ProblemRow
from gallery.model.sidecars import Sidecars
from gallery.output.folder import OutputFolder, open_output
from gallery.output.manifest import check_size
from gallery.output.staging import STAGING_PREFIX, Files
from gallery.pairing.gather import gather
from gallery.pairing.store import ProblemStore
from gallery.pipeline.cache import CACHE_NAME, Cache, IntactFiles
from gallery.pipeline.plan import Invocation, Result, Task, arrange_arms, plan_job, plan_tasks
from gallery.pipeline.pool import Pool
from gallery.pipeline.search import limit_search, rereadings, stage_chunks
from gallery.readers.files import first_result_file
from gallery.render import urls
from gallery.render.site import Site
from gallery.render.theme_files import assets, theme_files
from gallery.stats.figures import MUCH_UNGRADED
from gallery.stats.notes import HOW_TO_SETTLE
from gallery.stats.study import Study, summarise

OnRows = Callable[[Site, list[ProblemRow]], None]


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


class _Worked(NamedTuple):
    inventory: Inventory
    arms: list[Arm]
    site: Site
    results: list[Result]
    cache: Cache
    side: Sidecars
    options: Options


class _Staged(NamedTuple):
    extent: str
    files: list[Files]
    sources: list[Path]


def build_site(run: Invocation, out: Path, on_rows: OnRows | None = None) -> Built:
    """`on_rows` is shown the rows, which are let go before the site is put in place.

    It marks a build for review mode, whose pages also show an untried judge's suggestions.
    """
    options, reporter = run.options, run.reporter
    on_wait = partial(reporter.say, f"Waiting for another build into {out} to finish.")
    with _naming_disk_faults(out), open_output(out, options.force, on_wait) as folder:
        staged = _stage(run, folder, on_rows)
        gc.collect()  # Jinja leaves cycles that would keep every row in memory beside the manifest.
        warn_of_results_in(out, run)
        plan = folder.plan(staged.files, staged.sources, reporter.warn)
        check_size(plan.size, reporter.warn)
        reporter.settle(options.strict)
        folder.commit(plan)
    overview = out / options.index_page
    return Built(staged.extent, overview, plan.size.total, plan.total_files, len(plan.write))


def examine(run: Invocation) -> Examined:
    """All that a build would find, with no page rendered."""
    with (
        _naming_disk_faults(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory(prefix="gallery-") as scratch,
    ):
        worked = _work(run, Path(scratch), None)
    run.reporter.settle(run.options.strict)
    return Examined(worked.inventory, worked.site, _study(worked, worked.options))


def _stage(run: Invocation, folder: OutputFolder, on_rows: OnRows | None) -> _Staged:
    worked = _work(run, folder.staging, folder, is_review=on_rows is not None)
    rows = [result.row for result in worked.results]
    _advise_on_ungraded(rows, run.reporter.say)
    if on_rows:
        on_rows(worked.site, rows)
    changed = {row.id: row for row in rows if row.id not in worked.cache.results}
    warn_of_moved_traces(folder, changed, run.reporter.warn)
    files = _stage_rest(worked, worked.options, folder)
    return _Staged(extent(rows), files, _sources(worked.inventory, run.options))


def _advise_on_ungraded(rows: list[ProblemRow], say: Callable[[str], None]) -> None:
    """Public pages only say what is ungraded. What to do about it is for the author."""
    verdicts = Counter(sample.verdict for row in rows if row.expected for sample in row.samples)
    if verdicts["ungraded"] > MUCH_UNGRADED * verdicts.total():
        say(f"Ungraded: {count(verdicts['ungraded'], 'sample')}. {HOW_TO_SETTLE}")


def _work(
    run: Invocation, scratch: Path, folder: OutputFolder | None, is_review: bool = False
) -> _Worked:
    """Read the input and do each problem. Pages are rendered only if there is a folder."""
    options, reporter, database = run.options, run.reporter, scratch / "records.sqlite"
    with closing(Pool(options.jobs)) as pool:
        with closing(IntactFiles(folder.path if folder else None, options.jobs)) as intact:
            inventory = read_input(run, database, folder, pool)
            options = followed = with_moves_followed(options, inventory)
            side = read_side_files(run.inputs, inventory, reporter.warn)
            arms = arrange_arms(inventory, options, reporter.warn)
            options = limit_search(options, inventory, reporter.say) if folder else options
            job = plan_job(inventory, arms, options, database, folder.staging if folder else None)
            tasks = plan_tasks(inventory, options, side.with_suggestions() if is_review else side)
            cache = Cache(job, tasks, _site_wide(arms, options, inventory, side), folder, intact)
        pending = [task for task in tasks if task.id not in cache.results]
        pending += rereadings(cache.stale_chunks, cache.results)
        with closing(pool.run(job, pending)) as arriving:
            done = {result.row.id: result for result in reporter.track(arriving, len(pending))}
    results = [cache.results.get(task.id) or done[task.id] for task in tasks]
    rows = [result.row for result in results]
    report_unmatched(options, rows, reporter.warn)
    report_stale(side, rows, reporter.warn)
    return _Worked(inventory, arms, job.site, results, cache, side, followed)


def read_input(
    run: Invocation, database: Path, folder: OutputFolder | None = None, pool: Pool | None = None
) -> Inventory:
    options = run.options
    others = {Path(path).resolve() for path in (options.theme, options.tokenizer) if path}
    return gather(
        run.inputs,
        fields=options.fields,
        encoding=options.encoding,
        problems=options.problems,
        database=database,
        skip=lambda path: bool(folder and folder.is_generated(path)) or path.resolve() in others,
        warn=run.reporter.warn,
        # A rebuild may turn out to need no worker.
        on_progress=pool.expect if pool and (folder is None or folder.is_new) else None,
    )


def _site_wide(arms: list[Arm], options: Options, inventory: Inventory, side: Sidecars) -> object:
    """What the overview depends on besides the job and the tasks."""
    texts = (options.intro, options.links, options.caveats, list(options.notes))
    of_input = (inventory.skipped, inventory.lost, inventory.verdict_choices)
    return arms, texts, of_input, side.trials, side.method, side.spreads


def _study(worked: _Worked, options: Options) -> Study:
    rows = [result.row for result in worked.results]
    return summarise(rows, worked.arms, options, worked.inventory, worked.side)


def _stage_rest(worked: _Worked, options: Options, folder: OutputFolder) -> list[Files]:
    """Every file of the site, in the order of appearing: assets first, the overview last."""
    site_files = worked.cache.site_files
    if site_files is None:
        from gallery.render import overview  # An unchanged rebuild never loads a renderer.

        site_files = folder.stage(
            overview.site_files(worked.site, _study(worked, options), options)
        )
    chunks = worked.cache.chunk_files | stage_chunks(folder.staging, worked.cache.stale_chunks)
    cached = folder.stage([(CACHE_NAME, worked.cache.text(worked.results, chunks, site_files))])
    problems = [result.files for result in worked.results]
    return [_stage_assets(folder, options), *problems, *chunks.values(), cached, site_files]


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
def _naming_disk_faults(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        # A rename names its target second. A staged file's name would mean nothing to the user.
        file = str(getattr(error, "filename2", None) or getattr(error, "filename", None) or folder)
        raise GalleryError(
            f"The work could not be finished: {getattr(error, 'strerror', None) or error}.",
            "Check that the disk has room and that you may write here, then run it again.",
            str(folder) if STAGING_PREFIX in file else file,
        ) from None


# With OUT forgotten, the last input is taken for it, and its results would be missed.


def warn_of_results_in(out: Path, run: Invocation) -> None:
    root, options = out.resolve(), run.options
    inputs = [given.path.resolve() for given in run.inputs]
    # A folder that holds an input was chosen knowingly, and one inside an input has been read.
    if any(path.is_relative_to(root) or root.is_relative_to(path) for path in inputs):
        return
    others = {Path(path).resolve() for path in (options.problems, options.theme) if path}
    found = first_result_file(
        out, options.fields, lambda path: path.resolve() in others, options.encoding
    )
    if found:
        run.reporter.warn(
            Diagnostic(
                f"The site goes into this folder, but it holds results that were not read, such as "
                f"{one_line(str(found))}.",
                "If it is an input, add the site's folder after it: gallery build INPUT... OUT",
                str(out),
            )
        )


# Warn when a rebuild would put another trace at an address that people may have linked to.

_REMEDY = (
    "Links to it would show the other trace. To keep them, give the new draw a higher `sample` "
    "number than the old one or, if samples have no numbers, have it read after the old one: "
    "later in the file, in a file whose name sorts later, or as the last INPUT."
)


def warn_of_moved_traces(
    folder: OutputFolder, changed: Mapping[str, ProblemRow], warn: Warn
) -> None:
    moved = [
        sample
        for problem in (_published(folder.generated_lines("data.json")) if changed else ())
        if problem["id"] in changed
        for sample in _moved(problem["samples"], changed[problem["id"]])
    ]
    if moved:
        first = moved[0]
        others = f" The same holds for {count(len(moved) - 1, 'other trace')}." if moved[1:] else ""
        cause = (
            f"Another trace takes the place of sample {first['sample']} of "
            f"'{one_line(first['arm'])}' at {first['url']}, though the published one "
            f"(hash {first['hash']}) is still in the input.{others}"
        )
        warn(Diagnostic(cause, _REMEDY, str(folder.path)))


def _published(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Every release has written data.json with one problem to a line."""
    return (json.loads(line.rstrip(",\r\n")) for line in lines if line.startswith('{"id":'))


def _moved(published: list[dict[str, Any]], row: ProblemRow) -> Iterator[dict[str, Any]]:
    # Short traces often repeat, and a twin of a replaced trace is not that trace.
    gone = Counter((old["arm"], old["hash"]) for old in published)
    gone -= Counter((sample.arm, sample.hash) for sample in row.samples)
    by_number = {(sample.arm, sample.number): sample.hash for sample in row.samples}
    firsts = {sample.arm: sample.hash for sample in reversed(row.samples)}
    for old in published:
        if old["url"] and (old["arm"], old["hash"]) not in gone:
            # A sample is linked by its number, and an arm's first also by the problem's page.
            now = [by_number.get((old["arm"], old["sample"]))]
            if old["url"].startswith(f"{urls.problem_page(row.id)}#"):
                now.append(firsts.get(old["arm"]))
            if set(now) - {None, old["hash"]}:
                yield old


# The input's problems with their text, one at a time, for the commands that ask a model.


class Results:
    def __init__(
        self, tasks: list[Task], store: ProblemStore, assessor: Assessor, side: Sidecars
    ) -> None:
        self._overrides = {task.id: task.overrides for task in tasks}
        self._store, self._assessor = store, assessor
        self.side = side

    def problems(self) -> Iterator[Problem]:
        return map(self._store.load, self._overrides)

    def assess(self, problem: Problem) -> list[Assessed]:
        """As a build would, but with no verdict from a judge."""
        return self._assessor.assess(problem, self._overrides[problem.id])


@contextmanager
def open_results(run: Invocation) -> Iterator[Results]:
    options, warn = run.options, run.reporter.warn
    with tempfile.TemporaryDirectory(prefix="gallery-") as scratch:
        database = Path(scratch) / "records.sqlite"
        inventory = read_input(run, database)
        side = read_side_files(run.inputs, inventory, warn)
        arms = arrange_arms(inventory, options, warn)
        job = plan_job(inventory, arms, options, database, None)
        run.reporter.settle(options.strict)
        with (
            closing(ProblemStore(database)) as store,
            closing(Grader(job.checker, job.regrade)) as grader,
        ):
            limits = {arm.id: arm.max_tokens for arm in arms}
            assessor = Assessor(grader, TokenCounter(job.tokenizer_json), limits)
            yield Results(
                plan_tasks(inventory, with_moves_followed(options, inventory), side),
                store,
                assessor,
                side,
            )
