"""`gallery sample`: its arguments, and what it prints."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from gallery.cli.flags import parse_fields
from gallery.cli.server_flags import PARALLEL, TIMEOUT, ApiKeyEnv, Parallel, Timeout
from gallery.messages.errors import GalleryError, one_line
from gallery.messages.reporter import Reporter
from gallery.messages.wording import count


class Redo(StrEnum):
    CUT_OFF = "cut-off"


def sample(
    problems: Annotated[Path, Argument(metavar="PROBLEMS", help="A file of problems.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder for each ARM.jsonl.")],
    config: Annotated[
        Path | None, Option(metavar="FILE", help="The arms. Default: gallery.toml in DIR.")
    ] = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="A server for one arm, up to /v1.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model at --url.")] = None,
    arm: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this arm; repeat it for more. With --url, its name."),
    ] = None,
    samples: Annotated[
        int, Option(metavar="N", min=1, max=100_000, help="How many each problem should have.")
    ] = 1,
    redo: Annotated[
        Redo | None, Option(help="Draw these again, as further samples. Needs --max-tokens.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", min=1, help="Default: the arm's, or 4096.")
    ] = None,
    temperature: Annotated[
        float | None, Option(metavar="T", min=0, help="Default: the arm's, or 1.")
    ] = None,
    template: Annotated[
        Path | None, Option(metavar="FILE", help="A raw prompt that holds {problem}.")
    ] = None,
    stop: Annotated[list[str] | None, Option(metavar="TEXT", help="A stop string.")] = None,
    api_key_env: ApiKeyEnv = None,
    field: Annotated[
        list[str] | None, Option(metavar="ROLE=PATH", help="Where a role is in PROBLEMS.")
    ] = None,
    parallel: Parallel = PARALLEL,
    timeout: Timeout = TIMEOUT,
    force: Annotated[bool, Option("--force", help="Mix changed settings into an arm.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print no progress.")] = False,
) -> None:
    """Ask a model server for samples of each problem."""
    from gallery.client import sample_setup, sampling
    from gallery.client.arms import sampled_arm

    names = arm or []
    if bool(url) != bool(model):
        raise BadParameter("Give --url and --model together.")
    if url and (config or len(names) > 1):
        raise BadParameter("--url makes one arm, so give no --config and at most one --arm.")
    if api_key_env and not url:
        raise BadParameter("--api-key-env goes with --url. In a table, set api_key_env.")
    if redo and not max_tokens:
        raise BadParameter("--redo needs --max-tokens, the limit of the new draws.")
    given = {"max_tokens": max_tokens, "temperature": temperature, "template": template}
    flags = {**given, "stop": stop or None, "api_key_env": api_key_env}
    flags = {name: value for name, value in flags.items() if value is not None}

    reporter = Reporter()
    options = sample_setup.sampling_options(
        folder, config, parse_fields(field or []), reporter.warn
    )
    reporter.quiet = quiet or options.quiet
    reporter.settle(strict=False)  # A misspelt key may be the cause of an error below.
    if url and model:
        tables = sample_setup.lone_table(url, model, names, flags)
    else:
        tables = sample_setup.configured_tables(options, names, flags)
    arms = [sampled_arm(name, table, timeout, reporter.warn) for name, table in tables.items()]
    for each in arms:
        if (folder / each.file_name).resolve() == problems.resolve():
            cause = "An arm's samples would be written into the problems file."
            raise GalleryError(cause, "Choose another folder or arm name.", str(problems))
        if not redo:
            sample_setup.warn_of_contradictions(options, each, reporter.warn)
    listed = sampling.read_problems(problems, options.fields, reporter.warn)
    order = sampling.Order(samples, bool(redo), parallel, force)
    results = sampling.sample(listed, arms, folder, order, reporter)
    if not reporter.quiet:
        for path, added, cut_off in (result for result in results if result.added):
            cut = f", {cut_off:,} of them cut off" if cut_off else ""
            print(f"Added {count(added, 'sample')} to {one_line(str(path))}{cut}.")
        words = ["gallery", "build", folder, "site", *(("--config", config) if config else ())]
        print(f"To make the site, run: {one_line(shlex.join(map(str, words)))}")
