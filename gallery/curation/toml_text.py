"""Users' text as TOML that reads back the same."""

import json
import re

from gallery.messages.errors import printable


def toml_string(text: str) -> str:
    # JSON's escapes are TOML's too. What a terminal would act on is escaped as well.
    quoted = json.dumps(text.encode("utf-8", "replace").decode(), ensure_ascii=False)
    return "".join(c if printable(c) == c else f"\\u{ord(c):04x}" for c in quoted)


def toml_key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else toml_string(name)
