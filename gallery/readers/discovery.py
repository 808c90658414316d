"""The files that the inputs stand for."""

import filecmp
import json
import os
import re
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path

from gallery.messages.errors import GalleryError
from gallery.model import Input
from gallery.readers.containers.zip_file import result_members, unpack
from gallery.readers.source import DATA_SUFFIX, Fields, InputFile

Skip = Callable[[Path], bool]

_MANIFEST = ".gallery-manifest.json"
_OWN_FILES = ("gallery.toml", "gallery.judgements", "gallery.dispersion")
_IGNORED_FILE = re.compile(
    r"~\$|.*\.html?$|(readme|licen[cs]e|copying|notice|cname)(\.md|\.txt|\.rst)?$", re.IGNORECASE
)
_COPY = re.compile(r"~$|\.(bak|backup|orig|old|save|te?mp|log)[\d._-]*$", re.IGNORECASE)
# The `.5-7b` of `qwen2.5-7b` is no suffix.
_OTHER_SUFFIX = re.compile(r"\.([a-z]+|bz2)$", re.IGNORECASE)


def discover(
    inputs: Sequence[Input], fields: Fields, problems: Path | None, skip: Skip
) -> list[InputFile]:
    """Each file once for each arm name given to it, in the order of the inputs."""
    problems_file = problems.resolve() if problems else None
    found: dict[Path, list[InputFile]] = {}
    for given in inputs:
        if not given.path.exists():
            cause = "There is no such file or folder."
            raise GalleryError(cause, "Check the path.", str(given.path))
        named = not given.path.is_dir()
        for path in [given.path] if named else walk(given.path, skip):
            real = path.resolve()
            if (named or real != problems_file) and path.name not in _OWN_FILES:
                file = InputFile(path, fields, stem_of(path), given.arm, named)
                _add(found.setdefault(real, []), file)
    return [file for files in found.values() for file in files]


def stem_of(path: Path) -> str:
    suffix = DATA_SUFFIX if DATA_SUFFIX.search(path.name) else _OTHER_SUFFIX
    return suffix.sub("", path.name)


def may_be_copy(file: InputFile, used: Container[Path]) -> bool:
    """Whether it is named as a backup or a log, or after a file that was read."""
    if file.is_declared:
        return False
    name = file.path.name
    originals = (file.path.with_name(name[:end]) for end in range(2, len(name)))
    return bool(_COPY.search(name)) or any(
        path in used and DATA_SUFFIX.search(path.name) for path in originals
    )


def with_archives_unpacked(files: list[InputFile], scratch: Path) -> Iterator[InputFile]:
    """A ZIP of result files is read as the folder that it would unpack to, under `scratch`."""
    read = {(file.path, file.arm) for file in files}
    for file in files:
        if not (members := result_members(file.path)):
            yield file
            continue
        # Arms may be named after folders, so the archive's own are repeated.
        folder = scratch.joinpath(*file.path.resolve().parent.parts[1:], file.stem)
        unpack(file.path, members, folder)
        for path in walk(folder, lambda _: False):
            inside = path.relative_to(folder)
            # An archive often lies beside what was unpacked from it.
            copies = (file.path.parent / above / inside for above in ("", file.stem))
            is_copy = any((c, file.arm) in read and filecmp.cmp(path, c, False) for c in copies)
            if not is_copy and path.name not in _OWN_FILES:
                shown = str(file.path / inside)
                yield InputFile(path, file.fields, stem_of(path), file.arm, False, shown)


def _add(earlier: list[InputFile], file: InputFile) -> None:
    for index, other in enumerate(earlier):
        if file.arm in (None, other.arm) or other.arm is None:
            earlier[index] = other._replace(
                arm=other.arm or file.arm, named=other.named or file.named
            )
            return
    earlier.append(file)


def walk(top: Path, skip: Skip) -> Iterator[Path]:
    """In sorted order, without hidden entries, built galleries and files that are never data."""
    visited: set[Path] = set()
    built: set[str] = set()

    def files_in(folder: Path) -> Iterator[Path]:
        if (real := folder.resolve()) in visited:
            return
        visited.add(real)
        built.update(_built(folder))
        for entry in _entries(folder):
            if entry.name.startswith(".") or entry.path in built or skip(path := Path(entry.path)):
                continue
            if path.is_dir():
                yield from files_in(path)
            elif not _IGNORED_FILE.match(entry.name) and (
                path.is_file() or (entry.is_symlink() and DATA_SUFFIX.search(entry.name))
            ):
                yield path

    return files_in(top)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        cause = f"This folder cannot be read: {error.strerror}."
        raise GalleryError(cause, "Check its permissions.", str(folder)) from None


def _built(folder: Path) -> set[str]:
    """What a gallery built into this folder wrote there, spelt as `scandir` will spell it.

    A problem's own folder, such as `raw/a`, stands for its files. The user may share `raw` itself.
    """
    try:
        files = json.loads((folder / _MANIFEST).read_bytes())["files"]
        tops = {"/".join(name.split("/", 2)[:2]).replace("/", os.sep) for name in files}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return set()
    # `scandir` starts the entries of "." with "./", and `Path` drops that from those below.
    inside = "" if folder == Path() else f"{folder}{os.sep}"
    return {inside + name if os.sep in name else f"{folder}{os.sep}{name}" for name in tops}
