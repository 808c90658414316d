"""The figures of every arm and run, and which of them are compared."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations, pairwise, product

from gallery.messages import isolated
from gallery.model.samples import Arm, Lost, ProblemRow, SampleRow, first_draws
from gallery.stats.arms import ArmFigures, WithinBudget, budget_curve
from gallery.stats.estimators import gaps_between
from gallery.stats.pairs import PairFigures, ScoreGap, compare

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
    def budgets(self) -> dict[str, dict[int, WithinBudget]]:
        """For each arm, its accuracy within each power of two of tokens."""
        longest = max((arm.longest for arm in self.arms), default=0)
        return {arm.arm.id: budget_curve(arm, longest) for arm in self.arms if arm.fits_budgets}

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
