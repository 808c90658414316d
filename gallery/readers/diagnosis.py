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
_TIMES_SHORTER = 3
_OF_A_RUN = {"arm", "correct", "tokens", "finish_reason"}
# A data set has these too, so they count only in a file that shows other signs of a run.
_WORKINGS = {"rationale", "explanation", "proof", "step", "reasoning", "cot", "analysis"}


def lacks_role(source: Source) -> bool:
    """Whether a `--field` could help a file that gave no samples."""
    if NO_IDENTITY in source.report.skips:
        return True
    unknown = "completion" not in source.report.roles and FAILED not in source.report.skips
    return unknown and NO_COMPLETION in source.report.skips


def has_other_output(source: Source) -> bool:
    """Whether the field that was taken for the completion is empty, beside one that may be it."""
    is_empty = set(source.report.skips) == {NO_COMPLETION}
    return is_empty and "completion" not in source.file.fields and bool(prose_outputs(source))


def shows_a_run(source: Source) -> bool:
    """Whether it has a field that a mere list of problems lacks."""
    return bool(_OF_A_RUN & source.report.roles.keys()) or any(
        contents.words(path) & (contents.OUTPUTS - _WORKINGS)
        for path in contents.paths_of(source.head)
    )


def seems_to_hold_results(source: Source) -> bool:
    """Whether a file without samples has prose that may be completions, unlike a log."""
    roles = source.report.roles
    if is_side_file(source):
        return False
    if NO_IDENTITY in source.report.skips:
        return not source.lone or len(_example(source, roles["completion"][0])) > _LONG_TEXT
    prose = [t for path, t in prose_outputs(source).items() if not contents.is_judges(path)]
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
    is_run = shows_a_run(source)
    claimed = {path for role in roles.keys() - {"reasoning"} for path in roles[role]}
    # Beside another key, `answer` is the model's own.
    has_key = names.normalised_key(roles.get("expected", ["answer"])[0]) != "answer"
    found = {}
    for path in contents.paths_of(source.head):
        words, texts = contents.words(path), contents.texts_at(source.head, path)
        is_own_answer = has_key and path in ("answer", "final_answer")
        if path in claimed or not texts or not (is_own_answer or contents.may_be_output(path)):
            continue
        if words & _WORKINGS and not (is_run or has_key):
            continue
        if is_own_answer or words & contents.OUTPUTS or contents.is_prose(texts):
            found[path] = texts

    def likelihood(path: str) -> tuple[bool, bool, int]:
        # The reasoning is shown in any case, so what follows it is wanted.
        is_reasoning = path in roles.get("reasoning", ())
        return not contents.is_judges(path), not is_reasoning, contents.mean_length(found[path])

    return {path: found[path] for path in sorted(found, key=likelihood, reverse=True)}


def prose_outputs(source: Source) -> dict[str, list[str]]:
    return {p: texts for p, texts in possible_outputs(source).items() if contents.is_prose(texts)}


def parallel_outputs(source: Source) -> list[str]:
    """The fields that are of a kind with the likeliest output, as a column for each model is."""
    prose = prose_outputs(source)
    best = next(iter(prose), "")

    def kind(path: str) -> tuple[object, ...]:
        words = contents.words(path)
        is_working = bool(words & (_WORKINGS | {"thinking", "thought"}))
        return contents.is_judges(path), is_working, bool(words & contents.OUTPUTS), path.count(".")

    def is_parallel(path: str) -> bool:
        is_long = _TIMES_SHORTER * contents.mean_length(prose[path]) > contents.mean_length(
            prose[best]
        )
        is_excerpt = all(
            text in other for text, other in zip(prose[path], prose[best], strict=False)
        )
        return kind(path) == kind(best) and is_long and not is_excerpt

    paths = contents.paths_of(source.head)
    return [path for path in paths if path == best or (path in prose and is_parallel(path))]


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
