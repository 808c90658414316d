"""How much input is accepted. Each limit is far above what an evaluation writes."""

from gallery.messages import GalleryError

MEGABYTE = 1_000_000

TRACE_CHARACTERS = 16_000_000
RECORD_BYTES = 128 * MEGABYTE
DOCUMENT_BYTES = 512 * MEGABYTE
NESTING = 200
ARMS = 500
EXPANDED_BYTES = 256 * MEGABYTE
EXPANSION_RATIO = 200


def expansion_limit(compressed_size: int) -> int:
    return max(EXPANDED_BYTES, EXPANSION_RATIO * compressed_size)


def too_large(what: str, limit: int, file: str, line: int | None = None) -> GalleryError:
    return GalleryError(
        f"{what} is over the limit of {limit // MEGABYTE:,} MB.",
        "Check that this is a file of results. Large sets are best given uncompressed, "
        "as JSON Lines with one sample on each line.",
        file,
        line,
    )
