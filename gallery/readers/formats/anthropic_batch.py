"""Anthropic Message Batches results, and any record that holds such a message."""

from collections.abc import Iterator

from gallery.readers.formats.base import Envelope, sole_model
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import dig

_OUTCOMES = ("succeeded", "errored", "canceled", "expired")


def _message(record: Object) -> Object | None:
    for value in (dig(record, "result.message"), record.get("response"), record.get("message")):
        if isinstance(value, dict) and isinstance(value.get("content"), list) and "usage" in value:
            return value
    return None


def _recognises(record: Object) -> bool:
    is_batch = "custom_id" in record and dig(record, "result.type") in _OUTCOMES
    return is_batch or _message(record) is not None


def _translator(source: Source) -> Translate:
    envelope = Envelope(source, holds=("result", "response", "message"))
    usual = sole_model(source, "result.message.model", "response.model", "message.model")

    def translate(record: Object) -> Iterator[Draft]:
        draft = envelope.draft(record)
        message = dig(record, "result.message") or _message(record)
        if message is None:
            error = dig(record, "result.error.error", "result.error", "result.type", "error")
            yield {**draft, "arm": draft.get("arm") or usual, "error": error}
            return
        tokens = dig(message, "usage.output_tokens")
        thought = any(dig(block, "type") == "thinking" for block in message["content"])
        billed = dig(message, "usage.output_tokens_details.thinking_tokens")
        yield {
            **draft,
            "arm": draft.get("arm") or message.get("model"),
            "model": message.get("model"),
            "completion": {"role": "assistant", "content": message["content"]},
            "tokens": tokens,
            # Nothing marks thinking as a summary, so its length is compared with the count.
            "reasoning_tokens": billed or (tokens if thought else None),
            "finish_reason": message.get("stop_reason"),
        }

    return translate


FORMAT = Format(
    "Anthropic messages",
    _recognises,
    _translator,
    {
        "arm": "the message's model",
        "completion": "text blocks",
        "reasoning": "thinking blocks",
        "tokens": "usage.output_tokens",
        "finish_reason": "stop_reason",
    },
    reads="result response message error",
)
