"""What the model wrote in one sample, or why its request does not count."""

import re
from typing import Any

from gallery.messages.errors import one_line
from gallery.readers.fields import agents, chat, coerce
from gallery.readers.source import Draft, Unusable

FAILED = "its request failed"
NO_COMPLETION = "it has no completion"

_MOST_TOKENS = re.compile(r"[A-Za-z]{1,8}|[^ ]")
_ERROR_TEXT = re.compile(r"\W{0,2}(?:API ?)?(?:error|exception)(?:[:\]>]| code|$)", re.IGNORECASE)
_FAILURES = ("error", "errored", "failed", "timeout")
_INLINE_REASONING = re.compile(r"</think|\[/THINK\]|<think>|<\|channel\|>")


def reply_of(draft: Draft) -> chat.Reply:
    value, reasoning = draft.get("completion"), draft.get("reasoning")
    reply = chat.Reply(value) if isinstance(value, str) else _structured_reply(value)
    text, inner_reasoning, withheld, messages = reply or chat.Reply("")
    if isinstance(reasoning, list) and all(isinstance(step, str) for step in reasoning):
        reasoning = "\n\n".join(reasoning)
    elif reasoning is not None:
        parts = chat.read_content(reasoning)
        reasoning = "\n\n".join(filter(None, (parts.reasoning, parts.text)))
    if inner_reasoning and inner_reasoning != reasoning:
        reasoning = "\n\n".join(filter(None, (reasoning, inner_reasoning)))
    broke_off = draft.get("finish_reason") in ("error", "abort")
    is_error_text = draft.get("error") and _ERROR_TEXT.match(text)
    if broke_off or is_error_text or (not text and not (reasoning and "completion" in draft)):
        _refuse_if_failed(draft, broke_off, answered=reply is not None)
    if not reasoning or reasoning.isspace() or _is_tagged_within(reasoning, text):
        reasoning = None
    return chat.Reply(text, reasoning, withheld or bool(draft.get("withheld")), messages)


def hides_reasoning(reply: chat.Reply, tokens: int | None, reasoning_tokens: Any) -> bool:
    """Whether reasoning that was billed is absent, or so short that it must be a summary."""
    if not (billed := coerce.as_count(reasoning_tokens)):
        return False
    if not reply.reasoning:
        return not _INLINE_REASONING.search(reply.text)
    if tokens is None:
        return False
    # Some providers give the whole count as the reasoning's, which then says nothing of it alone.
    is_summary = billed < tokens and _is_too_short(reply.reasoning, billed)
    return is_summary or _is_too_short(reply.reasoning + reply.text, tokens)


def _is_too_short(text: str, tokens: int) -> bool:
    if tokens < len(text) / 2:
        return False
    wide_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return tokens > 1.1 * (len(_MOST_TOKENS.findall(text)) + wide_bytes) + 20


def _structured_reply(value: Any) -> chat.Reply | None:
    if coerce.is_null(value) or value == []:
        return None
    if agents.is_group_chat(value):
        return agents.read_group_chat(value)
    if chat.is_conversation(value):
        has_prompt = chat.speaker(value[0]) != "assistant"
        if has_prompt or not chat.is_parts(value):
            return chat.last_reply(value, whole=not has_prompt)
    if chat.speaker(value):
        return chat.read_message(value)
    if isinstance(value, list) and len(value) > 1 and not chat.is_parts(value):
        raise Unusable("its completion is a list within a list")
    return chat.read_content(value)


def _refuse_if_failed(draft: Draft, broke_off: bool, answered: bool) -> None:
    error = draft.get("error")
    if error and not coerce.is_blank(error) and coerce.as_verdict(error) is not False:
        message = error.get("message") or error if isinstance(error, dict) else error
        raise Unusable(FAILED, one_line(str(message), 100))
    if broke_off or draft.get("status") in _FAILURES:
        raise Unusable(FAILED)
    # A null with a finish reason is a request that succeeded and said nothing.
    if not answered and not ("completion" in draft and isinstance(draft.get("finish_reason"), str)):
        raise Unusable(NO_COMPLETION)


def _is_tagged_within(reasoning: str, completion: str) -> bool:
    """Some files repeat the completion's <think> block in a field, and it should show once."""
    before, found, after = completion.partition(reasoning.strip())
    return bool(found) and (
        after.lstrip().startswith(("</", "[/THINK]"))
        or before.rstrip().endswith(("<think>", "[THINK]"))
    )
