"""One sample's card and its trace.

`Card` and `Outline` hold what decides their markup. Many samples are alike in that, and share one
frame; what is a sample's own goes into the frame's gaps.
"""

from typing import NamedTuple

from markupsafe import Markup, escape

from gallery.assess.assessor import Assessed
from gallery.messages import wording
from gallery.model import GradedBy, Outcome, Part, Problem, TokenSource
from gallery.model.rows import SampleRow, any_estimated
from gallery.model.utf8 import encode
from gallery.render import urls
from gallery.render.problem.trace import Speaker, cast, sections
from gallery.render.problem.views import answer_markup, text_markup
from gallery.render.site import SiteArm
from gallery.render.templates import Templates

_PROSE = 40
"""Characters. A longer answer is set smaller."""


class Card(NamedTuple):
    arm: SiteArm
    number: int
    has_siblings: bool
    verdict: Outcome
    graded_by: GradedBy | None
    credit: str | None
    disputed: bool
    has_answer: bool
    is_prose: bool
    wording: Markup | None
    note: Markup | None
    own_expected: Markup | None
    resampled: str | None
    max_tokens: int | None
    has_tokens: bool
    tokens_from: TokenSource | None
    truncated: bool
    well_formed: bool | None


class Outline(NamedTuple):
    arm: SiteArm
    number: int
    has_siblings: bool
    verdict: Outcome
    max_tokens: int | None
    has_raw_reasoning: bool
    speakers: tuple[Speaker, ...]
    has_own_prompt: bool
    withheld: bool
    parts: tuple[Part, ...]
    truncated: bool


class SampleView:
    def __init__(
        self, arm: SiteArm, problem: Problem, assessed: Assessed, has_siblings: bool, longest: int
    ) -> None:
        """`longest` is the most tokens in any sample of the problem."""
        self.arm, self.row = arm, assessed.row
        self._problem, self._assessed = problem, assessed
        self._has_siblings, self._longest = has_siblings, longest
        self._raw_url = urls.raw_file(problem.id, arm.id, self.row.number)
        self._raw_reasoning_url = urls.raw_reasoning_file(self._raw_url)

    def raw_files(self) -> list[tuple[str, str]]:
        sample = self._assessed.sample
        files = [(self._raw_url, sample.completion)]
        if sample.reasoning:
            files.append((self._raw_reasoning_url, sample.reasoning))
        return files

    def card(self, templates: Templates, first: "SampleView | None", page: str) -> Markup:
        """Its length is compared with that of `first`. Its name links to the trace on `page`."""
        sample, _, row, override = self._assessed
        answer = answer_markup(row.answer)
        card = Card(
            self.arm,
            row.number,
            self._has_siblings,
            row.verdict,
            row.graded_by,
            row.credit,
            row.disputed,
            bool(answer),
            len(row.answer or "") > _PROSE,
            answer_markup(row.override_answer),
            text_markup(override.note) if override else None,
            None if sample.expected == self._problem.expected else answer_markup(sample.expected),
            row.resampled,
            row.max_tokens,
            bool(row.tokens),
            row.tokens_from,
            row.truncated,
            row.well_formed,
        )
        fillings = {
            "page": page.encode(),
            "answer": encode(answer or ""),
            "tokens": b"%d" % (row.tokens or 0),
            "length": wording.tokens(row.length).encode(),
            "ratio": encode(_ratio(row, first)) if first and first is not self else b"",
            "bar": b"%.1f" % (100 * (row.tokens or 0) / max(self._longest, 1)),
        }
        return templates.frame("card", card).fill(fillings)

    def trace(self, templates: Templates, root: str) -> Markup:
        sample, trace, row, _ = self._assessed
        found = sections(trace, self.arm.slug)
        own_prompt = None if sample.problem == self._problem.text else text_markup(sample.problem)
        outline = Outline(
            self.arm,
            row.number,
            self._has_siblings,
            row.verdict,
            row.max_tokens,
            bool(sample.reasoning),
            tuple(cast(trace).values()) if row.speakers else (),
            bool(own_prompt),
            sample.reasoning_withheld,
            tuple([section.part for section in found]),
            row.truncated,
        )
        fillings = {f"text {index}": section.html for index, section in enumerate(found)}
        fillings["own prompt"] = encode(own_prompt or "")
        fillings["raw"] = (root + self._raw_url).encode()
        fillings["raw reasoning"] = (root + self._raw_reasoning_url).encode()
        return templates.frame("trace", outline).fill(fillings)


def _ratio(row: SampleRow, first: SampleView) -> str:
    if not (row.tokens and first.row.tokens):
        return ""
    times = wording.times(row.tokens / first.row.tokens, any_estimated((row, first.row)))
    return f"{times} {escape(first.arm.label)}"
