"""What a page in review mode is told: its problem, its notes, and where the next work is."""

from collections.abc import Callable, Sequence
from typing import Any

from gallery.curation.notes import note_key, noted_sample
from gallery.curation.overrides import is_open
from gallery.curation.pins import Fault
from gallery.markup import answer_html, author_html, to_html
from gallery.model import AuthorNote
from gallery.model.rows import ProblemRow, SampleRow
from gallery.render import urls
from gallery.render.site import Site

Json = dict[str, Any]

_QUEUES: dict[str, Callable[[SampleRow], bool]] = {
    "open": is_open,
    "judge": lambda sample: sample.graded_by == "judge",
}


def queues(site: Site, rows: Sequence[ProblemRow], here: ProblemRow | None) -> Json:
    """For each queue its size, and its nearest samples in other problems, going round the end."""
    start = next((index + 1 for index, row in enumerate(rows) if row is here), 0)
    onward = [*rows[start:], *rows[:start]]
    found = {}
    for name, belongs in _QUEUES.items():
        waiting = [(row, sample) for row in onward for sample in row.samples if belongs(sample)]
        shown = [pair for pair in waiting if site.max_samples is None or place(site, *pair)]
        others = [(row, sample) for row, sample in shown if row is not here]
        found[name] = {
            "count": len(shown),
            "unshown": len(waiting) - len(shown),
            "next": place(site, *others[0]) if others else None,
            "previous": place(site, *others[-1]) if others else None,
        }
    return found


def place(site: Site, row: ProblemRow, sample: SampleRow | None) -> Json | None:
    """None for a sample that has no page."""
    numbers = [other.number for other in row.of(sample.arm)] if sample else []
    if sample is None or sample.number not in numbers:
        return {"problem": urls.slug(row.id), "url": f"/{urls.problem_page(row.id)}"}
    position = numbers.index(sample.number)
    url = urls.sample_url(row.id, sample.arm, sample.number, position, site.max_samples)
    if url is None:
        return None
    which = {"arm": sample.arm, "number": sample.number}
    return {"problem": urls.slug(row.id), **which, "url": f"/{url}-answer"}


def problem(site: Site, row: ProblemRow, notes: Sequence[AuthorNote]) -> Json:
    samples = [_sample(site, row, sample) for arm in site.arms for sample in row.of(arm)]
    own = (_note(row, note) for note in notes if note.problem == row.id)
    return {
        "slug": urls.slug(row.id),
        "id": row.id,
        "prompt": to_html(row.problem or ""),
        "expected": answer_html(row.expected or ""),
        "samples": [sample for sample in samples if sample],
        "notes": [note for note in own if note],
    }


def _sample(site: Site, row: ProblemRow, sample: SampleRow) -> Json | None:
    arm, where = site.arms[sample.arm], place(site, row, sample)
    return where and {
        **where,
        "hash": sample.hash,
        "label": arm.label + f", sample {sample.number}" * (len(row.of(arm.id)) > 1),
        "colour": arm.colour,
        "verdict": sample.verdict,
        "gradedBy": sample.graded_by,
        "disputed": sample.disputed,
        "queues": [name for name, belongs in _QUEUES.items() if belongs(sample)],
    }


def _note(row: ProblemRow, note: AuthorNote) -> Json | None:
    """None for a note whose sample is gone, of which the build warns."""
    sample = noted_sample(note, row.samples)
    if isinstance(sample, Fault):
        return None
    return {
        "key": note_key(note),
        "sample": sample and {"arm": sample.arm, "number": sample.number},
        "turns": note.turn,
        "title": note.title or "",
        "text": note.text,
        "html": author_html(note.text),
        "featured": note.featured,
    }
