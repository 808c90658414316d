"""The multi-model case study's `transcripts.json`: `items`, each with an object for each arm."""

from collections.abc import Iterator
from typing import Any

from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import as_name, dig

_RESAMPLED_ARM = "thinking"
_OF_ARM = ("raw", "correct", "tokens", "completion_tokens", "finish_reason", "error")


def _is_arm(value: Any) -> bool:
    return isinstance(value, dict) and "raw" in value


def _recognises(item: Object) -> bool:
    return {"id", "problem", "tests"} <= item.keys() and any(map(_is_arm, item.values()))


def _model(metadata: Any, arm: str) -> Any:
    """An arm that was trained further must not be shown as the model it started from."""
    backbone = dig(metadata, f"{arm}_backbone")
    is_trained = backbone and dig(metadata, f"{arm}_checkpoint")
    return f"{backbone} + trained checkpoint" if is_trained else backbone


def _translator(source: Source) -> Translate:
    metadata = source.header.get("metadata")
    resamples = dig(metadata, "resamples") or []
    resampled = {
        as_name(problem_id): resample
        for resample in (resamples if isinstance(resamples, list) else [resamples])
        for problem_id in dig(resample, "ids") or ()
    }

    def translate(item: Object) -> Iterator[Draft]:
        shared = {
            key: item.get(key)
            for key in ("id", "problem", "expected", "category", "category_blurb")
        }
        arms = {arm: value for arm, value in item.items() if _is_arm(value)}
        if not arms:
            yield {**shared, "error": item.get("error")}
        for arm, value in arms.items():
            source.report.taken.update(f"{arm}.{key}" for key in _OF_ARM)
            draft = {
                **shared,
                "note": item.get("tests"),
                "arm": arm,
                "completion": value["raw"],
                "correct": value.get("correct"),
                "tokens": dig(value, "tokens", "completion_tokens"),
                "finish_reason": value.get("finish_reason"),
                "error": value.get("error"),
                "model": _model(metadata, arm),
                "temperature": dig(metadata, "temperature"),
                "max_tokens": dig(metadata, "max_tokens"),
            }
            if arm == _RESAMPLED_ARM and (resample := resampled.get(as_name(item.get("id")))):
                draft["resampled"] = resample.get("reason") or True
                draft["max_tokens"] = resample.get("max_tokens") or draft["max_tokens"]
            yield draft

    return translate


FORMAT = Format(
    "case study transcripts",
    _recognises,
    _translator,
    {
        "id": "id",
        "arm": "each object's key",
        "problem": "problem",
        "expected": "expected",
        "completion": "raw",
        "category": "category",
        "note": "tests",
    },
    reads="id problem expected category category_blurb tests error",
)
