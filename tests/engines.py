"""Just enough of Marionette and WebDriver to drive Debian's Firefox and WebKit."""

import json
import os
import signal
import socket
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection

from support import wait_until


@contextmanager
def running(command, home):
    """A browser starts many processes, so it gets a group of its own and they end together."""
    process = subprocess.Popen(
        command,
        env={**os.environ, "HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


class Tab:
    def __init__(self, send):
        """`send` takes a command's name in Marionette, its path in WebDriver, and its values."""
        self.send = send
        send("SetWindowRect", "window/rect", {"width": 1300, "height": 900})

    def visit(self, url):
        self.send("Navigate", "url", {"url": url})

    def evaluate(self, expression):
        script = {"script": f"return {expression}", "args": []}
        return self.send("ExecuteScript", "execute/sync", script)


@contextmanager
def firefox(home):
    (home / "user.js").write_text('user_pref("marionette.port", 0);')
    port = home / "MarionetteActivePort"
    with running(["firefox-esr", "--headless", "--marionette", "--profile", home], home):
        wait_until(lambda: port.exists() and port.read_text(), 120)
        address = ("127.0.0.1", int(port.read_text()))
        with socket.create_connection(address, 120) as line, line.makefile("rb") as replies:

            def receive():
                length = b"".join(iter(lambda: replies.read(1) or b":", b":"))
                return json.loads(replies.read(int(length)))

            def send(name, _, values):
                message = json.dumps([0, 0, f"WebDriver:{name}", values]).encode()
                line.sendall(b"%d:%b" % (len(message), message))
                _, _, error, result = receive()
                assert error is None
                return result.get("value")

            receive()
            send("NewSession", "", {})
            yield Tab(send)


@contextmanager
def webkit(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def is_listening():
        assert driver.poll() is None, "WebKitWebDriver did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def post(path, values):
        connection = HTTPConnection("127.0.0.1", port, timeout=120)
        connection.request("GET" if values is None else "POST", path, values and json.dumps(values))
        reply = connection.getresponse()
        value = json.load(reply)["value"]
        connection.close()
        assert reply.status == 200, value
        return value

    screen = ["xvfb-run", "-a", "-s", "-screen 0 1400x1000x24"]
    with running([*screen, "WebKitWebDriver", f"--port={port}"], home) as driver:
        wait_until(is_listening)
        session = post("/session", {"capabilities": {}})["sessionId"]
        yield Tab(lambda _, path, values: post(f"/session/{session}/{path}", values))
