"""Every option, declared once. The flags, gallery.toml and `gallery init` derive from it."""

# `_flag` returns a dataclass field.
# ruff: noqa: RUF009

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

import webencodings

from gallery.model.samples import AuthorNote, CheckerName, Label, LabelSetting, Override

CONFIG_NAME = "gallery.toml"

T = TypeVar("T")


class Link(NamedTuple):
    label: str
    url: str


class Flag(NamedTuple):
    """An option that is both a flag and a key of gallery.toml."""

    help: str
    metavar: str | None
    example: str | None
    """A value in TOML, for the file that `gallery init` writes."""
    check: Callable[[Any], Any] | None
    """Returns the value to use, or raises ValueError with what is wanted."""


def _flag(
    default: T,
    help: str,
    metavar: str | None = None,
    example: str | None = None,
    check: Callable[[Any], Any] | None = None,
) -> T:
    return field(default=default, metadata={"flag": Flag(help, metavar, example, check)})


def _page_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w.-]{0,100}\.html?", name):
        raise ValueError("it must be a plain file name that ends in .html, such as gallery.html")
    return name


def _language(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w+#-]{0,30}", name):
        raise ValueError("it must be the name of a language, such as python")
    return name.lower()


def _base_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc or re.search(r"[\s?#]", url):
        raise ValueError("it must be a folder's full address, such as https://example.org/gallery/")
    return url.rstrip("/") + "/"


def _share(share: float) -> float:
    if not 0 <= share <= 1:
        raise ValueError("it must be a number from 0 to 1, such as 0.05")
    return share


def _place_by_hash(problem: str) -> float:
    """From 0 up to 1. It decides which published links exist, so it must never change."""
    return (
        int.from_bytes(hashlib.sha256(problem.encode("utf-8", "backslashreplace")).digest()[:6])
        / 2**48
    )


def _encoding(name: str) -> str:
    found = webencodings.lookup(name) if name.isascii() else None
    # The web's standard has these two for bytes that are not to be read as text.
    if found is None or found.name in ("replacement", "x-user-defined"):
        raise ValueError(
            "it must be an encoding's name on the web, such as windows-1252, windows-1251, gbk, "
            "shift_jis or utf-16le. A file in any other, such as UTF-32, must be saved as UTF-8"
        )
    return str(found.name)


@dataclass(frozen=True, slots=True)
class Options:
    """The settled options of one run, after flags have been laid over gallery.toml."""

    problems: Path | None = _flag(
        None,
        "Problem text, expected answers and categories, joined by id.",
        "FILE",
        '"problems.jsonl"',
    )
    encoding: str = _flag(
        "utf-8",
        "The encoding of results and problems that have no byte order mark. Default: utf-8.",
        "NAME",
        '"utf-8"',
        _encoding,
    )
    title: str | None = _flag(None, "The site's title.", "TEXT", '"Reasoning traces, side by side"')
    base_url: str | None = _flag(
        None,
        "Where the site will be, for canonical links, previews and a sitemap.",
        "URL",
        '"https://example.github.io/repository/"',
        _base_url,
    )
    index_page: str = _flag(
        "index.html",
        "The overview's file name. Default: index.html.",
        "NAME",
        '"index.html"',
        _page_name,
    )
    theme: Path | None = _flag(
        None,
        "A folder of templates/ and static/ that override the built-in ones.",
        "DIR",
        '"theme/"',
    )
    tokenizer: str | None = _flag(
        None, "Count tokens exactly where no count is recorded.", "NAME_OR_FILE", '"tokenizer.json"'
    )
    checker: CheckerName = _flag(
        "builtin", "Who judges answers. Default: builtin.", example='"builtin"'
    )
    regrade: bool = _flag(
        False, "Use the checker's verdicts in place of recorded ones.", example="false"
    )
    system: bool = _flag(False, "Publish system messages.", example="false")
    code: str | None = _flag(
        None, "Show each response as a program in this language.", "LANGUAGE", '"python"', _language
    )
    max_samples: int | None = _flag(
        None, "Render only the first N samples per arm. Statistics cover all.", "N", "4"
    )
    page_share: float = _flag(
        1.0,
        "Render only this share of the problems, and those with notes. Statistics cover all.",
        "P",
        "0.05",
        _share,
    )
    cards: bool = _flag(False, "Draw a preview image per problem.", example="false")
    search: bool = _flag(True, "Let readers search inside the traces. Default: on.", example="true")
    jobs: int | None = _flag(None, "The most processes. Default: one per core.", "N")
    strict: bool = _flag(False, "Turn every warning into an error.")
    quiet: bool = _flag(False, "Print no progress and no closing line.")

    # These two are flags only.
    config: Path | None = None
    force: bool = False

    # These are tables and texts of gallery.toml, whose forms are in config.py.
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The paths of each role, and of each score and shown text: see `named_field`."""
    intro: str = ""
    links: tuple[Link, ...] = ()
    caveats: tuple[str, ...] = ()
    arms: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For each configured arm, the attributes of `Arm` that gallery.toml sets."""
    sampling: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The whole table of each arm that has a `url`, for `gallery sample`."""
    verdicts: Mapping[Override, int | None] = field(default_factory=dict)
    """Each override, with its line in gallery.toml."""
    notes: Mapping[AuthorNote, int | None] = field(default_factory=dict)
    labels: Mapping[Label, int | None] = field(default_factory=dict)
    labelled: Mapping[LabelSetting, int | None] = field(default_factory=dict)

    def without_pages(self, problems: Iterable[str]) -> frozenset[str]:
        """The ids that `page_share` leaves out. No other problem has a say in whether one is."""
        left_out = frozenset(id for id in problems if _place_by_hash(id) >= self.page_share)
        return left_out - {note.problem for note in self.notes}


NAMING = {"scores": "score", "show": "show"}
"""The tables from a user's own names to paths, and the flag of each."""


def named_field(key: str) -> tuple[str, str]:
    """The flag and the name behind a key of `fields`: a role, "score NAME" or "show NAME"."""
    flag, _, name = key.partition(" ")
    return (flag, name) if name else ("field", key)


FLAGS: dict[str, Flag] = {
    option.name: option.metadata["flag"] for option in fields(Options) if option.metadata
}
TYPES: dict[str, Any] = Options.__annotations__
