"""A site's size, and a warning before it outgrows GitHub Pages."""

from dataclasses import dataclass

from gallery.messages.errors import Diagnostic, Warn
from gallery.messages.wording import file_size

NEAR_SITE_LIMIT = 800 * 10**6
NEAR_FILE_LIMIT = 50 * 2**20


@dataclass(slots=True)
class Size:
    total: int = 0
    largest: tuple[int, str] = (0, "")

    def add(self, name: str, size: int) -> None:
        self.total += size
        if size > self.largest[0]:
            self.largest = size, name

    def absorb(self, other: "Size") -> None:
        self.total += other.total
        self.largest = max(self.largest, other.largest)


def check_size(size: Size, warn: Warn) -> None:
    if size.total > NEAR_SITE_LIMIT:
        cause = f"The site is {file_size(size.total)}, and GitHub Pages allows 1 GB."
        warn(Diagnostic(cause, "Render fewer samples with --max-samples. Statistics cover all."))
    largest, name = size.largest
    if largest > NEAR_FILE_LIMIT:
        cause = f"It is {file_size(largest)}. Git warns at 50 MiB, and GitHub refuses 100 MiB."
        warn(Diagnostic(cause, "Use --max-samples, or split the problems among sites.", name))
