"""The fields that nothing was taken from, and whether one is the real trace or problem."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from gallery.messages import one_line, quoted
from gallery.model import roles
from gallery.readers import chats
from gallery.readers.contents import is_parts, speaker, unread
from gallery.readers.source import Draft, Object, Report, Source
from gallery.readers.statement import problem_text
from gallery.readers.values import as_list, as_number, as_text, dig, flag, paragraphs, steps_joined

# What a field of no known name may hold, judged by the words of its name and by its values.

PROMPTS = frozenset(("prompt", "question", "query", "problem", "instruction", "input", "task"))
KEYS = frozenset(("gold", "truth", "gt", "expected", "target", "reference", "ref", "correct"))
OUTPUTS = frozenset(
    """completion response output generation generated reply pred prediction predicted said trace
    cot sampled rollout model llm""".split()  # noqa: SIM905
)
_JUDGES = frozenset(("judge", "judgment", "judgement", "grader", "evaluator"))
_NEVER_OUTPUTS = KEYS | frozenset(
    """critique feedback official canonical human ideal system template label id url path file
    name error tokens time html""".split()  # noqa: SIM905
)
# These are no output by themselves, but `gpt4_input_response` may be one.
_ABOUT_PROBLEMS = PROMPTS | frozenset(
    """context passage article document story source title description year date category tag
    hint rubric test worked option choice topic""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PROSE = re.compile(r"\b[a-z]{2,}\b.*\s[a-z]{2,}\b|\n|\\boxed|[。，]|.{80}")
_DEPTH = 3
_MOST_SEARCHED = 2000
_MOST_ITEMS = 20


def words(path: str) -> set[str]:
    """The words of a name, in the singular as well. Those in brackets only qualify it."""
    found = {word.lower() for word in _WORD.findall(re.sub(r"\(.*\)", "", path))}
    return found | {word.removesuffix("s") for word in found}


def is_judges(path: str) -> bool:
    return not _JUDGES.isdisjoint(words(path))


def may_be_output(path: str) -> bool:
    """Prompts, reference solutions and labels are not."""
    holder, _, leaf = path.rpartition(".")
    if "?" in path or words(leaf) & _NEVER_OUTPUTS or words(holder) & KEYS:
        return False
    if words(leaf) & OUTPUTS:
        return "prompt" not in words(leaf) and roles.normalised_key(leaf) not in ("model", "llm")
    if words(leaf) & _ABOUT_PROBLEMS or (leaf == "text" and words(holder) & PROMPTS):
        return False
    is_taken = roles.normalised_key(leaf) in roles.KNOWN and not roles.keys_for("reasoning", [leaf])
    return not is_taken or bool(words(holder) & OUTPUTS) or leaf in roles.CONVERSATIONS


def is_prose(texts: list[str]) -> bool:
    """Sentences that change from record to record, as a label's words do not."""
    return 2 * len(set(texts)) > len(texts) and any(_PROSE.search(text[:200]) for text in texts)


def paths_of(records: list[Object]) -> list[str]:
    return list(dict.fromkeys(path for record in records for path in _leaves(record, "", _DEPTH)))


def texts_at(records: list[Object], path: str) -> list[str]:
    """Each record's different texts at this path. That of a chat is what the model wrote in it."""
    values = (steps_joined(dig(record, path), path) for record in records)
    return [text for value in values for text in dict.fromkeys(texts_of(value))]


def texts_of(value: Any) -> list[str]:
    value = value.messages if isinstance(value, chats.Chat) else value
    if isinstance(value, str):
        return [value] if value and as_number(value) is None else []
    if not isinstance(value, list):
        return [chats.read_message(value).text] if speaker(value) else []
    if chats.is_group_chat(value):
        return [chats.read_group_chat(value).text]
    if chats.is_conversation(value) and all(isinstance(item, dict) for item in value):
        replies = [message for message in value if speaker(message) == "assistant"]
        texts = (t for one in map(chats.read_message, replies) for t in (one.reasoning, one.text))
        return [paragraphs(*texts)] if replies else []
    return [text for item in value if isinstance(item, str | list) for text in texts_of(item)]


def holds_reply(value: Any) -> bool:
    """Whether an assistant's message or a named completion lies anywhere near the top of this."""
    queue = [value]
    for item in islice(queue, _MOST_SEARCHED):
        if isinstance(item, list):
            queue += item[:_MOST_ITEMS]
        elif isinstance(item, dict):
            written = [
                item[key] for key in islice(item, _MOST_SEARCHED) if roles.is_completion(key)
            ]
            if speaker(item) == "assistant" or is_prose(texts_of(written)):
                return True
            queue += islice(item.values(), _MOST_ITEMS)
    return False


def mean_length(texts: list[str]) -> int:
    return sum(map(len, texts)) // max(len(texts), 1)


def _leaves(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, list) and value and not chats.is_any_chat(value):
        value = value[0]
    if isinstance(value, dict) and value and depth:
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key, depth - 1)
    elif path:
        yield path


# What `gallery check` lists as unused, and warnings where such a field seems to matter.

_INDEX = re.compile(r"\.-?\d+(?=\.|$)")
_TIMES_LONGER = 3
_CHARACTERS_LONGER = 40
_ENOUGH = 200
_FIRST_KEPT = 64
_MOST_SHAPES = 64
_MEANINGS = {
    "expected": "is the right answer",
    "correct": "says whether each sample is right",
}


class Specimens:
    """A few samples that stand for a file: the first, ever fewer later ones, and each new shape."""

    def __init__(self) -> None:
        self.records: list[Object] = []
        self.drafts: list[Draft] = []
        self._shapes: set[tuple[str, ...]] = set()
        self._seen = self._next = 0

    def offer(self, record: Object, draft: Draft) -> None:
        if self.wants(record):
            self.records.append(record)
            self.drafts.append(draft)

    def wants(self, record: Object) -> bool:
        self._seen += 1
        is_new = len(self._shapes) < _MOST_SHAPES and tuple(record) not in self._shapes
        if is_new:
            self._shapes.add(tuple(record))
        if is_wanted := is_new or self._seen <= _FIRST_KEPT or self._seen >= self._next:
            self._next = self._seen * 5 // 4
        return is_wanted


def note_unread(report: Report, record: Object, drafts: list[Draft]) -> None:
    """Find the record's texts, at any depth, that are in none of its drafts."""
    own = [[value for role, value in draft.items() if role != "conversation"] for draft in drafts]
    taken = {text for _, text in unread(own, ())}
    joined = "\n".join(taken)
    for path, text in unread(record, taken):
        # A format may take a text apart, or look up what it refers to.
        is_text = len(text) > 3 and not text.startswith("attachment://")
        if is_text and path not in report.unread and text[-_ENOUGH:] not in joined:
            report.unread[path] = None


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
        for path in paths_of(records)
        if path not in taken and not path.startswith((*inside, "\0", "@"))
    ]
    known = [f".{path}." for path in report.unused]
    used = taken.union(*report.roles.values())
    report.unused += [
        path
        for path in report.unread
        if not any(one in f".{path}." for one in known)
        and not any(f".{path}".endswith(f".{one}") for one in used if "'" not in path)
    ]
    if not drafts or "completion" not in report.roles:
        return
    if "reasoning" not in source.file.fields:
        _warn_of_longer_text(report, records, drafts)
    if isinstance(completion := drafts[0].get("completion"), dict) and not speaker(completion):
        _warn_of_wrapped_reply(report, records[0], completion)
    if "problem" not in source.file.fields:
        _warn_of_standing_prompt(report, records, drafts)
    for role, meaning in _MEANINGS.items():
        nested = [p for p in report.unused if "." in p and roles.keys_for(role, p.split(".")[-1:])]
        if nested and role not in (*report.roles, *source.file.fields):
            report.remark(f"If {nested[0]} {meaning}, add {flag(role, nested[0])}")


def _warn_of_wrapped_reply(report: Report, record: Object, completion: Object) -> None:
    """An object is shown as JSON, which suits a structured answer but not an API's response."""
    holder = report.roles["completion"][0]
    for path in paths_of([completion]):
        steps = path.split(".")
        for end in range(1, len(steps) + 1):
            inner = ".".join([holder, *steps[:end]])
            value = dig(record, inner)
            if "assistant" in map(speaker, as_list(value)):
                cause = f"The field {quoted(holder)} holds a message, but is shown whole, as JSON."
                remedy = f"To show only the reply, add {flag('completion', inner)}"
                report.warn_of_file("files with wrapped replies", cause, remedy)
                return


def _warn_of_standing_prompt(report: Report, records: list[Object], drafts: list[Draft]) -> None:
    """An instruction that is taken for the problem folds every question into one."""
    prompts = [path for path in report.unused if words(path) & PROMPTS]
    if not prompts or len({str(draft.get("problem")) for draft in drafts}) > 1:
        return
    problem = problem_text(drafts[0].get("problem"))
    for path in prompts if problem else ():
        texts = list(dict.fromkeys(texts_at(records, path)))
        if len(texts) > 1 and is_prose(texts) and not may_be_output(path):
            cause = f"The records share one problem text, while the unused {quoted(path)} varies."
            remedy = f"It starts: {one_line(texts[0][:500], 70)}\n"
            remedy += f"If that is the problem, add {flag('problem', path)}"
            if "id" in report.roles or len({str(draft.get("expected")) for draft in drafts}) == 1:
                report.warn_of_file("files with one problem text", cause, remedy)
            else:
                report.refuse("problem", cause, remedy)
            return


def _warn_of_longer_text(report: Report, records: list[Object], drafts: list[Draft]) -> None:
    # A chat counts as used when it gives the problem, but its replies may still be the trace.
    taken = {origin.partition(" (")[0] for origin in report.roles["completion"]}
    talk = drafts[0].get("conversation")
    keys = [key for key, value in records[0].items() if talk and value is talk]
    spare = (*report.unused, *(key for key in keys if key not in taken))
    candidates = [p for p in spare if may_be_output(p) and not is_judges(p)]
    if not candidates:
        return
    traces = [text for draft in drafts for text in _texts(draft.get("completion"))]
    thoughts = [text for draft in drafts for text in _texts(draft.get("reasoning"))]
    shown = sum(map(len, traces + thoughts)) // max(len(traces), 1)
    problems = [(problem_text(draft.get("problem")) or "").strip() for draft in drafts]
    found = {path: _beyond_problem(records, problems, path) for path in candidates}
    path = max(found, key=lambda path: mean_length(found[path]))
    length = mean_length(found[path])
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
    if is_parts(value):
        reply = chats.read_content(value)
        return [(reply.reasoning or "") + reply.text]
    return texts_of(value) or ([] if value is None else [str(value)])


def _beyond_problem(records: list[Object], problems: list[str], path: str) -> list[str]:
    """The field's texts. A prompt holds its problem, and a standing text never changes."""
    texts = [
        text.partition(problem)[2] if problem and problem in text else text
        for record, problem in zip(records, problems, strict=True)
        for text in texts_at([record], path)
    ]
    is_standing = len(texts) > len(set(texts)) == 1 and len(set(problems)) > 1
    return [] if is_standing else texts


_MOST_FIELDS = 40


def field_listing(source: Source) -> list[str]:
    paths = paths_of(source.head)
    shown = {one_line(path, 60): first_text(source, path) for path in paths[:_MOST_FIELDS]}
    width = max(map(len, shown), default=0)
    lines = [f"  {path:{width}}  {one_line(text[:500], 60)}" for path, text in shown.items()]
    return lines + ([f"  and {len(paths) - len(shown):,} more"] if len(paths) > len(shown) else [])


def first_text(source: Source, path: str) -> str:
    found = (dig(record, path) for record in source.head)
    return next(filter(None, map(as_text, found)), "(empty)")
