"""Which field of a record fills which role. It is worked out once for each shape of record."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gallery.messages import one_line, quoted
from gallery.model import roles
from gallery.readers import chats, values
from gallery.readers.contents import is_parts, speaker
from gallery.readers.scores import add_scores, is_scale
from gallery.readers.source import Draft, Object, Report, Source
from gallery.readers.values import (
    ABSENT,
    as_list,
    as_name,
    as_verdict,
    dig,
    find,
    flag,
    has_any,
    steps_joined,
)

# Fields that are named like a grade, and may hold an answer.

_GRADES = {"correct", "incorrect", "wrong", "pass", "passed", "fail", "failed"}
_TRUTHS = {"true", "false"}
_PAIRS = ({"0", "1"}, {"yes", "no"}, _TRUTHS)
_LAST_WORD = re.compile(r"(\w+)(?:</\w+>|\W)*$")


def may_be_answers(
    name: str, values: list[Any], expected: list[Any], options: list[Any], completions: list[Any]
) -> bool:
    """Whether the field `name` may hold answers. Each list has the first records' values."""
    words = _words(values)
    if name == "verdict":
        # A judge's or a fact checker's verdict is its answer to the question that it was set.
        if words & _GRADES:
            keys = _words(expected)
            return keys <= _GRADES if keys else _mostly_end_in(_GRADES, completions)
        is_binary = all(as_verdict(answer) is not None for answer in expected)
        return bool(words) and (is_binary or not words <= _TRUTHS)
    if name != "correct" or expected or not words or words & _GRADES:
        return False
    if not words & _TRUTHS and (
        options or (words & {"0", "1"} and words & {"2", "3"} and len(words) > 2)
    ):
        return True
    # Where the model answers in the field's own two words, the field may well be the key.
    return any(words <= pair and _mostly_end_in(pair, completions) for pair in _PAIRS)


def report_doubt(report: Report, name: str, path: str) -> None:
    cause = f"The field {quoted(path)} may hold answers and not grades, so it gives no verdict."
    remedy = f"If it says whether each sample is right, add {flag('correct', path)}"
    if name == "verdict":
        report.remark(f"{cause} {remedy}")
    else:
        remedy += f"\nIf it is the answer key, add {flag('expected', path)}"
        report.warn_of_file("fields that may be answer keys", cause, remedy)


def _mostly_end_in(words: set[str], completions: list[Any]) -> bool:
    endings = (_LAST_WORD.search(text[-80:]) for text in _items(completions) if type(text) is str)
    answers = [ending[1].lower() for ending in endings if ending]
    return 2 * sum(answer in words for answer in answers) > len(answers)


def _items(values: list[Any]) -> list[Any]:
    return [item for value in values for item in as_list(value)]


def _words(values: list[Any]) -> set[str]:
    return {word.lower().removesuffix(".0") for word in map(as_name, _items(values)) if word}


# Fields with an equal claim to a role. Where they differ, the user must choose or is told.

_WHOLE_REPLY = re.compile(r"raw|full|model|generated|llm", re.IGNORECASE)


class EqualClaim(NamedTuple):
    role: str
    taken: str
    other: str


def equal_claims(
    role: str, taken: str, candidates: dict[str, str], record: Object
) -> list[EqualClaim]:
    """`candidates` has the record's path for each of the role's names."""
    claims = [candidates[name] for name in roles.EQUAL_CLAIMS.get(role, ()) if name in candidates]
    if role == "completion" and taken != role:
        columns = [key for key in record if roles.arm_of_column(key) and key not in claims]
        claims += [key for key in columns if values.as_number(record[key]) is None]
    if role == "expected" and roles.normalised_key(taken) == "answer":
        claims += [key for key in record if roles.is_second_key(key) and key not in claims]
    # A field named after its role wins outright, but `id` and `completion` are ambiguous.
    if taken not in claims or (taken == role and role not in ("id", "completion")):
        return []
    return [EqualClaim(role, taken, other) for other in claims if other != taken]


def report_if_differing(claim: EqualClaim, record: Object, report: Report) -> bool:
    role, taken, other = claim
    read = {"correct": values.as_verdict, "expected": values.as_expected}.get(role)
    first, second = map(read or values.as_name, (dig(record, taken), dig(record, other)))
    if first is None or second is None or first == second:
        return False
    is_open = False
    if role == "completion":
        if " ".join(str(second).split()) in " ".join(str(first).split()):
            return False
        # A name such as `raw_output` settles it, and so does a plain one beside `draft_output`.
        is_named = _WHOLE_REPLY.match(taken) and not _WHOLE_REPLY.match(other)
        is_open = roles.is_completion(other) and not is_named
    elif role == "expected":
        is_open = _are_conflicting_keys(first, second, other) and other.lower() != "answer"
        if roles.is_second_key(other) and not is_open:
            return False
    cause = f"The fields {quoted(taken)} and {quoted(other)} differ, and either could be the role"
    remedy = f"Choose with {flag(role, taken)} or {flag(role, other)}"
    if is_open and taken != role:  # The role's own name settles it too.
        lines = [
            f"  {one_line(path, 60)}: {one_line(str(value)[:500], 70)}"
            for path, value in ((taken, first), (other, second))
        ]
        report.refuse(role, f"{cause} {role}.", "\n".join([*lines, remedy]))
    else:
        report.warn(
            f"choices between fields for {role}", f"{cause} {role}. Using {quoted(taken)}.", remedy
        )
    return True


def _are_conflicting_keys(answer: object, other: object, name: str) -> bool:
    """Only two numbers or two letters conflict. A `label` of 0 or 1 may be a verdict instead."""
    numbers = {values.as_number(answer), values.as_number(other)}
    is_flag = roles.normalised_key(name) == "label" and other in ("0", "1")
    are_numbers = len(numbers - {None}) == 2 and "," not in f"{answer}{other}"
    return (are_numbers and not is_flag) or bool(re.fullmatch("[A-J] [A-J]", f"{answer} {other}"))


# Whether a field that has a role's name also has the values for it.


def suits(role: str, name: str, examples: list[Any], report: Report) -> bool:
    items = [item for item in _items(examples) if not values.is_null(item)]
    if name in ("score", "scores"):
        # A number here may be a reward or a point on a scale.
        if items and all(item in (0, 1, "0", "1") and type(item) is not bool for item in items):
            report.remark(f"If {name} holds verdicts, add --field correct={name}")
        return bool(items) and all(str(item).lower() in ("true", "false") for item in items)
    if role == "conversation":
        return not examples or any(map(chats.is_any_chat, examples))
    if role == "id":
        return not examples or not all(isinstance(value, list | dict) for value in examples)
    return not items or any(_could_be(role, name, item) for item in items)


def _could_be(role: str, name: str, item: Any) -> bool:
    """A field such as `thinking: true` or `sample: {…}` has a role's name but not its meaning."""
    if role == "reasoning":
        is_setting = str(item).lower() in ("true", "false", "low", "medium", "high", "enabled")
        return (isinstance(item, str) and not is_setting) or is_parts([item])
    if role == "completion" and name in ("raw", "message", "assistant"):
        return isinstance(item, str) if name != "message" else speaker(item) is not None
    if name == "references":
        return not isinstance(item, dict)
    if name == "generation":
        return not isinstance(item, int | float)
    if role == "step":
        return values.as_step(item) is not None
    if role == "split":
        return values.split_named(item) is not None
    if role == "sample":
        return isinstance(item, int | float) or values.as_count(item) is not None
    if role == "correct" and name != "correct":
        return values.as_verdict(item) is not None
    if role == "problem" and isinstance(item, dict):
        return "role" in item or "from" in item or "type" in item
    if name.endswith("level"):
        return isinstance(item, str) and not item.isdecimal()
    return role not in ("arm", "model", "category", "tokens", "note") or not isinstance(item, dict)


# The values that `--field` names: in the record, in its file's header, or in where it lies.

_POSITION = re.compile(r"(?:^|\+)@(?:row|file|folder|path)\b")


def given_value(source: Source, record: Object, role: str) -> Any:
    """The value at the paths that the user gave for a role, or ABSENT."""
    result = ABSENT
    for path in source.file.fields[role]:
        found = find(record, path)
        if found is ABSENT and _POSITION.search(path):
            found = find({**source.header, **record, **_position(source, path)}, path)
        elif found is ABSENT and _is_of_file(source, path):
            found = find(source.header, path)
        if found is ABSENT:
            continue
        source.report.use(role, path)
        if not values.is_null(found):
            return steps_joined(found, path) if role == "completion" else found
        result = None
    return result


def is_settled(source: Source, examples: list[Object], role: str) -> bool:
    """Common names still serve in a file that has none of the paths given for a role."""
    paths = source.file.fields[role]
    return (
        not paths
        or any(_POSITION.search(path) or _is_of_file(source, path) for path in paths)
        or any(has_any(example, paths) for example in examples)
    )


def _is_of_file(source: Source, path: str) -> bool:
    """A record that lacks a field of its own must not take the header's of the same name."""
    return find(source.header, path) is not ABSENT and not any(
        find(record, path) is not ABSENT for record in source.head
    )


def _position(source: Source, path: str) -> Object:
    file = source.file.path
    is_plain = path == "@file" and path in source.file.fields.get("id", ())
    position: Object = {
        "@row": source.report.place.position,
        # As an id it keeps any suffix but JSON's, because published addresses have it so.
        "@file": file.name.partition(".json")[0] if is_plain else source.file.stem,
    }
    if "@folder" in path or "@path" in path:
        parts = list(Path(os.path.abspath(file)).parts)  # noqa: PTH100
        position.update({"@folder": parts[-2], "@path": parts})
    return position


# The roles of a file's records, by common names and by `--field`.

_MOST_PLANS = 512
_REQUEST_ID = re.compile(r"(chatcmpl|cmpl|gen|msg|req|resp|batch_req)[-_]\w")


class _Plan(NamedTuple):
    keys: list[tuple[str, str]]
    """Roles that one top-level key fills, which is nearly all of them."""
    paths: list[tuple[str, Sequence[str]]]
    claims: list[EqualClaim]


class FieldFinder:
    """Reads the roles out of one file's records. `examples` are its first few."""

    def __init__(self, source: Source, examples: list[Object]) -> None:
        self._source = source
        self._examples = examples
        self._plans: dict[tuple[str, ...], _Plan] = {}
        self._given = source.file.given_paths
        self._doubts: set[tuple[str, ...]] = set()
        self.settled = {role for role in source.file.fields if is_settled(source, examples, role)}

    def draft(self, record: Object) -> Draft:
        shape = tuple(record)
        if (plan := self._plans.get(shape)) is None:
            if len(self._plans) == _MOST_PLANS:
                self._plans.clear()
            plan = self._plans[shape] = self._plan(record)
        draft = {role: record[key] for role, key in plan.keys}
        for role, paths in plan.paths:
            draft[role] = dig(record, *paths)
        for claim in plan.claims:
            if claim not in self._doubts and report_if_differing(
                claim, record, self._source.report
            ):
                self._doubts.add(claim)
        for role in self._source.file.fields:
            if (value := given_value(self._source, record, role)) is not ABSENT:
                draft[role] = value
        add_scores(draft, record, self._source)
        return draft

    def _plan(self, record: Object) -> _Plan:
        found = {role: self._candidates(role, record) for role in roles.COMMON}
        self._resolve_overlaps(found, record)
        given, plan = self._given, _Plan([], [], [])
        for role, candidates in found.items():
            # A field that the user gave to one role does not also fill another by its name.
            free = {
                n: path for n, path in candidates.items() if path not in given or role == "model"
            }
            if role in self.settled or not (paths := list(free.values())):
                continue
            if len(paths) == 1 and paths[0] in record:
                plan.keys.append((role, paths[0]))
            else:
                plan.paths.append((role, paths))
            filled = [path for path in paths if self._values(path, record)] or paths
            self._source.report.taken.add(filled[0])
            if role in roles.ROLES:
                self._source.report.use(role, filled[0])
            plan.claims.extend(equal_claims(role, filled[0], free, record))
        return plan

    def _candidates(self, role: str, record: Object, among: tuple[str, ...] = ()) -> dict[str, str]:
        """The record's path for each of the role's names that it has, if the values suit."""
        candidates = {}
        holders = frozenset(
            key for key, value in record.items() if isinstance(value, dict | list | None)
        )
        possible = roles.possible_paths(among or roles.COMMON[role], tuple(record), holders)
        for name, path in possible.items():
            examples = self._values(path, record)
            # A count may first appear late, as where the early records have a null `usage`.
            is_there = path in record or examples or "tokens" in role
            report = self._source.report
            if role == "correct" and name != role and is_scale(path, _items(examples), report):
                continue
            if is_there and suits(role, name, examples, report):
                candidates[name] = path
        return candidates

    def _resolve_overlaps(self, found: dict[str, dict[str, str]], record: Object) -> None:
        """Settle the names whose meaning depends on what else the record has."""
        ids, problems = found["id"], found["problem"]
        if not ids and "id" not in self.settled and "sample_id" in found["sample"]:
            ids["sample_id"] = found["sample"].pop("sample_id")
        better = [ids[name] for name in roles.PROBLEM_IDS if name in ids]
        if "id" in ids and better and self._counts_requests(ids["id"], better[0], record):
            del ids["id"]
        if ids and "id" not in self.settled:
            self._drop_ids_of_the_run(found, record)
        if "problem" not in self.settled:
            self._resolve_problem(found, record)
        if found["correct"] and "correct" not in self.settled:
            self._resolve_verdict(found, record)
        if found["step"] and "step" not in self.settled:
            self._drop_moves(found["step"], record)
        if not found["step"]:
            found["split"] = {}
        talk = self._candidates("conversation", record, roles.CONVERSATIONS)
        talk = talk or {key: key for key in record if self._is_group_chat(key, record)}
        if talk:
            found["conversation"] = talk
        elif not found["completion"] and (problems or "problem" in self.settled):
            found["completion"] = self._candidates("completion", record, roles.VAGUE_COMPLETIONS)

    def _drop_moves(self, steps: dict[str, str], record: Object) -> None:
        """An agent's log may number the moves of an episode, which are no steps of training."""
        episodes = [key for key in roles.EPISODES if self._values(key, record)]
        for name in steps.keys() & {"step", "iteration"}:
            if any(key in record for key in roles.MOVES) or any(
                self._variety(f"{key}+{steps[name]}", record) > self._variety(key, record)
                for key in episodes
            ):
                del steps[name]

    def _resolve_verdict(self, found: dict[str, dict[str, str]], record: Object) -> None:
        """Drop each field whose values may be answers and not grades."""

        def values(role: str) -> list[Any]:
            paths = [*self._source.file.fields.get(role, ()), *found[role].values()]
            return [value for path in paths for value in self._values(path, record)]

        for name, path in list(found["correct"].items()):
            beside = map(values, ("expected", "options", "completion"))
            if path in self._given or not may_be_answers(name, self._values(path, record), *beside):
                continue
            del found["correct"][name]
            if not found["correct"] and self._first_doubt(path):
                report_doubt(self._source.report, name, path)

    def _drop_ids_of_the_run(self, found: dict[str, dict[str, str]], record: Object) -> None:
        """One id over different questions with different answers names a task or a run."""
        if any(self._variety(path, record) > 1 for path in found["arm"].values()):
            return
        for name, path in list(found["id"].items()):
            if self._variety(path, record) != 1 or not all(
                any(self._variety(other, record) > 2 for other in found[role].values())
                for role in ("problem", "expected")
            ):
                return
            del found["id"][name]
            self._source.report.remark(f"Different problems share one {path}, so it is not the id.")

    def _is_group_chat(self, key: str, record: Object) -> bool:
        is_list = isinstance(record[key], list)
        return is_list and any(map(chats.is_plainly_group_chat, self._values(key, record)))

    def _resolve_problem(self, found: dict[str, dict[str, str]], record: Object) -> None:
        problems = found["problem"]
        variety = {name: self._variety(path, record) for name, path in problems.items()}
        if next(iter(problems), None) == "instruction" and "input" in problems:
            found["problem_input"] = {"input": problems.pop("input")}
        elif max(variety.values(), default=0) > 1 and "problem" not in problems:
            # A text that never changes, beside one that does, is a standing instruction.
            found["problem"] = {name: path for name, path in problems.items() if variety[name] > 1}
        name, path = next(iter(found["id"].items()), ("", ""))
        texts = max(variety.values(), default=0)
        is_counter = name in roles.ROW_COUNTERS and "id" not in self.settled
        if not (is_counter and texts and self._variety(path, record) >= 2 * texts):
            return
        # One text with several answers, or with pictures or options, may be several problems.
        answers = [self._variety(own, record) for own in found["expected"].values()][:1]
        if not (found["images"] or found["options"]) and (
            answers[0] <= texts if answers else texts > 1
        ):
            found["id"] = {}
            self._source.report.remark(f"The field {path} counts samples, so it is not the id.")
        elif self._first_doubt(path):
            self._source.report.warn_of_file(
                "ids that may count rows",
                f"The same problem text comes under several values of {quoted(path)}, "
                "and each is taken for a problem of its own.",
                "If they are samples of one problem, pair by text with --field id=",
            )

    def _first_doubt(self, *about: str) -> bool:
        is_first = about not in self._doubts
        self._doubts.add(about)
        return is_first

    def _variety(self, path: str, record: Object) -> int:
        return len(set(map(str, self._values(path, record))))

    def _counts_requests(self, id_path: str, problem_path: str, record: Object) -> bool:
        """Does `id` tell the samples of one problem apart?"""
        if any(_REQUEST_ID.match(str(value)) for value in self._values(id_path, record)):
            return True
        return 0 < self._variety(problem_path, record) < self._variety(id_path, record)

    def _values(self, path: str, record: Object) -> list[Any]:
        found = (dig(example, path) for example in (*self._examples, record))
        return [value for value in found if value is not None and value != ""]
