"""Chat messages and their parts, as the APIs and training sets write them."""

from typing import Any, NamedTuple

from gallery.model import Message
from gallery.readers.fields.coerce import as_text
from gallery.readers.fields.paths import dig

CONTENTS = ("content", "value", "parts", "text", "prompt", "message")

_SPEAKERS = {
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
    return _SPEAKERS.get(name, name)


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
