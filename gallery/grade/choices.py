"""Checks answers that are a choice's letter or a few words."""

import re

from gallery.grade.values.notation import plain_notation
from gallery.grade.values.vocabulary import UNSURE, rivals

_CHOICE = re.compile(
    r"(?i:(?:option|choice|answer|letter):? )?"
    r"(?:[(\[] ?([A-Za-z]) ?[)\]][.:,]?(?![^\s\w])"
    r"|([A-Z])(?:$|[.):,](?= |$)| [-—](?= )| (?=\()))\s*(.*)"
)
_MENTION = re.compile(r"(?<![^\s,/])\(?([A-Za-z])\)|\b(?i:option|choice) ([A-Z])\b")
_REASON = re.compile(r",? (?:because|since) ")
_CHOSEN = re.compile(
    r"\b(?:is|be|choose|select|to|for):? (?:option |choice )?\(?([A-Z])\)?$"
    r"|(?:^|, )(?:[Oo]ption |[Cc]hoice )?\(?([A-Z])\)? is (?:the )?(?:correct|right|best)\b"
)
_LONE_LETTER = re.compile(r"(?<![\w'])(?!I (?:would|will|choose|select) )[A-Z](?![\w'])")
_NAMES_OTHERS = re.compile(r"(?:[Bb]oth|[Nn]either) \(?[A-Z]\)? (?:and|nor) |I(?:,| and| or) I[IV]")
_OPTION = re.compile(r"^ *\(?([A-J])[.):] +(.+)", re.M)
_MORE_LETTERS = re.compile(r"(?:(?:and|or|[,&/]) ?)*\(?[A-Z]\)?(?:$|[,.]| and | or )")
_PHRASE = re.compile(r"[^\W\d_]{2,}(?:[ '-][^\W\d_]+){0,3}")
_ARTICLE = re.compile(r"^(?:the|an?) ")
_OPENING_WORD = re.compile(r"(yes|no|true|false)(?:[,.;:!]| [-—(])")
_OPENER = re.compile(r"^(?:so|thus|hence|therefore|the)\b,? ", re.I)
_NAME = re.compile(r"\b[A-Z][a-z]+\b")
_SYNONYMS = {"true": "yes", "false": "no", "ja": "yes", "nein": "no"}


def read_choice(text: str) -> tuple[str, str] | None:
    """The letter that `text` opens with, and the option's wording after it."""
    choice = _CHOICE.fullmatch(_REASON.split(text)[0])
    if choice is None:
        return None
    letter, rest = (choice[1] or choice[2]).upper(), choice[3]
    others = {(one[1] or one[2]).upper() for one in _MENTION.finditer(rest)} - {letter}
    if choice[1] and choice[1].islower() and (letter > "J" or rest[:1] in tuple("+-*/^(")):
        return None  # A variable in brackets.
    if _NAMES_OTHERS.match(rest) and not re.search(rf"\b{letter}\b", rest):
        return letter, rest
    if others or _MORE_LETTERS.match(rest) or re.match(r"is (?:not|incorrect|wrong)|or ", rest):
        return None
    return letter, rest


def same_choice(answer: str, letter: str) -> bool | None:
    if choice := read_choice(answer.upper() if len(answer) == 1 and answer < "k" else answer):
        return choice[0] == letter
    chosen = _CHOSEN.search(answer)
    if chosen and not UNSURE.search(answer) and len(set(_LONE_LETTER.findall(answer))) == 1:
        return (chosen[1] or chosen[2]) == letter
    return None


def listed_letter(wording: str, problem: str) -> str | None:
    """The letter of the one option that the problem lists with exactly this wording."""
    options = _OPTION.findall(problem[-5000:])
    letters = "".join(letter for letter, _ in options)
    # Letters that start again belong to worked examples. One character may be a label, not wording.
    if len(letters) < 2 or not "ABCDEFGHIJ".startswith(letters) or len(wording) < 2:
        return None
    found = [letter for letter, option in options if plain_notation(option) == wording]
    return found[0] if len(found) == 1 else None


def read_phrase(text: str) -> str | None:
    """A few words, without their case or article."""
    phrase = _ARTICLE.sub("", text.casefold().strip("!*'"))
    return phrase if _PHRASE.fullmatch(phrase) else None


def same_phrase(answer: str, phrase: str, problem: str) -> bool | None:
    """Other words may be a synonym, so they count as wrong only if a known alternative."""
    opening = _OPENING_WORD.match(answer.casefold())
    given = opening[1] if opening else read_phrase(answer)
    if given is not None:
        if _SYNONYMS.get(given, given) == _SYNONYMS.get(phrase, phrase):
            return True
        if given in rivals(phrase) or _are_listed_together(given, phrase, problem):
            return False
    return _asserts(answer, phrase) or None


def _are_listed_together(one: str, other: str, problem: str) -> bool:
    """Whether the problem offers both words as alternatives, as in "Ann, Bo or Cy"."""
    if " " in one or " " in other or one.removesuffix("s") == other.removesuffix("s"):
        return False
    words = re.findall(r"\w+|,", problem[:5000].casefold())
    joints = (",", "or", "and")
    listed = {
        word
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        if before in joints or after in joints
    }
    return one in listed and other in listed


def _asserts(sentence: str, phrase: str) -> bool:
    sentence = _OPENER.sub("", sentence)
    lower = sentence.casefold()
    words = re.findall(r"[^\W\d_]+", lower)
    if UNSURE.search(sentence) or set(words) & {"and", "than", *rivals(phrase)}:
        return False
    if rivals(phrase):
        return words[-1:] == [phrase]
    if re.search(rf"\b(?:is|are|was) (?:the |an? )?{re.escape(phrase)}$", lower):
        return True
    names = [name.casefold() for name in _NAME.findall(sentence)]
    return (
        names == [phrase]
        and lower.startswith(f"{phrase} ")
        and bool(set(words) & {"most", "least", "wins", "greatest", "highest", "largest", "answer"})
    )
