"""Finds the answer that a response gives, in the model's own characters."""

import re
from typing import NamedTuple

from gallery.model.samples import Span
from gallery.parse.stated import (
    CORRECTS,
    DECLINES,
    DIGIT,
    DOUBT,
    GRID,
    HESITATES,
    ITEM,
    LETTER_OR_DIGIT,
    RULE,
    TAKES_IT_BACK,
    WALK,
    WORD,
    WRONG,
    boxed_span,
    commitments,
    is_part_of_formula,
    labelled_value,
    last_box,
    last_statement,
    split_sentences,
    trimmed,
    unescaped,
    without_confidence,
)
from gallery.scan import span_of

# Finds the result in a response that never says which part is its answer.

CONCLUSION = re.compile(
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
_OPTION = re.compile(r"[\s*]{0,9}(?:Option )?\(?[A-J](?:[.):]|$)")
_BOLD_OPENING = re.compile(r"\s{0,9}(?!To |We |Let)[^*\n.]{1,150} \*\*[^*\n]{1,60}\*\*\.(?!\d)")
_OPENING_CHOICE = re.compile(
    r"\s{0,9}\*{0,2}\(?(?!I\s)([A-J])(?:(?:[.)]|,(?= because))\**(?: [^\n]{1,150})?|\**) *(?:\n|\Z)"
)
_LABEL = re.compile(r"(?<![\w'°])([A-J])(?:[.):]|\W* is (?:the )?(?:correct|right|best))")
_REJECTS = re.compile(r"\b(?:not|wrong|incorrect|false)\b", re.I)
_ENDS_IN_DISPLAY = re.compile(r"(\$\$|\\\])\s*(?:[a-z]+ ?){0,2}\.?$")
_CLOSING_TAG = re.compile(r"<(solution|output|result)>\s*+(.{1,200}?)\s*</\1>\Z", re.I)
_OPENS_A_VALUE = re.compile(r"\[\s*+[^{]|[('\"]|-?\d(?![.)] )|assert .*\Z")
# Patterns see only this many characters at a response's end and start, which bounds their cost.
_TAIL = 1500
_HEAD = 300


def implied_answer(response: str) -> Span | None:
    """The closing result, or if nothing concludes, an opening choice or bold-ended sentence."""
    tail = _before_check(response[-_TAIL:])
    closing = _closing_result(tail, whole=len(response) <= _HEAD)
    if not (closing and CONCLUSION.match(closing)):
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
    return tail if any(map(CONCLUSION.match, split_sentences(last))) else before


def _opening_choice(response: str) -> str | None:
    """A first line such as "C. Paris", unless the response goes through the options."""
    choice = _OPENING_CHOICE.match(response)
    if not choice or len(response) > _TAIL or _REJECTS.search(choice[0]) or WALK.match(response):
        return None
    second_thought = CORRECTS if BARE.match(response) else DOUBT
    if set(_LABEL.findall(response)) - {choice[1]} or second_thought.search(response):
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
        if sentence.endswith(("?", "？", ":")):
            return None
        if _reads_as_result(sentence):
            return trimmed(sentence)
        if HESITATES.search(sentence, 0, 20):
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
    return bool(_ASIDE.match(line)) and not CONCLUSION.match(split_sentences(line)[-1])


def _ends_in_list(lines: list[str]) -> bool:
    if len(lines) == 1:
        return False
    if CONCLUSION.match(split_sentences(lines[-1])[-1]):
        return False
    return bool(ITEM.match(lines[-1])) or sum(bool(_OPTION.match(line)) for line in lines) > 1


def _reads_as_result(sentence: str) -> bool:
    if "**" in sentence or DIGIT.search(sentence) or CONCLUSION.match(sentence):
        return True
    return " " not in sentence and bool(LETTER_OR_DIGIT.search(sentence))


_SHORTEST_ECHO = 20
_MOST_BLOCKS = 20

# A first line that is only a choice, a number or a truth value, or a number that ends a sentence.
BARE = re.compile(
    r"[\s*($【选]{0,9}(?!1[.)]\s)([A-JＡ-Ｊ]|-?\d[\d.,/]*(?<![.,])|(?i:true|false|yes|no))"
    r"(?:[*).$%】。]{0,4}[ \r]*(?:\n|\Z)|(?<=\d)\. (?=[A-Z]))"
)
_BLOCK = re.compile(r"<answer>\s*+((?:(?!</?answer>).){1,2000}?)\s*</answer>", re.I | re.S)
_FINAL = re.compile(r"\b(?:final|endgültig)|最终|最終", re.I)
_TENTATIVE = re.compile(r"\b(?:at first|initial|I thought|guess|might|maybe|perhaps)", re.I)
SETS_A_TASK = re.compile(
    r"[?？؟]|\n\(?A[.)．].*\n\(?B[.)．]"
    r"|(?:Find|Compute|Calculate|Determine|Evaluate|Simplify|Solve|Express|Round)\b"
    r"|, (?:find|compute|calculate|determine)\b"
)
_CONDITION = re.compile(
    r"\b(?:if|unless|assuming|suppos\w+|in case|otherwise|alternatively|wenn|falls|si|если"
    r"|(?:under|on|in) (?:the other|another) (?:reading|interpretation|case))\b|如果",
    re.I,
)
_AFTERTHOUGHT = re.compile(
    rf"[\s(]*(?:(?:but|however|what),? )?"
    rf"(?:{_CONDITION.pattern}|should |(?:had|with(?:out)?) .* would )",
    re.I,
)
# A sentence that opens with "Then" completes the one before it.
_SENTENCE_BREAK = re.compile(r"\n|(?<=[.!?]) (?!Then\b)|(?<=。)")
_NEXT_OPTION = re.compile(r"^\W{0,4}([A-J])[.):]", re.M)
# Straight after an answer, these withdraw it, whether its own speaker says them or the next.
_NEXT_WORDS = r"(?:</answer>)?\W{0,9}(?P<label>(?<=\W)[\w ]{1,20}\W{0,2}[:：]\W{0,3})??"
_DISOWNS = re.compile(
    rf"{_NEXT_WORDS}(?:(?:no|nein|non|нет|いや)[,，、]|not quite|(?:\w{{2,10}}[,，]? ?){{0,2}}?"
    rf"(?:{WRONG}|I (?:disagree|(?:can(?:not|['’]t)|won['’]t) (?:confirm|verify) (?:th\w+|it)[.,])"
    r"|which I could(?: not|n['’]t)|das ist falsch|c['’]est faux|es incorrecto|это неверно"
    r"|不对|我?算?错了))",
    re.I,
)
_OBJECTS = re.compile(rf"{_NEXT_WORDS}(?:but|however)\b(?!,? (?:if|note)\b)", re.I)
_AFFIRMS = re.compile(r"(?<=\.) (?:Yes|Correct|Right|Good)\W*\Z")
_DENIES = re.compile(r"(?:no|false|invalid|incorrect|wrong)\b", re.I)
_DRAFT = r"scratch_?pad|reason|[Aa]nalysis|reflection|\w{1,12}_(?:think|thinking|thought)"
_DRAFT_TAG = re.compile(rf"(?<!`)<({_DRAFT})>(?!.*</\1>)", re.S)
# These end reasoning that is shown as part of the response. An answer before one is a draft.
_END_OF_DRAFT = re.compile(
    rf"</(?:{_DRAFT})>"
    r"|<end_working_out>|<unused95>|<\|content\|>|\.\.\.done thinking\."
    r"|\[BEGIN FINAL RESPONSE\]|## Final Response\n|Here['’]s my response:"
)
_DENIED = re.compile(r"(?:\bnot|n't|\bwhether) (?:\$|\\\( ?)?$")
_CALLED_WRONG = re.compile(
    r"(?:\$| ?\\\))?,? (?:which )?is (?:wrong|incorrect|not (?:right|correct))"
)
_UNIT_AFTER_BOX = re.compile(r"(?:[\s$]|\\[)\], ]|\\text\{){0,6}(\\?%|times [a-z]+|[a-z]{3,12})")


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
    rivals: tuple[str, ...] = ()
    """Other answers that the response commits to, without saying which one stands."""
    doubted: bool = False
    """It may have been taken back, or may answer another question."""

    @property
    def meaning(self) -> str:
        return unescaped(self.text) if self.escaped else self.text

    def against(self, *rivals: str) -> "Answer":
        return self._replace(rivals=(*self.rivals, *rivals)) if rivals else self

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
    rest = _END_OF_DRAFT.split(response)[-1]
    rest = rest if rest.strip() else response
    answer = _untagged(rest.removesuffix("[END FINAL RESPONSE]").removesuffix("</answer>"), cut_off)
    if answer is None or _is_declined(rest, answer):
        return None
    is_draft = _DRAFT_TAG.search(rest, 0, answer.span.start)
    answer = _in_hindsight(answer._replace(doubted=bool(is_draft)), rest[answer.span.end :])
    return with_rivals(rest, answer).moved(len(response) - len(rest))


def after_block(text: str, answer: Answer, end: int) -> Answer:
    """The answer of the block that ends at `end`, in the light of all that follows it."""
    rest = text[end:]
    if len(rest) <= len("</answer>"):
        return answer
    blocks = [
        found.moved(end + block.start(1))
        for block in list(_BLOCK.finditer(rest))[-_MOST_BLOCKS:]
        if (found := find_answer(block[1], tagged=True))
    ]
    if blocks and replaces(text, [answer, *blocks][-2].span, blocks[-1].span):
        return after_block(text, blocks[-1], blocks[-1].span.end)
    rivals = [one.text for one in blocks] + [rest[slice(*span)] for span in commitments(rest)]
    return _in_hindsight(answer.against(*rivals), rest)


def opening_answer(text: str) -> Span | None:
    """A first line that is a number or a choice, and does not start a walk through the options."""
    if WALK.match(text):
        return None
    if bare := BARE.match(text):
        return Span(*bare.span(1))
    choice = _OPENING_CHOICE.match(text)
    if choice is None or _REJECTS.search(choice[0]):
        return None
    following = _NEXT_OPTION.search(text, choice.end())
    return None if following and following[1] != "A" else Span(*choice.span(1))


def _in_hindsight(answer: Answer, following: str) -> Answer:
    """An answer that is taken back is in doubt. So is one questioned, until a result follows."""
    # After a denial, "that is wrong" agrees with it, and after a choice it may judge another.
    disowns = None if _DENIES.match(answer.text) else _DISOWNS.match(following)
    is_of_an_option = disowns and disowns["label"] and _OPTION.match(answer.text)
    if TAKES_IT_BACK.search(following) or (disowns and not is_of_an_option):
        return answer._replace(doubted=True)
    hesitation = HESITATES.search(following)
    if not (turn := hesitation or _OBJECTS.match(following)):
        return answer
    result = _closing_result(_AFFIRMS.sub("", following[turn.start() :][-_TAIL:]), whole=False)
    if result and (hesitation or DIGIT.search(result)):
        return answer.against(result)
    return answer._replace(doubted=True) if hesitation else answer


def _is_declined(text: str, answer: Answer) -> bool:
    """As in "I can't confirm that it is 72"."""
    number = None if answer.declared else DIGIT.search(text, *answer.span)
    at = number.start() if number else answer.span.start
    return bool(DECLINES.search(text, max(0, at - 100), at))


def with_rivals(text: str, answer: Answer, start: int = 0) -> Answer:
    """Add what the text from `start` commits to before this answer, and never replaces."""
    at = answer.span.start
    before = _END_OF_DRAFT.split(text[start:at])[-1]
    text, own = text[at - len(before) :], answer.moved(len(before) - at).span
    spans = [opening_answer(text), *commitments(text)]
    # An afterthought on a condition does not replace the result that was reached without it.
    lead_up = _lead_up(text, own.start)
    if _AFTERTHOUGHT.match(lead_up + answer.text):
        spans.append(implied_answer(before.removesuffix(lead_up)))
    rivals = [
        text[slice(*span)]
        for span in spans
        if span and span.end <= own.start and not replaces(text, span, own)
    ]
    return answer.against(*rivals)


def _lead_up(text: str, at: int) -> str:
    """The sentence so far."""
    return _SENTENCE_BREAK.split(text[max(0, at - 150) : at])[-1]


def replaces(text: str, first: Span, second: Span) -> bool:
    """Whether the text itself says that the second answer stands, and not the first."""
    gap = text[first.end : second.start]
    if _CONDITION.search(_lead_up(gap, len(gap))):
        return False
    # A question in between may be a new problem, and whatever follows it is then about that.
    if question := SETS_A_TASK.search(gap):
        *before, asked = _SENTENCE_BREAK.split(gap[: question.start()])
        return bool(any(map(_corrects, before)) or CORRECTS.match(asked))
    first_said = text[max(0, first.start - 40) : first.end]
    # The first value was a step if no working follows it, or if the working uses it.
    is_step = not DIGIT.search(gap) or is_used(text[slice(*first)], gap[:_HEAD])
    is_final = is_step and _FINAL.search(gap[-150:]) and not _FINAL.search(first_said)
    is_corrected = _corrects(gap if is_step else gap[:_HEAD])
    return bool(is_final or is_corrected or _TENTATIVE.search(first_said))


def _corrects(text: str) -> bool:
    """A fault that is only supposed, as in "even if it is wrong", corrects nothing."""
    cues = CORRECTS.finditer(text)
    return any(not _CONDITION.search(_lead_up(text, cue.start())) for cue in cues)


def is_used(value: str, working: str) -> bool:
    return re.search(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)", working) is not None


def _untagged(response: str, cut_off: bool) -> Answer | None:
    if answer := _declared(response, cut_off):
        return answer
    if cut_off:
        # A first line that is nothing but an answer was complete before the limit came.
        span = opening_answer(response) if "\n" in response.lstrip() else None
        is_kept = span and not HESITATES.search(response)
        return Answer(response[slice(*span)], span, False) if span and is_kept else None
    if ends_in_blank_box(response):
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
