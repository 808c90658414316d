"""In every tool's format, a reply that was blocked or stopped is counted under its arm."""

import pytest
from fixtures.gathering import read
from support import write_jsonl


def openai(reason="stop", error=None):
    choice = {"message": {"content": "5"}, "finish_reason": reason}
    body = {"error": error} if error else {"model": "m", "choices": [choice]}
    return {"response": {"status_code": 400 if error else 200, "body": body}, "error": None}


def responses(status="completed", reason=None):
    output = [{"type": "message", "content": [{"type": "output_text", "text": "5"}]}]
    body = {"object": "response", "model": "m", "status": status, "output": output}
    return {"response": body | {"incomplete_details": reason and {"reason": reason}}}


def anthropic(reason="end_turn", **failure):
    message = {"model": "m", "content": [{"type": "text", "text": "5"}], "stop_reason": reason}
    return {"result": failure or {"type": "succeeded", "message": message}}


def inspect(reason="stop", limit=None):
    choice = {"message": {"role": "assistant", "content": "5"}, "stop_reason": reason}
    sample = {"epoch": 1, "input": "Q", "target": "5", "limit": limit and {"type": limit}}
    return sample | {"output": {"model": "m", "choices": [choice]}}


def evalscope(reason="stop"):
    return {"model": "m", "model_output": inspect(reason)["output"]}


def promptfoo(reason="stop", output="5"):
    row = {"provider": {"id": "m"}, "prompt": {"raw": "Q"}, "success": False}
    return row | {"response": {"output": output, "finishReason": reason}}


def native(**fields):
    return {"arm": "m", "completion": "5", **fields}


def gathered(folder, *rows):
    named = [{"id": n, "custom_id": n, "index": n, **row} for n, row in enumerate(rows)]
    return read(write_jsonl(folder / "a.jsonl", named))


@pytest.mark.parametrize(
    ("tool", "how"),
    [
        (openai, {"reason": "content_filter"}),
        (openai, {"error": {"code": "content_filter", "message": "No."}}),
        (responses, {"status": "incomplete", "reason": "content_filter"}),
        (responses, {"status": "cancelled"}),
        (anthropic, {"reason": "refusal"}),
        (anthropic, {"type": "canceled"}),
        (anthropic, {"type": "errored", "error": {"message": "Blocked by content filtering"}}),
        (inspect, {"reason": "content_filter"}),
        (inspect, {"reason": "content_filter", "limit": "message"}),
        (inspect, {"limit": "operator"}),
        (evalscope, {"reason": "content_filter"}),
        (promptfoo, {"reason": "content_filter"}),
        (promptfoo, {"reason": "content_filter", "output": None}),
        (native, {"completion": None, "error": "400 content_policy_violation"}),
    ],
)
def test_it_is_lost_and_no_sample(tmp_path, tool, how):
    result = gathered(tmp_path, tool(**how), tool())
    assert result.column("arm") == ["m"] and result.inventory.skipped == 0
    assert {arm: sum(own.values()) for arm, own in result.inventory.lost.items()} == {"m": 1}


def test_another_failure_is_only_skipped(tmp_path):
    result = gathered(tmp_path, openai(error={"code": "server_error"}), openai())
    assert (result.inventory.skipped, result.inventory.lost) == (1, {})


def test_a_completed_response_is_finished_whatever_its_count(tmp_path):
    assert gathered(tmp_path, responses()).column("finished") == [True]
