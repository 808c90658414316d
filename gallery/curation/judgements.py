"""Match a judge's verdicts to the samples that it saw."""

from collections.abc import Sequence

from gallery.model import Outcome, Override, Sample
from gallery.model.side_files import Judgement, digest


def question_digest(sample: Sample) -> str:
    """A verdict holds only for the problem and the expected answer that the judge was shown."""
    return digest([sample.problem, sample.expected])


def judgement_of(sample: Sample, judgements: Sequence[Judgement]) -> Judgement | None:
    """The latest on this text. The judge sees no arm, so an arm may be renamed freely."""
    hash, question = sample.hash, question_digest(sample)
    return next((j for j in reversed(judgements) if (j.hash, j.question) == (hash, question)), None)


def judged_override(sample: Sample, judgements: Sequence[Judgement]) -> Override | None:
    """The judge's verdict with its name and reason, unless it gave none or abstained."""
    found = judgement_of(sample, judgements)
    if found is None or found.verdict == "unsure":
        return None
    outcome: Outcome = "correct" if found.verdict == "correct" else "incorrect"
    return Override(
        found.problem, sample.arm, outcome, sample.number, note=found.reason, by=found.by
    )
