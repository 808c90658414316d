"""The site-wide pages, all made from rows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup

from gallery.curation.match import note_key
from gallery.grade import short_expected
from gallery.markup import author_html, to_html
from gallery.model.options import Options
from gallery.model.samples import AuthorNote, Outcome, PlacedNote, ProblemRow, SampleRow
from gallery.render import data, urls
from gallery.render.charts import all_charts
from gallery.render.charts.chart import Chart, lay_out, light_colours
from gallery.render.listing import Listing, list_problems, matches_script
from gallery.render.site import Page, Site, SiteArm
from gallery.render.snippets import gist, plain_text, short_answer
from gallery.render.templates import Templates
from gallery.stats import tables
from gallery.stats.arms import BANDS
from gallery.stats.runs import smoothing, step_tables
from gallery.stats.study import Study, findings, leads

# The author's featured notes, which lead the overview.


class ExcerptTurn(NamedTuple):
    speaker: str | None
    html: Markup
    is_cut: bool


class Feature(NamedTuple):
    key: str
    title: str | None
    text: Markup
    by: str | None
    problem: str
    url: str
    passages: list[ExcerptTurn]
    arm: SiteArm | None = None
    """None for a note on the prompt, which is then what is quoted."""
    verdict: Outcome | None = None
    judge: str | None = None
    """The model that gave the verdict, if one did."""


def featured_notes(
    site: Site, rows: Sequence[ProblemRow], notes: Sequence[AuthorNote]
) -> Iterator[Feature]:
    """In the order of gallery.toml, without those that found no place."""
    noted = {row.id: (row, iter(row.notes)) for row in rows if row.notes}
    for note in notes:
        if note.problem in noted:
            row, places = noted[note.problem]
            place = next(places)
            if note.featured and not place.fault:
                yield _feature(site, row, note, place)


def _feature(site: Site, row: ProblemRow, note: AuthorNote, place: PlacedNote) -> Feature:
    text, page = Markup(author_html(note.text)), urls.problem_page(row.id)
    if place.arm is None:
        prompt = Markup(to_html(gist(row.problem or "", ())))
        passages = [ExcerptTurn(None, prompt, is_cut=False)] if prompt else []
        return Feature(note_key(note), note.title, text, note.by, row.id, page, passages)
    arm = site.arms[place.arm]
    anchor = f"{arm.slug}-t{note.turn.first}" if note.turn else arm.slug
    sample = row.of(arm.id)[place.position]
    url = f"{site.sample_page(row.id, sample)}#{anchor}"
    passages = [ExcerptTurn(q.speaker, Markup(to_html(q.text)), q.is_cut) for q in place.excerpt]
    judge = sample.credit if sample.graded_by == "judge" else None
    feature = Feature(note_key(note), note.title, text, note.by, row.id, url, passages)
    return feature._replace(arm=arm, verdict=sample.verdict, judge=judge)


# What the overview's search looks in: each problem's id, category, text and answers.

_SEARCHED_ANSWER = 400


def search_index(rows: Sequence[ProblemRow]) -> Iterator[str]:
    """A script, since a page opened from file:// cannot fetch. It is in the overview's order."""
    yield "window.gallerySearch = ["
    for row in rows:
        answers = dict.fromkeys(
            text for s in row.samples for text in (s.answer, s.override_answer) if text
        )
        texts = [row.id, row.category, row.problem, row.expected]
        texts += [answer[:_SEARCHED_ANSWER] for answer in answers]
        # No phrase is found across this separator, so none runs from one answer into the next.
        searched = "\x1e".join(filter(None, texts))
        yield f"\n{json.dumps(searched)},"
    yield "\n];\n"


# The site-wide files, all made from rows.

_MOST_DISPUTES = 200
_DISPUTED_WIDTH = 80
_TALLIED = ("Accuracy", "95% interval", "Correct", "Ungraded", "Graded problems", "Median tokens")


class Dispute(NamedTuple):
    problem: str
    sample: SampleRow
    url: str | None
    answer: Markup
    expected: Markup


def site_files(
    site: Site, study: Study, options: Options
) -> Iterator[tuple[str, str | Iterable[str]]]:
    """The overview comes last, as it should be the last to appear."""
    yield "data.json", data.data_json(site, study, options.caveats)
    listed = site.with_pages(study.rows)
    yield "assets/search.js", search_index(listed)
    listing = list_problems(site, study)
    yield "assets/matches.js", matches_script(listing)
    if site.base_url:
        yield "sitemap.xml", data.sitemap(site, listed)
    templates, charts = Templates(site, options.theme), all_charts(site, study)
    for chart in charts:
        page = Page(chart.url, urls.root_of(chart.url), chart.title, chart.caption)
        values = {"chart": chart, "sheet": lay_out(chart, site.title), "paint": light_colours()}
        yield chart.url, templates.page("overview/chart.svg", page, **values)
    yield site.index_page, _overview(templates, site, study, options, charts, listing)


def _overview(
    templates: Templates,
    site: Site,
    study: Study,
    options: Options,
    charts: list[Chart],
    listing: Listing,
) -> str:
    figures, runs = study.figures.compared, study.figures.runs
    description = (
        plain_text(options.intro, 200) or f"Reasoning traces side by side: {study.extent}."
    )
    listed = site.with_pages(study.rows)
    image = urls.preview_image_file(listed[0].id) if site.has_previews and listed else None
    notes: dict[str, list[str]] = {"data": [], "accuracy": [], "length": []}
    for note in study.notes:
        notes[note.topic if figures.arms else "data"].append(note.text)
    accuracy, length = tables.accuracy_table(figures), tables.length_table(figures)
    # The top of the page gives these for each arm, unless curves stand there.
    tallied = () if study.trends and not figures.plain else _TALLIED
    return templates.page(
        "overview.html",
        Page(site.index_url, "", site.title, description, image),
        intro=options.intro and Markup(author_html(options.intro)),
        links=options.links,
        caveats=[Markup(author_html(caveat)) for caveat in options.caveats],
        extent=study.extent,
        figures=figures,
        runs=runs,
        smoothing=smoothing(runs),
        step_tables=step_tables(study.figures, study.trends),
        judged=figures.judged,
        longest_median=max((arm.median.tokens for arm in figures.arms if arm.median), default=0),
        duel=figures.duel,
        leads=leads(study),
        findings=findings(study),
        notes=notes,
        featured=list(featured_notes(site, study.rows, list(options.notes))),
        bands=BANDS,
        accuracy_table=accuracy and accuracy.without(*tallied),
        score_table=tables.score_table(figures),
        score_pair_table=tables.score_pair_table(figures),
        pair_table=tables.pair_table(figures),
        length_table=length and length.without(*tallied),
        pair_length_table=tables.pair_length_table(figures.duel),
        category_summary=tables.category_summary(study.categories, figures),
        category_table=tables.category_table(study.categories, figures),
        category_pair_table=tables.category_pair_table(study.categories),
        charts=charts,
        paint={name: f"var(--{name})" for name in light_colours()},
        dispersion=study.dispersion,
        labels=study.labels,
        disputes=list(islice(_disputes(site, study), _MOST_DISPUTES)),
        dispute_count=sum(sample.disputed for sample in study.figures.samples),
        listing=listing,
    )


def _disputes(site: Site, study: Study) -> Iterator[Dispute]:
    for row in study.rows:
        for sample in row.samples:
            if sample.disputed:
                url = site.sample_url(row.id, sample)
                answer = short_answer(sample.answer or "none", _DISPUTED_WIDTH)
                expected = short_answer(short_expected(row.expected or "none"), _DISPUTED_WIDTH)
                yield Dispute(row.id, sample, url or site.problem_url(row.id), answer, expected)
