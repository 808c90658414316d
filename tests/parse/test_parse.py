"""Reasoning, response and answer block: which tags are structural, and what they mean."""

import pytest
from support import CASES, read_jsonl

from gallery.parse import parse

OPEN, CLOSE = "<mutipersonaDebate>", "</mutipersonaDebate>"


def shown(trace, part):
    return [trace.text[slice(*block.body)] for block in trace.blocks if block.part == part]


def answer_block(trace):
    return trace.answer_block and trace.text[slice(*trace.answer_block)]


@pytest.mark.parametrize("case", read_jsonl(CASES / "parse.jsonl"), ids=lambda case: case["name"])
def test_shared_cases(case):
    trace = parse(case["text"])
    assert trace.speakers == case["speakers"]
    for part in ("reasoning", "response"):
        without_markdown = getattr(trace, part).replace("`", "").replace("**", "")
        assert all(text in without_markdown for text in case[part])
    for key in case.keys() & {"answer", "truncated", "well_formed"}:
        assert getattr(trace, key) == case[key]


@pytest.mark.parametrize(
    "text",
    [
        "<think>\nSum it.\n</think>\n\nFour.<|im_end|>\n<|endoftext|>",
        "<think><think>Sum it.</think>\n</think>Four.",
        "Sum it.</think>Four.<｜end▁of▁sentence｜>",
        "<|im_start|>assistant\n<THINK>Sum it.</THINK>Four.",
        "[THINK]Sum it.[/THINK]Four.</s>",
        "◁think▷Sum it.◁/think▷Four.",
        "<seed:think>Sum it.</seed:think>Four.<seed:eos>",
        "<thinking>Sum it.</thinking>Four.<|eot_id|>",
        "<reasoning>Sum it.</reasoning><answer>Four.</answer><end_of_turn>",
        "<|begin_of_thought|>Sum it.<|end_of_thought|><|begin_of_solution|>Four.",
        "<|channel>thought\nSum it.<channel|>Four.<turn|>",
        "think\nSum it.\nanswer\nFour.",
        "think\r\nSum it.\r\nanswer\r\nFour.",
        "<|im_start|>think\nSum it.\n<|im_start|>answer\nFour.",
        "analysisSum it.assistantfinalFour.",
        "assistantanalysisSum it.assistantfinalFour.",
        "Sum it.assistantfinalFour.",
        "Sum it.<|end|><|start|>assistant<|channel|>final<|message|>Four.<|return|>",
        "<multi_persona_debate>Sum it.</mutipersonaDebate>Four.",
    ],
)
def test_each_family_of_tags(text):
    trace = parse(text)
    assert (shown(trace, "reasoning"), shown(trace, "response")) == (["Sum it."], ["Four."])
    assert not trace.truncated


@pytest.mark.parametrize(
    "text",
    [
        "Cut at `</think>` and keep the tail.",
        'Cut at "</think>" and keep the tail.',
        "Call `text.split('x</think>')` on it.",
        "Wrap it in <think> and </think> tags.",
        "Put it in <answer></answer> tags.",
        "Like so:\n```xml\n<think>\na\n</think>\n<answer>b</answer>\n```\nDone.",
        "A <think> inside a sentence opens nothing.",
        "The tag <think1> is not in use.",
        "Since -1<|x|>0 makes no sense, <s>strike</s> it.",
        "analysis of the data shows a rise.",
        "Let me\nthink\nand then\nanswer\nit.",
    ],
)
def test_what_only_looks_like_a_tag_is_response_text(text):
    trace = parse(text)
    assert (shown(trace, "response"), trace.markup, trace.truncated) == ([text], (), False)


@pytest.mark.parametrize(
    "monologue",
    [
        "They end with `</think>`, so I split there.",
        "I could write <answer>3</answer> but no.",
        "A stray <think> in the middle.",
        "The format is <reasoning>a</reasoning>, I see.",
        f"The format is {OPEN}talk{CLOSE} here.",
        "Try:\n```\nprint('a </think> b')\n```\nGood.",
        "Try:\n```\nprint(4)",
    ],
)
def test_a_monologue_is_one_block_whatever_it_quotes(monologue):
    trace = parse(f"<think>{monologue}</think>\n```\n4\n```")
    assert shown(trace, "reasoning") == [monologue]
    assert shown(trace, "response") == ["```\n4\n```"]
    assert (trace.answer_block, trace.well_formed) == (None, None)


def test_tags_after_the_answer_stay_visible():
    run_on = f"User: again {OPEN}Expert 1: Four.{CLOSE}<answer>4</answer><support>E2</support>"
    trace = parse(f"{OPEN}Expert 1: Three.{CLOSE}<answer> 3 </answer>{run_on}<|im_end|>")
    assert shown(trace, "response") == ["3", run_on]
    assert (trace.speakers, answer_block(trace)) == (["Expert 1"], "3")


def test_special_tokens_are_no_part_of_the_answer():
    assert parse("<answer>7<|im_end|>Human: thanks").answer == "7"
    assert parse("<answer>The answer is <|begin_of_box|>7<|end_of_box|></answer>").answer == "7"


def test_text_before_a_debate_is_nobodys_turn():
    trace = parse(f"Let us convene. {OPEN}Expert 1: Three.{CLOSE}<answer>3")
    assert shown(trace, "reasoning") == ["Let us convene.", "Three."]
    assert [block.speaker for block in trace.blocks] == [None, "Expert 1", None]


@pytest.mark.parametrize(
    ("text", "block", "well_formed", "truncated"),
    [
        (f"{OPEN}Talk.{CLOSE}<answer>3</answer>", "3", True, False),
        (f"<think>{OPEN}Talk.{CLOSE}</think><answer>3", "3", True, False),
        (f"{OPEN}Talk.{CLOSE}<answer> </answer>", "", False, False),
        (f"{OPEN}Talk.{CLOSE}<answer>", "", False, False),
        (f"{OPEN} {CLOSE}<answer>3</answer>", "3", False, False),
        (f"{OPEN}Talk.{CLOSE} It is 3.", None, False, False),
        (f"Talk.{CLOSE}<answer>3</answer>", "3", False, False),
        (f"{OPEN}Talk. <answer>3", "3", False, False),
        (f"{OPEN}Talk.\n<answer>3</answer> User: next", "3", False, False),
        (f"{OPEN}Talk. <answer>3</answer>{CLOSE}", "3", False, False),
        (f"{OPEN}Say <answer>2</answer>? No.{CLOSE}<answer>3", "3", True, False),
        (f"{OPEN}Say <answer>2</answer>? No, bec", None, False, True),
        (f"{OPEN}Talk. ```\ncode{CLOSE}<answer>```\n3\n```", "```\n3\n```", True, False),
        ("<answer>3</answer>", "3", None, False),
        ("<think>Maybe \\boxed{3}, but", None, None, True),
        ("think\nMaybe 3, but", None, None, True),
        ("analysisMaybe 3, but", None, None, True),
        ("<think>Done.</think>", None, None, False),
        ("", None, None, False),
    ],
)
def test_answer_block_form_and_truncation(text, block, well_formed, truncated):
    trace = parse(text)
    assert answer_block(trace) == block
    assert (trace.well_formed, trace.truncated) == (well_formed, truncated)
    assert not (truncated and trace.answer)


def test_nothing_in_reasoning_that_was_cut_off_is_an_answer():
    trace = parse("<think>Perhaps <answer>3</answer>", cut_off=True)
    assert (trace.answer, trace.truncated, trace.response) == (None, True, "")


@pytest.mark.parametrize(
    ("reasoning", "completion", "thoughts", "response", "truncated"),
    [
        ("Sum it.", "Four.", ["Sum it."], ["Four."], False),
        ("<think>Sum it.</think>", "Four.", ["Sum it."], ["Four."], False),
        ("<think>Sum it.", "Four.", ["Sum it."], ["Four."], False),
        ("Sum it.", "</think>Four.", ["Sum it."], ["Four."], False),
        ("Sum it.", "Four.</think>", ["Sum it."], ["Four.</think>"], False),
        ("Sum it.", "<think>Again.</think>Four.", ["Sum it.", "Again."], ["Four."], False),
        ("Say <answer>3</answer>", "Four.", ["Say <answer>3</answer>"], ["Four."], False),
        ("a <thi", "nk> b", ["a <thi"], ["nk> b"], False),
        ("Sum it, and", "", ["Sum it, and"], [], True),
        ("Sum it.</think>", "", ["Sum it."], [], False),
        (" ", "", [], [], False),
    ],
)
def test_reasoning_in_a_field_of_its_own(reasoning, completion, thoughts, response, truncated):
    trace = parse(completion, reasoning=reasoning)
    assert trace.text == reasoning + completion
    assert (shown(trace, "reasoning"), shown(trace, "response")) == (thoughts, response)
    assert trace.truncated == truncated
