"""Real result files, with what was read held against the files themselves."""

import json
import shlex
from collections import Counter

from fixtures.gathering import read, refusal
from support import read_jsonl


def load(path):
    return json.loads(path.read_bytes())


def counts(result):
    assert (result.warnings, result.inventory.skipped) == ([], 0)
    return len(result.arms), len(result.problems), len(result.samples)


def test_case_study(corpus):
    result = read(corpus / "case-study")
    items = load(corpus / "case-study" / "transcripts.json")["items"]
    assert counts(result) == (2, 20, 40)
    assert result.column("completion") == [i[arm]["raw"] for i in items for arm in result.arms]
    resampled = [(s.arm, s.max_tokens) for s in result.samples if s.recorded.resampled]
    assert resampled == [("thinking", 16384)] * 3
    assert result.inventory.blurbs.keys() == {item["category"] for item in items}


def test_math500_models_with_the_suggested_command(corpus):
    folder = corpus / "math500-models"
    fields = {}
    for flag in shlex.split(refusal(folder).splitlines()[-1])[4::2]:
        role, _, path = flag.partition("=")
        fields.setdefault(role, []).append(path)
    result = read(folder, **fields)
    assert counts(result) == (6, 52, 312)
    assert set(result.column("correct")) == {None}
    assert all(result.column("problem"))
    for arm in result.arms:
        rows = load(folder / arm / "response.json")
        key = next(key for key in rows[0] if key.endswith(("(question)", "model_answer")))
        samples = [(s.completion, s.expected) for s in result.samples if s.arm == arm]
        assert samples == [(row[key], row["answer"]) for row in rows]


def test_qwen_math_samples(corpus):
    result = read(corpus / "qwen-math-samples")
    rows = read_jsonl(corpus / "qwen-math-samples" / "math_cot_100.jsonl")
    assert counts(result) == (1, 100, 800)
    assert result.column("completion", "correct", "expected") == [
        (text, score, row["answer"])
        for row in rows
        for text, score in zip(row["response"], row["score"], strict=True)
    ]


def test_multi_persona(corpus):
    result = read(corpus / "multi-persona")
    assert counts(result) == (2, 280, 560)
    assert set(result.column("arm", "problem", "completion")) == {
        (path.parent.name, row["input"], row["output"])
        for path in (corpus / "multi-persona").glob("*/*.jsonl")
        for row in read_jsonl(path)
    }


def test_token_counts(corpus):
    result = read(corpus / "token-counts")
    rows = [
        row for path in (corpus / "token-counts").glob("*.json") for row in load(path)["results"]
    ]
    assert counts(result) == (15, len({row["prompt_id"] for row in rows}), 460)
    assert Counter(result.column("arm", "completion", "tokens")) == Counter(
        (row["llm"], *pair)
        for row in rows
        for pair in zip(row["output"], row["tokens_completion"], strict=True)
    )
    assert sum(result.column("cut_off")) == sum(
        row["finish_reason"].count("length") for row in rows
    )
    withheld = {s.arm.partition("-")[0] for s in result.samples if s.recorded.withheld}
    assert withheld == {"o4", "gemini", "claude"}


def test_lm_eval(corpus):
    result = read(corpus / "lm-eval")
    rows = [row for path in (corpus / "lm-eval").glob("samples_*") for row in read_jsonl(path)]
    assert counts(result) == (4, 12, 24)
    assert Counter(result.column("completion", "correct")) == Counter(
        (row["resps"][0][0], row["exact_match"] == 1) for row in rows
    )
    assert result.problems["gsm8k/16"].expected == "230"
    assert "\nK. " in result.problems["mmlu_pro_plus_chemistry/0"].text


def test_society_of_thought(corpus):
    folder = corpus / "society-of-thought"
    result = read(folder, id="name", expected=["oracle.target", "oracle.oracle_verdict"])
    rows = load(folder / "demo_prompt_samples.json")
    assert counts(result) == (1, 20, 20)
    assert result.column("completion", "reasoning") == [(row["raw_output"], None) for row in rows]
    assert result.column("problem") == [row["prompt"][1]["content"] for row in rows]
    assert all(result.column("expected"))
