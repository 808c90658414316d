"""Arguments and exit codes. Each command imports its work when it runs, so help is quick."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from gallery.cli.ask import dispersion, judge, label, sample
from gallery.cli.flags import SITE_FLAGS, Inputs, Version, with_shared_flags
from gallery.messages import Diagnostic, GalleryError, file_size, one_line

app = typer.Typer(
    help="Turn model outputs into a static site where reasoning traces are read side by side.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _main(version: Version = False) -> None:
    pass


@app.command()
@with_shared_flags
def build(
    flags: dict[str, Any],
    inputs: Inputs,
    out: Annotated[str, Argument(metavar="OUT", help="The folder for the site.")],
) -> None:
    """Write the site."""
    from gallery.inputs import parse_output
    from gallery.pipeline.build import build_site
    from gallery.pipeline.plan import start

    run = start(inputs, flags)
    built = build_site(run, parse_output(out))
    if not run.options.quiet:
        print(
            f"Built {built.extent}: {file_size(built.size)} in {built.files:,} files, "
            f"{built.written:,} written. Open {one_line(str(built.overview))}"
        )


@app.command()
@with_shared_flags
def check(
    flags: dict[str, Any],
    inputs: Inputs,
    json: Annotated[bool, Option("--json", help="Print what data.json would hold.")] = False,
    verdicts: Annotated[
        bool, Option("--verdicts", help="Print [[verdicts]] for ungraded and disputed samples.")
    ] = False,
) -> None:
    """Say what was understood, and write nothing."""
    from gallery.cli.check import describe, describe_verdicts, verdict_blocks
    from gallery.pipeline.build import examine
    from gallery.pipeline.plan import start
    from gallery.render.data import data_json

    if json and verdicts:
        raise typer.BadParameter("Give --json or --verdicts, not both.")
    run = start(inputs, flags)
    inventory, site, study = examine(run)
    if json:
        sys.stdout.writelines(data_json(site, study, run.options.caveats))
    elif verdicts:
        print(verdict_blocks(study))
    else:
        print(f"{describe(inventory).rstrip()}\n\n{describe_verdicts(study)}")


@app.command()
@with_shared_flags
def stats(
    flags: dict[str, Any],
    inputs: Inputs,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown for a post.")] = False,
) -> None:
    """Print the comparison."""
    from gallery.cli.stats import as_markdown, as_text
    from gallery.pipeline.build import examine
    from gallery.pipeline.plan import start

    run = start(inputs, flags)
    _, site, study = examine(run)
    print((as_markdown if markdown else as_text)(site.title, study, run.options.caveats))


@app.command()
@with_shared_flags
def serve(
    flags: dict[str, Any],
    inputs: Inputs,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    review: Annotated[
        bool, Option("--review", help="Set verdicts and write notes in the browser.")
    ] = False,
) -> None:
    """Preview on 127.0.0.1, rebuilding on change."""
    from gallery.server.serve import serve

    serve(inputs, flags, port, review)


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


app.command()(sample)
app.command()(with_shared_flags(judge, without=SITE_FLAGS))
app.command()(with_shared_flags(label, without=SITE_FLAGS))
app.command()(with_shared_flags(dispersion, without=SITE_FLAGS))


def run() -> None:
    try:
        try:
            _write_utf8()
            app(prog_name="gallery")
        finally:
            sys.stdout.flush()
    except GalleryError as error:
        _fail(str(error))
    except BrokenPipeError:
        _drop_output()  # The reader, such as `head`, has had enough.
        sys.exit(1)
    except OSError as error:
        _drop_output()
        place = error.filename or "standard output"
        _fail(str(Diagnostic(f"{error.strerror}.", "Check that the disk has room.", str(place))))
    except MemoryError:
        _fail("There is not enough memory.\n  Use fewer processes, with --jobs 1, or less input.")


def _write_utf8() -> None:
    """A Windows pipe has a legacy encoding, and JSON and TOML must come out as UTF-8."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _drop_output() -> None:
    """Python would otherwise try again at exit, and print that it failed."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(1)
