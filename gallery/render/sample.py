"""One sample's card and its trace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.assess.landmarks import Landmarks, Loop
from gallery.markup import parted_html, to_html
from gallery.model.samples import (
    AuthorNote,
    Block,
    Part,
    Problem,
    Sample,
    SampleRow,
    Span,
    any_estimated,
)
from gallery.model.utf8 import encode
from gallery.parse.trace import BOX_TOKEN, Passage, Trace, Unit
from gallery.render import urls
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
from gallery.scan import PARAGRAPH_END, Paragraphs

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
    noted = _wrap_notes(found, trace.units, notes) if notes else set()
    for loop in loops:
        # A note is never hidden in a fold.
        for (_, is_noted), group in groupby(
            loop.repeated, key=lambda unit: (unit.part, unit.number in noted)
        ):
            units = list(group)
            if not is_noted and units[-1].span.end - units[0].span.start >= _LEAST_FOLDED:
                summary = f"<summary>This passage is written {loop.repeats:,} times</summary>"
                found.wrap(units, f'<details class="repeats">{summary}\n', "</details>\n")
    return found


def _wrap_notes(found: Wrappers, units: Sequence[Unit], notes: Sequence[ShownNote]) -> set[int]:
    """A note stands at the first of its units. Returns the numbers of all that have one."""
    noted: set[int] = set()
    starting: dict[int, str] = {}
    for note, html in notes:
        if turns := note.turn:
            own = [unit.number for unit in units if turns.first <= unit.number <= turns.last]
            noted.update(own)
            starting[own[0]] = starting.get(own[0], "") + str(html)
    runs: list[list[Unit]] = []
    previous = None
    for unit in units:
        if unit.number in noted:
            if previous and previous.part == unit.part and unit.number not in starting:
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
    part: Part
    html: Markup


def sections(
    trace: Trace, anchor: str, landmarks: Landmarks, notes: Sequence[ShownNote]
) -> list[SectionHtml]:
    """A long trace has thousands of paragraphs, so they are joined here and not in a template."""
    writer = _Writer(trace, anchor, landmarks.by_unit(), wrappers(trace, landmarks.loops, notes))
    return [
        SectionHtml(part, Markup(b"".join(map(writer.passage, passages)).decode()))
        for part, passages in groupby(trace.passages, key=lambda passage: passage.block.part)
    ]


_RUN_ON_STARTS = ' data-run-on="start"'


class _Writer:
    def __init__(
        self, trace: Trace, anchor: str, marks: Mapping[int, str], around: Wrappers
    ) -> None:
        self._trace, self._anchor, self._around = trace, anchor, around
        self._marks = {number: f' data-mark="{mark}"' for number, mark in marks.items()}
        self._voices = voices(trace)
        self._parted: Unit | None = None
        """The unit in the middle of which the trace starts to run on."""
        if (start := trace.run_on) is not None:
            for at, unit in enumerate(unit for unit in trace.units if unit.span.end > start):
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

    def passage(self, passage: Passage) -> bytes:
        block, numbers, _, paragraphs = passage
        html = encode(f'<p class="caption">{escape(block.caption)}</p>\n') if block.caption else b""
        if paragraphs is None:
            return html + self._turn(passage.unit(0))
        return html + self._run(block.part, numbers, paragraphs) if numbers else html

    def _run(self, part: Part, numbers: range, paragraphs: Paragraphs) -> bytes:
        attributes = [f' id="{self._anchor}-t{number}"' for number in numbers]
        for number in filter(self._marks.__contains__, numbers):
            attributes[number - numbers.start] += self._marks[number]
        start, end = b'<div class="run" data-part="%b">\n' % part.encode(), b"</div>\n"
        parted = self._parted if self._parted and self._parted.number in numbers else None
        if not self._around.before and not parted:
            return b"%b%b\n%b" % (start, parted_html(paragraphs, "\n", attributes), end)
        # Only a model's words may lie in `data-part`, so the run stops for a note or a fold.
        html = [start]
        each = parted_html(paragraphs, PARAGRAPH_END, attributes).split(PARAGRAPH_END.encode())
        for number, one in zip(numbers, each, strict=True):
            if parted and number == parted.number:
                own = attributes[number - numbers.start]
                one = encode(f"<div{own}>{self._parted_html(parted.span)}</div>")
            if before := self._around.before.get(number):
                html += end, before, start
            html += one, b"\n"
            if after := self._around.after.get(number):
                html += end, after, start
        return b"".join([*html, end]).replace(start + end, b"")

    def _turn(self, unit: Unit) -> bytes:
        number, target = unit.number, f"{self._anchor}-t{unit.number}"
        body, is_parted = unit.block.body, unit == self._parted
        html = turn_html(
            self._trace,
            unit.block,
            self._voices,
            self._parted_html(body) if is_parted else to_html(self._trace.text[slice(*body)]),
            attributes=f' id="{target}"{self._marks.get(number, "")}',
            pin=f'<a class="pin" href="#{target}" aria-label="Link to turn {number}">{number}</a>',
        )
        before, after = self._around.before.get(number, b""), self._around.after.get(number, b"")
        return before + encode(html) + after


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

    @property
    def row(self) -> SampleRow:
        return self.assessed.row

    @property
    def sample(self) -> Sample:
        return self.assessed.sample

    @property
    def raw_url(self) -> str:
        return urls.raw_file(self.problem.id, self.arm.id, self.row.number)

    @property
    def raw_reasoning_url(self) -> str:
        return urls.raw_reasoning_file(self.raw_url)

    def raw_files(self) -> list[tuple[str, str]]:
        files = [(self.raw_url, self.sample.completion)]
        if self.sample.reasoning:
            files.append((self.raw_reasoning_url, self.sample.reasoning))
        return files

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
        prompt = self.sample.problem
        return None if prompt == self.problem.text else text_markup(prompt)

    def reason(self, root: str) -> Markup | None:
        """Why the author or a judge gave the verdict. Only the author's text may hold links."""
        verdict = self.assessed.verdict
        if verdict.graded_by != "override":
            return text_markup(verdict.reason)
        return author_markup(verdict.reason, root)

    def ratio(self, first: "SampleView | None") -> Markup:
        return Markup(_ratio(self.row, first) if first and first is not self else "")

    def shown_notes(self, root: str) -> list[ShownNote]:
        return shown_notes(self.templates, self.notes, root, self.arm.slug, len(self.row.speakers))

    def sections(self, root: str) -> list[SectionHtml]:
        trace, landmarks = self.assessed.trace, self.assessed.landmarks
        return sections(trace, self.arm.slug, landmarks, self.shown_notes(root))

    @property
    def map(self) -> Markup:
        return Markup(page_map(self.assessed, self.arm.slug, self.notes))

    @property
    def outline(self) -> Markup:
        return Markup(page_outline(self.assessed, self.arm.slug, self.notes))

    @property
    def cast(self) -> Markup:
        return cast_html(self.assessed.trace)


def _ratio(row: SampleRow, first: SampleView) -> str:
    """choosing.js has the same wording, for a pair that no page was built for."""
    if not (row.tokens and first.row.tokens):
        return ""
    ratio, sign = row.tokens / first.row.tokens, "≈" * any_estimated((row, first.row))
    if ratio < 0.01:
        amount = "under 1%"
    elif ratio < 0.95:
        amount = f"{sign}{ratio:.0%}"
    else:
        amount = "about" if ratio < 1.05 else f"{sign}{ratio:,.1f}×"
    return f"{amount} as long as <bdi>{escape(first.arm.label)}</bdi>"
