"""Review mode: carry out a page's requests, and remember what no build has seen yet."""

import secrets
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from gallery.messages.errors import GalleryError
from gallery.messages.wording import VERDICT_NAMES
from gallery.model.options import Options
from gallery.model.rows import ProblemRow, SampleRow
from gallery.render.site import Site
from gallery.render.urls import slug
from gallery.server import review_state
from gallery.server.ledger import Ledger, Saved, Written
from gallery.server.requests import REQUEST, RemoveNote, SaveNote, Seen, SetVerdict
from gallery.server.review_state import Json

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
            self._site, self._rows = site, {slug(row.id): row for row in rows}
            self._unbuilt = [change for change in self._unbuilt if change.serial > serial]
            for change in self._unbuilt:
                self._put(change.problem, change.sample)
            if serial == self._serial:
                self._written = Written.of(options)

    def state(self, problem: str | None) -> Json:
        with self._lock:
            row = self._rows.get(problem or "")
            return {
                "undo": self._steps[-1].summary if self._steps else None,
                "queues": review_state.queues(self._site, list(self._rows.values()), row),
                "problem": row and review_state.problem(self._site, row, self._written),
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
        reason = request.reason and request.reason.strip()
        saved = self._ledger.set_verdict(row, sample, request.verdict, reason)
        before, after = saved.change.before or {}, saved.change.after or {}
        judged = sample._replace(
            verdict=request.verdict, graded_by="override", disputed=False, credit=after.get("by")
        )
        self._put_early(request.problem, judged)
        summary = f"Marked {self._name(row, sample)} as {VERDICT_NAMES[request.verdict].lower()}"
        if reason is None and before.get("note") and before["verdict"]:
            is_same = before["verdict"] == request.verdict and sample.graded_by == "override"
            summary += "" if is_same else ", keeping the reason for its earlier verdict"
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
        is_verdict = step.saved.change.kind == "verdicts"
        if step.sample and is_verdict:
            self._put_early(step.problem, step.sample)
        row = self._rows.get(step.problem)
        place = row and review_state.place(self._site, row, step.sample)
        return {"said": f"Undone: {step.summary}.", "place": place, "wasVerdict": is_verdict}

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


def _is_same(one: SampleRow, other: SampleRow | Seen) -> bool:
    return (one.arm, one.number, one.hash) == (other.arm, other.number, other.hash)


def _sample(row: ProblemRow, seen: Seen) -> SampleRow:
    for sample in row.samples:
        if _is_same(sample, seen):
            return sample
    raise GalleryError(
        "The trace has changed since this page was loaded.", "Reload the page and read it again."
    )
