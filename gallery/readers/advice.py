"""Why a file gave no samples, and what might read it."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from gallery.messages import GalleryError, one_line
from gallery.model.roles import normalised_key
from gallery.model.samples import Input
from gallery.readers import chats, unused
from gallery.readers.formats.run_metadata import is_side_file
from gallery.readers.nesting import EACH_FIELD
from gallery.readers.one_file import first_record, read_statements
from gallery.readers.record import FAILED, NO_COMPLETION, NO_IDENTITY, Record, Statement
from gallery.readers.source import Fields, Source
from gallery.readers.values import as_count, dig

# Which of its fields might hold a model's output.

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
        unused.words(path) & (unused.OUTPUTS - _WORKINGS) for path in unused.paths_of(source.head)
    )


def seems_to_hold_results(source: Source) -> bool:
    """Whether a file without samples has prose that may be completions, unlike a log."""
    roles = source.report.roles
    if is_side_file(source):
        return False
    if NO_IDENTITY in source.report.skips:
        return (
            not source.lone or len(unused.first_text(source, roles["completion"][0])) > _LONG_TEXT
        )
    prose = [t for path, t in prose_outputs(source).items() if not unused.is_judges(path)]
    if "problem" in roles or ("id" in roles and not source.lone):
        return bool(prose)
    longest = max(map(unused.mean_length, prose), default=0)
    asked = (path for path in unclaimed(source, unused.PROMPTS) if "." not in path)
    is_asked = bool(prose) and any(unused.is_prose(unused.texts_at(source.head, p)) for p in asked)
    return is_asked or (not source.lone and (len(prose) > 1 or longest > _LONG_TEXT))


def might_hold_results(source: Source) -> bool:
    """Whether a file that is passed over deserves a warning."""
    roles = source.report.roles.keys()
    if is_side_file(source) and source.lone:
        return False
    if {"id", "problem"} & roles and possible_outputs(source):
        return True
    # A list of problems may hold worked examples, but no verdicts.
    return "correct" in roles if "problem" in roles else unused.holds_reply(source.head)


def possible_outputs(source: Source) -> dict[str, list[str]]:
    """The texts of each field that may be a model's output, likeliest first."""
    roles = source.report.roles
    is_run = shows_a_run(source)
    claimed = {path for role in roles.keys() - {"reasoning"} for path in roles[role]}
    # Beside another key, `answer` is the model's own.
    has_key = normalised_key(roles.get("expected", ["answer"])[0]) != "answer"
    found = {}
    for path in unused.paths_of(source.head):
        words, texts = unused.words(path), unused.texts_at(source.head, path)
        is_own_answer = has_key and path in ("answer", "final_answer")
        if path in claimed or not texts or not (is_own_answer or unused.may_be_output(path)):
            continue
        if words & _WORKINGS and not (is_run or has_key):
            continue
        if is_own_answer or words & unused.OUTPUTS or unused.is_prose(texts):
            found[path] = texts

    def likelihood(path: str) -> tuple[bool, bool, int]:
        # The reasoning is shown in any case, so what follows it is wanted.
        is_reasoning = path in roles.get("reasoning", ())
        return not unused.is_judges(path), not is_reasoning, unused.mean_length(found[path])

    return {path: found[path] for path in sorted(found, key=likelihood, reverse=True)}


def prose_outputs(source: Source) -> dict[str, list[str]]:
    return {p: texts for p, texts in possible_outputs(source).items() if unused.is_prose(texts)}


def parallel_outputs(source: Source) -> list[str]:
    """The fields that are of a kind with the likeliest output, as a column for each model is."""
    prose = prose_outputs(source)
    best = next(iter(prose), "")

    def kind(path: str) -> tuple[object, ...]:
        words = unused.words(path)
        is_working = bool(words & (_WORKINGS | {"thinking", "thought"}))
        return unused.is_judges(path), is_working, bool(words & unused.OUTPUTS), path.count(".")

    def is_parallel(path: str) -> bool:
        is_long = _TIMES_SHORTER * unused.mean_length(prose[path]) > unused.mean_length(prose[best])
        is_excerpt = all(
            text in other for text, other in zip(prose[path], prose[best], strict=False)
        )
        return kind(path) == kind(best) and is_long and not is_excerpt

    paths = unused.paths_of(source.head)
    return [path for path in paths if path == best or (path in prose and is_parallel(path))]


def unclaimed(source: Source, words: frozenset[str]) -> list[str]:
    """The fields without a role whose names have one of these words."""
    claimed = {path for paths in source.report.roles.values() for path in paths}
    paths = unused.paths_of(source.head)
    return [path for path in paths if path not in claimed and unused.words(path) & words]


# The `--field` flags that would read a file. Each is tried before it is offered.

Flags = dict[str, list[str]]

_MOST_TRIED = 3
_MOST_SHOWN = 5
_OTHER_COUNTS = {"prompt", "input", "max", "limit", "budget", "cached", "per", "id"}
_LONGEST_KEY = 80


def missing_roles(
    sources: list[Source], inputs: Sequence[Input], fields: Fields, problems: Path | None
) -> GalleryError:
    """One error for all such files, so that one pasted command mends them all."""
    flags: Flags = {role: list(paths) for role, paths in fields.items()}
    if not problems and (listed := _list_of_prompts(sources)):
        sources = [source for source in sources if source is not listed]
        problems = listed.file.path
        if "problem" not in listed.report.roles:
            flags["problem"] = list(possible_outputs(listed))[:1]
    by_shape: dict[tuple[str, ...], Source] = {}
    for source in sources:
        by_shape.setdefault(tuple(unused.paths_of(source.head)), source)
    for source in reversed(by_shape.values()):
        if not (mending := _working_flags(source)):
            return _no_output(source)
        for role, paths in mending.items():
            flags[role] = list(dict.fromkeys([*paths, *flags.get(role, ())]))
    first = sources[0]
    if NO_IDENTITY in first.report.skips:
        cause = "These records have neither an id nor a problem text, so they cannot be paired."
    else:
        cause = "No field of these records is known to hold the completion."
    lines = ["The fields are:", *unused.field_listing(first)]
    if others := [one_line(source.report.path) for source in sources[1:]]:
        more = f" and {len(others) - 5:,} more" if len(others) > 5 else ""
        lines.append(f"A role is also missing in {', '.join(others[:5])}{more}.")
    statements = (
        {s.id: s for s in read_statements(problems, flags, first.file.encoding)[0]}
        if problems
        else {}
    )
    for source in list(by_shape.values())[:_MOST_SHOWN]:
        if record := _tried(source, flags):
            where = f" of {one_line(source.report.path)}" if others else ""
            lines.append(f"The command below reads the first record{where} as:")
            lines += _preview(record, statements.get(record.statement.id or "", Statement()))
    words = [f"{given.arm}={given.path}" if given.arm else str(given.path) for given in inputs]
    words += ["--problems", str(problems)] if problems else []
    lines += _cautions(first, flags)
    lines += ["If that is right, run:", f"  gallery check {_joined(words)} {_spelt(flags)}"]
    return GalleryError(cause, "\n".join(lines), first.report.path)


def _cautions(source: Source, flags: Flags) -> Iterator[str]:
    if EACH_FIELD in flags.get("arm", ()):
        yield "Each completion field is read as an arm. Leave out any that is no model's."
    elif "completion" in flags and len(prose := list(prose_outputs(source))) > 1:
        each = _spelt({"arm": [EACH_FIELD], "completion": prose[:8]})
        yield f"If each model has its own field, use {each}"
    if "@row" in flags.get("id", ()):
        yield "id=@row pairs by position: use it only if every file has the same order."


def for_one_file(source: Source) -> str:
    """How to read a file that was passed over, beside others that were read."""
    flags = _working_flags(source)
    # An id by position would be forced on the other files too.
    record = _tried(source, flags) if flags and "id" not in flags else None
    if record is None:
        return "Give gallery check this file alone, to see its fields."
    preview = _preview(record, Statement())
    return "\n".join([f"With {_spelt(flags)}, its first record reads as:", *preview])


def _list_of_prompts(sources: list[Source]) -> Source | None:
    """The one file that shows no sign of a run, beside runs that know their problems only by id."""
    others = [source for source in sources if not shows_a_run(source)]
    if len(others) != 1 or len(sources) < 2 or "id" not in others[0].report.roles:
        return None
    runs = (source for source in sources if source is not others[0])
    return None if any("problem" in run.report.roles for run in runs) else others[0]


def _working_flags(source: Source) -> Flags:
    """The likeliest flags under which the file gives a sample, or none."""
    if NO_IDENTITY in source.report.skips:
        guesses = [dict(_other_roles(source, []))]
    else:
        choices = [[path] for path in possible_outputs(source)][:_MOST_TRIED]
        if len(parallel := parallel_outputs(source)) > 1 and "arm" not in source.report.roles:
            choices.insert(0, parallel)
        guesses = [{"completion": paths, **dict(_other_roles(source, paths))} for paths in choices]
    return next((flags for flags in guesses if _tried(source, flags)), {})


def _spelt(flags: Flags) -> str:
    pairs = (f"{role}={path}" for role, paths in flags.items() for path in paths or [""])
    return _joined([word for pair in pairs for word in ("--field", pair)])


def _preview(record: Record, listed: Statement) -> list[str]:
    shown = {
        "problem": record.statement.text or listed.text,
        "completion": record.sample.completion,
        "expected": record.statement.expected or listed.expected,
        **({"tokens": str(record.sample.recorded.tokens)} if record.sample.recorded.tokens else {}),
    }
    return [
        f"  {role:10}  {one_line((text or '(none)')[:500], 70)}" for role, text in shown.items()
    ]


def _no_output(source: Source) -> GalleryError:
    lines = ["The fields are:", *unused.field_listing(source)]
    if "problem" in source.report.roles:
        lines.append("A list of problems goes after --problems, beside the results of a run.")
    lines.append("If one was missed, 'Naming fields' in docs/input.md says how to name it.")
    cause = "These records hold no model output: no field looks like a completion."
    return GalleryError(cause, "\n".join(lines), source.report.path)


def _joined(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _tried(source: Source, flags: Flags) -> Record | None:
    return first_record(source.file._replace(fields={**source.file.fields, **flags}))


def _other_roles(source: Source, outputs: list[str]) -> Iterator[tuple[str, list[str]]]:
    roles = source.report.roles.keys()
    if len(outputs) > 1:
        yield "arm", [EACH_FIELD]
    if "problem" not in roles and (problem := _problem(source, outputs)):
        yield "problem", problem
    elif NO_IDENTITY in source.report.skips or not {"id", "problem"} & roles:
        yield "id", ["@file" if source.lone else "@row"]
    if "expected" not in roles and (key := _answer_key(source)):
        yield "expected", [key]
    if "tokens" not in roles and len(outputs) < 2 and (count := _token_count(source)):
        yield "tokens", [count]


def _problem(source: Source, outputs: list[str]) -> list[str]:
    for path in unclaimed(source, unused.PROMPTS):
        texts = unused.texts_at(source.head, path)
        is_varied = len(set(texts)) > 1 or len(source.head) == 1
        if path not in outputs and is_varied and unused.is_prose(list(set(texts))):
            return [path]
    if outputs and all(chats.is_conversation(dig(source.head[0], path)) for path in outputs):
        return outputs
    # A question is known by its mark, and a prompt by having no reply, under whatever name.
    for path in unused.paths_of(source.head):
        texts = unused.texts_at(source.head, path)
        is_spare = path not in outputs and path not in source.report.taken
        if texts:
            asks = all(text.rstrip().endswith(("?", "？")) for text in texts)
        else:
            asks = any(chats.is_conversation(dig(record, path)) for record in source.head)
        if is_spare and asks:
            return [path]
    return []


def _answer_key(source: Source) -> str | None:
    for path in unclaimed(source, unused.KEYS):
        values = [dig(record, path) for record in source.head]
        is_short = all(type(v) in (str, int, float) and len(str(v)) <= _LONGEST_KEY for v in values)
        is_flag = {str(value).lower() for value in values} <= {"0", "1", "true", "false"}
        if is_short and not is_flag and "token" not in unused.words(path):
            return path
    return None


def _token_count(source: Source) -> str | None:
    """Of a reply's count and that of reply and reasoning together, the larger is wanted."""
    totals = {}
    for path in unclaimed(source, frozenset(("token", "tok"))):
        values = (dig(record, path) for record in source.head)
        counts = [as_count(v[0] if isinstance(v, list) and v else v) or 0 for v in values]
        words = unused.words(path)
        is_part = words & {"reasoning", "thinking"}
        is_total = "total" in words and not words & unused.OUTPUTS
        if any(counts) and not (is_part or is_total or words & _OTHER_COUNTS):
            totals[path] = sum(counts)
    return max(totals, key=totals.__getitem__, default=None)
