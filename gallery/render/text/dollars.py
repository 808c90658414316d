"""Tell dollar signs that delimit a formula from those that are money."""

import re

from gallery.render.text.characters import CJK
from gallery.render.text.tex import TEXT_GROUP

_NOT_PROSE = re.compile(rf"{TEXT_GROUP}|\\(?:begin|end)\{{\w+\*?\}}|\\[A-Za-z]+")
_FUNCTION = r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|exp|gcd|lcm|max|min|mod|det|lim|sqrt"
_SHORT_WORD = "a[nst]|b[ey]|i[fnst]|o[fnr]|so|to|we"
_WORD = re.compile(
    rf"(?<![\w{{])(?!(?:{_FUNCTION})\b)(?:[^\W\d_][a-zß-ÿа-я]{{2,}}+|{_SHORT_WORD})(?![\w(])"
    rf"|[{CJK}]"
)
_TEX = re.compile(r"\\[A-Za-z]|[\^_{]")
_AMOUNT = re.compile(r" ?-?\.?\d")
_OTHER_DELIMITER = re.compile(r"(?<!\\)\\[()\[\]]|\*\*(?!\w)|\W\*\*")
# How a stretch of prose ends when the next dollar sign opens something.
_LEADS_ON = tuple('([{=+-–—*/×÷~≈<>:,"“')


def count_words(tex: str) -> int:
    r"""Words of prose, not counting commands, function names and what `\text` holds."""
    return len(_WORD.findall(_NOT_PROSE.sub(" ", tex) if "\\" in tex else tex))


def is_inline_formula(before: str, body: str, after: str) -> bool:
    """Whether `$body$` is a formula, given the two characters before it and the one after."""
    if body.isalnum() and body.isascii():
        return not (body[0].isdigit() and after.isdigit())
    if body.isspace() or _OTHER_DELIMITER.search(body):
        return False
    if _AMOUNT.match(body):
        return _is_formula_despite_amount(body, after)
    if body[-1].isspace() or body.endswith(_LEADS_ON):
        if after.isdigit() or (after.isalpha() and after.isascii() and "\\" not in body):
            return False
    if before.rstrip()[-1:].isdigit() and body.rstrip()[-1].isdigit() and _ends_amount(body):
        return False
    return _is_symbolic(body)


def is_display_formula(body: str) -> bool:
    """Whether `$$body$$` is a formula, and not the prose between two stray pairs of signs."""
    if body.isspace() or "\n\n" in body and _OTHER_DELIMITER.search(body):
        return False
    if _TEX.search(body) and "\n\n" not in body:
        return True
    return count_words(body) < (4 if "=" in body else 1)


def _is_formula_despite_amount(body: str, after: str) -> bool:
    if after.isdigit() or ("\n" in body and not _TEX.search(body)):
        return False
    if _TEX.search(body):
        return count_words(body) < (1 if body[-1].isspace() else 2)
    if body[-1].isspace() and not body[0].isspace() and after.isalpha():
        return False
    return not (
        count_words(body) or (body.rstrip().endswith(_LEADS_ON) and after.strip(".,")[:1].isalpha())
    )


def _ends_amount(body: str) -> bool:
    """Whether the opening sign can be the unit of the number before it, as in `5$ + 3$`."""
    return (
        (body[0].isspace() or body[0] in ".,;+-*/=)")
        and not _TEX.search(body)
        and (not body.lstrip()[0].isalpha())
    )


def _is_symbolic(body: str) -> bool:
    tight = not (body[0].isspace() or body[-1].isspace() or body[0] in ").,;?/")
    if _TEX.search(body):
        return tight or count_words(body) < 3
    words = count_words(body)
    return words == 0 or (tight and (words == 1 or "=" in body) and body.isascii())
