"""Ask an OpenAI-compatible server, and tell what its response means."""

import asyncio
import json
import os
import random
import re
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx

from gallery.messages import GalleryError, one_line
from gallery.readers import chats
from gallery.readers.values import dig

# What a server's response means: a reply, a failure worth another try, or a reason to stop.

_FAILED_FINISHES = ("error", "abort", "repetition")
_PASSING_STATUSES = (408, 409, 425, 429)
_NO_CREDIT = re.compile(r"insufficient_quota|exceeded your current quota", re.IGNORECASE)
_WRONG_KEY = re.compile(r"api[ _]key", re.IGNORECASE)
_WRONG_MODEL = re.compile(
    r"(invalid|unknown|valid|such) model|model.{0,120}(not found|not exist)|model_not_found",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"context|too long", re.IGNORECASE)


class ServerReply(NamedTuple):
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


def read_response(response: httpx.Response, host: str, redact: Callable[[str], str]) -> ServerReply:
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


def _reply(body: Any) -> ServerReply | None:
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
    if chats.is_parts(text):
        parts = chats.read_content(text)
        text, reasoning = parts.text, parts.reasoning or reasoning
    # A null finish reason marks text that broke off. A server may also leave the key out.
    if not isinstance(text, str) or (not finish and ("finish_reason" in choice or not text)):
        return None
    return ServerReply(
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


# An OpenAI-compatible server: its address, its key, time limits and retries.

CHAT, RAW = "chat/completions", "completions"

_ATTEMPTS = 5
_FIRST_PAUSE = 0.4
_CONNECT_SECONDS = 10
_LONGEST_WAIT = 600
_MOST_FAILURES_IN_A_ROW = 20
_SHORTEST_SECRET = 12
"""A shorter key, such as "EMPTY", is a placeholder that a model might well write."""


class Server:
    def __init__(self, url: str, api_key_env: str | None, timeout: float) -> None:
        self._url = _base_url(url)
        self.host = self._url.netloc.decode()
        self._key = _key(api_key_env) if api_key_env else ""
        self._timeout = timeout
        self._has_answered = False
        self._failures_in_a_row = 0
        self._quiet_until = 0.0
        self._refused: set[str] = set()

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        is_local = re.fullmatch(r"localhost|127\.[\d.]+|::1|0\.0\.0\.0", self._url.host)
        try:
            self._client = httpx.AsyncClient(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
                limits=httpx.Limits(max_connections=None),
                # A proxy cannot reach this machine's own server, and would be handed the key.
                trust_env=not is_local,
            )
        except (ImportError, ValueError, OSError):
            raise GalleryError(
                "The environment's proxy or certificates cannot be used.",
                "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. SOCKS needs: pip install socksio",
            ) from None
        async with self._client:
            yield

    async def ask(
        self, path: str, body: Mapping[str, Any], optional: Collection[str]
    ) -> ServerReply:
        """Raises Failure if this request is given up, and GalleryError if all should be.

        An `optional` parameter is left out if the server refuses it by name.
        """
        try:
            reply = await self._negotiate(path, body, optional)
        except Failure as failure:
            # A prompt that is too long says nothing of the server, and must not block the rest.
            self._failures_in_a_row += not (isinstance(failure, Refusal) and failure.is_too_long)
            if self._failures_in_a_row < _MOST_FAILURES_IN_A_ROW:
                raise
            raise GalleryError(
                f"{self._failures_in_a_row} requests in a row to {self.host} have failed. "
                f"The last: {failure}",
                "Check the server, and run the command again. What has arrived is kept.",
            ) from None
        self._failures_in_a_row = 0
        return reply

    async def _negotiate(
        self, path: str, body: Mapping[str, Any], optional: Collection[str]
    ) -> ServerReply:
        refused = set(self._refused)
        while True:
            sent = {name: value for name, value in body.items() if name not in refused}
            if "max_tokens" in refused:
                sent["max_completion_tokens"] = body["max_tokens"]
            try:
                reply = await self._retry(path, sent)
            except Refusal as refusal:
                named = {name for name in optional if re.search(rf"\b{name}\b", refusal.whole)}
                if "max_completion_tokens" in refusal.whole:
                    named.add("max_tokens")
                if refusal.is_too_long or named <= refused:
                    raise
                refused |= named
            else:
                self._refused |= refused
                return reply._replace(refused=tuple(sorted(refused)))

    async def _retry(self, path: str, body: Mapping[str, Any]) -> ServerReply:
        for attempt in range(_ATTEMPTS - 1):
            try:
                return await self._send(path, body)
            except Refusal:
                raise
            except Failure as failure:
                if failure.retry_after is None:
                    await asyncio.sleep(_FIRST_PAUSE * 2**attempt * random.uniform(1, 2))
        return await self._send(path, body)

    async def _send(self, path: str, body: Mapping[str, Any]) -> ServerReply:
        while (wait := self._quiet_until - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        response = await self._post(path, body)
        try:
            reply = read_response(response, self.host, self._redact)
        except Failure as failure:
            self._hold_back(failure)
            raise
        texts = (text for text in reply if isinstance(text, str))
        if len(self._key) >= _SHORTEST_SECRET and any(self._key in text for text in texts):
            raise Failure("The reply holds the key, so it is not kept.")
        return reply

    async def _post(self, path: str, body: Mapping[str, Any]) -> httpx.Response:
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}")
        try:
            async with asyncio.timeout(self._timeout):
                # httpx's own encoding fails on a lone surrogate, which a problem may hold.
                response = await self._client.post(
                    url, content=json.dumps(body), headers={"Content-Type": "application/json"}
                )
        except TimeoutError:
            raise Failure(f"No reply came in {self._timeout:g} s. Raise --timeout.") from None
        except httpx.RequestError as error:
            cause = one_line(self._redact(str(error) or type(error).__name__), 200).rstrip(".")
            is_unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            if is_unreachable and not self._has_answered:
                remedy = "Check the address, and that the server is running."
                raise GalleryError(f"{self.host} cannot be reached: {cause}.", remedy) from None
            raise Failure(f"The connection failed: {cause}.") from None
        self._has_answered = True
        return response

    def _hold_back(self, failure: Failure) -> None:
        """Retry-After holds for every request to this server, not only the one that was told."""
        wait = failure.retry_after or 0
        if wait > _LONGEST_WAIT:
            cause = f"{self.host} asks for a wait of {wait / 60:,.0f} minutes. {failure}"
            raise GalleryError(cause, "Run the command again then. What has arrived is kept.")
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)

    def _redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _base_url(text: str) -> httpx.URL:
    """An address may hold a secret, so no message repeats it."""
    try:
        url = httpx.URL(re.sub(r"(/chat)?/completions/?$", "", text.strip()))
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise GalleryError(
            "The server's address is not a valid http or https URL.",
            "Write it in full, as in http://HOST:PORT/v1",
        )
    if url.userinfo:
        raise GalleryError(
            "The server's address holds a name or a password.",
            "Put the key in an environment variable, and name that with api_key_env "
            "or --api-key-env.",
        )
    return url


def _key(variable: str) -> str:
    # People paste the key itself where its variable's name belongs.
    is_name = re.fullmatch(r"[A-Z_][A-Z0-9_]{0,60}", variable)
    named = f"The environment variable {variable if is_name else 'named for the key'}"
    key = os.environ.get(variable, "").strip()
    if not key:
        remedy = "api_key_env and --api-key-env take a variable's name. Set that to the key."
        raise GalleryError(f"{named} is not set.", remedy)
    if not re.fullmatch(r"[!-~]+", key):
        raise GalleryError(f"{named} holds a character that no key has.", "Copy the key again.")
    return key
