"""Each arm's figures and each pair's, over any set of problems."""

import statistics
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from gallery.model import Arm
from gallery.model.rows import (
    Length,
    ProblemRow,
    SampleRow,
    Score,
    any_estimated,
    median_length,
    score,
)
from gallery.stats.estimators import (
    Interval,
    difference_interval,
    pass_at_k,
    share_interval,
    standard_error,
)


@dataclass(frozen=True, slots=True)
class ArmFigures:
    arm: Arm
    by_problem: dict[str, list[SampleRow]]
    samples: list[SampleRow]
    scores: dict[str, Score]
    """For the problems with a graded sample."""
    total: Score
    pass_at_k: dict[int, float]
    median: Length | None
    per_correct: Length | None

    @property
    def accuracy(self) -> float | None:
        return self.pass_at_k.get(1)

    def interval(self, k: int = 1) -> Interval:
        return share_interval(self.pass_at_k[k], len(self.scores))

    @property
    def ungraded(self) -> int:
        return len(self.samples) - self.total.graded

    @property
    def is_judged(self) -> bool:
        """False if all its answers are ungraded: only its cut-off samples would then count."""
        return not self.ungraded or any(s.verdict in ("correct", "incorrect") for s in self.samples)

    @property
    def truncated(self) -> int:
        return sum(sample.truncated for sample in self.samples)

    @property
    def well_formed(self) -> int | None:
        """None for an arm that never writes the panel format."""
        flags = [sample.well_formed for sample in self.samples]
        return None if flags.count(None) == len(flags) else flags.count(True)

    @property
    def sample_counts(self) -> tuple[int, int]:
        """The fewest and the most samples of one problem."""
        counts = [len(samples) for samples in self.by_problem.values()]
        return min(counts), max(counts)


class Difference(NamedTuple):
    diff: float
    se: float | None
    ci: Interval


class Solved(NamedTuple):
    both: int
    only_a: int
    only_b: int
    neither: int


class BothCorrect(NamedTuple):
    n: int
    median_ratio: float | None
    estimated: bool


@dataclass(frozen=True, slots=True)
class PairFigures:
    a: Arm
    b: Arm
    problems: int
    solved: Solved
    pass_at_k: dict[int, Difference]
    both_correct: BothCorrect

    @property
    def higher(self) -> Arm | None:
        """The more accurate arm, or None where the interval includes zero."""
        low, high = self.pass_at_k[1].ci
        return self.a if low > 0 else self.b if high < 0 else None


@dataclass(frozen=True)
class Figures:
    problems: int
    arms: list[ArmFigures]
    pairs: list[PairFigures]

    @cached_property
    def samples(self) -> list[SampleRow]:
        return [sample for arm in self.arms for sample in arm.samples]

    @property
    def judged(self) -> bool:
        return any(arm.scores for arm in self.arms)

    @property
    def shared_problems(self) -> set[str]:
        return set.intersection(*(set(arm.by_problem) for arm in self.arms))

    @property
    def duel(self) -> PairFigures | None:
        """The one pair, where these are the figures of two graded arms."""
        return self.pairs[0] if len(self.arms) == 2 and self.pairs else None

    def without_accuracy_of(self, unjudged: Collection[Arm]) -> "Figures":
        arms = [replace(a, scores={}, pass_at_k={}) if a.arm in unjudged else a for a in self.arms]
        pairs = [pair for pair in self.pairs if pair.a not in unjudged and pair.b not in unjudged]
        return Figures(self.problems, arms, pairs)


def measure(rows: Sequence[ProblemRow], arms: Sequence[Arm]) -> Figures:
    samples: dict[str, dict[str, list[SampleRow]]] = {arm.id: {} for arm in arms}
    for row in rows:
        for sample in row.samples:
            samples[sample.arm].setdefault(row.id, []).append(sample)
    figures = [_arm_figures(arm, samples[arm.id]) for arm in arms if samples[arm.id]]
    pairs = [pair for a, b in combinations(figures, 2) if (pair := _pair_figures(a, b))]
    return Figures(len(rows), figures, pairs)


def by_category(rows: Sequence[ProblemRow]) -> dict[str | None, list[ProblemRow]]:
    groups: dict[str | None, list[ProblemRow]] = {}
    for row in rows:
        groups.setdefault(row.category, []).append(row)
    return groups


def pair_outcome(a: Score | None, b: Score | None) -> str | None:
    """The field of `Solved` that a problem counts towards; None unless both arms are graded."""
    if a is None or b is None:
        return None
    if a.correct:
        return "both" if b.correct else "only_a"
    return "only_b" if b.correct else "neither"


def _arm_figures(arm: Arm, by_problem: dict[str, list[SampleRow]]) -> ArmFigures:
    samples = [sample for group in by_problem.values() for sample in group]
    scores = {key: found for key, group in by_problem.items() if (found := score(group)).graded}
    curve = {
        k: statistics.fmean([pass_at_k(*found, k) for found in scores.values()])
        for k in _ks(scores.values())
    }
    median = median_length(samples)
    return ArmFigures(
        arm, by_problem, samples, scores, score(samples), curve, median, _per_correct(samples)
    )


def _ks(scores: Iterable[Score]) -> range:
    """Every k that all problems support, so that each point of a curve covers the same ones."""
    return range(1, min((found.graded for found in scores), default=0) + 1)


def _per_correct(samples: Sequence[SampleRow]) -> Length | None:
    graded = [sample for sample in samples if sample.verdict != "ungraded"]
    counts = [sample.tokens for sample in graded if sample.tokens is not None]
    correct = score(graded).correct
    if not correct or len(counts) < len(graded):
        return None
    return Length(sum(counts) / correct, any_estimated(graded))


def _pair_figures(a: ArmFigures, b: ArmFigures) -> PairFigures | None:
    shared = [key for key in a.scores if key in b.scores]
    if not shared:
        return None
    scores = [(a.scores[key], b.scores[key]) for key in shared]
    outcomes = [pair_outcome(*pair) for pair in scores]
    solved = Solved(*map(outcomes.count, Solved._fields))
    curve = {
        k: _difference([pass_at_k(*first, k) - pass_at_k(*second, k) for first, second in scores])
        for k in _ks(found for pair in scores for found in pair)
    }
    ratio = _both_correct((a.by_problem[key], b.by_problem[key]) for key in shared)
    return PairFigures(a.arm, b.arm, len(shared), solved, curve, ratio)


def _difference(differences: list[float]) -> Difference:
    error = standard_error(differences) if len(differences) > 1 else None
    return Difference(statistics.fmean(differences), error, difference_interval(differences))


def _both_correct(problems: Iterable[tuple[list[SampleRow], list[SampleRow]]]) -> BothCorrect:
    ratios, estimated = [], False
    for firsts, seconds in problems:
        partners = {sample.number: sample for sample in firsts if sample.verdict == "correct"}
        for second in seconds:
            first = partners.get(second.number)
            if first and first.tokens and second.verdict == "correct" and second.tokens is not None:
                ratios.append(second.tokens / first.tokens)
                estimated = estimated or any_estimated((first, second))
    return BothCorrect(len(ratios), statistics.median(ratios) if ratios else None, estimated)
