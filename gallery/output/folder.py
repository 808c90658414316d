"""Put a staged site in place. This is the only code that replaces or deletes a file in OUT."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gallery.messages import Diagnostic, GalleryError, Warn, listed
from gallery.output.manifest import (
    MANIFEST_NAME,
    STAGING_PREFIX,
    Content,
    Existing,
    FileHashes,
    Files,
    Size,
    digest,
    digest_of_pieces,
    folder_of,
    hashes_of,
    manifest_text,
    read_manifest,
    stage_all,
    staged_path,
)

_FINAL_MANIFEST = f"{MANIFEST_NAME}.final"


@dataclass(frozen=True, slots=True)
class Plan:
    total_files: int
    size: Size
    changed: FileHashes
    """The files that the manifest lacks, or lists with another hash."""
    write: Sequence[str]
    stale: Sequence[str]
    delete: Sequence[str]
    """The stale files that are no input."""


class OutputFolder:
    def __init__(self, path: Path, staging: Path, force: bool) -> None:
        self.path = path
        self.staging = staging
        self._force = force
        self._root = os.path.realpath(path)
        # A large site's whole list is not kept until `plan`, when the rows have been let go.
        self._top = {
            name: hashes for name, hashes in read_manifest(path, force).items() if "/" not in name
        }
        self._held: dict[Files, Size] = {}
        self._existing = Existing(self._root)

    @cached_property
    def _listed(self) -> FileHashes:
        return read_manifest(self.path, self._force)

    @property
    def is_new(self) -> bool:
        return not self._top

    def stage(self, made: Iterable[tuple[str, Content]]) -> Files:
        return stage_all(self.staging, made)

    def is_generated(self, path: Path) -> bool:
        if not (real := os.path.realpath(path)).startswith(self._root + os.sep):
            return False
        name = real.removeprefix(self._root + os.sep).replace(os.sep, "/")
        return name in self._listed or name.startswith(STAGING_PREFIX)

    def is_users(self, name: str) -> bool:
        """For a name at the top of the site."""
        return name not in self._top and os.path.lexists(f"{self._root}/{name}")

    def generated_lines(self, name: str) -> Iterator[str]:
        """The lines of a file at the top of the site, or none unless it is as the tool wrote it."""
        if digest_of_pieces(self._existing.lines(name)) in self._top.get(name, "").split():
            yield from self._existing.lines(name)

    def holds(self, files: Files, known: Size | None = None) -> bool:
        """Whether these files are all in place, byte for byte. If so, they need not be staged."""
        if size := known or self._existing.size_if_intact(files):
            self._held[files] = size
        return size is not None

    def plan(self, groups: Iterable[Files], inputs: Collection[Path], warn: Warn) -> Plan:
        """Decide what to write, in the order given, or refuse. Nothing in OUT changes yet."""
        changed: dict[str, str] = {}
        staged: dict[str, str] = {}
        unused, size = set(self._listed), Size()
        for group in groups:
            hashes = hashes_of(group)
            unused.difference_update(hashes)
            changed |= {name: new for name, new in hashes.items() if self._listed.get(name) != new}
            if group in self._held:
                size.absorb(self._held[group])
            else:
                staged |= hashes
        for name in staged:
            size.add(name, os.stat(staged_path(self.staging, name)).st_size)
        protected = {os.path.realpath(path) for path in inputs}
        write = self._differing(staged, protected, warn)
        stale = sorted(unused)
        delete = [n for n in stale if os.path.normpath(f"{self._root}/{n}") not in protected]
        self._check_writable([*write, *filter(self._existing.is_file, delete)])
        total = len(self._listed) - len(stale) + sum(name not in self._listed for name in changed)
        return Plan(total, size, changed, write, stale, delete)

    def _differing(self, staged: FileHashes, protected: Collection[str], warn: Warn) -> list[str]:
        write, foreign, edited = [], [], []
        for name in staged:
            self._check_way(name)
            if not self._existing.first_absent(name):
                self._check_target(name, protected)
                found = self._existing.fingerprint(name)
                if found and found.digest == staged[name]:
                    continue
                if name not in self._listed or found is None:
                    foreign.append(name)
                elif not self._is_unedited(name, found.digest):
                    edited.append(name)
            write.append(name)
        if not self._force:
            self._report(foreign, edited, warn)
        return write

    def commit(self, plan: Plan) -> None:
        """The manifest goes first, so that the next build can repair any interruption."""
        if not (plan.write or plan.changed or plan.stale):
            return
        listed = self._listed
        either = {
            name: listed[name] if new in listed[name] else f"{listed[name]} {new}"
            for name, new in plan.changed.items()
            if name in listed
        }
        self.stage([(MANIFEST_NAME, manifest_text(listed, plan.changed, either))])
        self.stage([(_FINAL_MANIFEST, manifest_text(listed, plan.changed, without=plan.stale))])

        self._place(MANIFEST_NAME, MANIFEST_NAME)
        for name in dict.fromkeys(
            [self._existing.first_absent(name) or name for name in plan.write]
        ):
            self._place(name, name)
        for name in plan.delete:
            self._delete(name)
        self._place(_FINAL_MANIFEST, MANIFEST_NAME)

    def _place(self, staged: str, name: str) -> None:
        os.replace(staged_path(self.staging, staged), f"{self._root}/{name}")

    def _delete(self, name: str) -> None:
        """A stale file that someone has edited is theirs now, and stays."""
        if (found := self._existing.fingerprint(name)) and self._is_unedited(name, found.digest):
            os.unlink(f"{self._root}/{name}")
        with suppress(OSError):
            while (name := folder_of(name)) and not self._existing.obstacle(name):
                with suppress(FileNotFoundError):
                    os.rmdir(f"{self._root}/{name}")

    def _is_unedited(self, name: str, found: str) -> bool:
        hashes = self._listed.get(name, "").split()
        if found in hashes:
            return True
        # Git may have changed the line ends, in either direction.
        unix = Path(self._root, name).read_bytes().replace(b"\r\n", b"\n")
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


# One build at a time in a folder. The system frees the lock however the process ends.

_RETRY_SECONDS = 0.05


@contextmanager
def locked_folder(folder: Path, on_wait: Callable[[], None], keep: bool = True) -> Iterator[None]:
    """Create the folder and hold it. If the work fails, the folders created are taken back."""
    own = [] if keep else [folder]
    unwanted = own + [p for p in (folder, *folder.parents) if p not in own and not p.exists()]
    waiting = False
    while (handle := _try_lock(folder)) is None:
        if not waiting:
            on_wait()
            waiting = True
        time.sleep(_RETRY_SECONDS)
    try:
        yield
        unwanted = own
    finally:
        with suppress(OSError):
            for path in unwanted:
                path.rmdir()
        os.close(handle)


if sys.platform == "win32":

    def _try_lock(folder: Path) -> int | None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            return os.open(folder / ".gallery-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            return None

else:
    import fcntl

    def _try_lock(folder: Path) -> int | None:
        folder.mkdir(parents=True, exist_ok=True)
        try:
            handle = os.open(folder, os.O_RDONLY)
        except FileNotFoundError:
            return None  # Its holder has just removed it.
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            return None
        except OSError:
            pass  # Some network file systems cannot lock a folder; building there still works.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(handle), folder.stat()):
                return handle
        os.close(handle)  # Its holder has removed it, and another process may have made it anew.
        return None
