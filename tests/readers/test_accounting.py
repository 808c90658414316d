"""Nothing is dropped in silence, nothing doubtful is a verdict, and printed advice works."""

import json
import pickle
import shlex
import zipfile

import pytest
from fixtures.gathering import read, refusal, write
from support import write_jsonl

from gallery.cli.check import describe
from gallery.model.samples import Input
from gallery.readers import limits
from gallery.readers.files import first_result_file

QUESTIONS = [f"What is {n} plus {n}?" for n in range(3)]
TRACES = [f"We add the two numbers, and check the sum once more. It is {2 * n}." for n in range(3)]
ROWS = [
    {"id": n, "question": QUESTIONS[n], "answer": 2 * n, "response": TRACES[n]} for n in range(3)
]


@pytest.fixture
def lines(tmp_path):
    return lambda records: write_jsonl(tmp_path / "run.jsonl", list(records))


def advised(message):
    fields = {}
    for flag in shlex.split(message.splitlines()[-1])[4::2]:
        role, _, path = flag.partition("=")
        fields.setdefault(role, []).append(path)
    return fields


def test_files_are_told_by_content(tmp_path):
    for name in ("qwen2.5-7b", "run.txt", "node_modules/a.jsonl"):
        write_jsonl(tmp_path / name, ROWS)
    write(tmp_path / "run.py", "def ask(id, prompt, output):\n    return f(a, b, c)\n\nask()\n")
    write(tmp_path / "notes.md", "| id | output |\n|---|---|\n| 1 | x |\n")
    write_jsonl(tmp_path / "gallery.judgements", ROWS)
    result = read(tmp_path)
    assert (result.arms, result.warnings) == (["a", "qwen2.5-7b", "run"], [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.pkl", pickle.dumps(ROWS)),
        ("b.part", json.dumps(ROWS)[:-9]),
        ("b.zip", b"PK\x03\x04 and no more"),
        ("b.json", TRACES),
        ("b.json", {"Q": [[{"role": "assistant", "content": "5"}], "5"]}),
        ("b.out", "".join(json.dumps({"id": 1, "words": text}) + "\n" for text in TRACES)),
        ("b.csv", 'id,response\n1,"a\n2,b\n'),
    ],
    ids=range(7),
)
def test_what_looks_like_results_and_is_not_read_is_named(tmp_path, lines, name, content):
    lines(ROWS)
    write(tmp_path / name, content)
    [warning] = read(tmp_path).warnings
    assert f"{name}: Passed over" in warning


def test_a_zip_is_read_as_its_folder(tmp_path):
    text = "".join(json.dumps(row) + "\n" for row in ROWS)
    with zipfile.ZipFile(tmp_path / "runs.zip", "w") as archive:
        for name in ("a/out.jsonl", "b/out.jsonl"):
            archive.writestr(name, text)
    result = read(tmp_path / "runs.zip")
    assert (result.arms, len(result.samples), result.warnings) == (["a", "b"], 6, [])
    assert result.inventory.files[0].path == str(tmp_path / "runs.zip" / "a" / "out.jsonl")
    write(tmp_path / "runs" / "a" / "out.jsonl", text)
    assert len(read(tmp_path).samples) == 6


def test_a_built_gallery_is_not_entered_but_its_neighbours_are_read(tmp_path, monkeypatch):
    listed = ["raw/a/x-0.txt", "p/a.html", "data.json"]
    write(tmp_path / ".gallery-manifest.json", {"files": dict.fromkeys(listed, "0")})
    for name in (*listed, "raw/mine.jsonl"):
        write_jsonl(tmp_path / name, ROWS)
    monkeypatch.chdir(tmp_path)
    for folder in (tmp_path, type(tmp_path)()):
        asked = []
        assert read(folder, skip=asked.append).arms == ["mine"]
        assert [path.name for path in asked] == ["p", "raw", "mine.jsonl"]


def test_results_are_found_in_a_folder_that_is_no_input(tmp_path):
    write(tmp_path / "package.json", {"name": "site"})
    write_jsonl(tmp_path / "problems.jsonl", [{"id": 1, "problem": "Q"}])
    assert first_result_file(tmp_path, {}, lambda path: False) is None
    path = write_jsonl(tmp_path / "z" / "b.jsonl", ROWS)
    assert first_result_file(tmp_path, {}, lambda path: False) == path
    assert first_result_file(tmp_path, {}, path.__eq__) is None


def test_rows_lost_in_an_unclosed_quote_are_counted(tmp_path):
    rows = "".join(f"{n},c\n" for n in range(3, 50))
    result = read(write(tmp_path / "a.csv", f'id,completion\n1,a\n2,"b\n{rows}'))
    assert (len(result.samples), result.inventory.skipped) == (1, 48)


def test_a_longer_unused_text_is_named_unless_it_is_a_prompt_or_a_reference(lines):
    short = [{**row, "response": "5", "seed": 1} for row in ROWS]
    path = lines({**row, "scratch": text} for row, text in zip(short, TRACES, strict=True))
    result = read(path)
    assert "unused: seed, scratch" in describe(result.inventory)
    assert "--field completion=scratch" in result.warnings[0]
    assert read(path, completion="scratch").warnings == read(path, reasoning=[]).warnings == []
    for key in ("full_prompt", "solution", "judge_notes", "context"):
        rows = ({**row, key: text} for row, text in zip(short, TRACES, strict=True))
        assert read(lines(rows)).warnings == []


def test_a_longer_text_is_named_when_only_one_record_has_it(lines):
    first, *others = ({**row, "response": "5"} for row in ROWS)
    path = lines([first | {"scratch": TRACES[0]}, *others])
    assert "--field completion=scratch" in read(path).warnings[0]


@pytest.mark.parametrize("others", [[], ["rollouts.jsonl"], ["run.json"]])
def test_results_may_be_named_like_a_summary(tmp_path, others):
    for name in ("summary.json", *others):
        write_jsonl(tmp_path / name, ROWS)
    assert len(read(tmp_path).samples) == len(ROWS) * (1 + len(others))


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"verdict": "No", "gold": "No"}, None),
        ({"verdict": "yes", "gold": 7}, None),
        ({"verdict": False, "gold": "false"}, None),
        ({"verdict": False, "gold": 7}, False),
        ({"verdict": "PASS"}, True),
        ({"verdict": "fail", "gold": "pass"}, None),
        ({"verdict": "incorrect", "response": "The proof is incorrect."}, None),
        ({"verdict": "incorrect", "response": "5 is correct.", "gold": 7}, False),
        ({"correct": False, "response": "The claim is false."}, None),
        ({"correct": False, "response": "The claim is false.", "gold": "true"}, False),
        ({"correct": 1, "choices": ["a", "b"]}, None),
        ({"correct": 0, "response": "The answer is 0."}, None),
        ({"correct": 0, "response": "The answer is 0.", "gold": 1}, False),
        ({"correct": True, "choices": ["a", "b"]}, True),
    ],
)
def test_an_answer_is_not_taken_for_a_grade(lines, fields, verdict):
    path = lines([{"question": "Q", "response": "R", **fields}])
    assert read(path).column("correct") == [verdict]
    assert read(path, correct=next(iter(fields))).column("correct") != [None]


def test_an_id_that_restarts_lends_no_answer(tmp_path):
    write_jsonl(tmp_path / "sums.jsonl", ROWS[:1])
    write_jsonl(tmp_path / "words.jsonl", [{"id": 0, "question": "Spell it.", "response": "x"}])
    write_jsonl(tmp_path / "wrapped.jsonl", [{"id": 0, "prompt": f"Q: {QUESTIONS[0]}", "raw": "x"}])
    assert read(tmp_path).column("expected") == ["0", None, "0"]
    assert list(read(tmp_path, id="@file+id").problems) == ["sums_0", "words_0", "wrapped_0"]


def test_advice_names_the_reply_its_reasoning_and_its_prompt(lines):
    path = lines(
        {"task_text": question, "official_solution": trace * 3, "llm_reply": trace}
        | {"hidden_thinking": trace * 2, "judge_output": trace * 4}
        for question, trace in zip(QUESTIONS, TRACES, strict=True)
    )
    result = read(path, **advised(refusal(path)))
    assert result.column("problem", "reasoning", "completion") == [
        (QUESTIONS[n], TRACES[n] * 2, TRACES[n]) for n in range(3)
    ]


@pytest.mark.parametrize("key", ["solution", "rationale", "worked_solution", "source", "prompt_2"])
def test_a_list_of_problems_gets_no_advice(lines, key):
    message = refusal(lines({"problem": QUESTIONS[n], key: TRACES[n]} for n in range(3)))
    assert "no model output" in message
    assert "--field" not in message


@pytest.mark.parametrize(
    "document",
    [
        {"id": "run-1", "model": "m", "prompts": QUESTIONS, "responses": TRACES},
        {"meta": {"model": "m"}, "data": {"items": ROWS}},
        [{**row, "id": "the-task"} for row in ROWS],
    ],
    ids=["columns", "deeper", "one id"],
)
def test_problems_are_not_folded_into_one(tmp_path, document):
    result = read(write(tmp_path / "a.json", document))
    assert [problem.text for problem in result.problems.values()] == QUESTIONS
    assert (result.column("completion"), result.warnings) == (TRACES, [])


@pytest.mark.parametrize("own", [{"id": 7}, {"question": "Q"}, {"id": 7, "answer": "5"}])
def test_one_problem_with_a_prompt_for_each_sample_is_not_split(lines, own):
    record = {**own, "prompts": QUESTIONS, "responses": TRACES}
    result = read(lines([record, record]))
    assert (len(result.problems), len(result.samples)) == (1, 6)


def test_every_list_one_level_down_is_read(tmp_path):
    document = {"a": {"results": ROWS}, "b": {"results": ROWS}}
    assert read(write(tmp_path / "x.json", document)).column("arm") == ["a", "b"] * 3


def test_roles_from_the_header_and_the_path(tmp_path):
    write(tmp_path / "m" / "easy" / "sums.json", {"name": "Sums", "results": ROWS[:1]})
    result = read(tmp_path, arm="@path.-3", category="name", note="@folder+@file")
    problem = result.problems["0"]
    assert (result.arms, problem.category, problem.note) == (["m"], "Sums", "easy_sums")


def test_arms_that_look_alike_get_a_warning(tmp_path):
    rows = [{"id": 1, "arm": arm, "completion": "x"} for arm in ("caf\xe9", "cafe\u0301", "cafe")]
    [warning] = read(write_jsonl(tmp_path / "a.jsonl", rows)).warnings
    assert "differ only in their Unicode form" in warning


def test_doubts_about_arms(tmp_path):
    rows = [{"id": 1, "arm": arm, "sample": 0, "completion": "x"} for arm in ("m", "M")]
    write_jsonl(tmp_path / "a.jsonl", rows)
    write_jsonl(tmp_path / "b.jsonl", rows[:1])
    case, duplicate = read(tmp_path).warnings
    assert "differ only in letter case" in case
    assert "b.jsonl:1: Sample 0 of problem '1' in arm 'm' is also in" in duplicate


def test_a_record_without_a_limit_keeps_its_arms(lines):
    assert read(lines([{**ROWS[0], "max_tokens": 9}, ROWS[1]])).inventory.arms[0].max_tokens == 9


def test_too_many_arms(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARMS", 2)
    for row in ROWS:
        write_jsonl(tmp_path / f"shard-{row['id']}.jsonl", [row])
    assert "shards of one run" in refusal(tmp_path)
    assert "--field arm=" in refusal(tmp_path, arm="id")
    assert read(Input(tmp_path, "run")).arms == ["run"]


def test_an_impossible_count_is_left_out(lines):
    result = read(
        lines([{**ROWS[0], **dict.fromkeys(("tokens", "sample", "max_tokens"), 10**400)}])
    )
    assert result.column("tokens", "number", "max_tokens") == [(None, 0, None)]
    assert len(result.warnings) == 2


def test_running_out_of_memory_is_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr("gallery.readers.json._read_document", lambda *_: bytes(2**62))
    assert "not enough memory" in refusal(write(tmp_path / "a.json", ROWS))
