"""An OpenAI-compatible server: its address, its key, time limits and retries."""

import asyncio
import json
import os
import random
import re
import time
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx

from gallery.client.replies import Failure, Refusal, Reply, read_response
from gallery.messages.errors import GalleryError, one_line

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

    async def ask(self, path: str, body: Mapping[str, Any], optional: Collection[str]) -> Reply:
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
    ) -> Reply:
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

    async def _retry(self, path: str, body: Mapping[str, Any]) -> Reply:
        for attempt in range(_ATTEMPTS - 1):
            try:
                return await self._send(path, body)
            except Refusal:
                raise
            except Failure as failure:
                if failure.retry_after is None:
                    await asyncio.sleep(_FIRST_PAUSE * 2**attempt * random.uniform(1, 2))
        return await self._send(path, body)

    async def _send(self, path: str, body: Mapping[str, Any]) -> Reply:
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
