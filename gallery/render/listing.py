"""The overview's list of problems."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from markupsafe import Markup

from gallery.grade import short_expected
from gallery.markup import to_html
from gallery.messages import printable
from gallery.model.samples import (
    Length,
    ProblemRow,
    SampleRow,
    Score,
    first_draws,
    median_length,
    score,
    scores_of,
)
from gallery.render import urls
from gallery.render.filters import (
    FLAG_NAMES,
    Tags,
    bands,
    label_flag,
    outcome,
    outcome_names,
    tag_samples,
)
from gallery.render.maps import map_key, row_map
from gallery.render.search import MOST_MEGABYTES, chunk_of
from gallery.render.site import Site, SiteArm
from gallery.render.snippets import boilerplate, gist, plain_text, short_answer
from gallery.render.views import Steps, Strip, judges_of, lines_of
from gallery.stats.arms import commonest_answers
from gallery.stats.figures import Run, by_category
from gallery.stats.runs import spaced
from gallery.stats.study import Study

MOST_FULL_ROWS = 500
MOST_MARKS = 10_000
"""Past either, rows show counts and plain prompts, or the page would be slow to load."""
MOST_MARKS_IN_A_CELL = 32
MOST_ARMS_IN_A_ROW = 12
"""Past this a row says how many arms solved its problem, and has no cell for each."""
_ANSWER_WIDTH, _NARROWEST_MAP = 110, 22
_MOST_SORTS = 6
"""So many scores can sort the list."""
_MOST_STEP_CELLS, _LONGEST_STRIP = 4_000, 24
"""A row's strip shows evenly spaced steps, and the fewer the longer the list is."""


class Mark(NamedTuple):
    sample: SampleRow
    url: str | None


class Cell(NamedTuple):
    arm: SiteArm
    marks: list[Mark]
    """Empty where the samples are too many, and the score stands for them."""
    samples: int
    score: Score
    answer: Markup | None
    """The only sample's answer, or the commonest of several."""
    times: int
    length: Length | None
    bar: int
    mean: float | None
    """Of the site's first score."""
    map: Markup | None
    flags: list[str]


class Item(NamedTuple):
    id: str
    slug: str
    url: str
    prompt: str
    expected: Markup | None
    cells: dict[str, Cell]
    attempts: int
    """How many arms have the problem."""
    judges: str
    """The models that gave any of its verdicts."""
    outcome: str
    bands: str
    flags: list[str]
    matches: list[list[object]]
    """One sample of each kind that a filter could open, as static/js/opens.js reads them."""
    length: int
    ratio: str
    means: list[list[float]]
    """For each score that sorts the list, the mean in each arm that has it."""
    strips: list[Strip]
    """In a site with runs, these take the place of the cells."""


class CategoryRows(NamedTuple):
    name: str
    is_named: bool
    blurb: Markup | None
    items: list[Item]


class Choice(NamedTuple):
    name: str
    problems: int


class Search(NamedTuple):
    chunks: list[str]
    """Empty where search inside traces is left out."""
    unsearched: int
    """Samples that have no page."""
    most_megabytes: int = MOST_MEGABYTES


class Listing(NamedTuple):
    groups: list[CategoryRows]
    problems: int
    """With those that have no pages, and are not listed."""
    compact: bool
    has_cells: bool
    outcomes: dict[str, Choice]
    flags: dict[str, Choice]
    labels: dict[str, Choice]
    scores: dict[str, str]
    """The name and slug of each score that sorts the list."""
    arms_json: str
    map_key: Markup
    search: Search


def list_problems(site: Site, study: Study) -> Listing:
    lister, arms = _Lister(site, study), list(site.arms.values())
    listed, groups = site.with_pages(study.rows), []
    for category, rows in by_category(listed).items():
        blurb = study.blurbs.get(category or "")
        items = [lister.item(row) for row in rows]
        shown = Markup(to_html(blurb)) if blurb else None
        name = printable(category or study.uncategorised)
        groups.append(CategoryRows(name, bool(category), shown, items))
    items = [item for group in groups for item in group.items]
    outcomes = Counter(item.outcome for item in items)
    flags = Counter(flag for item in items for flag in item.flags)
    if not study.figures.judged:
        del flags["ungraded"]
    names = outcome_names(arms) if study.figures.judged and not study.figures.runs else {}
    # A row's bands are given for the compared arms alone, each in its column.
    columns = {arm.arm.id: at for at, arm in enumerate(study.figures.compared.arms)}
    described = [
        {"slug": arm.slug, "label": arm.label, "colour": arm.colour}
        | ({"id": arm.id} if arm.id != arm.slug else {})
        | ({"run": arm.run} if arm.run else {})
        | ({"column": columns[arm.id]} if arm.id in columns else {})
        for arm in arms
    ]
    labels = {label_flag(own.label.name): own.label.name for own in study.labels}
    chunks = {chunk_of(row.id) for row in listed if site.search}
    return Listing(
        groups,
        len(study.rows),
        lister.compact,
        lister.has_cells,
        {key: Choice(name, outcomes[key]) for key, name in names.items()},
        {key: Choice(name, flags[key]) for key, name in FLAG_NAMES.items()},
        {key: Choice(name, flags[key]) for key, name in labels.items()},
        {name: urls.slug(name) for name in lister.score_names},
        json.dumps(described, separators=(",", ":")),
        map_key(),
        Search(sorted(chunks), lister.unsearched),
    )


def matches_script(listing: Listing) -> Iterator[str]:
    """It is loaded only for a reader who filters, and is in the list's order."""
    yield "window.galleryMatches = ["
    for group in listing.groups:
        yield from (f"\n{json.dumps(item.matches, separators=(',', ':'))}," for item in group.items)
    yield "\n];\n"


class _Lister:
    def __init__(self, site: Site, study: Study) -> None:
        self._site = site
        self._compared, self._runs = study.figures.compared.arms, study.figures.runs
        rows = site.with_pages(study.rows)
        attempts = (each for arm in study.figures.arms for each in arm.by_problem.items())
        groups = [own for problem, own in attempts if problem not in site.unpaged]
        self.unsearched = sum(len(own) - len(own[: site.max_samples]) for own in groups)
        self.has_cells = len(site.arms) <= MOST_ARMS_IN_A_ROW and not self._runs
        self.score_names = study.figures.score_names[:_MOST_SORTS]
        self._places = {arm: place for place, arm in enumerate(site.arms)}
        self._changes: dict[str, dict[str, list[Run]]] = {}
        for run in self._runs:
            for name, problems in (("learned", run.learned), ("forgotten", run.forgotten)):
                for key in problems:
                    self._changes.setdefault(key, {}).setdefault(name, []).append(run)
        repeated = sum(
            len(run.steps[0].by_problem.keys() - site.unpaged) for run in self._runs if run.held_out
        )
        self._strip_length = min(max(_MOST_STEP_CELLS // (repeated or 1), 2), _LONGEST_STRIP)
        marks = sum(len(own) for own in groups if len(own) <= MOST_MARKS_IN_A_CELL)
        self.compact = len(rows) > MOST_FULL_ROWS or (self.has_cells and marks > MOST_MARKS)
        self._shared = boilerplate(row.problem for row in rows if row.problem)
        medians = [median.tokens for median in map(median_length, groups) if median]
        self._span = [math.log(max(end(medians, default=1), 1)) for end in (min, max)]

    def _width(self, length: Length | None) -> int:
        """In percent. On a linear scale, one long trace would make slivers of all the others."""
        if length is None:
            return 0
        low, high = self._span
        share = (math.log(max(length.tokens, 1)) - high) / max(high - low, math.log(4))
        return round(100 + (100 - _NARROWEST_MAP) * min(max(share, -1), 0))

    def item(self, row: ProblemRow) -> Item:
        shown = self._site.by_arm(row.samples)
        attempts = list(map(first_draws, shown.values()))
        scores = [arm.scores.get(row.id) for arm in self._compared]
        tags = tag_samples(shown, self._changes.get(row.id, {}))
        lengths = [median.tokens for median in map(median_length, attempts) if median]
        prompt = gist(row.problem or "", self._shared)
        expected = None if self.compact or not row.expected else short_expected(row.expected)
        return Item(
            id=printable(row.id),
            slug=urls.slug(row.id),
            url=urls.problem_page(row.id),
            prompt=plain_text(prompt, 130) if self.compact else Markup(to_html(prompt)),
            expected=short_answer(expected, _ANSWER_WIDTH * 2) if expected else None,
            cells={own[0].arm: self._cell(row, own) for own in attempts if self.has_cells},
            attempts=len(attempts),
            judges=judges_of([sample for own in attempts for sample in own]),
            outcome=outcome(scores),
            bands=bands(scores),
            flags=sorted({name.rstrip("+") for own in tags.values() for name in own}),
            matches=self._matches(shown, tags),
            length=round(max(lengths, default=0)),
            ratio=self._ratio(lengths),
            means=[_means(name, attempts) for name in self.score_names],
            strips=self._strips(row.id, shown) if self._runs else [],
        )

    def _matches(
        self, shown: Mapping[str, list[SampleRow]], tags: Mapping[tuple[str, int], Tags]
    ) -> list[list[object]]:
        kinds: dict[object, list[object]] = {}
        for arm, samples in shown.items():
            for sample in samples[: self._site.max_samples]:
                own = tags[arm, sample.number]
                if (kind := (arm, sample.verdict, *own)) not in kinds:
                    drawn = row_map(sample, self._width(sample.length)) if any(own.values()) else ""
                    place = [self._places[arm], sample.number, sample.position, len(samples)]
                    kinds[kind] = [*place, sample.verdict, own, str(drawn), judges_of([sample])]
        return list(kinds.values())

    def _strips(self, problem: str, shown: Mapping[str, list[SampleRow]]) -> list[Strip]:
        lines = lines_of(self._site, shown)
        spread = ([line[at] for at in spaced(len(line), self._strip_length)] for line in lines)
        return [Steps(self._site, problem, own, shown).strip(range(len(own))) for own in spread]

    def _cell(self, row: ProblemRow, samples: list[SampleRow]) -> Cell:
        arm = self._site.arms[samples[0].arm]
        with_redraws = row.of(arm.id)
        marks = [
            Mark(sample, self._site.sample_url(row.id, sample))
            for sample in with_redraws
            if len(with_redraws) <= (1 if self.compact else MOST_MARKS_IN_A_CELL)
        ]
        commonest = [] if self.compact else next(iter(commonest_answers(samples)), [])
        length = median_length(samples)
        bar, flags = self._width(length), [] if self.compact else _flags(with_redraws)
        return Cell(
            arm=arm,
            marks=marks,
            samples=len(samples),
            score=score(samples),
            answer=short_answer(commonest[0].answer or "", _ANSWER_WIDTH) if commonest else None,
            times=len(commonest),
            length=length,
            bar=bar,
            mean=next((m for name in self.score_names[:1] for m in _means(name, [samples])), None),
            map=row_map(_middling(samples), bar) if length and not self.compact else None,
            flags=list(filter(None, [*flags, judges_of(with_redraws)])),
        )

    def _ratio(self, lengths: list[float]) -> str:
        """The second arm over the first; of more arms, the longest over the shortest."""
        if len(lengths) < 2 or not all(lengths):
            return ""
        below, above = lengths if len(self._site.arms) == 2 else (min(lengths), max(lengths))
        return f"{above / below:.3f}"


def _means(name: str, by_arm: Sequence[Sequence[SampleRow]]) -> list[float]:
    return [fmean(own[name]) for own in map(scores_of, by_arm) if name in own]


def _middling(samples: list[SampleRow]) -> SampleRow:
    measured = [sample for sample in samples if sample.tokens is not None]
    return sorted(measured, key=lambda sample: sample.tokens or 0)[(len(measured) - 1) // 2]


def _flags(samples: list[SampleRow]) -> list[str]:
    counts = {
        "cut off": sum(sample.truncated for sample in samples),
        "broke format": sum(s.well_formed is False and not s.truncated for s in samples),
        "disputed": sum(sample.disputed for sample in samples),
        "resampled": sum(sample.recorded.is_redraw for sample in samples),
    }
    several = len(samples) > 1
    return [f"{number} {name}" if several else name for name, number in counts.items() if number]
