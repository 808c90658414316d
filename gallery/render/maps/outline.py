"""The answers that a trace states, each quoted, with links to where it stands."""

import re
from collections.abc import Sequence
from html import escape

from markupsafe import Markup

from gallery.assess.assessor import Assessed
from gallery.assess.landmarks import Stated
from gallery.model import AuthorNote
from gallery.parse.trace import Trace, Unit
from gallery.render.maps.strip import NAMES, map_key, unit_name
from gallery.render.snippets import short_answer

_MOST_ANSWERS = 6
_MOST_LINKS = 3
_LEAD, _VALUE = 64, 70
"""Characters quoted of the words before a value, and of the value."""
_WORDS_BEFORE = re.compile(
    r"(?<![^\s*>])(?P<words>(?:[A-Za-z][A-Za-z’',:]* ?)++)"
    r"[\s*$]*+(?:\\[(\[]\s*+)?(?:\\boxed\s?\{\s*+)?\Z"
)
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:>*] ?|\n)\Z")
_CLOSES_SENTENCE = re.compile(r"(?:[ *$}]|\\[)\]]){0,8}+(?:\.(?!\d)|[\n<。]|\Z)")


def page_outline(assessed: Assessed, anchor: str, notes: Sequence[AuthorNote] = ()) -> Markup:
    """Empty if the card says it all: the trace only states its final answer, in its response."""
    trace, landmarks = assessed.trace, assessed.landmarks
    loop = landmarks.longest_loop
    closing = (one.standing == "final" and one.unit.part == "response" for one in landmarks.stated)
    if all(closing) and not loop:
        return Markup()
    answers = _by_answer(trace, landmarks.stated)
    # The final and expected answers come before any others when there are too many to list.
    ranked = sorted(answers, key=lambda same: same[0].standing not in ("final", "expected"))
    shown = sorted(ranked[:_MOST_ANSWERS], key=lambda same: same[0].value)
    items = "".join(_item(trace, same, anchor) for same in shown)
    if unshown := len(answers) - len(shown):
        items += f"<li>and {unshown:,} more</li>"
    if loop:
        items += (
            f'<li><i class="is-loop"></i>One passage, {loop.repeats:,} times in a row '
            f"<span>{_link(loop.units[0], anchor)}</span></li>"
        )
    kinds = frozenset[str](one.standing for one in landmarks.stated)
    marks = {"check"} & {mark.kind for mark in assessed.shape.marks}
    key = map_key(kinds | marks | {"noted" for note in notes if note.turn})
    summary = "Stated answers" if not loop else "Stated answers and loop" if answers else "Loop"
    is_open = " open" if "expected" in kinds else ""
    return Markup(
        f'<details class="outline"{is_open}><summary>{summary}</summary>'
        f"<ol>{items}</ol>{key}</details>"
    )


def _by_answer(trace: Trace, stated: Sequence[Stated]) -> list[list[Stated]]:
    """Statements that the checker matched, or that are written alike, are one answer."""
    answers: dict[tuple[str, str], list[Stated]] = {}
    for one in stated:
        wording = "" if one.standing in ("final", "expected") else trace.text[slice(*one.value)]
        answers.setdefault((one.standing, wording), []).append(one)
    return list(answers.values())


def _item(trace: Trace, same: Sequence[Stated], anchor: str) -> str:
    first, units = same[0], list({one.unit.number: one.unit for one in same}.values())
    links = [_link(unit, anchor) for unit in units[:_MOST_LINKS]]
    if len(units) > _MOST_LINKS:
        links.append(f"+{len(units) - _MOST_LINKS}")
    return (
        f'<li><i class="is-{first.standing}" role="img" title="{NAMES[first.standing]}"></i>'
        f"<q>{_quote(trace, first)}</q> <span>{' '.join(links)}</span></li>"
    )


def _link(unit: Unit, anchor: str) -> str:
    return f'<a href="#{anchor}-t{unit.number}">{unit_name(unit)}</a>'


def _quote(trace: Trace, stated: Stated) -> str:
    """The value and the words that lead to it. An ellipsis shows where the sentence has more."""
    text, (start, end) = trace.text, stated.value
    earliest = max(stated.unit.span.start, stated.unit.block.body.start)
    lead = _WORDS_BEFORE.search(text, max(earliest, start - _LEAD), start)
    opening = lead.start() if lead else start
    is_whole = opening == earliest or _OPENS_SENTENCE.search(text, max(0, opening - 2), opening)
    words = f"{escape(lead['words'].rstrip())} " if lead else ""
    before = "… " if lead and not is_whole else ""
    after = "" if _CLOSES_SENTENCE.match(text, end) else " …"
    return f"{before}{words}{short_answer(text[start:end], _VALUE)}{after}"
