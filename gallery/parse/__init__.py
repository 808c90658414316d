"""A completion becomes a Trace: reasoning, in turns or as a monologue, a response and an answer."""

import re
from dataclasses import replace
from itertools import accumulate

from gallery.model.samples import Block, Span
from gallery.parse.answer import Answer, after_block, find_answer, with_rivals, without_echo
from gallery.parse.run_on import find_run_on
from gallery.parse.sections import Layout, lay_out
from gallery.parse.stated import DIGIT
from gallery.parse.tools import ToolText, find_tools, without_results
from gallery.parse.trace import Trace
from gallery.parse.turns import (
    final_answer_start,
    find_turns,
    find_untagged_turns,
    has_tagged_turns,
    split_tagged_turns,
    split_turns,
)
from gallery.scan import Offsets, trim

__all__ = ["Trace", "parse"]

_FINAL_ANSWER = re.compile(r"final answer\W{0,2}:", re.I)
_IS_FINAL = re.compile(r"final answer|consensus|we (?:all )?agree", re.I)
_OPENS_WITH_NAME = re.compile(r"\W{0,3}[A-Z][a-z]+\W{0,2}:\W{0,3} [A-Z]")
_BOX_OPENER, _BOX_CLOSER = "<|begin_of_box|>", "<|end_of_box|>"


def parse(
    completion: str,
    *,
    reasoning: str | None = None,
    problem: str | None = None,
    cut_off: bool = False,
) -> Trace:
    """Split a trace. Never raises, and loses no text.

    `reasoning` is reasoning that came in a field of its own. Names in `problem` are not taken
    for speakers. `cut_off` says that the finish reason or the token count shows truncation.
    """
    text = (reasoning or "") + completion
    start, tools = len(reasoning or ""), find_tools(text)
    layout = lay_out(text, start, cut_off=cut_off)
    own = whole = _read(text, layout, problem, cut_off)
    if tools:
        text = without_results(text, tools)
        layout = lay_out(text, start, cut_off=cut_off)
        own = _read(text, layout, problem, cut_off)

    def read_to(end: int) -> Trace:
        # A limit that ends the text after this place has not cut the answer.
        return _read(
            text[:end], lay_out(text[:end], min(start, end), cut_off=False), problem, False
        )

    apart = [span for kind, span in layout.sections if kind in ("think", "debate")]
    found = find_run_on(own, apart, problem or "", read_to)
    run_on = found.start if found and found.is_sure else None
    if run_on is not None:
        own = read_to(run_on)
    elif found and own.found_answer and own.found_answer.span.start > found.start:
        own = replace(own, found_answer=own.found_answer._replace(doubted=True))
    if own is whole:
        return whole
    own = replace(own, found_answer=_around_tools(own, tools))
    return replace(
        whole, found_answer=own.found_answer, tools=tuple(tools), run_on=run_on, reread=own
    )


def _around_tools(own: Trace, tools: list[ToolText]) -> Answer | None:
    """A value inside a call is no answer, and a result reached after a later tool is a rival."""
    answer = own.found_answer
    later = [tool for tool in tools if answer and tool.span.end > answer.span.start]
    if answer is None or not later:
        return answer
    if later[0].span.start < answer.span.end and not answer.declared:
        return None
    closing = find_answer(own.text[later[-1].span.end :])
    return answer.against(closing.text) if closing else answer


def _read(text: str, layout: Layout, problem: str | None, cut_off: bool) -> Trace:
    truncated = cut_off or layout.unfinished
    blocks = _blocks(text, layout, problem or "")
    is_untagged = len(layout.sections) == 1 and layout.sections[0].kind == "plain"
    if is_untagged and not truncated:
        blocks = _with_response(blocks)

    tagged = _tagged_spans(layout)
    searched = _between_box_tokens(text, blocks) if tagged is None else tagged
    answer = _answer(text, blocks, searched, problem, truncated)
    if answer and layout.answer_block:
        start = next((block.body.start for block in blocks if block.part == "response"), 0)
        answer = after_block(text, with_rivals(text, answer, start), layout.answer_block.end)
    elif answer and is_untagged:
        answer = _among_voices(text, answer, blocks, problem or "")
    return Trace(
        text=text,
        blocks=tuple(blocks),
        markup=tuple(sorted(layout.markup)),
        found_answer=answer,
        truncated=truncated,
        well_formed=layout.has_whole_debate and bool(tagged) if layout.has_panel_tags else None,
        answer_block=layout.answer_block,
    )


def _among_voices(text: str, answer: Answer, blocks: list[Block], problem: str) -> Answer:
    """No speaker overrules another. A final answer settles all but another final answer."""
    if len(blocks) == 1 and _OPENS_WITH_NAME.match(text):
        # Bare names are too weak a sign to show as turns, but their claims still count.
        blocks = split_turns(text, blocks[0].body, find_turns(text, blocks[0].body, problem), [])
    last_turns = {block.speaker: block.body for block in blocks if block.speaker}
    if not last_turns:
        return answer
    if _IS_FINAL.search(text, blocks[-1].body.start) or not blocks[-1].speaker:
        final = _FINAL_ANSWER.search(text, 0, answer.span.start)
        return with_rivals(text, answer, final.start()) if final else answer
    claims = (find_answer(text[slice(*turn)]) for turn in last_turns.values())
    return answer.against(*(claim.text for claim in claims if claim and _is_claim(claim)))


def _is_claim(answer: Answer) -> bool:
    """Without a figure, a short turn such as "Agreed." is no answer."""
    return answer.declared or bool(DIGIT.search(answer.text))


def _blocks(text: str, layout: Layout, problem: str) -> list[Block]:
    blocks: list[Block] = []
    for kind, span in layout.sections:
        if kind == "debate":
            blocks += split_turns(text, span, find_turns(text, span, problem), layout.markup)
        elif kind == "think":
            blocks += _reasoning(text, span, problem, layout.markup)
        elif kind == "plain" and not blocks:
            blocks += _untagged(text, span, problem, layout.markup)
        else:
            blocks.append(Block("response", span))
    return blocks


def _reasoning(text: str, span: Span, problem: str, markup: list[Span]) -> list[Block]:
    if has_tagged_turns(text, span):
        return split_tagged_turns(text, span, problem, markup)
    return split_turns(text, span, find_untagged_turns(text, span, problem), markup)


def _untagged(text: str, span: Span, problem: str, markup: list[Span]) -> list[Block]:
    if has_tagged_turns(text, span):
        return split_tagged_turns(text, span, problem, markup)
    turns = find_untagged_turns(text, span, problem)
    if not turns:
        return [Block("response", span)]
    answer = final_answer_start(text, turns[-1], span.end)
    blocks = split_turns(text, Span(span.start, answer), turns, markup)
    if answer < span.end:
        blocks.append(Block("response", trim(text, answer, span.end)))
    return blocks


def _with_response(blocks: list[Block]) -> list[Block]:
    """A finished debate with no tags and no final-answer line answers in its last turn."""
    if not blocks or blocks[-1].part == "response":
        return blocks
    last = max((at for at, block in enumerate(blocks) if block.speaker or block.caption), default=0)
    return blocks[:last] + [block._replace(part="response") for block in blocks[last:]]


def _tagged_spans(layout: Layout) -> list[Span] | None:
    """The inside of the answer block, without any special tokens."""
    if layout.answer_block is None:
        return None
    end = layout.answer_block.end
    return [span for kind, span in layout.sections if kind == "answer" and span.end <= end]


def _between_box_tokens(text: str, blocks: list[Block]) -> list[Span] | None:
    """GLM models mark their answer with a pair of special tokens."""
    for block in reversed(blocks):
        start, end = block.body
        if block.part == "response" and text.endswith(_BOX_OPENER, 0, start):
            return [block.body] if text.startswith(_BOX_CLOSER, end) else None
    return None


def _answer(
    text: str, blocks: list[Block], tagged: list[Span] | None, problem: str | None, cut_off: bool
) -> Answer | None:
    """The answer block is searched if there is one, and otherwise the response."""
    response = [block.body for block in blocks if block.part == "response"]
    spans, gap = (response, "\n\n") if tagged is None else (tagged, " ")
    joined = gap.join([text[start:end] for start, end in spans])
    searched = without_echo(joined, problem) if tagged is None else joined
    answer = find_answer(searched, tagged=tagged is not None, cut_off=cut_off)
    if answer is None:
        return None
    if len(spans) == 1:
        return answer.moved(spans[0].end - len(searched))
    lengths = (end - start + len(gap) for start, end in spans[:-1])
    starts = accumulate(lengths, initial=len(searched) - len(joined))
    offsets = Offsets(list(starts), [span.start for span in spans])
    return answer._replace(span=Span(*offsets.to_source(answer.span)))
