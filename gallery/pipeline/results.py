"""The input's problems with their text, one at a time, for the commands that ask a model."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gallery.assess.assessor import Assessed, Assessor
from gallery.assess.tokens import TokenCounter
from gallery.grade import Grader
from gallery.model import Problem
from gallery.model.side_files import SideFiles
from gallery.pairing.store import ProblemStore
from gallery.pipeline.flow import read_input
from gallery.pipeline.job import Task
from gallery.pipeline.plan import arrange_arms, plan_job, plan_tasks
from gallery.pipeline.side_files import read_side_files
from gallery.pipeline.start import Invocation


class Results:
    def __init__(
        self, tasks: list[Task], store: ProblemStore, assessor: Assessor, side: SideFiles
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
        job = plan_job(arms, options, database, None)
        run.reporter.settle(options.strict)
        with (
            closing(ProblemStore(database)) as store,
            closing(Grader(job.checker, job.regrade)) as grader,
        ):
            limits = {arm.id: arm.max_tokens for arm in arms}
            assessor = Assessor(grader, TokenCounter(job.tokenizer_json), limits)
            yield Results(plan_tasks(inventory, options, side), store, assessor, side)
