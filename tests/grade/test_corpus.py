"""The figures in docs/verdicts.md."""

from collections import Counter

import pytest
from grade.corpus_samples import FOLDERS, samples

from gallery.grade import Grader
from gallery.model.samples import Sample
from gallery.parse import parse

# For each folder: the verdicts that agree with its reference, that contradict it, and the ungraded.
# Without a reference: the correct, the others, and the ungraded.
MEASURED = {
    "case-study": (21, 0, 19),
    "qwen-math-samples": (789, 9, 2),
    "math500-models": (298, 0, 12),
    "multi-persona": (490, 68, 2),
    "society-of-thought": (20, 0, 0),
    "lm-eval": (22, 1, 1),
    "evalscope": (24, 0, 0),
    "bbh": (198, 0, 12),
    "code-output": (152, 134, 14),
    "puzzles": (1121, 73, 336),
}


def outcome(real):
    sample = Sample("arm", 0, real.text, problem=real.problem, expected=real.expected)
    trace = parse(real.text, problem=real.problem)
    return Grader("builtin", regrade=True).grade(sample, trace, None).outcome


def measure(corpus, folder):
    reals = samples(corpus, folder)
    judged = [real for real in reals if real.reference is not None]
    counts = Counter()
    for real in judged or reals:
        result = outcome(real)
        agrees = (result == "correct") == (real.reference is not False)
        counts[None if result == "ungraded" else agrees] += 1
    return counts[True], counts[False], counts[None]


@pytest.mark.parametrize("folder", FOLDERS)
def test_agreement_and_coverage(corpus, folder):
    assert measure(corpus, folder) == MEASURED[folder]
