"""The wording by which a trace states an answer or checks its work.

A wrong mark is worse than none, so only plain statements count. Each search starts from a cue word,
because reading every sentence would cost more than the rest of a build. Cue words lack their first
letter, so that one search finds them with and without a capital.
"""

import re
from collections.abc import Iterator

from gallery.model import Span
from gallery.parse.answer.boxed import is_part_of_formula, last_box

_REACH = 160
"""Characters. No more of a sentence is read on either side of a cue."""
_SENTENCE_END = re.compile(r"[.!?](?=[\s*\"”<]|$)|[\n。！？]|$")
_THROUGH_LAST_END = re.compile(r".*(?:[.!?]\s|[\n。！？])", re.S)

_ANSWER_CUES = ("nswer", "NSWER", "orrect ", "答案")
_VERB = re.compile(
    r"(?:(?<! )|option|choice)\*{0,2}"
    r"(?:[:：]| (?:is|(?:would|should|must|might) be)(?![a-z]):?|(?:应该|就)?[是为]：?)"
    r"(?:,? (?:indeed|still|just|simply|likely|probably|actually|therefore),?)?[\s*]{0,6}",
    re.I,
)
_NOT_ASSERTED = re.compile(
    r"\b(?:if|whether|suppos\w+|assum\w+|unless|not|\w+n[’']t|cannot|format|example|says|states"
    r"|check|wrong)\b|如果|假设|是否|不",
    re.I,
)
_VALUE = re.compile(
    r"""(?: \$\$?[^$\n]{1,120}\$\$?(?!\d)                           # a formula
        | \\[(\[].{1,120}?\\[)\]]
        | (?:[Oo]ption\ )?(?:\([A-J]\)|[A-J](?=[.,)*。\n]|$))       # an option
        | [(\[][-−\d√π][^()\[\]\n]{0,40},[^()\[\]\n]{1,40}[)\]]     # a tuple
        | (?!(?<=\n)\d+\.\ |\d+\)\ )[-−]?(?:\\?\$)?                 # a number, but no list's
          (?:[\d√π]|sqrt\(|\\(?:[dt]?frac|sqrt|pi))(?:[\w√°%/^\\{}()]|[.,]\d|\*(?=\w))*+
    )""",
    re.S | re.X | re.ASCII,
)
_RUNS_ON = re.compile(
    r"!|\*{0,2},? ?(?:[-+−–×·/^&=≈>±÷√π²³(\\\d]|<(?![/|])|\* |[a-z] ?[-+=]|:\d"
    r"|(?:or|and|to|plus|minus|times|over|divided|multiplied|squared|choose|mod|sqrt|pi)\b)"
)
_NEXT_WORD = re.compile(r"(?: [a-z]{1,20}\b)?")

_CHECK_CUES = ("erif", "heck", "onfirm", " sure")
_CHECK = re.compile(
    r"""(?:[Ll]et(?:\ me|[’']s|\ us) | I(?:[’']ll|\ will|\ should|\ need\ to) | [Ww]e\ can | [Tt]o )
        (?:\ (?:just|also|quickly|now))?
        \ (?: verify | (?:double|cross)[-\ ]check | confirm | be\ sure,
            | make\ sure(?!\ I\ (?:under|get|parse))
            | (?:re)?check\ (?:again|once|(?:my|our)\ |(?:that|this|it)(?:[.:]|\ again)) )
    | [Ss]anity\ check | (?<![^\n>])[#*\ ]{0,8}Verification\b""",
    re.X,
)


def stated_values(text: str, answer: str | None) -> list[Span]:
    """In the order written. `answer` is the final one, which counts as a value in any form."""
    values = list(_boxed_values(text))
    for at, end in _places(text, _ANSWER_CUES):
        verb = _VERB.match(text, end)
        value = _value_at(text, verb.end(), answer) if verb else None
        if value and _is_asserted(text, at, value.end):
            values.append(value)
    return sorted(values)


def checks(text: str) -> list[int]:
    """Where the trace says that it will check its work."""
    return sorted(
        at
        for at, _ in _places(text, _CHECK_CUES)
        if (found := _CHECK.search(text, max(0, at - 28), at + 20))
        and found.start() <= at < found.end()
    )


def _places(text: str, cues: tuple[str, ...]) -> Iterator[Span]:
    for cue in cues:
        at = text.find(cue)
        while at >= 0:
            yield Span(at, at + len(cue))
            at = text.find(cue, at + len(cue))


def _boxed_values(text: str) -> Iterator[Span]:
    at = text.find("\\boxed")
    while at >= 0:
        following = text.find("\\boxed", at + 1)
        box = last_box(text, min(at + 2 * _REACH, len(text) if following < 0 else following))
        is_filled = box and box.inside and "\\phantom" not in box.inside
        is_whole = box and is_filled and not is_part_of_formula(text, box)
        if box and is_whole and _is_asserted(text, box.start, box.end):
            start = text.index(box.inside, at + len("\\boxed"))
            yield Span(start, start + len(box.inside))
        at = following


def _value_at(text: str, start: int, answer: str | None) -> Span | None:
    if answer and text.startswith(answer, start) and _SENTENCE_END.match(text, start + len(answer)):
        return Span(start, start + len(answer))
    value = _VALUE.match(text, start, start + _REACH)
    if value is None or "\\boxed" in value[0] or _RUNS_ON.match(text, value.end()):
        return None
    # The checker needs the next word, as in "5 million" or "2 hours".
    word = _NEXT_WORD.match(text, value.end())
    return Span(start, (word or value).end())


def _is_asserted(text: str, cue: int, end: int) -> bool:
    """Whether the sentence is no question, and nothing before the cue supposes or denies it."""
    earliest = max(0, cue - _REACH)
    before = _THROUGH_LAST_END.match(text, earliest, cue)
    stop = _SENTENCE_END.search(text, end, end + _REACH)
    if stop and stop[0] in ("?", "？"):
        return False
    return not _NOT_ASSERTED.search(text, before.end() if before else earliest, cue)
