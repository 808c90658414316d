"""What a server's response means: a reply, a failure worth another try, or a reason to stop."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx

from gallery.messages.errors import GalleryError, one_line
from gallery.readers.fields import chat
from gallery.readers.fields.paths import dig

_FAILED_FINISHES = ("error", "abort", "repetition")
_PASSING_STATUSES = (408, 409, 425, 429)
_NO_CREDIT = re.compile(r"insufficient_quota|exceeded your current quota", re.IGNORECASE)
_WRONG_KEY = re.compile(r"api[ _]key", re.IGNORECASE)
_WRONG_MODEL = re.compile(
    r"(invalid|unknown|valid|such) model|model.{0,120}(not found|not exist)|model_not_found",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"context|too long", re.IGNORECASE)


class Reply(NamedTuple):
    text: str
    reasoning: str | None
    finish_reason: str | None
    tokens: int | None
    reasoning_tokens: int | None
    model: str | None
    stopped_at: str | None
    """The stop string that ended it, if the server names one."""
    refused: tuple[str, ...] = ()
    """The parameters that the request had to do without."""


class Failure(Exception):
    """One request came to nothing, and another try may do better."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Refusal(Failure):
    """The server will not take this request as it is."""

    def __init__(self, cause: str, whole: str) -> None:
        super().__init__(cause)
        self.whole = whole

    @property
    def is_too_long(self) -> bool:
        return bool(_TOO_LONG.search(self.whole))


def read_response(response: httpx.Response, host: str, redact: Callable[[str], str]) -> Reply:
    """Raises GalleryError where no request to this server could succeed."""
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        body = None
    if response.is_success and (reply := _reply(body)):
        return reply
    message = dig(body, "error.message", "choices.0.error.message", "message", "error", "detail")
    whole = redact(response.text if body is None else json.dumps(body, ensure_ascii=False))
    said = one_line(redact(message) if isinstance(message, str) else whole, 300)
    status, code = response.status_code, dig(body, "error.code")
    if response.is_success and code in (401, 402):
        status = code  # A gateway passes on its provider's refusal inside a 200.
    elif response.is_success:
        finish = dig(body, "choices.0.finish_reason")
        what = f"the finish reason is '{finish}'" if finish in _FAILED_FINISHES else said
        raise Failure(f"A 200 response held no usable reply: {what or 'it is empty'}")
    cause = f"HTTP {response.status_code}" + (f": {said}" if said else "")
    if remedy := _remedy(status, whole):
        raise GalleryError(f"{host} answered {cause}", remedy)
    if status >= 500 or status in _PASSING_STATUSES:
        raise Failure(cause, _retry_after(response.headers.get("Retry-After", "")))
    raise Refusal(cause, whole)


def _remedy(status: int, said: str) -> str | None:
    if status in (401, 403) or (status == 400 and _WRONG_KEY.search(said)):
        return (
            "The key is missing or wrong. Put it in an environment variable, "
            "and name that with api_key_env or --api-key-env."
        )
    if status == 402 or _NO_CREDIT.search(said):
        return "The account has no credit left. Add some, and run the command again."
    if status in (400, 404, 422) and _WRONG_MODEL.search(said):
        return "Check the model's name."
    if status in (404, 405, 501):
        return "Check the model's name and the address, which usually ends in /v1."
    if status < 400:
        return "A redirect is not followed, as the key would go with it. Give the final address."
    return None


def _reply(body: Any) -> Reply | None:
    choices = body.get("choices") if isinstance(body, dict) else None
    if not choices or not isinstance(choices, list) or not isinstance(choice := choices[0], dict):
        return None
    finish = _text(choice, "finish_reason")
    if body.get("error") or choice.get("error") or finish in _FAILED_FINISHES:
        return None
    message, text = choice.get("message"), choice.get("text")
    reasoning = _text(message, "reasoning") or _text(message, "reasoning_content")
    if isinstance(message, dict):
        text = message.get("content") or message.get("refusal") or ""
    if chat.is_parts(text):
        parts = chat.read_content(text)
        text, reasoning = parts.text, parts.reasoning or reasoning
    # A null finish reason marks text that broke off. A server may also leave the key out.
    if not isinstance(text, str) or (not finish and ("finish_reason" in choice or not text)):
        return None
    return Reply(
        text,
        reasoning,
        finish,
        _count(body, "usage.completion_tokens"),
        _count(body, "usage.completion_tokens_details.reasoning_tokens"),
        _text(body, "model"),
        _text(choice, "stop_reason") or _text(choice, "matched_stop"),
    )


def _text(holder: Any, key: str) -> str | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if value and isinstance(value, str) else None


def _count(body: Any, path: str) -> int | None:
    value = dig(body, path)
    return value if type(value) is int and value >= 0 else None


def _retry_after(header: str) -> float | None:
    """The header holds either seconds or a date."""
    if re.fullmatch(r"\d{1,9}(\.\d+)?", header):
        return float(header)
    try:
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
