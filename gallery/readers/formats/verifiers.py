"""verifiers' `<env>--<model>/<run id>/results.jsonl`. Its rows are ordinary records."""

from gallery.readers.formats.run_metadata import read_side_file, run_details
from gallery.readers.source import Draft, Source
from gallery.readers.values import as_name, dig


def run_of(source: Source) -> Draft:
    """The environment and the run's details, from `metadata.json`."""
    is_rollout = bool(source.head) and {"prompt", "completion", "reward"} <= source.head[0].keys()
    if source.lone or source.file.stem != "results" or not is_rollout:
        return {}
    metadata = read_side_file(source, "metadata.json")
    if not (environment := as_name(dig(metadata, "env_id", "env"))):
        return {}
    source.report.layouts.add("verifiers")
    run = run_details(metadata)
    # A folder that the user named is a better name than the model's, but a run's id is not.
    if "--" in source.file.path.absolute().parent.parent.name:
        run["folder"] = as_name(metadata.get("model"))
    for key, role in (("task", "id"), ("category", "category")):
        if role not in source.file.fields:
            run[key] = environment
    return run
