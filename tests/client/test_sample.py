import json
import shutil
import threading

import pytest
from stand_in import Answer, reply, serving
from support import contents, data_of, read_jsonl, write_jsonl

CONFIG = """
[arms.panel]
url = "{url}"
model = "a"
template = "prompt.txt"
stop = ["</answer>"]
temperature = 0.5
max_tokens = 50
request = {{ top_k = 20, min_p = false, seed = 3 }}

[arms.thinking]
url = "{url}"
model = "b"
"""


@pytest.fixture
def configured(server, out):
    out.mkdir()
    (out / "gallery.toml").write_text(CONFIG.format(url=server.url))
    (out / "prompt.txt").write_bytes(b"\xef\xbb\xbf{problem} {x} \\1\r\nA: ")
    return out


def keys(path):
    return [(record["id"], record["sample"]) for record in read_jsonl(path)]


def test_two_arms_go_from_problems_to_a_site(cli, server, problems, configured, tmp_path):
    def answer(asked):
        if "prompt" in asked.body:
            return reply(asked, "<answer>5", stop_reason="</answer>")
        return reply(asked, message={"reasoning_content": "Hm."})

    server.answer = answer
    ran = cli("sample", shutil.copy(problems, configured), configured, "--samples", 2)
    assert ran.status == 0 and "warning" not in ran.said
    assert f"panel: asking 127.0.0.1:{server.server_port} for 6 samples" in ran.said
    raw = [asked.body for asked in server.asked if asked.path == "/v1/completions"]
    assert {body["prompt"] for body in raw} == {
        f"What is {n} + {5 - n}? {{x}} \\1\nA: " for n in range(3)
    }
    assert len({body.pop("seed") for body in raw}) == 6
    del raw[0]["prompt"]
    sent = {"temperature": 0.5, "max_tokens": 50, "stop": ["</answer>"], "top_p": 1, "top_k": 20}
    assert raw[0] == {"model": "a", "repetition_penalty": 1, "skip_special_tokens": False, **sent}
    panel, thinking = (read_jsonl(configured / f"{arm}.jsonl")[0] for arm in ("panel", "thinking"))
    assert panel["completion"] == "<answer>5</answer>"
    assert (thinking["reasoning"], thinking["tokens"]) == ("Hm.", 7)
    assert thinking["settings"]["max_tokens"] == 4096

    assert cli("build", configured, tmp_path / "site", "--strict").status == 0
    arms = data_of(tmp_path / "site")["stats"]["arms"]
    assert {arm: found["correct"] for arm, found in arms.items()} == {"panel": 6, "thinking": 6}


def test_an_arm_not_yet_sampled_raises_no_warning(cli, problems, configured, tmp_path):
    assert cli("sample", problems, configured, "--arm", "panel").status == 0
    assert not (configured / "thinking.jsonl").exists()
    assert cli("build", configured, tmp_path / "site", "--strict").status == 0
    assert "'panel'" in cli("sample", problems, configured, "--arm", "pannel").said


def test_a_stop_string_that_the_server_does_not_name_is_not_added(sample, server, out):
    server.answer = lambda asked: reply(asked, "<answer>5")
    sample("--stop", "</answer>")
    assert read_jsonl(out / "m.jsonl")[0]["completion"] == "<answer>5"


def test_a_reply_cut_off_while_thinking_is_a_sample(sample, server, out):
    server.answer = lambda asked: reply(asked, None, "length", message={"reasoning": "So \ud83d"})
    assert "3 of them cut off" in sample().said
    found = read_jsonl(out / "m.jsonl")[0]
    assert (found["completion"], found["reasoning"]) == ("", "So \ud83d")


def test_a_reply_in_parts_keeps_its_reasoning(sample, server, out):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    server.answer = lambda asked: reply(asked, [thought, {"type": "text", "text": "It is 5."}])
    assert sample().status == 0
    found = read_jsonl(out / "m.jsonl")[0]
    assert (found["completion"], found["reasoning"]) == ("It is 5.", "Hm.")


def test_a_loop_is_a_sample_and_hidden_thinking_is_counted(sample, server, out):
    details = [{"type": "reasoning.text", "text": "Hm."}, {"type": "reasoning.encrypted"}]
    usage = {"prompt_tokens": 10, "completion_tokens": 7, "total_tokens": 3017}
    server.answer = lambda asked: Answer(
        reply(asked, "So so", "repetition", message={"reasoning_details": details}).body
        | {"usage": usage}
    )
    said = sample().said
    assert "3 of them cut off" in said and "warning" not in said
    found = read_jsonl(out / "m.jsonl")[0]
    assert (found["reasoning"], found["tokens"], found["reasoning_tokens"]) == ("Hm.", 3007, 3000)


def test_an_edit_to_a_problem_without_an_id_is_refused(sample, server, problems):
    def listing(*texts):
        write_jsonl(problems, [{"problem": text} for text in texts])

    listing("Waht is 2 + 2?", "Name a colour.")
    sample()
    listing("What is 2 + 2?", "Name a colour.")
    for ran in (sample(), sample("--arm", "new")):
        assert ran.status == 1 and "from 'Waht is 2 + 2?' to 'What is 2 + 2?'" in ran.said
    assert len(server.asked) == 2
    listing("Waht is 2 + 2?", "What is 2 + 3?", "Why does ice float?")
    assert sample().status == 0
    listing("What is 2 + 2?")
    assert sample("--force").status == 0 and len(server.asked) == 5


def test_a_corrected_answer_reaches_every_arm(cli, sample, server, problems, out, tmp_path):
    sample()
    sample("--arm", "other")
    before = read_jsonl(out / "other.jsonl")
    problems.write_text(problems.read_text().replace('"answer": 5', '"answer": 6', 1))
    assert sample().said.count("Corrected the expected answer of 'p0'") == 2
    assert read_jsonl(out / "other.jsonl") == [{**before[0], "expected": "6"}, *before[1:]]
    assert cli("build", out, tmp_path / "site", "--strict").status == 0
    assert [arm["correct"] for arm in data_of(tmp_path / "site")["stats"]["arms"].values()] == [
        2,
        2,
    ]
    write_jsonl(problems, [{"id": "p0", "problem": "Other?", "answer": 1}])
    assert sample().status == 1 and read_jsonl(out / "m.jsonl")[0]["expected"] == "6"
    assert len(server.asked) == 6


@pytest.mark.parametrize("served", ["Qwen3-8B-Base", "/home/me/Qwen3-8B-Base"])
def test_the_site_names_the_model_that_answered(cli, server, problems, out, tmp_path, served):
    server.answer = lambda asked: reply(asked, model=served)
    out.mkdir()
    (out / "gallery.toml").write_text(f'[arms.a]\nurl = "{server.url}"\nmodel = "Qwen3-8B"')
    for flags in ((), ("--url", server.url, "--model", "Qwen/Qwen3-8B")):
        assert "answers as 'Qwen3-8B-Base'" in cli("sample", problems, out, *flags).said
    # The last release stored the whole path.
    write_jsonl(out / "a.jsonl", [r | {"model": served} for r in read_jsonl(out / "a.jsonl")])
    assert cli("build", out, tmp_path / "site", "--strict").status == 0
    arms = [(arm["label"], arm["model"]) for arm in data_of(tmp_path / "site")["arms"]]
    assert arms == [("a", "Qwen3-8B-Base"), ("Qwen3-8B-Base", "Qwen3-8B-Base")]
    assert "/home/me" not in str(contents(tmp_path / "site"))


def test_a_served_path_is_kept_by_its_last_part(sample, server, out):
    server.answer = lambda asked: reply(asked, model="/home/me/first/final")
    assert "/home/me" not in sample().said + (out / "m.jsonl").read_text()
    assert sample("--samples", 2).status == 0
    server.answer = lambda asked: reply(asked, model="/home/me/second/final")
    assert "another of that name" in sample("--samples", 3).said


def test_a_second_run_asks_only_for_what_is_missing(sample, server, out):
    sample()
    before = (out / "m.jsonl").read_bytes()
    assert "nothing is missing" in sample().said
    sample("--samples", 2)
    assert len(server.asked) == 6
    assert (out / "m.jsonl").read_bytes().startswith(before)
    assert sorted(keys(out / "m.jsonl")) == [(f"p{n}", s) for n in range(3) for s in range(2)]


def test_requests_overlap_and_the_file_keeps_the_problems_order(sample, server, out):
    others_done = threading.Event()

    def answer(asked):
        if asked.text.startswith("What is 0"):
            assert others_done.wait(60)
        elif asked.text.startswith("What is 2"):
            others_done.set()
        return reply(asked)

    server.answer = answer
    sample("--parallel", 2)
    assert keys(out / "m.jsonl") == [("p0", 0), ("p1", 0), ("p2", 0)]


@pytest.mark.parametrize(("lost", "asked_again"), [(1, 0), (40, 1)])
def test_a_cut_off_last_line_is_mended(sample, server, out, lost, asked_again):
    sample()
    whole = (out / "m.jsonl").read_bytes()
    (out / "m.jsonl").write_bytes(whole[:-lost])
    assert sample().status == 0
    assert (out / "m.jsonl").read_bytes() == whole
    assert len(server.asked) == 3 + asked_again


@pytest.mark.parametrize("text", ["{oops\n{}\n", "my notes", '{"id": "p0", "completion": "5"}\n'])
def test_a_file_that_holds_something_else_is_left_alone(sample, server, out, text):
    out.mkdir()
    (out / "m.jsonl").write_text(text)
    ran = sample()
    assert ran.status == 1 and "m.jsonl:1" in ran.said
    assert (out / "m.jsonl").read_text() == text and not server.asked


@pytest.mark.parametrize("change", [("--temperature", 0.2), ("--max-tokens", 9), ("--stop", "x")])
def test_changed_settings_are_mixed_only_by_force(sample, server, change):
    sample()
    ran = sample("--samples", 2, *change)
    assert ran.status == 1 and change[0][2:].replace("-", "_") in ran.said
    assert len(server.asked) == 3
    ran = sample("--samples", 2, *change, "--force")
    assert ran.status == 0 and "settings differ" in ran.said


def test_a_changed_template_problem_or_served_model_is_refused(sample, server, problems, tmp_path):
    template = tmp_path / "prompt.txt"
    template.write_text("Q: {problem}")
    sample("--template", template)
    again = ("--template", template, "--samples", 2)
    server.answer = lambda asked: reply(asked, model="other")
    assert "answers as 'other'" in sample(*again).said.replace('"', "'")
    template.write_text("Question: {problem}")
    assert "the template" in sample(*again).said
    template.write_text("Q: {problem}")
    problems.write_text(problems.read_text().replace("What is 1", "Find 1"))
    assert "another text" in sample(*again).said
    assert len(keys(tmp_path / "run" / "m.jsonl")) == 3


def test_a_redraw_is_a_further_marked_sample(cli, sample, server, out, tmp_path):
    server.answer = lambda asked: reply(asked, "So", "length" if "is 1" in asked.text else "stop")
    sample("--max-tokens", 10)
    first = (out / "m.jsonl").read_bytes()
    assert "higher limit" in sample("--redo", "cut-off", "--max-tokens", 5).said
    for limit, total in ((20, 4), (20, 4), (30, 5)):
        assert sample("--redo", "cut-off", "--max-tokens", limit).status == 0
        assert len(server.asked) == total
    assert (out / "m.jsonl").read_bytes().startswith(first)
    redraws = read_jsonl(out / "m.jsonl")[3:]
    assert [(r["id"], r["sample"], r["max_tokens"]) for r in redraws] == [
        ("p1", 1, 20),
        ("p1", 2, 30),
    ]
    assert cli("build", out, tmp_path / "site", "--strict").status == 0
    assert any("2 redraws" in note for note in data_of(tmp_path / "site")["notes"])

    sample("--max-tokens", 10, "--samples", 2)
    firsts = [r["id"] for r in read_jsonl(out / "m.jsonl") if "resampled" not in r]
    assert sorted(firsts) == ["p0", "p0", "p1", "p1", "p2", "p2"]
    assert len(set(keys(out / "m.jsonl"))) == 8


def test_a_redraw_never_takes_the_place_of_a_missing_first_draw(sample, server, out):
    server.answer = lambda asked: reply(asked, "So", "length")
    sample("--samples", 2)
    write_jsonl(out / "m.jsonl", read_jsonl(out / "m.jsonl")[:-1])
    sample("--redo", "cut-off", "--max-tokens", 5000)
    assert [key for key in keys(out / "m.jsonl") if key[0] == "p2"] == [("p2", 0), ("p2", 2)]


def test_a_table_without_ids_is_sampled(cli, server, out, tmp_path):
    (tmp_path / "p.csv").write_text("Task,Answer\nAdd 2 and 3.,5\nAdd 2 and 3.,5\n")
    args = ("sample", tmp_path / "p.csv", out, "--url", server.url, "--model", "../org/M:7b")
    assert cli(*args).status == 1
    assert cli(*args, "--field", "problem=Task").status == 0
    [[found]] = map(read_jsonl, out.glob("*.jsonl"))
    assert (found["arm"], found["expected"]) == ("M:7b", "5") and found["id"].startswith("q-")


def test_one_id_for_two_problems_is_refused(sample, problems, out):
    problems.write_text(problems.read_text().replace("p1", "p0"))
    assert "Two different problems" in sample().said
    assert not out.exists()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('model = "m"\ntemplate = "none.txt"', "template cannot be read"),
        ('model = "m"\ntemplate = "gallery.toml"', "has no {problem}"),
        ('model = "m"\nrequest = { n = 4 }', "'n' in its request"),
        ('model = "m"\nrequest = { when = 2026-01-01 }', "a date"),
        ("", "names no model"),
    ],
)
def test_a_bad_table_is_named(cli, server, problems, out, tmp_path, table, message):
    (tmp_path / "gallery.toml").write_text(f'[arms.a]\nurl = "{server.url}"\n{table}')
    ran = cli("sample", problems, out, "--config", tmp_path / "gallery.toml")
    assert ran.status == 1 and message in ran.said and not server.asked


def test_with_no_arm_both_ways_to_give_one_are_named(cli, problems, out):
    ran = cli("sample", problems, out)
    assert ran.status == 1 and "--url" in ran.said and "--config" in ran.said
    assert cli("sample", problems, out, "--model", "m").status == 2


def test_a_key_goes_only_to_its_own_server(cli, server, problems, out, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-0123456789abcdef\n")
    with serving() as other:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        out.mkdir()
        table = f'[arms.a]\nurl = "{server.url}"\nmodel = "m"\napi_key_env = "MY_KEY"'
        (out / "gallery.toml").write_text(table)
        said = cli("sample", problems, out).said
        cli(
            "sample",
            problems,
            out,
            "--url",
            other.url,
            "--model",
            "m",
            "--arm",
            "a",
            "--samples",
            2,
        )
        assert [asked.key for asked in other.asked] == [None] * 3
    assert [asked.key for asked in server.asked] == ["Bearer sk-0123456789abcdef"] * 3
    assert "0123456789" not in said + json.dumps(read_jsonl(out / "a.jsonl"))


def test_a_server_that_does_otherwise_than_asked_is_reported_once(sample, server, out):
    server.answer = lambda asked: reply(asked, "So", "length", model="other")
    said = sample().said
    assert said.count("answers as") == said.count("at 7 of 4,096 tokens") == 1
    assert read_jsonl(out / "m.jsonl")[0]["model"] == "other"
