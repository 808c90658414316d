"""promptfoo's results, with one row for each prompt, provider and test."""

import re
from collections.abc import Iterator
from typing import Any

from gallery.model import roles
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import as_text, dig, ending, is_cut_off

_REQUEST_FAILED = 2
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_LONGEST_LABEL = 40
_THINKING = "Thinking: "
_REDACTED = re.compile(r"Redacted Thinking: \S+(?:\n\n|$)")
_SIGNATURE = re.compile(r"\nSignature: [\w+/=-]*(?:\n\n|$)")


def _recognises(row: Object) -> bool:
    return {"provider", "prompt", "success"} <= row.keys() and isinstance(row["prompt"], dict)


def _translator(source: Source) -> Translate:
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
        return dig(variables, *roles.keys_for("expected", variables))
    variable = _VARIABLE.fullmatch(str(values[0]))
    return variables.get(variable[1]) if variable else values[0]


FORMAT = Format(
    "promptfoo results",
    _recognises,
    _translator,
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
