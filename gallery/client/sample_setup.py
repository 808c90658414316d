"""From gallery.toml and the flags of `gallery sample` to the arms that it asks for."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gallery.client.arms import SampledArm
from gallery.config.load import load_options
from gallery.messages.errors import Diagnostic, GalleryError, Warn, one_line, suggest
from gallery.model import Input
from gallery.model.options import CONFIG_NAME, Options

Table = dict[str, Any]


def sampling_options(
    folder: Path, config: Path | None, fields: Mapping[str, list[str]], warn: Warn
) -> Options:
    if folder.exists() and not folder.is_dir():
        raise GalleryError("This is a file.", "Give a folder for the samples.", str(folder))
    # The folder may not exist yet, and would then be taken for a file in its parent.
    inputs = [Input(folder / CONFIG_NAME)]
    return load_options(inputs, {"config": config, "fields": fields or None}, warn)


def lone_table(url: str, model: str, names: Sequence[str], flags: Table) -> dict[str, Table]:
    """It takes nothing from gallery.toml, so that no arm's key goes to another address."""
    name = names[0] if names else model.rstrip("/").rpartition("/")[2]
    return {name: {"url": url, "model": model, **flags}}


def configured_tables(options: Options, names: Sequence[str], flags: Table) -> dict[str, Table]:
    if options.config is None or not options.sampling:
        raise GalleryError(
            "No arm has a server to ask.",
            f"Give --url and --model, or an [arms.NAME] table with a url and a model in "
            f"DIR/{CONFIG_NAME} or the file after --config.",
            str(options.config) if options.config else None,
        )
    tables = {}
    for name in names or options.sampling:
        if name not in options.sampling:
            cause = f"No arm called '{one_line(name)}' has a url."
            raise GalleryError(cause, suggest(name, options.sampling), str(options.config))
        table = dict(options.sampling[name])
        if "template" in table:
            written = Path(table["template"].replace("\\", "/")).expanduser()
            table["template"] = options.config.parent / written
        tables[name] = table | flags
    return tables


def warn_of_contradictions(options: Options, arm: SampledArm, warn: Warn) -> None:
    """A build believes gallery.toml over the records."""
    for key, stated in options.arms.get(arm.name, {}).items():
        if key in ("temperature", "max_tokens") and arm.settings[key] != stated:
            cause = f"'{one_line(arm.name)}' is sampled with {key} {arm.settings[key]}, "
            cause += f"but a build will show the {stated} that this file states."
            warn(Diagnostic(cause, "Change it here too.", str(options.config)))
