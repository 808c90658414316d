"""Decide which labels are speakers, from their words and from the other labels nearby."""

import re
from collections import Counter
from functools import lru_cache
from typing import Literal, NamedTuple

from gallery.model.samples import Span
from gallery.parse import labels
from gallery.parse.labels import Label, find_colonless_labels, find_labels, name_key

LabelStanding = Literal["panel", "role", "unknown", "heading"]

_NEARBY = 500
_NUMERAL = re.compile(
    r"(?:(?: \d (?:and|&))?[ _-]?#?\d\d?|(?:^| )(?:[A-Z]|[IVX]{2,4}|One|Two|Three|Four|Five|Six)"
    r"|(?<=[^\x00-\u2e7f])[A-F一二三四五六甲乙丙丁])$"
)
_FIGURE = re.compile(r"[ \t]*[-+(\\$€£¥\d][^\n]{0,30}(?:\n|\Z)|[ \t]*[$€£¥]?\d[\d.,]*[,;.] ")
_NOT_A_SURNAME = re.compile(r"(?:^| )(?:[A-Z]{2,4}|[a-z]\S*)$")
_FIRST_PERSON = re.compile(r"[^\n]{0,160}?\b(?:I|[Ww]e|[Yy]ou|[Ll]et['’]s)\b")
_INSIDE_WORD = re.compile(r"(?!s\b)[a-z0-9]")
_FIRST_CHARACTER = re.compile(r"[\s\"“'*]{0,12}(.)")


class _Name(NamedTuple):
    key: str
    series: str | None
    """What numbered names share: "expert" for "Expert 2"."""
    standing: LabelStanding


@lru_cache(maxsize=1024)
def _describe(name: str) -> _Name:
    numeral = _NUMERAL.search(name)
    base = name[: numeral.start()] if numeral else name
    return _Name(name_key(name), base.casefold() if numeral else None, _standing(base))


def _standing(name: str) -> LabelStanding:
    if name.casefold() in labels.SIDES:
        return "role"
    written = name.replace("_", " ").split()
    words = [labels.stem(word) for word in written]
    if not words:
        return "unknown"
    # The head is "Expert" in both "Probability Expert" and "Expert in Probability".
    head = 0 if words[1:2] in (["in"], ["of"]) else -1
    if labels.is_heading(words[head]):
        return "heading"
    # In "Expert 2 said" and "User input", the role is not the head.
    bearers = [words[head]] if written[-1].islower() else words
    if any(map(labels.is_panel_role, bearers)):
        return "panel"
    is_tally = written[-1].islower() and name.endswith("s")  # As in "Total students".
    if (any(map(labels.is_other_role, bearers)) and not is_tally) or name == "All":
        return "role"
    if any(map(labels.is_heading, words)) or _NOT_A_SURNAME.search(name):
        return "heading"
    return "unknown"


def signals_debate(label: Label, *, opens: bool) -> bool:
    """Whether a label is reason to look for turns in text that no tag calls a debate."""
    name = _describe(label.name)
    if label.place == "inline" or name.key in ("user", "assistant"):
        return False
    return name.standing == "panel" or (opens and name.standing == "role")


def find_speakers(text: str, span: Span, problem: str, declared: list[str]) -> list[Label]:
    """The labels that start the turns of a debate, with one spelling for each speaker."""
    spellings = {name_key(name): name for name in declared}
    labels = find_labels(text, span, frozenset(spellings))
    cast = _Cast(text, span, problem, frozenset(spellings), labels)
    admitted = list(filter(cast.admits, labels))
    if len({label.name for label in admitted}) < 2:
        admitted = colonless_speakers(text, span, frozenset(spellings)) or admitted
    turns = []
    for label in admitted:
        name = spellings.setdefault(_describe(label.name).key, label.name)
        turns.append(label if name == label.name else label._replace(name=name))
    return turns


def colonless_speakers(text: str, span: Span, declared: frozenset[str]) -> list[Label]:
    """Turns that open with `Expert A - ` or `[Solver] `, if two roles or declared names do so.

    Prose and formulas have these forms too, so they count only where nothing else marks turns.
    """
    labels = [
        label
        for label in find_colonless_labels(text, span, declared)
        if _describe(label.name).standing in ("panel", "role") or name_key(label.name) in declared
    ]
    return labels if len({label.name for label in labels}) > 1 else []


@lru_cache(maxsize=256)
def is_in_problem(name: str, problem: str) -> bool:
    """Whether the problem has the name as a whole word: "Al" is not in "Also"."""
    at = problem.find(name)
    while at >= 0 and name.isascii() and _INSIDE_WORD.match(problem, at + len(name)):
        at = problem.find(name, at + 1)
    return at >= 0


def reads_as_speech(text: str, label: Label) -> bool:
    first = _FIRST_CHARACTER.match(text, label.end)
    return first is not None and first[1].isalpha() and not first[1].islower()


class _Cast:
    """Who speaks in one debate."""

    def __init__(
        self, text: str, span: Span, problem: str, declared: frozenset[str], labels: list[Label]
    ) -> None:
        self.text, self.span = text, span
        self.problem = problem
        self.keys = set(declared)
        self.series: set[str] = set()
        strangers = []
        for label in labels:
            name = _describe(label.name)
            if name.key in self.keys or name.standing == "heading":
                continue
            if label.place == "inline":
                if name.standing == "panel" and name.series is not None:
                    self._add(name)
            elif name.standing == "panel" or self._is_role_or_opens_series(label, name):
                self._add(name)
            elif self._may_be_a_person(label, first=labels[0]):
                strangers.append(label)
        self._add_strangers(strangers, is_closed=bool(declared or self.series))

    def admits(self, label: Label) -> bool:
        name = _describe(label.name)
        if name.key not in self.keys and name.series not in self.series:
            return False
        if label.place != "inline":
            return True
        # With no full stop before it, a name needs a numeral, or a formula before it, or both.
        follows_word = self.text[label.start - 2 : label.start - 1].isalpha()
        is_numbered = name.series is not None
        if is_numbered and not follows_word:
            return True
        return (is_numbered or not follows_word) and reads_as_speech(self.text, label)

    def _add(self, name: _Name) -> None:
        self.keys.add(name.key)
        if name.series is not None:
            self.series.add(name.series)

    def _is_role_or_opens_series(self, label: Label, name: _Name) -> bool:
        opens = label.start == self.span.start
        if name.standing == "role":
            return opens or not (
                is_in_problem(label.name, self.problem) or _FIGURE.match(self.text, label.end)
            )
        return (
            opens
            and name.series is not None
            and reads_as_speech(self.text, label)
            and not is_in_problem(label.name, self.problem)
        )

    def _may_be_a_person(self, label: Label, first: Label) -> bool:
        if label.place == "heading" and first.place != "heading":
            return False
        if not reads_as_speech(self.text, label) or is_in_problem(label.name, self.problem):
            return False
        # A word that is also written in lower case nearby, such as "Factors", is no name.
        word = f" {label.name.lower()} "
        nearby = max(0, label.start - _NEARBY), label.end + _NEARBY
        is_common = (
            len(label.name) > 1 and label.name.istitle() and self.text.find(word, *nearby) >= 0
        )
        return not is_common or _FIRST_PERSON.match(self.text, label.end) is not None

    def _add_strangers(self, labels: list[Label], *, is_closed: bool) -> None:
        """A name such as "Ada" says nothing by itself: it must take part in an exchange."""
        if not labels:
            return
        opens = labels[0].start == self.span.start
        if is_closed:
            # Where the cast is numbered or declared, another name counts only if it opens the
            # debate or has more than one turn with a word such as "I" or "we".
            personal = (label for label in labels if _FIRST_PERSON.match(self.text, label.end))
            turns = Counter(_describe(label.name).key for label in personal)
            self.keys.update(key for key, count in turns.items() if count > 1)
            if opens:
                self._add(_describe(labels[0].name))
            return
        turns = Counter(_describe(label.name).key for label in labels)
        if opens:
            takes_part = len(turns) + len(self.keys) > 1 or labels[0].place != "heading"
        elif self.keys:
            takes_part = len(labels) > 1 or bool(_FIRST_PERSON.match(self.text, labels[0].end))
        else:
            takes_part = 1 < len(turns) < len(labels)
        if takes_part:
            self.keys.update(turns)
