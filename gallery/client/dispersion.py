"""`gallery dispersion`: how far apart an arm's samples of one problem lie, once embedded."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gallery.assess.assessor import Assessed
from gallery.client.embedding import Embedded, Embedder, require_embeddings
from gallery.client.journal import open_journal
from gallery.client.progress import progress
from gallery.messages.errors import GalleryError, one_line
from gallery.messages.wording import count
from gallery.model import Problem
from gallery.model.side_files import DISPERSION, Method, SideFiles, Spread, traces_digest
from gallery.parse import Trace
from gallery.parse.sections import lay_out
from gallery.pipeline.results import open_results
from gallery.pipeline.side_files import home_of, in_force
from gallery.pipeline.start import Invocation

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
                            own = [item for item in assessed if item.sample.arm == arm]
                            journal.append_entry(_spread(problem.id, own, method, embedder))
                            advance()
    return Measured(path, new, len(flags) - new)


def _arms(problem: Problem, done: SideFiles) -> dict[str, bool]:
    """For each arm with several samples, whether they have been measured."""
    hashes = defaultdict(list)
    for sample in problem.samples:
        hashes[sample.arm].append(sample.hash)
    return {
        arm: done.spread_of(problem.id, own) is not None
        for arm, own in hashes.items()
        if len(own) > 1
    }


def _spread(problem: str, own: Sequence[Assessed], method: Method, embedder: Embedder) -> Spread:
    excerpts = [whole_text(item.trace) if method.whole else opening(item) for item in own]
    # An empty sample would lie far from all others, and say nothing of their variety.
    texts = [excerpt.text for excerpt in excerpts if excerpt.text]
    embedded: list[Embedded] = []
    if len(texts) > 1:
        embedded = list(map(embedder.whole, texts)) if method.whole else embedder.openings(texts)
    return Spread(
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
    layout = lay_out(text, len(item.sample.reasoning or ""), cut_off=item.trace.truncated)
    parts = [(kind, text[slice(*span)]) for kind, span in layout.sections]
    everything = "\n\n".join(part for _, part in parts)
    reasoning = "\n\n".join(part for kind, part in parts if kind in ("think", "debate"))
    chosen = reasoning or everything.partition("\\boxed")[0].strip() or everything
    return Excerpt(chosen[:_OPENING_CHARACTERS], len(everything))


def whole_text(trace: Trace) -> Excerpt:
    """Names go from the labels, and from where one speaker mentions another."""
    text = "\n\n".join(trace.text[slice(*block.body)] for block in trace.blocks)
    # A name of one letter, such as A, is as likely to be a word or a variable.
    names = sorted({name for name in trace.speakers if len(name) > 1}, key=len, reverse=True)
    if names:
        text = re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", "", text)
    return Excerpt(text.strip(), len(text.strip()))
