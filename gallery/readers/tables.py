"""Rows from tables: CSV, TSV, workbooks and Parquet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from gallery import messages
from gallery.decoding import NAME_THE_ENCODING, decoded
from gallery.messages import GalleryError, missing_extra, one_line, quoted
from gallery.model import roles
from gallery.readers import limits
from gallery.readers.nesting import ARM_KEY
from gallery.readers.opening import DAMAGE, ZIP_MAGIC, allowance, lines_of, open_zip, peek
from gallery.readers.source import Contents, NotResults, Object, RawRow, Report, Unusable
from gallery.readers.values import as_text, list_in

# Rows from CSV and TSV, as spreadsheets and pandas save them.

_NO_TABLE = "neither JSON nor a table with a header"
_INNER_BREAK = re.compile(r"\r[^\n]|\n.", re.DOTALL)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_SEPARATORS = ",\t;|"
_SNIFFED_BYTES = 1 << 16
_SNIFFED_ROWS = 40
_WHOLE = re.compile(r"-?\d+(\.0)?")
_TOTAL = re.compile(r"(grand |sub)?totals?|sum|average|mean", re.IGNORECASE)
_LISTS = frozenset(
    roles.normalised_key(name)
    for name in (*roles.CONVERSATIONS, *roles.COMMON["completion"], "options", "choices")
    if name.endswith("s") or name in roles.CONVERSATIONS
)
_CHAT = re.compile(r"""\[\{.*?(["'])role\1: ?\1assistant\1""", re.DOTALL)
_PARALLEL = ("correct", "tokens", "finish_reason", "reasoning", "sample")


def read_table(stream: IO[bytes], report: Report) -> Contents:
    csv.field_size_limit(limits.RECORD_BYTES)
    start = peek(stream, _SNIFFED_BYTES).decode("utf-8", "replace")
    separator, header_row = _layout(start, report)
    is_unquoted = separator == "\t" and _is_unquoted(stream, header_row, report)
    rows = _cells(stream, separator, is_unquoted, report)
    header = _header(next(islice(rows, header_row, None)), report)
    body = (
        RawRow(line, cells if isinstance(cells, Unusable) else _record(header, cells))
        for line, cells in rows
        if isinstance(cells, Unusable) or (any(map(str.strip, cells)) and cells != header)
    )
    head = list(islice(body, _SNIFFED_ROWS))
    records = [row.value for row in head if isinstance(row.value, dict)]
    if not report.file.is_declared and not _is_regular(header, separator, len(records), len(head)):
        raise NotResults(_NO_TABLE)
    whole = _whole_number_columns(records)
    typed = (_restore_types(row, whole) for row in chain(head, body))
    return Contents("TSV" if separator == "\t" else "CSV", typed)


def _is_regular(header: list[str], separator: str, fitting: int, rows: int) -> bool:
    """Code, logs and Markdown have commas and bars too."""
    is_markdown = separator == "|" and not header[0].strip()
    is_sentence = any(cell.startswith(" ") for cell in header)
    is_known = len(roles.KNOWN.intersection(map(roles.normalised_key, header))) > is_sentence
    return len(header) > 1 and is_known and not is_markdown and fitting > 0.75 * rows


def _layout(start: str, report: Report) -> tuple[str, int]:
    """The separator, and the number of rows above the header."""
    if "\0" in start.partition("\n")[0]:
        raise NotResults(_NO_TABLE)
    given = set(map(roles.normalised_key, report.file.given_paths))
    choices = []
    for separator in _SEPARATORS:
        rows = list(islice(csv.reader(io.StringIO(start, ""), delimiter=separator), _SNIFFED_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        for index, row in enumerate(rows):
            cells = {roles.normalised_key(cell) for cell in row if len(cell) < 100} - {""}
            known = len(cells & (roles.KNOWN | given))
            if len(cells) > 1 or known:
                rank = (min(known, 2), len(cells) > 1, widths[len(row)] > 1, -index, len(cells))
                choices.append((rank, separator, index))
    if not choices:
        raise NotResults(_NO_TABLE)
    return max(choices)[1:]


def _lines(stream: IO[bytes], report: Report) -> Iterator[str]:
    lines = (line for _, line in lines_of(stream, report))
    for text in filter(None, decoded(lines, report.path, NAME_THE_ENCODING)):
        # Old Macintosh files end their lines with a bare carriage return.
        yield from io.StringIO(text, newline="") if _INNER_BREAK.search(text) else (text,)


def _is_unquoted(stream: IO[bytes], header_row: int, report: Report) -> bool:
    """Whether each line is a whole row, and some cell has a quote that no quoting would give."""
    start, width = stream.tell(), 0
    is_stray = False
    try:
        for line in filter(str.strip, islice(_lines(stream, report), header_row, None)):
            cells = line.rstrip("\r\n").split("\t")
            width = width or len(cells)
            is_last = line[-1] not in "\r\n"  # It may be cut off, even inside quotes.
            if len(cells) != width:
                return is_stray and is_last
            is_stray = is_stray or not all(
                _QUOTED.fullmatch(cell) or (is_last and _QUOTED.fullmatch(f'{cell}"'))
                for cell in cells
                if '"' in cell
            )
        return is_stray
    finally:
        stream.seek(start)


def _cells(
    stream: IO[bytes], separator: str, is_unquoted: bool, report: Report
) -> Iterator[tuple[int, Any]]:
    """Each row's first line, and its cells or the reason why it has none."""
    of_row: list[str] = []

    def kept(text: str) -> str:
        of_row.append(text)
        return text

    reader = csv.reader(
        map(kept, _lines(stream, report)),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        strict=True,
    )
    line, width = 1, 0
    try:
        for cells in reader:
            yield line, cells
            line, width = reader.line_num + 1, len(cells) or width
            of_row.clear()
    except csv.Error as error:
        if "unexpected end" in str(error):
            span = messages.count(len(of_row), "line")
            yield line, Unusable("a quoted cell never ends", f"it takes up the last {span}")
            for number, text in enumerate(of_row[1:], line + 1):
                if text.strip() and text.count(separator) == width - 1:
                    yield number, Unusable("it lies inside a quoted cell that never ends")
            return
        if "field limit" in str(error):
            raise limits.too_large("A cell", limits.RECORD_BYTES, report.path, line) from None
        # Where a quote is out of place there is no telling where the next row starts.
        raise GalleryError(
            "A quotation mark is out of place in this row.",
            'Inside a quoted cell, write each " as "". Or save the results as JSON Lines.',
            report.path,
            line,
        ) from None


def _header(row: tuple[int, Any], report: Report) -> list[str]:
    line, cells = row
    if isinstance(cells, Unusable):
        raise NotResults(_NO_TABLE)
    for name, count in Counter(cell.strip() for cell in cells).items():
        if count > 1 and roles.normalised_key(name) in roles.KNOWN:
            cause = f"{count} columns are called {quoted(name)}."
            raise GalleryError(cause, "Rename all but one.", report.path, line)
    return list(cells)


def _record(header: list[str], cells: list[str]) -> Object | Unusable:
    named = max(index for index, name in enumerate(header) if name.strip()) + 1
    if len(cells) < named or any(map(str.strip, cells[len(header) :])):
        detail = f"{messages.count(len(cells), 'cell')} under a header of {named}"
        return Unusable("its cells do not match the header", detail)
    record = {name.strip(): cell for name, cell in zip(header, cells, strict=False) if name.strip()}
    if _TOTAL.fullmatch(cells[0].strip(" :")):
        texts = [*roles.keys_for("completion", record), *roles.keys_for("problem", record)]
        if texts and not any(record[key] and record[key] != cells[0] for key in texts):
            return Unusable("it is a row of totals")
    return record


def _whole_number_columns(head: list[Object]) -> list[str]:
    """pandas writes 3 as 3.0 in any column of integers that has a gap."""
    first = head[0] if head else {}
    keys = [
        *roles.keys_for("id", first),
        *roles.keys_for("expected", first),
        *first.keys() & {"year"},
    ]
    return [key for key in keys if all(_WHOLE.fullmatch(row[key]) for row in head if row[key])]


def _restore_types(row: RawRow, whole: list[str]) -> RawRow:
    if not isinstance(record := row.value, dict):
        return row
    for key in whole:
        if _WHOLE.fullmatch(record[key]):
            record[key] = record[key].removesuffix(".0")
    lists = [
        key
        for key, cell in record.items()
        if cell[:1] == "["
        and (
            roles.normalised_key(key) in _LISTS or (roles.is_completion(key) and _CHAT.match(cell))
        )
    ]
    if any(map(roles.is_completion, lists)):
        lists += [key for role in _PARALLEL for key in roles.keys_for(role, record)]
    for key in lists:
        record[key] = list_in(record[key])
    return row


# Rows from workbooks, through the optional python-calamine.

_EXCEL_CELL = 32_767


def read_workbook(stream: IO[bytes], report: Report) -> Contents:
    """The sheets that have completions, or else the first that has a table."""
    given = set(map(roles.normalised_key, report.file.fields.get("completion", ())))
    tables = {
        name: table for name, rows in _sheets(stream, report) if (table := _table(rows, report))
    }
    results = {
        name: table
        for name, table in tables.items()
        if any(
            roles.is_completion(key)
            or roles.arm_of_column(key)
            or roles.normalised_key(key) in given
            for key in table[0]
        )
    } or dict(islice(tables.items(), 1))
    if len(results) > 1 and not all(
        roles.keys_for("arm", header) for header, _ in results.values()
    ):
        report.warn_of_file(
            "files with several lists",
            f"Several sheets hold results ({messages.listed(map(quoted, results), 5)}). "
            "Each that names no model is read as an arm.",
            "If they are parts of one arm, give the file as ARM=PATH.",
        )
    if unread := [quoted(name) for name in tables if name not in results]:
        cause = f"No column is known to hold completions in the sheet {messages.listed(unread, 5)}."
        report.warn_of_file("sheets not read", cause, "If one does, add --field completion=COLUMN")

    def records() -> Iterator[RawRow]:
        for name, (header, rows) in results.items():
            is_arm = len(results) > 1 and not roles.keys_for("arm", header)
            for line, cells in rows:
                if _EXCEL_CELL in map(len, cells):
                    cause = (
                        f"Row {line} of {quoted(name)} has a cell that Excel may have cut short."
                    )
                    report.warn_of_file("full cells", cause, "Give the results as JSON Lines.")
                row = _restore_types(RawRow(line, _record(header, cells)), [])
                if is_arm and isinstance(row.value, dict):
                    row.value[ARM_KEY] = name
                yield row

    return Contents("workbook", records())


def _table(rows: list[list[str]], report: Report) -> tuple[list[str], list[tuple[int, Any]]] | None:
    """A sheet's header, which may stand below a title, and its numbered rows."""
    filled = [(line, cells) for line, cells in enumerate(rows, 1) if any(map(str.strip, cells))]
    if len(filled) < 2:
        return None
    known = roles.KNOWN | set(map(roles.normalised_key, report.file.given_paths))

    def rank(index: int) -> tuple[int, bool]:
        names = set(map(roles.normalised_key, filled[index][1])) - {""}
        return min(len(names & known), 2), len(names) > 1

    top = max(range(min(len(filled), _SNIFFED_ROWS)), key=rank)
    header = filled[top][1]
    if roles.keys_for("completion", header):
        _header(filled[top], report)  # Only in results is a repeated name a fault.
    return header, [row for row in filled[top + 1 :] if row[1] != header]


def _sheets(stream: IO[bytes], report: Report) -> Iterator[tuple[str, list[list[str]]]]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        if not report.file.named:  # A workbook beside a run is often only someone's summary.
            reason = "a workbook, which is read only after: pip install python-calamine"
            raise NotResults(reason, expected=False) from None
        raise missing_extra("excel", f"Reading {one_line(report.path)}") from None
    try:
        if peek(stream, len(ZIP_MAGIC)) == ZIP_MAGIC:
            size = sum(member.file_size for member in open_zip(stream).infolist())
            allowance(stream, report).spend(report.file.path, size)
            stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            yield name, [[as_text(cell) or "" for cell in row] for row in rows]
    except (CalamineError, *DAMAGE) as error:
        cause = f"This workbook cannot be read ({one_line(str(error), 120)})."
        raise GalleryError(cause, "Save it again, or as CSV.", report.path) from None


# Rows from Parquet, through the optional pyarrow.

_BATCH_ROWS = 64


def read_parquet(stream: IO[bytes], report: Report) -> Iterator[RawRow]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise missing_extra("parquet", f"Reading {one_line(report.path)}") from None
    try:
        table = pyarrow.parquet.ParquetFile(stream)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        size = sum(group.total_byte_size for group in groups)
        allowance(stream, report).spend(report.file.path, size)
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            yield from (RawRow(None, record) for record in batch.to_pylist())
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        cause = f"This Parquet file cannot be read ({one_line(str(error), 120)})."
        raise GalleryError(cause, "Copy or write the file again.", report.path) from None
