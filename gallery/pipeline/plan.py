"""From the arguments and what was read, to a Job and its Tasks."""

import filecmp
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from gallery.assess.tokens import load_tokenizer
from gallery.inputs import PathLike, config_path, on_disk, parse_inputs
from gallery.messages import (
    Diagnostic,
    GalleryError,
    Reporter,
    Warn,
    missing_extra,
    one_line,
    printable,
    suggest,
)
from gallery.model.options import Options
from gallery.model.samples import (
    Arm,
    AuthorNote,
    CheckerName,
    Input,
    Inventory,
    LabelSetting,
    Override,
    ProblemEntry,
    ProblemRow,
    exceeds,
    step_label,
)
from gallery.model.sidecars import Judgement, LabelAnswer, Sidecars
from gallery.output.manifest import Files
from gallery.readers.opening import packed_config
from gallery.render.site import Site, Surroundings, describe_site
from gallery.render.urls import slug

# The first step of every command that reads results.


class Invocation(NamedTuple):
    inputs: list[Input]
    options: Options
    reporter: Reporter


def start(arguments: Iterable[PathLike], flags: Mapping[str, Any]) -> Invocation:
    reporter = Reporter()
    inputs = parse_inputs(arguments)
    options = Options()
    if (packed := packed_config(inputs[0].path)) and flags.get("config") is None:
        if not (beside := config_path(inputs, None)).is_file():
            flags = {**flags, "config": packed}
        elif not filecmp.cmp(beside, on_disk(packed), shallow=False):
            cause = (
                f"This file is not used, because {one_line(str(beside))} lies beside the archive."
            )
            reporter.warn(Diagnostic(cause, "Choose one with --config.", str(packed)))
    if any(value is not None for value in flags.values()) or config_path(inputs, None).is_file():
        from gallery.config import load_options  # Pydantic is slow to import.

        options = load_options(inputs, flags, reporter.warn)
    reporter.quiet = options.quiet
    return Invocation(inputs, options, reporter)


# What passes between the build and whoever does the work.


@dataclass(frozen=True, slots=True)
class Job:
    """What holds for every problem."""

    site: Site
    checker: CheckerName
    regrade: bool
    tokenizer_json: str | None
    theme: Path | None
    config: Path | None
    label_lines: tuple[int | None, ...]
    database: Path
    staging: Path | None
    """None when only rows are wanted."""


class Task(NamedTuple):
    id: str
    digest: str
    size: int
    arms: tuple[str, ...]
    overrides: tuple[Override, ...]
    judgements: tuple[Judgement, ...]
    notes: tuple[AuthorNote, ...]
    answers: tuple[LabelAnswer, ...]
    settings: tuple[LabelSetting, ...]
    surroundings: Surroundings
    has_pages: bool

    @property
    def load(self) -> int:
        """How much work it is, in characters. Its pages take some beyond its text."""
        return self.size + 4_000


Batch = list[Task]


class Result(NamedTuple):
    row: ProblemRow
    files: Files


# The arms as the site shows them, and then the Job and its Tasks.

_PLACE = re.compile(r"(.+)-(?:[tm][1-9][0-9]*|answer)")
_STEP = re.compile(r"(\D*)([0-9]{1,9})")


def arrange_arms(inventory: Inventory, options: Options, warn: Warn) -> list[Arm]:
    """Configured arms come first, in the configuration's order. No two share a label.

    A table that names a run holds for each of its steps, and those stay together.
    """
    found = {arm.id: arm for arm in inventory.arms}
    names = {arm.id: [n for n in (arm.pooled_as, arm.run, arm.id) if n] for arm in inventory.arms}
    # Where two runs shared a name, the table of that name is the first one's alone.
    names |= {a.id: [a.id] for a in inventory.arms if a.pooled_as in found and not a.run}
    known = {name for own in names.values() for name in own}
    # An arm with a server may not be sampled yet.
    for name in (n for n in options.arms if n not in known and n not in options.sampling):
        cause = f"[arms] names '{one_line(name)}', which is not an arm of the input."
        warn(Diagnostic(cause, suggest(name, sorted(known)), str(options.config)))
    order = {name: place for place, name in enumerate(options.arms)}
    runs: dict[str | Arm, list[Arm]] = defaultdict(list)
    for arm in inventory.arms:
        runs[arm.run or arm].append(arm)

    def place(run: list[Arm]) -> int:
        return min(order.get(name, len(order)) for arm in run for name in names[arm.id])

    arms = []
    for run in sorted(runs.values(), key=place):
        label = options.arms.get(run[0].run or "", {}).get("label")
        # A run's name is its key, so it cannot take another's.
        renamed = label if (len(run) > 1 or run[0].pooled_as) and label not in known else None
        known.add(renamed or "")
        arms += [_configured(arm, names[arm.id], renamed, options) for arm in run]
    arms = [_with_true_limit(arm, found[arm.id], inventory, options, warn) for arm in arms]
    _warn_of_shared_anchors(arms, warn)
    arms = [
        replace(
            arm,
            label=printable(arm.label),
            model=arm.model and printable(arm.model),
            run=arm.run and printable(arm.run),
        )
        for arm in arms
    ]
    labels = Counter(arm.label for arm in arms)
    return [
        replace(arm, label=f"{arm.label} ({printable(arm.id)})") if labels[arm.label] > 1 else arm
        for arm in arms
    ]


def _configured(found: Arm, names: list[str], run: str | None, options: Options) -> Arm:
    arm = found
    for name in names:
        arm = replace(arm, **options.arms.get(name, {}))
    if run:
        arm = replace(arm, run=run)
    label = step_label(run, arm.step) if run else found.label
    arm = replace(arm, label=options.arms.get(arm.id, {}).get("label", label))
    # In a table for sampling, the model is what to ask for, and another may have answered.
    if found.asked_for and (arm.id in options.sampling or arm.model == found.asked_for):
        return replace(arm, model=found.model)
    return arm


def _with_true_limit(
    arm: Arm, recorded: Arm, inventory: Inventory, options: Options, warn: Warn
) -> Arm:
    """A limit that the arm's recorded counts contradict was not its limit."""
    longest = inventory.longest.get(arm.id, 0)
    limits = (n for n in (arm.max_tokens, recorded.max_tokens) if n and not exceeds(longest, n))
    limit = next(limits, None)
    if arm.max_tokens not in (limit, recorded.max_tokens):
        cause = (
            f"[arms] gives '{one_line(arm.id)}' a limit of {arm.max_tokens:,} tokens, but one of "
            f"its samples has {longest:,}, so that limit is not used."
        )
        warn(Diagnostic(cause, "Correct max_tokens, or remove it.", str(options.config)))
    return replace(arm, max_tokens=limit)


def plan_job(
    inventory: Inventory, arms: list[Arm], options: Options, database: Path, staging: Path | None
) -> Job:
    # A missing extra is reported here, even if every problem turns out to be unchanged.
    if options.checker == "math-verify" and not find_spec("math_verify"):
        raise missing_extra("math", "--checker math-verify")
    if options.cards and staging and not find_spec("PIL"):
        raise missing_extra("cards", "--cards")
    _refuse_shared_slugs([arm.id for arm in arms], "arms")
    has_keys = any(entry.has_expected for entry in inventory.entries)
    return Job(
        site=describe_site(
            arms,
            options,
            has_keys or inventory.has_verdicts or bool(options.verdicts),
            (entry.id for entry in inventory.entries),
        ),
        checker=options.checker,
        regrade=options.regrade,
        tokenizer_json=load_tokenizer(options.tokenizer) if options.tokenizer else None,
        theme=options.theme,
        config=options.config,
        label_lines=tuple(options.labels.values()),
        database=database,
        staging=staging,
    )


def plan_tasks(inventory: Inventory, options: Options, side: Sidecars, site: Site) -> list[Task]:
    """In the overview's order: by category, with the problems that a run repeats first."""
    runs = {arm.id: arm.run for arm in inventory.arms if arm.run}

    def is_seen_once(entry: ProblemEntry) -> bool:
        own = [runs[arm] for arm in entry.arms if arm in runs]
        return len(set(own)) == len(own)

    groups: defaultdict[str | None, list[ProblemEntry]] = defaultdict(list)
    for entry in sorted(inventory.entries, key=is_seen_once):
        groups[entry.category].append(entry)
    entries = [entry for category in _in_order(list(groups)) for entry in groups[category]]
    overrides: defaultdict[str, list[Override]] = defaultdict(list)
    for override in options.verdicts:
        overrides[override.problem].append(override)
    notes: defaultdict[str, list[AuthorNote]] = defaultdict(list)
    for note in options.notes:
        notes[note.problem].append(note)
    settings: defaultdict[str, list[LabelSetting]] = defaultdict(list)
    for setting in options.labelled:
        settings[setting.problem].append(setting)

    _refuse_shared_slugs([entry.id for entry in entries], "problems")
    ids = [entry.id for entry in entries if entry.id not in site.unpaged]
    previous = {later: earlier for earlier, later in pairwise(ids)}
    following = dict(pairwise(ids))
    return [
        Task(
            entry.id,
            entry.digest,
            entry.size,
            entry.arms,
            tuple(overrides.get(entry.id, ())),
            tuple(
                judgement
                for id in dict.fromkeys([*(move.former for move in entry.moved), entry.id])
                for judgement in side.judgements.get(id, ())
            ),
            tuple(notes.get(entry.id, ())),
            tuple(side.labels.get(entry.id, ())),
            tuple(settings.get(entry.id, ())),
            Surroundings(
                previous.get(entry.id),
                following.get(entry.id),
                inventory.blurbs.get(entry.category or ""),
            ),
            entry.id not in site.unpaged,
        )
        for entry in entries
    ]


def _in_order(categories: list[str | None]) -> list[str | None]:
    """As they came, unless they are steps of one scale, such as "Level 3" and "Level 1"."""
    steps = {name: found for name in categories if (found := _STEP.fullmatch(name or ""))}
    if len(steps) < len(categories) or len({found[1] for found in steps.values()}) > 1:
        return categories
    return sorted(categories, key=lambda name: int(steps[name][2]))


def _warn_of_shared_anchors(arms: list[Arm], warn: Warn) -> None:
    slugs = {slug(arm.id) for arm in arms}
    for anchor in sorted(slugs):
        if (place := _PLACE.fullmatch(anchor)) and place[1] in slugs:
            cause = (
                f"The link #{anchor} names both an arm and a place in the trace of '{place[1]}'."
            )
            warn(Diagnostic(cause, "Give that arm another name with ARM=PATH."))


def _refuse_shared_slugs(names: list[str], kind: str) -> None:
    owners: dict[str, str] = {}
    for name in names:
        if (owner := owners.setdefault(slug(name), name)) != name:
            raise GalleryError(
                f"The {kind} '{one_line(owner)}' and '{one_line(name)}' would share one address.",
                "Rename one of them.",
            )
