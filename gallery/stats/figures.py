"""The figures of every arm and pair, over any set of problems."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate, chain, combinations, pairwise, product
from operator import sub
from typing import NamedTuple

from gallery.messages import isolated
from gallery.model.samples import (
    Arm,
    Length,
    Lost,
    ProblemRow,
    SampleRow,
    Score,
    any_estimated,
    first_draws,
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
    sign_test,
    weighted_mean,
)
from gallery.stats.scores import Gap, Mean, Scored, gaps_between, scored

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
    lost: Mapping[str, int] = field(default_factory=dict)
    """By problem, the replies that were filtered or aborted. They are not samples."""
    hides_accuracy: bool = False
    budget: int | None = None
    """A correct sample that is longer than this counts as wrong."""

    @cached_property
    def name(self) -> str:
        """Its label, for a line of plain text."""
        return isolated(self.arm.label)

    @cached_property
    def samples(self) -> list[SampleRow]:
        return [sample for group in self.by_problem.values() for sample in group]

    @cached_property
    def tallies(self) -> dict[str, Tally]:
        return {key: self._tally_of(group) for key, group in self.by_problem.items()}

    def _tally_of(self, group: Sequence[SampleRow]) -> Tally:
        graded, correct = score(group)
        if self.budget is not None:
            correct = sum(s.verdict == "correct" and _spent(s) <= self.budget for s in group)
        return _tally(len(group), graded, correct)

    @cached_property
    def attempts(self) -> dict[str, Tally]:
        """The tallies, with each lost reply as one more sample whose verdict is unknown."""
        tallies = dict(self.tallies)
        for key, lost in self.lost.items():
            samples, graded, correct = tallies.get(key, (0, 0, 0))
            tallies[key] = _tally(samples + lost, graded, correct)
        return tallies

    @cached_property
    def scores(self) -> dict[str, Score]:
        """For the problems with a graded sample."""
        if self.hides_accuracy:
            return {}
        return {key: _score(t.graded, t.correct) for key, t in self.tallies.items() if t.graded}

    @cached_property
    def scored(self) -> dict[str, Scored]:
        """By the name of each recorded score, such as a reward."""
        return scored(self.by_problem, self.lost)

    @cached_property
    def means(self) -> dict[str, Mean]:
        return {name: own.mean for name, own in self.scored.items()}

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

    @cached_property
    def limit(self) -> int | None:
        """The token limit of these samples, where they share one."""
        own = {sample.max_tokens for sample in self.samples if not sample.recorded.is_redraw}
        return self.arm.max_tokens or (own.pop() if len(own) == 1 else None)

    @cached_property
    def longest(self) -> int:
        return max(sample.tokens or 0 for sample in self.samples)

    @cached_property
    def fits_budgets(self) -> bool:
        """It has an accuracy, and the length of every correct sample is known."""
        unknown = (s.verdict == "correct" and s.tokens is None for s in self.samples)
        return bool(self.scores) and not any(unknown)

    def within(self, tokens: int) -> "ArmFigures":
        return replace(self, budget=tokens)

    @cached_property
    def majority(self) -> float | None:
        """The accuracy of each problem's commonest answer, where there are samples to vote."""
        if not self.scores or self.sample_counts[1] < 2:
            return None
        silent = sum(s.verdict == "correct" and s.vote is None for s in self.samples)
        if silent > MUCH_UNGRADED * self.total.correct:
            return None  # The verdicts are on something other than a stated answer.
        credits = [vote_credit(self.by_problem[key]) for key in self.scores]
        known = [credit for credit in credits if credit is not None]
        return sum(known) / len(known) if known else None


def _spent(sample: SampleRow) -> int:
    """An estimate may overshoot the limit that the sample is known to have kept."""
    tokens = sample.tokens or 0
    return min(tokens, sample.max_tokens or tokens)


def vote_credit(samples: Sequence[SampleRow]) -> float | None:
    """How far the commonest answer is correct, with a tie shared. None if it is ungraded."""
    voters = defaultdict(list)
    for sample in samples:
        if sample.vote is not None:
            voters[sample.vote].append(sample)
    if not voters:
        return 0.0 if score(samples).graded and not score(samples).correct else None
    most = max(map(len, voters.values()))
    leaders = [score(group) for group in voters.values() if len(group) == most]
    if all(found.graded for found in leaders):
        return sum(map(_share, leaders)) / len(leaders)
    return None


def _mean_curve(scores: Iterable[Score]) -> list[float]:
    """It stops at the last k that all problems support, so that each point covers the same ones."""
    alike = Counter(scores)
    depth, counts = min((found.graded for found in alike), default=0), list(alike.values())
    curves = [pass_curve(found.graded, found.correct, depth) for found in alike]
    return [weighted_mean(chances, counts) for chances in zip(*curves, strict=True)]


class WithinBudget(NamedTuple):
    accuracy: float
    low: float
    high: float
    """These two count every ungraded sample that fits as wrong, then as right."""


def _budget_curve(arm: ArmFigures, longest: int) -> dict[int, WithinBudget]:
    """Past its limit, nothing is known of what an arm that was cut off would have done."""
    last = max(longest - 1, 0).bit_length()
    if limits := [s.max_tokens for s in arm.samples if s.truncated and s.max_tokens]:
        last = min(last, min(limits).bit_length() - 1)
    elif arm.truncated:
        last = min(last, max(arm.longest - 1, 0).bit_length())
    graded, low, high = (defaultdict[int, float](float) for _ in range(3))
    for key, group in arm.by_problem.items():
        tally = arm.tallies[key]
        for sample in group:
            power = max(_spent(sample) - 1, 0).bit_length()
            if sample.verdict == "correct":
                graded[power] += 1 / tally.graded / len(arm.scores)
                low[power] += 1 / tally.samples / len(arm.tallies)
            if sample.verdict in ("correct", "ungraded"):
                high[power] += 1 / tally.samples / len(arm.tallies)
    sums = [accumulate([own[power] for power in range(last + 1)]) for own in (graded, low, high)]
    return {
        2**power: WithinBudget(*(round(share, 12) for share in shares))
        for power, shares in enumerate(zip(*sums, strict=True))
    }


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
        self.ungraded = sum(n * sum(map(_ungraded, both)) for both, n in alike.items()) - self.lost
        self._worst_gaps = [(_share(a.worst) - _share(b.best), n) for (a, b), n in alike.items()]
        self._best_gaps = [(_share(a.best) - _share(b.worst), n) for (a, b), n in alike.items()]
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
        return _higher((_share(a) - _share(b), n) for (a, b), n in self._alike.items())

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


# A training run, whose steps are arms.

_MOSTLY = 0.8


@dataclass(frozen=True)
class Run:
    name: str
    steps: list[ArmFigures]

    @property
    def label(self) -> str:
        return isolated(self.name)

    @cached_property
    def held_out(self) -> bool:
        """Its steps share their problems, give or take a failed request or an unfinished step."""
        *others, fullest = sorted((arm.by_problem.keys() for arm in self.steps), key=len)
        shared = sum(len(own & fullest) for own in others)
        covers_all = len(fullest) >= _MOSTLY * len(set(fullest).union(*others))
        return bool(others) and covers_all and shared >= _MOSTLY * sum(map(len, others))

    @cached_property
    def learned(self) -> list[str]:
        return self._gained(self.steps[0], self.steps[-1])

    @cached_property
    def forgotten(self) -> list[str]:
        return self._gained(self.steps[-1], self.steps[0])

    def _gained(self, poor: ArmFigures, good: ArmFigures) -> list[str]:
        """None correct in one and at least half in the other, however the ungraded fall."""
        return [
            key
            for key, own in good.tallies.items()
            if self.held_out and key in poor.tallies and not poor.tallies[key].best.correct
            if 2 * own.correct >= own.samples
        ]


Couple = tuple[ArmFigures, ArmFigures]


def _step_couples(runs: Sequence[Run], others: Sequence[ArmFigures]) -> Iterator[Couple]:
    """Pairs of every step would be thousands, and few of them mean anything."""
    yield from ((run.steps[0], run.steps[-1]) for run in runs if run.held_out)
    for first, second in combinations(runs, 2):
        steps = {arm.arm.step: arm for arm in second.steps}
        common = [arm for arm in first.steps if arm.arm.step in steps]
        if common and first.held_out == second.held_out:
            yield common[-1], steps[common[-1].arm.step]
    yield from product(others, (run.steps[-1] for run in runs if run.held_out or not run.steps[1:]))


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
    def runs(self) -> list[Run]:
        steps: dict[str, list[ArmFigures]] = {}
        for arm in self.arms:
            if arm.arm.run is not None:
                steps.setdefault(arm.arm.run, []).append(arm)
        return [
            Run(name, sorted(own, key=lambda a: a.arm.step or 0)) for name, own in steps.items()
        ]

    @cached_property
    def plain(self) -> list[ArmFigures]:
        """The arms that are no step of a run."""
        return [arm for arm in self.arms if arm.arm.run is None]

    def couples(self) -> Iterator[Couple]:
        """The arms that it makes sense to compare."""
        return chain(_step_couples(self.runs, self.plain), combinations(self.plain, 2))

    def every_pair(self) -> Iterator[PairFigures]:
        return (pair for a, b in self.couples() if (pair := compare(a, b)))

    @cached_property
    def pairs(self) -> list[PairFigures]:
        return list(self.every_pair())

    @cached_property
    def score_names(self) -> list[str]:
        """The first stands for them all where there is room for only one."""
        return list(dict.fromkeys(name for arm in self.arms for name in arm.scored))

    @cached_property
    def gaps(self) -> list[ScoreGap]:
        """By score, for each two arms that are compared, with or without verdicts."""
        found = [
            ScoreGap(name, a, b, gap)
            for a, b in (self.couples() if self.score_names else ())
            for name, gap in gaps_between(a.scored, b.scored).items()
        ]
        return sorted(found, key=lambda each: self.score_names.index(each.name))

    @cached_property
    def compared(self) -> "Figures":
        """Without the steps that only a curve shows: all batches, and steps that are in no pair."""
        if not self.runs:
            return self
        names = {run.name for run in self.runs if run.held_out or not run.steps[1:]}
        kept = {arm.arm for couple in _step_couples(self.runs, ()) for arm in couple}
        kept |= {run.steps[-1].arm for run in self.runs}
        return self.only({arm for arm in kept if arm.run in names} | {a.arm for a in self.plain})

    def only(self, kept: Collection[Arm]) -> "Figures":
        arms = [arm for arm in self.arms if arm.arm in kept]
        return Figures(len({key for arm in arms for key in arm.by_problem}), arms)

    @property
    def whole_runs(self) -> "Figures":
        """With each run as one arm, for counting samples. Its accuracy would mean nothing."""
        runs = [
            ArmFigures(
                Arm(run.name, run.name),
                {
                    f"{arm.arm.step} {key}": own
                    for arm in run.steps
                    for key, own in arm.by_problem.items()
                },
                hides_accuracy=not any(arm.scores for arm in run.steps),
            )
            for run in self.runs
        ]
        return Figures(self.problems, [*self.plain, *runs]) if runs else self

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

    @cached_property
    def budgets(self) -> dict[str, dict[int, "WithinBudget"]]:
        """For each arm, its accuracy within each power of two of tokens."""
        longest = max((arm.longest for arm in self.arms), default=0)
        return {arm.arm.id: _budget_curve(arm, longest) for arm in self.arms if arm.fits_budgets}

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


def measure(rows: Sequence[ProblemRow], arms: Sequence[Arm], lost: Lost) -> Figures:
    samples: dict[str, dict[str, list[SampleRow]]] = {arm.id: {} for arm in arms}
    for row in rows:
        for sample in row.samples:
            samples[sample.arm].setdefault(row.id, []).append(sample)
    ids = {row.id for row in rows} if lost else set()
    figures = [
        ArmFigures(
            arm,
            {key: first_draws(group) for key, group in samples[arm.id].items()},
            {key: number for key, number in lost.get(arm.id, {}).items() if key in ids},
        )
        for arm in arms
        if samples[arm.id]
    ]
    return Figures(len(rows), figures)


def by_category(rows: Sequence[ProblemRow]) -> dict[str | None, list[ProblemRow]]:
    groups: dict[str | None, list[ProblemRow]] = {}
    for row in rows:
        groups.setdefault(row.category, []).append(row)
    return groups
