"""Finds what a text calls its answer: "Answer: 5", "the answer is 5", "#### 5"."""

import re

from gallery.model import Span
from gallery.parse.answer.labelled import json_value, labelled_value
from gallery.parse.answer.sentences import (
    DIGIT,
    DOUBT,
    GRID,
    ITEM,
    RULE,
    SUPPOSITION,
    TAKES_IT_BACK,
    WORD,
    split_sentences,
    trimmed,
)
from gallery.parse.spans import span_of

_ANSWER_WORD = re.compile(
    r"answer|antwort|réponse|respuesta|resposta|risposta|ответ|jibu|答案|答え|答(?=[:：])|정답|####"
    r"|उत्तर|উত্তর|correct (?:choice|option)|final (?:result|value)"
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
_TAG_VALUE = re.compile(r"(?:(?<=<final_answer)>|(?<=\[answer)\])(.+?)[<\[]/\w*answer", re.I | re.S)
_SAYS_SOMETHING = re.compile(r"[^\s.,:;!?*_$\\`#…-]")
_GSM_VALUE = re.compile(r" ?(?=[-$]{0,2}\d[\d,./]*[ \t\r]*(?:\n|$))")
_NOT_ASSERTED = re.compile(
    r"\b(?:if|whether|suppose|assume|maybe|perhaps|wrong|incorrect|tempting|naive|common|not"
    r"|check|verify|ensure|why|each|every|per|first|initial|previous|intuitive)\b[^.,:;!?\n]*$"
    r"|\bthis $",
    re.I,
)
_ABOUT_THE_ANSWER = re.compile(
    r"(?:indeed |also )?(?:in?correct|correct|right|wrong|consistent|reasonable|valid|unique|based"
    r"|verified|confirmed|already|in |the same|expected|required|given|supposed)",
    re.I,
)
_RETRACTION = re.compile(r"\b(?:wait|hmm+|actually,|hold on|my mistake|correction)", re.I)
_SETS_OUT = re.compile(r"\b(?:[Ll]et|[Ww]e|First|Step|Given|To \w+)\b")
_EXPLAINS = re.compile(r"[\W_]{0,20}(?:explanation|reason|note|check|verif|why)", re.I)
_LONGEST_REMARK = 150
_FENCED = re.compile(r'("""|```)(?:[a-z]+\n)?(.*?)(?:\1|\Z)', re.S)
_DISPLAY = re.compile(r" {0,9}(?:\$\$.+?\$\$|\\\[.+?\\\])", re.S)
_LEADS_ON = re.compile(r"(?:[:：=]|\b(?:is|are|be))[*\s]{0,9}$")


def last_statement(text: str, cut_off: bool) -> Span | None:
    # "İ" is the one letter whose lower case is longer, which would shift every position.
    mentions = list(_ANSWER_WORD.finditer(text.replace("İ", "I").lower()))
    last_line = None if cut_off else _last_line(text)
    for mention in reversed(mentions[-8:]):
        if field := json_value(text, mention.end()):
            key = text[text.rfind('"', 0, mention.start()) : mention.start()]
            if _NOT_ASSERTED.search(key.replace("_", " ")):
                continue
            return field
        value = _value_after(text, mention)
        if not value or not _SAYS_SOMETHING.search(value):
            continue
        if (
            last_line
            and mention.end() < last_line.start
            and not _LABEL_END.match(text, mention.end())
        ):
            break
        rest = text[text.find(value, mention.end()) + len(value) :]
        if cut_off and (DOUBT.search(rest) or not ("\n" in rest or rest.startswith(". "))):
            continue
        return span_of(trimmed(value), text, text.index(value, mention.end()))
    return last_line


def _last_line(text: str) -> Span | None:
    """The value of a last line such as "Verdict: No". A sentence there may be a mere remark."""
    span = labelled_value(text)
    if span is None or len(WORD.findall(value := text[slice(*span)])) > 3:
        return None
    return span_of(trimmed(value), text, span.start)


def _value_after(text: str, mention: re.Match[str]) -> str | None:
    start, end = mention.span()
    if mention[0] == "####":
        mark = _GSM_VALUE.match(text, end)
        return _passage(text[mark.end() :]) if mark else None
    if tag := _TAG_VALUE.match(text, end):
        return tag[1].strip()
    before = text[max(0, start - 80) : start].rpartition("\n")[2]
    if _NOT_ASSERTED.search(before):
        return None
    opens_line = _HEADING_START.fullmatch(before)
    label = _LABEL_END.match(text, end) or (opens_line and _HEADING_END.match(text, end))
    # A plural within a line, as in "Correct answers: 56", gives a count and not the answer.
    if label and (opens_line or not label[0].startswith("s")):
        return _labelled(text[label.end() :])
    verb = _VERB.match(text, end)
    if verb and not ("would" in verb[0] and SUPPOSITION.search(before + verb[0])):
        return _predicate(text[verb.end() :])
    return None


def _labelled(text: str) -> str | None:
    """What follows "Answer:", unless that heads a whole worked solution."""
    value = _passage(text)
    rest = text[text.find(value) + len(value) :]
    if TAKES_IT_BACK.search(rest):
        return None
    if not DIGIT.search(rest) or _EXPLAINS.match(rest):
        return value
    goes_on = len(WORD.findall(value)) > 3 and len(rest) > _LONGEST_REMARK
    return None if goes_on or _SETS_OUT.search(value) else value


def _predicate(text: str) -> str | None:
    """What follows "the answer is", unless the sentence is only a step on the way."""
    value = _passage(text)
    value = value if ITEM.match(value) and "\n" in value else split_sentences(value)[0]
    rest = text[text.find(value) + len(value) :]
    describes = value[:1].islower() and len(WORD.findall(value)) > 1 and DIGIT.search(rest)
    if describes or value.endswith("?") or _ABOUT_THE_ANSWER.match(value):
        return None
    return None if _RETRACTION.search(rest) or TAKES_IT_BACK.search(rest) else value


def _passage(text: str) -> str:
    """The quoted block, formula, list or line that `text` opens with, and what that leads on to."""
    text = text.lstrip()
    if fenced := _FENCED.match(text):
        return fenced[2].strip()
    if grid := GRID.match(text):
        return grid[0].rstrip()
    start = end = 0
    while end < len(text):
        display = _DISPLAY.match(text, end)
        line_end = text.find("\n", display.end() if display else end)
        line_end = len(text) if line_end < 0 else line_end
        line = text[end:line_end]
        if RULE.fullmatch(line):
            start = line_end + 1 if start == end else start
        elif not (_LEADS_ON.search(line) or (ITEM.match(line) and ITEM.match(text, line_end))):
            return text[start:line_end].strip()
        end = line_end + 1
    return text[start:].strip()
