"""`gallery judge`: try a model on known verdicts, and then ask it about the ungraded samples."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gallery.assess.assessor import Assessed
from gallery.client.batch import Journal, failures_error, open_journal, run_requests
from gallery.client.http import CHAT, Server, ServerReply
from gallery.curation.judge import REPLY_FORMAT, Question, Ruling, question_of, read_ruling
from gallery.curation.match import judgement_of, question_digest
from gallery.curation.sidecars import home_of, standing_of
from gallery.grade import compare
from gallery.messages import Diagnostic, GalleryError, Reporter, count, one_line, quoted
from gallery.model.sidecars import (
    FEWEST_TRIED,
    JUDGEMENTS,
    Judgement,
    Standing,
    Trial,
    credit,
    digest,
)
from gallery.pipeline.build import Results, open_results
from gallery.pipeline.plan import Invocation
from gallery.readers.values import is_cut_off
from gallery.stats.notes import describe_trial

# Choose the samples on which a judge is tried: as many right as wrong, the same in every run.

_MOST_OF_EACH = 25
_KEPT_FOR_POSED = 10
_MOST_OTHER_ANSWERS = 200


class Case(NamedTuple):
    question: Question
    verdict: str
    is_made: bool = False
    """A right response, set against another problem's expected answer."""
    is_posed: bool = False
    """The response is itself an expected answer."""


class _Known(NamedTuple):
    rank: tuple[int, str]
    """Every problem gives one sample before any gives a second."""
    question: Question
    answer: str


class TrialPicker:
    def __init__(self) -> None:
        self._known: dict[str, list[_Known]] = {"correct": [], "incorrect": []}
        self._expected: dict[str, None] = {}
        self._open: dict[Question, None] = {}
        """The problems that are being judged, each with its expected answer as the response."""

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
        ungraded = (item for item in assessed if item.row.graded_by is None)
        if asked := next(filter(None, (question_of(i.sample, i.trace) for i in ungraded)), None):
            self._open[asked._replace(response=_as_response(asked.expected))] = None

    def cases(self) -> list[Case]:
        """Half are right and half wrong. Empty if there are too few."""
        right = [Case(known.question, "correct") for known in self._known["correct"]]
        wrong = [Case(known.question, "incorrect") for known in self._known["incorrect"]]
        if len(wrong) < len(right):
            wrong += self._made()
        each = min(len(right), len(wrong))
        pairs = list(islice(self._posed(), max(_MOST_OF_EACH - each, _KEPT_FOR_POSED)))
        each = min(each, _MOST_OF_EACH - len(pairs))
        posed = (case for pair in pairs for case in pair)
        cases = sorted([*right[:each], *wrong[:each], *posed], key=digest)
        return cases if len(cases) >= FEWEST_TRIED else []

    def _made(self) -> Iterator[Case]:
        """Right responses, each set against an expected answer that it does not give."""
        for _, question, answer in self._known["correct"]:
            if other := _unlike(answer, question, self._expected):
                yield Case(question._replace(expected=other), "incorrect", is_made=True)

    def _posed(self) -> Iterator[tuple[Case, Case]]:
        """A problem's expected answer is a right response to it, and another's is a wrong one."""
        questions = sorted(self._open, key=digest)[:_MOST_OTHER_ANSWERS]
        alike = dict.fromkeys(question.expected for question in questions)
        for right in questions:
            others = (_unlike(right.expected, right, some) for some in (alike, self._expected))
            if other := next(filter(None, others), None):
                wrong = right._replace(response=_as_response(other))
                yield Case(right, "correct", is_posed=True), Case(wrong, "incorrect", is_posed=True)


def _as_response(expected: str) -> str:
    alternatives = expected.removeprefix("Any of: ")
    return expected if alternatives == expected else alternatives.partition("; ")[0]


def _unlike(answer: str, question: Question, among: Iterable[str]) -> str | None:
    """Another problem's expected answer that differs from `answer`, which is the right one."""
    others = sorted(among, key=lambda other: digest([question, other]))
    others = [other for other in others if not _overlaps(other, question.expected)]
    surely = (other for other in others if compare(answer, other) is False)
    # Where the checker cannot tell, as with prose, the words at least must be absent.
    likely = (
        other
        for other in others
        if compare(answer, other) is None and not _overlaps(other, question.response)
    )
    return next(surely, None) or next(likely, None)


def _overlaps(first: str, second: str) -> bool:
    first, second = first.casefold(), second.casefold()
    return first in second or second in first


# Ask the judge, first in its trial and then about the ungraded samples.

_OPTIONAL = ("response_format", "temperature")
_UNREADABLE = "unreadable"


class Judge(NamedTuple):
    server: Server
    model: str
    max_tokens: int
    parallel: int

    async def ask(self, messages: Sequence[object], reply_format: object) -> ServerReply:
        body = {
            "model": self.model,
            "messages": messages,
            "temperature": 0,
            "max_tokens": self.max_tokens,
            "response_format": reply_format,
        }
        return await self.server.ask(CHAT, body, _OPTIONAL)

    def name_in(self, reply: ServerReply) -> str:
        """What readers are told of the model that gave this reply."""
        return credit(reply.model or self.model, self.model)


class Judged(NamedTuple):
    path: Path
    standing: Standing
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
        # A damaged file is refused, as a build would ignore what is added to it.
        journal.entries()
        with open_results(run) as results:
            session = _Session(judge, journal, results.side.held, run.reporter)
            waiting, cases = _waiting_and_known(results, judge, run.reporter)
        run.reporter.settle(run.options.strict)
        if not waiting:
            return None
        session.hold_trial(cases)
        return Judged(path, *session.settle(waiting))


def _waiting_and_known(
    results: Results, judge: Judge, reporter: Reporter
) -> tuple[dict[Question, list[_Pin]], list[Case]]:
    """The questions to ask, each with the samples that share it, and the trial's cases."""
    side, picker, unjudgeable = results.side, TrialPicker(), 0
    own = [standing for standing in side.trials if standing.total.model == judge.model]
    names = {standing.total.by for standing in own}
    found: list[tuple[Question, _Pin, bool]] = []
    for problem in results.problems():
        assessed = results.assess(problem)
        picker.add(assessed)
        for item in (item for item in assessed if item.row.graded_by is None):
            sample = item.sample
            is_judged, is_suggested = (
                (done := judgement_of(sample, kept.get(problem.id, ()))) is not None
                and done.by in names
                for kept in (side.judgements, side.suggestions)
            )
            if (question := question_of(sample, item.trace)) is None:
                unjudgeable += 1
            elif not is_judged:
                pin = (sample.arm, sample.number, sample.hash, question_digest(sample))
                found.append((question, _Pin(problem.id, *pin), is_suggested))
    if unjudgeable:
        cause = f"With no expected answer, {count(unjudgeable, 'sample')} cannot be judged."
        reporter.warn(Diagnostic(cause, "Give the expected answers with --problems."))
    cases = picker.cases()
    waiting: defaultdict[Question, list[_Pin]] = defaultdict(list)
    for question, place, is_suggested in found:
        if cases or not is_suggested:  # A suggestion is asked again once there can be a trial.
            waiting[question].append(place)
    return waiting, cases


class _Session:
    def __init__(
        self, judge: Judge, journal: Journal, trials: Sequence[Trial], reporter: Reporter
    ) -> None:
        self._judge, self._journal, self._reporter = judge, journal, reporter
        self._trials = list(trials)
        self._name: str | None = None
        """The judge's name for readers, once it is known."""
        self._standing: Standing | None = None
        self._remedy = "Try a stronger model."

    def hold_trial(self, cases: list[Case]) -> None:
        """With no cases, this server's earlier trials stand, whether it passed or failed."""
        judge = self._judge
        asked = digest([(case.question.messages, case.verdict) for case in cases])
        here = (judge.model, judge.server.digest)
        earlier = next((t for t in reversed(self._trials) if (t.model, t.server) == here), None)
        is_repeat = earlier and (earlier.digest, earlier.max_tokens) == (asked, judge.max_tokens)
        if earlier and (not cases or (is_repeat and standing_of(self._trials, earlier).passed)):
            self._name = earlier.by
            self._stand_on(earlier)
        elif cases:
            self._record(self._try(cases, asked))

    def _try(self, cases: list[Case], asked: str) -> Trial:
        self._announce(f"{count(len(cases), 'sample')} with known verdicts, as a trial")
        counts: Counter[str] = Counter()

        async def put(case: Case) -> None:
            ruling, is_cut = await self._ask(case.question)
            verdict = ruling.verdict if ruling else "unsure"
            counts["agreed"] += verdict == case.verdict
            counts["posed_agreed"] += verdict == case.verdict and case.is_posed
            counts["posed_answered"] += case.is_posed
            counts["wrong"] += verdict not in (case.verdict, "unsure")
            counts["cut_off"] += is_cut and not ruling

        queues = {self._judge.server: [partial(put, case) for case in cases]}
        failures = run_requests(queues, self._judge.parallel, self._reporter, "Trial")
        trial = self._untried()._replace(
            samples=len(cases),
            agreed=counts["agreed"],
            unsure=len(cases) - counts["agreed"] - counts["wrong"],
            made=sum(case.is_made for case in cases),
            digest=asked,
            cut_off=counts["cut_off"],
            posed=sum(case.is_posed for case in cases),
            posed_agreed=counts["posed_agreed"],
        )
        lost_posed = trial.posed - counts["posed_answered"]
        at_best = trial._replace(
            agreed=trial.agreed + failures.total(), posed_agreed=trial.posed_agreed + lost_posed
        )
        if trial.failed and not at_best.failed:
            raise failures_error(failures)  # The server has failed, and perhaps not the judge.
        return trial

    def _untried(self) -> Trial:
        judge = self._judge
        name = self._name or credit(judge.model, judge.model)
        return Trial(name, judge.model, 0, 0, 0, 0, "", judge.server.digest, judge.max_tokens)

    def _record(self, trial: Trial) -> Standing:
        self._journal.append_entry(trial)
        self._trials.append(trial)
        return self._stand_on(trial)

    def _stand_on(self, trial: Trial) -> Standing:
        self._standing = standing = standing_of(self._trials, trial)
        if standing.failed:
            cause = f"{one_line(trial.by)} has failed as a judge. {describe_trial(standing)}"
            raise GalleryError(cause, self._remedy)
        return standing

    def settle(self, waiting: dict[Question, list[_Pin]]) -> tuple[Standing, Counter[str]]:
        self._announce(count(sum(map(len, waiting.values())), "ungraded sample"))
        verdicts: Counter[str] = Counter()

        async def put(question: Question) -> None:
            ruling, _ = await self._ask(question)
            trial = (self._standing or self._record(self._untried())).total
            for pin in waiting[question]:
                verdicts[ruling.verdict if ruling else _UNREADABLE] += 1
                if ruling:
                    judgement = Judgement(*pin, *ruling, trial.by, server=trial.server)
                    self._journal.append_entry(judgement)

        queues = {self._judge.server: [partial(put, question) for question in waiting]}
        failures = run_requests(queues, self._judge.parallel, self._reporter, "Requests")
        if unreadable := verdicts.pop(_UNREADABLE, 0):
            cause = f"For {count(unreadable, 'sample')}, the reply was not the JSON asked for."
            self._reporter.warn(Diagnostic(cause, self._remedy))
        self._reporter.settle(strict=False)
        if failures or self._standing is None:
            raise failures_error(failures)
        return self._standing, verdicts

    async def _ask(self, question: Question) -> tuple[Ruling | None, bool]:
        """The ruling, if the reply holds one, and whether the reply was cut off."""
        reply = await self._judge.ask(question.messages, REPLY_FORMAT)
        name = self._judge.name_in(reply)
        if self._name not in (None, name):
            raise GalleryError(
                f"The server answers as {quoted(name)}, but the judge was {quoted(self._name)}.",
                "Give --model the name of the model that it serves now.",
            )
        self._name = name
        if is_cut := is_cut_off(reply.finish_reason):
            self._remedy = "Some replies were cut off. Raise --max-tokens, and run it again."
        return read_ruling(reply.text, question), is_cut

    def _announce(self, what: str) -> None:
        judge = self._judge
        self._reporter.say(f"Asking {one_line(judge.model)} at {judge.server.host} about {what}.")
