"""A problem's strip: a cell for each step of a run, filled by its share correct."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from gallery import messages
from gallery.model.samples import SampleRow, first_draws, score, scores_of
from gallery.render.site import Site, SiteArm
from gallery.render.views import tally


class StepCell(NamedTuple):
    arm: SiteArm
    url: str | None
    fill: int | None
    """In percent. None where nothing is graded or scored."""
    result: str
    follows_gap: bool
    """Steps before it are left out."""


class Strip(NamedTuple):
    name: str
    colour: str
    cells: list[StepCell]
    steps: int
    filled_by: str | None
    """The score that fills the cells, if none is graded."""


def lines_of(site: Site, arms: Iterable[str]) -> list[list[SiteArm]]:
    """The steps of each run together, and every other arm by itself."""
    lines: dict[tuple[str | None, str | None], list[SiteArm]] = {}
    for arm in site.in_order(arms):
        lines.setdefault((arm.run, None if arm.run else arm.id), []).append(arm)
    return list(lines.values())


class Steps:
    """One run's results on one problem."""

    def __init__(
        self,
        site: Site,
        problem: str,
        arms: Sequence[SiteArm],
        rows: Mapping[str, Sequence[SampleRow]],
    ) -> None:
        self.arms = arms
        self._site, self._problem = site, problem
        self._rows = [rows[arm.id] for arm in arms]
        counted = [first_draws(own) for own in self._rows]
        self._results = [tally(site, own) for own in counted]
        self._fills = [
            round(100 * c / graded) if graded else None for graded, c in map(score, counted)
        ]
        self._filled_by: str | None = None
        is_judged = any(row.verdict in ("correct", "incorrect") for own in counted for row in own)
        if not is_judged and (scores := list(map(scores_of, counted))) and scores[-1]:
            self._fill_by(next(iter(scores[-1])), scores)

    def _fill_by(self, name: str, scores: Sequence[Mapping[str, Sequence[float]]]) -> None:
        means = [fmean(own[name]) if name in own else None for own in scores]
        known = [mean for mean in means if mean is not None]
        # A score has no scale of its own, unless it looks like a share.
        low, high = (0, 1) if 0 <= min(known) <= max(known) <= 1 else (min(known), max(known))
        self._filled_by = name
        self._results = ["no score" if m is None else f"{name} {messages.figure(m)}" for m in means]
        self._fills = [
            None if mean is None or low == high else round(100 * (mean - low) / (high - low))
            for mean in means
        ]

    def strip(self, places: Collection[int], number: int | None = None) -> Strip:
        """Of the steps at these places. A cell leads to sample `number`, or else to its first."""
        cells = []
        for at in sorted(places):
            rows = self._rows[at][: self._site.max_samples]
            row = next((row for row in rows if row.number == number), rows[0])
            url = self._site.sample_url(self._problem, row)
            follows_gap = at > 0 and at - 1 not in places
            cells.append(
                StepCell(self.arms[at], url, self._fills[at], self._results[at], follows_gap)
            )
        first = self.arms[0]
        return Strip(first.run or first.label, first.colour, cells, len(self.arms), self._filled_by)
