"""What the list's filters know of a problem, and which of its samples each of them opens."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gallery.model.samples import SampleRow, Score, first_draws
from gallery.render.site import SiteArm
from gallery.render.urls import slug
from gallery.stats.arms import band, commonest_answers, vote_credit
from gallery.stats.figures import Run
from gallery.stats.pairs import pair_outcome

UNKNOWN = "unknown"

FLAG_NAMES = {
    "learned": "Learned",
    "forgotten": "Forgotten",
    "mixed": "Samples of one arm disagree",
    "outvoted": "Commonest answer is wrong",
    "differ": "Answers differ, none graded",
    "left": "Stated the expected answer, ended otherwise",
    "loop": "Loops",
    "cut_off": "Cut off",
    "ungraded": "Ungraded",
    "disputed": "Disputed",
}

Scores = Sequence[Score | None]
"""One for each arm of the site. None where the arm lacks the problem, or is ungraded on it."""


def outcome_names(arms: Sequence[SiteArm]) -> dict[str, str]:
    if len(arms) == 1:
        names = {"all": "Solved", "none": "Not solved"}
    elif len(arms) == 2:
        only = {"only_a": f"Only {arms[0].label}", "only_b": f"Only {arms[1].label}"}
        names = {"both": "Both", **only, "neither": "Neither"}
    else:
        names = {"all": "Solved by all", "some": "Solved by some", "none": "Solved by none"}
    return {**names, UNKNOWN: "Missing or ungraded"}


def outcome(scores: Scores) -> str:
    if len(scores) == 2:
        return pair_outcome(*scores) or UNKNOWN
    solved = [found.correct > 0 for found in scores if found]
    if any(solved) and not all(solved):
        return "some"
    # With an arm missing or ungraded, "all" and "none" would claim more than is known.
    return UNKNOWN if len(solved) < len(scores) else "all" if all(solved) else "none"


def bands(scores: Scores) -> str:
    """The initial of each arm's band, or a dash."""
    return "".join(band(found)[0] if found else "-" for found in scores)


# A problem has a flag because of certain samples, which are tagged with it.

Tags = dict[str, int]
"""For each flag, the turn or paragraph that shows it, or 0. Where it takes two samples to show a
flag, the second has its name with "+"."""
_Pair = tuple[SampleRow, SampleRow]


def tag_samples(
    by_arm: Mapping[str, Sequence[SampleRow]], changed_in: Mapping[str, Sequence[Run]]
) -> dict[tuple[str, int], Tags]:
    """By arm and number. `changed_in` has the runs that learned the problem, or forgot it."""
    tags: dict[tuple[str, int], Tags] = defaultdict(dict)
    for samples in by_arm.values():
        for sample in samples:
            tags[sample.arm, sample.number].update(_own_tags(sample))
    counted = {arm: first_draws(samples) for arm, samples in by_arm.items()}
    for name, shown in _joint_flags(counted, changed_in):
        for sample, suffix in zip(shown, ("", "+"), strict=False):
            tags[sample.arm, sample.number][name + suffix] = 0
    return tags


def label_flag(name: str) -> str:
    return f"label-{slug(name)}"


def _own_tags(sample: SampleRow) -> Tags:
    places = {
        "left": sample.left_expected_at,
        "loop": sample.loop_at,
        "cut_off": 0 if sample.truncated else None,
        "ungraded": 0 if sample.verdict == "ungraded" else None,
        "disputed": 0 if sample.disputed else None,
    }
    places |= {label_flag(name): own.at or 0 for name, own in sample.labels.items() if own.value}
    return {name: place for name, place in places.items() if place is not None}


def _joint_flags(
    by_arm: Mapping[str, Sequence[SampleRow]], changed_in: Mapping[str, Sequence[Run]]
) -> Iterator[tuple[str, Sequence[SampleRow]]]:
    for samples in by_arm.values():
        if samples[1:]:
            if pair := _right_and_wrong(samples) or _differing_ungraded(samples):
                yield "mixed", pair
            if (commonest := commonest_answers(samples)) and vote_credit(samples) == 0:
                yield "outvoted", commonest[0][:1]
    if pair := _differing_ungraded([sample for own in by_arm.values() for sample in own]):
        yield "differ", pair
    for name, runs in changed_in.items():
        for run in runs[:1]:
            ends = (by_arm[arm.arm.id] for arm in (run.steps[0], run.steps[-1]))
            yield name, [max(own, key=lambda sample: sample.verdict == "correct") for own in ends]


def _right_and_wrong(samples: Sequence[SampleRow]) -> _Pair | None:
    right = next((sample for sample in samples if sample.verdict == "correct"), None)
    wrong = next((s for s in samples if s.verdict in ("incorrect", "no_answer")), None)
    return (right, wrong) if right and wrong else None


def _differing_ungraded(samples: Sequence[SampleRow]) -> _Pair | None:
    if any(sample.verdict in ("correct", "incorrect") for sample in samples):
        return None
    voters = [sample for sample in samples if sample.vote is not None]
    return next(((voters[0], other) for other in voters if other.vote != voters[0].vote), None)
