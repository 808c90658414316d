"""Users' text as TOML that reads back the same."""

import tomlkit

from gallery.messages.errors import printable


def toml_string(text: str) -> str:
    return _for_terminal(tomlkit.string(text).as_string())


def toml_key(name: str) -> str:
    return _for_terminal(tomlkit.key(name).as_string())


def _for_terminal(toml: str) -> str:
    """TOML allows some characters that a terminal would act on, and has no lone surrogate."""
    valid = toml.encode("utf-8", "replace").decode()
    return "".join(c if printable(c) == c else f"\\u{ord(c):04x}" for c in valid)
