"""A numeric field is a verdict only if every value in the whole input is 0 or 1."""

import json

import pytest
from fixtures.gathering import read, write
from support import CASES, data_of, record, run, write_jsonl

ONES = [1] * 300


def rows(field, grades, arm="m"):
    """Every answer is wrong, so a 1 that is taken for a verdict shows."""
    return [record(f"p{n}", arm, answer=4, **{field: grade}) for n, grade in enumerate(grades)]


def inspect_log(path, *scorers, model="m"):
    log = json.loads((CASES / "files/inspect-score-dictionary/log.json").read_bytes())
    log["eval"]["model"] = model
    log["samples"] = [
        log["samples"][0]
        | {"id": n, "scores": {f"s{i}": {"value": value} for i, value in enumerate(values)}}
        for n, values in enumerate(zip(*scorers, strict=True))
    ]
    return write(path, log)


@pytest.mark.parametrize("late", [7, 0.5, -1, "2"])
@pytest.mark.parametrize("field", ["correct", "is_correct", "acc", "rating"])
def test_one_late_value_makes_a_scale(tmp_path, field, late):
    given = {"correct": field} if field == "rating" else {}
    result = read(write_jsonl(tmp_path / "a.jsonl", rows(field, [*ONES, 0, late])), **given)
    assert set(result.column("correct")) == {None} and not any(result.column("scores"))
    [warning] = result.warnings
    assert "a.jsonl:302" in warning and f"--score {field}={field}" in warning


@pytest.mark.parametrize("arm", ["m", "other"])
@pytest.mark.parametrize("name", ["a", "z"])
@pytest.mark.parametrize("field", ["correct", "acc"])
def test_another_file_makes_a_scale(tmp_path, field, name, arm):
    write_jsonl(tmp_path / "k.jsonl", rows(field, [1, 1]))
    write_jsonl(tmp_path / f"{name}.jsonl", rows(field, [7, 7, 9], arm)[2:])
    result = read(tmp_path)
    assert result.column("correct") == [None] * 3
    assert any(f"{name}.jsonl:1: The field '{field}' holds 9" in w for w in result.warnings)


def test_zeros_and_ones_and_words_are_still_verdicts(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", rows("correct", [1, 0.0, "1", None], "a"))
    write_jsonl(tmp_path / "c.jsonl", [r | {"passed": 4} for r in rows("acc", [0, 1], "c")])
    found = read(tmp_path).column("arm", "correct")
    assert [verdict for arm, verdict in found if arm == "a"] == [True, False, True, None]
    assert [verdict for arm, verdict in found if arm == "c"] == [False, True]
    mixed = write_jsonl(tmp_path / "b.jsonl", rows("correct", [True, 1, 3, "no"]))
    assert read(mixed).column("correct") == [True, None, None, False]


def test_a_scale_with_a_scores_name_is_a_score(tmp_path):
    lists = {"id": "x", "completions": ["a", "b"], "judge_score": [1, 8]}
    path = write_jsonl(tmp_path / "a.jsonl", [*rows("judge_score", ONES), lists])
    result = read(path, correct="judge_score")
    assert set(result.column("correct")) == {None}
    assert result.column("scores") == [{"judge_score": n} for n in [*ONES, 1, 8]]
    assert "shown as a score" in result.warnings[0]


@pytest.mark.parametrize("given", [{}, {"correct": "scores.s0.value"}])
def test_an_inspect_scale_is_a_score(tmp_path, given):
    inspect_log(tmp_path / "weak.json", [1, 1], model="weak")
    assert read(tmp_path, **given).column("correct") == [True, True]
    inspect_log(tmp_path / "strong.json", [*ONES, 10], model="strong")
    result = read(tmp_path, **given)
    assert set(result.column("correct")) == {None}
    assert sorted(scores["s0"] for scores in result.column("scores")) == [*ONES, 1, 1, 10]
    assert len(result.warnings) == len(given)


def test_an_inspect_scale_is_neither_tallied_nor_offered(tmp_path):
    result = read(inspect_log(tmp_path / "a.json", ["I", "I"], [1, 6]))
    assert (result.column("correct"), result.warnings) == ([False, False], [])
    result = read(inspect_log(tmp_path / "a.json", [1, 6], ["C", "C"]))
    assert result.column("correct") == [None, None]
    assert "correct=scores.s1.value" in result.warnings[0] and "s0" not in result.warnings[0]


def test_a_rebuild_takes_back_the_verdicts_of_unchanged_problems(tmp_path):
    for grades, verdict in (([1, 1], "correct"), ([1, 1, 6], "incorrect")):
        path = write_jsonl(tmp_path / "a.jsonl", rows("correct", grades))
        run("build", path, tmp_path / "site", check=True)
        assert data_of(tmp_path / "site")["problems"][0]["samples"][0]["verdict"] == verdict


def test_advice_about_a_scale_leads_somewhere(tmp_path):
    for last, is_offered in ((0, True), (8, False)):
        path = write_jsonl(tmp_path / "a.jsonl", rows("score", [*ONES, last]))
        assert ("--field correct=score" in run("check", path).stdout) == is_offered
    write_jsonl(path, rows("correct", [1, 8]))
    run("build", path, tmp_path / "site", "--score", "correct=correct", "--strict", check=True)
