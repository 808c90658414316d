"""What a page in review mode is told: its problem, its notes, and where the next work is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from gallery.curation.notes import note_key, noted_sample
from gallery.curation.overrides import is_open
from gallery.curation.pins import Fault, pinned_sample
from gallery.markup import answer_html, author_html, to_html
from gallery.model import AuthorNote
from gallery.model.rows import ProblemRow, SampleRow
from gallery.render import urls
from gallery.render.site import Site
from gallery.server.ledger import Written

Json = dict[str, Any]

_QUEUES: dict[str, Callable[[SampleRow], bool]] = {
    "open": is_open,
    "judge": lambda sample: sample.graded_by == "judge",
}


class _Shown(NamedTuple):
    """A sample that has a page."""

    row: ProblemRow
    sample: SampleRow
    position: int
    has_siblings: bool


def queues(site: Site, rows: Sequence[ProblemRow], here: ProblemRow | None) -> Json:
    """For each queue its size, and its nearest samples in other problems, going round the end."""
    start = next((index + 1 for index, row in enumerate(rows) if row is here), 0)
    onward = [*rows[start:], *rows[:start]]
    found = {}
    for name, belongs in _QUEUES.items():
        among = [row for row in onward if any(map(belongs, row.samples))]
        shown = [item for row in among for item in _shown(site, row) if belongs(item.sample)]
        others = [item for item in shown if item.row is not here]
        found[name] = {
            "count": len(shown),
            "unshown": sum(sum(map(belongs, row.samples)) for row in among) - len(shown),
            "next": _place(others[0]) if others else None,
            "previous": _place(others[-1]) if others else None,
        }
    return found


def place(site: Site, row: ProblemRow, sample: SampleRow | None) -> Json:
    """Where a sample is, or else where its problem is."""
    for item in _shown(site, row):
        if sample and (item.sample.arm, item.sample.number) == (sample.arm, sample.number):
            return _place(item)
    return {"problem": urls.slug(row.id), "url": f"/{urls.problem_page(row.id)}"}


def problem(site: Site, row: ProblemRow, written: Written) -> Json:
    own = (_note(row, note) for note in written.notes if note.problem == row.id)
    pinned = ((pinned_sample(v, row.samples), v) for v in written.verdicts if v.problem == row.id)
    reasons = {(s.arm, s.number): v.note for s, v in pinned if not isinstance(s, Fault)}
    return {
        "slug": urls.slug(row.id),
        "id": row.id,
        "prompt": to_html(row.problem or ""),
        "expected": answer_html(row.expected or ""),
        "samples": [_sample(site, item, reasons) for item in _shown(site, row)],
        "notes": [note for note in own if note],
    }


def _shown(site: Site, row: ProblemRow) -> Iterator[_Shown]:
    for arm in site.arms:
        own = row.of(arm)
        for position, sample in enumerate(own[: site.max_samples]):
            yield _Shown(row, sample, position, len(own) > 1)


def _place(item: _Shown) -> Json:
    arm, number = item.sample.arm, item.sample.number
    url = f"/{urls.sample_page(item.row.id, number, item.position)}#{urls.slug(arm)}-answer"
    return {"problem": urls.slug(item.row.id), "arm": arm, "number": number, "url": url}


def _sample(site: Site, item: _Shown, reasons: Mapping[tuple[str, int], str | None]) -> Json:
    sample, arm = item.sample, site.arms[item.sample.arm]
    return {
        **_place(item),
        "hash": sample.hash,
        "label": f"{arm.label}, sample {sample.number}" if item.has_siblings else arm.label,
        "colour": arm.colour,
        "verdict": sample.verdict,
        "gradedBy": sample.graded_by,
        "credit": sample.credit,
        "reason": reasons.get((sample.arm, sample.number)) or "",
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
