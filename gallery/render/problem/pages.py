"""All the files of one problem: its pages, raw text, embed and preview image."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.messages.wording import shorten
from gallery.model import AuthorNote, Problem
from gallery.model.rows import PlacedNote
from gallery.model.utf8 import encode
from gallery.render import urls
from gallery.render.problem.sample import SampleView
from gallery.render.problem.trace import opening
from gallery.render.problem.views import problem_view, spread, tally
from gallery.render.site import Page, Site, SiteArm, Surroundings
from gallery.render.snippets import preview
from gallery.render.templates import Templates

Samples = Mapping[str, SampleView | None]
"""One page's sample of each arm. None where the arm has the problem, but not that sample."""


class Column(NamedTuple):
    arm: SiteArm
    card: Markup
    trace: Markup | None


def problem_files(
    site: Site,
    templates: Templates,
    problem: Problem,
    assessed: Sequence[Assessed],
    surroundings: Surroundings,
    notes: Mapping[AuthorNote, PlacedNote],
) -> Iterator[tuple[str, str | bytes]]:
    by_arm = {arm: [item for item in assessed if item.row.arm == arm] for arm in site.arms}
    by_arm = {arm: items for arm, items in by_arm.items() if items}
    longest = max(item.row.tokens or 0 for item in assessed)
    views: dict[str, list[SampleView]] = {arm: [] for arm in by_arm}
    for arm, items in by_arm.items():
        for item in items[: site.max_samples]:
            view = SampleView(site.arms[arm], problem, item, len(items) > 1, longest)
            views[arm].append(view)
            yield from view.raw_files()

    pages = _Pages(site, templates, problem, by_arm, surroundings)
    yield from pages.html(views)
    if site.cards:
        yield pages.image()


class _Pages:
    def __init__(
        self,
        site: Site,
        templates: Templates,
        problem: Problem,
        by_arm: Mapping[str, Sequence[Assessed]],
        surroundings: Surroundings,
    ) -> None:
        self._site, self._templates, self._by_arm = site, templates, by_arm
        self._problem = problem_view(problem, surroundings)
        self._prompt = preview(problem.text or "", 280)
        self._rows = rows = {arm: [item.row for item in items] for arm, items in by_arm.items()}
        results = "; ".join(f"{site.arms[arm].label}: {tally(rows[arm])}" for arm in list(rows)[:4])
        self._description = f"{shorten(self._prompt, 160)} {results}.".strip()
        has_several = any(len(own) > 1 for own in rows.values())
        self._spreads = [spread(site, problem.id, own) for own in rows.values() if has_several]

    def html(self, views: Mapping[str, Sequence[SampleView]]) -> Iterator[tuple[str, str]]:
        firsts = {arm: own[0] for arm, own in views.items()}
        yield self._sample_page(firsts, self._problem.url, None)

        numbered = {arm: {view.row.number: view for view in own} for arm, own in views.items()}
        for number in sorted({view.row.number for own in views.values() for view in own[1:]}):
            path = urls.sample_page(self._problem.id, number, position=1)
            yield self._sample_page(
                {arm: own.get(number) for arm, own in numbered.items()}, path, number
            )

        path, is_pair = self._problem.embed_url, len(views) <= 2
        openings = {arm: opening(own[0].trace) for arm, own in self._by_arm.items() if is_pair}
        first, page = next(iter(firsts.values())), urls.root_of(path) + self._problem.url
        columns = [
            Column(view.arm, view.card(self._templates, first, page), None)
            for view in firsts.values()
        ]
        yield path, self._page("embed.html", path, "", columns=columns, openings=openings)

    def image(self) -> tuple[str, bytes]:
        from gallery.render.problem.preview_image import draw_card  # Pillow is an optional extra.

        image = draw_card(self._site, self._problem.heading, self._prompt, self._rows)
        return urls.card_image(self._problem.id), image

    def _sample_page(self, samples: Samples, path: str, number: int | None) -> tuple[str, str]:
        root, templates, first = urls.root_of(path), self._templates, next(iter(samples.values()))
        columns = []
        for name, sample in samples.items():
            arm = self._site.arms[name]
            if sample:
                card, trace = sample.card(templates, first, ""), sample.trace(templates, root)
            else:
                first_page = encode(root + self._problem.url)
                card = templates.frame("no_card", arm, number).fill({})
                trace = templates.frame("no_trace", arm, number).fill({"page": first_page})
            columns.append(Column(arm, card, trace))
        which = "" if number is None else f", sample {number}"
        return path, self._page("problem.html", path, which, columns=columns)

    def _page(self, template: str, path: str, which_sample: str, **values: object) -> str:
        site, problem = self._site, self._problem
        image = urls.card_image(problem.id) if site.cards else None
        title = f"{problem.heading}{which_sample} · {site.title}"
        return self._templates.page(
            template,
            Page(path, urls.root_of(path), title, self._description, image),
            problem=problem,
            which_sample=which_sample,
            missing=[arm for arm in site.arms.values() if arm.id not in self._rows],
            spreads=self._spreads,
            **values,
        )
