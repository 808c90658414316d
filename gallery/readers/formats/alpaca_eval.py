"""AlpacaEval's `annotations.json`: a judge's preference for a model's reply over a baseline's."""

from collections.abc import Iterator

from gallery.readers.scores import add_score
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import as_number

_DRAW = 1.5


def _recognises(row: Object) -> bool:
    return {"instruction", "output_1", "output_2", "generator_2", "preference"} <= row.keys()


def _translator(source: Source) -> Translate:
    source.report.remark(
        "The preference runs from 1, for the baseline's output_1, to 2, for the model's output_2."
    )

    def translate(row: Object) -> Iterator[Draft]:
        draft = {
            "arm": row["generator_2"],
            "problem": row["instruction"],
            "completion": row["output_2"],
            "category": row.get("dataset"),
        }
        # Older files write a draw as 0, and a failed judgement as −1.
        preference = as_number(row["preference"])
        if preference is not None and preference >= 0:
            add_score(draft, "preference", "preference", preference or _DRAW, source)
        yield draft

    return translate


FORMAT = Format(
    "AlpacaEval annotations",
    _recognises,
    _translator,
    {
        "arm": "generator_2",
        "problem": "instruction",
        "completion": "output_2",
        "category": "dataset",
    },
    reads="instruction output_2 generator_2 dataset preference",
)
