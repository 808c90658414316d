"""`gallery stats`: the comparison as text for a terminal, or as Markdown for a post."""

import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from markdown_it import MarkdownIt
from rich.cells import cell_len

from gallery.messages import one_line
from gallery.stats import tables
from gallery.stats.labels import LONGER
from gallery.stats.notes import HOW_TO_SETTLE, needs_verdicts
from gallery.stats.runs import step_tables
from gallery.stats.study import Study, findings, leads
from gallery.stats.tables import Table

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]|$~#]")
_ENTITIES = {ord("&"): "&amp;", ord("<"): "&lt;", ord(">"): "&gt;"}


def as_text(title: str, study: Study, caveats: Sequence[str]) -> str:
    columns = shutil.get_terminal_size((100, 24)).columns
    width = min(columns, 100)
    parts = [f"{one_line(title)}\n{study.extent}"]
    parts += [textwrap.fill(one_line(finding), width) for finding in _findings(study)]
    for table in _tables(study):
        lines = [
            table.title,
            _aligned(table, columns),
            textwrap.fill(one_line(table.remark), width),
        ]
        parts.append("\n".join(filter(None, lines)))
    notes = [
        textwrap.fill(one_line(note), width, initial_indent="- ", subsequent_indent="  ")
        for note in (*caveats, *_notes(study))
    ]
    if notes:
        parts.append("\n".join(["Notes", *notes]))
    if needs_verdicts(study.figures):
        parts.append(textwrap.fill(HOW_TO_SETTLE, width, break_on_hyphens=False))
    return "\n\n".join(parts)


def as_markdown(title: str, study: Study, caveats: Sequence[str]) -> str:
    parts = [
        f"## {_escaped(title)}",
        f"{study.extent}.",
        *map(_escaped, _findings(study)),
    ]
    for table in _tables(study):
        parts += filter(
            None, [f"### {_escaped(table.title)}", _piped(table), _escaped(table.remark)]
        )
    notes = [*map(_without_html, caveats), *map(_escaped, _notes(study))]
    if notes:
        parts += ["### Notes", "\n".join(f"- {note}" for note in notes)]
    return "\n\n".join(parts)


def _findings(study: Study) -> list[str]:
    return [*("{}, {} {}".format(*lead).rstrip() for lead in leads(study)), *findings(study)]


def _notes(study: Study) -> list[str]:
    notes = [note.text for note in study.notes]
    return [*notes, study.dispersion.caveat] if study.dispersion else notes


def _tables(study: Study) -> Iterator[Table]:
    figures, by_step = study.figures.compared, step_tables(study.figures, study.trends)
    labels = [
        replace(table, remark=" ".join([own.source, *own.findings(), LONGER]))
        for own in study.labels
        if (table := own.table)
    ]
    if by_step and not figures.plain:
        return iter([*by_step, *labels])
    found = [
        *by_step,
        tables.accuracy_table(figures),
        tables.pair_table(figures),
        tables.score_table(figures),
        tables.score_pair_table(figures),
        *(tables.pass_at_k_table(own, name) for name, own in study.curves(study.repeated)),
        *(tables.budget_table(own, name) for name, own in study.curves(figures)),
        tables.band_table(figures),
        tables.length_table(figures),
        tables.pair_length_table(figures.duel),
        tables.category_table(study.categories, figures),
        *labels,
    ]
    if study.dispersion:
        found += [study.dispersion.arm_table, study.dispersion.pair_table]
    return (table for table in found if table)


def _aligned(table: Table, room: int) -> str:
    """Half a figure is a wrong figure, so columns that do not fit go in a further table."""
    rows = [[one_line(cell) for cell in row] for row in (table.headers, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["─" * width for width in widths])
    labels = list(range(table.labels))
    parts = [[*labels, table.labels]]
    for column in range(table.labels + 1, len(widths)):
        if sum(widths[each] + 2 for each in parts[-1]) + widths[column] > room:
            parts.append([*labels])
        parts[-1].append(column)

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column < table.labels else gap + cell

    return "\n\n".join(
        "\n".join("  ".join(padded(column, row[column]) for column in part) for row in rows)
        for part in parts
    )


def _piped(table: Table) -> str:
    rule = ["---" if column < table.labels else "---:" for column in range(len(table.headers))]
    rows = [[_escaped(cell) for cell in row] for row in (table.headers, *table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))


def _without_html(caveat: str) -> str:
    """The author's own Markdown. The site shows tags in it as text, and so must a post."""
    line = one_line(caveat)
    blocks = MarkdownIt().parse(line)
    kinds = {token.type for block in blocks for token in (block, *(block.children or ()))}
    return line.replace("<", "&lt;") if kinds & {"html_block", "html_inline"} else line


def _escaped(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)
