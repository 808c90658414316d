"""The site that is being served, and what its open pages need to know of it."""

import json
import re
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from gallery.messages import GalleryError
from gallery.render import urls
from gallery.server.edition import Edition, Summary

if TYPE_CHECKING:
    from gallery.server.review import Review

_PROBLEM_PAGE = re.compile(r"p/([\w-]+)(?:/(?:[\w-]+\.)?-?\d+)?\.html")


class Preview:
    edition: Edition
    """The latest that could be read. It is set before the server starts."""

    def __init__(self) -> None:
        self.own_files = f"/_preview/{time.time_ns()}/"
        """The address of the server's scripts. It is new at each start, so they can be cached."""
        self.summary: Summary | None = None
        """An earlier edition's stands until that of the latest is ready."""
        self.progress = 0.0
        self.error: str | None = None
        self.warnings: list[str] = []
        self.review: Review | None = None
        self.saved = threading.Event()
        self.first_summed = threading.Event()

    @property
    def index_page(self) -> str:
        return self.edition.run.options.index_page

    def fail(self, error: GalleryError) -> None:
        print(f"error: {error}", file=sys.stderr)
        self.error = str(error)

    def file(self, name: str) -> bytes | None:
        """None if the site has no such file, and for the overview until it is ready."""
        try:
            found = self.edition.file(name)
        except GalleryError as error:
            self.fail(error)
            return None
        if found is not None or urls.owner_of(name):
            return found
        if name != self.index_page:
            self.first_summed.wait()
        return self.summary.files.get(name) if self.summary else None

    def state(self, page: str, since: str) -> dict[str, Any]:
        """`since` is the version that the page was loaded at."""
        notice = None
        if self.review and not self.summary and problem_of(page):
            notice = "The other problems are still being graded, so the queues are incomplete."
        elif self.summary and not self.review and page == self.index_page:
            notice = self.summary.advice
        return {
            "edition": self._version(self.index_page),
            "stale": self._version(page) != since,
            "progress": self.progress,
            "error": self.error,
            "warnings": self.warnings,
            "notice": notice,
        }

    def additions(self, page: str) -> str:
        """What the server adds to a page's head. Ask first, so that the page is no older."""
        data: dict[str, Any] = {
            "page": page,
            "version": self._version(page),
            "edition": self._version(self.index_page),
            "baseUrl": self.edition.run.options.base_url,
        }
        names, problem = ["reload"], problem_of(page)
        if self.review and (problem or (page == self.index_page and self.summary)):
            edition = self.edition
            is_early = self.summary is None or self.summary.edition < edition.number
            if is_early and problem and problem in edition.paged:
                with suppress(GalleryError):  # Rendering the page reports it.
                    self.review.show_early(edition.planned.job.site, edition.row(problem))
            data |= {"token": self.review.token, "review": self.review.state(problem)}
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

    def _version(self, page: str) -> str:
        """A problem's page is left alone while other problems change, as they do in a review."""
        edition, summary = self.edition, self.summary
        if slug := urls.owner_of(page):
            return edition.keys[edition.paged[slug].id] if slug in edition.paged else ""
        return str(summary.edition) if summary else ""


def problem_of(page: str) -> str | None:
    """The slug of the problem that a page shows."""
    found = _PROBLEM_PAGE.fullmatch(page)
    return found[1] if found else None
