import json
import math
import os
from importlib.util import find_spec

import pytest
from support import CASES, data_of, page, read_jsonl, record, text_of, write_jsonl

from gallery.model.samples import Sample
from gallery.model.sidecars import traces_digest

FILE = "gallery.dispersion"
SMALL = "sentence-transformers/all-MiniLM-L6-v2"

needs_extra = pytest.mark.skipif(
    not find_spec("sentence_transformers") and not os.environ.get("GALLERY_REQUIRE_EMBEDDINGS"),
    reason="install the extra 'embeddings' to run this test",
)


def samples(id, arm, *texts):
    return [record(id, arm, completion=text) for text in texts]


@pytest.fixture
def built(cli, out, tmp_path):
    def build():
        ran = cli("build", out, tmp_path / "site")
        assert ran.status == 0, ran.said
        return data_of(tmp_path / "site"), ran.said

    return build


def test_the_site_shows_stored_figures_until_the_traces_change(built, out, tmp_path):
    values = {"a": [0.1, 0.2, 0.3], "b": [0.05, 0.05, 0.05]}
    method = {"format": 1, "kind": "method", "model": "<m>", "whole": False}
    records, lines = [], [method]
    for arm, own in values.items():
        for id, value in zip("xyz", own, strict=True):
            texts = [f"{arm}{id}{n}" for n in range(2)]
            records += samples(id, arm, *texts)
            traces = traces_digest(Sample(arm, 0, text).hash for text in texts)
            pin = {"kind": "spread", "problem": id, "arm": arm, "traces": traces}
            lines.append({**method, **pin, "dispersion": value, "read": 1, "characters": 8})
    write_jsonl(out / "run.jsonl", records)
    assert not built()[0]["problems"][0].get("dispersion")
    write_jsonl(out / FILE, lines)
    data, said = built()
    assert data["problems"][0]["dispersion"] == {"a": 0.1, "b": 0.05} and FILE not in said
    margin = 4.302653 * 0.1 / math.sqrt(3)
    [pair] = data["stats"]["dispersion"]["pairs"]
    assert pair["ci"] == pytest.approx([0.15 - margin, 0.15 + margin], abs=1e-6)
    shown = text_of(page(tmp_path / "site" / "index.html"), "#dispersion")
    for text in ("0.200", "12.5%", "−0.098 to +0.398", "<m>", "not show different solution"):
        assert text in shown

    write_jsonl(out / "run.jsonl", records + samples("x", "a", "one more"))
    data, said = built()
    assert data["problems"][0]["dispersion"] == {"a": None, "b": 0.05}
    assert "traces have changed: 'a' on 'x'" in said


def test_the_missing_extra_is_named(cli, out, monkeypatch):
    monkeypatch.setattr("gallery.client.dispersion.find_spec", lambda _: None)
    assert "'embeddings'" in cli("dispersion", out).said


@needs_extra
def test_it_matches_the_reference_values(cli, built, corpus, out):
    case = json.loads((CASES / "dispersion.json").read_text())
    source = next((corpus / "qwen-math-samples").glob("*.jsonl"))
    write_jsonl(out / "run.jsonl", read_jsonl(source)[:4])
    assert cli("dispersion", out).status == 0
    data, _ = built()
    found = {problem["id"]: problem["dispersion"]["run"] for problem in data["problems"]}
    assert found == pytest.approx(case["dispersion"], abs=1e-5)
    assert data["stats"]["dispersion"]["model"] == case["model"]


@needs_extra
def test_the_opening_and_the_whole_read_what_they_say(cli, built, out):
    start = "We add the two numbers with care. " * 80
    debate = (
        "<mutipersonaDebate>Dr. {0}: Add them.\nDr. {1}: I agree with Dr. {0}.\n"
        "</mutipersonaDebate><answer>5</answer>"
    )
    ends = ("Whales sing in the deep sea. " * 80, "Bake the bread until brown. " * 80)
    names = (debate.format("Okafor", "Lindqvist"), debate.format("Tanaka", "Moreau"))
    records = samples("a", "long", *(f"<think>{start}{end}</think>5" for end in ends))
    records += samples("a", "named", *names) + samples("a", "lone", "5")
    records += samples("a", "blank", "", "So \ud83d", "So \ud83d")
    write_jsonl(out / "run.jsonl", records)

    def measured(*flags):
        ran = cli("dispersion", out, "--model", SMALL, *flags)
        data, said = built()
        assert ran.status == 0 and FILE not in said
        return data["problems"][0]["dispersion"], data["stats"]["dispersion"]["arms"], ran.said

    found, arms, _ = measured()
    assert found["long"] < 1e-5 and found["blank"] < 1e-5 and found["named"] > 0.05
    # The model keeps 254 pieces, and each sentence of 34 characters has 8.
    assert arms["long"]["share_read"] == pytest.approx(254 / 8 * 34 / 5000, abs=0.01)
    assert "lone" not in arms
    whole, arms, _ = measured("--whole")
    assert whole["long"] > 0.05 and whole["named"] < 1e-5 and arms["long"]["share_read"] == 1

    assert "cannot be loaded" in cli("dispersion", out, "--model", out).said
    assert built()[0]["stats"]["dispersion"]["whole"]
    (out / FILE).write_bytes((out / FILE).read_bytes()[:-9])
    assert "Measured 1 set of samples, and kept 2" in measured("--whole")[2]
    again, _, said = measured()
    assert again == found and "Measured 0 sets" in said


@needs_extra
def test_single_samples_are_refused(cli, out):
    write_jsonl(out / "run.jsonl", [record()])
    assert "two samples" in cli("dispersion", out).said
