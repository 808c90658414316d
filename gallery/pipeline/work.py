"""Load, assess and render problems, in the build's process or in a worker."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from gallery.assess.assessor import Assessor, problem_row
from gallery.assess.labels import Labeller
from gallery.assess.tokens import TokenCounter
from gallery.curation.match import place_notes
from gallery.grade import Grader
from gallery.model.samples import ProblemRow
from gallery.output.manifest import Files, stage_all
from gallery.pairing.store import ProblemStore
from gallery.pipeline.plan import Batch, Job, Result, Task
from gallery.pipeline.search import leave_piece
from gallery.processes import serve
from gallery.render.problem import problem_files
from gallery.render.search import packed_piece, searched_text
from gallery.render.templates import Templates


class Opened(NamedTuple):
    """A problem that has been assessed. Its files are rendered one by one, as they are taken."""

    row: ProblemRow
    files: Iterator[tuple[str, str | bytes]]
    piece: Callable[[], bytes]
    """Makes its part of a search chunk."""


class BatchRunner:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._grader = Grader(job.checker, job.regrade)
        limits = {arm.id: arm.max_tokens for arm in job.site.arms.values()}
        self._assessor = Assessor(
            self._grader, TokenCounter(job.tokenizer_json), limits, job.site.code
        )
        lines = dict(zip(job.site.labels, job.label_lines, strict=True))
        self._labeller = Labeller(lines, str(job.config))
        self._templates = Templates(job.site, job.theme)
        self._store = ProblemStore(job.database)

    def run(self, batch: Batch) -> list[Result]:
        return list(map(self._do, batch))

    def _do(self, task: Task) -> Result:
        staging, opened = self._job.staging, self.open(task)
        if staging is None or not task.has_pages:
            return Result(opened.row, Files("{}"))
        if self._job.site.search:
            leave_piece(staging, task.id, opened.piece())
        return Result(opened.row, stage_all(staging, opened.files))

    def open(self, task: Task) -> Opened:
        job, problem = self._job, self._store.load(task.id)
        assessed = self._assessor.assess(problem, task.overrides, task.judgements, task.has_pages)
        assessed = self._labeller.label(task.id, assessed, task.answers, task.settings)
        traces = [(item.row, item.trace) for item in assessed] if task.notes else []
        places = place_notes(task.notes, traces, job.site.max_samples)
        row = problem_row(problem, assessed)._replace(notes=places or ())
        notes = {note: at for note, at in zip(task.notes, places, strict=True) if not at.fault}
        made = problem_files(job.site, self._templates, problem, assessed, task.surroundings, notes)
        return Opened(row, made, lambda: packed_piece(searched_text(job.site, task.id, assessed)))

    def close(self) -> None:
        self._store.close()
        self._grader.close()


# A worker process. It is sent a Job, then batches of Tasks, and answers each with its Results.


def _replies(messages: Iterator[Any]) -> Iterator[object]:
    next(messages)  # The process starts before the job is known, so its first message is empty.
    return map(BatchRunner(next(messages)).run, messages)


def main() -> None:
    serve(_replies)
