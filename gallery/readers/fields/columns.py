"""An object with a list for each column, in which each position is a problem."""

from gallery.readers.fields import agents, chat, names
from gallery.readers.source import Fields, Object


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
        [path for path in fields.get(role, ()) if path in record] or names.keys_for(role, record)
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
    return bool(items) and not agents.is_any_chat(items) and not chat.is_parts(items)
