"""What passes between the build and whoever does the work."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gallery.model import CheckerName, Override
from gallery.render.problem_views import Placing
from gallery.render.site import Site
from gallery.rows import Row


@dataclass(frozen=True, slots=True)
class Job:
    """What holds for every problem."""

    site: Site
    checker: CheckerName
    regrade: bool
    tokenizer_json: str | None
    theme: Path | None
    database: Path
    staging: Path | None
    """None when only rows are wanted."""


class Task(NamedTuple):
    id: str
    digest: str
    size: int
    overrides: tuple[Override, ...]
    placing: Placing


class Result(NamedTuple):
    row: Row
    files: dict[str, str]
    """Each file's hash, by its path in the site."""
