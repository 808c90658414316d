"""Templates and static files: the built-in ones, with a user's theme laid over them."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path

from gallery.messages import GalleryError

_PACKAGE = Path(__file__).parent.parent
# A wheel has templates/ and static/ inside the package; a checkout has them beside it.
BUILT_IN = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

# The files that make each stylesheet, in order. site.css has every style, and problem.css only
# those of a plain comparison, which is the page that most links lead to.
_STYLESHEETS = {
    "site.css": "colours base badges text math code map overview figures list "
    "problem choices trace episode notes steps embed print",
    "problem.css": "colours base badges text math code map problem trace notes print",
}
_FOR_DEVELOPERS = re.compile(rb"/\*.*?\*/\s*|;?\s+(?=})|\s+(?={)|(?<=[{};:,])\s+", re.DOTALL)
"""Comments and white space, which no reader needs to download. No built-in string holds these."""


def _files_under(folder: Path) -> dict[str, Path]:
    """By relative name, without hidden files and editors' backups."""
    names = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path
        for name, path in names.items()
        if path.is_file() and "/." not in f"/{name}" and not name.endswith("~")
    }


def theme_files(theme: Path | None) -> list[tuple[str, Path]]:
    """All that the look of a site depends on, each with the name that it is used under."""
    if theme and not any((theme / part).is_dir() for part in ("templates", "static")):
        raise GalleryError(
            "The theme has no templates/ or static/ folder.",
            "Check the path, and put the theme's files in those two folders.",
            str(theme),
        )
    return [
        (f"{part}/{name}", path)
        for root in filter(None, (BUILT_IN, theme))
        for part in ("templates", "static")
        for name, path in _files_under(root / part).items()
    ]


def assets(theme: Path | None) -> Iterator[tuple[str, bytes]]:
    """A theme's file replaces the built-in one of its name. Its other stylesheets come last."""
    files = _built_in_static() | (_files_under(theme / "static") if theme else {})
    sheets = {
        name: [f"css/{part}.css" for part in parts.split()] for name, parts in _STYLESHEETS.items()
    }
    added = [name for name in files if name.endswith(".css") and name not in sheets["site.css"]]
    for name, parts in sheets.items():
        yield f"assets/{name}", b"\n".join(_styles(files[part]) for part in parts + added)
    for name, path in files.items():
        if not name.endswith(".css"):
            yield f"assets/{name}", path.read_bytes()


def _built_in_static() -> dict[str, Path]:
    """By their names in assets/. A site gets the scripts' bundles, and not their modules."""
    return {
        name.removeprefix("bundles/"): path
        for name, path in _files_under(BUILT_IN / "static").items()
        if not name.startswith("js/")
    }


def _styles(path: Path) -> bytes:
    text = path.read_bytes().removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    return _FOR_DEVELOPERS.sub(b"", text) if path.is_relative_to(BUILT_IN / "static") else text
