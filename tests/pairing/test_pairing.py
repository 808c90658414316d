import re

import pytest
from fixtures.gathering import read, refusal, write
from hypothesis import given, settings
from hypothesis import strategies as st
from support import data_of, run, write_jsonl

from gallery.cli.check import describe
from gallery.model.samples import Arm, Input, Problem, Recorded, Sample


def record(problem_id="a", completion="5", **fields):
    return {"id": problem_id, "completion": completion, **fields}


def test_a_native_record_fills_every_role(tmp_path):
    roles = {"arm": "panel", "sample": 2, "problem": "2+3?", "expected": "5", "reasoning": "Add."}
    roles |= {"correct": True, "tokens": 812, "finish_reason": "length", "category": "Sums"}
    extras = {"note": "Easy", "category_blurb": "Adding.", "max_tokens": 9, "resampled": "Cut off"}
    result = read(write_jsonl(tmp_path / "x.jsonl", [record(**roles, **extras)]))
    recorded = Recorded(correct=True, tokens=812, cut_off=True, resampled="Cut off")
    sample = Sample("panel", 2, "5", "Add.", (), recorded, "2+3?", "5", max_tokens=9)
    assert result.problems == {"a": Problem("a", "2+3?", "5", "Sums", "Easy", (sample,))}
    assert result.inventory.blurbs == {"Sums": "Adding."}
    assert result.inventory.entries[0].size == 5
    assert result.warnings == []


@settings(max_examples=40)
@given(st.text(st.characters(exclude_categories=["Cs"])))
def test_any_text_survives(tmp_path_factory, text):
    text = f" \0{text}\ud800 \r\n"
    path = tmp_path_factory.getbasetemp() / "any-text.jsonl"
    result = read(write_jsonl(path, [record(f"<{text}>", text, arm=f"<{text}>")]))
    assert result.column("arm", "completion") == [(f"<{text}>", text)]
    assert list(result.problems) == [f"<{text}>"]
    assert "\0" not in describe(result.inventory)


def test_pairing_is_by_id_and_a_lacking_problem_is_missing(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [record(7, "a7"), record(8, "a8"), record(9, "a9")])
    write_jsonl(tmp_path / "b.jsonl", [record(8.0, "b8"), record("7", "b7")])
    result = read(tmp_path)
    assert list(result.problems) == ["7", "8", "9"]
    assert result.column("completion") == ["a7", "b7", "a8", "b8", "a9"]
    assert "Missing from b (1): 9" in describe(result.inventory)


def test_a_record_without_an_id_pairs_by_text(tmp_path):
    rows = [{"problem": text, "completion": "x"} for text in ("Cafe\u0301  1 + 1?", "Other")]
    write_jsonl(tmp_path / "a.jsonl", rows)
    write_jsonl(tmp_path / "b.jsonl", [record("known", problem="Café 1+1?\n")])
    result = read(tmp_path)
    assert list(result.problems) == ["known", "q-f97e9da0e3b8"]
    assert [sample.arm for sample in result.problems["known"].samples] == ["a", "b"]
    assert result.warnings == []


def test_a_text_with_two_ids_is_reported(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [record(1, problem="Q"), record(2, problem="Q")])
    write_jsonl(tmp_path / "b.jsonl", [{"problem": "Q", "completion": "x"}])
    assert "'1' and '2' have the same text" in read(tmp_path).warnings[0]


def test_position_pairs_only_on_request_and_counts_broken_lines(tmp_path):
    write(tmp_path / "a.jsonl", '{"completion": "a0"}\n\n{broken\n{"completion": "a2"}\n')
    write_jsonl(tmp_path / "b.jsonl", [{"completion": f"b{n}"} for n in range(3)])
    assert "--field id=@row" in refusal(tmp_path)
    problems = read(tmp_path, id="@row").problems
    assert [sample.completion for sample in problems["2"].samples] == ["a2", "b2"]


def test_text_is_shared_where_absent_and_kept_where_it_differs(tmp_path):
    rows = [
        record(arm="none"),
        record(arm="first", problem="Q", expected="1 1/2"),
        record(arm="spaced", problem=" Q\n", expected="1 1 / 2"),
        record(arm="other", problem="R", expected="11/2"),
        record(arm="other"),
    ]
    result = read(write_jsonl(tmp_path / "x.jsonl", rows))
    assert result.column("problem", "expected") == [
        ("Q", None),
        *[("Q", "1 1/2")] * 2,
        *[("R", "11/2")] * 2,
    ]
    assert len(result.warnings) == 2
    assert re.search(r"x.jsonl:4: The text of problem 'a' differs .*x.jsonl:2", result.warnings[0])


def test_problems_file_is_joined_by_id_and_not_read_as_samples(tmp_path):
    listed = [{"uid": 1, "question": "Q", "gold": 4, "subject": "S"}, {"uid": 2, "question": "R"}]
    problems = write_jsonl(tmp_path / "problems.jsonl", listed)
    write_jsonl(tmp_path / "a.jsonl", [record("1"), {"problem": "R", "completion": "x"}])
    result = read(tmp_path, problems=problems)
    assert [(p.id, p.text, p.expected, p.category) for p in result.problems.values()] == [
        ("1", "Q", "4", "S"),
        ("2", "R", None, None),
    ]
    assert (result.warnings, result.inventory.passed_over) == ([], ())


def test_a_problems_file_that_does_not_fit_is_reported(tmp_path):
    results = write_jsonl(tmp_path / "a.jsonl", [record()])
    other = write_jsonl(tmp_path / "other.jsonl", [{"id": "z", "problem": "Q"}])
    assert "such as 'z', matches one" in read(results, problems=other).warnings[0]
    assert "No problems" in refusal(results, problems=write(tmp_path / "p.json", [{"x": 1}]))
    assert "no such file" in refusal(results, problems=tmp_path / "absent.json")


def test_repeats_are_further_samples_unless_they_are_numbered(tmp_path):
    rows = [record(completion="x"), record(completion="old", sample=1), record(completion="y")]
    result = read(write_jsonl(tmp_path / "a.jsonl", [*rows, record(completion="new", sample="1")]))
    assert result.column("number", "completion") == [(0, "x"), (1, "new"), (2, "y")]
    [warning] = result.warnings
    assert "a.jsonl:4" in warning
    assert "a.jsonl:2" in warning


def test_a_negative_sample_number_is_replaced(tmp_path):
    result = read(write_jsonl(tmp_path / "a.jsonl", [record(sample=-1)]))
    assert result.column("number") == [0]
    assert "'-1' for sample" in result.warnings[0]


def test_arm_names_in_order_of_priority(tmp_path):
    paths = ["given", "recorded", "own", "x/shared", "y/shared", "p/run/out", "q/run/out"]
    for path in paths:
        arm = {"arm": "from-record"} if path in paths[:2] else {}
        write_jsonl(tmp_path / f"{path}.jsonl", [record(**arm)])
    result = read(Input(tmp_path / "given.jsonl", "named"), tmp_path)
    assert result.arms == ["named", "own", "p/run", "q/run", "from-record", "x", "y"]
    assert len(result.samples) == 7


def answers(path, ids="ab", **fields):
    return write_jsonl(path, [record(id, f"{path.name} {id}", **fields) for id in ids])


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        ({"cold": {}, "hot": {}}, {"m": "m (cold)", "m-hot": "m (hot)"}),
        ({"cot/r": {}, "plain/r": {}}, {"m": "m (cot)", "m-plain": "m (plain)"}),
        ({"p_1": {}, "p_2": {}}, {"m": "m (p_1)", "m-p_2": "m (p_2)"}),
        (
            {"cot_aime": {}, "cot_gsm": {"ids": "cd"}, "raw_aime": {}, "raw_gsm": {"ids": "cd"}},
            {"m": "m (cot)", "m-raw": "m (raw)"},
        ),
        (
            {"seed0": {"max_tokens": 8, "sample": 0}, "seed1": {"max_tokens": 9, "sample": 1}},
            {"m": "m (limit 8)", "m-limit-9": "m (limit 9)"},
        ),
        (
            {"a": {"arm": "m", "temperature": 0}, "b": {"arm": "m", "temperature": 1}},
            {"m": "m (temperature 0)", "m-temperature-1": "m (temperature 1)"},
        ),
        # Shards, seeds, tasks and a run that goes on are one arm, and so is a name that was chosen.
        ({"x": {}, "y": {"ids": "cd"}}, {"m": "m"}),
        ({"x": {"max_tokens": 8}, "y": {"ids": "cd", "max_tokens": 9}}, {"m": "m"}),
        ({"x": {"ids": "abc"}, "y": {"ids": "cde"}}, {"m": "m"}),
        ({"out_seed0": {}, "out_seed1": {"temperature": 1}}, {"m": "m"}),
        ({"seed=1/r": {}, "seed=2/r": {}}, {"m": "m"}),
        ({"x": {"sample": 0}, "y": {"sample": 1}}, {"m": "m"}),
        ({"x": {"arm": "m"}, "y": {"arm": "m"}}, {"m": "m"}),
        ({"x": {"max_tokens": 8}, "y": {"max_tokens": 9, "resampled": "cut"}}, {"m": "m"}),
    ],
)
def test_runs_of_one_model_are_separate_arms_and_its_parts_are_one(tmp_path, files, labels):
    for name, fields in files.items():
        answers(tmp_path / f"{name}.jsonl", model="m", **fields)
    result = read(tmp_path)
    assert ({arm.id: arm.label for arm in result.inventory.arms}, result.warnings) == (labels, [])
    assert read(Input(tmp_path, "one")).arms == ["one"]


@pytest.mark.parametrize(
    ("second", "ids", "runs"),
    [
        ("b", ["ab", "ab"], ["rl/a", "rl/a", "rl/b", "rl/b"]),
        ("batch", ["cd", "ef"], ["rl/a", "rl/a", "rl/batch", "rl/batch"]),
        ("other_task", ["cd", "cd"], ["rl", "rl"]),
        ("a_seed2", ["ab", "ab"], ["rl", "rl"]),
    ],
)
def test_files_of_one_step_are_pooled_only_as_parts_of_one_run(tmp_path, second, ids, runs):
    for step, own in enumerate(ids, 1):
        answers(tmp_path / f"rl/step_{step}/a.jsonl")
        answers(tmp_path / f"rl/step_{step}/{second}.jsonl", own)
    arms = read(tmp_path / "rl").inventory.arms
    assert [arm.run for arm in arms] == runs
    assert [arm.id for arm in arms[:2]] == ["step_1", "step_2"]


def test_a_verdict_follows_its_sample_out_of_a_pooled_arm(tmp_path):
    for name in ("cold", "hot"):
        answers(tmp_path / f"in/{name}.jsonl", "a", model="m")
    pin = '[[verdicts]]\nproblem = "a"\narm = "m"\nsample = 1\nverdict = "correct"\n'
    write(tmp_path / "in/gallery.toml", f"[arms.m]\ntemperature = 0.5\n{pin}")
    run("build", tmp_path / "in", tmp_path / "site", "--strict", check=True)
    data = data_of(tmp_path / "site")
    found = [(one["arm"], one["verdict"]) for one in data["problems"][0]["samples"]]
    assert found == [("m", "ungraded"), ("m-hot", "correct")]
    assert [arm["temperature"] for arm in data["arms"]] == [0.5, None]


def test_ids_that_start_again_do_not_join_different_problems(tmp_path):
    for task, word in (("sums", "plus"), ("times", "times")):
        rows = [
            record(n, model="m", problem=f"{n} {word} 7?", expected=f"{task}{n}") for n in range(3)
        ]
        write_jsonl(tmp_path / f"{task}.jsonl", rows)
    result = read(tmp_path)
    assert (result.arms, len(result.problems), list(result.problems)[:3]) == (["m"], 6, [*"012"])
    assert "paired by text" in result.warnings[0]
    assert len(read(tmp_path, id="id").problems) == 3


def test_a_models_local_path_is_not_shown(tmp_path):
    for name in "ab":
        answers(tmp_path / f"{name}.jsonl", model=f"/home/me/{name}/final")
    shown = [(arm.label, arm.model) for arm in read(tmp_path).inventory.arms]
    assert shown == [("a/final", "final"), ("b/final", "final")]


def test_refusals_in_a_file_of_their_own_count_against_the_model_beside_them(tmp_path):
    answers(tmp_path / "output.jsonl", model="m")
    answers(tmp_path / "errors.jsonl", "c", finish_reason="content_filter")
    assert read(tmp_path).inventory.lost == {"m": {"c": 1}}


def test_arms_that_a_given_name_joins_are_reported(tmp_path):
    wide = write_jsonl(tmp_path / "both.jsonl", [record(arm="a"), record(arm="b")])
    assert "joins 2 arms" in read(Input(wide, "one")).warnings[0]


def test_arms_that_share_nothing_are_reported(tmp_path):
    path = write_jsonl(tmp_path / "x.jsonl", [record(1, arm="a"), record(2, arm="b")])
    assert "nothing is side by side" in read(path).warnings[0]


def test_a_limit_is_the_arms_only_if_its_samples_agree(tmp_path):
    limits = [("a", 10), ("a", 10), ("b", 10), ("b", 20)]
    rows = [record(at, arm=arm, max_tokens=limit) for at, (arm, limit) in enumerate(limits)]
    result = read(write_jsonl(tmp_path / "x.jsonl", rows))
    assert result.inventory.arms == (Arm("a", "a", max_tokens=10), Arm("b", "b"))
    assert result.column("max_tokens") == [None, None, 10, 20]


def test_a_digest_follows_its_own_problem_only(tmp_path):
    def digest(name, *rows):
        path = write_jsonl(tmp_path / name, [{"arm": "x", **row} for row in rows])
        return next(e.digest for e in read(path).inventory.entries if e.id == "a")

    base = digest("one.jsonl", record())
    assert digest("two.jsonl", record("b"), record(), record("c")) == base
    changes = {"completion": "6", "reasoning": "r", "correct": False, "tokens": 3, "note": "n"}
    changes |= {"problem": "p", "expected": "e", "category": "c", "sample": 1, "arm": "y"}
    changed = {digest("one.jsonl", {**record(), role: value}) for role, value in changes.items()}
    assert len(changed - {base}) == len(changes)


def test_like_warnings_are_folded(tmp_path):
    failed = [record(n, None, error="timeout") for n in range(2000)]
    result = read(write_jsonl(tmp_path / "a.jsonl", [*failed, record(completion="")]))
    assert result.inventory.skipped == 2000
    assert result.column("completion") == [""]
    assert len(result.warnings) == 4
    assert "a.jsonl:1: Skipped a record because its request failed (timeout)" in result.warnings[0]
    assert "1,997 more" in result.warnings[3]
    assert "2,000 records, because its request failed" in describe(result.inventory)


def test_no_usable_record_is_an_error(tmp_path):
    assert "No results were found" in refusal(tmp_path)
    assert "no such file" in refusal(tmp_path / "absent")
    path = write_jsonl(tmp_path / "a.jsonl", [record(completion=None, error="timeout")])
    assert re.search(r"no usable record.*\n.*timeout", refusal(path))


def test_check_says_how_each_file_was_read(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"idx": 0, "question": "Q", "response": ["x", "y"]}])
    write(tmp_path / "config.json", {"prompt": "Solve it.", "output": "runs/a"})
    assert describe(read(tmp_path).inventory).replace(str(tmp_path), "runs").replace("\\", "/") == (
        """runs/a.jsonl
  format: JSON Lines, parallel lists
  holds:  1 problem, 2 samples
  arms:   a
  roles:
    id            <- idx
    problem       <- question
    completion    <- response
    no field for: step, sample, expected, reasoning, correct, tokens, finish_reason, category, note

Passed over
  runs/config.json: a run's summary or configuration

Arms
  a: 1 problem, 2 samples

Pairing
  There is one arm, so there is nothing to pair.
  No expected answer (1): 0
    Add --problems FILE, or --field expected=PATH.

1 arm, 1 problem, 2 samples"""
    )


def test_problems_correct_an_answer_and_void_the_verdicts_given_against_it(tmp_path):
    row = {"id": 1, "problem": "Solve: 2 + 3?", "completion": "5"}
    write_jsonl(tmp_path / "old.jsonl", [row | {"expected": "6", "correct": False}])
    write_jsonl(tmp_path / "plain.jsonl", [row | {"correct": False}])
    write_jsonl(tmp_path / "right.jsonl", [row | {"expected": "5.00", "correct": True}])
    key = write_jsonl(tmp_path / "key.jsonl", [{"id": 1, "problem": "2 + 3?", "expected": "5"}])
    result = read(tmp_path, problems=key)
    assert result.column("expected", "correct") == [("5", None), ("5", None), ("5", True)]
    assert "corrects the expected answer of problem '1' from '6' to '5'" in str(result.warnings)


@pytest.mark.parametrize(
    "listed",
    [
        {"problem": "Name a colour.", "expected": "red"},
        {
            "solution": "Start from two and count on by ones, taking care not to skip any of them. "
            * 2
            + "5"
        },
    ],
    ids=["another problem", "a worked solution"],
)
def test_what_does_not_correct_an_answer(tmp_path, listed):
    row = {"id": 1, "problem": "2 + 3?", "completion": "5", "expected": "5", "correct": True}
    key = write_jsonl(tmp_path / "key.jsonl", [{"id": 1, **listed}])
    result = read(write_jsonl(tmp_path / "a.jsonl", [row]), problems=key)
    assert result.column("expected", "correct") == [("5", True)]
