"""Checks answers that are not mathematics: choices, grids, a program's values and words."""

import ast
import json
import math
import re
import warnings
from typing import Any, NamedTuple

from gallery.grade.compare import all_of
from gallery.grade.notation import DIGIT, UNSURE, plain_notation, rivals, yes_or_no
from gallery.grade.task import asks, options, question

# Checks answers that are a choice's letter.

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
_BETWEEN_CHOICES = re.compile(r"['\"]|,? (?:and|und|et|&) | ?[,;、，和] ?|(?<=\b[A-J]) (?=[A-J]\b)")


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


def chosen_letters(answer: str, problem: str) -> frozenset[str]:
    """The options that an answer names, by letter or wording. Empty if it says anything else."""
    known = options(problem) or dict.fromkeys("ABCDEFGHIJ")
    if letter := listed_letter(answer, problem):
        return frozenset(letter)
    letters = ""
    for part in filter(None, _BETWEEN_CHOICES.split(answer.strip("[]{}"))):
        choice = read_choice(part.upper() if len(part) < 3 else part)
        if choice and not names_another_option(*choice, problem):
            letters += choice[0]
        else:
            is_run = options(problem) and re.fullmatch("[A-J]+", part)
            letters += listed_letter(part, problem) or (part if is_run else "?")
    return frozenset(letters if known.keys() >= set(letters) else ())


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


# Checks a grid or a row of numbers or marks, cell by cell.

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ROW_OF_NUMBERS = re.compile(r"(?!\d{1,3}(?: \d{3})+$)-?\d+(?: +-?\d+)+")
_ROWS_OF_NUMBERS = re.compile(r"[-\d.\s|]+")
_MARKS = re.compile(r"[^\w\\∞∅$]+|(?:[A-Z.#]\s++){2,}+[A-Z.#]")
_FRAME = re.compile(r"\\(?:begin|end)\{\w+\}(?:\{[lcr|]+\})?|```\w*|[`$]")
_ROW_END = re.compile(r"\n|\\\\|\] ?,|;")
_BETWEEN_NUMBERS = frozenset("[](),;|&\\_+-")
_BRACKETS = frozenset("()[]{}<>")


def is_grid(text: str) -> bool:
    if _ROW_OF_NUMBERS.fullmatch(text) or ("\n" in text and _ROWS_OF_NUMBERS.fullmatch(text)):
        return True
    return text != "{}" and _MARKS.fullmatch(text) is not None


def same_grid(answer: str, expected: str, problem: str) -> bool | None:
    answer = _FRAME.sub("", answer).strip()
    has_numbers = _NUMBER.search(expected) is not None
    if has_numbers:
        stray = set("".join(_NUMBER.sub("", answer).split())) - _BETWEEN_NUMBERS
    else:
        stray = set("".join(answer.split())) - set(expected)
        stray -= _BRACKETS if _BRACKETS.issuperset("".join(expected.split())) else set()
    given, wanted = _rows(answer, has_numbers), _rows(expected, has_numbers)
    if stray or not given:
        return None
    if given == wanted:
        return True
    cells, wanted_cells = ([cell for row in rows for cell in row] for rows in (given, wanted))
    has_decimals = has_numbers and "." in answer + expected
    if "".join(cells) == "".join(wanted_cells) or has_decimals:
        return None  # Only the layout differs, or a number may have been rounded.
    is_set = sorted(cells) == sorted(set(wanted_cells)) and all(map(str.isalnum, map(max, cells)))
    is_list = len(wanted) == 1 or len(wanted[0]) == 1
    return None if is_set and is_list and not asks(problem, "sorted") else False


def _rows(text: str, has_numbers: bool) -> list[list[str]]:
    if has_numbers:
        rows = [_NUMBER.findall(line) for line in _ROW_END.split(text)]
    else:
        rows = [list("".join(line.split())) for line in text.split("\n")]
    return [row for row in rows if row]


# Checks a program's value: a string, list, tuple, set or dictionary, in Python or JSON.

_LONGEST = 20_000
_OPENING = re.compile(
    r"""[\[({'"]|[bu]['"]|-?\d[\d.e+-]*$|(?:True|False|None|true|false|set\(\))$"""
)
_ENDS = " \t\r\n.'\""
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?")
_ASSERTION = re.compile(r"^(?:assert )?\w+\(.*\) ?== ?", re.S)
_IN_BACKTICKS = re.compile(r"(.{0,200}\b(?:returns?|is|be):? )?`+(?:python\n)?([^`]+)`+\.?")


class Constant(NamedTuple):
    value: Any


def read_literal(text: str) -> Constant | None:
    if len(text) > _LONGEST or not _OPENING.match(text):
        return None
    with warnings.catch_warnings(action="ignore"):  # Python warns of an escape such as \d.
        for read in (ast.literal_eval, json.loads):
            try:
                value = read(text.replace("\n", "\\n") if text[0] in "'\"" else text)
            except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
                continue
            return None if isinstance(value, tuple) and text[0] != "(" else Constant(value)
    return None


def expected_literal(text: str, problem: str) -> Constant | None:
    """Outside code, numbers in brackets are mathematics and double quotes are a citation."""
    is_plain = not any(mark in text for mark in ("'", '"', ":", "[[", "[(", "[]"))
    if not _OPENING.match(text) or ((is_plain or text[0] == '"') and not asks(problem, "code")):
        return None
    return read_literal(text)


def same_literal(answer: str, expected: Constant, problem: str) -> bool | None:
    wanted = expected.value
    marked = _IN_BACKTICKS.fullmatch(answer)
    text = marked[2].strip() if marked and not UNSURE.search(marked[1] or "") else answer
    if wanted in (answer, text):
        # Replies often leave a string's quotes out, but a bare 816 is a number.
        return read_literal(text) is None or None
    if marked and marked[1] and not read_literal(text):
        return None  # The sentence may name a variable.
    text = _ASSERTION.sub("", text)
    given = read_literal(text)
    if given is None and not isinstance(wanted, str):
        given = read_literal(plain_notation(text).replace("\\{", "{").replace("\\}", "}"))
    if given is None or (isinstance(wanted, str) and not isinstance(given.value, str | bytes)):
        return _same_unquoted(text, wanted) if isinstance(wanted, str) else None
    is_code = asks(problem, "code")
    if isinstance(given.value, str) and not isinstance(wanted, str):
        # The quotes may only cite the value, and a list of strings may give accepted answers.
        return False if is_code and read_literal(given.value.strip()) != expected else None
    if not is_code and isinstance(wanted, list):
        if not isinstance(given.value, list | tuple):
            return None
        is_reordered = sorted(map(repr, given.value)) == sorted(map(repr, wanted))
        if is_reordered and asks(problem, "unordered") and not asks(problem, "sorted"):
            return given == expected or "any order" in problem or None
    return _same(given.value, wanted, is_code)


def _same_unquoted(text: str, wanted: str) -> bool | None:
    """Without quotes, the ends of a string are lost, and a sentence may only describe it."""
    is_marked_up = any(mark in text and mark not in wanted for mark in "`'“$*?")
    if is_marked_up or "\\" in text or text.lower() in ("empty", "none"):
        return None
    if text.strip(_ENDS) == wanted.strip(_ENDS):
        return None
    is_sentence = " " in text and (" " not in wanted.strip() or wanted.strip() in text)
    return None if is_sentence else False


def _same(given: Any, wanted: Any, is_code: bool) -> bool | None:
    if not is_code and _are_nearly_one_number(str(given), str(wanted)):
        return given == wanted or None  # '17' may be '17.00', and a number may have been rounded.
    if type(given) is not type(wanted):
        return None if given == wanted else False
    if isinstance(wanted, list | tuple):
        pairs = zip(given, wanted, strict=False)
        return len(given) == len(wanted) and all_of(_same(*pair, is_code) for pair in pairs)
    if isinstance(wanted, dict) and given.keys() == wanted.keys():
        result = all_of(_same(given[key], wanted[key], is_code) for key in wanted)
        # Dictionaries in another order are equal, but do not print alike.
        return None if result and is_code and list(given) != list(wanted) else result
    if isinstance(wanted, dict) and set(map(str, given)) == set(map(str, wanted)):
        return None  # JSON turns every key into a string.
    return bool(given == wanted)


def _are_nearly_one_number(*texts: str) -> bool:
    are_decimals = all(map(_DECIMAL.fullmatch, texts)) and "." in "".join(texts)
    return are_decimals and math.isclose(*map(float, texts), rel_tol=0.02)


# Checks answers made of words or letters, which are never read as mathematics.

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
