"""Whatever the text, parsing ends and accounts for every character."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gallery.parse import parse

MARKUP = re.compile(
    r"[\s*_#:：\[\]–—-]+|</?[\w: -]+>(model|user)?|<[|｜]?[\w▁]+[|｜]?>[a-z]*|\[/?THINK\]|◁/?think▷"
    r"|think|answer|(assistant)?(analysis|commentary|final)|<\|start_header_id\|>\w+<\|\w+\|>"
    r"|Here is my [a-z ]+:|\[\|\w+\|\]|<\|\w+\|>\w+<\|sep\|>"
)
FRAGMENTS = [
    *("<think>", "</think>", "<mutipersonaDebate>", "</mutipersonaDebate>", "<answer>"),
    *("</answer>", "[THINK]", "[/THINK]", "<reasoning>", "</reasoning>", "<|im_end|>", "</s>"),
    *("<|channel|>", "analysis", "final", "assistant", "<|start|>", "think\n", "\nanswer\n"),
    *("<cast_of_characters>", "<persona1>", "<conversation>", "</conversation>", "<think1>"),
    *("</think1>", "<group_solution>", "Role: critic", "<critic>", "Participants: Ada; Ben\n"),
    *("Expert 1:", "Expert 2: ", "\n**Skeptic:** ", "\n### Ada\n", "Ben", "Dr. ", "专家1：", "A: "),
    *("\nStart collaboration!", "\nFinish collaboration!", "\nFinal answer: ", " (role)", " tags"),
    *("**", "*", "_", "#", "[", "]", "(", ")", ":", "<", "`", "```", '"', "- ", ". ", "Yes", "7"),
    *("\nExpert A - ", "\n[Solver] ", "[Round 1 — Critic]\n", "<response>", "</response>"),
    *("<verdict>", "</verdict>", "<|begin_of_box|>", "<|end_of_box|>", "<mm:think>"),
    *(" ", "  ", "\n", "\r\n", "\u2028", "\x1c", "\ud800"),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=2), max_size=30).map("".join)
OPENINGS = ["", "<think>", "<mutipersonaDebate>", "<mutipersonaDebate>Expert 1: ", "<think1>"]


def assert_lossless(trace):
    text = trace.text
    shown = [span for block in trace.blocks for span in (block.label, block.body) if span]
    assert shown == sorted(shown)
    position = 0
    for start, end in sorted([*shown, *trace.markup]):
        assert position <= start <= end
        assert not text[position:start].strip()
        position = end
    assert position <= len(text) and not text[position:].strip()
    for start, end in trace.markup:
        assert MARKUP.fullmatch(text[start:end])
    for block in trace.blocks:
        body = text[slice(*block.body)]
        assert body == body.strip() and (body or block.speaker)


@settings(max_examples=400)
@given(st.sampled_from(OPENINGS), TEXTS, st.none() | TEXTS, st.booleans())
def test_no_text_is_lost(opening, text, reasoning, cut_off):
    trace = parse(opening + text, reasoning=reasoning, cut_off=cut_off)
    assert trace.text == (reasoning or "") + opening + text
    assert_lossless(trace)


@pytest.mark.parametrize(
    ("opening", "fragment", "turns"),
    [
        ("", "<think>", 0),
        ("", "<", 0),
        ("<think>", " ", 0),
        ("<think>", "<answer>", 0),
        ("<think>", "`", 0),
        ("<think>", "<think1>Yes.<think2>No.\n", 2),
        ("<mutipersonaDebate>", "Expert 1: ", 1),
        ("<mutipersonaDebate>", "**", 0),
        ("<mutipersonaDebate>", "Word ", 0),
        ("<mutipersonaDebate>", "7", 0),
        ("<mutipersonaDebate>", "a:", 0),
        ("<mutipersonaDebate>", "\n#", 0),
        ("Participants: ", "(", 0),
    ],
)
def test_a_model_stuck_in_a_loop(opening, fragment, turns):
    """A parser that is quadratic in any of these would not finish."""
    repeats = 200_000 // len(fragment)
    trace = parse(opening + fragment * repeats)
    assert len(trace.speakers) == turns * repeats
    assert_lossless(trace)
