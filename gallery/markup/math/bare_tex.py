"""Recognise an answer that is TeX without its delimiters."""

import re

from gallery.scan.dollars import count_words
from gallery.scan.tex import TEXT_GROUP

_TEXT_GROUP = re.compile(TEXT_GROUP)
_TEX = re.compile(r"\\[A-Za-z$%{,!; ]|\^|\{,\}|(?<![A-Za-z_]{2})(?<!^_)_[{\w](?![a-z_])")
_DELIMITER = re.compile(r"(?<!\\)(?:\$|\\[(\[])|`|\*\*|\n\n|\b[A-Z]:\\\w+\\")
_JOINT = re.compile(r"\$ ?(?:[,;]|,? ?(?:and|or)) ?\$")


def restore_dollars(answer: str) -> str:
    """Some data sets strip the outer signs from a list of formulas, leaving `x^2$, $y`."""
    joined, joints = _JOINT.subn(",", answer)
    return f"${answer}$" if joints and is_bare_tex(joined) else answer


def is_bare_tex(answer: str) -> bool:
    if not _TEX.search(answer) or _DELIMITER.search(_TEXT_GROUP.sub("", answer)):
        return False
    # A unit or a joining word may stand beside a command: `\frac12 or \frac13`.
    return count_words(answer) < (2 if "\\" in answer else 1)
