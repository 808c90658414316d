"""`gallery judge`: try a model on known verdicts, and then ask it about the ungraded samples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gallery.assess.assessor import Assessed
from gallery.client.batch import Journal, failures_error, open_journal, run_requests
from gallery.client.http import CHAT, Server
from gallery.curation.judge import REPLY_FORMAT, Question, Ruling, question_of, read_ruling
from gallery.curation.match import judgement_of, question_digest
from gallery.curation.sidecars import home_of
from gallery.grade import compare
from gallery.messages import Diagnostic, GalleryError, Reporter, count, one_line, quoted
from gallery.model.sidecars import FEWEST_TRIED, JUDGEMENTS, Judgement, Sidecars, Trial, digest
from gallery.pipeline.build import Results, open_results
from gallery.pipeline.plan import Invocation
from gallery.readers.values import is_cut_off
from gallery.stats.notes import describe_trial

# Choose the samples on which a judge is tried: as many right as wrong, the same in every run.

_MOST_OF_EACH = 25
_MOST_OTHER_ANSWERS = 200


class Case(NamedTuple):
    question: Question
    verdict: str
    is_made: bool = False


class _Known(NamedTuple):
    rank: tuple[int, str]
    """Every problem gives one sample before any gives a second."""
    question: Question
    answer: str


class TrialPicker:
    def __init__(self) -> None:
        self._known: dict[str, list[_Known]] = {"correct": [], "incorrect": []}
        self._expected: dict[str, None] = {}

    def add(self, assessed: Sequence[Assessed]) -> None:
        """Takes the samples of one problem."""
        for verdict, kept in self._known.items():
            answers = {
                question: item.trace.answer or question.response
                for item in assessed
                if item.row.verdict == verdict and not item.row.disputed
                if (question := question_of(item.sample, item.trace))
            }
            for turn, question in enumerate(sorted(answers, key=digest)):
                kept.append(_Known((turn, digest(question)), question, answers[question]))
            kept[:] = sorted(kept)[:_MOST_OF_EACH]
        if len(self._expected) < _MOST_OTHER_ANSWERS and (other := assessed[0].sample.expected):
            self._expected[other] = None

    def cases(self) -> list[Case]:
        """Empty if there are too few. Always answering one way gets half of them."""
        right = [Case(known.question, "correct") for known in self._known["correct"]]
        wrong = [Case(known.question, "incorrect") for known in self._known["incorrect"]]
        if len(wrong) < len(right):
            wrong += self._made()
        each = min(len(right), len(wrong))
        cases = sorted([*right[:each], *wrong[:each]], key=digest)
        return cases if len(cases) >= FEWEST_TRIED else []

    def _made(self) -> Iterator[Case]:
        """Right responses, each set against an expected answer that it does not give."""
        for _, question, answer in self._known["correct"]:
            others = sorted(self._expected, key=lambda other: digest([question, other]))
            others = [other for other in others if not _overlaps(other, question.expected)]
            surely = (other for other in others if compare(answer, other) is False)
            # Where the checker cannot tell, as with prose, the words at least must be absent.
            likely = (
                other
                for other in others
                if compare(answer, other) is None and not _overlaps(other, question.response)
            )
            if other := next(surely, None) or next(likely, None):
                yield Case(question._replace(expected=other), "incorrect", is_made=True)


def _overlaps(first: str, second: str) -> bool:
    first, second = first.casefold(), second.casefold()
    return first in second or second in first


_OPTIONAL = ("response_format", "temperature")
_UNREADABLE = "unreadable"


class Judge(NamedTuple):
    server: Server
    model: str
    max_tokens: int
    parallel: int


class Judged(NamedTuple):
    path: Path
    trial: Trial
    verdicts: Counter[str]


class _Pin(NamedTuple):
    problem: str
    arm: str
    sample: int
    hash: str
    question: str


def judge_results(run: Invocation, judge: Judge) -> Judged | None:
    """None if there is nothing to judge."""
    path = home_of(run.inputs) / JUDGEMENTS
    with open_journal(path, run.reporter) as journal:
        journal.entries()  # A damaged file is refused, as a build would ignore what is added.
        with open_results(run) as results:
            session = _Session(judge, journal, results.side, run.reporter)
            waiting, cases = _waiting_and_known(results, session.earlier, run.reporter)
        run.reporter.settle(run.options.strict)
        if not waiting:
            return None
        session.hold_trial(cases)
        return Judged(path, *session.settle(waiting))


def _waiting_and_known(
    results: Results, earlier: Trial | None, reporter: Reporter
) -> tuple[dict[Question, list[_Pin]], list[Case]]:
    """The questions to ask, each with the samples that share it, and the trial's cases."""
    waiting: defaultdict[Question, list[_Pin]] = defaultdict(list)
    picker, unjudgeable = TrialPicker(), 0
    for problem in results.problems():
        assessed = results.assess(problem)
        picker.add(assessed)
        for item in (item for item in assessed if item.row.graded_by is None):
            sample = item.sample
            done = judgement_of(sample, results.side.judgements.get(problem.id, ()))
            if (question := question_of(sample, item.trace)) is None:
                unjudgeable += 1
            elif not (done and earlier and done.by == earlier.by):
                pin = (sample.arm, sample.number, sample.hash, question_digest(sample))
                waiting[question].append(_Pin(problem.id, *pin))
    if unjudgeable:
        cause = f"With no expected answer, {count(unjudgeable, 'sample')} cannot be judged."
        reporter.warn(Diagnostic(cause, "Give the expected answers with --problems."))
    return waiting, picker.cases()


class _Session:
    def __init__(self, judge: Judge, journal: Journal, side: Sidecars, reporter: Reporter) -> None:
        self._judge, self._journal, self._reporter = judge, journal, reporter
        self._trials = {trial.by: trial for trial in side.trials}
        self.earlier = next((t for t in reversed(side.trials) if t.model == judge.model), None)
        self._name: str | None = None
        """The judge's name for readers, once it is known."""
        self._trial: Trial | None = None
        self._remedy = "Try a stronger model."

    def hold_trial(self, cases: list[Case]) -> None:
        """With no cases, an earlier trial stands, whether it was passed or failed."""
        asked = digest([(case.question.messages, case.verdict) for case in cases])
        earlier = self.earlier
        if earlier and (not cases or (earlier.digest == asked and not earlier.failed)):
            self._name, self._trial = earlier.by, earlier
            self._refuse_if_failed(earlier)
        elif cases:
            self._record(self._try(cases, asked))

    def _try(self, cases: list[Case], asked: str) -> Trial:
        self._announce(f"{count(len(cases), 'sample')} with known verdicts, as a trial")
        outcomes: Counter[str] = Counter()

        async def put(case: Case) -> None:
            ruling = await self._ask(case.question)
            verdict = ruling.verdict if ruling else "unsure"
            outcomes["agreed" if verdict == case.verdict else verdict] += 1

        queues = {self._judge.server: [partial(put, case) for case in cases]}
        failures = run_requests(queues, self._judge.parallel, self._reporter, "Trial")
        agreed, unsure = outcomes["agreed"], outcomes["unsure"] + failures.total()
        made, model = sum(case.is_made for case in cases), self._judge.model
        trial = Trial(self._name or model, model, len(cases), agreed, unsure, made, asked)
        if trial.failed and not trial._replace(agreed=agreed + failures.total()).failed:
            raise failures_error(failures)  # The server has failed, and perhaps not the judge.
        return trial

    def _record(self, trial: Trial) -> Trial:
        self._journal.append_entry(trial)
        self._refuse_if_failed(trial)
        self._trial = trial
        return trial

    def _refuse_if_failed(self, trial: Trial) -> None:
        if trial.failed:
            cause = f"{one_line(trial.by)} has failed as a judge. {describe_trial(trial)}"
            raise GalleryError(cause, self._remedy)

    def settle(self, waiting: dict[Question, list[_Pin]]) -> tuple[Trial, Counter[str]]:
        self._announce(count(sum(map(len, waiting.values())), "ungraded sample"))
        verdicts: Counter[str] = Counter()

        async def put(question: Question) -> None:
            ruling = await self._ask(question)
            trial = self._trial or self._record(self._without_trial())
            for pin in waiting[question]:
                verdicts[ruling.verdict if ruling else _UNREADABLE] += 1
                if ruling:
                    self._journal.append_entry(Judgement(*pin, *ruling, trial.by))

        queues = {self._judge.server: [partial(put, question) for question in waiting]}
        failures = run_requests(queues, self._judge.parallel, self._reporter, "Requests")
        if unreadable := verdicts.pop(_UNREADABLE, 0):
            cause = f"For {count(unreadable, 'sample')}, the reply was not the JSON asked for."
            self._reporter.warn(Diagnostic(cause, self._remedy))
        self._reporter.settle(strict=False)
        if failures or self._trial is None:
            raise failures_error(failures)
        return self._trial, verdicts

    def _without_trial(self) -> Trial:
        name, model = self._name or self._judge.model, self._judge.model
        return self._trials.get(name) or Trial(name, model, 0, 0, 0, 0, "")

    async def _ask(self, question: Question) -> Ruling | None:
        judge = self._judge
        body = {
            "model": judge.model,
            "messages": question.messages,
            "temperature": 0,
            "max_tokens": judge.max_tokens,
            "response_format": REPLY_FORMAT,
        }
        reply = await judge.server.ask(CHAT, body, _OPTIONAL)
        # Some servers ignore the name that they are asked for.
        name = reply.model or judge.model
        name = name if judge.model in name else f"{name} (asked for as {judge.model})"
        if self._name not in (None, name):
            raise GalleryError(
                f"The server answers as {quoted(name)}, but the judge was {quoted(self._name)}.",
                "Give --model the name of the model that it serves now.",
            )
        self._name = name
        if is_cut_off(reply.finish_reason):
            self._remedy = "Some replies were cut off. Raise --max-tokens, and run it again."
        return read_ruling(reply.text, question)

    def _announce(self, what: str) -> None:
        judge = self._judge
        self._reporter.say(f"Asking {one_line(judge.model)} at {judge.server.host} about {what}.")
