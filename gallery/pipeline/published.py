"""Warn when a rebuild would put another trace at an address that people may have linked to."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from gallery.messages.errors import Diagnostic, Warn, one_line
from gallery.messages.wording import count
from gallery.model.rows import ProblemRow
from gallery.output.folder import OutputFolder
from gallery.render import urls

_REMEDY = (
    "Links to it would show the other trace. To keep them, give the new draw a higher `sample` "
    "number than the old one or, if samples have no numbers, have it read after the old one: "
    "later in the file, in a file whose name sorts later, or as the last INPUT."
)


def warn_of_moved_traces(
    folder: OutputFolder, changed: Mapping[str, ProblemRow], warn: Warn
) -> None:
    moved = [
        sample
        for problem in (_published(folder.generated_lines("data.json")) if changed else ())
        if problem["id"] in changed
        for sample in _moved(problem["samples"], changed[problem["id"]])
    ]
    if moved:
        first = moved[0]
        others = f" The same holds for {count(len(moved) - 1, 'other trace')}." if moved[1:] else ""
        cause = (
            f"Another trace takes the place of sample {first['sample']} of "
            f"'{one_line(first['arm'])}' at {first['url']}, though the published one "
            f"(hash {first['hash']}) is still in the input.{others}"
        )
        warn(Diagnostic(cause, _REMEDY, str(folder.path)))


def _published(lines: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Every release has written data.json with one problem to a line."""
    return (json.loads(line.rstrip(",\r\n")) for line in lines if line.startswith('{"id":'))


def _moved(published: list[dict[str, Any]], row: ProblemRow) -> Iterator[dict[str, Any]]:
    # Short traces often repeat, and a twin of a replaced trace is not that trace.
    gone = Counter((old["arm"], old["hash"]) for old in published)
    gone -= Counter((sample.arm, sample.hash) for sample in row.samples)
    by_number = {(sample.arm, sample.number): sample.hash for sample in row.samples}
    firsts = {sample.arm: sample.hash for sample in reversed(row.samples)}
    for old in published:
        if old["url"] and (old["arm"], old["hash"]) not in gone:
            # A sample is linked by its number, and an arm's first also by the problem's page.
            now = [by_number.get((old["arm"], old["sample"]))]
            if old["url"].startswith(f"{urls.problem_page(row.id)}#"):
                now.append(firsts.get(old["arm"]))
            if set(now) - {None, old["hash"]}:
                yield old
