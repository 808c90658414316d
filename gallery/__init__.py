"""Turn model outputs into a static site where reasoning traces are read side by side.

The four names here are public. Everything else in the package is private.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gallery.messages import GalleryError

if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike
    from pathlib import Path

    from gallery.parse import Trace

__all__ = ["GalleryError", "build", "check_answer", "parse_trace"]

# The functions import what they use, so that `gallery --version` and workers start quickly.


def build(
    inputs: str | PathLike[str] | Iterable[str | PathLike[str]],
    out: str | PathLike[str],
    **options: Any,
) -> Path:
    """Write the site, and return the path of its overview.

    Each input is a file, a folder or "ARM=PATH". Options are the command's flags with
    underscores, such as `index_page="gallery.html"`; `--field` is `fields={"id": "uid"}`,
    and `--score` and `--show` are `scores` and `show` in the same form.
    Warnings go to standard error. Bad input raises GalleryError and leaves `out` as it was.
    """
    import os

    from gallery.inputs import parse_output
    from gallery.pipeline.build import build_site
    from gallery.pipeline.plan import start

    run = start([inputs] if isinstance(inputs, str | os.PathLike) else inputs, options)
    return build_site(run, parse_output(out)).overview


def check_answer(completion: str, expected: Any, problem: str | None = None) -> str:
    """The built-in checker's verdict: "correct", "incorrect", "no_answer" or "ungraded".

    `expected` is what a file may hold: a text, a number, a worked solution or a list of answers.
    `problem` shows what is asked for, and where a completion runs on into another question.
    """
    from gallery.grade import Grader
    from gallery.model.samples import Sample
    from gallery.parse import parse
    from gallery.readers.values import as_expected

    for name, text in (("completion", completion), ("problem", problem or "")):
        if not isinstance(text, str):
            cause = f"The {name} must be a string, not {type(text).__name__}."
            raise GalleryError(cause, "Of a chat, pass the text of one message.")
    sample = Sample("", 0, completion, problem=problem, expected=as_expected(expected))
    grader = Grader("builtin", regrade=False)
    return grader.grade(sample, parse(completion, problem=problem)).outcome


def parse_trace(text: str) -> Trace:
    """Split one completion. It never raises.

    The result has `reasoning`, `response`, `speakers`, `answer`, `truncated` and `well_formed`.
    """
    from gallery.parse import parse

    return parse(text)
