"""The summaries and configuration that a run leaves beside its samples."""

import re
from pathlib import Path
from typing import Any

from gallery.messages.errors import GalleryError
from gallery.readers.containers.json_text import decode, parse
from gallery.readers.containers.opening import opened
from gallery.readers.fields import names
from gallery.readers.fields.paths import dig
from gallery.readers.source import Draft, InputFile, Object, Report, Source, Unusable

RUN_TIME = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"

_SIDE_NAME = re.compile(
    r"(.*[._-])?(summary|config|configuration|args|params|settings|metrics|meta|metadata|stats)",
    re.IGNORECASE,
)
_SECTIONS = ("", "metadata.", "config.", "args.", "sampling_params.", "generation_config.")
_DETAILS = {
    "model": ("model_name", "base_model", "model"),
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens", "max_new_tokens", "max_gen_toks"),
}


def is_side_file(source: Source) -> bool:
    return _SIDE_NAME.fullmatch(source.file.stem) is not None


def describes_run(source: Source) -> bool:
    """Whether this is a summary or configuration, even one with a `prompt` or a few examples."""
    if source.lone and source.head and is_side_file(source):
        return not all(names.keys_for(role, source.head[0]) for role in ("id", "problem"))
    return source.file.stem == "summary" and bool(source.header)


def read_side_file(source: Source, name: str) -> Object:
    """The JSON object of this name beside the source, or an empty one."""
    candidates = (source.file.path.with_name(name), source.file.path.with_name(f"{name}.gz"))
    path = next(filter(Path.is_file, candidates), None)
    if path is None:
        return {}
    side = Report(InputFile(path, {}))
    with opened(side) as stream:
        try:
            value = parse(decode(stream.read(), side))
        except Unusable as problem:
            cause = f"This file describes {source.file.path.name}, but {problem.reason}."
            raise GalleryError(cause, "Repair it or move it away.", str(path)) from None
    source.report.notices.absorb(side.notices)
    source.report.remark(f"Details of the run come from {path.name}.")
    return value if isinstance(value, dict) else {}


def stem_of_run(source: Source, time: str) -> str:
    """A run's files are one arm, named after their folder, or their time if runs share it."""
    times = {
        found
        for path in source.file.path.parent.iterdir()
        for found in re.findall(RUN_TIME, path.name)
    }
    return time if len(times) > 1 else ""


def run_details(description: Any) -> Draft:
    """The model, temperature and limit that a summary or a file's header states."""
    details = {}
    for role, keys in _DETAILS.items() if description else ():
        found = (dig(description, section + key) for section in _SECTIONS for key in keys)
        value = next((value for value in found if isinstance(value, str | int | float)), None)
        if value is not None:
            details[role] = value
    return details


def summary_of(source: Source) -> Object:
    """`summary.json`, unless other runs share the folder and it could be theirs."""
    if source.lone or not source.file.path.with_name("summary.json").is_file():
        return {}
    others = [
        path
        for path in source.file.path.parent.iterdir()
        if path.suffixes[-1:] == source.file.path.suffixes[-1:]
        and path.name != source.file.path.name
        and not _SIDE_NAME.fullmatch(path.name.partition(".")[0])
    ]
    is_rollouts = source.file.path.name.startswith("rollouts.")
    return read_side_file(source, "summary.json") if is_rollouts or not others else {}
