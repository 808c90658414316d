"""A table of plain text, which pages, the terminal and Markdown each draw in their own way."""

from collections.abc import Sequence
from dataclasses import dataclass

Cells = dict[str, str]


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    labels: int
    """How many columns at the left name the row. The rest hold figures."""
    remark: str = ""
    """What a reader must know of it, such as what is left out."""

    def without(self, *names: str) -> "Table | None":
        rows = [dict(zip(self.headers, row, strict=True)) for row in self.rows]
        kept = [{name: row[name] for name in row if name not in names} for row in rows]
        return make_table(self.title, kept, self.labels, self.remark)


def make_table(
    title: str, rows: Sequence[Cells], labels: int = 1, remark: str = ""
) -> Table | None:
    """Columns with nothing in them are left out, and so is a table of labels alone."""
    headers = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    if len(headers) <= labels:
        return None
    cells = [[row[name] or "–" for name in headers] for row in rows]
    return Table(title, headers, cells, labels, remark)
