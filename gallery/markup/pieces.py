"""The code and formulas that were set aside, as HTML."""

from gallery.markup.code import HIGHLIGHT_BUDGET, code_block_html
from gallery.markup.math.mathml import formula_html
from gallery.scan.characters import CODE_BLOCK, DISPLAY, INLINE, escape
from gallery.scan.set_aside import Formula, Piece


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
