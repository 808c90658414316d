"""What the list's filters know of a problem: its outcome, its flags and each arm's band."""

from collections.abc import Callable, Iterable, Sequence

from gallery.grade import answer_keys
from gallery.model.rows import ProblemRow, SampleRow, Score
from gallery.render.site import SiteArm
from gallery.stats.arms import band
from gallery.stats.pairs import pair_outcome

UNKNOWN = "unknown"

FLAG_NAMES = {
    "mixed": "Samples of one arm disagree",
    "differ": "Answers differ, none graded",
    "left": "Stated the expected answer, ended otherwise",
    "loop": "Loops",
    "cut_off": "Cut off",
    "ungraded": "Ungraded",
    "disputed": "Disputed",
}
_SAMPLE_FLAGS: dict[str, Callable[[SampleRow], bool]] = {
    "left": lambda sample: sample.left_expected_at is not None,
    "loop": lambda sample: sample.loop_at is not None,
    "cut_off": lambda sample: sample.truncated,
    "ungraded": lambda sample: sample.verdict == "ungraded",
    "disputed": lambda sample: sample.disputed,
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


def flags(row: ProblemRow, by_arm: Iterable[Sequence[SampleRow]]) -> list[str]:
    found = [key for key, test in _SAMPLE_FLAGS.items() if any(map(test, row.samples))]
    if any(_disagree(row, samples) for samples in by_arm):
        found.append("mixed")
    if _differ_ungraded(row, row.samples):
        found.append("differ")
    return found


def _disagree(row: ProblemRow, samples: Sequence[SampleRow]) -> bool:
    """Some are correct and some are not or, where none is graded, their answers differ."""
    verdicts = {sample.verdict for sample in samples} - {"ungraded"}
    return len(verdicts) > 1 if "correct" in verdicts else _differ_ungraded(row, samples)


def _differ_ungraded(row: ProblemRow, samples: Sequence[SampleRow]) -> bool:
    if any(sample.verdict in ("correct", "incorrect") for sample in samples):
        return False
    keys = answer_keys([sample.answer for sample in samples], row.expected, row.problem)
    return len(set(keys.values())) > 1
