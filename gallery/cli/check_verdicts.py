"""What `gallery check` says of verdicts, and the blocks that settle the open ones."""

from collections import Counter
from collections.abc import Iterator

from gallery.curation.overrides import is_open
from gallery.curation.toml_text import toml_string
from gallery.grade import short_expected
from gallery.messages.errors import one_line
from gallery.messages.wording import VERDICT_NAMES, count
from gallery.model.rows import ProblemRow, SampleRow
from gallery.stats.study import Study


def describe_verdicts(study: Study) -> str:
    lines = ["Verdicts"]
    for arm in study.figures.arms:
        verdicts = Counter(sample.verdict for sample in arm.samples)
        counts = {name.lower(): verdicts[key] for key, name in VERDICT_NAMES.items()}
        counts["disputed"] = sum(sample.disputed for sample in arm.samples)
        counts["cut off"] = arm.truncated
        found = ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)
        lines.append(f"  {one_line(arm.arm.id)}: {found}")
    if open_count := sum(1 for _ in _open_samples(study)):
        lines.append(
            f"  To settle the {count(open_count, 'ungraded or disputed sample')}, "
            "run gallery serve --review, or add --verdicts for blocks to fill in."
        )
    return "\n".join(lines)


def verdict_blocks(study: Study) -> str:
    blocks = [_block(row, sample) for row, sample in _open_samples(study)]
    # The first line is blank, as this is appended to a file that may not end in a newline.
    return "\n" + ("\n\n".join(blocks) or "# No sample is ungraded or disputed.")


def _open_samples(study: Study) -> Iterator[tuple[ProblemRow, SampleRow]]:
    for row in study.rows:
        for sample in row.samples:
            if is_open(sample):
                yield row, sample


def _block(row: ProblemRow, sample: SampleRow) -> str:
    state = f"Disputed: recorded as {sample.verdict}" if sample.disputed else "Ungraded"
    return "\n".join(
        [
            f"# {state}",
            f"# Problem:  {one_line(row.problem or '(no text)', 200)}",
            f"# Expected: {one_line(short_expected(row.expected or '(none)'), 200)}",
            f"# Answer:   {one_line(sample.answer or '(none found)', 200)}",
            "[[verdicts]]",
            f"problem = {toml_string(row.id)}",
            f"arm = {toml_string(sample.arm)}",
            f"sample = {sample.number}",
            f'hash = "{sample.hash}"',
            'verdict = ""  # correct, incorrect, no_answer or ungraded',
            'note = ""',
        ]
    )
