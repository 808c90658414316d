"""A stand-in for a model server, on a free loopback port, whose replies a test scripts."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic
from typing import NamedTuple


class Asked(NamedTuple):
    path: str
    body: dict
    key: str | None
    time: float

    @property
    def text(self):
        return self.body.get("prompt") or self.body["messages"][-1]["content"]


class Answer(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


def reply(asked, text="It is \\boxed{5}.", finish="stop", model=None, message=(), **choice):
    if asked.path.endswith("/chat/completions"):
        choice["message"] = {"role": "assistant", "content": text, **dict(message)}
    else:
        choice["text"] = text
    choices = [{"finish_reason": finish, **choice}]
    usage = {"completion_tokens": 7}
    return Answer({"model": model or asked.body["model"], "choices": choices, "usage": usage})


def error(status, message, **headers):
    named = tuple((name.replace("_", "-"), value) for name, value in headers.items())
    return Answer({"error": {"message": message}}, status, named)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = Asked(self.path, body, self.headers["Authorization"], monotonic())
        self.server.asked.append(asked)
        if (answer := self.server.answer(asked)) is None:
            return  # The connection closes with no response.
        data = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for header in (*answer.headers, ("Content-Length", str(len(data)))):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(answer=reply):
    """`answer` turns an Asked into an Answer. The server has `url`, `asked` and `answer`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.asked = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
