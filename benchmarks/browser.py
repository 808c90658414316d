"""The bytes and time that a browser needs before some text shows."""

import gzip
import mimetypes
import re
import statistics
import threading
import time
from functools import cache
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from playwright.sync_api import sync_playwright

_VISITS = 5
_COMPRESSED = (".html", ".css", ".js", ".json", ".svg")


class Visit(NamedTuple):
    seconds: float
    transferred: int
    fonts: int


class _Host(ThreadingHTTPServer):
    """As a static host behaves: gzip for text, and byte ranges, which Inspect's viewer needs."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = folder
        self.sent: list[tuple[str, int]] = []

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A closed page drops its connections."""


@cache
def _content(file: Path) -> bytes:
    return gzip.compress(file.read_bytes(), 6) if file.suffix in _COMPRESSED else file.read_bytes()


class _Handler(BaseHTTPRequestHandler):
    server: _Host

    def do_GET(self) -> None:
        file = self.server.folder / unquote(urlsplit(self.path).path).lstrip("/")
        if not file.is_file():
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        body = _content(file)
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        self.send_response(HTTPStatus.PARTIAL_CONTENT if wanted else HTTPStatus.OK)
        if wanted:
            self.send_header("Content-Range", f"bytes {wanted[1]}-{wanted[2]}/{len(body)}")
            body = body[int(wanted[1]) : int(wanted[2]) + 1]
        if file.suffix in _COMPRESSED:
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Accept-Ranges", "bytes")
        self.send_header("Content-Type", mimetypes.guess_type(file)[0] or "application/zip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.server.sent.append((file.suffix, len(body)))
            self.wfile.write(body)

    def do_HEAD(self) -> None:
        self.do_GET()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are counted, not logged."""


def visit(chromium: str, folder: Path, address: str, selector: str) -> Visit:
    """The median of several visits, each with an empty cache."""
    times = []
    with _Host(folder) as host, sync_playwright() as playwright:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=chromium)
        for _ in range(_VISITS):
            page = browser.new_page()
            host.sent.clear()
            start = time.perf_counter()
            page.goto(f"http://127.0.0.1:{host.server_port}/{address}")
            page.locator(selector).first.wait_for(timeout=60_000)
            times.append(time.perf_counter() - start)
            page.close()
        host.shutdown()
    fonts = sum(size for suffix, size in host.sent if suffix in (".woff2", ".woff", ".ttf"))
    return Visit(statistics.median(times), sum(size for _, size in host.sent) - fonts, fonts)
