"""What each arm is called, and what is known about it."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from gallery.model import Arm
from gallery.readers.record import ArmDetails
from gallery.readers.source import Source

T = TypeVar("T")


def names_from_paths(
    sources: Sequence[Source], lone_problems: Mapping[Path, str]
) -> dict[Path, str]:
    """The file's name, or its folder's where the file's name does not tell arms apart.

    `lone_problems` has the problem of each file that is a single record.
    """
    folders = {source.path: Path(os.path.abspath(source.path)).parent for source in sources}  # noqa: PTH100
    folders_by_stem = defaultdict(set)
    lone_by_folder = defaultdict(list)
    for source in sources:
        folders_by_stem[source.stem].add(folders[source.path])
        if source.path in lone_problems:
            lone_by_folder[folders[source.path]].append(lone_problems[source.path])
    several_problems = {folder for folder, lone in lone_by_folder.items() if len(set(lone)) > 1}

    def takes_folder(source: Source) -> bool:
        folder = folders[source.path]
        if source.stem and source.path in lone_problems and len(lone_by_folder[folder]) > 1:
            # The folder holds a file for each problem of one arm, or for each arm of one problem.
            return folder in several_problems
        return not source.stem or len(folders_by_stem[source.stem]) > 1

    by_folder = {source.path for source in sources if takes_folder(source)}
    folder_names = _folder_names({folders[path] for path in by_folder})
    return {
        source.path: folder_names[folders[source.path]] if source.path in by_folder else source.stem
        for source in sources
    }


def _folder_names(folders: set[Path]) -> dict[Path, str]:
    """Each folder's name, with as many of its parents' as it takes to be the only one."""
    endings = Counter(f.parts[start:] for f in folders for start in range(len(f.parts)))
    names = {}
    for folder in folders:
        depth = 1
        while endings[folder.parts[-depth:]] > 1:
            depth += 1
        names[folder] = "/".join(folder.parts[-depth:])
    return names


def describe_arm(name: str, runs: Sequence[ArmDetails]) -> Arm:
    """A detail is the arm's only if its samples agree on it."""
    usual = [run for run in runs if not run.resampled]
    label = _only(run.label for run in runs)
    return Arm(
        name,
        label if label and label.endswith(f" {name}") else name,
        _only(run.model for run in runs if run.model),
        _only(run.temperature for run in runs if run.temperature is not None),
        _only(run.max_tokens for run in usual),
    )


def _only(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
