"""Finds the answer that a response gives, in the model's own characters."""

import re
from typing import NamedTuple

from gallery.model import Span
from gallery.parse.answer.boxed import boxed_span, is_part_of_formula, last_box
from gallery.parse.answer.implied import implied_answer
from gallery.parse.answer.labelled import unescaped, without_confidence
from gallery.parse.answer.sentences import DIGIT, DOUBT, LETTER_OR_DIGIT, TAKES_IT_BACK, WORD
from gallery.parse.answer.stated import last_statement

# Patterns see only this many characters at a response's end and start, which bounds their cost.
_TAIL = 1500
_HEAD = 300
_SHORTEST_ECHO = 20

# A base model that is not stopped goes on to invent a question of its own.
_NEXT_QUESTION = re.compile(r"\n(?:Question|Problem|Q|User|Human):")
# These end reasoning that is shown as part of the response. An answer before one is a draft.
_END_OF_DRAFT = re.compile(
    r"</(?:scratch_?pad|reason|analysis|reflection|\w{1,12}_(?:think|thinking|thought))>"
    r"|<end_working_out>|<unused95>|<\|content\|>|\.\.\.done thinking\."
    r"|\[BEGIN FINAL RESPONSE\]|## Final Response\n"
)
_DENIED = re.compile(r"(?:\bnot|n't|\bwhether) (?:\$|\\\( ?)?$")
_CALLED_WRONG = re.compile(
    r"(?:\$| ?\\\))?,? (?:which )?is (?:wrong|incorrect|not (?:right|correct))"
)
_UNIT_AFTER_BOX = re.compile(r"(?:[\s$]|\\[)\], ]|\\text\{){0,6}(\\?%|[a-z]{3,12})")


class Answer(NamedTuple):
    text: str
    span: Span
    declared: bool
    """It was boxed, tagged or called the answer, and is not merely the last thing said."""
    unit: str = ""
    """The word or sign that follows a box."""
    partial: bool = False
    """The box holds only a part of its formula."""
    escaped: bool = False
    """It stands between the quotes of a JSON string."""

    @property
    def meaning(self) -> str:
        return unescaped(self.text) if self.escaped else self.text

    def moved(self, by: int) -> "Answer":
        return Answer(self.text, Span(self.span.start + by, self.span.end + by), *self[2:])


def without_echo(response: str, problem: str | None) -> str:
    """Some tools return the prompt with the completion, and its worked examples are no answer."""
    prompt = (problem or "").strip()
    return response.removeprefix(prompt) if len(prompt) >= _SHORTEST_ECHO else response


def find_answer(response: str, *, tagged: bool = False, cut_off: bool = False) -> Answer | None:
    """`response` is what follows the reasoning or, if `tagged`, the inside of an answer block."""
    response = without_confidence(response)
    if tagged:
        if not response or ends_in_blank_box(response):
            return None
        return _declared(response, cut_off=False) or Answer(response, Span(0, len(response)), True)
    answer = _untagged(response, cut_off)
    if answer is None or not _END_OF_DRAFT.search(response, answer.span.end):
        return answer
    rest = _END_OF_DRAFT.split(response)[-1]
    if not rest.strip():
        return answer
    final = _untagged(rest.removesuffix("[END FINAL RESPONSE]"), cut_off)
    return final and final.moved(len(response) - len(rest))


def _untagged(response: str, cut_off: bool) -> Answer | None:
    question = _NEXT_QUESTION.search(response)
    if question and (answer := _declared(response[: question.start()], cut_off=False)):
        return answer
    if answer := _declared(response, cut_off):
        # After a result and a new question, a statement may answer only that question.
        is_doubtful = question and DIGIT.search(response, 0, question.start())
        return answer._replace(declared=False) if is_doubtful else answer
    if cut_off or ends_in_blank_box(response):
        return None
    implied = implied_answer(response)
    return Answer(response[slice(*implied)], implied, False) if implied else None


def ends_in_blank_box(text: str) -> bool:
    """Whether nothing is said after a box that is empty or never closes."""
    box = last_box(text, len(text))
    return box is not None and not box.inside and not LETTER_OR_DIGIT.search(text, box.end)


def _declared(text: str, cut_off: bool) -> Answer | None:
    box = last_box(text, len(text))
    if box and not box.inside:
        after = _stated(text, box.end, cut_off)
        if after or not LETTER_OR_DIGIT.search(text, box.end):
            return after
        box = last_box(text, box.start)
    if box is None or not box.inside:
        return _stated(text, 0, cut_off)
    rest = text[box.end :]
    revised = _stated(text, box.end, cut_off)
    if revised and not WORD.search(revised.text) and box.inside not in revised.text:
        return revised
    if _DENIED.search(text, max(0, box.start - 12), box.start) or _CALLED_WRONG.match(rest):
        return revised
    if cut_off and DOUBT.search(rest[:_TAIL]):
        return None
    if not revised and TAKES_IT_BACK.search(rest[:_TAIL]):
        return None
    unit = _UNIT_AFTER_BOX.match(rest)
    partial = is_part_of_formula(text, box)
    span = boxed_span(text, box)
    return Answer(text[slice(*span)], span, True, unit[1] if unit else "", partial)


def _stated(text: str, start: int, cut_off: bool) -> Answer | None:
    """What the text from `start` last calls the answer near its end, or else in its first line."""
    if not LETTER_OR_DIGIT.search(text, start):
        return None
    at = max(start, len(text) - _TAIL)
    found = last_statement(text[at:], cut_off)
    if found is None and at > start:
        line, newline, _ = text[start : start + _HEAD].lstrip().partition("\n")
        at, found = text.index(line, start), last_statement(line, cut_off=not newline)
        if found and (len(WORD.findall(line[slice(*found)])) >= 4 or DOUBT.search(text, start)):
            return None
    if found is None or found.start == found.end:
        return None
    span = Span(at + found.start, at + found.end)
    escaped = text.endswith(('": "', '":"', '" : "'), 0, span.start)
    return Answer(text[slice(*span)], span, True, escaped=escaped)
