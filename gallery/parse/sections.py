"""Decide which tags are structural, and cut the text at them into reasoning and response."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from gallery.model import Span
from gallery.parse.spans import is_blank, trim
from gallery.parse.tags import Kind, Tag, find_tags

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
        self.open: set[Kind] = self._opened_by_prompt()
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

    def _opened_by_prompt(self) -> set[Kind]:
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
