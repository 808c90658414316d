"""Everything that is known about a comparison once each problem has its row."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gallery.messages import (
    count,
    extent,
    figure,
    figure_range,
    isolated,
    listed,
    points,
    points_range,
    times,
)
from gallery.model.options import Options
from gallery.model.samples import Arm, Inventory, ProblemRow
from gallery.model.sidecars import Sidecars
from gallery.stats.arms import ArmFigures
from gallery.stats.dispersion import Dispersion, measure_dispersion
from gallery.stats.figures import Figures, by_category, measure
from gallery.stats.labels import LabelFigures, measure_labels
from gallery.stats.notes import Note, raise_notes
from gallery.stats.pairs import PairFigures, ScoreGap, are_of_one_run
from gallery.stats.runs import Trend, trends
from gallery.stats.tables import chance, share

# What the figures show, in sentences. No arm is called more accurate unless it is `ahead`.

FEWEST_LENGTH_PAIRS = 5
_MOST_NAMES = 4
_MOST_SCORES = 2


class Lead(NamedTuple):
    """One benchmark's line."""

    name: str
    results: str
    findings: str


def leads(study: "Study") -> list[Lead]:
    return [
        Lead(isolated(name), _results(own), " ".join(_of_accuracy(own)))
        for name, own in study.benchmarks.items()
    ]


def _results(figures: Figures) -> str:
    results = []
    for arm in figures.ranked[:_MOST_NAMES] if figures.arms[_MOST_NAMES:] else figures.arms:
        if found := arm.estimates:
            deepest = f" (pass@{len(found)} {share(found[-1])})" if found[1:] else ""
            results.append(f"{arm.name} {share(found[0])}{deepest}")
    return f"{count(figures.problems, 'problem')}: {listed(results) or 'nothing is graded'}."


def findings(study: "Study") -> list[str]:
    """Where there are several benchmarks, each one's lead speaks of its accuracy."""
    figures = study.figures.compared
    accuracy = [] if study.benchmarks else _of_accuracy(figures)
    length = _length(figures.duel) if figures.duel else None
    return list(filter(None, [*accuracy, *_of_scores(figures), length]))


def _of_scores(figures: Figures) -> Iterator[str]:
    """Nothing says that a score is good to have, so an arm is only ever called higher."""
    if figures.runs and figures.judged:
        return  # Each run has had its sentence, and each score has its curve.
    for name in figures.score_names[: 1 if figures.judged else _MOST_SCORES]:
        gaps = [found for found in figures.gaps if found.name == name]
        if figures.runs or len(gaps) == 1:
            yield from map(_score_gap, gaps[:_MOST_NAMES])
        elif gaps:
            yield _score_standings(name, gaps)


def _score_gap(found: ScoreGap) -> str:
    name, a, b, gap = found
    scope = f"On the {count(gap.problems, 'problem')} scored in both, the mean {isolated(name)}"
    diff, interval = gap.diff, gap.ci
    is_progress = are_of_one_run(a, b)
    if is_progress or found.higher is b:
        a, b, diff, interval = b, a, -diff, interval and (-interval[1], -interval[0])
    spread = f" (95% interval {figure_range(interval)})" if interval else ""
    doubt = "That does not tell the two apart."
    if gap.excludes_zero:
        reason = "Too few problems differ" if gap.is_thin else "Too many scores are missing"
        doubt = f"{reason} to call either higher."
    if is_progress:
        return (
            f"{scope} of {isolated(a.arm.run or '')} changes by {'+' * (diff > 0)}{figure(diff)} "
            f"from step {b.arm.step:,} to step {a.arm.step:,}{spread}."
            + f" {doubt}"
            * (not found.higher)
        )
    if found.higher:
        return f"{scope} of {a.name} is {figure(diff)} higher than that of {b.name}{spread}."
    return f"{scope} of {a.name} minus that of {b.name} is {figure(diff)}{spread}. {doubt}"


def _of_accuracy(figures: Figures) -> list[str]:
    if figures.runs:
        pairs = figures.pairs[:_MOST_NAMES]
        return [_progress(p) if are_of_one_run(p.a, p.b) else _accuracy(p) for p in pairs]
    if duel := figures.duel:
        return list(filter(None, [_accuracy(duel) + _by_problem(duel), _equal_limit(duel)]))
    return [_standings(figures)] if figures.pairs else []


def _progress(pair: PairFigures) -> str:
    first, last = (
        f"{share(arm.estimates[0])} at step {arm.arm.step:,}" for arm in (pair.a, pair.b)
    )
    low, high = pair.reach if _is_doubtful(pair) else pair.difference.ci
    interval = points_range((-high, -low))
    change = f"These results do not tell the two steps apart (95% interval {interval} points)."
    if pair.ahead:
        change = (
            f"That is a {'rise' if pair.ahead is pair.b else 'fall'} of "
            f"{abs(pair.difference.diff) * 100:.1f} points (95% interval {interval})."
        )
    fell, rose, tied, p = pair.higher
    if pair.is_often_higher or not pair.unknown:
        change += (
            f" The share correct rose on {rose:,} of {count(rose + fell + tied, 'problem')} and "
            f"fell on {fell:,} (sign test, p {chance(p, '= ')})."
        )
    return f"The accuracy of {isolated(pair.a.arm.run or '')} is {first} and {last}. {change}"


def _accuracy(pair: PairFigures) -> str:
    diff, _, (low, high) = pair.difference
    first, second = pair.a, pair.b
    scope = f"On the {count(pair.problems, 'problem')} graded in both"
    if pair.ahead:
        if pair.ahead is second:
            first, second, diff, low, high = second, first, -diff, -high, -low
        return (
            f"{scope}, the accuracy of {first.name} is {diff * 100:.1f} points above that of "
            f"{second.name} (95% interval {points_range((low, high))})."
        ) + f" It stays ahead whatever the verdict on {_unknown(pair)}." * bool(pair.unknown)
    two = "two runs" if first.arm.run and second.arm.run else "two"
    opening = f"These results do not tell the {two} apart{' on average' * pair.is_often_higher}."
    difference = f"the difference in accuracy ({first.name} minus {second.name})"
    if _is_doubtful(pair):
        return (
            f"{opening} Allowing for chance and for {_unknown(pair)}, the 95% interval of "
            f"{difference} runs from {points_range(pair.reach)} points, and includes zero."
        )
    return (
        f"{opening} {scope}, {difference} is {points(diff)} points, "
        f"and its 95% interval, {points_range((low, high))}, includes zero."
    )


def _is_doubtful(pair: PairFigures) -> bool:
    """The difference as graded would mislead."""
    return pair.is_unsettled or bool(pair.ungraded and (pair.a.is_ranged or pair.b.is_ranged))


def _unknown(pair: PairFigures) -> str:
    lost = f"the {pair.lost:,} filtered or aborted {'reply' if pair.lost == 1 else 'replies'}"
    ungraded = f"the {count(pair.ungraded, 'ungraded sample')}"
    return listed([ungraded] * bool(pair.ungraded) + [lost] * bool(pair.lost))


def _by_problem(pair: PairFigures) -> str:
    """With one sample each, the counts of problems solved have said this already."""
    has_repeats = pair.a.sample_counts[1] > 1 or pair.b.sample_counts[1] > 1
    says_more = has_repeats or not pair.ahead
    if not ((pair.is_often_higher and says_more) or (has_repeats and not pair.unknown)):
        return ""
    a, b, tied, p = pair.higher
    return (
        f" The share correct is higher for {pair.a.name} on {count(a, 'problem')} and for "
        f"{pair.b.name} on {b:,}, with {tied:,} tied (sign test, p {chance(p, '= ')})."
    )


def _equal_limit(pair: PairFigures) -> str | None:
    if (equal := pair.at_equal_limit) is None:
        return None
    found = f"{points(equal.difference.diff)} points (95% interval "
    found += f"{points_range(equal.difference.ci)})"
    if _is_doubtful(equal):
        found = f"between {points(equal.reach[0])} and {points(equal.reach[1])} points"
    return (
        f"At an equal limit of {equal.a.budget:,} tokens, {pair.a.name} minus {pair.b.name} is "
        f"{found}. That is the same traces cut short, not what a model would do if it were told "
        "the budget."
    )


def _length(pair: PairFigures) -> str | None:
    found = pair.both_correct
    if found.n < FEWEST_LENGTH_PAIRS or found.median is None:
        return None
    return (
        f"Where both are correct, {pair.b.name} is {times(found.median, found.estimated)} the "
        f"length of {pair.a.name} (median of {count(found.n, 'pair')} of samples)."
    )


def _standings(figures: Figures) -> str:
    contests = [(pair.a, pair.b, pair.ahead) for pair in figures.pairs]
    text = _foremost(contests, figures.ranked, "is more accurate", "is less accurate")
    text = text or "These results do not tell any two arms apart in accuracy."
    if unsettled := sum(pair.is_unsettled for pair in figures.pairs):
        pairs = count(len(figures.pairs), "pair")
        text += f" Unknown verdicts leave {unsettled:,} of the {pairs} in doubt."
    return text


def _score_standings(name: str, gaps: Sequence[ScoreGap]) -> str:
    contests = [(found.a, found.b, found.higher) for found in gaps]
    ranked = sorted((f.higher for f in gaps if f.higher), key=lambda arm: -arm.means[name].mean)
    text = _foremost(contests, ranked, f"has a higher mean {isolated(name)}", "has a lower one")
    return text or f"These results do not tell any two arms apart in {isolated(name)}."


def _foremost(
    contests: Sequence[tuple[ArmFigures, ArmFigures, ArmFigures | None]],
    ranked: Sequence[ArmFigures],
    wins_as: str,
    loses_as: str,
) -> str | None:
    """Speaks of the arm that wins the most contests, each of which is two arms and any winner."""
    wins = Counter(winner.arm for _, _, winner in contests if winner)
    if not wins:
        return None
    first = max(ranked, key=lambda arm: wins[arm.arm])
    own = [(b if a is first else a, won) for a, b, won in contests if first is a or first is b]
    below = listed((rival.name for rival, won in own if won is first), _MOST_NAMES)
    above = listed((rival.name for rival, won in own if won is rival), _MOST_NAMES)
    level = listed((rival.name for rival, won in own if won is None), _MOST_NAMES)
    return (
        f"On the problems that they share, {first.name} {wins_as} than {below}."
        + (above and f" It {loses_as} than {above}.")
        + (level and f" These results do not tell it apart from {level}.")
    )


UNCATEGORISED = "No category"
_FEWEST_REPEATED = 3
MOST_CATEGORIES = 100
"""Beyond this a category is more like a label, and tables of them would help nobody."""
_MOST_BENCHMARKS = 12
_COMMON = 0.8
"""What holds for this share of the problems is taken to be the rule, and the rest mishaps."""


@dataclass(frozen=True, slots=True)
class Study:
    rows: Sequence[ProblemRow]
    blurbs: Mapping[str, str]
    uncategorised: str
    """The name for the problems that have no category, which no real category has."""
    measured: Figures
    measured_categories: Mapping[str, Figures]
    """These two follow the definitions to the letter, for data.json."""
    figures: Figures
    """For readers: an arm with no judged answer has no accuracy here, and is in no pair."""
    categories: Mapping[str, Figures]
    """Empty unless there are several categories to compare."""
    benchmarks: Mapping[str, Figures]
    """The categories, where they were sampled so differently that they should not be pooled."""
    repeated: Figures
    """What pass@k is shown for: all problems, or else those with enough graded samples."""
    trends: Sequence[Trend]
    notes: Sequence[Note]
    dispersion: Dispersion | None
    labels: Sequence[LabelFigures]
    """Those that some sample has an answer for."""

    @property
    def extent(self) -> str:
        """A reader counts a run as one thing, though each of its steps is an arm."""
        runs, plain = self.figures.runs, self.figures.plain
        if not runs:
            return extent(self.rows)
        counts = {
            "problem": len(self.rows),
            "run": len(runs),
            "step": sum(len(run.steps) for run in runs),
            "other arm": len(plain),
            "sample": sum(len(row.samples) for row in self.rows),
        }
        return ", ".join(count(number, noun) for noun, number in counts.items() if number)

    def curves(self, pooled: Figures) -> list[tuple[str, Figures]]:
        """What a curve is drawn for: each benchmark by name, or else the whole with no name."""
        return [(isolated(name), own) for name, own in self.benchmarks.items()] or [("", pooled)]


def summarise(
    rows: Sequence[ProblemRow],
    arms: Sequence[Arm],
    options: Options,
    inventory: Inventory,
    side: Sidecars | None = None,
) -> Study:
    side = side or Sidecars()
    measured, groups = measure(rows, arms, inventory.lost), by_category(rows)
    uncategorised = _unused_name(groups)
    categories = {
        name or uncategorised: measure(group, arms, inventory.lost)
        for name, group in groups.items()
        if 1 < len(groups) <= MOST_CATEGORIES
    }
    # In a run without verdicts, a step whose samples were all cut off has no accuracy either.
    blind = {arm.arm.id for arm in measured.whole_runs.arms if not arm.has_verdicts}
    unjudged = {a.arm for a in measured.arms if not a.has_verdicts or a.arm.run in blind}
    figures = measured.without_accuracy_of(unjudged)
    compared = {arm.arm for arm in figures.compared.arms}
    shown = {n: own.without_accuracy_of(unjudged).only(compared) for n, own in categories.items()}
    shown = {name: own for name, own in shown.items() if own.arms}
    deep = _repeated_rows(rows, figures.compared)
    repeated = measure(deep, arms, {}).without_accuracy_of(unjudged).only(compared)
    labels = measure_labels(options.labels, rows, figures)
    return Study(
        rows=rows,
        blurbs=inventory.blurbs,
        uncategorised=uncategorised,
        measured=measured,
        measured_categories=categories,
        figures=figures,
        categories=shown,
        benchmarks=shown if figures.judged and _are_benchmarks(shown.values()) else {},
        repeated=repeated if deep else figures.compared,
        trends=trends(figures, labels),
        labels=labels,
        notes=raise_notes(figures, rows, inventory, options, side),
        dispersion=measure_dispersion(rows, arms, side),
    )


def _are_benchmarks(categories: Collection[Figures]) -> bool:
    """Some arm has another limit, or another number of samples, in one than in the next."""
    if len(categories) > _MOST_BENCHMARKS:
        return False
    arms = [arm for own in categories for arm in own.arms]
    limits = {(arm.arm.id, arm.limit) for arm in arms if arm.limit}
    counts = {(arm.arm.id, drawn) for arm in arms if (drawn := _planned_samples(arm))}
    return any(len(settings) > len(dict(settings)) for settings in (limits, counts))


def _planned_samples(arm: ArmFigures) -> int | None:
    """How many were drawn of each problem, but for failures. None if there was no such number."""
    counts = [tally.samples for tally in arm.attempts.values()]
    most = max(counts)
    return most if sum(n > most / 2 for n in counts) >= _COMMON * len(counts) else None


def _unused_name(categories: Collection[str | None]) -> str:
    name = UNCATEGORISED
    while name in categories:
        name = f"({name})"
    return name


def _repeated_rows(rows: Sequence[ProblemRow], figures: Figures) -> list[ProblemRow]:
    """Empty unless leaving out the problems with few samples gives a longer curve."""
    needs = [(arm, need) for arm in figures.arms if (need := _depth(arm)) > len(arm.estimates)]
    deep = [row for row in rows if all(arm.depths.get(row.id, 0) >= need for arm, need in needs)]
    return deep if needs and len(deep) >= _FEWEST_REPEATED else []


def _depth(arm: ArmFigures) -> int:
    counts = sorted(arm.depths.values(), reverse=True)
    if len(counts) < _FEWEST_REPEATED:
        return 0
    return max(counts[int(_COMMON * (len(counts) - 1))], min(counts[_FEWEST_REPEATED - 1], 2))
