"""What a problem asks for, as far as its wording shows."""

import re
from functools import lru_cache
from typing import Literal

from gallery.grade.units import UnitOfMeasure, read_unit

_HEAD, _TAIL = 1500, 3500
_EXAMPLE = re.compile(r"\n(?:Q|Question|Problem):")
_OPTION = re.compile(r"(?:^ *\(?([A-Z])[.):]| \(([A-Z])\)) +(.+?)(?= +\([A-Z]\) |\s*$)", re.M)
_RUN_ON_OPTIONS = re.compile(r"(?:^|[?:.] +)(A[.)] .+)", re.M)
_BEFORE_LETTER = re.compile(r"[,;]? (?=[B-J][.)] )")
_CODE = (
    r"\b(?:code|program|python|java\w*|snippet|script|assert)\b|\bdef \w+\(|\bprint\w*\(|\.log\("
)

Cue = Literal[
    "english", "code", "exact letters", "letter case", "many answers", "moves", "sorted", "ordered",
    "unordered", "base", "digit string", "prime factors", "simplest", "form", "expression",
    "percent", "reuse", "angle", "millions", "science", "rounding", "version", "dozens",
    "spelling",
]  # fmt: skip
_CUES: dict[Cue, str] = {
    "english": r"\b(?:the|what|how|which|find|compute|evaluate|calculate|solve|write)\b",
    "code": rf"\A(?=.*(?:{_CODE}))"
    r"(?=.*\b(?:outputs?|print(?:s|ed)?|returns?|evaluates?|assert)\b)",
    "exact letters": r"\b(?:spell (?:th\w+|it)|spell\w* backward"
    r"|unsc?ramble|de(?:code|crypt|cipher) th|concatenat"
    r"|(?:first|last) letters? of (?:the |each )words?|order of (?:the )?words"
    r"|reverse th\w+ (?:\w+ )?(?:list|string|word|letter|sentence)|(?:following|given|input) string"
    r"|(?:sort|order|arrange)\b.{0,40}alphabetical|to (?:base[- ]\d|hex))"
    rf"|\A(?=.*(?:{_CODE})).*\b(?:what\b[^.?]{{0,60}}\b(?:output|print|return)|output of)",
    "letter case": r"\b(?:(?:upper|lower|title|swap)[- ]?case|capitali[sz]|case[- ]sensitive)",
    "many answers": r"(?:^|[.?\n] *)estimate\b|举.{0,3}例|写出一个|例を|\b(?:"
    r"nenne ein|ein beispiel|u[nm] (?:exemple|ejemplo|exemplo|esempio)|приведите пример|"
    r"(?:give|provide|find|name|write) (?:an|one|any) (?:example|input)|name (?:an?|one|any) "
    r"|general solution|an antiderivative|eigenvector|(?:direction|normal) vector|a basis"
    r"|(?:give|find|provide|is) (?:one|a) (?:possible|valid) (?!json|python)"
    r"|what is (?:an|one) example|what is (?:a|one) (?:factor|divisor|multiple|root|solution) "
    r"|(?:find|give|provide|state|write down) "
    r"(?:any|some|(?:a|one) (?:solution|root|value|factor|divisor|multiple)) "
    r"(?!(?:\S+ )?(?:expla|reason|step|work|justif|th(?:e|is) (?:following|problem|question)))"
    r"|counter-?example|any (?:valid|one of the) (?:answer|solution)"
    r"|(?:multiple|several|many|than one) (?:\w+ )?(?:answer|solution)s? (?:are poss|exist|may)"
    r"|(?:are|be) (?:multiple|several|more than one) (?:\w+ )?(?:answer|solution)"
    r"|(?:find|give|provide|construct|write(?: down)?|list) (?:an?|one|two|three) "
    r"(?!and |(?:\S+ ){0,3}(?:answer|response|expla|step|program|formula|expression|summary"
    r"|justif|reason|proof|solut))"
    r"[a-z-]{3,} [^.?]{0,60}?\b(?:that|which|whose|satisfying|between|than|equivalent)\b"
    r"(?!.*\bhow (?:many|much)\b))",
    "moves": r"\b(?:moves|path|route|plan|actions|ladder)\b",
    "sorted": r"\b(?:sort\b|(?:a|de)scending|(?:in|de)creasing order|(?:least|smallest|largest"
    r"|greatest) to (?:the )?(?:least|smallest|largest|greatest))",
    "ordered": r"\b(?:in (?:\w+ )?order(?! to| for)|ordered|respectively|sequence|arrange|rank)\b",
    "unordered": r"\b(?:all|roots|solutions|zeros|values|eigenvalues|solve|set of|any order)\b",
    "base": r"\bbase[- ]\W?(?:\d|two|three|four|five|six|seven|eight|nine|ten|twelve)|\d_\{?\d"
    r"|\b(?:binary|ternary|octal|hexadecimal)\b",
    "digit string": r"\b(?:string|bits?|binary|code|pin|password)\b",
    "version": r"\b(?:version|release)\b",
    "prime factors": r"\bprime[- ]factori[sz]|\bproduct of (?:its )?prime|\binto prime",
    "simplest": r"\b(?:simplif|simplest|lowest terms|irreducible|reduced f"
    r"|reduce (?:the )?(?:following|fraction|ratio|[\W\d]))",
    "form": r"(?:^|[.:?\n] *|\b(?:and|then|completely|fully) )(?:factor(?:i[sz]e)?|expand)\b"
    r"|\b(?:rationali[sz]e|complet\w+ the square|partial fractions|scientific notation"
    r"|final score|was the score|(?:factored|expanded|vertex|standard|intercept|polar) form"
    r"|(?:as|to|into) an? (?:\w+ )?(?:fraction|decimal|percent\w*|mixed number|power|product))\b",
    "expression": r"\b(?:make|obtain|reach|get) \d+ (?:from|using|with)"
    r"|\bus(?:e|ing) (?:all|each|only|the)\b.{0,20}\bnumbers"
    r"|\b(?:each|every) number\b.{0,30}\bonce",
    "reuse": r"at most once|\bnot (?:need|have) to use|\bsome of\b",
    "angle": r"\b(?:angle|degrees|radians)\b",
    "millions": r"\b(?:in|many) (?:thousands|millions|billions)\b",
    "rounding": r"\b(?:round(?:ed)?|nearest|closest|approx\w*|about how|interest|circle|radius)\b",
    "science": r"\b(?:ph|mol|moles?|atm|kj|kpa|ev|nm|hz|kelvin|m/s"
    r"|joules?|volts?|newtons?|mass|velocity|energy|force|pressure|temperature)\b",
    "dozens": r"dozen|dutzend|打",
    "spelling": r"\b(?:write|spell|express)\b[^.?]{0,80}\b(?:in|as|using) (?:an? )?"
    r"(?:words|digits|figures|numerals?)\b",
    "percent": r"%|per ?cent|prozent|pour ?cent|百分",
}
_UNIT_ASKED = re.compile(
    r"\b(?:in|many|to|into) (?!(?:second|day|week|month|year)\b)(?=(\S+(?: \w+)?))"
)


@lru_cache(maxsize=32)
def question(problem: str) -> str:
    """The instructions and the last question, without the worked examples between them."""
    first, *others = _EXAMPLE.split(problem)
    text = f"{first}\n{others[-1]}" if others else first
    return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"


@lru_cache(maxsize=256)
def asks(problem: str, cue: Cue) -> bool:
    return re.search(_CUES[cue], question(problem).lower(), re.S) is not None


def units_asked(problem: str) -> list[UnitOfMeasure]:
    return [unit for words in _UNIT_ASKED.findall(question(problem)) if (unit := read_unit(words))]


@lru_cache(maxsize=32)
def options(problem: str) -> dict[str, str]:
    """The wording of each lettered option. Earlier lists belong to worked examples."""
    text = question(problem)
    if listed := _listed(text):
        return listed
    run_on = _RUN_ON_OPTIONS.search(text)
    return _listed(_BEFORE_LETTER.sub("\n", run_on[1])) if run_on else {}


def _listed(text: str) -> dict[str, str]:
    listed: dict[str, str] = {}
    for line_letter, inline_letter, wording in _OPTION.findall(text):
        letter = line_letter or inline_letter
        if letter == "A" and not wording.startswith("Let"):
            listed = {letter: wording}
        elif ord(letter) == ord("A") + len(listed):
            listed[letter] = wording
    return listed if len(listed) > 1 else {}
