"""Recognise TeX, and make it safe and fit for math-core."""

import re
from collections.abc import Callable

from gallery.scan import TEXT_COMMAND, TEXT_GROUP, TOKEN, braced, count_words

# Recognise an answer that is TeX without its delimiters.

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


# Which TeX is safe to give to math-core.
#
# Macros and deep nesting overflow its stack, which kills the process. Each bracket left open
# doubles its running time, so that forty of them take hours.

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


# Rewrite TeX that math-core would reject, or would typeset with something lost or added.

# Text that must be present, a pattern, and its replacement. Few formulas meet any trigger, so
# patterns are compiled only when first needed.
_Rule = tuple[str, str, str | Callable[[re.Match[str]], str]]

_GROUP = braced(4)
_FLAT_GROUP = r"\{[^{}]*+\}"
_SPACE = r"\\(?:hspace\*?|m?kern|[hm]skip)"
_SIZE = r"(-?)\d*+\.?\d*+ ?[a-z]{2}"
_SMALL_SIZE = re.compile(r"(?<![\d.])(?:\d?(?:\.\d+)? ?(?:cm|e[mx])|\d\d?(?:\.\d+)? ?(?:pt|m[mu]))")
_MATH_IN_TEXT = re.compile(
    r"\$([^$]++)\$|\\\(((?:[^\\]|\\[^()])++)\\\)"
    r"|(\\(?:times|cdot|div|pm|pi|mu|circ|approx|[lgn]eq?|to|rightarrow|q?quad)(?![A-Za-z])"
    rf"|\^(?:\d|\\circ|{_FLAT_GROUP})|\\(?:sqrt|[dt]?frac{_FLAT_GROUP}){_FLAT_GROUP})"
    r"|\\.|([&_#$])"
)
# These environments are replaced because they number their rows or math-core lacks them.
_ENVIRONMENTS = {
    **dict.fromkeys(["align", "alignat", "alignedat", "eqnarray", "flalign", "split"], "aligned"),
    **dict.fromkeys(["equation", "gather", "multline"], "gathered"),
    "smallmatrix": "matrix",
    "tabular": "array",
}
_SYNONYMS = {
    **dict.fromkeys(["dotsb", "dotsi", "dotsm"], r"\cdots"),
    **dict.fromkeys(["dotsc", "dotso", "hdots"], r"\ldots"),
    **dict.fromkeys(["hbox", "mbox", "textnormal", "textup"], r"\text"),
    **dict.fromkeys(["overarc", "wideparen"], r"\overparen"),
    **dict.fromkeys(["tiny", "scriptsize", "small", "normalsize", "large", "Large", "LARGE"], " "),
    **dict.fromkeys(["huge", "Huge", "smash", "mathclap", "llap", "rlap", "centering"], " "),
    **{name: rf"\operatorname{{{name}}}" for name in ("arccot", "cis", "lcm", "sgn", "tr")},
    "AA": "Å",
    "euro": "€",
    "framebox": r"\boxed",
    "hfill": r"\quad",
    "sout": r"\cancel",
    "textdollar": r"\$",
}


def _escape_bare(found: re.Match[str]) -> str:
    return "\\" + found[0] if len(found[0]) == 1 else found[0]


def _boxed_words(box: re.Match[str]) -> str:
    has_word = re.search(r"(?<![A-Za-z(])[A-Za-z][a-z]{2,}+(?!\()|^No$", box[1])
    is_phrase = has_word and (" " in box[1].strip() or box[1].istitle())
    return rf"\boxed{{\text{{{box[1]}}}}}" if is_phrase else box[0]


def _tag(tag: re.Match[str]) -> str:
    label = tag[2][1:-1]
    return rf"\qquad\text{{{label}}}" if tag[1] else rf"\qquad\text{{({label})}}"


def _bounded_space(space: re.Match[str]) -> str:
    if "-" in space[0]:
        return r"\!"
    return space[0].replace("*", "") if _SMALL_SIZE.search(space[0]) else r"\qquad "


def _leave_text(text: re.Match[str]) -> str:
    """Close the text around each piece of math in it."""

    def piece(found: re.Match[str]) -> str:
        if math := found[1] or found[2] or found[3]:
            return f"}}{math if math[0] == '^' else f'{{{math}}}'}{text[1]}{{"
        return _escape_bare(found)

    return text[1] + _MATH_IN_TEXT.sub(piece, text[2])


def _apply(rules: list[_Rule], tex: str) -> str:
    for trigger, pattern, replacement in rules:
        if trigger in tex:
            tex = re.sub(pattern, replacement, tex)
    return tex


_AT_RISK = re.compile(
    r"%|·|,\d\d\d|\\(?:\\|begin|boxed|tag|label|no[nt][ua]|newline|cr\b|(?:eq)?ref|[a-z]*color"
    r"|hspace|m?kern|[hm]skip)"
)
_PRESERVING: list[_Rule] = [
    ("·", rf"{TEXT_GROUP}|·", lambda found: r"\cdot " if found[0] == "·" else found[0]),
    ("%", r"\\.|%", _escape_bare),
    ("boxed", r"\\boxed ?\{([^\\{}^_=$]++)\}", _boxed_words),
    (r"\tag", rf"\\tag(\*?) ?({_GROUP})", _tag),
    ("ref", r"\\(?:eq)?ref ?\{([^{}]*+)\}", r"\\text{(\1)}"),
    (r"\label", rf"\\label ?{_FLAT_GROUP}", " "),
    (r"\no", r"\\no(?:number|tag)\b", " "),
    ("color", rf"\\(?:text|page|cell|row)?color\s*+(?:\[\w*+\])?{_FLAT_GROUP}", " "),
    ("color", rf"\\(?:colorbox|fcolorbox{_FLAT_GROUP}){_FLAT_GROUP}", r"\\boxed"),
    ("\\", rf"{_SPACE} ?(?:\{{ ?{_SIZE} ?\}}|{_SIZE})", _bounded_space),
    ("\\", rf"\\\\(?:\[{_SIZE}\])?|\\(?:newline|cr)(?![A-Za-z])", r"\\\\"),
    ("at", r"(\\begin\{align(?:ed)?at\*?\})\{\d\}", r"\1"),
    (
        r"\begin",
        rf"\\(begin|end) ?\{{({'|'.join(_ENVIRONMENTS)})\*?\}}",
        lambda edge: rf"\{edge[1]}{{{_ENVIRONMENTS[edge[2]]}}}",
    ),
    # Math mode would set `10,000` as a list of two numbers.
    (
        ",",
        rf"{TEXT_GROUP}|(?<=\d),(?=\d\d\d(?!\d))",
        lambda found: "{,}" if found[0] == "," else found[0],
    ),
]
_MAYBE_WORDS = re.compile(
    r" (?<=[A-Za-z0-9] )(?=[A-Za-z]{2}|(?<=\d )\d|(?<=[a-z]{3} )\w)"
    r"(?<!\\[a-z]{3} )(?<!\\[a-z]{4} )(?<!\\[a-z]{5} )"  # not after the commonest commands
)
_WORD_END = re.compile(
    rf"{TEXT_GROUP}|\\[A-Za-z]++(?: ?\d \d)?|[\^_]\d"
    r"|((?<![A-Za-z])[A-Za-z]++(?= [A-Za-z][a-z]{2})|\d(?= (?:\d|[A-Za-z][a-z]{2}))"
    r"|(?<![A-Za-z])[A-Za-z][a-z]{2,}+(?= \w))"
)
_REPAIRS: list[_Rule] = [
    ("boxed", r"\\boxed\{(?:\$([^$]++)\$|\\\(([^$]+?)\\\))\}", r"\\boxed{\1\2}"),
    ("\\", rf"({TEXT_COMMAND}) ?({_GROUP})", _leave_text),
    ("", r"\\.|[$#]", _escape_bare),
    (r"\substack", rf"\\substack ?({_GROUP})", lambda found: _stack(found[1][1:-1])),
    (r"\cancelto", rf"\\cancelto({_GROUP})({_GROUP})", r"\\cancel\2^\1"),
    ("√", r"√ ?(?=\{)", r"\\sqrt"),
    ("√", r"√ ?(\d++(?:\.\d++)?|[A-Za-z]|\([^()]*+\))", r"\\sqrt{\1}"),
    ("√", "√", r"\\surd "),
    ("@", r"@\{(?:\\[,;:! ]|\\q?quad)?\}", ""),
    (r"\cline", r"(?:\\cline\{[\d-]++\}\s*+)++", r"\\hline "),
    (
        r"\multicolumn",
        rf"\\multicolumn\{{([1-9])\}}{_FLAT_GROUP}({_GROUP})",
        lambda cell: cell[2] + "&" * (int(cell[1]) - 1),
    ),
    (r"\vspace", rf"\\vspace\*?{_FLAT_GROUP}", " "),
    ("\\", r"\\([A-Za-z]++|.)", lambda found: _SYNONYMS.get(found[1], found[0])),
]


def preserve(tex: str) -> str:
    """Keep what math-core would silently drop or hide, and stop it numbering equations."""
    if _AT_RISK.search(tex):
        tex = _apply(_PRESERVING, tex)
        if "\\\\" in tex:
            tex = _keep_rows(tex)
    # Math mode drops spaces, which runs words and numbers together.
    if _MAYBE_WORDS.search(tex):
        tex = _WORD_END.sub(lambda found: found[0] + r"\ " if found[1] else found[0], tex)
    return tex


def repair(tex: str) -> str:
    """Say the same in TeX that math-core knows. Tried only once it has refused a formula."""
    return _apply(_REPAIRS, tex)


def _stack(rows: str) -> str:
    return rf"{{\begin{{subarray}}{{c}}{rows}\end{{subarray}}}}"


def _keep_rows(tex: str) -> str:
    r"""Put an environment around each group that has a `\\` outside one."""
    tex = f"{{{tex} }}"
    groups: list[tuple[re.Match[str], set[str]]] = []
    inserts = []
    for token in TOKEN.finditer(tex):
        text = token[0]
        if text == "{" or text.startswith(r"\begin"):
            groups.append((token, set()))
        elif groups and (text == "}" or text.startswith(r"\end")):
            opener, held = groups.pop()
            is_stack = tex.endswith(r"\substack", 0, opener.start())
            if opener[0] == "{" and "\\\\" in held and not is_stack:
                name = "aligned" if "&" in held else "gathered"
                inserts.append((opener.end(), rf"\begin{{{name}}}"))
                inserts.append((token.start(), rf"\end{{{name}}}"))
        elif groups:
            groups[-1][1].add(text)
    for position, insert in sorted(inserts, reverse=True):
        tex = tex[:position] + insert + tex[position:]
    return tex[1:-1]
