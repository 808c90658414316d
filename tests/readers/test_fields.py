"""Which field fills which role, in records of no particular tool."""

import shlex

import pytest
from fixtures.gathering import read, refusal, write
from support import write_jsonl

from gallery.model.samples import Input


@pytest.fixture
def lines(tmp_path):
    return lambda *records: write_jsonl(tmp_path / "run.jsonl", records)


def talk(*turns):
    return [{"role": role, "content": content} for role, content in turns]


def test_common_names_in_any_case(lines):
    record = {"Unique_ID": "u", "Question": "Q", "GOLD": 3.0, "Response": "R", "sampleIdx": 4}
    record |= {"Is Correct": "TRUE", "usage": {"completion_tokens": 9}, "stop_reason": "MAX_TOKENS"}
    result = read(lines(record))
    names = ("number", "problem", "expected", "completion", "correct", "tokens", "cut_off")
    assert result.column(*names) == [(4, "Q", "3", "R", True, 9, True)]
    assert list(result.problems) == ["u"]


def test_nulls_at_first_and_changing_shapes(lines):
    result = read(
        lines(
            {"id": 1, "response": None, "gold": None, "error": "timeout"},
            {"id": 2, "response": "a", "gold": 0, "error": None},
            {"output": 42, "target": "x", "question_id": 3},
        )
    )
    assert result.column("completion", "expected") == [("a", "0"), ("42", "x")]
    assert result.inventory.skipped == 1


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"correct": 1}, True),
        ({"correct": 0.0}, False),
        ({"correct": "false"}, False),
        ({"score": True}, True),
        ({"correct": 2}, None),
        ({"correct": 0.5}, None),
        ({"correct": float("nan")}, None),
        ({"correct": "B"}, None),
        ({"score": 1}, None),
        ({"reward": 1.0}, None),
        ({"eval_result": 1}, None),
    ],
)
def test_only_clear_values_are_verdicts(lines, fields, verdict):
    assert read(lines({"id": 1, "completion": "x", **fields})).column("correct") == [verdict]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"solution": "s", "gt": "g", "answer": "a"}, "a"),
        ({"expected": "e", "answer": "the model's"}, "e"),
        ({"answer": 1e-07}, "0.0000001"),
        ({"answer": False}, "false"),
        ({"answer": "None"}, "None"),
        ({"answer": ["x"]}, "x"),
        ({"answer": [1, 2]}, "[1, 2]"),
        ({"answer": ["Paris", "Lutetia"]}, "Any of: Paris; Lutetia"),
        ({"answer": "Twice 4 is 8.\n#### 8"}, "8"),
        ({"answer": "It is above C.\n#### C#"}, "C#"),
        ({"answer": "#### Solution\nAdd them."}, "#### Solution\nAdd them."),
        ({"solution": "We halve it. " * 9 + r"So $\boxed{\frac{1}{2}}$."}, r"\frac{1}{2}"),
    ],
)
def test_expected_answers(lines, fields, expected):
    result = read(lines({"id": 1, "completion": "x", **fields}))
    assert (result.column("expected"), result.warnings) == ([expected], [])


def test_rival_fields_are_refused_if_they_differ(lines):
    assert read(lines({"id": 1, "response": "a", "output": "a"})).warnings == []
    path = lines(*[{"id": 1, "response": "a", "output": "b"}] * 5)
    assert "response: a\n" in (error := refusal(path)) and "--field completion=output" in error
    chosen = read(path, completion="output")
    assert (chosen.column("completion")[0], chosen.warnings) == ("b", [])


@pytest.mark.parametrize(
    ("fields", "taken"),
    [
        ({"response": "So it is\n5.", "output": "it is 5"}, "So it is\n5."),
        ({"raw_output": "Five.", "response": "5"}, "Five."),
        ({"completion": "Five.", "output": "5"}, "Five."),
        ({"response": "5", "expected": "5", "gt": "4"}, "5"),
        ({"response": "5", "output": "So it is 5."}, None),
        ({"response": "5", "responses": ["5", "6"]}, None),
        ({"response": "5", "answer": "5", "gt": "4"}, None),
        ({"response": "5", "answer": "5", "label": 4}, None),
        ({"response": "B", "answer": "B", "gt": "C"}, None),
        ({"response": "5", "answer": "5", "gold": "4"}, "5"),
    ],
)
def test_a_choice_of_field_is_made_only_where_something_settles_it(lines, fields, taken):
    path = lines(*[{"id": 1, "response": "x"}] * 40, {"id": 2, **fields})
    if taken:
        assert read(path).column("completion")[-1] == taken
    else:
        assert "run.jsonl:41: The fields" in refusal(path)


def test_a_requests_id_gives_way_to_the_problems(lines):
    result = read(lines(*({"id": n, "problem_id": "p", "output": "x"} for n in range(2))))
    assert (list(result.problems), result.warnings) == (["p"], [])


def test_an_index_that_counts_rows_is_reported(lines):
    path = lines(*({"index": n, "question": "Q", "output": "x"} for n in range(4)))
    assert "--field id=" in read(path).warnings[0]
    assert read(path, id=[]).column("number") == [0, 1, 2, 3]


def test_settings_with_a_roles_name_are_left_alone(lines):
    record = {"id": 1, "completion": "x", "thinking": True, "sample": {"a": 1}, "model": {"b": 2}}
    result = read(lines(record))
    assert (result.column("arm", "reasoning"), result.warnings) == ([("run", None)], [])


def test_reasoning_that_repeats_the_completions_shows_once(lines):
    repeated = {"id": 1, "completion": "<think>Add.</think>5", "reasoning": "Add."}
    apart = {"id": 2, "completion": "It is 5", "reasoning": "5"}
    assert read(lines(repeated, apart)).column("reasoning") == [None, "5"]


def test_billed_reasoning_that_is_not_there_is_withheld(lines):
    base = {"id": 1, "completion": "5", "tokens": 300, "reasoning_tokens": 298}
    records = [base, {**base, "reasoning": "In short."}, {**base, "reasoning": "1 + 2 " * 90}]
    assert read(lines(*records)).column("withheld") == [True, True, False]


def test_field_paths(lines):
    record = {"y": 2024, "n": 3, "a": [{"b": "deep"}], "p.q": "whole", "p": {"q": "parts"}}
    record |= {"answer": "the model's", "v1.5": {"gold": 7}}
    fields = {"id": "y+n", "completion": ["absent", "a.0.b"], "problem": "p.q"}
    result = read(lines(record), **fields, expected="v1.5.gold")
    assert list(result.problems) == ["2024_3"]
    assert result.column("completion", "problem", "expected") == [("deep", "whole", "7")]
    assert read(lines(record), **fields, expected=[]).column("expected") == [None]


def test_a_given_field_is_not_replaced_where_one_record_lacks_it(lines):
    path = lines({"id": 1, "output": "x", "key": "7"}, {"id": 2, "output": "x", "answer": "mine"})
    assert read(path, expected="key").column("expected") == ["7", None]


def test_a_field_that_matches_nothing_is_reported(lines):
    path = lines({"id": 1, "response": "x", "truth": "7"})
    assert "Did you mean 'response'?" in refusal(path, completion="respones")
    assert "Did you mean 'truth'?" in read(path, expected="trth").warnings[0]


def test_a_missing_role_lists_the_fields_and_a_command_that_works(tmp_path):
    folder = tmp_path / "my runs"
    write_jsonl(folder / "a.jsonl", [{"id": 1, "it's reply": "Well, it is five.", "seed": 3}])
    write_jsonl(folder / "b.jsonl", [{"id": 1, "output": "Five."}])
    message = refusal(folder)
    assert "it's reply  Well, it is five." in message
    *command, flag = shlex.split(message.splitlines()[-1])
    assert command == ["gallery", "check", str(folder), "--field"]
    result = read(folder, completion=flag.removeprefix("completion="))
    assert result.column("completion") == ["Well, it is five.", "Five."]


def test_parallel_lists_keep_their_places(lines):
    record = {"idx": 0, "id": ["r1", "r2", "r3"], "response": ["a", None, "c"], "answer": "1"}
    record |= {"score": [True, None, False], "tokens": [5, None, 7]}
    result = read(lines(record))
    rows = result.column("number", "completion", "correct", "tokens")
    assert rows == [(0, "a", True, 5), (2, "c", False, 7)]
    assert (list(result.problems), result.inventory.skipped) == (["0"], 1)


@pytest.mark.parametrize("verdicts", [[True], True, [True, False, True]])
def test_verdicts_that_cannot_be_aligned_are_not_used(lines, verdicts):
    result = read(lines({"id": 1, "responses": ["a", "b"], "correct": verdicts}))
    assert result.column("correct") == [None, None]
    assert "2 completions" in result.warnings[0]


@pytest.mark.parametrize(
    "arms",
    [
        {"base": {"output": "x", "answer": "9"}, "chat": {"output": "y", "id": "request"}},
        {"base": {"text": "x"}, "chat": {"completion": "y"}, "meta": {"output": "dir"}},
        {"base": [{"output": "x"}], "chat": {"output": ["y"]}},
        {"responses": {"base": "x", "chat": "y"}},
        {"arms": {"base": {"text": "x"}, "chat": {"raw": "y"}}},
        {"outputs": [{"model": "base", "text": "x"}, {"model": "chat", "text": "y"}]},
        {"base_response": "x", "chat_response": "y", "chat_answer": "9"},
    ],
)
def test_wide_records(lines, arms):
    result = read(lines({"id": 1, "answer": "5", **arms}))
    assert result.column("arm", "completion", "expected") == [
        ("base", "x", "5"),
        ("chat", "y", "5"),
    ]
    assert list(result.problems) == ["1"]


def test_wide_records_with_given_paths_and_a_failed_arm(lines):
    first = {"id": 1, "ok": False, "a": {"said": "x", "ok": True}, "b": {"said": "y"}}
    second = {"id": 2, "a": {"said": "z"}, "b": {"error": "timeout"}}
    result = read(lines(first, second), completion="said", correct="ok")
    assert result.column("arm", "correct") == [("a", True), ("b", False), ("a", None)]
    assert "timeout" in result.warnings[0]


def test_an_object_with_some_text_is_not_taken_for_the_completion(lines):
    path = lines({"id": 1, "source": {"text": "A passage."}, "said": "It is five, I would say."})
    assert "completion=said" in refusal(path)


def test_a_verdict_outside_the_samples_is_theirs_only_if_there_is_one_each(lines):
    listed = {"id": 1, "outputs": [{"text": "x"}, {"text": "y"}]}
    keyed = {"id": 2, "responses": {"a": "x", "b": "y"}, "correct": {"b": True, "a": False}}
    result = read(lines({**listed, "correct": True}, {**listed, "correct": [True, False]}, keyed))
    assert result.column("correct") == [None, None, True, False, False, True]


def test_a_field_for_each_arm(lines):
    path = lines({"id": 1, "panel": "It is 5 then", "thinking": "It is 6 then"})
    assert "--field arm=@field" in refusal(path)
    result = read(path, completion=["panel", "thinking"], arm="@field")
    rows = [("panel", "It is 5 then", None), ("thinking", "It is 6 then", None)]
    assert (result.column("arm", "completion", "reasoning"), result.warnings) == (rows, [])


@pytest.mark.parametrize("holder", ["doc", "problem"])
def test_the_data_sets_row_in_an_object_of_its_own(lines, holder):
    result = read(lines({holder: {"id": 3, "question": "Q", "answer": "5"}, "response": "x"}))
    assert (list(result.problems), result.column("problem", "expected")) == (["3"], [("Q", "5")])


def test_an_options_index_is_not_taken_for_the_answer(lines):
    base = {"question": "Q", "answer": 1, "output": "B"}
    result = read(lines({**base, "choices": ["x", "y"]}, {**base, "choices": [1, 7]}))
    assert [text[:10] for text in result.column("expected")] == ["The option", "1"]


def test_a_null_completion_is_a_sample_only_if_its_request_finished(lines):
    reasons = ("stop", "length", "error", None)
    result = read(lines(*({"id": 1, "output": None, "finish_reason": r} for r in reasons)))
    assert result.column("completion", "cut_off") == [("", False), ("", True)]


def test_chat_records(lines):
    parts = [{"type": "thinking", "thinking": "Add."}, {"type": "text", "text": "5"}]
    result = read(
        lines(
            {"messages": talk(("system", "Be brief."), ("user", "Q"), ("assistant", parts))},
            {"conversations": [{"from": "human", "value": "R"}, {"from": "gpt", "value": "6"}]},
            {"prompt": talk(("user", "S")), "completion": talk(("assistant", "7"))},
            {"messages": talk(("user", "T")), "response": {"role": "assistant", "content": "8"}},
            {"messages": talk(("user", "U"))},
        )
    )
    rows = [("Q", "5", "Add."), ("R", "6", None), ("S", "7", None), ("T", "8", None)]
    assert result.column("problem", "completion", "reasoning") == rows
    assert result.inventory.skipped == 1


def test_nothing_in_a_longer_conversation_is_lost(lines):
    turns = [("user", "Q"), ("assistant", "4"), ("user", "Sure?"), ("assistant", "Checking.")]
    [sample] = read(lines({"messages": talk(*turns, ("tool", "5"), ("assistant", "5."))})).samples
    assert (sample.problem, len(sample.messages)) == ("Q", 6)
    assert sample.question == "**User:** Q\n\n**Assistant:** 4\n\n**User:** Sure?"
    assert (sample.reasoning, sample.completion) == ("Checking.\n\n[tool] 5", "5.")


def test_the_question_is_found_beside_a_standing_instruction(lines):
    chats = ({"messages": talk(("system", q), ("user", "Go"), ("assistant", "x"))} for q in "QR")
    assert read(lines(*chats)).column("problem", "asked") == [("Go", f"{q}\n\nGo") for q in "QR"]
    plain = ({"prompt": "Solve.", "input": q, "output": "x"} for q in "QR")
    assert read(lines(*plain)).column("problem") == ["Q", "R"]
    alpaca = {"instruction": "Add.", "input": "2, 3", "output": "5"}
    assert read(lines(alpaca)).column("problem") == ["Add.\n\n2, 3"]


@pytest.mark.parametrize(
    "prompt",
    [
        "<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\nQ?<|im_end|>\n"
        "<|im_start|>assistant\n<think>\n",
        "<bos><start_of_turn>user\nQ?<end_of_turn>\n<start_of_turn>model\n",
        "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\nQ?<|eot_id|>",
        "<｜begin▁of▁sentence｜>Be brief.<｜User｜>Q?<｜Assistant｜>",
        "<s>[INST] Q? [/INST]",
        "system\nBe brief.\nuser\nQ?\nassistant\n",
        "system\n\nToday: 1 May\n\nHelp the user\n\nBe brief.user\n\nQ?assistant\n\n",
        "[gMASK]<sop><|system|>\nBe brief.<|user|>\nQ?<|assistant|>",
        "<|begin_of_text|><|header_start|>system<|header_end|>\n\nBe brief.<|eot|>"
        "<|header_start|>user<|header_end|>\n\nQ?<|eot|>",
        "<|im_system|>system<|im_middle|>Be brief.<|im_end|><|im_user|>user<|im_middle|>Q?",
        "<|start_of_role|>user<|end_of_role|>Q?<|end_of_text|>\n",
        '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Q?"}]',
        "[{'role': 'system', 'content': 'Be brief.'}, {'role': 'user', 'content': 'Q?'}]",
    ],
)
def test_chat_templates_are_unwrapped(lines, prompt):
    assert read(lines({"prompt": prompt, "output": "x"})).column("problem") == ["Q?"]


@pytest.mark.parametrize("prompt", ["system\nof two equations", '[{"a": 1}] has how many keys?'])
def test_a_text_that_starts_like_a_chat_is_kept(lines, prompt):
    assert read(lines({"prompt": prompt, "output": "x"})).column("problem") == [prompt]


@pytest.mark.parametrize(
    "body",
    [
        {
            "choices": [
                {"message": {"content": "5", "reasoning": "Hm"}, "finish_reason": "length"}
            ],
            "usage": {"completion_tokens": 7},
        },
        {
            "message": {"role": "assistant", "content": "5", "thinking": "Hm"},
            "done": True,
            "done_reason": "length",
            "eval_count": 7,
        },
        {
            "candidates": [
                {
                    "content": {"parts": [{"text": "Hm", "thought": True}, {"text": "5"}]},
                    "finishReason": "MAX_TOKENS",
                }
            ],
            "usageMetadata": {"candidatesTokenCount": 3, "thoughtsTokenCount": 4},
        },
    ],
)
def test_a_whole_response_in_any_field_gives_its_reply(lines, body):
    result = read(lines({"id": 1, "raw_response": body}))
    assert result.column("completion", "reasoning", "tokens", "cut_off") == [("5", "Hm", 7, True)]


def test_a_clients_error_is_no_reply(lines):
    texts = ["Error code: 429 - {'error': 'slow down'}", "Error code: 429 means too many requests."]
    result = read(lines(*({"id": 1, "response": text} for text in texts)))
    assert (result.column("completion"), result.inventory.skipped) == (texts[1:], 1)


def test_a_checkpoints_vocabulary_is_no_sample(lines, tmp_path):
    write(tmp_path / "checkpoint-1/vocab.json", {"id": 1, "question": 2, "response": 3})
    assert len(read(lines({"id": 1, "response": "x"}).parent).samples) == 1


def test_samples_that_an_index_counts_are_of_one_problem(lines):
    rows = ({"idx": n, "question": f"Q{n // 4}", "gold": n // 4, "output": "x"} for n in range(8))
    assert [len(one.samples) for one in read(lines(*rows)).problems.values()] == [4, 4]
    rows = ({"idx": n, "question": "What is shown?", "gold": n, "output": "x"} for n in range(8))
    assert len(read(lines(*rows)).problems) == 8


def test_options_are_added_unless_the_text_has_them(lines):
    texts = ["Is 4 or 7 prime?", "Prime? (A) 4 (B) 7"]
    result = read(lines(*({"question": text, "choices": [4, 7], "output": "B"} for text in texts)))
    assert result.column("problem") == [f"{texts[0]}\n\nA. 4\nB. 7", texts[1]]


def test_one_object_per_file(tmp_path):
    for number in range(14):
        write(tmp_path / "by-arm" / f"{number}.json", {"id": number, "output": "x"})
    result = read(tmp_path / "by-arm")
    assert (result.arms, len(result.problems)) == (["by-arm"], 14)
    for path in ("p/a", "p/b", "q/a", "q/b"):
        write(tmp_path / "by-problem" / f"{path}.json", {"id": path[0], "output": "x"})
    assert read(tmp_path / "by-problem").column("arm") == ["a", "b", "a", "b"]
    assert list(read(tmp_path / "by-problem" / "p", id="@file").problems) == ["a", "b"]


@pytest.mark.parametrize(
    ("fields", "flag"),
    [
        ({"answer": "5", "gold": "4"}, "expected=answer"),
        ({"answer": "5", "label": 1}, None),
        ({"answer": "1/2", "gt": "0.5"}, None),
        ({"baseline_response": "other"}, "completion=baseline_response"),
        ({"judge_response": "Score 10"}, None),
    ],
)
def test_a_field_that_may_be_the_right_one_is_named(lines, fields, flag):
    warnings = read(lines({"id": 1, "response": "It is 5.", **fields})).warnings
    assert [flag in warning for warning in warnings] == ([True] if flag else [])


def test_judges_and_references_are_no_arms(lines):
    columns = ("a_response", "b_response", "judge_response", "expected_output")
    result = read(lines({"id": 1, **dict.fromkeys(columns, "4")}))
    assert result.column("arm", "expected") == [("a", "4"), ("b", "4")]


def test_reasoning_counts_and_prompts_under_other_names(lines):
    record = {"origin_prompt": [{"role": "HUMAN", "prompt": "Q"}], "model_output": "R"}
    result = read(lines(record | {"model_reasoning": "T", "tokens": {"prompt": 9, "output": 3}}))
    assert result.column("problem", "reasoning", "tokens") == [("Q", "T", 3)]


def test_failures_written_as_completions_are_not_samples(lines):
    result = read(
        lines(
            {"id": 1, "response": "Error: 429", "error": "429"},
            {"id": 2, "response": "", "status": "failed"},
            {"id": 3, "response": "It is 5.", "status": "failed", "error": "a slip"},
        )
    )
    assert (list(result.problems), result.inventory.skipped) == (["3"], 2)


def test_an_index_is_not_taken_for_the_option_that_spells_it(lines):
    record = {"question": "Q", "choices": ["4", "2", "1"], "answer": 1, "response": "(B) 2"}
    assert "counting from 0 or from 1" in read(lines(record)).column("expected")[0]


def test_temperatures_are_pooled_only_under_a_given_name(lines):
    path = lines(*({"id": 1, "model": "m", "temperature": t, "output": "R"} for t in (0, 0.7)))
    assert read(path).arms == ["m", "m-temperature-0.7"]
    assert read(Input(path, "m")).inventory.arms[0].mixed_temperatures == (0, 0.7)
    apart = read(path, arm="model+temperature")
    assert (apart.arms, apart.warnings) == (["m_0", "m_0.7"], [])


def test_a_padded_answer_is_the_same_answer(lines, tmp_path):
    problem = {"year": 2024, "problem_idx": 3}
    listed = write_jsonl(tmp_path / "aime.jsonl", [problem | {"problem": "Q", "answer": 73}])
    assert not read(lines(problem | {"gold": "073", "completion": "R"}), problems=listed).warnings


def test_the_suggested_completion_is_not_the_judge_s(lines):
    path = lines({"id": 1, "qwen_response": "It is 4", "judge_response": "The student is right."})
    assert refusal(path).endswith("completion=qwen_response")
