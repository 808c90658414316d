"""Every sample of the corpus that has an expected answer, read straight from its file."""

import json
from functools import cache
from typing import NamedTuple

from support import CASES, read_jsonl


class Real(NamedTuple):
    text: str
    expected: str
    problem: str
    reference: bool | None = None
    """The source's own verdict."""
    task: str = ""


def load(path):
    return json.loads(path.read_text("utf-8"))


def _case_study(folder):
    author = load(CASES / "case-study.json")["author_verdicts"]
    for item in load(folder / "transcripts.json")["items"]:
        for arm, verdict in author[item["id"]].items():
            yield Real(item[arm]["raw"], item["expected"], item["problem"], verdict == "correct")


def _qwen(folder):
    for record in read_jsonl(folder / "math_cot_100.jsonl"):
        for text, score in zip(record["response"], record["score"], strict=True):
            yield Real(text, record["answer"], record["question"], score)


def _math500(folder):
    questions = [record["question"] for record in load(folder / "o1/response.json")]
    for path in sorted(folder.glob("*/response.json")):
        for record, question in zip(load(path), questions, strict=True):
            [field] = [key for key in record if key.endswith(("(question)", "model_answer"))]
            judged = {1: True, 2: False}.get(record["eval_result"])
            yield Real(record[field], record["answer"], question, judged)


def _multi_persona(folder):
    for path in sorted(folder.glob("*/*.jsonl")):
        for record in read_jsonl(path):
            yield Real(record["output"], record["target"], record["input"])


def _society(folder):
    for record in load(folder / "demo_prompt_samples.json"):
        expected = record["oracle"].get("target") or record["oracle"]["oracle_verdict"]
        problem, score = record["prompt"][1]["content"], record["metrics"]["task_score"]
        yield Real(record["raw_output"], str(expected), problem, score == 1)


def _lm_eval(folder):
    for path in sorted(folder.glob("samples_*.jsonl")):
        # A sample has a line for each of the harness's filters, and the last is the most lenient.
        for record in {record["doc_id"]: record for record in read_jsonl(path)}.values():
            text, score = record["resps"][0][0], record["exact_match"]
            yield Real(text, record["target"], record["doc"]["question"], score == 1)


def _evalscope(folder):
    for path in sorted(folder.glob("reviews/*/*.jsonl")):
        for record in read_jsonl(path):
            score = record["sample_score"]["score"]
            yield Real(
                score["prediction"], record["target"], record["input"], score["value"]["acc"] == 1
            )


def _bbh(folder):
    for path in sorted(folder.glob("*.json")):
        for record in load(path)["outputs"]:
            text, expected = record["prediction"], record["target"]
            matches = text.rpartition("the answer is ")[2].strip().removesuffix(".") == expected
            yield Real(text, expected, record["input"], matches, path.stem)


def _code_output(folder):
    for path in sorted(folder.glob("*.json")):
        for record in load(path):
            yield Real(record["output"][0], record["answer"], record["question"])


def _puzzles(folder):
    for path in sorted(folder.glob("*/*/*.json")):
        for result in load(path)["results"]:
            expected, problem = str(result["expected_answer"]), result["question"]
            for one in result["completions"]:
                text = one["full_model_response"] or ""
                yield Real(text, expected, problem, one["score"] == 1, path.stem)


FOLDERS = {
    "case-study": _case_study,
    "qwen-math-samples": _qwen,
    "math500-models": _math500,
    "multi-persona": _multi_persona,
    "society-of-thought": _society,
    "lm-eval": _lm_eval,
    "evalscope": _evalscope,
    "bbh": _bbh,
    "code-output": _code_output,
    "puzzles": _puzzles,
}


@cache
def samples(corpus, folder):
    return list(FOLDERS[folder](corpus / folder))
