import pytest
from hypothesis import given
from hypothesis import strategies as st

from gallery.parse import parse
from gallery.parse.answer import find_answer


def extract_answer(response, *, cut_off):
    answer = find_answer(response, cut_off=cut_off)
    return answer and answer.text


FINISHED = [
    (r"So $\boxed{\frac{1}{2}}$.", r"\frac{1}{2}"),
    (r"\boxed{\{1, 2\}}", r"\{1, 2\}"),
    (r"\boxed {7}", "7"),
    (r"$\boxed 7$", "7"),
    (r"\fbox{7}", "7"),
    (r"\boxed{\boxed{7}}", "7"),
    (r"First \boxed{3}. That double counts, so \boxed{6}.", "6"),
    (r"\boxed{3}, or rather, wait, \boxed{6}", "6"),
    ("\\boxed{6}\n\n\\boxed{6}", "6"),
    (r"The roots are \boxed{4} and \boxed{9}.", r"\boxed{4} and \boxed{9}"),
    (r"The roots are $\boxed{4}$ and $\boxed{9}$.", r"$\boxed{4}$ and $\boxed{9}$"),
    ("\\boxed{5}\n\nThis answer is consistent with the 3 checks.", "5"),
    ("\\boxed{5}\n\nI slipped.\n\nFinal answer: 7", "7"),
    ("I will use \\boxed{} at the end.\nThe answer is 5.", "5"),
    (r"It is \boxed{5}, and I put it in \boxed{} as asked.", "5"),
    (r"Maybe \boxed{5}. It is \boxed{}.", None),
    (r"The answer is 5. $\boxed{\frac{1}{", None),
    (r"The answer is \boxed{\text{ }}", None),
    ("Final Answer: **58**", "58"),
    ("**Final Answer:** 58.", "58"),
    ("**Final Answer: 58**", "58"),
    ("**Answer**: 58", "58"),
    ("**The answer is 58.**", "58"),
    ('{"answer": "3/4", "confidence": 0.9}', "3/4"),
    ("ANSWER: C", "C"),
    ("### Final Answer\n\n---\n\n$$\nx = 5\n$$\n\nGood luck!", "$$\nx = 5\n$$"),
    ("Answer\n──────\n4√29.", "4√29"),
    ("The answer is:\n\n42", "42"),
    ("The answer is **(F)**. B looked tempting.", "(F)"),
    ("The final answer is $7$. I hope it is correct.", "$7$"),
    ("The answer to the question is 3.5.", "3.5"),
    ("The answer is 4:30 p.m.", "4:30 p.m."),
    ("The correct option is B.", "B"),
    ("The answer is (B).\n\n" + "Here is why that holds. " * 100, "(B)"),
    ("4 * 5 = <<4*5=20>>20\n#### 20", "20"),
    ("#### 2. Add them\nSo there are 9 cats.", "So there are 9 cats."),
    ('>> FINAL ANSWER:\n"""\n57,00 US-Dollar\n"""', "57,00 US-Dollar"),
    ("Die Antwort lautet 18.", "18"),
    ("所以答案是18。", "18"),
    ("The answer is 5. Wait, I dropped one.\nSo there are 6.", "So there are 6."),
    ("Each correct answer is worth 5 points.\nSo he got 56 right.", "So he got 56 right."),
    ("The answer is of the form m/n.\nSo m + n = 12.", "So m + n = 12"),
    ("If the answer is 5, it fails.\nx = 6", "x = 6"),
    (
        "We add them.\n\nThus, Chris is 10 years old.\n\nLet me know!",
        "Thus, Chris is 10 years old.",
    ),
    ("We add them. So x = 4. Check: 4 + 1 = 5.", "So x = 4"),
    ("The capital is **Canberra**. It dates from 1913.", "The capital is **Canberra**."),
    ("Adding,\n\\[\n3 + 4 = 7\n\\]", "\\[\n3 + 4 = 7\n\\]"),
    ("South America.", "South America"),
    ("Notes:\n- Air weighs 1.2 kg per cubic metre.", None),
    ("**A:** 5 is too small.\n**B:** 9 is too large.", None),
    ("Answer: Let us add 2 and 3.\nSo there are 5 cats.", "So there are 5 cats."),
    ("- Correct answers: 280 points\n\nSo he got 56 right.", "So he got 56 right."),
    ("It takes\n$$\n0.5\n$$\n\nhours.", "$$\n0.5\n$$\n\nhours."),
    ("Answer\nOne ticket costs twenty dollars.\n" + "Add 1.\n" * 30 + "So x = 9", "So x = 9"),
    ("I see.\nCould you say which of the 2 you mean?", None),
    ("It is hard.\nThere is much more to be said.", None),
    ("```python\nprint(1)\n```", None),
    (" \n", None),
]

CUT_OFF = [
    (r"So it is \boxed{72}. To explain, each of the", "72"),
    (r"Could be \boxed{72}. Let me recount the even", None),
    ("The answer is 12.\nThe answer is 12.\nThe answer is 1", "12"),
    ("The answer is 1", None),
    ("Try n = 6, which gives 36", None),
]


@pytest.mark.parametrize(("response", "answer"), FINISHED)
def test_finished_response(response, answer):
    assert extract_answer(response, cut_off=False) == answer


@pytest.mark.parametrize(("response", "answer"), CUT_OFF)
def test_cut_off_response(response, answer):
    assert extract_answer(response, cut_off=True) == answer


@pytest.mark.parametrize(
    ("tagged", "answer"),
    [(" 37 / 216 ", "37 / 216"), (r"$\boxed{5}$", "5"), ("The answer is 5.", "5"), (" ", None)],
)
def test_the_tagged_answer_wins(tagged, answer):
    assert parse(rf"\boxed{{9}} <answer>{tagged}</answer>").answer == answer


PIECES = [
    "\\boxed{",
    "}",
    "$",
    "5",
    " ",
    "\n",
    "**",
    "Answer:",
    "answer is ",
    ".",
    "So ",
    "İ",
    '"""',
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.booleans())
def test_the_answer_is_in_the_models_own_characters(response, cut_off):
    answer = extract_answer(response, cut_off=cut_off)
    assert answer is None or (answer.strip() and answer in response)


def test_a_closing_check_is_not_the_answer():
    response = "The tallest tree is 12 m.\n\nTo check our work:\nThe sum is 12 + 6 = 18."
    assert extract_answer(response, cut_off=False) == "The tallest tree is 12 m."
