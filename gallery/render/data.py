"""The site's files for programs: data.json and the sitemap."""

import json
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import orjson

from gallery.model.samples import Label, ProblemRow, Recorded, SampleRow, flat_hash
from gallery.render import urls
from gallery.render.site import Site
from gallery.stats.arms import ArmFigures
from gallery.stats.estimators import gaps_between, share_interval
from gallery.stats.figures import Figures, Run
from gallery.stats.labels import arm_data
from gallery.stats.pairs import OUTCOMES, PairFigures
from gallery.stats.study import Study

DATA_FORMAT = 1
_SITEMAP_LIMIT = 50_000
_NONE_GRADED = {
    "problems": 0,
    "ahead": None,
    "solved": dict.fromkeys(OUTCOMES, 0),
    "pass_at_k": {},
    "both_correct": {"n": 0, "median_ratio": None},
}


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def _quick_json(value: object) -> str:
    """The same value as `_json` writes, several times as fast."""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:  # a lone surrogate, or an integer beyond 64 bits
        return _json(value)


def data_json(site: Site, study: Study, caveats: Sequence[str]) -> Iterator[str]:
    """One problem to a line, which streams and keeps diffs small."""
    arms = [
        {
            key: getattr(arm.arm, key)
            for key in ("id", "label", "model", "temperature", "max_tokens", "run", "step")
        }
        for arm in study.figures.arms
    ]
    yield f'{{"format":{DATA_FORMAT},"title":{_json(site.title)},\n'
    yield f'"arms":{_json(arms)},\n"problems":['
    for index, row in enumerate(study.rows):
        problem = _problem(site, row)
        if study.dispersion:
            problem["dispersion"] = study.dispersion.of_problem(row.id)
        yield f"{',' if index else ''}\n{_quick_json(problem)}"
    yield '\n],\n"stats":{'
    yield from _stats(study.measured, iter(study.measured.pairs), site.labels, with_length=True)
    yield f',"runs":{_json({run.name: _run_stats(run) for run in study.measured.runs})}'
    yield f',"labels":{_json({own.label.name: own.as_data() for own in study.labels})}'
    if study.dispersion:
        yield f',"dispersion":{_json(study.dispersion.as_data())}'
    yield ',"categories":{'
    for index, (name, own) in enumerate(study.measured_categories.items()):
        yield f"{',' if index else ''}\n{_json(name)}:{{"
        yield from _stats(own, own.every_pair(), site.labels, with_length=False)
        yield "}"
    notes = [note.text for note in study.notes]
    yield f'}}}},\n"notes":{_json(notes)},\n"caveats":{_json(caveats)}}}\n'


def _problem(site: Site, row: ProblemRow) -> dict[str, Any]:
    samples = [
        {
            "arm": sample.arm,
            "sample": sample.number,
            "url": site.sample_url(row.id, sample),
            "hash": flat_hash(sample.hash),
            **({"episode_hash": sample.hash} if flat_hash(sample.hash) != sample.hash else {}),
            "answer": sample.answer,
            "verdict": sample.verdict,
            "graded_by": sample.graded_by,
            **({"judge": sample.credit} if sample.graded_by == "judge" else {}),
            "disputed": sample.disputed,
            "tokens": sample.tokens,
            "tokens_from": sample.tokens_from,
            "truncated": sample.truncated,
            "well_formed": sample.well_formed,
            "speakers": sample.speakers,
            "tool_calls": sample.tool_calls,
            # Landmarks are not looked for where there is no page, and null would deny them.
            **({} if row.id in site.unpaged else _landmarks(sample)),
            "labels": {
                name: {"value": found.value, "at": found.at, "by": found.by}
                for name, found in sample.labels.items()
            },
            "scores": {},
            **_recorded(sample.recorded),
        }
        for own in site.by_arm(row.samples).values()
        for sample in own
    ]
    return {
        "id": row.id,
        "url": site.problem_url(row.id),
        "problem": row.problem,
        "expected": row.expected,
        "category": row.category,
        "samples": samples,
    }


def _landmarks(sample: SampleRow) -> dict[str, Any]:
    loop = {"at": sample.loop_at, "repeats": sample.loop_repeats} if sample.loop_at else None
    return {
        "stated_at": sample.stated_at,
        "left_expected_at": sample.left_expected_at,
        "loop": loop,
    }


def _recorded(recorded: Recorded) -> dict[str, Any]:
    """All that was recorded, apart from what the verdict and the length already say."""
    settled, unset = ("correct", "tokens", "cut_off", "finished"), Recorded._field_defaults
    values = recorded._asdict().items()
    return {name: value for name, value in values if name not in settled and value != unset[name]}


def _stats(
    figures: Figures, graded: Iterator[PairFigures], labels: Sequence[Label], with_length: bool
) -> Iterator[str]:
    """The members of an object. Pairs grow as the square of the arms, so they are streamed."""
    arms = {arm.arm.id: _arm_stats(arm, figures, labels) for arm in figures.arms}
    yield f'"arms":{_json(arms)},"pairs":['
    for index, pair in enumerate(_pairs(figures, graded, with_length)):
        yield f"{',' if index else ''}{_quick_json(pair)}"
    yield "]"


def _pairs(
    figures: Figures, graded: Iterator[PairFigures], with_length: bool
) -> Iterator[dict[str, Any]]:
    """Two arms that share scores but no graded problem are a pair too."""
    pair = next(graded, None)
    for a, b in figures.couples():
        scores = {
            name: {"problems": gap.problems, "diff": gap.diff, "ci": gap.ci}
            for name, gap in gaps_between(a.scored, b.scored).items()
        }
        if pair and pair.a is a and pair.b is b:
            yield _pair_stats(pair, with_length) | {"scores": scores}
            pair = next(graded, None)
        elif scores:
            yield {"a": a.arm.id, "b": b.arm.id, **_NONE_GRADED, "scores": scores}


def _arm_stats(arm: ArmFigures, figures: Figures, labels: Sequence[Label]) -> dict[str, Any]:
    budgets = figures.budgets.get(arm.arm.id)
    return {
        "problems": len(arm.by_problem),
        "samples": len(arm.samples),
        "graded": arm.total.graded,
        "correct": arm.total.correct,
        "truncated": arm.truncated,
        "well_formed": arm.well_formed,
        "judged": arm.has_verdicts,
        "accuracy": arm.accuracy,
        "accuracy_ci": share_interval(arm.pass_at_k[0], len(arm.scores)) if arm.scores else None,
        "accuracy_range": arm.accuracy_range,
        "pass_at_k": dict(enumerate(arm.pass_at_k, 1)),
        "majority": arm.majority,
        "accuracy_within": budgets and {n: found.accuracy for n, found in budgets.items()},
        "bands": arm.bands,
        "scores": {name: mean._asdict() for name, mean in arm.means.items()},
        "labels": {label.name: arm_data(label, arm) for label in labels},
        "median_tokens": arm.median.tokens if arm.median else None,
        "tokens_per_correct": arm.per_correct.tokens if arm.per_correct else None,
    }


def _run_stats(run: Run) -> dict[str, Any]:
    return {
        "arms": [arm.arm.id for arm in run.steps],
        "held_out": run.held_out,
        "learned": run.learned,
        "forgotten": run.forgotten,
    }


def _pair_stats(pair: PairFigures, with_length: bool) -> dict[str, Any]:
    lengths = pair.lengths() if with_length else {}
    both_correct = lengths["both_correct"] if lengths else pair.both_correct
    equal = pair.at_equal_limit
    stats = {
        "a": pair.a.arm.id,
        "b": pair.b.arm.id,
        "problems": pair.problems,
        "ahead": pair.ahead.arm.id if pair.ahead else None,
        "solved": pair.solved,
        "higher": pair.higher._asdict(),
        "at_equal_limit": equal
        and {"tokens": equal.a.budget, "diff": equal.difference.diff, "ci": equal.difference.ci},
        "pass_at_k": {str(k): found._asdict() for k, found in enumerate(pair.pass_at_k, 1)},
        "both_correct": {"n": both_correct.n, "median_ratio": both_correct.median},
    }
    if with_length:
        stats["both_correct_quartiles"] = both_correct.quartiles
        stats["length"] = {
            group: {"n": found.n, "median_ratio": found.median, "b_longer": found.b_longer}
            for group, found in lengths.items()
        }
    return stats


def sitemap(site: Site, rows: Sequence[ProblemRow]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
    for path in [site.index_url, *(urls.problem_page(row.id) for row in rows)][:_SITEMAP_LIMIT]:
        yield f"<url><loc>{escape(f'{site.base_url}{path}')}</loc></url>\n"
    yield "</urlset>\n"
