"""Which arm each record belongs to, what the arm is called, and what is known about it."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

from gallery.messages import GalleryError, Notices, quoted
from gallery.model.samples import Arm, step_label
from gallery.model.sidecars import last_part
from gallery.pairing.store import Overlaps
from gallery.readers import limits
from gallery.readers.record import ArmDetails
from gallery.readers.source import InputFile, Report
from gallery.readers.values import Stepped, split_at_step, split_named

T = TypeVar("T")
DOUBTS = "doubts about pairing"
# Inspect AI puts its provider before the path, as in `hf//home/me/model`.
_LOCAL_PATH = re.compile(r"(?:[\w-]+/)?(?:[~.]*[/\\]|[A-Za-z]:[/\\])")


class Origin(NamedTuple):
    """What many records have in common: their file, their run, and so their arm."""

    report: Report
    run: ArmDetails
    arm: Arm
    rank: int
    """The arm's place among the arms."""


class Part(NamedTuple):
    """The records of one file that say the same of their arm."""

    report: Report
    run: ArmDetails
    numbers: set[int | None]
    """Those of its first draws, without replies that were filtered or aborted."""


def origins_of(
    parts: Sequence[Part],
    lone_problems: Mapping[Path, str | None],
    overlaps: Overlaps,
    notices: Notices,
) -> list[Origin]:
    """The arm of each part of the input."""
    slots = _slots_of(_with_names(parts, lone_problems))
    for slot, (report, run, _) in zip(slots, parts, strict=True):
        if slot.step != run.step:
            report.use("step", "(the name of the file or a folder)")
    variants = _variants(slots, parts, _traits(parts, lone_problems), overlaps)
    slots = _split(slots, variants)
    variant_of = dict(zip(slots, variants, strict=True))
    details: dict[_Slot, list[ArmDetails]] = defaultdict(list)
    for slot, part in zip(slots, parts, strict=True):
        details[slot].append(part.run)
    runs = _grouped(details, lambda slot: slot.run or slot)
    limit_arms([own[0].run or own[0].id for own in runs], from_paths=True)
    limit_steps({slot.step for slot in details if slot.step is not None})
    _check_names((slot.id for slot in details), notices)
    public = _public_names([name for slot in details for name in (slot.id, slot.run) if name])
    arms: dict[_Slot, tuple[Arm, int]] = {}
    for own in runs:
        for slot in sorted(own, key=lambda slot: slot.step or 0):
            arm = _describe_arm(slot.id, details[slot], notices)
            label, run_name = (
                public.get(arm.label, arm.label),
                slot.run and public.get(slot.run, slot.run),
            )
            if run_name and (len(own) > 1 or slot.pooled_as):
                label = step_label(run_name, slot.step)
            elif variant := variant_of[slot]:
                name = slot.pooled_as or slot.id
                label = f"{public.get(name, name)} ({variant})"
            known = slot._replace(run=run_name)._asdict()
            arms[slot] = replace(arm, label=label, **known), len(arms)
    return [Origin(p.report, p.run, *arms[slot]) for slot, p in zip(slots, parts, strict=True)]


def _public_names(names: Iterable[str]) -> dict[str, str]:
    """Of a model's local path, readers are shown only as much as tells it from the others."""
    paths = {name: Path(name.replace("\\", "/")) for name in names if _LOCAL_PATH.match(name)}
    endings = _shortest_endings(set(paths.values()))
    return {name: endings[path] or name for name, path in paths.items()}


def _with_names(parts: Sequence[Part], lone_problems: Mapping[Path, str | None]) -> list["_Named"]:
    stems = {
        report.file.path: report.file.stem if run.stem is None else run.stem
        for report, run, _ in parts
        if not (report.file.arm or run.arm)
    }
    aliases = {report.file.path: run.folder for report, run, _ in parts if run.folder}
    names = _names_from_paths(stems, lone_problems, aliases)
    # A batch's refused requests are in a file of their own, which names no model.
    answered = {report.file.path for report, run, numbers in parts if numbers or run.is_resampled}
    for path in names.keys() - answered:
        beside = (
            p.run.arm for p in parts if p.numbers and p.report.file.path.parent == path.parent
        )
        model = _only(beside)
        names[path] = model or names[path]
    return [
        _Named(report.file, run, report.file.arm or run.arm or names[report.file.path])
        for report, run, _ in parts
    ]


def _names_from_paths(
    stems: Mapping[Path, str], lone_problems: Mapping[Path, str | None], aliases: Mapping[Path, str]
) -> dict[Path, str]:
    """The file's name, or its folder's where the file's name does not tell arms apart.

    `lone_problems` has the problem of each file that is a single record, and `aliases` has the
    name that stands in for a file's folder.
    """
    folders = {path: Path(os.path.abspath(path)).parent for path in stems}  # noqa: PTH100
    folders_by_stem = defaultdict(set)
    lone_by_folder = defaultdict(list)
    for path, stem in stems.items():
        folders_by_stem[stem].add(folders[path])
        if path in lone_problems:
            lone_by_folder[folders[path]].append(lone_problems[path])
    several_problems = {folder for folder, lone in lone_by_folder.items() if len(set(lone)) > 1}

    def takes_folder(path: Path) -> bool:
        folder, stem = folders[path], stems[path]
        if stem and path in lone_problems and len(lone_by_folder[folder]) > 1:
            # The folder holds a file for each problem of one arm, or for each arm of one problem.
            return folder in several_problems
        return not stem or len(folders_by_stem[stem]) > 1

    by_folder = {path for path in stems if takes_folder(path)}
    folder_names = _shortest_endings({folders[path] for path in by_folder})
    return dict(stems) | {
        path: aliases.get(path) or folder_names[folders[path]] for path in by_folder
    }


def limit_arms(names: Collection[str], from_paths: bool) -> None:
    if len(names) <= limits.ARMS:
        return
    examples = " and ".join(map(quoted, sorted(names)[:2]))
    cause = f"There are more arms than the limit of {limits.ARMS}, such as {examples}."
    remedy = (
        "Each file is read as an arm. If they are shards of one run, give their folder as "
        "ARM=PATH.\nIf each folder is a run, add --field arm=@folder"
        if from_paths
        else "The field that names the arm may hold something else, such as a request's id. "
        "Name another with --field arm=PATH, or none with --field arm="
    )
    raise GalleryError(cause, remedy)


def limit_steps(steps: Collection[int]) -> None:
    if len(steps) > limits.STEPS:
        raise GalleryError(
            f"There are more steps than the limit of {limits.STEPS:,}.",
            "Give only some of them. If the field holds something else, such as a row's number, "
            "name another with --field step=PATH, or none with --field step=",
        )


def _check_names(names: Iterable[str], notices: Notices) -> None:
    first_spelt: dict[str, str] = {}
    for name in names:
        folded = unicodedata.normalize("NFKC", name).casefold()
        if (other := first_spelt.setdefault(folded, name)) != name:
            how = "letter case" if other.casefold() == name.casefold() else "their Unicode form"
            notices.add(
                "arms with like names",
                f"The arms {quoted(other)} and {quoted(name)} differ only in {how}, "
                "and are kept apart.",
                "If they are one arm, spell them alike, or give their files one name as ARM=PATH.",
            )


def _describe_arm(name: str, runs: Sequence[ArmDetails], notices: Notices) -> Arm:
    """A detail is the arm's only if its samples agree on it."""
    if len(recorded := list(dict.fromkeys(run.arm for run in runs if run.arm))) > 1:
        cause = (
            f"The name {quoted(name)} joins {len(recorded)} arms that the records tell "
            f"apart, such as {quoted(recorded[0])} and {quoted(recorded[1])}."
        )
        remedy = "Leave out ARM= to keep them apart, or add --field arm= if they are one."
        notices.add(DOUBTS, cause, remedy)
    temperatures = sorted({run.temperature for run in runs if run.temperature is not None})
    usual = [run for run in runs if not run.is_resampled]
    label = _only(run.label for run in runs)
    label = label if label and label.endswith(f" {name}") else name
    model = _only(run.model for run in runs if run.model)
    model = last_part(model) if model and _LOCAL_PATH.match(model) else model
    asked_for = next((run.asked_for for run in runs if run.asked_for), None)
    if model and asked_for and name == last_part(asked_for):
        label = last_part(model)  # An arm named after its model must name the one that answered.
    return Arm(
        name,
        label,
        model,
        _only(run.temperature for run in runs if run.temperature is not None),
        _only(run.max_tokens for run in usual if run.max_tokens),
        asked_for=asked_for,
        mixed_temperatures=tuple(temperatures) if len(temperatures) > 1 else (),
    )


def _only(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


# Which records make up a step of a training run, and which steps make up a run.

_DIGITS = re.compile(r"(?<![\d.])\d{1,18}(?!\.?\d)")


class _Named(NamedTuple):
    file: InputFile
    details: ArmDetails
    name: str
    """The arm that they would belong to if there were no steps."""


class _Slot(NamedTuple):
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


def _slots_of(sources: Sequence[_Named]) -> list[_Slot]:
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
        return [_Slot(source.name) for source in sources]
    ids = _Distinct(parts)
    slots = {
        arm: _Slot(arm.name, run, arm.number)
        if parts[arm.name] == 1
        else _Slot(ids.claim(f"{run}-step-{arm.number}"), run, arm.number, arm.name)
        for run, own in _named(runs).items()
        for arm in own
    }
    return [slots[a] if a else _Slot(s.name) for s, a in zip(sources, arms, strict=True)]


def _steps(sources: Sequence[_Named]) -> list[_Step | None]:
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


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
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
        endings = _shortest_endings(set(paths.values()))
        for arm, path in paths.items():
            ending = endings[path].strip("/\\")
            names[arm] = "/".join(filter(None, (arm.owner, ending))) or "run"
    distinct = _Distinct(())
    return {distinct.claim(names[run[0]]): run for run in runs}


def _shortest_endings(paths: Collection[Path]) -> dict[Path, str]:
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


# Runs that share a name, such as one model at two temperatures or under two prompts.

_Traits = tuple[tuple[str, ...], ...]
"""Words for a part's settings, and then for its path from the file's name upwards."""

_SETTINGS = 3
_MOST_LIMITS = 4
"""A file with more has a limit for each problem, such as what the context leaves."""
_WORD = re.compile(r"[^\W_](?:[^\W_]|[ _=.:+-](?=\d))*")
_SHARD = re.compile(
    r"(?<![a-z])(?:(?:seed|rs|shard|part|rank|gpu|chunk|worker|batch|split|rep(?:eat)?|trial|epoch"
    r"|attempt|(?:sample|result|output|generation|rollout)s?)[ _=.-]?\d{1,5}|retry\d*|resumed?"
    r"|^\d{1,2}$|\d+[_-]?of[_-]?\d+)(?![a-z]|\.?\d)",
    re.IGNORECASE,
)


def _traits(parts: Sequence[Part], lone_problems: Collection[Path]) -> list[_Traits]:
    """Shards and seeds of one run have the same traits, and a redraw has its file's limit."""
    paths = [Path(os.path.abspath(part.report.path)) for part in parts]  # noqa: PTH100
    files_in = Counter(folder for path in set(paths) for folder in path.parents)
    usual = defaultdict[object, dict[int | None, None]](dict)
    for report, run, _ in parts:
        usual[report, run.arm].update({} if run.is_resampled else {run.max_tokens: None})
    traits = []
    for (report, run, _), path in zip(parts, paths, strict=True):
        file, known = report.file, usual[report, run.arm]
        limit = next(iter(known), None) if run.is_resampled else run.max_tokens
        settings = (
            () if run.temperature is None else (f"temperature {run.temperature:g}",),
            (f"limit {limit}",) if limit and len(known) <= _MOST_LIMITS else (),
            (last_part(run.model),) if run.model else (),
        )
        stem = file.stem if run.stem is None else run.stem
        names = [stem, *(folder.name for folder in path.parents), path.suffix]
        if file.path in lone_problems:  # What names one record names no run.
            names = ["", *(folder.name * (files_in[folder] > 1) for folder in path.parents)]
        if file.fields.get("arm") or report.roles.get("arm") == ["arm"]:
            names = []  # The user chose this name, so only its settings can contradict it.
        words = (tuple(_WORD.findall(_SHARD.sub("", name))) for name in names)
        traits.append(() if file.arm else (*settings, *words))
    return traits


def _differences(one: _Traits, other: _Traits) -> set[tuple[int, str]]:
    """The words that differ at the first level where any do. An unknown setting does not."""
    for level, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if (words := {*mine} ^ {*theirs}) and (level >= _SETTINGS or (mine and theirs)):
            return {(level, word) for word in words}
    return set()


def _variants(
    slots: Sequence[_Slot], parts: Sequence[Part], traits: Sequence[_Traits], overlaps: Overlaps
) -> list[str]:
    """For each part, the words that tell its run from others of the same name, if there are any.

    Parts that answer the same problems are separate runs, unless one goes on with the other's
    sample numbers. So are training batches beside problems that come back at every step.
    """
    alike = list(zip(slots, traits, strict=True))
    rivals = [own for own in _grouped(dict.fromkeys(alike), lambda one: one[0]) if len(own) > 1]
    if not rivals:
        return [""] * len(slots)
    numbers = defaultdict[object, set[int | None]](set)
    for one, part in zip(alike, parts, strict=True):
        numbers[one] |= part.numbers
    sizes, shared, recurring = Counter[object](), Counter[frozenset[object]](), set[object]()
    for origins, ids in overlaps.items():
        met = {alike[origin] for origin in origins}
        sizes.update(dict.fromkeys(met, len(ids)))
        for own in _grouped(met, lambda one: one[0]):
            shared.update(dict.fromkeys(map(frozenset, combinations(own, 2)), len(ids)))
        for own in _grouped(met, lambda one: one[0].run or one[0]):
            recurring.update(own if len({slot.step for slot, _ in own}) > 1 else ())
    telling = defaultdict[object, set[tuple[int, str]]](set)
    for one, other in (pair for own in rivals for pair in combinations(own, 2)):
        words = _differences(one[1], other[1]) if numbers[one] and numbers[other] else set()
        is_setting = any(level < _SETTINGS for level, _ in words)
        repeats = 2 * shared[frozenset((one, other))] >= min(sizes[one], sizes[other]) > 0
        goes_on = None not in numbers[one] | numbers[other] and not numbers[one] & numbers[other]
        is_held_out = (one in recurring) != (other in recurring) and not is_setting
        if is_held_out or (repeats and (is_setting or not goes_on)):
            telling[one[0].run or one[0]] |= words
    return [
        " ".join(
            word
            for level, words in enumerate(own)
            for word in words
            if (level, word) in telling[slot.run or slot]
        )
        for slot, own in alike
    ]


def _split(slots: Sequence[_Slot], variants: Sequence[str]) -> list[_Slot]:
    """The first of an arm's runs keeps its id, so that adding another moves no link."""
    ids, firsts = _Distinct(slot.id for slot in slots), dict[_Slot, str]()
    split = {}
    for slot, variant in dict.fromkeys(zip(slots, variants, strict=True)):
        own = slot._replace(run=f"{slot.run}/{variant}") if slot.run and variant else slot
        if firsts.setdefault(slot, variant) != variant:
            name = ids.claim("-".join([slot.id, *variant.split()]))
            own = own._replace(id=name, pooled_as=slot.pooled_as or slot.id)
        split[slot, variant] = own
    return [split[key] for key in zip(slots, variants, strict=True)]
