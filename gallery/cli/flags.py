"""The arguments of every command that reads results."""

import inspect
from collections.abc import Callable, Collection
from enum import StrEnum
from typing import Annotated, Any, get_args

import typer
from typer import Argument, Option

from gallery.messages import one_line, suggest
from gallery.model.options import FLAGS, NAMING, TYPES
from gallery.model.roles import ROLES
from gallery.model.samples import CheckerName
from gallery.version import __version__

Command = Callable[..., None]
Inputs = Annotated[list[str], Argument(metavar="INPUT", help="A file, a folder, or ARM=PATH.")]

SITE_FLAGS = (
    "title",
    "base_url",
    "index_page",
    "theme",
    "max_samples",
    "page_share",
    "cards",
    "search",
    "force",
)
"""They change only the pages, so a command that writes none does not take them."""

# Typer offers a choice only from an enumeration.
_Checker = StrEnum("_Checker", {name: name for name in get_args(CheckerName)})  # type: ignore[misc]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gallery {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
]


def _annotation(name: str) -> Any:
    kinds: dict[Any, Any] = {bool: bool, int | None: int, float: float, CheckerName: _Checker}
    kind, flag = kinds.get(TYPES[name], str), FLAGS[name]
    least, most = {int: (1, None), float: (0, 1)}.get(kind, (None, None))
    option = Option(metavar=flag.metavar, help=flag.help, min=least, max=most, show_default=False)
    return Annotated[kind | None, option]


def _shared() -> dict[str, Any]:
    """None means "not given", which lets gallery.toml decide."""
    config = Option(metavar="FILE", help="Default: gallery.toml in the first input's folder.")
    field = Option(metavar="ROLE=PATH", help=f"Where a role is in a record: {', '.join(ROLES)}.")
    score = Option("--score", metavar="NAME=PATH", help="A number to take as a score.")
    show = Option(metavar="NAME=PATH", help="A text to put on each sample's card.")
    force = Option("--force", help="Replace files that are in the way.")
    return {
        "config": Annotated[str | None, config],
        "field": Annotated[list[str] | None, field],
        "scores": Annotated[list[str] | None, score],
        "show": Annotated[list[str] | None, show],
        **{name: _annotation(name) for name in FLAGS},
        "force": Annotated[bool | None, force],
        "version": Version,
    }


def with_shared_flags(command: Command, without: Collection[str] = ()) -> Command:
    """Give a command the shared flags. It receives them together, as its `flags` argument."""
    kinds = {name: kind for name, kind in _shared().items() if name not in without}

    def invoke(**values: Any) -> None:
        flags = {name: values.pop(name) for name in kinds}
        del flags["version"]
        flags["fields"] = parse_fields(flags.pop("field") or []) or None
        for table, flag in NAMING.items():
            flags[table] = _parse_named(flags[table] or [], flag) or None
        flags["checker"] = flags["checker"] and flags["checker"].value
        command(flags=flags, **values)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "flags"]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in kinds.items()
    ]
    invoke.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    invoke.__name__, invoke.__doc__ = command.__name__, command.__doc__
    return invoke


def _parse_named(pairs: list[str], flag: str) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, path = pair.partition("=")
        if not equals or not name.strip():
            example = "quality=judge.rating" if flag == "score" else "Reason=judge.explanation"
            message = f"'{one_line(pair)}' is not NAME=PATH. For example: {example}"
            raise typer.BadParameter(message, param_hint=f"--{flag}")
        paths.setdefault(name.strip(), []).append(path)
    return paths


def parse_fields(pairs: list[str]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for pair in pairs:
        role, equals, path = pair.partition("=")
        if not equals or role not in ROLES:
            hint = suggest(role, ROLES) if equals else "For example: completion=output"
            message = f"'{one_line(pair)}' is not ROLE=PATH with a known role. {hint}"
            raise typer.BadParameter(message, param_hint="--field")
        fields.setdefault(role, []).append(path)
    return fields
