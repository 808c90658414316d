"""lm-evaluation-harness's `samples_<task>_<time>.jsonl`, with `results_<time>.json` beside it."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from gallery.messages import quoted
from gallery.readers import chats, json
from gallery.readers.formats.run_metadata import (
    RUN_TIME,
    read_side_file,
    rows_of,
    run_details,
    stem_of_run,
)
from gallery.readers.scores import add_score
from gallery.readers.source import Draft, Format, NotResults, Object, Source, Translate, Unusable
from gallery.readers.values import as_name, dig

_NAME = re.compile(rf"samples_(.+)_({RUN_TIME})")
_QUESTIONS = ("question", "problem", "Question", "Problem", "query", "prompt", "input")
_CONTEXTS = ("passage", "context", "article", "story")
_VERDICT_METRIC = re.compile(r"exact_match|math_verify|acc$|em$|prompt_level_strict_acc|pass.*1$")
_STRIPS_REASONING = re.compile(r"think_end_token(=|': )(?!None|''|,|$)")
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
    # Every filter has its own line for the same completion, and they lie far apart.
    verdicts: dict[str | None, Object] = defaultdict(dict)
    for row in filter(_recognises, rows_of(source.file.path, source.file.encoding)):
        verdicts[as_name(row["doc_id"])].update(_verdicts(row))
    filters: dict[str | None, Any] = {}
    if isinstance(first.get("filter"), str):
        source.report.remark(f"Completions are read from the filter {quoted(first['filter'])}.")

    def translate(row: Object) -> Iterator[Draft]:
        number = as_name(row["doc_id"])
        if filters.setdefault(number, row.get("filter")) != row.get("filter"):
            return
        source.report.taken.update(_metrics(row))
        draft = {
            **run,
            **_problem(row),
            "id": "/".join(filter(None, (task, number))),
            "expected": _target(row),
            "completion": _completions(row),
            "verdicts": {**verdicts[number], **_verdicts(row)},
            "category": task,
            **run_details(dig(row, "arguments.gen_args_0.arg_1", "arguments.0.1")),
        }
        for name in row.get("metrics") or ():
            if not _VERDICT_METRIC.match(name) and type(row.get(name)) in (int, float):
                add_score(draft, name, name, row[name], source)
        yield draft

    return translate


def _metrics(row: Object) -> list[str]:
    return [name for name in row.get("metrics") or row if _VERDICT_METRIC.match(name)]


def _verdicts(row: Object) -> Object:
    """By the harness's own names, such as `exact_match,strict-match`."""
    name = as_name(row.get("filter"))
    is_vote = _VOTE.search(name or "") and len(_completions(row)) > 1
    return {
        ",".join(filter(None, (metric, name))): None if is_vote else row.get(metric)
        for metric in _metrics(row)
    }


def _target(row: Object) -> Any:
    """A list of accepted answers is written as Python text, unlike the document's own text."""
    target = row.get("target")
    own = row["doc"].values() if isinstance(row["doc"], dict) else ()
    if isinstance(target, str) and target.startswith(("['", '["')) and target not in own:
        with suppress(ValueError, SyntaxError, RecursionError):
            return ast.literal_eval(target)
    return target


def _task_and_run(source: Source) -> tuple[str | None, Draft]:
    name = _NAME.fullmatch(source.file.stem)
    if name is None:
        source.report.remark("The file's name does not give its task, so the id is doc_id alone.")
        return None, {}
    # With `--output_path x.json`, the results file is `x_<time>.json`.
    beside = [path.name for path in source.file.path.parent.glob(f"*_{name[2]}.json")]
    others = [other for other in beside if not other.startswith("samples_")]
    results = read_side_file(source, others[0] if len(others) == 1 else f"results_{name[2]}.json")
    model = dig(results, "model_name", "config.model_args.pretrained", "config.model_args.model")
    if model:
        source.report.use("arm", "model_name in the results file")
    run = {"arm": model, "model": model, "stem": stem_of_run(source, name[2])}
    run["step"] = dig(results, "config.model_revision", "config.model_args.revision")
    if _STRIPS_REASONING.search(str(dig(results, "config.model_args"))):
        source.report.remark("With think_end_token set, the harness did not save the reasoning.")
        run["withheld"] = True
    return name[1], run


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
            messages = json.parse(prompt)
            prompt = messages if chats.is_conversation(messages) else prompt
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
    reads="doc_id doc target arguments resps filter metrics",
)
