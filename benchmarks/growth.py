"""Build inputs of awkward shapes, each at two sizes, to show the growth."""

import json
import tempfile
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import GALLERY, timed


def _record(problem: int, arm: int, sample: int = 0, categories: int = 1) -> dict[str, object]:
    answer = (problem * 7 + arm * 3 + sample) % 5
    return {
        "id": f"p{problem}",
        "arm": f"arm-{arm}",
        "problem": f"What is {problem} less {problem}?",
        "expected": "0",
        "category": f"Category {problem % categories}",
        "completion": f"<think>Try {sample}.\n\nThen check.</think>It is \\boxed{{{answer}}}.",
    }


def _write(path: Path, records: Iterable[dict[str, object]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _samples(folder: Path, size: int) -> None:
    _write(folder / "run.jsonl", (_record(*of) for of in product(range(2), range(2), range(size))))


def _arms(folder: Path, size: int) -> None:
    cells = product(range(2 * size), range(size))
    _write(folder / "run.jsonl", (_record(*cell, categories=size) for cell in cells))


def _problems(folder: Path, size: int) -> None:
    _write(folder / "run.jsonl", (_record(*of) for of in product(range(size), range(2))))


def _overrides(folder: Path, size: int) -> None:
    _problems(folder, size)
    block = '[[verdicts]]\nproblem = "other-{}"\narm = "arm-0"\nverdict = "correct"\n'
    (folder / "gallery.toml").write_text("".join(map(block.format, range(size))), "utf-8")


def _shards(folder: Path, size: int) -> None:
    for shard in range(size):
        records = (_record(2 * shard + row, 0) | {"arm": None} for row in range(2))
        _write(folder / f"run{shard}x.jsonl", records)


def _verdicts(folder: Path, size: int) -> None:
    _write(folder / "run.jsonl", (_record(0, 0, sample) for sample in range(size)))
    block = '[[verdicts]]\nproblem = "p0"\narm = "arm-0"\nsample = {}\nverdict = "correct"\n'
    (folder / "gallery.toml").write_text("".join(map(block.format, range(size))), "utf-8")


def _pooled_verdicts(folder: Path, size: int) -> None:
    """The verdicts number the samples across the steps, as they did before the arm was split."""
    _verdicts(folder, size)
    _write(folder / "run.jsonl", (_record(0, 0, n) | {"step": n % 4} for n in range(size)))


def _steps(folder: Path, size: int) -> None:
    cells = product(range(size), range(4), range(2))
    _write(folder / "run.jsonl", (_record(p, 0, s + n) | {"step": s} for s, p, n in cells))


def _scores(folder: Path, size: int) -> None:
    records = (
        _record(problem, arm)
        | {"scores": {f"s{n}": (problem + arm + n) % 7 / 8 for n in range(size)}}
        for problem, arm in product(range(100), range(2))
    )
    _write(folder / "run.jsonl", records)


def _labels(folder: Path, size: int) -> None:
    _problems(folder, 100)
    block = '[[labels]]\nname = "says-{0}"\npattern = "{0}"\n'
    (folder / "gallery.toml").write_text("".join(map(block.format, range(size))), "utf-8")


def _messages(folder: Path, size: int) -> None:
    roles = ("user", "assistant")
    messages = [{"role": roles[n % 2], "content": f"This is message {n}."} for n in range(size)]
    _write(folder / "run.jsonl", ({"id": f"p{n}", "messages": messages} for n in range(4)))


class Shape(NamedTuple):
    name: str
    write: Callable[[Path, int], None]
    sizes: tuple[int, int]
    out: str = "site"
    rebuilds: bool = False
    status: int = 0


SHAPES = (
    Shape("2 problems × 2 arms × N samples", _samples, (256, 1024)),
    Shape("N arms × N categories", _arms, (25, 50)),
    Shape("N overrides that match nothing", _overrides, (500, 2000)),
    Shape("N verdicts on one problem", _verdicts, (1000, 10_000)),
    Shape("N verdicts on an arm split into steps", _pooled_verdicts, (1000, 10_000)),
    Shape("4 problems × N steps × 2 samples", _steps, (100, 400)),
    Shape("200 samples × N scores", _scores, (15, 60)),
    Shape("200 samples × N labels", _labels, (25, 100)),
    Shape("4 episodes × N messages", _messages, (1000, 4000)),
    Shape("Rebuild of N problems, OUT beside", _problems, (2500, 10_000), rebuilds=True),
    Shape("Rebuild of N problems, OUT inside", _problems, (2500, 10_000), "in/site", rebuilds=True),
    Shape("N shards as arms, refused", _shards, (1000, 2000), status=1),
)


def time_growth() -> None:
    print(f"{'':36}{'N':>7}{'seconds':>9}{'peak MB':>9}{'site MB':>9}{'overview MB':>13}")
    for shape in SHAPES:
        for size in shape.sizes:
            with tempfile.TemporaryDirectory(prefix="gallery-bench-") as scratch:
                folder, site = Path(scratch, "in"), Path(scratch, shape.out)
                folder.mkdir()
                shape.write(folder, size)
                for _ in range(1 + shape.rebuilds):
                    timing = timed(*GALLERY, "build", folder, site, status=shape.status, quiet=True)
                print(
                    f"{shape.name:36}{size:7,}{timing.seconds:9.1f}{timing.peak_megabytes:9.0f}"
                    f"{_megabytes(site.rglob('*')):9.1f}{_megabytes(site.glob('*.html')):13.2f}",
                    flush=True,
                )


def _megabytes(paths: Iterable[Path]) -> float:
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6
