"""Why a file gave no samples, and the command that would read it."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gallery.messages.errors import GalleryError, one_line
from gallery.model import Input
from gallery.readers.fields import chat, names
from gallery.readers.fields.coerce import as_number, as_text
from gallery.readers.fields.paths import dig
from gallery.readers.formats.side_files import is_side_file
from gallery.readers.record import NO_IDENTITY
from gallery.readers.record.reply import FAILED, NO_COMPLETION
from gallery.readers.source import Fields, Source

_MOST_FIELDS = 40
_LONG_TEXT = 200


def lacks_role(source: Source) -> bool:
    """Whether a `--field` could help a file that gave no samples."""
    if NO_IDENTITY in source.report.skips:
        return True
    unknown = "completion" not in source.report.roles and FAILED not in source.report.skips
    return unknown and NO_COMPLETION in source.report.skips


def seems_to_hold_results(source: Source) -> bool:
    """Whether a file without samples has prose that may be completions, unlike a log."""
    if is_side_file(source):
        return False
    if NO_IDENTITY in source.report.skips:
        return (
            not source.lone
            or len(_examples(source, source.report.roles["completion"][0])) > _LONG_TEXT
        )
    prose = _unexplained_prose(source)
    if "problem" in source.report.roles or ("id" in source.report.roles and not source.lone):
        return bool(prose)
    return not source.lone and (len(prose) > 1 or max(prose.values(), default=0) > _LONG_TEXT)


def spare_field(source: Source) -> str | None:
    """In records about problems, a field of text with no role: it might be a short completion."""
    if is_side_file(source) or not {"id", "problem"} & source.report.roles.keys():
        return None
    spare = _unexplained(source)
    return max(spare, key=lambda path: _mean_length(spare[path]), default=None)


def missing_roles(
    sources: list[Source], inputs: Sequence[Input], fields: Fields, problems: Path | None
) -> GalleryError:
    """One error for all such files, so that one pasted command mends them all."""
    flags = [f"{role}={path}" for role, paths in fields.items() for path in paths or [""]]
    added = dict.fromkeys(flag for source in sources for flag in _suggestions(source))
    mended = {flag.partition("=")[0] + "=" for flag in added}
    words = ["gallery", "check"]
    words += [f"{given.arm}={given.path}" if given.arm else str(given.path) for given in inputs]
    words += ["--problems", str(problems)] if problems else []
    for flag in dict.fromkeys([*(flag for flag in flags if flag not in mended), *added]):
        words += ["--field", flag]
    first = sources[0]
    if NO_IDENTITY in first.report.skips:
        cause = "These records have neither an id nor a problem text, so they cannot be paired."
    else:
        cause = "No field of these records is known to hold the completion."
    lines = ["The fields are:", *field_listing(first)]
    if others := [one_line(source.report.path) for source in sources[1:]]:
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        lines.append(f"A role is also missing in {', '.join(others[:5])}{more}.")
    if NO_IDENTITY not in first.report.skips and _has_column_per_arm(first):
        lines.append("If each model has its own field, name them all and add --field arm=@field")
    if "id=@row" in added:
        lines.append("id=@row pairs by position: use it only if every file has the same order.")
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    lines += ["If this names the right fields, run:", f"  {command}"]
    return GalleryError(cause, "\n".join(lines), first.report.path)


def field_listing(source: Source) -> list[str]:
    paths = _paths(source)
    shown = {one_line(path, 60): _examples(source, path) for path in paths[:_MOST_FIELDS]}
    width = max(map(len, shown), default=0)
    lines = [f"  {path:{width}}  {one_line(text[:500], 60)}" for path, text in shown.items()]
    return lines + ([f"  and {len(paths) - len(shown):,} more"] if len(paths) > len(shown) else [])


def _has_column_per_arm(source: Source) -> bool:
    return len(_unexplained_prose(source)) + ("reasoning" in source.report.roles) > 1


def _suggestions(source: Source) -> Iterator[str]:
    prose = _unexplained_prose(source)
    ranked = sorted(prose, key=prose.__getitem__, reverse=True)
    if NO_IDENTITY not in source.report.skips:
        taken = {*source.report.roles.get("id", ()), *source.report.roles.get("problem", ())}
        paths = [path for path in _paths(source) if path not in taken]
        spare = ranked or [path for path in paths if names.normalised_key(path) not in names.KNOWN]
        spare = [path for path in spare if _texts(source, path)] or paths
        spare = [path for path in spare if names.arm_of_column(path)] or spare
        longest = max(spare, key=lambda path: _mean_length(_texts(source, path)), default="FIELD")
        yield f"completion={longest}"
        ranked = ranked[1:]
    if NO_IDENTITY in source.report.skips or not {"id", "problem"} & source.report.roles.keys():
        if source.lone:
            yield "id=@file"
        else:
            yield f"problem={ranked[0]}" if ranked else "id=@row"


def _unexplained(source: Source) -> dict[str, list[str]]:
    """The texts of each field that has no role, unless they are all the same."""
    used = {origin for origins in source.report.roles.values() for origin in origins}
    unexplained = {}
    for path in _paths(source):
        if not (
            path in used or names.normalised_key(path) in names.KNOWN or path.split(".")[0] in used
        ):
            texts = _texts(source, path)
            if len(set(texts)) > 1 or len(texts) == 1:
                unexplained[path] = texts
    return unexplained


def _unexplained_prose(source: Source) -> dict[str, int]:
    return {
        path: _mean_length(texts)
        for path, texts in _unexplained(source).items()
        if any(text.count(" ") > 1 or len(text) > _LONG_TEXT for text in texts)
    }


def _texts(source: Source, path: str) -> list[str]:
    found = [dig(record, path) for record in source.head]
    items = [item for value in found for item in (value if type(value) is list else [value])]
    return [item for item in items if isinstance(item, str) and as_number(item) is None]


def _mean_length(texts: list[str]) -> int:
    return sum(map(len, texts)) // max(len(texts), 1)


def _examples(source: Source, path: str) -> str:
    found = (dig(record, path) for record in source.head)
    return next(filter(None, map(as_text, found)), "(empty)")


def _paths(source: Source) -> list[str]:
    return list(dict.fromkeys(path for record in source.head for path in _leaves(record, "", 3)))


def _leaves(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, list) and value and not chat.is_conversation(value):
        value = value[0]
    if isinstance(value, dict) and value and depth:
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key, depth - 1)
    elif path:
        yield path
