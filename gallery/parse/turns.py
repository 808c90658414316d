"""Who speaks where: turns marked by names or by tags."""

import re
from collections.abc import Iterator

from gallery.model.samples import Block, Span
from gallery.parse.labels import (
    Label,
    find_colonless_labels,
    find_labels,
    is_heading,
    mentions_panel_role,
)
from gallery.parse.speakers import find_speakers, is_in_problem, reads_as_speech, signals_debate
from gallery.scan import code_spans, covers, is_blank, trim

# Split a debate whose turns are marked by names, and recognise one that has no tags.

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


# Split a debate whose turns are marked by tags: a `<personaN>` cast and `<thinkN>` turns.

_SIGN = re.compile(r"<(?:cast_of_characters|think\d\d?)>")
_TAG = re.compile(r"<(/?)([A-Za-z_]{1,40})(\d{0,2})>")
_ROLE = re.compile(r"Role: *(\w+)")
_SCENES = {"cast_of_characters": "Cast", "conversation": "", "group_solution": "Group solution"}
_VOICES = ("think", "persona", "speaker", "character")


def has_tagged_turns(text: str, span: Span) -> bool:
    sign = _SIGN.search(text, *span) if "<" in text else None
    if sign is None or covers(code_spans(text, *span), sign.start()):
        return False
    return sign.start() == span.start or text[sign.start() - 1] in "\n>"


def split_tagged_turns(text: str, span: Span, problem: str, markup: list[Span]) -> list[Block]:
    """Closers are often missing or wrong, so any tag ends what came before. Adds to `markup`."""
    return _Stage(text, problem, markup).split(span)


class _Stage:
    def __init__(self, text: str, problem: str, markup: list[Span]) -> None:
        self.text, self.problem, self.markup = text, problem, markup
        self.blocks: list[Block] = []
        self.scenes = dict(_SCENES)
        """The caption of each tag that holds something other than one turn."""
        self.scene: str | None = None
        self.voice: str | None = None
        """The persona whose tag is open."""
        self.cast_size = 0
        self.by_role: dict[str, str] = {}

    def split(self, span: Span) -> list[Block]:
        position = span.start
        code = code_spans(self.text, *span)
        tags = list(_TAG.finditer(self.text, *span))
        closed = {tag[2] + tag[3] for tag in tags if tag[1]}
        for tag in tags:
            closes, name, number = bool(tag[1]), tag[2].lower(), tag[3]
            if self._is_conclusion(tag, tags):
                self.scenes[name] = name.replace("_", " ").capitalize()
            elif self._names_a_guest(tag, closed):
                self.by_role.setdefault(name + number, tag[2] + number)
            is_known = name in self.scenes or name in _VOICES or name + number in self.by_role
            if not is_known or covers(code, tag.start()):
                continue
            self._add(trim(self.text, position, tag.start()))
            self.markup.append(Span(*tag.span()))
            if name in self.scenes:
                self.scene, self.voice = None if closes else name, None
            else:
                voice = None if closes else self._voice(name, number)
                self.voice = None if self._lacks_slash(voice, tag.end(), span.end) else voice
            position = tag.end()
        self._add(trim(self.text, position, span.end))
        return self.blocks

    def _is_conclusion(self, tag: re.Match[str], tags: list[re.Match[str]]) -> bool:
        """A last element whose name is new, such as `<panel_verdict>`, is no one's turn."""
        name = tag[2].lower()
        return (
            tags[-2:-1] == [tag]
            and tags[-1][0] == f"</{tag[2]}>"
            and self.scene == "conversation"
            and self.voice is None
            and not (name in self.scenes or name in _VOICES or name in self.by_role)
        )

    def _names_a_guest(self, tag: re.Match[str], closed: set[str]) -> bool:
        """`<Ada>…</Ada>` on its own line of a conversation is a turn, though not in the cast."""
        name = tag[2].lower()
        return (
            self.scene == "conversation"
            and self.voice is None
            and self.text[tag.start() - 1] == "\n"
            and tag[2] + tag[3] in closed
            and not (name in self.scenes or name in _VOICES or is_heading(name))
        )

    def _voice(self, name: str, number: str) -> str | None:
        if name == "think" and number:
            self.scene = "conversation"
        elif name == "persona" and self.scene is None and self.cast_size == 0:
            self.scene = "cast_of_characters"
        if self.scene == "cast_of_characters":
            self.cast_size += 1
            return f"Persona {number or self.cast_size}"
        return self.by_role.get(name + number) or (f"Persona {number}" if number else None)

    def _lacks_slash(self, voice: str | None, start: int, end: int) -> bool:
        """In `<think1>Yes.<think1><think2>`, the second tag is meant to close the first."""
        if voice != self.voice:
            return False
        following = self.text.find("<", start, end)
        return is_blank(self.text, start, end if following < 0 else following)

    def _add(self, body: Span) -> None:
        is_cast = self.scene == "cast_of_characters"
        if self.voice and not is_cast:
            self.blocks.append(Block("reasoning", body, self.voice))
        elif body.start == body.end:
            return
        elif is_cast:
            self.blocks.append(Block("reasoning", body, caption=self.voice or "Cast"))
            if self.voice and (role := _ROLE.search(self.text, *body)):
                self.by_role.setdefault(role[1].lower(), self.voice)
        elif self.scene == "conversation":
            turns = find_turns(self.text, body, self.problem)
            self.blocks += split_turns(self.text, body, turns, self.markup)
        else:
            caption = self.scene and self.scenes[self.scene]
            self.blocks.append(Block("reasoning", body, caption=caption))
