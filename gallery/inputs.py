"""The INPUT arguments, and where their configuration is."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from gallery.messages import UNPACKED, GalleryError
from gallery.model.options import CONFIG_NAME
from gallery.model.samples import Input

PathLike = str | os.PathLike[str]


def parse_inputs(arguments: Iterable[PathLike]) -> list[Input]:
    inputs = []
    for argument in arguments:
        text = os.fspath(argument)
        arm, _, path = text.partition("=")
        # Run folders are often named like `lr=0.1`, so a path that exists is never split.
        if arm and path and isinstance(argument, str) and not os.path.lexists(text):
            inputs.append(Input(Path(path).expanduser(), arm))
        else:
            inputs.append(Input(Path(text)))
    if not inputs:
        raise GalleryError("No input was given.", "Name at least one file or folder of results.")
    return inputs


def parse_output(argument: PathLike) -> Path:
    """OUT comes last, so a forgotten one makes an input pass for it."""
    usage = "Give the folder for the site last: gallery build INPUT... OUT"
    if not os.fspath(argument).strip():
        raise GalleryError("OUT is empty.", f"{usage}\nFor the current folder, write a dot.")
    (as_input,) = parse_inputs([argument])
    if as_input.arm and as_input.path.exists():
        raise GalleryError(
            "This is an input, as ARM=PATH, in the place of OUT.", usage, str(argument)
        )
    return Path(argument)


def config_path(inputs: Sequence[Input], given: PathLike | None) -> Path:
    """Where the configuration is, or would be."""
    if given is not None:
        return Path(given)
    first = inputs[0].path
    return (first if first.is_dir() else first.parent) / CONFIG_NAME


# A ZIP is read as the folder that it unpacks to. Users know its files as `runs.zip/a.jsonl`.


def on_disk(path: Path) -> Path:
    """Where a file is, which may be inside an archive."""
    archive = next((above for above in path.parents if above in UNPACKED), None)
    return UNPACKED[archive] / path.relative_to(archive) if archive else path


def as_given(path: Path) -> Path:
    """What the user calls a file, which may have been unpacked from an archive."""
    for archive, folder in UNPACKED.items():
        if path.is_relative_to(folder):
            return archive / path.relative_to(folder)
    return path
