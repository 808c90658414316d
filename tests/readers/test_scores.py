"""Which fields are scores, and what `--score` and `--show` add."""

import json

import pytest
from support import CASES, data_of, run, write_jsonl

ASKED = {"id": "a", "problem": "Write a line of verse."}


def samples_of(tmp_path, records, *flags, warns=None):
    path = write_jsonl(tmp_path / "in" / "run.jsonl", records)
    built = run("build", path, tmp_path / "site", *flags, check=True)
    assert warns in built.stderr if warns else "warning" not in built.stderr.lower()
    return [s for problem in data_of(tmp_path / "site")["problems"] for s in problem["samples"]]


def scores_of(*arguments, **options):
    return [sample.get("scores", {}) for sample in samples_of(*arguments, **options)]


@pytest.mark.parametrize(
    ("fields", "scores"),
    [
        ({"format_reward": -0.2, "reward": 1}, {"reward": 1, "format_reward": -0.2}),
        ({"judgeScore": "7.5", "score": 0}, {"score": 0, "judgeScore": 7.5}),
        ({"scores": {"tone": 3, "why": "Kind.", "ok": True}}, {"tone": 3}),
        ({"rewards": {"tone": {"score": 3, "weight": 2}}}, {"tone": 3}),
        (
            {"judge_scores": {"tone": 3}, "reward": {"score": 1}},
            {"reward": 1, "judge_scores.tone": 3},
        ),
        ({"ref_reward": 1, "max_score": 10, "underscore": 1, "advantage": 1}, {}),
        ({"reward": float("nan"), "score": "good", "a_score": 1e300, "b_score": None}, {}),
        ({"token_rewards": [0.1, 0.2, 0.3]}, {}),
    ],
)
def test_fields_that_are_scores_and_never_verdicts(tmp_path, fields, scores):
    [sample] = samples_of(tmp_path, [{**ASKED, "completion": "Rain.", **fields}])
    assert list(sample.get("scores", {}).items()) == list(scores.items())
    assert sample["verdict"] == "ungraded"


@pytest.mark.parametrize(
    ("fields", "found"),
    [
        ({"completions": ["x", "y"], "rewards": [1, None]}, [{"reward": 1}, {}]),
        ({"completions": ["x", "y"], "scores": [{"a": 1}, {"a": 2}]}, [{"a": 1}, {"a": 2}]),
        ({"completions": ["x", "y"], "reward": 1}, [{}, {}]),
        ({"mean_score": 2, "samples": [{"completion": "x", "score": 1}]}, [{"score": 1}]),
        ({"reward": 2, "a": {"completion": "x"}, "b": {"completion": "y"}}, [{}, {}]),
        (
            {"a_response": "x", "a_score": 1, "b_response": "y", "b_score": 2},
            [{"score": 1}, {"score": 2}],
        ),
    ],
)
def test_a_sample_takes_only_its_own_score(tmp_path, fields, found):
    assert scores_of(tmp_path, [{**ASKED, **fields}]) == found


def test_a_verdict_is_not_also_a_score(tmp_path):
    records = [{**ASKED, "completion": "Rain.", "score": n} for n in (0, 1)]
    assert scores_of(tmp_path, records, "--field", "correct=score") == [{}, {}]
    records.append({**records[0], "score": 7})
    found = scores_of(tmp_path, records, "--field", "correct=score", warns="score")
    assert found == [{"score": 0}, {"score": 1}, {"score": 7}]


def test_flags_name_rename_and_drop_scores(tmp_path):
    fields = {"judge": {"ok": True}, "reward": 2, "score": 3, "tokens": 9}
    flags = ("ok=judge.ok", "total=reward", "score=", "length=tokens")
    given = [word for flag in flags for word in ("--score", flag)]
    [sample] = samples_of(tmp_path, [{**ASKED, "completion": "Rain.", **fields}], *given)
    assert sample["scores"] == {"ok": 1, "total": 2, "length": 9}
    assert (sample["tokens"], sample["tokens_from"]) == (9, "recorded")
    checked = run("check", tmp_path / "in", *given).stdout
    assert "score ok      <- judge.ok" in checked


def test_the_table_names_scores_and_a_flag_wins(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "gallery.toml").write_text('[scores]\ntone = ["no", "a"]\npace = "a"\n')
    records = [
        {**ASKED, "samples": [{"completion": "x"}, {"completion": "y"}], "a": [1, 2], "b": 3}
    ]
    found = scores_of(tmp_path, records, "--score", "pace=b")
    assert found == [{"tone": 1, "pace": 3}, {"tone": 2, "pace": 3}]


def test_mistaken_flags(tmp_path):
    records = [{**ASKED, "completion": "Rain.", "rating": "good"}]
    assert scores_of(tmp_path, records, "--score", "q=rating", warns="is not a number") == [{}]
    scores_of(tmp_path, records, "--show", "Why=ratign", warns="Did you mean 'rating'?")
    for flag, pair in (("--score", "rating"), ("--show", "=rating")):
        refused = run("check", tmp_path / "in", flag, pair)
        assert refused.returncode == 2 and "NAME=PATH" in refused.stderr


def test_trl_has_a_column_for_each_reward_function(tmp_path):
    row = {"step": 1, "prompt": "Add.", "completion": "5", "correctness": 1.0, "brevity": -0.5}
    [sample] = samples_of(tmp_path, [{**row, "skipped": float("nan"), "advantage": 0.3}])
    assert (sample["scores"], sample["verdict"]) == (
        {"correctness": 1, "brevity": -0.5},
        "ungraded",
    )


def test_alpaca_evals_preference_with_a_draw_and_a_failure(tmp_path):
    row = json.loads((CASES / "files/alpaca-eval-annotations/annotations.json").read_bytes())[0]
    records = [{**row, "instruction": str(n), "preference": n} for n in (1.2, 0, -1, None)]
    assert scores_of(tmp_path, records) == [{"preference": 1.2}, {"preference": 1.5}, {}, {}]


def test_lm_eval_metrics_that_are_no_verdict(tmp_path):
    row = {"doc_id": 0, "doc": {"question": "Who?"}, "target": "Ann Lee", "resps": [["Ann"]]}
    row |= {"metrics": ["exact_match", "f1", "bleu"], "exact_match": 0, "f1": 0.67, "bleu": ["1"]}
    assert scores_of(tmp_path, [row]) == [{"f1": 0.67}]


def test_inspects_numbers_apart_from_its_verdict(tmp_path):
    def sample(id, **scores):
        output = {"choices": [{"message": {"role": "assistant", "content": "Rain."}}]}
        scores = {name: {"value": value} for name, value in scores.items()}
        return {
            "id": id,
            "epoch": 1,
            "input": "Go.",
            "target": "",
            "output": output,
            "scores": scores,
        }

    graded = [sample(n, match=n, judge={"tone": 7, "fair": "P"}) for n in (0, 1)]
    assert scores_of(tmp_path, graded) == [{"judge.tone": 7}] * 2
    rated = samples_of(tmp_path, [sample(n, rating=n) for n in (1, 7)])
    assert [(s["scores"], s["verdict"]) for s in rated] == [
        ({"rating": n}, "ungraded") for n in (1, 7)
    ]


def test_an_episodes_reward_is_the_weighted_sum_of_its_parts(tmp_path):
    def episode(idx, tone):
        said = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": "Rain."}]
        rewards = {"form": {"score": 1, "weight": 0.5}, "tone": tone}
        trace = {"nodes": [{"message": message} for message in said], "rewards": rewards}
        return {"task": {"data": {"idx": idx}}, "traces": [trace]}

    found = scores_of(tmp_path, [episode(0, {"score": 3, "weight": 2}), episode(1, None)])
    assert found == [{"reward": 6.5, "form": 1, "tone": 3}, {"form": 1}]


def test_harbors_rewards_are_beside_the_trajectory(tmp_path):
    steps = [{"source": "user", "message": "Go."}, {"source": "agent", "message": "Done."}]
    trial = tmp_path / "job" / "trial"
    write_jsonl(
        trial / "agent" / "trajectory.json", [{"schema_version": "ATIF-v1.8", "steps": steps}]
    )
    write_jsonl(
        trial / "result.json", [{"task_name": "t", "verifier_result": {"rewards": {"reward": 1}}}]
    )
    run("build", tmp_path / "job", tmp_path / "site", check=True)
    [sample] = data_of(tmp_path / "site")["problems"][0]["samples"]
    assert (sample["scores"], sample["verdict"]) == ({"reward": 1}, "ungraded")
