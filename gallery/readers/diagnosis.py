"""Why a file gave no samples, and which of its fields might hold a model's output."""

from gallery.messages.errors import one_line
from gallery.readers.fields import contents, names
from gallery.readers.fields.coerce import as_text
from gallery.readers.fields.paths import dig
from gallery.readers.formats.side_files import is_side_file
from gallery.readers.record import NO_IDENTITY
from gallery.readers.record.reply import FAILED, NO_COMPLETION
from gallery.readers.source import Source

_MOST_FIELDS = 40
_LONG_TEXT = 200
_OF_A_RUN = {"arm", "correct", "tokens", "finish_reason"}
# A data set has these too, so they count only in a file that shows other signs of a run.
_WORKINGS = {"rationale", "explanation", "proof", "step", "reasoning", "cot", "analysis"}


def lacks_role(source: Source) -> bool:
    """Whether a `--field` could help a file that gave no samples."""
    if NO_IDENTITY in source.report.skips:
        return True
    unknown = "completion" not in source.report.roles and FAILED not in source.report.skips
    return unknown and NO_COMPLETION in source.report.skips


def seems_to_hold_results(source: Source) -> bool:
    """Whether a file without samples has prose that may be completions, unlike a log."""
    roles = source.report.roles
    if is_side_file(source):
        return False
    if NO_IDENTITY in source.report.skips:
        return not source.lone or len(_example(source, roles["completion"][0])) > _LONG_TEXT
    prose = [texts for texts in possible_outputs(source).values() if contents.is_prose(texts)]
    if "problem" in roles or ("id" in roles and not source.lone):
        return bool(prose)
    longest = max(map(contents.mean_length, prose), default=0)
    asked = (path for path in unclaimed(source, contents.PROMPTS) if "." not in path)
    is_asked = bool(prose) and any(
        contents.is_prose(contents.texts_at(source.head, p)) for p in asked
    )
    return is_asked or (not source.lone and (len(prose) > 1 or longest > _LONG_TEXT))


def might_hold_results(source: Source) -> bool:
    """Whether a file that is passed over deserves a warning."""
    roles = source.report.roles.keys()
    if is_side_file(source) and source.lone:
        return False
    if {"id", "problem"} & roles and possible_outputs(source):
        return True
    # A list of problems may hold worked examples, but no verdicts.
    return "correct" in roles if "problem" in roles else contents.holds_reply(source.head)


def possible_outputs(source: Source) -> dict[str, list[str]]:
    """The texts of each field that may be a model's output, likeliest first."""
    roles = source.report.roles
    paths = contents.paths_of(source.head)
    is_run = bool(_OF_A_RUN & roles.keys()) or any(
        contents.words(path) & (contents.OUTPUTS - _WORKINGS) for path in paths
    )
    claimed = {path for role in roles.keys() - {"reasoning"} for path in roles[role]}
    # Beside another key, `answer` is the model's own.
    has_key = names.normalised_key(roles.get("expected", ["answer"])[0]) != "answer"
    found = {}
    for path in paths:
        words, texts = contents.words(path), contents.texts_at(source.head, path)
        is_own_answer = has_key and path in ("answer", "final_answer")
        if path in claimed or not texts or not (is_own_answer or contents.may_be_output(path)):
            continue
        if words & _WORKINGS and not (is_run or has_key):
            continue
        if is_own_answer or words & contents.OUTPUTS or contents.is_prose(texts):
            found[path] = texts

    def likelihood(path: str) -> tuple[bool, int]:
        # The reasoning is shown in any case, so what follows it is wanted.
        return path not in roles.get("reasoning", ()), contents.mean_length(found[path])

    return {path: found[path] for path in sorted(found, key=likelihood, reverse=True)}


def unclaimed(source: Source, words: frozenset[str]) -> list[str]:
    """The fields without a role whose names have one of these words."""
    claimed = {path for paths in source.report.roles.values() for path in paths}
    paths = contents.paths_of(source.head)
    return [path for path in paths if path not in claimed and contents.words(path) & words]


def field_listing(source: Source) -> list[str]:
    paths = contents.paths_of(source.head)
    shown = {one_line(path, 60): _example(source, path) for path in paths[:_MOST_FIELDS]}
    width = max(map(len, shown), default=0)
    lines = [f"  {path:{width}}  {one_line(text[:500], 60)}" for path, text in shown.items()]
    return lines + ([f"  and {len(paths) - len(shown):,} more"] if len(paths) > len(shown) else [])


def _example(source: Source, path: str) -> str:
    found = (dig(record, path) for record in source.head)
    return next(filter(None, map(as_text, found)), "(empty)")
