"""The author's featured notes, which lead the overview."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gallery.curation.notes import note_key
from gallery.markup import author_html, to_html
from gallery.model import AuthorNote, Outcome
from gallery.model.rows import PlacedNote, ProblemRow
from gallery.render import urls
from gallery.render.site import Site, SiteArm
from gallery.render.snippets import gist


class Passage(NamedTuple):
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
    passages: list[Passage]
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
        passages = [Passage(None, prompt, is_cut=False)] if prompt else []
        return Feature(note_key(note), note.title, text, note.by, row.id, page, passages)
    arm = site.arms[place.arm]
    anchor = f"{arm.slug}-t{note.turn.first}" if note.turn else arm.slug
    url = f"{urls.sample_page(row.id, place.sample, place.position)}#{anchor}"
    passages = [Passage(q.speaker, Markup(to_html(q.text)), q.is_cut) for q in place.excerpt]
    sample = row.of(arm.id)[place.position]
    judge = sample.credit if sample.graded_by == "judge" else None
    feature = Feature(note_key(note), note.title, text, note.by, row.id, url, passages)
    return feature._replace(arm=arm, verdict=sample.verdict, judge=judge)
