"""The fields that nothing was taken from, and whether one is the real trace or problem."""

import re

from gallery.messages.errors import one_line
from gallery.messages.notices import quoted
from gallery.readers.fields import chat, contents, names
from gallery.readers.fields.paths import dig, flag
from gallery.readers.fields.prompts import problem_text
from gallery.readers.source import Draft, Object, Report, Source

_INDEX = re.compile(r"\.-?\d+(?=\.|$)")
_TIMES_LONGER = 3
_CHARACTERS_LONGER = 40
_FIRST_KEPT = 64
_MOST_SHAPES = 64
_MEANINGS = {
    "expected": "is the right answer",
    "correct": "says whether each sample is right",
}


class Spread:
    """A few samples that stand for a file: the first, ever fewer later ones, and each new shape."""

    def __init__(self) -> None:
        self.records: list[Object] = []
        self.drafts: list[Draft] = []
        self._shapes: set[tuple[str, ...]] = set()
        self._seen = self._next = 0

    def offer(self, record: Object, draft: Draft) -> None:
        self._seen += 1
        is_new = len(self._shapes) < _MOST_SHAPES and tuple(record) not in self._shapes
        if is_new:
            self._shapes.add(tuple(record))
        if is_new or self._seen <= _FIRST_KEPT or self._seen >= self._next:
            self.records.append(record)
            self.drafts.append(draft)
            self._next = self._seen * 5 // 4


def account_for_fields(source: Source, records: list[Object], drafts: list[Draft] | None) -> None:
    """`drafts` are what the records gave, unless a tool's format leaves no doubt of the trace."""
    report = source.report
    taken = {
        spelling
        for path in (*report.taken, *source.file.given_paths)
        for part in (path, *path.split("+"))
        for spelling in (part, _INDEX.sub("", part))
    }
    inside = tuple(f"{path}." for path in taken)
    report.unused = [
        path
        for path in contents.paths_of(records)
        if path not in taken and not path.startswith((*inside, "\0", "@"))
    ]
    if not drafts or "completion" not in report.roles:
        return
    if "reasoning" not in source.file.fields:
        _warn_of_longer_text(report, records, drafts)
    if isinstance(drafts[0].get("completion"), dict):
        _warn_of_wrapped_reply(report, records[0], drafts[0]["completion"])
    if "problem" not in source.file.fields:
        _warn_of_standing_prompt(report, records, drafts)
    for role, meaning in _MEANINGS.items():
        nested = [p for p in report.unused if "." in p and names.keys_for(role, p.split(".")[-1:])]
        if nested and role not in (*report.roles, *source.file.fields):
            report.remark(f"If {nested[0]} {meaning}, add {flag(role, nested[0])}")


def _warn_of_wrapped_reply(report: Report, record: Object, completion: Object) -> None:
    """An object is shown as JSON, which suits a structured answer but not an API's response."""
    holder = report.roles["completion"][0]
    for path in () if chat.speaker(completion) else contents.paths_of([completion]):
        steps = path.split(".")
        for end in range(1, len(steps) + 1):
            inner = ".".join([holder, *steps[:end]])
            value = dig(record, inner)
            if "assistant" in map(chat.speaker, value if isinstance(value, list) else [value]):
                cause = f"The field {quoted(holder)} holds a message, but is shown whole, as JSON."
                remedy = f"To show only the reply, add {flag('completion', inner)}"
                report.warn_of_file("files with wrapped replies", cause, remedy)
                return


def _warn_of_standing_prompt(report: Report, records: list[Object], drafts: list[Draft]) -> None:
    """An instruction that is taken for the problem folds every question into one."""
    prompts = [path for path in report.unused if contents.words(path) & contents.PROMPTS]
    if not prompts or len({str(draft.get("problem")) for draft in drafts}) > 1:
        return
    problem = problem_text(drafts[0].get("problem"))
    for path in prompts if problem else ():
        texts = list(dict.fromkeys(contents.texts_at(records, path)))
        if len(texts) > 1 and contents.is_prose(texts) and not contents.may_be_output(path):
            report.warn_of_file(
                "files with one problem text",
                f"The records share one problem text, while the unused {quoted(path)} varies.",
                f"It starts: {one_line(texts[0][:500], 70)}\n"
                f"If that is the problem, add {flag('problem', path)}",
            )
            return


def _warn_of_longer_text(report: Report, records: list[Object], drafts: list[Draft]) -> None:
    # A chat counts as used when it gives the problem, but its replies may still be the trace.
    taken = {origin.partition(" (")[0] for origin in report.roles["completion"]}
    talk = drafts[0].get("conversation")
    chats = [
        key for key, value in records[0].items() if talk and value is talk and key not in taken
    ]
    spare = (*report.unused, *chats)
    candidates = [p for p in spare if contents.may_be_output(p) and not contents.is_judges(p)]
    if not candidates:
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
    report.warn_of_file(
        "files with longer text unused",
        f"The field {quoted(path)} was not read, and holds much longer text than the completion: "
        f"about {length:,} characters against {shown:,}.",
        f"It starts: {one_line(found[path][0][:500], 70)}\n"
        f"If that is the trace, add {flag('completion', path)}, "
        f"or {flag('reasoning', path)} to show both.\n"
        f"If it is not, add {flag('reasoning', report.roles.get('reasoning', [''])[0])}",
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
        for text in contents.texts_at([record], path)
    ]
    is_standing = len(texts) > len(set(texts)) == 1 and len(set(problems)) > 1
    return [] if is_standing else texts
