"""All the files of one problem: its pages, raw text, embed and preview image."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.grade import answer_keys
from gallery.messages.wording import shorten
from gallery.model import AuthorNote, Problem
from gallery.model.rows import PlacedNote
from gallery.model.utf8 import encode
from gallery.render import urls
from gallery.render.frame import Frame, gap
from gallery.render.problem.embed import embed_values
from gallery.render.problem.notes import shown_notes
from gallery.render.problem.sample import SampleView
from gallery.render.problem.spreads import BATCH, ArmAnswers, differing_pair
from gallery.render.problem.views import Column, problem_view
from gallery.render.site import Page, Site, Surroundings
from gallery.render.snippets import preview
from gallery.render.templates import Templates

Samples = Mapping[str, SampleView | None]
"""One page's sample of each arm. None where the arm has the problem, but not that sample."""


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
    if site.cards:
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
        is_compared = self._has_several or len(self._rows) > 2
        answers = [item.row.answer for item in assessed] if is_compared else []
        self._keys = answer_keys(answers, problem.expected, problem.text)
        self._answers = [
            ArmAnswers(site, problem.id, rows, self._keys, noted) for rows in self._rows.values()
        ]
        self._problem = problem_view(problem, surroundings)
        self._prompt = preview(problem.text or "", 280)
        results = "; ".join(f"{one.arm.label}: {one.summary}" for one in self._answers[:4])
        self._description = f"{shorten(self._prompt, 160)} {results}.".strip()
        self._frames: dict[tuple[str, Markup | None, str], Frame] = {}

    def sample_pages(self) -> Iterator[tuple[str, bytes]]:
        firsts = {arm: own[0] for arm, own in self.views.items()}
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
            samples = {
                arm: self.views[arm][own[number]] if number in own else None
                for arm, own in positions.items()
            }
            yield self._sample_page(samples, path, number, spreads)

    def embed(self) -> tuple[str, str]:
        path = self._problem.embed_url
        root, firsts = urls.root_of(path), [own[0] for own in self.views.values()]
        values = embed_values(firsts, root, root + self._problem.url)
        spreads = self._answers if self._has_several else []
        return path, self._page("embed.html", path, root, "", spreads=spreads, **values)

    def image(self) -> tuple[str, bytes]:
        from gallery.render.problem.preview_image import draw_card  # Pillow is an optional extra.

        image = draw_card(self._site, self._problem.heading, self._prompt, self._rows)
        return urls.card_image(self._problem.id), image

    def _spreads(self, path: str, batches: Sequence[int | None]) -> Markup | None:
        """The block of all samples, which pages with the same batch of each arm share."""
        if not self._has_several:
            return None
        spreads = [one.spread(batch) for one, batch in zip(self._answers, batches, strict=True)]
        page = Page(path, urls.root_of(path), "", "")
        html = self._templates.page("samples.html", page, problem=self._problem, spreads=spreads)
        return Markup(html)

    def _sample_page(
        self, samples: Samples, path: str, number: int | None, spreads: Markup | None
    ) -> tuple[str, bytes]:
        root, templates, first = urls.root_of(path), self._templates, next(iter(samples.values()))
        own = {"path": encode(path), "sample": b"" if number is None else b", sample %d" % number}
        for name, sample in samples.items():
            arm = self._site.arms[name]
            if sample:
                card, trace = sample.card_and_trace(first, root)
            else:
                card = templates.frame("no_card", arm, number).fill({})
                first_page = encode(root + self._problem.url)
                trace = templates.frame("no_trace", arm, number).fill({"page": first_page})
            own[f"card {arm.slug}"], own[f"trace {arm.slug}"] = card, trace
        rows = [sample.row for sample in samples.values() if sample]
        pair = differing_pair(rows, self._keys) if len(samples) > 2 else []
        shared = (root, spreads, " ".join(map(urls.slug, pair)))
        # A theme may do anything with a value, so it is never given a gap in place of one.
        if templates.is_themed:
            return path, encode(self._problem_page(lambda name: own[name].decode(), *shared))
        if shared not in self._frames:
            self._frames[shared] = Frame(self._problem_page(gap, *shared))
        return path, self._frames[shared].fill(own)

    def _problem_page(
        self, own: Callable[[str], str], root: str, spreads: Markup | None, first_pair: str
    ) -> str:
        """`own` gives, by name, what differs from one sample's page to the next."""
        arms = [self._site.arms[name] for name in self._rows]
        return self._page(
            "problem.html",
            own("path"),
            root,
            own("sample"),
            columns=[
                Column(arm, Markup(own(f"card {arm.slug}")), Markup(own(f"trace {arm.slug}")))
                for arm in arms
            ],
            spreads=spreads,
            first_pair=first_pair,
            notes=shown_notes(self._templates, self._prompt_notes, root),
            has_margin=self._has_margin,
        )

    def _page(
        self, template: str, path: str, root: str, which_sample: str, **values: object
    ) -> str:
        site, problem = self._site, self._problem
        image = urls.card_image(problem.id) if site.cards else None
        title = f"{problem.heading}{which_sample} · {site.title}"
        return self._templates.page(
            template,
            Page(path, root, title, self._description, image),
            problem=problem,
            which_sample=which_sample,
            missing=self._missing,
            **values,
        )
