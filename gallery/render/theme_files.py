"""Templates and static files: the built-in ones, with a user's theme laid over them."""

from collections.abc import Iterator
from pathlib import Path

from gallery.messages.errors import GalleryError

_PACKAGE = Path(__file__).parent.parent
# A wheel has templates/ and static/ inside the package; a checkout has them beside it.
BUILT_IN = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

_COMMON_SCRIPTS = ("keys", "scrollers", "dialogs")
_BUNDLES = {
    "site.css": [
        f"css/{name}.css"
        for name in (
            *("colours", "base", "badges", "text", "math", "code"),
            *("overview", "figures", "list", "problem", "trace", "embed", "print"),
        )
    ],
    "scheme.js": ["js/scheme.js"],
    "overview.js": [f"js/{name}.js" for name in (*_COMMON_SCRIPTS, "find", "steps")],
    "problem.js": [
        f"js/{name}.js"
        for name in (
            *_COMMON_SCRIPTS,
            *("units", "samples", "arms", "columns", "progress", "personas", "quote", "share"),
        )
    ],
    "embed.js": ["js/scrollers.js"],
}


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
    files = _files_under(BUILT_IN / "static") | (_files_under(theme / "static") if theme else {})
    bundles = {name: list(parts) for name, parts in _BUNDLES.items()}
    styles = bundles["site.css"]
    styles += [name for name in files if name.endswith(".css") and name not in styles]
    for name, parts in bundles.items():
        texts = (files[part].read_bytes().removeprefix(b"\xef\xbb\xbf") for part in parts)
        yield f"assets/{name}", b"\n".join(texts).replace(b"\r\n", b"\n")
    bundled = {part for parts in bundles.values() for part in parts}
    for name, path in files.items():
        if name not in bundled:
            yield f"assets/{name}", path.read_bytes()
