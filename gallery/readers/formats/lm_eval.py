"""lm-evaluation-harness's `samples_<task>_<time>.jsonl`, with `results_<time>.json` beside it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gallery.messages.notices import quoted
from gallery.readers.containers import json_text
from gallery.readers.fields import chat
from gallery.readers.fields.coerce import as_name, as_verdict
from gallery.readers.fields.paths import dig
from gallery.readers.formats.side_files import RUN_TIME, read_side_file, run_details, stem_of_run
from gallery.readers.source import Draft, Format, NotResults, Object, Source, Translate, Unusable

_NAME = re.compile(rf"samples_(.+)_({RUN_TIME})")
_QUESTIONS = ("question", "problem", "Question", "Problem", "query", "prompt", "input")
_CONTEXTS = ("passage", "context", "article", "story")
_VERDICT_METRIC = re.compile(r"exact_match|math_verify|acc$|em$|prompt_level_strict_acc|pass.*1$")
_VOTE = re.compile(r"maj|vote|pass@", re.IGNORECASE)


def _recognises(row: Object) -> bool:
    return {"doc_id", "doc", "resps"} <= row.keys()


def _completions(row: Object) -> list[Any]:
    requests = (request if isinstance(request, list) else [request] for request in row["resps"])
    return [response for request in requests for response in request]


def _translator(source: Source) -> Translate:
    first = next(filter(_recognises, source.head))
    if any(isinstance(response, list | float) for response in _completions(first)):
        reason = "a log-likelihood task of lm-evaluation-harness, which has no completions"
        raise NotResults(reason, expected=False)
    task, run = _task_and_run(source)
    chosen_filter = first.get("filter")
    metrics = [name for name in first.get("metrics") or first if _VERDICT_METRIC.match(name)][:1]
    if metrics:
        source.report.use("correct", metrics[0])
    if isinstance(chosen_filter, str):
        source.report.remark(f"Verdicts are those of the filter {quoted(chosen_filter)}.")

    def translate(row: Object) -> Iterator[Draft]:
        # Every filter has its own line for the same completion.
        if row.get("filter") != chosen_filter:
            return
        completions = _completions(row)
        verdicts: list[bool | None] = [None] * len(completions)
        if verdicts and not (len(verdicts) > 1 and _VOTE.search(str(chosen_filter))):
            verdicts[0] = as_verdict(dig(row, *metrics))
        yield {
            **run,
            **_problem(row),
            "id": "/".join(filter(None, (task, as_name(row["doc_id"])))),
            "expected": row.get("target"),
            "completion": completions,
            "correct": verdicts,
            "category": task,
            **run_details(dig(row, "arguments.gen_args_0.arg_1", "arguments.0.1")),
        }

    return translate


def _task_and_run(source: Source) -> tuple[str | None, Draft]:
    name = _NAME.fullmatch(source.file.stem)
    if name is None:
        source.report.remark("The file's name does not give its task, so the id is doc_id alone.")
        return None, {}
    results = read_side_file(source, f"results_{name[2]}.json")
    model = dig(results, "model_name", "config.model_args.pretrained", "config.model_args.model")
    if model:
        source.report.use("arm", "model_name in the results file")
    return name[1], {"arm": model, "model": model, "stem": stem_of_run(source, name[2])}


def _problem(row: Object) -> Draft:
    """The document's own question, since the prompt buries it under worked examples."""
    doc = row["doc"]
    if isinstance(question := dig(doc, *_QUESTIONS), str):
        context = dig(doc, *_CONTEXTS)
        is_apart = isinstance(context, str) and context not in question
        text = f"{context}\n\n{question}" if is_apart else question
        return {"problem": text, "options": dig(doc, "options", "choices") or _lettered(doc)}
    prompt = dig(row, "arguments.gen_args_0.arg_0", "arguments.0.0")
    if isinstance(prompt, list) and len(prompt) == 1 and isinstance(prompt[0], str):
        prompt = prompt[0]
    if isinstance(prompt, str) and prompt.startswith("[{"):
        with suppress(Unusable):
            messages = json_text.parse(prompt)
            prompt = messages if chat.is_conversation(messages) else prompt
    return {"problem": prompt}


def _lettered(doc: Object) -> list[Any]:
    """Options that each have a field, such as `choice1` or `A`."""
    pattern = re.compile(r"(choice|option)_?(\d|[a-j])|(?-i:[A-J])", re.IGNORECASE)
    return [doc[key] for key in sorted(doc) if pattern.fullmatch(key)]


FORMAT = Format(
    "lm-evaluation-harness samples",
    _recognises,
    _translator,
    {
        "id": "the task and doc_id",
        "problem": "doc, or else arguments",
        "expected": "target",
        "completion": "resps",
        "category": "the task",
    },
)
