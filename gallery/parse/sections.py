"""Find the tags that give a trace its structure, and cut it into reasoning and response."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from gallery.model.samples import Span
from gallery.scan import code_spans, covers, is_blank, trim

# Find the tags and special tokens that could give a trace its structure.

TagKind = Literal["think", "synonym", "debate", "answer", "response", "conversation", "token"]


class Tag(NamedTuple):
    start: int
    end: int
    kind: TagKind
    closes: bool = False


# Not every `<|word|>` is a token: `-1<|x|>0` is mathematics.
_TOKENS = (
    r"(?:im_start|start)\|>(?:(?:assistant|user|system)\b)?"
    r"|(?:open|close)\|>(?:response|message)<\|sep\|>"
    r"|start_header_id\|>\w{1,12}<\|end_header_id\|>"
    r"|(?:[a-z]{2,12}_\w{2,30}|endoftext|endofturn|end|return|call|message|channel|constrain"
    r"|eos|eot|pad|assistant|user|observation)\|>"
)
# A group is named after its kind of tag, with "_end" for a closer.
_ANGLED = re.compile(
    rf"""<(?:
      (?P<think>(?:[a-z]{{1,12}}:)?think>|\|open\|>think<\|sep\|>
        |\|(?:begin_of_thought|start_thinking|inner_prefix)\|>|\|im_start\|>think\b
        |\|channel\|>(?:analysis|commentary)|\|channel>thought)
    | (?P<think_end>/(?:[a-z]{{1,12}}:)?think>|\|close\|>think<\|sep\|>
        |\|(?:end_of_thought|end_thinking|inner_suffix)\|>|\|im_start\|>answer\b
        |\|channel\|>final|channel\|>)
    | (?P<synonym>(?:thinking|thought|reasoning)>)
    | (?P<synonym_end>/(?:thinking|thought|reasoning)>)
    | (?P<debate>mul?ti[-_ ]?persona[-_ ]?debate>)
    | (?P<debate_end>/mul?ti[-_ ]?persona[-_ ]?debate>)
    | (?P<answer>answer>) | (?P<answer_end>/answer>)
    | (?P<response>response>) | (?P<response_end>/response>)
    | (?P<conversation>conversation>) | (?P<conversation_end>/conversation>)
    | (?P<token>\|(?:{_TOKENS})|｜[\w▁]{{1,30}}｜>|start_of_turn>(?:model|user)?|end_of_turn>
        |turn\|>|(?:seed:)?[be]os>|pad>|/s>(?=\s*(?:\Z|</s>|<pad>)))
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_GROUPS = {
    kind + "_end" * closes: (kind, closes) for kind in get_args(TagKind) for closes in (False, True)
}

# Tags with no angle bracket, by a substring that is quick to look for.
_OTHER_TAGS = {
    "THINK": r"\[(?:(?P<think>THINK)|(?P<think_end>/THINK))\]",
    "[|": r"(?P<token>\[\|(?:endofturn|assistant|user|system)\|\])",
    "◁": r"◁(?:(?P<think>think)|(?P<think_end>/think))▷",
    "assistant": r"assistant(?:(?P<think_end>final)|(?P<token>analysis|commentary))",
}
# The words that open and close the reasoning of s1 and of Granite.
_BARE_PAIRS = [
    (re.compile(r"\s*(think)[ \t\r]*\n"), re.compile(r"\n(answer)[ \t\r]*(?:\n|\Z)")),
    (re.compile(r"\s*(Here is my thought process:)"), re.compile(r"(Here is my response:)")),
]
# Written another way, they stay in the text, since their paragraphs have permanent numbers.
_SHOWN_PAIR = re.compile(r"\s*()Here['’]s my thought process:.*?\n\n()Here['’]s my response:", re.S)
_BARE_CHANNEL = re.compile(r"\s*((?:assistant)?analysis|final(?=[A-Z]))")
_OPENS_BARE = re.compile(r"\s*+(?:think|Here is my|Here.s my|assistant|analysis|final)")
_TALKED_ABOUT = re.compile(
    r"(?:[ .…]{0,5}</\w{1,20}>)? ?(?:(?:tags?|tokens?)\b|标签)| (?:and|or|blocks?)\b|[.,](?:\s|\Z)"
)


def find_tags(text: str, start: int, end: int) -> list[Tag]:
    """In order, without those that are quoted, talked about or in code."""
    tags = _matches(_ANGLED, text, start, end) if "<" in text else []
    others = list(_bare_words(text, start, end)) if _OPENS_BARE.match(text, start, end) else []
    for sign, pattern in _OTHER_TAGS.items():
        # One character is found many times as fast as a word.
        if sign[-1] in text and text.find(sign, start, end) >= 0:
            others += _matches(re.compile(pattern), text, start, end)
    if others:
        tags = _without_overlaps(sorted(tags + others))
    if not tags:
        return tags
    tags = [tag for tag in tags if not is_mention(text, tag.start, tag.end)]
    return _outside_code(text, _resolve_synonyms(text, tags), start, end)


def _matches(pattern: re.Pattern[str], text: str, start: int, end: int) -> list[Tag]:
    return [
        Tag(*match.span(), *_GROUPS[match.lastgroup or ""])
        for match in pattern.finditer(text, start, end)
    ]


def _bare_words(text: str, start: int, end: int) -> Iterator[Tag]:
    """Markers that decoding left as plain words. They count only if the text opens with one."""
    for opens, closes in _BARE_PAIRS:
        if opener := opens.match(text, start, end):
            closer = closes.search(text, opener.end(1), end)
            # A whole sentence with no closer may be any model's way to begin its response.
            if closer or opener[1].isalpha():
                yield Tag(*opener.span(1), "think")
            if closer:
                yield Tag(*closer.span(1), "think", closes=True)
    if pair := _SHOWN_PAIR.match(text, start, end):
        yield Tag(*pair.span(1), "think")
        yield Tag(*pair.span(2), "think", closes=True)
    if channel := _BARE_CHANNEL.match(text, start, end):
        following = text[channel.end() : channel.end() + 1]
        if following.isupper() or following == "<" or text.find("assistantfinal", start, end) > 0:
            yield Tag(*channel.span(1), "think", closes=channel[1] == "final")


def _resolve_synonyms(text: str, tags: list[Tag]) -> list[Tag]:
    """`<reasoning>` and its like count only as the outermost tags, and only under one name."""

    def name(tag: Tag) -> str:
        return text[tag.start : tag.end].strip("</>").lower()

    synonyms = [tag for tag in tags if tag.kind == "synonym"]
    if not synonyms:
        return tags
    has_own_tags = any(tag.kind in ("think", "debate") for tag in tags)
    chosen = None if has_own_tags else name(synonyms[0])
    return [
        tag._replace(kind="think") if tag.kind == "synonym" else tag
        for tag in tags
        if tag.kind != "synonym" or name(tag) == chosen
    ]


def _without_overlaps(tags: list[Tag]) -> list[Tag]:
    kept = tags[:1]
    for tag in tags[1:]:
        if tag.start >= kept[-1].end:
            kept.append(tag)
    return kept


def is_mention(text: str, start: int, end: int) -> bool:
    """Whether the tag at this place is quoted or talked about."""
    before = text[start - 1 : start]
    if before in ("`", '"', "'"):
        return text.startswith(before, end)
    if before != " " or text[start:end].lower() == "</answer>":
        return False
    follows_word = text[max(0, start - 2) : start].strip() != ""
    return follows_word and _TALKED_ABOUT.match(text, end) is not None


def _outside_code(text: str, tags: list[Tag], start: int, end: int) -> list[Tag]:
    code = code_spans(text, start, end)
    if not code:
        return tags
    visible = [tag for tag in tags if not covers(code, tag.start)]
    last = next((tag for tag in reversed(visible) if tag.kind in ("think", "debate")), None)
    if last is None or last.closes:
        return visible
    # A fence left open in the reasoning can pair with one in the response, and hide the closer.
    for closer in tags:
        if closer.start > last.start and closer.closes and closer.kind == last.kind:
            code = code_spans(text, closer.end, end)
            return [tag for tag in visible if tag < closer] + [
                tag for tag in tags if tag >= closer and not covers(code, tag.start)
            ]
    return visible


# Decide which tags are structural, and cut the text at them into reasoning and response.

SectionKind = Literal["think", "debate", "answer", "plain"]


class Section(NamedTuple):
    kind: SectionKind
    span: Span


@dataclass(slots=True)
class Layout:
    sections: list[Section] = field(default_factory=list)
    markup: list[Span] = field(default_factory=list)
    answer_block: Span | None = None
    has_panel_tags: bool = False
    has_whole_debate: bool = False
    """A debate was opened, held some text, and was closed before any answer."""
    unfinished: bool = False
    """The text ends inside the reasoning."""


def lay_out(text: str, completion_start: int, *, cut_off: bool) -> Layout:
    """What lies before `completion_start` came in a field of its own, and is all reasoning."""
    layout = Layout()
    if completion_start:
        _split(text, Span(0, completion_start), layout, "think", cut_off)
        layout.unfinished = (
            bool(layout.sections)
            and is_blank(text, completion_start, len(text))
            and not (layout.markup and layout.markup[-1].start >= layout.sections[-1].span.end)
        )
    unfinished = _split(text, Span(completion_start, len(text)), layout, "plain", cut_off)
    layout.unfinished |= unfinished
    return layout


def _split(text: str, span: Span, layout: Layout, outside: SectionKind, cut_off: bool) -> bool:
    """Add to the layout, and say whether the reasoning was left open."""
    if tags := find_tags(text, *span):
        return _Splitter(text, span, tags, layout, outside, cut_off).run()
    whole = trim(text, *span)
    if whole.start < whole.end:
        layout.sections.append(Section(outside, whole))
    return False


class _Splitter:
    """Walks the tags in order. A tag that is not cut at stays in its section, as text."""

    def __init__(
        self,
        text: str,
        span: Span,
        tags: list[Tag],
        layout: Layout,
        outside: SectionKind,
        cut_off: bool,
    ) -> None:
        self.text, self.layout, self.outside, self.cut_off = text, layout, outside, cut_off
        self.position, self.end = span
        self.tags = tags
        self.last_closer = {tag.kind: tag.start for tag in self.tags if tag.closes}
        self.last_answer = max(
            (tag.start for tag in self.tags if tag.kind == "answer" and not tag.closes), default=-1
        )
        self.content_end = self._content_end()
        self.open: set[TagKind] = self._opened_by_prompt()
        self.debate_start: int | None = None
        self.in_response_tag = False
        self.previous_end = span.start

    def run(self) -> bool:
        for tag in self.tags:
            if tag.kind == "token":
                self._cut(tag)
            elif self.layout.answer_block is not None or "answer" in self.open:
                self._after_answer_opens(tag)
            elif tag.kind == "answer":
                self._answer(tag)
            elif tag.kind == "debate":
                self._debate(tag)
            elif tag.kind == "think":
                self._think(tag)
            elif tag.kind == "response":
                self._response(tag)
            else:
                self._conversation(tag)
            self.previous_end = tag.end
        self._add_section(self.end)
        self._close_answer(by_tag=False)
        return bool(self.open)

    def _content_end(self) -> int:
        """Where the text ends, but for trailing closers and special tokens."""
        end = self.end
        for tag in reversed(self.tags):
            if not (tag.closes or tag.kind == "token") or not is_blank(self.text, tag.end, end):
                break
            end = tag.start
        return trim(self.text, self.position, end).end

    def _opened_by_prompt(self) -> set[TagKind]:
        """A chat template may end with the opener, so that only the closer is generated."""
        first = next((tag for tag in self.tags if tag.kind in ("think", "debate")), None)
        if first is None or not first.closes:
            return set()
        is_stray = bool(self.layout.sections) and first.start >= self.content_end
        return set() if is_stray else {first.kind}

    def _think(self, tag: Tag) -> None:
        if "conversation" in self.open or self.open == {"debate"}:
            return
        if tag.closes:
            if self.open or self._follows_cut(tag) or self.outside == "think":
                self._cut(tag)
                self.open.clear()
        elif self._follows_cut(tag) or (not self.open and self._opens_block(tag)):
            self._cut(tag)
            self.open.add("think")

    def _opens_block(self, tag: Tag) -> bool:
        return self._closes_later(tag) or self.text[tag.start - 1] in "\n.!?。"

    def _debate(self, tag: Tag) -> None:
        is_first = not self.layout.has_panel_tags
        if self.open == {"think"} and (tag.closes or not self._starts_line(tag)):
            return
        self.layout.has_panel_tags = True
        sections = self.layout.sections
        if tag.closes:
            self._cut(tag, "debate" if is_first else None)
            self.open.discard("debate")
            if self.debate_start is not None and len(sections) > self.debate_start:
                self.layout.has_whole_debate = True
            self.debate_start = None
        else:
            # What comes before the first debate is a preamble, not a response.
            self._cut(tag, "think" if is_first else None)
            if "debate" not in self.open:
                self.debate_start = len(sections)
            self.open.add("debate")

    def _response(self, tag: Tag) -> None:
        """`<response>` is structural only straight after the reasoning. Elsewhere it may be XML."""
        follows_reasoning = bool(self.layout.sections) and self._follows_cut(tag) and not self.open
        if self.in_response_tag if tag.closes else follows_reasoning:
            self._cut(tag)
            self.in_response_tag = not tag.closes

    def _conversation(self, tag: Tag) -> None:
        """Inside a conversation, `<think>` marks a turn."""
        if tag.closes:
            self.open.discard("conversation")
        elif "think" in self.open and self._closes_later(tag):
            self.open.add("conversation")

    def _answer(self, tag: Tag) -> None:
        if tag.closes or self.outside == "think":
            return
        if not self.open or self._ends_reasoning(tag):
            self._cut(tag)
            self.open = {"answer"}
            self.layout.answer_block = Span(tag.end, tag.end)

    def _ends_reasoning(self, answer: Tag) -> bool:
        """Whether a block inside the reasoning is the answer, and no draft of one."""
        closer = max(self.last_closer.get(kind, -1) for kind in self.open)
        if self.cut_off or answer.start < closer < self.content_end:
            return False
        if "debate" in self.open and self._starts_line(answer) and closer < answer.start:
            return True
        is_last = answer.start == self.last_answer
        if not self._closes_later(answer):
            return is_last and self.text.find("\n\n", answer.end + 2, self.content_end) < 0
        return is_last and self.last_closer["answer"] >= self.content_end

    def _after_answer_opens(self, tag: Tag) -> None:
        if tag.kind == "answer" and tag.closes and "answer" in self.open:
            self._cut(tag)
            self._close_answer(by_tag=True)
        elif tag.kind == "response" and tag.closes:
            self._response(tag)
        elif tag.kind == "debate" and tag.closes and self._follows_cut(tag):
            self.layout.has_panel_tags = True
            self._cut(tag)

    def _close_answer(self, *, by_tag: bool) -> None:
        if "answer" in self.open:
            self.open.clear()
            inside = [span for kind, span in self.layout.sections if kind == "answer"]
            if inside:
                # Without its closer, the block ends at the first special token.
                self.layout.answer_block = Span(inside[0].start, inside[-1 if by_tag else 0].end)

    def _starts_line(self, tag: Tag) -> bool:
        return self.text[tag.start - 1] == "\n" or self._follows_cut(tag)

    def _closes_later(self, tag: Tag) -> bool:
        return self.last_closer.get(tag.kind, -1) > tag.start

    def _follows_cut(self, tag: Tag) -> bool:
        return self.previous_end == self.position and is_blank(self.text, self.position, tag.start)

    def _cut(self, tag: Tag, kind: SectionKind | None = None) -> None:
        self._add_section(tag.start, kind)
        self.layout.markup.append(Span(tag.start, tag.end))
        self.position = tag.end

    def _add_section(self, end: int, kind: SectionKind | None = None) -> None:
        if not is_blank(self.text, self.position, end):
            span = trim(self.text, self.position, end)
            self.layout.sections.append(Section(kind or self._current_kind(), span))

    def _current_kind(self) -> SectionKind:
        if "answer" in self.open:
            return "answer"
        if "debate" in self.open:
            return "debate"
        return "think" if self.open else self.outside
