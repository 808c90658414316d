"""Chats that are not saved as one list of messages, rewritten as one."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from gallery.readers.fields import agents, chat, names
from gallery.readers.source import Object, RawRow

_NUMBERED = re.compile(r"(?:message|turn)_?(\d{1,6})")
_CHAT_KEY = re.compile(
    r"(conv|conversation|chat|session|thread|debate|run|task|problem|question)(id|idx|index)"
)


def with_chats_joined(record: Object) -> Object:
    """Agents' messages may lie in rounds, or each under a numbered key, as CAMEL has them."""
    numbered = {}
    for key, value in record.items():
        if type(value) is dict and (match := _NUMBERED.fullmatch(key)):
            numbered[key] = int(match[1])
        elif type(value) is list and (messages := _of_rounds(key, value)):
            record = {**record, key: messages}
    messages = [record[key] for key in sorted(numbered, key=numbered.__getitem__)]
    if not agents.is_plainly_group_chat(messages):
        return record
    return {key: value for key, value in record.items() if key not in numbered} | {
        "messages": messages
    }


def _of_rounds(key: str, rounds: list[Any]) -> list[Any]:
    messages = []
    for one in rounds:
        # Without the word, these may as well be samples that are each a chat.
        if "round" not in key.lower() and not (type(one) is dict and "round" in one):
            return []
        lists = one.values() if type(one) is dict else [one]
        spoken = [inner for inner in lists if type(inner) is list and inner]
        if len(spoken) != 1:
            return []
        messages += spoken[0]
    return messages if agents.is_plainly_group_chat(messages) else []


def is_message_log(values: list[Any]) -> bool:
    """Whether these rows are the messages of several speakers, and not a sample each."""
    rows = [value for value in values if isinstance(value, dict)]
    if not agents.is_bare_chat(rows) or any(names.keys_for("problem", row) for row in rows):
        return False
    return agents.is_group_chat(rows) or len(set(map(chat.speaker, rows))) > 1


def chats_of_log(rows: list[RawRow]) -> Iterator[RawRow]:
    """A record for each chat, with the fields that all its messages share."""
    spoken = [row for row in rows if isinstance(row.value, dict)]
    yield from (row for row in rows if not isinstance(row.value, dict))
    keys = [key for key in spoken[0].value if _CHAT_KEY.fullmatch(names.normalised_key(key))]
    # An `id` is the chat's if neighbours share it, and otherwise the message's own.
    if not keys and any(
        a is not None and a == b for a, b in pairwise(row.value.get("id") for row in spoken)
    ):
        keys = ["id"]
    chats: dict[str, list[RawRow]] = {}
    for row in spoken:
        chats.setdefault(str([row.value.get(key) for key in keys]), []).append(row)
    for lines in chats.values():
        messages = [row.value for row in lines]
        shared = {k: v for k, v in messages[0].items() if all(m.get(k) == v for m in messages)}
        yield RawRow(lines[0].line, {**shared, "messages": messages})


def debates_by_question(document: Object) -> list[Object]:
    """Each question with its agents' own chats and its answer, as Du et al. (2023) save them.

    The replies are taken round by round. The prompts between them only quote the other agents.
    """
    records = []
    for question, value in document.items():
        if type(value) is not list or len(value) != 2 or not chat.are_conversations(value[0]):
            return []
        turns = [
            (round_, {**message, "name": f"Agent {agent}"})
            for agent, own in enumerate(value[0], 1)
            for round_, message in enumerate(m for m in own if chat.speaker(m) == "assistant")
        ]
        messages = [message for _, message in sorted(turns, key=lambda turn: turn[0])]
        records.append({"question": question, "answer": value[1], "messages": messages})
    return records
