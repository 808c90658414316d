"""Rows from Parquet, through the optional pyarrow."""

from collections.abc import Iterator
from typing import IO

from gallery.messages.errors import GalleryError, missing_extra, one_line
from gallery.readers import size_limits
from gallery.readers.containers.opening import size_of
from gallery.readers.source import RawRow, Report

_BATCH_ROWS = 64


def read_parquet(stream: IO[bytes], report: Report) -> Iterator[RawRow]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("parquet", f"Reading {one_line(report.path)}") from None
    limit = size_limits.expansion_limit(size_of(stream))
    try:
        table = pyarrow.parquet.ParquetFile(stream)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        if sum(group.total_byte_size for group in groups) > limit:
            raise size_limits.too_large("Decompressed, this file", limit, report.path)
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            yield from (RawRow(None, record) for record in batch.to_pylist())
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        cause = f"This Parquet file cannot be read ({one_line(str(error), 120)})."
        raise GalleryError(cause, "Copy or write the file again.", report.path) from None
