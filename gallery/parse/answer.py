"""Finds the answer that a response gives, in the model's own characters."""

import re

_BRACE = re.compile(r"\\.|[{}]", re.S)


def extract_answer(response: str, tagged: str | None, *, cut_off: bool) -> str | None:
    """`response` is the text after the reasoning; `tagged` is its first `<answer>` block."""
    text = response if tagged is None else tagged
    start = text.rfind("\\boxed{")
    if start >= 0:
        depth = 0
        for brace in _BRACE.finditer(text, start + 6):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if depth == 0:
                return text[start + 7 : brace.start()].strip() or None
        return None
    if tagged is not None:
        return tagged.strip() or None
    return None if cut_off else text.strip().rpartition("\n")[2] or None
