"""Pipe tables, on escaped text whose code and formulas are set aside."""

import re

from gallery.scan.characters import CODE_BLOCK, DISPLAY, INLINE

_DIVIDER_CELL = re.compile(r"(:?)-++(:?)")
_BAR = re.compile(r"\|(?<!\\\|)")
# A cell has no other way to hold two lines, so here alone a tag is not shown as text.
_LINE_BREAK = re.compile(r"&lt;br ?/?&gt;", re.IGNORECASE)
_BREAK = "<br>\n"
_ALIGNMENT = {
    (":", ":"): ' style="text-align:center"',
    ("", ":"): ' style="text-align:right"',
}


def table_at(lines: list[str], row: int) -> tuple[str, int] | None:
    """The table whose header is at this row, if there is one, and the row after it."""
    if row + 1 == len(lines) or "|" not in lines[row + 1] or "-" not in lines[row + 1]:
        return None
    alignments = []
    for cell in _cells(lines[row + 1]):
        if not (divider := _DIVIDER_CELL.fullmatch(cell)):
            return None
        alignments.append(_ALIGNMENT.get((divider[1], divider[2]), ""))
    end = row + 2
    while end < len(lines) and "|" in lines[end] and CODE_BLOCK not in lines[end]:
        end += 1
    alignments += [""] * (len(_cells(lines[row])) - len(alignments))
    head = _row_html(lines[row], alignments, "th")
    body = "".join(_row_html(line, alignments, "td") for line in lines[row + 2 : end])
    return f'<div class="wide"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>', end


def _cells(line: str, most: int = 0) -> list[str]:
    """Bars past the last column stay in its cell, since they may be an absolute value."""
    inner = line.strip().removeprefix("|")
    if not inner.endswith("\\|"):
        inner = inner.removesuffix("|")
    cells = [inner] if most == 1 else _BAR.split(inner, maxsplit=max(most - 1, 0))
    return [cell.strip() for cell in cells]


def _row_html(line: str, alignments: list[str], tag: str) -> str:
    cells = zip(_cells(line, len(alignments)), alignments, strict=False)
    return f"<tr>{''.join(_cell_html(*cell, tag) for cell in cells)}</tr>\n"


def _cell_html(cell: str, alignment: str, tag: str) -> str:
    if not cell:
        return "<td></td>"
    # Accessibility checkers take a header that holds only formulas for an empty one.
    if not cell.strip(f"{INLINE}{DISPLAY}* "):
        tag = "td"
    return f"<{tag}{alignment}>{_LINE_BREAK.sub(_BREAK, cell)}</{tag}>"
