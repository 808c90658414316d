"""Ask an OpenAI-compatible server, and tell what its response means."""

import asyncio
import json
import math
import os
import random
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import quote, quote_plus

import httpx

from gallery.messages import GalleryError, one_line, quoted
from gallery.model.sidecars import digest
from gallery.readers import chats, limits
from gallery.readers.contents import is_parts, reasoning_in
from gallery.readers.formats.apis import with_thinking
from gallery.readers.values import Ending, dig, ending

# What a server's response means: a reply, a failure worth another try, or a reason to stop.

_PASSING_STATUSES = (408, 409, 425, 429)
_NO_CREDIT = re.compile(
    r"insufficient_quota|exceeded your current quota|credit balance is too low", re.IGNORECASE
)
_RETRY_IN = re.compile(r"(?:retry|try again) in (\d{1,9}(?:\.\d+)?) ?s", re.IGNORECASE)
_WRONG_KEY = re.compile(r"api[ _]key", re.IGNORECASE)
_NO_ACCESS = re.compile(r"api[ _]key|bearer|\b(un)?auth|credential|permission", re.IGNORECASE)
_WRONG_MODEL = re.compile(
    r"(invalid|unknown|valid|such) model|model.{0,120}(not found|not exist)|model_not_found",
    re.IGNORECASE,
)
_ABOUT_THE_PROMPT = re.compile(
    r"context|too long|moderation|flagged|content[ _](filter|policy)", re.IGNORECASE
)
_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\.")
_TOO_LARGE = f"The reply is over the limit of {limits.TRACE_CHARACTERS:,} characters for a trace."


class ServerReply(NamedTuple):
    text: str
    reasoning: str | None
    finish_reason: str | None
    tokens: int | None = None
    reasoning_tokens: int | None = None
    model: str | None = None
    stopped_at: str | None = None
    """The stop string that ended it, if the server names one."""
    refused: tuple[str, ...] = ()
    """The parameters that the request had to do without."""
    prompt_tokens: int | None = None


class Failure(Exception):
    """One request came to nothing, and another try may do better."""

    most_in_a_row: float = 20
    """After so many, the fault is taken to be the server's."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Refusal(Failure):
    """The server will not take this request as it is."""

    most_in_a_row: float = 200

    def __init__(self, cause: str, whole: str = "") -> None:
        super().__init__(cause)
        self.whole = whole


class PromptRefusal(Refusal):
    """This prompt or its reply is too long, or is filtered. That says nothing of the next."""

    most_in_a_row = math.inf


class Filtered(PromptRefusal):
    """The model replied, and a filter withheld what it wrote."""


def read_response(
    response: httpx.Response, content: bytes, host: str, redact: Callable[[str], str]
) -> ServerReply:
    """Raises GalleryError where no request to this server could succeed."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    if response.is_success and (reply := _reply(body)):
        return reply
    paths = ("error.message", "0.error.message", "choices.0.error.message", "message", "error")
    message = dig(body, *paths, "detail")
    whole = redact(
        content.decode(errors="replace") if body is None else json.dumps(body, ensure_ascii=False)
    )
    said = one_line(redact(message) if isinstance(message, str) else whole, 300)
    status, code = response.status_code, dig(body, "error.code")
    if response.is_success and code in (401, 402, 403):
        status = code  # A gateway passes on its provider's refusal inside a 200.
    elif response.is_success:
        finish = redact(_text(dig(body, "choices.0"), "finish_reason") or "")
        if _ending(finish) == "filtered":
            raise Filtered(f"The reply was blocked: the finish reason is {quoted(finish)}.")
        what = f"the finish reason is {quoted(finish)}" if _ending(finish) == "aborted" else said
        raise Failure(f"A 200 response held no usable reply: {what or 'it is empty'}")
    cause = f"HTTP {response.status_code}" + (f": {said}" if said else "")
    # This comes first, as such a message may quote the prompt, which can hold any word.
    if status in (400, 403, 413, 422) and _ABOUT_THE_PROMPT.search(whole):
        raise PromptRefusal(cause)
    if remedy := _remedy(status, whole):
        raise GalleryError(f"{host} answered {cause}", remedy)
    if status >= 500 or status in _PASSING_STATUSES:
        told = _RETRY_IN.search(whole)
        wait = response.headers.get("Retry-After", told[1] if told else "")
        raise Failure(cause, _retry_after(wait))
    raise Refusal(cause, whole)


def _remedy(status: int, said: str) -> str | None:
    names_the_key = {400: _WRONG_KEY, 403: _NO_ACCESS}.get(status)
    if status == 401 or (names_the_key and names_the_key.search(said)):
        return (
            "The key is missing or wrong. Put it in an environment variable, "
            "and name that with api_key_env or --api-key-env."
        )
    # Gemini words a rate limit as OpenAI words a lack of credit, but says when to come back.
    if status == 402 or (_NO_CREDIT.search(said) and not _RETRY_IN.search(said)):
        return "The account has no credit left. Add some, and run the command again."
    if status in (400, 404, 422) and _WRONG_MODEL.search(said):
        return "Check the model's name."
    if status in (404, 405, 501):
        return "Check the model's name and the address, which usually ends in /v1."
    if status < 400:
        return "A redirect is not followed, as the key would go with it. Give the final address."
    return None


async def _content(response: httpx.Response) -> bytes:
    """Stops reading once no trace could be so long, as a reply may never end."""
    chunks, characters = [], 0
    async for chunk in response.aiter_bytes():
        chunks.append(chunk)
        characters += len(_ESCAPE.sub(".", chunk.decode(errors="replace")))
        if characters > limits.TRACE_CHARACTERS + limits.MEGABYTE:
            raise PromptRefusal(_TOO_LARGE)
    return b"".join(chunks)


def _reply(body: Any) -> ServerReply | None:
    choices = body.get("choices") if isinstance(body, dict) else None
    if not choices or not isinstance(choices, list) or not isinstance(choice := choices[0], dict):
        return None
    finish = _text(choice, "finish_reason")
    if body.get("error") or choice.get("error") or _ending(finish) in ("filtered", "aborted"):
        return None
    message, text = choice.get("message"), choice.get("text")
    reasoning = _reasoning(message)
    if isinstance(message, dict):
        text = message.get("content") or message.get("refusal") or ""
    if is_parts(text):
        parts = chats.read_content(text)
        text, reasoning = parts.text, parts.reasoning or reasoning
    # A null finish reason marks text that broke off. A server may also leave the key out.
    if not isinstance(text, str) or (not finish and ("finish_reason" in choice or not text)):
        return None
    if len(text) + len(reasoning or "") > limits.TRACE_CHARACTERS:
        raise PromptRefusal(_TOO_LARGE)
    return ServerReply(
        text,
        reasoning,
        finish,
        *_tokens(body.get("usage")),
        _text(body, "model"),
        _text(choice, "stop_reason") or _text(choice, "matched_stop"),
        prompt_tokens=_count(body, "usage.prompt_tokens"),
    )


def _ending(finish: str | None) -> Ending | None:
    """Gemini adds its own reason after a colon."""
    return "aborted" if finish == "error" else ending((finish or "").partition(":")[0])


def _reasoning(message: Any) -> str | None:
    for key in ("reasoning", "reasoning_content", "reasoning_text"):
        if text := _text(message, key):
            return text
    details = dig(message, "reasoning_details")
    return (reasoning_in(details).content.text or None) if isinstance(details, list) else None


def _tokens(usage: Any) -> tuple[int | None, int | None]:
    """The reply's, and its reasoning's. Gemini counts thinking only in the total."""
    counts = with_thinking(usage)
    thought = _count(usage, "completion_tokens_details.reasoning_tokens")
    written = counts.get("tokens", _count(usage, "completion_tokens"))
    return written, thought or counts.get("reasoning_tokens")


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


# Keys that were put in a request or in an address, which are neither stored nor printed.

_SHORTEST_SECRET = 12
"""A shorter key, such as "EMPTY", is a placeholder that a model might well write."""
_KEY_NAME = re.compile(r"(key|token|^sig|signature|^code)$|secret|passw|auth|credential", re.I)
_KEY_SHAPE = re.compile(rf"[\w+/=.~-]{{{_SHORTEST_SECRET},}}", re.ASCII)


def map_texts(value: Any, change: Callable[[str, str], Any], name: str = "") -> Any:
    """`change` is given each text at any depth, and the name that it stands under."""
    if isinstance(value, Mapping):
        return {key: map_texts(item, change, key) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, change, name) for item in value]
    return change(value, name) if isinstance(value, str) else value


def without_keys(request: Any) -> Any:
    """A named key is blanked, so that a new key is no change of settings.

    Any other long word may be a key too. It becomes a digest, which still shows a change.
    """

    def hide(text: str, name: str) -> str:
        if _KEY_NAME.search(name):
            return "[key]"
        return _KEY_SHAPE.sub(lambda word: f"[hidden {digest(word[0])[:8]}]", text)

    return map_texts(request, hide)


# An OpenAI-compatible server: its address, its key, time limits and retries.

CHAT, RAW = "chat/completions", "completions"

_ATTEMPTS = 5
_FIRST_PAUSE = 0.4
_CONNECT_SECONDS = 10
_LONGEST_WAIT = 600


class Server:
    def __init__(
        self, url: str, api_key_env: str | None, timeout: float, request: Any = None
    ) -> None:
        """`request` is what the user adds to each body, and may hold a key too."""
        self._url = _base_url(url)
        self.host = self._url.netloc.decode()
        self.digest = digest([self.host, self._url.path.rstrip("/")])
        """Tells servers apart in a file, which must not hold their addresses."""
        self._key = _key(api_key_env) if api_key_env else ""
        given = [("key", self._key), *self._url.params.multi_items()]
        map_texts(request, lambda text, name: given.append((name, text)))
        named = [text for name, text in given if _KEY_NAME.search(name)]
        self._keys = [self._key] if len(self._key) >= _SHORTEST_SECRET else []
        """A reply that holds one of these is not kept."""
        self._keys += _KEY_SHAPE.findall(" ".join(named))
        words = _KEY_SHAPE.findall(" ".join(text for _, text in given))
        hidden = {self._url.query.decode(), *named, *words}
        hidden |= {spell(text, safe="") for text in hidden for spell in (quote, quote_plus)}
        self._hidden = sorted((text for text in hidden if len(text) > 3), key=len, reverse=True)
        """These are taken out of every message."""
        self._timeout = timeout
        self._has_answered = False
        self._in_a_row: Counter[type[Failure]] = Counter()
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
            self._in_a_row[type(failure)] += 1
            if self._in_a_row[type(failure)] < failure.most_in_a_row:
                raise
            raise GalleryError(
                f"{self._in_a_row.total()} requests in a row to {self.host} have failed. "
                f"The last: {failure}",
                "Check the server, and run the command again. What has arrived is kept.",
            ) from None
        self._in_a_row.clear()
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
                if named <= refused:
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
        response, content = await self._post(path, body)
        try:
            reply = read_response(response, content, self.host, self._redact)
        except Failure as failure:
            self._hold_back(failure)
            raise
        texts = (text for text in reply if isinstance(text, str))
        if any(key in text for text in texts for key in self._keys):
            raise Failure("The reply holds the key, so it is not kept.")
        return reply

    async def _post(self, path: str, body: Mapping[str, Any]) -> tuple[httpx.Response, bytes]:
        url = self._url.copy_with(path=f"{self._url.path.rstrip('/')}/{path}")
        # httpx's own encoding fails on a lone surrogate, which a problem may hold.
        request = self._client.stream(
            "POST", url, content=json.dumps(body), headers={"Content-Type": "application/json"}
        )
        try:
            async with asyncio.timeout(self._timeout), request as response:
                self._has_answered = True
                return response, await _content(response)
        except TimeoutError:
            raise Failure(f"No reply came in {self._timeout:g} s. Raise --timeout.") from None
        except httpx.RequestError as error:
            cause = one_line(self._redact(str(error) or type(error).__name__), 200).rstrip(".")
            is_unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            if is_unreachable and not self._has_answered:
                remedy = "Check the address, and that the server is running."
                raise GalleryError(f"{self.host} cannot be reached: {cause}.", remedy) from None
            raise Failure(f"The connection failed: {cause}.") from None

    def _hold_back(self, failure: Failure) -> None:
        """Retry-After holds for every request to this server, not only the one that was told."""
        wait = failure.retry_after or 0
        if wait > _LONGEST_WAIT:
            cause = f"{self.host} asks for a wait of {wait / 60:,.0f} minutes. {failure}"
            raise GalleryError(cause, "Run the command again then. What has arrived is kept.")
        self._quiet_until = max(self._quiet_until, time.monotonic() + wait)

    def _redact(self, text: str) -> str:
        for hidden in self._hidden:
            text = text.replace(hidden, "[key]")
        return text


def _base_url(text: str) -> httpx.URL:
    """An address may hold a secret, so no message repeats it."""
    try:
        url = httpx.URL(re.sub(r"(/chat)?/completions/?(?=\?|$)", "", text.strip()))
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
