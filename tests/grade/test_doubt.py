"""Several answers in one response, several expected answers, and the public checker."""

import pytest

import gallery
from gallery.grade.expected import as_the_problem_means
from gallery.readers.values import as_expected

METALS = "Which are metals?\nA. tin\nB. oak\nC. zinc\nD. wool"
TWO = METALS.replace("?", "? Choose two.")
CODE = "What does this Python code print?\nprint(3 > 2)"


@pytest.mark.parametrize(
    ("text", "of_12", "of_14"),
    [
        ("<answer>12</answer><answer>14</answer>", "ungraded", "ungraded"),
        ("<answer>12</answer> <answer>12.0</answer>", "correct", "incorrect"),
        ("<answer>12</answer> Oops, I miscounted. <answer>14</answer>", "incorrect", "correct"),
        ("<answer>12</answer>\nWait, I was wrong.", "ungraded", "ungraded"),
        ("<answer>12</answer>\nThe answer is 14.", "ungraded", "ungraded"),
        ("<answer>12</answer> If that is wrong, then <answer>14</answer>", "ungraded", "ungraded"),
        ("The answer is 12. If the ends count, the answer is 14.", "ungraded", "ungraded"),
        ("The answer is 12. Actually, if ends count, the answer is 14.", "ungraded", "ungraded"),
        ("The answer is 12.\nThe answer is 14.", "ungraded", "ungraded"),
        ("Die Antwort ist 12. Falls beide zählen, die Antwort ist 14.", "ungraded", "ungraded"),
        ("答案是12。如果算上两端，答案是14。", "ungraded", "ungraded"),
        ("It is \\boxed{12}.\n\nWith the ends it is \\boxed{14}.", "ungraded", "ungraded"),
        ("Final answer: 12\n\nFinal answer: 14", "ungraded", "ungraded"),
        ("Answer: 12\nThat was a mistake.\nAnswer: 14", "incorrect", "correct"),
        ("The inner ones make \\boxed{12}.\n\nFinal answer: \\boxed{14}", "incorrect", "correct"),
        ('{"answer": 12}\n{"answer": 14}', "ungraded", "ungraded"),
        ('{"draft_answer": 12, "final_answer": 14}', "incorrect", "correct"),
        ("The answer is 12.\n<answer>14</answer>", "ungraded", "ungraded"),
        ("Expert 1: The answer is 12.\nExpert 2: The answer is 14.", "ungraded", "ungraded"),
        (
            "Expert 1: I get 12.\nExpert 2: Yes.\nFinal answer: 12\n\n"
            "Expert 1: I get 14.\nExpert 2: Yes.\nFinal answer: 14",
            "ungraded",
            "ungraded",
        ),
        ("The answer is 12. I take that back.", "ungraded", "ungraded"),
        ("<answer>12</answer> That is incorrect.", "ungraded", "ungraded"),
        ("The answer is 12. Your 14 is incorrect.", "correct", "incorrect"),
        ("答案是12。不对，我算错了。", "ungraded", "ungraded"),
        ("\\boxed{12}. Oops, it should be 14.", "ungraded", "ungraded"),
        ("There are 12. With the ends, the answer would be 14.", "ungraded", "ungraded"),
        ("Son 12. Si cuentan los extremos, son 14.", "ungraded", "ungraded"),
        ("There is not enough information to conclude that it is 12.", "ungraded", "ungraded"),
        ("<analysis>Try \\boxed{12}, and then", "ungraded", "ungraded"),
        ("<analysis>\\boxed{12}</analysis><answer>14</answer>", "incorrect", "correct"),
        ("<execution_result>\\boxed{12}</execution_result>\nThere are 14.", "incorrect", "correct"),
        ("<|tool_response|>\\boxed{12}<|/tool_response|>\nThere are 14.", "incorrect", "correct"),
        ("```\nf()\n```\n<output>\\boxed{12}</output>\nThere are 14.", "incorrect", "correct"),
        ("```\nf()\n```\n```tool_output\nThe answer is 12.\n```", "ungraded", "ungraded"),
        ("The answer is an integer.\nThe answer is 14.", "incorrect", "correct"),
        ("The answer is easy to find.\nThe answer is 14.", "incorrect", "correct"),
        ("I can't confirm that it is 12.", "ungraded", "ungraded"),
        ("I cannot confirm that the answer is 12.", "ungraded", "ungraded"),
        ("I am unable to verify \\boxed{12}.", "ungraded", "ungraded"),
        ("The tool says 12. I cannot verify this.", "ungraded", "ungraded"),
        ("There are 12 posts.\nIf the ends count, the answer is 14.", "ungraded", "ungraded"),
        ("I doubt that it is 12.", "ungraded", "ungraded"),
        ("Je ne peux pas confirmer que la réponse est 12.", "ungraded", "ungraded"),
        ("我无法确认答案是12。", "ungraded", "ungraded"),
        ("I am not sure, but the answer is 12.", "correct", "incorrect"),
        ("<analysis>The answer is 12.</analysis>\nThe answer is 14.", "incorrect", "correct"),
        ("<analysis>\\boxed{12}</analysis>\nThere are 14 posts.", "incorrect", "correct"),
        (
            "The answer is 12.\n<search>posts</search><information>9</information>There are 14.",
            "ungraded",
            "ungraded",
        ),
        ('I will add.\n<tool_call>{"sum": 12}</tool_call>', "ungraded", "ungraded"),
        ("\\boxed{12}\nWait, that doesn't work.", "ungraded", "ungraded"),
        ("\\boxed{12}\nWait, let me check: 3 * 4 = 12. Yes.", "correct", "incorrect"),
        ("\\boxed{12}\n\nLet me know if I made a mistake.", "correct", "incorrect"),
        ("The answer is 12. The posts must wait for 10 days.", "correct", "incorrect"),
        ("The answer is 12. Alternatively, the answer is 14.", "ungraded", "ungraded"),
        ("The user claims the answer is 12.", "ungraded", "ungraded"),
        ("I will put it in a box, like \\boxed{12}.", "ungraded", "ungraded"),
        ("```python\n# The answer is 12\nprint(2 * 7)\n```", "ungraded", "ungraded"),
        ("The answer is 12.</answer>", "correct", "incorrect"),
        ("Ann: The answer is 12.\nBob: The answer is 14.", "ungraded", "ungraded"),
        ("Expert 1: I count 12 posts.\nExpert 2: No, I count 14 posts.", "ungraded", "ungraded"),
        ("Expert 1: The answer is 12.\nExpert 2: That is wrong.", "ungraded", "ungraded"),
        (
            "Expert 1: I get 12.\nExpert 2: I get 14.\nExpert 1: You are right, the answer is 14.",
            "incorrect",
            "correct",
        ),
    ],
)
def test_a_response_with_several_answers(text, of_12, of_14):
    assert [gallery.check_answer(text, key) for key in ("12", "14")] == [of_12, of_14]


def test_answers_that_are_all_wrong_are_incorrect():
    assert gallery.check_answer("<answer>12</answer><answer>14</answer>", "9") == "incorrect"


@pytest.mark.parametrize(
    ("text", "expected", "problem", "outcome"),
    [
        ("Answer: Lyon\nAnswer: Paris", "Paris", None, "ungraded"),
        ("<answer>paris</answer><answer>lyon</answer>", "paris", None, "ungraded"),
        ("Answer:\nA. Tin is one.\nB. Oak is not.", "A", METALS, "ungraded"),
        ("Answer: A. tin\nB. is a wood.", "B", METALS, "ungraded"),
        ("The answer is:\nA. tin: yes\nB. oak: no", "A", METALS, "ungraded"),
        ("yes", "True", CODE, "ungraded"),
        ("The answer is no.", "False", CODE, "ungraded"),
        ("The answer is True.", "True", CODE, "correct"),
        ("yes", "True", "Is 3 more than 2?", "correct"),
        ("The answer is 3 pairs.", "3", "How many socks are in the pairs?", "ungraded"),
        ("The answer is 3 sets of two.", "3", "How many socks are there?", "ungraded"),
        ("The answer is 3 sets of two.", "3", "How many sets are there?", "correct"),
        ("The answer is 3 score.", "3", "How many years passed?", "ungraded"),
        ("The answer is 3 per hand.", "3", "How many rings has she?", "ungraded"),
        ("The answer is 3 per hand.", "3", "How many rings are there per hand?", "correct"),
        ("The answer is 3 pairs.", "6", "How many socks are there?", "ungraded"),
        ("She has three pairs of socks.", "3", "How many socks has she?", "ungraded"),
        ("It is $\\boxed{3}$ pairs.", "3", "How many socks are there?", "ungraded"),
        ("The answer is 3 pairs.", "3", "How many matching pairs are there?", "correct"),
        ("The answer is 3 times as many.", "3", "How many cats has Bo?", "ungraded"),
        ("Bo has \\boxed{3} times as many.", "3", "How many cats has Bo?", "ungraded"),
        ("The answer is 3 times as many.", "3", "How many times as many has Bo?", "correct"),
        ("It rang 3 times.", "3", "Wie oft hat es geklingelt?", "correct"),
        ("I. Varga", ["Ines Varga", "I. Varga"], None, "correct"),
        ("The answer is ines varga.", ["Ines Varga", "I. Varga"], None, "correct"),
        ("Bo Ek", ["Ines Varga", "I. Varga"], None, "ungraded"),
        ("The answer is 0.5", ["1/2", "50%"], None, "correct"),
        ("The answer is 7", ["1/2", "3"], None, "incorrect"),
        ('say "a"; stop', ['say "a"; stop', "c"], None, "correct"),
        ("stop", ["go; stop", "c"], None, "ungraded"),
        ("Answer: C and A", ["a", "c"], TWO, "correct"),
        ("Answer: AC", ["A", "C"], TWO, "correct"),
        ("Answer: tin, zinc", ["A", "C"], TWO, "correct"),
        ("Answer: A", ["A", "C"], TWO, "incorrect"),
        ("tin", ["tin", "zinc"], TWO, "incorrect"),
        ("Answer: A, B, C", ["A", "C"], TWO, "incorrect"),
        ("Answer:\nA\nC", ["A", "C"], TWO, "ungraded"),
        ("<answer>A</answer><answer>C</answer>", ["A", "C"], TWO, "ungraded"),
        ("A", ["A", "C"], METALS.replace("Which are", "Which two-letter symbols are"), "ungraded"),
        ("3 more than Al", "3", "How many cats has Bo?", "ungraded"),
        ("3 more than Al", "3", "How many more cats has Bo?", "correct"),
        ("Answer: A or C", ["A", "C"], TWO, "ungraded"),
        ("Answer: A", ["A", "C"], METALS, "ungraded"),
        ("A", ["A", "C"], None, "ungraded"),
        ("Answer: A, C", ["A", "C"], METALS, "correct"),
        ("Answer: B", ["A", "C"], METALS, "incorrect"),
        ("Answer: A", ["A", "tin"], METALS, "correct"),
        ("Answer: A, C", [0, 2], TWO, "ungraded"),
    ],
)
def test_what_the_key_and_the_problem_mean(text, expected, problem, outcome):
    assert gallery.check_answer(text, expected, problem) == outcome


def test_a_list_of_choices_is_shown_as_what_it_means():
    shown = [as_the_problem_means(as_expected(["A", "C"]), one) for one in (TWO, METALS)]
    assert shown == ["All of: A; C", "One or all of: A; C"]


@pytest.mark.parametrize(
    ("text", "expected", "outcome"),
    [
        ("\\boxed{0.5}", "1/2", "correct"),
        ("\\boxed{5}", 5, "correct"),
        ("\\boxed{0}", 0, "correct"),
        ("\\boxed{6}", "Twice 4 is 8.\n#### 8", "incorrect"),
        ("<think>It is 5", "5", "no_answer"),
        ("", "5", "no_answer"),
        ("\\boxed{5}", None, "ungraded"),
    ],
)
def test_check_answer_takes_what_a_file_may_hold(text, expected, outcome):
    assert gallery.check_answer(text, expected) == outcome


def test_check_answer_refuses_what_is_no_text():
    with pytest.raises(gallery.GalleryError, match="completion must be a string, not list"):
        gallery.check_answer([{"role": "assistant", "content": "5"}], "5")
