"""Warn before a site outgrows GitHub Pages."""

from collections.abc import Mapping

from gallery.errors import Diagnostic, Warn
from gallery.wording import file_size

NEAR_SITE_LIMIT = 800 * 10**6
NEAR_FILE_LIMIT = 50 * 2**20


def check_size(sizes: Mapping[str, int], warn: Warn) -> int:
    """Returns the whole site's size."""
    total, largest = sum(sizes.values()), max(sizes, key=sizes.__getitem__)
    if total > NEAR_SITE_LIMIT:
        cause = f"The site is {file_size(total)}, and GitHub Pages allows 1 GB."
        warn(Diagnostic(cause, "Render fewer samples with --max-samples. Statistics cover all."))
    if sizes[largest] > NEAR_FILE_LIMIT:
        cause = f"It is {file_size(sizes[largest])}. Git warns at 50 MiB; GitHub refuses 100 MiB."
        warn(Diagnostic(cause, "Use --max-samples, or split the problems among sites.", largest))
    return total
