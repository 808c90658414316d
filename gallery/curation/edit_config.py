"""Change one block of gallery.toml, and leave all other text as it was."""

import os
import re
import secrets
import shutil
import stat
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, Literal, NamedTuple

import tomlkit
from tomlkit.exceptions import InvalidStringError, TOMLKitError
from tomlkit.items import Array

from gallery.decoding import TOML_STRING_OR_COMMENT
from gallery.messages import GalleryError, printable

# Users' text as TOML that reads back the same.


def toml_string(text: str) -> str:
    return _for_terminal(tomlkit.string(text).as_string())


def toml_key(name: str) -> str:
    return _for_terminal(tomlkit.key(name).as_string())


def _for_terminal(toml: str) -> str:
    """TOML allows some characters that a terminal would act on, and has no lone surrogate."""
    valid = toml.encode("utf-8", "replace").decode()
    return "".join(c if printable(c) == c else f"\\u{ord(c):04x}" for c in valid)


# Add, change or remove one block, such as a [[verdicts]], and leave all other text alone.
#
# tomlkit edits only the key in question. Given the whole file it would be slow, gather blocks
# of one kind together, and remove with a key or a block the comments beside it.

BlockKind = Literal["verdicts", "notes", "labelled"]
TomlBlock = Mapping[str, Any]

_BEFORE_BRACKET = re.compile(r"(?<=[\r\n])(?=[ \t]*\[)")
_LINE_END = re.compile(r"\r\n?|\n")
_AFTER_LINE = re.compile(r"(?<=\n)")
_LONG_ESCAPES = {toml_string(c)[1:-1]: f"\\u{ord(c):04x}" for c in "\b\t\n\f\r"}


class Change(NamedTuple):
    """With no `before` it adds a block, and with no `after` it removes one."""

    kind: BlockKind
    before: TomlBlock | None
    after: TomlBlock | None
    remark: str = ""
    """One line, which is left as a comment above the block."""

    def inverse(self) -> "Change":
        return Change(self.kind, self.after, self.before)


def blocks_of(text: str, kind: BlockKind) -> list[TomlBlock]:
    blocks: list[TomlBlock] = _values(text).get(kind, [])
    return blocks


def apply(change: Change, text: str) -> str:
    """`text` must be valid TOML. The result is read back, so that nothing else can have changed."""
    values = _values(text)
    blocks = values.pop(change.kind, [])
    index = _index(change, blocks)
    blocks[index : index + 1] = [] if change.after is None else [change.after]
    with suppress(TOMLKitError, ValueError, LookupError):
        edited = _edit(change, index, text)
        found = _values(edited)
        if found.pop(change.kind, []) == blocks and found == values:
            return edited
    raise GalleryError(
        f"The {change.kind} are written in a way that cannot be edited safely.",
        f"Write each as a plain [[{change.kind}]] block.",
    )


def revert(change: Change, before: str, after: str, now: str) -> str:
    """Undo the change that made `after` of `before`, in a text that has been edited since.

    The block gets its old place, layout and comments back, or failing that only its values.
    """
    plain = apply(change.inverse(), now)
    if change.before is None:
        return plain
    was = _tables(before)
    place = _place(was, change.kind, _index(change, blocks_of(before, change.kind)))
    old = was[place]
    new = after.removeprefix("".join(was[:place])).removesuffix("".join(was[place + 1 :]))
    if change.after is None and place:
        tables = _tables(now)
        above = _moved(place - 1, _tables(after), tables)
        # The removed block's comments have joined the table above it.
        start, found, end = tables[above].rpartition(new) if new else ("", "", "")
        tables[above] = start + old + end if found else tables[above] + old
        restored = "".join(tables)
    else:
        restored = now.replace(new, old, 1)
    with suppress(tomllib.TOMLDecodeError):
        if _unordered(restored, change.kind) == _unordered(plain, change.kind):
            return restored
    return plain


def changed_meanwhile() -> GalleryError:
    return GalleryError("That block has been changed or removed in the file meanwhile.")


def _values(text: str) -> dict[str, Any]:
    return tomllib.loads(_LINE_END.sub("\n", text))


def _unordered(text: str, kind: BlockKind) -> dict[str, Any]:
    blocks = Counter(repr(sorted(block.items())) for block in blocks_of(text, kind))
    return _values(text) | {kind: blocks}


def _whole(pieces: Iterable[str]) -> Iterator[str]:
    """Join again the pieces that were cut inside a string or an array."""
    text = ""
    for piece in pieces:
        text += piece
        with suppress(tomllib.TOMLDecodeError):
            _values(text)
            yield text
            text = ""


def _tables(text: str) -> list[str]:
    """The top-level keys, then each table."""
    top = [""] if text.lstrip(" \t").startswith("[") else []
    return [*top, *_whole(_BEFORE_BRACKET.split(text))]


def _index(change: Change, blocks: Sequence[TomlBlock]) -> int:
    if change.before is None:
        return len(blocks)
    if change.before not in blocks:
        raise changed_meanwhile()
    return len(blocks) - 1 - blocks[::-1].index(change.before)


def _place(tables: Sequence[str], kind: BlockKind, index: int) -> int:
    """Which table holds a block. It is 0 where the file has `notes = [{ ... }]`."""
    places = [place for place, table in enumerate(tables) if kind in _values(table)]
    return places[0] and places[index]


def _moved(place: int, old: Sequence[str], new: Sequence[str]) -> int:
    """Where one of the old tables is among the new. If it is gone, this is the one above."""
    a, b = ([repr(_values(table)) for table in tables] for tables in (old, new))
    runs = SequenceMatcher(None, a, b).get_opcodes()
    _, start, _, new_start, new_end = next(run for run in runs if run[1] <= place < run[2])
    return max(0, min(new_start + place - start, new_end - 1))


def _edit(change: Change, index: int, text: str) -> str:
    line_end = found[0] if (found := _LINE_END.search(text)) else "\n"
    tables = _tables(text)
    if change.before is None and change.kind not in _values(tables[0]):
        block = tomlkit.dumps({change.kind: [_items(change.after or {})]})
        ends = len(_LINE_END.findall(text[len(text.rstrip()) :])) if text.strip() else 2
        return text + ("\n" * (2 - ends) + block).replace("\n", line_end)
    place = _place(tables, change.kind, index)
    lines = list(_whole(_AFTER_LINE.split(_LINE_END.sub("\n", tables[place]))))
    if place:
        edited = _edit_block(change, lines)
    else:
        edited = "".join(_edit_inline(change, index, line) for line in lines)
    tables[place] = edited.replace("\n", line_end)
    return "".join(tables)


def _edit_block(change: Change, lines: Sequence[str]) -> str:
    """What follows the last value introduces the next table, so new keys go above it."""
    end = max(number for number, line in enumerate(lines, 1) if _values(line))
    following = "".join(lines[end:])
    if change.after is None:
        comments = _keeping_comments("".join(lines[:end]), "")
        return comments + (following if comments else following.lstrip("\n"))
    edited = _remark(change) + lines[0]
    for line in lines[1:end]:
        document = tomlkit.parse(line)
        _update(document, change, list(document))
        edited += _keeping_comments(line, tomlkit.dumps(document))
    if added := {key: v for key, v in change.after.items() if key not in (change.before or {})}:
        edited = edited.removesuffix("\n") + "\n" + tomlkit.dumps(_items(added))
    return edited + following


def _edit_inline(change: Change, index: int, line: str) -> str:
    """For a file that has `notes = [{ ... }]` in place of blocks."""
    if change.kind not in _values(line):
        return line
    document = tomlkit.parse(line)
    array = document[change.kind]
    if not isinstance(array, Array):
        raise ValueError(change.kind)
    if change.after is None:
        del array[index]
    elif change.before is None:
        table = tomlkit.inline_table()
        table.update(_items(change.after))
        array.append(table)
    else:
        _update(array[index], change, {**change.before, **change.after})
    return _remark(change) + _keeping_comments(line, tomlkit.dumps(document))


def _remark(change: Change) -> str:
    return change.remark and f"# {change.remark}\n"


def _keeping_comments(old: str, new: str) -> str:
    """`new`, under whichever comments of `old` it lacks."""
    had, has = (
        Counter(found for found in TOML_STRING_OR_COMMENT.findall(text) if found[0] == "#")
        for text in (old, new)
    )
    return "".join(f"{comment}\n" for comment in (had - has).elements()) + new


def _update(table: MutableMapping[str, Any], change: Change, keys: Iterable[str]) -> None:
    before, after = change.before or {}, change.after or {}
    for key in keys:
        if key not in after:
            del table[key]
        elif after[key] != before.get(key):
            table.update(_items({key: after[key]}))


def _items(block: TomlBlock) -> dict[str, Any]:
    return {key: _string(value) if type(value) is str else value for key, value in block.items()}


def _string(text: str) -> object:
    """Written as a person would: TeX in single quotes, and paragraphs on lines of their own."""
    # TOML drops a line end that follows the opening quotes, and reads CR LF as LF.
    is_long = "\n" in text and "\r" not in text and not text.startswith("\n")
    try:
        written = tomlkit.string(text, literal="\\" in text, multiline=is_long).as_string()
    except InvalidStringError:
        written = tomlkit.string(text).as_string()
    if written.startswith('"'):
        # A build takes a short escape before letters, as in "\text", for mangled TeX.
        written = re.sub(r"\\.", lambda found: _LONG_ESCAPES.get(found[0], found[0]), written)
    return tomlkit.value(written)


# Replace gallery.toml in one step, so that a crash leaves either the old file or the new.

_ATTEMPTS = 3

FileBytes = bytes | None
"""None stands for no file."""


class Rewritten(NamedTuple):
    before: FileBytes
    after: FileBytes


def rewrite(path: Path, edit: Callable[[FileBytes], FileBytes]) -> Rewritten:
    """`edit` is called again if someone else saves the file while it works."""
    target = Path(os.path.realpath(path))
    try:
        for _ in range(_ATTEMPTS):
            before = read(target)
            after = edit(before)
            if _replace(target, before, after):
                return Rewritten(before, after)
    except OSError as error:
        raise GalleryError(
            f"The file cannot be written: {error.strerror}.",
            "Make it and its folder writable, or serve with --config and a file that is.",
            str(path),
        ) from None
    raise GalleryError("Another program keeps changing the file.", "Try again.", str(path))


def read(path: Path) -> FileBytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _replace(target: Path, before: FileBytes, after: FileBytes) -> bool:
    # A rename would replace a read-only file without complaint.
    if before is not None and not (os.access(target, os.W_OK) and _is_writable(target)):
        raise PermissionError(0, "it is read-only")
    # Builds and the watcher pass over a name that starts with a dot.
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.tmp")
    try:
        with draft.open("xb") as file:
            if before is not None:
                shutil.copymode(target, draft)
            file.write(after or b"")
            file.flush()
            os.fsync(file.fileno())
        if read(target) != before:
            return False
        if after is None:
            target.unlink(missing_ok=True)
        else:
            draft.replace(target)
        return True
    finally:
        draft.unlink(missing_ok=True)


def _is_writable(path: Path) -> bool:
    """`os.access` lets the superuser write anything."""
    return bool(path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
