"""Split a debate whose turns are marked by names, and recognise one that has no tags."""

import re
from collections.abc import Iterator

from gallery.model import Block, Span
from gallery.parse.spans import trim
from gallery.parse.turns.label_words import mentions_panel_role
from gallery.parse.turns.labels import Label, find_colonless_labels, find_labels
from gallery.parse.turns.speakers import (
    find_speakers,
    is_in_problem,
    reads_as_speech,
    signals_debate,
)

_OPENING = 600
"""A debate with no tags must show itself within this many characters."""

_LABEL_MARKS = (":", "：", "#", "**", "[", " - ", " – ", " — ")
# A name is a few words, and ends at a colon or at a role.
_MAY_OPEN_WITH_LABEL = re.compile(
    r"[#*\[]|(?=[^\n:：]{1,160}+[:：])(?:[^ \n]*+ ){0,7}[^ \n]*?"
    r"(?:[:：(（\[|–—]| -|, (?:the |an? )?[A-Z])"
)
_MAY_OPEN_WITHOUT_COLON = re.compile(r"\*{0,2}\[|[^\n.]{1,44} [-–—] ")
_PARTICIPANTS = re.compile(
    r"\n[#* ]{0,8}(?:Participants|Panelists|Personas|Teilnehmer|Participantes|Partecipanti"
    r"|Участники|参与者|参加者|참가자)[* ]{0,3}[:：]\*{0,2}(.+|(?:\s{1,9}[-*•] .+)+)"
)
_ASIDE = re.compile(r"[(（][^()（）]*[)）]|[:：].*|(?<=\S) [-–—] .*")
_SEPARATOR = re.compile(r"[;；,，、\n]| and ")
# The stage directions of Solo Performance Prompting, which nobody speaks.
_CURTAIN_UP = re.compile(r"\nStart collaboration!")
_CURTAIN_DOWN = re.compile(r"\nFinish collaboration!")
_FINAL_ANSWER = re.compile(
    r"\n[>#*_ \t]{0,9}(?:(?:the )?final answer|answer[*_]{0,2}:|(?:endgültige )?antwort:"
    r"|réponse finale|respuesta final|最终答案|答案[:：]|最終回答|\\boxed)",
    re.IGNORECASE,
)


def find_turns(text: str, span: Span, problem: str) -> list[Label]:
    """The labels of a stretch that is known to be a debate."""
    declared, start = _declared(text, span)
    return find_speakers(text, trim(text, start, span.end), problem, declared)


def find_untagged_turns(text: str, span: Span, problem: str) -> list[Label]:
    """The labels of a stretch that opens like a debate and has two speakers, or else none."""
    opening = text[span.start : min(span.end, span.start + _OPENING)]
    if not any(map(opening.__contains__, _LABEL_MARKS)):
        return []
    if not _declared(text, span)[0] and not any(
        signals_debate(label, opens=label.start == span.start)
        and not is_in_problem(label.name, problem)
        for label in _opening_labels(text, span.start, opening)
    ):
        return []
    turns = find_turns(text, span, problem)
    voices = {turn.name for turn in turns if reads_as_speech(text, turn)}
    return turns if len(voices) >= 2 else []


def _opening_labels(text: str, start: int, opening: str) -> Iterator[Label]:
    """Finding labels is slow. One that is not at the very start counts only if it names a role."""
    if names_role := mentions_panel_role(opening):
        yield from find_labels(text, Span(start, start + len(opening)))
    elif _MAY_OPEN_WITH_LABEL.match(opening):
        yield from find_labels(text, Span(start, start + len(opening.partition("\n")[0])))
    if names_role or _MAY_OPEN_WITHOUT_COLON.match(opening):
        yield from find_colonless_labels(text, Span(start, start + len(opening)), frozenset())


def final_answer_start(text: str, last_turn: Label, end: int) -> int:
    """Where the response of an untagged debate starts; `end` if it has none."""
    line = _FINAL_ANSWER.search(text, last_turn.end, end)
    return line.start() if line else end


def split_turns(text: str, span: Span, turns: list[Label], markup: list[Span]) -> list[Block]:
    """One block for each turn and for what lies around them. Adds to `markup`."""
    if not turns:
        return [Block("reasoning", span)]
    closing = _CURTAIN_DOWN.search(text, turns[-1].end, span.end)
    last_end = closing.start() if closing else span.end
    blocks = _unspoken(text, span.start, turns[0].start)
    for turn, end in zip(turns, [*(turn.start for turn in turns[1:]), last_end], strict=True):
        blocks.append(Block("reasoning", trim(text, turn.end, end), turn.name, turn.written))
        if turn.start < turn.written.start:
            markup.append(Span(turn.start, turn.written.start))
        if turn.written.end < turn.end:
            markup.append(Span(turn.written.end, turn.end))
    return blocks + _unspoken(text, last_end, span.end)


def _unspoken(text: str, start: int, end: int) -> list[Block]:
    body = trim(text, start, end)
    return [Block("reasoning", body)] if body.start < body.end else []


def _declared(text: str, span: Span) -> tuple[list[str], int]:
    """The names on a `Participants:` line, and where their turns may start."""
    line = _PARTICIPANTS.search("\n" + text[span.start : min(span.end, span.start + _OPENING)])
    if line is None:
        return [], span.start
    names = (name.strip(" \t\r-*•.。") for name in _SEPARATOR.split(_ASIDE.sub("", line[1])))
    curtain = _CURTAIN_UP.search(text, *span)
    start = curtain.end() if curtain else span.start + line.end() - 1
    return [name for name in names if name], start
