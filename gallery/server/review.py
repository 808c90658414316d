"""Review mode: what a page may ask for, what it is told, and how its requests are carried out."""

import secrets
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from gallery.curation.match import Fault, Roster, is_open, judged_sample, note_key, noted_sample
from gallery.markup import answer_html, author_html, to_html
from gallery.messages import VERDICT_NAMES, GalleryError
from gallery.model.options import Options
from gallery.model.samples import (
    FEWEST_CHECKED,
    AuthorNote,
    Label,
    LabelValue,
    Outcome,
    ProblemRow,
    SampleRow,
)
from gallery.model.sidecars import digest
from gallery.render import urls
from gallery.render.site import Site
from gallery.render.urls import slug
from gallery.server.ledger import Ledger, Saved, Written

# What a page in review mode may ask for. Problems are named by their slugs.

_Turn = Annotated[int, Field(gt=0, lt=10**9)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Seen(_Strict):
    """A sample, with the hash that its trace had when the page was loaded."""

    arm: str
    number: int
    hash: str


class SetVerdict(_Strict):
    action: Literal["verdict"]
    problem: str
    sample: Seen
    verdict: Outcome
    reason: str | None = None
    """None keeps the reason of a verdict that stays the same, and empty text removes it."""
    expected_hash: str | None = None
    """As it was when the page was loaded."""


class SetLabel(_Strict):
    action: Literal["label"]
    problem: str
    sample: Seen
    label: str
    question: str | None = None
    """As it was when the page was loaded."""
    answer: Literal["yes", "no", "unsure"] | None
    """None takes back a label that has no question."""


class SaveNote(_Strict):
    action: Literal["note"]
    problem: str
    key: str | None = None
    """The note to replace."""
    sample: Seen | None = None
    turns: tuple[_Turn, _Turn] | None = None
    title: str = ""
    text: str = ""
    featured: bool = False


class RemoveNote(_Strict):
    action: Literal["remove"]
    problem: str
    key: Annotated[str, Field(min_length=1)]


class Undo(_Strict):
    action: Literal["undo"]
    problem: str | None = None


ReviewRequest = SetVerdict | SetLabel | SaveNote | RemoveNote | Undo
REQUEST: TypeAdapter[ReviewRequest] = TypeAdapter(
    Annotated[ReviewRequest, Field(discriminator="action")]
)


# What a page in review mode is told: its problem, its notes, and where the next work is.

Json = dict[str, Any]


def _queues(site: Site) -> dict[str, Callable[[SampleRow], bool]]:
    by_hand = [label.name for label in site.labels if not (label.question or label.pattern)]

    def is_untallied(sample: SampleRow) -> bool:
        is_wrong = sample.verdict in ("incorrect", "no_answer")
        return is_wrong and bool(by_hand) and not any(sample.labels[n].is_set for n in by_hand)

    return {
        "open": is_open,
        "judge": lambda sample: sample.graded_by == "judge",
        "check": lambda sample: any(value.is_drawn for value in sample.labels.values()),
        "tally": is_untallied,
    }


def _with_draws(site: Site, rows: Sequence[ProblemRow]) -> list[ProblemRow]:
    """Mark the answers of a model that are still to be checked: the same random ones each time."""
    drawn = list(rows)
    for name in (label.name for label in site.labels if label.question):
        answered = sorted(
            (digest([name, row.id, s.arm, s.number, s.hash]), at, place, s.labels[name].said)
            for at, row in enumerate(rows)
            for place, s in enumerate(row.samples)
            if s.labels[name].said is not None and site.sample_url(row.id, s)
        )
        # Yes and no take turns, and where one runs out the other makes up the number.
        yes, no = ([each for each in answered if each[3] is said] for said in (True, False))
        turns = filter(None, chain.from_iterable(zip_longest(yes, no)))
        for _, at, place, _ in islice(turns, FEWEST_CHECKED):
            samples = list(drawn[at].samples)
            value = samples[place].labels[name]
            value = value._replace(is_drawn=not value.is_set)
            samples[place] = _with_label(samples[place], name, value)
            drawn[at] = drawn[at]._replace(samples=samples)
    return drawn


def _with_label(sample: SampleRow, name: str, value: LabelValue) -> SampleRow:
    return sample._replace(labels={**sample.labels, name: value})


class _Shown(NamedTuple):
    """A sample that has a page."""

    row: ProblemRow
    sample: SampleRow
    page: str
    has_siblings: bool


def queues(site: Site, rows: Sequence[ProblemRow], here: ProblemRow | None) -> Json:
    """For each queue its size, and its nearest samples in other problems, going round the end."""
    start = next((index + 1 for index, row in enumerate(rows) if row is here), 0)
    onward = [*rows[start:], *rows[:start]]
    found = {}
    for name, belongs in _queues(site).items():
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


def _problem_state(site: Site, row: ProblemRow, written: Written) -> Json:
    roster = Roster(row.samples)
    own = (_note(roster, note) for note in written.notes if note.problem == row.id)
    pinned = ((judged_sample(v, roster), v) for v in written.verdicts if v.problem == row.id)
    reasons = {(s.arm, s.number): v.note for s, v in pinned if not isinstance(s, Fault)}
    return {
        "slug": urls.slug(row.id),
        "id": row.id,
        "prompt": to_html(row.problem or ""),
        "expected": answer_html(row.expected or ""),
        "samples": [_sample_state(site, item, reasons) for item in _shown(site, row)],
        "notes": [note for note in own if note],
    }


def _shown(site: Site, row: ProblemRow) -> Iterator[_Shown]:
    # A row may be an earlier edition's, with arms that are gone.
    samples = [s for s in row.samples if s.arm in site.arms and row.id not in site.unpaged]
    for own in site.by_arm(samples).values():
        for sample in own[: site.max_samples]:
            yield _Shown(row, sample, site.sample_page(row.id, sample), len(own) > 1)


def _place(item: _Shown) -> Json:
    arm, number = item.sample.arm, item.sample.number
    url = f"/{item.page}#{urls.slug(arm)}-answer"
    check = next((value.at for value in item.sample.labels.values() if value.is_drawn), None)
    problem = urls.slug(item.row.id)
    return {"problem": problem, "arm": arm, "number": number, "url": url, "checkAt": check}


def _sample_state(site: Site, item: _Shown, reasons: Mapping[tuple[str, int], str | None]) -> Json:
    sample, arm = item.sample, site.arms[item.sample.arm]
    return {
        **_place(item),
        "hash": sample.hash,
        "expectedHash": sample.expected_hash,
        "label": f"{arm.label}, sample {sample.number}" if item.has_siblings else arm.label,
        "colour": arm.colour,
        "verdict": sample.verdict,
        "gradedBy": sample.graded_by,
        "credit": sample.credit,
        "reason": reasons.get((sample.arm, sample.number)) or "",
        "disputed": sample.disputed,
        "labels": [label._asdict() | sample.labels[label.name]._asdict() for label in site.labels],
        "queues": [name for name, belongs in _queues(site).items() if belongs(sample)],
    }


def _note(roster: Roster[SampleRow], note: AuthorNote) -> Json | None:
    """None for a note whose sample is gone, of which the build warns."""
    sample = noted_sample(note, roster)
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


# Review mode: carry out a page's requests, and remember what no build has seen yet.

_MOST_UNDONE = 500


class _Step(NamedTuple):
    """A change that can be undone."""

    saved: Saved
    summary: str
    problem: str
    sample: SampleRow | None
    """As it was before the change."""


class _Unbuilt(NamedTuple):
    serial: int
    problem: str
    sample: SampleRow


class Review:
    def __init__(self, config: Path) -> None:
        self.token = secrets.token_urlsafe(32)
        self._lock = threading.RLock()
        self._serial = 0
        self._ledger = Ledger(config)
        self._site: Site
        self._rows: dict[str, ProblemRow] = {}
        self._written = Written()
        self._unbuilt: list[_Unbuilt] = []
        self._steps: deque[_Step] = deque(maxlen=_MOST_UNDONE)

    def serial_at_rest(self) -> int:
        """The number of changes so far, once none is under way. A build begun now has them all."""
        with self._lock:
            return self._serial

    def show(self, site: Site, rows: Sequence[ProblemRow], options: Options, serial: int) -> None:
        """Take up the results of a build that started at `serial`."""
        with self._lock:
            self._site, self._rows = site, {slug(row.id): row for row in _with_draws(site, rows)}
            self._unbuilt = [change for change in self._unbuilt if change.serial > serial]
            for change in self._unbuilt:
                self._put(change.problem, change.sample)
            if serial == self._serial:
                self._written = Written.of(options)

    def show_early(self, site: Site, row: ProblemRow) -> None:
        """A problem can be reviewed before the others are done. What is known of it stays."""
        with self._lock:
            if site.labels != self._site.labels:
                self._rows = {}
            self._site, known = site, self._rows.get(slug(row.id))
            if known is None or _traces(known) != _traces(row):
                self._rows[slug(row.id)] = row

    def state(self, problem: str | None) -> Json:
        with self._lock:
            row = self._rows.get(problem or "")
            return {
                "undo": self._steps[-1].summary if self._steps else None,
                "queues": queues(self._site, list(self._rows.values()), row),
                "problem": row and _problem_state(self._site, row, self._written),
            }

    def act(self, body: bytes) -> Json:
        """Returns the new state, what was done, and for an undo where that was."""
        try:
            request = REQUEST.validate_json(body)
        except ValidationError:
            raise GalleryError("The request was not understood.", "Reload the page.") from None
        with self._lock:
            if request.action == "undo":
                reply = self._undo()
            else:
                if request.action == "verdict":
                    step = self._set_verdict(request)
                elif request.action == "label":
                    step = self._set_label(request)
                elif request.action == "note":
                    step = self._save_note(request)
                else:
                    step = self._remove_note(request)
                self._steps.append(step)
                reply = {"said": f"{step.summary}."}
            self._serial += 1
            with suppress(GalleryError):  # The next build reports it.
                self._written = self._ledger.read()
            return {**reply, "state": self.state(request.problem)}

    def _set_verdict(self, request: SetVerdict) -> _Step:
        row = self._row(request.problem)
        sample = _sample(row, request.sample)
        if request.expected_hash not in (None, sample.expected_hash):
            cause = "The expected answer has changed since this page was loaded."
            raise GalleryError(cause, "Reload the page and read it again.")
        reason = request.reason and request.reason.strip()
        saved = self._ledger.set_verdict(row, sample, request.verdict, reason)
        after = saved.change.after or {}
        judged = sample._replace(
            verdict=request.verdict, graded_by="override", disputed=False, credit=after.get("by")
        )
        self._put_early(request.problem, judged)
        summary = f"Marked {self._name(row, sample)} as {VERDICT_NAMES[request.verdict].lower()}"
        if saved.change.remark:
            summary += "; its earlier reason is now only a comment"
        return _Step(saved, summary, request.problem, sample)

    def _set_label(self, request: SetLabel) -> _Step:
        row, answer = self._row(request.problem), request.answer
        sample, label = _sample(row, request.sample), Label(request.label, request.question)
        if label not in self._site.labels or (label.question and not answer):
            raise GalleryError("The label has changed since this page was loaded.", "Reload it.")
        saved = self._ledger.set_label(row, sample, label, answer)
        value = sample.labels[label.name].set_to(answer, None) if answer else LabelValue()
        self._put_early(request.problem, _with_label(sample, label.name, value))
        summary = f"Set {label.name} to {answer or 'unknown'} for {self._name(row, sample)}"
        return _Step(saved, summary, request.problem, sample)

    def _save_note(self, request: SaveNote) -> _Step:
        row, title, text = self._row(request.problem), request.title.strip(), request.text.strip()
        if not (title or text):
            raise GalleryError("The note is empty.", "Give it a title or some text.")
        sample = _sample(row, request.sample) if request.sample else None
        turns = sorted(set(request.turns)) if sample and request.turns else [None]
        values = {
            "problem": row.id,
            "arm": sample and sample.arm,
            "sample": sample and sample.number,
            "hash": sample and sample.hash,
            "turn": turns if len(turns) > 1 else turns[0],
            "title": title or None,
            "text": text,
            "featured": request.featured or None,
        }
        saved = self._ledger.set_note(request.key, values)
        summary = f"{'Changed' if request.key else 'Added'} a note on {self._name(row, sample)}"
        return _Step(saved, summary, request.problem, sample)

    def _remove_note(self, request: RemoveNote) -> _Step:
        summary = f"Removed a note from {self._name(self._row(request.problem), None)}"
        return _Step(self._ledger.set_note(request.key, None), summary, request.problem, None)

    def _undo(self) -> Json:
        if not self._steps:
            raise GalleryError("There is nothing to undo.")
        step = self._steps[-1]
        try:
            self._ledger.undo(step.saved)
        except GalleryError as error:
            # A fault of the file may pass. A block that is gone would bar all earlier steps.
            if not error.diagnostic.file:
                self._steps.pop()
            raise
        self._steps.pop()
        is_verdict = step.saved.change.kind != "notes"
        if step.sample and is_verdict:
            self._put_early(step.problem, step.sample)
        row = self._rows.get(step.problem)
        where = row and place(self._site, row, step.sample)
        return {"said": f"Undone: {step.summary}.", "place": where, "wasVerdict": is_verdict}

    def _row(self, problem: str) -> ProblemRow:
        if problem not in self._rows:
            raise GalleryError("This problem is no longer in the input.")
        return self._rows[problem]

    def _name(self, row: ProblemRow, sample: SampleRow | None) -> str:
        if sample is None:
            return f"problem {row.id}"
        number = f", sample {sample.number}," if len(row.of(sample.arm)) > 1 else ""
        return f"{self._site.arms[sample.arm].label}{number} in problem {row.id}"

    def _put_early(self, problem: str, sample: SampleRow) -> None:
        self._unbuilt.append(_Unbuilt(self._serial + 1, problem, sample))
        self._put(problem, sample)

    def _put(self, problem: str, new: SampleRow) -> None:
        if row := self._rows.get(problem):
            samples = [new if _is_same(old, new) else old for old in row.samples]
            self._rows[problem] = row._replace(samples=samples)


def _traces(row: ProblemRow) -> list[object]:
    return [(one.arm, one.number, one.hash, one.expected_hash) for one in row.samples]


def _is_same(one: SampleRow, other: SampleRow | Seen) -> bool:
    return (one.arm, one.number, one.hash) == (other.arm, other.number, other.hash)


def _sample(row: ProblemRow, seen: Seen) -> SampleRow:
    for sample in row.samples:
        if _is_same(sample, seen):
            return sample
    raise GalleryError(
        "The trace has changed since this page was loaded.", "Reload the page and read it again."
    )
