"""Two arms compared on the problems that they share."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import sub
from typing import NamedTuple

from gallery.model.samples import Score
from gallery.stats.arms import ArmFigures, band, share_correct
from gallery.stats.estimators import (
    Difference,
    Gap,
    Interval,
    mean_difference,
    pass_curve,
    quartiles,
    sign_test,
)

OUTCOMES = ("both", "only_a", "only_b", "neither")
LENGTH_GROUPS = ("all", "both_correct", "only_a", "only_b", "neither")
_WRONG = ("incorrect", "no_answer")
_LENGTH_GROUP = {
    ("correct", "correct"): "both_correct",
    **{("correct", wrong): "only_a" for wrong in _WRONG},
    **{(wrong, "correct"): "only_b" for wrong in _WRONG},
    **{(first, second): "neither" for first in _WRONG for second in _WRONG},
}


class Ratios(NamedTuple):
    """b's tokens over a's, for samples with the same problem and number."""

    n: int = 0
    median: float | None = None
    quartiles: Interval | None = None
    b_longer: int = 0
    estimated: bool = False


def pair_outcome(a: Score | None, b: Score | None) -> str | None:
    """Which of `OUTCOMES` a problem counts towards; None unless both arms are graded."""
    if a is None or b is None:
        return None
    if a.correct:
        return "both" if b.correct else "only_a"
    return "only_b" if b.correct else "neither"


class Higher(NamedTuple):
    """On how many problems each arm's share correct is the higher, with a sign test."""

    a: int
    b: int
    tied: int
    p: float


def _higher(gaps: Iterable[tuple[float, int]]) -> Higher:
    """Each gap is a's share less b's, with the number of problems that have it."""
    signs = Counter[int]()
    for gap, problems in gaps:
        signs[(gap > 0) - (gap < 0)] += problems
    return Higher(signs[1], signs[-1], signs[0], sign_test(signs[1], signs[-1]))


class PairFigures:
    def __init__(self, a: ArmFigures, b: ArmFigures, shared: Sequence[str]) -> None:
        """`shared` holds the problems that are graded in both arms."""
        self.a, self.b, self.problems = a, b, len(shared)
        # Many problems have the same two scores, and those are worked out together.
        self._alike = Counter((a.scores[key], b.scores[key]) for key in shared)
        self.pass_at_k = _differences(self._alike)
        self.ungraded = self.lost = 0
        """Either arm's ungraded samples and lost replies, in the problems that both attempted."""
        self.worst = self.best = self.difference
        """The difference in those problems if they all go against a, and if they all go for it."""
        self._worst_gaps: list[tuple[float, int]] = []
        self._best_gaps: list[tuple[float, int]] = []
        if a.ungraded or b.ungraded or a.lost or b.lost:
            self._weigh_unknown()

    def _weigh_unknown(self) -> None:
        first, second = self.a.attempts, self.b.attempts
        alike = Counter((own, second[key]) for key, own in first.items() if key in second)
        lost = (*self.a.lost.items(), *self.b.lost.items())
        self.lost = sum(n for key, n in lost if key in first and key in second)
        unknown = sum(n * (own.samples - own.graded) for both, n in alike.items() for own in both)
        self.ungraded = unknown - self.lost
        self._worst_gaps = [
            (share_correct(a.worst) - share_correct(b.best), n) for (a, b), n in alike.items()
        ]
        self._best_gaps = [
            (share_correct(a.best) - share_correct(b.worst), n) for (a, b), n in alike.items()
        ]
        counts = list(alike.values())
        self.worst = mean_difference([gap for gap, _ in self._worst_gaps], counts)
        self.best = mean_difference([gap for gap, _ in self._best_gaps], counts)

    @property
    def unknown(self) -> int:
        return self.ungraded + self.lost

    @property
    def difference(self) -> Difference:
        """In accuracy, as graded."""
        return self.pass_at_k[0]

    @property
    def ahead(self) -> ArmFigures | None:
        """The arm whose lead holds as graded, and however the unknown verdicts fall."""
        low, high = self.difference.ci
        if low > 0 and self.worst.ci[0] > 0:
            return self.a
        return self.b if high < 0 and self.best.ci[1] < 0 else None

    @property
    def reach(self) -> Interval:
        """The interval that allows for chance and for the unknown. It has zero if none is ahead."""
        low, high = self.worst.ci[0], self.best.ci[1]
        if low <= 0 <= high:
            return low, high
        return min(low, self.difference.ci[0]), max(high, self.difference.ci[1])

    @cached_property
    def higher(self) -> Higher:
        return _higher(
            (share_correct(a) - share_correct(b), n) for (a, b), n in self._alike.items()
        )

    @property
    def is_often_higher(self) -> bool:
        """One arm is higher on more problems than chance explains, however the unknown fall."""
        worst, best = _higher(self._worst_gaps), _higher(self._best_gaps)
        cases = (self.higher, worst, best) if self._worst_gaps else (self.higher,)
        return all(case.p < 0.05 for case in cases) and len({c.a > c.b for c in cases}) == 1

    @cached_property
    def at_equal_limit(self) -> "PairFigures | None":
        """The same samples cut short at the lower limit, where the two limits differ."""
        a, b = self.a, self.b
        if not (a.limit and b.limit and a.limit != b.limit and a.fits_budgets and b.fits_budgets):
            return None
        tokens = min(a.limit, b.limit)
        return compare(a.within(tokens), b.within(tokens))

    @property
    def is_unsettled(self) -> bool:
        """No arm is ahead, but knowing the unknown verdicts could change that."""
        intervals = (self.difference.ci, self.worst.ci, self.best.ci)
        return self.ahead is None and any(low > 0 or high < 0 for low, high in intervals)

    @property
    def solved(self) -> dict[str, int]:
        counts: defaultdict[str | None, int] = defaultdict(int)
        for scores, problems in self._alike.items():
            counts[pair_outcome(*scores)] += problems
        return {outcome: counts[outcome] for outcome in OUTCOMES}

    @property
    def bands(self) -> Counter[tuple[str, str]]:
        """The problems, by their band in a and their band in b."""
        counts = Counter[tuple[str, str]]()
        for (first, second), problems in self._alike.items():
            counts[band(first), band(second)] += problems
        return counts

    def lengths(self, groups: Sequence[str] = LENGTH_GROUPS) -> dict[str, Ratios]:
        """By which of the two samples is correct. Where one is ungraded, they are only in "all"."""
        ratios: defaultdict[str, list[float]] = defaultdict(list)
        estimated, others = set(), self.b.by_problem
        for key, firsts in self.a.by_problem.items():
            partners = {second.number: second for second in others.get(key, ())}
            for first in firsts:
                second = partners.get(first.number)
                if first.tokens and second and second.tokens is not None:
                    group = _LENGTH_GROUP.get((first.verdict, second.verdict), "ungraded")
                    ratios[group].append(second.tokens / first.tokens)
                    if first.tokens_from == "estimate" or second.tokens_from == "estimate":
                        estimated |= {group, "all"}
        ratios["all"] = [ratio for found in ratios.values() for ratio in found]
        return {group: _summed_up(ratios[group], group in estimated) for group in groups}

    @property
    def both_correct(self) -> Ratios:
        return self.lengths(["both_correct"])["both_correct"]


class ScoreGap(NamedTuple):
    name: str
    a: ArmFigures
    b: ArmFigures
    gap: Gap

    @property
    def higher(self) -> ArmFigures | None:
        return (self.a if self.gap.diff > 0 else self.b) if self.gap.is_clear else None


def compare(a: ArmFigures, b: ArmFigures) -> PairFigures | None:
    others = b.scores
    shared = [key for key in a.scores if key in others]
    return PairFigures(a, b, shared) if shared else None


def are_of_one_run(a: ArmFigures, b: ArmFigures) -> bool:
    return a.arm.run is not None and a.arm.run == b.arm.run


def _differences(alike: Counter[tuple[Score, Score]]) -> list[Difference]:
    """In pass@k, from k = 1."""
    scores = {found for both in alike for found in both}
    depth, counts = min(found.graded for found in scores), list(alike.values())
    curves = {found: pass_curve(found.graded, found.correct, depth) for found in scores}
    gaps = [map(sub, curves[first], curves[second]) for first, second in alike]
    return [mean_difference(at_k, counts) for at_k in zip(*gaps, strict=True)]


def _summed_up(ratios: list[float], estimated: bool) -> Ratios:
    if not ratios:
        return Ratios()
    lower, median, upper = quartiles(ratios)
    longer = len([ratio for ratio in ratios if ratio > 1])
    return Ratios(len(ratios), median, (lower, upper), longer, estimated)
