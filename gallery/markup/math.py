"""Typeset one formula as MathML, or show its source."""

import re
from functools import lru_cache

from math_core import LatexError, LatexToMathML

from gallery.markup.tex import MAX_LENGTH, is_safe, preserve, repair
from gallery.scan import Formula, escape

# Adapt math-core's MathML so that browsers draw all of it. math.css styles the classes.

# Chromium draws no `menclose`, and neither stretches nor centres a combining character.
_ENCLOSURES = (
    ('<menclose notation="box">', '<mrow class="math-box">'),
    ("</menclose>", "</mrow>"),
)
_STRIKE = re.compile(r"<menclose[^>]*+>")
_ACCENTS = (
    ('<mo stretchy="true">\u0332</mo>', '<mrow class="math-bar"></mrow>'),
    ('<mo stretchy="false">\u20d7</mo>', '<mo stretchy="false" class="math-vector">→</mo>'),
    ("<mo>→</mo></mover>", '<mo stretchy="true">\u20d7</mo></mover>'),
)
_PRIME = re.compile("<mo>(?=[′″‴])")
_SHOWN = '<mstyle class="math-phantom">'
_PADDING = re.compile(rf"{_SHOWN}((?:<(?!/?mstyle)[^>]*+>|[^\w<]|0)*+)</mstyle>")
_SQUEEZED = re.compile(rf"<mpadded [^>]*+>(?={_SHOWN})")
_LIGHTER = (
    ('<mo stretchy="false">(</mo>', "<mi>(</mi>"),
    ('<mo stretchy="false">)</mo>', "<mi>)</mi>"),
    ('<mo lspace="0.2222em" rspace="0.2222em">×', "<mo>×"),
    ('<mo lspace="0.2222em" rspace="0.2222em">⋅', "<mo>⋅"),
)


def lighten(mathml: str) -> str:
    """The commonest long tags, in short forms that browsers draw much the same."""
    return _replace(mathml, _LIGHTER)


def adapt(mathml: str) -> str:
    if "<menclose" in mathml:
        mathml = _STRIKE.sub('<mrow class="math-strike">', _replace(mathml, _ENCLOSURES))
    if "accent" in mathml:
        mathml = _replace(mathml, _ACCENTS)
    if "′" in mathml or "″" in mathml or "‴" in mathml:
        mathml = _PRIME.sub('<mo class="math-prime">', mathml)
    if "<mphantom" in mathml:
        mathml = _reveal_phantoms(mathml)
    return mathml.replace("&ApplyFunction;", "\u2061")


def _replace(mathml: str, pairs: tuple[tuple[str, str], ...]) -> str:
    for old, new in pairs:
        mathml = mathml.replace(old, new)
    return mathml


def _reveal_phantoms(mathml: str) -> str:
    r"""Show what phantoms hold, unless it is padding: `\phantom{-}1` must not read as −1."""
    mathml = mathml.replace("<mphantom>", _SHOWN).replace("</mphantom>", "</mstyle>")
    mathml = _PADDING.sub(r"<mphantom>\1</mphantom>", mathml)
    return _SQUEEZED.sub("<mpadded>", mathml)


# Shrink a formula that is wider than paper, where it can neither wrap nor scroll.

_PAPER_EMS = 34
_SYMBOL_EMS, _OPERATOR_EMS = 0.55, 0.65
"""The width of a character, and the further width of an operator with the space round it."""
_TABLE_EDGE = re.compile(r"</?mtable[^>]*+>")
_TAG = re.compile(r"<[^>]*+>")


def paper_fit(tex: str, mathml: str) -> str:
    """An attribute for print.css, or nothing. The width is an estimate, which errs on the large."""
    if len(tex) < _PAPER_EMS / _SYMBOL_EMS:
        return ""
    # Tables stand side by side, and each is as wide as its longest row.
    width = sum(max(map(_width, part.split("</mtr>"))) for part in _TABLE_EDGE.split(mathml))
    return f' style="--fit:{_PAPER_EMS / width:.2}"' if width > _PAPER_EMS * 1.05 else ""


def _width(mathml: str) -> float:
    spaced = mathml.count("<mo") + mathml.count("<mtd")
    return _SYMBOL_EMS * len(_TAG.sub("", mathml)) + _OPERATOR_EMS * spaced


# Typesetting.

LONG = 18
"""About the number of symbols that fit on a line of a phone."""

_CACHED_LENGTH = 200
_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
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
