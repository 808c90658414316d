"""What every page knows of the site. It holds no figures, or one edit would rewrite them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from markupsafe import Markup, escape

from gallery.messages import listed, printable
from gallery.model.options import Options
from gallery.model.samples import Arm, Label, ProblemRow, SampleRow
from gallery.render import urls

ARM_COLOURS = 8


class SiteArm(NamedTuple):
    id: str
    label: str
    slug: str
    line: int
    """The steps of a run share this number, and every other arm has its own."""
    model: str | None
    temperature: float | None
    max_tokens: int | None
    run: str | None
    step: int | None

    @property
    def colour(self) -> str:
        """A class that sets the custom property `--arm`."""
        return f"arm-{self.line % ARM_COLOURS + 1}"

    @property
    def hook(self) -> Markup:
        """The exact id for an attribute, with any control character as a reference."""
        return Markup("".join(c if c.isprintable() else f"&#{ord(c)};" for c in escape(self.id)))


@dataclass(frozen=True)
class Site:
    title: str
    arms: dict[str, SiteArm]
    index_page: str
    base_url: str | None
    max_samples: int | None
    has_previews: bool
    search: bool
    is_gradable: bool
    """The input has an expected answer or a verdict somewhere. If not, nothing says "Ungraded"."""
    labels: tuple[Label, ...]
    shows_system: bool = False
    code: str | None = None
    unpaged: frozenset[str] = field(default=frozenset(), repr=False)
    """The problems without pages. Only the overview asks, so it is in no problem's cache key."""

    @property
    def index_url(self) -> str:
        return quote(self.index_page)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {arm: place for place, arm in enumerate(self.arms)}

    @cached_property
    def _plain(self) -> list[str]:
        return [arm.id for arm in self.arms.values() if arm.run is None]

    def in_order(self, arms: Iterable[str]) -> list[SiteArm]:
        return [self.arms[arm] for arm in sorted(set(arms), key=self._places.__getitem__)]

    def by_arm(self, samples: Sequence[SampleRow]) -> dict[str, list[SampleRow]]:
        groups: dict[str, list[SampleRow]] = {
            a.id: [] for a in self.in_order(s.arm for s in samples)
        }
        for sample in samples:
            groups[sample.arm].append(sample)
        return groups

    def with_steps(self, arms: Iterable[str]) -> "Site":
        """As a problem with these arms sees it. Other steps are not its concern, or missing."""
        if len(self._plain) == len(self.arms):
            return self
        return replace(self, arms={arm.id: arm for arm in self.in_order([*self._plain, *arms])})

    def sample_page(self, problem: str, sample: SampleRow) -> str:
        if self.arms[sample.arm].run is None:
            return urls.sample_page(problem, sample.number, sample.position)
        return urls.step_page(problem, sample.arm, sample.number)

    def problem_url(self, problem: str) -> str | None:
        return None if problem in self.unpaged else urls.problem_page(problem)

    def with_pages(self, rows: Iterable[ProblemRow]) -> list[ProblemRow]:
        return [row for row in rows if row.id not in self.unpaged]

    def sample_url(self, problem: str, sample: SampleRow) -> str | None:
        """None for a sample that has no page."""
        is_late = self.max_samples is not None and sample.position >= self.max_samples
        if is_late or problem in self.unpaged:
            return None
        return f"{self.sample_page(problem, sample)}#{self.arms[sample.arm].slug}"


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


def describe_site(
    arms: Sequence[Arm], options: Options, is_gradable: bool, problems: Iterable[str]
) -> Site:
    lines: dict[str | Arm, int] = {}
    shown = {
        arm.id: SiteArm(
            id=arm.id,
            label=arm.label,
            slug=urls.slug(arm.id),
            line=lines.setdefault(arm.run or arm, len(lines)),
            model=arm.model if arm.model != arm.label else None,
            temperature=arm.temperature,
            max_tokens=arm.max_tokens,
            run=arm.run and printable(arm.run),
            step=arm.step,
        )
        for arm in arms
    }
    names = [line if isinstance(line, str) else line.label for line in lines]
    title = printable(options.title or "") or _default_title(names)
    return Site(
        title,
        shown,
        options.index_page,
        options.base_url,
        options.max_samples,
        options.cards,
        options.search,
        is_gradable,
        tuple(options.labels),
        options.system,
        options.code,
        options.without_pages(problems),
    )


def _default_title(arms: Sequence[str]) -> str:
    names = listed(map(printable, arms))
    if len(arms) == 1:
        return f"Reasoning traces of {names}"
    if len(arms) > 2 or len(names) > 44:
        return "Reasoning traces, side by side"
    return f"Reasoning side by side: {names}"
