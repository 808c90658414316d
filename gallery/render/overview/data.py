"""The site's files for programs: data.json, the search index and the sitemap."""

import json
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import orjson

from gallery.model.rows import ProblemRow
from gallery.render import urls
from gallery.render.site import Site
from gallery.stats.figures import ArmFigures, Figures, PairFigures
from gallery.stats.study import Study

DATA_FORMAT = 1
_SITEMAP_LIMIT = 50_000
_SEARCHED_ANSWER = 400


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _quick_json(value: object) -> str:
    """The same text as `_json`, for a value with no floats."""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # a lone surrogate, or an integer beyond 64 bits
        return _json(value)


def data_json(site: Site, study: Study, caveats: Sequence[str]) -> Iterator[str]:
    """One problem to a line, which streams and keeps diffs small."""
    arms = [
        {
            key: getattr(arm.arm, key)
            for key in ("id", "label", "model", "temperature", "max_tokens")
        }
        for arm in study.figures.arms
    ]
    yield f'{{"format":{DATA_FORMAT},"title":{_json(site.title)},\n'
    yield f'"arms":{_json(arms)},\n"problems":['
    for index, row in enumerate(study.rows):
        yield f"{',' if index else ''}\n{_quick_json(_problem(site, row))}"
    stats = _stats(study.measured)
    stats["categories"] = {name: _stats(own) for name, own in study.measured_categories.items()}
    notes = [note.text for note in study.notes]
    yield f'\n],\n"stats":{_json(stats)},\n"notes":{_json(notes)},\n"caveats":{_json(caveats)}}}\n'


def _problem(site: Site, row: ProblemRow) -> dict[str, Any]:
    samples = [
        {
            "arm": arm,
            "sample": sample.number,
            "url": urls.sample_url(row.id, arm, sample.number, position, site.max_samples),
            "hash": sample.hash,
            "answer": sample.answer,
            "verdict": sample.verdict,
            "graded_by": sample.graded_by,
            "disputed": sample.disputed,
            "tokens": sample.tokens,
            "tokens_from": sample.tokens_from,
            "truncated": sample.truncated,
            "well_formed": sample.well_formed,
            "speakers": sample.speakers,
        }
        for arm in site.arms
        for position, sample in enumerate(row.of(arm))
    ]
    return {
        "id": row.id,
        "url": urls.problem_page(row.id),
        "problem": row.problem,
        "expected": row.expected,
        "category": row.category,
        "samples": samples,
    }


def _stats(figures: Figures) -> dict[str, Any]:
    return {
        "arms": {arm.arm.id: _arm_stats(arm) for arm in figures.arms},
        "pairs": [_pair_stats(pair) for pair in figures.pairs],
    }


def _arm_stats(arm: ArmFigures) -> dict[str, Any]:
    return {
        "problems": len(arm.by_problem),
        "samples": len(arm.samples),
        "graded": arm.total.graded,
        "correct": arm.total.correct,
        "truncated": arm.truncated,
        "well_formed": arm.well_formed,
        "judged": arm.is_judged,
        "accuracy": arm.accuracy,
        "accuracy_ci": arm.interval() if arm.scores else None,
        "pass_at_k": arm.pass_at_k,
        "median_tokens": arm.median.tokens if arm.median else None,
        "tokens_per_correct": arm.per_correct.tokens if arm.per_correct else None,
    }


def _pair_stats(pair: PairFigures) -> dict[str, Any]:
    return {
        "a": pair.a.id,
        "b": pair.b.id,
        "problems": pair.problems,
        "solved": pair.solved._asdict(),
        "pass_at_k": {k: difference._asdict() for k, difference in pair.pass_at_k.items()},
        "both_correct": {"n": pair.both_correct.n, "median_ratio": pair.both_correct.median_ratio},
    }


def search_index(rows: Sequence[ProblemRow]) -> Iterator[str]:
    """A script, since a page opened from file:// cannot fetch. It is in the overview's order."""
    yield "window.gallerySearch = ["
    for row in rows:
        answers = dict.fromkeys(
            text for s in row.samples for text in (s.answer, s.override_answer) if text
        )
        texts = [row.id, row.category, row.problem, row.expected]
        texts += [answer[:_SEARCHED_ANSWER] for answer in answers]
        yield f"\n{json.dumps(' '.join(filter(None, texts)))},"
    yield "\n];\n"


def sitemap(site: Site, rows: Sequence[ProblemRow]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
    for path in [site.index_url, *(urls.problem_page(row.id) for row in rows)][:_SITEMAP_LIMIT]:
        yield f"<url><loc>{escape(f'{site.base_url}{path}')}</loc></url>\n"
    yield "</urlset>\n"
