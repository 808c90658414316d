"""Rewrites LaTeX, Markdown and Unicode math into one plain notation."""

import re
import unicodedata
from functools import lru_cache

LONGEST = 600
"""Longer text is not read. This bounds the cost of every pattern and computation."""

_SYMBOLS = str.maketrans(
    dict.fromkeys("−–‑‐﹣", "-")
    | dict.fromkeys("×·⋅∙∗", "*")
    | dict.fromkeys("÷⁄∕", "/")
    | dict.fromkeys("\u200b\u2060\ufeff`", "")
    | {"⟨": "(", "⟩": ")", "’": "'", "º": "°", "˚": "°", "。": ". ", "、": ", ", "，": ", "}
    | {"⩽": "≤", "⩾": "≥", "∛": "\\sqrt[3]"}
)
_COMMANDS = (
    dict.fromkeys(["left", "right", "big", "Big", "bigl", "bigr", "Bigl", "Bigr", "bigg"], "")
    | dict.fromkeys(["displaystyle", "textstyle", "rm", "bf", "quad", "qquad"], " ")
    | dict.fromkeys(["dfrac", "tfrac", "cfrac"], "\\frac")
    | dict.fromkeys(["dbinom", "tbinom"], "\\binom")
    | dict.fromkeys(["le", "leq", "leqslant"], "≤")
    | dict.fromkeys(["ge", "geq", "geqslant"], "≥")
    | dict.fromkeys(["cdot", "times", "ast"], "*")
    | dict.fromkeys(["circ", "degree"], "°")
    | dict.fromkeys(["dots", "ldots", "cdots"], "...")
    | dict.fromkeys(["emptyset", "varnothing"], "∅")
    | dict.fromkeys(["Rightarrow", "implies"], "⇒")
    | {"div": "/", "pi": "π", "infty": "∞", "pm": "±", "cup": "∪", "in": "∈", "approx": "≈"}
    | {"sim": "~", "lt": "<", "gt": ">", "ne": "≠", "neq": "≠", "langle": "(", "rangle": ")"}
    | {"lbrace": "\\{", "rbrace": "\\}", "euro": "€", "pounds": "£", "textdollar": "$"}
    | {"alpha": "α", "beta": "β", "gamma": "γ", "theta": "θ", "lambda": "λ", "phi": "φ"}
    | {"omega": "ω", "mu": "μ", "sigma": "σ", "Omega": "Ω"}
    | {",": " ", ";": " ", ":": " ", " ": " ", "!": "", "%": "%", "$": "$"}
    | dict.fromkeys("()[]", " ")
)
_COMMAND = re.compile(r"\\([a-zA-Z]+|.)", re.S)
_WRAPPER = re.compile(
    r"\\(text(?:bf|it|rm|tt|normal)?|mbox|math(?:rm|bf|it|sf)|operatorname|boxed|fbox|boldsymbol)"
    r"\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}"
)
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻ⁿ]+")
_SUBSCRIPT = re.compile("[₀-₉]+")
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_TICK = re.compile(r"(?<=[\w*$}] )[✅✓✔]\ufe0f?$|^[✅✓✔]\ufe0f? (?=[\w*$\\])")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
# As in Pandoc, a dollar sign before a digit opens a price and closes no formula.
_FORMULA = re.compile(r"(?<!\\)\$((?:\\.|[^$\\])+)\$(?!\d)", re.S)
_BOLD = re.compile(r"(?<![\d)])(?<!\b[a-zA-Z])\*\*|\*\*(?![\d(]|-\d|[a-z]\b)|__")
_ITALIC = re.compile(r"^([*_])([^*_]+)\1$")
_ROW_SPACE = re.compile(r"(?<=\\\\)\[[\d.]+(?:pt|e[mx]|[cm]m)\]")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,/^_])\d{1,3}(?: \d{3})+(?![\d/])")
_DEGREE = re.compile(r"\s*\^\s*(?:°|\{\s*°\s*\})")
_CALCULATOR_NOTE = re.compile(r"<<[^<>]*>>")
_FINAL_STOP = re.compile(r"(?<!\.)\.$")
_CONTINENTAL = re.compile(r"(?<![\d.,])(?:[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|\d+,\d+)(?![.,]?\d)")
_PROSE = re.compile(
    r"(?<![\\a-zA-Z])(?<!begin\{)(?<!end\{)[a-zA-Z]{3}|\b(?:or|is|to)\b|[^ -~]|\.\."
)
_LATEX = str.maketrans(
    {symbol: f"\\{name} " for name, symbol in _COMMANDS.items() if not symbol.isascii()}
    | {"°": "^\\circ ", "%": "\\%", "$": "", "≤": "\\le ", "≥": "\\ge "}
)


@lru_cache(maxsize=64)
def plain_notation(text: str) -> str:
    """`text` without delimiters, fonts and spacing, and with one spelling for each symbol."""
    if not text.isascii():
        text = _SUPERSCRIPT.sub(lambda run: f"^{{{_compatible(run[0])}}}", text)
        text = _SUBSCRIPT.sub(lambda run: f"_{{{_compatible(run[0])}}}", text)
        text = _VULGAR.sub(r" \g<0>", text)
        text = _compatible(text.translate(_SYMBOLS)).translate(_SYMBOLS)
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), _TICK.sub("", text))
    if "$" in text:
        text = _FORMULA.sub(r" \1 ", text.replace("$$", " "))
    text = text.replace("{,}", ",")
    if "\\" in text:
        text = _WRAPPER.sub(_unwrap, _WRAPPER.sub(_unwrap, text.replace(",\\! ", ",")))
        text = _ROW_SPACE.sub("", text)
        text = _COMMAND.sub(lambda command: _COMMANDS.get(command[1], command[0]), text)
        text = _DEGREE.sub("°", " ".join(text.split()))
    text = _BOLD.sub("", _CALCULATOR_NOTE.sub("", text)).replace("**", "^").replace("`", "")
    text = " ".join(text.replace("<=", "≤").replace(">=", "≥").replace("+/-", "±").split())
    text = _SPACED_THOUSANDS.sub(lambda number: number[0].replace(" ", ""), text)
    return _ITALIC.sub(r"\2", _FINAL_STOP.sub("", text).strip(' "“”'))


def _unwrap(wrapper: re.Match[str]) -> str:
    # A space sets `5\text{m}` apart from the product `5m`.
    return " " + wrapper[2].replace("~", " ")


def _compatible(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def continental(text: str) -> str:
    """Read `1.234,5` as most of Europe does."""
    return _CONTINENTAL.sub(lambda number: number[0].replace(".", "").replace(",", "."), text)


def as_formula(text: str) -> str | None:
    """`text` as LaTeX with no delimiters, or None if it holds words."""
    if len(text) > LONGEST:
        return None
    latex = re.sub(r"√(\d+|\w)", r"\\sqrt{\1}", plain_notation(text)).translate(_LATEX)
    return None if _PROSE.search(latex) else latex
