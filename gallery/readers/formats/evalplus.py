"""EvalPlus's `eval_results.json`, with the outcome of two sets of tests for each solution."""

import re
from collections.abc import Iterator

from gallery.readers.source import Draft, Format, Object, Source, Translate

_PASSES = {"pass": True, "fail": False, "timeout": False}


def _recognises(row: Object) -> bool:
    return {"task_id", "solution", "base_status"} <= row.keys()


def _translator(source: Source) -> Translate:
    stem = re.sub(r"[._]?eval_results$", "", source.file.stem)

    def translate(row: Object) -> Iterator[Draft]:
        base = _PASSES.get(row["base_status"])
        # The plus tests are added to the base tests, so a solution must pass both.
        plus = row.get("plus_status")
        verdicts = {"plus_status": base and _PASSES.get(plus)} if plus else {}
        yield {
            "id": row["task_id"],
            "completion": row["solution"],
            "verdicts": verdicts | {"base_status": base},
            "stem": stem,
            "code": "python",
        }

    return translate


FORMAT = Format(
    "EvalPlus results",
    _recognises,
    _translator,
    {"id": "task_id", "completion": "solution"},
    reads="task_id solution base_status plus_status",
)
