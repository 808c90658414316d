"""`gallery dispersion`: its arguments, and what it prints."""

from typing import Annotated, Any

from typer import Option

from gallery.cli.flags import Inputs
from gallery.messages.errors import one_line
from gallery.messages.wording import count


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
    from gallery.model.side_files import Method
    from gallery.pipeline.start import start

    run = start(inputs, flags)
    path, new, kept = measure(run, Method(model, whole))
    if not run.options.quiet:
        print(
            f"Measured {count(new, 'set')} of samples, and kept {kept:,} from before. "
            f"Builds will read {one_line(str(path))}."
        )
