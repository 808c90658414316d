"""The first step of every command that reads results."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from gallery.config.inputs import PathLike, config_path, parse_inputs
from gallery.messages.reporter import Reporter
from gallery.model import Input
from gallery.model.options import Options


class Invocation(NamedTuple):
    inputs: list[Input]
    options: Options
    reporter: Reporter


def start(arguments: Iterable[PathLike], flags: Mapping[str, Any]) -> Invocation:
    reporter = Reporter()
    inputs = parse_inputs(arguments)
    options = Options()
    if any(value is not None for value in flags.values()) or config_path(inputs, None).is_file():
        from gallery.config.load import load_options  # Pydantic is slow to import.

        options = load_options(inputs, flags, reporter.warn)
    reporter.quiet = options.quiet
    return Invocation(inputs, options, reporter)
