"""Chats and prompts, as the APIs, training sets and agent frameworks write them."""

import re
from collections.abc import Iterator
from itertools import pairwise
from string import ascii_uppercase
from typing import Any, NamedTuple

from gallery.model import roles
from gallery.model.samples import Message
from gallery.readers.source import Object, RawRow
from gallery.readers.values import as_expected, as_name, as_text, dig

# Chat messages and their parts, as the APIs and training sets write them.

CONTENTS = ("content", "value", "parts", "text", "prompt", "message")

_ROLE_NAMES = {
    **dict.fromkeys(("user", "human", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "model", "ai", "bot", "chatbot"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_TEXT_PARTS = ("text", "output_text", "input_text", "refusal")
_REASONING_PARTS = ("reasoning", "thinking", "redacted_thinking")
_MEDIA = ("image", "audio", "video", "file", "document")


class Reply(NamedTuple):
    text: str
    reasoning: str | None = None
    withheld: bool = False
    """Some of the reasoning is a summary, or redacted."""
    messages: tuple[Message, ...] = ()


def speaker(message: Any) -> str | None:
    name = message.get("role") or message.get("from") if isinstance(message, dict) else None
    if not isinstance(name, str):
        return None
    name = name.strip().lower()
    return _ROLE_NAMES.get(name, name)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and speaker(value[0]) is not None


def are_conversations(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(is_conversation, value))


def is_parts(value: Any) -> bool:
    """Pieces of one message, as opposed to a list of samples."""
    if not isinstance(value, list) or not value:
        return False
    kinds = (*_TEXT_PARTS, *_REASONING_PARTS, "message")
    return any(isinstance(part, dict) and part.get("type") in kinds for part in value)


def read_message(message: dict[str, Any]) -> Reply:
    replies = [read_content(dig(message, *CONTENTS))]
    if reasoning := dig(message, "reasoning_content", "reasoning", "thinking"):
        replies.append(Reply("", read_content(reasoning).text))
    if refusal := message.get("refusal"):
        replies.append(read_content(refusal))
    replies += [Reply(_shown_apart(call)) for call in message.get("tool_calls") or ()]
    if call := message.get("function_call"):
        replies.append(Reply(_shown_apart(call)))
    return _joined(replies)


def read_content(content: Any) -> Reply:
    """A string, or a list of parts."""
    if isinstance(content, list):
        return _joined([_read_part(part) for part in content])
    return Reply(as_text(content) or "")


def last_reply(messages: list[Any], whole: bool = False) -> Reply | None:
    """The last assistant message. Steps since the user last spoke count as its reasoning.

    With `whole`, the messages hold no prompt, so all the earlier ones are such steps.
    """
    start, end = _last_exchange(messages)
    if start == end:
        return None
    reply = read_message(messages[end - 1])
    steps = transcript(messages[0 if whole else start : end - 1])
    reasoning = "\n\n".join(filter(None, (steps, reply.reasoning)))
    return reply._replace(reasoning=reasoning or None)


def transcript(messages: list[Any]) -> str:
    """Steps on the way to a reply, as one text. Those that are not the model's are labelled."""
    pieces: list[str | None] = []
    for message in messages:
        step, who = read_message(message), speaker(message)
        label = "" if who == "assistant" else f"[{who}] "
        pieces += [step.reasoning, (label + step.text).strip("\n")]
    return "\n\n".join(filter(None, pieces))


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


def _read_part(part: Any) -> Reply:
    if not isinstance(part, dict):
        return read_content(part)
    kind = str(part.get("type") or "text")
    if kind in _REASONING_PARTS or part.get("thought") is True:
        return _read_reasoning(part)
    if kind == "message":
        return read_message(part)
    text = dig(part, "text", "refusal")
    if isinstance(text, str) or (text is None and part.get("type") in _TEXT_PARTS):
        return Reply(text or "")
    if any(medium in kind for medium in _MEDIA):
        return Reply(f"\n\n[{kind}]\n\n")
    return Reply(_shown_apart(part))


def _read_reasoning(part: dict[str, Any]) -> Reply:
    # Redacted reasoning is ciphertext, in the field that otherwise holds the text.
    keys = () if part.get("redacted") else ("reasoning", "thinking", "content", "text")
    text = _paragraphs(dig(part, *keys))
    return Reply("", text or _paragraphs(part.get("summary")), withheld=not text)


def _paragraphs(content: Any) -> str:
    parts = content if isinstance(content, list) else [content]
    return "\n\n".join(filter(None, (_read_part(part).text for part in parts)))


def _shown_apart(call: Any) -> str:
    """A tool call is something the model wrote, so it is kept."""
    return f"\n\n```json\n{as_text(call)}\n```\n\n"


def _joined(replies: list[Reply]) -> Reply:
    reasoning = "\n\n".join(reply.reasoning for reply in replies if reply.reasoning)
    text = ""
    for reply in replies:
        # Parts may split a sentence, as citations do, but must not run two words together.
        if text and reply.text[:1].isalnum() and not text[-1].isspace():
            text += "\n"
        text += reply.text
    return Reply(text, reasoning or None, any(reply.withheld for reply in replies))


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
_NOT_AGENTS = ("system", "tool", "function", "function_call", "observation", "ipython")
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
    """Each message as `Name: text`. A system prompt at the start is nobody's turn."""
    turns: list[str] = []
    places, start, withheld = [], 0, False
    for message in messages:
        name, role = _name(message), speaker(message)
        if role == "system" and not name and not turns:
            continue
        name, said = name or role or "unnamed", _read(message)
        thought = f"<think>{said.reasoning}</think>\n\n" if said.reasoning else ""
        turns.append(f"{name}: {thought}{said.text}")
        places.append(Message(start, start + len(name), start + len(turns[-1])))
        start += len(turns[-1]) + 2
        withheld = withheld or said.withheld
    return Reply("\n\n".join(turns), None, withheld, tuple(places))


def opening(messages: list[Any]) -> str:
    """The first message, which poses the problem."""
    first = next(message for message in messages if speaker(message) != "system")
    return _read(first).text


def _is_message(item: dict[str, Any]) -> bool:
    """A record of results may name an agent too, but it also says what was asked."""
    if speaker(item) in _ORDINARY_ROLES and "content" in item:
        return True
    if roles.keys_for("problem", item) or not item.keys().isdisjoint(roles.PROBLEM_IDS):
        return False
    if roles.keys_for("completion", item):
        return not item.keys().isdisjoint(("role", *_SPEAKER_KEYS))
    return not item.keys().isdisjoint(CONTENTS)


def _read(message: dict[str, Any]) -> Reply:
    content = dig(message, *CONTENTS, *roles.keys_for("completion", message))
    return read_message({**message, "content": content})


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


def problem_text(value: Any) -> str | None:
    if isinstance(value, str):
        text = _unwrapped(value, _TURN) if _OPENING.match(value) else value
    elif is_conversation(value):
        text = _asked(value)
    elif isinstance(value, list):
        text = "\n\n".join(dict.fromkeys(read_content([part]).text for part in value))
    else:
        text = as_text(value) or ""
    return text if text and not text.isspace() else None


def without_bare_template(prompt: str) -> str:
    """A chat template decoded without its special tokens leaves each role on a line."""
    return _unwrapped(prompt.lstrip(), _BARE_TURN) if _BARE_TURN.match(prompt.lstrip()) else prompt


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


def _unwrapped(prompt: str, marker: re.Pattern[str]) -> str:
    return _asked(_split(prompt, marker)) or prompt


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
