"""All the files of one problem: its pages, raw text, embed and preview image."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gallery.assess.assessor import Assessed
from gallery.messages.wording import shorten
from gallery.model import Problem
from gallery.model.utf8 import encode
from gallery.render import urls
from gallery.render.frame import Frame, gap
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
    card: str
    trace: str


def problem_files(
    site: Site,
    templates: Templates,
    problem: Problem,
    assessed: Sequence[Assessed],
    surroundings: Surroundings,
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

    def html(self, views: Mapping[str, Sequence[SampleView]]) -> Iterator[tuple[str, bytes]]:
        frame = self._frame("problem.html", gap("path"), gap("root"), gap("sample"))
        firsts = {arm: own[0] for arm, own in views.items()}
        yield self._problem.url, frame.fill(self._fillings(firsts, self._problem.url, None))

        numbered = {arm: {view.row.number: view for view in own} for arm, own in views.items()}
        for number in sorted({view.row.number for own in views.values() for view in own[1:]}):
            path = urls.sample_page(self._problem.id, number, position=1)
            samples = {arm: own.get(number) for arm, own in numbered.items()}
            yield path, frame.fill(self._fillings(samples, path, number))

        path, is_pair = self._problem.embed_url, len(views) <= 2
        openings = {arm: opening(own[0].trace) for arm, own in self._by_arm.items() if is_pair}
        frame = self._frame("embed.html", path, urls.root_of(path), "", openings=openings)
        yield path, frame.fill(self._cards(firsts, None, urls.root_of(path) + self._problem.url))

    def image(self) -> tuple[str, bytes]:
        from gallery.render.problem.preview_image import draw_card  # Pillow is an optional extra.

        image = draw_card(self._site, self._problem.heading, self._prompt, self._rows)
        return urls.card_image(self._problem.id), image

    def _frame(self, template: str, path: str, root: str, sample: str, **values: object) -> Frame:
        site, problem = self._site, self._problem
        image = urls.card_image(problem.id) if site.cards else None
        title = f"{problem.heading}{sample} · {site.title}"
        arms = [site.arms[arm] for arm in self._rows]
        html = self._templates.page(
            template,
            Page(path, root, title, self._description, image),
            problem=problem,
            which_sample=sample,
            columns=[
                Column(arm, gap(f"card {arm.slug}"), gap(f"trace {arm.slug}")) for arm in arms
            ],
            missing=[arm for arm in site.arms.values() if arm.id not in self._rows],
            spreads=self._spreads,
            **values,
        )
        return Frame(html)

    def _fillings(self, samples: Samples, path: str, number: int | None) -> dict[str, bytes]:
        root, templates = urls.root_of(path), self._templates
        fillings = self._cards(samples, number, "") | {
            "path": encode(path),
            "root": encode(root),
            "sample": b"" if number is None else b", sample %d" % number,
        }
        for name, sample in samples.items():
            arm = self._site.arms[name]
            if sample:
                trace = sample.trace(templates, root)
            else:
                first_page = encode(root + self._problem.url)
                trace = templates.frame("no_trace", arm, number).fill({"page": first_page})
            fillings[f"trace {arm.slug}"] = trace
        return fillings

    def _cards(self, samples: Samples, number: int | None, page: str) -> dict[str, bytes]:
        """`page` is where the traces are, if not on the cards' own."""
        first, templates, cards = next(iter(samples.values())), self._templates, {}
        for name, sample in samples.items():
            arm = self._site.arms[name]
            cards[f"card {arm.slug}"] = (
                sample.card(templates, first, page)
                if sample
                else templates.frame("no_card", arm, number).fill({})
            )
        return cards
