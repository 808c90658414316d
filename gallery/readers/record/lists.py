"""Parallel lists, unzipped to a draft for each sample."""

from typing import Any

from gallery.messages import wording
from gallery.readers.fields import agents, chat
from gallery.readers.source import Draft, Report

_PER_SAMPLE = ("sample", "reasoning", "correct", "tokens", "finish_reason", "reasoning_tokens")
_PER_SAMPLE_OR_SHARED = ("arm", "model", "withheld", "error")


def samples_of(draft: Draft, report: Report) -> list[Draft]:
    completion = draft.get("completion")
    several = isinstance(completion, list) and not _is_one_reply(completion)
    return _unzipped(draft, report) if several else [draft]


def _is_one_reply(completion: list[Any]) -> bool:
    if chat.is_parts(completion) or agents.is_group_chat(completion):
        return True
    speakers = {chat.speaker(message) for message in completion if message is not None}
    return chat.is_conversation(completion) and speakers != {"assistant"}


def _unzipped(draft: Draft, report: Report) -> list[Draft]:
    count = len(draft["completion"])
    samples = [{**draft, "completion": completion} for completion in draft["completion"]]
    for role in (*_PER_SAMPLE, *_PER_SAMPLE_OR_SHARED):
        value = draft.get(role)
        if isinstance(value, list) and len(value) == count:
            column = value
        elif value is None or count <= 1 or role in _PER_SAMPLE_OR_SHARED:
            continue
        else:
            column = [None] * count
            if given := len(value) if isinstance(value, list) else 1:
                report.warn(
                    "lists of unequal length",
                    f"There are {count} completions but {wording.count(given, 'value')} "
                    f"for {role}, so {role} is left empty here.",
                    f"Give one value for each completion, or add --field {role}= to ignore them.",
                )
        for sample, item in zip(samples, column, strict=True):
            sample[role] = item
    return samples or [{**draft, "completion": None}]
