"""OpenAI Batch and vLLM results, and any record that holds such a response body."""

from collections.abc import Iterator
from typing import Any

from gallery.readers.formats.base import Envelope, sole_model, with_thinking
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import as_count, dig

_UNFINISHED = ("cancelled", "queued", "in_progress")
_REASONING_TOKENS = (
    "usage.completion_tokens_details.reasoning_tokens",
    "usage.output_tokens_details.reasoning_tokens",
)


def _is_body(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if isinstance(choices := value.get("choices"), list):
        return any(
            isinstance(choice, dict) and ("message" in choice or "finish_reason" in choice)
            for choice in choices
        )
    return value.get("object") == "response" or isinstance(dig(value, "output.0.type"), str)


def _body(record: Object) -> Object | None:
    bare = record if "choices" in record or "object" in record else None
    return next(
        filter(_is_body, (dig(record, "response.body"), record.get("response"), bare)), None
    )


def _recognises(record: Object) -> bool:
    is_batch = {"custom_id", "response", "error"} <= record.keys()
    return (is_batch and isinstance(record["response"], dict | None)) or _body(record) is not None


def _translator(source: Source) -> Translate:
    envelope = Envelope(source, holds=("response", "choices", "output", "usage"))
    usual = sole_model(source, "response.body.model", "response.model", "model")

    def translate(record: Object) -> Iterator[Draft]:
        draft, body = envelope.draft(record), _body(record)
        status = as_count(dig(record, "response.status_code"))
        error = dig(record, "error", "response.body.error", "response.error")
        draft["model"] = dig(body, "model") or draft.get("model") or (None if body else usual)
        draft["arm"] = draft.get("arm") or draft["model"]
        if body is None or status not in (None, 200) or body.get("status") == "failed":
            yield {**draft, "error": error or f"status {status or 'unknown'}"}
            return
        if body.get("status") in _UNFINISHED:
            yield {**draft, "error": f"its status is {body['status']}"}
            return
        usage = {
            "tokens": dig(body, "usage.completion_tokens", "usage.output_tokens"),
            "reasoning_tokens": dig(body, *_REASONING_TOKENS),
            **with_thinking(body.get("usage")),
        }
        if "choices" not in body:
            yield {**draft, **usage, **_from_responses_api(body)}
            return
        choices = sorted(body["choices"], key=lambda choice: as_count(choice.get("index")) or 0)
        if len(choices) > 1:
            source.report.remark(
                "A token count that covers several choices is not given to any of them."
            )
            usage = {"reasoning_tokens": [usage["reasoning_tokens"]] * len(choices)}
        reasons = [choice.get("finish_reason") for choice in choices]
        yield {
            **draft,
            **usage,
            "completion": list(map(_message, choices)),
            "finish_reason": reasons,
        }

    return translate


def _message(choice: Object) -> Any:
    message = choice.get("message")
    return {**message, "role": "assistant"} if message else choice.get("text")


def _from_responses_api(body: Object) -> Draft:
    return {
        "completion": {"role": "assistant", "content": body["output"]},
        "finish_reason": dig(body, "incomplete_details.reason", "status"),
        "temperature": body.get("temperature"),
        "max_tokens": body.get("max_output_tokens"),
    }


FORMAT = Format(
    "OpenAI responses",
    _recognises,
    _translator,
    {
        "arm": "the body's model",
        "completion": "the body's choices or output",
        "reasoning": "the message's reasoning",
        "tokens": "the body's usage",
        "finish_reason": "the body's finish reason",
    },
    reads="response choices output usage error",
)
