"""Adapt math-core's MathML so that browsers draw all of it. math.css styles the classes."""

import re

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
