"""The logs of frameworks that run agents: Inspect AI, SWE-agent and Harbor."""

import re
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import IO, Any

from gallery.messages import GalleryError, one_line, quoted
from gallery.readers import chats, json, limits
from gallery.readers.contents import speaker
from gallery.readers.formats.run_metadata import rows_of
from gallery.readers.opening import DAMAGE, INSPECT_HEADERS, allowance, damaged, open_zip
from gallery.readers.source import (
    DATA_SUFFIX,
    Contents,
    Draft,
    Format,
    NotResults,
    Object,
    RawRow,
    Report,
    Source,
    Translate,
    Unusable,
)
from gallery.readers.values import as_count, as_name, dig, ending

# Inspect AI's `.eval` log, which is a ZIP with a JSON member for each sample.

_SAMPLE = re.compile(r"samples/.*_epoch_\d+\.json", re.DOTALL)


def read_archive(stream: IO[bytes], report: Report) -> Contents:
    members = _members(stream, report)
    return Contents("ZIP", members, header=next(members).value)


def _members(stream: IO[bytes], report: Report) -> Iterator[RawRow]:
    """The header, and then each sample."""
    file = report.path
    try:
        archive = open_zip(stream)
        # A sample that was run again is appended under its old name, and the last one counts.
        members = {member.filename: member for member in archive.infolist()}
        size = sum(member.file_size for member in members.values())
        allowance(stream, report).spend(report.file.path, size)

        def load(name: str) -> Any:
            if members[name].file_size > limits.RECORD_BYTES:
                raise limits.too_large(one_line(name), limits.RECORD_BYTES, file)
            with archive.open(members[name]) as member:
                return json.parse_record(member.read(members[name].file_size), report)

        header = next((load(name) for name in INSPECT_HEADERS if name in members), None)
        if header is None and report.file.path.suffix != ".eval":
            raise _not_a_log(members)
        samples = [name for name in members if name.startswith("samples/") and name[-1] != "/"]
        known = isinstance(header, dict) and "eval" in header
        if not known or not all(map(_SAMPLE.fullmatch, samples)):
            cause = "This is not a layout of Inspect AI log that gallery knows."
            raise GalleryError(cause, "Convert it with: inspect log convert --to json", file)
        yield RawRow(None, header)
        for name in sorted(samples, key=_natural_order):
            try:
                yield RawRow(None, load(name))
            except Unusable as problem:
                yield RawRow(None, problem)
    except (*DAMAGE, Unusable) as error:
        raise damaged(error, file) from None


def _not_a_log(names: Collection[str]) -> NotResults:
    holds_data = any(map(DATA_SUFFIX.search, names))
    return NotResults("an archive that was not unpacked", expected=not holds_data)


def _natural_order(name: str) -> list[str]:
    """Members are stored as samples finish, which differs from run to run."""
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


# Inspect AI's samples, from a `.eval` or `.json` log.

_ATTACHMENT = "attachment://"
_GRADES = {"C": True, "I": False, "N": False}
_CONFIGS = ("plan.config", "eval.model_generate_config")


def _is_inspect(sample: Object) -> bool:
    is_sample = {"id", "epoch", "input", "target"} <= sample.keys()
    return is_sample and isinstance(sample.get("output", {}), dict)


def _inspect(source: Source) -> Translate:
    header = source.header
    if as_count(header.get("version", 1)) not in (1, 2):
        cause = f"This Inspect AI log has version {header['version']}, which gallery does not know."
        raise GalleryError(cause, "Export its samples as JSON Lines.", source.report.path)
    if (status := as_name(header.get("status"))) not in (None, "success"):
        source.report.remark(
            f"The run's status is {quoted(status or '')}, so samples may be missing."
        )
    task = as_name(dig(header, "eval.task"))
    settings = {
        key: dig(header, *(f"{config}.{key}" for config in _CONFIGS))
        for key in ("temperature", "max_tokens")
    }
    # The log of a retry has the same task id, and so is the same run.
    settings["stem"] = as_name(dig(header, "eval.task_id"))
    scorers = list(max((sample.get("scores") or {} for sample in source.head), key=len))

    def translate(sample: Object) -> Iterator[Draft]:
        if sample.get("invalidation"):
            raise Unusable("it was invalidated in Inspect AI")
        attachments = sample.get("attachments") or {}
        prompt, output, messages = (
            _resolved(sample.get(key), attachments) for key in ("input", "output", "messages")
        )
        messages = messages or []
        if (limit := sample.get("limit")) and not dig(output, "choices.0"):
            output, messages = _at_limit(sample, messages)
        model = dig(header, "eval.model") or dig(output, "model")
        draft = {
            **settings,
            "id": "/".join(filter(None, (task, as_name(sample["id"])))),
            "arm": model,
            "model": model,
            "sample": (as_count(sample["epoch"]) or 1) - 1,
            "problem": prompt,
            "options": sample.get("choices"),
            "expected": sample["target"],
            "completion": dig(output, "choices.0.message"),
            "verdicts": _verdicts(sample.get("scores") or {}, scorers),
            "tokens": dig(output, "usage.output_tokens"),
            "reasoning_tokens": dig(output, "usage.reasoning_tokens"),
            "finish_reason": _ending(limit, dig(output, "choices.0.stop_reason")),
            "category": dig(sample, "metadata.category", "metadata.subject") or task,
            "error": sample.get("error") or dig(output, "error"),
        }
        if draft["completion"]:
            draft["completion"] = chat = _chat(prompt, messages, draft["completion"])
            if len(chat.flat) > 1:
                draft["tokens"] = _tokens_of_all_turns(sample, messages, model)
        if dig(output, "choices.1"):
            cause = "This sample has several choices. Only the first, which was scored, is shown."
            source.report.warn(
                "samples with further choices", cause, "Use epochs for further samples."
            )
        yield draft

    return translate


def _ending(limit: Any, reason: Any) -> Any:
    """A limit cuts a sample off, unless a filter or a person ended it."""
    if not limit or ending(reason) == "filtered":
        return reason
    return "aborted" if dig(limit, "type") == "operator" else "length"


def _chat(prompt: Any, messages: list[Any], reply: Any) -> chats.Chat:
    """The flat text starts at the first reply. Worked examples in the input stay in the problem."""
    given = [speaker(message) for message in prompt] if isinstance(prompt, list) else []
    replies = [i for i, message in enumerate(messages) if speaker(message) == "assistant"]
    replies = replies[given.count("assistant") :]
    first = replies[0] if replies else len(messages)
    before = [message for message in messages[:first] if speaker(message) == "system"]
    before += [message for message in messages[:first] if speaker(message) == "user"][-1:]
    return chats.ending_in(reply, before + messages[first:], start=len(before))


def _verdicts(scores: Object, scorers: list[str]) -> Object:
    """By path. The run's first scorer leads, even in a sample on which it crashed."""
    verdicts: Object = {}
    for scorer in dict.fromkeys([*scorers[:1], *scores]) if scores else ():
        path, value = f"scores.{scorer}.value", dig(scores.get(scorer), "value")
        if isinstance(value, dict):
            # Of a score's named parts, only `correct` is clearly the verdict.
            verdicts.setdefault(f"{path}.correct" if "correct" in value else "", None)
            verdicts.update({f"{path}.{part}": _grade(grade) for part, grade in value.items()})
        else:
            verdicts[path] = _grade(value)
    return verdicts


def _grade(value: Any) -> Any:
    return _GRADES.get(value, value) if isinstance(value, str) else value


def _calls(sample: Object) -> list[Any]:
    """The output of each call to a model, up to any limit that ended the sample."""
    events = takewhile(lambda event: event["event"] != "sample_limit", sample.get("events") or ())
    return [event.get("output") for event in events if event["event"] == "model"]


def _at_limit(sample: Object, messages: list[Any]) -> tuple[Any, list[Any]]:
    """A reply that passes a limit is kept only in its event. Gives the output and the messages."""
    output = _resolved((_calls(sample) or [None])[-1], sample.get("attachments") or {})
    reply = dig(output, "choices.0.message") or {"role": "assistant", "content": ""}
    return output or {"choices": [{"message": reply}]}, [*messages, reply]


def _tokens_of_all_turns(sample: Object, messages: list[Any], model: Any) -> Any:
    """`model_usage` counts a grader's calls too, where the model graded itself."""
    replies = sum(speaker(message) == "assistant" for message in messages)
    calls = sum(dig(output, "model") == model for output in _calls(sample))
    usage = (sample.get("model_usage") or {}).get(model)
    return dig(usage, "output_tokens") if calls <= replies else None


def _resolved(value: Any, attachments: Object) -> Any:
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), value)
    if attachments and isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    if attachments and isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return value


INSPECT = Format(
    "Inspect AI log",
    _is_inspect,
    _inspect,
    {
        "id": "the task and id",
        "arm": "eval.model",
        "sample": "epoch, less 1",
        "problem": "input",
        "expected": "target",
        "completion": "output.choices.0.message",
        "reasoning": "the message's reasoning parts",
        "correct": "scores",
        "tokens": "output.usage.output_tokens",
        "finish_reason": "output.choices.0.stop_reason",
        "category": "metadata.category, or the task",
    },
    reads="id epoch input choices target messages output scores attachments error limit "
    "model_usage events invalidation",
)


# SWE-agent's `.traj`, with a file for each episode.


def _is_swe_agent(record: Object) -> bool:
    is_file = "trajectory" in record and not record.keys().isdisjoint(("environment", "info"))
    return is_file and chats.is_conversation(record.get("history"))


def _swe_agent(source: Source) -> Translate:
    name, folder = source.file.stem.removesuffix(".traj"), source.file.path.absolute().parent

    def translate(record: Object) -> Iterator[Draft]:
        # Beside a call, `action` is that call again, as SWE-agent turned it into a command.
        history = [
            {**message, "action": None} if message.get("tool_calls") else message
            for message in record["history"]
            if not message.get("is_demo")
        ]
        first = [speaker(message) for message in history].index("assistant")
        # Without function calling, what a command printed comes back as the user's message.
        messages = [
            {**message, "role": "tool"} if at > first and message["role"] == "user" else message
            for at, message in enumerate(history)
        ]
        yield {
            "id": record.get("instance_id") or (name if source.lone else None),
            "problem": chats.opening(history[first - 1 :: -1]),
            "completion": chats.Chat(messages, chats.chat_of(history).flat),
            "stem": "" if source.lone else None,
            "folder": folder.parent.name if folder.name == name else None,
        }

    return translate


SWE_AGENT = Format(
    "SWE-agent trajectory",
    _is_swe_agent,
    _swe_agent,
    {"id": "the file's name", "problem": "history (the task)", "completion": "history"},
    reads="history instance_id",
)


# Harbor's ATIF trajectories, with a file for each episode.


def _is_atif(record: Object) -> bool:
    return str(record.get("schema_version")).startswith("ATIF") and "steps" in record


def _atif_messages(trajectory: Object) -> Iterator[Object]:
    """A step holds its calls' results. A subagent's steps follow the step that names it."""
    waiting = list(trajectory.get("subagent_trajectories") or ())
    for at, step in enumerate(trajectory["steps"], 1):
        results = dig(step, "observation.results") or ()
        role = "assistant" if step["source"] == "agent" else step["source"]
        kept = {key: value for key, value in step.items() if key not in ("observation", "source")}
        is_last = at == len(trajectory["steps"])
        if not is_last:
            yield {**kept, "role": role}
        for inner in list(waiting):
            if is_last or str(dig(inner, "trajectory_id", "session_id")) in str(results):
                waiting.remove(inner)
                yield from ({**one, "is_delegated": True} for one in _atif_messages(inner))
        if is_last:
            yield {**kept, "role": role}
        for result in results:
            sender = "system" if role == "system" else "tool"
            yield {"role": sender, "tool_call_id": result.get("source_call_id"), **result}


def _atif(source: Source) -> Translate:
    folder = source.file.path.absolute().parent
    outcomes = rows_of(folder.parent / "result.json", source.file.encoding)
    outcome = next(outcomes, None) if folder.name == "agent" else None
    rewards = dig(outcome, "verifier_result.rewards")

    def translate(record: Object) -> Iterator[Draft]:
        messages, model = list(_atif_messages(record)), dig(record, "agent.model_name")
        yield {
            "id": dig(outcome, "task_name"),
            "scores": rewards if isinstance(rewards, dict) else {},
            "arm": model or dig(record, "agent.name"),
            "model": model,
            "problem": chats.opening(messages),
            "completion": chats.whole_chat(messages),
            "tokens": as_count(dig(record, "final_metrics.total_completion_tokens")),
        }

    return translate


ATIF = Format(
    "ATIF trajectory",
    _is_atif,
    _atif,
    {
        "id": "task_name in the trial's result.json",
        "arm": "agent.model_name",
        "problem": "steps (first message)",
        "completion": "steps (every message)",
        "tokens": "final_metrics.total_completion_tokens",
    },
    reads="schema_version steps agent.model_name subagent_trajectories "
    "final_metrics.total_completion_tokens",
)
