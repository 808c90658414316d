"""Find code and formulas in one pass, and leave a one-character mark in the place of each.

No pattern here reads past the next opener of its own kind, which keeps the pass linear.
A blank line inside a piece ends no paragraph, so permanent links depend on what is found here.
"""

import re
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from gallery.scan.characters import CODE_BLOCK, DISPLAY, INLINE
from gallery.scan.dollars import is_display_formula, is_inline_formula
from gallery.scan.offsets import Offsets
from gallery.scan.tex import braced

_SOFT_BREAK = r"\n(?![ \t]*+(?:\n|```))"
_TEXT_WITH_DOLLARS = r"\\text\{[^{}$\n]*+(?:\$[^{}$\n]++\$[^{}$\n]*+){1,4}+\}"
_DOLLAR_BODY = rf"(?:[^\\$`\n]++|(?!{_TEXT_WITH_DOLLARS})\\[^\n]|\\?{_SOFT_BREAK})*+"
_ENVIRONMENT = (
    r"(?:equation|align(?:at)?|gather|multline|eqnarray|[pbBvV]?matrix)\*?"
    r"|aligned|gathered|split|cases|array"
)
# The patterns for code and formulas, keyed by the sign that opens them.
_PATTERNS = {
    "\\": rf"""
      \\(?: \( (?P<parens> (?:[^\\\n]++ | \\[^()\n] | \\?{_SOFT_BREAK})*+ ) \\\)
          | \[ (?P<brackets> (?:[^\\`]++ | \\[^\[\]] | `(?!``))*+ ) \\\]
          | (?P<box> (?:boxed|fbox) [ ]? {braced(12)} )
          | (?P<environment> begin\{{(?P<name>{_ENVIRONMENT})\}}
              (?:[^\\`]++ | \\(?!(?:begin|end)\{{(?P=name)\}}).)*+ \\end\{{(?P=name)\}} )
          | (?P<escaped_dollar> \$ )
          | \\(?!boxed) )""",
    "$": rf"""
      \$(?: \$ (?P<double_dollars> (?:[^\\$`]++ | \\. | \$(?!\$) | `(?!``))++ ) \$\$
          | \$++
          | (?P<dollars> {_DOLLAR_BODY} (?:{_TEXT_WITH_DOLLARS} {_DOLLAR_BODY}){{0,4}}+ ) \$ )""",
    "`": r"""
      `(?: (?P<fence> ``++ ) (?=[^`\n]*+\n)
         | (?P<ticks> `{0,2}+ ) (?P<code> [^`\n] [^\n]*? ) (?<!`) `(?P=ticks) (?!`)
         | `*+ )""",
    "~~~": r"~(?P<tildes> ~~++ ) (?=[ ]?[\w+\#-]*+[ ]*+\n) | ~~~++",
    "[asy]": r"\[asy\] (?P<diagram> (?:[^\[]++ | \[(?!/?asy\]))*+ ) \[/asy\]",
}
_FENCE_PREFIX = re.compile(r"[ \t]*+(?:(?:[-*]|\d{1,3}[.)]) +)?")
_LANGUAGE = re.compile(r"[A-Za-z][\w+#-]*\s*")
_FENCE_END = {mark: re.compile(rf"{mark * 3}{mark}*+(?P<last>[ \t]*+$)?", re.M) for mark in "`~"}
_QUOTE_MARK = re.compile(r"\n[ \t]*+>")
_QUOTE_END = re.compile("''|\"")
_LONGEST_PREFIX = 80
_REJECTABLE = ("dollars", "double_dollars", "brackets", "code")


class Formula(NamedTuple):
    opener: str
    tex: str
    closer: str
    display: bool


class Code(NamedTuple):
    text: str
    info: str | None = None
    """What follows the opening fence of a block. Inline code has None."""


Piece = Formula | Code | str
"""A string is a character that was escaped."""


class SetAside(NamedTuple):
    prose: str
    pieces: list[Piece]
    offsets: Offsets


# The mark to leave, the piece that it stands for, and where the piece ends.
_Found = tuple[str, Piece, int]


def set_aside(text: str) -> SetAside:
    """`text` must have been through `make_visible`, so that it holds no marks of its own."""
    signs = tuple([sign for sign in _PATTERNS if sign[0] in text and sign in text])
    if not signs:
        return SetAside(text, [], Offsets([0], [0]))
    search = _pattern(signs).search
    prose: list[str] = []
    pieces: list[Piece] = []
    ends, position = [0], 0
    while match := search(text, position):
        kind = match.lastgroup
        found = _read(text, match, kind) if kind else None
        if found is None:
            # The inside of a rejected formula is searched again: its closer may open another.
            position = match.start(kind) if kind in _REJECTABLE else match.end()
            continue
        mark, piece, position = found
        prose += text[ends[-1] : match.start()], mark
        pieces.append(piece)
        ends.append(position)
    prose.append(text[ends[-1] :])
    after_marks = list(accumulate(map(len, prose), initial=0))[::2]
    return SetAside("".join(prose), pieces, Offsets(after_marks, ends))


@cache
def _pattern(signs: tuple[str, ...]) -> re.Pattern[str]:
    """`re` skips over prose several times as fast when it has only one sign to look for."""
    return re.compile("|".join(_PATTERNS[sign] for sign in signs), re.VERBOSE | re.DOTALL)


def _read(text: str, match: re.Match[str], kind: str) -> _Found | None:
    """What a match is, or None if it is only prose."""
    body, end = match[kind], match.end()
    if kind == "parens":
        return INLINE, Formula(r"\(", body, r"\)", False), end
    if kind == "dollars":
        start = match.start()
        is_formula = is_inline_formula(text[max(start - 2, 0) : start], body, text[end : end + 1])
        return (INLINE, Formula("$", body, "$", False), end) if is_formula else None
    if kind == "brackets":
        return _display(match, r"\[", body, r"\]")
    if kind == "double_dollars":
        return _display(match, "$$", body, "$$")
    if kind == "box":
        return INLINE, Formula("", match[0], "", False), end
    if kind == "environment":
        return _display(match, "", match[0], "")
    if kind == "escaped_dollar":
        return INLINE, "$", end
    if kind == "code":
        # In ``one'' and ``two'', the second pair of ticks opens a TeX quotation.
        opens_quotation = match["ticks"] == "`" and text[end : end + 1].isalpha()
        return None if opens_quotation and _QUOTE_END.search(body) else (INLINE, Code(body), end)
    if kind == "diagram":
        return CODE_BLOCK, Code(match[0], info=""), end
    return _fence(text, match)


def _display(match: re.Match[str], opener: str, tex: str, closer: str) -> _Found | None:
    if opener and not is_display_formula(opener, tex):
        return None
    if ">" in tex and _line_before(match).lstrip().startswith(">"):
        tex = _QUOTE_MARK.sub("\n", tex)
    return DISPLAY, Formula(opener, tex, closer, True), match.end()


def _fence(text: str, opener: re.Match[str]) -> _Found | None:
    prefix = _line_before(opener)
    starts_line = _FENCE_PREFIX.fullmatch(prefix)
    if not starts_line and (opener[0][0] == "~" or prefix.lstrip().startswith(">")):
        return None
    line_end = text.index("\n", opener.end())
    info = text[opener.end() : line_end]
    if not starts_line and not _LANGUAGE.fullmatch(info):
        return None
    # A fence that never closes belongs to a trace that was cut off.
    stop = end = len(text)
    for closer in _FENCE_END[opener[0][0]].finditer(text, line_end):
        if closer["last"] is not None and len(closer[0].rstrip()) >= len(opener[0]):
            stop, end = closer.span()
            break
    code = text[line_end:stop].rstrip(" \t").removesuffix("\n")
    if starts_line and prefix:
        code = re.sub(rf"\n[ \t]{{0,{len(prefix)}}}", "\n", code)
    return CODE_BLOCK, Code(code[1:], info.strip()), end


def _line_before(match: re.Match[str]) -> str:
    start = match.start()
    return match.string[max(start - _LONGEST_PREFIX, 0) : start].rpartition("\n")[2]
