"""A chat as the model's reply, however an API, a training set or an agent framework writes it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from gallery.messages import one_line, quoted
from gallery.model import roles
from gallery.model.samples import Content, Message, Sender, Span
from gallery.readers.contents import (
    BLOB,
    CONTENTS,
    TOOLS,
    Piece,
    flat_reasoning,
    flat_text,
    load_image,
    pieces_of,
    pieces_of_message,
    speaker,
    unread,
)
from gallery.readers.source import Object, Report
from gallery.readers.values import as_name, dig, paragraphs


class Chat(NamedTuple):
    """A draft's completion, where the model's reply is one of several messages."""

    messages: list[Any]
    flat: range
    """The messages that make the flat text. The last is the reply, and the rest its reasoning."""


class Said(NamedTuple):
    """One message of a file, or the parts of one reply."""

    raw: Any
    pieces: list[Piece]
    is_flat: bool = True
    name: str | None = None
    turn: int = 0


class Reply(NamedTuple):
    text: str
    reasoning: str | None = None
    said: Sequence[Said] = ()

    @property
    def withheld(self) -> bool:
        """Some of the reasoning is a summary, or redacted."""
        return any(piece.withheld for one in self.said for piece in one.pieces)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and speaker(value[0]) is not None


def are_conversations(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(is_conversation, value))


def read_message(message: Object) -> Reply:
    return _reply(message, pieces_of_message(message))


def read_content(content: Any) -> Reply:
    """A string, or a list of parts."""
    return _reply(content, pieces_of(content))


def _reply(raw: Any, pieces: list[Piece]) -> Reply:
    return Reply(flat_text(pieces), flat_reasoning(pieces) or None, [Said(raw, pieces)])


def chat_of(messages: list[Any], whole: bool = False) -> Chat:
    """The flat text starts where the user last spoke, or with `whole`, at the first message."""
    start, end = _last_exchange(messages)
    return Chat(messages, range(0 if whole else start, end))


def whole_chat(messages: list[Any]) -> Chat:
    """The flat text, and so the hash, covers every exchange."""
    end = _last_exchange(messages)[1]
    replies = (at for at, message in enumerate(messages) if speaker(message) == "assistant")
    return Chat(messages, range(next(replies, end), end))


def ending_in(reply: Any, messages: list[Any], start: int | None = None) -> Chat:
    """Where a record also keeps its last reply apart, that stands for the last in `messages`."""
    end = _last_exchange(messages)[1]
    at = end - 1 if end else len(messages)
    messages = [*messages[:at], _as_message(reply), *messages[at + 1 :]]
    return Chat(messages, range(at if start is None else start, at + 1))


def followed_by(reply: Any, messages: list[Any]) -> Chat:
    """A reply in a field of its own follows the chat, unless it only repeats the chat's last."""
    message, flat = _as_message(reply), chat_of(messages).flat
    if flat and read_message(messages[flat[-1]])[:2] == read_message(message)[:2]:
        return Chat(messages, flat[-1:])
    return Chat([*messages, message], range(len(messages), len(messages) + 1))


def _as_message(reply: Any) -> Any:
    return reply if speaker(reply) else {"role": "assistant", "content": reply}


def before_last_reply(messages: list[Any]) -> list[Any]:
    start, end = _last_exchange(messages)
    return messages[:start] if start < end else messages


def _last_exchange(messages: list[Any]) -> tuple[int, int]:
    """The range from after a user's or system message to the model's last message."""
    speakers = [speaker(message) for message in messages]
    end = len(speakers)
    while end and speakers[end - 1] != "assistant":
        end -= 1
    start = end
    while start and speakers[start - 1] not in ("user", "system", None):
        start -= 1
    return start, end


def read_chat(chat: Chat) -> Reply | None:
    """None if the model said nothing in it."""
    said = [
        Said(raw, pieces_of_message(raw) if isinstance(raw, dict) else [], at in chat.flat)
        for at, raw in enumerate(chat.messages)
    ]
    if not chat.flat:
        own = [p.content.text for one in said for p in one.pieces if p.role == "assistant"]
        return Reply("\n\n".join(own), None, said) if own else None
    *steps, last = (said[at] for at in chat.flat)
    thoughts = []
    for step in steps:
        text = _label(step.raw) + flat_text(step.pieces)
        thoughts += [flat_reasoning(step.pieces), text.strip("\n")]
    reasoning = paragraphs(*thoughts, flat_reasoning(last.pieces))
    return Reply(flat_text(last.pieces), reasoning or None, said)


def _label(message: Any) -> str:
    return "" if (who := speaker(message)) == "assistant" else f"[{who}] "


# The messages that a page shows.


def messages_of(reply: Reply, apart: str, report: Report) -> list[Message]:
    """What is shown. `apart` is reasoning from a field of the record, which leads the flat text."""
    messages: list[Message] = []
    tools: dict[str | None, str] = {}
    for said, pieces in _located(reply, len(apart)):
        account_for(said, report)
        for index, (role, own) in enumerate(_by_sender(said, pieces)):
            tools |= {p.call_id: p.content.name for p in own if p.call_id and p.content.name}
            contents = [c for p in own if (c := _content(p, tools, report)) is not None]
            if speaker(said.raw) == "user":
                for at, content in enumerate(contents):
                    text, system = without_system(content.text)
                    contents[at] = content._replace(text=text)
                    messages += system
            # The Responses API has reasoning as an item of its own, before what it leads to.
            if role == "assistant" and not said.turn and messages and _only_thinks(messages[-1]):
                contents[:0] = messages.pop().contents
            name = said.name or (_DELEGATED.get(role) if dig(said.raw, "is_delegated") else None)
            messages.append(Message(role, tuple(contents), name, 0 if index else said.turn))
    if apart and (own_at := [at for at, one in enumerate(messages) if one.role == "assistant"]):
        at = own_at[0 if messages[own_at[0]].turn else -1]
        stored = Span(0, len(apart)) if (reply.reasoning or "").startswith(apart) else None
        thought = Content("reasoning", apart, stored=stored)
        messages[at] = messages[at]._replace(contents=(thought, *messages[at].contents))
    return _beyond_flat_text(messages, reply)


def _beyond_flat_text(messages: list[Message], reply: Reply) -> list[Message]:
    """A lone reply is left out if its flat text shows it all, and its prompt unless tools run."""
    spoken = [message for message in messages if message.role != "system"]
    is_single = [one.role for one in spoken] in (["assistant"], ["user", "assistant"])
    if not is_single or spoken[-1].turn:
        return messages
    if all(_is_plain(piece) for said in reply.said if said.is_flat for piece in said.pieces):
        return [message for message in messages if message.role == "system"]
    has_tools = any(content.kind == "call" for content in spoken[-1].contents)
    return [message for message in messages if has_tools or message.role != "user"]


def _is_plain(piece: Piece) -> bool:
    kind = "reasoning" if piece.is_thought else "text"
    return (piece.content.kind, piece.content.text) == (kind, piece.flat)


def _only_thinks(message: Message) -> bool:
    is_own = message.role == "assistant" and not message.turn
    return is_own and all(content.kind == "reasoning" for content in message.contents)


def _located(reply: Reply, start: int) -> Iterator[tuple[Said, list[Piece]]]:
    """Each piece with its place in the flat text, where a message's reasoning comes first."""
    reasoning = reply.reasoning or ""
    text, last = reasoning + reply.text, [said for said in reply.said if said.is_flat][-1:]
    for said in reply.said:
        pieces = list(said.pieces)
        for is_thought in (True, False) if said.is_flat and not said.turn else ():
            if not is_thought and said is last[0]:
                start = len(reasoning)
            elif not is_thought and (found := text.find(_label(said.raw), start)) >= 0:
                start = found + len(_label(said.raw))
            for at, piece in enumerate(pieces):
                flat = piece.flat.strip()
                is_there = flat or (piece.content.kind == "result" and not piece.content.text)
                found = text.find(flat, start) if piece.is_thought == is_thought else -1
                if is_there and found >= 0:
                    start = found + len(flat)
                    content = piece.content._replace(stored=Span(found, start))
                    pieces[at] = piece._replace(content=content)
        yield said, pieces


def _by_sender(said: Said, pieces: list[Piece]) -> Iterator[tuple[Sender, list[Piece]]]:
    """A result is the tool's, even inside a message of the user's or the model's."""
    who = speaker(said.raw) or "assistant"
    if said.turn and who not in _NOT_AGENTS and _name(said.raw):
        who = "assistant"

    def sender(piece: Piece) -> tuple[Sender, str | None]:
        role = piece.role or who
        return _SENDERS.get(role, "user"), piece.call_id if role == "tool" else None

    if not pieces and speaker(said.raw):
        yield _SENDERS.get(who, "user"), []
    for (role, _), own in groupby(pieces, sender):
        yield role, list(own)


_DELEGATED = {"assistant": "Subagent", "user": "To the subagent"}
_SENDERS: dict[str, Sender] = {"system": "system", "assistant": "assistant"}
_SENDERS |= dict.fromkeys(TOOLS, "tool")


_SYSTEM_BLOCK = re.compile(r"<<SYS>>(.*?)(?:<</SYS>>\s*|\Z)", re.DOTALL)


def without_system(text: str) -> tuple[str, list[Message]]:
    """Llama 2 has its system message inside the user's."""
    blocks = (Content("text", block.strip()) for block in _SYSTEM_BLOCK.findall(text))
    return _SYSTEM_BLOCK.sub("", text), [Message("system", (block,)) for block in blocks]


def _content(piece: Piece, tools: dict[str | None, str], report: Report) -> Content | None:
    content = piece.content
    if content.kind == "image":
        return load_image(content.text, report)._replace(stored=content.stored)
    if content.kind == "result":
        return content._replace(name=content.name or tools.get(piece.call_id, ""))
    return content if content.text or content.kind == "call" else None


_TEXT_KEY = re.compile(r"content|text|reason(?!$)|think|thought|answer|summary|argument|output")


def account_for(said: Said, report: Report) -> None:
    """Whatever a message holds that was not read is listed, and text also gets a warning."""
    raw = said.raw
    if type(raw) is dict and len(raw) == 2 and "role" in raw and type(raw.get("content")) is str:
        return
    read = "\n".join(f"{piece.content.name}\n{piece.content.text}" for piece in said.pieces)
    for path, text in unread(raw, f"{read}\n{said.name}"):
        report.unread[f"a message's {path or 'text'}"] = None
        is_text = _TEXT_KEY.search(path.rpartition(".")[2]) or len(text.split(None, 4)) > 4
        may_be_blob = len(text) >= 40 or any(piece.withheld for piece in said.pieces)
        is_blob = BLOB.search(path) or (may_be_blob and text.isascii() and " " not in text)
        if is_text and not is_blob:
            report.warn(
                "message texts that were not read",
                f"A message has text in {quoted(path)}, which is not read: {one_line(text, 60)}",
                "To show it, move it into the message's content or reasoning_content.",
            )


# Chats among named agents, in which every message is a turn and `role` says little.

_SPEAKER_KEYS = ("speaker", "agent", "agent_name", "agent_id", "sender", "role_name")
_NOT_AGENTS = ("system", "function_call", *TOOLS)
_ORDINARY_ROLES = ("user", "assistant", *_NOT_AGENTS)


def is_group_chat(value: Any) -> bool:
    """Two agents speak by name. Tools and a prompt's examples have names too, and do not count."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        return False
    spoken = (m for m in value if speaker(m) not in _NOT_AGENTS and _is_message(m))
    return len(set(map(_name, spoken)) - {None}) > 1


def is_any_chat(value: Any) -> bool:
    return is_conversation(value) or is_group_chat(value)


def is_plainly_group_chat(value: Any) -> bool:
    """A stricter test, for a key of any name: passages and settings have a `name` too."""
    return is_group_chat(value) and not value[0].keys().isdisjoint(("role", *_SPEAKER_KEYS))


def is_bare_chat(value: Any) -> bool:
    """A list of messages, where a list of records might have stood."""
    if not (is_conversation(value) or is_plainly_group_chat(value)):
        return False
    return all(
        isinstance(item, dict) and _is_message(item) and not roles.keys_for("completion", item)
        for item in value
    )


def read_group_chat(messages: list[Any]) -> Reply:
    """The flat text has each message as `Name: text`. A system prompt at the start is no turn."""
    turns: list[str] = []
    said = []
    for message in messages:
        name, role, pieces = _name(message), speaker(message), _pieces(message)
        if role == "system" and not name and not turns:
            said.append(Said(message, pieces, is_flat=False))
            continue
        name, thought = name or role or "unnamed", flat_reasoning(pieces)
        thought = thought and f"<think>{thought}</think>\n\n"
        turns.append(f"{name}: {thought}{flat_text(pieces)}")
        said.append(Said(message, pieces, name=name, turn=len(turns)))
    return Reply("\n\n".join(turns), None, said)


def opening(messages: list[Any]) -> list[Any]:
    """The message that poses the problem, as the user's. Among agents, anyone may pose it."""
    is_group = is_group_chat(messages)
    for message in messages:
        if speaker(message) == "user" or (is_group and speaker(message) != "system"):
            return [{"role": "user", "content": _body(message)}]
    return []


def _is_message(item: dict[str, Any]) -> bool:
    """A record of results may name an agent too, but it also says what was asked."""
    if speaker(item) in _ORDINARY_ROLES and "content" in item:
        return True
    if roles.keys_for("problem", item) or not item.keys().isdisjoint(roles.PROBLEM_IDS):
        return False
    if roles.keys_for("completion", item):
        return not item.keys().isdisjoint(("role", *_SPEAKER_KEYS))
    return not item.keys().isdisjoint(CONTENTS)


def _body(message: Object) -> Any:
    return dig(message, *CONTENTS, *roles.keys_for("completion", message))


def _pieces(message: Object) -> list[Piece]:
    return pieces_of_message({**message, "content": _body(message) or ""})


def _name(message: dict[str, Any]) -> str | None:
    name, role = dig(message, "name", *_SPEAKER_KEYS), speaker(message)
    # Beside an ordinary role, `source` says how a message came about and not who sent it.
    if name in (None, "") and role not in _ORDINARY_ROLES:
        name = dig(message, "role", "from", "source")
    return as_name(name) if isinstance(name, str | int) else None
