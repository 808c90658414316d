"""Chats among named agents, in which every message is a turn and `role` says little."""

from typing import Any

from gallery.model import Message
from gallery.readers.fields import chat, names
from gallery.readers.fields.coerce import as_name
from gallery.readers.fields.paths import dig

_SPEAKERS = ("speaker", "agent", "agent_name", "agent_id", "sender", "role_name")
_NOT_AGENTS = ("system", "tool", "function", "function_call", "observation", "ipython")
_ORDINARY_ROLES = ("user", "assistant", *_NOT_AGENTS)


def is_group_chat(value: Any) -> bool:
    """Two agents speak by name. Tools and a prompt's examples have names too, and do not count."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return False
    spoken = (m for m in value if chat.speaker(m) not in _NOT_AGENTS and _is_message(m))
    return len(set(map(_name, spoken)) - {None}) > 1


def is_any_chat(value: Any) -> bool:
    return chat.is_conversation(value) or is_group_chat(value)


def is_plainly_group_chat(value: Any) -> bool:
    """Under a key of any name. Passages and settings have a `name` or a `source` as well."""
    return is_group_chat(value) and not value[0].keys().isdisjoint(("role", *_SPEAKERS))


def is_bare_chat(value: Any) -> bool:
    """A list of messages, where a list of records might have stood."""
    if not (chat.is_conversation(value) or is_plainly_group_chat(value)):
        return False
    return all(
        isinstance(item, dict) and _is_message(item) and not names.keys_for("completion", item)
        for item in value
    )


def read_group_chat(messages: list[Any]) -> chat.Reply:
    """Each message as `Name: text`. A system prompt at the start is nobody's turn."""
    turns: list[str] = []
    places, start, withheld = [], 0, False
    for message in messages:
        name, role = _name(message), chat.speaker(message)
        if role == "system" and not name and not turns:
            continue
        name, said = name or role or "unnamed", _read(message)
        thought = f"<think>{said.reasoning}</think>\n\n" if said.reasoning else ""
        turns.append(f"{name}: {thought}{said.text}")
        places.append(Message(start, start + len(name), start + len(turns[-1])))
        start += len(turns[-1]) + 2
        withheld = withheld or said.withheld
    return chat.Reply("\n\n".join(turns), None, withheld, tuple(places))


def opening(messages: list[Any]) -> str:
    """The first message, which poses the problem."""
    first = next(message for message in messages if chat.speaker(message) != "system")
    return _read(first).text


def _is_message(item: dict[str, Any]) -> bool:
    """A record of results may name an agent too, but it also says what was asked."""
    if chat.speaker(item) in _ORDINARY_ROLES and "content" in item:
        return True
    if names.keys_for("problem", item) or not item.keys().isdisjoint(names.PROBLEM_IDS):
        return False
    if names.keys_for("completion", item):
        return not item.keys().isdisjoint(("role", *_SPEAKERS))
    return not item.keys().isdisjoint(chat.CONTENTS)


def _read(message: dict[str, Any]) -> chat.Reply:
    content = dig(message, *chat.CONTENTS, *names.keys_for("completion", message))
    return chat.read_message({**message, "content": content})


def _name(message: dict[str, Any]) -> str | None:
    name, role = dig(message, "name", *_SPEAKERS), chat.speaker(message)
    # Beside an ordinary role, `source` says how a message came about and not who sent it.
    if name in (None, "") and role not in _ORDINARY_ROLES:
        name = dig(message, "role", "from", "source")
    return as_name(name) if isinstance(name, str | int) else None
