"""Checks an answer whose expected value is a number or a formula, alone or in a sentence."""

import math
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gallery.grade.arithmetic import NAMES, NUMERAL, evaluate, magnitude
from gallery.grade.compare import any_of, same, unanimous
from gallery.grade.expected import Expected
from gallery.grade.notation import (
    APPROXIMATE,
    CHANGES_A_NUMBER,
    CONTINENTAL,
    DIGIT,
    LONGEST,
    NUMBER_WORD,
    UNSURE,
    WORD,
    continental,
    in_digits,
    plain_notation,
)
from gallery.grade.read import Group, Quantity, Symbol, Value, read_value
from gallery.grade.task import Cue, asks, question, units_asked
from gallery.grade.text import names_another_option, read_choice
from gallery.grade.units import DOZEN, PERCENT, UnitOfMeasure, are_alike, is_physical, read_unit

# Finds the values that a sentence mentions, and which of them it gives as the answer.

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


# Checks how a right value is written, for problems where that is the task.

ARITHMETIC = re.compile(r"(?=.*[\d)] ?[-+*] ?[\d(])[-+*/()\d ]+")
_SIDES = re.compile(r" ?[=≈] ?| (?:is|are):? ")
_PLAIN = re.compile(rf"[-+$ ]*(?:{NUMERAL})(?: [^\W\d]{{2}}\D*)?")
_FRACTION = re.compile(
    r"\\frac ?(?:\{ ?(-?\d+) ?\}|(\d)) ?(?:\{ ?(\d+) ?\}|(\d))|(\d+) ?[/:] ?(\d+)"
)
_POWER = re.compile(r"(\d+)(?:\^\{?(\d\d?)\}?)?")
_PRODUCT = re.compile(rf"{_POWER.pattern}(?: ?\* ?{_POWER.pattern})*")
_NOTATION = re.compile(r"[/\\^*√+]|(?<![a-zA-Z])[a-z] ?-|- ?\d*[a-z]\b")
_SUM_IN_BRACKETS = re.compile(r"\([^()]*?[\w}] ?[-+]")
_NAMED = re.compile(r"([^\W\d_](?:_\{?\w\}?)?) ?[=<>≤≥∈]")
_LISTED_NUMBERS = re.compile(r"\d+(?:(?:,? and |, ?| )(?:[A-Z]\d=)?\d+){2,}")


def has_right_form(text: str, expected: str, problem: str) -> bool | None:
    """Both texts are in plain notation, and have the same value."""
    if names_in(text) and names_in(expected) not in ([], names_in(text)):
        return None  # The lines x = 3 and y = 3 differ.
    if asks(problem, "spelling") and bool(DIGIT.search(text)) != bool(DIGIT.search(expected)):
        return None
    sides = [_slashed(side) for side in _SIDES.split(text)]
    last, wanted = sides[-1], _slashed(_SIDES.split(expected.partition("≈")[0].strip())[-1])
    if not wanted.isdigit() and (factors := _factors(wanted)):
        if factors in map(_factors, sides):
            return True
        if asks(problem, "prime factors"):
            return False if _factors(last) else None
    working = next(filter(ARITHMETIC.fullmatch, sides), "")
    if ARITHMETIC.fullmatch(wanted) or (working and asks(problem, "expression")):
        uses_them = _uses_the_given_numbers(working, wanted, problem)
        return (uses_them and evaluate(working) == evaluate(wanted)) or None
    if problem and ARITHMETIC.fullmatch(last):
        return None  # The sum has been left undone.
    if _shape(last) == _shape(wanted):
        return True
    if _PLAIN.fullmatch(last) and _PLAIN.fullmatch(wanted):
        return not asks(problem, "version") or None  # As versions, 1.10 and 1.1 differ.
    return _may_differ(last, problem) or None


def names_in(text: str) -> list[str]:
    """The unknowns that `text` gives a value or a bound."""
    return sorted(set(_NAMED.findall(text)))


def _may_differ(text: str, problem: str) -> bool:
    """Whether the problem leaves the form open, and `text` does not just hand its question back."""
    if asks(problem, "form"):
        return False
    terms = re.fullmatch(r"-? ?(?:\d+ +)?(\d+)/(\d+)", text)
    is_lowest = terms and math.gcd(int(terms[1]), int(terms[2])) == 1 < int(terms[2])
    if not problem or is_lowest or not _NOTATION.search(text):
        return True
    # In another language, the problem may ask for a form in words that are not known here.
    is_open = asks(problem, "english") and not asks(problem, "simplest")
    return is_open and _squashed(text) not in _squashed(question(problem))


def _slashed(text: str) -> str:
    """Write each fraction of two integers with a slash, so that `\\frac12` holds two numbers."""
    return _FRACTION.sub(lambda terms: " {}/{}".format(*filter(None, terms.groups())), text).strip()


def _squashed(text: str) -> str:
    return re.sub(r"[\s{}$]|\\left|\\right", "", _slashed(text.replace("dfrac", "frac")))


def _shape(text: str) -> tuple[list[str], int]:
    return sorted(numerals(text)), len(_SUM_IN_BRACKETS.findall(text))


def _factors(text: str) -> list[str]:
    """The numbers in a product, with each power written out."""
    powers = _POWER.findall(text) if _PRODUCT.fullmatch(text) else []
    return sorted(base for base, times in powers for _ in range(int(times or 1)))


def _uses_the_given_numbers(working: str, wanted: str, problem: str) -> bool:
    lists = [wanted] if ARITHMETIC.fullmatch(wanted) else _LISTED_NUMBERS.findall(question(problem))
    used, given = (Counter(re.findall(r"\b\d+", one)) for one in (working, "".join(lists[-1:])))
    return used <= given if asks(problem, "reuse") else used == given


_HAS_WORD = re.compile(WORD)
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_NAMED_SUM = re.compile(r"^[a-z](?: ?\+ ?[a-z])+ ?= ?(?=\d+$)")
_ROUND_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d\d0(?![.,]?\d)")
_SCALES: dict[float, Cue] = {100: "percent", 180 / math.pi: "angle"}
_SCALES |= dict.fromkeys((1e3, 1e6, 1e9), "millions")
_IN_X = re.compile(r"[-+*/()\d. x]+")
_SPACE_IN_FORMULA = re.compile(r"(?<!\d) | (?![\d.])")
# After a number, these count groups, a ratio or a difference, and not the things themselves.
MULTIPLE = re.compile(
    r"(pair|couple|time(?=s (?:as|the|that|more|less|\w+er)\b)|fold|[Pp]aar|[倍双对]"
    r"|(?:more|fewer)(?= than)|[a-z]{3,12}(?=s of (?:\d|two|three|four|five|six))|quarter(?=s of)"
    r"|score(?![a-z])(?! points))e?s?"
)
_LAST_MULTIPLE = re.compile(rf"\d[ -]?{MULTIPLE.pattern}(?![a-z])(?: of \d+)?\D*$")
_PER_EACH = re.compile(r"\d per (?!cent)\D*$")
_ASKS_A_COUNT = (
    r"(?:\b(?:many|number of|viele?|combien de) (?:(?!in |are |is )[^\s\d]+ ){0,6}?|几|多少)"
)


def _is_another_count(text: str, expected: str, problem: str) -> bool:
    """Three pairs of socks are not 3 socks, unless pairs are what the problem counts."""
    if _PER_EACH.search(text) and " per " not in expected:
        asked = question(problem).lower()
        return "how many" in asked and not re.search(r"\b(?:per|each|every|an?|average)\b", asked)
    found = _LAST_MULTIPLE.search(in_digits(text))
    if found is None or found[1] in expected:
        return False
    asked = _ASKS_A_COUNT + found[1] + r"|what factor" * (found[1] in ("time", "fold"))
    return re.search(asked, question(problem), re.I) is None


def same_value(answer: str, expected: Expected, problem: str) -> bool | None:
    text = plain_notation(answer)
    if _SPACE_IN_FORMULA.sub("", text) == _SPACE_IN_FORMULA.sub("", expected.text):
        return True
    if _is_another_count(text, expected.text, problem):
        return None
    if expected.text.isdigit():
        text = _NAMED_SUM.sub("", text)
    choice = read_choice(text)
    if choice and choice[1] and not _has_variables(expected.value):
        if names_another_option(*choice, problem):
            return None
        text = choice[1]
    emphasised = _BOLD.findall(answer)
    result = _check(text, emphasised, expected, problem)
    if (swapped := continental(text)) == text:
        return result
    is_continental = CONTINENTAL.search(f"{text} {problem[:LONGEST]}")
    if result and not is_continental:
        return True
    other = _check(swapped, emphasised, expected, continental(question(problem)))
    if is_continental:
        # Models mix both conventions, but "70,000" and "70.000" are never 70.
        thousands = _ROUND_THOUSANDS.search(text)
        return (result if thousands[1] == "," else other) if thousands else result or other
    return None if other else result


def is_mentioned(expected: Expected, text: str) -> bool:
    return mentions_any(text[-LONGEST:], partial(_matches, expected=expected))


def _check(text: str, emphasised: list[str], expected: Expected, problem: str) -> bool | None:
    estimate = APPROXIMATE.match(text)
    value = read_value(text[estimate.end() :] if estimate else text)
    in_words = bool(_HAS_WORD.search(text))
    matches = partial(_matches_as_asked, expected=expected, problem=problem, in_words=in_words)
    if value and (_has_variables(expected.value) or not _has_variables(value)):
        result = matches(value)
    elif value is None or in_words:
        result = check_sentence(text, emphasised, problem, matches)
    else:
        return False if _is_unsolved(text, expected.text, problem) else None
    return result and has_right_form(text, expected.text, problem)


def _is_unsolved(text: str, expected: str, problem: str) -> bool:
    """Whether an x of the model's own stands where a whole number is due. "2x" may mean twice."""
    is_own = _IN_X.fullmatch(text) and problem and not re.search("(?<![a-z])x", problem)
    return bool(is_own) and expected.isdigit() and expected not in numerals(text)


def _matches(value: Value, expected: Expected) -> bool | None:
    readings = [one for one in (expected.value, expected.rounded) if one is not None]
    return any_of(same(value, reading) for reading in readings) if readings else None


def _matches_as_asked(
    value: Value, expected: Expected, problem: str, in_words: bool
) -> bool | None:
    """Whether the values are equal, and what the problem adds to that."""
    result, wanted = _matches(value, expected), expected.value
    if isinstance(value, Group) and isinstance(wanted, Group):
        return result and _is_in_order(value, wanted, problem)
    if isinstance(value, Symbol) and value.base and isinstance(wanted, Quantity):
        return result if value.base == 10 or asks(problem, "base") else None
    if not isinstance(value, Quantity) or not isinstance(wanted, Quantity) or value.variables:
        return result
    if result is None and _misses_a_whole_number(value, wanted, problem):
        return False
    if result is False:
        return None if _may_mean_the_same(value, wanted, problem, in_words) else False
    if not result or not value.unit or value.unit == wanted.unit:
        return result
    if wanted.unit:
        return _is_the_unit_asked(value.unit, problem) or None
    if _matches(value._replace(unit=None), expected):
        return _is_the_unit_meant(value, value.unit, problem) or None
    return True


def _misses_a_whole_number(value: Quantity, wanted: Quantity, problem: str) -> bool:
    """99.5 is not 100, unless the problem measures or asks for rounding."""
    is_bare = not any(one.unit or one.noun or one.step is None for one in (value, wanted))
    if not is_bare or wanted.step != 1 or magnitude(value.values[0] - wanted.values[0]) * 1000 < 1:
        return False
    return asks(problem, "english") and not (asks(problem, "science") or asks(problem, "rounding"))


def _is_the_unit_meant(value: Quantity, unit: UnitOfMeasure, problem: str) -> bool:
    """The expected number has no unit. Still, 0.5% is not 0.5, and 5 km is not 5 in metres."""
    if unit == PERCENT:
        may_be_a_share = 0 < magnitude(value.values[0]) < 1 or asks(problem, "english")
        return asks(problem, "percent") or not may_be_a_share
    if unit == DOZEN:
        return asks(problem, "dozens") or not asks(problem, "english")
    return _is_the_unit_asked(unit, problem)


def _is_the_unit_asked(unit: UnitOfMeasure, problem: str) -> bool:
    """5 km equals 5,000 m, but does not answer a problem that asks for metres."""
    asked = [one for one in units_asked(problem) if are_alike(one, unit)]
    return not asked or unit in asked


def _may_mean_the_same(value: Quantity, wanted: Quantity, problem: str, in_words: bool) -> bool:
    """Whether a convention may explain why the number is not the expected one."""
    if not all(1e-99 < magnitude(one.values[0]) < 1e99 for one in (value, wanted)):
        return False
    ratio = value.values[0] / wanted.values[0]
    # Words can carry the sign, as in "a loss of $10", and physics leaves it to the writer.
    if ratio == -1:
        return in_words or bool(value.unit and is_physical(value.unit))
    if in_words and 1 / ratio in (10**3, 10**6) and not asks(problem, "english"):
        return True  # A word that is not known here may mean "thousand".
    if magnitude(ratio - 1) * 50 < 1 and value.has_decimals and asks(problem, "science"):
        return True
    return any(
        magnitude(size / factor - 1) < 1e-4 and asks(problem, cue)
        for size in (ratio, 1 / ratio)
        for factor, cue in _SCALES.items()
    )


def _is_in_order(value: Group, wanted: Group, problem: str) -> bool | None:
    """A bare list may be a set of solutions or a sequence, and only the problem tells which."""
    kinds = {value.kind, wanted.kind}
    if not kinds <= {"list", "and"} or all(map(same, value.items, wanted.items)):
        return True
    if asks(problem, "sorted"):
        return False
    return (("and" in kinds or asks(problem, "unordered")) and not asks(problem, "ordered")) or None


def _has_variables(value: Value | None) -> bool:
    return isinstance(value, Quantity) and bool(value.variables)
