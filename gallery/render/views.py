"""What the templates of a problem's pages are given."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import cycle
from statistics import fmean
from typing import NamedTuple

from markupsafe import Markup

from gallery import messages
from gallery.assess.shape import VOICES
from gallery.curation.match import note_key
from gallery.grade import short_expected
from gallery.markup import author_html, paragraphs, to_html
from gallery.messages import count, printable
from gallery.model.samples import AuthorNote, Problem, SampleRow, first_draws, score, scores_of
from gallery.parse.tools import without_results
from gallery.parse.trace import Trace
from gallery.render import urls
from gallery.render.site import Site, SiteArm, Surroundings
from gallery.render.snippets import DIAGRAM, VERY_LONG_PROMPT, plain_text, short_answer
from gallery.render.templates import Templates
from gallery.scan import CJK

_CARD_ANSWER = 1200
"""Characters. A longer answer is shortened on its card; the response shows it whole."""
_LONG_PROMPT, _LINE = 420, 60
"""Characters. A prompt past this is set smaller, so that the cards stay on the first screen."""
_DIAGRAM_HTML = re.compile(r"<pre><code>\[asy\][^<]*</code></pre>")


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
    words = DIAGRAM.sub("", text)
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
        is_long=len(words) + _LINE * words.count("\n") > _LONG_PROMPT,
        expected=answer_markup(expected),
        solution=text_markup(problem.expected) if is_worked else None,
        category=problem.category and printable(problem.category),
        blurb=text_markup(surroundings.blurb),
        note=text_markup(problem.note),
        previous=_neighbour(surroundings.previous),
        next=_neighbour(surroundings.next),
    )


def judges_of(rows: Sequence[SampleRow]) -> str:
    """Which models gave any of these verdicts, as in "2 judged by NAME"."""
    given = Counter(row.credit for row in rows if row.graded_by == "judge")
    return ", ".join(
        f"{f'{number:,} ' * (len(rows) > 1)}judged by {messages.isolated(name or 'a model')}"
        for name, number in given.items()
    )


def credited(result: str, rows: Sequence[SampleRow]) -> str:
    judges = judges_of(rows)
    return f"{result} ({judges})" if judges else result


def says_ungraded(site: Site, rows: Sequence[SampleRow]) -> bool:
    """Not where nothing could be graded, or where scores are all that these samples have."""
    is_judged = any(row.verdict in ("correct", "incorrect") for row in rows)
    return is_judged or (site.is_gradable and not any(row.recorded.scores for row in rows))


def tally(site: Site, rows: Sequence[SampleRow]) -> str:
    """One arm's result on one problem, in a few words."""
    rows = first_draws(rows)
    graded, correct = score(rows)
    if not says_ungraded(site, rows):
        for name, values in scores_of(rows).items():
            return (
                f"{'mean ' * (len(values) > 1)}{printable(name)} {messages.figure(fmean(values))}"
            )
        return count(len(rows), "sample")
    if len(rows) == 1:
        return messages.VERDICT_NAMES[rows[0].verdict].lower()
    if not graded:
        return f"{len(rows):,} samples, ungraded"
    ungraded = f", {len(rows) - graded:,} ungraded" if graded < len(rows) else ""
    return f"{correct:,} of {graded:,} correct{ungraded}"


def _prompt(text: str) -> Markup | None:
    """A very long prompt is folded. Its question is at the start or the end, so those show."""
    parts = list(map(_folding_diagrams, paragraphs(text)))
    if len(DIAGRAM.sub("", text)) <= VERY_LONG_PROMPT:
        return Markup("".join(parts)) or None
    fold = Markup('{}<details class="fold"><summary>{}</summary>{}</details>{}')
    html = list(map(Markup, parts))
    if len(html) > 4 and len(html[0] + html[-1]) < 2 * VERY_LONG_PROMPT:
        summary = f"{len(html) - 2} more paragraphs of the prompt"
        return fold.format(html[0], summary, Markup().join(html[1:-1]), html[-1])
    start = Markup("<p>{}</p>").format(plain_text(text, 600))
    return fold.format(start, "The whole prompt", Markup().join(html), "")


def text_markup(text: str | None) -> Markup | None:
    return Markup(_folding_diagrams(to_html(text))) if text else None


def _folding_diagrams(html: str) -> str:
    """Asymptote source says little to a reader, and would push the answers off the screen."""
    fold = r'<details class="fold"><summary>The diagram’s source</summary>\g<0></details>'
    return _DIAGRAM_HTML.sub(fold, html)


def answer_markup(text: str | None, width: int = _CARD_ANSWER) -> Markup | None:
    return short_answer(text, width) if text else None


def _neighbour(problem_id: str | None) -> Neighbour | None:
    return (
        None
        if problem_id is None
        else Neighbour(heading(problem_id), urls.problem_page(problem_id))
    )


# The author's notes, as they stand on a problem's pages.

_RELATIVE_LINK = re.compile(r'<a href="(?![A-Za-z][A-Za-z0-9+.-]*:|[/#])')


class ShownNote(NamedTuple):
    note: AuthorNote
    html: Markup


def shown_notes(
    templates: Templates, notes: Sequence[AuthorNote], root: str, anchor: str = "", turns: int = 0
) -> list[ShownNote]:
    """The notes on one sample, which has so many `turns`. With no `anchor`, those on the prompt."""
    shown, taken = [], dict[str, int]()
    for note in notes:
        place = f"{anchor}-t{note.turn.first}" if note.turn else anchor
        # An id depends on its place alone, so that a note added elsewhere moves no link.
        taken[place] = taken.get(place, 0) + 1
        own_id = f"{place}-note" if place else "_note"
        if taken[place] > 1:
            own_id += f"-{taken[place]}"
        text, extent = author_markup(note.text, root), _extent(note, turns)
        html = templates.part("note", note, text, note_key(note), own_id, place, extent)
        shown.append(ShownNote(note, html))
    return shown


def author_markup(text: str | None, root: str) -> Markup | None:
    """A relative link starts from the top of the site, as it does on the overview."""
    return Markup(_RELATIVE_LINK.sub(rf"\g<0>{root}", author_html(text))) if text else None


def _extent(note: AuthorNote, turns: int) -> str:
    if note.turn is None:
        return ""
    first, last = note.turn
    noun = "turn" if first <= turns else "paragraph"
    return f"{noun} {first}" if first == last else f"{noun}s {first}–{last}"


# A debate's speakers: the colour of each, and their shares of the words.

_MOST_SHOWN = 24
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(rf"[{CJK}]|[^\s{CJK}]+")


def voices(trace: Trace) -> dict[str, str]:
    """The class that colours each speaker, in the order in which they first speak."""
    return dict(zip(dict.fromkeys(trace.speakers), cycle(VOICES)))


def cast_html(trace: Trace) -> Markup:
    """Empty for a monologue."""
    colours = voices(trace)
    if len(colours) < 2:
        return Markup()
    turns, words = Counter(trace.speakers), Counter[str]()
    text = without_results(trace.text, trace.tools)
    for block in trace.blocks:
        if block.speaker is not None:
            body = text[slice(*block.body)]
            words[block.speaker] += len(body.split() if body.isascii() else _WORD.findall(body))
    total = words.total() or 1
    members = " ".join(
        f'<span class="{colour}" data-persona="{escape(name)}" '
        f'title="{count(turns[name], "turn")}, {count(words[name], "word")}">'
        f"<bdi>{escape(name)}</bdi> <small>{_share(words[name] / total)}</small></span>"
        for name, colour in list(colours.items())[:_MOST_SHOWN]
    )
    return Markup(f'<p class="cast">{members} <small>of the words</small></p>')


def _share(share: float) -> str:
    if 0 < share < 0.01:
        return "&lt;1%"
    return "&gt;99%" if 0.99 < share < 1 else f"{share:.0%}"


# A problem's strip: a cell for each step of a run, filled by its share correct.


class StepCell(NamedTuple):
    arm: SiteArm
    url: str | None
    fill: int | None
    """In percent. None where nothing is graded or scored."""
    result: str
    follows_gap: bool
    """Steps before it are left out."""


class Strip(NamedTuple):
    name: str
    colour: str
    cells: list[StepCell]
    steps: int
    filled_by: str | None
    """The score that fills the cells, if none is graded."""


def lines_of(site: Site, arms: Iterable[str]) -> list[list[SiteArm]]:
    """The steps of each run together, and every other arm by itself."""
    lines: dict[int, list[SiteArm]] = {}
    for arm in site.in_order(arms):
        lines.setdefault(arm.line, []).append(arm)
    return list(lines.values())


class Steps:
    """One run's results on one problem."""

    def __init__(
        self,
        site: Site,
        problem: str,
        arms: Sequence[SiteArm],
        rows: Mapping[str, Sequence[SampleRow]],
    ) -> None:
        self.arms = arms
        self._site, self._problem = site, problem
        self._rows = [rows[arm.id] for arm in arms]
        counted = [first_draws(own) for own in self._rows]
        self._results = [credited(tally(site, own), own) for own in counted]
        self._fills = [
            round(100 * c / graded) if graded else None for graded, c in map(score, counted)
        ]
        self._filled_by: str | None = None
        is_judged = any(row.verdict in ("correct", "incorrect") for own in counted for row in own)
        if not is_judged and (scores := list(map(scores_of, counted))) and scores[-1]:
            self._fill_by(next(iter(scores[-1])), scores)

    def _fill_by(self, name: str, scores: Sequence[Mapping[str, Sequence[float]]]) -> None:
        means = [fmean(own[name]) if name in own else None for own in scores]
        known = [mean for mean in means if mean is not None]
        # A score has no scale of its own, unless it looks like a share.
        low, high = (0, 1) if 0 <= min(known) <= max(known) <= 1 else (min(known), max(known))
        self._filled_by = name
        self._results = ["no score" if m is None else f"{name} {messages.figure(m)}" for m in means]
        self._fills = [
            None if mean is None or low == high else round(100 * (mean - low) / (high - low))
            for mean in means
        ]

    def strip(self, places: Collection[int], number: int | None = None) -> Strip:
        """Of the steps at these places. A cell leads to sample `number`, or else to its first."""
        cells = []
        for at in sorted(places):
            rows = self._rows[at][: self._site.max_samples]
            row = next((row for row in rows if row.number == number), rows[0])
            url = self._site.sample_url(self._problem, row)
            follows_gap = at > 0 and at - 1 not in places
            cells.append(
                StepCell(self.arms[at], url, self._fills[at], self._results[at], follows_gap)
            )
        first = self.arms[0]
        return Strip(first.run or first.label, first.colour, cells, len(self.arms), self._filled_by)
