"""Chooses among an override, a recorded verdict and the checker."""

import re
from typing import TYPE_CHECKING

from gallery.grade.checker import allows_others, compare
from gallery.grade.expected import read_expected
from gallery.grade.form import has_right_form
from gallery.grade.mathematics import is_mentioned
from gallery.grade.values.notation import as_formula, plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.units import is_unit
from gallery.model import CheckerName, Outcome, Override, Sample, Verdict
from gallery.parse import Trace
from gallery.parse.answer.find import Answer, ends_in_blank_box, without_echo

if TYPE_CHECKING:
    from gallery.grade.symbolic import MathVerify

_CLOSING_LINES = 300
_GOES_ON = re.compile(r"\b(?:Therefore|Thus|Hence|So|Then)\b.*")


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
        if sample.expected and _is_all_it_says(trace, sample.expected.strip()):
            return "correct"
        answer = trace.found_answer
        if answer is None:
            return "no_answer" if _stops_short(trace) else "ungraded"
        if not sample.expected:
            return "ungraded"
        problem = sample.problem or ""
        result = compare(answer.meaning, sample.expected, problem)
        if result is None and self._math_verify:
            result = _ask(self._math_verify, answer.meaning, sample.expected, problem)
        if result is False:
            result = _second_look(trace, answer, sample.expected, problem)
        return "ungraded" if result is None else "correct" if result else "incorrect"


def _is_all_it_says(trace: Trace, expected: str) -> bool:
    """The expected text itself is correct, even where no answer can be drawn from it."""
    if trace.truncated or not expected or not trace.blocks or trace.blocks[-1].part != "response":
        return False
    start, end = trace.answer_block or trace.blocks[-1].body
    is_whole = end - start == len(expected) and trace.text.startswith(expected, start)
    return is_whole and (trace.answer_block is not None or trace.response == expected)


def _stops_short(trace: Trace) -> bool:
    """Whether the trace surely gives no answer, as against one that was not recognised."""
    text = trace.text[slice(*trace.answer_block)] if trace.answer_block else trace.response
    return trace.truncated or not text.strip() or ends_in_blank_box(text)


def _ask(math_verify: "MathVerify", answer: str, written: str, problem: str) -> bool | None:
    expected = read_expected(written, problem)
    given, wanted = as_formula(answer), as_formula(expected.text)
    if expected.kind not in ("value", "text") or not given or not wanted:
        return None
    text = plain_notation(answer)
    if expected.value and read_value(text):
        return None  # The doubt is about rounding, units or form, which math-verify ignores.
    result = math_verify.equal(given, wanted)
    if result is False and allows_others(expected, problem):
        return None
    return result and has_right_form(text, expected.text, problem)


def _second_look(trace: Trace, answer: Answer, written: str, problem: str) -> bool | None:
    """Before calling an answer incorrect, read what surrounds it."""
    if trace.truncated and trace.answer_block and not trace.text[trace.answer_block.end :].strip():
        return None  # The limit may have cut the answer itself.
    if answer.partial:
        return None
    if answer.text.endswith("!") and compare(answer.text.rstrip("!"), written, problem):
        return None  # The "!" may be a factorial or an exclamation.
    if is_unit(answer.unit.lstrip("\\")):
        return compare(f"{answer.text} {answer.unit}", written, problem)
    expected = read_expected(written, problem)
    if answer.declared:
        # What was called the answer may have been only a step.
        goes_on = _GOES_ON.search(trace.text, answer.span.end, answer.span.end + _CLOSING_LINES)
        return None if goes_on and is_mentioned(expected, goes_on[0]) else False
    # The last sentence may only be a remark on an answer given just before.
    closing = without_echo(trace.response, problem).strip()[-_CLOSING_LINES:]
    if closing.removesuffix(".") == answer.text.removesuffix(".") and " " not in closing:
        return False
    if expected.kind == "word":
        return None if re.search(rf"\b{re.escape(expected.text)}\b", closing, re.I) else False
    if expected.kind in ("value", "choice"):
        return None if is_mentioned(expected, closing) else False
    is_set_apart = closing.endswith(("`", "`.", ">")) or "\n" in answer.text
    return False if is_set_apart and expected.text not in closing else None
