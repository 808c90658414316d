"""Where a trace states an answer, checks its work and loops."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gallery.assess import cues
from gallery.assess.loops import Loop, find_loops, loop_length
from gallery.grade import compare
from gallery.model import Outcome, Sample, Span
from gallery.parse.answer.find import without_echo
from gallery.parse.trace import Trace, Unit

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
    checking = {unit.number: unit for unit in map(trace.unit_at, cues.checks(trace.text)) if unit}
    stated = list(_stated(sample, trace, verdict))
    return Landmarks(stated, list(checking.values()), find_loops(trace))


def _stated(sample: Sample, trace: Trace, verdict: Outcome) -> Iterator[Stated]:
    # What follows the final answer is a remark, or a question that a base model made up.
    final = trace.answer_span
    values = cues.stated_values(trace.text[: final.start] if final else trace.text, trace.answer)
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
