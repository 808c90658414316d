"""evalscope's `predictions/<model>/<subset>.jsonl`, joined with the same file in `reviews/`."""

import re
from collections.abc import Iterator

from gallery.readers import chats
from gallery.readers.formats.run_metadata import rows_of
from gallery.readers.source import Draft, Format, NotResults, Object, Source, Translate
from gallery.readers.values import as_name, dig

_LONE_USER = re.compile(
    r"\A(?:\*\*System\*\*: \n.*?)?\*\*User\*\*: \n(?!.*\*\*User\*\*: )", re.DOTALL
)
_ROLE = re.compile(r"\*\*(System|User|Assistant|Tool)\*\*: \n")
_VERDICT_METRIC = re.compile(r"acc|match|pass|correct|^em$", re.IGNORECASE)


def _is_prediction(row: Object) -> bool:
    return isinstance(dig(row, "model_output.choices"), list)


def _recognises(row: Object) -> bool:
    return "index" in row and (isinstance(row.get("sample_score"), dict) or _is_prediction(row))


def _twin(source: Source, folder: str) -> Iterator[Object]:
    path = source.file.path.absolute()
    twin = path.parent.parent.parent / folder / path.parent.name / path.name
    return filter(_recognises, rows_of(twin, source.file.encoding))


def _translator(source: Source) -> Translate:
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
    is_episode = [chats.speaker(message) for message in messages].count("assistant") > 1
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
    metrics = [name for name in (main, *values) if name in values and _VERDICT_METRIC.search(name)]
    asked = row.get("input") or chats.before_last_reply(row.get("messages") or [])
    if isinstance(asked, str):
        # A review has the prompt's messages as one text, with each role in bold.
        _, *parts = _ROLE.split(asked) if _ROLE.match(asked) else [""]
        turns = zip(parts[::2], parts[1::2], strict=True)
        messages = [{"role": role, "content": text.strip()} for role, text in turns]
        asked = _LONE_USER.sub("", asked)
        asked = chats.Templated(asked, messages, is_whole=True) if messages else asked
    return {
        # Repeats of a problem each have an index, and share a group.
        "id": f"{subset}/{as_name(dig(row, 'sample_score.group_id', 'index'))}",
        "problem": asked,
        "expected": row.get("target"),
        "verdicts": {name: values[name] for name in metrics},
        "scores": {name: value for name, value in values.items() if name not in metrics},
    }


FORMAT = Format(
    "evalscope",
    _recognises,
    _translator,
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
