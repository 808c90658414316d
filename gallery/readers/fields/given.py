"""The values that `--field` names: in the record, in its file's header, or in where it lies."""

import os
import re
from pathlib import Path
from typing import Any

from gallery.readers.fields import coerce
from gallery.readers.fields.paths import ABSENT, find, has_any, steps_joined
from gallery.readers.source import Object, Source

_POSITION = re.compile(r"(?:^|\+)@(?:row|file|folder|path)\b")


def given_value(source: Source, record: Object, role: str) -> Any:
    """The value at the paths that the user gave for a role, or ABSENT."""
    result = ABSENT
    for path in source.file.fields[role]:
        found = find(record, path)
        if found is ABSENT and _POSITION.search(path):
            found = find({**source.header, **record, **_position(source, path)}, path)
        elif found is ABSENT and _is_of_file(source, path):
            found = find(source.header, path)
        if found is ABSENT:
            continue
        source.report.use(role, path)
        if not coerce.is_null(found):
            return steps_joined(found, path) if role == "completion" else found
        result = None
    return result


def is_settled(source: Source, examples: list[Object], role: str) -> bool:
    """Common names still serve in a file that has none of the paths given for a role."""
    paths = source.file.fields[role]
    return (
        not paths
        or any(_POSITION.search(path) or _is_of_file(source, path) for path in paths)
        or any(has_any(example, paths) for example in examples)
    )


def _is_of_file(source: Source, path: str) -> bool:
    """A record that lacks a field of its own must not take the header's of the same name."""
    return find(source.header, path) is not ABSENT and not any(
        find(record, path) is not ABSENT for record in source.head
    )


def _position(source: Source, path: str) -> Object:
    file = source.file.path
    is_plain = path == "@file" and path in source.file.fields.get("id", ())
    position: Object = {
        "@row": source.report.place.position,
        # Ids are addresses, and these have always kept any suffix but JSON's.
        "@file": file.name.partition(".json")[0] if is_plain else source.file.stem,
    }
    if "@folder" in path or "@path" in path:
        parts = list(Path(os.path.abspath(file)).parts)  # noqa: PTH100
        position.update({"@folder": parts[-2], "@path": parts})
    return position
