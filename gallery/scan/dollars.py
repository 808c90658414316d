"""Tell dollar signs that delimit a formula from those that are money or part of a name."""

import re

from gallery.scan.characters import CJK
from gallery.scan.tex import TEXT_GROUP

_NOT_PROSE = re.compile(
    rf"{TEXT_GROUP}|\\(?:begin|end|mathrm|operatorname)\{{[^{{}}]*+\}}|\\[A-Za-z]+"
)
_FUNCTION = r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|exp|gcd|lcm|max|min|mod|det|lim|sqrt"
_SHORT_WORD = "a[nst]|b[ey]|i[fnst]|o[fnr]|so|to|we"
_WORD = re.compile(
    rf"(?<![\w{{])(?!(?:{_FUNCTION})\b)(?:[^\W\d_][a-zß-ÿ]{{2,}}+|{_SHORT_WORD})(?![\w(])"
    rf"|[\u0400-\u0e7f]++|[{CJK}]"
)
_TEX = re.compile(r"\\[A-Za-z]|[\^_{]")
_AMOUNT = re.compile(r" ?-?\.?\d|<<")
_SUM_OF_NUMBERS = re.compile(r"[\s.,;+*/=)-][^A-Za-z\\]*\d ?")
_BOLD = re.compile(r"\*\*(?!\w)|\W\*\*")
_OTHER_DELIMITER = re.compile(r"(?<!\\)\\[()\[\]]")
# How a stretch of prose ends when the next dollar sign opens something.
_LEADS_ON = frozenset('([{=+-–—*/×÷~≈<>:,."“ \t\n')


def count_words(tex: str) -> int:
    r"""Words of prose, not counting commands, function names and what `\text` holds."""
    return len(_WORD.findall(_NOT_PROSE.sub(" ", tex) if "\\" in tex else tex))


def is_inline_formula(before: str, body: str, after: str) -> bool:
    """Whether `$body$` is a formula, given the two characters before it and the one after."""
    if body.isalnum() and body.isascii():
        return not (body[0].isdigit() and after.isdigit())
    if body.strip() == r"\$":
        return True  # A dollar sign set as a formula, usually right before its amount.
    if body.isspace() or ("**" in body and _BOLD.search(body)) or _OTHER_DELIMITER.search(body):
        return False
    # The first sign may be a unit, as in `5$ + 3$`.
    if before.rstrip()[-1:].isdigit() and _SUM_OF_NUMBERS.fullmatch(body):
        return False
    # The second sign may open a price or a name, as in `$5 + $3` and `$HOME/$USER`.
    opens_next = after.isdigit() or (
        (after in ("<", "{", "(") or (after.isalpha() and after.isascii())) and "\\" not in body
    )
    if opens_next and body[-1] in _LEADS_ON:
        return False
    if _AMOUNT.match(body):
        return not after.isdigit() and _outweighs_amount(body)
    return _is_symbolic(body)


def is_display_formula(opener: str, body: str) -> bool:
    """Whether this is a formula, and not the prose between two stray delimiters."""
    if body.isspace() or ("\\)" in body and _OTHER_DELIMITER.search(_NOT_PROSE.sub("", body))):
        return False
    if "\n\n" not in body and (opener != "$$" or _TEX.search(body)):
        return True
    return count_words(body) < (4 if "=" in body or "\\" in body else 1)


def _outweighs_amount(body: str) -> bool:
    """Whether a body that starts like a price is a formula even so."""
    if _TEX.search(body):
        return count_words(body) < (1 if body[-1].isspace() else 2)
    lopsided = body[-1].isspace() and not body[0].isspace()
    if "\n" in body or (lopsided and body.rstrip()[-1] in _LEADS_ON):
        return False
    return not count_words(body)


def _is_symbolic(body: str) -> bool:
    tight = not (body[0].isspace() or body[-1].isspace() or body[0] in ").,;?/")
    if _TEX.search(body):
        return tight or count_words(body) < 3
    words = count_words(body)
    return words == 0 or (tight and (words == 1 or "=" in body) and body.isascii())
