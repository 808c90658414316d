"""One sample's card and its trace.

`Card` and `Outline` hold what decides their markup. Many samples are alike in that, and share one
frame; what is a sample's own goes into the frame's gaps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup, escape

from gallery.assess.assessor import Assessed
from gallery.messages import wording
from gallery.model import AuthorNote, GradedBy, Outcome, Part, Problem, TokenSource
from gallery.model.rows import SampleRow, any_estimated
from gallery.model.utf8 import encode
from gallery.render import urls
from gallery.render.maps import page_map, page_outline
from gallery.render.problem.cast import cast_html
from gallery.render.problem.notes import ShownNote, author_markup, shown_notes
from gallery.render.problem.trace import sections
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
    reason: Markup | None
    """Why the author or a model gave the verdict."""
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
    judge: str | None
    """The model that gave the verdict, if one did."""
    max_tokens: int | None
    has_raw_reasoning: bool
    has_own_prompt: bool
    withheld: bool
    parts: tuple[Part, ...]
    truncated: bool


@dataclass(frozen=True, slots=True)
class SampleView:
    templates: Templates
    arm: SiteArm
    problem: Problem
    assessed: Assessed
    notes: Sequence[AuthorNote]
    has_siblings: bool
    longest: int
    """The most tokens in any sample of the problem."""

    @property
    def row(self) -> SampleRow:
        return self.assessed.row

    @property
    def _raw_url(self) -> str:
        return urls.raw_file(self.problem.id, self.arm.id, self.row.number)

    def raw_files(self) -> list[tuple[str, str]]:
        sample = self.assessed.sample
        files = [(self._raw_url, sample.completion)]
        if sample.reasoning:
            files.append((urls.raw_reasoning_file(self._raw_url), sample.reasoning))
        return files

    def card_and_trace(self, first: "SampleView | None", root: str) -> tuple[bytes, bytes]:
        turns = len(self.row.speakers)
        notes = shown_notes(self.templates, self.notes, root, self.arm.slug, turns)
        on_card = "".join(shown.html for shown in notes if not shown.note.turn)
        return self.card(first, root, "", on_card), self._trace(root, notes)

    def card(self, first: "SampleView | None", root: str, page: str, notes: str = "") -> bytes:
        """Its length is compared with that of `first`. Its name links to the trace on `page`."""
        row, expected, override = self.row, self.assessed.sample.expected, self.assessed.override
        answer, reason = answer_markup(row.answer), override.note if override else None
        card = Card(
            self.arm,
            row.number,
            self.has_siblings,
            row.verdict,
            row.graded_by,
            row.credit,
            row.disputed,
            bool(answer),
            len(row.answer or "") > _PROSE,
            answer_markup(row.override_answer),
            text_markup(reason) if row.graded_by == "judge" else author_markup(reason, root),
            None if expected == self.problem.expected else answer_markup(expected),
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
            "notes": encode(notes),
            "tokens": b"%d" % (row.tokens or 0),
            "length": wording.tokens(row.length).encode(),
            "ratio": encode(_ratio(row, first)) if first and first is not self else b"",
            "bar": b"%.1f" % (100 * (row.tokens or 0) / max(self.longest, 1)),
        }
        return self.templates.frame("card", card).fill(fillings)

    def _trace(self, root: str, notes: Sequence[ShownNote]) -> bytes:
        assessed, row, anchor = self.assessed, self.row, self.arm.slug
        sample = assessed.sample
        found = sections(assessed.trace, anchor, assessed.landmarks, notes)
        own_prompt = None if sample.problem == self.problem.text else text_markup(sample.problem)
        outline = Outline(
            self.arm,
            row.number,
            self.has_siblings,
            row.verdict,
            (row.credit or "a model") if row.graded_by == "judge" else None,
            row.max_tokens,
            bool(sample.reasoning),
            bool(own_prompt),
            sample.reasoning_withheld,
            tuple([section.part for section in found]),
            row.truncated,
        )
        raw = root + self._raw_url
        fillings = {
            "map": encode(page_map(assessed, anchor, self.notes)),
            "outline": encode(page_outline(assessed, anchor, self.notes)),
            "cast": encode(cast_html(assessed.trace)) if row.speakers else b"",
            "own prompt": encode(own_prompt or ""),
            "raw": raw.encode(),
            "raw reasoning": urls.raw_reasoning_file(raw).encode(),
        }
        fillings |= {f"text {index}": section.html for index, section in enumerate(found)}
        return self.templates.frame("trace", outline).fill(fillings)


def _ratio(row: SampleRow, first: SampleView) -> str:
    """cards.js has the same wording, for a pair that no page was built for."""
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
