"""How much input is accepted. Each limit is far above what an evaluation writes."""

from gallery.messages import GalleryError

MEGABYTE = 1_000_000

TRACE_CHARACTERS = 16_000_000
RECORD_BYTES = 128 * MEGABYTE
DOCUMENT_BYTES = 512 * MEGABYTE
IMAGE_BYTES = 10 * MEGABYTE
NESTING = 200
ARMS = 500
"""All the steps of a run count as one."""
STEPS = 10_000
ARCHIVES_DEEP = 3
EXPANDED_BYTES = 256 * MEGABYTE
EXPANSION_RATIO = 200


class TooLarge(GalleryError):
    """Input that is over a limit."""


class Allowance:
    """How many bytes one compressed file may expand to, counting all that lies inside it."""

    def __init__(self, compressed_size: int, file: str) -> None:
        self._limit = max(EXPANDED_BYTES, EXPANSION_RATIO * compressed_size)
        self._file, self._total = file, 0
        self._sizes: dict[object, int] = {}

    def spend(self, part: object, size: int) -> None:
        """A part that is read again is counted once."""
        before = self._sizes.get(part, 0)
        self._sizes[part] = max(before, size)
        self._total += self._sizes[part] - before
        if self._total > self._limit:
            raise too_large("Decompressed, this file", self._limit, self._file)


def too_large(what: str, limit: int, file: str, line: int | None = None) -> GalleryError:
    return TooLarge(
        f"{what} is over the limit of {limit // MEGABYTE:,} MB.",
        "Check that this is a file of results. Large sets are best given uncompressed, "
        "as JSON Lines with one sample on each line.",
        file,
        line,
    )
