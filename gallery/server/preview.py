"""The site that is being served, and what its open pages need to know of the latest build."""

import json
import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gallery.messages import Diagnostic
from gallery.model.options import Options

if TYPE_CHECKING:
    from gallery.server.review import Review

_PROBLEM_PAGE = re.compile(r"p/([\w-]+)(?:/(?:[\w-]+\.)?-?\d+)?\.html")


class Preview:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.own_files = f"/_preview/{time.time_ns()}/"
        """The address of the server's scripts. It is new at each start, so they can be cached."""
        self.index_page = "index.html"
        self.base_url: str | None = None
        self.edition = 0
        """When the latest build ended, in nanoseconds."""
        self.error: str | None = None
        self.warnings: list[str] = []
        self.review: Review | None = None

    def show(self, options: Options, warnings: Sequence[Diagnostic]) -> None:
        self.index_page, self.base_url = options.index_page, options.base_url
        self.error, self.warnings = None, list(map(str, warnings))
        self.edition = time.time_ns()

    def state(self, page: str, since: int) -> dict[str, Any]:
        """`since` is the edition at which the page was loaded."""
        edition = self.edition
        return {
            "edition": str(edition),
            "stale": edition != since and self._may_have_changed(page, since),
            "error": self.error,
            "warnings": self.warnings,
        }

    def additions(self, page: str) -> str:
        """What the server adds to a page's head. Ask first, so that the page is no older."""
        data: dict[str, Any] = {
            "page": page,
            "edition": str(self.edition),
            "baseUrl": self.base_url,
        }
        names = ["reload"]
        if self.review and (page == self.index_page or problem_of(page)):
            data |= {"token": self.review.token, "review": self.review.state(problem_of(page))}
            names.append("review")
        text = json.dumps(data).replace("<", "\\u003c")
        styles = "".join(f'<link rel="stylesheet" href="{self.own_files}{n}.css">' for n in names)
        # Review's bundle holds the reloading too.
        script = f"{self.own_files}bundles/{names[-1]}.js"
        # A page that showed before its script ran would lose the author's first key.
        return (
            f'<script type="application/json" id="_preview">{text}</script>{styles}'
            f'<script type="module" blocking="render" src="{script}"></script>'
        )

    def _may_have_changed(self, page: str, since: int) -> bool:
        """A problem's page is left alone while other problems change, as they do in a review."""
        problem = problem_of(page)
        if problem is None:
            return True
        # A page can show samples from the problem's other pages.
        own = [self.folder / page, self.folder / f"p/{problem}.html"]
        with suppress(OSError):
            others = (*self.folder.glob(f"p/{problem}/*"), *self.folder.glob("assets/*.*"))
            return _latest([*own, *others]) > since
        return True


def problem_of(page: str) -> str | None:
    """The slug of the problem that a page shows."""
    found = _PROBLEM_PAGE.fullmatch(page)
    return found[1] if found else None


def _latest(files: Iterable[Path]) -> int:
    return max(file.stat().st_mtime_ns for file in files)
