"""Looping and malformed text. A quadratic cost would show here as a test that never ends."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gallery.grade import Grader, answer_key, compare
from gallery.model.samples import Block, Sample, Span
from gallery.parse import Trace
from gallery.parse.answer import find_answer

OPENERS = r"\boxed{ \boxed{1} \boxed{} \frac \sqrt \text{ { ( [ $ \ ** 1 0 1, 9^ 9! - ± = #### √"
OTHERS = r"2 x i e9 } ) ] , . / : | ∞ % ° _8 \pi \log_ \binom \overline{3}"
FRAGMENTS = [*OPENERS.split(), " ", "\n", "answer is ", "Answer:", " or ", "答案是", "\ud800"]


def outcome(response, expected, problem=None):
    block = Block("response", Span(0, len(response)))
    answer = find_answer(response)
    trace = Trace(response, (block,), (), answer, truncated=False, well_formed=None)
    answer_key(trace.answer or "")
    sample = Sample("arm", 0, response, problem=problem, expected=expected)
    return Grader("builtin", regrade=False).grade(sample, trace, None).outcome


@pytest.mark.parametrize("size", [590, 200_000])
@pytest.mark.parametrize("fragment", FRAGMENTS, ids=ascii)
def test_a_repeated_fragment_is_never_taken_for_the_answer(fragment, size):
    loop = fragment * (size // len(fragment))
    assert outcome(loop, "7") != "correct"
    assert outcome(f"\\boxed{{{loop}}}", "7") != "correct"
    assert outcome(f"Answer: {loop}", "7") != "correct"
    assert outcome("\\boxed{7}", loop, problem=loop) != "correct"


@pytest.mark.parametrize("fragment", [*FRAGMENTS, "`", "'", '"', "[-", "A "], ids=ascii)
def test_a_repeated_fragment_stalls_no_kind_of_comparison(fragment):
    loop = f"A{fragment * (50_000 // len(fragment))}x"
    for expected in ("'a b'", "[1]", "1 2\n3 4", "] )", "Paris", "B", "2 * 3"):
        assert not compare(loop[1:], expected, "What does the Python code return?")
        assert not compare(expected, loop, loop)


texts = st.lists(st.sampled_from(FRAGMENTS + OTHERS.split()), max_size=8).map("".join)


@settings(max_examples=300)
@given(texts, texts)
def test_nothing_raises_and_no_text_differs_from_itself(answer, expected):
    outcome(answer, expected)
    assert outcome(f"\\boxed{{{answer}}}", f"\\boxed{{{answer}}}") != "incorrect"


@given(st.fractions(max_denominator=50), st.fractions(max_denominator=50))
def test_fractions_are_compared_exactly(a, b):
    result = compare(rf"\frac{{{a.numerator}}}{{{a.denominator}}}", str(b), "")
    assert result is (a == b) or (result is None and a != b and abs(a - b) < 1)
