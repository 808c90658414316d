"""Results in a folder that was not given as input."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from gallery.messages.errors import GalleryError
from gallery.readers import diagnosis
from gallery.readers.containers.zip_file import result_members
from gallery.readers.discovery import Skip, stem_of, walk
from gallery.readers.one_file import open_source, read_records
from gallery.readers.source import DATA_SUFFIX, Fields, InputFile, NotResults, Report

_MOST_FILES = 200
_MOST_ROWS = 32


def first_result_file(folder: Path, fields: Fields, skip: Skip) -> Path | None:
    """A file that looks like results, among the first in the folder that no gallery wrote."""
    with suppress(GalleryError, OSError):
        for path in islice(walk(folder, skip), _MOST_FILES):
            if _looks_like_results(InputFile(path, fields, stem_of(path), named=False)):
                return path
    return None


def _looks_like_results(file: InputFile) -> bool:
    if any(map(DATA_SUFFIX.search, result_members(file.path))):
        return True
    with suppress(GalleryError, NotResults), open_source(Report(file)) as (source, objects):
        if next(read_records(source, islice(objects, _MOST_ROWS)), None):
            return True
        return diagnosis.lacks_role(source) and diagnosis.seems_to_hold_results(source)
    return False
