"""The site author's own text: CommonMark with tables, formulas and real links."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from gallery.markup.markdown import pieces_html
from gallery.scan import CODE_BLOCK, DISPLAY, INLINE, PARAGRAPH_END, set_aside

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_MARK = re.compile(f"[{INLINE}{DISPLAY}{CODE_BLOCK}]")
# CommonMark may move or drop a mark, as in a link's title, so here each carries its number.
_NUMBERED = re.compile(
    rf"<p>{CODE_BLOCK}(\d+){PARAGRAPH_END}</p>|{_MARK.pattern}(\d+){PARAGRAPH_END}"
)
_LINK_TAG = re.compile(r"<a [^>]*+>")
_TAG = re.compile(r"<[^>]*+>")


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        scheme = _SCHEME.match(url)
        return not scheme or scheme[1].lower() in ("http", "https", "mailto")


# An image would be a request to another host, so it is left as a link after its `!`.
# Fences are set aside before Markdown sees them.
_MARKDOWN = _Markdown("commonmark", {"html": False, "xhtmlOut": False}).enable("table")
_MARKDOWN.disable(["image", "code", "fence"])


def commonmark_html(text: str) -> str:
    prose, pieces, _ = set_aside(text)
    typeset = pieces_html(pieces)
    numbers = iter(range(len(typeset)))
    tokens = _MARKDOWN.parse(
        _MARK.sub(lambda mark: f"{mark[0]}{next(numbers)}{PARAGRAPH_END}", prose)
    )
    _order_headings(tokens)
    html: str = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})

    def piece_html(mark: re.Match[str]) -> str:
        return typeset[int(mark[1] or mark[2])].decode()

    def piece_text(mark: re.Match[str]) -> str:
        return _TAG.sub("", piece_html(mark)).replace('"', "&quot;")

    # A link's title can hold only text.
    html = _LINK_TAG.sub(lambda link: _NUMBERED.sub(piece_text, link[0]), html)
    html = html.replace("<table>", '<div class="wide"><table>')
    html = html.replace("</table>", "</table></div>").replace("<th></th>", "<td></td>")
    return _NUMBERED.sub(piece_html, html).strip()


def _order_headings(tokens: list[Token]) -> None:
    """Start at h2 and skip no level, whichever levels the author used."""
    outline: list[str] = []
    for token in tokens:
        if token.type == "heading_open":
            outline = [*(tag for tag in outline if tag < token.tag), token.tag]
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(len(outline) + 1, 6)}"
