"""The only place where trace text becomes HTML. Every function returns safe HTML and never raises.

Code and formulas are set aside first, so that Markdown cannot touch them. What is left is escaped,
given its structure and emphasis, and then they are put back. That last step works on UTF-8: the
HTML is by then several times as long, and one wide character would double the size of a string.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise, repeat

from gallery.markup.markdown import (
    break_lines,
    coloured,
    emphasize,
    paragraphs_html,
    pieces_html,
    put_back,
    tie_punctuation,
)
from gallery.markup.math import formula_html
from gallery.markup.tex import is_bare_tex, restore_dollars
from gallery.scan import (
    CODE_BLOCK,
    DISPLAY,
    INLINE,
    PARAGRAPH_END,
    Formula,
    Paragraphs,
    escape,
    make_visible,
    set_aside,
)

__all__ = ["answer_html", "author_html", "code_html", "paragraphs", "parted_html", "to_html"]


def paragraphs(text: str) -> list[str]:
    """One HTML string per paragraph."""
    html = parted_html(Paragraphs(text), PARAGRAPH_END).decode()
    return html.split(PARAGRAPH_END) if html else []


def parted_html(text: Paragraphs, gap: str, attributes: Iterable[str] = repeat("")) -> bytes:
    """The paragraphs with `gap` between them. Each takes the next of `attributes`."""
    if not text.prose:
        return b""
    html = emphasize(paragraphs_html(escape(PARAGRAPH_END.join(text.prose)), attributes))
    parted = html.encode().replace(PARAGRAPH_END.encode(), gap.encode())
    return put_back(tie_punctuation(parted), pieces_html(text.pieces))


def to_html(text: str) -> str:
    """A whole turn, prompt or note."""
    return parted_html(Paragraphs(text), "").decode()


_SPAN = re.compile(r'(<span class="\w+">)([^<]*\n[^<]*)')


def code_html(chunks: Sequence[str], language: str = "") -> list[str]:
    """Text exactly as written, coloured as one program. Each chunk but the last ends a line."""
    chunks = list(map(make_visible, chunks))
    html = coloured(language, "".join(chunks))
    if len(chunks) == 1:
        return [html]
    html = _SPAN.sub(lambda span: span[1] + span[2].replace("\n", f"</span>\n{span[1]}"), html)
    lines = re.split(r"(?<=\n)", html)
    starts = accumulate((chunk.count("\n") for chunk in chunks[:-1]), initial=0)
    return ["".join(lines[start:end]) for start, end in pairwise([*starts, len(lines)])]


def answer_html(text: str) -> str:
    """An answer as phrasing content, for a card or a table cell."""
    text = make_visible(text).strip()
    if is_bare_tex(text):
        return formula_html(Formula("", text, "", False)).decode()
    prose, pieces, _ = set_aside(restore_dollars(text))
    prose = prose.replace(DISPLAY, INLINE).replace(CODE_BLOCK, INLINE)
    html = emphasize(break_lines(escape(prose))).encode()
    return put_back(html, pieces_html(pieces, inline=True)).decode()


def author_html(text: str) -> str:
    """The site author's own Markdown, with real links and headings."""
    # Most sites have no such text, and workers never do, so markdown-it is loaded on demand.
    from gallery.markup.author import commonmark_html

    return commonmark_html(make_visible(text))
