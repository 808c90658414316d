"""Load, assess and render a batch of problems."""

from collections.abc import Iterable, Sequence

from gallery.assess.assessor import Assessed, Assessor, problem_row
from gallery.assess.tokens import TokenCounter
from gallery.grade import Grader
from gallery.model import Problem
from gallery.output.staging import Content, Files, stage_all
from gallery.pairing.store import ProblemStore
from gallery.pipeline.job import Batch, Job, Result, Task
from gallery.render.problem.pages import problem_files
from gallery.render.templates import Templates

_LARGEST_HELD = 1_000_000
"""Characters. A larger problem's files are written as they are made, to bound memory."""


class BatchRunner:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._grader = Grader(job.checker, job.regrade)
        limits = {arm.id: arm.max_tokens for arm in job.site.arms.values()}
        self._assessor = Assessor(self._grader, TokenCounter(job.tokenizer_json), limits)
        self._templates = Templates(job.site, job.theme)
        self._store = ProblemStore(job.database)

    def run(self, batch: Batch) -> list[Result]:
        """One step for the whole batch, then the next: code that runs in a row runs faster."""
        problems = [self._store.load(task.id) for task in batch]
        overrides = [task.overrides for task in batch]
        assessed = list(map(self._assessor.assess, problems, overrides))
        rows = list(map(problem_row, problems, assessed))
        staging = self._job.staging
        if staging is None:
            return [Result(row, Files("{}")) for row in rows]
        made = list(map(self._render, batch, problems, assessed))
        return [Result(row, stage_all(staging, own)) for row, own in zip(rows, made, strict=True)]

    def _render(
        self, task: Task, problem: Problem, assessed: Sequence[Assessed]
    ) -> Iterable[tuple[str, Content]]:
        made = problem_files(self._job.site, self._templates, problem, assessed, task.surroundings)
        return list(made) if task.size <= _LARGEST_HELD else made

    def close(self) -> None:
        self._store.close()
        self._grader.close()
