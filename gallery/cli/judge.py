"""`gallery judge`: its arguments, and what it prints."""

from typing import Annotated, Any

from typer import Option

from gallery.cli.flags import Inputs
from gallery.cli.server_flags import PARALLEL, TIMEOUT, ApiKeyEnv, Parallel, Timeout
from gallery.messages.errors import one_line
from gallery.messages.wording import count


def judge(
    flags: dict[str, Any],
    inputs: Inputs,
    url: Annotated[str, Option("--url", metavar="URL", help="The judge's server, up to /v1.")],
    model: Annotated[str, Option(metavar="NAME", help="The model that judges.")],
    api_key_env: ApiKeyEnv = None,
    max_tokens: Annotated[
        int, Option(metavar="N", min=1, help="The limit of a reply, with any thinking.")
    ] = 4096,
    parallel: Parallel = PARALLEL,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Ask a model to settle what the checker leaves ungraded."""
    from gallery.client.judging import Judge, judge_results
    from gallery.client.server import Server
    from gallery.pipeline.start import start
    from gallery.stats.judging import describe_trial

    run = start(inputs, flags)
    server = Server(url, api_key_env, timeout)
    judged = judge_results(run, Judge(server, model, max_tokens, parallel))
    if run.options.quiet:
        return
    if judged is None:
        print("Nothing is left to judge.")
        return
    path, trial, verdicts = judged
    print(
        f"{one_line(trial.by)} judged {count(verdicts.total(), 'sample')}: "
        f"{verdicts['correct']:,} correct, {verdicts['incorrect']:,} incorrect "
        f"and {verdicts['unsure']:,} unsure.\n{describe_trial(trial)}\n"
        f"Builds will read {one_line(str(path))}."
    )
