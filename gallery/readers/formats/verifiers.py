"""verifiers' `results.jsonl`, whose rows are ordinary records, and the episodes of version 0.4."""

from collections.abc import Iterator

from gallery.model import roles
from gallery.readers import chats
from gallery.readers.formats.run_metadata import read_side_file, run_details
from gallery.readers.scores import numbers
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import as_count, as_name, dig


def run_of(source: Source) -> Draft:
    """The environment and the run's details, from `metadata.json`."""
    is_rollout = bool(source.head) and {"prompt", "completion", "reward"} <= source.head[0].keys()
    if source.lone or source.file.stem != "results" or not is_rollout:
        return {}
    metadata = read_side_file(source, "metadata.json")
    if not (environment := as_name(dig(metadata, "env_id", "env"))):
        return {}
    source.report.layouts.add("verifiers")
    run = run_details(metadata)
    # A folder that the user named is a better name than the model's, but a run's id is not.
    if "--" in source.file.path.absolute().parent.parent.name:
        run["folder"] = as_name(metadata.get("model"))
    for key, role in (("task", "id"), ("category", "category")):
        if role not in source.file.fields:
            run[key] = environment
    return run


def _recognises(row: Object) -> bool:
    return isinstance(row.get("traces"), list) and isinstance(dig(row, "task.data"), dict)


def _translator(source: Source) -> Translate:
    def translate(row: Object) -> Iterator[Draft]:
        data, environment = row["task"]["data"], as_name(dig(row, "env.name", "env.id"))
        id, split = dig(row, "task.data.idx", "task.key"), dig(row, "run.work.type")
        shared = {
            # An environment numbers its training and its held-out problems from 0.
            "id": f"train/{id}" if split == "train" and id is not None else id,
            "step": dig(row, "run.work.step"),
            "split": split,
            "task": environment,
            "category": environment,
            "expected": dig(data, *roles.keys_for("expected", data)),
        }
        agents = {dig(trace, "agent.name") for trace in row["traces"]}
        for trace in row["traces"] or [{}]:
            # Nodes form a tree, and come in the order in which they were written.
            messages = [node["message"] for node in trace.get("nodes") or ()]
            calls = [call for call in trace.get("calls") or () if call.get("node") is not None]
            last = calls[-1] if calls else {}
            model = last.get("model") or dig(trace, "agent.config.model")
            counts = [as_count(dig(call, "usage.completion_tokens")) for call in calls]
            yield shared | {
                "arm": f"{model}, {dig(trace, 'agent.name')}" if len(agents) > 1 else model,
                "model": model,
                "problem": data.get("prompt") or chats.opening(messages),
                "completion": chats.whole_chat(messages),
                "tokens": None if None in counts else sum(filter(None, counts)),
                "finish_reason": last.get("finish_reason"),
                "scores": _scores(trace.get("rewards") or {}),
                "error": dig(trace, "errors.0") or dig(row, "errors.0"),
            }

    return translate


def _scores(rewards: Object) -> Object:
    """The total is not stored. It is the weighted sum of the parts, if every part is known."""
    parts = numbers({name: dig(part, "score") for name, part in rewards.items()})
    if not parts or len(parts) < len(rewards):
        return parts
    weights = numbers({name: part.get("weight") for name, part in rewards.items()})
    return {**parts, "reward": sum(parts[name] * weights.get(name, 1) for name in parts)}


FORMAT = Format(
    "verifiers episodes",
    _recognises,
    _translator,
    {
        "id": "task.data.idx",
        "arm": "the calls' model",
        "step": "run.work.step",
        "problem": "task.data.prompt",
        "expected": "task.data.answer",
        "completion": "traces.nodes (every message)",
        "tokens": "the calls' usage",
        "finish_reason": "the last call's",
        "category": "env",
    },
    reads="env task.key task.data.idx task.data.prompt task.data.answer traces.nodes traces.calls "
    "traces.rewards run.work.step run.work.type",
)
