"""The fields that nothing was taken from, and whether one of them may be the real trace."""

import re
import shlex

from gallery.messages.errors import one_line
from gallery.messages.notices import quoted
from gallery.readers.fields import chat, contents
from gallery.readers.fields.paths import dig
from gallery.readers.fields.prompts import problem_text
from gallery.readers.source import Draft, Object, Report, Source

_INDEX = re.compile(r"\.-?\d+(?=\.|$)")
_TIMES_LONGER = 3
_CHARACTERS_LONGER = 40


def account_for_fields(source: Source, records: list[Object], drafts: list[Draft] | None) -> None:
    """`drafts` are what the records gave, unless a tool's format leaves no doubt of the trace."""
    report = source.report
    given = (path for paths in source.file.fields.values() for path in paths)
    taken = {
        spelling
        for path in (*report.taken, *given)
        for part in (path, *path.split("+"))
        for spelling in (part, _INDEX.sub("", part))
    }
    inside = tuple(f"{path}." for path in taken)
    report.unused = [
        path
        for path in contents.paths_of(records)
        if path not in taken and not path.startswith((*inside, "\0", "@"))
    ]
    if drafts and "completion" in report.roles and "reasoning" not in source.file.fields:
        _warn_of_longer_text(report, records, drafts)


def _warn_of_longer_text(report: Report, records: list[Object], drafts: list[Draft]) -> None:
    if not (candidates := list(filter(contents.may_be_output, report.unused))):
        return
    traces = [text for draft in drafts for text in _texts(draft.get("completion"))]
    thoughts = [text for draft in drafts for text in _texts(draft.get("reasoning"))]
    shown = sum(map(len, traces + thoughts)) // max(len(traces), 1)
    problems = [(problem_text(draft.get("problem")) or "").strip() for draft in drafts]
    found = {path: _beyond_problem(records, problems, path) for path in candidates}
    path = max(found, key=lambda path: contents.mean_length(found[path]))
    length = contents.mean_length(found[path])
    if length <= _TIMES_LONGER * shown + _CHARACTERS_LONGER or set(found[path]) <= set(traces):
        return
    as_trace, as_reasoning, as_it_is = (
        f"--field {shlex.quote(flag)}"
        for flag in (
            f"completion={path}",
            f"reasoning={path}",
            f"reasoning={report.roles.get('reasoning', [''])[0]}",
        )
    )
    report.warn_of_file(
        "files with longer text unused",
        f"The field {quoted(path)} was not read, and holds much longer text than the completion: "
        f"about {length:,} characters against {shown:,}.",
        f"It starts: {one_line(found[path][0][:500], 70)}\n"
        f"If that is the trace, add {as_trace}, or {as_reasoning} to show both.\n"
        f"If it is not, add {as_it_is}",
    )


def _texts(value: object) -> list[str]:
    if chat.is_parts(value):
        reply = chat.read_content(value)
        return [(reply.reasoning or "") + reply.text]
    return contents.texts_of(value) or ([] if value is None else [str(value)])


def _beyond_problem(records: list[Object], problems: list[str], path: str) -> list[str]:
    """The field's texts. A prompt holds its problem, and a standing text never changes."""
    texts = [
        text.partition(problem)[2] if problem and problem in text else text
        for record, problem in zip(records, problems, strict=True)
        for text in contents.texts_of(dig(record, path))
    ]
    return [] if len(set(texts)) == 1 and len(set(problems)) > 1 else texts
