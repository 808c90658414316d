"""Makes every character safe to show, which frees the control characters to serve as marks."""

import re

from gallery.scan.offsets import Offsets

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
_CHANGES_LENGTH = re.compile(f"\r\n|{_SURROGATE.pattern}")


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


def visible_offsets(text: str) -> Offsets:
    """The way back from `make_visible(text)` to `text`."""
    visible, source = [0], [0]
    for change in _CHANGES_LENGTH.finditer(text):
        visible.append(visible[-1] + change.start() - source[-1] + len(make_visible(change[0])))
        source.append(change.end())
    return Offsets(visible, source)


def escape(text: str) -> str:
    """Text for an element's content. An attribute needs its quotes escaped too."""
    # `in` is much the faster way to find that a character is absent.
    if "&" in text:
        text = text.replace("&", "&amp;")
    if "<" in text:
        text = text.replace("<", "&lt;")
    return text.replace(">", "&gt;") if ">" in text else text
