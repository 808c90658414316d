"""lighteval's `details/<model>/<time>/details_<task>_<time>.parquet`."""

import re
from collections.abc import Iterator
from itertools import dropwhile, zip_longest
from typing import Any

from gallery.readers.formats.run_metadata import RUN_TIME, stem_of_run
from gallery.readers.source import Draft, Format, NotResults, Object, Source, Translate
from gallery.readers.values import as_count, as_name, dig

_NAME = re.compile(rf"details_(.+)_({RUN_TIME})")
_VERDICT_METRIC = re.compile(r"match|acc|pass@|(^|[_:])[pq]*em($|[_:])")
_LOOP = re.compile(r"(\S.{0,19}?)\s?(?:\1\s?){3}$")


def _part(row: Object, name: str) -> Any:
    return dig(row, name, f"__{name}__")


def _recognises(row: Object) -> bool:
    response = _part(row, "model_response")
    return isinstance(_part(row, "doc"), dict) and isinstance(response, dict) and "text" in response


def _translator(source: Source) -> Translate:
    responses = [_part(row, "model_response") for row in source.head]
    if not any(dig(r, "text") for r in responses) and any(dig(r, "logprobs") for r in responses):
        reason = "a log-likelihood task of lighteval, which has no completions"
        raise NotResults(reason, expected=False)
    name = _NAME.fullmatch(source.file.stem)
    model = _model(source, name[2]) if name else None
    stem = stem_of_run(source, name[2]) if name else None
    pads: set[int | None] = set()
    for response in responses:
        if dig(response, "text") is not None:
            _counts(response, pads)

    def translate(row: Object) -> Iterator[Draft]:
        doc, response = _part(row, "doc"), _part(row, "model_response")
        task = as_name(doc.get("task_name")) or (name and name[1])
        number = as_name(doc.get("id"))
        completions = response["text"] or []
        yield {
            "id": number and "/".join(filter(None, (task, number))),
            "arm": model,
            "model": model,
            "stem": stem,
            "problem": doc.get("query"),
            "expected": _golds(doc),
            "completion": completions,
            "reasoning": response.get("reasonings") or None,
            "tokens": _counts(response, pads) if response.get("output_tokens") else None,
            # The metric covers the whole row, so it is a verdict only for a lone sample.
            "verdicts": _verdicts(_part(row, "metric")) if len(completions) == 1 else {},
            "scores": _scores(_part(row, "metric")),
            "category": task,
        }

    return translate


def _model(source: Source, time: str) -> str | None:
    *above, folder = source.file.path.absolute().parent.parts
    if folder != time:
        return None
    source.report.use("arm", "the model's folder")
    return "/".join(above[-2:] if above[-3:-2] == ["details"] else above[-1:])


def _golds(doc: Object) -> list[Any]:
    choices, gold = doc.get("choices") or [], doc.get("gold_index")
    indices = set(map(as_count, gold if isinstance(gold, list) else [gold]))
    return [choice for index, choice in enumerate(choices) if index in indices]


def _verdicts(metric: Any) -> Object:
    scores = metric.items() if isinstance(metric, dict) else ()
    return {f"metric.{name}": v for name, v in scores if _VERDICT_METRIC.search(name)}


def _scores(metric: Any) -> Object:
    """Some metrics keep what a figure for the whole task needs, which is no number."""
    scores = metric.items() if isinstance(metric, dict) else ()
    return {n: v for n, v in scores if type(v) in (int, float) and not _VERDICT_METRIC.search(n)}


def _padding(ids: list[int], text: str | None) -> int | None:
    """The id that fills out the end of a batch, unless the text itself ends in a loop."""
    ends_in_run = len(ids) > 1 and ids[-1] == ids[-2]
    return ids[-1] if ends_in_run and not _LOOP.search((text or "")[-60:]) else None


def _counts(response: Object, pads: set[int | None]) -> list[int | None]:
    """`pads` grows as padding is seen, since a single pad looks like any other token."""
    counts = []
    for ids, text in zip_longest(response.get("output_tokens") or (), response["text"] or ()):
        pads.add(_padding(ids or [], text))
        counts.append(len(list(dropwhile(pads.__contains__, reversed(ids or [])))) or None)
    return counts


FORMAT = Format(
    "lighteval details",
    _recognises,
    _translator,
    {
        "id": "doc.task_name and doc.id",
        "problem": "doc.query",
        "expected": "doc.choices at doc.gold_index",
        "completion": "model_response.text",
        "reasoning": "model_response.reasonings",
        "correct": "metric, where a row has one sample",
        "tokens": "model_response.output_tokens",
        "category": "doc.task_name",
    },
    reads="doc model_response metric __doc__ __model_response__ __metric__",
)
