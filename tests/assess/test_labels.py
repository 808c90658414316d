"""Labels by pattern and by hand, from gallery.toml to the figures and the pages."""

import pytest
from support import broken_links, build, contents, data_of, page, record, run, text_of, write_jsonl

from gallery.assess.labels import OwnText
from gallery.model.samples import Sample
from gallery.parse.episode import parse_sample

WAITS = "[[labels]]\nname = 'waits'\npattern = '(?i)\\bwait\\b'\n"
WAITING = "<think>Add them.\n\nWait, check.</think>It is \\boxed{5}."
CALL = {"id": "1", "type": "function", "function": {"name": "add", "arguments": "{}"}}


def labels_of(site, name="waits"):
    return [s["labels"][name] for problem in data_of(site)["problems"] for s in problem["samples"]]


def test_a_pattern_is_matched_only_in_what_the_model_wrote_on_this_problem(tmp_path):
    prompt = "Wait for the bell, and then say what you get if you add two and three together. " * 2
    chat = [
        {"role": "user", "content": "What is 2 + 3?"},
        {"role": "assistant", "content": "I will add.", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "1", "content": "Wait: 5"},
        {"role": "user", "content": "Wait, are you sure?"},
    ]
    tool = "<tool_call>add</tool_call>\n<tool_response>wait</tool_response>\nSo \\boxed{5}."
    run_on = "It is \\boxed{5}.\n\nQuestion: What is 4 + 4?\nAnswer: Wait, \\boxed{8}."
    records = [
        record("own", completion=WAITING),
        record("tool", completion=tool),
        record("echo", problem=prompt, completion=f"{prompt}It is \\boxed{{5}}."),
        record("on", problem="Question: What is 2 + 3?\nAnswer:", completion=run_on),
        *(
            {"id": id, "arm": "panel", "messages": [*chat, {"role": "assistant", "content": said}]}
            for id, said in (("chat", "Yes."), ("late", "Wait. Yes."))
        ),
        record("empty", completion=""),
    ]
    site = build(tmp_path, records, WAITS + "[[labels]]\nname = 'thinks'\npattern = 'think'\n")
    found = labels_of(site)
    assert [each["value"] for each in found] == [True, False, False, False, False, True, False]
    assert found[0] == {"value": True, "at": 2, "by": "pattern"}
    assert text_of(page(site / "p/late.html"), f"#panel-t{found[5]['at']}") == "Wait. Yes."
    assert not any(each["value"] for each in labels_of(site, "thinks"))
    own = page(site / "p/own.html")
    assert own.cssselect("[data-map] .is-labelled")[0].get("href") == "#panel-t2"
    assert text_of(own, ".card [data-label]") == "waits Wait by pattern"
    assert not broken_links(site)


@pytest.mark.parametrize(
    ("quote", "is_found"), [("yes", False), ("eye", False), ("eyes", True), ("眼睛", True)]
)
def test_one_word_is_not_quoted_from_inside_another(quote, is_found):
    sample = Sample("a", 0, "Two eyes. 两只眼睛看")
    assert bool(OwnText(sample, parse_sample(sample, False)).find(quote)) == is_found


def test_rates_are_by_problem_and_by_verdict_and_a_rebuild_follows_the_pattern(tmp_path):
    records = [record(f"p{n}", "calm") for n in range(12)]
    records += [record(f"p{n}", "wary", completion=WAITING) for n in range(12)]
    records += [record("p0", "wary", answer=6)] * 3
    site = build(tmp_path, records, WAITS)
    wary = data_of(site)["stats"]["arms"]["wary"]["labels"]["waits"]
    assert wary["rate"] == pytest.approx((11 + 1 / 4) / 12) and wary["range"] is None
    assert wary["ci"][0] < wary["rate"] < wary["ci"][1]
    assert [own["rate"] for own in wary["by_verdict"].values()] == [1, 0]
    shown = text_of(page(site / "index.html"), "#labels")
    assert "93.8 points higher for wary than for calm" in shown and "longer trace" in shown
    assert "(?i)" in (site / "figures/label-waits.svg").read_text("utf-8")
    assert "12 of 15" in run("stats", tmp_path / "in").stdout
    records.append(record("new"))
    assert contents(build(tmp_path, records, WAITS)) == contents(
        build(tmp_path / "b", records, WAITS)
    )
    site = build(tmp_path, records, WAITS.replace("bwait", "badd"))
    assert all(each["value"] for each in labels_of(site))


@pytest.mark.parametrize("is_held_out", [True, False])
def test_a_run_has_a_curve_for_each_label(tmp_path, is_held_out):
    records = [
        record(f"p{n}" if is_held_out else f"p{n}-{step}", step=step)
        | ({"completion": WAITING} if n < step else {})
        for step in range(4)
        for n in range(4)
    ]
    site = build(tmp_path, records, WAITS)
    assert "longer trace" in " ".join(
        page(site / "index.html").xpath("//figcaption/@title|//text()")
    )
    assert (site / "figures/steps-label-waits.svg").exists()
    assert ("all steps" in text_of(page(site / "index.html"), "#labels")) != is_held_out


def test_a_label_set_by_hand_is_pinned_and_the_rest_are_unknown(tmp_path):
    name = "<i>slips & more"
    config = f"[[labels]]\nname = '{name}'\n"
    records = [record(id, answer=6) for id in "abcd"]
    assert not page(build(tmp_path, records, config) / "index.html").cssselect("#labels")
    for id, rest in (("a", ""), ("b", "hash = '00000000'")):
        config += (
            f"[[labelled]]\nproblem='{id}'\narm='panel'\nlabel='{name}'\nanswer='yes'\n{rest}\n"
        )
    site = build(tmp_path, records, config)
    assert [each["by"] for each in labels_of(site, name)] == ["the author", None, None, None]
    assert data_of(site)["stats"]["arms"]["panel"]["labels"][name]["range"] == [0.25, 1]
    shown = text_of(page(site / "index.html"), "#labels")
    assert name in shown and "25.0% to 100.0%" in shown
    assert "gallery.toml:9: The label" in run("check", tmp_path / "in").stderr


@pytest.mark.parametrize(
    ("block", "said"),
    [
        ("name = 'b'\npattern = '(wait'", "regular expression"),
        ("name = 'b'\npattern = 'x*'", "empty"),
        ('name = "b"\npattern = "wait\\b"', "single quotes"),
        ("name = 'b'\npattern = 'x'\nquestion = 'Why?'", "both"),
        ("name = 'waits'", "Two labels"),
        ("name = 'b'\npattern = '(a|aa)+$'", "too slow"),
    ],
)
def test_a_bad_label_stops_the_build_with_its_line(tmp_path, block, said):
    write_jsonl(tmp_path / "in/run.jsonl", [record(completion="a" * 200 + "!")])
    (tmp_path / "in/gallery.toml").write_text(f"{WAITS}[[labels]]\n{block}\n")
    done = run("build", tmp_path / "in", tmp_path / "site")
    assert done.returncode == 1 and said in done.stderr
    assert any(f"gallery.toml:{line}:" in done.stderr for line in (4, 6))
