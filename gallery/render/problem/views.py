"""What the templates of a problem's pages are given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from gallery.grade import short_expected
from gallery.markup import paragraphs, to_html
from gallery.messages import wording
from gallery.messages.errors import printable
from gallery.model import Problem
from gallery.model.rows import SampleRow, score
from gallery.render import urls
from gallery.render.site import SiteArm, Surroundings
from gallery.render.snippets import VERY_LONG_PROMPT, plain_text, short_answer

_CARD_ANSWER = 1200
"""Characters. A longer answer is shortened on its card; the response shows it whole."""
_LONG_PROMPT, _LINE = 420, 60
"""Characters. A prompt past this is set smaller, so that the cards stay on the first screen."""


class Column(NamedTuple):
    arm: SiteArm
    card: Markup
    trace: Markup | None


class Neighbour(NamedTuple):
    heading: str
    url: str


@dataclass(frozen=True, slots=True)
class ProblemView:
    id: str
    heading: str
    slug: str
    url: str
    embed_url: str
    prompt: Markup | None
    is_long: bool
    expected: Markup | None
    solution: Markup | None
    """The whole of an expected answer that is a worked solution."""
    category: str | None
    blurb: Markup | None
    note: Markup | None
    previous: Neighbour | None
    next: Neighbour | None


def heading(problem_id: str) -> str:
    name = printable(problem_id)
    return f"Problem {name}" if len(problem_id) <= 4 or problem_id.isdigit() else name


def problem_view(problem: Problem, surroundings: Surroundings) -> ProblemView:
    text = problem.text or ""
    expected = short_expected(problem.expected) if problem.expected else None
    is_worked = expected is not None and (
        expected != problem.expected or len(expected) > _CARD_ANSWER
    )
    return ProblemView(
        id=problem.id,
        heading=heading(problem.id),
        slug=urls.slug(problem.id),
        url=urls.problem_page(problem.id),
        embed_url=urls.embed_page(problem.id),
        prompt=_prompt(text),
        is_long=len(text) + _LINE * text.count("\n") > _LONG_PROMPT,
        expected=answer_markup(expected),
        solution=text_markup(problem.expected) if is_worked else None,
        category=problem.category and printable(problem.category),
        blurb=text_markup(surroundings.blurb),
        note=text_markup(problem.note),
        previous=_neighbour(surroundings.previous),
        next=_neighbour(surroundings.next),
    )


def tally(rows: Sequence[SampleRow]) -> str:
    """One arm's result on one problem, in a few words."""
    graded, correct = score(rows)
    if len(rows) == 1:
        return wording.VERDICT_NAMES[rows[0].verdict].lower()
    if not graded:
        return f"{len(rows):,} samples, ungraded"
    ungraded = f", {len(rows) - graded:,} ungraded" if graded < len(rows) else ""
    return f"{correct:,} of {graded:,} correct{ungraded}"


def _prompt(text: str) -> Markup | None:
    """A very long prompt is folded. Its question is at the start or the end, so those show."""
    parts = paragraphs(text)
    if len(text) <= VERY_LONG_PROMPT:
        return Markup("".join(parts)) or None
    fold = Markup('{}<details class="fold"><summary>{}</summary>{}</details>{}')
    html = list(map(Markup, parts))
    if len(html) > 4 and len(html[0] + html[-1]) < 2 * VERY_LONG_PROMPT:
        summary = f"{len(html) - 2} more paragraphs of the prompt"
        return fold.format(html[0], summary, Markup().join(html[1:-1]), html[-1])
    start = Markup("<p>{}</p>").format(plain_text(text, 600))
    return fold.format(start, "The whole prompt", Markup().join(html), "")


def text_markup(text: str | None) -> Markup | None:
    return Markup(to_html(text)) if text else None


def answer_markup(text: str | None, width: int = _CARD_ANSWER) -> Markup | None:
    return short_answer(text, width) if text else None


def _neighbour(problem_id: str | None) -> Neighbour | None:
    return (
        None
        if problem_id is None
        else Neighbour(heading(problem_id), urls.problem_page(problem_id))
    )
