"""The figures of every arm and pair, over any set of problems."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations, pairwise
from operator import sub
from typing import NamedTuple

from gallery.messages import isolated
from gallery.model.samples import (
    Arm,
    Length,
    ProblemRow,
    SampleRow,
    Score,
    any_estimated,
    median_length,
    score,
)
from gallery.stats.estimators import (
    Difference,
    Interval,
    mean_difference,
    pass_curve,
    quartiles,
    share_interval,
    weighted_mean,
)

# One arm's figures, over any set of problems.

BANDS = ("never", "sometimes", "always")
MUCH_UNGRADED = 0.05
"""Past this share of an arm's samples, its accuracy is shown as a range."""


class Tally(NamedTuple):
    """An arm's samples of one problem."""

    samples: int
    graded: int
    correct: int

    @property
    def worst(self) -> Score:
        """With every ungraded sample wrong."""
        return Score(self.samples, self.correct)

    @property
    def best(self) -> Score:
        """With every ungraded sample right."""
        return Score(self.samples, self.correct + self.samples - self.graded)


# Many problems have the same counts, and share one value.
_tally, _score = cache(Tally), cache(Score)


class Estimate(NamedTuple):
    """A share as readers see it. `low` and `high` differ only where much is ungraded."""

    low: float
    high: float
    interval: Interval


def band(found: Score) -> str:
    """How often a problem's graded samples are correct."""
    if not found.correct:
        return "never"
    return "always" if found.correct == found.graded else "sometimes"


@dataclass(frozen=True)
class ArmFigures:
    arm: Arm
    by_problem: dict[str, list[SampleRow]]
    hides_accuracy: bool = False

    @cached_property
    def name(self) -> str:
        """Its label, for a line of plain text."""
        return isolated(self.arm.label)

    @cached_property
    def samples(self) -> list[SampleRow]:
        return [sample for group in self.by_problem.values() for sample in group]

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {key: _tally(len(group), *score(group)) for key, group in self.by_problem.items()}

    @cached_property
    def scores(self) -> dict[str, Score]:
        """For the problems with a graded sample."""
        if self.hides_accuracy:
            return {}
        return {key: _score(t.graded, t.correct) for key, t in self.tallies.items() if t.graded}

    @cached_property
    def total(self) -> Score:
        return score(self.samples)

    @property
    def ungraded(self) -> int:
        return len(self.samples) - self.total.graded

    @property
    def is_ranged(self) -> bool:
        """So much is ungraded that the accuracy of the rest would mislead."""
        return self.ungraded > MUCH_UNGRADED * len(self.samples)

    @property
    def has_verdicts(self) -> bool:
        """False if all its answers are ungraded: only its cut-off samples would then count."""
        return not self.ungraded or any(s.verdict in ("correct", "incorrect") for s in self.samples)

    @cached_property
    def pass_at_k(self) -> list[float]:
        """Of the graded samples, from k = 1."""
        return _mean_curve(self.scores.values())

    @cached_property
    def _pass_ranges(self) -> list[Interval]:
        if self.scores and not self.ungraded:
            return [(each, each) for each in self.pass_at_k]
        worst = _mean_curve(tally.worst for tally in self.tallies.values())
        best = _mean_curve(tally.best for tally in self.tallies.values())
        return list(zip(worst, best, strict=True))

    @property
    def accuracy(self) -> float | None:
        return self.pass_at_k[0] if self.scores else None

    @property
    def accuracy_range(self) -> Interval:
        """Over all its problems, with every ungraded sample wrong, then right."""
        return self._pass_ranges[0]

    @cached_property
    def depths(self) -> dict[str, int]:
        """How many samples of each problem the estimates count."""
        if self.scores and self.is_ranged:
            return {key: tally.samples for key, tally in self.tallies.items()}
        return {key: found.graded for key, found in self.scores.items()}

    @cached_property
    def estimates(self) -> list[Estimate]:
        """pass@k from k = 1, as every page and table shows it."""
        if not self.scores:
            return []
        ranges = self._pass_ranges if self.is_ranged else [(each, each) for each in self.pass_at_k]
        n = len(self.depths)
        return [
            Estimate(low, high, (share_interval(low, n)[0], share_interval(high, n)[1]))
            for low, high in ranges
        ]

    @property
    def bands(self) -> dict[str, int]:
        counts = Counter(map(band, self.scores.values()))
        return {name: counts[name] for name in BANDS}

    @cached_property
    def median(self) -> Length | None:
        return median_length(self.samples)

    @cached_property
    def per_correct(self) -> Length | None:
        graded = [sample for sample in self.samples if sample.verdict != "ungraded"]
        counts = [sample.tokens for sample in graded if sample.tokens is not None]
        if not self.total.correct or len(counts) < len(graded):
            return None
        return Length(sum(counts) / self.total.correct, any_estimated(graded))

    @property
    def truncated(self) -> int:
        return sum(sample.truncated for sample in self.samples)

    @property
    def well_formed(self) -> int | None:
        """None for an arm that never writes the panel format."""
        flags = [sample.well_formed for sample in self.samples]
        return None if flags.count(None) == len(flags) else flags.count(True)

    @cached_property
    def sample_counts(self) -> tuple[int, int]:
        """The fewest and the most samples of one problem."""
        counts = [len(samples) for samples in self.by_problem.values()]
        return min(counts), max(counts)


def _mean_curve(scores: Iterable[Score]) -> list[float]:
    """It stops at the last k that all problems support, so that each point covers the same ones."""
    alike = Counter(scores)
    depth, counts = min((found.graded for found in alike), default=0), list(alike.values())
    curves = [pass_curve(found.graded, found.correct, depth) for found in alike]
    return [weighted_mean(chances, counts) for chances in zip(*curves, strict=True)]


# Two arms compared on the problems that they share.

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


class PairFigures:
    def __init__(self, a: ArmFigures, b: ArmFigures, shared: Sequence[str]) -> None:
        """`shared` holds the problems that are graded in both arms."""
        self.a, self.b, self.problems = a, b, len(shared)
        # Many problems have the same two scores, and those are worked out together.
        self._alike = Counter((a.scores[key], b.scores[key]) for key in shared)
        self.pass_at_k = _differences(self._alike)
        self.ungraded = 0
        """The ungraded samples of either arm, in the problems that both attempted."""
        self.worst = self.best = self.difference
        """The difference in those problems if they all go against a, and if they all go for it."""
        if a.ungraded or b.ungraded:
            self._weigh_ungraded()

    def _weigh_ungraded(self) -> None:
        others = self.b.tallies
        alike = Counter((own, others[key]) for key, own in self.a.tallies.items() if key in others)
        counts = list(alike.values())
        self.ungraded = sum(n * sum(map(_ungraded, tallies)) for tallies, n in alike.items())
        self.worst = mean_difference([_share(a.worst) - _share(b.best) for a, b in alike], counts)
        self.best = mean_difference([_share(a.best) - _share(b.worst) for a, b in alike], counts)

    @property
    def difference(self) -> Difference:
        """In accuracy, as graded."""
        return self.pass_at_k[0]

    @property
    def ahead(self) -> ArmFigures | None:
        """The arm whose lead holds as graded, and however the ungraded samples are judged."""
        low, high = self.difference.ci
        if low > 0 and self.worst.ci[0] > 0:
            return self.a
        return self.b if high < 0 and self.best.ci[1] < 0 else None

    @property
    def is_unsettled(self) -> bool:
        """No arm is ahead, but judging the ungraded samples could change that."""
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


def compare(a: ArmFigures, b: ArmFigures) -> PairFigures | None:
    others = b.scores
    shared = [key for key in a.scores if key in others]
    return PairFigures(a, b, shared) if shared else None


def every_pair(arms: Sequence[ArmFigures]) -> Iterator[PairFigures]:
    graded = [arm for arm in arms if arm.scores]
    return (pair for a, b in combinations(graded, 2) if (pair := compare(a, b)))


def _share(found: Score) -> float:
    return found.correct / found.graded


def _ungraded(tally: Tally) -> int:
    return tally.samples - tally.graded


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


# The figures of every arm and pair, over any set of problems. Each is worked out when asked.

MOST_PAIRS = 45
"""Those of ten arms."""


@dataclass(frozen=True)
class Figures:
    problems: int
    arms: list[ArmFigures]

    @cached_property
    def samples(self) -> list[SampleRow]:
        return [sample for arm in self.arms for sample in arm.samples]

    @cached_property
    def pairs(self) -> list[PairFigures]:
        return list(every_pair(self.arms))

    @cached_property
    def ranked(self) -> list[ArmFigures]:
        """The graded arms, from the highest accuracy that is shown for certain."""
        return sorted((arm for arm in self.arms if arm.scores), key=lambda a: -a.estimates[0].low)

    @cached_property
    def shown_pairs(self) -> list[PairFigures]:
        """Every pair or, where they are too many to read, each arm with the next in accuracy."""
        if len(self.pairs) <= MOST_PAIRS:
            return self.pairs
        return [pair for a, b in pairwise(self.ranked) if (pair := compare(a, b))]

    @property
    def judged(self) -> bool:
        return any(arm.scores for arm in self.arms)

    @property
    def repeats(self) -> bool:
        """Some graded arm has several samples of a problem."""
        return any(arm.scores and arm.sample_counts[1] > 1 for arm in self.arms)

    @property
    def shared_problems(self) -> set[str]:
        return set(self.arms[0].by_problem).intersection(*(arm.by_problem for arm in self.arms))

    @property
    def duel(self) -> PairFigures | None:
        """The one pair, where these are the figures of two graded arms."""
        return self.pairs[0] if len(self.arms) == 2 and self.pairs else None

    def without_accuracy_of(self, unjudged: Collection[Arm]) -> "Figures":
        if not unjudged:
            return self
        arms = [replace(a, hides_accuracy=True) if a.arm in unjudged else a for a in self.arms]
        return Figures(self.problems, arms)


def measure(rows: Sequence[ProblemRow], arms: Sequence[Arm]) -> Figures:
    samples: dict[str, dict[str, list[SampleRow]]] = {arm.id: {} for arm in arms}
    for row in rows:
        for sample in row.samples:
            samples[sample.arm].setdefault(row.id, []).append(sample)
    return Figures(len(rows), [ArmFigures(arm, samples[arm.id]) for arm in arms if samples[arm.id]])


def by_category(rows: Sequence[ProblemRow]) -> dict[str | None, list[ProblemRow]]:
    groups: dict[str | None, list[ProblemRow]] = {}
    for row in rows:
        groups.setdefault(row.category, []).append(row)
    return groups
