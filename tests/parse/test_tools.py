"""Tool calls and results that are written inside one completion."""

import pytest
from parse.test_lossless import assert_lossless

from gallery.assess.landmarks import find_landmarks
from gallery.model.samples import Sample
from gallery.parse import parse

CALL = "<tool_call>ask</tool_call>"
SAID = "Let me verify. The answer is \\boxed{410}."
EXCHANGES = [
    f"{CALL}\nuser\n<tool_response>\n{SAID}\n</tool_response>\nassistant\n",
    f"{CALL}<|im_end|>\n<|im_start|>user\n<tool_response>{SAID}</tool_response><|im_end|>\n"
    "<|im_start|>assistant\n",
    f"{CALL}<|im_end|>\n<|im_start|>tool\n{SAID}<|im_end|>\n<|im_start|>assistant\n",
    f"{CALL}\nuser\n{SAID}\nassistant\n",
    f"{CALL}<|eom_id|><|start_header_id|>ipython<|end_header_id|>{SAID}<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>",
    f"<search>ask</search>\n<information>{SAID}</information>\n",
    f"<search>ask</search> <result>{SAID}</result>",
    f'<function_calls>ask</function_calls><function_results id="1">{SAID}</function_results>',
    f"<｜tool▁call▁begin｜>ask<｜tool▁call▁end｜><｜tool▁output▁begin｜>{SAID}<｜tool▁output▁end｜>",
    f"<code>ask</code>\n<output>{SAID}</output>",
    f"{CALL}\n<calculator>{SAID}</calculator>",
    f"{CALL}\nResult: {SAID}\n\n",
    f"<|begin_of_documents|>{SAID}<|end_of_documents|>",
    f"[TOOL_RESULTS]{SAID}[/TOOL_RESULTS]",
    f"```python\nask\n```\n```output\n{SAID}\n```\n",
    f"Action: ask\nObservation: {SAID}\nThought: that is another bridge.\n",
]


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_a_result_is_shown_but_is_not_the_models(exchange):
    text = f"{exchange}Ours is 385 metres long."
    trace = parse(text)
    assert_lossless(trace)
    bodies = [(tool.kind, text[slice(*tool.body)]) for tool in trace.tools]
    assert bodies in ([("call", "ask"), ("result", SAID)], [("result", SAID)])
    assert SAID in trace.response
    assert (trace.answer, trace.run_on) == ("Ours is 385 metres long.", None)
    found = find_landmarks(Sample("a", 0, text), trace, "ungraded")
    assert (len(found.stated), found.checks) == (1, [])


def test_a_tools_answer_block_is_not_the_answer():
    text = "<information><answer>9</answer></information><answer>4</answer>"
    assert parse(text).answer == parse(f"{CALL}\n<answer>4</answer>").answer == "4"


def test_a_result_that_was_cut_off():
    assert parse(f"{CALL}\n<tool_response>\nAnswer: 9\nand", cut_off=True).answer is None


@pytest.mark.parametrize(
    "text",
    [
        "Results come between <information> and </information>.",
        "Use `<tool_call>x</tool_call>` for that.",
        "```xml\n<tool_response>5</tool_response>\n```",
        "<result>5</result>",
        "Observation: the sum is even.",
        "```output\n5\n```",
        "It lacks an <information> element here.",
    ],
)
def test_what_only_looks_like_a_tool(text):
    assert parse(text).tools == ()


@pytest.mark.parametrize(
    "fragment", ["<tool_call>", "a <information>", CALL, "\ntool\nassistant", "\nObservation:"]
)
def test_a_loop_of_tags_ends(fragment):
    assert_lossless(parse(fragment * (100_000 // len(fragment))))


@pytest.mark.parametrize("fence", ["output", "tool_output", "tool_outputs"])
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_fenced_result_is_found_in_a_text_without_any_tag(fence, gap):
    text = f"Run it.\n```python\nprint(5)\n```\n{gap}```{fence}\n5\n```\nSo it is five."
    assert [tool.kind for tool in parse(text).tools] == ["result"]
