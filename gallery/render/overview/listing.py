"""The overview's list of problems, and the filters that apply to it."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from gallery.grade import answer_keys, short_expected
from gallery.markup import to_html
from gallery.model.rows import Length, ProblemRow, SampleRow, Score, median_length, score
from gallery.render import urls
from gallery.render.site import Site, SiteArm
from gallery.render.snippets import boilerplate, gist, plain_text, short_answer
from gallery.stats.figures import by_category, pair_outcome
from gallery.stats.study import UNCATEGORISED, Study

MOST_FULL_ROWS = 500
MOST_MARKS = 10_000
"""Past either, rows show counts and plain prompts, or the page would be slow to load."""
_ANSWER_WIDTH = 110

FLAGS: dict[str, tuple[str, Callable[[SampleRow], bool]]] = {
    "cut_off": ("Cut off", lambda sample: sample.truncated),
    "ungraded": ("Ungraded", lambda sample: sample.verdict == "ungraded"),
    "disputed": ("Disputed", lambda sample: sample.disputed),
}


class Mark(NamedTuple):
    sample: SampleRow
    url: str | None


class Cell(NamedTuple):
    arm: SiteArm
    marks: list[Mark]
    score: Score
    answer: Markup | None
    """The only sample's answer, or the commonest of several."""
    times: int
    length: Length | None
    bar: int
    flags: list[str]


class Item(NamedTuple):
    id: str
    slug: str
    url: str
    prompt: str
    expected: Markup | None
    cells: dict[str, Cell]
    outcome: str
    flags: list[str]
    length: int
    ratio: str


class Group(NamedTuple):
    name: str
    is_named: bool
    blurb: Markup | None
    items: list[Item]


class Listing(NamedTuple):
    groups: list[Group]
    compact: bool
    outcomes: dict[str, tuple[str, int]]
    flags: dict[str, tuple[str, int]]


def outcome_names(arms: Sequence[SiteArm]) -> dict[str, str]:
    if len(arms) == 1:
        return {"all": "Solved", "none": "Not solved"}
    if len(arms) > 2:
        return {"all": "Solved by all", "some": "Solved by some", "none": "Solved by none"}
    only = {"only_a": f"Only {arms[0].label}", "only_b": f"Only {arms[1].label}"}
    return {"both": "Both", **only, "neither": "Neither"}


def list_problems(site: Site, study: Study) -> Listing:
    lister = _Lister(site, study)
    groups = []
    for category, rows in by_category(study.rows).items():
        blurb = study.blurbs.get(category or "")
        items = [lister.item(row) for row in rows]
        shown = Markup(to_html(blurb)) if blurb else None
        groups.append(Group(category or UNCATEGORISED, bool(category), shown, items))
    items = [item for group in groups for item in group.items]
    outcomes = Counter(item.outcome for item in items)
    flags = Counter(flag for item in items for flag in item.flags)
    names = outcome_names(list(site.arms.values())) if any(outcomes) else {}
    return Listing(
        groups,
        lister.compact,
        {key: (name, outcomes[key]) for key, name in names.items()},
        {key: (name, flags[key]) for key, (name, _) in FLAGS.items()},
    )


class _Lister:
    def __init__(self, site: Site, study: Study) -> None:
        figures = study.figures
        self.compact = len(study.rows) > MOST_FULL_ROWS or len(figures.samples) > MOST_MARKS
        self._site = site
        self._scores = {arm.arm.id: arm.scores for arm in figures.arms}
        self._shared = boilerplate(row.problem for row in study.rows if row.problem)
        medians = (median_length(own) for arm in figures.arms for own in arm.by_problem.values())
        self._longest = max((median.tokens for median in medians if median), default=0) or 1

    def item(self, row: ProblemRow) -> Item:
        cells = {arm: self._cell(row, own) for arm in self._site.arms if (own := row.of(arm))}
        lengths = [cell.length.tokens for cell in cells.values() if cell.length]
        prompt = gist(row.problem or "", self._shared)
        expected = None if self.compact or not row.expected else short_expected(row.expected)
        return Item(
            id=row.id,
            slug=urls.slug(row.id),
            url=urls.problem_page(row.id),
            prompt=plain_text(prompt, 130) if self.compact else Markup(to_html(prompt)),
            expected=short_answer(expected, _ANSWER_WIDTH * 2) if expected else None,
            cells=cells,
            outcome=self._outcome([self._scores[arm].get(row.id) for arm in cells]) or "",
            flags=[key for key, (_, test) in FLAGS.items() if any(map(test, row.samples))],
            length=round(max(lengths, default=0)),
            ratio=self._ratio(lengths),
        )

    def _cell(self, row: ProblemRow, samples: list[SampleRow]) -> Cell:
        arm, limit = self._site.arms[samples[0].arm], self._site.max_samples
        marks = [
            Mark(sample, urls.sample_url(row.id, arm.id, sample.number, position, limit))
            for position, sample in enumerate(samples)
            if not self.compact or len(samples) == 1
        ]
        answer, times = (None, 0) if self.compact else _commonest_answer(samples)
        length = median_length(samples)
        bar = round(100 * length.tokens / self._longest) if length else 0
        return Cell(arm, marks, score(samples), answer, times, length, bar, _flags(samples))

    def _outcome(self, scores: list[Score | None]) -> str | None:
        if len(self._site.arms) == 2:
            return pair_outcome(*scores) if len(scores) == 2 else None
        solved = [found.correct > 0 for found in scores if found]
        if any(solved) and not all(solved):
            return "some"
        # With an arm ungraded, "all" and "none" would claim more than is known.
        return None if len(solved) < len(scores) else "all" if all(solved) else "none"

    def _ratio(self, lengths: list[float]) -> str:
        """The second arm over the first; of more arms, the longest over the shortest."""
        if len(lengths) < 2 or not all(lengths):
            return ""
        below, above = lengths if len(self._site.arms) == 2 else (min(lengths), max(lengths))
        return f"{above / below:.3f}"


def _commonest_answer(samples: list[SampleRow]) -> tuple[Markup | None, int]:
    answers = [sample.answer for sample in samples if sample.answer]
    if not answers:
        return None, 0
    keys = list(map(answer_keys(answers).get, answers))
    key, times = Counter(keys).most_common(1)[0]
    return short_answer(answers[keys.index(key)], _ANSWER_WIDTH), times


def _flags(samples: list[SampleRow]) -> list[str]:
    counts = {
        "cut off": sum(sample.truncated for sample in samples),
        "broke format": sum(s.well_formed is False and not s.truncated for s in samples),
        "disputed": sum(sample.disputed for sample in samples),
        "resampled": sum(bool(sample.resampled) for sample in samples),
    }
    several = len(samples) > 1
    return [f"{number} {name}" if several else name for name, number in counts.items() if number]
