"""Load, assess and render one problem at a time."""

from gallery.assess import Assessor, problem_row
from gallery.grade import Grader
from gallery.output.staging import Files, stage_all
from gallery.render.problem import problem_files
from gallery.render.templates import Templates
from gallery.store import ProblemStore
from gallery.tokens import TokenCounter
from gallery.work.job import Job, Result, Task


class Workshop:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._grader = Grader(job.checker, job.regrade)
        limits = {arm.id: arm.max_tokens for arm in job.site.arms.values()}
        self._assessor = Assessor(self._grader, TokenCounter(job.tokenizer_json), limits)
        self._templates = Templates(job.site, job.theme)
        self._store = ProblemStore(job.database)

    def do(self, task: Task) -> Result:
        problem = self._store.load(task.id)
        assessed = self._assessor.assess(problem, task.overrides)
        files = Files("{}")
        if staging := self._job.staging:
            made = problem_files(self._job.site, self._templates, problem, assessed, task.placing)
            files = stage_all(staging, made)
        return Result(problem_row(problem, assessed), files)

    def close(self) -> None:
        self._store.close()
        self._grader.close()
