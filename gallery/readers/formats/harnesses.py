"""Benchmark harnesses: lm-evaluation-harness, lighteval, evalscope and OpenCompass."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import dropwhile, zip_longest
from typing import Any

from gallery.messages import quoted
from gallery.readers import chats
from gallery.readers.contents import speaker
from gallery.readers.formats.apis import Envelope
from gallery.readers.formats.run_metadata import (
    RUN_TIME,
    read_side_file,
    rows_of,
    run_details,
    stem_of_run,
)
from gallery.readers.scores import add_score
from gallery.readers.source import Draft, Format, NotResults, Object, Source, Translate
from gallery.readers.statement import Templated
from gallery.readers.values import as_count, as_list, as_name, dig, list_in

# lm-evaluation-harness's `samples_<task>_<time>.jsonl`, with `results_<time>.json` beside it.

_LM_EVAL_NAME = re.compile(rf"samples_(.+)_({RUN_TIME})")
_QUESTIONS = ("question", "problem", "Question", "Problem", "query", "prompt", "input")
_CONTEXTS = ("passage", "context", "article", "story")
_LM_EVAL_VERDICT = re.compile(r"exact_match|math_verify|acc$|em$|prompt_level_strict_acc|pass.*1$")
_STRIPS_REASONING = re.compile(r"think_end_token(=|': )(?!None|''|,|$)")
_VOTE = re.compile(r"maj|vote|pass@", re.IGNORECASE)


def _is_lm_eval(row: Object) -> bool:
    return {"doc_id", "doc", "resps"} <= row.keys()


def _completions(row: Object) -> list[Any]:
    return [response for request in row["resps"] for response in as_list(request)]


def _lm_eval(source: Source) -> Translate:
    first = next(filter(_is_lm_eval, source.head))
    if any(isinstance(response, list | float) for response in _completions(first)):
        reason = "a log-likelihood task of lm-evaluation-harness, which has no completions"
        raise NotResults(reason, expected=False)
    task, run = _task_and_run(source)
    # Every filter has its own line for the same completion, and they lie far apart.
    verdicts: dict[str | None, Object] = defaultdict(dict)
    for row in filter(_is_lm_eval, rows_of(source.file.path, source.file.encoding)):
        verdicts[as_name(row["doc_id"])].update(_filter_verdicts(row))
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
            "verdicts": {**verdicts[number], **_filter_verdicts(row)},
            "category": task,
            **run_details(dig(row, "arguments.gen_args_0.arg_1", "arguments.0.1")),
        }
        for name in row.get("metrics") or ():
            if not _LM_EVAL_VERDICT.match(name) and type(row.get(name)) in (int, float):
                add_score(draft, name, name, row[name], source)
        yield draft

    return translate


def _metrics(row: Object) -> list[str]:
    return [name for name in row.get("metrics") or row if _LM_EVAL_VERDICT.match(name)]


def _filter_verdicts(row: Object) -> Object:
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
    is_list = isinstance(target, str) and target.startswith(("['", '["')) and target not in own
    return list_in(str(target)) if is_list else target


def _task_and_run(source: Source) -> tuple[str | None, Draft]:
    name = _LM_EVAL_NAME.fullmatch(source.file.stem)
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
    messages = list_in(prompt) if isinstance(prompt, str) and prompt.startswith('[{"') else None
    return {"problem": messages if chats.is_conversation(messages) else prompt}


def _lettered(doc: Object) -> list[Any]:
    """Options that each have a field, such as `choice1` or `A`."""
    pattern = re.compile(r"(choice|option)_?(\d|[a-j])|(?-i:[A-J])", re.IGNORECASE)
    return [doc[key] for key in sorted(doc) if pattern.fullmatch(key)]


LM_EVAL = Format(
    "lm-evaluation-harness samples",
    _is_lm_eval,
    _lm_eval,
    {
        "id": "the task and doc_id",
        "problem": "doc, or else arguments",
        "expected": "target",
        "completion": "resps",
        "category": "the task",
    },
    reads="doc_id doc target arguments resps filter metrics",
)


# lighteval's `details/<model>/<time>/details_<task>_<time>.parquet`.

_LIGHTEVAL_NAME = re.compile(rf"details_(.+)_({RUN_TIME})")
_LIGHTEVAL_VERDICT = re.compile(r"match|acc|pass@|(^|[_:])[pq]*em($|[_:])")
_LOOP = re.compile(r"(\S.{0,19}?)\s?(?:\1\s?){3}$")


def _part(row: Object, name: str) -> Any:
    return dig(row, name, f"__{name}__")


def _is_lighteval(row: Object) -> bool:
    response = _part(row, "model_response")
    return isinstance(_part(row, "doc"), dict) and isinstance(response, dict) and "text" in response


def _lighteval(source: Source) -> Translate:
    responses = [_part(row, "model_response") for row in source.head]
    if not any(dig(r, "text") for r in responses) and any(dig(r, "logprobs") for r in responses):
        reason = "a log-likelihood task of lighteval, which has no completions"
        raise NotResults(reason, expected=False)
    name = _LIGHTEVAL_NAME.fullmatch(source.file.stem)
    model = _model_of_folder(source, name[2]) if name else None
    stem = stem_of_run(source, name[2]) if name else None
    pads: set[int | None] = set()
    for response in responses:
        if dig(response, "text") is not None:
            _counts(response, pads)

    def translate(row: Object) -> Iterator[Draft]:
        doc, response = _part(row, "doc"), _part(row, "model_response")
        task = as_name(doc.get("task_name")) or (name and name[1])
        number = as_name(doc.get("id"))
        completions = response["text"] or []
        verdicts, scores = _verdicts_and_scores(_part(row, "metric"))
        yield {
            "id": number and "/".join(filter(None, (task, number))),
            "arm": model,
            "model": model,
            "stem": stem,
            "problem": doc.get("query"),
            "expected": _golds(doc),
            "completion": completions,
            "reasoning": response.get("reasonings") or None,
            "tokens": _counts(response, pads) if response.get("output_tokens") else None,
            # The metric covers the whole row, so it is a verdict only for a lone sample.
            "verdicts": verdicts if len(completions) == 1 else {},
            "scores": scores,
            "category": task,
        }

    return translate


def _model_of_folder(source: Source, time: str) -> str | None:
    *above, folder = source.file.path.absolute().parent.parts
    if folder != time:
        return None
    source.report.use("arm", "the model's folder")
    return "/".join(above[-2:] if above[-3:-2] == ["details"] else above[-1:])


def _golds(doc: Object) -> list[Any]:
    choices, gold = doc.get("choices") or [], doc.get("gold_index")
    indices = set(map(as_count, as_list(gold)))
    return [choice for index, choice in enumerate(choices) if index in indices]


def _verdicts_and_scores(metric: Any) -> tuple[Object, Object]:
    """A metric that is no number holds what a figure for the whole task needs, and is left out."""
    verdicts, scores = {}, {}
    for name, value in metric.items() if isinstance(metric, dict) else ():
        if _LIGHTEVAL_VERDICT.search(name):
            verdicts[f"metric.{name}"] = value
        elif type(value) in (int, float):
            scores[name] = value
    return verdicts, scores


def _padding(ids: list[int], text: str | None) -> int | None:
    """The id that fills out the end of a batch, unless the text itself ends in a loop."""
    ends_in_run = len(ids) > 1 and ids[-1] == ids[-2]
    return ids[-1] if ends_in_run and not _LOOP.search((text or "")[-60:]) else None


def _counts(response: Object, pads: set[int | None]) -> list[int | None]:
    """`pads` grows as padding is seen, since a single pad looks like any other token."""
    counts = []
    for ids, text in zip_longest(response.get("output_tokens") or (), response["text"] or ()):
        pads.add(_padding(ids or [], text))
        counts.append(len(list(dropwhile(pads.__contains__, reversed(ids or [])))) or None)
    return counts


LIGHTEVAL = Format(
    "lighteval details",
    _is_lighteval,
    _lighteval,
    {
        "id": "doc.task_name and doc.id",
        "problem": "doc.query",
        "expected": "doc.choices at doc.gold_index",
        "completion": "model_response.text",
        "reasoning": "model_response.reasonings",
        "correct": "metric, where a row has one sample",
        "tokens": "model_response.output_tokens",
        "category": "doc.task_name",
    },
    reads="doc model_response metric __doc__ __model_response__ __metric__",
)


# evalscope's `predictions/<model>/<subset>.jsonl`, joined with the same file in `reviews/`.

_LONE_USER = re.compile(
    r"\A(?:\*\*System\*\*: \n.*?)?\*\*User\*\*: \n(?!.*\*\*User\*\*: )", re.DOTALL
)
_ROLE = re.compile(r"\*\*(System|User|Assistant|Tool)\*\*: \n")
_EVALSCOPE_VERDICT = re.compile(r"acc|match|pass|correct|^em$", re.IGNORECASE)


def _is_prediction(row: Object) -> bool:
    return isinstance(dig(row, "model_output.choices"), list)


def _is_evalscope(row: Object) -> bool:
    return "index" in row and (isinstance(row.get("sample_score"), dict) or _is_prediction(row))


def _twin(source: Source, folder: str) -> Iterator[Object]:
    path = source.file.path.absolute()
    twin = path.parent.parent.parent / folder / path.parent.name / path.name
    return filter(_is_evalscope, rows_of(twin, source.file.encoding))


def _evalscope(source: Source) -> Translate:
    path, subset = source.file.path.resolve(), source.file.stem
    arm = path.parent.name if path.parent.parent.name in ("predictions", "reviews") else None
    reviews: dict[str | None, Draft] = {}
    predicted: set[str | None] = set()
    if any(map(_is_prediction, source.head)):
        reviews = {as_name(row["index"]): _review(row, subset) for row in _twin(source, "reviews")}
        if not reviews:
            source.report.remark("No file in reviews/ gives its problems and verdicts.")
    else:
        predicted = {as_name(row["index"]) for row in _twin(source, "predictions")}
        rows = rows_of(path, source.file.encoding)
        if predicted and all(as_name(row.get("index")) in predicted for row in rows):
            raise NotResults("evalscope's reviews, which are read with the run's predictions/")
        source.report.remark("A review without its prediction has the reply but not the reasoning.")

    def translate(row: Object) -> Iterator[Draft]:
        index = as_name(row["index"])
        shared = {"id": f"{subset}/{index}", "arm": arm or row.get("model"), "category": subset}
        if "model_output" in row:
            if reviews and index not in reviews:
                cause = "This prediction has no readable review, so it has no recorded verdict."
                source.report.warn("predictions without a review", cause, "Run the review again.")
            yield shared | _prediction(row) | reviews.get(index, {})
        elif index not in predicted:
            reply = dig(row, "sample_score.score.prediction")
            yield shared | {"completion": reply} | _review(row, subset)

    return translate


def _prediction(row: Object) -> Draft:
    output, messages = row["model_output"], row.get("messages") or []
    reply = dig(output, "choices.0.message")
    is_episode = [speaker(message) for message in messages].count("assistant") > 1
    return {
        "model": row.get("model"),
        "problem": chats.before_last_reply(messages),
        "opening": chats.opening(messages) if is_episode else None,
        "completion": reply and chats.ending_in(reply, messages),
        # The count covers only the last reply.
        "tokens": None if is_episode else dig(output, "usage.output_tokens"),
        "reasoning_tokens": dig(output, "usage.reasoning_tokens"),
        "finish_reason": dig(output, "choices.0.stop_reason"),
        "error": dig(output, "error"),
    }


def _review(row: Object, subset: str) -> Draft:
    values = dig(row, "sample_score.score.value") or {}
    main = dig(row, "sample_score.score.main_score_name")
    metrics = [
        name for name in (main, *values) if name in values and _EVALSCOPE_VERDICT.search(name)
    ]
    asked = row.get("input") or chats.before_last_reply(row.get("messages") or [])
    if isinstance(asked, str):
        # A review has the prompt's messages as one text, with each role in bold.
        _, *parts = _ROLE.split(asked) if _ROLE.match(asked) else [""]
        turns = zip(parts[::2], parts[1::2], strict=True)
        messages = [{"role": role, "content": text.strip()} for role, text in turns]
        asked = _LONE_USER.sub("", asked)
        asked = Templated(asked, messages, is_whole=True) if messages else asked
    return {
        # Repeats of a problem each have an index, and share a group.
        "id": f"{subset}/{as_name(dig(row, 'sample_score.group_id', 'index'))}",
        "problem": asked,
        "expected": row.get("target"),
        "verdicts": {name: values[name] for name in metrics},
        "scores": {name: value for name, value in values.items() if name not in metrics},
    }


EVALSCOPE = Format(
    "evalscope",
    _is_evalscope,
    _evalscope,
    {
        "id": "the subset and index",
        "arm": "the model's folder",
        "problem": "the review's input",
        "expected": "the review's target",
        "completion": "model_output.choices.0.message",
        "reasoning": "the message's reasoning parts",
        "tokens": "model_output.usage.output_tokens",
        "finish_reason": "model_output.choices.0.stop_reason",
        "category": "the subset",
    },
    reads="index model model_output messages input target sample_score",
)


# OpenCompass's `predictions/<model>/<task>.json`, which maps row numbers to samples.

_SPEAKERS = {"HUMAN": "user", "BOT": "assistant", "SYSTEM": "system"}
_SHARD = re.compile(r"(.+)_(0|[1-9]\d{0,2})")


def _is_opencompass(row: Object) -> bool:
    return {"origin_prompt", "prediction"} <= row.keys()


def _opencompass(source: Source) -> Translate:
    envelope = Envelope(source, holds=("origin_prompt",))
    folder = source.file.path.absolute().parent
    # A file that was moved elsewhere may be named after anything.
    is_in_place = folder.parent.name == "predictions" and "id" not in source.file.fields
    task, offset = _task_and_offset(source) if is_in_place else (None, 0)

    def translate(row: Object) -> Iterator[Draft]:
        draft = envelope.draft(row)
        draft["problem"] = draft.get("problem") or _origin_prompt(row["origin_prompt"])
        if task and (number := as_count(draft.get("id"))) is not None:
            draft |= {"id": f"{task}/{offset + number}", "category": task, "stem": ""}
        yield draft

    return translate


def _task_and_offset(source: Source) -> tuple[str, int]:
    """A large task is split into `<task>_0.json` and so on, and each counts its rows from 0."""
    if shard := _SHARD.fullmatch(source.file.stem):
        name = source.file.path.with_name
        earlier = [name(f"{shard[1]}_{number}.json") for number in range(int(shard[2]))]
        if all(path.is_file() for path in earlier):
            return shard[1], sum(1 for path in earlier for _ in rows_of(path, source.file.encoding))
    return source.file.stem, 0


def _origin_prompt(prompt: Any) -> Any:
    if not isinstance(prompt, list) or not all("prompt" in turn for turn in prompt):
        return prompt
    return [
        {"role": _SPEAKERS.get(turn["role"], turn["role"]), "content": turn["prompt"]}
        for turn in prompt
        if turn["prompt"]
    ]


OPENCOMPASS = Format(
    "OpenCompass predictions",
    _is_opencompass,
    _opencompass,
    {"problem": "origin_prompt"},
    reads="origin_prompt",
)
