"""Write a run of a given size in the native form, from real traces or from made-up ones."""

import json
import random
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path

from gallery.model.samples import Sample
from gallery.pairing.gather import gather
from gallery.pairing.store import ProblemStore
from gallery.parse import parse
from gallery.pipeline.plan import start

ARMS, SAMPLES = ("first", "second"), 8
Record = dict[str, object]

# Not `a`, nor c, l and r, which align an array's columns.
_VARIABLES = "bdfghjkmnpqstuvwxyz"
_ENDING = 200
"""Characters left as they are, so that a copy gives the same answer as its original."""
_VARIED = re.compile(rf"\d|(?<![\\A-Za-z'’/])[{_VARIABLES}](?![A-Za-z])")
_PARAGRAPHS = (
    "Let me set $x = {a}$ and see whether \\(x^2 - {b}x + {c}\\) changes sign. It does not, so "
    "the root lies further out, and I should try a larger value before going on.",
    "Wait, that counts each pair twice. There are {a} choices for the first item and {b} for "
    "the second, and order does not matter, so I divide by two and check a small case.",
    "\\[\n\\frac{{{a}}}{{{b}}} + \\sqrt{{{c}}} \\le \\sum_{{k=1}}^{{{a}}} k^2\n\\]",
    "Each ticket is ${a} and the fee is ${b}, so {a}*{c} is what the group pays before the fee.",
    "**Check.** Substituting back:\n- the left side is ${a} + n$\n- the right side is ${c} - n$",
    "Hmm, I am not sure of that step. Going back to the statement, it asks for the total over "
    "all {c} cases, and so far I have only looked at the first {b} of them.",
)


def real_problems(arguments: Sequence[str]) -> Iterator[Sequence[Sample]]:
    """Each input is read alone, so that unrelated runs need not pair."""
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        if argument.endswith(".toml"):
            continue
        config = following if following.endswith(".toml") else None
        inputs, options, _ = start([argument], {"config": config})
        with tempfile.TemporaryDirectory() as scratch:
            database = Path(scratch, "records.sqlite")
            found = gather(
                inputs,
                fields=options.fields,
                problems=options.problems,
                database=database,
                skip=lambda _: False,
                warn=lambda _: None,
            )
            with closing(ProblemStore(database)) as store:
                for entry in found.entries:
                    yield store.load(entry.id).samples


def made_up_problems() -> Iterator[Sequence[Sample]]:
    chance = random.Random(0)

    def paragraph() -> str:
        return chance.choice(_PARAGRAPHS).format(**{k: chance.randint(2, 999) for k in "abc"})

    for number in range(200):
        thought = "\n\n".join(paragraph() for _ in range(chance.randint(10, 120)))
        turns = "\n".join(f"Expert {turn % 3 + 1}: {paragraph()}" for turn in range(9))
        texts = (
            f"<think>{thought}</think>{paragraph()}\n\n\\boxed{{{number}}}",
            f"<mutipersonaDebate>{turns}</mutipersonaDebate> <answer>{number + number % 2}",
        )
        yield [Sample("", 0, text, problem=paragraph(), expected=str(number)) for text in texts]


def write_run(problems: Sequence[Sequence[Sample]], megabytes: float, path: Path) -> None:
    """Two arms with the same problems, in one file."""
    groups: list[Record] = [{"arm": arm} for arm in ARMS]
    _write(path, _drawn(problems, groups, "problem", random.Random(0)), megabytes)


def write_steps(
    problems: Sequence[Sequence[Sample]], megabytes: float, folder: Path, steps: int
) -> None:
    """A training run with a file for each step, which has new problems and records rewards."""
    chance = random.Random(0)
    folder.mkdir()
    for step in range(1, steps + 1):
        drawn = _drawn(problems, [{"step": step}], f"step-{step}", chance)
        rewarded = ([{**r, "reward": round(chance.random(), 2)} for r in own] for own in drawn)
        written = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
        _write(folder / f"{step}.jsonl", rewarded, megabytes * step / steps - written)


def _write(path: Path, problems: Iterable[list[Record]], megabytes: float) -> None:
    with path.open("w", encoding="utf-8") as file:
        for records in problems:
            file.writelines(json.dumps(record) + "\n" for record in records)
            if file.tell() >= megabytes * 1e6:
                return


def _drawn(
    problems: Sequence[Sequence[Sample]], groups: Sequence[Record], name: str, chance: random.Random
) -> Iterator[list[Record]]:
    """Every copy has its own digits and variable names, so that a cache gains nothing from it."""
    weights = list(map(len, problems))
    for problem in count():
        (samples,) = chance.choices(problems, weights)
        records: list[Record] = []
        for index, sample in enumerate(chance.choices(samples, k=len(groups) * SAMPLES)):
            record = {
                "id": f"{name}-{problem}",
                **groups[index // SAMPLES],
                "sample": index % SAMPLES,
                "completion": _varied(sample.completion, chance),
                "reasoning": sample.reasoning and _varied(sample.reasoning, chance),
            }
            if index == 0:
                record["problem"] = _varied(sample.problem or "", chance)
                record["expected"] = sample.expected or parse(sample.completion).answer
            records.append(record)
        yield records


def _varied(text: str, chance: random.Random) -> str:
    swaps = {
        old: new
        for symbols in ("123456789", _VARIABLES)
        for old, new in zip(symbols, chance.sample(symbols, len(symbols)), strict=True)
    }
    body = _VARIED.sub(lambda found: swaps.get(found[0], found[0]), text[:-_ENDING])
    return body + text[-_ENDING:]
