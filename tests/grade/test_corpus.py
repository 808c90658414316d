"""The figures in docs/verdicts.md."""

import json
from collections import Counter

from support import CASES, read_jsonl

from gallery.grade import Grader
from gallery.model import Sample
from gallery.parse import parse


def outcome(text, expected, problem=None):
    sample = Sample("arm", 0, text, problem=problem, expected=expected)
    return Grader("builtin", regrade=True).grade(sample, parse(text, problem=problem), None).outcome


def load(path):
    return json.loads(path.read_text("utf-8"))


def test_the_case_studys_author_is_never_contradicted(corpus):
    author = load(CASES / "case-study.json")["author_verdicts"]
    for item in load(corpus / "case-study/transcripts.json")["items"]:
        for arm, verdict in author[item["id"]].items():
            allowed = {verdict} if item["id"] in "abcdeklmq" else {verdict, "ungraded"}
            assert outcome(item[arm]["raw"], item["expected"], item["problem"]) in allowed


def test_qwen_math_samples(corpus):
    counts, disputed = Counter(), []
    for record in read_jsonl(corpus / "qwen-math-samples/math_cot_100.jsonl"):
        for number, text in enumerate(record["response"]):
            result = outcome(text, record["answer"], record["question"])
            counts[result] += 1
            if result == ("incorrect" if record["score"][number] else "correct"):
                disputed.append((record["idx"], number))
    # Each gives the expected answer, 4:30 p.m. or 10,000, and was recorded as wrong.
    assert disputed == [*((3, number) for number in range(8)), (72, 7)]
    assert counts["correct"] + counts["incorrect"] >= 798


def test_math500_judge_is_never_contradicted(corpus):
    questions = [record["question"] for record in load(corpus / "math500-models/o1/response.json")]
    counts = Counter()
    for path in (corpus / "math500-models").glob("*/response.json"):
        for record, question in zip(load(path), questions, strict=True):
            [field] = [key for key in record if key.endswith(("(question)", "model_answer"))]
            counts[outcome(record[field], record["answer"], question), record["eval_result"]] += 1
    assert counts["correct", 2] == counts["incorrect", 1] == 0
    assert counts["correct", 1] + counts["incorrect", 2] >= 302


def test_german_and_chinese_final_answers(corpus):
    counts = Counter(
        outcome(record["output"], record["target"], record["input"])
        for path in (corpus / "multi-persona").glob("*/*.jsonl")
        for record in read_jsonl(path)
    )
    assert counts == {"correct": 491, "incorrect": 68, "ungraded": 1}


def test_society_of_thought_agrees_with_its_own_scorer(corpus):
    for record in load(corpus / "society-of-thought/demo_prompt_samples.json"):
        expected = record["oracle"].get("target") or record["oracle"]["oracle_verdict"]
        result = outcome(record["raw_output"], str(expected), record["prompt"][1]["content"])
        assert result == ("correct" if record["metrics"]["task_score"] == 1 else "incorrect")
