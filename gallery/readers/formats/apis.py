"""The responses of OpenAI's and Anthropic's APIs, from a batch or saved in a record."""

from collections.abc import Collection, Iterator
from typing import Any

from gallery.model import roles
from gallery.readers.contents import speaker
from gallery.readers.finder import FieldFinder
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import as_count, as_name, dig


class Envelope:
    """The fields around a response: the request's id, and whatever the user saved with it.

    `holds` names the keys that belong to the response itself.
    """

    def __init__(self, source: Source, holds: Collection[str]) -> None:
        self._holds = holds
        self._finder = FieldFinder(source, [self._outside(record) for record in source.head])

    def draft(self, record: Object) -> Draft:
        draft = self._finder.draft(self._outside(record))
        if draft.get("problem") is None:
            draft["problem"] = draft.get("conversation")
        return draft

    def _outside(self, record: Object) -> Object:
        outside = {key: value for key, value in record.items() if key not in self._holds}
        if "custom_id" in outside:
            outside.pop("id", None)
        return outside


def _sole_model(source: Source, *paths: str) -> str | None:
    """A refused request names no model, so it takes the one that all the others name."""
    models = {as_name(dig(record, *paths)) for record in source.head} - {None}
    return models.pop() if len(models) == 1 else None


def with_thinking(usage: Any) -> Draft:
    """Counts with the thinking that Gemini puts only in `total_tokens`. Empty if there is none."""
    if not isinstance(usage, dict) or not (total := as_count(usage.get("total_tokens"))):
        return {}
    prompt, reply = as_count(usage.get("prompt_tokens")), as_count(usage.get("completion_tokens"))
    if not prompt or reply is None or total - prompt <= reply:
        return {}
    return {"tokens": total - prompt, "reasoning_tokens": total - prompt - reply}


# OpenAI Batch and vLLM results, and any record that holds such a response body.

_UNFINISHED = ("failed", "cancelled", "queued", "in_progress")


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


def _is_openai(record: Object) -> bool:
    is_batch = {"custom_id", "response", "error"} <= record.keys()
    return (is_batch and isinstance(record["response"], dict | None)) or _body(record) is not None


def _openai(source: Source) -> Translate:
    envelope = Envelope(source, holds=("response", "choices", "output", "usage"))
    usual = _sole_model(source, "response.body.model", "response.model", "model")

    def translate(record: Object) -> Iterator[Draft]:
        draft, body = envelope.draft(record), _body(record)
        status = as_count(dig(record, "response.status_code"))
        error = dig(record, "error", "response.body.error", "response.error")
        draft["model"] = dig(body, "model") or draft.get("model") or (None if body else usual)
        draft["arm"] = draft.get("arm") or draft["model"]
        if body is None or status not in (None, 200):
            yield {**draft, "error": error or f"status {status or 'unknown'}"}
        else:
            yield draft | _from_body(body, source)

    return translate


def from_response(value: Object, source: Source) -> Draft:
    """The reply and its counts, if this is a whole response from OpenAI, Gemini or Ollama."""
    if speaker(value.get("message")) and "done" in value:
        choice = {"message": value["message"], "finish_reason": value.get("done_reason")}
        value = {"choices": [choice], "usage": {"completion_tokens": value.get("eval_count")}}
    elif isinstance(value.get("candidates"), list) and "usageMetadata" in value:
        counts = ("candidatesTokenCount", "thoughtsTokenCount")
        reply, thought = (dig(value["usageMetadata"], key) or 0 for key in counts)
        choices = [
            {"message": one.get("content"), "finish_reason": one.get("finishReason")}
            for one in value["candidates"]
        ]
        usage = {"completion_tokens": reply + thought, "reasoning_tokens": thought}
        value = {"choices": choices, "usage": usage}
    return _from_body(value, source) if _is_body(value) else {}


def _from_body(body: Object, source: Source) -> Draft:
    if body.get("status") in _UNFINISHED:
        return {"completion": None, "error": body.get("error") or f"its status is {body['status']}"}
    usage = {
        "tokens": dig(body, "usage.completion_tokens", "usage.output_tokens"),
        "reasoning_tokens": dig(body, *roles.COMMON["reasoning_tokens"], "usage.reasoning_tokens"),
        **with_thinking(body.get("usage")),
    }
    if "choices" not in body:
        return usage | _from_responses_api(body)
    choices = sorted(body["choices"], key=lambda choice: as_count(choice.get("index")) or 0)
    if len(choices) > 1:
        source.report.remark(
            "A token count that covers several choices is not given to any of them."
        )
        usage = {"reasoning_tokens": [usage["reasoning_tokens"]] * len(choices)}
    reasons = [choice.get("finish_reason") for choice in choices]
    return usage | {"completion": list(map(_choice_reply, choices)), "finish_reason": reasons}


def _choice_reply(choice: Object) -> Any:
    message = choice.get("message")
    return {**message, "role": "assistant"} if message else choice.get("text")


def _from_responses_api(body: Object) -> Draft:
    return {
        "completion": {"role": "assistant", "content": body["output"]},
        "finish_reason": dig(body, "incomplete_details.reason", "status"),
        "temperature": body.get("temperature"),
        "max_tokens": body.get("max_output_tokens"),
    }


OPENAI = Format(
    "OpenAI responses",
    _is_openai,
    _openai,
    {
        "arm": "the body's model",
        "completion": "the body's choices or output",
        "reasoning": "the message's reasoning",
        "tokens": "the body's usage",
        "finish_reason": "the body's finish reason",
    },
    reads="response choices output usage error",
)


# Anthropic Message Batches results, and any record that holds such a message.

_OUTCOMES = ("succeeded", "errored", "canceled", "expired")


def _anthropic_message(record: Object) -> Object | None:
    for value in (dig(record, "result.message"), record.get("response"), record.get("message")):
        if isinstance(value, dict) and isinstance(value.get("content"), list) and "usage" in value:
            return value
    return None


def _is_anthropic(record: Object) -> bool:
    is_batch = "custom_id" in record and dig(record, "result.type") in _OUTCOMES
    return is_batch or _anthropic_message(record) is not None


def _anthropic(source: Source) -> Translate:
    envelope = Envelope(source, holds=("result", "response", "message"))
    usual = _sole_model(source, "result.message.model", "response.model", "message.model")

    def translate(record: Object) -> Iterator[Draft]:
        draft = envelope.draft(record)
        message = dig(record, "result.message") or _anthropic_message(record)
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


ANTHROPIC = Format(
    "Anthropic messages",
    _is_anthropic,
    _anthropic,
    {
        "arm": "the message's model",
        "completion": "text blocks",
        "reasoning": "thinking blocks",
        "tokens": "usage.output_tokens",
        "finish_reason": "stop_reason",
    },
    reads="result response message error",
)
