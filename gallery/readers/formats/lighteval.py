"""lighteval's `details/<model>/<time>/details_<task>_<time>.parquet`."""

import re
from collections.abc import Iterator
from typing import Any

from gallery.readers.fields.coerce import as_count, as_name, as_verdict
from gallery.readers.fields.paths import dig
from gallery.readers.formats.side_files import RUN_TIME, stem_of_run
from gallery.readers.source import Draft, Format, NotResults, Object, Source, Translate

_NAME = re.compile(rf"details_(.+)_({RUN_TIME})")
_VERDICT_METRIC = re.compile(r"match|acc|pass@|(^|[_:])[pq]*em($|[_:])")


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
            "tokens": [len(ids or ()) or None for ids in response.get("output_tokens") or ()]
            or None,
            # The metric covers the whole row, so it is a verdict only for a lone sample.
            "correct": _verdict(_part(row, "metric")) if len(completions) == 1 else None,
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


def _verdict(metric: Any) -> bool | None:
    scores = metric.items() if isinstance(metric, dict) else ()
    verdicts = {as_verdict(value) for name, value in scores if _VERDICT_METRIC.search(name)}
    return verdicts.pop() if len(verdicts) == 1 else None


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
)
