"""verl's `<step>.jsonl`. Rows have no id and are reordered, so they pair by their prompt."""

from collections.abc import Iterator

from gallery.readers.chats import without_bare_template
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import dig


def _recognises(row: Object) -> bool:
    is_dump = {"input", "output", "step", "score"} <= row.keys()
    return is_dump and isinstance(row["input"], str) and "id" not in row


def _translator(source: Source) -> Translate:
    source.report.remark("The score is a reward, so it is not taken for a verdict.")

    def translate(row: Object) -> Iterator[Draft]:
        # A number in `acc` may be a copy of the reward.
        if is_graded := isinstance(row.get("acc"), bool):
            source.report.use("correct", "acc")
            source.report.taken.add("acc")
        yield {
            "problem": without_bare_template(row["input"]),
            "expected": dig(row, "gts.ground_truth", "gts.target", "gts"),
            "completion": row["output"],
            "correct": row["acc"] if is_graded else None,
            "step": row["step"],
            "label": f"Step {row.get('step')}",
        }

    return translate


FORMAT = Format(
    "verl rollouts",
    _recognises,
    _translator,
    {"problem": "input", "expected": "gts", "completion": "output", "step": "step"},
    reads="input output gts step",
)
