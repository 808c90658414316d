"""Choose the samples on which a judge is tried: as many right as wrong, the same in every run."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gallery.assess.assessor import Assessed
from gallery.curation.judge import Question, question_of
from gallery.grade import compare
from gallery.model.side_files import FEWEST_TRIED, digest

_MOST_OF_EACH = 25
_MOST_OTHER_ANSWERS = 200


class Case(NamedTuple):
    question: Question
    verdict: str
    is_made: bool = False


class _Known(NamedTuple):
    rank: tuple[int, str]
    """Every problem gives one sample before any gives a second."""
    question: Question
    answer: str


class TrialPicker:
    def __init__(self) -> None:
        self._known: dict[str, list[_Known]] = {"correct": [], "incorrect": []}
        self._expected: dict[str, None] = {}

    def add(self, assessed: Sequence[Assessed]) -> None:
        """Takes the samples of one problem."""
        for verdict, kept in self._known.items():
            answers = {
                question: item.trace.answer or question.response
                for item in assessed
                if item.row.verdict == verdict and not item.row.disputed
                if (question := question_of(item.sample, item.trace))
            }
            for turn, question in enumerate(sorted(answers, key=digest)):
                kept.append(_Known((turn, digest(question)), question, answers[question]))
            kept[:] = sorted(kept)[:_MOST_OF_EACH]
        if len(self._expected) < _MOST_OTHER_ANSWERS and (other := assessed[0].sample.expected):
            self._expected[other] = None

    def cases(self) -> list[Case]:
        """Empty if there are too few. Always answering one way gets half of them."""
        right = [Case(known.question, "correct") for known in self._known["correct"]]
        wrong = [Case(known.question, "incorrect") for known in self._known["incorrect"]]
        if len(wrong) < len(right):
            wrong += self._made()
        each = min(len(right), len(wrong))
        cases = sorted([*right[:each], *wrong[:each]], key=digest)
        return cases if len(cases) >= FEWEST_TRIED else []

    def _made(self) -> Iterator[Case]:
        """Right responses, each set against an expected answer that it does not give."""
        for _, question, answer in self._known["correct"]:
            others = sorted(self._expected, key=lambda other: digest([question, other]))
            others = [other for other in others if not _overlaps(other, question.expected)]
            surely = (other for other in others if compare(answer, other) is False)
            # Where the checker cannot tell, as with prose, the words at least must be absent.
            likely = (
                other
                for other in others
                if compare(answer, other) is None and not _overlaps(other, question.response)
            )
            if other := next(surely, None) or next(likely, None):
                yield Case(question._replace(expected=other), "incorrect", is_made=True)


def _overlaps(first: str, second: str) -> bool:
    first, second = first.casefold(), second.casefold()
    return first in second or second in first
