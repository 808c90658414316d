"""A trace's Markdown: code, emphasis, tables, lists, headings and quotes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from gallery.markup.math import formula_html
from gallery.scan import (
    CJK,
    CODE_BLOCK,
    DISPLAY,
    INLINE,
    LIST_ITEM,
    PARAGRAPH_END,
    Formula,
    Piece,
    escape,
)

# Code blocks, coloured by Pygments where the fence names a common language.

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Lexers are slow, and worse than linear on some input. Past these limits code is left plain.
HIGHLIGHT_BUDGET = 20_000  # characters in one text
MAX_BLOCK = 8_000
MAX_LINE = 240

# Looking up any other name would load plug-ins and lexers that were never tried on looping text.
LANGUAGES = {
    "bash", "c", "c#", "c++", "cpp", "cs", "csharp", "css", "diff", "go", "golang", "haskell",
    "html", "java", "javascript", "js", "json", "julia", "kotlin", "latex", "lean", "lean4", "lua",
    "mathematica", "matlab", "php", "py", "python", "python3", "r", "ruby", "rust", "scala", "sh",
    "shell", "sql", "swift", "tex", "toml", "ts", "typescript", "xml", "yaml", "zsh",
}  # fmt: skip


def coloured(language: str, code: str) -> str:
    return _highlight(language, code) if language in LANGUAGES and _is_small(code) else escape(code)


def code_block_html(info: str, code: str, highlight: bool) -> str:
    """A block, under a label that holds all that followed the opening fence."""
    html = coloured(info.partition(" ")[0].lower() if highlight else "", code)
    label = f'<p class="code-info">{escape(info)}</p>\n' if info else ""
    return f'<div class="code">{label}<pre><code>{html}</code></pre></div>'


def _is_small(code: str) -> bool:
    return len(code) <= MAX_BLOCK and max(map(len, code.split("\n"))) <= MAX_LINE


@lru_cache(maxsize=64)
def _highlight(language: str, code: str) -> str:
    from pygments.token import STANDARD_TYPES

    tokens = list(_lexer(language).get_tokens_unprocessed(code + "\n"))
    if "".join(token[2] for token in tokens) != code + "\n":
        return escape(code)
    tokens = [token for token in tokens if token[2]]
    tokens[-1] = (*tokens[-1][:2], tokens[-1][2][:-1])
    pieces = []
    for name, run in groupby(tokens, lambda token: STANDARD_TYPES.get(token[1], "")):
        text = escape("".join(token[2] for token in run))
        plain = name in ("", "w", "n", "p", "err")
        pieces.append(text if plain else f'<span class="{name}">{text}</span>')
    return "".join(pieces)


@cache
def _lexer(language: str) -> "Lexer":
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(language, startinline=True)


# The code and formulas that were set aside, as HTML.


def pieces_html(pieces: list[Piece], *, inline: bool = False) -> list[bytes]:
    """`inline` sets even display formulas and code blocks within the line."""
    html, budget = [], HIGHLIGHT_BUDGET
    for piece in pieces:
        if isinstance(piece, Formula):
            html.append(formula_html(piece._replace(display=False) if inline else piece))
        elif isinstance(piece, str):
            html.append(escape(piece).encode())
        elif piece.info is None or inline:
            code = piece.text if piece.info is None else f"{piece.info} {piece.text}".strip()
            html.append(f"<code>{escape(code)}</code>".encode())
        else:
            budget -= len(piece.text) if piece.info else 0
            html.append(code_block_html(piece.info, piece.text, budget >= 0).encode())
    return html


def put_back(html: bytes, pieces: list[bytes]) -> bytes:
    """Replace each mark with its piece. Formatting has kept the marks in order."""
    if not pieces:
        return html
    template = html.replace(b"%", b"%%")
    for mark in (INLINE, DISPLAY, CODE_BLOCK):
        template = template.replace(mark.encode(), b"%b")
    return template % tuple(pieces)


# Emphasis, line breaks and kept spaces, on text that is already escaped.
#
# The rules are narrower than CommonMark's, so that `a*b*c`, `2**3` and `__init__` stay as
# written. Emphasis holds no tag but those named here, so it cannot cross the edge of a block or a
# cell.

_OPERAND = r"A-Za-z0-9\u0370-\u03ff²³)\]}"
# Each pattern starts with a star and then looks behind it: `re` finds a literal start quickly.
_NOT_AN_OPERATOR = rf"(?<![{_OPERAND}\\*^_/]\*)"
_BOTH = re.compile(rf"\*{_NOT_AN_OPERATOR}\*\*([^\s*<][^*<\n]*+)(?<![\s\\])\*\*\*(?!\*)")
_STRONG = re.compile(
    rf"""\* {_NOT_AN_OPERATOR} \* (?![\s*,)/])
    ( (?: [^*<\n]++ | \*(?!\*) | \*(?=\*\*(?!\*)) | (?<=[{_OPERAND}])\*\*(?=\d)
        | <br>\n | <span[ ]class="spaces">[ \t]++</span> )++ )
    (?<![\s\\]) \*\* (?!\*) (?=(\d?))""",
    re.VERBOSE,
)
_EMPHASIS = re.compile(
    rf"""\* (?<![^\s>("“—，。：（]\*) (?=[^\W\d_]|["“'{INLINE}]|\([A-Z][a-z])
    ( (?: [^*<\n=+]++ | <strong>[^*<]*+</strong> )++ )
    (?<![\s\\^(]) \* (?![\w*(√{INLINE}])""",
    re.VERBOSE,
)
_GAP = re.compile(rf"(?:^[ \t]++|(?<![ \t])(?:[ \t]{{3,}}+|[ ]?\t[ \t]?))(?=[^\s{DISPLAY}])", re.M)
_PUNCTUATED = re.compile(f"({INLINE}[.,?])".encode())
_BREAK_AFTER_DISPLAY = re.compile(rf"{DISPLAY}[ \t]*+<br>")


def emphasize(html: str) -> str:
    if "*" not in html:
        return html
    if "***" in html:
        html = _BOTH.sub(r"<em><strong>\1</strong></em>", html)
    html = _STRONG.sub(_strong, html)
    return _EMPHASIS.sub(r"<em>\1</em>", html) if "*" in html else html


def _strong(bold: re.Match[str]) -> str:
    text, next_digit = bold.groups()
    are_powers = next_digit and text[0].isdigit()
    return bold[0] if are_powers else f"<strong>{text}</strong>"


def tie_punctuation(html: bytes) -> bytes:
    """Browsers break a line after a formula, which would leave its full stop on the next."""
    pieces = _PUNCTUATED.split(html)
    pieces[1::2] = [b"<span>%b</span>" % pair for pair in pieces[1::2]]
    return b"".join(pieces)


def break_lines(text: str) -> str:
    """Keep each line on its own, with its indentation and the gaps that align it."""
    if text.startswith(" ") or "\n " in text or "\t" in text or "   " in text:
        text = _GAP.sub(r'<span class="spaces">\g<0></span>', text)
    html = text.replace("\n", "<br>\n")
    # A display formula is a block, and a break after it would add an empty line.
    return _BREAK_AFTER_DISPLAY.sub(DISPLAY, html) if DISPLAY in html else html


# Pipe tables, on escaped text whose code and formulas are set aside.

_DIVIDER_CELL = re.compile(r"(:?)-++(:?)")
_BAR = re.compile(r"\|(?<!\\\|)")
# A cell has no other way to hold two lines, so here alone a tag is not shown as text.
_LINE_BREAK = re.compile(r"&lt;br ?/?&gt;", re.IGNORECASE)
_BREAK = "<br>\n"
_ALIGNMENT = {
    (":", ":"): ' style="text-align:center"',
    ("", ":"): ' style="text-align:right"',
}


def table_at(lines: list[str], row: int) -> tuple[str, int] | None:
    """The table whose header is at this row, if there is one, and the row after it."""
    if row + 1 == len(lines) or "|" not in lines[row + 1] or "-" not in lines[row + 1]:
        return None
    alignments = []
    for cell in _cells(lines[row + 1]):
        if not (divider := _DIVIDER_CELL.fullmatch(cell)):
            return None
        alignments.append(_ALIGNMENT.get((divider[1], divider[2]), ""))
    end = row + 2
    while end < len(lines) and "|" in lines[end] and CODE_BLOCK not in lines[end]:
        end += 1
    alignments += [""] * (len(_cells(lines[row])) - len(alignments))
    head = _row_html(lines[row], alignments, "th")
    body = "".join(_row_html(line, alignments, "td") for line in lines[row + 2 : end])
    return f'<div class="wide"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>', end


def _cells(line: str, most: int = 0) -> list[str]:
    """Bars past the last column stay in its cell, since they may be an absolute value."""
    inner = line.strip().removeprefix("|")
    if not inner.endswith("\\|"):
        inner = inner.removesuffix("|")
    cells = [inner] if most == 1 else _BAR.split(inner, maxsplit=max(most - 1, 0))
    return [cell.strip() for cell in cells]


def _row_html(line: str, alignments: list[str], tag: str) -> str:
    cells = zip(_cells(line, len(alignments)), alignments, strict=False)
    return f"<tr>{''.join(_cell_html(*cell, tag) for cell in cells)}</tr>\n"


def _cell_html(cell: str, alignment: str, tag: str) -> str:
    if not cell:
        return "<td></td>"
    # Accessibility checkers take a header that holds only formulas for an empty one.
    if not cell.strip(f"{INLINE}{DISPLAY}* "):
        tag = "td"
    return f"<{tag}{alignment}>{_LINE_BREAK.sub(_BREAK, cell)}</{tag}>"


# Lists, headings, rules and quotes, in escaped text with code and formulas set aside.
#
# A line gets structure only where its marker cannot be content. Otherwise it shows as written.

MAX_LIST_DEPTH = 8
MAX_QUOTE_DEPTH = 3

_LONE_ITEM = re.compile(r"([1-9]\d?)\. (\S.*+)", re.ASCII)
# A cheap test that no line of a paragraph can start a block.
_MARKER = r"[-#|:]|\*(?!\*\w)|\d{1,3}[.)][ \t]|&gt;|___"
_MAYBE_BLOCK = re.compile(rf"\n[ \t]*+(?:{_MARKER})")
_MAYBE_OPENS_BLOCK = re.compile(rf"[ \t_]|{_MARKER}")
_BLOCK_STARTS = frozenset(" \t-*#_&0123456789")
_RULE = re.compile(r"([-*_])(?: ?\1){2,}+")
# `#### 230` is how GSM8K states an answer, and `# of ways` is a count.
_HEADING = re.compile(
    r"(?!#### ++[-$€£]*+\d[\d,./]*+(?<!\.)(?![:)]))#{1,6} ++(?!of |[-$€£\d,.]*+$)"
)
_CODE_COMMENT = re.compile(r"# (?:[a-z]|.*+\n.*?[=(])")
_OPERAND_START = re.compile(r"[$(]?\.?\d")
_WORDED = rf"(?:(?<![&\w])[^\W\d_]{{2}}|, |[:{CJK}{INLINE}{DISPLAY}{CODE_BLOCK}])"
_BULLET = re.compile(rf"^[ \t]*+[-*][ \t](?:.*?{_WORDED}|[ \t]*+[A-Za-z][ \t]*+$)", re.M)
_COLUMN_SUM = re.compile(r"^[ \t]*+[-*] +\$?\d.*+\n[ \t]*+(?:= |[-_=]{3,}+[ \t]*+\n *\$?\d)", re.M)
_QUOTE = re.compile(rf"&gt;(?= ++(?![-$.]?\d)(?:.*?{_WORDED}))")


def paragraphs_html(text: str, attributes: Iterable[str]) -> str:
    """`PARAGRAPH_END` parts the paragraphs, both in `text` and in the result.

    Each takes the next of `attributes`, and gets a wrapper for them unless it is one `<p>`.
    """
    may_be_plain = CODE_BLOCK not in text and "\t" not in text
    # Most paragraphs are one plain line, which needs no closer look.
    html = [
        f"<p{own}>{one}</p>"
        if may_be_plain and "\n" not in one and one[0] not in _BLOCK_STARTS and "   " not in one
        else _with_attributes(_paragraph_html(one), own)
        for one, own in zip(text.split(PARAGRAPH_END), attributes, strict=False)
    ]
    return PARAGRAPH_END.join(html)


def _with_attributes(html: str, attributes: str) -> str:
    if not attributes:
        return html
    if html.startswith("<p>") and html.find("</p>") == len(html) - 4:
        return f"<p{attributes}{html[2:]}"
    return f"<div{attributes}>{html}</div>"


def _paragraph_html(paragraph: str) -> str:
    if CODE_BLOCK in paragraph:
        return structured_html(paragraph)
    if item := _LONE_ITEM.fullmatch(paragraph):
        start = "" if item[1] == "1" else f' start="{item[1]}"'
        return f"<ol{start}><li>{break_lines(item[2])}</li></ol>"
    if _MAYBE_OPENS_BLOCK.match(paragraph) or _MAYBE_BLOCK.search(paragraph):
        return structured_html(paragraph)
    return f"<p>{break_lines(paragraph)}</p>"


def structured_html(paragraph: str, depth: int = 0) -> str:
    """The full path, which `paragraphs_html` skips for prose and for a lone numbered step."""
    return _Blocks(paragraph, depth).html()


@dataclass(slots=True)
class _List:
    """An open list, and its open item."""

    tag: str
    indent: int
    content_indent: int
    number: int


class _Blocks:
    """Reads one paragraph line by line."""

    def __init__(self, paragraph: str, depth: int) -> None:
        self.lines = paragraph.split("\n")
        self.depth = depth
        self.has_bullets = (
            ("-" in paragraph or "* " in paragraph or "*\t" in paragraph)
            and bool(_BULLET.search(paragraph))
            and not _COLUMN_SUM.search(paragraph)
        )
        self.out: list[str] = []
        self.text: list[str] = []
        self.lists: list[_List] = []

    def html(self) -> str:
        row = 0
        while row < len(self.lines):
            row = self._read(row)
        self._close_lists(0)
        self._end_text()
        return "".join(self.out)

    def _read(self, row: int) -> int:
        """Take in what starts at this row, and return the next row to read."""
        line = self.lines[row]
        content = line.lstrip(" \t")
        if not content:
            self._end_text()
            return row + 1
        indent = len(line) - len(content)
        if indent and "\t" in line:
            indent = len(line[:indent].expandtabs(4))
        item = LIST_ITEM.match(line)
        if item and (item[1] or self._is_bullet(item)) and self._open_item(item, indent):
            self._add_text(line[item.end() :])
            return row + 1
        self._close_lists(indent)
        may_be_block = content[0] in "#-*_&" or "|" in content
        if may_be_block and (block := self._block_at(row, content.rstrip())):
            self._end_text()
            self.out.append(block[0])
            return block[1]
        self._add_text(
            " " * (indent - self.lists[-1].content_indent) + content if self.lists else line
        )
        return row + 1

    def _is_bullet(self, item: re.Match[str]) -> bool:
        """Whether the marker is a bullet, and not a sign that continues a sum on the line above."""
        if self.lists or not self.text or not _OPERAND_START.match(item.string, item.end()):
            return self.has_bullets
        return self.has_bullets and self.text[-1].rstrip().endswith((":", "：", ".", "?", "**"))

    def _block_at(self, row: int, content: str) -> tuple[str, int] | None:
        if CODE_BLOCK in content and not content.startswith("&gt;"):
            return None
        # A single `#` among other lines is likelier a comment in code without a fence.
        is_comment = content.startswith("# ") and (
            row > 0 or _CODE_COMMENT.match("\n".join([content, *self.lines[1:2]]))
        )
        if not is_comment and (heading := _HEADING.match(content)):
            return f'<p class="heading">{content[heading.end() :]}</p>', row + 1
        # Under a line of text, dashes are an underline or the bar of a sum.
        if not self.text and _RULE.fullmatch(content):
            return "<hr>", row + 1
        if self.depth < MAX_QUOTE_DEPTH and _QUOTE.match(content):
            return self._quote_at(row)
        return table_at(self.lines, row) if "|" in content else None

    def _quote_at(self, row: int) -> tuple[str, int]:
        quoted = []
        while row < len(self.lines):
            mark, _, rest = self.lines[row].lstrip(" \t").partition(" ")
            if mark != "&gt;":
                break
            quoted.append(rest)
            row += 1
        inner = structured_html("\n".join(quoted), self.depth + 1)
        return f"<blockquote>{inner}</blockquote>", row

    def _open_item(self, item: re.Match[str], indent: int) -> bool:
        self._close_lists(indent + 1)
        sibling = self.lists[-1] if self.lists and indent - self.lists[-1].indent < 2 else None
        if not sibling and len(self.lists) >= MAX_LIST_DEPTH:
            return False
        self._end_text()
        tag, number = ("ol", int(item[1])) if item[1] else ("ul", 0)
        attributes = f" style=\"list-style-type:'{number}) '\"" if item[2] == ")" else ""
        if sibling:
            self.lists.pop()
            self.out.append("</li>" if sibling.tag == tag else f"</li></{sibling.tag}>")
        if not sibling or sibling.tag != tag:
            self.out.append(f'<ol start="{number}">' if item[1] and number != 1 else f"<{tag}>")
        elif item[1] and number != sibling.number + 1:
            attributes += f' value="{number}"'
        self.out.append(f"<li{attributes}>")
        self.lists.append(_List(tag, indent, len(item[0].expandtabs(4)), number))
        return True

    def _close_lists(self, indent: int) -> None:
        """Close each list whose marker stands at or beyond this column."""
        while self.lists and self.lists[-1].indent >= indent:
            self._end_text()
            self.out.append(f"</li></{self.lists.pop().tag}>")

    def _add_text(self, line: str) -> None:
        if CODE_BLOCK not in line:
            self.text.append(line)
            return
        for position, piece in enumerate(line.split(CODE_BLOCK)):
            if position:
                self._end_text()
                self.out.append(CODE_BLOCK)
            if piece.strip():
                self.text.append(piece.strip())

    def _end_text(self) -> None:
        if self.text:
            html = break_lines("\n".join(self.text))
            opens_item = self.out and self.out[-1].startswith("<li")
            self.out.append(html if opens_item else f"<p>{html}</p>")
            self.text.clear()
