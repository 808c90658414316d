"""The rollouts that verl, verifiers, TRL, NeMo-RL and tinker-cookbook write as they train."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, groupby, pairwise
from typing import Any

from gallery.model import roles
from gallery.readers import chats
from gallery.readers.finder import FieldFinder
from gallery.readers.formats.run_metadata import rows_of
from gallery.readers.scores import add_score, add_scores, numbers
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.statement import Templated, templated_messages, without_bare_template
from gallery.readers.values import as_count, as_name, dig, value_for

# verl's `<step>.jsonl`. Rows have no id and are reordered, so they pair by their prompt.

_UID = re.compile(r"(.+_\d+)_(\d{1,6})")


def _is_verl(row: Object) -> bool:
    is_dump = {"input", "output", "step", "score"} <= row.keys()
    return is_dump and isinstance(row["input"], str) and "id" not in row


def _place(row: Object) -> tuple[str, int]:
    """A `uid` is `<prompt>_<rollout>_<output>`, and one rollout may have several outputs."""
    match = _UID.fullmatch(str(row.get("uid")))
    return (match[1], int(match[2])) if match else ("", 0)


def _later_rows(source: Source) -> dict[str, list[Object]]:
    """For each rollout that has a first row and more, the others in order."""
    firsts, later = set(), defaultdict(list)
    has_uids = any(_place(row)[0] for row in source.head)
    for row in rows_of(source.file.path, source.file.encoding) if has_uids else ():
        session, output = _place(row)
        if output:
            later[session].append(row)
        else:
            firsts.add(session)
    return {
        session: sorted(rows, key=_place) for session, rows in later.items() if session in firsts
    }


def _episode(rows: list[Object]) -> chats.Chat:
    """Each row's input repeats what came before, and then has the reply to the last output."""
    messages = [{"role": "assistant", "content": rows[0]["output"]}]
    for before, row in pairwise(rows):
        _, found, new = row["input"].rpartition(before["output"].strip() or "\0")
        given = without_bare_template(new if found else row["input"])
        turns = given.messages if isinstance(given, Templated) else []
        if not found:
            replies = [at for at, turn in enumerate(turns, 1) if turn["role"] == "assistant"]
            turns = turns[max(replies, default=0) :]
        messages += turns or ([{"role": "user", "content": new}] if new.strip() else [])
        messages.append({"role": "assistant", "content": row["output"]})
    return chats.whole_chat(messages)


def _verl(source: Source) -> Translate:
    source.report.remark("The score is a reward, so it is not taken for a verdict.")

    later = _later_rows(source)

    def translate(row: Object) -> Iterator[Draft]:
        session, output = _place(row)
        if output and session in later:
            return
        rows = [row, *later.get(session, ())]
        row = rows[-1]
        # A number in `acc` may be a copy of the reward.
        if is_graded := isinstance(row.get("acc"), bool):
            source.report.use("correct", "acc")
            source.report.taken.add("acc")
        draft = {
            "problem": without_bare_template(rows[0]["input"]),
            "expected": dig(row, "gts.ground_truth", "gts.target", "gts"),
            "completion": _episode(rows) if len(rows) > 1 else row["output"],
            "correct": row["acc"] if is_graded else None,
            "step": row["step"],
            "label": f"Step {row.get('step')}",
        }
        add_scores(draft, row, source)
        # Each key that the reward function returned has a field.
        for key in (key for key in row if _is_reward(key, row) and key != "acc"):
            add_score(draft, key, key, row[key], source)
        yield draft

    return translate


VERL = Format(
    "verl rollouts",
    _is_verl,
    _verl,
    {"problem": "input", "expected": "gts", "completion": "output", "step": "step"},
    reads="input output gts step uid",
)


# The episodes of verifiers 0.4. Earlier versions write ordinary records.


def _is_verifiers(row: Object) -> bool:
    return isinstance(row.get("traces"), list) and isinstance(dig(row, "task.data"), dict)


def _verifiers(source: Source) -> Translate:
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
            "expected": value_for("expected", data),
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


VERIFIERS = Format(
    "verifiers episodes",
    _is_verifiers,
    _verifiers,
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


# TRL's `completions_<step>.parquet`. Users add columns of their own, such as the answer key.


def _is_trl(row: Object) -> bool:
    return {"step", "prompt", "completion", "advantage"} <= row.keys()


def _is_reward(key: str, row: Object) -> bool:
    """Each reward function has a column. One may be called `correctness`, and is still a reward."""
    is_other = roles.normalised_key(key) in roles.KNOWN and not roles.keys_for("correct", [key])
    return isinstance(row[key], float) and key != "advantage" and not is_other


def _trl(source: Source) -> Translate:
    rewards = dict.fromkeys(key for row in source.head for key in row if _is_reward(key, row))

    def without_rewards(row: Object) -> Object:
        return {key: value for key, value in row.items() if key not in rewards}

    finder = FieldFinder(source, list(map(without_rewards, source.head)))

    def translate(row: Object) -> Iterator[Draft]:
        draft = finder.draft(without_rewards(row))
        if isinstance(draft.get("problem"), str):
            draft["problem"] = without_bare_template(draft["problem"])
        for key in rewards:
            add_score(draft, key, key, row.get(key), source)
        yield {"split": "train", **draft}

    return translate


TRL = Format("TRL completions", _is_trl, _trl, {}, reads="")


# NeMo-RL's `train_data_step<N>.jsonl` and `val_data_step<N>.jsonl`. Each value is in a list of one.


def _is_nemo(row: Object) -> bool:
    content = row.get("content")
    return {"rewards", "idx"} <= row.keys() and isinstance(content, list) and len(content) == 1


def _nemo(source: Source) -> Translate:
    def translate(row: Object) -> Iterator[Draft]:
        (logged,) = row["content"]
        mask = dig(row, "token_loss_mask.0") or []
        messages = _with_roles(logged, mask) if isinstance(logged[0], str) else logged
        replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
        prompt, episode = messages[: replies[0]], messages[replies[0] : replies[-1] + 1]
        whole = "".join(message["content"] for message in prompt)
        episode = [m | {"role": "tool"} if m["role"] == "environment" else m for m in episode]
        yield {
            "problem": whole if templated_messages(whole) else prompt,
            "completion": episode if len(episode) > 1 else episode[0],
            "tokens": sum(mask) if mask else None,
        }

    return translate


def _with_roles(texts: list[str], mask: list[int]) -> list[Object]:
    """Training logs no roles. After the prompt, the model and the environment take turns."""
    has_system = [message["role"] for message in templated_messages(texts[0])] == ["system"]
    replies = sum(is_written for is_written, _ in groupby(map(bool, mask)))
    before = len(texts) - 2 * replies - 1 if replies else 0
    opening = [*["system"] * max(before, has_system), "user"]
    turns = zip(cycle(("assistant", "environment")), texts[len(opening) :])
    said = [*zip(opening, texts, strict=False), *turns]
    return [{"role": role, "content": text} for role, text in said]


NEMO = Format(
    "NeMo-RL rollouts",
    _is_nemo,
    _nemo,
    {"problem": "content", "completion": "content"},
    reads="content token_loss_mask",
)


# tinker-cookbook's `iteration_<N>/<name>_logtree.json`, which is a page's tree of HTML elements.

_RESPONSE = re.compile(r"Policy Response|Completion \d+")


def _is_logtree(document: Object) -> bool:
    return "started_at" in document and isinstance(dig(document, "root.children"), list)


def _logtree(source: Source) -> Translate:
    source.report.remark("A logtree holds only the groups that `num_groups_to_log` allows.")
    name = source.file.stem.removesuffix("_logtree")
    return lambda document: ({"arm": name, **draft} for draft in _attempts(document["root"]))


def _attempts(node: Object) -> Iterator[Draft]:
    sections = [child for child in node["children"] if isinstance(child, dict)]
    titles = [_text(s["children"][0]) if s["tag"] == "section" else "" for s in sections]
    prompt: list[Object] = []
    for at, (title, section) in enumerate(zip(titles, sections, strict=True)):
        if title == "Prompt":
            prompt = _messages(section)
        elif _RESPONSE.fullmatch(title):
            # Rollouts run at once, so a table that comes any later may be another's.
            table = _table(sections[at + 1]) if titles[at + 1 : at + 2] == ["Reward"] else {}
            reply = _messages(section)
            yield {
                # Where there is an answer key, the messages before the last are worked examples.
                "problem": prompt[-1:] if "reference_answer" in table else prompt,
                "completion": reply[0]
                if len(reply) == 1
                else reply or _text(section["children"][1]),
                "expected": table.get("reference_answer"),
                "correct": table.get("correct"),
                "scores": {"reward": table.get("reward")},
            }
        else:
            yield from _attempts(section)


def _elements(node: Any) -> Iterator[Object]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _elements(child)


def _text(node: Any) -> str:
    return html.unescape(node) if isinstance(node, str) else "".join(map(_text, node["children"]))


def _messages(section: Object) -> list[Object]:
    return [message for node in _elements(section) for message in dig(node, "data.messages") or ()]


def _table(section: Object) -> dict[str, str]:
    rows = (node["children"] for node in _elements(section) if node["tag"] == "tr")
    return {_text(cells[0]): _text(cells[-1]) for cells in rows}


LOGTREE = Format(
    "tinker-cookbook logtree",
    _is_logtree,
    _logtree,
    {
        "problem": "Prompt",
        "completion": "Policy Response",
        "expected": "reference_answer",
        "correct": "correct",
    },
    reads="root",
)
