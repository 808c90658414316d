"""One arm's figures, over any set of problems. Each is worked out when asked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from gallery.messages import isolated
from gallery.model.samples import (
    Arm,
    Length,
    SampleRow,
    Score,
    any_estimated,
    median_length,
    score,
)
from gallery.stats.estimators import (
    Interval,
    Mean,
    Scored,
    pass_curve,
    scored,
    share_interval,
    weighted_mean,
)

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


def share_correct(found: Score) -> float:
    return found.correct / found.graded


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


def commonest_answers(samples: Sequence[SampleRow]) -> list[list[SampleRow]]:
    """The samples that give each of the answers with the most votes."""
    voters = defaultdict(list)
    for sample in samples:
        if sample.vote is not None:
            voters[sample.vote].append(sample)
    most = max(map(len, voters.values()), default=0)
    return [group for group in voters.values() if len(group) == most]


def vote_credit(samples: Sequence[SampleRow]) -> float | None:
    """How far the commonest answer is correct, with a tie shared. None if it is ungraded."""
    leaders = list(map(score, commonest_answers(samples)))
    if not leaders:
        return 0.0 if score(samples).graded and not score(samples).correct else None
    if all(found.graded for found in leaders):
        return sum(map(share_correct, leaders)) / len(leaders)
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


def budget_curve(arm: ArmFigures, longest: int) -> dict[int, WithinBudget]:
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
