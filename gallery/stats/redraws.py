"""What readers are told where a sample was drawn again, and both draws count."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from gallery.messages.wording import count, listed, percent
from gallery.stats.arms import ArmFigures


def redraw_notes(arms: Sequence[ArmFigures]) -> Iterator[str]:
    """Only some samples get a second try, so an accuracy over both belongs to no one setting."""
    further = {arm.arm.id: _further_draws(arm) for arm in arms if arm.scores}
    if not any(further.values()):
        return
    text = f"The figures count {count(sum(further.values()), 'further draw')} as well as the first."
    firsts = [_first_draws(arm) for arm in arms if further.get(arm.arm.id)]
    if shares := listed(f"{_accuracy(arm)} for {arm.name}" for arm in firsts if arm.scores):
        text += f" On first draws alone, accuracy is {shares}."
    yield text


def _further_draws(arm: ArmFigures) -> int:
    """A draw that took the place of the first, and so stands alone, is not one of them."""
    if not any(sample.resampled for sample in arm.samples):
        return 0
    flags = ([bool(sample.resampled) for sample in group] for group in arm.by_problem.values())
    return sum(sum(own) for own in flags if not all(own))


def _first_draws(arm: ArmFigures) -> ArmFigures:
    firsts = {id: [s for s in group if not s.resampled] for id, group in arm.by_problem.items()}
    return replace(arm, by_problem={id: group for id, group in firsts.items() if group})


def _accuracy(arm: ArmFigures) -> str:
    estimate = arm.estimates[0]
    return " to ".join(dict.fromkeys(map(percent, (estimate.low, estimate.high))))
