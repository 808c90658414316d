"""All the files of one problem: its pages, raw text, embed and preview image."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gallery.assess import Assessed
from gallery.model import Problem
from gallery.render import urls
from gallery.render.problem_views import (
    SampleView,
    problem_view,
    sample_view,
    spread,
    tally,
)
from gallery.render.site import Page, Placing, Site, SiteArm
from gallery.render.snippets import plain
from gallery.render.templates import Templates
from gallery.render.trace import opening
from gallery.rows import any_estimated
from gallery.wording import times


class Column(NamedTuple):
    arm: SiteArm
    sample: SampleView | None
    """None where the arm has the problem, but not the sample that this page is for."""
    ratio: str


def problem_files(
    site: Site,
    templates: Templates,
    problem: Problem,
    assessed: Sequence[Assessed],
    placing: Placing,
) -> Iterator[tuple[str, str | bytes]]:
    by_arm = {arm: [item for item in assessed if item.row.arm == arm] for arm in site.arms}
    by_arm = {arm: items for arm, items in by_arm.items() if items}
    rows = {arm: [item.row for item in items] for arm, items in by_arm.items()}
    longest = max(item.row.tokens or 0 for item in assessed)
    views: dict[str, list[SampleView]] = {arm: [] for arm in by_arm}
    for arm, items in by_arm.items():
        for position, item in enumerate(items[: site.max_samples]):
            view = sample_view(site, problem, items, position, longest)
            views[arm].append(view)
            yield view.raw_url, item.sample.completion
            if view.raw_reasoning_url:
                yield view.raw_reasoning_url, item.sample.reasoning or ""

    shown = problem_view(problem, placing)
    prompt = plain(problem.text or "", 280)
    results = "; ".join(f"{site.arms[arm].label}: {tally(rows[arm])}" for arm in list(rows)[:4])
    description = f"{plain(problem.text or '', 160)} {results}.".strip()
    image = urls.card_image(problem.id) if site.cards else None
    missing = [arm for arm in site.arms.values() if arm.id not in by_arm]
    spreads = [spread(site, problem.id, rows[arm]) for arm in rows if len(assessed) > len(rows)]
    pickers: dict[str, Markup] = {}

    for path, number, columns in _pages(site, shown.url, views):
        root = urls.root_of(path)
        if root not in pickers:
            pickers[root] = Markup(templates.fragment("samples.html", spreads=spreads, root=root))
        name = shown.heading if number is None else f"{shown.heading}, sample {number}"
        page = Page(path, f"{name} · {site.title}", description, image)
        values = {"problem": shown, "columns": columns, "missing": missing, "number": number}
        yield path, templates.page("problem.html", page, picker=pickers[root], **values)
        if number is None:
            page = Page(shown.embed_url, page.title, description, image)
            openings = {arm: opening(by_arm[arm][0].trace) for arm in by_arm if len(by_arm) <= 2}
            values |= {"openings": openings, "spreads": spreads}
            yield page.path, templates.page("embed.html", page, **values)

    if image:
        from gallery.render.cards import draw_card  # Pillow is an optional extra.

        yield image, draw_card(site, shown.heading, prompt, rows)


def _pages(
    site: Site, first_page: str, views: dict[str, list[SampleView]]
) -> Iterator[tuple[str, int | None, list[Column]]]:
    yield first_page, None, _columns(site, {arm: own[0] for arm, own in views.items()})
    numbered = {arm: {view.row.number: view for view in own} for arm, own in views.items()}
    further = {view.row.number: view.page for own in views.values() for view in own[1:]}
    for number, path in sorted(further.items()):
        yield path, number, _columns(site, {arm: numbered[arm].get(number) for arm in views})


def _columns(site: Site, samples: Mapping[str, SampleView | None]) -> list[Column]:
    first = next(iter(samples.values()))
    return [
        Column(site.arms[arm], sample, _ratio(sample, first)) for arm, sample in samples.items()
    ]


def _ratio(sample: SampleView | None, first: SampleView | None) -> str:
    if not (sample and first and sample.row.tokens and first.row.tokens) or sample is first:
        return ""
    estimated = any_estimated((sample.row, first.row))
    return f"{times(sample.row.tokens / first.row.tokens, estimated)} {first.arm.label}"
