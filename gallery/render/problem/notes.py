"""The author's notes, as they stand on a problem's pages."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from gallery.curation.notes import note_key
from gallery.markup import author_html
from gallery.model import AuthorNote
from gallery.render.templates import Templates

_RELATIVE_LINK = re.compile(r'<a href="(?![A-Za-z][A-Za-z0-9+.-]*:|[/#])')


class ShownNote(NamedTuple):
    note: AuthorNote
    html: Markup


def shown_notes(
    templates: Templates, notes: Sequence[AuthorNote], root: str, anchor: str = "", turns: int = 0
) -> list[ShownNote]:
    """The notes on one sample, which has so many `turns`. With no `anchor`, those on the prompt."""
    shown, taken = [], dict[str, int]()
    for note in notes:
        place = f"{anchor}-t{note.turn.first}" if note.turn else anchor
        # An id depends on its place alone, so that a note added elsewhere moves no link.
        taken[place] = taken.get(place, 0) + 1
        own_id = f"{place}-note" if place else "_note"
        if taken[place] > 1:
            own_id += f"-{taken[place]}"
        frame = templates.frame("note", note, note_key(note), own_id, place, _extent(note, turns))
        text = author_markup(note.text, root) or ""
        shown.append(ShownNote(note, Markup(frame.fill({"text": text.encode()}).decode())))
    return shown


def author_markup(text: str | None, root: str) -> Markup | None:
    """A relative link starts from the top of the site, as it does on the overview."""
    return Markup(_RELATIVE_LINK.sub(rf"\g<0>{root}", author_html(text))) if text else None


def _extent(note: AuthorNote, turns: int) -> str:
    if note.turn is None:
        return ""
    first, last = note.turn
    noun = "turn" if first <= turns else "paragraph"
    return f"{noun} {first}" if first == last else f"{noun}s {first}–{last}"
