"""Find what is written like a speaker's label. Whether it is one is decided in `speakers`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from gallery.model.samples import Span
from gallery.scan import code_spans, covers, is_blank

# What the words of a label say about it. All lists are in lower case.


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PANEL_ROLES = _words("""
    expert persona panelist panellist panel moderator debater facilitator user assistant
    experte expertin experto experta esperto especialista panelista moderador modérateur
    эксперт персона модератор 专家 專家 専門家 角色 主持人 전문가
""")
"""A label with one of these words is a speaker, whatever the problem is about."""

_PANEL_STEMS = [role for role in PANEL_ROLES if not any(o in role for o in PANEL_ROLES - {role})]
_ASCII_STEMS = [stem for stem in _PANEL_STEMS if stem.isascii()]

OTHER_ROLES = _words("""
    skeptic sceptic critic solver verifier checker reviewer advocate analyst judge host narrator
    speaker participant agent thinker reasoner proposer challenger synthesizer summarizer
    validator evaluator explorer planner teacher tutor student professor engineer programmer
    developer researcher philosopher geometer accountant advisor adviser consultant chair leader
    everyone affirmative proponent opponent
    mathematiker physiker skeptiker kritiker lehrer mathématicien matemático математик скептик
    数学家 物理学家 老师 学生 助手 用户 怀疑者
""")
_ROLE_ENDINGS = ("ist", "ician")
_NO_ROLES = _words("list checklist twist exist consist assist gist")

SIDES = frozenset({"affirmative side", "negative side"})

TITLES = _words("dr. dr prof. prof mr. mr mrs. mrs ms. ms")

JOINERS = _words("of the and & in de von van")

INTRODUCERS = _words("""
    with to by from as for of and or ask asks asked quote quoting says said like per thanks thank
    you dear on at about than but so yes no right correct exactly agreed answer answering
    mit von an zu wie avec à de con a с
""")
"""After one of these, a name is mentioned or addressed."""

HEADINGS = _words("""
    step case note answer solution problem question summary result check proof example hint
    option choice method approach plan idea goal given find known let then so thus hence now next
    first second third last final finally therefore however wait but and or also here yes no ok
    okay hmm again recall remember important warning caution tip key fact claim lemma theorem
    corollary rule formula identity total sum product difference area volume perimeter length
    width height radius speed time distance rate cost price profit value probability ratio mean
    average day night week month year hour minute round turn move trial attempt try stage phase
    part level row column line point side term digit number item set group pair scenario test
    input output code python error analysis consensus verdict setup overview background context
    thought reason proposal challenge alternative strategy constraint base left right true false
    before after start end subtract add multiply divide solve simplify substitute compute
    calculate verify factor expand update pros cons topic task debate role style personality
    expertise profile participants evidence hypothesis premise response insight outcome opinion
    triangle circle square vertex edge angle box bag list table pattern condition property
    sequence variable coordinate status other another because minimum maximum law
    monday tuesday wednesday thursday friday saturday sunday
    schritt fall antwort lösung hinweis ergebnis frage rechnung gleichung fazit tag beispiel
    étape cas réponse remarque paso caso respuesta nota шаг случай ответ решение
""")
_HEADING_ENDINGS = ("tion", "sion", "ment", "ally", "ying", "ting", "ding", "ving", "king", "ung")
_CJK_HEADING = re.compile(
    "步|情况|答|注意|结[论果]|总|解|问题|因此|所以|如下|计算|验证|方[法程]|公式|已知|[首其][先次]|例|第|[是为得有]$"
    "|[我你的了]|同意|正如"
)


def stem(word: str) -> str:
    """A word without its case, its attached numeral or its plural ending."""
    word = word.casefold()
    if not word.isascii():
        word = word.rstrip("abcdef一二三四五六甲乙丙丁") if word[0] > "\u2e7f" else word
    word = word.rstrip("0123456789#_-")
    return word[:-1] if word[-1:] == "s" and word not in HEADINGS and len(word) > 3 else word


def is_panel_role(word: str) -> bool:
    return word in PANEL_ROLES or word.endswith(("专家", "experte", "expertin"))


def mentions_panel_role(text: str) -> bool:
    stems = _ASCII_STEMS if text.isascii() else _PANEL_STEMS
    return any(map(text.casefold().__contains__, stems))


def is_other_role(word: str) -> bool:
    if word in OTHER_ROLES or word in TITLES:
        return True
    return word.endswith(_ROLE_ENDINGS) and word not in _NO_ROLES


def is_heading(word: str) -> bool:
    if word in HEADINGS or (len(word) > 5 and word.endswith(_HEADING_ENDINGS)):
        return True
    return not word.isascii() and _CJK_HEADING.search(word) is not None


LabelPosition = Literal["heading", "line", "sentence", "inline"]

_LONGEST_LABEL = 160
_MOST_WORDS = 6


class Label(NamedTuple):
    start: int
    end: int
    """From `start` to here is the whole label, with its colon and any stars or hashes."""
    written: Span
    name: str
    place: LabelPosition


class _Reading(NamedTuple):
    """Offsets into the clause before a colon."""

    start: int
    written: Span
    name: str
    place: LabelPosition


# The colon of a ratio, a time or a URL does not end a label.
_COLON = re.compile(r"[:：](?<=[\w)）\]*. ].)(?!//|[:=]|(?<=\d:)\d|(?<=\b[A-Z]:)[A-Z]\b)")
_HEADING = re.compile(r"(?:\#{1,6} |\*\*|\[)[^\n:：]{2,80}(?=\n|\Z)")
_HEADING_START = re.compile(r"\n[ \t]{0,3}(?=[#*\[])")
# The stop of an initial or a title ends no sentence.
_LAST_SENTENCE_END = re.compile(
    r""".*(?:
        [.!?…] (?<!\b[A-Z]\.) (?<!\b[DM][rs]\.) (?<!\bMrs\.) (?<!\bProf\.)
        ["'”’)*]{0,3} [ ]
      | [。！？]
      | [ ][ ] (?<=[^\s*+•-][ ][ ])
    )""",
    re.VERBOSE,
)
_LIST_MARK = re.compile(r"\s*(?:[-*+•>|]|\d{1,3}[.)])\s")
_ROLE = re.compile(r" [-–—] [^-–—.!?]{1,40}$|, (?:[Tt]he |an? )?[A-Z][a-z]+(?: [A-Z][a-z]+)*$")
_ROUND = re.compile(r"(?i:round|turn) \d\d?(?: [-–—|]|,) ")
_COLONLESS = re.compile(
    r"(?:^|(?<=[.!?] ))(?:(\*{0,2}\[[^\n\]:]{2,60}\]\*{0,2})(?= +\S)"
    r"|(\*{0,2}[A-Z][\w ()]{1,40}?\*{0,2}) [-–—](?= +[^\s\d]))",
    re.MULTILINE,
)
_WORD = re.compile(r"[^\W_][\w'’#-]{0,29}\.?|#\d\d?|&")


def name_key(name: str) -> str:
    """Equal for all spellings of one name."""
    return name.casefold().replace(" ", "")


def find_labels(text: str, span: Span, declared: frozenset[str] = frozenset()) -> list[Label]:
    """In order, without list items or code. A name whose key is `declared` may have any form."""
    found = sorted([*_before_colons(text, span, declared), *_headings(text, span, declared)])
    code = code_spans(text, *span) if found else []
    labels: list[Label] = []
    for label in found:
        if not (labels and label.start < labels[-1].end) and not covers(code, label.start):
            labels.append(label)
    return labels


def find_colonless_labels(text: str, span: Span, declared: frozenset[str]) -> Iterator[Label]:
    """Names that open a line or a sentence, in square brackets or before a dash."""
    code = code_spans(text, *span)
    for match in _COLONLESS.finditer(text[slice(*span)]):
        start = span.start + match.start()
        reading = _read(match[1] or match[2], "line", declared)
        if reading and reading.place == "line" and not covers(code, start):
            yield _placed(reading, start, span.start + match.end())


def _before_colons(text: str, span: Span, declared: frozenset[str]) -> Iterator[Label]:
    floor = span.start
    for colon in _COLON.finditer(text, *span):
        at = colon.start()
        start = max(floor, at - _LONGEST_LABEL)
        start = text.rfind("\n", start, at) + 1 or start
        floor = at + 1
        starts_line = start == span.start or text[start - 1] == "\n"
        sentence = _LAST_SENTENCE_END.match(text, start, _role_start(text, start, at))
        if sentence and starts_line and _LIST_MARK.fullmatch(text, start, sentence.end()):
            continue
        place: LabelPosition = "sentence" if sentence else "line" if starts_line else "inline"
        start = sentence.end() if sentence else start
        reading = _read(text[start:at], place, declared)
        if reading is None:
            continue
        label = _placed(reading, start, floor)
        marks = _emphasis(text, label)
        if marks and marks not in text[label.written.start + len(label.name) : at]:
            yield _extend_to_closer(text, label, marks, span.end)
        else:
            yield _end_at_closer(text, label, marks)


def _placed(reading: _Reading, offset: int, end: int) -> Label:
    written = Span(offset + reading.written.start, offset + reading.written.end)
    return Label(offset + reading.start, end, written, reading.name, reading.place)


def _role_start(text: str, start: int, end: int) -> int:
    """A role in brackets may hold a full stop, which ends no sentence."""
    bracket = text.rfind("(", start, end)
    return bracket if bracket >= 0 and text[bracket:end].rstrip("*_ ").endswith(")") else end


def _emphasis(text: str, label: Label) -> str:
    """The stars or underscores that the label opens with."""
    return text[label.start : label.written.start].strip("#[ \t")


def _extend_to_closer(text: str, label: Label, marks: str, limit: int) -> Label:
    """Emphasis may close after the colon, or after a role: `**Expert 1: Algebra**`."""
    closer = text.find(marks, label.end, min(limit, label.end + 60))
    if closer < 0 or any(stop in text[label.end : closer] for stop in "\n.!?"):
        return label
    has_role = not is_blank(text, label.end, closer)
    written = Span(label.written.start, closer) if has_role else label.written
    return label._replace(end=closer + len(marks), written=written)


def _end_at_closer(text: str, label: Label, marks: str) -> Label:
    """In `**Expert 1** (algebra):` the role starts the turn, so that no label holds stars."""
    closer = label.written.start + len(label.name)
    if not marks or not text.startswith(marks, closer, label.written.end):
        return label
    return label._replace(end=closer + len(marks), written=Span(label.written.start, closer))


def _headings(text: str, span: Span, declared: frozenset[str]) -> Iterator[Label]:
    starts = [match.end() for match in _HEADING_START.finditer(text, *span)]
    for start in (span.start, *starts):
        line = _HEADING.match(text, start, span.end)
        reading = _read(line[0], "line", declared) if line else None
        if line and reading and reading.place == "line":
            label = _placed(reading, start, line.end())._replace(place="heading")
            yield _end_at_closer(text, label, _emphasis(text, label))


@lru_cache(maxsize=1024)
def _read(clause: str, place: LabelPosition, declared: frozenset[str]) -> _Reading | None:
    """The name that a clause ends with, if it does. Cached, since a debate repeats its labels."""
    if _LIST_MARK.match(clause):
        return None
    bare = clause.lstrip().lstrip("#*_[ ")
    start, written_start = len(clause) - len(clause.lstrip()), len(clause) - len(bare)
    bare = bare.rstrip("*_ \r")
    if "[" in clause[:written_start]:
        bare = bare.removesuffix("]")
    written = Span(written_start, written_start + len(bare))
    if bare.endswith((")", "）", "]")):
        bare = bare[: max(0, *map(bare.rfind, "(（["))].rstrip("*_ ")
    name_end = written_start + len(bare)
    if place != "inline":
        if numbered := _ROUND.match(bare):
            bare = bare[numbered.end() :]
        role = _ROLE.search(bare)
        name = bare[: role.start()].rstrip("*_") if role else bare
        is_address = role and name.casefold() in INTRODUCERS
        if not is_address and (_is_name(name) or name_key(name) in declared):
            return _Reading(start, written, name, place)
    return _read_inline(clause[:name_end], written.end)


def _read_inline(core: str, written_end: int) -> _Reading | None:
    """A label may follow a formula or a number with no full stop between."""
    words = core.rsplit(" ", 3)
    count = 2 if len(words[-1]) <= 2 or (len(words) > 1 and words[-2].lower() in TITLES) else 1
    marked = " ".join(words[-count:])
    name = marked.lstrip("*_")
    before = words[-count - 1] if len(words) > count else ""
    if not _is_name(name) or before.casefold() in INTRODUCERS or before.endswith((",", "-", "|")):
        return None
    written = Span(len(core) - len(name), written_end)
    return _Reading(len(core) - len(marked), written, name, "inline")


def _is_name(name: str) -> bool:
    words = name.split(" ")
    if not name[:1].isalpha() or len(words) > _MOST_WORDS or not all(map(_WORD.fullmatch, words)):
        return False
    if name[0].islower():
        return len(words) <= 2 and name[-1].isdigit() and is_panel_role(stem(words[0]))
    if len(words) > 1 and words[0].casefold() in INTRODUCERS:
        return False
    # "Math expert" and "Expert in number theory" pass; "Ask the expert" does not.
    lower = [word for word in words if word[0].islower()]
    return (
        all(word in JOINERS for word in lower)
        or (len(words) <= 3 and lower == words[-1:])
        or (words[1] in ("in", "of") and len(words) <= 4)
    )
