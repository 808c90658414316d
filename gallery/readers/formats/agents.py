"""Agents' episodes with a file to each: SWE-agent's `.traj`, and Harbor's ATIF trajectories."""

from collections.abc import Iterator

from gallery.readers import chats
from gallery.readers.formats.run_metadata import rows_of
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import as_count, dig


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
        first = [chats.speaker(message) for message in history].index("assistant")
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


_SWE_AGENT = Format(
    "SWE-agent trajectory",
    _is_swe_agent,
    _swe_agent,
    {"id": "the file's name", "problem": "history (the task)", "completion": "history"},
    reads="history instance_id",
)


def _is_atif(record: Object) -> bool:
    return str(record.get("schema_version")).startswith("ATIF") and "steps" in record


def _messages(trajectory: Object) -> Iterator[Object]:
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
                yield from ({**one, "is_delegated": True} for one in _messages(inner))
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
        messages, model = list(_messages(record)), dig(record, "agent.model_name")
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


_ATIF = Format(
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
FORMATS = (_SWE_AGENT, _ATIF)
