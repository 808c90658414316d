"""Text as the bytes of a file."""


def encode(text: str) -> bytes:
    """UTF-8 has no form for a lone surrogate, so it is written as an escape, as in JSON."""
    return text.encode("utf-8", "backslashreplace")
