"""One sample's card and its trace."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import accumulate, dropwhile, groupby, takewhile
from typing import Literal, NamedTuple

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.assess.landmarks import Loop
from gallery.decoding import encode
from gallery.markup import code_html, parted_html, to_html
from gallery.model.samples import (
    AuthorNote,
    Block,
    Content,
    Message,
    Part,
    Problem,
    Sample,
    SampleRow,
    Span,
)
from gallery.parse.episode import Episode
from gallery.parse.trace import BOX_TOKEN, Passage, Trace, Unit
from gallery.render import urls
from gallery.render.episode import (
    LONG,
    call_html,
    holds_secret,
    images_html,
    message_opening,
    result_frame,
    system_html,
    transcript,
)
from gallery.render.maps import page_map, page_outline
from gallery.render.site import SiteArm
from gallery.render.templates import Templates
from gallery.render.views import (
    ShownNote,
    answer_markup,
    author_markup,
    cast_html,
    shown_notes,
    text_markup,
    voices,
)
from gallery.scan import PARAGRAPH_END

# What encloses a run of turns or paragraphs: the author's notes, and the fold of a loop.

_LEAST_FOLDED = 600
"""Characters. A shorter loop is quicker to read than to open."""


class Wrappers(NamedTuple):
    """HTML by the number of a unit. No wrapper overlaps another or leaves its section."""

    before: dict[int, bytes]
    after: dict[int, bytes]

    def wrap(self, units: Sequence[Unit], opening: str, closing: str) -> None:
        self.before[units[0].number] = encode(opening)
        self.after[units[-1].number] = encode(closing)


def wrappers(trace: Trace, loops: Sequence[Loop], notes: Sequence[ShownNote]) -> Wrappers:
    found = Wrappers({}, {})
    noted = _wrap_notes(found, trace, notes) if notes else set()
    for loop in loops:
        # A note is never hidden in a fold.
        for (_, is_noted), group in groupby(
            loop.repeated, key=lambda unit: (_frame(unit), unit.number in noted)
        ):
            units = list(group)
            if not is_noted and units[-1].span.end - units[0].span.start >= _LEAST_FOLDED:
                summary = f"<summary>This passage is written {loop.repeats:,} times</summary>"
                found.wrap(units, f'<details class="repeats">{summary}\n', "</details>\n")
    return found


def _frame(unit: Unit) -> object:
    """Equal for neighbours that lie in one element."""
    block = unit.block
    return block.part, block.message, block.content and block.body


def _wrap_notes(found: Wrappers, trace: Trace, notes: Sequence[ShownNote]) -> set[int]:
    """A note stands at the first of its units. Returns the numbers of all that have one."""
    noted: set[int] = set()
    starting: dict[int, str] = {}
    for note, html in notes:
        if turns := note.turn:
            own = [unit.number for unit in trace.units_in(turns)]
            noted.update(own)
            starting[own[0]] = starting.get(own[0], "") + str(html)
    runs: list[list[Unit]] = []
    previous = None
    for unit in trace.units:
        if unit.number in noted:
            if previous and _frame(previous) == _frame(unit) and unit.number not in starting:
                runs[-1].append(unit)
            else:
                runs.append([unit])
        previous = unit if unit.number in noted else None
    for run in runs:
        margin = f'<div class="margin">{starting.get(run[0].number, "")}</div>'
        found.wrap(run, f'<div class="noted">{margin}<div>\n', "</div></div>\n")
    return noted


# A trace as sections of linkable turns and paragraphs.


class SectionHtml(NamedTuple):
    part: Part | Literal["episode"]
    html: Markup


_RUN_ON_STARTS = ' data-run-on="start"'


class _Writer:
    """A long trace has thousands of paragraphs, so they are joined here and not in a template."""

    def __init__(self, view: "SampleView", root: str) -> None:
        self._trace, landmarks = view.assessed.trace, view.assessed.landmarks
        self._view, self._root, self._anchor = view, root, view.arm.slug
        self._around = wrappers(self._trace, landmarks.loops, view.shown_notes(root))
        self._marks = {n: f' data-mark="{mark}"' for n, mark in landmarks.by_unit().items()}
        self._voices = voices(self._trace)
        self._is_framed = _is_dialogue(view.sample)
        self._parted: Unit | None = None
        """The unit in the middle of which the trace starts to run on."""
        if (start := self._trace.run_on) is not None:
            later = [unit for unit in self._trace.units if unit.span.end > start]
            for at, unit in enumerate(
                u for u in later if u.block.message == later[0].block.message
            ):
                if max(unit.span.start, unit.block.body.start) < start:
                    self._parted = unit
                else:
                    mark = " data-run-on" if at else _RUN_ON_STARTS
                    self._marks[unit.number] = self._marks.get(unit.number, "") + mark

    def _parted_html(self, span: Span) -> str:
        """It stays one element, so that its link and any quotation of it still hold."""
        text, start = self._trace.text, self._trace.run_on
        own, rest = (
            BOX_TOKEN.sub("", one).strip()
            for one in (text[span.start : start], text[start : span.end])
        )
        return f"{to_html(own)}\n<div{_RUN_ON_STARTS}>{to_html(rest)}</div>"

    def sections(self) -> list[SectionHtml]:
        passages = self._trace.passages
        if self._is_framed:
            own = {n: list(group) for n, group in groupby(passages, lambda p: p.block.message)}
            counts = accumulate(one.role != "system" for one in self._view.sample.messages)
            html = b"".join(
                self._message(number, int(shown), own.get(number, []))
                for number, shown in enumerate(counts, 1)
            )
            return [SectionHtml("episode", Markup(html.decode()))]
        if passages and isinstance(self._trace, Episode):
            # The system messages that lead a trace are above it.
            passages = list(dropwhile(lambda one: one.block.role == "system", passages))
        return [
            SectionHtml(part, Markup(b"".join(map(self._passage, group)).decode()))
            for part, group in groupby(passages, key=lambda passage: passage.block.part)
        ]

    def _message(self, number: int, shown: int, passages: list[Passage]) -> bytes:
        """`shown` is its number without the system messages, so that `--system` moves no link."""
        assert isinstance(self._trace, Episode)
        messages, html = self._view.sample.messages, b""
        message = messages[number - 1]
        if message.role == "system":
            return b"".join(map(self._passage, passages))
        for part, group in groupby(passages, key=lambda passage: passage.block.part):
            inner = b"".join(map(self._passage, group))
            html += b'<div class="thought">%b</div>\n' % inner if part == "reasoning" else inner
        if _repeats_problem(message, self._view.problem) and b'"noted"' not in html:
            html = b"<details><summary>The problem, as above</summary>%b</details>" % html
        html = html or b'<p class="absent">This message is empty.</p>'
        is_closing = number == self._trace.closing
        opening = message_opening(message, shown, self._anchor, is_closing)
        html = encode(opening) + html + b"</div>\n"
        return (
            b'<div id="%b-answer">%b</div>' % (self._anchor.encode(), html) if is_closing else html
        )

    def _passage(self, passage: Passage) -> bytes:
        block, numbers, _, paragraphs = passage
        if block.role == "system":
            message = self._view.sample.messages[block.message - 1]
            return encode(system_html(message, self._view.shows_system))
        html = encode(f'<p class="caption">{escape(block.caption)}</p>\n') if block.caption else b""
        if isinstance(self._trace, Episode):
            others = (number for number, to in self._trace.aliases.items() if to in numbers)
            html += encode("".join(f'<span id="{self._anchor}-t{n}"></span>' for n in others))
        attributes = [f' id="{self._anchor}-t{n}"{self._marks.get(n, "")}' for n in numbers]
        if block.content:
            return html + self._whole(passage, block.content, attributes)
        if paragraphs is None:
            return html + self._turn(passage.unit(0))
        if not numbers:
            return html
        part = block.part if block.role == "assistant" else "message"
        start, end = b'<div class="run" data-part="%b">\n' % part.encode(), b"</div>\n"
        parted = self._parted if self._parted and self._parted.number in numbers else None
        if not self._around.before and not parted:
            return b"%b%b%b\n%b" % (html, start, parted_html(paragraphs, "\n", attributes), end)
        each = parted_html(paragraphs, PARAGRAPH_END, attributes).split(PARAGRAPH_END.encode())
        if parted:
            at = numbers.index(parted.number)
            each[at] = encode(f"<div{attributes[at]}>{self._parted_html(parted.span)}</div>")
        return html + self._run(start, end, numbers, [one + b"\n" for one in each])

    def _run(self, start: bytes, end: bytes, numbers: Sequence[int], each: list[bytes]) -> bytes:
        """Only a trace's words may lie in `data-part`, so the run stops for a note or a fold."""
        html = [start]
        for number, one in zip(numbers, each, strict=True):
            if before := self._around.before.get(number):
                html += end, before, start
            html.append(one)
            if after := self._around.after.get(number):
                html += end, after, start
        return b"".join([*html, end]).replace(start + end, b"")

    def _whole(self, passage: Passage, content: Content, attributes: list[str]) -> bytes:
        """A call, a result, a program or an image."""
        block, numbers, edges, _ = passage
        text = self._trace.text[slice(*block.body)]
        if content.kind in ("call", "image"):
            if content.kind == "call":
                # A recorded call's text starts with its name, and a tagged one's does not.
                is_recorded = text == f"{content.name} {content.text}"
                html = call_html(content.name, content.text if is_recorded else text, attributes[0])
            else:
                picture = images_html([content], self._root)
                html = f'<div class="run"><div{attributes[0]}>{picture}</div></div>'
            return self._run(b"", b"", numbers, [encode(html)])
        is_code = content.kind == "code"
        chunks = [self._trace.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True)]
        lines = zip(attributes, code_html(chunks, content.name if is_code else ""), strict=True)
        each = [encode(f'<code class="lines"{own}>{html}</code>') for own, html in lines]
        part = b"response" if is_code else b"result"
        start = b'<div class="code"><pre class="run" data-part="%b">' % part
        inner = self._run(start, b"</pre></div>", numbers, each)
        if is_code:
            return inner
        is_noted = any(number in self._around.before for number in numbers)
        has_role = self._is_framed and self._view.sample.messages[block.message - 1].role == "tool"
        opening, closing = result_frame(
            content, text, is_noted, "" if has_role else ' data-role="tool"'
        )
        return encode(opening) + inner + encode(closing)

    def _turn(self, unit: Unit) -> bytes:
        number, target = unit.number, f"{self._anchor}-t{unit.number}"
        body, is_parted = unit.block.body, unit == self._parted
        is_message = unit.block.message and self._view.sample.messages[unit.block.message - 1].turn
        role = f' data-role="{unit.block.role}"' if is_message else ""
        html = turn_html(
            self._trace,
            unit.block,
            self._voices,
            self._parted_html(body) if is_parted else self._spoken_html(unit.block),
            attributes=f' id="{target}"{self._marks.get(number, "")}{role}',
            pin=f'<a class="pin" href="#{target}" aria-label="Link to turn {number}">{number}</a>',
        )
        before, after = self._around.before.get(number, b""), self._around.after.get(number, b"")
        return before + encode(html) + after

    def _spoken_html(self, turn: Block) -> str:
        """A turn stays one unit, so its words pause for each tagged call and result."""
        text, tools, (start, end), html = self._trace.text, self._trace.tools, turn.body, ""
        first = bisect_left(tools, start, key=lambda tool: tool.span.start)
        last = bisect_right(tools, end, key=lambda tool: tool.body.end)
        for tool in tools[first:last] if turn.role == "assistant" else ():
            inner, name = text[slice(*tool.body)], tool.name_in(text)
            if tool.kind == "call":
                shown = call_html(name, inner, "")
            else:
                frame = result_frame(Content("result", "", name), inner, False, ' data-role="tool"')
                code = f'<code class="lines">{code_html([inner])[0]}</code>'
                shown = f'<div class="code"><pre data-part="result">{code}</pre></div>'.join(frame)
            said = to_html(text[start : tool.span.start].strip())
            html += f'{said}</div>{shown}<div data-part="{turn.part}">'
            start = tool.span.end
        return html + to_html(text[start:end].strip() if html else text[start:end])


def _is_dialogue(sample: Sample) -> bool:
    """Whether each message has a frame. A lone reply and a chat among agents need none."""
    spoken = [message for message in sample.messages if message.role != "system"]
    calls = any(content.kind == "call" for message in spoken for content in message.contents)
    return (len(spoken) > 1 or calls) and not any(message.turn for message in spoken)


def _repeats_problem(message: Message, problem: Problem) -> bool:
    text = "\n\n".join(content.text for content in message.contents if content.kind == "text")
    is_large = len(text) > LONG or any(content.data for content in message.contents)
    pictures = [content.data for content in message.contents if content.kind == "image"]
    is_same = text == problem.text and pictures == [image.data for image in problem.images]
    return message.role == "user" and is_large and is_same


def turn_html(
    trace: Trace,
    block: Block,
    colours: Mapping[str, str],
    html: str,
    attributes: str = "",
    pin: str = "",
) -> str:
    assert block.speaker is not None
    name = escape(block.speaker)
    # `data-part` holds only what the model wrote, so a name taken from a tag goes outside it.
    if block.label:
        between = trace.text[block.label.end : block.body.start]
        written = trace.text[slice(*block.label)] + "".join(c for c in ":：" if c in between)
        given, chip = "", f'<b class="speaker">{escape(written)}</b> '
    else:
        given, chip = f'<b class="speaker">{name}</b>', ""
    return (
        f'<div class="unit turn {colours[block.speaker]}"{attributes} data-speaker="{name}">'
        f'{pin}{given}<div data-part="{block.part}">{chip}{html}</div></div>\n'
    )


_PROSE = 40
"""Characters. A longer answer is set smaller."""


@dataclass(frozen=True)
class SampleView:
    """What sample.html sees of a sample. It reads recorded values straight from `row`."""

    templates: Templates
    arm: SiteArm
    problem: Problem
    assessed: Assessed
    notes: Sequence[AuthorNote]
    has_siblings: bool
    longest: int
    """The most tokens in any sample of the problem."""
    says_ungraded: bool
    overall: str
    """The arm's result over all its samples."""
    shows_system: bool = False

    @property
    def row(self) -> SampleRow:
        return self.assessed.row

    @property
    def sample(self) -> Sample:
        return self.assessed.sample

    @property
    def raw_url(self) -> str:
        flat = urls.raw_file(self.problem.id, self.arm.id, self.row.number)
        return urls.raw_episode_file(flat) if self.sample.is_episode else flat

    @property
    def raw_reasoning_url(self) -> str:
        return urls.raw_reasoning_file(urls.raw_file(self.problem.id, self.arm.id, self.row.number))

    def raw_files(self) -> list[tuple[str, str]]:
        sample, flat = self.sample, urls.raw_file(self.problem.id, self.arm.id, self.row.number)
        files = [(flat, sample.completion)]
        if sample.reasoning:
            files.append((self.raw_reasoning_url, sample.reasoning))
        if not sample.is_episode:
            return files
        # People have linked to an episode's flat text, so its files stay.
        whole = transcript(sample.messages, self.shows_system)
        kept = [
            (url, whole if holds_secret(text, sample.messages) else text) for url, text in files
        ]
        return [*kept, (self.raw_url, whole)]

    @cached_property
    def answer(self) -> Markup | None:
        return answer_markup(self.row.answer)

    @property
    def has_badge(self) -> bool:
        return (
            self.says_ungraded
            or self.row.verdict != "ungraded"
            or self.row.graded_by is not None
            or bool(self.row.credit)
        )

    @property
    def is_prose(self) -> bool:
        return len(self.row.answer or "") > _PROSE

    @property
    def runs_on(self) -> bool:
        return self.assessed.trace.run_on is not None

    @property
    def is_in_doubt(self) -> bool:
        """Says why an answer that may look plainly right or wrong has no verdict."""
        answer = self.assessed.trace.found_answer
        if not (answer and self.sample.expected and self.row.verdict == "ungraded"):
            return False
        return answer.doubted or any(rival != answer.text for rival in answer.rivals)

    @cached_property
    def wording(self) -> Markup | None:
        return answer_markup(self.row.override_answer)

    @cached_property
    def own_expected(self) -> Markup | None:
        expected = self.sample.expected
        return None if expected == self.problem.expected else answer_markup(expected)

    @cached_property
    def own_prompt(self) -> Markup | None:
        prompt, messages = self.sample.problem, self.sample.messages
        is_below = any(one.text == prompt for message in messages for one in message.contents)
        return None if prompt == self.problem.text or is_below else text_markup(prompt)

    def reason(self, root: str) -> Markup | None:
        """Why the author or a judge gave the verdict. Only the author's text may hold links."""
        verdict = self.assessed.verdict
        if verdict.graded_by != "override":
            return text_markup(verdict.reason)
        return author_markup(verdict.reason, root)

    def shown_notes(self, root: str) -> list[ShownNote]:
        return shown_notes(self.templates, self.notes, root, self.arm.slug, len(self.row.speakers))

    def sections(self, root: str) -> list[SectionHtml]:
        return _Writer(self, root).sections()

    @property
    def system(self) -> Markup:
        """The system messages that lead the trace, unless they are in its frames."""
        leading = takewhile(lambda one: one.role == "system", self.sample.messages)
        shown = () if _is_dialogue(self.sample) else leading
        return Markup("".join(system_html(message, self.shows_system) for message in shown))

    def own_images(self, root: str) -> Markup:
        images = self.sample.images
        return Markup("" if images == self.problem.images else images_html(images, root))

    @property
    def map(self) -> Markup:
        return Markup(page_map(self.assessed, self.arm.slug, self.notes))

    @property
    def outline(self) -> Markup:
        return Markup(page_outline(self.assessed, self.arm.slug, self.notes))

    @property
    def cast(self) -> Markup:
        return cast_html(self.assessed.trace)
