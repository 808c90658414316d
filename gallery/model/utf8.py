"""Text to bytes, whatever the text holds."""


def encode(text: str) -> bytes:
    """UTF-8 has no form for a lone surrogate, so it is spelled out as JSON spelled it."""
    return text.encode("utf-8", "backslashreplace")
