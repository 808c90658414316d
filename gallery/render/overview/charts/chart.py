"""What every chart has, whether it is on the overview or in a file of its own."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from gallery.messages.wording import isolated
from gallery.render.site import Site
from gallery.stats.table import Table


class Margins(NamedTuple):
    """The pixels round the plot, where its labels stand."""

    top: int
    right: int
    bottom: int
    left: int


class Key(NamedTuple):
    """An entry of a legend."""

    label: str
    colour: str
    """A custom property of colours.css, without its dashes."""
    shape: str


class Chart(NamedTuple):
    name: str
    """It names the chart's file, so it never changes."""
    title: str
    caption: str
    height: int
    margins: Margins
    legend: Sequence[Key]
    plot: object
    """The geometry, which the macro of the chart's name draws."""
    table: Table | None

    @property
    def url(self) -> str:
        return f"figures/{self.name}.svg"


def short_labels(site: Site, width: int) -> dict[str, str]:
    """Long labels lose their middle, and are numbered where that makes two alike."""
    half = (width - 1) // 2
    cut = {
        arm.id: arm.label if len(arm.label) <= width else f"{arm.label[:half]}…{arm.label[-half:]}"
        for arm in site.arms.values()
    }
    uses = Counter(cut.values())
    return {
        arm: isolated(label) + f" ({number})" * (uses[label] > 1)
        for number, (arm, label) in enumerate(cut.items(), 1)
    }


def sentences(*parts: str | None) -> str:
    return " ".join(filter(None, parts))
