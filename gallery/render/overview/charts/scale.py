"""The logarithmic scale that lengths are drawn on."""

import math
from collections.abc import Collection
from typing import NamedTuple


class Tick(NamedTuple):
    at: float
    label: str


class LogScale:
    def __init__(self, values: Collection[float]) -> None:
        low, high = math.log10(max(min(values), 1)), math.log10(max(*values, 1))
        margin = max(0.04 * (high - low), (0.8 - (high - low)) / 2)
        self._low, self._high = low - margin, high + margin

    def at(self, value: float) -> float:
        """From 0 to 100. A length of zero is drawn where 1 is."""
        return round(100 * (math.log10(max(value, 1)) - self._low) / (self._high - self._low), 2)

    def ticks(self) -> list[Tick]:
        decades = self._high - self._low
        steps = (1, 2, 5) if decades < 2.2 else (1, 3) if decades < 3.2 else (1,)
        values = [step * 10**power for power in range(math.ceil(self._high)) for step in steps]
        return [Tick(self.at(v), _label(v)) for v in values if 0 <= self.at(v) <= 100]


def _label(value: int) -> str:
    return f"{value // 1000:,}k" if value >= 1000 else str(value)
