"""The shapes in which public result sets are saved, on text written here."""

import shlex
from itertools import pairwise

import pytest
from fixtures.gathering import read, refusal, write
from support import write_jsonl

from gallery.model.samples import Input

QUESTIONS = [f"What is {n} plus {n}?" for n in range(3)]
TRACES = [f"We add the two numbers, and check the sum once more. It is {2 * n}." for n in range(3)]
OTHERS = [f"Doubling is the same as adding a number to itself, so {2 * n}." for n in range(3)]
ROWS = [{"id": n, "question": QUESTIONS[n], "response": TRACES[n]} for n in range(3)]
CHAT = "Ann: What is 1 plus 1?\n\nBo: It is 2.\n\nAnn: Agreed."
SAID = [("Ann", "What is 1 plus 1?"), ("Bo", "It is 2."), ("Ann", "Agreed.")]
MESSAGES = [{"role": "user", "name": name, "content": text} for name, text in SAID]


def completions(result):
    return result.column("completion")


def advised(path):
    words = shlex.split(refusal(path).splitlines()[-1])
    fields = {}
    for word in (word for before, word in pairwise(words) if before == "--field"):
        role, _, field = word.partition("=")
        fields.setdefault(role, []).append(field)
    return fields


def exchange(question, *replies):
    answers = [{"role": "assistant", "content": reply} for reply in replies]
    return [{"role": "user", "content": question}, *answers]


@pytest.mark.parametrize("name", ["a.jsonl.bak", "a.jsonl~", "a.jsonl.1", "old.orig", "0.log"])
def test_a_backup_is_named_and_not_read(tmp_path, name):
    write_jsonl(tmp_path / "a.jsonl", ROWS)
    copy = write_jsonl(tmp_path / name, ROWS)
    result = read(tmp_path)
    assert (result.arms, completions(result)) == (["a"], TRACES)
    [warning] = result.warnings
    assert f"{name}: Passed over" in warning
    assert sorted(read(tmp_path, Input(copy, "old")).arms) == ["a", "old"]


def test_a_log_that_holds_the_only_results_is_read(tmp_path):
    write_jsonl(tmp_path / "run.log", ROWS)
    write(tmp_path / "config.json", {"seed": 1})
    result = read(tmp_path)
    assert (completions(result), result.warnings) == (TRACES, [])


@pytest.mark.parametrize(
    ("folders", "arms"),
    [
        (["sums--m0/0a"], ["results"]),
        (["base", "tuned"], ["base", "tuned"]),
        (["sums--m0/0a", "sums--m1/0b"], ["m0", "m1"]),
    ],
)
def test_runs_of_one_environment_keep_plain_ids(tmp_path, folders, arms):
    for n, folder in enumerate(folders):
        row = {"example_id": 7, "prompt": "Q", "completion": "A", "reward": 1.0}
        write_jsonl(tmp_path / folder / "results.jsonl", [row])
        write(tmp_path / folder / "metadata.json", {"env_id": "sums", "model": f"m{n}"})
    result = read(tmp_path)
    assert (result.arms, list(result.problems), result.warnings) == (arms, ["7"], [])


@pytest.mark.parametrize(
    "rows",
    [
        MESSAGES,
        [{f"message_{n + 9}": message for n, message in enumerate(MESSAGES)}],
        [{"rounds": [MESSAGES[:2], MESSAGES[2:]]}],
        [
            {
                "log": [
                    {"round": 1, "responses": MESSAGES[:2]},
                    {"round": 2, "responses": MESSAGES[2:]},
                ]
            }
        ],
    ],
    ids=["a line each", "numbered keys", "lists of rounds", "objects of rounds"],
)
def test_a_chat_is_one_sample_however_it_is_saved(tmp_path, rows):
    assert completions(read(write_jsonl(tmp_path / "a.jsonl", rows))) == [CHAT]


def test_a_messages_own_id_does_not_split_its_chat(tmp_path):
    rows = [{"id": n, **message} for n, message in enumerate(MESSAGES)]
    assert completions(read(write_jsonl(tmp_path / "a.jsonl", rows))) == [CHAT]


@pytest.mark.parametrize("key", ["task_id", "id"])
def test_a_log_holds_a_chat_for_each_id(tmp_path, key):
    rows = [{key: n, "gold": n, **message} for n in range(40) for message in MESSAGES]
    result = read(write_jsonl(tmp_path / "a.jsonl", rows))
    assert completions(result) == [CHAT] * 40
    assert result.problems["39"].expected == "39"


def test_replies_with_their_questions_are_no_log(tmp_path):
    rows = [
        {"question": q, "role": "assistant", "name": q[8], "content": text}
        for q, text in zip(QUESTIONS, TRACES, strict=True)
    ]
    assert completions(read(write_jsonl(tmp_path / "a.jsonl", rows))) == TRACES


def test_each_agents_own_chat_gives_its_turns(tmp_path):
    own = [[*exchange("Q", f"{n}a"), *exchange("The others say…", f"{n}b")] for n in (1, 2)]
    [problem] = read(write(tmp_path / "a.json", {"Q": [own, "5"]})).problems.values()
    assert problem.expected == "5"
    assert (
        problem.samples[0].completion == "Agent 1: 1a\n\nAgent 2: 2a\n\nAgent 1: 1b\n\nAgent 2: 2b"
    )


def test_a_list_of_conversations_is_a_list_of_samples(tmp_path):
    row = {"id": 1, "messages": [exchange("Q", "Hm.", "4"), exchange("Q", "5")], "correct": [0, 1]}
    found = read(write_jsonl(tmp_path / "a.jsonl", [row])).samples
    assert [(s.reasoning, s.completion, s.recorded.correct) for s in found] == [
        ("Hm.", "4", False),
        (None, "5", True),
    ]


def test_a_solution_with_a_verdict_of_its_own_is_a_models(tmp_path):
    row = {"question": "Q", "ground_truth": "2", "official": {"solution": "So 2."}}
    row |= {"small": {"is_correct": False, "solution": "So 3."}}
    [sample] = read(write_jsonl(tmp_path / "a.jsonl", [row])).samples
    assert (sample.arm, sample.completion, sample.expected) == ("small", "So 3.", "2")


def test_a_wrapped_record_keeps_its_answer(tmp_path):
    row = {"row_idx": 0, "row": {"question": "Q", "response": "So 3.", "answer": "2"}}
    assert read(write(tmp_path / "a.json", {"rows": [row]})).samples[0].expected == "2"


def test_sample_objects_within_a_result_give_their_text(tmp_path):
    row = {"instance": {"input": {"text": "Q"}}, "result": {"completions": [{"text": "So 3."}]}}
    assert completions(read(write_jsonl(tmp_path / "a.jsonl", [row]))) == ["So 3."]


def test_steps_are_one_trace_and_a_generations_number_is_none(tmp_path):
    rows = [
        {"problem": q, "generation": 9, "steps": [text, other]}
        for q, text, other in zip(QUESTIONS, TRACES, OTHERS, strict=True)
    ]
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    assert completions(read(path, completion="steps")) == ["\n\n".join(r["steps"]) for r in rows]


@pytest.mark.parametrize(
    "columns",
    [
        {"gpt": TRACES, "claude": OTHERS},
        {"output_1": TRACES, "output_2": OTHERS, "raw": [None] * 3},
        {"words": TRACES},
        {"judge_says": TRACES},
        {"review_output": TRACES},
        {"response_analysis": TRACES},
        {"own_thinking": TRACES},
        {"own_thinking": TRACES, "pred": ["A", "B", "C"]},
        {"gpt_response": TRACES, "attempt_text": OTHERS},
        {"gpt_response": TRACES, "answer": OTHERS},
    ],
    ids="+".join,
)
def test_fields_are_listed_without_a_command_where_no_name_settles_the_reply(tmp_path, columns):
    rows = [{"question": QUESTIONS[n], **{k: v[n] for k, v in columns.items()}} for n in range(3)]
    message = refusal(write_jsonl(tmp_path / "a.jsonl", rows))
    assert all(f"\n    {name} " in message for name in columns)
    assert TRACES[0][:30] in message
    assert "gallery check" not in message


@pytest.mark.parametrize(
    "beside",
    [{"q_no": [1, 1, 2]}, {"asked": QUESTIONS}, {"task_prompt": ["Be exact in all you do."] * 3}],
    ids="+".join,
)
def test_position_is_not_advised_where_a_field_may_tell_the_problem(tmp_path, beside):
    rows = [{"output": TRACES[n], **{k: v[n] for k, v in beside.items()}} for n in range(3)]
    assert "gallery check" not in refusal(write_jsonl(tmp_path / "a.jsonl", rows))


def test_each_shape_of_file_has_its_fields_listed(tmp_path):
    asked = [{"question_id": n, "turns": [QUESTIONS[n]]} for n in range(3)]
    said = [{"question_id": n, "model": "m", "choices": [{"turns": [TRACES[n]]}]} for n in range(3)]
    questions = write_jsonl(tmp_path / "questions.jsonl", asked)
    write_jsonl(tmp_path / "m.jsonl", said)
    assert all(text in refusal(tmp_path) for text in ("--problems", QUESTIONS[0], "choices.turns"))
    result = read(tmp_path, problems=questions, completion="choices.turns", problem="turns")
    assert (completions(result), result.problems["1"].text) == (TRACES, QUESTIONS[1])


def test_an_instruction_taken_for_the_problem_is_noticed(tmp_path):
    rows = [{"prompt": "Be exact.", "query_text": r["question"], "output": "5"} for r in ROWS]
    [warning] = read(write_jsonl(tmp_path / "a.jsonl", rows)).warnings
    assert "--field problem=query_text" in warning


@pytest.mark.parametrize("early", [{}, {"scratch": None}])
def test_a_trace_that_first_appears_late_is_noticed(tmp_path, early):
    rows = [
        {"id": n, "output": "5", **(early if n < 300 else {"scratch": f"{n} {TRACES[0]}"})}
        for n in range(500)
    ]
    [warning] = read(write_jsonl(tmp_path / "a.jsonl", rows)).warnings
    assert "--field completion=scratch" in warning


def test_advice_for_ids_that_restart_names_the_real_field(tmp_path):
    for n in range(2):
        write_jsonl(tmp_path / f"{n}.jsonl", [{"qid": 1, "question": QUESTIONS[n], "output": "5"}])
    assert "--field id=@file+qid" in read(tmp_path).warnings[0]


def test_references_that_are_objects_are_no_answer(tmp_path):
    row = ROWS[1] | {"references": [{"output": {"text": "2"}, "tags": ["correct"]}]}
    assert read(write_jsonl(tmp_path / "a.jsonl", [row])).samples[0].expected is None


def test_an_answer_named_as_the_completion_is_no_rival_key(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "gold": "2", "answer": TRACES[1]}])
    assert read(path, completion=["answer"]).warnings == []


@pytest.mark.parametrize(
    ("name", "trace"),
    [
        ("steps", ["One small step."] * 9),
        ("history", [{**message, "content": TRACES[1]} for message in MESSAGES]),
    ],
)
def test_a_short_answer_beside_steps_or_agents_is_noticed(tmp_path, name, trace):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "prediction": "2", name: trace}])
    [warning] = read(path).warnings
    assert f"--field completion={name}" in warning
    result = read(path, completion=name)
    assert (len(result.samples), result.warnings) == (1, [])
    assert len(result.samples[0].completion) > 50


def test_an_answer_that_differs_from_a_plainer_key_is_noticed(tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [ROWS[1] | {"answer": 3, "correct_solution": 2}])
    assert "--field expected=correct_solution" in refusal(path)


def test_advice_finds_a_prompt_of_messages(tmp_path):
    rows = [
        {"sent": exchange(q), "sampled": text} for q, text in zip(QUESTIONS, TRACES, strict=True)
    ]
    assert advised(write_jsonl(tmp_path / "a.jsonl", rows)) == {
        "completion": ["sampled"],
        "problem": ["sent"],
    }


def test_a_reply_inside_an_unknown_response_is_noticed(tmp_path):
    content = {"role": "model", "parts": [{"text": TRACES[1]}]}
    row = {"id": 1, "response": {"candidates": [{"content": content}]}}
    path = write_jsonl(tmp_path / "a.jsonl", [row])
    [warning] = read(path).warnings
    result = read(path, completion=warning.rpartition("=")[2])
    assert (completions(result), result.warnings) == ([TRACES[1]], [])
    write_jsonl(path, [{"id": 1, "response": {"working": TRACES[1], "result": 2}}])
    assert read(path).warnings == []
