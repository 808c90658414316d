"""`gallery dispersion`: how far apart an arm's samples of one problem lie, once embedded."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from gallery.assess.assessor import Assessed
from gallery.client.batch import open_journal, progress
from gallery.curation.sidecars import home_of, in_force
from gallery.messages import GalleryError, count, missing_extra, one_line
from gallery.model.samples import Problem, Sample, first_draws
from gallery.model.sidecars import DISPERSION, Dispersed, Method, Sidecars, traces_digest
from gallery.parse import Trace
from gallery.parse.sections import Section, lay_out
from gallery.pipeline.build import open_results
from gallery.pipeline.plan import Invocation

# Embed texts with sentence-transformers, and count how much of each the model reads.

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


_OPENING_CHARACTERS = 2000


class Measured(NamedTuple):
    path: Path
    new: int
    kept: int


class Excerpt(NamedTuple):
    text: str
    out_of: int
    """The characters of the whole trace."""


def measure(run: Invocation, method: Method) -> Measured:
    require_embeddings()
    path, reporter = home_of(run.inputs) / DISPERSION, run.reporter
    with open_journal(path, reporter) as journal:
        entries = journal.entries()
        done = in_force([*entries, method])
        with open_results(run) as results:
            states = {problem.id: _arms(problem, done) for problem in results.problems()}
            flags = [is_done for arms in states.values() for is_done in arms.values()]
            if not flags:
                cause = "No arm has two samples of one problem, so there is nothing to compare."
                raise GalleryError(cause, "Draw more with gallery sample --samples N.")
            new, embedder = flags.count(False), None
            if new:
                reporter.say(
                    f"Embedding {count(new, 'set')} of samples with {one_line(method.model)}."
                )
                embedder = Embedder(method.model)
            # This follows the loading, so that a mistyped name does not displace good figures.
            if in_force(entries).method != method:
                journal.append_entry(method)
            with progress(reporter, "Sets", new) as advance:
                for problem in results.problems():
                    arms = [arm for arm, is_done in states[problem.id].items() if not is_done]
                    if embedder and arms:
                        assessed = results.assess(problem)
                        for arm in arms:
                            counted = _counted(problem, arm)
                            own = [item for item in assessed if item.sample in counted]
                            journal.append_entry(_spread(problem.id, own, method, embedder))
                            advance()
    return Measured(path, new, len(flags) - new)


def _counted(problem: Problem, arm: str) -> list[Sample]:
    return first_draws([sample for sample in problem.samples if sample.arm == arm])


def _arms(problem: Problem, done: Sidecars) -> dict[str, bool]:
    """For each arm with several samples, whether they have been measured."""
    arms = dict.fromkeys(sample.arm for sample in problem.samples)
    hashes = {arm: [sample.hash for sample in _counted(problem, arm)] for arm in arms}
    return {
        arm: done.spread_of(problem.id, own) is not None
        for arm, own in hashes.items()
        if len(own) > 1
    }


def _spread(problem: str, own: Sequence[Assessed], method: Method, embedder: Embedder) -> Dispersed:
    excerpts = [whole_text(item.trace) if method.whole else opening(item) for item in own]
    # An empty sample would lie far from all others, and say nothing of their variety.
    texts = [excerpt.text for excerpt in excerpts if excerpt.text]
    embedded: list[Embedded] = []
    if len(texts) > 1:
        embedded = list(map(embedder.whole, texts)) if method.whole else embedder.openings(texts)
    return Dispersed(
        problem,
        own[0].sample.arm,
        traces_digest(item.sample.hash for item in own),
        *method,
        dispersion=_mean_distance(embedded) if embedded else None,
        read=sum(each.read for each in embedded),
        characters=sum(excerpt.out_of for excerpt in excerpts),
    )


def _mean_distance(embedded: Sequence[Embedded]) -> float:
    """The square of the vectors' sum holds every pair's cosine twice, and 1 for each vector."""
    total, number = sum(each.vector for each in embedded[1:]) + embedded[0].vector, len(embedded)
    cosine = (float(total @ total) - number) / (number * (number - 1))
    return min(2.0, max(0.0, 1 - cosine))


def opening(item: Assessed) -> Excerpt:
    """The start of the tagged reasoning, or else of the completion before its first box."""
    text = item.trace.text
    if item.sample.is_episode:
        own = (block for block in item.trace.blocks if block.role == "assistant")
        sections = [Section("think" if b.part == "reasoning" else "plain", b.body) for b in own]
    else:
        start = len(item.sample.reasoning or "")
        sections = lay_out(text, start, cut_off=item.trace.truncated).sections
    parts = [(kind, text[slice(*span)]) for kind, span in sections]
    everything = "\n\n".join(part for _, part in parts)
    reasoning = "\n\n".join(part for kind, part in parts if kind in ("think", "debate"))
    chosen = reasoning or everything.partition("\\boxed")[0].strip() or everything
    return Excerpt(chosen[:_OPENING_CHARACTERS], len(everything))


def whole_text(trace: Trace) -> Excerpt:
    """Names go from the labels, and from where one speaker mentions another."""
    own = (block.body for block in trace.blocks if block.role == "assistant")
    text = "\n\n".join(trace.text[slice(*span)] for span in own)
    # A name of one letter, such as A, is as likely to be a word or a variable.
    names = sorted({name for name in trace.speakers if len(name) > 1}, key=len, reverse=True)
    if names:
        text = re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", "", text)
    return Excerpt(text.strip(), len(text.strip()))
