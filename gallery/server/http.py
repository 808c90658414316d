"""The preview's web server. It answers only this machine, and only with the site's files."""

import errno
import json
import mimetypes
import sys
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from gallery.messages.errors import GalleryError

_SCRIPT = Path(__file__).with_name("reload.js")
# Windows takes these from its registry, where they are sometimes wrong.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".woff2": "font/woff2"}


class Preview(ThreadingHTTPServer):
    # On Windows this option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, folder: Path, port: int) -> None:
        self.folder = folder.resolve()
        self.index_page = "index.html"
        self.edition = ""
        self.error: str | None = None
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            reason = "is already in use" if error.errno == errno.EADDRINUSE else "cannot be used"
            raise GalleryError(
                f"Port {port} {reason}.",
                "Choose another with --port, or any free one with --port 0.",
            ) from None

    def show(self, index_page: str) -> None:
        """Have open pages reload."""
        self.index_page, self.edition, self.error = index_page, str(time.time_ns()), None

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Preview

    def do_GET(self) -> None:
        path = unquote(urlsplit(self.path).path)
        # Another site could point its own name at 127.0.0.1 and read the preview.
        if self.headers.get("Host", "localhost").split(":")[0] not in ("127.0.0.1", "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
        elif path == "/_preview/state":
            state = {"edition": self.server.edition, "error": self.server.error}
            self._send(json.dumps(state).encode(), "application/json")
        elif path == "/_preview/reload.js":
            self._send(_SCRIPT.read_bytes(), _TYPES[".js"])
        else:
            self._send_file(path.lstrip("/") or self.server.index_page)

    def do_HEAD(self) -> None:
        self.do_GET()

    def _send_file(self, name: str) -> None:
        edition = self.server.edition
        try:
            file = (self.server.folder / name).resolve()
            inside = file.relative_to(self.server.folder)
            if any(part.startswith(".") for part in inside.parts):
                raise FileNotFoundError(name)
            body = file.read_bytes()
        except (OSError, ValueError):
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        kind = (
            _TYPES.get(file.suffix) or mimetypes.guess_type(file)[0] or "application/octet-stream"
        )
        if kind == "text/html":
            script = f'<script src="/_preview/reload.js" data-edition="{edition}" defer></script>'
            body = body.replace(b"</head>", f"{script}</head>".encode(), 1)
        self._send(body, kind)

    def _send(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind + "; charset=utf-8" * kind.startswith("text/"))
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests would bury the build's messages."""
