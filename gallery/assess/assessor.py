"""Parse, count and grade the samples of one problem."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gallery.assess.landmarks import Landmarks, find_landmarks
from gallery.assess.shape import Shape, shape_of
from gallery.assess.tokens import TokenCounter
from gallery.curation.match import judgement_of, match_overrides
from gallery.grade import Grader, answer_keys
from gallery.model.samples import (
    Override,
    Problem,
    ProblemRow,
    Sample,
    SampleRow,
    Verdict,
    exceeds,
    flat_hash,
)
from gallery.model.sidecars import Judgement
from gallery.parse import Trace
from gallery.parse.episode import parse_sample


@dataclass(frozen=True, slots=True)
class Assessed:
    sample: Sample
    trace: Trace
    row: SampleRow
    verdict: Verdict
    landmarks: Landmarks
    shape: Shape


class Assessor:
    def __init__(
        self,
        grader: Grader,
        counter: TokenCounter,
        limits: Mapping[str, int | None],
        code: str | None = None,
    ) -> None:
        self._grader = grader
        self._counter = counter
        self._limits = limits
        self._code = code

    def assess(
        self,
        problem: Problem,
        overrides: Sequence[Override],
        judgements: Sequence[Judgement] = (),
        has_pages: bool = True,
    ) -> list[Assessed]:
        """No figure uses landmarks or maps, so only a problem that has pages gets them."""
        matched = match_overrides(overrides, problem.samples)
        by_hash = defaultdict(list)
        for judgement in judgements:
            by_hash[flat_hash(judgement.hash)].append(judgement)
        assessed = [
            self._assess_sample(
                sample,
                matched.get((sample.arm, sample.number)),
                by_hash[flat_hash(sample.hash)] if judgements else (),
                has_pages,
            )
            for sample in problem.samples
        ]
        return _among_siblings(problem, assessed)

    def _assess_sample(
        self,
        sample: Sample,
        override: Override | None,
        judgements: Sequence[Judgement],
        has_pages: bool,
    ) -> Assessed:
        tokens = self._counter.count(sample)
        limit = sample.max_tokens or self._limits[sample.arm]
        if limit and exceeds(sample.recorded.tokens or 0, limit):
            limit = None
        # An estimate is too rough to show that a limit was reached.
        at_limit = bool(tokens and limit and tokens.source != "estimate" and tokens.count >= limit)
        cut_off = sample.recorded.cut_off or (at_limit and not sample.recorded.finished)
        trace = parse_sample(sample, cut_off, self._code or sample.code)
        asked = sample._replace(problem=sample.asked) if sample.asked else sample
        verdict = self._grader.grade(asked, trace, override, judgement_of(sample, judgements))
        landmarks, shape = Landmarks([], [], []), Shape([], [])
        if has_pages:
            landmarks = find_landmarks(asked, trace, verdict.outcome)
            shape = shape_of(trace, landmarks)
        loop = landmarks.longest_loop
        row = SampleRow(
            arm=sample.arm,
            number=sample.number,
            hash=sample.hash,
            expected_hash=sample.expected_hash,
            answer=trace.answer,
            verdict=verdict.outcome,
            graded_by=verdict.graded_by,
            disputed=verdict.disputed,
            tokens=tokens.count if tokens else None,
            tokens_from=tokens.source if tokens else None,
            truncated=trace.truncated,
            well_formed=trace.well_formed,
            speakers=tuple(trace.speakers),
            tool_calls=sum(tool.kind == "call" for tool in trace.tools),
            max_tokens=limit,
            recorded=sample.recorded,
            override_answer=verdict.answer,
            credit=verdict.by,
            stated_at=landmarks.first("final"),
            left_expected_at=landmarks.first("expected"),
            loop_at=loop.at if loop else None,
            loop_repeats=loop.repeats if loop else 0,
            shape=shape.packed(),
            pooled_as=sample.pooled_as,
            pooled_number=sample.pooled_number,
        )
        return Assessed(sample, trace, row, verdict, landmarks, shape)


def _among_siblings(problem: Problem, assessed: list[Assessed]) -> list[Assessed]:
    """Give each row its place among its arm's samples, and its vote."""
    rows = [item.row for item in assessed]
    # Reading answers is slow, and only siblings, or arms of which none is right, are compared.
    has_siblings = len({row.arm for row in rows}) < len(rows)
    is_needed = has_siblings or all(row.verdict != "correct" for row in rows)
    answers = [row.answer for row in rows if is_needed]
    keys = answer_keys(answers, problem.expected, problem.text)
    votes: dict[str, int] = {}
    seen = Counter[str]()
    placed = []
    for item in assessed:
        row = item.row
        answer = row.answer if row.verdict != "no_answer" else None
        vote = votes.setdefault(keys.get(answer, answer), len(votes)) if answer else None
        placed.append(replace(item, row=row._replace(position=seen[row.arm], vote=vote)))
        seen[row.arm] += 1
    return placed


def problem_row(problem: Problem, assessed: Sequence[Assessed]) -> ProblemRow:
    samples = [item.row for item in assessed]
    return ProblemRow(problem.id, problem.text, problem.expected, problem.category, samples)
