"""All the files of one problem. They never show a site-wide figure."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.markup import to_html
from gallery.messages import shorten
from gallery.model.samples import AuthorNote, Outcome, PlacedNote, Problem, SampleRow
from gallery.parse.trace import Trace
from gallery.render import urls
from gallery.render.sample import SampleView, turn_html
from gallery.render.site import Page, Site, SiteArm, Surroundings
from gallery.render.snippets import preview
from gallery.render.templates import Templates
from gallery.render.views import answer_markup, judges_of, problem_view, shown_notes, tally, voices

# What a problem's compact page for an iframe shows.

_EXCERPT_CHARACTERS = 520


def _opening(trace: Trace) -> Markup:
    """The first turns or paragraphs. Only a very long one is cut short."""
    colours, room, units = voices(trace), _EXCERPT_CHARACTERS, []
    for block in [block for block in trace.blocks if block.speaker] or trace.blocks:
        if trace.run_on is not None and block.body.start >= trace.run_on:
            break
        body = trace.text[: trace.run_on][slice(*block.body)].rstrip()
        cut = body.find("\n\n", room // 2, room * 2)
        if cut < 0 and len(body) > room * 2:
            cut = body.rfind(". ", 0, room * 2) + 1 or room * 2
        shown = body if cut < 0 else f"{body[:cut]} …"
        if block.speaker is not None:
            units.append(turn_html(trace, block, colours, to_html(shown)))
        else:
            units.append(f'<div class="unit" data-part="{block.part}">{to_html(shown)}</div>')
        room -= len(shown) + 40
        if cut >= 0 or room < 120:
            break
    return Markup("".join(units))


# How each arm's answers to one problem are spread, with a link to each sample.

BATCH = 32
"""A further sample's page links to this many of an arm's, so that a site grows in proportion."""


class Pick(NamedTuple):
    number: int
    url: str
    has_note: bool


class AnswerGroup(NamedTuple):
    answer: Markup | None
    verdict: Outcome
    size: int
    share: str
    picks: list[Pick]


class AnswerCounts(NamedTuple):
    arm: SiteArm
    summary: str
    groups: list[AnswerGroup]
    first: int
    """The number of the sample that is on the problem's own page."""
    shown: int
    unshown: int
    is_partial: bool


class ArmAnswers:
    def __init__(
        self,
        site: Site,
        problem_id: str,
        rows: Sequence[SampleRow],
        noted: Collection[tuple[str | None, int]],
    ) -> None:
        """`noted` has the arm and number of noted samples."""
        self.arm, self.summary = site.arms[rows[0].arm], tally(rows)
        if judges := judges_of(rows):
            self.summary += f" ({judges})"
        self._slug, self._rows, self._noted = urls.slug(problem_id), rows, noted
        self._shown = len(rows[: site.max_samples])
        self._kinds = [(row.vote, row.verdict) for row in rows]
        self._sizes = Counter(self._kinds)

    def spread(self, batch: int | None) -> AnswerCounts:
        """For the problem's own page, all samples. For any other, one batch of them."""
        rows = self._rows
        is_partial = batch is not None and self._shown > BATCH
        positions = range(len(rows))
        if batch is not None and is_partial:
            positions = positions[batch * BATCH : (batch + 1) * BATCH]
        grouped: dict[tuple[int | None, Outcome], list[int]] = {}
        for position in positions:
            grouped.setdefault(self._kinds[position], []).append(position)
        groups = [
            AnswerGroup(
                answer=answer_markup(rows[own[0]].answer, 160),
                verdict=rows[own[0]].verdict,
                size=self._sizes[kind],
                share=f"{100 * self._sizes[kind] / len(rows):.3g}",
                picks=[self._pick(at, batch is None) for at in own if at < self._shown],
            )
            for kind, own in grouped.items()
        ]
        groups.sort(key=lambda group: -group.size)
        unshown = len(rows) - self._shown
        return AnswerCounts(
            self.arm, self.summary, groups, rows[0].number, self._shown, unshown, is_partial
        )

    def _pick(self, position: int, from_own_page: bool) -> Pick:
        """Every page has many of these links, so each takes the shortest way."""
        row = self._rows[position]
        if from_own_page:
            page = f"{self._slug}/{row.number}.html" if position else ""
        else:
            page = f"{row.number}.html" if position else f"../{self._slug}.html"
        has_note = (row.arm, row.number) in self._noted
        return Pick(row.number, f"{page}#{self.arm.slug}", has_note)


def differing_pair(rows: Sequence[SampleRow]) -> list[str]:
    """Two arms worth reading together: a right and a wrong one, or else two answers that differ."""
    right = next((row for row in rows if row.verdict == "correct"), None)
    for verdict in ("incorrect", "no_answer"):
        if right and (wrong := next((row for row in rows if row.verdict == verdict), None)):
            return [right.arm, wrong.arm]
    # Two right answers do not differ, however each is written.
    answers = [right if row.verdict == "correct" else row.vote for row in rows]
    others = [row for row, answer in zip(rows, answers, strict=True) if answer != answers[0]]
    return [row.arm for row in [*rows[:1], *(others or rows[1:])][:2]]


# All the files of one problem: its pages, raw text, embed and preview image.


class Column(NamedTuple):
    arm: SiteArm
    view: SampleView | None
    """None where the arm has the problem, but not this page's sample."""


def problem_files(
    site: Site,
    templates: Templates,
    problem: Problem,
    assessed: Sequence[Assessed],
    surroundings: Surroundings,
    notes: Mapping[AuthorNote, PlacedNote],
) -> Iterator[tuple[str, str | bytes]]:
    pages = _Pages(site, templates, problem, assessed, surroundings, notes)
    for own in pages.views.values():
        for view in own:
            yield from view.raw_files()
    yield from pages.sample_pages()
    yield pages.embed()
    if site.has_previews:
        yield pages.image()


class _Pages:
    def __init__(
        self,
        site: Site,
        templates: Templates,
        problem: Problem,
        assessed: Sequence[Assessed],
        surroundings: Surroundings,
        notes: Mapping[AuthorNote, PlacedNote],
    ) -> None:
        self._site, self._templates = site, templates
        by_arm: dict[str, list[Assessed]] = {arm: [] for arm in site.arms}
        for item in assessed:
            by_arm[item.row.arm].append(item)
        self._rows = {arm: [item.row for item in own] for arm, own in by_arm.items() if own}
        self._missing = [arm for arm in site.arms.values() if arm.id not in self._rows]

        noted: dict[tuple[str | None, int], list[AuthorNote]] = {}
        for note, place in notes.items():
            noted.setdefault((place.arm, place.sample), []).append(note)
        self._prompt_notes = [note for note, place in notes.items() if place.arm is None]
        self._has_margin = any(note.turn for note in notes)

        longest = max(item.row.tokens or 0 for item in assessed)

        def view(item: Assessed) -> SampleView:
            arm, own_notes = site.arms[item.row.arm], noted.get((item.row.arm, item.row.number), ())
            has_siblings = len(by_arm[arm.id]) > 1
            return SampleView(templates, arm, problem, item, own_notes, has_siblings, longest)

        self.views = {arm: list(map(view, by_arm[arm][: site.max_samples])) for arm in self._rows}

        self._has_several = len(assessed) > len(self._rows)
        self._answers = [ArmAnswers(site, problem.id, rows, noted) for rows in self._rows.values()]
        self._problem = problem_view(problem, surroundings)
        self._prompt = preview(problem.text or "", 280)
        results = "; ".join(f"{one.arm.label}: {one.summary}" for one in self._answers[:4])
        self._description = f"{shorten(self._prompt, 160)} {results}.".strip()

    def sample_pages(self) -> Iterator[tuple[str, str]]:
        firsts = [Column(own[0].arm, own[0]) for own in self.views.values()]
        spreads = self._spreads(self._problem.url, [None] * len(firsts))
        yield self._sample_page(firsts, self._problem.url, None, spreads)

        positions = {
            arm: {view.row.number: position for position, view in enumerate(own)}
            for arm, own in self.views.items()
        }
        shown_batches = None
        for number in sorted({view.row.number for own in self.views.values() for view in own[1:]}):
            path = urls.sample_page(self._problem.id, number, position=1)
            batches = [own.get(number, 0) // BATCH for own in positions.values()]
            if batches != shown_batches:
                shown_batches, spreads = batches, self._spreads(path, batches)
            columns = [
                Column(
                    self._site.arms[arm], self.views[arm][own[number]] if number in own else None
                )
                for arm, own in positions.items()
            ]
            yield self._sample_page(columns, path, number, spreads)

    def embed(self) -> tuple[str, str]:
        path = self._problem.embed_url
        root, firsts = urls.root_of(path), [own[0] for own in self.views.values()]
        is_pair = len(firsts) <= 2
        values = {
            "columns": [Column(view.arm, view) for view in firsts],
            "openings": {view.arm.id: _opening(view.assessed.trace) for view in firsts if is_pair},
        }
        spreads = self._answers if self._has_several else []
        return path, self._page("embed.html", path, root, "", spreads=spreads, **values)

    def image(self) -> tuple[str, bytes]:
        from gallery.render.preview_image import draw_preview  # Pillow is an optional extra.

        image = draw_preview(self._site, self._problem.heading, self._prompt, self._rows)
        return urls.preview_image_file(self._problem.id), image

    def _spreads(self, path: str, batches: Sequence[int | None]) -> Markup | None:
        """The block of all samples, which pages with the same batch of each arm share."""
        if not self._has_several:
            return None
        spreads = [one.spread(batch) for one, batch in zip(self._answers, batches, strict=True)]
        page = Page(path, urls.root_of(path), "", "")
        html = self._templates.page("samples.html", page, problem=self._problem, spreads=spreads)
        return Markup(html)

    def _sample_page(
        self, columns: list[Column], path: str, number: int | None, spreads: Markup | None
    ) -> tuple[str, str]:
        root = urls.root_of(path)
        rows = [column.view.row for column in columns if column.view]
        pair = differing_pair(rows) if len(columns) > 2 else []
        return path, self._page(
            "problem.html",
            path,
            root,
            "" if number is None else f", sample {number}",
            columns=columns,
            number=number,
            spreads=spreads,
            first_pair=" ".join(map(urls.slug, pair)),
            notes=shown_notes(self._templates, self._prompt_notes, root),
            has_margin=self._has_margin,
        )

    def _page(
        self, template: str, path: str, root: str, which_sample: str, **values: object
    ) -> str:
        site, problem = self._site, self._problem
        image = urls.preview_image_file(problem.id) if site.has_previews else None
        title = f"{problem.heading}{which_sample} · {site.title}"
        return self._templates.page(
            template,
            Page(path, root, title, self._description, image),
            problem=problem,
            which_sample=which_sample,
            missing=self._missing,
            **values,
        )
