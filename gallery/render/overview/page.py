"""The site-wide files, all made from rows."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup

from gallery.grade import short_expected
from gallery.markup import author_html
from gallery.messages import wording
from gallery.model.options import Options
from gallery.model.rows import SampleRow
from gallery.render import urls
from gallery.render.overview import data
from gallery.render.overview.charts.chart import Chart
from gallery.render.overview.charts.differences import difference_chart
from gallery.render.overview.charts.lengths import length_chart
from gallery.render.overview.charts.pass_at_k import pass_chart
from gallery.render.overview.charts.scatter import scatter_chart
from gallery.render.overview.charts.standalone import lay_out, light_colours
from gallery.render.overview.featured import featured_notes
from gallery.render.overview.listing import list_problems
from gallery.render.overview.search_index import search_index
from gallery.render.site import Page, Site
from gallery.render.snippets import plain_text, short_answer
from gallery.render.templates import Templates
from gallery.stats import tables
from gallery.stats.arms import BANDS
from gallery.stats.findings import findings
from gallery.stats.study import Study

_MOST_DISPUTES = 200
_DISPUTED_WIDTH = 80


class Dispute(NamedTuple):
    problem: str
    sample: SampleRow
    url: str
    answer: Markup
    expected: Markup


def site_files(
    site: Site, study: Study, options: Options
) -> Iterator[tuple[str, str | Iterable[str]]]:
    """The overview comes last, as it should be the last to appear."""
    yield "data.json", data.data_json(site, study, options.caveats)
    yield "assets/search.js", search_index(study.rows)
    if site.base_url:
        yield "sitemap.xml", data.sitemap(site, study.rows)
    templates, charts = Templates(site, options.theme), _charts(site, study)
    for chart in charts:
        page = Page(chart.url, urls.root_of(chart.url), chart.title, chart.caption)
        values = {"chart": chart, "sheet": lay_out(chart, site.title), "paint": light_colours()}
        yield chart.url, templates.page("overview/chart.svg", page, **values)
    yield site.index_page, _overview(templates, site, study, options, charts)


def _charts(site: Site, study: Study) -> list[Chart]:
    charts = [
        pass_chart(site, study),
        difference_chart(site, study.figures),
        length_chart(site, study.figures),
        scatter_chart(site, study.figures),
    ]
    return [chart for chart in charts if chart]


def _overview(
    templates: Templates, site: Site, study: Study, options: Options, charts: list[Chart]
) -> str:
    figures = study.figures
    extent = wording.extent(study.rows)
    description = plain_text(options.intro, 200) or f"Reasoning traces side by side: {extent}."
    image = urls.card_image(study.rows[0].id) if site.cards else None
    notes: dict[str, list[str]] = {"data": [], "accuracy": [], "length": []}
    for note in study.notes:
        notes[note.topic].append(note.text)
    accuracy, length = tables.accuracy_table(figures), tables.length_table(figures)
    tallied = ["Ungraded", "Median tokens", *([] if figures.repeats else ["Correct"])]
    return templates.page(
        "overview.html",
        Page(site.index_url, "", site.title, description, image),
        intro=options.intro and Markup(author_html(options.intro)),
        links=options.links,
        caveats=[Markup(author_html(caveat)) for caveat in options.caveats],
        extent=extent,
        figures=figures,
        judged=figures.judged,
        longest_median=max((arm.median.tokens for arm in figures.arms if arm.median), default=0),
        duel=figures.duel,
        findings=findings(figures),
        notes=notes,
        featured=list(featured_notes(site, study.rows, list(options.notes))),
        bands=BANDS,
        accuracy_table=accuracy and accuracy.without(*tallied),
        pair_table=tables.pair_table(figures),
        length_table=length and length.without(*tallied),
        pair_length_table=tables.pair_length_table(figures.duel),
        category_summary=tables.category_summary(study.categories, figures),
        category_table=tables.category_table(study.categories, figures),
        category_pair_table=tables.category_pair_table(study.categories),
        charts={chart.name: chart for chart in charts},
        paint={name: f"var(--{name})" for name in light_colours()},
        dispersion=study.dispersion,
        disputes=list(islice(_disputes(site, study), _MOST_DISPUTES)),
        dispute_count=sum(sample.disputed for sample in figures.samples),
        listing=list_problems(site, study),
    )


def _disputes(site: Site, study: Study) -> Iterator[Dispute]:
    for row in study.rows:
        for sample in row.samples:
            if sample.disputed:
                position = row.of(sample.arm).index(sample)
                url = urls.sample_url(row.id, sample.arm, sample.number, position, site.max_samples)
                answer = short_answer(sample.answer or "none", _DISPUTED_WIDTH)
                expected = short_answer(short_expected(row.expected or "none"), _DISPUTED_WIDTH)
                yield Dispute(row.id, sample, url or urls.problem_page(row.id), answer, expected)
