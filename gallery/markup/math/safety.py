"""Which TeX is safe to give to math-core.

Macros and deep nesting overflow its stack, which kills the process. Each bracket left open
doubles its running time, so that forty of them take hours.
"""

import re

from gallery.scan.tex import TOKEN, braced

MAX_LENGTH = 8_000
MAX_DEPTH = 160
MAX_OPEN_BRACKETS = 7
MAX_TIES = 200  # math-core takes quadratic time on a run of `~`.

_DEFINITION = re.compile(
    r"\\(?:[gex]?def|let|futurelet|global|(?:re)?new(?:command|environment)|providecommand"
    r"|Declare[A-Za-z]*)(?![A-Za-z])"
)
_BRACKET_NAME = (
    "(?:[aA]ngle|ang|[bB]race|brack|ceil|floor|group|moustache|paren|[vV]ert)(?![A-Za-z])"
)
_OPENER = (
    rf"\(|\[|\\(?:\{{|l{_BRACKET_NAME}|ll(?:angle|bracket|corner|paren)|ulcorner|mathopen|[bB]igg?l)"
    r"|\\(?:bra|ket|braket)(?![A-Za-z{])"
    "|[⌈⌊⌜⌞⎰❲⟅⟦⟨⟪⟬⟮⦃⦅⦇⦉⦋⦍⦏⦑⦓⦕⦗⧘⧚⧼]"
)
_CLOSER = rf"\)|\]|\\(?:\}}|r{_BRACKET_NAME})|[⌉⌋⟧⟩]"
_OPENERS = re.compile(_OPENER)
_BRACKET_TOKEN = re.compile(
    rf"\\(?:left|right|[bB]igg?m?) ?(?:{_OPENER}|{_CLOSER})"
    rf"|(?P<opener>(?:\\[bB]igg?l ?)?(?:{_OPENER}))"
    rf"|(?P<closer>(?:\\[bB]igg?r ?)?(?:{_CLOSER})|\\[bB]igg?r)|{TOKEN.pattern}",
    re.DOTALL,
)
_SYMBOL = (
    "alpha|[bz]?eta|gamma|delta|(?:var)?(?:epsilon|theta|phi)|lambda|[mnt]a?u|[px]i|rho|sigma"
    "|psi|omega|circ|infty|ell|[cl]?dots|right|[bB]igg?r?"
)
# In `(x^)` the second bracket is an argument, and leaves the first one open.
_CLOSER_AS_ARGUMENT = re.compile(
    rf"(?:[\^_]|\\(?!(?:{_SYMBOL}|r{_BRACKET_NAME})(?![A-Za-z]))[A-Za-z]++\*?)(?=\s*+(?:{_CLOSER}))"
    r"|\\(?:[cdt]?frac|[dt]?binom|overset|underset|stackrel|sqrt(?=\[)|x[a-z]++(?=\[))"
    rf"(?=\s*+(?:{braced(4)}|\[[^\[\]]*+\]|\\[A-Za-z]++|\\?.)\s*+(?:{_CLOSER}))"
)


def is_safe(tex: str) -> bool:
    if len(tex) > MAX_DEPTH and (
        len(tex) > MAX_LENGTH or tex.count("~") > MAX_TIES or _is_too_deep(tex)
    ):
        return False
    commands = tex.count("\\")
    if commands and _DEFINITION.search(tex):
        return False
    if tex.isascii() and commands + tex.count("(") + tex.count("[") <= MAX_OPEN_BRACKETS:
        return True
    return len(_OPENERS.findall(tex)) <= MAX_OPEN_BRACKETS or not _leaves_brackets_open(tex)


def _opens_group(token: str) -> bool:
    return token == "{" or token.startswith(r"\begin") or _is_command(token, r"\left")


def _closes_group(token: str) -> bool:
    return token == "}" or token.startswith((r"\end{", r"\end ")) or _is_command(token, r"\right")


def _is_command(token: str, name: str) -> bool:
    return token.startswith(name) and not token[len(name) : len(name) + 1].isalpha()


def _is_too_deep(tex: str) -> bool:
    r"""Any command may take the next as its argument (`\sqrt\sqrt x`), so each is a level."""
    group_depths = [0]
    depth = 0
    for token in TOKEN.findall(tex):
        if _closes_group(token) and len(group_depths) > 1:
            depth = group_depths.pop() - 1
        elif token in ("&", "\\\\") and len(group_depths) > 1:
            depth = group_depths[-1]
        else:
            depth += 1
            if _opens_group(token):
                group_depths.append(depth)
            if depth > MAX_DEPTH:
                return True
    return False


def _leaves_brackets_open(tex: str) -> bool:
    """A closer counts only against an opener of its own group."""
    pending = len(_CLOSER_AS_ARGUMENT.findall(tex))
    open_in_group = [0]
    for token in _BRACKET_TOKEN.finditer(tex):
        if token["opener"]:
            open_in_group[-1] += 1
            pending += 1
            if pending > MAX_OPEN_BRACKETS:
                return True
        elif token["closer"] and open_in_group[-1]:
            open_in_group[-1] -= 1
            pending -= 1
        elif _opens_group(token[0]):
            open_in_group.append(0)
        elif _closes_group(token[0]) and len(open_in_group) > 1:
            open_in_group.pop()
    return False
