"""Finds where the answer to this problem ends, in a text that goes on past it.

A model that is not stopped continues the document that its prompt began. So the signs are an
end-of-turn token, a new role, and the prompt's own form. A careful model may restate the question
in that form too, which is why a sign counts only once an answer has been given.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from gallery.model.samples import Span
from gallery.parse.answer import BARE, CONCLUSION, SETS_A_TASK, opening_answer
from gallery.parse.sections import is_mention
from gallery.parse.stated import ANSWER_WORD, CORRECTS, DOUBT, WORD
from gallery.parse.tools import ASSISTANT, role, tags_matching
from gallery.parse.trace import Trace
from gallery.scan import code_spans, covers, is_blank

_ASKER = role("user|system")
# The start of another document ends this one too.
_END_OF_TURN = re.compile(
    r"<[|｜]?(?i:(?:end|begin|start)[_▁]?of[_▁]?(?:text|sentence|prompt)|(?:seed:)?[be]os"
    r"|end_?of_?(?:turn|utterance)(?:_token)?|(?:im|role)_end|eo[stm]_id|eot)[|｜]?>"
    r"|<\|return\|>|<\|end\|>(?!<\|\w+\|>assistant)|<turn\|>|</s>|<s>(?!.*</s>)"
    rf"|\[(?:\|endofturn\||INST|EOS)\]|{_ASKER}"
)
_TEMPLATE = re.compile(
    rf"(?:\s*<[^<>\s]+>){{0,3}}?\s*(?:{_ASKER}.*?{ASSISTANT}|\[INST\].*?\[/INST\])",
    re.S | re.M,
)
_SPEAKS_AGAIN = re.compile(rf"\s*{ASSISTANT}")
_REOPENS = re.compile(r"<(?:(?<=\n<)|(?<=: <))(?:think|mul?tipersonaDebate)>")
_LABEL = re.compile(
    r"[ \t>#*_]{0,8}(?:(?P<bracket>[\[【]|<(?=user>|question>))|(?<=# )(?P<heading>))?"
    r"(?P<name>[^\W\d_]{1,20}(?: [^\W\d_]{1,20})?) ?\d{0,3}"
    r"(?(bracket)[\]】>][:：]?|[*_ ]{0,3}(?:[:：]|(?(heading)$|(?!))))[*\s]*"
)
# Files often record the bare problem, without the roles that its prompt gave the two sides.
_ROLES, _ASKERS = ("user", "human"), ("question", "problem", "q")
# A line also ends before "User:", "Human:" or "Question:" that follows a sentence or an answer.
_LINE = re.compile(
    r"\S(?:[^\nUHQ]++"
    r"|(?!(?:(?<=[.!?。>}$])|(?<=[.!?。>}$A-J\d] ))(?:User|Human|Question): )[UHQ])*+"
)
_OPTION = re.compile(r"\(?([A-J])[.)．、:] ?(.*)")
_SECOND_OPTION = re.compile(r"\s\(?B[.)．、]")
_WORD = re.compile(r"[\u3040-\ud7ff]|[^\W\u3040-\ud7ff]+")
_NUMERAL = re.compile(r"\d+")
_ASKS = re.compile(r"[?？؟]")
_MUSES = re.compile(rf"{DOUBT.pattern}|\b(?:I|we|you|so|check|step)\b|=", re.I)
_PROSE = re.compile(r"(?:[^\W\d_]{2,20} ){4}")
_SIGN = re.compile(r"(?:[-=]>|[=→⇒|:：]|(?<= )[^\W\d_]+)$")
_OF_OPTIONS = re.compile(r"[a-j]|options|(?:answer )?choices|选项")
_FEW_WORDS = re.compile(r"(?=.{1,60}\Z)(?:(?:\S+ ){0,5}\S*[^\s.:：!]|(?:\S+ ){0,2}\S+\.)")
# A number, a character of a script without spaces, or the stem of a word that is not a short one.
_TERM = re.compile(r"\d+|[\u3040-\ud7ff]|(?<![\\\w])[^\W\d_]{4,5}")
# The line goes on with a solution: it is a formula, an item or a lead-in, or it argues.
_CONTINUES = re.compile(
    r"(?!\d+\. [^*]*[.?] \w|Let \$)(?:\W|(?-i:[a-z])|[!-~]*\d|\S+(?: \w+)? ?=)"
    r"|.*:\W*$|.*\b(?:we|let['’]s|one (?:can|finds))\b"
    r"|(?:so|thus|hence|therefore|then|next|now|since|because|first|finally|step|this|these|that"
    r"|here|however|but|wait|also|note|moreover|let me|to|using|checking)\b",
    re.I,
)
# Where an end token was dropped, not even a space may part one text from the next.
_BETWEEN_SENTENCES = re.compile(
    r"[.?!}`\]$>](?<!\b[A-Z].)(?<!^\d.)(?<!\b[A-Z][a-z].) ?(?=[A-Z][a-z ])"
    r"|#(?<=####) \d+ ?(?=[A-Z][a-z ])|[。？](?=.)",
    re.M,
)
_INTRODUCES = re.compile(r"\W*(?:I will|I['’]ll|Let|We|First|Step|Given|To)\b|\D*(?:!$|\bneed to)")
_SHORTEST_HEADER = 20
_RECENT = 3000
_MOST_PASSAGES = 100
_LONGEST_TASK = 400
_MOST_SIGNS = 12
"""The text is parsed again for each sign, so a loop of them must not be followed to its end."""


class RunOn(NamedTuple):
    start: int
    is_sure: bool = True
    """If not, the text is not marked as running on, but an answer after `start` is ungraded."""


class _Form(NamedTuple):
    """How a prompt sets out an item."""

    opening: frozenset[str]
    closing: str
    """The label that the prompt ends with, for the model to fill in."""
    header: str
    frame: set[str]
    """Its first and last lines, if they are long enough to be told from chance."""
    drill: re.Pattern[str] | None
    """Matches another line such as "dog -> chien"."""
    terms: set[str]
    words: set[str]
    options: dict[str, set[str]]
    """`terms`, `words` and `options` are those of the last item, without the worked examples."""


_Kind = Literal["label", "form", "options", "question"]
"""A label that poses an item, more of the prompt's form, fresh options, or any other
question about numbers."""


class _Sign(NamedTuple):
    """A line that may open another item."""

    start: int
    kind: _Kind
    question: str = ""
    label: str = ""


def find_run_on(
    trace: Trace, reasoning: list[Span], problem: str, read_to: Callable[[int], Trace]
) -> RunOn | None:
    """`reasoning` is what tags or a field set apart. `read_to` parses the text up to a place."""
    text, prompt = trace.text, problem.strip()
    template = _TEMPLATE.match(text)
    start = template.end() if template else len(prompt) * text.startswith(prompt)
    stops = [*islice(_ended(trace, start, read_to), 1), *islice(_reopened(text, start, prompt), 1)]
    end = min(stops, default=len(text))
    edges = [start, *(max(start, min(end, edge)) for span in reasoning for edge in span), end]
    lines = [
        line
        for first, last in zip(edges[::2], edges[1::2], strict=True)
        for line in _LINE.finditer(text, first, last)
    ]
    doubt = None
    restated: dict[str, bool] = {}
    for sign in islice(_signs(trace, lines, _form(prompt)), _MOST_SIGNS):
        if covers(code_spans(text, 0, len(text)), sign.start):
            continue
        is_sure = _judge(sign, read_to(sign.start), start, prompt, restated)
        if is_sure:
            return RunOn(sign.start)
        if is_sure is not None:
            doubt = doubt or RunOn(sign.start, is_sure=False)
    if stops:
        return RunOn(end)
    subjects = islice(_new_subjects(trace, lines, _form(prompt)), _MOST_SIGNS)
    for at, is_plain in () if doubt else subjects:
        if (before := read_to(at)).answer != trace.answer and _has_result(before, prompt, is_plain):
            return RunOn(at, is_sure=False)
    return doubt


def _new_subjects(
    trace: Trace, lines: list[re.Match[str]], form: _Form
) -> Iterator[tuple[int, bool]]:
    """Where a problem may be posed without a label, and whether a task is plainly set there.

    Such a passage is mostly in new words, and the text from there to the answer is less about
    the real problem than the text before it was.
    """
    text, answer = trace.text, trace.answer_span
    if answer is None:
        return
    yield from ((line.start(), True) for line in lines[1:] if line[0].strip() in form.frame)
    for start, end in islice(_passages(trace, lines, answer.start), _MOST_PASSAGES):
        task = SETS_A_TASK.search(text, start, min(answer.start, max(end, start + _LONGEST_TASK)))
        if not task and "=" in text[start:end]:
            continue
        terms = _terms(text[start:end])
        if _share(terms, form.terms) > 0.5:
            continue
        # Looking for a few words is much quicker than listing all that came before them.
        recent = text[max(0, start - _RECENT) : start].casefold()
        new = {term for term in terms - form.terms if term.isdigit() or term not in recent}
        if _share(terms, new) < 0.5:
            continue
        said = _terms(recent)
        new -= said
        if _share(terms, new) < 0.5:
            continue
        later = _terms(text[end : min(answer.end, end + _RECENT)])
        if _share(form.terms, later | terms) >= max(_share(form.terms, said), 0.25):
            continue
        # A step of the working may bring new words too, but it uses the result before it.
        result = "".join(_NUMERAL.findall(text, max(0, start - 100), start)[-1:])
        figures, words = sum(map(str.isdigit, new)), sum(map(str.isalpha, new))
        if result in _NUMERAL.findall(text, start, end + 100) and len(new) < 6:
            continue
        is_apart = words and len(new) > 2 and result not in later and trace.answer not in terms
        is_apart = is_apart and _share(later, said | form.terms) <= 0.5
        if task or is_apart:
            brings_data = is_apart and (figures or _labelled(text[start:end])[0])
            # The task may come some lines on, if the real problem's words never come back.
            is_left = len(new) >= 6 and _share(set(filter(str.isalpha, form.terms)), later) < 0.2
            is_plain = bool(brings_data or (task and (task.start() < end or is_left)))
            yield start, is_plain and text[start - 1] == "\n"


def _passages(trace: Trace, lines: list[re.Match[str]], answer: int) -> Iterator[Span]:
    """The rest of the line, from each sentence before the answer's that continues no solution."""
    text, turns = trace.text, _turn_starts(trace)
    for at, line in enumerate(lines):
        if line.start() >= answer:
            return
        is_led_to = not at or lines[at - 1][0].rstrip("* \r").endswith(tuple(":：,="))
        gaps = _BETWEEN_SENTENCES.finditer(text, line.start(), min(line.end(), answer + 2))
        starts = [line.start(), *(gap.end() for gap in gaps)]
        end = starts.pop() if line.end() > answer else line.end()
        for start, stop in list(pairwise([*starts, end]))[is_led_to:]:
            if start not in turns and not _CONTINUES.match(text, start, stop):
                yield Span(start, end)


def _has_result(before: Trace, prompt: str, is_any_enough: bool) -> bool:
    """Whether the text has named its answer or just concluded, or else has reached a value."""
    answer = before.found_answer
    if answer is None or answer.declared:
        return answer is not None
    last_lines = before.text[-200:].rstrip().split("\n")[-3:]
    is_any_enough = is_any_enough or any(map(CONCLUSION.match, last_lines))
    if len(before.text) - answer.span.end >= 40:
        return False
    if (
        CONCLUSION.match(answer.text)
        or _FEW_WORDS.fullmatch(before.text.strip())
        or not WORD.search(before.text)
    ):
        return not _INTRODUCES.match(answer.text)
    # A sentence with only the problem's own figures repeats or translates it.
    has_own_figure = not set(_NUMERAL.findall(answer.text)) <= set(_NUMERAL.findall(prompt))
    is_whole = answer.span.start < 3 and len(answer.text) < 80
    is_value = "=" in answer.text or (has_own_figure and not _INTRODUCES.match(answer.text))
    return is_value and (is_any_enough or is_whole)


def _ended(trace: Trace, start: int, read_to: Callable[[int], Trace]) -> Iterator[int]:
    text = trace.text
    if not trace.blocks or not ("<" in text or "[" in text):
        return
    last = trace.blocks[-1].body.end
    for token in islice(tags_matching(_END_OF_TURN, text, start), _MOST_SIGNS):
        at = token.start()
        is_text = is_mention(text, *token.span()) or covers(code_spans(text, 0, len(text)), at)
        is_struck = token[0] == "</s>" and "<s>" in text[1:at]
        is_inside = max(start, trace.blocks[0].body.start) < at < token.end() < last
        if is_text or is_struck or not is_inside or is_blank(text, start, at):
            continue
        # Some models close their reasoning as a turn, and answer in the next.
        if not _SPEAKS_AGAIN.match(text, token.end()) or read_to(at).response:
            yield at


def _reopened(text: str, start: int, prompt: str) -> Iterator[int]:
    """A new question that the model starts to reason about, even if it never answered this one."""
    for opener in islice(_REOPENS.finditer(text, start), _MOST_SIGNS):
        for line in _LINE.finditer(text, max(start, opener.start() - 600), opener.start()):
            name, question = _labelled(line[0])
            is_asked = name in (*_ROLES, *_ASKERS, *_form(prompt).opening)
            is_other = prompt and not _words(question) <= _form(prompt).words
            if is_asked and is_other and not is_blank(text, start, line.start()):
                yield line.start()


def _signs(trace: Trace, lines: list[re.Match[str]], form: _Form) -> Iterator[_Sign]:
    text, texts = trace.text, [line[0].strip() for line in lines]
    turns = _turn_starts(trace)
    for at, line in enumerate(texts):
        name, question = (line, "") if line in _ROLES else _labelled(line)
        start, drill = lines[at].start(), form.drill
        is_drill = at == 1 and drill and drill.match(line) and not drill.match(texts[0])
        # A lone Q may name a point or a quantity.
        is_asker = name in _ASKERS and (name != "q" or _ASKS.search(line) or _PROSE.search(line))
        if name in _ROLES or is_asker or name in form.opening:
            yield _Sign(start, "label", question or "".join(texts[at + 1 : at + 2]), name)
        elif not at:
            continue
        elif is_drill or (len(line) >= _SHORTEST_HEADER and form.header.startswith(line)):
            yield _Sign(start, "form")
        elif (name or "A" in line[:2]) and (kind := _closes_a_question(texts, at, name, form)):
            stem = at - 1
            while stem > 1 and _goes_with_next(text, lines[stem - 1], lines[stem]):
                stem -= 1
            yield _Sign(lines[stem].start(), kind, texts[at - 1])
        elif start not in turns and _asks_about_numbers(question):
            yield _Sign(start, "question", question, name)


def _asks_about_numbers(line: str) -> bool:
    is_question = _ASKS.match(line[-1:]) and not _MUSES.search(line)
    return bool(is_question) and len(_NUMERAL.findall(line)) > 1


def _closes_a_question(lines: list[str], at: int, label: str, form: _Form) -> _Kind | None:
    """Whether this line is the closing label or a list of options, under a question."""
    stem, end = lines[at - 1], at
    while end < min(len(lines), at + 10) and _option(lines[end])[0] == chr(ord("A") + end - at):
        end += 1
    if _option(stem)[0]:
        return None
    if end - at < 2 and not (end > at and _SECOND_OPTION.search(lines[at])):
        is_asked = label == form.closing != "" and _ASKS.search(stem) and not DOUBT.match(stem)
        return "form" if is_asked else None
    # Options that add remarks to the problem's own are a walk through them.
    listed = [
        (form.options.get(key, {""}), _words(one)) for key, one in map(_option, lines[at:end])
    ]
    if 2 * sum(given < written for given, written in listed) > len(listed):
        return None
    following = "".join(lines[end : end + 1])
    is_cut = end + 1 >= len(lines) and len(following) <= len(form.closing)
    is_closed = form.closing and (is_cut or _labelled(following)[0] == form.closing)
    if stem.endswith(":") or not (is_closed or ANSWER_WORD.search(following[:12].lower())):
        return None
    if not stem.endswith(".") and any(given != written for given, written in listed):
        return "options"
    return "form" if is_closed else None


def _goes_with_next(text: str, line: re.Match[str], following: re.Match[str]) -> bool:
    """A question may take several lines of one paragraph."""
    is_answer = ANSWER_WORD.search(line[0].lower()) or "\\boxed" in line[0] or BARE.match(line[0])
    return not is_answer and text.count("\n", line.end(), following.start()) == 1


def _judge(
    sign: _Sign, before: Trace, start: int, prompt: str, restated: dict[str, bool]
) -> bool | None:
    """True if the answer ends here, False if it may, and None if it does not.

    `restated` has each label that ended nothing earlier, and whether it headed a copy of the
    problem. A label that the model used for a remark of its own stays its own.
    """
    answer, form = before.found_answer, _form(prompt)
    said = (before.text[start:] if start else before.response).strip()
    is_firm = bool((answer and answer.declared) or opening_answer(said))
    # A few words that fill in the prompt's last line are an answer. A short sentence may not be.
    is_few = bool(form.closing or form.drill) and bool(_FEW_WORDS.fullmatch(said))
    fills_in = is_few and (said[-1] != "." or before.text.startswith(" ", start))
    asked, numerals = _words(sign.question), set(_NUMERAL.findall(sign.question))
    is_own = bool(asked) and asked <= form.words
    if sign.kind in ("form", "options"):
        is_doubtful = not is_own and (is_few or sign.kind == "options")
        return is_firm or (fills_in if is_doubtful else None)

    unseen = numerals - form.words - set(_NUMERAL.findall(before.text[-_RECENT:]))
    if sign.kind == "question":
        return is_firm and bool(sign.label) if answer and unseen == numerals else None
    is_copy = not asked or (numerals <= _words(prompt) and _share(asked, _words(prompt)) >= 0.8)
    has_new_data = not is_copy and _share(numerals, unseen) >= 0.5
    is_other = has_new_data or (not is_copy and _share(asked, form.words) < 0.5)
    if sign.label in restated and (is_copy or not restated[sign.label]):
        return None
    restated[sign.label] = is_copy
    if not (answer or is_firm):
        return False if prompt and is_other else None
    if sign.label in _ROLES or sign.label in form.opening:
        return is_firm or (None if is_own else fills_in or is_other)
    if has_new_data:
        return True
    if is_copy or not (is_firm or is_other):
        return None
    # "Problem:" may also head a fault that the model has found in its answer.
    is_question = _ASKS.search(sign.question) or sign.label != "problem"
    return bool(is_firm and is_question and not CORRECTS.search(sign.question))


@lru_cache(maxsize=32)
def _form(prompt: str) -> _Form:
    lines = [line[0].strip() for line in _LINE.finditer(prompt)] or [""]
    labels = [_labelled(line)[0] for line in lines]
    closing, rest = _labelled(lines[-1])
    if rest and not _names_answer(closing) and lines.count(lines[-1]) < 2:
        closing = ""
    opening = {one for one in _opening(lines, labels, closing) if one and not _names_answer(one)}
    item = lines[max((at for at, label in enumerate(labels) if label in opening), default=0) :]
    return _Form(
        frozenset(opening),
        closing,
        lines[0] if closing else "",
        {
            line
            for line in (lines[0], lines[-1])
            if len(line) >= _SHORTEST_HEADER and WORD.search(line)
        },
        None if _names_answer(closing) or (closing and closing in labels[:-1]) else _drill(lines),
        _terms("\n".join(item)[-5000:]),
        _words("\n".join(item)),
        {letter: _words(wording) for letter, wording in map(_option, item) if letter},
    )


def _opening(lines: list[str], labels: list[str], closing: str) -> set[str]:
    """The labels that pose an item, as against those that the model is meant to write."""
    labels = ["" if _OF_OPTIONS.fullmatch(one) and one != closing else one for one in labels]
    if not closing:
        return {labels[0]} if len(lines) > 1 and labels[0] == labels[-1] else set()
    closers = [at for at, label in enumerate(labels) if label == closing]
    if len(closers) > 1:
        return set(labels[: closers[0]]) & set(labels[closers[-2] :])
    # With no worked example, the last label poses the item. It does not if it heads a remark, as
    # "Note: be brief." does, and the question is on a later line.
    last = max((at for at, label in enumerate(labels[:-1]) if label), default=0)
    is_apart = _labelled(lines[last])[1] and _ASKS.search("".join(lines[last + 1 :]))
    return set() if is_apart and not _ASKS.search(lines[last]) else {labels[last]} - {closing}


def _drill(lines: list[str]) -> re.Pattern[str] | None:
    """A pattern for one more line, if the prompt stops in mid-line, as at "dog ->" or "7 + 6 ="."""
    sign = _SIGN.search(lines[-1][-40:])
    if sign is None or len(lines[-1]) > 120:
        return None
    opening = lines[-1].split()[0] if sign[0].isalpha() else ""
    end = rf"\b{sign[0]}\b" if opening else re.escape(sign[0])
    pattern = re.compile(rf"(?!{re.escape(lines[-1])}){re.escape(opening)}.{{1,120}}{end}")
    has_example = pattern.match(lines[-2]) if len(lines) > 1 else sign[0] == "="
    return pattern if has_example else None


def _turn_starts(trace: Trace) -> set[int]:
    """Where a speaker's line starts, whether or not the name is bold."""
    names = [block.label.start for block in trace.blocks if block.label]
    return {*names, *(at - len("**") for at in names)}


def _option(line: str) -> tuple[str, str]:
    option = _OPTION.match(line)
    return (option[1], option[2]) if option else ("", line)


def _labelled(line: str) -> tuple[str, str]:
    """The label that opens a line, without its number or letter case, and what follows it."""
    label = _LABEL.match(line)
    return (label["name"].casefold(), line[label.end() :]) if label else ("", line)


def _names_answer(label: str) -> bool:
    return label == "a" or bool(ANSWER_WORD.search(label + ":"))


def _share(terms: set[str], among: set[str]) -> float:
    return len(terms & among) / max(len(terms), 1)


def _terms(text: str) -> set[str]:
    return set(_TERM.findall(text.casefold().replace("answer", "")))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[-5000:].casefold()))
