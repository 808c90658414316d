"""The preview's web server. It answers only this machine, and only its own pages may write."""

import errno
import json
import mimetypes
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from gallery.messages import GalleryError
from gallery.render import urls
from gallery.server.preview import Preview, problem_of

_OWN = "/_preview/"
_OWN_FILES = Path(__file__).with_name("browser")
_MOST_REQUEST_BYTES = 256 * 1024
# Windows takes these from its registry, where they are sometimes wrong.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".woff2": "font/woff2"}


class PreviewServer(ThreadingHTTPServer):
    # On Windows this option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"
    request_queue_size = 64

    def __init__(self, preview: Preview, port: int) -> None:
        self.preview = preview
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            reason = "is already in use" if error.errno == errno.EADDRINUSE else "cannot be used"
            raise GalleryError(
                f"Port {port} {reason}.",
                "Choose another with --port, or any free one with --port 0.",
            ) from None

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer
    timeout = 30

    def do_GET(self) -> None:
        preview, address = self.server.preview, urlsplit(self.path)
        path, query = unquote(address.path), dict(parse_qsl(address.query))
        page = query.get("page", "")
        if not _is_this_machine(self.headers.get("Host", "localhost")):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif path == f"{_OWN}state":
            self._send_json(preview.state(page, query.get("since", "")))
        elif path == f"{_OWN}review" and preview.review:
            self._send_json(preview.review.state(problem_of(page)))
        elif path.startswith(preview.own_files):
            self._send_file(_own_file, path.removeprefix(preview.own_files))
        else:
            self._send_file(preview.file, path.lstrip("/") or preview.index_page)

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        review, size = self.server.preview.review, _number(self.headers.get("Content-Length"))
        if not 0 <= size <= _MOST_REQUEST_BYTES:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "It is too long to save.")
            return
        body = self.rfile.read(size)
        if review is None or self.path != f"{_OWN}review":
            self._refuse(HTTPStatus.FORBIDDEN, "Only gallery serve --review can save.")
        elif not self._is_from_own_page(review.token):
            self._refuse(
                HTTPStatus.FORBIDDEN, "Only this server's pages may save. Reload the page."
            )
        else:
            try:
                self._send_json(review.act(body))
                self.server.preview.saved.set()
            except GalleryError as error:
                self._refuse(HTTPStatus.CONFLICT, str(error))

    def _is_from_own_page(self, token: str) -> bool:
        host = self.headers.get("Host", "")
        return (
            _is_this_machine(host)
            and self.headers.get("Origin") == f"http://{host}"
            and secrets.compare_digest(
                self.headers.get("Gallery-Token", "").encode(), token.encode()
            )
        )

    def _send_file(self, read: Callable[[str], bytes | None], name: str) -> None:
        kind = _TYPES.get(Path(name).suffix) or mimetypes.guess_type(name)[0]
        is_page = kind in ("text/html", None) and not name.startswith("assets/")
        preview = self.server.preview
        additions = preview.additions(name) if is_page else ""
        body, status = read(name), HTTPStatus.OK
        if body is None and name == preview.index_page:
            body = _waiting_page(preview)
        if body is None and not is_page:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        if body is None:
            body, status = (_OWN_FILES / "missing.html").read_bytes(), HTTPStatus.NOT_FOUND
            kind = "text/html"
        if kind == "text/html":
            body = body.replace(b"</head>", f"{additions}</head>".encode(), 1)
        self._send(status, body, kind or "application/octet-stream")

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self._send_json({"error": message}, status)

    def _send_json(self, value: object, status: HTTPStatus = HTTPStatus.OK) -> None:
        self._send(status, json.dumps(value).encode(), "application/json")

    def _send(self, status: HTTPStatus, body: bytes, kind: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind + "; charset=utf-8" * kind.startswith("text/"))
        self.send_header("Content-Length", str(len(body)))
        is_own = self.path.startswith(self.server.preview.own_files)
        self.send_header("Cache-Control", "max-age=86400" if is_own else "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests would bury the build's messages."""


def _is_this_machine(host: str) -> bool:
    """Another site could point its own name at 127.0.0.1. Any port will do, for a tunnel's sake."""
    return host.split(":")[0] in ("127.0.0.1", "localhost")


def _number(text: str | None) -> int:
    try:
        return int(text or 0)
    except ValueError:
        return -1


def _own_file(name: str) -> bytes | None:
    with suppress(OSError, ValueError):
        if (file := (_OWN_FILES / name).resolve()).is_relative_to(_OWN_FILES.resolve()):
            return file.read_bytes()
    return None


def _waiting_page(preview: Preview) -> bytes:
    first = next(iter(preview.edition.paged.values()), None)
    link = first and f'<a href="/{urls.problem_page(first.id)}">Read the first problem</a>'
    return (_OWN_FILES / "waiting.html").read_text("utf-8").format(link=link or "").encode()
