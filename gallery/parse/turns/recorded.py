"""The turns of a chat among agents, whose speakers the file records."""

from collections.abc import Sequence

from gallery.model import Block, Message, Span
from gallery.parse.spans import trim

_SIGN_OFF = "TERMINATE"
"""AutoGen's agents end a chat with this word."""


def recorded_turns(text: str, messages: Sequence[Message], offset: int) -> list[Block]:
    """One turn for each message. `offset` is where the completion starts in `text`."""
    turns = []
    for message in messages:
        start, colon, end = (offset + place for place in message)
        body = trim(text, colon + 1, end)
        turns.append(Block("reasoning", body, text[start:colon], Span(start, colon)))
    return turns


def closing_turn(text: str, turns: Sequence[Block]) -> int:
    """The index of the last turn that says anything, which is where the chat answers."""
    spoken = (at for at, turn in enumerate(turns) if said(text, turn))
    return max(spoken, default=len(turns) - 1)


def said(text: str, turn: Block) -> str:
    return text[slice(*turn.body)].removesuffix(_SIGN_OFF).rstrip()
