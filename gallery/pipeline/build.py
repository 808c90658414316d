"""The whole flow: read, do each problem, sum up, and commit."""

import gc
import json
import sqlite3
import tempfile
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from decimal import ROUND_DOWN, Context
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from gallery.assess.assessor import Assessed, Assessor
from gallery.assess.tokens import TokenCounter
from gallery.curation.match import report_unmatched, with_moves_followed
from gallery.curation.sidecars import read_side_files, report_stale
from gallery.grade import Grader
from gallery.messages import Diagnostic, GalleryError, Warn, count, extent, file_size, one_line
from gallery.model.options import Options
from gallery.model.samples import Arm, Inventory, Problem, ProblemRow, flat_hash
from gallery.model.sidecars import Sidecars
from gallery.output.folder import OutputFolder, open_output
from gallery.output.manifest import NEAR_SITE_LIMIT, STAGING_PREFIX, Files, check_size
from gallery.pairing.gather import gather
from gallery.pairing.store import ProblemStore
from gallery.pipeline.cache import CACHE_NAME, Cache, IntactFiles
from gallery.pipeline.plan import Invocation, Job, Result, Task, arrange_arms, plan_job, plan_tasks
from gallery.pipeline.pool import Pool
from gallery.pipeline.search import limit_search
from gallery.readers.files import first_result_file
from gallery.render import urls
from gallery.render.site import Site
from gallery.render.theme_files import assets, theme_files
from gallery.stats.arms import MUCH_UNGRADED
from gallery.stats.notes import HOW_TO_SETTLE
from gallery.stats.study import Study, summarise

# A site's size is forecast from a few problems, unless it fits even at these generous rates.
_TRIED = 16
_MOST_GROWTH = 10
_LARGEST_FRAME = 15_000
"""Bytes of a page, without its trace."""
_BYTES_IN_DATA = 700
"""What a sample takes in data.json and the cache, with or without a page."""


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


class Planned(NamedTuple):
    """What was read, and what is to be done with it."""

    inventory: Inventory
    options: Options
    side: Sidecars
    arms: list[Arm]
    job: Job
    tasks: list[Task]

    def report_unused(self, rows: list[ProblemRow], warn: Warn) -> None:
        report_unmatched(self.options, rows, warn)
        report_stale(self.side, rows, warn)

    def study(self, rows: list[ProblemRow]) -> Study:
        return summarise(rows, self.arms, self.options, self.inventory, self.side)


class _Worked(NamedTuple):
    planned: Planned
    results: list[Result]
    cache: Cache
    is_size_told: bool

    @property
    def rows(self) -> list[ProblemRow]:
        return [result.row for result in self.results]


class _Staged(NamedTuple):
    extent: str
    files: list[Files]
    sources: list[Path]
    is_size_told: bool


def build_site(run: Invocation, out: Path) -> Built:
    options, reporter = run.options, run.reporter
    on_wait = partial(reporter.say, f"Waiting for another build into {out} to finish.")
    with naming_disk_faults(out), open_output(out, options.force, on_wait) as folder:
        staged = _stage(run, folder)
        gc.collect()  # Jinja leaves cycles that would keep every row in memory beside the manifest.
        warn_of_results_in(out, run)
        plan = folder.plan(staged.files, staged.sources, reporter.warn)
        check_size(plan.size, staged.is_size_told, reporter.warn)
        reporter.settle(options.strict)
        folder.commit(plan)
    overview = out / options.index_page
    return Built(staged.extent, overview, plan.size.total, plan.total_files, len(plan.write))


def examine(run: Invocation) -> Examined:
    """All that a build would find, with no page rendered."""
    with (
        naming_disk_faults(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory(prefix="gallery-") as scratch,
    ):
        worked = _work(run, Path(scratch), None)
    run.reporter.settle(run.options.strict)
    return Examined(
        worked.planned.inventory, worked.planned.job.site, worked.planned.study(worked.rows)
    )


def _stage(run: Invocation, folder: OutputFolder) -> _Staged:
    worked = _work(run, folder.staging, folder)
    rows = worked.rows
    if advice := advice_on_ungraded(rows):
        run.reporter.say(advice)
    changed = {row.id: row for row in rows if row.id not in worked.cache.results}
    warn_of_moved_traces(folder, changed, run.reporter.warn)
    sources = _sources(worked.planned.inventory, run.options)
    return _Staged(extent(rows), _stage_rest(worked, folder), sources, worked.is_size_told)


def advice_on_ungraded(rows: list[ProblemRow]) -> str | None:
    """Public pages only say what is ungraded. What to do about it is for the author."""
    verdicts = Counter(sample.verdict for row in rows if row.expected for sample in row.samples)
    if verdicts["ungraded"] > MUCH_UNGRADED * verdicts.total():
        ungraded = sum(sample.verdict == "ungraded" for row in rows for sample in row.samples)
        return f"Ungraded: {count(ungraded, 'sample')}. {HOW_TO_SETTLE}"
    return None


def _work(run: Invocation, scratch: Path, folder: OutputFolder | None) -> _Worked:
    """Read the input and do each problem. Pages are rendered only if there is a folder."""
    options, reporter, database = run.options, run.reporter, scratch / "records.sqlite"
    with closing(Pool(options.jobs)) as pool:
        with closing(IntactFiles(folder.path if folder else None, options.jobs)) as intact:
            inventory = read_input(run, database, reporter.warn, folder, pool)
            planned = plan_work(run, inventory, database, folder.staging if folder else None)
            cache = Cache(planned.job, planned.tasks, _site_wide(planned), folder, intact)
        pending = [task for task in planned.tasks if task.id not in cache.results]
        too_large = _forecast_size(planned) if folder and pending else None
        if too_large:
            reporter.warn(too_large)
            reporter.settle(options.strict)
        with closing(pool.run(planned.job, pending)) as arriving:
            done = {result.row.id: result for result in reporter.track(arriving, len(pending))}
    results = [cache.results.get(task.id) or done[task.id] for task in planned.tasks]
    worked = _Worked(planned, results, cache, bool(too_large))
    planned.report_unused(worked.rows, reporter.warn)
    return worked


def plan_work(
    run: Invocation,
    inventory: Inventory,
    database: Path,
    staging: Path | None,
    is_review: bool = False,
) -> Planned:
    """In review mode, pages also show an untried judge's suggestions."""
    options, reporter = with_moves_followed(run.options, inventory), run.reporter
    side = read_side_files(run.inputs, inventory, reporter.warn)
    arms = arrange_arms(inventory, options, reporter.warn)
    options = limit_search(options, inventory, reporter.say) if staging else options
    job = plan_job(inventory, arms, options, database, staging)
    tasks = plan_tasks(inventory, options, side.with_suggestions() if is_review else side, job.site)
    return Planned(inventory, options, side, arms, job, tasks)


def _forecast_size(planned: Planned) -> Diagnostic | None:
    """A site is two to ten times its text, so a few problems are rendered to find out which."""
    paged = sorted((task for task in planned.tasks if task.has_pages), key=lambda task: task.load)
    ends = list(accumulate(task.load for task in paged))
    samples = sum(file.samples.total() for file in planned.inventory.files)
    pages = samples * len(paged) / len(planned.tasks)
    if not paged or ends[-1] * _MOST_GROWTH + pages * _LARGEST_FRAME < NEAR_SITE_LIMIT:
        return None
    from gallery.pipeline.work import BatchRunner

    # Evenly spaced by load, each stands for an equal part of the site.
    tried = Counter(bisect(ends, (part + 0.5) / _TRIED * ends[-1]) for part in range(_TRIED))
    growth = 0.0
    with closing(BatchRunner(planned.job)) as runner:
        for at, parts in tried.items():
            size = sum(len(content) for _, content in runner.open(paged[at]).files)
            growth += size / paged[at].load * parts / _TRIED
    listed = samples * _BYTES_IN_DATA
    if (total := round(listed + growth * ends[-1])) <= NEAR_SITE_LIMIT:
        return None
    fitting = (NEAR_SITE_LIMIT - listed) / (growth * sum(task.load for task in planned.tasks))
    share = Context(prec=2, rounding=ROUND_DOWN).create_decimal(max(fitting, 0))
    return Diagnostic(
        f"The site will be about {file_size(total)}, and GitHub Pages allows 1 GB.",
        f"It fits with --page-share {share}, which renders fewer problems. Statistics cover all.",
    )


def read_input(
    run: Invocation,
    database: Path,
    warn: Warn,
    folder: OutputFolder | None = None,
    pool: Pool | None = None,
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
        warn=warn,
        # A rebuild may turn out to need no worker.
        on_progress=pool.expect if pool and (folder is None or folder.is_new) else None,
    )


def _site_wide(planned: Planned) -> object:
    """What the overview depends on besides the job and the tasks."""
    inventory, options, side = planned.inventory, planned.options, planned.side
    texts = (options.intro, options.links, options.caveats, list(options.notes))
    of_input = (inventory.skipped, inventory.lost, inventory.verdict_choices)
    return planned.arms, texts, of_input, side.trials, side.method, side.spreads


def _stage_rest(worked: _Worked, folder: OutputFolder) -> list[Files]:
    """Every file of the site, in the order of appearing: assets first, the overview last."""
    planned, site_files = worked.planned, worked.cache.site_files
    if site_files is None:
        from gallery.render import overview  # An unchanged rebuild never loads a renderer.

        study = planned.study(worked.rows)
        site_files = folder.stage(overview.site_files(planned.job.site, study, planned.options))
    chunks = worked.cache.stage_chunks(folder)
    cached = folder.stage([(CACHE_NAME, worked.cache.text(worked.results, site_files))])
    problems = [result.files for result in worked.results]
    return [_stage_assets(folder, planned.options), *problems, *chunks, cached, site_files]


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
def naming_disk_faults(folder: Path) -> Iterator[None]:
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
    gone -= Counter((sample.arm, flat_hash(sample.hash)) for sample in row.samples)
    by_number = {(sample.arm, sample.number): flat_hash(sample.hash) for sample in row.samples}
    firsts = {sample.arm: flat_hash(sample.hash) for sample in reversed(row.samples)}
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
    with tempfile.TemporaryDirectory(prefix="gallery-") as scratch:
        database = Path(scratch) / "records.sqlite"
        inventory = read_input(run, database, run.reporter.warn)
        planned = plan_work(run, inventory, database, None)
        job = planned.job
        run.reporter.settle(run.options.strict)
        with (
            closing(ProblemStore(database)) as store,
            closing(Grader(job.checker, job.regrade)) as grader,
        ):
            limits = {arm.id: arm.max_tokens for arm in planned.arms}
            assessor = Assessor(grader, TokenCounter(job.tokenizer_json), limits)
            yield Results(planned.tasks, store, assessor, planned.side)
