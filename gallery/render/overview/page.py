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
from gallery.render.overview.charts.differences import difference_chart
from gallery.render.overview.charts.lengths import length_chart
from gallery.render.overview.charts.pass_at_k import pass_chart
from gallery.render.overview.charts.scatter import scatter_chart
from gallery.render.overview.listing import list_problems, outcome_names
from gallery.render.site import Page, Site
from gallery.render.snippets import plain_text, short_answer
from gallery.render.templates import Templates
from gallery.stats import tables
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
    yield "assets/search.js", data.search_index(study.rows)
    if site.base_url:
        yield "sitemap.xml", data.sitemap(site, study.rows)
    yield site.index_page, _overview(site, study, options)


def _overview(site: Site, study: Study, options: Options) -> str:
    figures, duel = study.figures, study.figures.duel
    extent = wording.extent(study.rows)
    description = plain_text(options.intro, 200) or f"Reasoning traces side by side: {extent}."
    image = urls.card_image(study.rows[0].id) if site.cards else None
    scatter = scatter_chart(figures)
    notes: dict[str, list[str]] = {"data": [], "accuracy": [], "length": []}
    for note in study.notes:
        notes[note.topic].append(note.text)
    return Templates(site, options.theme).page(
        "overview.html",
        Page(site.index_url, "", site.title, description, image),
        intro=options.intro and Markup(author_html(options.intro)),
        links=options.links,
        caveats=[Markup(author_html(caveat)) for caveat in options.caveats],
        extent=extent,
        figures=figures,
        judged=figures.judged,
        longest_median=max((arm.median.tokens for arm in figures.arms if arm.median), default=0),
        duel=duel,
        accuracy_finding=duel and tables.accuracy_finding(duel),
        length_finding=duel and tables.length_finding(duel),
        notes=notes,
        accuracy_table=tables.accuracy_table(figures),
        pair_table=tables.pair_table(figures),
        length_table=tables.length_table(figures),
        category_summary=tables.category_summary(study.categories, figures),
        category_table=tables.category_table(study.categories, figures),
        category_pair_table=tables.category_pair_table(study.categories),
        difference_chart=difference_chart(figures),
        pass_chart=pass_chart(study.repeated),
        repeated_problems=study.repeated.problems,
        length_chart=length_chart(figures),
        scatter=scatter,
        scatter_outcomes=scatter
        and outcome_names([site.arms[scatter.across], site.arms[scatter.up]]),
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
