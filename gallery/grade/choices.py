"""Checks answers that are a choice's letter."""

import re

from gallery.grade.task import asks, options
from gallery.grade.values.notation import plain_notation
from gallery.grade.values.vocabulary import UNSURE
from gallery.grade.words import folded

_CHOICE = re.compile(
    r"(?i:(?:option|choice|answer|letter):? |故?选:? ?)?"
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
_MORE_LETTERS = re.compile(r"(?:(?:and|or|[,&/]) ?)*\(?(?:[A-Z]|I[IV]+)\)?(?:$|[,.]| and | or )")
_LETTERS = re.compile(r"\(?[A-J]\)?(?:(?:,? and |, ?| )?\(?[A-J]\)?)*")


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


def same_choice(answer: str, expected: str, problem: str) -> bool | None:
    """`expected` is a letter, perhaps with its wording. The answer may give either, or both."""
    letter, wording = read_choice(expected) or (expected, "")
    if re.fullmatch(r"[a-j]\)?", answer) and (options(problem) or not asks(problem, "code")):
        answer = answer.upper()
    if choice := read_choice(answer):
        if names_another_option(*choice, problem):
            return None
        # Without listed options, "E. coli" and "E. faecalis" may be no choices at all.
        differs = wording and choice[1] and folded(wording) != folded(choice[1])
        return choice[0] == letter and (not differs or bool(options(problem)) or None)
    if listed := listed_letter(answer, problem):
        return listed == letter
    if wording and folded(answer) == folded(wording):
        return True
    chosen = _CHOSEN.search(answer)
    if chosen and not UNSURE.search(answer) and len(set(_LONE_LETTER.findall(answer))) == 1:
        return (chosen[1] or chosen[2]) == letter
    return None


def same_option(answer: str, expected: str, problem: str) -> bool | None:
    """Where the expected answer is an option's wording or several letters, compare the letters."""
    if letter := listed_letter(expected, problem):
        return same_choice(answer, letter, problem)
    if _LETTERS.fullmatch(answer) and _LETTERS.fullmatch(expected):
        given, wanted = (re.findall("[A-J]", one) for one in (answer, expected))
        if set(given + wanted) <= options(problem).keys():
            is_ordered = wanted != sorted(wanted) or asks(problem, "ordered")
            return given == wanted or (None if is_ordered else sorted(given) == wanted)
    return None


def names_another_option(letter: str, wording: str, problem: str) -> bool:
    """Whether the letter of one option comes with the wording of another."""
    if listed := listed_letter(wording, problem):
        return listed != letter
    others = (one for key, one in options(problem).items() if key != letter and len(one) > 3)
    return any(one in wording for one in others)


def listed_letter(wording: str, problem: str) -> str | None:
    """The letter of the one option that the problem lists with this wording."""
    if len(wording) < 2 and not wording.isdigit():
        return None  # One letter may be a label.
    listed = options(problem).items()
    found = [letter for letter, one in listed if folded(plain_notation(one)) == folded(wording)]
    return found[0] if len(found) == 1 else None
