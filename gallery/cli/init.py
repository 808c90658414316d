"""`gallery init`: a commented gallery.toml for the data in a folder. It overwrites nothing."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gallery.cli.workflow import UNKNOWN_SOURCE, install_source, workflow_text
from gallery.curation.toml_text import toml_key, toml_string
from gallery.messages.errors import GalleryError, one_line
from gallery.messages.wording import count
from gallery.model import Arm, Input
from gallery.model.inventory import Inventory
from gallery.model.options import CONFIG_NAME, FLAGS
from gallery.pairing.gather import gather

_SETTINGS = """\
# Every key is optional. Flags win over this file, and paths are relative to it.
# Remove the "#" before a setting to use it.

# intro = "Markdown shown on the overview."
# links = [{{ label = "Write-up", url = "https://example.org/post" }}]
# caveats = ["What a reader should know before comparing these models."]

{flags}
# Where a role is in a record, if `gallery check` shows that it was not found.
# [fields]
# completion = ["model_answer", "output"]
""".format(
    flags="".join(
        f"# {flag.help}\n# {name} = {flag.example}\n"
        for name, flag in FLAGS.items()
        if flag.example
    )
)


def init(folder: Path, pages: bool, source: str | None) -> Iterator[str]:
    """Yields what was done, a line at a time."""
    if not folder.is_dir():
        raise GalleryError("There is no such folder.", "Name the folder of results.", str(folder))
    url = install_source(source) if pages or source else UNKNOWN_SOURCE
    config = folder / CONFIG_NAME
    if os.path.lexists(config):
        yield f"Kept {one_line(str(config))}, which already exists."
    else:
        yield from _write_config(config)
    if pages:
        yield from _write_workflow(folder, url)


def _write_config(config: Path) -> Iterator[str]:
    try:
        found = _survey(config.parent)
    except GalleryError as error:
        _create(config, _SETTINGS)
        yield f"Wrote {one_line(str(config))} without arms, as the results could not be read:"
        yield str(error)
        return
    _create(config, "\n".join([_SETTINGS, *_data_settings(found)]))
    extent = f"{count(len(found.entries), 'problem')} and {count(len(found.arms), 'arm')}"
    yield f"Wrote {one_line(str(config))} for {extent}."


def _survey(folder: Path) -> Inventory:
    with tempfile.TemporaryDirectory(prefix="gallery-") as scratch:
        return gather(
            [Input(folder)],
            fields={},
            problems=None,
            database=Path(scratch, "records.sqlite"),
            skip=lambda _: False,
            warn=lambda _: None,
        )


def _data_settings(found: Inventory) -> Iterator[str]:
    yield "# Arms appear in this order."
    for arm in found.arms:
        yield from _arm_settings(arm)
    first = found.entries[0]
    yield "# Your own verdict on a sample. `gallery check --verdicts` prints more such blocks."
    yield "# [[verdicts]]"
    yield f"# problem = {toml_string(first.id)}"
    yield f"# arm = {toml_string(first.arms[0])}"
    yield '# verdict = "correct"\n# note = "Why."\n'


def _arm_settings(arm: Arm) -> Iterator[str]:
    # What the data says stays a comment, so that a new run's values are not masked.
    yield f"[arms.{toml_key(arm.id)}]"
    yield f"label = {toml_string(arm.label)}"
    yield f"# model = {toml_string(arm.model or 'The name of the model')}"
    yield f"# temperature = {1.0 if arm.temperature is None else arm.temperature}"
    yield f"# max_tokens = {arm.max_tokens or 4096}\n"


def _write_workflow(folder: Path, url: str) -> Iterator[str]:
    results = folder.resolve()
    # GitHub reads workflows only at the top of a repository.
    root = next((path for path in (results, *results.parents) if (path / ".git").exists()), results)
    workflow = root / ".github" / "workflows" / "gallery.yml"
    if os.path.lexists(workflow):
        yield f"Kept {one_line(str(workflow))}, which already exists."
        return
    _create(workflow, workflow_text(results.relative_to(root), url))
    yield f"Wrote {one_line(str(workflow))}."
    if url == UNKNOWN_SOURCE:
        yield "In it, set GALLERY_SOURCE to the git URL that you got trace-gallery from."
    yield "On GitHub, choose Settings > Pages > Source: GitHub Actions, then push."
    yield "The gallery will then be the whole Pages site, in place of anything there now."


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except OSError as error:
        cause = f"The file cannot be written: {error.strerror}."
        raise GalleryError(cause, "Check that you may write in that folder.", str(path)) from None
