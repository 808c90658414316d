"""Each folder of `cases/files` is one layout, and its `expect.json` says what it must give."""

import json

import pytest
from support import CASES, data_of, page, run, text_of

FOLDERS = sorted((CASES / "files").iterdir())
KEYS = {"input", "flags", "why", "refused", "says", "never_says", "must_show", "must_not_show"}
KEYS |= {"arms", "problems", "samples", "correct", "arm_names", "each", "speakers"}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_layout(folder, tmp_path):
    expect = json.loads((folder / "expect.json").read_bytes())
    assert expect.keys() <= KEYS, "an expectation would go unchecked"
    given, flags = folder / expect["input"], expect.get("flags", [])
    if {"says", "never_says", "refused"} & expect.keys():
        checked = run("check", given, *flags)
        assert checked.returncode == expect.get("refused", False)
        assert all(text in checked.stdout for text in expect.get("says", ()))
        printed = checked.stdout + checked.stderr
        assert not any(text in printed for text in expect.get("never_says", ()))
    if expect.get("refused"):
        return
    built = run("build", given, tmp_path / "site", *flags)
    assert built.returncode == 0, built.stderr
    data = data_of(tmp_path / "site")
    samples = [sample for problem in data["problems"] for sample in problem["samples"]]
    counts = {
        "arms": len(data["arms"]),
        "problems": len(data["problems"]),
        "samples": len(samples),
        "correct": sum(sample["verdict"] == "correct" for sample in samples),
    }
    stated = {name: expect[name] for name in counts if name in expect}
    assert stated
    assert {name: counts[name] for name in stated} == stated
    for name in expect.get("arm_names", ()):
        assert any(name in arm["id"] for arm in data["arms"])
    if "each" in expect:
        # It may stop short of samples that have more than one acceptable verdict.
        for sample, values in zip(samples[: len(expect["each"])], expect["each"], strict=True):
            assert {name: sample[name] for name in values} == values
    if "speakers" in expect:
        assert [sample["speakers"] for sample in samples] == [expect["speakers"]] * len(samples)
    shown = " ".join(text_of(page(path), "body") for path in tmp_path.glob("site/p/**/*.html"))
    assert [text for text in expect.get("must_show", ()) if text not in shown] == []
    assert [text for text in expect.get("must_not_show", ()) if text in shown] == []
