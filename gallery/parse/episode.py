"""A sample as it is shown: every message in order, with calls, results and code set apart.

Links and notes name paragraphs by the numbers that they have in the sample's flat text. So that
text is parsed too, each of its numbers goes to the same words here, and the rest follow on.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, groupby, pairwise

from gallery.model.samples import COMMENTARY, Block, Content, Message, Sample, Span, Turns
from gallery.parse import parse
from gallery.parse.tools import ToolText, without_results
from gallery.parse.trace import Passage, Trace, Unit
from gallery.scan import Paragraphs, trim

_SIGN_OFF = "TERMINATE"
"""AutoGen's agents end a chat with this word."""

Anchors = list[tuple[int, int]]
"""Places in the text, each with the number that the unit there must have."""


@dataclass(frozen=True)
class Episode(Trace):
    laid: Sequence[Passage] = ()
    aliases: dict[int, int] = field(default_factory=dict)
    """Where two paragraphs of the flat text are one unit here, the number that stands for both."""
    closing: int = 0
    """The message that gives the answer."""

    @cached_property
    def passages(self) -> list[Passage]:
        return list(self.laid)

    def units_in(self, turns: Turns) -> list[Unit]:
        """Numbers need not follow the order of messages, so a range over several goes by place."""
        first, last = (self.aliases.get(number, number) for number in turns)
        ends = [at for at, unit in enumerate(self.units) if unit.number in (first, last)]
        if len({self.units[at].block.message for at in ends}) > 1:
            return self.units[ends[0] : ends[-1] + 1]
        return [u for u in self.units if first <= u.number <= last or u.number in (first, last)]


def parse_sample(sample: Sample, cut_off: bool, code: str | None = None) -> Trace:
    """`code` is the language of a response that is a program."""
    trace = flat = parse(
        sample.completion, reasoning=sample.reasoning, problem=sample.question, cut_off=cut_off
    )
    if sample.is_episode:
        trace = _Transcript(sample, cut_off, code).finish(flat)
    elif flat.tools or code:
        anchors = [(unit.span.start, unit.number) for unit in flat.units]
        trace = _numbered(replace(flat, reread=flat.own), list(_set_apart(flat, code)), anchors)
    # With nothing to compare it to, the last thing that a model said is no answer.
    if trace.found_answer and not sample.expected and (code or not trace.found_answer.declared):
        return replace(trace, found_answer=None)
    return trace


def _set_apart(trace: Trace, code: str | None) -> Iterator[Passage]:
    """The passages of one text, with its tagged calls and results cut out of its paragraphs."""
    text, turns = trace.text, [block.body for block in trace.blocks if block.speaker is not None]
    tools = [
        tool
        for tool in trace.tools
        if not any(turn.start < tool.span.end and tool.span.start < turn.end for turn in turns)
    ]
    done = position = 0
    for passage in trace.passages:
        block, (start, end) = passage.block, passage.block.body
        if position <= start and (done == len(tools) or end <= tools[done].span.start):
            is_code = block.part == "response" and not tools and text.find("```", start, end) < 0
            if code and is_code and block.speaker is None:
                body = Span(len(text[:start].rstrip(" \t")), end)
                passage = _whole(block._replace(body=body, content=Content("code", "", code)))
            yield passage
            continue
        position = max(position, start)
        while done < len(tools) and tools[done].span.start < end:
            kind, span, body = tools[done]
            yield from _prose(text, block, position, span.start)
            own = Block(block.part, body, content=Content(kind, "", tools[done].name_in(text)))
            yield _whole(own._replace(role="tool") if kind == "result" else own)
            done, position = done + 1, span.end
        yield from _prose(text, block, position, end)


def _prose(text: str, block: Block, start: int, end: int) -> Iterator[Passage]:
    body = trim(text, start, max(start, end))
    if body.start < body.end:
        paragraphs = Paragraphs(text[slice(*body)])
        yield Passage(block._replace(body=body), (), paragraphs.edges(body.start), paragraphs)


def _whole(block: Block) -> Passage:
    return Passage(block, (), [(block.label or block.body).start, block.body.end], None)


def _numbered(trace: Trace, passages: list[Passage], anchors: Anchors, closing: int = 0) -> Episode:
    anchors.sort()
    places = [place for place, _ in anchors]
    passages = [_parted(trace.text, passage, places) for passage in passages]
    # An empty unit still takes what points at it.
    ends = [
        max(end, start + 1)
        for one in passages
        for start, end in zip(one.edges[::2], one.edges[1::2], strict=True)
    ]
    numbers: dict[int, int] = {}
    aliases = {}
    for place, number in anchors if ends else ():
        kept = numbers.setdefault(min(bisect_right(ends, place), len(ends) - 1), number)
        if kept != number:
            aliases[number] = kept
    index, fresh = count(), count(max((number for _, number in anchors), default=0) + 1)
    laid = [
        one._replace(numbers=[numbers.get(next(index)) or next(fresh) for _ in one.edges[::2]])
        for one in passages
    ]
    known = {name: getattr(trace, name) for name in Trace.__dataclass_fields__}
    known["blocks"] = tuple(one.block for one in laid)
    return Episode(**known, laid=laid, aliases=aliases, closing=closing)


def _parted(text: str, passage: Passage, places: list[int]) -> Passage:
    """A result or a program has a unit for each paragraph that it has in the flat text."""
    content, (start, end) = passage.block.content, passage.block.body
    if content is None or content.kind not in ("result", "code"):
        return passage
    inside = places[bisect_right(places, start) : bisect_left(places, end)]
    lines = {text.rfind("\n", start, place) + 1 for place in inside} - {0}
    return passage._replace(edges=[at for s in pairwise([start, *sorted(lines), end]) for at in s])


def _moved(span: Span, by: int) -> Span:
    return Span(span.start + by, span.end + by)


def _moved_block(block: Block, by: int) -> Block:
    return block._replace(
        body=_moved(block.body, by), label=block.label and _moved(block.label, by)
    )


class _Transcript:
    """Lays the messages end to end as one text, which never holds a system message."""

    def __init__(self, sample: Sample, cut_off: bool, code: str | None) -> None:
        self._sample, self._cut_off, self._code = sample, cut_off, code
        self._text, self._passages = "", list[Passage]()
        self._tools: list[ToolText] = []
        self._anchors: Anchors = []
        self._stored: list[tuple[Content, int]] = []
        """Each content, and where it starts here, or -1 if nowhere."""
        self._reply, self._reply_at = parse("", cut_off=cut_off), 0
        self._calls: list[Block] = []
        self._is_group = any(message.turn for message in sample.messages)
        answering = (at for at, message in enumerate(sample.messages, 1) if self._answers(message))
        self._closing = max(answering, default=len(sample.messages))

    def _answers(self, message: Message) -> bool:
        if self._is_group:
            texts = (content.text for content in message.contents if content.kind == "text")
            said = any(text.strip() not in ("", _SIGN_OFF) for text in texts)
        else:
            said = any(one.name != COMMENTARY for one in message.contents) or not message.contents
        return said and message.role == "assistant"

    def finish(self, flat: Trace) -> Episode:
        for number, message in enumerate(self._sample.messages, 1):
            self._add_message(number, message)
        reply, by = self._reply.own, self._reply_at
        answer = reply.found_answer and reply.found_answer.moved(by)
        # What is said on the way to a call concludes nothing, unless it is called the answer.
        answer = None if self._calls and answer and not answer.declared else answer
        truncated = self._cut_off or (self._reply.truncated and not self._calls)
        text = without_results(self._text, self._tools)
        run_on = None if self._reply.run_on is None else self._reply.run_on + by
        calls = self._calls if run_on is None else []
        own = Trace(
            text=text[:run_on],
            blocks=(*(_moved_block(block, by) for block in reply.blocks), *calls),
            markup=(),
            found_answer=answer,
            truncated=truncated,
            well_formed=None if self._is_group else reply.well_formed,
            answer_block=reply.answer_block and _moved(reply.answer_block, by),
        )
        whole = replace(own, text=self._text, tools=tuple(self._tools), run_on=run_on, reread=own)
        anchors = self._anchors if self._is_group else list(self._anchors_of(flat))
        return _numbered(whole, self._passages, anchors, self._closing)

    def _add_message(self, number: int, message: Message) -> None:
        is_early = self._is_group and number < self._closing
        block = Block("reasoning" if is_early else "response", Span(0, 0), message=number)
        block, contents = block._replace(role=message.role), list(message.contents)
        if message.role == "system":
            at = len(self._text)
            self._stored += [(content, -1) for content in contents]
            self._passages.append(Passage(block._replace(body=Span(at, at)), (), [], None))
            return
        if message.turn and message.role == "tool":
            self._anchors.append((len(self._text), message.turn))
        elif message.turn:
            contents = self._add_turn(message, block)
        while contents:
            content = contents.pop(0)
            if content.kind not in ("text", "reasoning"):
                self._add_whole(content, block)
            elif message.role != "assistant" or self._is_group or content.name:
                is_thought = content.kind == "reasoning"
                caption = content.name or ("Reasoning" if is_thought else None)
                own = block._replace(part="reasoning", caption=caption) if is_thought else block
                start = self._write(content, is_own=message.role == "assistant")
                self._passages += _prose(self._text, own, start, len(self._text))
            elif content.kind == "reasoning" and contents and contents[0].kind == "text":
                self._add_reply(content, contents.pop(0), number)
            else:
                nothing = Content("text", "")
                pair = (nothing, content) if content.kind == "text" else (content, nothing)
                self._add_reply(*pair, number)

    def _write(self, content: Content, is_own: bool = True, gap: str = "\n\n") -> int:
        start = len(self._text)
        self._text += content.text + gap
        self._stored.append((content, start))
        if not is_own:
            span = Span(start, len(self._text))
            self._tools.append(ToolText("result", span, span))
        return start

    def _add_whole(self, content: Content, block: Block) -> None:
        is_call = content.kind == "call"
        # A search finds a call by its tool's name too.
        words = {"call": f"{content.name} {content.text}", "image": "[image]"}.get(content.kind)
        start = self._write(content._replace(text=words or content.text), is_own=is_call)
        block = block._replace(body=Span(start, len(self._text) - 2), content=content)
        self._passages.append(_whole(block))
        self._tools += [ToolText("call", block.body, block.body)] * is_call
        if is_call and block.message == self._closing:
            self._calls.append(block)

    def _add_turn(self, message: Message, block: Block) -> list[Content]:
        """Nothing inside an agent's words is structure. Returns the message's other contents."""
        words = "\n\n".join(one.text for one in message.contents if one.kind == "text")
        name = message.speaker or ""
        turn = Content("text", f"{name}: {words}")
        start = self._write(turn, is_own=message.role == "assistant")
        body = trim(self._text, start + len(name) + 1, len(self._text))
        block = block._replace(body=body, speaker=name, label=Span(start, start + len(name)))
        self._passages.append(_whole(block))
        self._anchors.append((start, message.turn))
        if block.message == self._closing and message.role == "assistant":
            said = self._text[slice(*body)].removesuffix(_SIGN_OFF).rstrip()
            self._reply = parse(said, problem=self._sample.question, cut_off=self._cut_off)
            self._reply_at = body.start
        return [content for content in message.contents if content.kind != "text"]

    def _add_reply(self, thought: Content, said: Content, number: int) -> None:
        is_closing = number == self._closing
        cut_off, problem = self._cut_off and is_closing, self._sample.question
        trace = parse(said.text, reasoning=thought.text, problem=problem, cut_off=cut_off)
        by = self._write(thought, gap="")
        self._write(said)
        for passage in _set_apart(trace, self._code if is_closing else None):
            block = _moved_block(passage.block, by)._replace(message=number)
            edges = [edge + by for edge in passage.edges]
            self._passages.append(passage._replace(block=block, edges=edges))
        self._tools += [ToolText(k, _moved(s, by), _moved(b, by)) for k, s, b in trace.tools]
        if is_closing and (said.text or not self._reply.response):
            self._reply, self._reply_at, self._calls = trace, by, []

    def _anchors_of(self, flat: Trace) -> Iterator[tuple[int, int]]:
        stored = sorted((c.stored, at, c.text) for c, at in self._stored if c.stored)
        lasts = [max(span.start, span.end - 1) for span, _, _ in stored[:-1]]
        units = flat.units if stored else []
        for index, own in groupby(units, lambda unit: bisect_left(lasts, unit.span.start)):
            span, at, text = stored[index]
            # Only where the flat text has the very same words can a place inside them be found.
            is_same = flat.text[slice(*span)] == text.strip()
            indent = len(text) - len(text.lstrip())
            for number, (start, _), _ in own if at >= 0 else ():
                is_inside = is_same and start > span.start
                yield at + (indent + start - span.start) * is_inside, number
