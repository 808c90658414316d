"""What every page knows of the site. It holds no figures, or one edit would rewrite them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup, escape

from gallery.messages import listed, printable
from gallery.model.options import Options
from gallery.model.samples import Arm
from gallery.render.urls import slug

ARM_COLOURS = 8


class SiteArm(NamedTuple):
    id: str
    label: str
    slug: str
    colour: str
    """A class that sets the custom property `--arm`."""
    model: str | None
    temperature: float | None
    max_tokens: int | None

    @property
    def hook(self) -> Markup:
        """The exact id for an attribute, with any control character as a reference."""
        return Markup("".join(c if c.isprintable() else f"&#{ord(c)};" for c in escape(self.id)))


@dataclass(frozen=True, slots=True)
class Site:
    title: str
    arms: dict[str, SiteArm]
    index_page: str
    base_url: str | None
    max_samples: int | None
    has_previews: bool
    search: bool

    @property
    def index_url(self) -> str:
        return quote(self.index_page)


@dataclass(frozen=True, slots=True)
class Page:
    path: str
    root: str
    """The way back to the top of the site, such as "../"."""
    title: str
    description: str
    image: str | None = None


class Surroundings(NamedTuple):
    """What a problem's pages show of their surroundings."""

    previous: str | None
    next: str | None
    blurb: str | None


def describe_site(arms: Sequence[Arm], options: Options) -> Site:
    shown = {
        arm.id: SiteArm(
            id=arm.id,
            label=arm.label,
            slug=slug(arm.id),
            colour=f"arm-{index % ARM_COLOURS + 1}",
            model=arm.model if arm.model != arm.label else None,
            temperature=arm.temperature,
            max_tokens=arm.max_tokens,
        )
        for index, arm in enumerate(arms)
    }
    title = printable(options.title or "") or _default_title(arms)
    return Site(
        title,
        shown,
        options.index_page,
        options.base_url,
        options.max_samples,
        options.cards,
        options.search,
    )


def _default_title(arms: Sequence[Arm]) -> str:
    names = listed(arm.label for arm in arms)
    if len(arms) == 1:
        return f"Reasoning traces of {names}"
    if len(arms) > 2 or len(names) > 44:
        return "Reasoning traces, side by side"
    return f"Reasoning side by side: {names}"
