"""What the cases leave open about each tool: choosing a verdict, and runs that are not whole."""

import json
import shutil
import tomllib

import pytest
from fixtures.gathering import read, write
from support import CASES, read_jsonl, write_jsonl

FILES = CASES / "files"


def load(path):
    return json.loads((FILES / path).read_bytes())


@pytest.mark.parametrize(
    ("run", "choice"),
    [
        ("lm-eval-two-filters/run", "exact_match,flexible-extract"),
        ("lm-eval-two-filters/run", "flexible-extract"),
        ("lm-eval-two-metrics/run", "math_verify"),
        ("inspect-score-dictionary/log.json", "scores.as_dict.value.format"),
    ],
)
def test_another_verdict_can_be_chosen(run, choice):
    default, chosen = read(FILES / run), read(FILES / run, correct=choice)
    assert (set(default.column("correct")), set(chosen.column("correct"))) == ({False}, {True})
    assert choice in default.warnings[0]
    assert chosen.warnings == []


def test_inspect_scores_that_are_no_verdict(tmp_path):
    log = load("inspect-score-dictionary/log.json")
    [sample] = log["samples"]
    sample["scores"] = {"parts": {"value": {"style": "C", "facts": "I"}}}
    result = read(write(tmp_path / "a.json", log))
    assert result.column("correct") == [None]
    assert "--field correct=scores.parts.value.facts" in result.warnings[0]
    both = {"match": {"value": "I"}, "style": {"value": "C"}}
    crashed = {**sample, "id": "b", "scores": {"style": {"value": "C"}}}
    log["samples"] = [crashed, {**sample, "scores": both}]
    assert read(write(tmp_path / "a.json", log)).column("correct") == [None, False]


def test_an_inspect_sample_at_its_limit_keeps_its_text():
    result = read(FILES / "inspect-token-limit" / "log.json")
    assert result.column("completion", "tokens", "cut_off")[1] == ("Let me start by", 500, True)


def test_evalscope_with_a_prediction_missing(tmp_path):
    run = shutil.copytree(FILES / "evalscope-run" / "run", tmp_path / "run")
    path = run / "predictions" / "alder-7b" / "sums_Level 2.jsonl"
    write_jsonl(path, read_jsonl(path)[1:])
    result = read(run)
    assert (len(result.samples), result.warnings) == (6, [])
    assert result.problems["sums_Level 1/0"].text == "What is 6 times 7?"


def test_evalscope_with_a_broken_review(tmp_path):
    run = shutil.copytree(FILES / "evalscope-run" / "run", tmp_path / "run")
    path = run / "reviews" / "alder-7b" / "sums_Level 2.jsonl"
    write(path, path.read_bytes()[:-9])
    [warning] = read(run).warnings
    assert "Level 2.jsonl:2: This prediction has no readable review" in warning


def test_evalscope_corpus(corpus):
    result = read(corpus / "evalscope")
    assert (len(result.arms), len(result.problems), len(result.samples)) == (2, 12, 24)
    assert all(result.column("expected"))
    assert result.warnings == []


@pytest.mark.parametrize(("name", "arms", "tasks"), [("puzzles", 2, 51), ("bbh", 1, 14)])
def test_a_file_for_each_task(corpus, name, arms, tasks):

    config = tomllib.loads((CASES.parent.parent / "examples" / f"{name}.toml").read_text("utf-8"))
    result = read(corpus / name, **config["fields"])
    categories = {problem.category for problem in result.problems.values()}
    assert (len(result.arms), len(categories), result.inventory.skipped) == (arms, tasks, 0)


@pytest.mark.parametrize(
    ("output", "finish", "reasoning", "completion"),
    [
        ("Thinking: Is it 41?\n\n42", "stop", "Is it 41?", "42"),
        ("Thinking: A.\n\nB.\nSignature: Ab+/9=\n\nC.\n\n42", "stop", "A.\n\nB.", "C.\n\n42"),
        ("Redacted Thinking: Ab9=\n\n42", "stop", None, "42"),
        ("Thinking: It may be 4", "length", "It may be 4", ""),
        ("Thinking: A.\n\nB.\n\n42", "stop", None, "Thinking: A.\n\nB.\n\n42"),
        ("Thinking: it is 42.", "stop", None, "Thinking: it is 42."),
    ],
)
def test_promptfoo_reasoning_is_split_off_where_its_end_is_known(
    tmp_path, output, finish, reasoning, completion
):
    row = load("promptfoo-results/results.json")["results"]["results"][0]
    row["response"] = {"output": output, "finishReason": finish}
    result = read(write(tmp_path / "a.json", [row]))
    assert result.column("reasoning", "completion") == [(reasoning, completion)]


def test_promptfoo_with_two_prompts_a_failure_and_no_assertion(tmp_path):
    document = load("promptfoo-results/results.json")
    document["results"]["prompts"].append({"label": "long"})
    first, failed, unchecked, *_ = document["results"]["results"]
    failed.update(failureReason=2, response={"error": "429"})
    unchecked["testCase"].pop("assert")
    document["results"]["results"] = [first, failed, unchecked]
    result = read(write(tmp_path / "a.json", document))
    assert result.arms == ["local:alder-7b, brief"]
    assert result.column("expected", "correct") == [("42", False), (None, None)]
    assert "429" in result.warnings[0]


def test_verifiers_keeps_environments_apart_and_every_step(tmp_path):
    steps = [("assistant", "4"), ("user", "Again."), ("assistant", "5")]
    completion = [{"role": role, "content": text} for role, text in steps]
    for env in ("sums", "words"):
        row = {"id": 0, "prompt": env, "completion": completion, "reward": 1.0}
        write_jsonl(tmp_path / f"{env}--m/0a/results.jsonl", [row])
        write(tmp_path / f"{env}--m/0a/metadata.json", {"env": env, "model": "m"})
    result = read(tmp_path)
    assert (result.arms, list(result.problems)) == (["m"], ["sums/0", "words/0"])
    assert result.column("reasoning", "completion")[0] == ("4\n\n[user] Again.", "5")


def test_lighteval_padding_is_not_counted_but_a_loop_is(tmp_path):
    replies = [("It is 5", [7, 8, 9, 0]), ("5", [9, 0, 0, 0]), ("so!!!!!", [6, 3, 3, 3])]
    rows = [
        {"doc": {"id": n, "query": "Q"}, "model_response": {"text": [text], "output_tokens": [ids]}}
        for n, (text, ids) in enumerate(replies)
    ]
    assert read(write_jsonl(tmp_path / "a.jsonl", rows)).column("tokens") == [3, 1, 4]
