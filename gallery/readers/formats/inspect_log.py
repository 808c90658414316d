"""Inspect AI's samples, from a `.eval` or `.json` log."""

from collections.abc import Iterator
from typing import Any

from gallery.messages.errors import GalleryError
from gallery.messages.notices import quoted
from gallery.readers.fields import chat
from gallery.readers.fields.coerce import as_count, as_name, as_verdict
from gallery.readers.fields.paths import dig
from gallery.readers.source import Draft, Format, Object, Source, Translate

_ATTACHMENT = "attachment://"
_GRADES = {"C": True, "I": False, "N": False}
_CONFIGS = ("plan.config", "eval.model_generate_config")


def _recognises(sample: Object) -> bool:
    is_sample = {"id", "epoch", "input", "target"} <= sample.keys()
    return is_sample and isinstance(sample.get("output", {}), dict)


def _translator(source: Source) -> Translate:
    header = source.header
    if as_count(header.get("version", 1)) not in (1, 2):
        cause = f"This Inspect AI log has version {header['version']}, which gallery does not know."
        raise GalleryError(cause, "Export its samples as JSON Lines.", source.report.path)
    if (status := as_name(header.get("status"))) not in (None, "success"):
        source.report.remark(
            f"The run's status is {quoted(status or '')}, so samples may be missing."
        )
    task = as_name(dig(header, "eval.task"))
    settings = {
        key: dig(header, *(f"{config}.{key}" for config in _CONFIGS))
        for key in ("temperature", "max_tokens")
    }

    def translate(sample: Object) -> Iterator[Draft]:
        attachments = sample.get("attachments") or {}
        prompt, output, messages = (
            _resolved(sample.get(key), attachments) for key in ("input", "output", "messages")
        )
        model = dig(header, "eval.model") or dig(output, "model")
        draft = {
            **settings,
            "id": "/".join(filter(None, (task, as_name(sample["id"])))),
            "arm": model,
            "model": model,
            "sample": (as_count(sample["epoch"]) or 1) - 1,
            "problem": prompt,
            "options": sample.get("choices"),
            "expected": sample["target"],
            "completion": dig(output, "choices.0.message"),
            "correct": _verdict(sample.get("scores") or {}, source),
            "tokens": dig(output, "usage.output_tokens"),
            "reasoning_tokens": dig(output, "usage.reasoning_tokens"),
            "finish_reason": dig(output, "choices.0.stop_reason"),
            "category": dig(sample, "metadata.category", "metadata.subject") or task,
            "error": sample.get("error") or dig(output, "error"),
        }
        if steps := _earlier_steps(prompt, messages or []):
            # The recorded count covers the last message alone.
            draft.update(reasoning=chat.transcript(steps), tokens=None)
        if dig(output, "choices.1"):
            cause = "This sample has several choices. Only the first, which was scored, is shown."
            source.report.warn(
                "samples with further choices", cause, "Use epochs for further samples."
            )
        yield draft

    return translate


def _earlier_steps(prompt: Any, messages: list[Any]) -> list[Any]:
    """What came between the input and the last reply, when a solver took several turns."""
    given = [chat.speaker(message) for message in prompt] if isinstance(prompt, list) else []
    replies = [i for i, message in enumerate(messages) if chat.speaker(message) == "assistant"]
    replies = replies[given.count("assistant") :]
    return messages[replies[0] : replies[-1]] if replies else []


def _verdict(scores: Object, source: Source) -> bool | None:
    if not scores:
        return None
    scorer, score = next(iter(scores.items()))
    if len(scores) > 1:
        source.report.remark(
            f"Of several scorers, {quoted(scorer)} gives the verdicts. "
            "For another, add --field correct=scores.NAME.value"
        )
    value = dig(score, "value")
    return _GRADES[value] if isinstance(value, str) and value in _GRADES else as_verdict(value)


def _resolved(value: Any, attachments: Object) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if attachments and isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if attachments and isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return value


FORMAT = Format(
    "Inspect AI log",
    _recognises,
    _translator,
    {
        "id": "the task and id",
        "arm": "eval.model",
        "sample": "epoch, less 1",
        "problem": "input",
        "expected": "target",
        "completion": "output.choices.0.message",
        "reasoning": "the message's reasoning parts",
        "correct": "scores",
        "tokens": "output.usage.output_tokens",
        "finish_reason": "output.choices.0.stop_reason",
        "category": "metadata.category, or the task",
    },
)
