"""A parsed completion, and the numbering of its turns and paragraphs."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gallery.model.samples import Block, Part, Span, Turns
from gallery.parse.answer import Answer
from gallery.parse.tools import ToolText
from gallery.scan import Paragraphs

BOX_TOKEN = re.compile(r"<\|(?:begin|end)_of_box\|>")


class Unit(NamedTuple):
    """A turn, with its label, or a paragraph outside any turn. Number 7 is linked as `#arm-t7`."""

    number: int
    span: Span
    block: Block

    @property
    def part(self) -> Part:
        return self.block.part


class Passage(NamedTuple):
    """A block and its units. A long trace has thousands, so each is made only when asked for."""

    block: Block
    numbers: Sequence[int]
    edges: list[int]
    """Where the first unit starts and ends, then the second, and so on."""
    paragraphs: Paragraphs | None
    """Kept so that rendering need not find the formulas again. Only prose has them."""

    def unit(self, index: int) -> Unit:
        span = Span(self.edges[2 * index], self.edges[2 * index + 1])
        return Unit(self.numbers[index], span, self.block)


@dataclass(frozen=True)
class Trace:
    """Spans over the original text, in the order written.

    Each character of `text` is white space, or lies in one block's label or body, or lies in
    `markup`: structural tags, special tokens, and the colon, stars or hashes around a label.
    """

    text: str
    blocks: tuple[Block, ...]
    markup: tuple[Span, ...]
    found_answer: Answer | None
    truncated: bool
    well_formed: bool | None
    """None unless the trace has the panel's tags."""
    answer_block: Span | None = None
    """The inside of the first `<answer>` block of the response."""
    tools: tuple[ToolText, ...] = ()
    """Tagged calls and results, in order. They lie within the blocks, and move no paragraph."""
    run_on: int | None = None
    """Where the text goes on past its answer to this problem, as into an invented question."""
    reread: "Trace | None" = None

    @property
    def own(self) -> "Trace":
        """The trace without tools' results or what runs on. All else is at the same place."""
        return self.reread or self

    @property
    def answer(self) -> str | None:
        return self.found_answer.text if self.found_answer else None

    @property
    def answer_span(self) -> Span | None:
        return self.found_answer.span if self.found_answer else None

    @cached_property
    def passages(self) -> list[Passage]:
        """Turns take the first numbers, so that `t3` is the third turn even after a preamble."""
        turn, paragraph = 1, len(self.speakers) + 1
        passages = []
        for block, hidden in _joined_at_box_tokens(self.text, self.blocks):
            if block.speaker is None:
                paragraphs = Paragraphs(self.text[slice(*block.body)], hidden)
                numbers = range(paragraph, paragraph + len(paragraphs.prose))
                edges = paragraphs.edges(block.body.start)
                passages.append(Passage(block, numbers, edges, paragraphs))
                paragraph = numbers.stop
            else:
                edges = [(block.label or block.body).start, block.body.end]
                passages.append(Passage(block, range(turn, turn + 1), edges, None))
                turn += 1
        return passages

    @cached_property
    def units(self) -> list[Unit]:
        """Every turn and paragraph, in the order written."""
        return [one.unit(index) for one in self.passages for index in range(len(one.numbers))]

    def units_in(self, turns: Turns) -> list[Unit]:
        return [unit for unit in self.units if turns.first <= unit.number <= turns.last]

    def unit_at(self, offset: int) -> Unit | None:
        """The unit that holds this character of `text`. None if it lies between units."""
        at = bisect_right(self.passages, offset, key=lambda passage: passage.block.body.end)
        if at == len(self.passages):
            return None
        index, is_inside = divmod(bisect_right(self.passages[at].edges, offset), 2)
        return self.passages[at].unit(index) if is_inside else None

    @property
    def speakers(self) -> list[str]:
        """The speaker of each turn, in order."""
        return [block.speaker for block in self.blocks if block.speaker is not None]

    @property
    def reasoning(self) -> str:
        return self._text_of("reasoning")

    @property
    def response(self) -> str:
        return self._text_of("response")

    def _text_of(self, part: Part) -> str:
        pieces = []
        for block in self.blocks:
            if block.part == part and block.role == "assistant":
                label = f"{self.text[slice(*block.label)]}: " if block.label else ""
                pieces.append(label + self.text[slice(*block.body)])
        return "\n\n".join(pieces)


def _joined_at_box_tokens(text: str, blocks: Sequence[Block]) -> list[tuple[Block, list[Span]]]:
    """GLM's box tokens part blocks in mid-sentence. Each block comes with those now inside it."""
    joined: list[tuple[Block, list[Span]]] = []
    for block in blocks:
        if joined and joined[-1][0].speaker is None:
            last, hidden = joined[-1]
            start, gap = last.body.start, text[last.body.end : block.body.start]
            is_plain = block == Block(last.part, block.body)
            if is_plain and gap.strip() and not BOX_TOKEN.sub("", gap).strip():
                tokens = BOX_TOKEN.finditer(text, last.body.end, block.body.start)
                hidden += [Span(token.start() - start, token.end() - start) for token in tokens]
                joined[-1] = last._replace(body=Span(start, block.body.end)), hidden
                continue
        joined.append((block, []))
    return joined
