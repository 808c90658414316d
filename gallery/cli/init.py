"""`gallery init`: a commented gallery.toml and a Pages workflow. It overwrites nothing."""

import json
import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from gallery.curation.edit_config import toml_key, toml_string
from gallery.messages import GalleryError, count, one_line, quoted
from gallery.model.options import CONFIG_NAME, FLAGS
from gallery.model.samples import Arm, Input, Inventory
from gallery.pairing.gather import gather

# The GitHub Pages workflow that `gallery init --pages` writes.

UNKNOWN_SOURCE = "git+https://git.invalid/trace-gallery.git"
"""A reserved name: left unedited it fails, where a likely one could install a stranger's code."""

_REMOTE = re.compile(r"[^/\\]{2,}:")
_HTTPS = re.compile(r"(?:git\+)?https://(?:[^/]*@)?(?P<host>[\w.-]+(?::\d+)?)/(?P<path>\S+)")
# Any other name may be an alias in ~/.ssh/config, or a host that serves https elsewhere.
_SSH = re.compile(
    r"((?:git\+)?ssh://)?(?:[^/]*@)?(?P<host>git(?:hub|lab)\.com|bitbucket\.org|codeberg\.org)"
    r"(?(1)/|:/?)(?P<path>\S+)"
)
_ARCHIVE = re.compile(r"\.(?:whl|zip|tgz|tar(?:\.\w+)?)(?:[?#]|$)")

_WORKFLOW = """\
# Builds the gallery on every push to the default branch, and publishes it on GitHub Pages.
# It replaces whatever the repository publishes there now.
name: Gallery

on:
  push:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: gallery-${{ github.ref }}

env:
  # trace-gallery is not on PyPI. Add @COMMIT to the URL to stay on one version.
  GALLERY_SOURCE: <source>
  GALLERY_INPUT: <input>

jobs:
  publish:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Find the site's address
        run: |
          url=$(gh api "repos/$GITHUB_REPOSITORY/pages" --jq .html_url)
          echo "BASE_URL=$url" >> "$GITHUB_ENV"
        env:
          GH_TOKEN: ${{ github.token }}
      - run: pip install "trace-gallery[cards,math,parquet,tokenizers] @ $GALLERY_SOURCE"
      - run: gallery build "$GALLERY_INPUT" "$RUNNER_TEMP/site" --base-url "$BASE_URL"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v5
"""


def workflow_text(results: Path, source: str) -> str:
    values = {"source": source, "input": f"./{results.as_posix()}" if results.parts else "."}
    if any("${{" in value for value in values.values()):
        raise GalleryError(
            "GitHub would read the '${{' in this name as an expression.", "Rename it.", str(results)
        )
    return re.sub(
        "<(source|input)>", lambda slot: json.dumps(values[slot[1]], ensure_ascii=False), _WORKFLOW
    )


def install_source(given: str | None) -> str:
    """The URL given, or else the one that this copy came from."""
    origin = given or _installed_from() or ""
    if url := _public_url(origin):
        return url
    if not given and (not _REMOTE.match(origin) or origin.startswith("file:")):
        return UNKNOWN_SOURCE
    shown = quoted(re.sub(r"(?<=//)[^/]*@|\?.*", "", origin))
    raise GalleryError(
        f"GitHub cannot install from {shown}{'' if given else ', where this copy came from'}.",
        "Give --source the https address of trace-gallery's git repository.",
    )


def _public_url(url: str) -> str | None:
    """Without any password in it, since a workflow gets committed."""
    match = _HTTPS.fullmatch(url) or _SSH.fullmatch(url)
    if not match or _ARCHIVE.search(match["path"]):
        return None
    return f"git+https://{match['host']}/{match['path']}"


def _installed_from() -> str | None:
    """pip records the git URL or the folder that it installed from."""
    with suppress(metadata.PackageNotFoundError, KeyError, ValueError):
        record = metadata.distribution("trace-gallery").read_text("direct_url.json")
        origin = json.loads(record or "")
        url = urlsplit(origin["url"])
        if url.scheme == "file":
            return _cloned_from(Path(url2pathname(url.path)))
        return f"{origin['url']}@{origin['vcs_info']['commit_id']}"
    return None


def _cloned_from(folder: Path) -> str | None:
    with suppress(OSError, subprocess.CalledProcessError):
        if (folder / ".git").exists():
            command = ["git", "-C", str(folder), "config", "remote.origin.url"]
            return subprocess.check_output(command, text=True).strip()
    return None


# `gallery init`: a commented gallery.toml for the data in a folder. It overwrites nothing.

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

# A yes or no about each trace: by a pattern, by a question for `gallery label`, or by hand.
# [[labels]]
# name = "waits"
# pattern = '(?i)\\bwait\\b'

# Numbers to take as scores, besides those whose names end in "reward" or "score".
# [scores]
# quality = "judge.rating"

# Texts to put on each sample's card.
# [show]
# "Judge's reason" = "judge.explanation"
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
        found = _inventory_of(config.parent)
    except GalleryError as error:
        _create(config, _SETTINGS)
        yield f"Wrote {one_line(str(config))} without arms, as the results could not be read:"
        yield str(error)
        return
    _create(config, "\n".join([_SETTINGS, *_data_settings(found)]))
    extent = f"{count(len(found.entries), 'problem')} and {count(len(found.arms), 'arm')}"
    yield f"Wrote {one_line(str(config))} for {extent}."


def _inventory_of(folder: Path) -> Inventory:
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
    runs = Counter(arm.run for arm in found.arms if arm.run)
    # One table serves all the steps of a run.
    names = {arm.run if arm.run and runs[arm.run] > 1 else arm.id: arm for arm in found.arms}
    for name, arm in names.items():
        yield from _arm_settings(arm if name == arm.id else replace(arm, id=name, label=name))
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
