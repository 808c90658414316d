"""How each arm's answers to one problem are spread, with a link to each sample."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gallery.model import Outcome
from gallery.model.rows import SampleRow
from gallery.render import urls
from gallery.render.problem.views import answer_markup, tally
from gallery.render.site import Site, SiteArm

BATCH = 32
"""A further sample's page links to this many of an arm's, so that a site grows in proportion."""


class Pick(NamedTuple):
    number: int
    url: str
    has_note: bool


class AnswerGroup(NamedTuple):
    answer: Markup | None
    verdict: Outcome
    size: int
    share: str
    picks: list[Pick]


class Spread(NamedTuple):
    arm: SiteArm
    summary: str
    groups: list[AnswerGroup]
    first: int
    """The number of the sample that is on the problem's own page."""
    shown: int
    unshown: int
    is_partial: bool


class ArmAnswers:
    def __init__(
        self,
        site: Site,
        problem_id: str,
        rows: Sequence[SampleRow],
        keys: Mapping[str, str],
        noted: Collection[tuple[str | None, int]],
    ) -> None:
        """`keys` is equal for equal answers. `noted` has the arm and number of noted samples."""
        self.arm, self.summary = site.arms[rows[0].arm], tally(rows)
        self._slug, self._rows, self._noted = urls.slug(problem_id), rows, noted
        self._shown = len(rows[: site.max_samples])
        self._kinds = [(keys.get(row.answer or ""), row.verdict) for row in rows]
        self._sizes = Counter(self._kinds)

    def spread(self, batch: int | None) -> Spread:
        """For the problem's own page, all samples. For any other, one batch of them."""
        rows = self._rows
        is_partial = batch is not None and self._shown > BATCH
        positions = range(len(rows))
        if batch is not None and is_partial:
            positions = positions[batch * BATCH : (batch + 1) * BATCH]
        grouped: dict[tuple[str | None, Outcome], list[int]] = {}
        for position in positions:
            grouped.setdefault(self._kinds[position], []).append(position)
        groups = [
            AnswerGroup(
                answer=answer_markup(rows[own[0]].answer, 160),
                verdict=rows[own[0]].verdict,
                size=self._sizes[kind],
                share=f"{100 * self._sizes[kind] / len(rows):.3g}",
                picks=[self._pick(at, batch is None) for at in own if at < self._shown],
            )
            for kind, own in grouped.items()
        ]
        groups.sort(key=lambda group: -group.size)
        unshown = len(rows) - self._shown
        return Spread(
            self.arm, self.summary, groups, rows[0].number, self._shown, unshown, is_partial
        )

    def _pick(self, position: int, from_own_page: bool) -> Pick:
        """Every page has many of these links, so each takes the shortest way."""
        row = self._rows[position]
        if from_own_page:
            page = f"{self._slug}/{row.number}.html" if position else ""
        else:
            page = f"{row.number}.html" if position else f"../{self._slug}.html"
        has_note = (row.arm, row.number) in self._noted
        return Pick(row.number, f"{page}#{self.arm.slug}", has_note)


def differing_pair(rows: Sequence[SampleRow], keys: Mapping[str, str]) -> list[str]:
    """Two arms worth reading together: a right and a wrong one, or else two answers that differ."""
    right = next((row for row in rows if row.verdict == "correct"), None)
    for verdict in ("incorrect", "no_answer"):
        if right and (wrong := next((row for row in rows if row.verdict == verdict), None)):
            return [right.arm, wrong.arm]
    # Two right answers do not differ, however each is written.
    answers = [right if row.verdict == "correct" else keys.get(row.answer or "") for row in rows]
    others = [row for row, answer in zip(rows, answers, strict=True) if answer != answers[0]]
    return [row.arm for row in [*rows[:1], *(others or rows[1:])][:2]]
