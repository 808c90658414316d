"""The caveats that the data raises by itself."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from gallery.messages import count, isolated, listed, percent
from gallery.model.options import Options
from gallery.model.samples import Inventory, ProblemRow, SampleRow, exceeds
from gallery.model.sidecars import FEWEST_TRIED, PASS_PERCENT, Sidecars, Standing
from gallery.stats.arms import ArmFigures
from gallery.stats.figures import Figures

# What readers are told of a judge: how many verdicts it gave, and how it did in its trial.


def judge_notes(samples: Sequence[SampleRow], side: Sidecars) -> Iterator[str]:
    given = Counter(sample.credit or "" for sample in samples if sample.graded_by == "judge")
    for name, number in given.items():
        passes = (judge for judge in side.trials if judge.passed and judge.total.by == name)
        yield (
            f"A model, {name}, judged {count(number, 'sample')} that the checker left ungraded. "
            + " It was tried afresh on another server. ".join(map(describe_trial, passes))
        )
    has_ungraded = any(sample.graded_by is None for sample in samples)
    passed = {judge.total.by for judge in side.trials if judge.passed}
    for judge in side.trials:
        name = judge.total.by
        if judge.failed and (has_ungraded or name in given):
            where = " on another server" * (name in passed)
            yield f"A model, {name}, was tried as a judge{where}. {describe_trial(judge)}"


def describe_trial(judge: Standing) -> str:
    trial = judge.total
    if not trial.samples:
        return (
            f"It is untried: a trial needs {FEWEST_TRIED} samples with known verdicts, "
            "half of them right, and there were too few."
        )
    text = (
        f"In its {'trial' if judge.trials == 1 else f'{judge.trials} trials'} it agreed with "
        f"{trial.agreed} of {trial.samples} known verdicts "
        f"({percent(trial.agreed / trial.samples)}), half right and half wrong."
    )
    if trial.posed:
        text += (
            f" In {trial.posed} of these, the response was only the problem’s expected answer or "
            f"another problem’s, and it got {trial.posed_agreed} right."
        )
    if judge.set_aside:
        text += f" That leaves out {count(judge.set_aside, 'trial')} that a lower limit cut off."
    if trial.unsure:
        text += f" It gave no verdict on {trial.unsure}, which counts against it."
    if trial.made:
        text += (
            f" Of the wrong ones, {trial.made} {'was' if trial.made == 1 else 'were'} made by "
            "setting a response against another problem’s expected answer."
        )
    if judge.failed:
        under = "That is" if trial.agreed * 100 < trial.samples * PASS_PERCENT else "A part is"
        return f"{text} {under} under {PASS_PERCENT}%, so its verdicts are not used."
    return f"{text} Ungraded samples may be harder to judge than these."


FEW_PROBLEMS = 30
_MOST_CHOICES = 3
HOW_TO_SETTLE = "To judge the ungraded samples, run “gallery serve --review” or “gallery judge”."
"""For the author alone, so never on a public page."""

Topic = Literal["data", "accuracy", "length"]


class Note(NamedTuple):
    topic: Topic
    """The figures that the note qualifies, and stands beside."""
    text: str


def needs_verdicts(figures: Figures) -> bool:
    """Ungraded samples leave an accuracy or a pair in doubt."""
    is_ranged = any(arm.scores and arm.is_ranged for arm in figures.arms)
    return is_ranged or any(pair.ungraded and pair.is_unsettled for pair in figures.pairs)


def raise_notes(
    figures: Figures,
    rows: Sequence[ProblemRow],
    inventory: Inventory,
    options: Options,
    side: Sidecars,
) -> list[Note]:
    # Samples are counted by run, and only the arms that are compared can be unlike each other.
    left_out = _left_out(figures, rows, inventory, options)
    ranged = {arm.arm.run or arm.arm.id for arm in figures.arms if arm.scores and arm.is_ranged}
    pooled = _pooled(figures)
    compared, figures = figures.compared, figures.whole_runs
    notes = [Note("data", text) for text in (*pooled, *_coverage(compared), *left_out)]
    if corrected := sum(file.corrected for file in inventory.files):
        text = (
            f"The expected answer of {count(corrected, 'problem')} was corrected after the run. "
            "Verdicts recorded against the old answer are not used."
        )
        notes.append(Note("accuracy", text))
    if not options.regrade:
        notes += [Note("data", text) for text in _verdict_choices(inventory)]
    if not figures.judged:
        rest = "recorded scores and lengths" if figures.score_names else "lengths"
        text = f"No answer was judged right or wrong, so only {rest} are compared."
        notes.append(Note("data", text))
    else:
        if unjudged := listed(arm.name for arm in figures.arms if not arm.scores):
            text = f"No answer of {unjudged} was judged right or wrong, so no accuracy is shown."
            notes.append(Note("data", text))
        notes += [*_ungraded(figures, ranged), *_many_pairs(compared)]
        notes += [Note("accuracy", text) for text in _sampling(compared)]
        notes += [Note("accuracy", text) for text in _grading(figures, options.regrade)]
    notes += [Note("data", text) for text in judge_notes(figures.samples, side)]
    notes += [
        Note("length", text)
        for text in (*_limits(figures), *_inflation(compared), *_counting(figures))
    ]
    return notes


def _spread(figures: Figures, test: Callable[[SampleRow], object]) -> str:
    """Such as "3 samples (1 of Panel and 2 of Thinking)"; empty if no sample passes the test."""
    found = [(arm.name, sum(1 for s in arm.samples if test(s))) for arm in figures.arms]
    found = [(label, number) for label, number in found if number]
    if not found:
        return ""
    total = count(sum(number for _, number in found), "sample")
    if len(figures.arms) == 1:
        return total
    if len(found) == 1:
        return f"{total} of {found[0][0]}"
    return f"{total} ({listed(f'{number:,} of {label}' for label, number in found)})"


def _grouped(figures: Figures, value: Callable[[ArmFigures], str]) -> str:
    """Such as "8 for Panel; 4 for Thinking"; empty if the arms agree."""
    groups: dict[str, list[str]] = {}
    for arm in figures.arms:
        groups.setdefault(value(arm), []).append(arm.name)
    if len(groups) == 1:
        return ""
    return "; ".join(f"{shown} for {listed(labels, 3)}" for shown, labels in groups.items())


def _sample_range(arm: ArmFigures) -> str:
    fewest, most = arm.sample_counts
    return f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"


def _left_out(
    figures: Figures, rows: Sequence[ProblemRow], inventory: Inventory, options: Options
) -> Iterator[str]:
    names = {arm.arm.id: arm.arm.run or arm.arm.label for arm in figures.arms}
    lost = Counter[str]()
    for arm_id, own in inventory.lost.items():
        lost[isolated(names.get(arm_id, arm_id))] += sum(own.values())
    if lost:
        counts = (f"{number:,} of {name}" for name, number in lost.items())
        yield (
            f"Replies that were filtered or aborted: {listed(counts)}. They are not the model’s "
            "mistakes, so they are not samples, and no arm is called ahead because of them."
        )
    if redraws := sum(len(row.samples) for row in rows) - len(figures.samples):
        yield (
            f"No figure includes the {count(redraws, 'redraw')} that the pages show. "
            "A second try for only some samples would flatter their arm."
        )
    if skipped := inventory.skipped:
        yield f"No figure includes the {count(skipped, 'record')} skipped while reading the input."
    if unpaged := options.without_pages(row.id for row in rows):
        yield (
            f"Pages show {len(rows) - len(unpaged):,} of {count(len(rows), 'problem')}, chosen "
            f"by a hash of the id{' or for having a note' * bool(options.notes)}. "
            "The statistics cover all."
        )
    max_samples = options.max_samples
    if max_samples and any(arm.sample_counts[1] > max_samples for arm in figures.arms):
        shown = "sample" if max_samples == 1 else f"{max_samples:,} samples"
        yield (
            f"Pages show only the first {shown} per arm and problem. "
            f"The statistics cover all {len(figures.samples):,} samples."
        )


def _pooled(figures: Figures) -> Iterator[str]:
    mixes = (
        f"{arm.name} ({listed(f'{value:g}' for value in arm.arm.mixed_temperatures)})"
        for arm in figures.arms
        if arm.arm.mixed_temperatures
    )
    if names := listed(mixes):
        yield f"The figures pool samples that were drawn at different temperatures for {names}."


def _coverage(figures: Figures) -> Iterator[str]:
    if not figures.arms:
        return
    if len(figures.shared_problems) < figures.problems:
        covered = _grouped(figures, lambda arm: f"{len(arm.by_problem):,}")
        yield (
            f"Some arms are missing problems. Problems covered, out of {figures.problems:,}: "
            f"{covered or f'{len(figures.arms[0].by_problem):,} for each arm'}. A missing problem "
            "is never counted as wrong, but figures over different problems are not comparable."
        )
    if counts := _grouped(figures, _sample_range):
        yield (
            f"The arms have different sample counts per problem: {counts}."
            + " More samples give more chances to solve a problem." * figures.judged
        )
    elif len(set(figures.arms[0].sample_counts)) > 1:
        yield (
            f"Sample counts differ by problem, from {_sample_range(figures.arms[0])}."
            + " Accuracy weighs each problem equally." * figures.judged
        )


def _verdict_choices(inventory: Inventory) -> Iterator[str]:
    for choice in inventory.verdict_choices[:_MOST_CHOICES]:
        others = listed(f"“{isolated(name)}”" for name in choice.others)
        if choice.taken:
            yield (
                f"The verdicts are those recorded as “{isolated(choice.taken)}”. "
                f"The run also recorded {others}, with different results."
            )
        else:
            yield f"The run recorded verdicts as {others}, which are not used."


def _sampling(figures: Figures) -> Iterator[str]:
    graded = [len(arm.scores) for arm in figures.arms if arm.scores]
    if graded and min(graded) < FEW_PROBLEMS:
        extent = "only" if len(set(graded)) == 1 else "as few as"
        yield (
            f"Accuracy rests on {extent} {count(min(graded), 'graded problem')}. With so few "
            "problems the intervals are wide, and one verdict moves the result."
        )
    drawn = [arm for arm in figures.arms if arm.scores and arm.sample_counts[1] > 1]
    if short := [arm for arm in drawn if len(arm.estimates) < arm.sample_counts[1]]:
        depths = listed(f"k = {len(arm.estimates)} for {arm.name}" for arm in short)
        yield (
            f"Over all problems, pass@k stops at {depths}: "
            "the fewest graded samples of any one problem."
        )


def _many_pairs(figures: Figures) -> Iterator[Note]:
    if len(figures.pairs) > 1:
        yield Note(
            "data" if any(pair.ahead for pair in figures.pairs) else "accuracy",
            f"The {len(figures.pairs):,} paired intervals are not adjusted for one another, "
            "so one may exclude zero by chance.",
        )


def _ungraded(figures: Figures, ranged_ids: Collection[str]) -> Iterator[Note]:
    """A run is among `ranged_ids` if any of its steps is shown as a range."""
    judged = {sample.arm for arm in figures.arms if arm.scores for sample in arm.samples}
    found = _spread(figures, lambda sample: sample.verdict == "ungraded" and sample.arm in judged)
    ranged = [arm for arm in figures.arms if arm.arm.id in ranged_ids]
    if ranged:
        whose = "" if len(ranged) == len(figures.arms) else f" of {listed(a.name for a in ranged)}"
        text = (
            f"Still ungraded: {found}. So the accuracy{whose} is a range, "
            "from all of them wrong to all of them right."
        )
        yield Note("data", text)
    elif found:
        yield Note(
            "accuracy",
            f"Accuracy leaves out what is ungraded: {found}. "
            "These may be easier or harder than the rest.",
        )


def _grading(figures: Figures, regraded: bool) -> Iterator[str]:
    credits = [
        s.credit or "the site's author" for s in figures.samples if s.graded_by == "override"
    ]
    if credits:
        share = f"{len(credits):,} of the {count(len(figures.samples), 'sample')}"
        if len(credits) == len(figures.samples) > 1:
            share = f"All {len(credits):,} samples"
        names = listed(map(isolated, dict.fromkeys(credits)))
        yield f"{share} {'was' if len(credits) == 1 else 'were'} judged by {names}."
    if found := _spread(figures, lambda sample: sample.disputed):
        yield f"The checker disputes the recorded verdict of {found}. The recorded verdict stands."
    if regraded:
        yield "The checker's verdicts are used in place of any recorded ones."


def _limits(figures: Figures) -> Iterator[str]:
    known = {arm.limit for arm in figures.arms if arm.limit}
    # An arm whose limit is unknown had a higher one if it wrote more than another was allowed.
    counted = [s.recorded.tokens or 0 for arm in figures.arms if not arm.limit for s in arm.samples]
    if len(known) > 1 or (known and exceeds(max(counted, default=0), min(known))):
        limits = _grouped(figures, lambda arm: f"{arm.limit:,}" if arm.limit else "unknown")
        yield f"The arms had different token limits: {limits}. A lower limit cuts off more samples."
    usual = {sample.arm: arm.limit for arm in figures.arms for sample in arm.samples}
    own = {s.max_tokens for s in figures.samples if s.max_tokens != usual[s.arm]}
    if found := _spread(figures, lambda sample: sample.max_tokens not in (None, usual[sample.arm])):
        limits = listed(f"{limit:,}" for limit in sorted(filter(None, own)))
        yield f"A different token limit ({limits}) applied to {found}."
    if found := _spread(figures, lambda sample: sample.recorded.resampled):
        reasons = dict.fromkeys(
            f"“{s.recorded.resampled}”" for s in figures.samples if s.recorded.resampled
        )
        yield f"Resampled, so not a first draw: {found}. The reason given is {listed(reasons, 3)}."
    if found := _spread(figures, lambda sample: sample.truncated):
        yield f"Cut off, so shorter than the model would have written: {found}."


def _inflation(figures: Figures) -> Iterator[str]:
    for arm in figures.arms:
        graded = [sample for sample in arm.samples if sample.verdict != "ungraded"]
        lost = sum(s.tokens or 0 for s in graded if s.truncated and s.verdict != "correct")
        if arm.per_correct and lost:
            share = percent(lost / sum(sample.tokens or 0 for sample in graded))
            yield (
                f"Cut-off samples inflate the tokens per correct sample of {arm.name}: "
                f"they hold {share} of the tokens counted."
            )


def _counting(figures: Figures) -> Iterator[str]:
    sources = {sample.tokens_from for sample in figures.samples}
    if found := _spread(figures, lambda sample: sample.tokens_from == "estimate"):
        text = f"Tokens are estimated from the text, shown as ≈, for {found}."
        if sources == {"estimate"}:
            text = "No token counts were recorded. Every length, shown as ≈, is estimated."
        yield f"{text} An estimate cannot see reasoning that a provider keeps back."
    if found := _spread(figures, lambda sample: sample.tokens is None):
        yield f"Length is unknown for {found}: no count was recorded and reasoning was withheld."
    if sum(any(s.tokens_from == "recorded" for s in arm.samples) for arm in figures.arms) > 2:
        yield "Recorded counts use each model's own tokenizer, so equal texts may differ in length."
