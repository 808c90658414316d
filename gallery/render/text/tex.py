"""What the other modules need to know of TeX's syntax."""

import re

MAX_LENGTH = 8_000
MAX_DEPTH = 160


def braced(depth: int) -> str:
    """A pattern for one `{…}` group, nested at most this deep, with no blank line in it."""
    inner = f"|{braced(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:[^\\{{}}\n]++|\\[^\n]|\\?\n(?![ \t]*+\n){inner})*+\}}"


TEXT_COMMAND = r"\\(?:text(?:bf|it|rm|tt|sf|normal|up)?|[mhf]box|emph)"
TEXT_GROUP = rf"{TEXT_COMMAND}[ ]?{braced(3)}"
TOKEN = re.compile(r"\\(?:begin|end) ?\{[^{}]*\}|\\[A-Za-z]+|\\.|[{}&^_]", re.DOTALL)
_DEFINITION = re.compile(
    r"\\(?:[gex]?def|let|futurelet|global|(?:re)?new(?:command|environment)|providecommand"
    r"|Declare[A-Za-z]*)(?![A-Za-z])"
)


def opens_group(token: str) -> bool:
    return token in ("{", r"\left") or token.startswith((r"\begin{", r"\begin "))


def closes_group(token: str) -> bool:
    return token in ("}", r"\right") or token.startswith((r"\end{", r"\end "))


def is_safe(tex: str) -> bool:
    """Whether math-core can be given this. Macros and deep nesting overflow its stack."""
    if len(tex) > MAX_LENGTH or _DEFINITION.search(tex):
        return False
    return len(tex) <= MAX_DEPTH or not _is_too_deep(tex)


def _is_too_deep(tex: str) -> bool:
    r"""Any command may take the next as its argument (`\sqrt\sqrt x`), so each counts as a level."""
    group_depths = [0]
    depth = 0
    for token in TOKEN.findall(tex):
        if closes_group(token) and len(group_depths) > 1:
            depth = group_depths.pop() - 1
        elif token in ("&", "\\\\") and len(group_depths) > 1:
            depth = group_depths[-1]
        else:
            depth += 1
            if opens_group(token):
                group_depths.append(depth)
            if depth > MAX_DEPTH:
                return True
    return False
