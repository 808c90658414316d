"""Turn model outputs into a static site where reasoning traces are read side by side.

The three names here are public. Everything else in the package is private.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gallery.messages import GalleryError

if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike
    from pathlib import Path

    from gallery.parse import Trace

__all__ = ["GalleryError", "build", "parse_trace"]

# The functions import what they use, so that `gallery --version` and workers start quickly.


def build(
    inputs: str | PathLike[str] | Iterable[str | PathLike[str]],
    out: str | PathLike[str],
    **options: Any,
) -> Path:
    """Write the site, and return the path of its overview.

    Each input is a file, a folder or "ARM=PATH". Options are the command's flags with
    underscores, such as `index_page="gallery.html"`; `--field` is `fields={"id": "uid"}`.
    Warnings go to standard error. Bad input raises GalleryError and leaves `out` as it was.
    """
    import os

    from gallery.inputs import parse_output
    from gallery.pipeline.build import build_site
    from gallery.pipeline.plan import start

    run = start([inputs] if isinstance(inputs, str | os.PathLike) else inputs, options)
    return build_site(run, parse_output(out)).overview


def parse_trace(text: str) -> Trace:
    """Split one completion. It never raises.

    The result has `reasoning`, `response`, `speakers`, `answer`, `truncated` and `well_formed`.
    """
    from gallery.parse import parse

    return parse(text)
