"""verl's `<step>.jsonl`. Rows have no id and are reordered, so they pair by their prompt."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile

from gallery.readers import chats
from gallery.readers.chats import without_bare_template
from gallery.readers.formats.run_metadata import rows_of
from gallery.readers.source import Draft, Format, Object, Source, Translate
from gallery.readers.values import dig

_UID = re.compile(r"(.+_\d+)_(\d{1,6})")


def _recognises(row: Object) -> bool:
    is_dump = {"input", "output", "step", "score"} <= row.keys()
    return is_dump and isinstance(row["input"], str) and "id" not in row


def _place(row: Object) -> tuple[str, int]:
    """A `uid` is `<prompt>_<rollout>_<output>`, and one rollout may have several outputs."""
    match = _UID.fullmatch(str(row.get("uid")))
    return (match[1], int(match[2])) if match else ("", 0)


def _later_rows(source: Source) -> dict[str, list[Object]]:
    """For each rollout that has a first row and more, the others in order."""
    firsts, later = set(), defaultdict(list)
    has_uids = any(_place(row)[0] for row in source.head)
    for row in rows_of(source.file.path, source.file.encoding) if has_uids else ():
        session, output = _place(row)
        if output:
            later[session].append(row)
        else:
            firsts.add(session)
    return {
        session: sorted(rows, key=_place) for session, rows in later.items() if session in firsts
    }


def _episode(rows: list[Object]) -> chats.Chat:
    """Each row's input repeats what came before, and then has the reply to the last output."""
    messages = [{"role": "assistant", "content": rows[0]["output"]}]
    for before, row in pairwise(rows):
        _, found, new = row["input"].rpartition(before["output"].strip() or "\0")
        given = without_bare_template(new if found else row["input"])
        turns = given.messages if isinstance(given, chats.Templated) else []
        start = 0 if found else len(turns) - len(list(takewhile(_is_given, reversed(turns))))
        messages += turns[start:] or [{"role": "user", "content": new}] * bool(new.strip())
        messages.append({"role": "assistant", "content": row["output"]})
    return chats.whole_chat(messages)


def _is_given(message: Object) -> bool:
    return bool(message["role"] != "assistant")


def _translator(source: Source) -> Translate:
    source.report.remark("The score is a reward, so it is not taken for a verdict.")

    later = _later_rows(source)

    def translate(row: Object) -> Iterator[Draft]:
        session, output = _place(row)
        if output and session in later:
            return
        rows = [row, *later.get(session, ())]
        row = rows[-1]
        # A number in `acc` may be a copy of the reward.
        if is_graded := isinstance(row.get("acc"), bool):
            source.report.use("correct", "acc")
            source.report.taken.add("acc")
        yield {
            "problem": without_bare_template(rows[0]["input"]),
            "expected": dig(row, "gts.ground_truth", "gts.target", "gts"),
            "completion": _episode(rows) if len(rows) > 1 else row["output"],
            "correct": row["acc"] if is_graded else None,
            "step": row["step"],
            "label": f"Step {row.get('step')}",
        }

    return translate


FORMAT = Format(
    "verl rollouts",
    _recognises,
    _translator,
    {"problem": "input", "expected": "gts", "completion": "output", "step": "step"},
    reads="input output gts step uid",
)
