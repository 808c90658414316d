"""Steps of a training run: where they come from, and the arms and runs that they make."""

import os
import pickle
import zipfile
from itertools import product
from pathlib import Path

import pytest
from fixtures.gathering import read, refusal, write
from support import build, data_of, run, write_jsonl

from gallery.model.samples import Arm, Input
from gallery.readers import limits


def row(**fields):
    return {"id": "a", "problem": "What is 2 + 3?", "completion": "5", **fields}


def files(folder, *names, **fields):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_jsonl(folder / f"{name}.jsonl", [row(**fields)])
    return folder


def steps(result):
    return [(arm.id, arm.run, arm.step) for arm in result.inventory.arms]


@pytest.mark.parametrize(
    "key", ["step", "global_step", "iteration", "checkpoint", "model_revision"]
)
def test_a_record_gives_its_step(tmp_path, key):
    spelt = [100, "20", 3.0, "step-1000", "step4000-tokens17B", "out/checkpoint-5k"]
    result = read(write_jsonl(tmp_path / "rl.jsonl", [row(**{key: step}) for step in spelt]))
    assert steps(result) == [(f"rl-step-{n}", "rl", n) for n in (3, 20, 100, 1000, 4000, 5000)]
    first = result.inventory.arms[0]
    assert (first.label, first.pooled_as) == ("rl, step 3", "rl") and not result.warnings
    assert set(result.column("number")) == {0}


@pytest.mark.parametrize(
    "records",
    [
        [row(step=0.5), row(step=True), row(step=-1)],
        [row(model_revision="main"), row(model_revision="v2")],
        [row(checkpoint="alder-7b"), row(checkpoint="step-3.5-flash")],
        [row(step=1, action="look"), row(step=2, action="go")],
        [{"id": "a", "steps": [{"step": n, "response": "go"} for n in (1, 2)]}],
        [row(step=1, episode_id="x"), row(step=2, episode_id="x")],
    ],
)
def test_no_other_value_is_a_step(tmp_path, records):
    (arm,) = read(write_jsonl(tmp_path / "a.jsonl", records)).inventory.arms
    assert arm.run is arm.step is None


def test_no_other_number_in_a_name_is_a_step(tmp_path):
    names = ["7", "seed-1", "shard_2", "alder-7b", "checkpoint-7b", "multistep-3", "max_steps_5"]
    assert set(steps(read(files(tmp_path / "step-9", *names)))) == {(n, None, None) for n in names}


@pytest.mark.parametrize(
    ("pattern", "id", "run"),
    [
        ("step_{}", "step_{}", "out"),
        ("sft-ckpt{}", "sft-ckpt{}", "sft"),
        ("checkpoint-{}/results", "checkpoint-{}", "out"),
        ("global_step_{}/eval/a", "global_step_{}/eval", "out"),
        ("from-ckpt-7/iteration_{0}_loss0.{0}", "iteration_{0}_loss0.{0}", "from-ckpt-7"),
    ],
)
def test_a_name_gives_the_step_and_stays_the_id(tmp_path, pattern, id, run):
    result = read(files(tmp_path / "out", *map(pattern.format, (100, 20, 0))))
    assert steps(result) == [(id.format(n), run, n) for n in (0, 20, 100)]
    assert not any(arm.pooled_as for arm in result.inventory.arms)


@pytest.mark.parametrize(
    ("patterns", "fields", "runs"),
    [
        (["a/step_{}", "b/step_{}"], {}, ["a", "b"]),
        (["a/step_{}", "b/step_{}"], {"model": "m"}, ["m/a", "m/b"]),
        (["step_{}_seed1", "step_{}_seed2"], {}, ["seed1", "seed2"]),
        (["step_{}/a/out", "step_{}/b/out"], {}, ["a", "b"]),
        (["step_{}/shard0", "step_{}/shard1"], {}, ["out"]),
        (["step_{}_shard0", "step_{}_shard1"], {"model": "m"}, ["m"]),
        (["step_{}/eval", "step_{}/train"], {}, ["eval", "train"]),
        (["step_{}/eval", "step_{}/train"], {"model": "m"}, ["m/eval", "m/train"]),
    ],
)
def test_runs_are_kept_apart_and_shards_together(tmp_path, patterns, fields, runs):
    names = [pattern.format(n) for pattern in patterns for n in (5, 10)]
    result = read(files(tmp_path / "out", *names, **fields))
    assert [found[1:] for found in steps(result)] == [(run, n) for run in runs for n in (5, 10)]
    assert len(result.samples) == 4 == len(set(result.column("arm", "number")))


def test_a_model_named_after_its_checkpoint_is_one_run(tmp_path):
    records = [row(model=f"tuned/checkpoint-{n}", step=n) for n in range(limits.ARMS + 1)]
    found = steps(read(write_jsonl(tmp_path / "a.jsonl", records)))
    assert found == [(record["model"], "tuned", record["step"]) for record in records]


def test_checkpoints_of_two_series_are_two_runs(tmp_path):
    names = [f"/home/me/{series}/checkpoint-{n}" for series in "ab" for n in (1, 2)]
    result = read(write_jsonl(tmp_path / "rl.jsonl", [row(checkpoint=name) for name in names]))
    assert [run for _, run, _ in steps(result)] == ["rl/a", "rl/a", "rl/b", "rl/b"]


def test_a_document_may_state_the_step_of_its_samples(tmp_path):
    for name, step in (("late", 9), ("soon", 1)):
        write(
            tmp_path / f"{name}.json", {"step": step, "samples": [row(model="m"), row(model="m")]}
        )
    assert steps(read(tmp_path)) == [("m-step-1", "m", 1), ("m-step-9", "m", 9)]


def test_training_and_held_out_are_never_mixed(tmp_path):
    records = [row(step=n, split=split) for n in (1, 2) for split in ("train", "validation")]
    result = read(write_jsonl(tmp_path / "log.jsonl", records))
    assert [run for _, run, _ in steps(result)] == ["log/train"] * 2 + ["log/eval"] * 2
    folder = files(tmp_path / "run", "batches/step_1", "batches/step_2", "val/step_1", "val/step_2")
    assert [run for _, run, _ in steps(read(Input(folder, "x")))] == ["x"] * 2 + ["x/eval"] * 2


def test_lone_steps_are_ordinary_arms(tmp_path):
    files(tmp_path, "step_0", "step_5")
    named = read(Input(tmp_path / "step_0.jsonl", "base"), Input(tmp_path / "step_5.jsonl", "rl"))
    assert named.inventory.arms == (Arm("base", "base"), Arm("rl", "rl"))
    sites = [build(tmp_path / name, [row(**own)]) for name, own in (("a", {}), ("b", {"step": 5}))]
    assert (sites[0] / "index.html").read_bytes() == (sites[1] / "index.html").read_bytes()


def test_a_new_id_never_takes_another_arms(tmp_path):
    records = [row(arm="a", step=1), row(arm="a", step=2), row(arm="a-step-1"), row(arm="a")]
    result = read(write_jsonl(tmp_path / "x.jsonl", records))
    assert result.arms == ["a-step-1-2", "a-step-2", "a-step-1", "a"]


def test_steps_can_be_turned_off_or_named(tmp_path):
    path = write_jsonl(tmp_path / "step_1.jsonl", [row(step=n, epoch=n + 5) for n in (1, 2)])
    assert steps(read(path, step=[])) == [("step_1", None, None)]
    assert [step for *_, step in steps(read(path, step="epoch"))] == [6, 7]


def test_the_limit_counts_runs_and_steps_have_their_own(tmp_path, monkeypatch):
    for n in range(2001):
        write_jsonl(tmp_path / f"step_{n}.jsonl", [row(id=n)])
    result = read(tmp_path)
    assert [step for *_, step in steps(result)] == list(range(2001)) and not result.warnings
    monkeypatch.setattr(limits, "STEPS", 2)
    assert "--field step=" in refusal(*(tmp_path / f"step_{n}.jsonl" for n in range(3)))


def test_a_table_for_a_run_holds_for_its_steps(tmp_path):
    records = [row(arm="other"), *(row(arm="rl", step=n) for n in (10, 2, 5))]
    config = '[arms.rl-step-10]\nlabel = "Final"\n[arms.rl]\nlabel = "Tuned"\nmax_tokens = 9'
    arms = data_of(build(tmp_path, records, config))["arms"]
    assert [(arm["label"], arm["max_tokens"]) for arm in arms] == [
        ("Tuned, step 2", 9),
        ("Tuned, step 5", 9),
        ("Final", 9),
        ("other", None),
    ]


def test_init_writes_one_table_for_a_run(tmp_path):
    folder = files(tmp_path / "rl", "step_1", "step_2")
    run("init", folder, check=True)
    config = (folder / "gallery.toml").read_text("utf-8")
    assert config.count("[arms.") == 1 and '[arms.rl]\nlabel = "rl"' in config


@pytest.mark.parametrize(
    ("pin", "lands_on"),
    [
        ("sample = 3", ("rl-step-9", 1)),
        ('sample = 2\nhash = "ef2d127d"', ("rl-step-9", 0)),
        ('sample = 0\nhash = "4b227777"', ("rl-step-9", 1)),
        ('hash = "ef2d127d"', ("rl-step-1", 0)),
        ('sample = 2\nhash = "00000000"', None),
        ("sample = 4", None),
    ],
)
def test_a_verdict_on_a_pooled_arm_finds_its_step(tmp_path, pin, lands_on):
    drawn = [(1, "5"), (1, "5"), (9, "5"), (9, "4")]
    records = [row(arm="rl", step=step, completion=text) for step, text in drawn]
    config = f'[[verdicts]]\nproblem = "a"\narm = "rl"\nverdict = "incorrect"\n{pin}'
    samples = data_of(build(tmp_path, records, config))["problems"][0]["samples"]
    found = [(s["arm"], s["sample"]) for s in samples if s["graded_by"] == "override"]
    assert found == ([lands_on] if lands_on else [])


def test_trl_keeps_rewards_out_of_verdicts_and_reads_added_columns(tmp_path):
    logged = {"step": 1, "prompt": "user\nQ\nassistant\n", "completion": "5", "advantage": 0.0}
    path = write_jsonl(tmp_path / "c.jsonl", [logged | {"correctness": 1.0, "answer": "5"}])
    assert read(path).column("problem", "expected", "correct") == [("Q", "5", None)]


def test_nemo_rl(tmp_path):
    system, asked = "<|im_start|>system\nHi<|im_end|>\n", "<|im_start|>user\nQ<|im_end|>\n"
    logs = [["Hi", "Q", "4", "wrong"], [system, asked, "ls", "a.txt", "5", "right"]]
    masks = [[0, 1, 1, 0], [0, 1, 0, 1, 0]]
    chat = zip(("user", "assistant", "environment"), [asked, "4", "wrong"], strict=True)
    for step in (1, 2):
        rows = [
            {"content": [log], "token_loss_mask": [mask]}
            for log, mask in zip(logs, masks, strict=True)
        ]
        held_out = [{"content": [[{"role": role, "content": text} for role, text in chat]]}]
        for name, own in {"train": rows, "val": held_out if step == 1 else []}.items():
            own = [{**row, "rewards": [0.5], "idx": idx} for idx, row in enumerate(own)]
            if own:
                write_jsonl(tmp_path / f"{name}_data_step{step}.jsonl", own)
    result = read(tmp_path)
    assert [s[1:] for s in steps(result)] == [("train_data", 1), ("train_data", 2), ("val_data", 1)]
    assert len(result.problems) == 1 and set(result.column("problem")) == {"Q"}
    assert result.column("tokens") == [2, 2, 2, 2, None] and not result.warnings
    assert all(scores == {"reward": 0.5} for scores in result.column("scores"))
    one_turn, episode, *_, validated = result.samples
    assert one_turn.completion == validated.completion == "4"
    written = f"{episode.reasoning}{episode.completion}"
    assert "ls" in written and "a.txt" in written and written.endswith("5")


def test_prime_rl(tmp_path):
    for step, split, kept in product((2, 10), ("eval", "train"), ("all", "effective")):
        said = [{"role": "user", "content": split}, {"role": "assistant", "content": "5"}]
        trace = {"nodes": [{"message": m} for m in said], "calls": [{"node": 1, "model": "m"}]}
        episode = {"task": {"data": {"idx": 0}}, "traces": [trace]}
        episode["run"] = {"work": {"type": split, "step": step}}
        write_jsonl(tmp_path / f"step_{step}" / split / kept / "traces.jsonl", [episode])
    result = read(tmp_path)
    assert [s[1:] for s in steps(result)] == list(product(("m/eval", "m/train"), (2, 10)))
    assert list(result.problems) == ["0", "train/0"]
    assert len(result.samples) == 4 and not result.warnings
    assert len(read(tmp_path / "step_2" / "train" / "effective").samples) == 1


def test_tinker_cookbook(tmp_path):
    def node(tag, *children):
        return {"tag": tag, "attrs": {}, "children": list(children)}

    def section(title, *children):
        return node("section", node("h2", title), node("div", *children))

    def chat(*texts, roles=("user", "assistant", "user")):
        messages = [{"role": r, "content": text} for r, text in zip(roles, texts, strict=False)]
        return node("div") | {"data": {"type": "conversation", "messages": messages}}

    cells = {"reference_answer": "3 &lt; 4", "correct": "True", "reward": "0.900"}
    table = node("table", *(node("tr", node("td", k), node("td", v)) for k, v in cells.items()))
    prompt = section("Prompt", chat("An example", "Its answer", "Order 4 and 3."))
    reply = section("Policy Response", chat("3 < 4", roles=["assistant"]))
    root = node("body", section("Group Rollout", prompt, reply, section("Reward", table)))
    for name in ("iteration_000000/eval_a", "iteration_000000/train", "iteration_000010/train"):
        write(tmp_path / f"{name}_logtree.json", {"title": "", "started_at": "", "root": root})
    result = read(tmp_path)
    assert [s[1:] for s in steps(result)] == [("eval_a", 0), ("train", 0), ("train", 10)]
    assert result.column("problem", "completion", "expected", "correct", "scores") == 3 * [
        ("Order 4 and 3.", "3 < 4", "3 < 4", True, {"reward": 0.9})
    ]


def test_a_pickle_is_never_loaded_and_the_error_says_how_to_export_it(tmp_path):
    dump = pickle.dumps({"rollout_id": 0, "samples": [{"response": "5"}]})
    with zipfile.ZipFile(tmp_path / "0.pt", "w") as archive:
        archive.writestr("0/data.pkl", dump)
        archive.writestr("0/version", "3")
    for given in (tmp_path, tmp_path / "0.pt", write(tmp_path / "1.pkl", dump)):
        assert "never loaded" in (error := refusal(given)) and "torch.load" in error
    write(tmp_path / "run" / "training_args.bin", pickle.dumps({"rate": 1}))
    assert not read(files(tmp_path / "run", "a")).warnings


def test_the_example_run_builds_as_its_guide_says(tmp_path):
    pytest.importorskip("pyarrow")
    run("build", Path(__file__).parents[2] / "examples/train/run", tmp_path, "--strict", check=True)
    stats = data_of(tmp_path)["stats"]
    held_out = stats["runs"]["held-out"]
    assert [stats["arms"][arm]["correct"] for arm in held_out["arms"]] == [6, 14, 26, 26]
    assert len(held_out["learned"]) == 4 and not stats["runs"]["training"]["held_out"]


@pytest.mark.skipif("GALLERY_CORPUS" not in os.environ, reason="GALLERY_CORPUS is not set")
def test_real_runs():
    corpus = Path(os.environ["GALLERY_CORPUS"])
    result = read(corpus / "training" / "fast")
    assert [found[1:] for found in steps(result)] == [
        *(("completions", n) for n in range(1, 31)),
        *(("eval", n) for n in range(0, 31, 5)),
    ]
    assert not result.warnings
    assert [step for *_, step in steps(read(corpus / "poems"))] == list(range(0, 2400, 100))
