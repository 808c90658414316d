"""Chats among named agents, in which every message is a turn and `role` says little."""

from typing import Any

from gallery.model import Message
from gallery.readers.fields import chat
from gallery.readers.fields.coerce import as_name
from gallery.readers.fields.paths import dig

_NAMES = ("name", "speaker", "agent", "agent_name", "sender")
_NOT_AGENTS = ("system", "tool", "function", "function_call", "observation", "ipython")
_ORDINARY_ROLES = ("user", "assistant", *_NOT_AGENTS)


def is_group_chat(value: Any) -> bool:
    """Two agents speak by name. Tools and a prompt's examples have names too, and do not count."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return False
    names = {
        _name(message)
        for message in value
        if chat.speaker(message) not in _NOT_AGENTS and not message.keys().isdisjoint(chat.CONTENTS)
    }
    return len(names - {None}) > 1


def read_group_chat(messages: list[Any]) -> chat.Reply:
    """Each message as `Name: text`. A system prompt at the start is nobody's turn."""
    turns: list[str] = []
    places, start, withheld = [], 0, False
    for message in messages:
        name, role = _name(message), chat.speaker(message)
        if role == "system" and not name and not turns:
            continue
        name, said = name or role or "unnamed", chat.read_message(message)
        thought = f"<think>{said.reasoning}</think>\n\n" if said.reasoning else ""
        turns.append(f"{name}: {thought}{said.text}")
        places.append(Message(start, start + len(name), start + len(turns[-1])))
        start += len(turns[-1]) + 2
        withheld = withheld or said.withheld
    return chat.Reply("\n\n".join(turns), None, withheld, tuple(places))


def opening(messages: list[Any]) -> str:
    """The first message, which poses the problem."""
    first = next(message for message in messages if chat.speaker(message) != "system")
    return chat.read_message(first).text


def _name(message: dict[str, Any]) -> str | None:
    name, role = dig(message, *_NAMES), chat.speaker(message)
    # Beside an ordinary role, `source` says how a message came about and not who sent it.
    if name in (None, "") and role not in _ORDINARY_ROLES:
        name = dig(message, "role", "from", "source")
    return as_name(name) if isinstance(name, str | int) else None
