"""Chooses among an override, a recorded verdict and the checker."""

from typing import TYPE_CHECKING

from gallery.grade.checker import check, compare, is_mentioned, is_understood
from gallery.grade.expected import Expected, read_expected
from gallery.grade.values.notation import as_formula
from gallery.grade.values.units import is_unit
from gallery.model import CheckerName, Outcome, Override, Sample, Verdict
from gallery.parse import Trace
from gallery.parse.answer.find import Answer, ends_in_blank_box, without_echo

if TYPE_CHECKING:
    from gallery.grade.symbolic import MathVerify

_CLOSING_LINES = 300


class Grader:
    def __init__(self, checker: CheckerName, regrade: bool) -> None:
        self._regrade = regrade
        self._math_verify: MathVerify | None = None
        if checker == "math-verify":
            from gallery.grade import symbolic

            self._math_verify = symbolic.MathVerify()

    def grade(self, sample: Sample, trace: Trace, override: Override | None) -> Verdict:
        if override:
            return Verdict(override.verdict, "override")
        outcome = self._outcome(sample, trace)
        if sample.correct is None or self._regrade:
            return Verdict(outcome, None if outcome == "ungraded" else "checker")
        if sample.correct:
            return Verdict("correct", "recorded", disputed=outcome in ("incorrect", "no_answer"))
        if outcome == "no_answer":
            return Verdict("no_answer", "recorded")
        return Verdict("incorrect", "recorded", disputed=outcome == "correct")

    def close(self) -> None:
        if self._math_verify:
            self._math_verify.close()

    def _outcome(self, sample: Sample, trace: Trace) -> Outcome:
        answer = trace.found_answer
        if answer is None:
            return "no_answer" if _stops_short(trace) else "ungraded"
        if not sample.expected:
            return "ungraded"
        expected, problem = read_expected(sample.expected), sample.problem or ""
        result = compare(answer.text, sample.expected, problem)
        if result is None and self._math_verify:
            result = _ask(self._math_verify, answer.text, expected)
        if result is False:
            result = _second_look(trace, answer, expected, problem)
        return "ungraded" if result is None else "correct" if result else "incorrect"


def _stops_short(trace: Trace) -> bool:
    """Whether the trace surely gives no answer, as against one that was not recognised."""
    text = trace.text[slice(*trace.answer_block)] if trace.answer_block else trace.response
    return trace.truncated or not text.strip() or ends_in_blank_box(text)


def _ask(math_verify: "MathVerify", answer: str, expected: Expected) -> bool | None:
    # If the built-in checker read both sides, it is unsure because of rounding, units or form.
    # math-verify is too lenient to settle those: it accepts 4 where 4t is expected.
    if expected.choice or expected.phrase or is_understood(answer, expected):
        return None
    given, wanted = as_formula(answer), as_formula(expected.text)
    result = math_verify.equal(given, wanted) if given and wanted else None
    return None if result is False and expected.lenient else result


def _second_look(trace: Trace, answer: Answer, expected: Expected, problem: str) -> bool | None:
    """Before calling an answer incorrect, read what surrounds it."""
    if trace.truncated and trace.answer_block and not trace.text[trace.answer_block.end :].strip():
        return None  # The limit may have cut the answer itself.
    if answer.partial:
        return None
    response = without_echo(trace.response, problem)
    is_exclaimed = answer.text.endswith("!") and "\\boxed" not in response
    if is_exclaimed and check(answer.text.rstrip("!"), expected, problem):
        return None  # The "!" may be a factorial or an exclamation.
    if is_unit(answer.unit.lstrip("\\")):
        return check(f"{answer.text} {answer.unit}", expected, problem)
    if not answer.declared and is_mentioned(expected, response[-_CLOSING_LINES:]):
        return None  # The last sentence may only be a remark on an answer given just before.
    return False
