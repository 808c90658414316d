"""Which field of a record fills which role. It is worked out once for each shape of record."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gallery.messages.notices import quoted
from gallery.model import ROLES
from gallery.readers.fields import agents, grades, names
from gallery.readers.fields.given import given_value, is_settled
from gallery.readers.fields.paths import ABSENT, dig
from gallery.readers.fields.rivals import Rival, rivals_of, warn_if_differing
from gallery.readers.fields.suitable import suits
from gallery.readers.source import Draft, Object, Source

_MOST_PLANS = 512
_REQUEST_ID = re.compile(r"(chatcmpl|cmpl|gen|msg|req|resp|batch_req)[-_]\w")


class _Plan(NamedTuple):
    keys: list[tuple[str, str]]
    """Roles that one top-level key fills, which is nearly all of them."""
    paths: list[tuple[str, Sequence[str]]]
    rivals: list[Rival]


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
        for rival in plan.rivals:
            if rival not in self._doubts and warn_if_differing(rival, record, self._source.report):
                self._doubts.add(rival)
        for role in self._source.file.fields:
            if (value := given_value(self._source, record, role)) is not ABSENT:
                draft[role] = value
        return draft

    def _plan(self, record: Object) -> _Plan:
        found = {role: self._candidates(role, record) for role in names.COMMON}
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
            if role in ROLES:
                self._source.report.use(role, filled[0])
            plan.rivals.extend(rivals_of(role, filled[0], free, record))
        return plan

    def _candidates(self, role: str, record: Object, among: tuple[str, ...] = ()) -> dict[str, str]:
        """The record's path for each of the role's names that it has, if the values suit."""
        candidates = {}
        holders = frozenset(
            key for key, value in record.items() if isinstance(value, dict | list | None)
        )
        possible = names.possible_paths(among or names.COMMON[role], tuple(record), holders)
        for name, path in possible.items():
            examples = self._values(path, record)
            # A count may first appear late, as where the early records have a null `usage`.
            is_there = path in record or examples or "tokens" in role
            if is_there and suits(role, name, examples, self._source.report):
                candidates[name] = path
        return candidates

    def _resolve_overlaps(self, found: dict[str, dict[str, str]], record: Object) -> None:
        """Settle the names whose meaning depends on what else the record has."""
        ids, problems = found["id"], found["problem"]
        if not ids and "id" not in self.settled and "sample_id" in found["sample"]:
            ids["sample_id"] = found["sample"].pop("sample_id")
        better = [ids[name] for name in names.PROBLEM_IDS if name in ids]
        if "id" in ids and better and self._counts_requests(ids["id"], better[0], record):
            del ids["id"]
        if ids and "id" not in self.settled:
            self._drop_ids_of_the_run(found, record)
        if "problem" not in self.settled:
            self._resolve_problem(found, record)
        if found["correct"] and "correct" not in self.settled:
            self._resolve_verdict(found, record)
        talk = self._candidates("conversation", record, names.CONVERSATIONS)
        talk = talk or {key: key for key in record if self._is_group_chat(key, record)}
        if talk:
            found["conversation"] = talk
        elif not found["completion"] and (problems or "problem" in self.settled):
            found["completion"] = self._candidates("completion", record, names.VAGUE_COMPLETIONS)

    def _resolve_verdict(self, found: dict[str, dict[str, str]], record: Object) -> None:
        """Drop each field whose values may be answers and not grades."""

        def values(role: str) -> list[Any]:
            paths = [*self._source.file.fields.get(role, ()), *found[role].values()]
            return [value for path in paths for value in self._values(path, record)]

        for name, path in list(found["correct"].items()):
            beside = map(values, ("expected", "options", "completion"))
            if path in self._given or not grades.may_be_answers(
                name, self._values(path, record), *beside
            ):
                continue
            del found["correct"][name]
            if not found["correct"] and self._first_doubt(path):
                grades.report_doubt(self._source.report, name, path)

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
        return is_list and any(map(agents.is_plainly_group_chat, self._values(key, record)))

    def _resolve_problem(self, found: dict[str, dict[str, str]], record: Object) -> None:
        problems = found["problem"]
        variety = {name: self._variety(path, record) for name, path in problems.items()}
        if next(iter(problems), None) == "instruction" and "input" in problems:
            found["problem_input"] = {"input": problems.pop("input")}
        elif max(variety.values(), default=0) > 1 and "problem" not in problems:
            # A text that never changes, beside one that does, is a standing instruction.
            found["problem"] = {name: path for name, path in problems.items() if variety[name] > 1}
        name, path = next(iter(found["id"].items()), ("", ""))
        if name in names.ROW_COUNTERS and "id" not in self.settled:
            texts = max(variety.values(), default=0)
            if texts and self._variety(path, record) >= 2 * texts and self._first_doubt(path):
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
