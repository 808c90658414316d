"""Emphasis, line breaks and kept spaces, on text that is already escaped.

The rules are narrower than CommonMark's, so that `a*b*c`, `2**3` and `__init__` stay as written.
Emphasis holds no tag but those named here, so it cannot cross the edge of a block or a cell.
"""

import re

from gallery.scan.characters import DISPLAY, INLINE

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
