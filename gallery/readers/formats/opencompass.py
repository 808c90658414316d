"""OpenCompass's `predictions/<model>/<task>.json`, which maps row numbers to samples."""

import re
from collections.abc import Iterator
from typing import Any

from gallery.readers.formats.base import Envelope
from gallery.readers.formats.run_metadata import rows_of
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import as_count

_SPEAKERS = {"HUMAN": "user", "BOT": "assistant", "SYSTEM": "system"}
_SHARD = re.compile(r"(.+)_(0|[1-9]\d{0,2})")


def _recognises(row: Object) -> bool:
    return {"origin_prompt", "prediction"} <= row.keys()


def _translator(source: Source) -> Translate:
    envelope = Envelope(source, holds=("origin_prompt",))
    folder = source.file.path.absolute().parent
    # A file that was moved elsewhere may be named after anything.
    is_in_place = folder.parent.name == "predictions" and "id" not in source.file.fields
    task, offset = _task_and_offset(source) if is_in_place else (None, 0)

    def translate(row: Object) -> Iterator[Draft]:
        draft = envelope.draft(row)
        draft["problem"] = draft.get("problem") or _prompt(row["origin_prompt"])
        if task and (number := as_count(draft.get("id"))) is not None:
            draft |= {"id": f"{task}/{offset + number}", "category": task, "stem": ""}
        yield draft

    return translate


def _task_and_offset(source: Source) -> tuple[str, int]:
    """A large task is split into `<task>_0.json` and so on, and each counts its rows from 0."""
    if shard := _SHARD.fullmatch(source.file.stem):
        name = source.file.path.with_name
        earlier = [name(f"{shard[1]}_{number}.json") for number in range(int(shard[2]))]
        if all(path.is_file() for path in earlier):
            return shard[1], sum(1 for path in earlier for _ in rows_of(path, source.file.encoding))
    return source.file.stem, 0


def _prompt(prompt: Any) -> Any:
    if not isinstance(prompt, list) or not all("prompt" in turn for turn in prompt):
        return prompt
    return [
        {"role": _SPEAKERS.get(turn["role"], turn["role"]), "content": turn["prompt"]}
        for turn in prompt
        if turn["prompt"]
    ]


FORMAT = Format(
    "OpenCompass predictions",
    _recognises,
    _translator,
    {"problem": "origin_prompt"},
    reads="origin_prompt",
)
