"""Find code and formulas in one pass, and leave a one-character mark in the place of each.

No pattern here reads past the next opener of its own kind, which keeps the pass linear.
"""

import re
from functools import cache

from gallery.markup.characters import CODE_BLOCK, DISPLAY, INLINE, escape
from gallery.markup.code import HIGHLIGHT_BUDGET, code_block_html
from gallery.markup.math.dollars import is_display_formula, is_inline_formula
from gallery.markup.math.mathml import formula_html
from gallery.markup.math.tex import braced

_SOFT_BREAK = r"\n(?![ \t]*+(?:\n|```))"
_TEXT_WITH_DOLLARS = r"\\text\{[^{}$\n]*+(?:\$[^{}$\n]++\$[^{}$\n]*+){1,4}+\}"
_DOLLAR_BODY = rf"(?:[^\\$`\n]++|(?!{_TEXT_WITH_DOLLARS})\\[^\n]|\\?{_SOFT_BREAK})*+"
_ENVIRONMENT = (
    r"(?:equation|align(?:at)?|gather|multline|eqnarray|[pbBvV]?matrix)\*?"
    r"|aligned|gathered|split|cases|array"
)
# By the sign that opens them.
_SPANS = {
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
_MARKS = [mark.encode() for mark in (INLINE, DISPLAY, CODE_BLOCK)]
_REJECTABLE = ("dollars", "double_dollars", "brackets", "code")

# A span's mark, its HTML, and where the text goes on.
_Found = tuple[str, bytes, int]


def set_aside(text: str, *, phrasing: bool = False) -> tuple[str, list[bytes]]:
    """The text with a mark for each span, and the spans' HTML. `phrasing` makes all inline."""
    signs = tuple([sign for sign in _SPANS if sign[0] in text and sign in text])
    if not signs:
        return text, []
    search, read = _pattern(signs).search, _Finder(text, phrasing).read
    prose: list[str] = []
    spans: list[bytes] = []
    done = position = 0
    while match := search(text, position):
        found = read(match)
        if found is None:
            # What a rejected formula holds is read again, and its closer may open another.
            kind = match.lastgroup
            position = match.start(kind) if kind in _REJECTABLE else match.end()
            continue
        mark, html, position = found
        prose += text[done : match.start()], mark
        spans.append(html)
        done = position
    prose.append(text[done:])
    return "".join(prose), spans


def put_back(html: bytes, spans: list[bytes]) -> bytes:
    """Replace the marks, which are still in their first order, with the spans."""
    if not spans:
        return html
    template = html.replace(b"%", b"%%")
    for mark in _MARKS:
        template = template.replace(mark, b"%b")
    return template % tuple(spans)


@cache
def _pattern(signs: tuple[str, ...]) -> re.Pattern[str]:
    """`re` skips over prose several times as fast when it has only one sign to look for."""
    return re.compile("|".join(_SPANS[sign] for sign in signs), re.VERBOSE | re.DOTALL)


class _Finder:
    """Decides what each candidate span of one text is."""

    def __init__(self, text: str, phrasing: bool) -> None:
        self.text = text
        self.phrasing = phrasing
        self.highlight_budget = HIGHLIGHT_BUDGET

    def read(self, match: re.Match[str]) -> _Found | None:
        kind, end = match.lastgroup, match.end()
        if kind is None:
            return None
        body = match[kind]
        if kind == "parens":
            return INLINE, formula_html(r"\(", body, r"\)", False), end
        if kind == "dollars":
            start = match.start()
            if is_inline_formula(
                self.text[max(start - 2, 0) : start], body, self.text[end : end + 1]
            ):
                return INLINE, formula_html("$", body, "$", False), end
            return None
        if kind == "brackets":
            return self._display(match, r"\[", body, r"\]")
        if kind == "double_dollars":
            return self._display(match, "$$", body, "$$")
        return self._rare(match, kind, body)

    def _rare(self, match: re.Match[str], kind: str, body: str) -> _Found | None:
        end = match.end()
        if kind == "box":
            return INLINE, formula_html("", match[0], "", False), end
        if kind == "environment":
            return self._display(match, "", match[0], "")
        if kind == "escaped_dollar":
            return INLINE, b"$", end
        if kind == "code":
            # In ``one'' and ``two'', the second pair of ticks opens a TeX quotation.
            if (
                match["ticks"] == "`"
                and self.text[end : end + 1].isalpha()
                and _QUOTE_END.search(body)
            ):
                return None
            return INLINE, _inline_code(body), end
        if kind == "diagram":
            return self._code_block("", match[0], end)
        return self._fence(match)

    def _display(self, match: re.Match[str], opener: str, tex: str, closer: str) -> _Found | None:
        if opener and not is_display_formula(opener, tex):
            return None
        if ">" in tex and self._line_before(match).lstrip().startswith(">"):
            tex = _QUOTE_MARK.sub("\n", tex)
        html = formula_html(opener, tex, closer, not self.phrasing)
        return INLINE if self.phrasing else DISPLAY, html, match.end()

    def _fence(self, opener: re.Match[str]) -> _Found | None:
        text, prefix = self.text, self._line_before(opener)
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
        return self._code_block(info.strip(), code[1:], end)

    def _code_block(self, info: str, code: str, end: int) -> _Found:
        if self.phrasing:
            return INLINE, _inline_code(f"{info} {code}".strip()), end
        if info:
            self.highlight_budget -= len(code)
        return CODE_BLOCK, code_block_html(info, code, self.highlight_budget >= 0).encode(), end

    def _line_before(self, match: re.Match[str]) -> str:
        start = match.start()
        return self.text[max(start - _LONGEST_PREFIX, 0) : start].rpartition("\n")[2]


def _inline_code(code: str) -> bytes:
    return f"<code>{escape(code)}</code>".encode()
