"""Checks answers made of words or letters, which are never read as mathematics."""

import re

from gallery.grade.task import asks, question
from gallery.grade.values.notation import plain_notation
from gallery.grade.values.vocabulary import DIGIT, UNSURE, rivals, yes_or_no

_PHRASE = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+){0,3}")
_ARTICLE = re.compile(r"^(?:[Tt]he|[Aa]n|a|A(?= [a-z]{3})) (?!is )")
_OPENING_WORD = re.compile(r"(\w+)(?:[,.;:!]| [-—(])(.*)")
_TURNS_ROUND = re.compile(r"\b(?:yes|actually|wait|maybe|unless|depends)\b|\b(?:no|true|false)\W*$")
_STATES = re.compile(r"\b(?:is|are|was|be|fac(?:es?|ing))(?: the| an?)?$")
_TOKEN = re.compile(r"[^\W_]+|\S")
_ORDINARY = re.compile(r"(?=.*[aeiouy])(?!.*[b-df-hj-np-tv-xz]{5})[a-z]{3,}|.*[^ -~].+|.+[^ -~].*")
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")
_SEQUENCE = re.compile(r"[A-F]+|[ACGTU]+")
_SEVERAL_SENSES = frozenset({"right", "left", "up", "down"})
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_DATE = re.compile(rf"(?:{_MONTH}[a-z]* \d\d?|\d\d? {_MONTH}[a-z]*),? \d{{4}}", re.I)
_DATE_PART = re.compile(rf"{_MONTH}|[1-9]\d*")
_IN_DIGITS = re.compile(r"[A-Za-z\d ,:]+|\d+([-/.:])\d+\1[\d.]+")


def read_phrase(text: str) -> str | None:
    """A few words, without their article."""
    phrase = _ARTICLE.sub("", text.strip("!*'"))
    return phrase if (len(phrase) > 1 or phrase > "\u2e7f") and _PHRASE.fullmatch(phrase) else None


def folded(text: str) -> str:
    """`text` with its ordinary words in lower case. Symbols such as `Bb` keep their case."""
    tokens = _TOKEN.findall(text)
    in_sentence = sum(len(token) > 2 for token in tokens) > 1
    return " ".join(
        token.casefold()
        if _is_ordinary(token) or (in_sentence and at == 0 and token[1:].islower())
        else token
        for at, token in enumerate(tokens)
    )


def _is_ordinary(word: str) -> bool:
    lower = word.casefold()
    if rivals(yes_or_no(lower)) or lower in ("of", "to", "on", "is"):
        return True
    if _SEQUENCE.fullmatch(word):
        return False
    is_plain_case = word.isupper() or word[1:].islower()
    return is_plain_case and bool(_ORDINARY.fullmatch(lower)) and not _GENOTYPE.fullmatch(lower)


def same_phrase(answer: str, phrase: str, problem: str) -> bool | None:
    """Other words may be a synonym, so they count as wrong only if a known alternative."""
    wanted = phrase.casefold()
    opening = _OPENING_WORD.fullmatch(answer.casefold())
    if opening and yes_or_no(opening[1]) in ("yes", "no"):
        given = None if _TURNS_ROUND.search(opening[2]) else opening[1]
    else:
        given = read_phrase(answer)
    if given is None:
        return _in_sentence(answer, phrase)
    lower = given.casefold()
    if _GENOTYPE.fullmatch(wanted) and _GENOTYPE.fullmatch(lower):
        return None if sorted(given) == sorted(phrase) else False
    if lower == wanted:
        return given == phrase or _same_words(given, phrase, problem) or None
    if yes_or_no(lower) == yes_or_no(wanted):
        return True
    if _are_opposed(lower, wanted) or _are_listed_together(lower, wanted, problem):
        return False
    return _in_sentence(answer, phrase)


def _same_words(one: str, other: str, problem: str) -> bool:
    return folded(one) == folded(other) and not asks(problem, "letter case")


def _are_opposed(one: str, other: str) -> bool:
    """As "n is even" is to "n is odd", or "not valid" to "valid"."""
    (*start, last), (*other_start, other_last) = one.split(), other.split()
    is_rival = last in rivals(other_last) or yes_or_no(last) in rivals(yes_or_no(other_last))
    is_one_claim = start == other_start and start[-1:] in ([], ["is"])
    return (is_rival and is_one_claim) or one == f"not {other}"


def same_letters(answer: str, expected: str, problem: str) -> bool | None:
    """For a task that is about the letters themselves, where no synonym is right."""
    if answer.split() == expected.split():
        return answer == expected or not asks(problem, "code") or None
    text = plain_notation(answer).strip("'")
    if asks(problem, "code") or asks(problem, "letter case"):
        if text == expected:
            return True
    elif folded(text.replace(",", " ")) == folded(expected.replace(",", " ").removesuffix(".")):
        return "," not in expected or text.count(",") == expected.count(",") or None
    skipped = r"[\W_]" if DIGIT.search(expected) else r"[\W\d_]"
    given, wanted = (re.sub(skipped, "", one.casefold()) for one in (text, expected))
    is_longer = len(text.split()) > len(expected.split()) or re.search(r"^0x|_", text)
    says_more = is_longer and (wanted in given or "".join(given.rsplit("and", 1)) == wanted)
    return None if given.lstrip("0") == wanted.lstrip("0") or says_more or "\\" in text else False


def same_text(answer: str, expected: str, problem: str) -> bool | None:
    """Free text needs judgement, unless it is a date, or a code that differs only in digits."""
    if _same_words(answer, expected, problem):
        return True
    if _DATE.fullmatch(answer) and _DATE.fullmatch(expected):
        given, wanted = (set(_DATE_PART.findall(one.lower())) for one in (answer, expected))
        return given == wanted
    # The parts of a date in digits come in several orders.
    is_alike = DIGIT.sub("0", answer) == DIGIT.sub("0", expected)
    is_other = is_alike and _IN_DIGITS.fullmatch(expected) and sorted(answer) != sorted(expected)
    return False if is_other else None


def _are_listed_together(one: str, other: str, problem: str) -> bool:
    """Whether the problem offers both words as alternatives, as in "Ann, Bo or Cy"."""
    if " " in one or " " in other or one.removesuffix("s") == other.removesuffix("s"):
        return False
    text = question(problem).casefold()
    joint = r"\W?(?:,? (?:or|and) (?:an? |the )?|, )\W?"
    return any(
        re.search(rf"\b{re.escape(a)}{joint}(?:\w+{joint}){{0,12}}{re.escape(b)}\b", text)
        for a, b in ((one, other), (other, one))
    )


def _in_sentence(sentence: str, phrase: str) -> bool | None:
    words, wanted = folded(sentence).split(), folded(phrase).split()
    if not words or UNSURE.search(sentence) or {"and", "than"} & set(words):
        return None
    if others := rivals(phrase.casefold()):
        named = [word for word in words if word in {*others, *wanted} - _SEVERAL_SENSES]
        is_stated = named == words[-1:] and _STATES.search(" ".join(words[:-1]))
        return named == wanted if is_stated else None
    before, last = words[: -len(wanted)], words[-len(wanted) :]
    return (last == wanted and bool(_STATES.search(" ".join(before)))) or None
