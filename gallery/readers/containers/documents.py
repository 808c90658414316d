"""Where the records are in a JSON document."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gallery.messages.notices import quoted
from gallery.readers.fields import agents, chat, names
from gallery.readers.fields.chat_layouts import debates_by_question, with_chats_joined
from gallery.readers.fields.columns import rows_of_columns
from gallery.readers.fields.nesting import ARM_KEY
from gallery.readers.fields.paths import dig
from gallery.readers.source import NotResults, Object, Report

_PROBED = 32
_OF_ONE_PROBLEM = ("problem", "question", "problemid", "questionid", "uniqueid")


class Found(NamedTuple):
    rows: list[Any]
    header: Mapping[str, Any] = {}
    lone: bool = False


def rows_of_document(document: Any, report: Report, is_result: Callable[[Object], bool]) -> Found:
    if agents.is_bare_chat(document):
        return Found([document], lone=True)
    if not isinstance(document, dict):
        return Found(document if isinstance(document, list) else [document])
    if {"format", "arms", "problems"} <= document.keys():
        raise NotResults("a gallery's own data.json")
    if debates := debates_by_question(document):
        report.remark("Each agent's replies are its turns. The prompts between them are not shown.")
        return Found(debates)
    if "completion" not in report.file.fields:
        document = with_chats_joined(document)
    rows = rows_of_columns(document, report.file.fields, is_document=True) or _of_pandas(document)
    return _in_object(document, report, is_result) if rows is None else Found(rows)


def _in_object(document: Object, report: Report, is_result: Callable[[Object], bool]) -> Found:
    def holds_results(items: list[Any]) -> bool:
        probed = items[:: len(items) // _PROBED + 1]
        return any(isinstance(item, dict) and is_result(item) for item in probed)

    lists = {key: value for key, value in document.items() if _is_record_list(value)}
    results = {key: value for key, value in lists.items() if holds_results(value)}
    states_problem = any(names.normalised_key(key) in _OF_ONE_PROBLEM for key in document)
    if results and not states_problem:
        return _from_lists(results, document, report)
    if len(lists) == 1 and not states_problem and not is_result(document):
        return _from_lists(lists, document, report)
    if not states_problem and (deeper := _one_level_down(document, holds_results, report)):
        return deeper
    for key, keyed in () if states_problem else [(None, document), *document.items()]:
        if _is_keyed(keyed) and holds_results(_with_ids(keyed)):
            header = {name: value for name, value in document.items() if name != key}
            return Found(_with_ids(keyed), {} if key is None else header)
        if key is None and is_result(document):
            break
    return Found([document], lone=True)


def _one_level_down(
    document: Object, holds_results: Callable[[list[Any]], bool], report: Report
) -> Found | None:
    """Lists such as `data.items`, unless each holds the samples of one problem."""
    found = {
        (outer, key): items
        for outer, inner in document.items()
        if isinstance(inner, dict) and not isinstance(_problem_of(inner), str)
        for key, items in inner.items()
        if _is_record_list(items)
        and (outer == key == "results" or _asks_several(items))
        and holds_results(items)
    }
    if len(found) == 1:
        [((outer, key), items)] = found.items()
        return _from_lists({key: items}, {**document, **document[outer]}, report)
    are_alike = len({key for _, key in found}) == 1
    lists = {path[0] if are_alike else ".".join(path): items for path, items in found.items()}
    return _from_lists(lists, document, report) if lists else None


def _problem_of(record: Object) -> Any:
    return dig(record, *names.keys_for("problem", record))


def _asks_several(items: list[Any]) -> bool:
    records = (item for item in items if isinstance(item, dict))
    return len({str(_problem_of(record)) for record in records}) > 1


def _is_record_list(value: Any) -> bool:
    if not isinstance(value, list) or chat.is_conversation(value) or chat.is_parts(value):
        return False
    return any(isinstance(item, dict) for item in value) and not agents.is_bare_chat(value)


def _is_keyed(value: Any) -> bool:
    """An object from ids to records."""
    return isinstance(value, dict) and all(isinstance(item, dict) for item in value.values())


def _with_ids(keyed: Object) -> list[Object]:
    return [
        record if names.keys_for("id", record) else {"id": key, **record}
        for key, record in keyed.items()
    ]


def _from_lists(lists: dict[str, list[Any]], document: Object, report: Report) -> Found:
    header = {key: value for key, value in document.items() if key not in lists}
    if len(lists) == 1:
        return Found(next(iter(lists.values())), header)
    report.warn_of_file(
        "files with several lists",
        f"This file holds several lists of results ({', '.join(map(quoted, lists))}). "
        "Each is read as an arm.",
        "If they are parts of one arm, give the file as ARM=PATH.",
    )
    for key, items in lists.items():
        for item in items:
            if isinstance(item, dict):
                item[ARM_KEY] = key
    return Found([item for items in lists.values() for item in items], header)


def _of_pandas(document: Object) -> list[Object] | None:
    """A table as pandas writes it: a list, or an object keyed by row number, for each column."""
    header, data = document.get("columns"), document.get("data")
    if isinstance(header, list) and isinstance(data, list):
        rows = [row for row in data if isinstance(row, list) and len(row) == len(header)]
        if len(rows) == len(data):
            return [dict(zip(map(str, header), row, strict=True)) for row in rows]
    if len(document) < 2 or not any(map(names.is_completion, document)):
        return None
    first = next(iter(document.values()))
    columns = document.items()
    if all(isinstance(c, dict) and c.keys() == first.keys() for _, c in columns):
        if all(map(str.isdecimal, first)):
            return [{name: column[row] for name, column in columns} for row in first]
    elif all(
        isinstance(c, list) and len(c) == len(first) and not chat.is_conversation(c)
        for _, c in columns
    ):
        return [{name: column[row] for name, column in columns} for row in range(len(first))]
    return None
