"""All the files of one problem. They never show a site-wide figure."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.markup import code_html, to_html
from gallery.messages import shorten
from gallery.model.samples import (
    AuthorNote,
    Moved,
    Outcome,
    PlacedNote,
    Problem,
    SampleRow,
    scores_of,
)
from gallery.parse.trace import Trace
from gallery.render import urls
from gallery.render.episode import image_files, images_html
from gallery.render.sample import SampleView, turn_html
from gallery.render.site import Page, Site, SiteArm, Surroundings
from gallery.render.snippets import preview
from gallery.render.templates import Templates
from gallery.render.views import (
    Steps,
    Strip,
    answer_markup,
    credited,
    lines_of,
    problem_view,
    says_ungraded,
    shown_notes,
    tally,
    voices,
)

# What a problem's compact page for an iframe shows.

_EXCERPT_CHARACTERS = 520


def _opening(trace: Trace) -> Markup:
    """The first turns or paragraphs. Only a very long one is cut short."""
    colours, room, units = voices(trace), _EXCERPT_CHARACTERS, []
    own = [block for block in trace.blocks if block.role == "assistant"]
    own = [block for block in own if block.content is None or block.content.kind == "code"]
    for block in [block for block in own if block.speaker] or own:
        if trace.run_on is not None and block.body.start >= trace.run_on:
            break
        body = trace.text[: trace.run_on][slice(*block.body)].rstrip()
        cut = body.find("\n\n", room // 2, room * 2)
        if cut < 0 and len(body) > room * 2:
            cut = body.rfind(". ", 0, room * 2) + 1 or room * 2
        shown = body if cut < 0 else f"{body[:cut]} …"
        if block.speaker is not None:
            units.append(turn_html(trace, block, colours, to_html(shown)))
        elif block.content:
            code = f"<pre><code>{code_html([shown], block.content.name)[0]}</code></pre>"
            units.append(f'<div class="unit code" data-part="response">{code}</div>')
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
    score: float | None
    """The first, where it tells the arm's samples apart."""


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
    home: str
    """The page that lists all the samples."""


class ArmAnswers:
    def __init__(
        self,
        site: Site,
        problem_id: str,
        rows: Sequence[SampleRow],
        noted: Collection[tuple[str | None, int]],
    ) -> None:
        """`noted` has the arm and number of noted samples."""
        self.arm, self.summary = site.arms[rows[0].arm], credited(tally(site, rows), rows)
        self._slug, self._rows, self._noted = urls.slug(problem_id), rows, noted
        self._shown = len(rows[: site.max_samples])
        self._home = site.sample_page(problem_id, rows[0])
        self._kinds = [(row.vote, row.verdict) for row in rows]
        self._sizes = Counter(self._kinds)
        scores = scores_of(rows)
        self._score = next((name for name in list(scores)[:1] if len(set(scores[name])) > 1), None)

    def spread(self, batch: int | None, from_own_page: bool) -> AnswerCounts:
        """On the page of the arm's first sample, all samples. On any other, one batch of them."""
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
                picks=[self._pick(at, from_own_page) for at in own if at < self._shown],
            )
            for kind, own in grouped.items()
        ]
        groups.sort(key=lambda group: -group.size)
        first, shown = rows[0].number, self._shown
        return AnswerCounts(
            self.arm, self.summary, groups, first, shown, len(rows) - shown, is_partial, self._home
        )

    def _pick(self, position: int, from_own_page: bool) -> Pick:
        """Every page has many of these links, so each takes the shortest way."""
        row = self._rows[position]
        if self.arm.run:
            page = f"{self._slug}/" * from_own_page + f"{self.arm.slug}.{row.number}.html"
        elif from_own_page:
            page = f"{self._slug}/{row.number}.html" if position else ""
        else:
            page = f"{row.number}.html" if position else f"../{self._slug}.html"
        has_note = (row.arm, row.number) in self._noted
        score = None if self._score is None else row.recorded.scores.get(self._score)
        return Pick(row.number, f"{page}#{self.arm.slug}", has_note, score)


def differing_pair(rows: Sequence[SampleRow]) -> list[str]:
    """Two arms worth reading together: a right and a wrong one, or else two answers that differ."""
    right = next((row for row in rows if row.verdict == "correct"), None)
    for verdict in ("incorrect", "no_answer"):
        if right and (wrong := next((row for row in rows if row.verdict == verdict), None)):
            return [right.arm, wrong.arm]
    # Two right answers do not differ, however each is written, and a missing one says nothing.
    rows = stated if (stated := [row for row in rows if row.vote is not None])[1:] else rows
    answers = [right if row.verdict == "correct" else row.vote for row in rows]
    others = [row for row, answer in zip(rows, answers, strict=True) if answer != answers[0]]
    return [row.arm for row in [*rows[:1], *(others or rows[1:])][:2]]


# All the files of one problem: its pages, raw text, embed and preview image.


_NEAR_STEPS = 8
"""A step's page links to this many on each side, so that a site grows in proportion to a run."""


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
    shown = [view.sample for own in pages.views.values() for view in own]
    spoken = (
        message for sample in shown for message in sample.messages if message.role != "system"
    )
    yield from image_files(
        chain(problem.images, *(s.images for s in shown), *(m.contents for m in spoken))
    )
    yield from pages.sample_pages()
    yield from pages.step_pages()
    yield from pages.former_pages(problem.moved)
    yield pages.embed()
    if site.has_previews:
        yield pages.image()


def _is_prose(item: Assessed) -> bool:
    sample, trace = item.sample, item.trace
    has_code = any(block.content for block in trace.blocks)
    return not (sample.messages or sample.images or trace.tools or has_code)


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
        site = site.with_steps(item.row.arm for item in assessed)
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

        self._says_ungraded = says_ungraded(site, [item.row for item in assessed])
        longest = max(item.row.tokens or 0 for item in assessed)

        self._answers = {
            arm: ArmAnswers(site, problem.id, rows, noted) for arm, rows in self._rows.items()
        }

        def view(item: Assessed) -> SampleView:
            arm, own_notes = site.arms[item.row.arm], noted.get((item.row.arm, item.row.number), ())
            has_siblings = len(by_arm[arm.id]) > 1
            return SampleView(
                templates,
                arm,
                problem,
                item,
                own_notes,
                has_siblings,
                longest,
                self._says_ungraded,
                self._answers[arm.id].summary,
                site.shows_system,
            )

        self.views = {arm: list(map(view, by_arm[arm][: site.max_samples])) for arm in self._rows}

        lines = lines_of(site, self._rows)
        self._runs = [Steps(site, problem.id, line, self._rows) for line in lines if line[0].run]
        self._front = list(dict.fromkeys(arm.id for line in lines for arm in (line[0], line[-1])))
        """The arms on the problem's own page, where a run shows its first step and its last."""
        self._problem, self._images = problem_view(problem, surroundings), problem.images
        self._prompt = preview(problem.text or "", 280)
        is_pair = len(assessed) == len(self._rows) <= 2 and not self._runs
        self._is_plain = is_pair and not problem.images and all(map(_is_prose, assessed))
        """Its pages need none of the styles that only site.css has."""

    def sample_pages(self) -> Iterator[tuple[str, str]]:
        firsts = [Column(self._site.arms[arm], self.views[arm][0]) for arm in self._front]
        spreads = self._spreads(self._problem.url, dict.fromkeys(self._front))
        strips = [run.strip(range(len(run.arms))) for run in self._runs if run.arms[1:]]
        yield self._sample_page(firsts, self._problem.url, None, spreads, strips)

        positions = {
            arm: {view.row.number: position for position, view in enumerate(own)}
            for arm, own in self.views.items()
            if not self._site.arms[arm].run
        }
        shown_batches = None
        for number in sorted({view.row.number for own in self.views.values() for view in own[1:]}):
            path = urls.sample_page(self._problem.id, number, position=1)
            strips = [run.strip(range(len(run.arms)), number) for run in self._runs]
            if not any(number in own for own in positions.values()):
                yield (
                    path,
                    self._page("signpost.html", path, [], f", sample {number}", strips=strips),
                )
                continue
            batches = {arm: own.get(number, 0) // BATCH for arm, own in positions.items()}
            if batches != shown_batches:
                shown_batches, spreads = batches, self._spreads(path, batches)
            columns = [
                Column(
                    self._site.arms[arm], self.views[arm][own[number]] if number in own else None
                )
                for arm, own in positions.items()
            ]
            yield self._sample_page(columns, path, number, spreads, strips)

    def former_pages(self, moved: Sequence[Moved]) -> Iterator[tuple[str, str]]:
        """A link to a sample's former address finds it there still."""
        views = {(arm, view.row.number): view for arm, own in self.views.items() for view in own}
        pages: dict[str, list[Column]] = {}
        seen = Counter[tuple[str, str]]()
        for former, arm, former_number, number in moved:
            path = urls.sample_page(former, former_number, seen[former, arm])
            seen[former, arm] += 1
            if view := views.get((arm, number)):
                pages.setdefault(path, []).append(Column(view.arm, view))
        return (self._sample_page(columns, path, None, None, []) for path, columns in pages.items())

    def step_pages(self) -> Iterator[tuple[str, str]]:
        """Each sample of a step has a page to itself, which no later step can displace."""
        for run in self._runs:
            last = len(run.arms) - 1
            for at, arm in enumerate(run.arms):
                near = range(max(0, at - _NEAR_STEPS), min(last, at + _NEAR_STEPS) + 1)
                strips = [run.strip({0, *near, last})] if last else []
                for position, view in enumerate(self.views[arm.id]):
                    path = self._site.sample_page(self._problem.id, view.row)
                    if position < 2 or position % BATCH == 0:
                        batch = position // BATCH if position else None
                        spreads = self._spreads(path, {arm.id: batch})
                    number = view.row.number
                    yield self._sample_page([Column(arm, view)], path, number, spreads, strips)

    def embed(self) -> tuple[str, str]:
        path, firsts = self._problem.embed_url, [self.views[arm][0] for arm in self._front]
        is_pair = len(firsts) <= 2
        values = {
            "columns": [Column(view.arm, view) for view in firsts],
            "openings": {view.arm.id: _opening(view.assessed.trace) for view in firsts if is_pair},
            "spreads": [self._answers[arm] for arm in self._front] * self._has_several(self._front),
        }
        return path, self._page("embed.html", path, self._front, "", **values)

    def image(self) -> tuple[str, bytes]:
        from gallery.render.preview_image import draw_preview  # Pillow is an optional extra.

        rows = {arm: self._rows[arm] for arm in self._front}
        image = draw_preview(self._site, self._problem.heading, self._prompt, rows)
        return urls.preview_image_file(self._problem.id), image

    def _has_several(self, arms: Collection[str]) -> bool:
        return any(len(self._rows[arm]) > 1 for arm in arms)

    def _spreads(self, path: str, batches: Mapping[str, int | None]) -> Markup | None:
        """The block of all samples, which pages with the same batch of each arm share."""
        if not self._has_several(batches):
            return None
        is_own = path == self._problem.url
        spreads = [self._answers[arm].spread(batch, is_own) for arm, batch in batches.items()]
        page = Page(path, urls.root_of(path), "", "")
        values = {
            "problem": self._problem,
            "spreads": spreads,
            "says_ungraded": self._says_ungraded,
        }
        return Markup(self._templates.page("samples.html", page, **values))

    def _sample_page(
        self,
        columns: list[Column],
        path: str,
        number: int | None,
        spreads: Markup | None,
        strips: list[Strip],
    ) -> tuple[str, str]:
        rows = [column.view.row for column in columns if column.view]
        pair = differing_pair(rows) if len(columns) > 2 else []
        if pair and strips and number is None:
            pair = [strips[0].cells[at].arm.id for at in (0, -1)]
        which = "" if number is None else f", sample {number}"
        if number is not None and columns[0].arm.run:
            which = f", {columns[0].arm.label}{which * bool(spreads)}"
        return path, self._page(
            "problem.html",
            path,
            [column.arm.id for column in columns],
            which,
            columns=columns,
            number=number,
            spreads=spreads,
            strips=strips,
            first_pair=" ".join(map(urls.slug, pair)),
            notes=shown_notes(self._templates, self._prompt_notes, urls.root_of(path)),
            has_margin=self._has_margin,
            is_plain=self._is_plain,
        )

    def _page(
        self, template: str, path: str, arms: Sequence[str], which_sample: str, **values: object
    ) -> str:
        """To its template, the site has only the arms that the page shows or lacks."""
        site, problem = self._site, self._problem
        is_of_step = path != problem.url and len(arms) == 1 and site.arms[arms[0]].run
        missing = [] if is_of_step else self._missing
        known = site.in_order([*arms, *(arm.id for arm in missing)])
        results = [f"{site.arms[arm].label}: {self._answers[arm].summary}" for arm in arms[:4]]
        description = f"{shorten(self._prompt, 160)} {'; '.join(results)}{'.' * bool(arms)}".strip()
        image = urls.preview_image_file(problem.id) if site.has_previews else None
        title = f"{problem.heading}{which_sample} · {site.title}"
        return self._templates.page(
            template,
            Page(path, urls.root_of(path), title, description, image),
            site=replace(site, arms={arm.id: arm for arm in known}),
            problem=problem,
            images=Markup(images_html(self._images, urls.root_of(path))),
            which_sample=which_sample,
            missing=missing,
            **values,
        )
