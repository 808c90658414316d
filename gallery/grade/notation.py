"""The words that the checker knows, and the plain notation that it reads."""

import re
import unicodedata
from functools import lru_cache

# The words that the checker knows.

DIGIT = re.compile(r"\d")
# A statement with one of these does not plainly assert the value in it.
UNSURE = re.compile(
    r"\b(?:not|no|never|neither|nor|none|cannot|impossible|or|either|maybe|perhaps|possibly"
    r"|probably|might|doubt|unlikely|unclear|hardly|far from|opposite|whether"
    r"|if|unless|depend\w*|except|wrong|incorrect|false|but|however|instead|rather"
    r"|could be|suppose|let's|let(?= \w )|I need|step(?= \d)|below zero|and a half"
    r"|mistake|naive|some say|many would"
    r"|at (?:least|most)|(?<!ed )(?<!s )up to"
    r"|(?:more|less|fewer|greater|larger|smaller|other) than(?= \W?\d)"
    r"|(?:between|over|under|above|below)(?= \W?\d)|nicht|kein\w*|oder|zwischen"
    r"|mindestens|höchstens|(?:mehr|weniger) als(?= \W?\d)|pas|ou|не|или)\b|n't\b"
    r"|[≠<>≤≥?]|不|没|无法|或|至少|至多|ない|ません|아[니닙]",
    re.I,
)
# After a number, these are arithmetic and not the name of what is counted.
CHANGES_A_NUMBER = re.compile(
    r"\b(?:squared|cubed|factorial|roots?|sqrt|pi|plus|minus|moins|menos|meno|минус"
    r"|negative|half|halves|thirds?|quarter"
    r"|(?:four|fif|six|seven|eigh|nin|ten|hundred|thousand)ths?|twice|power|and"
    r"|tens|mil|mille|millones|milioni|milhões|тысяч\w*|миллион\w*"
    r"|lakhs?|crores?|mod|modulo|bce?|bps|hundreds|thousands|millions)\b|分之|半|负"
    r"|लाख|करोड़|हज़?ार|লাখ|হাজার|ล้าน|[億萬억]|(?<![가-힣])[백천]?만",
    re.I,
)
# A word, as opposed to a LaTeX command, a function or a short product of variables.
WORD = r"(?<![\\a-zA-Z])(?!(?:sqrt|sin|cos|tan|log|exp)(?![a-z]))[a-zA-Z]{3}"
APPROXIMATE = re.compile(
    r"(?:\b(?:about|approximately|approx\.?|around|roughly|nearly|etwa|ungefähr|ca\.)"
    r"|[≈~]|大?约) ?",
    re.I,
)
# Common words of languages that write a decimal comma.
CONTINENTAL = re.compile(
    r"\b(?:und|der|das|ist|wie|viele?|eine?n?|für|sie|les|une"
    r"|combien|cuánt\w+|una|quant[oa]s?|сколько)\b",
    re.I,
)
# Within one of these sets, two different words are surely different answers.
_RIVALS = [
    words.split()
    for words in (
        "yes no",
        "true false unknown",
        "true false insufficient",
        "even odd neither",
        "positive negative zero",
        "increasing decreasing",
        "increases decreases",
        "valid invalid",
        "prime composite",
        "entailment contradiction neutral",
        "left right",
        "up down",
        "higher lower",
        "increase decrease",
        "positive negative neutral",
        "possible impossible",
        "plausible implausible",
        "converges diverges",
        "knight knave",
        "clockwise counterclockwise",
        "north south east west northeast northwest southeast southwest",
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april may june july august september october november december",
        "red orange yellow green blue purple black white brown pink gray",
    )
]
_YES_OR_NO = {
    word: words.partition(" ")[0]
    for words in (
        "yes true ja oui sí sim да 是 是的 はい",
        "no false nein non não нет 否 不是 いいえ",
    )
    for word in words.split()
}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split())} | {
    word: 10 * tens for tens, word in enumerate(_TENS.split(), 2)
}
NUMBER_WORD = re.compile(
    rf"\b(?:({'|'.join(_TENS.split())})(?:[- ]({'|'.join(_SMALL.split()[1:10])}))?"
    rf"|({'|'.join(_SMALL.split())}))\b",
    re.I,
)


def in_digits(text: str) -> str:
    """Write each English number below a hundred in digits."""
    return NUMBER_WORD.sub(
        lambda words: str(sum(_NUMBERS.get(word.lower(), 0) for word in words.groups(""))), text
    )


def yes_or_no(word: str) -> str:
    """The English for a word that means yes or no. Any other word is unchanged."""
    return _YES_OR_NO.get(word, word)


@lru_cache(maxsize=1024)
def rivals(word: str) -> list[str]:
    return [other for words in _RIVALS if word in words for other in words if other != word]


# Rewrites LaTeX, Markdown and Unicode math into one plain notation.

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
