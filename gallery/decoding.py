"""Bytes to text, strictly, and back. A byte order mark decides the encoding, or else its name."""

import re
from collections.abc import Iterable, Iterator

import webencodings

from gallery.messages import GalleryError

SAVE_AS_UTF8 = "Save the file as UTF-8."
NAME_THE_ENCODING = (
    "Name its encoding with --encoding, such as windows-1252, windows-1251, gbk or utf-16le, "
    "or save it as UTF-8. If only this line is damaged, repair it."
)

# In valid TOML, this finds each string and each comment whole. tomllib reports neither as written.
TOML_STRING_OR_COMMENT = re.compile(
    r""""{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*""", re.DOTALL
)


class Undecodable(GalleryError):
    """Bytes that are not text in the encoding in force."""


class CutCharacter(Undecodable):
    """The bytes are text, but end inside a character."""


def decoded(
    chunks: Iterable[bytes], file: str, remedy: str, encoding: str = "utf-8", line: int = 1
) -> Iterator[str]:
    """The text of each chunk as it arrives. `line` is the one on which the first chunk starts."""
    decoder = webencodings.IncrementalDecoder(encoding, "strict")
    kind = Undecodable
    try:
        for chunk in chunks:
            text = decoder.decode(chunk)
            line += text.count("\n")
            yield text
        kind = CutCharacter
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        before = decoder.encoding.codec_info.decode(error.object[: error.start], "replace")[0]
        name, byte = decoder.encoding.name.upper(), error.object[error.start]
        cause = f"This line is not {name} text: the byte 0x{byte:02X} does not decode."
        if kind is CutCharacter:
            cause = "The text ends inside a character: it is cut off, or in another encoding."
        raise kind(cause, remedy, file, line + before.count("\n")) from None


def text_of(data: bytes, file: str) -> str:
    """A file that people write by hand, to which `--encoding` does not apply."""
    refuse_wide_text(data, file, SAVE_AS_UTF8)
    return "".join(decoded([data], file, SAVE_AS_UTF8))


def encoding_of(start: bytes, encoding: str = "utf-8") -> str:
    """The encoding in force in a file that starts with these bytes."""
    return str(webencodings.decode(start[:4], encoding)[1].name)


def refuse_wide_text(start: bytes, file: str, remedy: str) -> None:
    """UTF-32, and UTF-16 without its mark, decode without complaint into text full of NULs."""
    if "\0" not in webencodings.decode(start[:8], "utf-8")[0]:
        return
    if b"\0\0" in start[:4]:
        cause = "This is UTF-32 or binary data, which cannot be read."
        raise Undecodable(cause, SAVE_AS_UTF8, file, 1)
    cause = "This line holds NUL bytes, as UTF-16 without a byte order mark does."
    raise Undecodable(cause, remedy, file, 1)


def encode(text: str) -> bytes:
    """UTF-8 has no form for a lone surrogate, so it is written as an escape, as in JSON."""
    return text.encode("utf-8", "backslashreplace")
