"""`gallery serve`: keep a preview built while its sources change."""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gallery.curation.edit_config import rewrite
from gallery.inputs import config_path, parse_inputs
from gallery.messages import GalleryError, one_line
from gallery.model import sidecars
from gallery.model.samples import ProblemRow
from gallery.pipeline.build import build_site
from gallery.pipeline.plan import start
from gallery.readers.opening import packed_config
from gallery.render.site import Site
from gallery.server.http import PreviewServer
from gallery.server.preview import Preview

_POLL_SECONDS = 0.25

Snapshot = dict[str, tuple[int, int]]


class _Builder:
    def __init__(
        self, arguments: Sequence[str], flags: Mapping[str, Any], preview: Preview
    ) -> None:
        self._arguments, self._flags, self._preview = arguments, flags, preview
        inputs = parse_inputs(arguments)
        self._given = [*(item.path for item in inputs), config_path(inputs, flags.get("config"))]
        folders = {item.path.parent for item in inputs if not item.path.is_dir()}
        self._given += [folder / name for folder in folders for name in sidecars.NAMES]
        self._watched = self._given
        self._seen: Snapshot = {}

    def is_stale(self) -> bool:
        return _snapshot(self._watched) != self._seen

    def build(self) -> None:
        # Sources are noted before they are read, so that an edit during a build is not missed.
        self._seen = _snapshot(self._watched)
        review = self._preview.review
        serial = review.serial_at_rest() if review else 0
        run = start(self._arguments, self._flags)
        options = run.options
        named = (options.theme, options.problems, options.tokenizer)
        self._watched = [*self._given, *(Path(path) for path in named if path)]
        before, self._seen = self._seen, _snapshot(self._watched)
        self._seen |= {path: stamp for path, stamp in before.items() if path in self._seen}
        found: list[tuple[Site, Sequence[ProblemRow]]] = []
        on_rows = (lambda site, rows: found.append((site, list(rows)))) if review else None
        built = build_site(run, self._preview.folder, on_rows=on_rows)
        if review:
            review.show(*found[0], options, serial)
        self._preview.show(options, run.reporter.printed)
        run.reporter.say(f"Built {built.extent}.")


def serve(
    arguments: Sequence[str], flags: Mapping[str, Any], port: int, review: bool = False
) -> None:
    with tempfile.TemporaryDirectory(prefix=".gallery-preview-") as folder:
        preview = Preview(Path(folder))
        with PreviewServer(preview, port) as server:
            if review:
                _start_review(preview, arguments, flags.get("config"))
            builder = _Builder(arguments, flags, preview)
            builder.build()
            threading.Thread(target=server.serve_forever, daemon=True).start()
            print(f"Serving http://127.0.0.1:{server.server_port}/ (Ctrl-C to stop)", flush=True)
            try:
                _watch(builder, preview)
            finally:
                server.shutdown()
                if preview.review:
                    preview.review.serial_at_rest()  # A save that is under way may finish.


def _start_review(preview: Preview, arguments: Sequence[str], named: str | None) -> None:
    from gallery.server.review import Review  # A plain preview does without its libraries.

    inputs = parse_inputs(arguments)
    config = config_path(inputs, named)
    if (packed := packed_config(inputs[0].path)) and not named and not config.exists():
        config = packed
    if config == packed:
        cause = "Verdicts and notes cannot be saved inside an archive."
        raise GalleryError(cause, "Unpack it, and review the folder.", str(packed))
    if named and not config.exists():
        rewrite(config, lambda content: content or b"")
    preview.review = Review(config)
    print(f"Verdicts and notes are saved in {one_line(str(config))}.", file=sys.stderr)


def _watch(builder: _Builder, preview: Preview) -> None:
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(_POLL_SECONDS)
            if builder.is_stale():
                _rebuild(builder, preview)


def _rebuild(builder: _Builder, preview: Preview) -> None:
    try:
        builder.build()
    except GalleryError as error:
        print(f"error: {error}", file=sys.stderr)
        preview.error = str(error)


def _snapshot(paths: Sequence[Path]) -> Snapshot:
    """Polling sees files that editors replace, and works on network and container mounts."""
    files = [str(path) for path in paths if not path.is_dir()]
    for path in paths:
        for folder, folders, names in os.walk(path):
            folders[:] = [name for name in folders if not name.startswith(".")]
            files += [f"{folder}/{name}" for name in names if not name.startswith(".")]
    stamps = {}
    for file in files:
        try:
            status = Path(file).stat()
            stamps[file] = status.st_mtime_ns, status.st_size
        except OSError:
            stamps[file] = 0, 0
    return stamps
