"""Typeset one formula as MathML, or show its source."""

import re
from functools import lru_cache

from math_core import LatexError, LatexToMathML

from gallery.render.text.characters import escape
from gallery.render.text.rewrite import preserve, repair
from gallery.render.text.tex import MAX_LENGTH, is_safe

# About the number of symbols that fit on a line of a phone.
LONG = 18

_CACHED_LENGTH = 200
_convert = LatexToMathML(
    fancy_error=False, allow_unreliable_rendering=True
).convert_with_local_state
_TAG = re.compile(r"<[^>]*+>")


def formula_html(opener: str, tex: str, closer: str, display: bool) -> str:
    render = _cached_html if len(tex) <= _CACHED_LENGTH else _html
    return render(opener, tex, closer, display)


def _html(opener: str, tex: str, closer: str, display: bool) -> str:
    content = _typeset(tex, display)
    if content is None:
        html = f'<code class="math-error">{escape(opener + tex + closer)}</code>'
        return f'<span class="wide">{html}</span>' if display else html
    source = escape(tex).replace('"', "&quot;")
    if display:
        return f'<span class="wide"><math display="block" alttext="{source}">{content}</span>'
    html = f'<math alttext="{source}">{content}'
    if len(tex) > LONG and len(_TAG.sub("", content)) > LONG:
        return f'<span class="long">{html}</span>'
    return html


_cached_html = lru_cache(maxsize=8192)(_html)


def _typeset(tex: str, display: bool) -> str | None:
    """All that follows the opening `<math>` tag."""
    if len(tex) > MAX_LENGTH or not tex.strip():
        return None
    tex = preserve(tex)
    mathml = _try(tex, display) or _try(repair(tex), display)
    return mathml and mathml[mathml.index(">") + 1 :].replace("&ApplyFunction;", "\u2061")


def _try(tex: str, display: bool) -> str | None:
    try:
        return _convert(tex, displaystyle=display) if is_safe(tex) else None
    except LatexError:
        return None
