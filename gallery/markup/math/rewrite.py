"""Rewrite TeX that math-core would reject, or would typeset with something lost or added."""

import re
from collections.abc import Callable

from gallery.scan.tex import TEXT_COMMAND, TEXT_GROUP, TOKEN, braced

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
