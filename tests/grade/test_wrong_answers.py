"""No different answer may be correct: other problems' answers, and near misses."""

import ast
import random
import re

import pytest
from grade.corpus_samples import FOLDERS, samples
from grade.test_corpus import outcome
from hypothesis import example, given
from hypothesis import strategies as st

from gallery.grade import answer_keys, compare, short_expected
from gallery.parse import parse

CODE = "What does this Python function return?"
OTHERS_PER_ANSWER = 6
PLACES_PER_ANSWER = 4


def near_misses(text, choose):
    """One digit, letter, mark, element or sign changed. `choose` picks the places."""
    changes = [
        (r"\d", lambda old: str((int(old) + 1) % 10)),
        (r"[1-9](?![\d.,])", lambda old: old + old),
        (r"(?<![\\a-zA-Z])[a-zA-Z]+", lambda old: old[:-1] + ("q" if old[-1] in "zZ" else "z")),
        (r"(?<=[\w)] )[-+](?= )", lambda old: "+" if old == "-" else "-"),
        (r"^(?=[1-9])|^-(?=[1-9])", lambda old: "" if old else "-"),
        (r"[✅❌]", lambda old: "✅" if old == "❌" else "❌"),
        (r", [^,]+(?=, )", lambda old: ""),
    ]
    for pattern, change in changes:
        for place in choose(list(re.finditer(pattern, text))):
            yield text[: place.start()] + change(place[0]) + text[place.end() :]


def solved(corpus, folder):
    """Each distinct answer that is correct, with its problem."""
    found = {}
    for real in samples(corpus, folder):
        answer = parse(real.text, problem=real.problem).found_answer
        if answer and compare(answer.meaning, real.expected, real.problem):
            found[answer.meaning, short_expected(real.expected)] = real.problem
    return found


@pytest.mark.parametrize("folder", [name for name in FOLDERS if name != "case-study"])
def test_the_corpus_against_near_misses(corpus, folder):
    rng = random.Random(0)

    def choose(places):
        return rng.sample(places, min(len(places), PLACES_PER_ANSWER))

    pairs = []
    for (answer, expected), problem in solved(corpus, folder).items():
        # A change in the name of an omitted unit changes nothing.
        misses = list(near_misses(expected.removesuffix("\\text{ square units}"), choose))
        if folder == "code-output" and expected[0] in "'[({":
            misses += {expected.swapcase(), expected.replace(" ", "  ")} - {expected}
            misses = [miss for miss in misses if differs_in_python(miss, expected)]
        pairs += [(answer, miss, problem) for miss in misses]
        pairs += [(miss, expected, problem) for miss in misses]
    assert pairs
    assert [pair[:2] for pair in pairs if compare(*pair)] == []


def differs_in_python(one, other):
    try:
        return ast.literal_eval(one) != ast.literal_eval(other)
    except (SyntaxError, ValueError):
        return True


def gist(expected):
    """Equal for two expected answers that may be the same one in other notation."""
    text = re.sub(r"\\[a-z]+|(?<=\d)\.0+\b", "", expected.lower())
    text = text.replace("true", "yes").replace("false", "no")
    return re.findall(r"\d", text) or re.findall(r"\w", text) or text


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_corpus_against_other_problems(corpus, folder):
    rng = random.Random(0)
    found = solved(corpus, folder)
    others = sorted({(expected, problem) for (_, expected), problem in found.items()})
    pairs = [
        (answer, other, problem)
        for answer, expected in found
        for other, problem in rng.sample(others, min(len(others), OTHERS_PER_ANSWER))
        if gist(other) != gist(expected)
    ]
    assert pairs
    assert [pair[:2] for pair in pairs if compare(*pair)] == []


leaves = st.integers(-20, 20) | st.text("aAb 01,.-", max_size=4) | st.none()
literals = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(leaves, inner, max_size=2)
    ),
    max_leaves=5,
)


@given(literals, literals)
def test_literals_are_equal_only_as_python_has_it(a, b):
    if a != b:
        assert not compare(repr(a), repr(b), CODE)
        assert len(set(answer_keys([repr(a), repr(b)], repr(b), CODE).values())) == 2
    assert compare(f"`{a!r}`", repr(a), CODE) is not False


numbers = st.integers(1, 10**9)
answers = st.one_of(
    literals.map(repr),
    numbers.map(str),
    st.builds("{}.{}".format, numbers, numbers),
    st.builds(r"\frac{{{}}}{{{}}}".format, numbers, numbers),
    st.builds(r"{}\sqrt{{{}}} - {}x".format, *[st.integers(1, 999)] * 3),
    st.lists(numbers.map(str), min_size=2, max_size=5).map(", ".join),
    st.lists(st.sampled_from("0129"), min_size=2, max_size=9).map(" ".join),
    st.lists(st.text("abenost", min_size=1, max_size=6), min_size=1, max_size=5).map(" ".join),
)


@given(answers, st.sampled_from(["", CODE, "Find all solutions.", "Spell this word backward."]))
@example("987654321.987654321", CODE)
@example("[987654321.987654321]", CODE)
def test_no_near_miss_is_correct(expected, problem):
    assert compare(expected, expected, problem) is True
    for miss in near_misses(expected, list):
        assert not compare(miss, expected, problem), miss
        assert not compare(expected, miss, problem), miss


@pytest.mark.parametrize("folder", FOLDERS)
def test_the_expected_text_itself_is_correct(corpus, folder):
    for real in {real.expected: real for real in samples(corpus, folder)}.values():
        for text in (real.expected, f"<answer>{real.expected}</answer>"):
            assert outcome(real._replace(text=text)) == "correct", text


@pytest.mark.parametrize("folder", ["qwen-math-samples", "multi-persona", "code-output", "bbh"])
def test_another_problem_and_its_solution_change_no_badge(corpus, folder):
    rng = random.Random(0)
    answered = [real for real in samples(corpus, folder) if outcome(real) != "ungraded"]
    for _ in range(40):
        first, other = rng.sample(answered, 2)
        question = other.problem.rpartition("\nQ: ")[2]
        if other.problem == first.problem:
            continue
        for expected in (first.expected, other.expected):
            alone = first._replace(expected=expected)
            joined = alone._replace(text=f"{first.text}\n\n{question}\n\n{other.text}")
            assert outcome(joined) in ("ungraded", outcome(alone)), joined.text
