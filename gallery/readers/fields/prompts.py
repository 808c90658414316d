"""A problem's text, from a prompt in a chat template or a list of messages."""

import re
from string import ascii_uppercase
from typing import Any

from gallery.readers.fields import chat
from gallery.readers.fields.coerce import as_expected, as_name, as_text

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
    elif chat.is_conversation(value):
        text = _asked(value)
    elif isinstance(value, list):
        text = "\n\n".join(dict.fromkeys(chat.read_content([part]).text for part in value))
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


def _unwrapped(prompt: str, marker: re.Pattern[str]) -> str:
    marks = list(marker.finditer(prompt))
    if not marks:
        return prompt
    messages = [{"role": "system", "content": prompt[: marks[0].start()]}]
    for mark, end in zip(marks, [*(mark.start() for mark in marks[1:]), None], strict=True):
        name = mark[mark.lastindex or 0].lower()
        role = _INSTRUCTION_SPEAKERS.get(name, name)
        messages.append({"role": role, "content": prompt[mark.end() : end]})
    for message in messages:
        message["content"] = _EDGE_TOKEN.sub("", message["content"]).strip()
    return _asked(messages) or prompt


def _asked(messages: list[Any]) -> str:
    """The user's message. Of several, any may hold the question, so the exchange is kept."""
    turns = [
        (who, text)
        for message in messages
        if (who := chat.speaker(message)) and (text := chat.read_message(message).text).strip()
    ]
    if all(who != "user" for who, _ in turns):
        return "\n\n".join(text for who, text in turns if who == "system")
    turns = [(who, text) for who, text in turns if who != "system"]
    while turns[-1][0] != "user":
        turns.pop()
    if all(who == "user" for who, _ in turns):
        return "\n\n".join(text for _, text in turns)
    return "\n\n".join(f"**{who.capitalize()}:** {text}" for who, text in turns)
