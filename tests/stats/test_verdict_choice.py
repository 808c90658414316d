"""Where a tool recorded verdicts that differ, readers of the site are told which one they see."""

import pytest
from support import CASES, data_of

import gallery

RUN = CASES / "files" / "lm-eval-two-filters" / "run"


def notes_of(site, **options):
    gallery.build(RUN, site, quiet=True, **options)
    return [note for note in data_of(site)["notes"] if "also recorded" in note]


@pytest.mark.parametrize(
    ("options", "taken", "other"),
    [
        ({}, "strict-match", "flexible-extract"),
        ({"fields": {"correct": ["flexible-extract"]}}, "flexible-extract", "strict-match"),
    ],
)
def test_the_site_names_the_verdict_that_was_taken(tmp_path, options, taken, other):
    assert notes_of(tmp_path, **options) == [
        f"The verdicts are those recorded as “exact_match,{taken}”. "
        f"The run also recorded “exact_match,{other}”, with different results."
    ]


def test_a_regraded_site_names_none(tmp_path):
    assert notes_of(tmp_path, regrade=True) == []
