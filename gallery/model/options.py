"""The settled options of one run, after flags have been laid over gallery.toml."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gallery.model import CheckerName, Override

CONFIG_NAME = "gallery.toml"


class Link(NamedTuple):
    label: str
    url: str


@dataclass(frozen=True, slots=True)
class Options:
    config: Path | None = None
    problems: Path | None = None
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    tokenizer: str | None = None

    checker: CheckerName = "builtin"
    regrade: bool = False
    verdicts: Mapping[Override, int | None] = field(default_factory=dict)
    """Each override, with its line in gallery.toml."""

    title: str | None = None
    intro: str = ""
    links: tuple[Link, ...] = ()
    caveats: tuple[str, ...] = ()
    arms: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For each configured arm, the attributes of `Arm` that gallery.toml sets."""
    base_url: str | None = None
    index_page: str = "index.html"
    theme: Path | None = None
    max_samples: int | None = None
    cards: bool = False

    jobs: int | None = None
    strict: bool = False
    force: bool = False
    quiet: bool = False
