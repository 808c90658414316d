"""The only place where trace text becomes HTML. Every function returns safe HTML and never raises.

Code and formulas are set aside first, so that Markdown cannot touch them. What is left is escaped,
given its structure and emphasis, and then they are put back. That last step works on UTF-8: the
HTML is by then several times as long, and one wide character would double the size of a string.
"""

from collections.abc import Callable

from gallery.markup.blocks import paragraphs_html
from gallery.markup.characters import PARAGRAPH_END, escape, make_visible
from gallery.markup.inline import break_lines, emphasize, tie_punctuation
from gallery.markup.math.bare_tex import is_bare_tex, restore_dollars
from gallery.markup.math.mathml import formula_html
from gallery.markup.set_aside import put_back, set_aside

__all__ = ["answer_html", "author_html", "joined_paragraphs", "paragraphs", "to_html"]

_PARAGRAPH_END = PARAGRAPH_END.encode()


def paragraphs(text: str) -> list[str]:
    """One HTML string per paragraph.

    Each has a permanent link, so this rule must not change: a paragraph ends at a blank line,
    except inside a code fence or a display formula, or before the indented rest of a list item.
    """
    html = joined_paragraphs(text, _PARAGRAPH_END.join).decode()
    return html.split(PARAGRAPH_END) if html else []


def joined_paragraphs(text: str, join: Callable[[list[bytes]], bytes]) -> bytes:
    """`join` is given the paragraphs before formulas are put back, which multiply their size."""
    prose, spans = set_aside(make_visible(text))
    html = PARAGRAPH_END.join(paragraphs_html(escape(prose)))
    if not html:
        return b""
    encoded = emphasize(html).encode()
    return put_back(join(tie_punctuation(encoded).split(_PARAGRAPH_END)), spans)


def to_html(text: str) -> str:
    """A whole turn, prompt or note."""
    return joined_paragraphs(text, b"".join).decode()


def answer_html(text: str) -> str:
    """An answer as phrasing content, for a card or a table cell."""
    text = make_visible(text).strip()
    if is_bare_tex(text):
        return formula_html("", text, "", False).decode()
    prose, spans = set_aside(restore_dollars(text), phrasing=True)
    return put_back(emphasize(break_lines(escape(prose))).encode(), spans).decode()


def author_html(text: str) -> str:
    """The site author's own Markdown, with real links and headings."""
    # Most sites have no such text, and workers never do, so markdown-it is loaded on demand.
    from gallery.markup.author import commonmark_html

    return commonmark_html(make_visible(text))
