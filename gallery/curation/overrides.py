"""Match the verdicts in gallery.toml to samples, and report those that match none."""

from collections.abc import Sequence

from gallery.messages.errors import Diagnostic, Warn, one_line, suggest
from gallery.messages.wording import listed
from gallery.model import Override, Sample
from gallery.model.options import Options
from gallery.model.rows import ProblemRow, SampleRow

Samples = Sequence[Sample] | Sequence[SampleRow]


def _target(override: Override, samples: Samples) -> Sample | SampleRow | None:
    """Without a sample number it is the sample that has the hash, or else the arm's first."""
    own = [s for s in samples if s.arm == override.arm and override.sample in (None, s.number)]
    return next(
        (sample for sample in own if _is_current(override, sample)), own[0] if own else None
    )


def _is_current(override: Override, sample: Sample | SampleRow) -> bool:
    return override.hash is None or override.hash.lower() == sample.hash


def match_overrides(
    overrides: Sequence[Override], samples: Sequence[Sample]
) -> dict[tuple[str, int], Override]:
    return {
        (sample.arm, sample.number): override
        for override in overrides
        if (sample := _target(override, samples)) and _is_current(override, sample)
    }


def report_overrides(options: Options, rows: Sequence[ProblemRow], warn: Warn) -> None:
    by_id = {row.id: row for row in rows}
    seen: set[tuple[str, str, int]] = set()
    for override, line in options.verdicts.items():
        name = f"The verdict for '{one_line(override.arm)}' on '{one_line(override.problem)}'"
        if override.problem in by_id:
            fault = _fault(override, by_id[override.problem], seen)
        else:
            fault = "matches no problem.", suggest(override.problem, by_id)
        if fault:
            warn(Diagnostic(f"{name} {fault[0]}", fault[1], str(options.config), line))


def _fault(
    override: Override, row: ProblemRow, seen: set[tuple[str, str, int]]
) -> tuple[str, str] | None:
    own = row.of(override.arm)
    sample = _target(override, own)
    if not own:
        return "matches no arm of it.", suggest(override.arm, (s.arm for s in row.samples))
    if sample is None:
        return "matches no sample.", f"Its samples are {listed(str(s.number) for s in own)}."
    if not _is_current(override, sample):
        return (
            "is ignored: the trace has changed, and its hash no longer matches.",
            f'Read the trace again. If the verdict holds, set hash = "{sample.hash}".',
        )
    key = (row.id, sample.arm, sample.number)
    if key in seen:
        return "replaces an earlier one for the same sample.", "Remove one of them."
    seen.add(key)
    if override.sample is None and override.hash is None and len(own) > 1:
        return (
            f"names no sample, so of {len(own)} it applies only to the first.",
            f"Add sample = {sample.number}.",
        )
    return None
