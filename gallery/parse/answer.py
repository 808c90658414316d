"""Finds the answer that a response gives, in the model's own characters."""

import re
from typing import NamedTuple

from gallery.parse.boxes import boxed_answer, last_box

# Patterns see only this much of a response's end and start, which bounds their cost.
_TAIL = 1500
_HEAD = 300

_ANSWER_WORD = re.compile(
    r"answer|antwort|réponse|respuesta|resposta|risposta|ответ|jibu|答案|答え|答(?=[:：])|정답|####"
    r"|correct (?:choice|option)|final (?:result|value)"
)
_LABEL_END = re.compile(r"s?(?: finale?)?[*_} ]{0,4}[:：](?:\*\*(?=\s)|\s?\})?")
_HEADING_END = re.compile(r"[*_ ]{0,4}\r?\n")
_HEADING_START = re.compile(r"[\W\d_]*(?:final |the )?", re.I)
_VERB = re.compile(
    r"(?:s?(?: to (?:the|this|your) \w+)?[*_ ]{1,3}"
    r"(?:is|are|(?:would|should|must|will) be|ist|lautet|est|es|é|è|ni|=)(?!\w)|[是为為は은])"
    r"(?:,? (?:therefore|thus|then|indeed),?)?(?:\*\*(?=[\s:]))? ?[:：]?(?:\*\*(?=\s))?",
    re.I,
)
_GSM_VALUE = re.compile(r" ?(?=[-$]{0,2}\d[\d,./]*[ \t\r]*(?:\n|$))")
_NOT_ASSERTED = re.compile(
    r"\b(?:if|whether|suppose|assume|maybe|perhaps|wrong|incorrect|tempting|naive|common|not"
    r"|check|verify|ensure|why|your)\b[^.,:;!?\n]*$",
    re.I,
)
_ABOUT_THE_ANSWER = re.compile(
    r"(?:indeed |also )?(?:in?correct|correct|right|wrong|consistent|reasonable|valid|unique|based"
    r"|verified|confirmed|already|in |the same|expected|required|given|supposed)",
    re.I,
)
_FENCED = re.compile(r'("""|```)(?:[a-z]+\n)?(.*?)(?:\1|\Z)', re.S)
_DISPLAY = re.compile(r"\$\$.+?\$\$|\\\[.+?\\\]", re.S)
_RULE = re.compile(r"[\s\-─━—=_*#`\"]*")
_ITEM = re.compile(r"\s*(?:[-*•|]|\d+[.)])\s")
_LEADS_ON = re.compile(r"(?:[:：=]|\b(?:is|are|be))[*\s]{0,9}$")
_SENTENCE_END = re.compile(
    r"(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bvs)(?<!\bi\.e)(?<!\be\.g)"
    r"(?:[.?]|(?<![\d)])!)\*{0,2}(?=\s+[*(]{0,3}[A-ZÄÖÜ])|。"
)
_CONCLUSION = re.compile(
    r"[\W_]*(?:(?:so|thus|hence|therefore|consequently|finally|in (?:total|conclusion|summary)"
    r"|conclusion|daher|somit|donc)\b|因此|所以)",
    re.I,
)
_ASIDE = re.compile(
    r"[\W_]*(?:note\b|check|verif|let me know|i hope|hope th|feel free|would you|if you|do you"
    r"|(?:we|you|one) can (?:check|verify)|this (?:matches|confirms|checks|agrees|is consistent))",
    re.I,
)
_DOUBT = re.compile(
    r"\b(?:wait|but|however|hmm+|actually|alternatively|let me|let's|re-?check|hold on)\b", re.I
)
# A base model that is not stopped goes on to invent a question of its own.
_NEXT_QUESTION = re.compile(r"\n(?:Question|Problem|Q|User|Human):")
_WORD = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{3}")
_DIGIT = re.compile(r"[\d½¼¾π]")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_UNIT_AFTER_BOX = re.compile(r"(?:[\s$]|\\[)\], ]|\\text\{){0,6}(\\?%|[a-z]{3,12})")


class Answer(NamedTuple):
    text: str
    declared: bool
    """It was boxed, tagged or called the answer, and is not merely the last thing said."""
    unit: str = ""
    """The word or sign that follows a box."""


def extract_answer(response: str, tagged: str | None, *, cut_off: bool) -> str | None:
    """`response` is the text after the reasoning; `tagged` is inside its first `<answer>` block."""
    answer = find_answer(response, tagged, cut_off=cut_off)
    return answer.text if answer else None


def find_answer(response: str, tagged: str | None, *, cut_off: bool) -> Answer | None:
    if tagged is not None:
        text = tagged.strip()
        if not text or ends_in_blank_box(text):
            return None
        return _declared(text, cut_off=False) or Answer(text, True)
    question = _NEXT_QUESTION.search(response)
    if question and (answer := _declared(response[: question.start()], cut_off=False)):
        return answer
    if answer := _declared(response, cut_off):
        return answer
    if cut_off or ends_in_blank_box(response):
        return None
    closing = _closing_statement(response[-_TAIL:], whole=len(response) <= _HEAD)
    return Answer(closing, False) if closing else None


def ends_in_blank_box(text: str) -> bool:
    """Whether nothing is said after a box that is empty or never closes."""
    box = last_box(text, len(text))
    return box is not None and not box.inside and not _LETTER_OR_DIGIT.search(text, box.end)


def _declared(text: str, cut_off: bool) -> Answer | None:
    box = last_box(text, len(text))
    if box and not box.inside:
        after = _stated(text[box.end :], cut_off)
        if after or not _LETTER_OR_DIGIT.search(text, box.end):
            return after
        box = last_box(text, box.start)
    if box is None or not box.inside:
        return _stated(text, cut_off)
    rest = text[box.end :]
    revised = _stated(rest, cut_off)
    if revised and not _WORD.search(revised.text) and box.inside not in revised.text:
        return revised
    if cut_off and _DOUBT.search(rest[:_TAIL]):
        return None
    unit = _UNIT_AFTER_BOX.match(rest)
    return Answer(boxed_answer(text, box), True, unit[1] if unit else "")


def _stated(text: str, cut_off: bool) -> Answer | None:
    """What was last called the answer near the end, or else in the opening line."""
    found = _last_statement(text[-_TAIL:], cut_off)
    if found is None and len(text) > _TAIL and not _DOUBT.search(text):
        line, newline, _ = text[:_HEAD].lstrip().partition("\n")
        found = _last_statement(line, cut_off=not newline)
    return Answer(found, True) if found else None


def _last_statement(text: str, cut_off: bool) -> str | None:
    # "İ" is the one letter whose lower case is longer, which would shift every position.
    mentions = list(_ANSWER_WORD.finditer(text.replace("İ", "I").lower()))
    for mention in reversed(mentions[-8:]):
        value = _value_after(text, mention)
        if not value or not _LETTER_OR_DIGIT.search(value):
            continue
        rest = text[text.find(value, mention.end()) + len(value) :]
        if cut_off and (_DOUBT.search(rest) or not ("\n" in rest or rest.startswith(". "))):
            return None
        return _trimmed(value)
    return None


def _value_after(text: str, mention: re.Match[str]) -> str | None:
    start, end = mention.span()
    if mention[0] == "####":
        mark = _GSM_VALUE.match(text, end)
        return _passage(text[mark.end() :]) if mark else None
    before = text[max(0, start - 80) : start].rpartition("\n")[2]
    if _NOT_ASSERTED.search(before):
        return None
    if label := _LABEL_END.match(text, end):
        return _passage(text[label.end() :])
    if _HEADING_START.fullmatch(before) and (heading := _HEADING_END.match(text, end)):
        return _passage(text[heading.end() :])
    if verb := _VERB.match(text, end):
        value = _sentences(_passage(text[verb.end() :]))[0]
        return None if _ABOUT_THE_ANSWER.match(value) else value
    return None


def _passage(text: str) -> str:
    """The quoted block, formula, list or line that `text` opens with, and what that leads on to."""
    text = text.lstrip()
    if fenced := _FENCED.match(text):
        return fenced[2].strip()
    start = end = 0
    while end < len(text):
        display = _DISPLAY.match(text, end)
        line_end = text.find("\n", display.end() if display else end)
        line_end = len(text) if line_end < 0 else line_end
        line = text[end:line_end]
        if _RULE.fullmatch(line):
            start = line_end + 1 if start == end else start
        elif not (_LEADS_ON.search(line) or (_ITEM.match(line) and _ITEM.match(text, line_end))):
            return text[start:line_end].strip()
        end = line_end + 1
    return text[start:].strip()


def _closing_statement(tail: str, whole: bool) -> str | None:
    """The last sentence that reads as a result. `whole` means that `tail` is all there is."""
    tail = tail.rstrip()
    for opener, closer in (("$$", "$$"), ("\\[", "\\]")):
        if tail.endswith(closer) and (start := tail.rfind(opener, 0, -2)) >= 0:
            return tail[start:]
    if tail.endswith("```"):
        return None
    lines = [line for line in tail.rsplit("\n", 8)[-8:] if not _RULE.fullmatch(line)]
    while len(lines) > 1 and _ASIDE.match(lines[-1]):
        lines.pop()
    if not lines or (len(lines) > 1 and _ITEM.match(lines[-1])) or len(lines[-1]) == _TAIL:
        return None
    sentences = [one for one in _sentences(lines[-1]) if one and not _ASIDE.match(one)]
    for sentence in reversed(sentences):
        if sentence.endswith(("?", ":")):
            return None
        if _reads_as_result(sentence):
            return _trimmed(sentence)
    return _trimmed(lines[0].strip()) if whole and sentences and len(lines) == 1 else None


def _reads_as_result(sentence: str) -> bool:
    if "**" in sentence or _DIGIT.search(sentence) or _CONCLUSION.match(sentence):
        return True
    return " " not in sentence and bool(_LETTER_OR_DIGIT.search(sentence))


def _sentences(text: str) -> list[str]:
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
    sentences = [text[a:b].strip() for a, b in zip(ends, [*ends[1:], len(text)], strict=True)]
    return sentences[:-1] if len(sentences) > 1 and not sentences[-1] else sentences


def _trimmed(value: str) -> str:
    """Drop the bold marks around a value, and a full stop that ends no sentence."""
    bare = value.removesuffix(".").removesuffix("。")
    if bare.count("**") == 1 or (bare.count("**") == 2 and bare[:2] == bare[-2:] == "**"):
        value = bare.removeprefix("**").removesuffix("**").strip()
        bare = value.removesuffix(".")
    is_sentence = len(_WORD.findall(bare)) > 2 or bare.endswith((".m", ".."))
    return value if is_sentence else bare
