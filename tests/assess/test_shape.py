from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from gallery.assess.shape import MapPiece, spaced

PLACE = st.integers(0, 100)
KIND = st.sampled_from(["expected", "other", "again", "stated", "check"])


@given(st.lists(st.tuples(KIND, PLACE)), PLACE)
def test_merged_marks_never_touch_and_keep_the_two_answers_that_matter(others, final):
    marks = [MapPiece(kind, at, at) for kind, at in [*others, ("final", final)]]
    kept = spaced(marks, gap=4)
    assert all(b.start - a.start >= 4 for a, b in pairwise(kept))
    assert all(0 <= mark.start <= 100 for mark in kept)
    assert {"final", "expected"} & {mark.kind for mark in marks} <= {mark.kind for mark in kept}
