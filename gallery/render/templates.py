"""Fill the templates. A fault in a theme's template is reported with its file and line."""

import re
import traceback
from functools import lru_cache
from pathlib import Path
from typing import Any

import jinja2
import markupsafe
from jinja2 import compiler, nodes
from jinja2.bccache import Bucket

from gallery.messages import wording
from gallery.messages.errors import GalleryError
from gallery.render.bytecode import BYTECODE
from gallery.render.frame import Frame, gap
from gallery.render.site import Page, Site
from gallery.render.theme_files import BUILT_IN


class _Compiled(jinja2.BytecodeCache):
    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(BYTECODE.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        BYTECODE[bucket.key] = bucket.bytecode_to_string()


_SPECIAL = re.compile("[&<>\"']")


def quick_escape(value: object) -> str:
    """The same result as `markupsafe.escape`, which alone took half of a page's time."""
    if type(value) is str:
        return _escape_text(value)
    if type(value) is markupsafe.Markup:
        return value
    return str(value) if type(value) is int else markupsafe.escape(value)


@lru_cache(maxsize=512)
def _escape_text(text: str) -> str:
    return markupsafe.escape(text) if _SPECIAL.search(text) else text


class _Generator(compiler.CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: compiler.Frame | None = None) -> None:
        super().visit_Template(node, frame)
        self.writeline(f"from {__name__} import quick_escape as escape")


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
    environment.code_generator_class = _Generator
    environment.globals.update(
        gap=gap, verdict_names=wording.VERDICT_NAMES, verdict_marks=wording.VERDICT_MARKS
    )
    environment.filters.update(
        count=wording.count,
        percent=wording.percent,
        percent_range=wording.percent_range,
        tokens=wording.tokens,
        grouped="{:,}".format,
    )
    return environment


def compile_built_in() -> None:
    environment = _environment(None)
    for name in environment.list_templates(["html"]):
        if not name.startswith("default/"):
            environment.get_template(name)


class Templates:
    def __init__(self, site: Site, theme: Path | None) -> None:
        self._theme = theme
        self._environment = _environment(theme)
        self._environment.globals["site"] = site
        self.frame = lru_cache(maxsize=1024)(self._frame)

    def page(self, name: str, page: Page, **values: Any) -> str:
        try:
            template = self._environment.get_template(name)
            return template.render(values, page=page, root=page.root)
        except Exception as error:
            self._blame_theme(error)
            raise

    def _frame(self, macro: str, *arguments: object) -> Frame:
        """Call a macro of sample.html."""
        try:
            module = self._environment.get_template("sample.html").module
            return Frame(getattr(module, macro)(*arguments))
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
