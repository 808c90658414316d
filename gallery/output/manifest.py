"""The list of files that the tool wrote, with their hashes. It is fit to commit."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from gallery.messages.errors import GalleryError

MANIFEST_NAME = ".gallery-manifest.json"
FORMAT = 1
_PIECE = 1000

Listing = Mapping[str, str]
"""Path within OUT to hash. While a commit is under way, old and new hashes joined by spaces."""

# A manifest arrives with a cloned repository, so it may name nothing outside the site.
_HASHES = re.compile(r"\w+(?: \w+)*", re.ASCII)
_NAME = r"[^/\\:\0\ud800-\udfff]{1,255}"
_INSIDE = re.compile(rf"(?:(?!\.\.?/|\.git/){_NAME}/)*(?!\.\.?$|\.git$){_NAME}", re.IGNORECASE)


def read_manifest(out: Path, force: bool) -> Listing:
    path = out / MANIFEST_NAME
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise GalleryError(
                "This site was built by a newer version of gallery.",
                "Upgrade trace-gallery, or build into another folder.",
                str(path),
            )
        files: Listing = manifest["files"]
        if all(
            _INSIDE.fullmatch(name) and _HASHES.fullmatch(hashes) for name, hashes in files.items()
        ):
            return files
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    if force:
        return {}
    raise GalleryError(
        "The list of generated files is damaged, so they cannot be told from yours.",
        "Restore it from version control, or pass --force to write the site and a new list.",
        str(path),
    )


def manifest_text(*listings: Listing, without: Iterable[str] = ()) -> Iterator[str]:
    """Later listings win. A file goes on each line, and a long list is never held as text."""
    files: dict[str, str] = {}
    for listing in listings:
        files |= listing
    for name in without:
        del files[name]
    names = sorted(files)
    yield f'{{"format": {FORMAT}, "files": {{'
    for start in range(0, len(names), _PIECE):
        piece = {name: files[name] for name in names[start : start + _PIECE]}
        yield ("," if start else "") + "\n" + json.dumps(piece, separators=(",\n", ": "))[1:-1]
    yield "\n}}\n"
