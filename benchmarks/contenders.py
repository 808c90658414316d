"""Each thing that is timed, run in a process of its own: `contenders NAME ARGUMENT...`."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any


def _texts(run: str) -> Iterator[str]:
    with Path(run).open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            yield from filter(None, (record["reasoning"], record["completion"]))


def prepare(run: str, megabytes: str, steps: str, *inputs: str) -> None:
    """With no steps, it writes a comparison of two arms."""
    from benchmarks.workload import made_up_problems, real_problems, write_run, write_steps

    problems = list(real_problems(inputs) if inputs else made_up_problems())
    if int(steps):
        write_steps(problems, float(megabytes), Path(run), int(steps))
    else:
        write_run(problems, float(megabytes), Path(run))


def baseline(run: str) -> None:
    """Only render the traces, the usual way."""
    from latex2mathml.converter import convert
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.texmath import texmath_plugin

    def typeset(_: object, tokens: Any, index: int, *rest: object) -> str:
        try:
            return str(convert(tokens[index].content))
        except Exception:
            return str(tokens[index].content)

    markdown = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    markdown.use(dollarmath_plugin).use(texmath_plugin, delimiters="brackets")
    for kind in ("inline", "single", "inline_double", "block", "block_eqno", "block_label"):
        markdown.add_render_rule(f"math_{kind}", typeset)
    for text in _texts(run):
        markdown.render(text)


def floor(run: str, out: str) -> None:
    """Read, escape and write the same text."""
    from html import escape

    with Path(out).open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(map(escape, _texts(run)))


CONTENDERS: dict[str, Callable[..., None]] = {
    contender.__name__: contender for contender in (prepare, baseline, floor)
}

if __name__ == "__main__":
    CONTENDERS[sys.argv[1]](*sys.argv[2:])
