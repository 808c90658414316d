"""Replies saved with their grades: EvalPlus, AlpacaEval, promptfoo and the case study."""

import re
from collections.abc import Iterator
from typing import Any

from gallery.model import roles
from gallery.readers.scores import add_score
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import (
    as_list,
    as_name,
    as_number,
    as_text,
    dig,
    ending,
    is_cut_off,
    value_for,
)

# EvalPlus's `eval_results.json`, with the outcome of two sets of tests for each solution.

_PASSES = {"pass": True, "fail": False, "timeout": False}


def _is_evalplus(row: Object) -> bool:
    return {"task_id", "solution", "base_status"} <= row.keys()


def _evalplus(source: Source) -> Translate:
    stem = re.sub(r"[._]?eval_results$", "", source.file.stem)

    def translate(row: Object) -> Iterator[Draft]:
        base = _PASSES.get(row["base_status"])
        # The plus tests are added to the base tests, so a solution must pass both.
        plus = row.get("plus_status")
        verdicts = {"plus_status": base and _PASSES.get(plus)} if plus else {}
        yield {
            "id": row["task_id"],
            "completion": row["solution"],
            "verdicts": verdicts | {"base_status": base},
            "stem": stem,
            "code": "python",
        }

    return translate


EVALPLUS = Format(
    "EvalPlus results",
    _is_evalplus,
    _evalplus,
    {"id": "task_id", "completion": "solution"},
    reads="task_id solution base_status plus_status",
)


# AlpacaEval's `annotations.json`: a judge's preference for a model's reply over a baseline's.

_DRAW = 1.5


def _is_alpaca_eval(row: Object) -> bool:
    return {"instruction", "output_1", "output_2", "generator_2", "preference"} <= row.keys()


def _alpaca_eval(source: Source) -> Translate:
    source.report.remark(
        "The preference runs from 1, for the baseline's output_1, to 2, for the model's output_2."
    )

    def translate(row: Object) -> Iterator[Draft]:
        draft = {
            "arm": row["generator_2"],
            "problem": row["instruction"],
            "completion": row["output_2"],
            "category": row.get("dataset"),
        }
        # Older files write a draw as 0, and a failed judgement as −1.
        preference = as_number(row["preference"])
        if preference is not None and preference >= 0:
            add_score(draft, "preference", "preference", preference or _DRAW, source)
        yield draft

    return translate


ALPACA_EVAL = Format(
    "AlpacaEval annotations",
    _is_alpaca_eval,
    _alpaca_eval,
    {
        "arm": "generator_2",
        "problem": "instruction",
        "completion": "output_2",
        "category": "dataset",
    },
    reads="instruction output_2 generator_2 dataset preference",
)


# promptfoo's results, with one row for each prompt, provider and test.

_REQUEST_FAILED = 2
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_LONGEST_LABEL = 40
_THINKING = "Thinking: "
_REDACTED = re.compile(r"Redacted Thinking: \S+(?:\n\n|$)")
_SIGNATURE = re.compile(r"\nSignature: [\w+/=-]*(?:\n\n|$)")


def _is_promptfoo(row: Object) -> bool:
    return {"provider", "prompt", "success"} <= row.keys() and isinstance(row["prompt"], dict)


def _promptfoo(source: Source) -> Translate:
    listed = dig(source.header, "prompts.label") or [dig(r, "prompt.label") for r in source.head]
    labels = list(dict.fromkeys(listed))
    # A score that is always 0 or 1 only repeats `success`.
    is_scaled = any(row.get("score") not in (0, 1, None) for row in source.head)

    def translate(row: Object) -> Iterator[Draft]:
        provider = dig(row, "provider.label") or dig(row, "provider.id")
        label = dig(row, "prompt.label")
        if label not in labels:
            labels.append(label)
        # A prompt without a label of its own is labelled with its whole text.
        is_short = label and len(label) <= _LONGEST_LABEL
        prompt = label if is_short else f"prompt {labels.index(label) + 1}"
        variables = dig(row, "vars", "testCase.vars") or {}
        output = dig(row, "response.output")
        failed = output is None or row.get("failureReason") == _REQUEST_FAILED
        reason = dig(row, "response.finishReason")
        is_filtered = ending(reason) == "filtered"
        error = "content_filter" if is_filtered else dig(row, "response.error", "error")
        # A test without assertions always succeeds, and so says nothing.
        is_graded = not failed and dig(row, "testCase.assert", "gradingResult.componentResults")
        scores = {
            "score": row.get("score") if is_scaled else None,
            **(row.get("namedScores") or {}),
        }
        yield {
            "scores": scores if is_graded else {},
            "arm": provider if len(labels) == 1 else f"{provider}, {prompt}",
            "model": dig(row, "provider.id"),
            "problem": _problem(variables) or dig(row, "prompt.raw"),
            "expected": _expected(row, variables),
            **_reply(as_text(output), is_cut_off(reason)),
            "correct": row["success"] if is_graded else None,
            "tokens": dig(row, "response.tokenUsage.completion"),
            "reasoning_tokens": dig(row, "response.tokenUsage.completionDetails.reasoning"),
            "finish_reason": None if failed else reason,
            "error": error if failed else None,
        }

    return translate


def _reply(text: str | None, cut_off: bool) -> Draft:
    """promptfoo writes reasoning in front of the output. It is split off where its end is known."""
    thoughts, withheld = [], False
    while text:
        if end := _REDACTED.match(text):
            withheld = True
        elif text.startswith(_THINKING) and (end := _SIGNATURE.search(text)):
            thoughts.append(text[len(_THINKING) : end.start()])
        else:
            break
        text = text[end.end() :]
    if text and text.startswith(_THINKING) and not thoughts:
        # Only a blank line follows unsigned reasoning, and either part may hold others.
        parts = re.split(r"\n\n(?!\n)", text.removeprefix(_THINKING))
        if len(parts) == (1 if cut_off else 2):
            thoughts, text = parts[:1], "".join(parts[1:])
    return {"completion": text, "reasoning": "\n\n".join(thoughts), "withheld": withheld}


def _problem(variables: Object) -> str | None:
    """The test's variables are all that its rows share under different prompts."""
    answers = roles.keys_for("expected", variables)
    asked = {name: as_text(value) for name, value in variables.items() if name not in answers}
    if len(asked) == 1:
        return next(iter(asked.values()))
    return "\n\n".join(f"**{name}:** {text}" for name, text in asked.items())


def _expected(row: Object, variables: Object) -> Any:
    checks = dig(row, "testCase.assert") or ()
    values = [check.get("value") for check in checks if check.get("type") == "equals"]
    if len(values) != 1:
        return value_for("expected", variables)
    variable = _VARIABLE.fullmatch(str(values[0]))
    return variables.get(variable[1]) if variable else values[0]


PROMPTFOO = Format(
    "promptfoo results",
    _is_promptfoo,
    _promptfoo,
    {
        "arm": "the provider, and the prompt if there are several",
        "problem": "vars",
        "expected": "the equals assertion",
        "completion": "response.output",
        "correct": "success",
        "tokens": "response.tokenUsage.completion",
    },
    reads="provider prompt vars testCase response success error failureReason gradingResult "
    "score namedScores",
)


# The multi-model case study's `transcripts.json`: `items`, each with an object for each arm.

_RESAMPLED_ARM = "thinking"
_OF_ARM = ("raw", "correct", "tokens", "completion_tokens", "finish_reason", "error")


def _is_arm(value: Any) -> bool:
    return isinstance(value, dict) and "raw" in value


def _is_case_study(item: Object) -> bool:
    return {"id", "problem", "tests"} <= item.keys() and any(map(_is_arm, item.values()))


def _model(metadata: Any, arm: str) -> Any:
    """An arm that was trained further must not be shown as the model it started from."""
    backbone = dig(metadata, f"{arm}_backbone")
    is_trained = backbone and dig(metadata, f"{arm}_checkpoint")
    return f"{backbone} + trained checkpoint" if is_trained else backbone


def _case_study(source: Source) -> Translate:
    metadata = source.header.get("metadata")
    resamples = dig(metadata, "resamples") or []
    resampled = {
        as_name(problem_id): resample
        for resample in as_list(resamples)
        for problem_id in dig(resample, "ids") or ()
    }

    def translate(item: Object) -> Iterator[Draft]:
        shared = {
            key: item.get(key)
            for key in ("id", "problem", "expected", "category", "category_blurb")
        }
        arms = {arm: value for arm, value in item.items() if _is_arm(value)}
        if not arms:
            yield {**shared, "error": item.get("error")}
        for arm, value in arms.items():
            source.report.taken.update(f"{arm}.{key}" for key in _OF_ARM)
            draft = {
                **shared,
                "note": item.get("tests"),
                "arm": arm,
                "completion": value["raw"],
                "correct": value.get("correct"),
                "tokens": dig(value, "tokens", "completion_tokens"),
                "finish_reason": value.get("finish_reason"),
                "error": value.get("error"),
                "model": _model(metadata, arm),
                "temperature": dig(metadata, "temperature"),
                "max_tokens": dig(metadata, "max_tokens"),
            }
            if arm == _RESAMPLED_ARM and (resample := resampled.get(as_name(item.get("id")))):
                draft["resampled"] = resample.get("reason") or True
                draft["max_tokens"] = resample.get("max_tokens") or draft["max_tokens"]
            yield draft

    return translate


CASE_STUDY = Format(
    "case study transcripts",
    _is_case_study,
    _case_study,
    {
        "id": "id",
        "arm": "each object's key",
        "problem": "problem",
        "expected": "expected",
        "completion": "raw",
        "category": "category",
        "note": "tests",
    },
    reads="id problem expected category category_blurb tests error",
)
