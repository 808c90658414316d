"""What each arm is called, and what is known about it."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from gallery.messages.errors import GalleryError
from gallery.messages.notices import Notices, quoted
from gallery.model import Arm
from gallery.readers import size_limits
from gallery.readers.record import ArmDetails

T = TypeVar("T")
DOUBTS = "doubts about pairing"


def names_from_paths(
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
    folder_names = _folder_names({folders[path] for path in by_folder})
    return {**stems} | {
        path: aliases.get(path) or folder_names[folders[path]] for path in by_folder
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


def limit_arms(names: Collection[str], from_paths: bool) -> None:
    if len(names) <= size_limits.ARMS:
        return
    examples = " and ".join(map(quoted, sorted(names)[:2]))
    cause = f"There are more arms than the limit of {size_limits.ARMS}, such as {examples}."
    remedy = (
        "Each file is read as an arm. If they are shards of one run, give their folder as "
        "ARM=PATH.\nIf each folder is a run, add --field arm=@folder"
        if from_paths
        else "The field that names the arm may hold something else, such as a request's id. "
        "Name another with --field arm=PATH, or none with --field arm="
    )
    raise GalleryError(cause, remedy)


def check_names(names: Iterable[str], notices: Notices) -> None:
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


def describe_arm(name: str, runs: Sequence[ArmDetails], notices: Notices) -> Arm:
    """A detail is the arm's only if its samples agree on it."""
    if len(recorded := list(dict.fromkeys(run.arm for run in runs if run.arm))) > 1:
        cause = (
            f"The name {quoted(name)} joins {len(recorded)} arms that the records tell "
            f"apart, such as {quoted(recorded[0])} and {quoted(recorded[1])}."
        )
        remedy = "Leave out ARM= to keep them apart, or add --field arm= if they are one."
        notices.add(DOUBTS, cause, remedy)
    if len(temperatures := sorted({run.temperature for run in runs} - {None}, key=str)) > 1:
        cause = (
            f"The arm {quoted(name)} joins samples of {len(temperatures)} temperatures, "
            f"such as {temperatures[0]:g} and {temperatures[1]:g}."
        )
        remedy = "To keep them apart, use ARM=PATH or --field arm=model+temperature"
        notices.add(DOUBTS, cause, remedy)
    usual = [run for run in runs if not run.resampled]
    label = _only(run.label for run in runs)
    return Arm(
        name,
        label if label and label.endswith(f" {name}") else name,
        _only(run.model for run in runs if run.model),
        _only(run.temperature for run in runs if run.temperature is not None),
        _only(run.max_tokens for run in usual if run.max_tokens),
    )


def _only(values: Iterable[T]) -> T | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
