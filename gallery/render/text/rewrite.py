"""Rewrite TeX that math-core would reject, or would typeset with something lost or added."""

import re
from collections.abc import Callable

from gallery.render.text.tex import TEXT_COMMAND, TEXT_GROUP, TOKEN, braced

_Replacement = str | Callable[[re.Match[str]], str]
_GROUP = braced(4)
_INNER_MATH = re.compile(r"(?<!\\)\$([^$]+)\$|\\\((.+?)\\\)")
_ENVIRONMENTS = {
    "align": "aligned",
    "alignat": "alignedat",
    "eqnarray": "aligned",
    "equation": "gathered",
    "flalign": "aligned",
    "gather": "gathered",
    "multline": "gathered",
    "smallmatrix": "matrix",
    "split": "aligned",
    "subarray": "array",
    "tabular": "array",
}
_SYNONYMS = {
    "bigm": r"\big",
    "centering": "",
    "cline": "",
    "dots": r"\dots",
    "dotsb": r"\cdots",
    "dotsc": r"\ldots",
    "dotsi": r"\cdots",
    "dotsm": r"\cdots",
    "dotso": r"\ldots",
    "degree": r"^\circ",
    "emph": r"\textit",
    "fbox": r"\boxed",
    "framebox": r"\boxed",
    "hbox": r"\text",
    "mbox": r"\text",
    "hfill": r"\quad",
    "hdots": r"\ldots",
    "lcm": r"\operatorname{lcm}",
    "overarc": r"\overparen",
    "textdollar": r"\$",
    "textnormal": r"\text",
}


def _boxed_words(box: re.Match[str]) -> str:
    words = re.search(r"(?<![A-Za-z(])[A-Za-z][a-z]{2,}(?![a-z(])|^No$", box[1])
    is_phrase = words and (" " in box[1].strip() or box[1].istitle())
    return rf"\boxed{{\text{{{box[1]}}}}}" if is_phrase else box[0]


def _tag(tag: re.Match[str]) -> str:
    label = tag[2][1:-1]
    return rf"\qquad\text{{{label}}}" if tag[1] else rf"\qquad\text{{({label})}}"


def _environment(edge: re.Match[str]) -> str:
    return rf"\{edge[1]}{{{_ENVIRONMENTS[edge[2]]}}}"


def _space_words(found: re.Match[str]) -> str:
    return found[0] if found[0][0] == "\\" else found[0] + r"\ "


def _math_out_of_text(text: re.Match[str]) -> str:
    command = text[1]
    inner = _INNER_MATH.sub(lambda math: f"}}{{{math[1] or math[2]}}}{command}{{", text[2])
    return command + inner


def _compile(*rules: tuple[str, _Replacement]) -> list[tuple[re.Pattern[str], _Replacement]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


# One search spares most formulas all of `_PRESERVING`.
_AT_RISK = re.compile(
    r"%|,\d\d\d|\\(?:\\|begin|boxed|tag|label|no[nt][ua]|(?:eq)?ref|[a-z]*color)"
    r"| (?<=[A-Za-z0-9] )[A-Za-z]{2}"
)
_PRESERVING = _compile(
    (r"\\.|%", lambda found: r"\%" if found[0] == "%" else found[0]),
    (r"\\boxed ?\{([^\\{}^_=]++)\}", _boxed_words),
    (rf"\\tag(\*?) ?({_GROUP})", _tag),
    (r"\\(?:eq)?ref ?\{([^{}]*+)\}", r"\\text{(\1)}"),
    (r"\\label ?\{[^{}]*+\}|\\no(?:number|tag)\b", " "),
    (r"\\(?:text|page|cell|row)?color ?(?:\[\w*+\])?\{[^{}]*+\}", " "),
    (r"\\(?:colorbox|fcolorbox\{[^{}]*+\})\{[^{}]*+\}", r"\\boxed"),
    (rf"\\(begin|end) ?\{{({'|'.join(_ENVIRONMENTS)})\*?\}}", _environment),
    # Math mode would run words together, and would set `10,000` as a list of two numbers.
    (
        rf"{TEXT_GROUP}|\\[A-Za-z]++|(?<![A-Za-z])(?:[A-Za-z]{{2,}}+|\d)(?= [A-Za-z][a-z]{{2}})"
        r"|(?<![A-Za-z])[A-Za-z][a-z]{2,}+(?= \w)",
        _space_words,
    ),
    (
        rf"{TEXT_GROUP}|(?<=\d),(?=\d\d\d(?!\d))",
        lambda found: "{,}" if found[0] == "," else found[0],
    ),
)
_REPAIRS = _compile(
    (rf"({TEXT_COMMAND}) ?({_GROUP})", _math_out_of_text),
    (r"\\boxed\{\$([^$]++)\$\}", r"\\boxed{\1}"),
    (r"\\.|[$#]", lambda found: "\\" + found[0] if len(found[0]) == 1 else found[0]),
    (rf"\\substack ?({_GROUP})", lambda found: rf"\begin{{matrix}}{found[1][1:-1]}\end{{matrix}}"),
    (r"√ ?(\d++(?:\.\d++)?|[A-Za-z]|\([^()]*+\)|(?=\{))", r"\\sqrt{\1}"),
    (r"\\sqrt\{\}(?=\{)", r"\\sqrt"),
    (r"\\([A-Za-z]++)", lambda found: _SYNONYMS.get(found[1], found[0])),
)


def preserve(tex: str) -> str:
    """Keep what math-core would silently drop or hide, and stop it numbering equations."""
    if not _AT_RISK.search(tex):
        return tex
    for pattern, replacement in _PRESERVING:
        tex = pattern.sub(replacement, tex)
    return _keep_rows(tex) if "\\\\" in tex else tex


def repair(tex: str) -> str:
    """Say the same in TeX that math-core knows. Tried only once it has refused a formula."""
    for pattern, replacement in _REPAIRS:
        tex = pattern.sub(replacement, tex)
    return tex


def _keep_rows(tex: str) -> str:
    r"""Put an environment around each group that has a `\\` outside one."""
    tex = f"{{{tex}}}"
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
