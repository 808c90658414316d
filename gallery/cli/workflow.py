"""The GitHub Pages workflow that `gallery init --pages` writes."""

import json
import re
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from gallery.messages.errors import GalleryError, one_line

UNKNOWN_SOURCE = "git+https://git.invalid/trace-gallery.git"
"""A reserved name: left unedited it fails, where a likely one could install a stranger's code."""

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
    url = _public_url(given or _installed_from() or "")
    if given and not url:
        raise GalleryError(
            f"GitHub cannot install from '{one_line(given)}'.",
            "Give --source the https address of trace-gallery's git repository.",
        )
    return url or UNKNOWN_SOURCE


def _public_url(url: str) -> str | None:
    """Without any password in it, since a workflow gets committed."""
    match = re.fullmatch(r"(?:git\+)?(?:(?:https|ssh)://(?:[^/]*@)?|git@)([\w.-]+)([:/])(\S+)", url)
    if not match:
        return None
    host, separator, path = match.groups()
    return f"git+https://{host}{separator if url.endswith(f'//{host}:{path}') else '/'}{path}"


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
