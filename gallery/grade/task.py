"""What a problem asks for, as far as its wording shows."""

import re
from functools import lru_cache
from typing import Literal

_HEAD, _TAIL = 1500, 3500
_EXAMPLE = re.compile(r"\n(?:Q|Question|Problem):")
_OPTION = re.compile(r"(?:^ *\(?([A-Z])[.):]| \(([A-Z])\)) +(.+?)(?= +\([A-Z]\) |\s*$)", re.M)
_CODE = (
    r"\b(?:code|program|python|java\w*|snippet|script|assert)\b|\bdef \w+\(|\bprint\w*\(|\.log\("
)

Cue = Literal[
    "code", "exact letters", "letter case", "many answers", "moves", "sorted", "ordered",
    "unordered", "base", "digit string", "prime factors", "simplest", "form", "expression",
    "percent", "reuse", "angle", "millions", "vector", "science",
]  # fmt: skip
_CUES: dict[Cue, str] = {
    "code": rf"\A(?=.*(?:{_CODE}))"
    r"(?=.*\b(?:outputs?|print(?:s|ed)?|returns?|evaluates?|assert)\b)",
    "exact letters": r"\b(?:spell (?:th\w+|it)|spell\w* backward"
    r"|unsc?ramble|de(?:code|crypt|cipher) th|concatenat"
    r"|(?:first|last) letters? of (?:the |each )words?|order of (?:the )?words"
    r"|reverse th\w+ (?:\w+ )?(?:list|string|word|letter|sentence)|(?:following|given|input) string"
    r"|(?:sort|order|arrange)\b.{0,40}alphabetical|to (?:base[- ]\d|hex))"
    rf"|\A(?=.*(?:{_CODE})).*\b(?:what\b[^.?]{{0,60}}\b(?:output|print|return)|output of)",
    "letter case": r"\b(?:(?:upper|lower|title|swap)[- ]?case|capitali[sz]|case[- ]sensitive)",
    "many answers": r"(?:^|[.?\n] *)estimate\b|\b(?:"
    r"(?:give|provide|find|name|write) (?:an|one|any) (?:example|input)|name (?:an?|one|any) "
    r"|general solution|an antiderivative|eigenvector|(?:direction|normal) vector|a basis"
    r"|(?:give|find|provide|is) (?:one|a) (?:possible|valid) (?!json|python)"
    r"|any (?:valid|one of the) (?:answer|solution)"
    r"|(?:multiple|several|many|than one) (?:\w+ )?(?:answer|solution)s? (?:are poss|exist|may)"
    r"|(?:are|be) (?:multiple|several|more than one) (?:\w+ )?(?:answer|solution)"
    r"|(?:find|give|provide|construct|write|list) (?:an?|one|two|three) (?!and |(?:\S+ ){0,3}"
    r"(?:answer|response|expla|step|program|formula|expression|summary|justif|reason|proof|solut))"
    r"[a-z-]{3,} [^.?]{0,60}?\b(?:that|which|whose|satisfying|between|than|equivalent)\b)",
    "moves": r"\b(?:moves|path|route|plan|actions|ladder)\b",
    "sorted": r"\b(?:sort\b|(?:a|de)scending|(?:in|de)creasing order|(?:least|smallest|largest"
    r"|greatest) to (?:the )?(?:least|smallest|largest|greatest))",
    "ordered": r"\b(?:in (?:\w+ )?order(?! to| for)|ordered|respectively|sequence|arrange|rank)\b",
    "unordered": r"\b(?:all|roots|solutions|zeros|values|eigenvalues|solve|set of|any order)\b",
    "base": r"\bbase[- ]\W?(?:\d|two|three|four|five|six|seven|eight|nine|ten|twelve)|\d_\{?\d"
    r"|\b(?:binary|ternary|octal|hexadecimal)\b",
    "digit string": r"\b(?:string|bits?|binary|code|pin|password)\b",
    "prime factors": r"\bprime[- ]factori[sz]|\bproduct of (?:its )?prime|\binto prime",
    "simplest": r"\b(?:simplif|simplest|lowest terms|reduce (?:the )?(?:fraction|ratio|\W)"
    r"|reduced f)",
    "form": r"(?:^|[.:?\n] *|\b(?:and|then|completely|fully) )(?:factor(?:i[sz]e)?|expand)\b"
    r"|\b(?:rationali[sz]e|complet\w+ the square|partial fractions|scientific notation"
    r"|(?:factored|expanded|vertex|standard|intercept|polar) form"
    r"|(?:as|to|into) an? (?:\w+ )?(?:fraction|decimal|percent\w*|mixed number|power|product))\b",
    "expression": r"\b(?:make|obtain|reach|get) \d+ (?:from|using|with)"
    r"|\bus(?:e|ing) (?:all|each|only|the)\b.{0,20}\bnumbers"
    r"|\b(?:each|every) number\b.{0,30}\bonce",
    "reuse": r"at most once|\bnot (?:need|have) to use|\bsome of\b",
    "angle": r"\b(?:angle|degrees|radians)\b",
    "millions": r"\b(?:in|many) (?:thousands|millions|billions)\b",
    "vector": r"\b(?:vector|coordinates|point)\b",
    "science": r"\b(?:ph|mol|moles?|atm|kj|kpa|ev|nm|hz|kelvin|joules?|volts?|newtons?|m/s)\b",
    "percent": r"%|per ?cent|prozent|pour ?cent|百分",
}
_PRECISION = re.compile(r"(\d+|one|two|three|four) (?:(significant)|decimal) ")


@lru_cache(maxsize=32)
def question(problem: str) -> str:
    """The instructions and the last question, without the worked examples between them."""
    first, *others = _EXAMPLE.split(problem)
    text = f"{first}\n{others[-1]}" if others else first
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"


@lru_cache(maxsize=256)
def asks(problem: str, cue: Cue) -> bool:
    return re.search(_CUES[cue], question(problem).lower(), re.S) is not None


def precision(problem: str) -> str | None:
    """The format, such as ".3f", that rounds a number as the problem asks."""
    asked = _PRECISION.search(question(problem).lower())
    if asked is None:
        return None
    words = ["one", "two", "three", "four"]
    digits = words.index(asked[1]) + 1 if asked[1] in words else int(asked[1][:2])
    return f".{digits}{'g' if asked[2] else 'f'}"


@lru_cache(maxsize=32)
def options(problem: str) -> dict[str, str]:
    """The wording of each lettered option. Earlier lists belong to worked examples."""
    listed: dict[str, str] = {}
    for line_letter, inline_letter, wording in _OPTION.findall(question(problem)):
        letter = line_letter or inline_letter
        if letter == "A" and not wording.startswith("Let"):
            listed = {letter: wording}
        elif ord(letter) == ord("A") + len(listed):
            listed[letter] = wording
    return listed if len(listed) > 1 else {}
