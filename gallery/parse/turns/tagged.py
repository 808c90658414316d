"""Split a debate whose turns are marked by tags: a `<personaN>` cast and `<thinkN>` turns."""

import re

from gallery.model import Block, Span
from gallery.parse.spans import code_spans, covers, is_blank, trim
from gallery.parse.turns.label_words import is_heading
from gallery.parse.turns.named import find_turns, split_turns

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
