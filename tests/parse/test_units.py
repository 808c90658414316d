"""Turns, paragraphs and the answer as spans over the text as it was given."""

import pytest

from gallery.parse import parse

DEBATE = (
    "Hello.\n\nAgain.<mutipersonaDebate>Expert 1: Try 6.\n\nOr 7.\nExpert 2: Six."
    "</mutipersonaDebate>Done.<answer>6</answer>"
)


def written(trace):
    return [trace.text[slice(*unit.span)] for unit in trace.units]


def test_turns_take_the_first_numbers():
    trace = parse(DEBATE)
    assert [unit.number for unit in trace.units] == [3, 4, 1, 2, 5, 6]
    assert [unit.part for unit in trace.units] == ["reasoning"] * 4 + ["response"] * 2
    assert written(trace)[1:4] == ["Again.", "Expert 1: Try 6.\n\nOr 7.", "Expert 2: Six."]


def test_an_offset_leads_to_its_unit_and_a_gap_to_none():
    trace = parse(DEBATE)
    numbers = {"Hello": 3, ".\n\nAgain": 3, "Expert 1": 1, "Or 7": 1, "Six": 2, "Done": 5}
    assert {word: trace.unit_at(DEBATE.index(word)).number for word in numbers} == numbers
    for offset in (-1, DEBATE.index("\n"), DEBATE.index("<muti"), len(DEBATE)):
        assert trace.unit_at(offset) is None
    assert parse("").unit_at(0) is None


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_spans_survive_formulas_code_and_characters_that_change_length(newline):
    paragraphs = [
        "A lone \ud83d and $x^2$, \\$5",
        "\\[ a = 1\n\nb = 2 \\]",
        "```python\nx = 1\n\ny = 2\n```",
        "1. An item\n\n   and its rest",
        "$y$ ends \x00 it `here`",
    ]
    paragraphs = [paragraph.replace("\n", newline) for paragraph in paragraphs]
    trace = parse("<think>" + f"{newline} {newline}".join(paragraphs))
    assert written(trace) == paragraphs


@pytest.mark.parametrize(
    "marked",
    [
        r"<think>\boxed{5}</think>Not 55. So \boxed{ «5» }, as 5 is prime.",
        r"So \boxed{«d»}",
        r"«$\boxed{1}$ and $\boxed{2}$»",
        "5 apples.<|pad|>The answer is **«5»**. I like 5.",
        r"\boxed{4} is off. Final answer: «5»",
        "<think>5</think>5<answer> «5» </answer> 5",
        "So x = 5.\n\n«So x = 5».",
        "  Answer: «5»\n\nExplanation: " + "It is as it is. " * 120,
        "Filler comes first. " * 120 + "\nAnswer: «5»",
        "What is the sum of 2 and 3? Answer: 5 is an example.\nAnswer: «5»",
    ],
    ids=lambda marked: marked[-30:],
)
def test_the_answer_span_is_where_the_answer_was_given(marked):
    text = marked.replace("«", "").replace("»", "")
    trace = parse(text, problem="What is the sum of 2 and 3? Answer: 5 is an example.")
    assert trace.answer_span == (marked.index("«"), marked.index("»") - 1)
    assert text[slice(*trace.answer_span)] == trace.answer


def test_no_answer_has_no_span():
    assert parse("<think>Perhaps 5").answer_span is None
