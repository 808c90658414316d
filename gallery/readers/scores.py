"""The numbers that a record gives a sample, such as rewards, and the texts to show beside it."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from gallery.readers import values
from gallery.readers.source import Draft, Object, Source

_NAME = re.compile(r"(.*?)[\s._/-]*(?:(?<!under)score|reward)s?", re.IGNORECASE | re.DOTALL)
_OF_ANOTHER = re.compile(
    r"ref(erence)?|base(line)?|(ref(erence)?|base(line)?).?(model|policy)|chosen|rejected"
    r"|m(ax|in)(imum|.?possible)?|best|worst|(group|batch)(.?(mean|avg|std))?",
    re.IGNORECASE,
)
_LARGEST = 1e100
"""Sums of squares must stay finite."""


@lru_cache(maxsize=1024)
def score_keys(shape: tuple[str, ...]) -> tuple[str, ...]:
    """Not `ref_reward`, which is another model's, or `max_score`, which is the scale's."""
    matches = filter(None, map(_NAME.fullmatch, shape))
    return tuple(match[0] for match in matches if not _OF_ANOTHER.fullmatch(match[1]))


def numbers(scores: Mapping[str, Any]) -> dict[str, float]:
    """One sample's scores. Whatever is not a number is left out."""
    found = ((name, _number(value)) for name, value in scores.items())
    return {name: number for name, number in found if number is not None}


def texts(shown: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """One sample's texts. A list of texts has a line for each."""
    found = []
    for name, value in shown.items():
        items = [] if value == {} else value if isinstance(value, list) else [value]
        if (text := "\n".join(filter(None, map(values.as_text, items)))).strip():
            found.append((name, text))
    return tuple(found)


def _number(value: Any) -> float | None:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    number = None if isinstance(value, bool) else values.as_number(value)
    return number if number is not None and abs(number) < _LARGEST else None


def _members(key: str, value: Any) -> Iterator[tuple[str, str, Any]]:
    """The name, path and value of each score in a field."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        names = dict.fromkeys(name for item in value if isinstance(item, dict) for name in item)
        value = {name: values.dig(value, name) for name in names}
    if not isinstance(value, dict):
        yield key, key, value
        return
    is_plain = key.lower().removesuffix("s") in ("score", "reward")
    for name, inner in value.items():
        path = f"{key}.{name}"
        if isinstance(inner, dict):
            leaf = next((leaf for leaf in ("score", "value") if leaf in inner), "")
            yield name if is_plain else path, f"{path}.{leaf}", inner.get(leaf)
        elif name in ("score", "value"):
            yield key, path, inner
        elif not _OF_ANOTHER.fullmatch(name):
            yield name if is_plain else path, path, inner


def add_scores(draft: Draft, record: Object, source: Source) -> None:
    """Put under `scores` the record's fields that are named like scores."""
    keys = score_keys(tuple(record))
    if not keys:
        return
    scores, report = draft.setdefault("scores", {}), source.report
    verdicts = source.file.fields.get("correct", ())
    for key in keys:
        for name, path, value in _members(key, record[key]):
            items = value if isinstance(value, list) else [value]
            if path not in verdicts and any(_number(item) is not None for item in items):
                scores.setdefault(name, value)
                report.taken.add(path)
                report.use("scores", path)
