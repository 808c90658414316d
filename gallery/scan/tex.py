"""What the other modules need to know of TeX's syntax."""

import re


def braced(depth: int) -> str:
    """A pattern for one `{…}` group, nested at most this deep, with no blank line in it."""
    inner = f"|{braced(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:[^\\{{}}\n]++|\\[^\n]|\\?\n(?![ \t]*+\n){inner})*+\}}"


TEXT_COMMAND = r"\\(?:text(?:bf|it|rm|tt|sf|normal|up)?|[mhf]box|emph)"
TEXT_GROUP = rf"{TEXT_COMMAND}[ ]?{braced(3)}"
TOKEN = re.compile(r"\\(?:begin|end) ?\{[^{}]*\}|\\[A-Za-z]+|\\.|[{}&^_]", re.DOTALL)
