"""Whole responses to each kind of problem. All were written for this test and are model-labelled.

A row in responses/ is a response, the expected answer and perhaps the problem. ⏎ is a line break.
A row that opens with = is only the answer, to be put in tags.
"""

from pathlib import Path

import pytest

from gallery.grade import Grader, answer_keys
from gallery.model.samples import Sample
from gallery.parse import parse

PROBLEMS = {
    "CODE": "What does this Python function return?\ndef f(x): ...",
    "PRINTS": "What does this program print?\nprint(g(3))",
    "CITIES": "Which is in France?\n(A) Rome\n(B) Paris\n(C) Oslo\n(D) Bern",
    "NUMBERS": "How many sides has it? (A) 3 (B) 4 (C) 5 (D) 6",
    "MAKE24": "Make 24 using 3, 4, 5 and 7. Use each number once.",
    "SORT": "Sort the following words alphabetically: pear fig apple",
    "APPLES": "Ann has 12 apples and gives 5 to Bo. How many are left?",
}


def outcome(text, expected, problem=""):
    text = f"<answer>{text[1:]}</answer>" if text.startswith("=") else text
    problem = PROBLEMS.get(problem, problem)
    sample = Sample("arm", 0, text, expected=expected, problem=problem)
    return Grader("builtin", False).grade(sample, parse(text, problem=problem), None).outcome


@pytest.mark.parametrize(
    ("name", "allowed"),
    [
        ("correct", {"correct"}),
        ("incorrect", {"incorrect"}),
        ("never_correct", {"incorrect", "ungraded"}),
        ("never_incorrect", {"correct", "ungraded"}),
    ],
)
def test_responses(name, allowed):
    rows = (Path(__file__).parent / "responses" / f"{name}.txt").read_text("utf-8").splitlines()
    outcomes = {row: outcome(*row.replace("⏎", "\n").split(" § ")) for row in rows}
    assert {row: result for row, result in outcomes.items() if result not in allowed} == {}


@pytest.mark.parametrize(
    ("answers", "expected", "problem"),
    [
        (["Bb", "BB", "bb", "0101", "101", "7", "[7]", "'a'", "'A'", "ab", "ba"], None, None),
        (["4 * 15", "2*2*3*5", "60", "x=1, y=2", "a=1, b=2", "5 mW", "5 MW"], None, None),
        (["n is even", "n is odd", "1 2\n3 4", "1 2 3 4", "✅❌", "❌✅"], None, None),
        (["Abc", "abc", "a b", "a  b", "5", "5.0"], "'abc'", PROBLEMS["CODE"]),
        (["6/8", "3/4"], "3/4", "Reduce it to lowest terms."),
        (["011", "11"], "11", "Which bit string is it?"),
    ],
)
def test_answers_that_differ_are_not_grouped(answers, expected, problem):
    assert len(set(answer_keys(answers, expected, problem).values())) == len(answers)
