"""Typeset one formula as MathML, or show its source."""

import re
from functools import lru_cache

from math_core import LatexError, LatexToMathML

from gallery.markup.math.browsers import adapt, lighten
from gallery.markup.math.paper import paper_fit
from gallery.markup.math.rewrite import preserve, repair
from gallery.markup.math.safety import MAX_LENGTH, is_safe
from gallery.scan.characters import escape
from gallery.scan.set_aside import Formula

# About the number of symbols that fit on a line of a phone.
LONG = 18

_CACHED_LENGTH = 200
_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
_TAG = re.compile(r"<[^>]*+>")
_RAW_NAME = re.compile("(?<=>)[<&](?=\u0338?</)")
_FORBIDDEN = re.compile(r"<[^>]*?(?: id=| href=|color:)")


def formula_html(formula: Formula) -> bytes:
    return _cached_html(formula) if len(formula.tex) <= _CACHED_LENGTH else _html(formula)


def _html(formula: Formula) -> bytes:
    opener, tex, closer, display = formula
    content = _typeset(tex, display)
    if content is None:
        html = f'<code class="math-error">{escape(opener + tex + closer)}</code>'
        return (f'<span class="wide">{html}</span>' if display else html).encode()
    source = escape(tex).replace('"', "&quot;")
    content = lighten(content)
    start = f'alttext="{source}"{paper_fit(tex, content)}>'
    if display:
        html = f'<span class="wide"><math display="block" {start}{content}</span>'
    elif len(tex) > LONG and _is_long(content):
        html = f'<span class="long"><math {start}{content}</span>'
    else:
        html = f"<math {start}{content}"
    return html.encode()


_cached_html = lru_cache(maxsize=2048)(_html)


def _is_long(mathml: str) -> bool:
    # Counting elements settles most long formulas at a fraction of the cost.
    return mathml.count("</m") > 2 * LONG or len(_TAG.sub("", mathml)) > LONG


def _typeset(tex: str, display: bool) -> str | None:
    """All that follows the opening `<math>` tag."""
    if len(tex) > MAX_LENGTH or not tex.strip():
        return None
    tex = preserve(tex)
    mathml = _convert(tex, display) or _convert(repair(tex), display)
    if not mathml:
        return None
    # Half of all formulas have no command, and so nothing for the steps below to find.
    if "\\" not in tex and "'" not in tex and tex.isascii():
        return mathml.partition(">")[2]
    # `preserve` removes colours, links and labels, but it may miss an unusual spelling of one.
    if ("color" in tex or "ref" in tex or "label" in tex) and _FORBIDDEN.search(mathml):
        return None
    # math-core leaves an operator name of one character unescaped.
    if "operatorname" in tex:
        mathml = _RAW_NAME.sub(lambda name: escape(name[0]), mathml)
    return adapt(mathml).partition(">")[2]


def _convert(tex: str, display: bool) -> str | None:
    if not is_safe(tex):
        return None
    try:
        return _CONVERTER.convert_with_local_state(tex, displaystyle=display)
    except LatexError:
        return None
