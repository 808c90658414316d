"""The paths of `--field`: `a.0.b` descends, `a+b` joins, and a whole key wins over both."""

import re
import shlex
from collections.abc import Iterable
from typing import Any

from gallery.readers.fields.coerce import as_name

ABSENT: Any = object()

_STEPS = re.compile(r"(?:^|[._ ])(?:steps|turns)$", re.IGNORECASE)


def flag(role: str, path: str) -> str:
    """The flag as it is pasted into a shell."""
    return f"--field {shlex.quote(f'{role}={path}')}"


def find(value: Any, path: str) -> Any:
    """The value at `path`, which may be null, or else ABSENT."""
    found = _descend(value, path)
    if found is not ABSENT or "+" not in path:
        return found
    parts = [_descend(value, part) for part in path.split("+")]
    if any(part is ABSENT for part in parts):
        return ABSENT
    names = [name for name in map(as_name, parts) if name is not None]
    return "_".join(names) if len(names) == len(parts) else None


def dig(value: Any, *paths: str) -> Any:
    """The first value at these paths that is not null."""
    for path in paths:
        found = find(value, path)
        if found is not ABSENT and found is not None and found == found:  # NaN is a null
            return found
    return None


def has_any(value: Any, paths: Iterable[str]) -> bool:
    return any(find(value, path) is not ABSENT for path in paths)


def steps_joined(value: Any, path: str) -> Any:
    """Steps and turns make up one trace, whereas any other list has a sample in each item."""
    if not isinstance(value, list) or not value or not _STEPS.search(path):
        return value
    if all(isinstance(step, str) for step in value):
        return "\n\n".join(value)
    return [steps_joined(item, path) for item in value]


def _descend(value: Any, path: str) -> Any:
    if isinstance(value, list):
        return _descend_list(value, path)
    if not isinstance(value, dict):
        return ABSENT
    if path in value:
        return value[path]
    # Keys may hold dots themselves, as model names do, so try the longest first.
    end = len(path)
    while (end := path.rfind(".", 0, end)) > 0:
        if path[:end] in value:
            found = _descend(value[path[:end]], path[end + 1 :])
            if found is not ABSENT:
                return found
    return ABSENT


def _descend_list(items: list[Any], path: str) -> Any:
    step, _, rest = path.partition(".")
    if step.removeprefix("-").isdecimal():
        if not -len(items) <= int(step) < len(items):
            return ABSENT
        return _descend(items[int(step)], rest) if rest else items[int(step)]
    # A name applies to every item, which gives a parallel list.
    each = [_descend(item, path) if isinstance(item, dict) else ABSENT for item in items]
    if all(found is ABSENT for found in each):
        return ABSENT
    return [None if found is ABSENT else found for found in each]
