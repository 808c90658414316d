"""Match verdicts that were given from outside to samples, and find those that match none."""

from collections.abc import Sequence

from gallery.curation.pins import Fault, pinned_sample
from gallery.model import Override, Sample
from gallery.model.rows import ProblemRow, SampleRow


def is_open(sample: SampleRow) -> bool:
    """Whether the sample still waits for a person's verdict."""
    return sample.disputed or (sample.verdict == "ungraded" and sample.graded_by != "override")


def match_overrides(
    overrides: Sequence[Override], samples: Sequence[Sample]
) -> dict[tuple[str, int], Override]:
    pinned = ((pinned_sample(override, samples), override) for override in overrides)
    return {
        (sample.arm, sample.number): override
        for sample, override in pinned
        if not isinstance(sample, Fault)
    }


def override_fault(
    override: Override, row: ProblemRow, seen: set[tuple[str, str, int]]
) -> Fault | None:
    """`seen` gathers the samples that earlier overrides have settled."""
    sample = pinned_sample(override, row.samples)
    if isinstance(sample, Fault):
        return sample
    key = (row.id, sample.arm, sample.number)
    if key in seen:
        return Fault("replaces an earlier one for the same sample.", "Remove one of them.")
    seen.add(key)
    if override.sample is None and override.hash is None and (count := len(row.of(sample.arm))) > 1:
        return Fault(
            f"names no sample, so of {count} it applies only to the first.",
            f"Add sample = {sample.number}.",
        )
    return None
