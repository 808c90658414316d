"""What passes between the build and whoever does the work."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gallery.model import AuthorNote, CheckerName, Override
from gallery.model.rows import ProblemRow
from gallery.model.side_files import Judgement
from gallery.output.staging import Files
from gallery.render.site import Site, Surroundings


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
    judgements: tuple[Judgement, ...]
    notes: tuple[AuthorNote, ...]
    surroundings: Surroundings
    needs_pages: bool = True
    """False if only its text is wanted, for the search."""


Batch = list[Task]


class Result(NamedTuple):
    row: ProblemRow
    files: Files
