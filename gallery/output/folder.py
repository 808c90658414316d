"""Put a staged site in place. This is the only code that replaces or deletes a file in OUT."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from gallery.messages.errors import Diagnostic, GalleryError, Warn
from gallery.messages.wording import listed
from gallery.output.existing import Existing, folder_of
from gallery.output.lock import locked_folder
from gallery.output.manifest import MANIFEST_NAME, Listing, manifest_text, read_manifest
from gallery.output.size import Size
from gallery.output.staging import (
    STAGING_PREFIX,
    Content,
    Files,
    digest,
    hashes_of,
    stage_all,
    staged_path,
)
from gallery.output.survey import FEWEST_FILES, Survey
from gallery.processes import processes_allowed

_FINAL_MANIFEST = f"{MANIFEST_NAME}.final"


@dataclass(frozen=True, slots=True)
class Plan:
    files: Listing
    size: Size
    write: Sequence[str]
    delete: Sequence[str]


class OutputFolder:
    def __init__(self, path: Path, staging: Path, force: bool) -> None:
        self.path = path
        self.staging = staging
        self._force = force
        self._root = os.path.realpath(path)
        self._listed = read_manifest(path, force)
        self._held: dict[Files, Size] = {}
        self._existing = Existing(self._root)
        self._survey: Survey | None = None

    @property
    def is_new(self) -> bool:
        return not self._listed

    def stage(self, made: Iterable[tuple[str, Content]]) -> Files:
        return stage_all(self.staging, made)

    def is_generated(self, path: Path) -> bool:
        name = os.path.realpath(path).removeprefix(self._root + os.sep).replace(os.sep, "/")
        return name in self._listed or name.startswith(STAGING_PREFIX)

    def is_users(self, name: str) -> bool:
        return name not in self._listed and os.path.lexists(f"{self._root}/{name}")

    def generated_lines(self, name: str) -> Iterator[str]:
        """The lines of a listed file, or none unless it is as the tool wrote it."""
        data = self._existing.read(name)
        if data and self._is_unedited(name, data):
            yield from (line.decode(errors="replace") for line in io.BytesIO(data))

    @contextmanager
    def surveying(self, jobs: int | None) -> Iterator[None]:
        """Meanwhile, another process does the reading that `holds` will need."""
        if processes_allowed(jobs) > 1 and len(self._listed) >= FEWEST_FILES:
            self._survey = Survey(self._root, self._listed)
        try:
            yield
        finally:
            if self._survey:
                self._survey.close()
            self._survey = None

    def holds(self, files: Files) -> bool:
        """Whether these files are all in place, byte for byte. If so, they need not be staged."""
        size = Size()
        for name, wanted in hashes_of(files).items():
            length = self._size_if_intact(name, wanted)
            if length is None:
                return False
            size.add(name, length)
        self._held[files] = size
        return True

    def plan(self, groups: Iterable[Files], inputs: Collection[Path], warn: Warn) -> Plan:
        """Decide what to write, in the order given, or refuse. Nothing in OUT changes yet."""
        files: dict[str, str] = {}
        staged: list[str] = []
        size = Size()
        for group in groups:
            files |= (hashes := hashes_of(group))
            if group in self._held:
                size.absorb(self._held[group])
            else:
                staged += hashes
        for name in staged:
            size.add(name, os.stat(staged_path(self.staging, name)).st_size)
        protected = {os.path.realpath(path) for path in inputs}
        stale = [
            name
            for name in self._listed
            if name not in files and os.path.normpath(f"{self._root}/{name}") not in protected
        ]
        write = self._differing(staged, files, protected, warn)
        self._check_writable([*write, *filter(self._existing.is_file, stale)])
        return Plan(files, size, write, stale)

    def _differing(
        self, staged: Sequence[str], files: Listing, protected: Collection[str], warn: Warn
    ) -> list[str]:
        write, foreign, edited = [], [], []
        for name in staged:
            self._check_way(name)
            if not self._existing.first_absent(name):
                self._check_target(name, protected)
                data = self._existing.read(name)
                if data is not None and digest(data) == files[name]:
                    continue
                if name not in self._listed or data is None:
                    foreign.append(name)
                elif not self._is_unedited(name, data):
                    edited.append(name)
            write.append(name)
        if not self._force:
            self._report(foreign, edited, warn)
        return write

    def commit(self, plan: Plan) -> None:
        """The manifest goes first, so that the next build can repair any interruption."""
        if not plan.write and plan.files == self._listed:
            return
        self.stage([(MANIFEST_NAME, manifest_text(self._old_and_new(plan.files)))])
        self.stage([(_FINAL_MANIFEST, manifest_text(plan.files))])

        self._place(MANIFEST_NAME, MANIFEST_NAME)
        for name in dict.fromkeys(
            [self._existing.first_absent(name) or name for name in plan.write]
        ):
            self._place(name, name)
        for name in plan.delete:
            self._delete(name)
        self._place(_FINAL_MANIFEST, MANIFEST_NAME)

    def _old_and_new(self, files: Listing) -> Listing:
        if not self._listed:
            return files
        both = {**files, **self._listed}
        for name, new in files.items():
            if new not in both[name]:
                both[name] += f" {new}"
        return both

    def _place(self, staged: str, name: str) -> None:
        os.replace(staged_path(self.staging, staged), f"{self._root}/{name}")

    def _delete(self, name: str) -> None:
        """A stale file that someone has edited is theirs now, and stays."""
        if (data := self._existing.read(name)) is not None and self._is_unedited(name, data):
            os.unlink(f"{self._root}/{name}")
        with suppress(OSError):
            while (name := folder_of(name)) and not self._existing.obstacle(name):
                with suppress(FileNotFoundError):
                    os.rmdir(f"{self._root}/{name}")

    def _size_if_intact(self, name: str, wanted: str) -> int | None:
        if self._survey and (size := self._survey.size_if_intact(name, wanted)) is not None:
            return size
        return self._existing.size_if_intact(name, wanted)

    def _is_unedited(self, name: str, data: bytes) -> bool:
        hashes = self._listed.get(name, "").split()
        if digest(data) in hashes:
            return True
        # Git may have changed the line ends, in either direction.
        unix = data.replace(b"\r\n", b"\n")
        return digest(unix) in hashes or digest(unix.replace(b"\n", b"\r\n")) in hashes

    def _check_writable(self, names: Iterable[str]) -> None:
        """A folder that refused a rename midway would leave the site half changed."""
        folders = {folder_of(self._existing.first_absent(name) or name): name for name in names}
        for folder, name in folders.items():
            if not os.access(f"{self._root}/{folder}", os.W_OK | os.X_OK):
                raise GalleryError(
                    "This file must change, but its folder is read-only.",
                    f"Allow writing in {self.path / folder}, or build into another folder.",
                    str(self.path / name),
                )

    def _check_way(self, name: str) -> None:
        if obstacle := self._existing.obstacle(folder_of(name)):
            raise GalleryError(
                "The site needs a folder here, but this is a file or a link.",
                "Move it away, or build into another folder.",
                str(self.path / obstacle),
            )

    def _check_target(self, name: str, protected: Collection[str]) -> None:
        target = os.path.normpath(f"{self._root}/{name}")
        is_folder = os.path.isdir(target) and not os.path.islink(target)
        if is_folder or target in protected:
            kind = "a folder" if is_folder else "an input"
            raise GalleryError(
                f"The site needs a file here, but this is {kind}.",
                "Rename it, or build into another folder. Even --force leaves it alone.",
                str(self.path / name),
            )

    def _report(self, foreign: Sequence[str], edited: Sequence[str], warn: Warn) -> None:
        if foreign:
            others = f" So would {listed(foreign[1:], 5)}." if foreign[1:] else ""
            is_overview = any("/" not in name and name.endswith(".html") for name in foreign)
            raise GalleryError(
                f"This file was not written by gallery, and would be replaced.{others}",
                "Move or remove it, or pass --force to replace it."
                + " To keep it, give the overview another name with --index-page." * is_overview,
                str(self.path / foreign[0]),
            )
        if edited:
            warn(
                Diagnostic(
                    f"Generated files had been changed, and are written anew: {listed(edited, 5)}.",
                    "Make lasting changes in gallery.toml or a theme.",
                    str(self.path),
                )
            )


@contextmanager
def open_output(path: Path, force: bool, on_wait: Callable[[], None]) -> Iterator[OutputFolder]:
    if os.path.lexists(path) and not path.is_dir():
        raise GalleryError(
            "The output must be a folder, but this is a file.",
            "Give the folder for the site last: gallery build INPUT... OUT",
            str(path),
        )
    with locked_folder(path, on_wait):
        for abandoned in path.glob(f"{STAGING_PREFIX}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        staging = Path(tempfile.mkdtemp(prefix=STAGING_PREFIX, dir=path)).absolute()
        try:
            yield OutputFolder(path, staging, force)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
