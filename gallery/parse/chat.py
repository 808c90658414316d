"""Split a chat among agents, whose file records who said what."""

from collections.abc import Sequence

from gallery.model import Block, Message, Span
from gallery.parse.spans import trim

# Agent frameworks end a chat with a message that holds nothing, or only this word.
_SIGNS_OFF = ("", "TERMINATE")


def split_chat(
    text: str, offset: int, messages: Sequence[Message], markup: list[Span]
) -> list[Block]:
    """A turn for each message. The last that says anything is the response. Adds to `markup`."""
    turns = []
    for message in messages:
        label = Span(offset + message.start, offset + message.colon)
        body = trim(text, label.end + 1, offset + message.end)
        turns.append(Block("reasoning", body, text[slice(*label)], label))
        markup.append(Span(label.end, label.end + 1))
    last = len(turns) - 1
    while last and text[slice(*turns[last].body)].rstrip(".") in _SIGNS_OFF:
        last -= 1
    return turns[:last] + [turn._replace(part="response") for turn in turns[last:]]
