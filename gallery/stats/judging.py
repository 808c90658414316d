"""What readers are told of a judge: how many verdicts it gave, and how it did in its trial."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gallery.messages.wording import count, percent
from gallery.model.rows import SampleRow
from gallery.model.side_files import FEWEST_TRIED, PASS_PERCENT, SideFiles, Trial


def judge_notes(samples: Sequence[SampleRow], side: SideFiles) -> Iterator[str]:
    trials = {trial.by: trial for trial in side.trials if not trial.failed}
    given = Counter(sample.credit or "" for sample in samples if sample.graded_by == "judge")
    for name, number in given.items():
        yield (
            f"A model, {name}, judged {count(number, 'sample')} that the checker left ungraded. "
            f"{describe_trial(trials[name])}"
        )
    if any(sample.graded_by is None for sample in samples):
        for trial in side.trials:
            if trial.failed:
                yield f"A model, {trial.by}, was tried as a judge. {describe_trial(trial)}"


def describe_trial(trial: Trial) -> str:
    if not trial.samples:
        return (
            f"It is untried: a trial needs {FEWEST_TRIED} samples with known verdicts, "
            "half of them right, and there were too few."
        )
    text = (
        f"In its trial it agreed with {trial.agreed} of {trial.samples} known verdicts "
        f"({percent(trial.agreed / trial.samples)}), half right and half wrong."
    )
    if trial.unsure:
        text += f" It gave no verdict on {trial.unsure}, which counts against it."
    if trial.made:
        text += (
            f" Of the wrong ones, {trial.made} {'was' if trial.made == 1 else 'were'} made by "
            "setting a response against another problem’s expected answer."
        )
    if trial.failed:
        return f"{text} That is under {PASS_PERCENT}%, so its verdicts are not used."
    return f"{text} Ungraded samples may be harder to judge than these."
