"""Lists, headings, rules and quotes, in escaped text with code and formulas set aside.

A line gets structure only where its marker cannot be content. Otherwise it shows as written.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gallery.markup.inline import break_lines
from gallery.markup.pipe_tables import table_at
from gallery.scan.characters import CJK, CODE_BLOCK, DISPLAY, INLINE, PARAGRAPH_END
from gallery.scan.paragraphs import LIST_ITEM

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
