"""The formats of other tools. `fixtures/make_fixtures.py` wrote the fixtures with their writers."""

import json
import zipfile

import pytest
from fixtures.gathering import FIXTURES, read, refusal, write
from support import write_jsonl

from gallery.cli.check import describe
from gallery.model.samples import Arm

TIME = "2025-01-02T03-04-05.678"


def test_case_study(tmp_path):
    arm = {"raw": "<think>Add.</think>5", "reasoning": "Add.", "answer": "the model's"}
    item = {"id": "a", "category": "Sums", "category_blurb": "Adding.", "problem": "Q"}
    item |= {"tests": "Carrying", "expected": "5", "panel": arm, "thinking": arm}
    metadata = {"panel_backbone": "base", "thinking_backbone": "tuned", "temperature": 1.0}
    metadata |= {"max_tokens": 60, "resamples": [{"ids": ["a"], "reason": "cut", "max_tokens": 99}]}
    items = [{"id": "z", "error": "timeout"}, item, {**item, "id": "b", "category_blurb": None}]
    result = read(write(tmp_path / "transcripts.json", {"items": items, "metadata": metadata}))
    assert result.inventory.arms == (
        Arm("panel", "panel", "base", 1.0, 60),
        Arm("thinking", "thinking", "tuned", 1.0, 60),
    )
    assert result.column("max_tokens", "resampled")[:3] == [(None, None), (99, "cut"), (None, None)]
    assert set(result.column("completion", "reasoning", "expected")) == {(arm["raw"], None, "5")}
    assert (result.problems["a"].note, result.inventory.blurbs) == (
        "Carrying",
        {"Sums": "Adding."},
    )
    assert result.inventory.skipped == 1


def test_rollouts_take_their_folders_name_and_its_summary(tmp_path):
    row = {"year": 2024, "problem_idx": 3, "sample_idx": 1, "gold": "7", "pred": "8"}
    row |= {"correct": False, "completion_tokens": 5, "completion": "8"}
    write_jsonl(tmp_path / "panel" / "rollouts.jsonl", [row])
    summary = {"base_model": "mockllm", "temperature": 0.6, "max_tokens": 4096}
    write(tmp_path / "panel" / "summary.json", summary)
    result = read(tmp_path)
    assert result.inventory.arms == (Arm("panel", "panel", "mockllm", 0.6, 4096),)
    assert list(result.problems) == ["2024_3"]
    assert result.column("number", "problem", "expected", "correct") == [(1, None, "7", False)]
    assert result.warnings == []


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_inspect(name):
    result = read(FIXTURES / name)
    model = "mockllm/model"
    assert result.inventory.arms == (Arm(model, model, model, 0.5, 64),)
    assert list(result.problems) == ["sums/1", "sums/2", "sums/10"]
    assert result.column("number") == [0, 1] * 3
    names = ("completion", "reasoning", "withheld", "correct", "tokens", "cut_off")
    assert result.column(*names)[::2] == [
        ("It is 5", "Two, then three more.", False, True, 21, False),
        ("A", "Checked each.", True, False, 21, False),
        ("one, " * 40, None, False, False, 21, True),
    ]
    assert result.problems["sums/2"].text == "Which is prime?\n\nA. 4\nB. 7"
    assert result.inventory.skipped == 2


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_older_unfinished_inspect_archive(tmp_path):
    log = json.loads((FIXTURES / "inspect.json").read_bytes())
    first = log["samples"][0]
    again = {**first, "scores": {"match": {"value": "P"}}, "attachments": {"k": "Long."}}
    reply = {"role": "assistant", "content": "attachment://k"}
    again["output"] = {"choices": [{"message": reply}]}
    again["messages"] = [*first["messages"], {"role": "user", "content": "Again."}, reply]
    with zipfile.ZipFile(tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_journal/start.json", json.dumps({"version": 2, "eval": log["eval"]}))
        for sample in (first, again):
            archive.writestr("samples/1_epoch_1.json", json.dumps(sample))
    assert read(tmp_path).column("completion", "reasoning", "correct") == [
        ("Long.", "Two, then three more.\n\nIt is 5\n\n[user] Again.", None)
    ]


def test_inspect_samples_that_were_invalidated_or_hit_a_message_limit(tmp_path):
    log = json.loads((FIXTURES / "inspect.json").read_bytes())
    first, second = log["samples"] = log["samples"][:2]
    first["limit"] = {"type": "message", "limit": 2}
    second["invalidation"] = {"author": "Ann", "reason": "The sandbox was down."}
    result = read(write(tmp_path / "a.json", log))
    assert (result.column("completion", "cut_off"), result.inventory.skipped) == (
        [("It is 5", True)],
        1,
    )


@pytest.mark.parametrize("is_body", [True, False])
@pytest.mark.parametrize(
    ("total", "found"), [(3027, (3007, True)), (27, (7, False)), (7, (7, False))]
)
def test_thinking_that_is_only_in_the_total_is_counted(tmp_path, is_body, total, found):
    usage = {"prompt_tokens": 20, "completion_tokens": 7, "total_tokens": total}
    reply = {"choices": [{"message": {"content": "5"}}]} if is_body else {"response": "5"}
    path = write_jsonl(tmp_path / "a.jsonl", [{"question": "Q", "usage": usage, **reply}])
    assert read(path).column("tokens", "withheld") == [found]


def test_opencompass_with_shards_a_dialogue_and_scores(tmp_path):
    def rows(*numbers):
        return {
            str(row): {"origin_prompt": f"{n}+1?", "prediction": f"So {n + 1}", "gold": n + 1}
            for row, n in enumerate(numbers)
        }

    write(tmp_path / "predictions/a/sums.json", rows(1, 2, 3))
    write(tmp_path / "predictions/b/sums_0.json", rows(1, 2))
    last = rows(3)
    said = [("SYSTEM", "Be brief."), ("HUMAN", "3+1?"), ("BOT", "")]
    last["0"]["origin_prompt"] = [{"role": role, "prompt": text} for role, text in said]
    write(tmp_path / "predictions/b/sums_1.json", last)
    details = {"0": {"prompt": "1+1?", "origin_prediction": "So 2", "predictions": "2"}}
    write(tmp_path / "results/a/sums.json", {"accuracy": 100, "details": details})
    result = read(tmp_path)
    assert (list(result.problems), result.warnings) == (["sums/0", "sums/1", "sums/2"], [])
    assert result.column("arm", "problem", "completion", "expected") == [
        (arm, f"{n}+1?", f"So {n + 1}", str(n + 1)) for n in (1, 2, 3) for arm in "ab"
    ]


def test_evalplus_needs_both_sets_of_tests_to_pass(tmp_path):
    outcomes = [("pass", "pass"), ("pass", "fail"), ("timeout", "pass")]
    rows = [
        {"task_id": "T/0", "solution": "pass", "base_status": base, "plus_status": plus}
        for base, plus in outcomes
    ]
    path = write(tmp_path / "m_eval_results.json", {"date": "today", "eval": {"T/0": rows}})
    assert read(path).column("arm", "correct") == [("m", True), ("m", False), ("m", False)]
    assert read(path, correct="base_status").column("correct") == [True, True, False]


def test_inspect_archives_that_cannot_be_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "new.eval", "w") as archive:
        archive.writestr("header.json", '{"eval": {}}')
        archive.writestr("samples/1/chunk-0.json", "{}")
    assert "not a layout" in refusal(tmp_path / "new.eval")
    cut = write(tmp_path / "cut.eval", (FIXTURES / "inspect.eval").read_bytes()[:3000])
    assert "damaged or cut off" in refusal(cut)


def test_openai_batch_with_its_requests(tmp_path):
    body = {"messages": [{"role": "system", "content": "Hi"}, {"role": "user", "content": "2+3?"}]}
    requests = write_jsonl(tmp_path / "requests.jsonl", [{"custom_id": "one", "body": body}])
    result = read(FIXTURES / "openai.jsonl", problems=requests)
    assert (result.arms, list(result.problems)) == (["mockllm"], ["two", "one", "half"])
    assert result.column("completion", "reasoning", "withheld", "tokens", "cut_off") == [
        ("6", None, False, None, False),
        ("", "Let me see", False, None, True),
        ("5", None, True, 90, False),
        ("It is 4.", "Halved it.", True, None, False),
    ]
    assert (result.problems["one"].text, result.inventory.skipped) == ("2+3?", 2)


def test_a_response_body_saved_inside_a_record(tmp_path):
    body = {"id": "chatcmpl-1", "choices": [{"message": {"content": "5"}, "finish_reason": "stop"}]}
    row = {"id": 1, "question": "Q", "truth": 5, "correct": True, "response": body}
    result = read(write_jsonl(tmp_path / "a.jsonl", [row]), expected="truth")
    assert result.column("problem", "completion", "expected", "correct") == [("Q", "5", "5", True)]


def test_anthropic_batch_with_its_requests(tmp_path):
    params = {"messages": [{"role": "user", "content": [{"type": "text", "text": "2+3?"}]}]}
    requests = write_jsonl(tmp_path / "requests.jsonl", [{"custom_id": "one", "params": params}])
    result = read(FIXTURES / "anthropic.jsonl", problems=requests)
    assert result.column("completion", "reasoning", "withheld", "tokens", "cut_off") == [
        ("5", "Added them.", True, 900, False),
        ("It is", None, True, 64, True),
    ]
    assert (result.problems["one"].text, result.inventory.skipped) == ("2+3?", 2)


def harness_row(**changes):
    row = {"doc_id": 4, "doc": {"question": "Prime?", "options": ["4", "7"]}, "target": "B"}
    row |= {"resps": [["B", "A"]], "filter": "strict", "metrics": ["exact_match"], "exact_match": 1}
    return {**row, **changes}


def test_lm_eval_as_its_own_tracker_writes_it():
    result = read(FIXTURES / "lm-eval")
    assert (result.arms, list(result.problems)) == (["example/tiny"], ["sums/0", "sums/1"])
    assert result.column("completion", "expected", "correct") == [
        ("2 + 3 = 5, so she has 5 pens.", "5", False),
        ("<think>Six sevens.</think>\n#### 42", "42", True),
    ]
    assert result.inventory.arms[0].max_tokens == 256
    assert "'exact_match,flexible-extract' (2 of 2 correct)" in result.warnings[0]


@pytest.mark.parametrize("name", ["results", "my_run"])
def test_lm_eval(tmp_path, name):
    rows = [harness_row(), harness_row(filter="flexible", exact_match=0)]
    write_jsonl(tmp_path / f"samples_my_task_{TIME}.jsonl", rows)
    write(tmp_path / f"{name}_{TIME}.json", {"model_name": "mockllm", "results": {}})
    result = read(tmp_path)
    assert result.column("arm", "completion", "correct") == [
        ("mockllm", "B", True),
        ("mockllm", "A", None),
    ]
    assert result.problems["my_task/4"].text == "Prime?\n\nA. 4\nB. 7"
    assert "filter 'strict'" in describe(result.inventory)
    [warning] = result.warnings
    assert "--field correct=exact_match,flexible" in warning


def test_lm_eval_without_results_or_a_known_question(tmp_path):
    prompt = "Q: 1+1?\nA: 2\n\nQ: 2+3?\nA:"
    row = harness_row(doc={"x": 1}, arguments={"gen_args_0": {"arg_0": prompt}})
    for task in ("a", "b"):
        write_jsonl(tmp_path / "mockllm" / f"samples_{task}_{TIME}.jsonl", [row])
    result = read(tmp_path)
    assert (result.arms, result.problems["b/4"].text) == (["mockllm"], prompt)


def test_lm_eval_log_likelihoods_have_no_completions(tmp_path):
    row = harness_row(resps=[[["-1.5", "False"]], [["-0.2", "True"]]])
    assert "log-likelihood" in refusal(write_jsonl(tmp_path / f"samples_a_{TIME}.jsonl", [row]))


def test_verl_groups_by_prompt_and_ignores_rewards(tmp_path):
    for step, questions in ((10, "QRQ"), (20, "RQ")):
        rows = [
            {"input": f"system\nHi\nuser\n{q}\nassistant\n", "output": q, "gts": "5"}
            for q in questions
        ]
        write_jsonl(tmp_path / f"{step}.jsonl", [{**r, "score": 1.0, "step": step} for r in rows])
    result = read(tmp_path)
    assert [arm.label for arm in result.inventory.arms] == [
        f"{tmp_path.name}, step {n}" for n in (10, 20)
    ]
    assert result.column("problem", "completion") == [("Q", "Q")] * 3 + [("R", "R")] * 2
    assert set(result.column("correct", "expected")) == {(None, "5")}


def test_lighteval(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")

    def row(number, texts, tokens):
        doc = {"id": number, "query": "Q", "choices": ["4", "5"], "gold_index": 1, "task_name": "t"}
        response = {"text": texts, "text_post_processed": ["5"], "output_tokens": tokens}
        return {"doc": doc, "model_response": response, "metric": {"extractive_match": 1.0}}

    rows = [row("0", ["<think>Add.</think>5"], [[7, 8, 9]]), row("1", ["4", "5"], [])]
    path = write(tmp_path / "details" / "lab" / "mockllm" / TIME / f"details_t_{TIME}.parquet", "")
    pytest.importorskip("pyarrow.parquet").write_table(pyarrow.Table.from_pylist(rows), path)
    result = read(tmp_path)
    assert (result.arms, list(result.problems)) == (["lab/mockllm"], ["t/0", "t/1"])
    assert result.column("completion", "expected", "correct", "tokens") == [
        ("<think>Add.</think>5", "5", True, 3),
        ("4", "5", None, None),
        ("5", "5", None, None),
    ]
    assert result.warnings == []
