"""The report that `gallery check` prints: how each file was read, and which verdicts are open."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import PurePath

from gallery import messages
from gallery.curation.edit_config import toml_string
from gallery.curation.match import is_open
from gallery.grade import short_expected
from gallery.messages import VERDICT_NAMES, count, one_line
from gallery.model.options import named_field
from gallery.model.roles import ROLES
from gallery.model.samples import Arm, FileReport, Inventory, ProblemRow, SampleRow
from gallery.stats.study import Study

# What `gallery check` says of verdicts, and the blocks that settle the open ones.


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
            f'expected_hash = "{sample.expected_hash}"',
            'verdict = ""  # correct, incorrect, no_answer or ungraded',
            'note = ""',
        ]
    )


# The report that `gallery check` prints: how each file was read, and what did not pair.

_MOST_ALIKE = 12
_MOST_LISTED = 6
_MOST_PASSED_OVER = 40
_MOST_UNUSED = 40


def describe(inventory: Inventory) -> str:
    sections = [
        *map(_file, _folded(inventory.files)),
        _passed_over(inventory),
        _arms(inventory),
        _pairing(inventory),
        _skipped(inventory),
        _total(inventory),
    ]
    return "\n\n".join(filter(None, map("\n".join, sections)))


def _listed(names: Sequence[str], most: int = _MOST_LISTED) -> str:
    shown = ", ".join(one_line(name, 60) for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def _folded(files: Sequence[FileReport]) -> Iterator[FileReport]:
    """Many files of one folder that were read alike are reported as one."""
    groups = defaultdict(list)
    for file in files:
        roles = frozenset((role, *origins) for role, origins in file.roles.items())
        groups[PurePath(file.path).parent, file.format, roles].append(file)
    for (folder, *_), alike in groups.items():
        if len(alike) <= _MOST_ALIKE:
            yield from alike
            continue
        first = alike[0]
        total = FileReport(f"{folder} ({len(alike):,} files)", first.container, first.layouts)
        total.roles, total.remarks = first.roles, first.remarks
        total.unused = list(dict.fromkeys(path for file in alike for path in file.unused))
        for file in alike:
            total.samples.update(file.samples)
            total.skips.update(file.skips)
        yield total


def _file(file: FileReport) -> Iterator[str]:
    counts = [messages.count(file.problems, "problem")] if file.problems else []
    counts.append(messages.count(file.samples.total(), "sample"))
    if skipped := file.skips.total():
        counts.append(f"{skipped:,} skipped")
    yield one_line(file.path)
    yield f"  format: {file.format}"
    yield f"  holds:  {', '.join(counts)}"
    if file.samples:
        yield f"  arms:   {_listed(list(file.samples), 20)}"
    yield "  roles:"
    for role in ROLES:
        if role in file.roles:
            yield f"    {role:13} <- {_listed(file.roles[role])}"
        elif role == "id":
            yield f"    {role:13} <- (the problem's text)"
    for key, paths in file.roles.items():
        if key == "scores" or named_field(key)[0] != "field":
            yield f"    {one_line(key):13} <- {_listed(paths, _MOST_UNUSED)}"
    if absent := [role for role in ROLES if role not in file.roles and role not in ("id", "arm")]:
        yield f"    no field for: {', '.join(absent)}"
    if file.unused:
        yield f"  unused: {_listed(file.unused, _MOST_UNUSED)}"
    yield from (f"  {one_line(remark)}" for remark in file.remarks)


def _passed_over(inventory: Inventory) -> Iterator[str]:
    files = inventory.passed_over
    if files:
        yield "Passed over"
    for path, reason in files[:_MOST_PASSED_OVER]:
        yield f"  {one_line(path)}: {reason}"
    if len(files) > _MOST_PASSED_OVER:
        yield f"  and {len(files) - _MOST_PASSED_OVER:,} more"


def _arms(inventory: Inventory) -> Iterator[str]:
    problems = Counter(arm for entry in inventory.entries for arm in entry.arms)
    samples: Counter[str] = Counter()
    for file in inventory.files:
        samples.update(file.samples)
    yield "Arms"
    for arm in inventory.arms:
        counts = messages.count(problems[arm.id], "problem")
        counts += f", {messages.count(samples[arm.id], 'sample')}"
        yield f"  {one_line(arm.id)}: {'; '.join([counts, *_details(arm)])}"


def _details(arm: Arm) -> Iterator[str]:
    if arm.model and arm.model != arm.id:
        yield f"model {one_line(arm.model)}"
    if arm.temperature is not None:
        yield f"temperature {arm.temperature:g}"
    if arm.max_tokens:
        yield f"limit {arm.max_tokens:,} tokens"


def _pairing(inventory: Inventory) -> Iterator[str]:
    entries = inventory.entries
    yield "Pairing"
    if len(inventory.arms) == 1:
        yield "  There is one arm, so there is nothing to pair."
    else:
        complete = sum(len(entry.arms) == len(inventory.arms) for entry in entries)
        yield f"  In every arm: {complete:,} of {messages.count(len(entries), 'problem')}"
    held: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        for name in entry.arms:
            held[name].add(entry.id)
    for arm in inventory.arms:
        if count := len(entries) - len(held[arm.id]):
            missing = (entry.id for entry in entries if entry.id not in held[arm.id])
            first = _listed(list(islice(missing, _MOST_LISTED)))
            more = f" and {count - _MOST_LISTED:,} more" if count > _MOST_LISTED else ""
            yield f"  Missing from {one_line(arm.id)} ({count:,}): {first}{more}"
    if textless := [entry.id for entry in entries if not entry.has_text]:
        yield f"  No problem text ({len(textless):,}): {_listed(textless)}"
        yield "    Add --problems FILE, or --field problem=PATH."
    if unanswered := [entry.id for entry in entries if not entry.has_expected]:
        yield f"  No expected answer ({len(unanswered):,}): {_listed(unanswered)}"
        yield "    Add --problems FILE, or --field expected=PATH."


def _skipped(inventory: Inventory) -> Iterator[str]:
    if inventory.skipped or inventory.duplicates:
        yield "Skipped"
    for file in inventory.files:
        for reason, skipped in file.skips.items():
            yield f"  {one_line(file.path)}: {count(skipped, 'record')}, because {reason}"
    if inventory.duplicates:
        duplicates = messages.count(inventory.duplicates, "duplicate sample")
        yield f"  {duplicates}, replaced by a later one"


def _total(inventory: Inventory) -> Iterator[str]:
    samples = sum(file.samples.total() for file in inventory.files)
    counts = ((len(inventory.arms), "arm"), (len(inventory.entries), "problem"))
    yield ", ".join(messages.count(*count) for count in (*counts, (samples, "sample")))
