"""Whether a field that has a role's name also has the values for it."""

from typing import Any

from gallery.readers.fields import agents, chat, coerce
from gallery.readers.source import Report


def suits(role: str, name: str, examples: list[Any], report: Report) -> bool:
    items = [
        item
        for example in examples
        for item in (example if isinstance(example, list) else [example])
        if not coerce.is_null(item)
    ]
    if name in ("score", "scores"):
        # A number here may be a reward or a point on a scale.
        if items and all(item in (0, 1, "0", "1") and type(item) is not bool for item in items):
            report.remark(f"If {name} holds verdicts, add --field correct={name}")
        return bool(items) and all(str(item).lower() in ("true", "false") for item in items)
    if role == "conversation":
        return not examples or any(map(agents.is_any_chat, examples))
    if role == "id":
        return not examples or not all(isinstance(value, list | dict) for value in examples)
    return not items or any(_could_be(role, name, item) for item in items)


def _could_be(role: str, name: str, item: Any) -> bool:
    """A field such as `thinking: true` or `sample: {…}` has a role's name but not its meaning."""
    if role == "reasoning":
        is_setting = str(item).lower() in ("true", "false", "low", "medium", "high", "enabled")
        return (isinstance(item, str) and not is_setting) or chat.is_parts([item])
    if role == "completion" and name in ("raw", "message", "assistant"):
        return isinstance(item, str) if name != "message" else chat.speaker(item) is not None
    if name == "references":
        return not isinstance(item, dict)
    if name == "generation":
        return not isinstance(item, int | float)
    if role == "sample":
        return isinstance(item, int | float) or coerce.as_count(item) is not None
    if role == "correct" and name != "correct":
        return coerce.as_verdict(item) is not None
    if role == "problem" and isinstance(item, dict):
        return "role" in item or "from" in item or "type" in item
    if name.endswith("level"):
        return isinstance(item, str) and not item.isdecimal()
    return role not in ("arm", "model", "category", "tokens", "note") or not isinstance(item, dict)
