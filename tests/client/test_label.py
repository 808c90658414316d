"""`gallery label` against a stand-in that invents quotations and fails."""

import json

import pytest
from stand_in import error, reply
from support import data_of, page, read_jsonl, record, run, text_of, write_jsonl

CONFIG = "[[labels]]\nname = 'doubts'\nquestion = 'Does it doubt itself?'\n"


def saying(quote, answer="yes"):
    return lambda asked: reply(asked, json.dumps({"quote": quote, "answer": answer}))


def cutting(asked):
    answer = saying("", "no")(asked)
    answer.body["usage"]["prompt_tokens"] = 300
    return answer


@pytest.fixture
def label(cli, server, out):
    out.mkdir()
    (out / "gallery.toml").write_text(CONFIG)
    return lambda *args: cli("label", out, "--url", server.url, "--model", "m", *args)


def built(out):
    done = run("build", out, out.parent / "site", check=True)
    problems = data_of(out.parent / "site")["problems"]
    found = {p["id"]: p["samples"][0]["labels"]["doubts"] for p in problems}
    return found, text_of(page(out.parent / "site/index.html"), "#labels"), done.stderr


def test_a_yes_needs_its_quotation_and_only_what_is_missing_is_asked_again(label, server, out):
    replies = {
        "true": saying("I  can't be\nsure"),
        "no": saying("", "no"),
        "unsure": saying("", "unsure"),
        "invented": saying("I doubt it very much"),
        "problems": saying("What is 2 + 3?"),
        "tools": saying("The tool doubts"),
        "blank": saying(" "),
        "prose": lambda asked: reply(asked, "Yes, it does."),
        "long": lambda _: error(400, "This exceeds the context length."),
        "cut": cutting,
        "broken": lambda _: error(500, "Down."),
    }
    text = "Add.\n\nI can’t be sure.\n<tool_call>f</tool_call>\n"
    text += "<tool_response>The tool doubts</tool_response>\n" + "One more word. " * 300
    write_jsonl(out / "run.jsonl", [record(id, "secret-arm", completion=text) for id in replies])
    server.answer = lambda asked: next(f for id, f in replies.items() if f"({id})" in asked.text)(
        asked
    )
    status, said = label()
    assert status == 1 and "11 requests, with about" in said and "1 request failed" in said
    assert "4 traces: the answer was yes" in said and "2 traces: the server refused" in said
    assert all(asked.text.count("One more word.") == 300 for asked in server.asked)
    assert "secret-arm" not in json.dumps([asked.body for asked in server.asked])
    found, shown, _ = built(out)
    assert found.pop("true") == {"value": True, "at": 2, "by": "m"}
    assert [each["value"] for each in found.values()] == [False] + [None] * 9
    assert "doubts (unchecked)" in shown and "Does it doubt itself?” Answered by m" in shown
    assert "9.1% to 90.9%" in shown

    server.answer = saying("", "no")
    assert "4 requests" in label().said
    assert label() == (0, "Nothing is left to label.\n")


def test_a_limit_takes_the_same_traces_and_answers_lapse_with_what_was_asked(label, server, out):
    records = [record(f"p{n}") for n in range(20)]
    write_jsonl(out / "run.jsonl", records)
    server.answer = saying("Then check.")
    assert "gallery.toml:1: The label 'doubts' has no answers" in run("check", out).stderr
    assert "warning" not in label("--limit", 5).said
    label("--limit", 5)
    asked = {line["problem"] for line in read_jsonl(out / "gallery.labels")}
    assert len(server.asked) == 5 and asked != {f"p{n}" for n in range(5)}
    _, shown, warned = built(out)
    assert "not asked about are left out" in shown and not warned
    label()
    assert len(server.asked) == 20

    records[0]["completion"] += " Done."
    records[1]["problem"] += " Be brief."
    write_jsonl(out / "run.jsonl", records)
    found, _, warned = built(out)
    assert [id for id, each in found.items() if each["value"] is None] == ["p0", "p1"]
    assert "changed for 2 answers" in warned
    (out / "gallery.toml").write_text(CONFIG.replace("doubt itself", "check"))
    assert built(out)[1] == ""
    (out / "gallery.toml").write_text("")
    assert "No label has a question" in label().said


@pytest.mark.parametrize(("checked", "agreed"), [(19, 19), (20, 18), (20, 12)])
def test_arms_are_compared_only_once_twenty_checks_mostly_agree(
    label, server, out, checked, agreed
):
    records = [record(f"p{n}", "a") for n in range(30)]
    write_jsonl(out / "run.jsonl", records + [record(f"p{n}", "b", 6) for n in range(30)])
    server.answer = lambda asked: saying("Add", "yes" if "{5}" in asked.text else "no")(asked)
    label()
    blocks = (
        f"[[labelled]]\nproblem='p{n}'\narm='a'\nlabel='doubts'\n"
        f"answer='{'yes' if n < agreed else 'no'}'\n"
        for n in range(checked)
    )
    (out / "gallery.toml").write_text(CONFIG + "".join(blocks))
    _, shown, _ = built(out)
    assert f"{checked} answers checked by the author, and {agreed} agreed" in shown
    assert ("(unchecked)" in shown) == (checked < 20)
    assert ("higher for a than for b" in shown) == (agreed == 18)
