"""Embed texts with sentence-transformers, and count how much of each the model reads."""

from collections.abc import Sequence
from importlib.util import find_spec
from itertools import pairwise
from typing import Any, NamedTuple

from gallery.messages.errors import GalleryError, missing_extra, one_line

_SPARE_PIECES = 16
"""Room for special tokens, and for a word that takes more pieces once a window has cut it."""


class Embedded(NamedTuple):
    vector: Any
    """Of length 1."""
    read: int
    """In characters."""


def require_embeddings() -> None:
    if not find_spec("sentence_transformers"):
        raise missing_extra("embeddings", "gallery dispersion")


class Embedder:
    def __init__(self, name: str) -> None:
        from sentence_transformers import SentenceTransformer
        from transformers.utils import logging

        logging.disable_progress_bar()
        try:
            self._model = SentenceTransformer(name)
        except Exception as error:  # The hub, the disk and each kind of model raise their own.
            raise GalleryError(
                f"The model '{one_line(name)}' cannot be loaded: {one_line(str(error), 200)}",
                "Give --model a sentence-transformers model: its name on Hugging Face or a folder.",
            ) from None
        if not getattr(self._model.tokenizer, "is_fast", False):
            cause = f"The tokenizer of '{one_line(name)}' cannot say how much text it reads."
            raise GalleryError(cause, "Choose another --model.")

    def openings(self, texts: Sequence[str]) -> list[Embedded]:
        """The model drops whatever lies beyond its limit."""
        limit = self._model.max_seq_length - self._model.tokenizer.num_special_tokens_to_add()
        embedded = []
        for text, vector in zip(texts, self._encode(texts), strict=True):
            starts = self._piece_starts(text)
            embedded.append(Embedded(vector, starts[limit] if len(starts) > limit else len(text)))
        return embedded

    def whole(self, text: str) -> Embedded:
        """The mean of the text's windows, each weighted by its length."""
        size = self._model.max_seq_length - _SPARE_PIECES
        cuts = [0, *self._piece_starts(text)[size::size], len(text)]
        windows = [text[start:end] for start, end in pairwise(cuts)]
        total = [len(window) for window in windows] @ self._encode(windows)
        return Embedded(total / (total @ total) ** 0.5, len(text))

    def _encode(self, texts: Sequence[str]) -> Any:
        texts = list(map(_valid, texts))
        found = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return found.astype("float64")

    def _piece_starts(self, text: str) -> list[int]:
        pieces = self._model.tokenizer(
            _valid(text), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        return [start for start, _ in pieces["offset_mapping"]]


def _valid(text: str) -> str:
    """A tokenizer refuses a lone surrogate."""
    return text.encode("utf-8", "replace").decode()
