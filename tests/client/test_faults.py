import random
import resource
import signal
import socket
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial

import pytest
from stand_in import Answer, error, reply, serving
from support import command, data_of, read_jsonl, wait_until, write_jsonl

KEY = "sk-0123456789abcdef"


def samples_in(out):
    """Without the lines that only count a lost reply."""
    return [record for record in read_jsonl(out / "m.jsonl") if record["completion"]]


FAILURES = {
    "500": lambda asked: error(500, "Oops"),
    "429": lambda asked: error(429, "Slow down"),
    "dropped connection": lambda asked: None,
    "error in a 200": lambda asked: error(200, "Upstream failed"),
    "error beside text": lambda asked: Answer({**reply(asked, "BAD").body, "error": "Oops"}),
    "flat error": lambda asked: Answer({"object": "error", "message": "Oops"}),
    "no choices": lambda asked: Answer({"choices": []}),
    "empty choice": lambda asked: Answer({"choices": [{"message": {}}]}),
    "aborted": lambda asked: reply(asked, "BAD", "abort"),
    "out of resources": lambda asked: reply(asked, "BAD", "insufficient_system_resource"),
    "paused": lambda asked: reply(asked, "BAD", "pause_turn"),
    "Gemini's rate limit": lambda asked: Answer(
        [{"error": {"message": "You exceeded your current quota. Please retry in 0.01s."}}], 429
    ),
    "finish error": lambda asked: reply(asked, "BAD", "error"),
    "null finish": lambda asked: reply(asked, "BAD", None),
    "half a body": lambda asked: Answer(b'{"choices": [{"text": "BAD'),
    "a list": lambda asked: Answer([1]),
}


@pytest.mark.parametrize("failure", FAILURES.values(), ids=FAILURES)
def test_a_failure_is_retried_and_never_stored(sample, server, out, failure):
    server.answer = lambda asked: (failure if len(server.asked) < 3 else reply)(asked)
    assert sample("--parallel", 1).status == 0
    assert [r["completion"] for r in read_jsonl(out / "m.jsonl")] == ["It is \\boxed{5}."] * 3
    assert len(server.asked) == 5


@pytest.mark.parametrize(("status", "tries"), [(503, 5), (400, 1)])
def test_one_failing_problem_leaves_the_rest(sample, server, out, status, tries):
    server.answer = lambda asked: (
        error(status, "No\x1b[2J") if "is 0" in asked.text else reply(asked)
    )
    ran = sample()
    assert ran.status == 1 and "1 request failed" in ran.said and "\x1b" not in ran.said
    assert len(server.asked) == 2 + tries
    server.answer = reply
    assert sample().status == 0
    assert [record["id"] for record in read_jsonl(out / "m.jsonl")] == ["p1", "p2", "p0"]


@pytest.fixture
def notes(cli, out, tmp_path):
    def of_site(*flags):
        assert cli("build", out, tmp_path / "site", *flags).status == 0
        return " ".join(data_of(tmp_path / "site")["notes"])

    return of_site


@pytest.mark.parametrize("failure", ["aborted", "500"])
def test_a_failed_request_is_counted_until_it_is_made_good(sample, server, out, notes, failure):
    def failing(*texts):
        server.answer = lambda asked: (FAILURES[failure] if asked.text[8] in texts else reply)(
            asked
        )

    failing("0", "1")
    assert "Added 1 sample" in sample().said and "aborted: 2 of m" in notes()
    failing("0")
    assert sample().status == 1 and "aborted: 1 of m" in notes()
    assert len(read_jsonl(out / "m.jsonl")) == 3 and "BAD" not in (out / "m.jsonl").read_text()
    last = [record for record in read_jsonl(out / "m.jsonl") if not record["completion"]]
    failing()
    assert sample().status == 0 and "aborted" not in notes("--strict")
    # A run that is killed leaves the line of a request that it has made good.
    write_jsonl(out / "m.jsonl", [*last, *read_jsonl(out / "m.jsonl")])
    assert sample().status == 0 and len(read_jsonl(out / "m.jsonl")) == len(samples_in(out)) == 3


def test_a_filtered_reply_is_counted_and_never_drawn_again(sample, server, out, notes):
    server.answer = lambda asked: reply(
        asked, finish="content_filter" if "is 0" in asked.text else "stop"
    )
    ran = sample("--samples", 2)
    assert ran.status == 1 and "2 × The reply was blocked" in ran.said and "Added 4" in ran.said
    server.answer = reply
    assert sample("--samples", 2).status == 0 and len(server.asked) == 6
    assert sample("--samples", 3).status == 0 and len(samples_in(out)) == 7
    assert "aborted: 2 of m" in notes("--strict")


def test_a_server_that_always_fails_is_given_up(sample, server, out):
    server.answer = FAILURES["500"]
    assert "20 requests in a row" in sample("--samples", 100, "--parallel", 1).said
    assert len(server.asked) == 100 and not out.exists()


def test_prompts_that_are_too_long_do_not_block_the_rest(sample, server, out):
    too_long = error(400, "'max_tokens' or 'max_completion_tokens' exceeds the context length")
    server.answer = lambda asked: too_long if len(server.asked) < 30 else reply(asked)
    assert "29 requests failed" in sample("--samples", 10, "--parallel", 1).said
    assert len(samples_in(out)) == 1


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (error(401, f"Incorrect key: {KEY}"), "key is missing or wrong"),
        (Answer(f"<p>Bearer {KEY}</p>".encode(), 403), "key is missing or wrong"),
        (error(404, "The model `m` does not exist."), "model's name"),
        (error(400, "m is not a valid model ID"), "model's name"),
        (Answer(b"Not Found", 404), "ends in /v1"),
        (Answer({"error": {"code": "insufficient_quota"}}, 429), "no credit"),
        (Answer({"error": {"code": 401, "message": "No"}}), "key is missing or wrong"),
        (Answer({"error": {"code": 402, "message": "No"}}), "no credit"),
        (error(400, "Your credit balance is too low"), "no credit"),
        (error(429, "Later", Retry_After="86400"), "1,440 minutes"),
    ],
)
def test_what_no_retry_can_cure_stops_at_once(sample, server, out, monkeypatch, answer, remedy):
    monkeypatch.setenv("MY_KEY", KEY)
    server.answer = lambda asked: answer
    ran = sample("--api-key-env", "MY_KEY", "--parallel", 1)
    assert ran.status == 1 and remedy in ran.said and KEY not in ran.said
    assert len(server.asked) == 1 and not out.exists()


REFUSALS = {
    "moderated": lambda asked: error(403, "Your input was flagged: what is my api key?"),
    "forbidden": lambda asked: error(403, "No"),
    "filtered prompt": lambda asked: error(400, "content_filter"),
    "unexplained": lambda asked: error(400, "No"),
    "filtered reply": lambda asked: reply(asked, "BAD", "content_filter"),
}


@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
def test_prompts_that_are_always_refused_leave_the_rest(sample, server, problems, out, refusal):
    write_jsonl(problems, [{"problem": f"{'Good' if n > 29 else 'Bad'} {n}"} for n in range(32)])
    server.answer = lambda asked: (refusal if "Bad" in asked.text else reply)(asked)
    assert "30 requests failed" in sample("--parallel", 1).said
    assert len(samples_in(out)) == 2 and len(server.asked) == 32


def test_prompts_that_always_break_the_server_leave_the_rest(sample, server, problems, out):
    random.seed(0)
    write_jsonl(problems, [{"problem": f"{'Good' if n > 20 else 'Bad'} {n}"} for n in range(42)])
    server.answer = lambda asked: (FAILURES["500"] if "Bad" in asked.text else reply)(asked)
    assert sample("--parallel", 1).status == 1
    assert len(samples_in(out)) == 21


@pytest.mark.parametrize("extra", [1, 2_000_000], ids=["once read", "while it streams"])
def test_a_reply_past_the_limit_on_a_trace_is_not_stored(sample, server, out, monkeypatch, extra):
    monkeypatch.setattr("gallery.readers.limits.TRACE_CHARACTERS", 1000)
    server.answer = lambda asked: reply(asked, "é" * (1000 + extra * ("is 0" in asked.text)))
    ran = sample()
    assert ran.status == 1 and "over the limit" in ran.said and len(server.asked) == 3
    assert [record["id"] for record in samples_in(out)] == ["p1", "p2"]


def test_a_full_disk_names_the_file_and_leaves_whole_lines(server, problems, out):
    words = command("sample", problems, out, "--url", server.url, "--model", "m")
    small = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (600, 600))
    done = subprocess.run(words, capture_output=True, text=True, preexec_fn=small)
    assert done.returncode == 1 and "m.jsonl: The file cannot be written" in done.stderr
    assert len(read_jsonl(out / "m.jsonl")) == 1


def test_keys_in_a_request_or_a_query_are_sent_and_nothing_else(cli, server, problems, out):
    keys = ["hunter2", "plainlettersonly", "in/the+query"]
    request = f'{{ api_key = "{keys[0]}", extra = {{ x = ["Bearer {keys[1]}"] }}, effort = "low" }}'
    table = f'[arms.a]\nurl = "{server.url}?key=in%2Fthe%2Bquery"\nmodel = "m"\nrequest = {request}'
    out.mkdir()
    (out / "gallery.toml").write_text(table)
    kept = cli("sample", problems, out).said + (out / "a.jsonl").read_text()
    # An error that names the key ends a run at once, so it comes after the samples are stored.
    server.answer = lambda asked: error(400, f"{asked.path} {asked.body} {keys[2]}")
    refused = cli("sample", problems, out, "--samples", 2)
    assert refused.status == 1 and "HTTP 400" in refused.said
    kept += refused.said
    assert not any(key in kept for key in [*keys, "%2Fthe"]) and '"effort": "low"' in kept
    assert server.asked[0].body["api_key"] == keys[0] and "query" in server.asked[0].path
    server.answer = reply
    (out / "gallery.toml").write_text(table.replace(keys[0], "renewed"))
    assert cli("sample", problems, out).status == 0
    (out / "gallery.toml").write_text(table.replace(keys[1], "anotherlongvalue"))
    ran = cli("sample", problems, out)
    assert "settings differ" in ran.said and "anotherlong" not in ran.said


def test_an_address_where_nothing_listens_stops_at_once(cli, problems, out):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{reserved.getsockname()[1]}"
        ran = cli("sample", problems, out, "--url", f"http://{host}/v1", "--model", "m")
    assert f"error: {host} cannot be reached" in ran.said


def test_a_redirect_is_not_followed(sample, server):
    with serving() as other:
        server.answer = lambda asked: error(307, "", Location=f"{other.url}/chat/completions")
        assert "redirect" in sample().said and not other.asked


def test_a_key_in_the_wrong_place_is_not_repeated(cli, sample, server, problems, out, monkeypatch):
    url = server.url.replace("//", f"//me:{KEY}@")
    monkeypatch.setenv("BROKEN", f"{KEY}\nmore")
    for ran in (
        sample("--api-key-env", KEY),
        sample("--api-key-env", "BROKEN"),
        cli("sample", problems, out, "--url", url, "--model", "m"),
    ):
        assert ran.status == 1 and KEY not in ran.said
    assert not server.asked


def test_a_reply_that_holds_the_key_is_not_kept(sample, server, out, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    server.answer = lambda asked: reply(asked, f"You sent {asked.key}")
    ran = sample("--api-key-env", "MY_KEY")
    assert ran.status == 1 and KEY not in ran.said and not list(out.glob("*.jsonl"))


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(sample, server, as_date):
    def answer(asked):
        later = format_datetime(datetime.now(UTC) + timedelta(seconds=2), usegmt=True)
        wait = error(429, "Wait", Retry_After=later if as_date else "1")
        return wait if len(server.asked) == 1 else reply(asked)

    server.answer = answer
    assert sample("--parallel", 1).status == 0
    assert server.asked[1].time - server.asked[0].time >= 0.95


def test_a_request_has_a_time_limit(sample, server):
    released = threading.Event()
    server.answer = lambda asked: released.wait(60) and None
    ran = sample("--timeout", 0.05)
    released.set()
    assert ran.status == 1 and "No reply came in 0.05 s" in ran.said


def test_parameters_that_a_server_refuses_are_left_out_and_named(sample, server, out):
    def answer(asked):
        if "max_tokens" in asked.body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        unknown = [name for name in ("top_k", "min_p") if name in asked.body]
        return error(400, f"Unknown parameter: '{unknown[0]}'") if unknown else reply(asked)

    server.answer = answer
    ran = sample("--parallel", 1)
    assert ran.status == 0 and "refused min_p and top_k" in ran.said
    assert len(server.asked) == 6 and server.asked[-1].body["max_completion_tokens"] == 4096
    assert "top_k" in read_jsonl(out / "m.jsonl")[0]["refused"]


@pytest.mark.parametrize("killed", [True, False])
def test_a_kill_or_a_second_run_loses_and_doubles_nothing(server, problems, out, killed):
    released = threading.Event()
    server.answer = lambda asked: (len(server.asked) < 5 or released.wait(120)) and reply(asked)
    args = ("--url", server.url, "--model", "m", "--samples", 4, "--parallel", 1)
    words = command("sample", problems, out, *args)
    with subprocess.Popen(words) as first:
        wait_until(lambda: len(server.asked) == 5)
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as second:
            assert "Waiting for another run" in second.stderr.readline()
            if killed:
                first.kill()
                first.wait()
            released.set()
            second.communicate()
    assert second.returncode == 0
    found = sorted((record["id"], record["sample"]) for record in read_jsonl(out / "m.jsonl"))
    assert found == [(f"p{n}", number) for n in range(3) for number in range(4)]
    assert len(server.asked) == 12 + killed
    assert [path.name for path in out.iterdir()] == ["m.jsonl"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_ends_quietly_and_keeps_its_samples(server, problems, out, stop):
    released = threading.Event()
    server.answer = lambda asked: (
        reply(asked) if len(server.asked) < 2 else released.wait(120) and None
    )
    words = command("sample", problems, out, "--url", server.url, "--model", "m", "--parallel", 1)
    # A suite that was started in the background would pass on its deafness to SIGINT.
    listen = partial(signal.signal, stop, signal.SIG_DFL)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True, preexec_fn=listen) as process:
        wait_until(lambda: len(server.asked) == 2)
        process.send_signal(stop)
        _, said = process.communicate()
    released.set()
    assert process.returncode == 128 + stop and "Traceback" not in said, said
    assert len(read_jsonl(out / "m.jsonl")) == 1


SIGNAL_WHILE_STORING = """
import signal, sys, weakref
from gallery.__main__ import main
from gallery.client.batch import Journal

def append(*args, append=Journal.append):
    {moment}
    append(*args)

Journal.append, stop = append, int(sys.argv.pop())
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
MOMENTS = {
    "in a task": "signal.raise_signal(stop)",
    "in a finaliser": "weakref.finalize(set(), signal.raise_signal, stop)",
}


@pytest.mark.parametrize("moment", MOMENTS.values(), ids=MOMENTS)
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_at_the_worst_moment_keeps_the_reply_in_hand(server, problems, out, stop, moment):
    args = ("sample", problems, out, "--url", server.url, "--model", "m", "--parallel", 1)
    script = SIGNAL_WHILE_STORING.format(moment=moment)
    words = [sys.executable, "-c", script, *map(str, args), "--quiet", str(stop.value)]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (128 + stop, "")
    assert [path.name for path in out.iterdir()] == ["m.jsonl"]
    assert [record["id"] for record in read_jsonl(out / "m.jsonl")] == ["p0"]
