"""How often each label holds, and how far a model's labels have been checked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

from gallery.messages import count, isolated, listed, percent_range, points_range, printable
from gallery.model.samples import FEWEST_CHECKED, Arm, Label, LabelValue, ProblemRow, SampleRow
from gallery.stats.arms import MUCH_UNGRADED, ArmFigures, Estimate
from gallery.stats.estimators import Interval, Scored, gaps_between, share_interval
from gallery.stats.figures import Figures, Run
from gallery.stats.tables import Table, make_table, share

LONGER = "A longer trace has more chances to match, so a rate may differ through length alone."
VERDICT_GROUPS = {"correct": ("correct",), "wrong": ("incorrect", "no_answer")}
_LEAST_AGREED = 0.8
_MOST_PAIRS = 3


class Rate:
    """One label in one arm's samples, or in those with some verdicts. The problem is the unit."""

    def __init__(self, label: Label, arm: ArmFigures, verdicts: Collection[str] = ()) -> None:
        self._all = {
            key: own
            for key, group in arm.by_problem.items()
            if (
                own := [
                    s.labels[label.name] for s in group if not verdicts or s.verdict in verdicts
                ]
            )
        }
        # A model is asked in a random order, so those it was asked about stand for the rest.
        asked = ([v.value for v in own if v.by or not label.question] for own in self._all.values())
        self._asked = list(filter(None, asked))
        self.counts = Counter(value for own in self._asked for value in own)
        self.unasked = sum(map(len, self._all.values())) - self.counts.total()
        self.problems = len(self._asked)

    @cached_property
    def scored(self) -> Scored:
        known = {k: [v.value for v in own if v.value is not None] for k, own in self._all.items()}
        attempts = {key: len(own) for key, own in self._all.items()}
        return Scored({key: own for key, own in known.items() if own}, attempts)

    @cached_property
    def estimate(self) -> Estimate | None:
        """As readers see it: a range where many are unknown, and None where all are."""
        if not self.scored.values:
            return None
        n, low, _ = self.scored.mean
        high = low
        if self.counts[None] > MUCH_UNGRADED * self.counts.total():
            n, (low, high) = self.problems, _reach(self._asked)
        return Estimate(low, high, (share_interval(low, n)[0], share_interval(high, n)[1]))

    def as_data(self) -> dict[str, Any]:
        n, rate, _ = self.scored.mean if self.scored.values else (0, None, None)
        unknown, every = self.counts[None] + self.unasked, self._all.values()
        is_ranged = unknown > MUCH_UNGRADED * sum(map(len, every))
        return {
            "rate": rate,
            "ci": None if rate is None else share_interval(rate, n),
            "range": _reach([[v.value for v in own] for own in every]) if is_ranged else None,
            "problems": n,
            "yes": self.counts[True],
            "no": self.counts[False],
            "unknown": unknown,
        }


def _reach(groups: Sequence[list[bool | None]]) -> Interval:
    """With every unknown a no, then a yes."""
    low = fmean(own.count(True) / len(own) for own in groups)
    return low, fmean(1 - own.count(False) / len(own) for own in groups)


class ArmRates(NamedTuple):
    arm: ArmFigures
    overall: Rate
    by_verdict: dict[str, Rate]


def arm_data(label: Label, arm: ArmFigures) -> dict[str, Any]:
    _, overall, by_verdict = arm_rates(label, arm)
    return overall.as_data() | {"by_verdict": {k: own.as_data() for k, own in by_verdict.items()}}


def arm_rates(label: Label, arm: ArmFigures) -> ArmRates:
    groups = VERDICT_GROUPS.items() if arm.scores else ()
    return ArmRates(arm, Rate(label, arm), {name: Rate(label, arm, own) for name, own in groups})


@dataclass(frozen=True)
class LabelFigures:
    label: Label
    values: list[LabelValue]
    figures: Figures

    @cached_property
    def checks(self) -> list[LabelValue]:
        """Where a person has answered after a model's yes or no."""
        return [value for value in self.values if value.is_set and value.said is not None]

    @property
    def agreed(self) -> int:
        return sum(value.value == value.said for value in self.checks)

    @cached_property
    def _rests_on_model(self) -> bool:
        return any(value.said is not None and not value.is_set for value in self.values)

    @property
    def is_unchecked(self) -> bool:
        return self._rests_on_model and len(self.checks) < FEWEST_CHECKED

    @property
    def is_disputed(self) -> bool:
        return self._rests_on_model and self.agreed < _LEAST_AGREED * len(self.checks)

    @property
    def title(self) -> str:
        doubt = " (unchecked)" if self.is_unchecked else " (often disputed)" * self.is_disputed
        return isolated(self.label.name) + doubt

    @cached_property
    def source(self) -> str:
        """What was asked and who answered. It goes wherever a rate does."""
        if self.label.pattern:
            return f"The model’s own text matches the pattern “{printable(self.label.pattern)}”."
        people = listed(dict.fromkeys(v.by or "" for v in self.values if v.is_set))
        if not self.label.question:
            return f"Set by {people}. A sample that was not marked is unknown."
        models = list(dict.fromkeys(value.model for value in self.values if value.model))
        asked = f"“{printable(self.label.question)}”"
        if not models:
            return f"{asked} Answered by {people}."
        text = f"{asked} Answered by {listed(models)}, {'models' if models[1:] else 'a model'}."
        if not self.checks:
            return f"{text} None of the answers has been checked."
        yes = [value.value is True for value in self.checks if value.said]
        return (
            f"{text} {count(len(self.checks), 'answer')} checked by {people}, and {self.agreed:,} "
            f"agreed: {sum(yes):,} of {len(yes):,} that were yes, and "
            f"{self.agreed - sum(yes):,} of {len(self.checks) - len(yes):,} that were no."
        )

    @cached_property
    def arms(self) -> list[ArmRates]:
        """A run whose steps all have new problems has no step to compare, and is taken whole."""
        arms = self.figures.compared.arms
        compared = {arm.arm.run for arm in arms}
        whole = [_all_steps(run) for run in self.figures.runs if run.name not in compared]
        return [arm_rates(self.label, arm) for arm in (*arms, *whole)]

    @property
    def table(self) -> Table | None:
        rows = [
            {
                "Arm": arm.name,
                "Rate": share(rate.estimate) if rate.estimate else "",
                "95% interval": percent_range(rate.estimate.interval) if rate.estimate else "",
                "Samples": f"{rate.counts[True]:,} of {rate.counts.total():,}",
                "Unknown": f"{rate.counts[None]:,}" * bool(rate.counts[None]),
                "Not asked": f"{rate.unasked:,}" * bool(rate.unasked),
            }
            | {f"When {name}": _cell(by_verdict.get(name)) for name in VERDICT_GROUPS}
            for arm, rate, by_verdict in self.arms
        ]
        return make_table(f"Label: {self.title}", rows)

    def findings(self) -> Iterator[str]:
        """Only of a few pairs, since among many some would differ by chance."""
        couples = list(self.figures.compared.couples())
        if self.is_unchecked or self.is_disputed or len(couples) > _MOST_PAIRS:
            return
        scored = {own.arm.arm: {"": own.overall.scored} for own in self.arms}
        for a, b in couples:
            gap = gaps_between(scored[a.arm], scored[b.arm]).get("")
            if gap and gap.ci and gap.is_clear:
                low, high = sorted(map(abs, gap.ci))
                more, less = (a, b) if gap.diff > 0 else (b, a)
                yield (
                    f"On the {count(gap.problems, 'problem')} labelled in both, the rate of "
                    f"{self.title} is {abs(gap.diff) * 100:.1f} points higher for {more.name} "
                    f"than for {less.name} (95% interval {points_range((low, high))})."
                )

    def as_data(self) -> dict[str, Any]:
        checks = {"checked": len(self.checks), "agreed": self.agreed}
        asked = {"question": self.label.question, "pattern": self.label.pattern}
        return asked | checks | {"unchecked": self.is_unchecked}


def _all_steps(run: Run) -> ArmFigures:
    """A problem that comes again at a later step is still one problem."""
    samples: dict[str, list[SampleRow]] = defaultdict(list)
    for arm in run.steps:
        for key, own in arm.by_problem.items():
            samples[key] += own
    is_blind = not any(arm.scores for arm in run.steps)
    return ArmFigures(Arm(run.name, f"{run.name}, all steps"), samples, hides_accuracy=is_blind)


def _cell(rate: Rate | None) -> str:
    return f"{share(rate.estimate)} (n={rate.counts.total():,})" if rate and rate.estimate else ""


def measure_labels(
    labels: Collection[Label], rows: Sequence[ProblemRow], figures: Figures
) -> list[LabelFigures]:
    found = (
        LabelFigures(label, [s.labels[label.name] for row in rows for s in row.samples], figures)
        for label in labels
    )
    return [own for own in found if any(value.by for value in own.values)]
