import importlib.util

import pytest
from support import CASES, read_jsonl

from gallery.grade import Grader, symbolic
from gallery.messages import GalleryError
from gallery.model.samples import Override, Recorded, Sample, Verdict
from gallery.parse import parse

needs_math_verify = pytest.mark.skipif(
    importlib.util.find_spec("math_verify") is None, reason="needs the extra 'math'"
)
RIGHT, WRONG, PROSE, UNFINISHED = r"\boxed{5}", r"\boxed{6}", "It is unclear.", "<think>Try 5"


def verdict(
    text, expected="5", *, grader=None, regrade=False, override=None, problem=None, **facts
):
    sample = Sample("arm", 0, text, recorded=Recorded(**facts), problem=problem, expected=expected)
    trace = parse(text, problem=sample.problem, cut_off=sample.recorded.cut_off)
    return (grader or Grader("builtin", regrade)).grade(sample, trace, override)


@pytest.mark.parametrize("case", read_jsonl(CASES / "grade.jsonl"), ids=lambda case: case["name"])
def test_shared_case(case):
    cut_off = case.get("finish_reason") == "length"
    result = verdict(case["text"], case["expected"], cut_off=cut_off, problem=case.get("problem"))
    assert result.outcome in case["verdicts"]


@pytest.mark.parametrize(
    ("text", "recorded", "result"),
    [
        (RIGHT, None, Verdict("correct", "checker")),
        (WRONG, None, Verdict("incorrect", "checker")),
        (PROSE, None, Verdict("ungraded", None)),
        (UNFINISHED, None, Verdict("no_answer", "checker")),
        ("", None, Verdict("no_answer", "checker")),
        ("<answer></answer>", None, Verdict("no_answer", "checker")),
        (RIGHT, True, Verdict("correct", "recorded")),
        (WRONG, True, Verdict("correct", "recorded", disputed=True)),
        (PROSE, True, Verdict("correct", "recorded")),
        (UNFINISHED, True, Verdict("correct", "recorded", disputed=True)),
        (RIGHT, False, Verdict("incorrect", "recorded", disputed=True)),
        (WRONG, False, Verdict("incorrect", "recorded")),
        (PROSE, False, Verdict("incorrect", "recorded")),
        (UNFINISHED, False, Verdict("no_answer", "recorded")),
    ],
)
def test_recorded_verdicts_stand(text, recorded, result):
    assert verdict(text, correct=recorded) == result


def test_regrade_replaces_the_recorded_verdict_even_with_none():
    assert verdict(RIGHT, correct=False, regrade=True) == Verdict("correct", "checker")
    assert verdict(PROSE, correct=True, regrade=True) == Verdict("ungraded", None)


def test_an_override_wins():
    override = Override("a", "arm", "ungraded")
    result = verdict(WRONG, correct=True, regrade=True, override=override)
    assert result == Verdict("ungraded", "override")


def test_without_an_expected_answer():
    assert verdict(RIGHT, None) == Verdict("ungraded", None)
    assert verdict(RIGHT, None, correct=False) == Verdict("incorrect", "recorded")
    assert verdict(UNFINISHED, None) == Verdict("no_answer", "checker")


@pytest.mark.parametrize(
    ("text", "expected", "outcome"),
    [
        (r"It is $\boxed{35}\%$.", "0.35", "correct"),
        (r"It is $\boxed{1.5}$ million.", "1500000", "correct"),
        (r"It is $\boxed{4}$ hours.", "5", "incorrect"),
        ("She has 5 left.\nThat makes 12 with the ones she ate.", "5", "ungraded"),
        ("We subtract.\nSo she has 12 left.", "5", "incorrect"),
        ("She has 5 left.\nAnswer: 12", "5", "incorrect"),
        ("(a) is \\boxed{5}.\n\n(b) is \\boxed{7}.", "5", "ungraded"),
        ("One root is \\boxed{5}.\nAnother root is \\boxed{7}.", "5", "ungraded"),
        ("The answer is 12.\n\nIf she had 5 bags, the answer would be 15.", "12", "correct"),
        ("The answer is 12.\n\nWithout the fee the answer would be 15.", "15", "incorrect"),
        ("\\boxed{12}\n\nMany people's intuitive answer is 24.", "12", "correct"),
        ("\\boxed{12}.\n\nIf order mattered, the answer would be \\boxed{24}.", "12", "ungraded"),
        ("\\boxed{12}.\n\nIf order mattered, the answer would be \\boxed{24}.", "24", "ungraded"),
        ("The answer is 24. No, sorry, it is 23.", "24", "ungraded"),
        ("It is \\boxed{24}. Wait, that's wrong. It should be 23.", "23", "correct"),
        ("It is \\boxed{24}. Wait, that's wrong. It should be 23.", "24", "ungraded"),
        ("The answer is 23!", "23", "ungraded"),
        ("\\boxed{5!}", "5", "ungraded"),
        ("The area is $\\boxed{25}\\pi$.", "25\\pi", "ungraded"),
        ("$x = -\\boxed{5}$", "-5", "ungraded"),
        ("The answer is 2 and a half.", "2.5", "ungraded"),
        ("Answer: 68°F", "20°C", "ungraded"),
        ("Answer: 5 MW", "5 kW", "incorrect"),
        ("Answer: 5 Hz", "5 kHz", "incorrect"),
        ("Answer: 2 kilowatts", "2000 watts", "correct"),
        ("\\boxed{0.5\\%}", "\\frac12", "ungraded"),
        ("\\boxed{x^2 + 1 + C}", "x^2 + C", "ungraded"),
        ("\\boxed{m+n = 33}", "033", "correct"),
        ("The answer is *23*.", "23", "correct"),
        ("<final_answer>23</final_answer>", "23", "correct"),
        (r"\boxed{\begin{pmatrix} 1 \\[6pt] 2 \end{pmatrix}}", "(1, 2)", "correct"),
        ("C. Paris\n\nIt has been the capital since 987.", "C", "correct"),
        ("A. Rome is in Italy.\nB. Paris is in France.", "A", "ungraded"),
        ("The answer is (D) Both (A) and (B).", "D", "correct"),
        ("The answer is (A) I and II only.", "B", "incorrect"),
        ("I would choose C.", "C", "correct"),
    ],
)
def test_what_surrounds_an_answer_is_read_before_calling_it_wrong(text, expected, outcome):
    assert verdict(text, expected).outcome == outcome


def test_an_answer_that_the_limit_may_have_cut_is_not_called_wrong():
    assert verdict("<think>Add.</think><answer>12", "125", cut_off=True).outcome == "ungraded"


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(GalleryError, match="pip install math-verify"):
        Grader("math-verify", regrade=False)


@needs_math_verify
def test_math_verify_decides_only_what_it_has_parsed():
    grader = Grader("math-verify", regrade=False)
    cases = [
        (r"\lfloor 7/2 \rfloor", "3 (rounded down).", "correct"),
        (r"\lfloor 9/2 \rfloor", "3", "incorrect"),
        (r"\sum_{k=1}^{4} k", "10", "correct"),
        ("37/216", "37/216 ≈ 0.171.", "correct"),
        (r"\text{It cannot be known}", "3", "ungraded"),
        (r"\unknown{3}", "4", "ungraded"),
        ("3 + ", "4", "ungraded"),
        ("0.33", "1/3", "ungraded"),
        ("4", "4t", "ungraded"),
        (r"\log(R/r)", r"\log(r/R)", "ungraded"),
        (r"\lfloor n/2\rfloor m", r"\lfloor n/2\rfloor", "ungraded"),
        (r"\lfloor n/2\rfloor", r"\lceil (n-1)/2\rceil", "ungraded"),
        (r"\lfloor n/2\rfloor + 3", r"\lfloor n/2\rfloor", "incorrect"),
        (r"\frac{1}{\lfloor 10^{9} \rfloor}", "0.000000002", "incorrect"),
        (r"2^{-20000}", r"3^{-20000}", "incorrect"),
        (r"\sin 30^\circ", r"\frac12", "ungraded"),
        (r"\log x", r"\ln x", "ungraded"),
        (r"\sqrt[3]{-8}", "-2", "ungraded"),
        ("5!!", "15", "ungraded"),
        (r"\cos 60", r"\frac12", "ungraded"),
    ]
    try:
        for answer, expected, outcome in cases:
            assert verdict(rf"\boxed{{{answer}}}", expected, grader=grader).outcome == outcome, (
                answer
            )
    finally:
        grader.close()


@needs_math_verify
def test_math_verify_is_stopped_at_the_time_limit_and_starts_again():
    math_verify = symbolic.MathVerify(seconds=1)
    try:
        assert math_verify.equal("9^{9^{9^{9}}}", "343") is None
        assert math_verify.equal("1+1", "2") is True
    finally:
        math_verify.close()


def test_a_math_verify_that_cannot_be_imported_is_reported(tmp_path, monkeypatch, capfd):
    (tmp_path / "math_verify.py").write_text("raise ImportError('broken')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(GalleryError, match="did not start"):
        symbolic.MathVerify().equal("1", "1")
    assert capfd.readouterr().err == ""


CAPITALS = "Which is in France?\nA. Rome\nB. Paris\nC. Oslo"
EXAMPLES = "Q: 1 + 1? A: The answer is 2.\nQ: 2 + 2? A:"


@pytest.mark.parametrize(
    ("problem", "text", "expected", "outcome"),
    [
        (CAPITALS, "Answer: B", "Paris", "correct"),
        (CAPITALS, "Answer: Rome", "B", "incorrect"),
        (CAPITALS, "Answer: B. Rome", "Paris", "ungraded"),
        (f"{CAPITALS}\n{CAPITALS}", "Answer: B", "Paris", "correct"),
        (EXAMPLES, f"{EXAMPLES} The answer is 4.", "4", "correct"),
        ("Sort the numbers.", "Answer: 3, 2, 1", "1, 2, 3", "incorrect"),
        ("What percent is lost?", "Answer: 0.5%", "0.5", "correct"),
    ],
)
def test_what_the_problem_adds(problem, text, expected, outcome):
    sample = Sample("arm", 0, text, expected=expected, problem=problem)
    assert Grader("builtin", False).grade(sample, parse(text, problem=problem), None)[0] == outcome
