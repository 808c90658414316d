"""Finds the answer that a response gives, in the model's own characters."""

import re
from typing import NamedTuple

from gallery.model.samples import Span
from gallery.parse.spans import span_of
from gallery.parse.stated import (
    DIGIT,
    DOUBT,
    GRID,
    ITEM,
    LETTER_OR_DIGIT,
    RULE,
    TAKES_IT_BACK,
    WORD,
    boxed_span,
    is_part_of_formula,
    labelled_value,
    last_box,
    last_statement,
    split_sentences,
    trimmed,
    unescaped,
    without_confidence,
)

# Finds the result in a response that never says which part is its answer.

_CONCLUSION = re.compile(
    r"[\W_]*(?:(?:so|thus|hence|therefore|consequently|finally|in (?:total|conclusion|summary)"
    r"|conclusion|daher|somit|donc)\b|因此|所以)",
    re.I,
)
_ASIDE = re.compile(
    r"[\W_]*(?:note\b|confidence:|check|verif|let me know|i hope|hope th|feel free"
    r"|would you|if you|do you"
    r"|I(?: am|'m) [\w% ]{0,12}(?:confident|sure|certain)\b[^:]{0,20}$"
    r"|(?:we|you|one) can (?:check|verify)|this (?:matches|confirms|checks|agrees|is consistent))",
    re.I,
)
_CHECK = re.compile(r"[\W_]{0,9}(?:to|let'?s|let me) (?:double[- ])?(?:check|verify)\b", re.I)
_OPTION = re.compile(r"[\s*]{0,9}(?:Option )?\(?[A-J][.):]")
_BOLD_OPENING = re.compile(r"\s{0,9}(?!To |We |Let)[^*\n.]{1,150} \*\*[^*\n]{1,60}\*\*\.(?!\d)")
_OPENING_CHOICE = re.compile(
    r"\s{0,9}\*{0,2}\(?(?!I\s)([A-J])(?:[.)]\**(?: [^\n]{1,150})?|\**) *(?:\n|\Z)"
)
_LABEL = re.compile(r"(?<![\w'°])([A-J])(?:[.):]|\W* is (?:the )?(?:correct|right|best))")
_SECOND_THOUGHT = re.compile(r"(?:But |No, )?(?:wait|actually|hmm|oops)", re.I)
_REJECTS = re.compile(r"\b(?:not|wrong|incorrect|false)\b", re.I)
_ENDS_IN_DISPLAY = re.compile(r"(\$\$|\\\])\s*(?:[a-z]+ ?){0,2}\.?$")
_CLOSING_TAG = re.compile(r"<(solution|output|result)>\s*+(.{1,200}?)\s*</\1>\Z", re.I)
_OPENS_A_VALUE = re.compile(r"\[\s*+[^{]|[('\"]|-?\d(?![.)] )|assert .*\Z")
_TAIL = 1500
_SHORT = 300


def implied_answer(response: str) -> Span | None:
    """The closing result, or if nothing concludes, an opening choice or bold-ended sentence."""
    tail = _before_check(response[-_TAIL:])
    closing = _closing_result(tail, whole=len(response) <= _SHORT)
    if not (closing and _CONCLUSION.match(closing)):
        bold = _BOLD_OPENING.match(response)
        if opening := bold[0].strip() if bold else _opening_choice(response):
            return span_of(opening, response)
    if not closing:
        return None
    return span_of(closing, response, max(len(response) - _TAIL, 0) + tail.rindex(closing))


def _before_check(tail: str) -> str:
    """Drop a last paragraph that only checks the result, since its numbers are not the answer."""
    before, gap, last = tail.rstrip().rpartition("\n\n")
    if not gap or not _CHECK.match(last) or DOUBT.search(last):
        return tail
    return tail if any(map(_CONCLUSION.match, split_sentences(last))) else before


def _opening_choice(response: str) -> str | None:
    """A first line such as "C. Paris", unless the response goes through the options."""
    choice = _OPENING_CHOICE.match(response)
    if choice is None or len(response) > _TAIL or _REJECTS.search(choice[0]):
        return None
    if set(_LABEL.findall(response)) - {choice[1]} or DOUBT.search(response):
        return None
    return trimmed(choice[0].strip())


def _closing_result(tail: str, whole: bool) -> str | None:
    """The last sentence that reads as a result. `whole` means that `tail` is all there is."""
    tail = tail.rstrip()
    if display := _ENDS_IN_DISPLAY.search(tail[-40:]):
        end = len(tail) - len(display[0])
        start = tail.rfind(display[1].replace("]", "["), 0, end)
        if start >= 0:
            return tail[start:]
    if tail.endswith("```"):
        return _fenced_value(tail)
    if tail.endswith(">") and (tag := _CLOSING_TAG.search(tail)):
        return trimmed(tag[2])
    if tail[-1:].isdigit() and (grids := GRID.findall(tail)) and tail.endswith(grids[-1]):
        return str(grids[-1]).strip()
    return _closing_sentence(tail, whole)


def _fenced_value(tail: str) -> str | None:
    """A closing block of code is an answer only if it holds a value, and no program."""
    _, fence, block = tail.removesuffix("```").rpartition("```")
    inside = block.partition("\n")[2].strip()
    return inside if fence and _OPENS_A_VALUE.match(inside) else None


def _closing_sentence(tail: str, whole: bool) -> str | None:
    lines = [line for line in tail.rsplit("\n", 8)[-8:] if not RULE.fullmatch(line)]
    while len(lines) > 1 and _is_aside(lines[-1]):
        lines.pop()
    if not lines or _ends_in_list(lines) or len(lines[-1]) == _TAIL:
        return None
    if value := _value_of_last_line(lines):
        return value
    sentences = [one for one in split_sentences(lines[-1]) if one and not _ASIDE.match(one)]
    for sentence in reversed(sentences):
        if sentence.endswith(("?", ":")):
            return None
        if _reads_as_result(sentence):
            return trimmed(sentence)
        if _SECOND_THOUGHT.match(sentence):
            return None
    return trimmed(lines[0].strip()) if whole and sentences and len(lines) == 1 else None


def _value_of_last_line(lines: list[str]) -> str | None:
    """The name in "Winner: Bo", unless the line before has a label too and they form a list."""
    span = labelled_value(lines[-1], any_label=True)
    if span is None or (len(lines) > 1 and labelled_value(lines[-2], any_label=True)):
        return None
    value = trimmed(lines[-1][slice(*span)])
    return value if value.isalpha() and not _ASIDE.match(lines[-1]) else None


def _is_aside(line: str) -> bool:
    return bool(_ASIDE.match(line)) and not _CONCLUSION.match(split_sentences(line)[-1])


def _ends_in_list(lines: list[str]) -> bool:
    if len(lines) == 1:
        return False
    if _CONCLUSION.match(split_sentences(lines[-1])[-1]):
        return False
    return bool(ITEM.match(lines[-1])) or sum(bool(_OPTION.match(line)) for line in lines) > 1


def _reads_as_result(sentence: str) -> bool:
    if "**" in sentence or DIGIT.search(sentence) or _CONCLUSION.match(sentence):
        return True
    return " " not in sentence and bool(LETTER_OR_DIGIT.search(sentence))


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
