"""Shrink a formula that is wider than paper, where it can neither wrap nor scroll."""

import re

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
