"""The length of a sample in tokens: recorded, counted with a tokenizer, or estimated."""

import re
from pathlib import Path
from typing import Any

from gallery.messages import GalleryError, missing_extra, one_line
from gallery.model.samples import Sample, Tokens
from gallery.parse.tools import find_tools

_SURROGATE = re.compile("[\ud800-\udfff]")
_HUB_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)?")
_REMEDY = (
    "Give --tokenizer a tokenizer.json, a folder that holds one, "
    "or a Hugging Face name such as openai-community/gpt2."
)

# One bit for each class of character. A digit has two, since the space before it is a token too.
_ASCII_LETTER, _OTHER_LETTER, _WIDE, _DIGIT, _SPACED_DIGIT, _MARK, _SPACE, _NEWLINE = (
    1 << bit for bit in range(8)
)
_LETTER = _ASCII_LETTER | _OTHER_LETTER
_VISIBLE = _LETTER | _WIDE | _DIGIT | _MARK


def _class_of(first_byte: int) -> int:
    """Two bytes of UTF-8 are mostly a letter; three or four are mostly Chinese or a symbol."""
    if first_byte >= 0x80:
        return _WIDE if first_byte >= 0xE0 else _OTHER_LETTER
    character = chr(first_byte)
    if character.isalnum():
        return _ASCII_LETTER if character.isalpha() else _DIGIT | _SPACED_DIGIT
    if character.isspace():
        return _NEWLINE if character in "\r\n" else _SPACE
    return _MARK


# For each class, the classes that start a new token after it.
_BREAKS_AFTER = {
    _ASCII_LETTER: _VISIBLE & ~_LETTER | _NEWLINE,
    _OTHER_LETTER: _VISIBLE & ~_LETTER | _NEWLINE,
    _WIDE: _VISIBLE | _NEWLINE,
    _DIGIT | _SPACED_DIGIT: _VISIBLE | _NEWLINE,
    _MARK: _DIGIT | _WIDE,
    _SPACE: _VISIBLE | _SPACED_DIGIT | _NEWLINE,
    _NEWLINE: _VISIBLE,
}
_CLASSES = bytes(map(_class_of, range(256)))
_BREAKS = bytes(_BREAKS_AFTER.get(byte, 0) for byte in range(256))
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
# Each of these is one token more: a mark that the space before it took from its word, and
# stretches too long for one entry of a vocabulary.
_SPLITS = (
    bytes([_SPACE, _MARK, _ASCII_LETTER]),
    bytes([_ASCII_LETTER]) * 10,
    bytes([_MARK]) * 4,
    bytes([_SPACE]) * 16,
    bytes([_NEWLINE]) * 16,
)
_OTHER_RUN = bytes([_OTHER_LETTER]) * 4
# Three Chinese characters make about two tokens.
_WIDE_RUN = bytes([_WIDE]) * 3


def estimate(text: str) -> int:
    """About what a byte-pair tokenizer that splits digits singly would count."""
    classes = text.encode("utf-8", "surrogatepass").translate(_CLASSES, _CONTINUATION_BYTES)
    # As two long integers, one shifted by a byte, every neighbouring pair is tested at once.
    breaks = int.from_bytes(bytes([_VISIBLE | _NEWLINE]) + classes.translate(_BREAKS), "little")
    count = (int.from_bytes(classes, "little") & breaks).bit_count()
    count += sum(map(classes.count, _SPLITS))
    if text.isascii():
        return count
    return count + classes.count(_OTHER_RUN) - classes.count(_WIDE_RUN)


def _own_texts(sample: Sample) -> list[str]:
    """What the model wrote, without what the user or a tool did."""
    texts = [sample.reasoning or "", sample.completion]
    if sample.is_episode:
        own = (c for one in sample.messages if one.role == "assistant" for c in one.contents)
        texts = [
            f"{c.name} {c.text}" if c.kind == "call" else c.text for c in own if c.kind != "image"
        ]
    kept = []
    for text in texts:
        results = [at for tool in find_tools(text) if tool.kind == "result" for at in tool.span]
        edges = [0, *results, len(text)]
        kept += [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return kept


class TokenCounter:
    def __init__(self, tokenizer_json: str | None) -> None:
        self._tokenizer = None if tokenizer_json is None else _build(tokenizer_json)

    def count(self, sample: Sample) -> Tokens | None:
        """None where nothing was recorded and the text is not all that the model wrote."""
        if sample.recorded.tokens is not None:
            return Tokens(sample.recorded.tokens, "recorded")
        if sample.recorded.withheld:
            return None
        texts = _own_texts(sample)
        if self._tokenizer is None:
            return Tokens(sum(map(estimate, filter(None, texts))), "estimate")
        encodings = (
            self._tokenizer.encode(_SURROGATE.sub("\ufffd", text), add_special_tokens=False)
            for text in texts
        )
        return Tokens(sum(len(encoding.ids) for encoding in encodings), "tokenizer")


def load_tokenizer(name_or_file: str) -> str:
    """The text of a tokenizer.json, from a file, a folder or a Hugging Face name."""
    _tokenizer_class()  # A missing extra is reported before anything is downloaded.
    path = _locate(name_or_file)
    try:
        text = path.read_text("utf-8-sig")
        _build(text)
    except OSError as error:
        cause = f"The tokenizer cannot be read: {error.strerror}."
        raise GalleryError(cause, _REMEDY, str(path)) from error
    except Exception as error:  # The library raises no narrower type.
        cause = f"This is not a tokenizer.json: {one_line(str(error), 120)}."
        raise GalleryError(cause, _REMEDY, str(path)) from error
    return text


def _locate(name_or_file: str) -> Path:
    path = Path(name_or_file)
    if path.is_dir():
        return path / "tokenizer.json"
    if path.exists() or path.suffix == ".json" or not _HUB_NAME.fullmatch(name_or_file):
        return path
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise missing_extra("tokenizers", "--tokenizer") from error
    try:
        return Path(hf_hub_download(name_or_file, "tokenizer.json"))
    except Exception as error:  # The hub's and its HTTP client's errors share no base class.
        raise GalleryError(
            f"'{name_or_file}' is not a file, and Hugging Face gave no tokenizer.json for it: "
            + one_line(str(error), 160),
            f"{_REMEDY}\nFor a private or gated model, set HF_TOKEN.",
        ) from error


def _tokenizer_class() -> Any:
    try:
        from tokenizers import Tokenizer
    except ImportError as error:
        raise missing_extra("tokenizers", "--tokenizer") from error
    return Tokenizer


def _build(tokenizer_json: str) -> Any:
    tokenizer = _tokenizer_class().from_str(tokenizer_json)
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0; transformers may hold users below it.
        tokenizer.truncation = tokenizer.padding = None
        return tokenizer.compile()
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
