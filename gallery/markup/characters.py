"""Make every character fit for HTML, and name the ones this leaves free for use as marks."""

import re

# `make_visible` leaves no control character but tab and newline, so no text can forge these.
INLINE = "\x01"  # stands for inline code or an inline formula
DISPLAY = "\x02"  # stands for a display formula
CODE_BLOCK = "\x03"
PARAGRAPH_END = "\x04"

# Chinese, Japanese and Korean letters and punctuation, for use inside a character class.
CJK = "\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"

_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | {127: 0x2421}
_CONTROL_BYTES = bytes(_PICTURES)
_SURROGATE = re.compile("[\ud800-\udfff]")


def make_visible(text: str) -> str:
    """Unify line ends, and show what a browser would drop or UTF-8 cannot hold."""
    try:
        data = text.encode()
    except UnicodeEncodeError:
        return make_visible(_SURROGATE.sub(lambda lone: f"⟨U+{ord(lone[0]):X}⟩", text))
    # Deleting bytes is several times as fast as searching with a pattern.
    if len(data.translate(None, _CONTROL_BYTES)) == len(data):
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n").translate(_PICTURES)


def escape(text: str) -> str:
    """Text for an element's content. An attribute needs its quotes escaped too."""
    # `in` is much the faster way to find that a character is absent.
    if "&" in text:
        text = text.replace("&", "&amp;")
    if "<" in text:
        text = text.replace("<", "&lt;")
    return text.replace(">", "&gt;") if ">" in text else text
