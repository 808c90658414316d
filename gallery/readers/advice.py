"""Why a file gave no samples, and what might read it."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from gallery.messages import GalleryError, listed, one_line
from gallery.model.options import named_field
from gallery.model.roles import normalised_key
from gallery.model.samples import Input
from gallery.readers import chats, unused
from gallery.readers.formats.run_metadata import is_side_file
from gallery.readers.one_file import first_record
from gallery.readers.record import FAILED, NO_COMPLETION, NO_IDENTITY
from gallery.readers.source import Fields, Source
from gallery.readers.values import dig

# Which of its fields might hold a model's output.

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
    asked = (p for p in _spare(source) if "." not in p and unused.words(p) & unused.PROMPTS)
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
    """The texts of each field that may be a model's output."""
    roles = source.report.roles
    # Beside another key, `answer` is the model's own.
    has_key = normalised_key(roles.get("expected", ["answer"])[0]) != "answer"
    is_run = has_key or shows_a_run(source)
    found = {}
    for path in (*_spare(source), *roles.get("reasoning", ())):
        words, texts = unused.words(path), unused.texts_at(source.head, path)
        is_likely = words & unused.OUTPUTS or unused.is_prose(texts)
        is_output = is_likely and unused.may_be_output(path) and (is_run or not words & _WORKINGS)
        if texts and (is_output or (has_key and path in ("answer", "final_answer"))):
            found[path] = texts
    return found


def prose_outputs(source: Source) -> dict[str, list[str]]:
    return {p: texts for p, texts in possible_outputs(source).items() if unused.is_prose(texts)}


def _spare(source: Source) -> list[str]:
    claimed = {path for paths in source.report.roles.values() for path in paths}
    return [path for path in unused.paths_of(source.head) if path not in claimed]


# A flag is suggested only where a name or the layout settles it. A text's length settles nothing:
# the longest is as often the reasoning, or a judge's.

Flags = dict[str, list[str]]

_MOST_LISTED = 3
# The last word of a name says what the field is: `response_review` is no response.
_REPLY = re.compile(r"(completion|response|output|generat(ion|ed)|reply|said|sampled)s?(text)?$")
_ASKED = re.compile(r"(prompt|question|query|problem|instruction)(text)?$|tasktext$")
_MODEL = re.compile(r"([a-z]+)[\d-][a-z\d.-]*")
_THINKING = re.compile(r"think|thought|reasoning|(\b|_)cot(\b|_)", re.IGNORECASE)
_OTHERS = re.compile(
    r"judg|grad|eval|review|critic|verif|scor|rating|reward|annotat|extract|pars|tool|user|system"
    r"|reject|example|previous",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?<![\\\w])[a-zA-Z]{2,}|[^\W\x00-\xff]{2}")
_NAME_THEM = (
    "Name the model's reply with --field completion=PATH, and any reasoning that is kept apart "
    "with --field reasoning=PATH.\n"
    "If each model has its own field, name each as a completion and add --field arm=@field"
)
_OF_PROBLEMS = "A list of problems goes after --problems, beside the results of a run."


def missing_roles(
    sources: list[Source], inputs: Sequence[Input], fields: Fields, problems: Path | None
) -> GalleryError:
    """One error for all such files, with a command only if it mends them all."""
    shapes = {tuple(unused.paths_of(source.head)): source for source in reversed(sources)}
    settled = [(source, _settled_flags(source)) for source in reversed(shapes.values())]
    unsettled = [source for source, flags in settled if not flags]
    shown = (unsettled or [source for source, _ in settled])[:_MOST_LISTED]
    first, lines = shown[0], []
    for source in shown:
        where = "" if source is first else f" of {one_line(source.report.path)}"
        lines += [f"The fields{where} are:", *unused.field_listing(source)]
    if others := [one_line(s.report.path) for s in sources if not any(s is o for o in shown)]:
        lines.append(f"A role is also missing in {listed(others, 5)}.")
    cause = "No field of these records is known to hold the completion."
    if NO_IDENTITY in first.report.skips:
        cause = "These records have neither an id nor a problem text, so they cannot be paired."
    if not unsettled:
        flags: Flags = {role: list(paths) for role, paths in fields.items()}
        for _, mending in reversed(settled):
            for role, paths in mending.items():
                flags[role] = list(dict.fromkeys([*paths, *flags.get(role, ())]))
        if "@row" in flags.get("id", ()):
            lines.append("id=@row pairs by position: use it only if every file has the same order.")
        words = [f"{given.arm}={given.path}" if given.arm else str(given.path) for given in inputs]
        words += ["--problems", str(problems)] if problems else []
        lines += ["To read them, run:", f"  gallery check {_joined(words)} {_spelt(flags)}"]
    elif NO_IDENTITY in first.report.skips:
        lines.append("Name one with --field id=PATH or --field problem=PATH.")
        lines.append("If there is none, save one record for each reply, with its problem.")
    else:
        lines += [_OF_PROBLEMS] if not all(map(shows_a_run, shown)) else []
        if possible_outputs(first):
            lines.append(_NAME_THEM)
        else:
            cause = "These records hold no model output: no field looks like a completion."
            lines.append("If one was missed, 'Naming fields' in docs/input.md says how to name it.")
    return GalleryError(cause, "\n".join(lines), first.report.path)


def for_one_file(source: Source) -> str:
    """How to read a file that was passed over, beside others that were read."""
    flags = _settled_flags(source)
    # An id by position would be forced on the other files too.
    if flags and "id" not in flags:
        return f"To read it, add {_spelt(flags)}"
    return "Give gallery check this file alone, to see its fields."


def _settled_flags(source: Source) -> Flags:
    """Flags that leave nothing in doubt and under which the file gives a sample, or none."""
    flags = {} if NO_IDENTITY in source.report.skips else _reply_flags(source)
    if not flags and NO_IDENTITY not in source.report.skips:
        return {}
    if "problem" not in source.report.roles:
        flags |= _problem_flags(source, flags)
    return (
        flags if first_record(source.file._replace(fields={**source.file.fields, **flags})) else {}
    )


def _reply_flags(source: Source) -> Flags:
    """The one field that can be the reply, if it is a chat, or named as a reply or a model."""
    roles = source.report.roles
    written = [path for path in possible_outputs(source) if not unused.is_judges(path)]
    thoughts = [p for p in written if _THINKING.search(p) or p in roles.get("reasoning", ())]
    replies = [path for path in written if path not in thoughts]
    if len(replies) != 1 or len(thoughts) > 1 or _OTHERS.search(replies[0]):
        return {}
    # An `answer` in sentences may be the reply, and the other field a remark on it.
    if "answer" in roles.get("expected", ()) and _has_sentences(source, "answer"):
        return {}
    name = re.sub(r"\(.*\)", "", replies[0]).strip()
    folder = normalised_key(source.file.path.absolute().parent.name)
    is_models = (model := _MODEL.fullmatch(name.lower())) and folder.startswith(model[1])
    if not (_REPLY.search(normalised_key(name)) or is_models or _is_chat(source, replies[0])):
        return {}
    is_unnamed = thoughts and "reasoning" not in roles
    return {"completion": replies} | ({"reasoning": thoughts} if is_unnamed else {})


def _problem_flags(source: Source, taken: Flags) -> Flags:
    """A field named or laid out as the prompt, or else the position if no field could serve."""
    roles = {**source.report.roles, **taken}
    reply = roles["completion"][0]
    spare = [path for path in _spare(source) if [path] not in taken.values()]
    asked = [
        path
        for path in spare
        if (_ASKED.search(normalised_key(path)) or _is_chat(source, path))
        and not ("." in path or _OTHERS.search(path))
        # A text that never changes would fold every problem into one.
        and len({str(dig(record, path)) for record in source.head}) > (len(source.head) > 1)
    ]
    if len(asked) == 1 or (not asked and "id" not in roles and _is_chat(source, reply)):
        return {"problem": asked or [reply]}
    could_serve = any(
        unused.words(path) & {"id", "no", "number", "key", "name"} or _has_sentences(source, path)
        for path in spare
    )
    # A file's one list of replies may answer one problem or many.
    is_list = source.lone and isinstance(dig(source.head[0], reply), list)
    if "id" in roles or asked or could_serve or is_list:
        return {}
    return {"id": ["@file" if source.lone else "@row"]}


def _has_sentences(source: Source, path: str) -> bool:
    return any(len(_WORD.findall(text[:500])) > 2 for text in unused.texts_at(source.head, path))


def _is_chat(source: Source, path: str) -> bool:
    return any(chats.is_conversation(dig(record, path)) for record in source.head)


def _spelt(flags: Flags) -> str:
    given = ((*named_field(key), path) for key, paths in flags.items() for path in paths or [""])
    return _joined([word for flag, name, path in given for word in (f"--{flag}", f"{name}={path}")])


def _joined(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
