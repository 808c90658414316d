"""The files that the inputs stand for."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from gallery.messages.errors import GalleryError
from gallery.model import Input
from gallery.readers.source import Fields, InputFile

_MANIFEST = ".gallery-manifest.json"
_DATA_SUFFIX = re.compile(r"\.(jsonl?|ndjson|[ct]sv|parquet|eval)(\.gz|\.zst)?$", re.IGNORECASE)
_DOUBTFUL_SUFFIX = re.compile(r"^[^.]*$|\.(txt|out|gz|zst)$", re.IGNORECASE)
_NEVER_DATA = re.compile(
    r"\.|~\$|(gallery\.(toml|judgements|dispersion)|__pycache__|__MACOSX|node_modules)$|.*\.html?$"
    r"|(readme|licen[cs]e|copying|notice|cname)(\.md|\.txt|\.rst)?$",
    re.IGNORECASE,
)


def has_data_suffix(path: Path) -> bool:
    return _DATA_SUFFIX.search(path.name) is not None


def may_hold_results(file: InputFile) -> bool:
    """Code, logs and images in a folder are not even opened."""
    name = file.path.name
    return file.named or has_data_suffix(file.path) or bool(_DOUBTFUL_SUFFIX.search(name))


def discover(
    inputs: Sequence[Input], fields: Fields, problems: Path | None, skip: Callable[[Path], bool]
) -> list[InputFile]:
    """Each file once for each arm name given to it, in the order of the inputs."""
    problems_file = problems.resolve() if problems else None
    found: dict[Path, list[InputFile]] = {}
    for given in inputs:
        if not given.path.exists():
            cause = "There is no such file or folder."
            raise GalleryError(cause, "Check the path.", str(given.path))
        named = not given.path.is_dir()
        for path in [given.path] if named else _walk(given.path, skip, set(), set()):
            real = path.resolve()
            if named or real != problems_file:
                stem = _DATA_SUFFIX.sub("", path.name) if has_data_suffix(path) else path.stem
                _add(found.setdefault(real, []), InputFile(path, fields, stem, given.arm, named))
    return [file for files in found.values() for file in files]


def _add(earlier: list[InputFile], file: InputFile) -> None:
    for index, other in enumerate(earlier):
        if file.arm in (None, other.arm) or other.arm is None:
            earlier[index] = other._replace(
                arm=other.arm or file.arm, named=other.named or file.named
            )
            return
    earlier.append(file)


def _walk(
    folder: Path, skip: Callable[[Path], bool], built: set[Path], visited: set[Path]
) -> Iterator[Path]:
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    built = built | _built_files(folder)
    try:
        entries = sorted(folder.iterdir(), key=lambda path: path.name)
    except OSError as error:
        cause = f"This folder cannot be read: {error.strerror}."
        raise GalleryError(cause, "Check its permissions.", str(folder)) from None
    for path in entries:
        if _NEVER_DATA.match(path.name) or path in built or skip(path):
            continue
        if path.is_dir():
            yield from _walk(path, skip, built, visited)
        elif path.is_file() or (path.is_symlink() and has_data_suffix(path)):
            yield path


def _built_files(folder: Path) -> set[Path]:
    """What a gallery built into this folder wrote there."""
    try:
        files = json.loads((folder / _MANIFEST).read_bytes())["files"]
        return {folder / name for name in files}
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return set()
