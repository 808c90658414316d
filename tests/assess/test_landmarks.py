import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, build, data_of, record

import gallery
from gallery.assess.landmarks import find_landmarks
from gallery.model.samples import Sample
from gallery.parse import parse

PASSAGE = "Wait, I may have missed one. Let me go back and count them all again, with more care."


def landmarks(reasoning, response="\\boxed{7}", expected="9", verdict="incorrect"):
    sample = Sample("a", 0, f"<think>{reasoning}</think>{response}", expected=expected)
    return find_landmarks(sample, parse(sample.completion), verdict)


def standings(reasoning, **options):
    stated = landmarks(reasoning, **options).stated
    return [one.standing for one in stated if one.unit.part == "reasoning"]


def marks_in_data(site, problem):
    [found] = [one for one in data_of(site)["problems"] if one["id"] == problem]
    keys = ("stated_at", "left_expected_at", "loop")
    return {sample["arm"]: tuple(sample[key] for key in keys) for sample in found["samples"]}


@pytest.mark.parametrize(
    ("sentence", "standing"),
    [
        ("So the answer is 7.", "final"),
        ("The answer should be $\\frac{14}{2}$.", "final"),
        ("So answer is7 apples.", "final"),
        ("**Final Answer:** 7.0", "final"),
        ("That gives \\boxed{7}.", "final"),
        ("所以答案是 7。", "final"),
        ("Maybe the answer is √81, but that looks odd.", "expected"),
        ("The answer is 9 million.", "other"),
        ("I think the answer must be 12.", "other"),
        ("The correct option is (B).", "stated"),
    ],
)
def test_a_stated_answer_stands_as_the_checker_says(sentence, standing):
    assert standings(sentence) == [standing]


@pytest.mark.parametrize(
    "sentence",
    [
        "Then 7 apples are left, or 9.",
        "So the answer is 9?",
        "If the answer is 9, then x is odd.",
        "I don't think the answer is 9.",
        "The answer is not 9.",
        "The answer is 9 + 3.",
        "The answer is 9 times the radius.",
        "The answer is 9 or 12.",
        "The answer is 9! / 2.",
        "The answer is 9x + 1.",
        "The answer is a multiple of 9.",
        "The book says the answer is 9.",
        "The answer is:\n\n9. Cross the bridge.",
        "Check our answer: $9 - 2$.",
        "Use the format Answer: 9.",
        "Fill in \\boxed{} and \\boxed{\\phantom{9}}.",
        "It is -\\boxed{9}\\pi.",
        "如果答案是 9，就矛盾了。",
    ],
)
def test_a_mention_is_no_statement(sentence):
    assert standings(sentence) == []


@pytest.mark.parametrize("verdict", ["correct", "ungraded"])
def test_only_a_sample_known_to_end_otherwise_left_the_expected_answer(verdict):
    assert standings("The answer is 9.", verdict=verdict) == ["other"]


def test_a_sample_with_no_answer_can_have_stated_the_expected_one():
    found = standings("The answer is 9. Or the answer is 8.", response="", verdict="no_answer")
    assert found == ["expected", "stated"]


def test_an_echoed_prompt_and_a_made_up_question_state_nothing():
    problem = "Q: What is 4 + 5?\nA: The answer is 9.\n\nQ: What is 3 + 4?\nA:"
    text = f"{problem} The answer is 7.\nQuestion: What is 8 + 1?\nThe answer is 9."
    sample = Sample("a", 0, text, problem=problem, expected="9")
    found = find_landmarks(sample, parse(text, problem=problem), "incorrect")
    assert [text[slice(*one.value)] for one in found.stated] == ["7"]


@pytest.mark.parametrize(
    ("sentence", "is_check"),
    [
        ("Let me verify that.", True),
        ("But let’s just double-check the sum.", True),
        ("Just to be sure, I try n = 3.", True),
        ("Let me check again.", True),
        ("### Verification", True),
        ("Let me check whether 3 divides it.", False),
        ("The function verifies a checksum.", False),
        ("Let me make sure I understand the problem.", False),
        ("I am not sure.", False),
    ],
)
def test_a_check_must_be_announced(sentence, is_check):
    assert bool(landmarks(sentence).checks) == is_check


def test_a_unit_lists_each_of_its_marks():
    found = landmarks(f"Start.\n\nThe answer is 7. Let me verify.\n\n{PASSAGE * 3}")
    assert found.by_unit() == {2: "answer check", 3: "loop", 4: "answer"}


def test_a_loop_starts_at_its_own_paragraph_and_may_fold_after_it():
    [loop] = landmarks("Count with care.\n\n" + "\n\n".join([PASSAGE] * 3)).loops
    assert (loop.at, loop.repeats) == (2, 3)
    assert [unit.number for unit in loop.repeated] == [3, 4]


def test_a_paragraph_that_says_more_than_the_loop_is_never_folded():
    [loop] = landmarks("\n\n".join([PASSAGE] * 3) + " And then I see it.").loops
    assert [unit.number for unit in loop.units] == [1, 2, 3]
    assert [unit.number for unit in loop.repeated] == [2]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join([PASSAGE * 2 + "!"] * 2),
        "Hmm. " * 30,
        "\n\n".join(f"{number}. {PASSAGE}" for number in range(9)),
        "-" * 300,
        "| 0 | 0 | 0 |\n" * 30,
        "So" + " " * 5000 + "on.",
    ],
    ids=["twice", "short", "numbered", "rule", "grid", "spaces"],
)
def test_a_near_miss_is_no_loop(text):
    assert landmarks(text).loops == []


@given(
    before=st.integers(0, 400),
    words=st.integers(1, 700),
    repeats=st.integers(3, 40),
    gap=st.sampled_from([" ", "\n", "\n\n"]),
)
def test_every_loop_is_found_and_counted(before, words, repeats, gap):
    passage = " ".join(f"w{number}" for number in range(words)) + "."
    text = gap.join([passage] * repeats)
    opening = "".join(chr(0x4E00 + number) for number in range(before))
    found = [(loop.at, loop.repeats) for loop in landmarks(f"{opening}!\n\n{text}").loops]
    assert found == ([(2, repeats)] if len(text) >= 200 else [])


def test_the_samples_show_an_answer_left_and_a_loop(samples_site):
    assert marks_in_data(samples_site, "clock-hands")["thinking"] == (7, 5, None)
    assert marks_in_data(samples_site, "digit-sum")["thinking"] == (
        None,
        None,
        {"at": 9, "repeats": 6},
    )


def test_a_rebuild_keeps_the_landmarks_of_an_unchanged_problem(tmp_path):
    kept = record(completion=f"<think>The answer is 5.\n\n{PASSAGE * 4}</think>\\boxed{{6}}")
    build(tmp_path, [kept])
    site = build(tmp_path, [kept, record(id="b"), record(id="c")])
    site = build(tmp_path, [kept, record(id="b"), record(id="c", answer=6)])
    assert marks_in_data(site, "a")["panel"] == (3, 1, {"at": 2, "repeats": 4})


def test_r1_leaves_the_right_answer_to_problem_40(corpus, tmp_path):
    config = ROOT / "examples" / "math500-models.toml"
    site = gallery.build(corpus / "math500-models", tmp_path, config=config).parent
    left = {arm: marks[1] for arm, marks in marks_in_data(site, "40").items() if marks[1]}
    assert left == {"deepseekR1": 746}
