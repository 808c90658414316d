"""Checks answers made of words or letters, which are never read as mathematics."""

import re

from gallery.grade.task import asks, question
from gallery.grade.values.notation import plain_notation
from gallery.grade.values.vocabulary import UNSURE, rivals, yes_or_no

_PHRASE = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+){0,3}")
_ARTICLE = re.compile(r"^(?:[Tt]he|[Aa]n|a|A(?= [a-z]{3})) (?!is )")
_OPENING_WORD = re.compile(r"(\w+)(?:[,.;:!]| [-—(])(.*)")
_TURNS_ROUND = re.compile(r"\b(?:yes|actually|wait|maybe|unless|depends)\b|\b(?:no|true|false)\W*$")
_OPENER = re.compile(r"^(?:so|thus|hence|therefore|the)\b,? ", re.I)
_STATES = re.compile(r"\b(?:is|are|was|be|fac(?:es?|ing))(?: the| an?)?$")
_SUPERLATIVES = {"most", "least", "wins", "greatest", "highest", "largest"}
_NAME = re.compile(r"\b[A-Z][a-z]+\b")
_TOKEN = re.compile(r"[^\W_]+|\S")
_ORDINARY = re.compile(r"(?=.*[aeiouy])(?!.*[b-df-hj-np-tv-xz]{5})[a-z]{3,}|.*[^ -~].+|.+[^ -~].*")
_GENOTYPE = re.compile(r"(?:([a-z])\1)+")
_SEQUENCE = re.compile(r"[A-F]+|[ACGTU]+")
_SEVERAL_SENSES = frozenset({"right", "left", "up", "down"})
_DIGIT = re.compile(r"\d")
_CODE_OR_DATE = re.compile(r"[A-Za-z]+\d[A-Za-z\d]*|[A-Za-z\d ,:]+|\d+([-/.:])\d+\1[\d.]+")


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
        return _in_sentence(answer, phrase, problem)
    lower = given.casefold()
    if _GENOTYPE.fullmatch(wanted) and _GENOTYPE.fullmatch(lower):
        return None if sorted(given) == sorted(phrase) else False
    if lower == wanted:
        is_same = given == phrase or (
            folded(given) == folded(phrase) and not asks(problem, "letter case")
        )
        return is_same or None
    if yes_or_no(lower) == yes_or_no(wanted):
        return True
    if lower in rivals(wanted) or yes_or_no(lower) in rivals(yes_or_no(wanted)):
        return False
    return (
        False
        if _are_listed_together(lower, wanted, problem)
        else _in_sentence(answer, phrase, problem)
    )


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
    skipped = r"[\W_]" if _DIGIT.search(expected) else r"[\W\d_]"
    given, wanted = (re.sub(skipped, "", one.casefold()) for one in (text, expected))
    is_longer = len(text.split()) > len(expected.split()) or re.search(r"^0x|_", text)
    says_more = is_longer and (wanted in given or "".join(given.rsplit("and", 1)) == wanted)
    return None if given.lstrip("0") == wanted.lstrip("0") or says_more or "\\" in text else False


def same_text(answer: str, expected: str, problem: str) -> bool | None:
    """Free text needs judgement, unless it is a date or a code that differs in its characters."""
    if folded(answer) == folded(expected) and not asks(problem, "letter case"):
        return True
    if not (_DIGIT.search(expected) and _CODE_OR_DATE.fullmatch(expected)):
        return None
    slot = _DIGIT if " " in expected else re.compile(r"[^\W_]")
    layouts = {
        slot.sub(lambda one: "0" if one[0].isdigit() else "a", text) for text in (answer, expected)
    }
    return (
        False if len(layouts) == 1 and sorted(answer.lower()) != sorted(expected.lower()) else None
    )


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


def _in_sentence(sentence: str, phrase: str, problem: str) -> bool | None:
    sentence = _OPENER.sub("", sentence)
    words, wanted = folded(sentence).split(), folded(phrase).split()
    if not words or UNSURE.search(sentence) or {"and", "than"} & set(words):
        return None
    if others := rivals(phrase.casefold()):
        named = [word for word in words if word in {*others, *wanted} - _SEVERAL_SENSES]
        is_stated = named == words[-1:] and _STATES.search(" ".join(words[:-1]))
        return named == wanted if is_stated else None
    before, last = words[: -len(wanted)], words[-len(wanted) :]
    if last == wanted and _STATES.search(" ".join(before)):
        return True
    is_subject = _NAME.findall(sentence) == [phrase] and sentence.startswith(f"{phrase} ")
    as_asked = any(word in problem for word in _SUPERLATIVES.intersection(words))
    return (is_subject and as_asked) or None
