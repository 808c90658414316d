"""`gallery serve` as a real process, and a client that asks as its pages do."""

import http.client
import json
import re
import subprocess
from contextlib import ExitStack

import lxml.html
import pytest
from support import command


class Served:
    def __init__(self, process):
        self.process = process
        self.port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
        self.origin = f"http://127.0.0.1:{self.port}"

    def request(self, method, path, body=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        connection.request(method, path, body, {k: v for k, v in headers.items() if v is not None})
        with connection.getresponse() as reply:
            return reply.status, reply.read().decode()

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def given(self, path="/p/a.html"):
        """What the server tells a page that is loaded now."""
        return json.loads(
            lxml.html.fromstring(self.get(path)[1]).get_element_by_id("_preview").text
        )

    def post(self, request, **changed):
        headers = {"Origin": self.origin, "Gallery-Token": self.given().get("token"), **changed}
        body = request if isinstance(request, bytes) else json.dumps(request)
        status, reply = self.request("POST", "/_preview/review", body, **headers)
        return status, json.loads(reply)

    def verdict(self, verdict, problem="a", index=0):
        """The request that a page loaded now would make."""
        sample = self.given(f"/p/{problem}.html")["review"]["problem"]["samples"][index]
        seen = {key: sample[key] for key in ("arm", "number", "hash")}
        return {"action": "verdict", "problem": problem, "sample": seen, "verdict": verdict}


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(*arguments, launch=command):
            line = launch("serve", *arguments, "--port", 0, "--jobs", 1)
            process = stack.enter_context(subprocess.Popen(line, stdout=subprocess.PIPE, text=True))
            stack.callback(process.terminate)
            return Served(process)

        yield start
