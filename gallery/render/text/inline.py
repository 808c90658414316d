"""Emphasis, line breaks and kept spaces, on text that is already escaped.

The rules are narrower than CommonMark's, so that `a*b*c`, `2**3` and `__init__` stay as written.
No span holds a `<`, so emphasis cannot cross the edge of a block or a cell.
"""

import re

from gallery.render.text.characters import DISPLAY, INLINE

_OPERAND = r"A-Za-z0-9)\]}\\*^_"
# Each pattern starts with its first star and looks back from there, which is far quicker.
_BOTH = re.compile(rf"\*(?<![{_OPERAND}]\*)\*\*([^\s*<][^*<\n]*+)(?<![\s\\])\*\*\*(?!\*)")
_STRONG = re.compile(
    rf"""\*(?<![{_OPERAND}/]\*)\*(?![\s*,)/])
    ( (?: [^*<\n]++ | \*(?!\*) | \*(?=\*\*(?!\*)) | (?<=[A-Za-z0-9)])\*\*(?=\d) | <br>\n )++ )
    (?<![\s\\])\*\*(?!\*)""",
    re.VERBOSE,
)
_EMPHASIS = re.compile(
    rf"""\*(?<![{_OPERAND}/{INLINE}]\*)(?<![\u0370-\u03ff²³!'.]\*)(?=[^\W\d_]|["“'{INLINE}]|\([A-Z][a-z])
    ( (?: [^*<\n]++ | <strong>[^*<]*+</strong> )++ )
    (?<![\s\\^(])\*(?![A-Za-z0-9*(\u0370-\u03ff√{INLINE}])""",
    re.VERBOSE,
)
_BESIDE_DISPLAY = re.compile(rf"{DISPLAY}[ \t]*+<br>")


def inline_html(html: str) -> str:
    if "*" in html:
        if "***" in html:
            html = _BOTH.sub(r"<em><strong>\1</strong></em>", html)
        html = _STRONG.sub(lambda bold: f"<strong>{bold[1]}</strong>", html)
        if "*" in html:
            html = _EMPHASIS.sub(r"<em>\1</em>", html)
    return html


def break_lines(text: str) -> str:
    """Keep each line on its own, with its indentation and the gaps that align it."""
    if text[:1] in " \t" or "\n " in text or "\t" in text or "   " in text:
        text = _GAP.sub(r'<span class="spaces">\g<0></span>', text)
    html = text.replace("\n", "<br>\n")
    # A display formula is a block, and a break after it would add an empty line.
    return _BESIDE_DISPLAY.sub(DISPLAY, html) if DISPLAY in html else html


_GAP = re.compile(rf"(?:^[ \t]++|(?<![ \t])(?:[ \t]{{3,}}+|[ ]?\t[ ]?))(?=[^\s{DISPLAY}])", re.M)
