"""Fill the templates. A fault in a theme's template is reported with its file and line."""

import traceback
from pathlib import Path
from typing import Any, ClassVar

import jinja2
from jinja2.bccache import Bucket
from markupsafe import Markup

from gallery import messages
from gallery.messages import GalleryError
from gallery.render.site import Page, Site
from gallery.render.theme_files import BUILT_IN


class _Compiled(jinja2.BytecodeCache):
    """Compiling takes longer than a small build, and `gallery serve` builds again and again."""

    _code: ClassVar[dict[str, bytes]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


def _environment(theme: Path | None) -> jinja2.Environment:
    built_in = jinja2.FileSystemLoader(BUILT_IN / "templates")
    loaders = [jinja2.PrefixLoader({"default": built_in}), built_in]
    if theme:
        loaders.insert(0, jinja2.FileSystemLoader(theme / "templates", encoding="utf-8-sig"))
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # It finds almost nothing to fold, and slows compiling.
        bytecode_cache=_Compiled(),
    )
    environment.globals.update(
        verdict_names=messages.VERDICT_NAMES, verdict_marks=messages.VERDICT_MARKS
    )
    environment.filters.update(
        count=messages.count,
        percent=messages.percent,
        percent_range=messages.percent_range,
        figure=messages.figure,
        recorded=messages.recorded,
        figure_range=messages.figure_range,
        isolated=messages.isolated,
        tokens=messages.tokens,
        grouped="{:,}".format,
    )
    return environment


class Templates:
    def __init__(self, site: Site, theme: Path | None) -> None:
        self._theme = theme
        self._environment = _environment(theme)
        self._environment.globals["site"] = site

    def page(self, name: str, page: Page, **values: Any) -> str:
        try:
            template = self._environment.get_template(name)
            return template.render(values, page=page, root=page.root)
        except Exception as error:
            self._blame_theme(error)
            raise

    def part(self, macro: str, *arguments: object) -> Markup:
        """Call a macro of sample.html."""
        try:
            module = self._environment.get_template("sample.html").module
            return Markup(getattr(module, macro)(*arguments))
        except Exception as error:
            self._blame_theme(error)
            raise

    def _blame_theme(self, error: Exception) -> None:
        if self._theme is None:
            return
        # Jinja puts the template's own file and line into the traceback.
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(self._theme)]
        raise GalleryError(
            f"The theme's template failed: {type(error).__name__}: {error}",
            'Correct it. To extend a built-in template, write {% extends "default/NAME" %}.',
            own[-1].filename if own else str(self._theme),
            own[-1].lineno if own else None,
        ) from None
