"""What encloses a run of turns or paragraphs: the author's notes, and the fold of a loop."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from gallery.assess.loops import Loop
from gallery.model.utf8 import encode
from gallery.parse.trace import Trace, Unit
from gallery.render.problem.notes import ShownNote

_LEAST_FOLDED = 600
"""Characters. A shorter loop is quicker to read than to open."""


class Wrappers(NamedTuple):
    """HTML by the number of a unit. No wrapper overlaps another or leaves its section."""

    before: dict[int, bytes]
    after: dict[int, bytes]

    def wrap(self, units: Sequence[Unit], opening: str, closing: str) -> None:
        self.before[units[0].number] = encode(opening)
        self.after[units[-1].number] = encode(closing)


def wrappers(trace: Trace, loops: Sequence[Loop], notes: Sequence[ShownNote]) -> Wrappers:
    found = Wrappers({}, {})
    noted = _wrap_notes(found, trace.units, notes) if notes else set()
    for loop in loops:
        # A note is never hidden in a fold.
        for (_, is_noted), group in groupby(
            loop.repeated, key=lambda unit: (unit.part, unit.number in noted)
        ):
            units = list(group)
            if not is_noted and units[-1].span.end - units[0].span.start >= _LEAST_FOLDED:
                summary = f"<summary>This passage is written {loop.repeats:,} times</summary>"
                found.wrap(units, f'<details class="repeats">{summary}\n', "</details>\n")
    return found


def _wrap_notes(found: Wrappers, units: Sequence[Unit], notes: Sequence[ShownNote]) -> set[int]:
    """A note stands at the first of its units. Returns the numbers of all that have one."""
    noted: set[int] = set()
    starting: dict[int, str] = {}
    for note, html in notes:
        if turns := note.turn:
            own = [unit.number for unit in units if turns.first <= unit.number <= turns.last]
            noted.update(own)
            starting[own[0]] = starting.get(own[0], "") + str(html)
    runs: list[list[Unit]] = []
    previous = None
    for unit in units:
        if unit.number in noted:
            if previous and previous.part == unit.part and unit.number not in starting:
                runs[-1].append(unit)
            else:
                runs.append([unit])
        previous = unit if unit.number in noted else None
    for run in runs:
        margin = f'<div class="margin">{starting.get(run[0].number, "")}</div>'
        found.wrap(run, f'<div class="noted">{margin}<div>\n', "</div></div>\n")
    return noted
