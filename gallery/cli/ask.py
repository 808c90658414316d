"""The commands that ask a model: their arguments, and what they print."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from gallery.cli.flags import Inputs, parse_fields
from gallery.messages import GalleryError, Reporter, count, one_line

PARALLEL = 8
TIMEOUT = 1800.0

ApiKeyEnv = Annotated[
    str | None, Option(metavar="NAME", help="The environment variable that holds the key.")
]
Parallel = Annotated[
    int, Option(metavar="N", min=1, max=512, help="The most requests at once, for each model.")
]
ReplyTokens = Annotated[
    int, Option(metavar="N", min=1, help="The limit of a reply, with any thinking.")
]
Timeout = Annotated[
    float, Option(metavar="SECONDS", min=0.01, help="The time limit of one request.")
]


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
    include: Annotated[
        list[str] | None, Option(metavar="FIELD", help="Send this field as part of the prompt.")
    ] = None,
    omit: Annotated[
        list[str] | None, Option(metavar="FIELD", help="This field is no part of the prompt.")
    ] = None,
    stop: Annotated[list[str] | None, Option(metavar="TEXT", help="A stop string.")] = None,
    api_key_env: ApiKeyEnv = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The problems file's encoding. Default: utf-8.")
    ] = None,
    field: Annotated[
        list[str] | None, Option(metavar="ROLE=PATH", help="Where a role is in PROBLEMS.")
    ] = None,
    parallel: Parallel = PARALLEL,
    timeout: Timeout = TIMEOUT,
    force: Annotated[bool, Option("--force", help="Mix changed settings into an arm.")] = False,
    quiet: Annotated[bool, Option("--quiet", help="Print no progress.")] = False,
) -> None:
    """Ask a model server for samples of each problem."""
    from gallery.client import arms, batch, prompts, sample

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
    flags |= {"include": include or None, "omit": omit or None}
    flags = {name: value for name, value in flags.items() if value is not None}

    reporter = Reporter()
    options = arms.sampling_options(
        folder, config, parse_fields(field or []), encoding, reporter.warn
    )
    reporter.quiet = quiet or options.quiet
    reporter.settle(strict=False)  # A misspelt key may be the cause of an error below.
    if url and model:
        tables = arms.lone_table(url, model, names, flags)
    else:
        tables = arms.configured_tables(options, names, flags)
    sampled = [arms.sampled_arm(*named, timeout, reporter.warn) for named in tables.items()]
    for each in sampled:
        if (folder / each.file_name).resolve() == problems.resolve():
            cause = "An arm's samples would be written into the problems file."
            raise GalleryError(cause, "Choose another folder or arm name.", str(problems))
        if not redo:
            arms.warn_of_contradictions(options, each, reporter.warn)
    listed = prompts.read_problems(problems, options.fields, options.encoding, reporter.warn)
    order = sample.Order(samples, bool(redo), parallel, force)
    results, failures = sample.sample(listed, sampled, folder, order, reporter)
    for path, added, cut_off in (r for r in results if r.added and not reporter.quiet):
        cut = f", {cut_off:,} of them cut off" if cut_off else ""
        print(f"Added {count(added, 'sample')} to {one_line(str(path))}{cut}.")
    if failures:
        raise batch.failures_error(failures)
    if not reporter.quiet:
        words = ["gallery", "build", folder, "site", *(("--config", config) if config else ())]
        print(f"To make the site, run: {one_line(shlex.join(map(str, words)))}")


def judge(
    flags: dict[str, Any],
    inputs: Inputs,
    url: Annotated[str, Option("--url", metavar="URL", help="The judge's server, up to /v1.")],
    model: Annotated[str, Option(metavar="NAME", help="The model that judges.")],
    api_key_env: ApiKeyEnv = None,
    max_tokens: ReplyTokens = 4096,
    parallel: Parallel = PARALLEL,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Ask a model to settle what the checker leaves ungraded."""
    from gallery.client.http import Server
    from gallery.client.judge import Judge, judge_results
    from gallery.pipeline.plan import start
    from gallery.stats.notes import describe_trial

    run = start(inputs, flags)
    server = Server(url, api_key_env, timeout)
    judged = judge_results(run, Judge(server, model, max_tokens, parallel))
    if run.options.quiet:
        return
    if judged is None:
        print("Nothing is left to judge.")
        return
    path, standing, verdicts = judged
    use = f"Builds will read {one_line(str(path))}."
    if not standing.passed:
        use = "So these count for nothing. To see them as suggestions, run gallery serve --review."
    print(
        f"{one_line(standing.total.by)} judged {count(verdicts.total(), 'sample')}: "
        f"{verdicts['correct']:,} correct, {verdicts['incorrect']:,} incorrect "
        f"and {verdicts['unsure']:,} unsure.\n{describe_trial(standing)}\n{use}"
    )


def label(
    flags: dict[str, Any],
    inputs: Inputs,
    url: Annotated[str, Option("--url", metavar="URL", help="The model's server, up to /v1.")],
    model: Annotated[str, Option(metavar="NAME", help="The model that answers.")],
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Only N traces, the same random ones each run.")
    ] = None,
    api_key_env: ApiKeyEnv = None,
    max_tokens: ReplyTokens = 4096,
    parallel: Parallel = PARALLEL,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Ask a model each label's question about each trace."""
    from gallery.client.http import Server
    from gallery.client.judge import Judge
    from gallery.client.label import label_results
    from gallery.pipeline.plan import start

    run, server = start(inputs, flags), Server(url, api_key_env, timeout)
    path, tallies = label_results(run, Judge(server, model, max_tokens, parallel), limit)
    if run.options.quiet:
        return
    for name, tally in sorted(tallies.items()):
        unknown = tally.total() - tally["yes"] - tally["no"]
        print(f"{name}: {tally['yes']:,} yes, {tally['no']:,} no and {unknown:,} unknown.")
    use = f"Builds will read {one_line(str(path))}. To check it, run gallery serve --review."
    print(use if tallies else "Nothing is left to label.")


def dispersion(
    flags: dict[str, Any],
    inputs: Inputs,
    model: Annotated[
        str, Option(metavar="NAME", help="A sentence-transformers model, or its folder.")
    ] = "sentence-transformers/all-mpnet-base-v2",
    whole: Annotated[
        bool, Option("--whole", help="Read all of each trace, without speakers' names.")
    ] = False,
) -> None:
    """Measure how far apart each arm's samples of a problem are."""
    from gallery.client.dispersion import measure
    from gallery.model.sidecars import Method
    from gallery.pipeline.plan import start

    run = start(inputs, flags)
    path, new, kept = measure(run, Method(model, whole))
    if not run.options.quiet:
        print(
            f"Measured {count(new, 'set')} of samples, and kept {kept:,} from before. "
            f"Builds will read {one_line(str(path))}."
        )
