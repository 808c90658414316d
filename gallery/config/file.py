"""Read gallery.toml, however it was saved, and find the line that a key is on."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gallery.messages.errors import Diagnostic, GalleryError, Warn
from gallery.model import utf8

KeyPath = Sequence[str | int]

# In double quotes, TOML reads the start of \frac, \boxed or \times as a control character.
_MANGLED_TEX = re.compile(r"[\x08\f][a-z]+|\t(?:imes|ext|heta|frac)|\r(?:ight|ho)|\neq\b")


@dataclass(frozen=True, slots=True)
class ConfigFile:
    path: Path
    lines: list[str]
    values: dict[str, Any]

    def lines_of_tables(self, name: str) -> list[int]:
        header = re.compile(rf"\s*\[\[\s*{name}\s*\]\]")
        return [number for number, line in enumerate(self.lines, 1) if header.match(line)]

    def line_of(self, keys: KeyPath) -> int | None:
        """The line of the deepest key that can be found; tomllib keeps no positions."""
        found = None
        for key, following in zip(keys, [*keys[1:], None], strict=True):
            if isinstance(key, str):
                named = re.compile(rf"""(?:^|[\[{{,.])\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
                rest = range(found or 0, len(self.lines))
                matches = [number for number in rest if named.search(self.lines[number])]
                if matches:
                    nth = following if isinstance(following, int) else 0
                    found = matches[min(nth, len(matches) - 1)]
        return None if found is None else found + 1


def read_config(path: Path, warn: Warn) -> ConfigFile:
    try:
        data = path.read_bytes()
        text, is_windows = utf8.decode(data, utf8.marked_encoding(data))
    except UnicodeError:
        cause = "The text's encoding cannot be told."
        raise GalleryError(cause, "Save it as UTF-8.", str(path)) from None
    except OSError as error:
        raise GalleryError(
            f"The configuration cannot be read: {error.strerror}.",
            "Check the path given to --config.",
            str(path),
        ) from None
    if is_windows:
        warn(Diagnostic(utf8.WINDOWS_TEXT, utf8.WINDOWS_REMEDY, str(path)))
    text = re.sub(r"\r\n?", "\n", text)
    lines = text.split("\n")
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r" \(at (?:line (\d+), column \d+|end of document)\)", str(error))
        number = int(place[1]) if place and place[1] else len(text.rstrip().split("\n"))
        cause = str(error)[: place.start()] if place else str(error)
        raise GalleryError(
            f"This is not valid TOML: {cause}.", _remedy(lines[number - 1]), str(path), number
        ) from None
    for mangled in _mangled_tex(values):
        written = "\\" + "btnfr"["\b\t\n\f\r".index(mangled[0])] + mangled[1:]
        for number, line in enumerate(lines, 1):
            if written in line:
                cause = f"A backslash in double quotes turns {written} into a control character."
                raise GalleryError(cause, _remedy(line), str(path), number)
    return ConfigFile(path, lines, values)


def _mangled_tex(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from _MANGLED_TEX.findall(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _mangled_tex(item)


def _remedy(line: str) -> str:
    if "\\" in line:
        return "Put text that holds a backslash (a Windows path, or TeX) in single quotes."
    if re.search("[“”‘’]", line):
        return 'Replace the curly quotes around the value with straight ones (").'
    if "\N{NO-BREAK SPACE}" in line:
        return "The line holds a no-break space. Type its spaces again."
    if line.startswith("```"):
        return "Remove the Markdown fence around the settings."
    return 'Write each setting once, as key = "text", key = 12 or key = true.'
