"""Templates and static files: the built-in ones, with a user's theme laid over them."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jinja2

from gallery import wording
from gallery.errors import GalleryError
from gallery.render.site import Page, Site
from gallery.render.urls import root_of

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
            *("samples", "arms", "columns", "progress", "personas", "quote", "share"),
        )
    ],
    "embed.js": ["js/scrollers.js"],
}


def files_under(folder: Path) -> dict[str, Path]:
    """By relative name, without hidden files and editors' backups."""
    names = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        name: path
        for name, path in names.items()
        if path.is_file() and "/." not in f"/{name}" and not name.endswith("~")
    }


def theme_files(theme: Path | None) -> list[Path]:
    """All that the look of a site depends on."""
    if theme and not any((theme / part).is_dir() for part in ("templates", "static")):
        raise GalleryError(
            "The theme has no templates/ or static/ folder.",
            "Check the path, and put the theme's files in those two folders.",
            str(theme),
        )
    folders = [
        root / part for root in (BUILT_IN, theme) if root for part in ("templates", "static")
    ]
    return [path for folder in folders for path in files_under(folder).values()]


def assets(theme: Path | None) -> Iterator[tuple[str, bytes]]:
    """A theme's file replaces the built-in one of its name. Its other stylesheets come last."""
    files = files_under(BUILT_IN / "static") | (files_under(theme / "static") if theme else {})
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


class Templates:
    def __init__(self, site: Site, theme: Path | None) -> None:
        built_in = jinja2.FileSystemLoader(BUILT_IN / "templates")
        loaders = [jinja2.PrefixLoader({"default": built_in}), built_in]
        if theme:
            loaders.insert(0, jinja2.FileSystemLoader(theme / "templates", encoding="utf-8-sig"))
        self._theme = theme
        self._environment = jinja2.Environment(
            loader=jinja2.ChoiceLoader(loaders),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.globals.update(
            site=site, verdict_names=wording.VERDICT_NAMES, verdict_marks=wording.VERDICT_MARKS
        )
        self._environment.filters.update(
            count=wording.count,
            percent=wording.percent,
            percent_range=wording.percent_range,
            tokens=wording.tokens,
            grouped="{:,}".format,
        )

    def fragment(self, name: str, **values: Any) -> str:
        with self._naming_faults():
            return self._environment.get_template(name).render(values)

    def page(self, name: str, page: Page, **values: Any) -> str:
        return self.fragment(name, page=page, root=root_of(page.path), **values)

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._theme is None:
                raise
            # Jinja puts the template's own file and line into the traceback.
            frames = traceback.extract_tb(error.__traceback__)
            own = [frame for frame in frames if Path(frame.filename).is_relative_to(self._theme)]
            raise GalleryError(
                f"The theme's template failed: {type(error).__name__}: {error}",
                'Correct it. To extend a built-in template, write {% extends "default/NAME" %}.',
                own[-1].filename if own else str(self._theme),
                own[-1].lineno if own else None,
            ) from None
