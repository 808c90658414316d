"""Finds what a text calls its answer: in a box, in a field or in words."""

import json
import re
from typing import NamedTuple

from gallery.model.samples import Span
from gallery.scan import span_of

# Lines and sentences, as the search for an answer sees them.

RULE = re.compile(r"[\s\-─━—=_*#`\"]*")
ITEM = re.compile(r"\s*(?:[-*•|]|\d+[.)])\s")
WORD = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]{3}")
DIGIT = re.compile(r"[\d½¼¾π]")
# Two or more lines of numbers and nothing else.
GRID = re.compile(r"^(?: *-?\d+(?: +-?\d+)+ *\r?(?:\n|\Z)){2,}", re.M)
LETTER_OR_DIGIT = re.compile(r"[^\W_]")
DOUBT = re.compile(
    r"\b(?:wait|but|however|hmm+|actually|alternatively|let me|let's|re-?check|hold on)\b", re.I
)
# An answer does not count if a supposition leads up to it, or if the model then takes it back.
SUPPOSITION = re.compile(
    r"\b(?:if|had|without|otherwise|unless)\b(?:[^.\n]|\.\d){0,150}\bwould\b[^.\n]{0,40}$", re.I
)
WRONG = (
    r"th(?:at|is)(?:['’]s| is| was| seems) (?:wrong|incorrect|an? (?:mistake|error)"
    r"|not (?:right|correct|it\b))|th(?:at|is) (?:can|does)(?: ?not|n?['’]t) (?:be right|work)"
)
TAKES_IT_BACK = re.compile(
    r"\b(?:no, sorry|sorry, (?:no|I meant?)|(?:scratch|ignore|disregard) that(?: answer)?(?=[.,!])"
    r"|correction(?=:)|my mistake|(?<!if )I (?:retract|take (?:that|it) back|was wrong|misread"
    rf"|forgot|made an? (?:mistake|error))|(?:wait|oops|actually|no), (?:{WRONG}))\b",
    re.I,
)
_WAIT = r"wait(?! (?:for|until|in|at|times?|an? (?!sec|min|mom)\w+|\d+)\b)"
HESITATES = re.compile(
    rf"\b(?:{_WAIT}|hmm+|oops|actually(?=,| it\b)|hold on|I meant?(?=,? \W?\d)|or maybe|edit(?=:)"
    r"|on (?:second thought|reflection))\b|等等[，,]",
    re.I,
)
# Between two answers, these say that the second is meant to replace the first.
CORRECTS = re.compile(
    rf"\b(?:{_WAIT}|hmm+|actually|oops|sorry|hold on|mistake|error|slip|wrong|incorrect"
    r"|correct(?:ion|ed|ing)|re-?(?:check|consider|calculat|evaluat|examin|count)\w*|scratch that"
    r"|fehler|falsch|erreur|faux|errore?|ошиб\w+)\b|不对|错了|等等|更正",
    re.I,
)
DECLINES = re.compile(
    r"(?:not|n['’]t|unable|no way|refuse|decline) (?:\w+ ){0,3}?(?:confirm|verify|say|tell|claim"
    r"|sure|certain|know|think|believe|guarantee|conclude)\b(?:(?!\b(?:but|so)\b)[^.,;:!?\n])*$"
    r"|\b(?:I doubt|no evidence that|least likely answer|(?:user|you|hint|key|someone)"
    r" (?:claim|say|said|suggest)\w*(?= (?:that )?(?:the answer|it\b|\W)))[^.,;\n]*$"
    r"|\b(?:box|format),? (?:like|such as|e\.g\.,?) \S*$",
    re.I,
)
_SENTENCE_END = re.compile(
    r"[.?!。](?:(?<=。)|(?<!\b(?:Mr|Ms|Dr|vs).)(?<!\b(?:Mrs|i\.e|e\.g).)(?<![\d)]!)"
    r"\*{0,2}(?=\s+[*(]{0,3}[A-ZÄÖÜ]))"
)


def split_sentences(text: str) -> list[str]:
    ends = [0, *(end.end() for end in _SENTENCE_END.finditer(text))]
    sentences = [text[a:b].strip() for a, b in zip(ends, [*ends[1:], len(text)], strict=True)]
    return sentences[:-1] if len(sentences) > 1 and not sentences[-1] else sentences


def trimmed(value: str) -> str:
    """Drop the bold marks around a value, and a full stop that ends no sentence."""
    bare = value.removesuffix(".").removesuffix("。")
    if bare.count("**") == 1 or (bare.count("**") == 2 and bare[:2] == bare[-2:] == "**"):
        value = bare.removeprefix("**").removesuffix("**").strip()
        bare = value.removesuffix(".")
    is_sentence = (bare.count(" ") > 2 and len(WORD.findall(bare)) > 1) or bare.endswith(
        (".m", "..")
    )
    return value if is_sentence else bare


# Finds what a response has put in `\boxed{}`.

_OPENER = re.compile(r"\\(?:boxed|fbox)(?:\s{0,9}\{| +([^\s${}]{1,40}))")
_BRACE = re.compile(r"\\.|[{}]", re.S)
_BLANK = re.compile(r"(?:[\s{}~]|\\[ ,;!]|\\(?:q?quad|text|phantom(?:\{\w+\})?))*+")
_COMMAND = re.compile(r"\\[a-zA-Z]+")
# Between two boxes, these show that the second replaces the first.
_MOVES_ON = re.compile(
    r"\b(?:so|thus|hence|therefore|then|but|wait|actually|instead|final|answer"
    r"|gives?|get|which)\b|\\(?:Rightarrow|implies|to)\b",
    re.I,
)
_FULL_STOP = re.compile(r"(?<!\b(?:Mr|Ms|Dr))[.!?](?:\s|$)|。")
_ADDS_ANOTHER = re.compile(r"\b(?:another|other|also)\b|\([b-e]\)", re.I)
_FORMULA_BEFORE = re.compile(r"(?:[$=(\[] ?-|\\(?:[dt]?frac|sqrt)\{|[}^]\{)$")
_FORMULA_AFTER = re.compile(r" ?(?:\\(?:pi|sqrt|times|cdot)(?![a-z])|π|(?:/|\^\{?)\d)")
_CLOSING_UNIT = re.compile(r"(?<=[\d}])(?:\^\{?\\circ\}?|°|\\?%|(?:\\,)?\\text\{[a-z]+\})$")
_FRACTION = re.compile(r"\\frac\{(\d+)\}\{(\d+)\}")
_LONGEST_GAP = 60
_LONGEST_ASIDE = 300
_FARTHEST_BOX = 900
_MOST_BOXES = 12


class Box(NamedTuple):
    start: int
    end: int
    inside: str
    """Empty if the box is blank or never closes."""


def last_box(text: str, end: int, floor: int = 0) -> Box | None:
    """The last box that opens before `end`. One that never closes runs to its paragraph's end."""
    if "\\" not in text:
        return None
    start = text.rfind("\\boxed", floor, end)
    if start < 0:
        start = text.rfind("\\fbox", floor, end)
    if start < 0:
        return None
    opener = _OPENER.match(text, start, end)
    if opener is None:
        return Box(start, start + len("\\boxed"), "")
    if opener[1]:
        return Box(start, opener.end(), opener[1].rstrip(".,"))
    depth = 1
    for brace in _BRACE.finditer(text, opener.end(), end):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if depth == 0:
            inside = text[opener.end() : brace.start()]
            return Box(start, brace.end(), "" if _BLANK.fullmatch(inside) else inside.strip())
    paragraph_end = text.find("\n\n", start, end)
    return Box(start, end if paragraph_end < 0 else paragraph_end, "")


def boxed_answer(text: str, last: Box) -> str:
    return text[slice(*boxed_span(text, last))]


def boxed_span(text: str, last: Box) -> Span:
    """The inside of `last`, or the whole run of boxes if several give the answer together."""
    first = last
    later = [last]
    for _ in range(_MOST_BOXES):
        earlier = last_box(text, first.start, max(0, first.start - _FARTHEST_BOX))
        if earlier is None or not earlier.inside or _bare(earlier) in map(_bare, later):
            break
        gap = text[earlier.end : first.start]
        if not _joins(gap):
            break
        first = earlier
        later.append(earlier)
    if first is not last:
        return _with_delimiters(text, first.start, last.end)
    start = text.rindex(last.inside, last.start, last.end - (text[last.end - 1] == "}"))
    return Span(start, start + len(last.inside))


def is_part_of_formula(text: str, box: Box) -> bool:
    """Whether the value goes on outside the box, as with a sign before it or a π after it."""
    before = _FORMULA_BEFORE.search(text, max(0, box.start - 8), box.start)
    return bool(before or _FORMULA_AFTER.match(text, box.end))


def _bare(box: Box) -> str:
    """Boxes that differ only in spaces or a closing unit give one value twice."""
    return _CLOSING_UNIT.sub(
        "", _FRACTION.sub(r"\1/\2", box.inside.replace(" ", "").replace("dfrac", "frac"))
    )


def _joins(gap: str) -> bool:
    if len(gap) <= _LONGEST_ASIDE and SUPPOSITION.search(gap):
        return True  # What the answer would be in another case does not replace it.
    if len(gap) > _LONGEST_GAP or _MOVES_ON.search(gap) or _COMMAND.sub("", gap).strip() == "=":
        return False
    return not _FULL_STOP.search(gap) or bool(_ADDS_ANOTHER.search(gap))


def _with_delimiters(text: str, start: int, end: int) -> Span:
    """Widen a run that leaves one formula and enters another, so that its delimiters pair up."""
    for opener, closer in (("$$", "$$"), ("$", "$"), ("\\(", "\\)"), ("\\[", "\\]")):
        if closer in text[start:end]:
            before = text.rfind(opener, max(0, start - _LONGEST_GAP), start)
            after = text.find(closer, end, end + _LONGEST_GAP)
            if before >= 0 and after >= 0:
                return Span(before, after + len(closer))
    return Span(start, end)


# Finds an answer given as a field: a last line such as "A: 60", or a key of a JSON reply.

_LINE = re.compile(
    r"[#>*_ ]{0,8}([^\W\d_]+(?:[ _][^\W\d_]+){0,2})[*_ ]{0,3}[:：](?:\*\*(?= ))? *(\S.{0,199})"
)
_NAMES_THE_ANSWER = re.compile(
    r"(?:final[ _])?(?:a|ans|verdict|result|output|solution|decision|prediction|label|choice"
    r"|ergebnis|lösung|résultat|resultado|结果)",
    re.I,
)
_CONFIDENCE = re.compile(
    r"(?:\n[-#>*_ ]{0,8}|[,;|] | \(|(?<=\.) )(?:my )?(?:confidence|certainty)"
    r"(?: (?:score|level|rating))?(?: \([^()\n]{1,20}\))?[*_ ]{0,3}"
    r"(?:[:：=]|is\b| (?=\d)).{0,80}\Z",
    re.I,
)
_JSON_KEY_END = re.compile(r'" ?:\s*')
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_JSON_VALUE_END = re.compile(r"\s*(?:[,}]|\Z)")
# Models often leave LaTeX unescaped, so \times and \neq hold no tab or line break.
_JSON_ESCAPE = re.compile(r'\\(?:["\\/]|u[0-9a-fA-F]{4}|n(?!eq?\b)|t(?!ext|imes|heta|an|frac))')


def without_confidence(text: str) -> str:
    """A closing line on how sure the model is has a number, but no answer."""
    start = max(0, len(text) - 130)
    if "onfidence" not in (end := text[start:].lower()) and "ertainty" not in end:
        return text
    line = _CONFIDENCE.search(text.rstrip(), start)
    return text[: line.start()].rstrip() if line else text


def labelled_value(text: str, *, any_label: bool = False) -> Span | None:
    """The value on a last line that is a label and a value.

    The label must name the answer. With `any_label` it need only be no item of a list.
    """
    text = text.rstrip()
    start = text.rfind("\n") + 1
    line = _LINE.fullmatch(text, start)
    if line is None:
        return None
    if _NAMES_THE_ANSWER.fullmatch(line[1]) or (any_label and len(line[1]) > 1):
        return Span(*line.span(2))
    return None


def json_value(text: str, key_end: int) -> Span | None:
    """The value of the key whose name ends here. Only a blank or padded string keeps its quotes."""
    colon = _JSON_KEY_END.match(text, key_end)
    if colon is None:
        return None
    if string := _JSON_STRING.match(text, colon.end()):
        end, is_bare = string.end(), bool(string[1]) and string[1] == string[1].strip()
        span = Span(*string.span(1 if is_bare else 0))
    else:
        try:
            end = json.JSONDecoder().raw_decode(text, colon.end())[1]
        except (ValueError, RecursionError):
            return None
        span = Span(colon.end(), end)
    return span if _JSON_VALUE_END.match(text, end) else None


def unescaped(string: str) -> str:
    """What the inside of a JSON string stands for."""
    return _JSON_ESCAPE.sub(lambda escape: str(json.loads(f'"{escape[0]}"')), string)


# Finds what a text calls its answer: "Answer: 5", "the answer is 5", "#### 5".

ANSWER_WORD = re.compile(
    r"answer|antwort|réponse|respuesta|resposta|risposta|ответ|jibu|答案|答え|答(?=[:：])|정답|####"
    r"|उत्तर|উত্তর|correct (?:choice|option)|final (?:result|value)"
)
_LABEL_END = re.compile(r"s?(?: finale?)?[*_} ]{0,4}(?:】[:：]?|[:：])(?:\*\*(?=\s)|\s?\})?")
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
    r"|check|verify|ensure|why|each|every|per|first|initial|previous|intuitive"
    r"|intermediate)\b[^.,:;!?\n]*$"
    r"|\bthis $|(?:\b(?:nicht|pas|no (?:pued|pod)\w+|non|não|не)\b|不能|无法|不确定)"
    r"(?:[^.,:;!?\n，。]|, (?:dass|ob|что) )*$",
    re.I,
)
_ABOUT_THE_ANSWER = re.compile(
    r"(?:indeed |also )?(?:in?correct|correct|right|wrong|consistent|reasonable|valid|unique|based"
    r"|verified|confirmed|already|in |the same|expected|required|given|supposed)",
    re.I,
)
_SETS_OUT = re.compile(r"\b(?:[Ll]et|[Ww]e|First|Step|Given|To \w+)\b")
_EXPLAINS = re.compile(r"[\W_]{0,20}(?:explanation|reason|note|check|verif|why)", re.I)
WALK = re.compile(r"\W{0,4}A(?:[.):*].*)?\s+\W{0,4}B(?:[.):*\n]|\Z)")
_LONGEST_REMARK = 150
_FENCED = re.compile(r'("""|```)(?:[a-z]+\n)?(.*?)(?:\1|\Z)', re.S)
_PROGRAM = re.compile(r"```(?:py|c\b|cpp|java|js\b|r\b|ruby|rust|go\b|bash|sh\b)")
_DISPLAY = re.compile(r" {0,9}(?:\$\$.+?\$\$|\\\[.+?\\\])", re.S)
_LEADS_ON = re.compile(r"(?:[:：=]|\b(?:is|are|be))[*\s]{0,9}$")


def last_statement(text: str, cut_off: bool) -> Span | None:
    last_line = None if cut_off else _last_line(text)
    for mention in reversed(_mentions(text)[-8:]):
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


def commitments(text: str) -> list[Span]:
    """The values that a text boxes or calls the answer: the first few and the last few."""
    spans = []
    for mention in _first_and_last(_mentions(text)):
        if field := json_value(text, mention.end()):
            spans.append(field)
            continue
        # Each is read without the sentences after it, which may or may not take it back.
        stop = _FULL_STOP.search(text, mention.end(), mention.end() + _LONGEST_ASIDE)
        end = stop.start() + 1 if stop else mention.end() + _LONGEST_ASIDE
        value = _value_after(text[:end], mention)
        if (
            not value
            or not _SAYS_SOMETHING.search(value)
            or "\\boxed" in value
            or "<answer>" in value
        ):
            continue
        # After "Answer:", a sentence with more on its line is likely to open a worked solution.
        most_words = 3 if text.startswith(f"{value} ", end - len(value)) else 8
        if len(WORD.findall(value)) <= most_words and not _SETS_OUT.search(value):
            spans.append(span_of(trimmed(value), text, mention.end()))
    for opener in _first_and_last(list(_OPENER.finditer(text))):
        limit = opener.end() + _FARTHEST_BOX
        following = text.find("\\boxed", opener.end(), limit)
        box = last_box(text, following if following > 0 else min(len(text), limit))
        if box and box.inside and not is_part_of_formula(text, box):
            spans.append(span_of(box.inside, text, box.start + len("\\fbox")))
    return sorted(spans)


def _mentions(text: str) -> list[re.Match[str]]:
    # "İ" is the one letter whose lower case is longer, which would shift every position.
    return list(ANSWER_WORD.finditer(text.replace("İ", "I").lower()))


def _first_and_last(matches: list[re.Match[str]]) -> set[re.Match[str]]:
    return {*matches[:_MOST_BOXES], *matches[-_MOST_BOXES:]}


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
    if _NOT_ASSERTED.search(before) or _PROGRAM.match(text, max(0, text.rfind("```", 0, start))):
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
    if TAKES_IT_BACK.search(rest) or WALK.match(text.lstrip()):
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
    if (
        describes
        or WALK.match(text.lstrip())
        or value.endswith("?")
        or _ABOUT_THE_ANSWER.match(value)
    ):
        return None
    return None if HESITATES.search(rest) or TAKES_IT_BACK.search(rest) else value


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
