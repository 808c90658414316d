"""What a record says of its problem: its text, its options, its images and its expected answer."""

import re
from string import ascii_uppercase
from typing import Any, NamedTuple

from gallery.grade.expected import as_the_problem_means
from gallery.model.samples import Content, Message
from gallery.readers import chats
from gallery.readers.contents import Piece, images_in, load_image, pieces_of_message, speaker
from gallery.readers.source import Draft, Report
from gallery.readers.values import as_expected, as_list, as_name, as_text, list_in, paragraphs


class Prompt(NamedTuple):
    """What a prompt holds, where that is more than its text."""

    text: str | None
    """What is published as the problem."""
    said: str
    """All that the user said, by which problems without an id are paired."""
    system: tuple[Message, ...] = ()
    images: tuple[Content, ...] = ()


class Statement(NamedTuple):
    """What a record says of its problem."""

    id: str | None = None
    text: str | None = None
    expected: str | None = None
    category: str | None = None
    note: str | None = None
    blurb: str | None = None
    prompt: Prompt | None = None
    """None if `text`, which is everything that was asked, is also what is published."""

    @property
    def published(self) -> str | None:
        return self.prompt.text if self.prompt else self.text

    @property
    def images(self) -> tuple[Content, ...]:
        return self.prompt.images if self.prompt else ()


def statement_of(draft: Draft, report: Report) -> Statement:
    get = draft.get
    text = problem_text(get("problem"))
    expected = as_expected(get("expected"))
    prompt = _read_prompt(get("problem"), get("opening"), report)
    if "images" in draft and (pictures := images_in(draft["images"], report)):
        prompt = prompt or Prompt(text, text or "")
        prompt = prompt._replace(images=(*prompt.images, *pictures))
    if text and (options := get("options")):
        text = _with_options(text, options)
        prompt = prompt and prompt._replace(
            text=_with_options(prompt.text or "", options), said=_with_options(prompt.said, options)
        )
        if _is_option_index(get("expected"), options):
            # Files count from 0 or from 1, so this must not be graded as a number or a letter.
            expected = f"The option that the file numbers {expected}, counting from 0 or from 1"
    if expected and isinstance(get("expected"), list):
        expected = as_the_problem_means(expected, text or "")
    category = get("category")
    if isinstance(category, list):
        category = ", ".join(dict.fromkeys(filter(None, map(as_name, category))))
    return Statement(
        as_name(get("id")),
        text,
        expected,
        as_name(category),
        as_name(get("note")),
        as_name(get("category_blurb")),
        prompt,
    )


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
_MAY_BE_CHAT = re.compile(r"\[\{|\[gMASK\]|<\||(?:system|user)\n")
_LATER_TURNS = (
    re.compile(rf"<\|\w+\|>{_NAME}<\|(?:header_end|im_middle|end_of_role)\|>"),
    re.compile(rf"\[gMASK\]<sop><\|{_NAME}\|>|<\|{_NAME}\|>"),
    # Without its special tokens, Llama 3 has a blank line after a role, and nothing before it.
    re.compile(rf"(?<![ >]){_NAME}\n\n(?=.*assistant\n\n\Z|\Z)", re.DOTALL),
    _BARE_TURN,
)
_END_TOKENS = re.compile(r"\s*<\|(?:eot|end_of_text)\|>\s*\Z")
_INSTRUCTION_SPEAKERS = {"inst": "user", "/inst": "assistant"}


class Templated(NamedTuple):
    """A prompt, and the messages that a chat template made it from."""

    text: str
    messages: list[dict[str, str]]
    is_whole: bool = False
    """Everything that was asked is `text` as it stands."""


def problem_text(value: Any) -> str | None:
    """Everything that was asked, as one text. Addresses come from it, so it must never change."""
    value = _unwrapped(value)
    if isinstance(value, Templated):
        text = value.text if value.is_whole else _asked(value.messages) or value.text
    elif chats.is_conversation(value):
        text = _asked(value)
    elif isinstance(value, list):
        text = "\n\n".join(dict.fromkeys(chats.read_content([part]).text for part in value))
    else:
        text = as_text(value) or ""
    return text if text and not text.isspace() else None


def join_input(draft: Draft) -> None:
    """Alpaca's records split a problem into an `instruction` and an `input`."""
    if extra := draft.get("problem_input"):
        draft["problem"] = paragraphs(problem_text(draft.get("problem")), problem_text(extra))


def _read_prompt(value: Any, first: list[Any] | None, report: Report) -> Prompt | None:
    """`first` holds the message that is the problem, where `value` is a chat up to its reply."""
    value = _disguised_chat(value) or _unwrapped(value)
    if isinstance(value, Templated):
        # Text before the first marker is a system message only if a user's turn follows it.
        is_marked = "user" in map(speaker, value.messages) or "system" in value.text[:60].lower()
        value = value.messages if is_marked else problem_text(value)
    if not chats.is_conversation(value):
        if not (isinstance(value, list) or "<<SYS>>" in str(value)):
            return None
        parts = as_list(value)
        has_types = any(isinstance(part, dict) for part in parts)
        value = [{"role": "user", "content": parts if has_types else problem_text(value)}]
    turns, system, said = [], [], []
    for message in (one for one in value if isinstance(one, dict) and speaker(one)):
        pieces = pieces_of_message(message)
        if first is None:
            chats.account_for(chats.Said(message, pieces), report)
        if speaker(message) == "system":
            system.append(Message("system", (Content("text", _words(pieces)),)))
        else:
            system += chats.without_system(_words(pieces))[1]
            turns.append(message)
        if speaker(message) == "user":
            said.append(_words([piece for piece in pieces if not piece.role]))
    shown = [(speaker(one), pieces_of_message(one)) for one in (turns if first is None else first)]
    text = _asked(
        [{"role": who, "content": chats.without_system(_words(p))[0]} for who, p in shown]
    )
    pictures = (p.content for _, pieces in shown for p in pieces if p.content.kind == "image")
    return Prompt(
        text or None,
        paragraphs(*said),
        tuple(message for message in system if message.contents[0].text.strip()),
        tuple(load_image(picture.text, report) for picture in pictures),
    )


def _disguised_chat(value: Any) -> list[Any]:
    """The messages of a prompt in a form that `problem_text`, which cannot change, leaves whole."""
    text = value.text if isinstance(value, Templated) else value
    if not isinstance(text, str) or not _MAY_BE_CHAT.match(text):
        return []
    if text.startswith("[{"):
        messages = list_in(text)
        return messages if chats.is_conversation(messages) else []
    for marker in _LATER_TURNS:
        messages = _split(text, marker)
        if marker.match(text.removeprefix("<|begin_of_text|>")) and "user" in map(
            speaker, messages
        ):
            return [one | {"content": _END_TOKENS.sub("", one["content"])} for one in messages]
    return []


def _words(pieces: list[Piece]) -> str:
    shown = [piece for piece in pieces if piece.content.kind not in ("image", "reasoning")]
    return "\n\n".join(
        f"{p.content.name} {p.content.text}" if p.content.name else p.content.text for p in shown
    )


def without_bare_template(prompt: str) -> str | Templated:
    """A chat template decoded without its special tokens leaves each role on a line."""
    text = prompt.lstrip()
    return Templated(text, _split(text, _BARE_TURN)) if _BARE_TURN.match(text) else prompt


def _with_options(text: str, options: Any) -> str:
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


def _is_option_index(value: Any, options: Any) -> bool:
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
        if (who := speaker(message)) and (text := chats.read_message(message).text).strip()
    ]
    if all(who != "user" for who, _ in turns):
        return "\n\n".join(text for who, text in turns if who == "system")
    turns = [(who, text) for who, text in turns if who != "system"]
    while turns[-1][0] != "user":
        turns.pop()
    if all(who == "user" for who, _ in turns):
        return "\n\n".join(text for _, text in turns)
    return "\n\n".join(f"**{who.capitalize()}:** {text}" for who, text in turns)
