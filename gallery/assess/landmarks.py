"""Where a trace states an answer, checks its work and loops."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gallery.grade import compare
from gallery.model.samples import Outcome, Sample, Span
from gallery.parse.answer import without_echo
from gallery.parse.stated import is_part_of_formula, last_box
from gallery.parse.tools import without_results
from gallery.parse.trace import Trace, Unit

# The wording by which a trace states an answer or checks its work.
#
# A wrong mark is worse than none, so only plain statements count. Each search starts from a cue
# word, because reading every sentence would cost more than the rest of a build. Cue words lack
# their first letter, so that one search finds them with and without a capital.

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


# Finds where a trace says one passage three or more times in a row, character for character.
#
# In a loop, any few characters come again one passage later. So a short probe is taken at regular
# steps and sought a little way ahead, and only a probe that is found is looked into. Longer
# passages are sought further ahead with fewer probes, which keeps the time in proportion to the
# text.

FEWEST_REPEATS = 3
SHORTEST = 200
"""Characters, in all the repeats together."""
_SHORTEST_WITHOUT_LETTERS = 1000
"""Rules, grids and recurring decimals repeat by design."""
_PROBE = 24
_MOST_TRIES = 8
_SENTENCE_START = re.compile(r"(?:^|\n|[.!?]\s|[。！？])\s{0,40}(?=\S)")
_LETTER = re.compile(r"[^\W\d_]")


class Loop(NamedTuple):
    span: Span
    repeats: int
    units: list[Unit]
    """Every turn or paragraph that the loop touches, in the order written."""
    repeated: list[Unit]
    """Those that hold nothing but the second and later repeats, and so may be folded."""

    @property
    def at(self) -> int:
        return self.units[0].number


class _Run(NamedTuple):
    """A stretch in which each character comes again `period` characters later."""

    start: int
    end: int
    period: int


def find_loops(trace: Trace) -> list[Loop]:
    """In the order written. Of two that overlap, the longer is kept."""
    loops: list[Loop] = []
    text = without_results(trace.text, list(trace.tools))
    for run in sorted(set(_runs(text))):
        loop = _as_loop(text, trace.units, run)
        if loop is None:
            continue
        if not loops or loops[-1].span.end <= loop.span.start:
            loops.append(loop)
        elif loop_length(loop) > loop_length(loops[-1]):
            loops[-1] = loop
    return loops


def loop_length(loop: Loop) -> int:
    return loop.span.end - loop.span.start


def _runs(text: str) -> Iterator[_Run]:
    # Two of a loop's three repeats come again, so a step shorter than those cannot miss them.
    nearest, furthest, step = 1, 200, SHORTEST * 2 // 3 - _PROBE - 4
    while max(SHORTEST, nearest * FEWEST_REPEATS - 4) <= len(text):
        done, reach = 0, furthest + _PROBE
        for at in range(0, len(text) - nearest - _PROBE, step):
            again = text.find(text[at : at + _PROBE], at + nearest, at + reach)
            if again > 0 and at >= done and (run := _run_through(text, at, again, at + reach)):
                done = run.end - run.period
                yield run
        nearest, furthest, step = furthest, furthest * 4, furthest * 2 - _PROBE - 4


def _run_through(text: str, at: int, again: int, limit: int) -> _Run | None:
    """A probe can come more than once within a passage, so a few of its places are tried."""
    for _ in range(_MOST_TRIES):
        period = again - at
        half = max(period, SHORTEST // 3) - 4
        if text.startswith(text[at : at + half], again) or (
            at >= half and text.endswith(text[at - half : at], 0, again)
        ):
            start = at - _agreement(text, at, again, forward=False)
            end = again + _agreement(text, at, again, forward=True)
            if end - start >= max(SHORTEST, FEWEST_REPEATS * period - 4):
                passage = text[at:again]
                return _Run(start, end, (passage * 2).index(passage, 1))
        again = text.find(text[at : at + _PROBE], again + 1, limit)
        if again < 0:
            break
    return None


def _agreement(text: str, first: int, second: int, *, forward: bool) -> int:
    """How many characters are alike after two places, or before them."""
    most = len(text) - second if forward else first
    length, stride = 0, 64
    while stride:
        offset = length if forward else -length - stride
        one, other = first + offset, second + offset
        if length + stride <= most and text.startswith(text[one : one + stride], other):
            length, stride = length + stride, stride * 2
        else:
            stride //= 2
    return length


def _as_loop(text: str, units: list[Unit], run: _Run) -> Loop | None:
    # A run often opens with the full stop of the sentence before the passage.
    starts = [unit.span.start for unit in _touching(units, run.start, run.start + run.period)[:2]]
    if sentence := _SENTENCE_START.search(text, max(0, run.start - 2), run.start + run.period):
        starts.append(sentence.end())
    starts = [start for start in starts if start >= run.start] or [run.start]
    start = max(starts, key=lambda start: _repeats(text, run, start))
    passage, repeats = text[start : start + run.period].rstrip(), _repeats(text, run, start)
    end = start + (repeats - 1) * run.period + len(passage)
    shortest = SHORTEST if _LETTER.search(passage) else _SHORTEST_WITHOUT_LETTERS
    touched = [unit for unit in _touching(units, start, end) if unit.block.role == "assistant"]
    if not (passage and touched) or repeats < FEWEST_REPEATS or end - start < shortest:
        return None
    second = start + len(passage)
    repeated = [unit for unit in touched if second <= unit.span.start and unit.span.end <= end]
    return Loop(Span(start, end), repeats, touched, repeated)


def _repeats(text: str, run: _Run, start: int) -> int:
    """The last repeat needs no white space after it."""
    passage = text[start : start + run.period].rstrip()
    return (run.end - start - len(passage)) // run.period + 1


def _touching(units: list[Unit], start: int, end: int) -> list[Unit]:
    first = bisect_right(units, start, key=lambda unit: unit.span.end)
    return units[first : bisect_right(units, end - 1, key=lambda unit: unit.span.start)]


Standing = Literal["final", "expected", "other", "stated"]
"""What the checker makes of a stated answer: it is the one that the sample ends with, the expected
one in a sample that ends otherwise, or surely another. If it is unsure, that is just "stated".
"""

_MOST_COMPARED = 50
"""Distinct values in one trace. Comparing is slow, so any more are just "stated"."""


class Stated(NamedTuple):
    unit: Unit
    value: Span
    standing: Standing


class Landmarks(NamedTuple):
    """Each list is in the order written."""

    stated: list[Stated]
    checks: list[Unit]
    loops: list[Loop]

    def by_unit(self) -> dict[int, str]:
        """The value of `data-mark` for each turn or paragraph that has one, by its number."""
        marks = {stated.unit.number: "answer" for stated in self.stated}
        looping = [unit for loop in self.loops for unit in loop.units]
        for name, units in (("check", self.checks), ("loop", looping)):
            for number in {unit.number for unit in units}:
                marks[number] = f"{marks[number]} {name}" if number in marks else name
        return marks

    def first(self, standing: Standing) -> int | None:
        """The number of the first turn or paragraph that states such an answer."""
        return next((one.unit.number for one in self.stated if one.standing == standing), None)

    @property
    def longest_loop(self) -> Loop | None:
        return max(self.loops, key=loop_length, default=None)


def find_landmarks(sample: Sample, trace: Trace, verdict: Outcome) -> Landmarks:
    checking = {unit.number: unit for unit in map(trace.unit_at, checks(trace.own.text)) if unit}
    stated = list(_stated(sample, trace, verdict))
    return Landmarks(stated, list(checking.values()), find_loops(trace))


def _stated(sample: Sample, trace: Trace, verdict: Outcome) -> Iterator[Stated]:
    # What follows the final answer is only a remark.
    final, own = trace.answer_span, trace.own.text
    values = stated_values(own[: final.start] if final else own, trace.answer)
    if final:
        values.append(final)
    # Some tools return the prompt with the completion, and its worked examples are no answer.
    echo = len(trace.text) - len(without_echo(trace.text, sample.problem))
    standings: dict[str, Standing] = {}
    for value in values:
        unit, text = trace.unit_at(value.start), trace.text[slice(*value)]
        if unit is None or value.start < echo:
            continue
        if value == final or text == trace.answer:
            standings[text] = "final"
        elif text not in standings and len(standings) < _MOST_COMPARED:
            standings[text] = _standing(text, sample, trace.answer, verdict)
        yield Stated(unit, value, standings.get(text, "stated"))


def _standing(value: str, sample: Sample, final: str | None, verdict: Outcome) -> Standing:
    problem = sample.problem or ""
    is_final = compare(value, final, problem) if final else None
    if is_final:
        return "final"
    ends_otherwise = verdict == "no_answer" or (verdict == "incorrect" and is_final is False)
    if ends_otherwise and sample.expected and compare(value, sample.expected, problem):
        return "expected"
    return "other" if is_final is False else "stated"
