"""Arguments and exit codes. Each command imports its work when it runs, so help is quick."""

import inspect
import io
import signal
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from gallery.messages.errors import GalleryError, one_line, suggest
from gallery.messages.wording import file_size
from gallery.model import ROLES
from gallery.version import __version__

app = typer.Typer(
    help="Turn model outputs into a static site where reasoning traces are read side by side.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Command = Callable[..., None]
Inputs = Annotated[list[str], Argument(metavar="INPUT", help="A file, a folder, or ARM=PATH.")]


class Checker(StrEnum):
    builtin = "builtin"
    math_verify = "math-verify"


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gallery {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
]


def _text(metavar: str, text: str) -> Any:
    return Annotated[str | None, Option(metavar=metavar, help=text)]


def _number(text: str) -> Any:
    return Annotated[int | None, Option(metavar="N", min=1, help=text)]


def _switch(text: str) -> Any:
    return Annotated[bool | None, Option(help=text, show_default=False)]


# None means "not given", which lets gallery.toml decide.
_SHARED_FLAGS = {
    "config": _text("FILE", "Default: gallery.toml in the first input's folder."),
    "problems": _text("FILE", "Problem text, expected answers and categories, joined by id."),
    "field": Annotated[
        list[str] | None,
        Option(metavar="ROLE=PATH", help=f"Where a role is in a record: {', '.join(ROLES)}."),
    ],
    "title": _text("TEXT", "The site's title."),
    "base_url": _text(
        "URL", "Where the site will be, for canonical links, previews and a sitemap."
    ),
    "index_page": _text("NAME", "The overview's file name. Default: index.html."),
    "theme": _text("DIR", "A folder of templates/ and static/ that override the built-in ones."),
    "tokenizer": _text("NAME_OR_FILE", "Count tokens exactly where no count is recorded."),
    "checker": Annotated[Checker | None, Option(help="Who judges answers. Default: builtin.")],
    "regrade": _switch("Use the checker's verdicts in place of recorded ones."),
    "max_samples": _number("Render only the first N samples per arm. Statistics cover all."),
    "cards": _switch("Draw a preview image per problem."),
    "jobs": _number("The most processes. Default: one per core."),
    "strict": _switch("Turn every warning into an error."),
    "force": Annotated[bool | None, Option("--force", help="Replace files that are in the way.")],
    "quiet": _switch("Print no progress and no closing line."),
    "version": Version,
}


def _reads_results(command: Command) -> Command:
    """Register a command that takes the shared flags as its `flags` argument."""

    def invoke(**values: Any) -> None:
        flags = {name: values.pop(name) for name in _SHARED_FLAGS}
        del flags["version"]
        flags["fields"] = _fields(flags.pop("field") or []) or None
        flags["checker"] = flags["checker"] and flags["checker"].value
        command(flags=flags, **values)

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "flags"]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _SHARED_FLAGS.items()
    ]
    invoke.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    invoke.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    app.command(command.__name__, help=command.__doc__)(invoke)
    return command


def _fields(pairs: list[str]) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for pair in pairs:
        role, equals, path = pair.partition("=")
        if not equals or role not in ROLES:
            hint = suggest(role, ROLES) if equals else "For example: completion=output"
            message = f"'{one_line(pair)}' is not ROLE=PATH with a known role. {hint}"
            raise typer.BadParameter(message, param_hint="--field")
        fields.setdefault(role, []).append(path)
    return fields


@app.callback()
def _main(version: Version = False) -> None:
    pass


@_reads_results
def build(
    flags: dict[str, Any],
    inputs: Inputs,
    out: Annotated[str, Argument(metavar="OUT", help="The folder for the site.")],
) -> None:
    """Write the site."""
    from gallery.pipeline.flow import build_site
    from gallery.pipeline.start import start

    run = start(inputs, flags)
    built = build_site(run.inputs, Path(out), run.options, run.reporter)
    if not run.options.quiet:
        print(
            f"Built {built.extent}: {file_size(built.size)} in {built.files:,} files, "
            f"{built.written:,} written. Open {one_line(str(built.overview))}"
        )


@_reads_results
def check(
    flags: dict[str, Any],
    inputs: Inputs,
    json: Annotated[bool, Option("--json", help="Print what data.json would hold.")] = False,
    verdicts: Annotated[
        bool, Option("--verdicts", help="Print [[verdicts]] for ungraded and disputed samples.")
    ] = False,
) -> None:
    """Say what was understood, and write nothing."""
    from gallery.cli.check_input import describe
    from gallery.cli.check_verdicts import describe_verdicts, verdict_blocks
    from gallery.pipeline.flow import examine
    from gallery.pipeline.start import start
    from gallery.render.overview.data import data_json

    if json and verdicts:
        raise typer.BadParameter("Give --json or --verdicts, not both.")
    run = start(inputs, flags)
    inventory, site, study = examine(*run)
    if json:
        sys.stdout.writelines(data_json(site, study, run.options.caveats))
    elif verdicts:
        print(verdict_blocks(study))
    else:
        print(f"{describe(inventory).rstrip()}\n\n{describe_verdicts(study)}")


@_reads_results
def stats(
    flags: dict[str, Any],
    inputs: Inputs,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown for a post.")] = False,
) -> None:
    """Print the comparison."""
    from gallery.cli.stats import as_markdown, as_text
    from gallery.pipeline.flow import examine
    from gallery.pipeline.start import start

    run = start(inputs, flags)
    _, site, study = examine(*run)
    print((as_markdown if markdown else as_text)(site.title, study, run.options.caveats))


@_reads_results
def serve(
    flags: dict[str, Any],
    inputs: Inputs,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Preview on 127.0.0.1, rebuilding on change."""
    from gallery.server.watch import serve

    serve(inputs, flags, port)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of results.")] = Path(),
    pages: Annotated[bool, Option("--pages", help="Add a GitHub Pages workflow.")] = False,
    source: Annotated[
        str | None,
        Option(metavar="GIT_URL", help="Where the workflow installs trace-gallery from."),
    ] = None,
) -> None:
    """Write a commented gallery.toml. It overwrites nothing."""
    from gallery.cli.init import init

    for message in init(folder, pages, source):
        print(message)


def run() -> None:
    # A Windows pipe has a legacy encoding, and JSON and TOML must come out as UTF-8.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # So that staged files are removed.
    try:
        app(prog_name="gallery")
    except GalleryError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
