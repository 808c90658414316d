"""verifiers' `<env>--<model>/<run id>/results.jsonl`. Its rows are ordinary records."""

from gallery.readers.fields.coerce import as_name
from gallery.readers.fields.paths import dig
from gallery.readers.formats.side_files import read_side_file, run_details
from gallery.readers.source import Draft, Source


def run_of(source: Source) -> tuple[str | None, Draft]:
    """The environment and the run's details, from `metadata.json`."""
    is_rollout = bool(source.head) and {"prompt", "completion", "reward"} <= source.head[0].keys()
    if source.lone or source.file.stem != "results" or not is_rollout:
        return None, {}
    metadata = read_side_file(source, "metadata.json")
    environment = as_name(dig(metadata, "env_id", "env"))
    if not environment:
        return None, {}
    source.report.layouts.add("verifiers")
    source.report.use("arm", "model in metadata.json")
    return environment, {**run_details(metadata), "arm": metadata.get("model")}


def place_in(environment: str, draft: Draft, source: Source) -> None:
    """Ids start again in each environment."""
    if (number := as_name(draft.get("id"))) and "id" not in source.file.fields:
        draft["id"] = f"{environment}/{number}"
    if "category" not in source.file.fields:
        draft.setdefault("category", environment)
