"""Each arm's mean embedding dispersion, and the paired differences between arms."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

from gallery.messages import isolated, percent
from gallery.model.samples import Arm, ProblemRow, first_draws
from gallery.model.sidecars import Dispersed, Method, Sidecars
from gallery.stats.estimators import Interval, t_critical
from gallery.stats.tables import Table, make_table

_MOST_ARMS_IN_ALL_PAIRS = 6
"""With more, each arm is set against the first alone."""


class ArmDispersion(NamedTuple):
    arm: Arm
    by_problem: Mapping[str, float]
    mean: float
    share_read: float


class PairDispersion(NamedTuple):
    a: Arm
    b: Arm
    problems: int
    diff: float
    ci: Interval | None


@dataclass(frozen=True, slots=True)
class Dispersion:
    method: Method
    arms: Sequence[ArmDispersion]
    pairs: Sequence[PairDispersion]

    def of_problem(self, problem: str) -> dict[str, float | None]:
        return {arm.arm.id: arm.by_problem.get(problem) for arm in self.arms}

    def as_data(self) -> dict[str, Any]:
        arms = {
            arm.id: {"problems": len(values), "mean": mean, "share_read": share}
            for arm, values, mean, share in self.arms
        }
        pairs = [{**pair._asdict(), "a": pair.a.id, "b": pair.b.id} for pair in self.pairs]
        return {**self.method._asdict(), "arms": arms, "pairs": pairs}

    @property
    def arm_table(self) -> Table | None:
        rows = [
            {
                "Arm": isolated(arm.arm.label),
                "Problems": f"{len(arm.by_problem):,}",
                "Mean dispersion": f"{arm.mean:.3f}",
                "Share of text read": percent(arm.share_read),
            }
            for arm in self.arms
        ]
        return make_table("Embedding dispersion", rows)

    @property
    def pair_table(self) -> Table | None:
        rows = [
            {
                "Pair": f"{isolated(pair.a.label)} minus {isolated(pair.b.label)}",
                "Difference": _signed(pair.diff),
                "95% interval": " to ".join(map(_signed, pair.ci or ())),
                "Problems": f"{pair.problems:,}",
            }
            for pair in self.pairs
        ]
        return make_table("Paired differences in dispersion", rows)

    @property
    def caveat(self) -> str:
        reading = (
            "All of each trace was read, without the speakers’ names, but embeddings also "
            "follow wording, format and length."
            if self.method.whole
            else "The embedder reads only the start of a long trace, with any speakers’ names, and "
            "it follows wording and format too."
        )
        return f"Dispersion does not show different solution strategies. {reading}"


def measure_dispersion(
    rows: Sequence[ProblemRow], arms: Sequence[Arm], side: Sidecars
) -> Dispersion | None:
    if side.method is None:
        return None
    spreads: dict[str, list[Dispersed]] = {arm.id: [] for arm in arms}
    for row in rows:
        for arm in dict.fromkeys(sample.arm for sample in row.samples):
            hashes = [sample.hash for sample in first_draws(row.of(arm))]
            if (spread := side.spread_of(row.id, hashes)) and spread.dispersion is not None:
                spreads[arm].append(spread)
    found = [_arm(arm, spreads[arm.id]) for arm in arms if spreads[arm.id]]
    if not found:
        return None
    is_few = len(found) <= _MOST_ARMS_IN_ALL_PAIRS
    couples = combinations(found, 2) if is_few else ((found[0], other) for other in found[1:])
    return Dispersion(side.method, found, [pair for a, b in couples if (pair := _pair(a, b))])


def _arm(arm: Arm, spreads: Sequence[Dispersed]) -> ArmDispersion:
    values = {spread.problem: spread.dispersion or 0.0 for spread in spreads}
    share = sum(s.read for s in spreads) / max(1, sum(s.characters for s in spreads))
    return ArmDispersion(arm, values, statistics.fmean(values.values()), share)


def _pair(a: ArmDispersion, b: ArmDispersion) -> PairDispersion | None:
    """A plain t interval. The padding that suits shares would swamp distances this small."""
    differences = [a.by_problem[id] - b.by_problem[id] for id in a.by_problem if id in b.by_problem]
    if not differences:
        return None
    mean, interval = statistics.fmean(differences), None
    if len(differences) > 1:
        error = statistics.stdev(differences) / math.sqrt(len(differences))
        margin = t_critical(len(differences) - 1) * error
        interval = (mean - margin, mean + margin)
    return PairDispersion(a.arm, b.arm, len(differences), mean, interval)


def _signed(value: float) -> str:
    return f"{value:+.3f}".replace("-", "−")
