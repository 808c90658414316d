"""The rollouts that TRL, NeMo-RL and tinker-cookbook write as they train."""

import html
import re
from collections.abc import Iterator
from itertools import cycle, groupby
from typing import Any

from gallery.model import roles
from gallery.readers.chats import templated_messages, without_bare_template
from gallery.readers.finder import FieldFinder
from gallery.readers.scores import add_score
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import dig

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


FORMATS = (
    Format("TRL completions", _is_trl, _trl, {}, reads=""),
    Format(
        "NeMo-RL rollouts",
        _is_nemo,
        _nemo,
        {"problem": "content", "completion": "content"},
        reads="content token_loss_mask",
    ),
    Format(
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
    ),
)
