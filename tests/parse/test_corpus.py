"""The parser on real model outputs."""

import json
import re

from parse.test_lossless import assert_lossless
from support import CASES, read_jsonl

from gallery.parse import parse


def read(path):
    return json.loads(path.read_bytes())


def checked(completion, **options):
    trace = parse(completion, **options)
    assert_lossless(trace)
    return trace


def test_the_case_study(corpus):
    speakers = read(CASES / "case-study.json")["speakers"]
    speakers["q"].remove("5")
    for item in read(corpus / "case-study/transcripts.json")["items"]:
        for problem in (item["problem"], None):
            panel = checked(item["panel"]["raw"], problem=problem)
            assert panel.speakers == speakers[item["id"]]
            assert (panel.well_formed, panel.truncated) == (True, False)
            assert panel.response == item["panel"]["answer"]
        thinking = checked(item["thinking"]["raw"], problem=item["problem"])
        assert [block.part for block in thinking.blocks] == ["reasoning", "response"]
        assert thinking.reasoning == item["thinking"]["reasoning"]


def test_debates_with_declared_participants(corpus):
    records = [r for path in corpus.glob("multi-persona/panel/*") for r in read_jsonl(path)]
    assert len(records) == 280
    for record in records:
        trace = checked(record["output"], problem=record["input"])
        cast, _, rest = record["output"].partition("\n")
        names = [name for name in re.findall(r"(?m)^(\w[^:\n]+):", rest) if name in cast]
        assert trace.speakers == [re.sub(r" \(.*", "", name) for name in names]
        assert trace.response.startswith(">> FINAL ANSWER:")


def test_debates_with_tagged_turns(corpus):
    for record in read(corpus / "society-of-thought/demo_prompt_samples.json"):
        trace = checked(record["raw_output"])
        conversation = record["raw_output"].partition("<conversation>")[2]
        turns = re.findall(r"(?m)^<(?!/|think>|group_solution|support)\D*?(\d?)>", conversation)
        assert len(trace.speakers) == len(turns)
        assert all(map(str.endswith, trace.speakers, turns))
        assert [block.caption for block in trace.blocks if block.caption] == [
            *(f"Persona {n + 1}" for n in range(record["raw_output"].count("Role:"))),
            "Group solution",
        ]
        assert f"<answer>{trace.text[slice(*trace.answer_block)]}<" in record["raw_output"]
        assert not trace.truncated


def test_thinking_models_have_one_monologue_and_one_response(corpus):
    for model in ("QwQ", "s1.1"):
        for record in read(corpus / "math500-models" / model / "response.json"):
            trace = checked(record["model_answer"])
            if model == "s1.1" or "</think>" in trace.text:
                assert [block.part for block in trace.blocks] == ["reasoning", "response"]


def monologues(corpus):
    for path in corpus.glob("math500-models/*/response.json"):
        for record in read(path):
            yield next(v for k, v in record.items() if k.endswith(("(question)", "_answer"))), None
    for record in read_jsonl(corpus / "qwen-math-samples/math_cot_100.jsonl"):
        yield from ((response, None) for response in record["response"])
    for path in corpus.glob("token-counts/*.json"):
        for result in read(path)["results"]:
            yield from zip(result["output"], result["thinking"], strict=True)
    for path in corpus.glob("multi-persona/plain/*"):
        yield from ((record["output"], None) for record in read_jsonl(path))
    for path in corpus.glob("lm-eval/samples_*"):
        yield from ((record["resps"][0][0], None) for record in read_jsonl(path))


def test_monologues_have_no_speakers(corpus):
    traces = [checked(text, reasoning=reasoning) for text, reasoning in monologues(corpus)]
    assert len(traces) > 1800
    assert [trace.speakers for trace in traces if trace.speakers] == []
