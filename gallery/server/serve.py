"""`gallery serve`: keep a preview current while its sources change."""

import os
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from gallery.curation.edit_config import rewrite
from gallery.inputs import config_path, parse_inputs
from gallery.messages import GalleryError, extent, one_line
from gallery.model import sidecars
from gallery.model.samples import ProblemRow
from gallery.pipeline.build import naming_disk_faults
from gallery.pipeline.plan import Invocation, start
from gallery.readers.opening import packed_config
from gallery.render import urls
from gallery.server.http import PreviewServer
from gallery.server.preview import Edition, Preview, Reading

_POLL_SECONDS = 0.25
_STOP_SECONDS = 0.05
"""How soon the web server notices that it should stop."""

Snapshot = dict[str, tuple[int, int]]


class _Builder:
    """Makes an edition whenever the sources change, and has another thread sum up a large one."""

    def __init__(
        self, arguments: Sequence[str], flags: Mapping[str, Any], preview: Preview, scratch: Path
    ) -> None:
        self._arguments, self._flags = arguments, flags
        self._preview, self._scratch = preview, scratch
        inputs = parse_inputs(arguments)
        self._config = config_path(inputs, flags.get("config"))
        self._given = [*(item.path for item in inputs), self._config]
        folders = {item.path.parent for item in inputs if not item.path.is_dir()}
        self._given += [folder / name for folder in folders for name in sidecars.NAMES]
        self._watched = self._given
        self._seen: Snapshot = {}
        self._last_read: tuple[object, Reading] | None = None
        self._rows: dict[str, ProblemRow] = {}
        self._owners: dict[str, str] = {}
        self._summing = threading.Lock()
        self._is_due = threading.Event()
        self.summer = threading.Thread(target=self._keep_summing, daemon=True)

    def is_stale(self) -> bool:
        return _snapshot(self._watched) != self._seen

    def build(self) -> None:
        # Sources are noted before they are read, so that an edit during a build is not missed.
        self._seen = _snapshot(self._watched)
        preview, review = self._preview, self._preview.review
        serial = review.serial_at_rest() if review else None
        run = start(self._arguments, self._flags)
        options, is_first = run.options, self._last_read is None
        named = (options.theme, options.problems, options.tokenizer)
        self._watched = [*self._given, *(Path(path) for path in named if path)]
        before, self._seen = self._seen, _snapshot(self._watched)
        self._seen |= {path: stamp for path, stamp in before.items() if path in self._seen}
        with naming_disk_faults(self._scratch):
            edition = Edition(run, self._read(run), self._owners, serial)
        # A faulty theme must not take the place of the last good site.
        for task in islice(edition.paged.values(), bool(options.theme)):
            edition.file(urls.problem_page(task.id))
        if edition.is_small:
            with self._summing:
                self._sum_up(edition)
                preview.edition, preview.error = edition, None
            return
        run.reporter.settle(options.strict)
        if review and is_first:
            review.show(edition.planned.job.site, [], edition.planned.options, 0)
        preview.edition, preview.error = edition, None
        self._is_due.set()

    def _read(self, run: Invocation) -> Reading:
        """A verdict or a note changes only the configuration, so the input is not read again."""
        stamps = {path: stamp for path, stamp in self._seen.items() if Path(path) != self._config}
        sources = stamps, run.options.fields, run.options.encoding, run.options.problems
        if self._last_read is None or self._last_read[0] != sources:
            self._last_read = sources, Reading(run, self._scratch)
        return self._last_read[1]

    def _keep_summing(self) -> None:
        """Editions that come and go meanwhile are skipped, so a growing run still gets figures."""
        while self._is_due.wait():
            self._is_due.clear()
            try:
                with self._summing:
                    self._sum_up(self._preview.edition)
            except GalleryError as error:
                self._preview.fail(error)
                self._preview.first_summed.set()

    def _sum_up(self, edition: Edition) -> None:
        preview, planned, reporter = self._preview, edition.planned, edition.run.reporter
        if preview.summary and preview.summary.edition == edition.number:
            return
        summary = edition.sum_up(self._rows, partial(setattr, preview, "progress"))
        if preview.review:
            preview.review.show(
                planned.job.site, summary.rows, planned.options, edition.serial or 0
            )
        preview.summary, preview.warnings = summary, list(map(str, reporter.printed))
        preview.first_summed.set()
        if summary.advice:
            reporter.say(summary.advice)
        reporter.say(f"Built {extent(summary.rows)}.")


def serve(
    arguments: Sequence[str], flags: Mapping[str, Any], port: int, review: bool = False
) -> None:
    with tempfile.TemporaryDirectory(prefix=".gallery-preview-") as scratch:
        preview = Preview()
        with PreviewServer(preview, port) as server:
            if review:
                _start_review(preview, arguments, flags.get("config"))
            builder = _Builder(arguments, flags, preview, Path(scratch))
            builder.build()
            threading.Thread(target=server.serve_forever, args=[_STOP_SECONDS], daemon=True).start()
            print(f"Serving http://127.0.0.1:{server.server_port}/ (Ctrl-C to stop)", flush=True)
            builder.summer.start()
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
        while builder.summer.is_alive():
            preview.saved.wait(_POLL_SECONDS)
            preview.saved.clear()
            try:
                if builder.is_stale():
                    builder.build()
            except GalleryError as error:
                preview.fail(error)
        raise GalleryError("The figures could not be made, because of the fault above.")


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
