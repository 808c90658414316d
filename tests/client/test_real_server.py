"""The whole path against the OpenAI-compatible server whose URL is in GALLERY_SERVER."""

import os
import subprocess

import httpx
import pytest
from support import command, data_of, read_jsonl, record, run, wait_until, write_jsonl

URL = os.environ.get("GALLERY_SERVER", "")
pytestmark = pytest.mark.skipif(not URL, reason="set GALLERY_SERVER to a model server's URL")


@pytest.fixture(scope="module")
def model():
    return httpx.get(f"{URL}/models", trust_env=False).json()["data"][0]["id"]


def test_a_raw_arm_and_a_chat_arm_survive_a_kill(model, problems, out, tmp_path):
    out.mkdir()
    (out / "prompt.txt").write_text("Question: {problem}\nThe answer is <answer>")
    table = f'url = "{URL}"\nmodel = "{model}"\nmax_tokens = 8\n'
    raw = 'template = "prompt.txt"\nstop = ["</answer>"]\n'
    (out / "gallery.toml").write_text(f"[arms.raw]\n{table}{raw}[arms.chat]\n{table}")
    args = ("sample", problems, out, "--samples", 3, "--parallel", 1)
    with subprocess.Popen(command(*args)) as first:
        wait_until(lambda: any(path.stat().st_size for path in out.glob("*.jsonl")), 240)
        first.kill()
    before = {path: path.read_bytes() for path in out.glob("*.jsonl")}
    assert sum(data.count(b"\n") for data in before.values()) < 18
    assert run(*args).returncode == 0
    assert all(path.read_bytes().startswith(data) for path, data in before.items())
    for arm in ("raw", "chat"):
        records = read_jsonl(out / f"{arm}.jsonl")
        keys = sorted((found["id"], found["sample"]) for found in records)
        assert keys == [(f"p{n}", number) for n in range(3) for number in range(3)]
        assert all(0 < found["tokens"] <= 8 for found in records)
        assert len({found["completion"] + found.get("reasoning", "") for found in records}) > 3

    cut_off = sum(found["finish_reason"] == "length" for found in records)
    redo = ("--arm", "chat", "--redo", "cut-off", "--max-tokens", 12)
    assert run("sample", problems, out, *redo).returncode == 0
    built = run("build", out, tmp_path / "site", "--strict")
    assert built.returncode == 0, built.stderr
    data = data_of(tmp_path / "site")
    shown = [one["arm"] for problem in data["problems"] for one in problem["samples"]]
    assert (shown.count("chat"), data["stats"]["arms"]["chat"]["samples"]) == (9 + cut_off, 9)


def test_a_judge_is_used_only_if_it_passes(model, out, tmp_path):
    known = [record(f"k{n}", answer=n + 10, expected=str(n + 10)) for n in range(5)]
    prose = record(expected="Whoever moves second, by mirroring", completion="The later player.")
    write_jsonl(out / "run.jsonl", [*known, prose])
    judged = run("judge", out, "--url", URL, "--model", model, "--max-tokens", 80, "--parallel", 4)
    trial, *verdicts = read_jsonl(out / "gallery.judgements")
    assert (trial["samples"], trial["made"]) == (12, 5)
    assert judged.returncode == (trial["agreed"] < 11)
    assert run("build", out, tmp_path / "site", "--strict").returncode == 0
    data = data_of(tmp_path / "site")
    if judged.returncode:
        assert not verdicts and "not used" in " ".join(data["notes"])
    is_settled = any(found["verdict"] != "unsure" for found in verdicts)
    assert (data["problems"][-1]["samples"][0]["graded_by"] == "judge") == is_settled
