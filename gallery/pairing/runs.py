"""Which records make up a step of a training run, and which steps make up a run."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gallery.readers.record import ArmDetails
from gallery.readers.source import InputFile
from gallery.readers.values import Stepped, split_at_step, split_named

_DIGITS = re.compile(r"(?<![\d.])\d{1,18}(?!\.?\d)")


class Named(NamedTuple):
    """The records of one file that say the same of their arm."""

    file: InputFile
    details: ArmDetails
    name: str
    """The arm that they would belong to if there were no steps."""


class Slot(NamedTuple):
    """An arm's place among the steps."""

    id: str
    run: str | None = None
    step: int | None = None
    pooled_as: str | None = None


class _Step(NamedTuple):
    number: int
    name: str
    owner: str | None
    """The name that the user or the records gave, without its step."""
    split: str | None
    home: Path | None
    """The path, or else the recorded name, up to where it spells the step."""
    tail: tuple[str, ...]
    """The path from there on."""
    is_given: bool


def slots_of(sources: Sequence[Named]) -> list[Slot]:
    """One for each source. An arm keeps its name as its id unless it has to be split."""
    steps = _steps(sources)
    numbers = defaultdict(set)
    for step in filter(None, steps):
        numbers[step.name].add(step.number)

    def arm_of(step: _Step) -> Hashable:
        # Runs often share a model's name, and then only their paths tell them apart.
        by_path = len(numbers[step.name]) > 1 and not step.is_given
        path = (step.home, None if step.owner else step.tail[:1]) if by_path else None
        return step.name, step.number, step.split, path

    firsts: dict[Hashable, _Step] = {}
    arms = [step and firsts.setdefault(arm_of(step), step) for step in steps]
    parts = Counter(name for name, _ in {(s.name, a) for s, a in zip(sources, arms, strict=True)})
    runs = _runs(firsts.values())
    # With nothing to follow from step to step, checkpoints are compared as any models are.
    if len(runs) == len(firsts) and parts.total() == len(parts):
        return [Slot(source.name) for source in sources]
    ids = _Distinct(parts)
    slots = {
        arm: Slot(arm.name, run, arm.number)
        if parts[arm.name] == 1
        else Slot(ids.claim(f"{run}-step-{arm.number}"), run, arm.number, arm.name)
        for run, own in _named(runs).items()
        for arm in own
    }
    return [slots[a] if a else Slot(s.name) for s, a in zip(sources, arms, strict=True)]


def _steps(sources: Sequence[Named]) -> list[_Step | None]:
    recorded = defaultdict(set)
    for file, details, _ in sources:
        recorded[file.path].add(details.step)
    folders = {path: Path(os.path.abspath(path)).parent.parts for path in recorded}  # noqa: PTH100
    # The folders above all the files tell nothing apart, and may be called anything.
    levels = zip(*folders.values(), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    steps: list[_Step | None] = []
    for file, details, name in sources:
        parts = (*folders[file.path], file.stem)
        is_off = "step" in file.fields and not file.fields["step"]
        has_one = len(recorded[file.path]) == 1
        at, spelt = _spelling(parts, shared, details.step) if has_one else (0, None)
        number = spelt.step if spelt and details.step is None else details.step
        if number is None or is_off:
            steps.append(None)
            continue
        home = Path(*parts[:at], spelt.head.removeprefix(parts[at - 1])) if spelt else None
        home = home or (Path(os.sep, details.series) if details.series else None)
        tail = (spelt.tail, *parts[at + 1 :]) if spelt else ()
        owner = file.arm or details.arm or (None if spelt else name)
        if owner and not file.arm and (own := split_at_step(owner)) and own.step == number:
            owner, tail = own.head or None, (own.tail, *tail)
        split = details.split or next(filter(None, map(split_named, parts[shared:][::-1])), None)
        steps.append(_Step(number, name, owner, split, home, tail, bool(file.arm)))
    return steps


def _spelling(parts: Sequence[str], start: int, step: int | None) -> tuple[int, Stepped | None]:
    """Where a path spells a step. A bare number counts only if the records have that step."""
    nearest_first = list(enumerate(parts))[start:][::-1]
    worded = [(at, found) for at, part in nearest_first if (found := split_at_step(part))]
    bare = [
        (at, Stepped.around(found, int(found[0])))
        for at, part in nearest_first
        for found in _DIGITS.finditer(part)
    ]
    agreeing = [(at, found) for at, found in worded + bare if found.step == step]
    return next(iter(agreeing + worded), (0, None))


def _grouped(arms: Iterable[_Step], key: Callable[[_Step], Hashable]) -> list[list[_Step]]:
    groups = defaultdict(list)
    for arm in arms:
        groups[key(arm)].append(arm)
    return list(groups.values())


def _runs(arms: Iterable[_Step]) -> list[list[_Step]]:
    """More of a path counts only where a run would otherwise have a step twice.

    What follows a step is often a date or a loss, which differs at every step.
    """
    runs = _grouped(arms, lambda arm: (arm.owner or arm.home, arm.split))
    finer: tuple[Callable[[_Step], Hashable], ...] = (
        lambda arm: arm.home,
        lambda arm: arm.tail,
        lambda arm: arm,
    )
    for key in finer:
        runs = [
            part
            for run in runs
            for part in (_grouped(run, key) if len({a.number for a in run}) < len(run) else [run])
        ]
    return runs


def _named(runs: list[list[_Step]]) -> dict[str, list[_Step]]:
    """A run has its owner's name, or its folder's, with as much more as tells it from others."""
    names = {}
    for rivals in _grouped((run[0] for run in runs), lambda arm: arm.owner):
        paths = {arm: Path(os.sep) if arm.is_given else arm.home or Path(os.sep) for arm in rivals}
        if rivals[0].owner and len(set(paths.values())) == 1:
            paths = dict.fromkeys(rivals, Path(os.sep))
        for alike in _grouped(rivals, paths.get):
            if len({arm.split for arm in alike}) > 1:
                paths.update({arm: paths[arm] / (arm.split or "").strip("/") for arm in alike})
        for alike in _grouped(rivals, paths.get):
            depth = 0
            while len({arm.tail[:depth] for arm in alike}) < len({arm.tail for arm in alike}):
                depth += 1
            paths.update({arm: paths[arm].joinpath(*arm.tail[:depth]) for arm in alike})
        endings = shortest_endings(set(paths.values()))
        for arm, path in paths.items():
            ending = endings[path].strip("/\\")
            names[arm] = "/".join(filter(None, (arm.owner, ending))) or "run"
    distinct = _Distinct(())
    return {distinct.claim(names[run[0]]): run for run in runs}


def shortest_endings(paths: Collection[Path]) -> dict[Path, str]:
    """Each path's name, with as many of its parents' as it takes to be the only one."""
    endings = Counter(p.parts[start:] for p in paths for start in range(len(p.parts)))
    names = {}
    for path in paths:
        depth = 1
        while endings[path.parts[-depth:]] > 1:
            depth += 1
        names[path] = "/".join(path.parts[-depth:])
    return names


class _Distinct:
    def __init__(self, taken: Iterable[str]) -> None:
        self._uses = Counter(set(taken))

    def claim(self, name: str) -> str:
        """The name, with a number after it if it is taken."""
        self._uses[name] += 1
        return name if self._uses[name] == 1 else self.claim(f"{name}-{self._uses[name]}")
