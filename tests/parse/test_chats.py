"""Chats among agents: recorded messages, and the labels that frameworks print."""

import pytest
from parse.test_lossless import assert_lossless

from gallery.model.samples import Content, Message, Sample
from gallery.parse import parse
from gallery.parse.episode import parse_sample


def chat(*said):
    messages = tuple(
        Message("assistant", (Content("text", text),), name, turn)
        for turn, (name, text) in enumerate(said, 1)
    )
    return parse_sample(Sample("", 0, "", messages=messages, expected="36"), cut_off=False)


def test_each_recorded_message_is_one_turn_whatever_it_holds():
    said = [
        ("step 1", "```\nunclosed"),
        ("a: b", "Expert 1: Yes.\nExpert 2: No.</think><answer>3</answer>"),
        ("quiet", ""),
        ("评审", "<think>\\boxed{30}</think>The answer is 36."),
        ("user_proxy", "TERMINATE"),
    ]
    trace = chat(*said)
    assert trace.speakers == [name for name, _ in said]
    assert [block.part for block in trace.blocks] == ["reasoning"] * 3 + ["response"] * 2
    assert trace.answer == trace.text[slice(*trace.answer_span)] == "36"


def test_an_earlier_message_is_a_draft():
    assert chat(("a", "\\boxed{5}"), ("b", "I doubt it.\nWe should look again.")).answer is None


@pytest.mark.parametrize(
    ("text", "speakers"),
    [
        (
            "Expert A - Try six.\nExpert B - It fails.\nExpert A - Seven.",
            "Expert A,Expert B,Expert A",
        ),
        ("Expert 1 — Try six. Expert 2 — It fails.", "Expert 1,Expert 2"),
        ("**Solver** – Try six.\n\n**Critic** – It fails.", "Solver,Critic"),
        ("[Solver] Try six.\n[Critic] It fails.\n[Solver] Seven.", "Solver,Critic,Solver"),
        ("[Solver]\nTry six.\n\n[Critic]\nIt fails.", "Solver,Critic"),
        (
            "Expert 1: Take these.\nStudent A - Tall.\nStudent B - Short.\nExpert 2: Yes.",
            "Expert 1,Expert 2",
        ),
        ("Step 1 - Add them.\nStep 2 - Halve it.", ""),
        ("Revenue - Cost is the profit.\nPrice - Discount is what she pays.", ""),
        ("[1] See the table.\n[2] See the note.", ""),
        ("[Note] It is even.\n[Check] It halves.", ""),
        ("```\n[Solver] Started.\n[Checker] Done.\n```", ""),
        ("Left side: It is even.\nRight side: It is odd.", ""),
    ],
)
@pytest.mark.parametrize("frame", ["{}", "<mutipersonaDebate>{}</mutipersonaDebate>"])
def test_labels_without_a_colon(text, speakers, frame):
    trace = parse(frame.format(text))
    assert_lossless(trace)
    assert ",".join(trace.speakers) == speakers


@pytest.mark.parametrize(
    "text",
    ["Send <response>ok</response> back.", "Here is my thought process: two and two make 4."],
)
def test_markers_out_of_place_are_text(text):
    assert parse(text).response == text
