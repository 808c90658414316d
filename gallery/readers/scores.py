"""The numbers that a record gives a sample, such as rewards, and the texts to show beside it.

A draft holds them by name, under `scores` and `shown`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from gallery.messages import printable, quoted
from gallery.model.options import named_field
from gallery.readers import values
from gallery.readers.source import Draft, Object, Report, Source

_NAME = re.compile(
    r"(.*?)[\s._/-]*(?:(?<!under)score|reward)s?(?:_func)?", re.IGNORECASE | re.DOTALL
)
_OF_ANOTHER = re.compile(
    r"(ref(erence)?|base(line)?)(.?(model|policy))?|chosen|rejected"
    r"|m(ax|in)(imum|.?possible)?|best|worst|(group|batch)(.?(mean|avg|std))?",
    re.IGNORECASE,
)
_MOST_PARTS = 64
"""An object with more members is a table of something else, such as tokens."""
_LARGEST = 1e100
"""Sums of squares must stay finite."""


@lru_cache(maxsize=1024)
def score_keys(shape: tuple[str, ...]) -> tuple[str, ...]:
    """Not `ref_reward`, which is another model's, or `max_score`, which is the scale's."""
    matches = filter(None, map(_NAME.fullmatch, shape))
    return tuple(match[0] for match in matches if not _OF_ANOTHER.fullmatch(match[1]))


def add_scores(draft: Draft, record: Object, source: Source) -> None:
    """Take the record's fields that are named like scores."""
    for key in score_keys(tuple(record)):
        for name, path, value in _members(key, record[key]):
            add_score(draft, name, path, value, source)


def add_score(draft: Draft, name: str, path: str, value: Any, source: Source) -> None:
    """Take a number, or one for each completion, unless it is already on the page."""
    completion, report = draft.get("completion"), source.report
    items = values.as_list(value)
    if isinstance(completion, list) and completion and isinstance(completion[0], str):
        fits = len(items) == len(completion)
    else:
        fits = len(items) == 1 or (isinstance(completion, list) and len(items) == len(completion))
    if not fits or all(_number(item) is None for item in items):
        return
    if source.file.fields and path in source.file.score_paths:
        return
    if path in report.roles.get("correct", ()) and draft.get("correct") is not None:
        draft["grade_name"] = name
    else:
        draft.setdefault("scores", {}).setdefault(name, value)
        report.taken.add(path)
        report.use("scores", path)
        is_scale(path, items, report)


def _members(key: str, value: Any) -> Iterator[tuple[str, str, Any]]:
    """The name, path and value of each score in a field."""
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        rows = [item if isinstance(item, dict) else {} for item in value]
        value = {name: [row.get(name) for row in rows] for name in max(rows, key=len)}
    if not isinstance(value, dict):
        yield key.removesuffix("s") if isinstance(value, list) else key, key, value
        return
    is_plain = key.lower().removesuffix("s") in ("score", "reward")
    for name, inner in value.items() if len(value) <= _MOST_PARTS else ():
        path = f"{key}.{name}"
        if isinstance(inner, dict):
            leaf = "score" if "score" in inner else "value"
            yield from _parts(name if is_plain else path, f"{path}.{leaf}", inner.get(leaf))
        elif name in ("score", "value"):
            yield key, path, inner
        elif not _OF_ANOTHER.fullmatch(name.removesuffix("_score").removesuffix("_reward")):
            yield name if is_plain else path, path, inner


def _parts(name: str, path: str, value: Any) -> Iterator[tuple[str, str, Any]]:
    """One scorer may give several numbers, as in Inspect AI."""
    if isinstance(value, dict):
        yield from ((f"{name}.{part}", f"{path}.{part}", own) for part, own in value.items())
    else:
        yield name, path, value


def with_named(draft: Draft, source: Source) -> Draft:
    """Add what `--score` and `--show` name. It is found like a role, under a key of its own."""
    for key, paths in source.file.fields.items():
        flag, name = named_field(key)
        if flag == "field":
            continue
        source.report.taken.update(paths)
        value = draft.get(key) if paths else None
        if flag == "show":
            draft["shown"] = {**draft.get("shown", {}), name: value}
        else:
            draft["scores"] = {**draft.get("scores", {}), name: _named(name, value, source.report)}
    return draft


def _named(name: str, value: Any, report: Report) -> Any:
    """Only in a field that the user names do true and false count as 1 and 0."""
    if isinstance(value, list):
        return [_named(name, item, report) for item in value]
    if isinstance(value, bool | str) and str(value).lower() in ("true", "false"):
        return float(str(value).lower() == "true")
    if _number(value) is None and not values.is_blank(value):
        report.warn(
            f"unclear values for the score {quoted(name)}",
            f"The value {quoted(str(value))} for the score {quoted(name)} is not a number, "
            "so it is ignored.",
            "Give --score the path of a number. To put a text on the card, use --show.",
        )
    return value


def numbers(scores: Mapping[str, Any]) -> dict[str, float]:
    """One sample's scores, with a total before its parts. Whatever is no number is left out."""
    names = sorted(scores, key=lambda name: name not in ("reward", "score"))
    return {name: number for name in names if (number := _number(scores[name])) is not None}


def _number(value: Any) -> float | None:
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    number = None if isinstance(value, bool) else values.as_number(value)
    return number if number is not None and abs(number) < _LARGEST else None


class Grade(NamedTuple):
    """A number given as a verdict. Only the whole input shows whether it is a point on a scale."""

    value: float
    name: str | None
    """The score that it then becomes."""


def grade_of(draft: Draft, report: Report) -> Grade | None:
    if (number := _number(draft.get("correct"))) is None:
        return None
    for path in report.roles.get("correct", ()):
        is_scale(path, [number], report)
    return Grade(number, draft.get("grade_name"))


def is_scale(path: str, found: Iterable[Any], report: Report) -> bool:
    """Whether the field has shown a number other than 0 and 1. The report keeps the first."""
    for number in map(_number, found):
        if number and number != 1:
            report.scales.setdefault(path, (number, report.place.line))
    return path in report.scales


def texts(shown: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    """One sample's texts. A list has a line for each item."""
    found = []
    for name, value in shown.items():
        items = [] if value == {} else values.as_list(value)
        if (text := "\n".join(filter(None, map(values.as_text, items)))).strip():
            found.append((printable(name), printable(text.replace("\r\n", "\n").strip("\n"))))
    return tuple(found)
