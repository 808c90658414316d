"""Change one block of gallery.toml, and leave all other text as it was."""

import os
import re
import secrets
import shutil
import stat
import tomllib
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import tomlkit
from tomlkit.exceptions import InvalidStringError, TOMLKitError
from tomlkit.items import Array, Comment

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


# Add, change or remove one [[verdicts]] or [[notes]] block, and leave all other text alone.
#
# tomlkit edits only the table in question. Given the whole file it would be slow, gather blocks
# of one kind together, and remove with a block the comments that introduce the next.

BlockKind = Literal["verdicts", "notes"]
TomlBlock = Mapping[str, Any]

_BEFORE_BRACKET = re.compile(r"(?<=[\r\n])(?=[ \t]*\[)")
_LINE_END = re.compile(r"\r\n?|\n")


class Change(NamedTuple):
    """With no `before` it adds a block, and with no `after` it removes one."""

    kind: BlockKind
    before: TomlBlock | None
    after: TomlBlock | None

    def inverse(self) -> "Change":
        return Change(self.kind, self.after, self.before)


def blocks_of(text: str, kind: BlockKind) -> list[TomlBlock]:
    blocks: list[TomlBlock] = _values(text).get(kind, [])
    return blocks


def apply(change: Change, text: str) -> str:
    """`text` must be valid TOML. The result is read back, so that nothing else can have changed."""
    values = _values(text)
    blocks = values.pop(change.kind, [])
    if change.before is None:
        index = len(blocks)
    elif change.before in blocks:
        index = len(blocks) - 1 - blocks[::-1].index(change.before)
    else:
        raise changed_meanwhile()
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


def changed_meanwhile() -> GalleryError:
    return GalleryError("That block has been changed or removed in the file meanwhile.")


def _values(text: str) -> dict[str, Any]:
    return tomllib.loads(_LINE_END.sub("\n", text))


def _tables(text: str) -> Iterator[str]:
    """The top-level keys, then each table. A bracket inside a string or an array starts none."""
    yield from [""] if text.lstrip(" \t").startswith("[") else []
    table = ""
    for piece in _BEFORE_BRACKET.split(text):
        table += piece
        with suppress(tomllib.TOMLDecodeError):
            _values(table)
            yield table
            table = ""


def _edit(change: Change, index: int, text: str) -> str:
    line_end = found[0] if (found := _LINE_END.search(text)) else "\n"
    tables = list(_tables(text))
    if change.kind in _values(tables[0]):
        place, edited = 0, _edit_inline(change, index, _LINE_END.sub("\n", tables[0]))
    elif change.before is None:
        block = tomlkit.dumps({change.kind: [_items(change.after or {})]})
        ends = len(_LINE_END.findall(text[len(text.rstrip()) :])) if text.strip() else 2
        return text + ("\n" * (2 - ends) + block).replace("\n", line_end)
    else:
        place = [n for n, table in enumerate(tables) if change.kind in _values(table)][index]
        edited = _edit_block(change, _LINE_END.sub("\n", tables[place]))
    tables[place] = edited.replace("\n", line_end)
    return "".join(tables)


def _edit_block(change: Change, text: str) -> str:
    """What follows the last value introduces the next table, so new keys go above it."""
    document: Any = tomlkit.parse(text)
    table, following = document[change.kind][0], ""
    body = table.value.body
    while body[-1][0] is None:
        following = body.pop()[1].as_string() + following
    if change.after is None:
        comments = "".join(item.as_string() for _, item in body if type(item) is Comment)
        return comments + following.lstrip("\n")
    _update(table, change)
    return tomlkit.dumps(document) + following


def _edit_inline(change: Change, index: int, text: str) -> str:
    """For a file that has `notes = [{ ... }]` in place of blocks."""
    document = tomlkit.parse(text)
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
        _update(array[index], change)
    return tomlkit.dumps(document)


def _update(table: MutableMapping[str, Any], change: Change) -> None:
    before, after = change.before or {}, change.after or {}
    for key in before.keys() - after.keys():
        del table[key]
    table.update(_items({key: after[key] for key in after if after[key] != before.get(key)}))


def _items(block: TomlBlock) -> dict[str, Any]:
    return {key: _string(value) if type(value) is str else value for key, value in block.items()}


def _string(text: str) -> object:
    """Written as a person would: TeX in single quotes, and paragraphs on lines of their own."""
    # TOML drops a line end that follows the opening quotes, and reads CR LF as LF.
    is_long = "\n" in text and "\r" not in text and not text.startswith("\n")
    with suppress(InvalidStringError):
        return tomlkit.string(text, literal="\\" in text, multiline=is_long)
    return tomlkit.string(text)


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
