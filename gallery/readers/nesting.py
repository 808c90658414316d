"""Records reshaped to one for each sample: split if they hold several, joined if they are parts."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from gallery.model import roles
from gallery.readers import chats
from gallery.readers.contents import is_parts, speaker
from gallery.readers.scores import score_keys
from gallery.readers.source import Fields, Object, RawRow, Source
from gallery.readers.values import ABSENT, find, has_any

# An object with a list for each column, in which each position is a problem.


def rows_of_columns(
    record: Object, fields: Fields, is_document: bool = False
) -> list[Object] | None:
    """None unless the problems are a list too, as they are not beside several samples of one."""
    lists = {
        key: value for key, value in record.items() if type(value) is list and _is_column(value)
    }
    if len(lists) < 2:
        return None
    ids, problems, answers, completions = (
        [path for path in fields.get(role, ()) if path in record] or roles.keys_for(role, record)
        for role in ("id", "problem", "expected", "completion")
    )
    listed = [key for key in problems or ids if key in lists]
    if not listed or any(key not in lists for key in problems + answers):
        return None
    # One id beside several prompts names a problem, unless it is a whole run's.
    is_of_run = is_document and listed[0].endswith("s") and len(set(map(str, lists[listed[0]]))) > 1
    if any(key not in lists for key in ids) and not is_of_run:
        return None
    count = len(lists[listed[0]])
    columns = {key: value for key, value in lists.items() if len(value) == count}
    if len(columns) < 2 or (completions and columns.keys().isdisjoint(completions)):
        return None
    shared = {key: record[key] for key in record if key not in (*columns, *ids)}
    return [shared | {key: column[row] for key, column in columns.items()} for row in range(count)]


def _is_column(items: list[object]) -> bool:
    return bool(items) and not chats.is_any_chat(items) and not is_parts(items)


# Records that hold several samples in objects of their own, split into flat records.

ARM_KEY = "\0arm"
"""Where a flat record keeps the key of the object it came from. No file has such a field."""

EACH_FIELD = "@field"
"""As the path of `arm`, this makes each path given for the completion an arm."""

_HOLDERS = frozenset(("arms", "models", "results", "runs", "samples", "rollouts", "attempts"))
_NEVER_ARMS = frozenset(("result", "data", "record", "sample", "choice", "message"))
_NEVER_SAMPLES = frozenset(
    "meta metadata config args params usage doc extrainfo judge grader settings".split()  # noqa: SIM905
)
_PER_SAMPLE = ("correct", "tokens", "finish_reason", "reasoning")
_ALWAYS_FLAT = frozenset(("completion", "response", "output"))


def _has_reply(messages: Any) -> bool:
    return chats.is_conversation(messages) and speaker(messages[-1]) == "assistant"


def _is_graded_solution(value: Object) -> bool:
    """A `solution` is the reference, unless it has a verdict of its own."""
    is_graded = isinstance(value.get("solution"), str) and roles.keys_for("correct", value)
    return bool(is_graded) and not roles.keys_for("problem", value)


class Splitter:
    """Splits wide records, with an object for each arm, and lists of sample objects."""

    def __init__(self, source: Source) -> None:
        self._fields = source.file.fields
        self._given = source.file.fields.get("completion", ())
        self._named = source.file.given_paths
        self._scores = source.file.score_paths
        self._layouts = source.report.layouts
        self._arms = {arm for record in source.head for arm in self._arm_keys(record)}

    def split(self, record: Object) -> list[Object]:
        if isinstance(record.get("completion"), str) and not self._given:
            return [record]
        if not self._given:
            record = with_chats_joined(record)
        if rows := rows_of_columns(record, self._fields):
            self._layouts.add("a list per column")
            return [flat for row in rows for flat in self._split_row(row)]
        return self._split_row(record)

    def _split_row(self, record: Object) -> list[Object]:
        if EACH_FIELD in self._fields.get("arm", ()) and has_any(record, self._given):
            return self._by_field(record)
        parts = {
            key: found
            for key, value in record.items()
            if isinstance(value, dict | list) and (found := self._parts(key, value))
        }
        if self._has_own_completion(record, parts):
            return [record]
        if not parts:
            return self._by_prefix(record) or [record]
        samples = list(chain.from_iterable(parts.values()))
        # A field such as `best_response` only repeats one of the samples.
        repeats = [
            key
            for key in filter(roles.arm_of_column, record)
            if any(record[key] in inner.values() for _, inner in samples)
        ]
        shared = {key: value for key, value in record.items() if key not in (*parts, *repeats)}
        flats = self._flattened(shared, samples)
        return [one for flat in flats for one in self._split_completions(flat)]

    def _split_completions(self, flat: Object) -> list[Object]:
        """An object such as `result` may itself hold a list of sample objects."""
        lists = (flat[key] for key in roles.keys_for("completion", flat) if type(flat[key]) is list)
        is_nested = any(self._is_sample(item, vaguely=True) for items in lists for item in items)
        return self._split_row(flat) if is_nested else [flat]

    def _flattened(self, shared: Object, parts: list[tuple[str | None, Object]]) -> list[Object]:
        """A verdict, score or count outside the samples is theirs only if there is one for each."""
        outer = [key for role in _PER_SAMPLE for key in roles.keys_for(role, shared)]
        scores = score_keys(tuple(shared))
        outer += [key for key in shared if key in (*scores, *self._scores) and key not in outer]
        flat = []
        for index, (arm, inner) in enumerate(parts):
            self._layouts.add("nested samples" if arm is None else "wide records")
            own = dict(shared)
            for key in outer if len(parts) > 1 else ():
                value = own.pop(key)
                if isinstance(value, list) and len(value) == len(parts):
                    own[key] = value[index]
                elif isinstance(value, dict) and arm in value:
                    own[key] = value[arm]
                elif key in self._named or key in self._scores:
                    own[key] = value
            if score_keys(tuple(inner)):
                # Beside a sample's own score, one such as `mean_score` sums up the problem.
                for key in set(scores) - self._named - self._scores:
                    own.pop(key, None)
            flat.append(self._merged(own, inner, arm))
        return flat

    def _arm_keys(self, record: Object) -> list[str]:
        """The keys that hold arms. Objects with only a vague `text` count if there are several."""
        keys = [
            key
            for key, value in record.items()
            if roles.normalised_key(key) not in _NEVER_SAMPLES
            and self._is_sample(value, vaguely=True)
        ]
        clear = [key for key in keys if self._is_sample(record[key], vaguely=False)]
        vague = [
            key for key in keys if key == "thinking" or roles.normalised_key(key) not in roles.KNOWN
        ]
        return clear + (vague if len({*clear, *vague}) > 1 else [])

    def _has_own_completion(self, record: Object, parts: dict[str, Any]) -> bool:
        if self._given and has_any(record, self._given):
            return not any(has_any(inner, self._given) for p in parts.values() for _, inner in p)
        if self._given and parts:
            return False
        return any(
            key not in parts
            and (
                (roles.is_completion(key) and isinstance(value, str | list))
                or (key in roles.CONVERSATIONS and _has_reply(value))
            )
            for key, value in record.items()
        )

    def _parts(self, key: str, value: Object | list[Any]) -> list[tuple[str | None, Object]]:
        """The samples under one key, each with its arm if the key or an inner key names one."""
        name = roles.normalised_key(key)
        is_holder = name in _HOLDERS or roles.is_completion(key)
        if name in _NEVER_SAMPLES:
            return []
        arm = None if is_holder or name in _NEVER_ARMS else key
        if isinstance(value, list):
            if key in roles.CONVERSATIONS and not self._given and chats.are_conversations(value):
                return [(None, {key: messages}) for messages in value]
            if is_parts(value) or chats.is_conversation(value):
                return []
            if not is_holder and chats.is_group_chat(value):
                return []
            if not any(self._is_sample(item, is_holder) for item in value):
                return []
            return [
                (arm, item if isinstance(item, dict) else {"completion": item}) for item in value
            ]
        is_sample = key in self._arms or self._is_sample(value, vaguely=arm is None)
        if is_sample and not (arm is None and speaker(value)):
            return [(arm, value)]
        if not is_holder or name in _ALWAYS_FLAT or speaker(value) or speaker(value.get("message")):
            return []
        if name not in _HOLDERS and all(isinstance(v, str | list | None) for v in value.values()):
            return [(inner, {"completion": text}) for inner, text in value.items()]
        return [(inner, item) for inner, item in value.items() if self._is_sample(item, True)]

    def _is_sample(self, value: Any, vaguely: bool) -> bool:
        if not isinstance(value, dict):
            return False
        return (
            has_any(value, self._given)
            or _is_graded_solution(value)
            or any(
                isinstance(inner, str | list | None)
                and (
                    roles.is_completion(key) or (vaguely and key in ("text", "content", "messages"))
                )
                for key, inner in value.items()
            )
        )

    def _by_field(self, record: Object) -> list[Object]:
        parts: list[tuple[str | None, Object]] = [
            (path, {path: value, EACH_FIELD: path})
            for path in self._given
            if (value := find(record, path)) is not ABSENT
        ]
        return self._flattened({**record, **dict.fromkeys(self._given)}, parts)

    def _by_prefix(self, record: Object) -> list[Object]:
        """A wide table has columns such as `panel_response` and `panel_correct`."""
        arms = dict.fromkeys(filter(None, map(roles.arm_of_column, record)))
        if len(arms) < 2:
            return []
        inners: dict[str, Object] = {arm: {} for arm in arms}
        shared = {}
        for key, value in record.items():
            owners = [arm for arm in arms if key.startswith((f"{arm}.", f"{arm}_", f"{arm} "))]
            if owners:
                owner = max(owners, key=len)
                inners[owner][key[len(owner) + 1 :]] = value
            else:
                shared[key] = value
        return self._flattened(shared, list(inners.items()))

    def _merged(self, shared: Object, inner: Object, arm: str | None) -> Object:
        flat = {**shared, **inner}
        is_whole_record = roles.keys_for("problem", inner) and not any(
            roles.keys_for(role, shared) for role in ("id", "problem", "expected")
        )
        # Inside a sample, `answer` is the model's own and `id` is the request's.
        for role in ("id",) if is_whole_record else ("expected", "id"):
            for key in roles.keys_for(role, inner):
                is_own = role == "id" or "answer" in key.lower() or key.lower() == "solution"
                if is_own and key not in self._named:
                    del flat[key]
                    flat.update({key: shared[key]} if key in shared else {})
        if not self._given and not any(map(roles.is_completion, inner)):
            if vague := next((key for key in ("text", "content") if key in inner), None):
                flat["completion"] = flat.pop(vague)
            elif _is_graded_solution(inner):
                flat["completion"] = inner["solution"]
        if arm is not None:
            flat[ARM_KEY] = arm
        return flat


# Chats that are not saved as one list of messages, rewritten as one.

_NUMBERED = re.compile(r"(?:message|turn)_?(\d{1,6})")
_CHAT_KEY = re.compile(
    r"(conv|conversation|chat|session|thread|debate|run|task|problem|question)(id|idx|index)"
)


def with_chats_joined(record: Object) -> Object:
    """Agents' messages may lie in rounds, or each under a numbered key, as CAMEL has them."""
    numbered = {}
    for key, value in record.items():
        if type(value) is dict and (match := _NUMBERED.fullmatch(key)):
            numbered[key] = int(match[1])
        elif type(value) is list and (messages := _of_rounds(key, value)):
            record = {**record, key: messages}
    messages = [record[key] for key in sorted(numbered, key=numbered.__getitem__)]
    if not chats.is_plainly_group_chat(messages):
        return record
    return {key: value for key, value in record.items() if key not in numbered} | {
        "messages": messages
    }


def _of_rounds(key: str, rounds: list[Any]) -> list[Any]:
    messages = []
    for one in rounds:
        # Without the word, these may as well be samples that are each a chat.
        if "round" not in key.lower() and not (type(one) is dict and "round" in one):
            return []
        lists = one.values() if type(one) is dict else [one]
        spoken = [inner for inner in lists if type(inner) is list and inner]
        if len(spoken) != 1:
            return []
        messages += spoken[0]
    return messages if chats.is_plainly_group_chat(messages) else []


def is_message_log(values: list[Any]) -> bool:
    """Whether these rows are the messages of several speakers, and not a sample each."""
    rows = [value for value in values if isinstance(value, dict)]
    if not chats.is_bare_chat(rows) or any(roles.keys_for("problem", row) for row in rows):
        return False
    return chats.is_group_chat(rows) or len(set(map(speaker, rows))) > 1


def chats_of_log(rows: list[RawRow]) -> Iterator[RawRow]:
    """A record for each chat, with the fields that all its messages share."""
    spoken = [row for row in rows if isinstance(row.value, dict)]
    yield from (row for row in rows if not isinstance(row.value, dict))
    keys = [key for key in spoken[0].value if _CHAT_KEY.fullmatch(roles.normalised_key(key))]
    # An `id` is the chat's if neighbours share it, and otherwise the message's own.
    if not keys and any(
        a is not None and a == b for a, b in pairwise(row.value.get("id") for row in spoken)
    ):
        keys = ["id"]
    by_chat: dict[str, list[RawRow]] = {}
    for row in spoken:
        by_chat.setdefault(str([row.value.get(key) for key in keys]), []).append(row)
    for lines in by_chat.values():
        messages = [row.value for row in lines]
        shared = {k: v for k, v in messages[0].items() if all(m.get(k) == v for m in messages)}
        yield RawRow(lines[0].line, {**shared, "messages": messages})


def debates_by_question(document: Object) -> list[Object]:
    """Each question with its agents' own chats and its answer, as Du et al. (2023) save them.

    The replies are taken round by round. The prompts between them only quote the other agents.
    """
    records = []
    for question, value in document.items():
        if type(value) is not list or len(value) != 2 or not chats.are_conversations(value[0]):
            return []
        turns = [
            (round_, {**message, "name": f"Agent {agent}"})
            for agent, own in enumerate(value[0], 1)
            for round_, message in enumerate(m for m in own if speaker(m) == "assistant")
        ]
        messages = [message for _, message in sorted(turns, key=lambda turn: turn[0])]
        records.append({"question": question, "answer": value[1], "messages": messages})
    return records
