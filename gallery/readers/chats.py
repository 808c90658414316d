"""Chats and prompts, as the APIs, training sets and agent frameworks write them."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from string import ascii_uppercase
from typing import Any, NamedTuple

from gallery.messages import one_line, quoted
from gallery.model import roles
from gallery.model.samples import Content, Message, Sender, Span
from gallery.readers import images
from gallery.readers.contents import (
    BLOB,
    TOOLS,
    Piece,
    flat_reasoning,
    flat_text,
    pieces_of,
    pieces_of_message,
    unread,
)
from gallery.readers.contents import CONTENTS as CONTENTS
from gallery.readers.contents import is_parts as is_parts
from gallery.readers.contents import speaker as speaker
from gallery.readers.source import Object, RawRow, Report
from gallery.readers.values import as_expected, as_name, as_text, dig

# A chat as the model's reply in flat text, and as the messages that are shown.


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
    withheld: bool = False
    """Some of the reasoning is a summary, or redacted."""
    said: Sequence[Said] = ()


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
    withheld = any(piece.withheld for piece in pieces)
    return Reply(flat_text(pieces), flat_reasoning(pieces) or None, withheld, [Said(raw, pieces)])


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
    reply = reply if speaker(reply) else {"role": "assistant", "content": reply}
    at = end - 1 if end else len(messages)
    return Chat(
        [*messages[:at], reply, *messages[at + 1 :]], range(at if start is None else start, at + 1)
    )


def read_chat(chat: Chat) -> Reply | None:
    """None if the model said nothing in it."""
    said = [
        Said(raw, pieces_of_message(raw) if isinstance(raw, dict) else [], at in chat.flat)
        for at, raw in enumerate(chat.messages)
    ]
    withheld = any(piece.withheld for one in said for piece in one.pieces)
    if not chat.flat:
        own = [p.content.text for one in said for p in one.pieces if p.role == "assistant"]
        return Reply("\n\n".join(own), None, withheld, said) if own else None
    *steps, last = (said[at] for at in chat.flat)
    thoughts = []
    for step in steps:
        text = _label(step.raw) + flat_text(step.pieces)
        thoughts += [flat_reasoning(step.pieces), text.strip("\n")]
    reasoning = "\n\n".join(filter(None, (*thoughts, flat_reasoning(last.pieces))))
    return Reply(flat_text(last.pieces), reasoning or None, withheld, said)


def _label(message: Any) -> str:
    return "" if (who := speaker(message)) == "assistant" else f"[{who}] "


def messages_of(reply: Reply, apart: str, report: Report) -> list[Message]:
    """What is shown. `apart` is reasoning from a field of the record, which leads the flat text."""
    messages: list[Message] = []
    tools: dict[str | None, str] = {}
    for said, pieces in _located(reply, len(apart)):
        _account_for(said, report)
        for index, (role, own) in enumerate(_by_sender(said, pieces)):
            tools |= {p.call_id: p.content.name for p in own if p.call_id and p.content.name}
            contents = [c for p in own if (c := _content(p, tools, report)) is not None]
            for at, content in enumerate(contents) if speaker(said.raw) == "user" else ():
                text, system = _without_system(content.text)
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


def _without_system(text: str) -> tuple[str, list[Message]]:
    """Llama 2 has its system message inside the user's."""
    blocks = (Content("text", block.strip()) for block in _SYSTEM_BLOCK.findall(text))
    return _SYSTEM_BLOCK.sub("", text), [Message("system", (block,)) for block in blocks]


def _content(piece: Piece, tools: dict[str | None, str], report: Report) -> Content | None:
    content = piece.content
    if content.kind == "image":
        return images.load(content.text, report)._replace(stored=content.stored)
    if content.kind == "result":
        return content._replace(name=content.name or tools.get(piece.call_id, ""))
    return content if content.text or content.kind == "call" else None


_TEXT_KEY = re.compile(r"content|text|reason(?!$)|think|thought|answer|summary|argument|output")


def _account_for(said: Said, report: Report) -> None:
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


def before_last_reply(messages: list[Any]) -> list[Any]:
    start, end = _last_exchange(messages)
    return messages[:start] if start < end else messages


def _last_exchange(messages: list[Any]) -> tuple[int, int]:
    speakers = [speaker(message) for message in messages]
    end = len(speakers)
    while end and speakers[end - 1] != "assistant":
        end -= 1
    start = end
    while start and speakers[start - 1] not in ("user", "system", None):
        start -= 1
    return start, end


# Chats that are not saved as one list of messages, rewritten as one.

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
    if not is_plainly_group_chat(messages):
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
    return messages if is_plainly_group_chat(messages) else []


def is_message_log(values: list[Any]) -> bool:
    """Whether these rows are the messages of several speakers, and not a sample each."""
    rows = [value for value in values if isinstance(value, dict)]
    if not is_bare_chat(rows) or any(roles.keys_for("problem", row) for row in rows):
        return False
    return is_group_chat(rows) or len(set(map(speaker, rows))) > 1


def chats_of_log(rows: list[RawRow]) -> Iterator[RawRow]:
    """A record for each chat, with the fields that all its messages share."""
    spoken = [row for row in rows if isinstance(row.value, dict)]
    yield from (row for row in rows if not isinstance(row.value, dict))
    keys = [key for key in spoken[0].value if _CHAT_KEY.fullmatch(roles.normalised_key(key))]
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
        if type(value) is not list or len(value) != 2 or not are_conversations(value[0]):
            return []
        turns = [
            (round_, {**message, "name": f"Agent {agent}"})
            for agent, own in enumerate(value[0], 1)
            for round_, message in enumerate(m for m in own if speaker(m) == "assistant")
        ]
        messages = [message for _, message in sorted(turns, key=lambda turn: turn[0])]
        records.append({"question": question, "answer": value[1], "messages": messages})
    return records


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
    """Under a key of any name. Passages and settings have a `name` or a `source` as well."""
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
    withheld = any(piece.withheld for one in said for piece in one.pieces)
    return Reply("\n\n".join(turns), None, withheld, said)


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


# A problem's text, from a prompt in a chat template or a list of messages.

_NAME = "(system|developer|user|assistant|model)"
_TURN = re.compile(
    rf"<\|im_start\|>{_NAME}(?:\n|<\|im_sep\|>|\Z)|<start_of_turn>{_NAME}\b"
    rf"|<\|start_header_id\|>{_NAME}<\|end_header_id\|>|<\|start\|>{_NAME}(?:<\|message\|>)?"
    rf"|<[|｜]{_NAME}[|｜]>|\[(/?INST)\]",
    re.IGNORECASE,
)
_BARE_TURN = re.compile(rf"^{_NAME}$", re.MULTILINE)
_OPENING = re.compile(r"\s*(?:<(?:s|bos|[|｜]\w+▁?\w*▁?\w*[|｜])>|<start_of_turn>|\[INST\])")
_EDGE_TOKEN = re.compile(
    r"</?s>|<[be]os>|<end_of_turn>|<\|(?:im_end|eot_id|end|endoftext|begin_of_text)\|>"
    r"|<｜(?:begin|end)▁of▁sentence｜>"
)
_INSTRUCTION_SPEAKERS = {"inst": "user", "/inst": "assistant"}


_SYSTEM_BLOCK = re.compile(r"<<SYS>>(.*?)(?:<</SYS>>\s*|\Z)", re.DOTALL)


class Templated(NamedTuple):
    """A prompt, and the messages that a chat template made it from."""

    text: str
    messages: list[dict[str, str]]
    is_whole: bool = False
    """Everything that was asked is `text` as it stands."""


class Prompt(NamedTuple):
    """What a prompt holds, where that is more than its text."""

    text: str | None
    """What is published as the problem."""
    said: str
    """All that the user said, by which problems without an id are paired."""
    system: tuple[Message, ...] = ()
    images: tuple[Content, ...] = ()


def problem_text(value: Any) -> str | None:
    """Everything that was asked, as one text. Addresses come from it, so it must never change."""
    value = _unwrapped(value)
    if isinstance(value, Templated):
        text = value.text if value.is_whole else _asked(value.messages) or value.text
    elif is_conversation(value):
        text = _asked(value)
    elif isinstance(value, list):
        text = "\n\n".join(dict.fromkeys(read_content([part]).text for part in value))
    else:
        text = as_text(value) or ""
    return text if text and not text.isspace() else None


def read_prompt(value: Any, first: list[Any] | None, report: Report) -> Prompt | None:
    """`first` holds the message that is the problem, where `value` is a chat up to its reply."""
    value = _unwrapped(value)
    if isinstance(value, Templated):
        # Only beside a user's turn is unmarked text at the start a system message.
        is_marked = "user" in map(speaker, value.messages) or "system" in value.text[:60].lower()
        value = value.messages if is_marked else problem_text(value)
    if not is_conversation(value):
        if not (isinstance(value, list) or "<<SYS>>" in str(value)):
            return None
        parts = value if isinstance(value, list) else [value]
        has_types = any(isinstance(part, dict) for part in parts)
        value = [{"role": "user", "content": parts if has_types else problem_text(value)}]
    turns, system, said = [], [], []
    for message in (one for one in value if isinstance(one, dict) and speaker(one)):
        pieces = pieces_of_message(message)
        if first is None:
            _account_for(Said(message, pieces), report)
        text, is_system = _words(pieces), speaker(message) == "system"
        system += (
            [Message("system", (Content("text", text),))] if is_system else _without_system(text)[1]
        )
        turns += [] if is_system else [message]
        if speaker(message) == "user":
            said.append(_words([piece for piece in pieces if not piece.role]))
    shown = [(speaker(one), pieces_of_message(one)) for one in (turns if first is None else first)]
    text = _asked([{"role": who, "content": _SYSTEM_BLOCK.sub("", _words(p))} for who, p in shown])
    pictures = (p.content for _, pieces in shown for p in pieces if p.content.kind == "image")
    return Prompt(
        text or None,
        "\n\n".join(filter(None, said)),
        tuple(message for message in system if message.contents[0].text.strip()),
        tuple(images.load(picture.text, report) for picture in pictures),
    )


def _words(pieces: list[Piece]) -> str:
    shown = [piece for piece in pieces if piece.content.kind not in ("image", "reasoning")]
    return "\n\n".join(
        f"{p.content.name} {p.content.text}" if p.content.name else p.content.text for p in shown
    )


def without_bare_template(prompt: str) -> str | Templated:
    """A chat template decoded without its special tokens leaves each role on a line."""
    text = prompt.lstrip()
    return Templated(text, _split(text, _BARE_TURN)) if _BARE_TURN.match(text) else prompt


def with_options(text: str, options: Any) -> str:
    """Append the options of a multiple-choice problem, unless the text lists them already."""
    if isinstance(options, dict) and isinstance(options.get("text"), list):
        labels, options = options.get("label") or ascii_uppercase, options["text"]
    elif isinstance(options, dict):
        labels, options = list(options), list(options.values())
    else:
        labels = ascii_uppercase
    if not isinstance(options, list) or not 1 < len(options) <= len(labels):
        return text
    if any(isinstance(option, dict | list) for option in options):
        return text
    pairs = [(label, as_text(option)) for label, option in zip(labels, options, strict=False)]
    pairs = [(label, option) for label, option in pairs if option]
    labelled = all(re.search(rf"\b{re.escape(str(label))}[.):]", text) for label, _ in pairs)
    if labelled and all(str(option).strip() in text for _, option in pairs):
        return text
    lines = [
        option if re.match(rf"\(?{re.escape(str(label))}[.):] ", option) else f"{label}. {option}"
        for label, option in pairs
        if option
    ]
    return "\n".join([text.rstrip(), "", *lines])


def is_option_index(value: Any, options: Any) -> bool:
    """An integer beside options that are texts is an index, even if one of them spells it."""
    expected = as_expected(value)
    if not expected or not isinstance(options, list) or len(options) < 2:
        return False
    if expected not in map(str, range(len(options) + 1)):
        return False
    is_typed = type(value) is int and all(isinstance(option, str) for option in options)
    return is_typed or expected not in map(as_name, options)


def templated_messages(prompt: str) -> list[dict[str, str]]:
    """The messages of a prompt that a chat template has already wrapped, or none."""
    return _split(prompt, _TURN) if _OPENING.match(prompt) else []


def _unwrapped(value: Any) -> Any:
    messages = templated_messages(value) if isinstance(value, str) else None
    return Templated(value, messages) if messages else value


def _split(prompt: str, marker: re.Pattern[str]) -> list[dict[str, str]]:
    marks = list(marker.finditer(prompt))
    if not marks:
        return []
    messages = [{"role": "system", "content": prompt[: marks[0].start()]}]
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), None], strict=True):
        name = mark[mark.lastindex or 0].lower()
        role = _INSTRUCTION_SPEAKERS.get(name, name)
        messages.append({"role": role, "content": prompt[mark.end() : end]})
    for message in messages:
        message["content"] = _EDGE_TOKEN.sub("", message["content"]).strip()
    return [message for message in messages if message["content"]]


def _asked(messages: list[Any]) -> str:
    """The user's message. Of several, any may hold the question, so the exchange is kept."""
    turns = [
        (who, text)
        for message in messages
        if (who := speaker(message)) and (text := read_message(message).text).strip()
    ]
    if all(who != "user" for who, _ in turns):
        return "\n\n".join(text for who, text in turns if who == "system")
    turns = [(who, text) for who, text in turns if who != "system"]
    while turns[-1][0] != "user":
        turns.pop()
    if all(who == "user" for who, _ in turns):
        return "\n\n".join(text for _, text in turns)
    return "\n\n".join(f"**{who.capitalize()}:** {text}" for who, text in turns)
