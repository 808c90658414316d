"""Decides each sample's verdict, and who gave it."""

from gallery.model import CheckerName, Override, Sample, Trace, Verdict


def answer_key(answer: str) -> str:
    return " ".join(answer.split())


def short_expected(expected: str) -> str:
    return expected.rpartition("#### ")[2]


class Grader:
    def __init__(self, checker: CheckerName, regrade: bool) -> None:
        self._regrade = regrade

    def grade(self, sample: Sample, trace: Trace, override: Override | None) -> Verdict:
        if override:
            return Verdict(override.verdict, "override")
        if sample.correct is not None and not self._regrade:
            return Verdict("correct" if sample.correct else "incorrect", "recorded")
        if trace.answer is None and trace.truncated:
            return Verdict("no_answer", "checker")
        if sample.expected and trace.answer == short_expected(sample.expected):
            return Verdict("correct", "checker")
        return Verdict("ungraded", None)

    def close(self) -> None:
        pass
