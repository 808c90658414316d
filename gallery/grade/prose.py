"""Finds the values that a sentence mentions, and which of them it gives as the answer."""

import re
from collections.abc import Callable
from typing import NamedTuple

from gallery.grade.values.arithmetic import NAMES, NUMERAL
from gallery.grade.values.compare import any_of, unanimous
from gallery.grade.values.kinds import Quantity, Value
from gallery.grade.values.notation import plain_notation
from gallery.grade.values.read import read_value
from gallery.grade.values.units import read_unit
from gallery.grade.values.vocabulary import CHANGES_A_NUMBER, NUMBER_WORD, UNSURE, WORD, in_digits

_WORD = re.compile(
    r"(?!(?<=\d)[a-z]{2,3}\b|(?<=[\d ])[AaPp][Mm]\b)"
    r"(?<![\\a-zA-Z_{])-?[a-zA-ZÀ-ÖØ-öø-ɏ][a-zA-ZÀ-ÖØ-öø-ɏ']+(?:-[a-zA-Z]+)*"
    r"|(?<!\S)[aAI](?= [a-z$\d]{2})|[\u0400-\u1fff\u3040-\ud7ff]+|[⇒⟹→—]|[:;.](?= )"
)
_HAS_NUMBER = re.compile(r"[\dπ∞]")
_REMARK = re.compile(rf"(?<=\S) \((?=[^()]*{WORD}|[^()]*i\.e)[^()]*\)")
_CLAUSE = re.compile(r",? (?:because|since|which|where|assuming|given that)\b")
_COPULA = re.compile(r" (?:is|equals|would be|will be|ist|beträgt):?(?: exactly| equal to)? ")
_SUPPOSES = re.compile(
    r"\b(?:if|unless|maybe|perhaps|suppose|whether|either|neither|wrong|incorrect|false|tempting"
    r"|cannot|not (?:true|sure|the case)|think|mistake|naive|but|however)\b|\?",
    re.I,
)
# In "Ann is 3 and Bo is 4", neither number is the answer by itself.
_EARLIER_CLAIM = re.compile(r" (?:is|are|has|have) \W?\d.*(?:\b(?:and|or|while)\b|, )|\d.*[.;] ")
# A range, a fraction in words or a number that is not read: no part of it is the answer.
_IN_PARTS = re.compile(
    r"\d(?:[-~]| to| out of| over| by| bis) ?\W?\d| and an? (?:half|third|quarter)|\d in \d+$"
)
_UNREAD_NUMBER = re.compile("[二三四五六七八九十百]")
_TWO_PARTS = re.compile(r"\d ?[^\W\d]+(?:,| [a-z]{1,3})? ?\d")
_OPENS_WITH_CIRCUMSTANCE = re.compile(
    r"(?:\w+, )?(?:after|since|in|for|at|with|on|out of) (?:the |all )?\W?\d", re.I
)
_NUMERAL = re.compile(NUMERAL)
_UNIT_PHRASE = re.compile(r" ?-?(?:square |cubic |US )?[^\W\d_]+(?:\^\{?[23]|(?:/| per )[a-z]+)?")


class Mention(NamedTuple):
    text: str
    value: Value | None


def check_sentence(
    sentence: str, emphasised: list[str], problem: str, check: Callable[[Value], bool | None]
) -> bool | None:
    """True if the value given as the answer is right, and False only if every value is wrong."""
    claim = _claim(sentence)
    if (value := _predicate(claim)) is not None:
        return check(value)
    if UNSURE.search(claim) or _IN_PARTS.search(claim) or _is_vague(claim):
        return None
    mentions = _mentions(claim if _HAS_NUMBER.search(claim) else in_digits(claim))
    candidates = _candidates(mentions, claim, emphasised, problem)
    if _TWO_PARTS.search(claim) and _is_compound(mentions):
        return None
    result = unanimous(_checked(candidates, check))
    if result is not False:
        return result
    may_hold_it = any_of(_checked(_mentions(in_digits(sentence)), check)) is not False
    return None if may_hold_it or _UNREAD_NUMBER.search(sentence) else False


def sole_value(sentence: str) -> Value | None:
    if (value := _predicate(sentence)) is not None:
        return value
    mentions = [] if UNSURE.search(sentence) else _mentions(sentence)
    return mentions[0].value if len(mentions) == 1 else None


def mentions_any(text: str, check: Callable[[Value], bool | None]) -> bool:
    lines = (in_digits(plain_notation(line)) for line in text.split("\n"))
    return any(any(_checked(_mentions(line), check)) for line in lines)


def numerals(text: str) -> list[str]:
    return [numeral.replace(",", "") for numeral in _NUMERAL.findall(text)]


def _checked(mentions: list[Mention], check: Callable[[Value], bool | None]) -> list[bool | None]:
    return [None if mention.value is None else check(mention.value) for mention in mentions]


def _predicate(claim: str) -> Value | None:
    """The value after the verb: 9 in "The number of primes between 10 and 40 is 9"."""
    *subject, predicate = _COPULA.split(claim)
    if not subject or not _HAS_NUMBER.search(predicate) or _SUPPOSES.search(claim):
        return None
    if _EARLIER_CLAIM.search(" is ".join(subject)):
        return None
    value = read_value(predicate)
    return None if isinstance(value, Quantity) and value.variables and " " in predicate else value


def _is_compound(mentions: list[Mention]) -> bool:
    """Whether the parts may add up to one value, as in "2 hours 30 minutes"."""
    units = {one.value.unit for one in mentions if isinstance(one.value, Quantity)}
    dimensions = [unit.dimension for unit in units if unit]
    return len(dimensions) > len(set(dimensions))


def _claim(sentence: str) -> str:
    """The main clause, without the reasons and remarks around it."""
    has_doubt = any(map(UNSURE.search, _REMARK.findall(sentence)))
    claim = sentence if has_doubt else _REMARK.sub("", sentence)
    main = _CLAUSE.split(claim)[0]
    retracts = re.search(r"\b(?:wrong|incorrect|not|but)\b", claim)
    return main if _HAS_NUMBER.search(main) and not retracts else claim


def _is_vague(claim: str) -> bool:
    """A number in words answers only when it is the only one, and "one" is often a pronoun."""
    words = [word[0].lower() for word in NUMBER_WORD.finditer(claim)]
    is_plain = len(words) == 1 and words != ["one"] and len(claim) <= 60
    return not (is_plain or _HAS_NUMBER.search(claim))


def _candidates(found: list[Mention], claim: str, spans: list[str], problem: str) -> list[Mention]:
    """Of several numbers, those in bold `spans`, or else those that the problem did not give."""
    bold = [one for one in found if any(one.text in numerals(span) for span in spans)]
    if len(found) > 1 and _OPENS_WITH_CIRCUMSTANCE.match(claim):
        found = found[1:]
    if bold or len(found) < 2:
        return bold or found
    given = set(numerals(problem[:5000]))
    return [one for one in found if not given.issuperset(numerals(one.text) or [""])]


def _mentions(sentence: str) -> list[Mention]:
    """Each stretch between words that holds a number."""
    words = [word.span() for word in _WORD.finditer(sentence) if word[0].lstrip("-") not in NAMES]
    mentions = []
    start = 0
    for end, after in [*words, (len(sentence), len(sentence))]:
        if _HAS_NUMBER.search(sentence, start, end):
            mentions.append(_mention(sentence[:start], sentence[start:end], sentence[end:]))
        start = after
    return mentions


def _mention(before: str, text: str, after: str) -> Mention:
    text = text.strip(" ,").removesuffix(".")
    if text.count("(") + text.count("[") != text.count(")") + text.count("]"):
        text = text.strip("() ,")
    # After words, as in "total = 3 + 4 = 7", only the result is wanted.
    value = read_value(text.rpartition("=")[2] if "," not in text.rstrip("0123456789,") else text)
    neighbours = " ".join([*before.split()[-2:], "|", *after.split()[:1]])
    if text.startswith(("+ ", "- ")) or CHANGES_A_NUMBER.search(re.sub(r"\band\b", "", neighbours)):
        value = None
    if isinstance(value, Quantity) and (words := _UNIT_PHRASE.match(after)):
        unit = read_unit(words[0])
        if unit and not after.startswith("in ") and (not value.unit or unit.dimension == "scale"):
            value = value._replace(unit=unit)
    return Mention(text.lstrip("$"), value)
