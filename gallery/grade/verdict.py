"""Decides each sample's verdict and who gave it, and groups equal answers."""

import re
import sys
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING

from gallery.grade.arithmetic import Number
from gallery.grade.compare import any_of
from gallery.grade.expected import Expected, Key, read_expected, read_key
from gallery.grade.notation import LONGEST, as_formula, plain_notation, yes_or_no
from gallery.grade.numbers import (
    ARITHMETIC,
    MULTIPLE,
    has_right_form,
    is_mentioned,
    names_in,
    numerals,
    same_value,
    sole_value,
)
from gallery.grade.read import Group, Quantity, Value, read_value
from gallery.grade.task import asks, options
from gallery.grade.text import (
    chosen_letters,
    folded,
    read_choice,
    read_literal,
    read_phrase,
    same_choice,
    same_grid,
    same_letters,
    same_literal,
    same_option,
    same_phrase,
    same_text,
)
from gallery.grade.units import is_unit, read_unit
from gallery.model.samples import CheckerName, Outcome, Override, Sample, Span, Verdict
from gallery.model.sidecars import UNTRIED, Judgement
from gallery.parse import Trace
from gallery.parse.answer import Answer, ends_in_blank_box, is_used, replaces, without_echo
from gallery.parse.stated import CORRECTS, SUPPOSITION, without_confidence

# The built-in checker. True and False are certain; None leaves the sample ungraded.

_INTEGER = re.compile(r"-?[0-9]++")
_DECIMAL = re.compile(r"(?<![0-9])[0-9]++\.[0-9]++")
_LONGEST_PADDED = 3
"""Contests pad their answers to three digits. A longer run with a leading zero is a string."""


@lru_cache(maxsize=256)
def compare(value: str, other: str, problem: str = "") -> bool | None:
    """Whether `value` is surely the same as `other`, which is an answer or the expected one.

    Cached, because the samples of a problem often give the same answer.
    """
    if value == other.strip():
        return True
    if _INTEGER.fullmatch(value) and _INTEGER.fullmatch(other):
        return _same_integer(value, other, problem)
    key = read_key(other, problem)
    if key.letters:
        return _same_choices(value, key, problem)
    if key.accepted:
        return any_of(compare(value, one, problem) for one in key.accepted)
    expected = read_expected(other, problem)
    result = value == expected.text or _same(value, expected, problem)
    return None if result is False and allows_others(expected, problem) else result


def _same_choices(answer: str, key: Key, problem: str) -> bool | None:
    """Where the key may mean all of its choices or any, a part of them is right only one way."""
    given = chosen_letters(plain_notation(answer), problem)
    if not given or (given < key.letters and not key.needs_all):
        return None
    return given == key.letters


def allows_others(expected: Expected, problem: str) -> bool:
    """Whether an answer that differs from the expected one may be right as well."""
    if expected.lenient:
        return True
    if expected.kind == "choice" or yes_or_no(expected.text.casefold()) in ("yes", "no"):
        return False
    if isinstance(expected.value, Quantity) and asks(problem, "expression"):
        return False  # Every right expression has the same value.
    is_list = expected.kind in ("literal", "grid") or isinstance(expected.value, Group)
    is_route = is_list and asks(problem, "moves") and not asks(problem, "code")
    return (is_route or asks(problem, "many answers")) and not options(problem)


def _may_be_a_position(expected: str, problem: str) -> bool:
    count = len(options(problem))
    return count > 0 and expected in map(str, range(count + 1))


def _same_integer(given: str, wanted: str, problem: str) -> bool | None:
    if Decimal(given) != Decimal(wanted):
        is_open = asks(problem, "many answers") or _may_be_a_position(wanted, problem)
        return None if is_open else False
    is_padded = max(len(given), len(wanted)) <= _LONGEST_PADDED
    return (is_padded and not asks(problem, "digit string") and not asks(problem, "code")) or None


def _same(answer: str, expected: Expected, problem: str) -> bool | None:
    if expected.constant:
        # A problem about code may still get a number or a truth value in words or in LaTeX.
        is_scalar = isinstance(expected.constant.value, int | float)
        if is_scalar and not read_literal(answer) and not ARITHMETIC.fullmatch(answer):
            word = folded(plain_notation(answer)).partition(" ")[0]
            # A program prints True, and never "yes".
            is_reworded = word not in ("true", "false") and yes_or_no(word) in ("yes", "no")
            return None if is_reworded else compare(answer, expected.text)
        result = same_literal(answer, expected.constant, problem)
        # Two long decimals may differ and still round to one float.
        return (
            None if result and _long_decimals(answer) != _long_decimals(expected.text) else result
        )
    if expected.kind == "grid":
        return same_grid(answer, expected.text, problem)
    if len(answer) > LONGEST or len(expected.text) > LONGEST:
        return answer.split() == expected.text.split() or None
    if expected.kind == "letters":
        return same_letters(answer, expected.text, problem)
    return _same_in_plain_notation(answer, expected, problem)


def _long_decimals(text: str) -> set[Decimal]:
    return {Decimal(one) for one in _DECIMAL.findall(text) if len(one) > sys.float_info.dig}


def _same_in_plain_notation(answer: str, expected: Expected, problem: str) -> bool | None:
    text = plain_notation(answer)
    if text and text == expected.text:
        return True
    if expected.kind == "choice":
        return same_choice(text, expected.text, problem)
    if _may_be_a_position(expected.text, problem):
        return None  # The expected digit may be an option's position or its wording.
    if options(problem) and (result := same_option(text, expected.text, problem)) is not None:
        return result
    if expected.kind != "value":
        return (same_phrase if expected.kind == "word" else same_text)(text, expected.text, problem)
    if _INTEGER.fullmatch(text) and _INTEGER.fullmatch(expected.text):
        return _same_integer(text, expected.text, problem)
    if answer.count("\\boxed") > 1 and read_value(text) is None:
        return None  # Nothing says which box is meant for the expected answer.
    return same_value(answer, expected, problem)


# Keys that group the answers to one problem.

# Answers that differ only by these are grouped together, since models often omit them.
_IMPLIED_UNITS = (read_unit("$"), read_unit("°"))
# Quoted strings, rows of a grid and bit strings.
_EXACT = re.compile(r"""^[\[({ ]*\\?['"]|\d *\n *\d|^0[01]+$""")


def answer_key(answer: str) -> str:
    """Equal for answers that are surely the same value, such as 0.5, \\frac12 and 1/2."""
    if len(answer) > LONGEST or _EXACT.search(answer):
        return f"exact {answer}"
    text = plain_notation(answer)
    if choice := read_choice(text):
        return f"choice {choice[0]}" + (f" {choice[1]}" if text[1:2] == "." else "")
    value = read_value(text)
    if value is None and (phrase := read_phrase(text)):
        return f"text {folded(phrase)}"
    value = value or sole_value(text)
    if value is None or ARITHMETIC.fullmatch(text):
        return f"text {text}"
    return _value_key(value) + ("" if isinstance(value, Quantity) else " ".join(names_in(text)))


def answer_keys(
    answers: Iterable[str | None], expected: str | None = None, problem: str | None = None
) -> dict[str, str]:
    """A key for each distinct answer. Where all are written alike, none needs reading.

    Where the problem is about how an answer is written, only the same text has the same key.
    """
    distinct = set(filter(None, answers))
    if len(distinct) < 2:
        return dict.fromkeys(distinct, "")
    problem = problem or ""
    is_exact = not all(map(str.isdigit, distinct)) and (
        read_expected(expected or "", problem).kind in ("literal", "letters", "grid")
        or any(asks(problem, cue) for cue in ("letter case", "form", "simplest", "prime factors"))
    )
    return {answer: answer if is_exact else answer_key(answer) for answer in distinct}


def _value_key(value: Value) -> str:
    if isinstance(value, Group):
        items = [_value_key(item) for item in value.items]
        return f"{value.kind}<{'; '.join(sorted(items) if value.kind == 'set' else items)}>"
    if isinstance(value, Quantity):
        unit = value.unit if value.unit and value.unit not in _IMPLIED_UNITS else ()
        return " ".join([*map(_number_key, value.values), *map(str, unit), value.noun * bool(unit)])
    return repr(value)


def _number_key(number: Number) -> str:
    if isinstance(number, Fraction):
        return f"{number.numerator:x}/{number.denominator:x}"
    noise = 1e-13 * max(abs(number.real), abs(number.imag))
    real, imaginary = (part if abs(part) > noise else 0 for part in (number.real, number.imag))
    return f"{real:.12g}{imaginary:+.12g}i"


if TYPE_CHECKING:
    from gallery.grade.symbolic import MathVerify

_CLOSING_LINES = 300
_NEXT_CHOICE = re.compile(r"\W*\n\W*[A-J](?:[.)]|$)", re.M)
_DESCRIBES = re.compile(
    r"(?:[a-z]+ ){0,3}?(?:an?|the|to|of|for|in|on|by|as|not|[a-z]+(?:ly|ed))\b "
)
_NUMBER = re.compile(r"(?<![\w.,^/{-])-?\d+(?:[.,/]\d+)*")
_ENDS_A_CLAIM = re.compile(r"[^\d\n.。=:]{0,40}(?:[.。\n]|\Z)")
_SAYS_MORE = re.compile(r"\d|\w[.?。？]")
_GOES_ON = re.compile(r"\b(?:Therefore|Thus|Hence|So|Then)\b.*")


class Grader:
    def __init__(self, checker: CheckerName, regrade: bool) -> None:
        self._regrade = regrade
        self._math_verify: MathVerify | None = None
        if checker == "math-verify":
            from gallery.grade import symbolic

            self._math_verify = symbolic.MathVerify()

    def grade(
        self,
        sample: Sample,
        trace: Trace,
        override: Override | None = None,
        judgement: Judgement | None = None,
    ) -> Verdict:
        """The one place that ranks the sources: the author, the record, the checker, a judge."""
        if override:
            said = {"by": override.by, "reason": override.note, "answer": override.answer}
            return Verdict(override.verdict, "override", False, **said)
        checked = self._outcome(sample, trace.own)
        recorded = None if self._regrade else sample.recorded.correct
        if recorded:
            return Verdict("correct", "recorded", disputed=checked in ("incorrect", "no_answer"))
        if recorded is False:
            outcome: Outcome = "no_answer" if checked == "no_answer" else "incorrect"
            return Verdict(outcome, "recorded", disputed=checked == "correct")
        if checked != "ungraded":
            return Verdict(checked, "checker")
        if judgement is None:
            return Verdict("ungraded", None)
        by, reason = judgement.by, judgement.reason
        if judgement.graded_by == UNTRIED:
            return Verdict("ungraded", None, by=by, reason=reason, suggested=judgement.verdict)
        if judgement.verdict == "unsure":
            return Verdict("ungraded", None, by=by, reason=reason)
        outcome = "correct" if judgement.verdict == "correct" else "incorrect"
        return Verdict(outcome, "judge", by=by, reason=reason)

    def close(self) -> None:
        if self._math_verify:
            self._math_verify.close()

    def _outcome(self, sample: Sample, trace: Trace) -> Outcome:
        answer, problem = trace.found_answer, sample.problem or ""
        if answer and answer.doubted:
            return "ungraded"
        expected = (sample.expected or "").strip()
        accepted = read_key(expected, problem).accepted or (expected,)
        if any(_is_all_it_says(trace, one) for one in accepted):
            return "correct"
        if answer is None:
            return "no_answer" if _stops_short(trace) else "ungraded"
        if not expected:
            return "ungraded"
        result = any_of(self._check(trace, answer, one, problem) for one in accepted)
        if result is None or _is_contested(answer, result, expected, problem):
            return "ungraded"
        return "correct" if result else "incorrect"

    def _check(self, trace: Trace, answer: Answer, expected: str, problem: str) -> bool | None:
        is_multiple = MULTIPLE.match(answer.unit)
        result = compare(answer.meaning + f" {answer.unit}" * bool(is_multiple), expected, problem)
        if result is None and self._math_verify and not is_multiple:
            result = _ask(self._math_verify, answer.meaning, expected, problem)
        return _second_look(trace, answer, expected, problem) if result is False else result


def _is_contested(answer: Answer, result: bool, expected: str, problem: str) -> bool:
    """Whether another answer that the response commits to would get another verdict."""
    for rival in dict.fromkeys(answer.rivals):
        other = compare(rival, expected, problem)
        # "The answer is an integer" describes the answer, and does not give another.
        is_remark = is_used(answer.text, rival) or (
            _DESCRIBES.match(rival) and not _DESCRIBES.match(answer.text)
        )
        if other is (not result) or (other is None and not is_remark):
            return True
    return False


def _is_all_it_says(trace: Trace, expected: str) -> bool:
    """The expected text itself is correct, even where no answer can be drawn from it."""
    if trace.truncated or not expected or not trace.blocks or trace.blocks[-1].part != "response":
        return False
    start, end = trace.answer_block or trace.blocks[-1].body
    if (answer := trace.found_answer) and (answer.rivals or answer.span.start > end):
        return False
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


def _is_left_standing(number: str, trace: Trace, answer: Answer, problem: str) -> bool:
    """Whether a sentence of the response arrives at this number, and nothing uses or rejects it.

    That may be the model's answer, and the other an aside or the answer to another problem.
    """
    text = without_confidence(trace.text)
    if not _NUMBER.fullmatch(number) or number not in text or number in numerals(problem):
        return False
    response = next(block.body for block in trace.blocks if block.part == "response")
    # An answer block outranks all that leads up to it.
    start = trace.answer_block.end if trace.answer_block else response.start
    found = [one for one in _NUMBER.finditer(text, start) if one[0] == number]
    claim = _ENDS_A_CLAIM.match(text, found[-1].end()) if found else None
    if claim is None:
        return False
    said = Span(found[-1].start(), claim.end())
    if said.start > answer.span.end:
        return not (
            CORRECTS.search(claim[0]) or SUPPOSITION.search(text, answer.span.end, said.start)
        )
    # An answer that comes straight after it is meant to replace it.
    says_more = _SAYS_MORE.search(text, said.end, answer.span.start)
    return bool(says_more) and not replaces(text, said, answer.span)


def _second_look(trace: Trace, answer: Answer, written: str, problem: str) -> bool | None:
    """Before calling an answer incorrect, read what surrounds it."""
    if trace.truncated and trace.answer_block and not trace.text[trace.answer_block.end :].strip():
        return None  # The limit may have cut the answer itself.
    if answer.partial:
        return None
    is_continued = answer.rivals or _NEXT_CHOICE.match(trace.text, answer.span.end)
    if is_continued and read_key(written, problem).letters:
        return None  # Several choices may be given one at a time.
    if answer.text.endswith("!") and compare(answer.text.rstrip("!"), written, problem):
        return None  # The "!" may be a factorial or an exclamation.
    if is_unit(answer.unit.lstrip("\\")):
        return compare(f"{answer.text} {answer.unit}", written, problem)
    expected = read_expected(written, problem)
    if _is_left_standing(expected.text, trace, answer, problem):
        return None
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
