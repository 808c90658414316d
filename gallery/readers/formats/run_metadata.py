"""The summaries and configuration that a run leaves beside its samples."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from gallery.decoding import Undecodable
from gallery.messages import GalleryError
from gallery.model import roles
from gallery.readers.json import decode, parse, read_json
from gallery.readers.opening import opened
from gallery.readers.source import (
    DATA_SUFFIX,
    Draft,
    InputFile,
    NotResults,
    Object,
    Report,
    Source,
    Unusable,
)
from gallery.readers.unused import is_prose, texts_at
from gallery.readers.values import as_name, dig

RUN_TIME = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"

_SIDE_NAME = re.compile(
    r"(.*[._-])?(summary|config|configuration|args|params|settings|metrics|meta|metadata|stats)",
    re.IGNORECASE,
)
_SECTIONS = (
    "",
    "metadata.",
    "config.",
    "args.",
    "sampling_params.",
    "sampling_args.",
    "generation_config.",
)
_DETAILS = {
    "model": ("model_name", "base_model", "model"),
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens", "max_new_tokens", "max_gen_toks"),
}


class _Folder(NamedTuple):
    data: Counter[str]
    """How many data files, other than side files, have each suffix."""
    times: set[str]


def _neighbours(source: Source) -> _Folder:
    folder = source.file.path.absolute().parent
    return _listing(folder, folder.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _listing(folder: Path, _modified: int) -> _Folder:
    """Listing a folder again for each of its files would be quadratic."""
    paths = list(folder.iterdir())
    data = (path for path in paths if not _SIDE_NAME.fullmatch(path.name.partition(".")[0]))
    return _Folder(
        Counter(path.suffix for path in data if DATA_SUFFIX.search(path.name)),
        {time for path in paths for time in re.findall(RUN_TIME, path.name)},
    )


def is_side_file(source: Source) -> bool:
    return _SIDE_NAME.fullmatch(source.file.stem) is not None


def refuse_side_file(source: Source) -> None:
    """Pass over a summary or configuration, even one with a `prompt` or a few examples."""
    model = source.file.path.absolute().parent
    if model.parent.name == "results":
        predictions = model.parent.with_name("predictions") / model.name
        if any((predictions / f"{source.file.stem}{end}.json").is_file() for end in ("", "_0")):
            raise NotResults("OpenCompass's scores for the predictions beside it")
    if not is_side_file(source):
        return
    first = source.head[0] if source.head else {}
    written = roles.keys_for("completion", first)
    has_prose = any(is_prose(texts_at(source.head, key)) for key in written)
    if source.lone:
        has_trace = has_prose and roles.keys_for("problem", first)
        if not has_trace and not all(roles.keys_for(role, first) for role in ("id", "problem")):
            raise NotResults("a run's summary or configuration")
    elif source.file.stem == "summary" and source.header and _neighbours(source).data:
        if not has_prose:
            raise NotResults("a run's summary or configuration")
        reason = "a run's summary, whose examples are read only if you name the file"
        raise NotResults(reason, expected=False)


def read_side_file(source: Source, name: str) -> Object:
    """The JSON object of this name beside the source, or an empty one."""
    candidates = (source.file.path.with_name(name), source.file.path.with_name(f"{name}.gz"))
    path = next(filter(Path.is_file, candidates), None)
    if path is None:
        return {}
    side = Report(InputFile(path, {}, encoding=source.file.encoding))
    with opened(side) as stream:
        try:
            value = parse(decode(stream.read(), side))
        except Unusable as problem:
            if any(rows_of(path, source.file.encoding)):
                return {}  # JSON Lines under this name are results.
            cause = f"This file describes {source.file.path.name}, but {problem.reason}."
            raise GalleryError(cause, "Repair it or move it away.", str(path)) from None
    source.report.notices.absorb(side.notices)
    source.report.remark(f"Details of the run come from {path.name}.")
    return value if isinstance(value, dict) else {}


def rows_of(path: Path, encoding: str) -> Iterator[Object]:
    """A look ahead at a file's records. Most faults are reported when it is read for itself."""
    if path.is_file():
        report = Report(InputFile(path, {}, encoding=encoding))
        try:
            with opened(report) as stream:
                rows = read_json(stream, report, lambda _: True).rows
                yield from (row.value for row in rows if isinstance(row.value, dict))
        except Undecodable:
            raise  # The file may not be among the inputs, and its verdicts would be lost unseen.
        except GalleryError:
            return


def stem_of_run(source: Source, time: str) -> str:
    """A run's files are one arm, named after their folder, or their time if runs share it."""
    return time if len(_neighbours(source).times) > 1 else ""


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
    is_counted = source.file.is_declared and not is_side_file(source)
    others = _neighbours(source).data[source.file.path.suffix] - is_counted
    is_rollouts = source.file.path.name.startswith("rollouts.")
    return read_side_file(source, "summary.json") if is_rollouts or others < 1 else {}


def verifiers_run(source: Source) -> Draft:
    """The environment and the run's details, from the `metadata.json` beside `results.jsonl`."""
    is_rollout = bool(source.head) and {"prompt", "completion", "reward"} <= source.head[0].keys()
    if source.lone or source.file.stem != "results" or not is_rollout:
        return {}
    metadata = read_side_file(source, "metadata.json")
    if not (environment := as_name(dig(metadata, "env_id", "env"))):
        return {}
    source.report.layouts.add("verifiers")
    run = run_details(metadata)
    # A folder that the user named is a better name than the model's, but a run's id is not.
    if "--" in source.file.path.absolute().parent.parent.name:
        run["folder"] = as_name(metadata.get("model"))
    for key, role in (("task", "id"), ("category", "category")):
        if role not in source.file.fields:
            run[key] = environment
    return run
