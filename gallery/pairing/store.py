"""The throwaway files that hold every problem, so that memory stays flat.

SQLite holds what must be joined. Traces lie end to end in a plain file, which is quicker, and a
record's key is where its trace starts.

Values are packed with `marshal`, which unlike SQLite's text keeps NULs and lone surrogates.
"""

import marshal
import sqlite3
from pathlib import Path
from typing import Any

from gallery.model import Problem, Sample

SCHEMA = """
PRAGMA page_size = 32768;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE records (key INTEGER PRIMARY KEY, problem_id BLOB, facts BLOB);
CREATE TABLE problems (id BLOB PRIMARY KEY, summary BLOB, trace_keys BLOB);
"""


def traces_beside(database: Path) -> Path:
    return database.with_suffix(".traces")


def pack(value: Any) -> bytes:
    """Equal values give equal bytes, which later versions of the format do not promise."""
    return marshal.dumps(value, 2)


def unpack(packed: bytes) -> Any:
    return marshal.loads(packed)


class ProblemStore:
    """A read-only view, which several processes may hold at once."""

    def __init__(self, database: Path) -> None:
        address = f"{database.resolve().as_uri()}?mode=ro&immutable=1"
        # SQLite takes a Windows share's host as part of the path.
        if not address.startswith("file:///"):
            address = address.replace("file://", "file:////", 1)
        self._connection = sqlite3.connect(address, uri=True)
        self._traces = traces_beside(database).open("rb")

    def load(self, problem_id: str) -> Problem:
        """The problem, with its samples grouped by arm and sorted by number."""
        query = "SELECT summary, trace_keys FROM problems WHERE id = ?"
        found = self._connection.execute(query, (pack(problem_id),)).fetchone()
        if found is None:
            raise KeyError(problem_id)
        text, expected, category, note, samples = unpack(found[0])
        loaded = tuple(map(self._sample, samples, unpack(found[1])))
        return Problem(problem_id, text, expected, category, note, loaded)

    def close(self) -> None:
        self._connection.close()
        self._traces.close()

    def _sample(self, summary: tuple[Any, ...], key: int) -> Sample:
        """`summary` holds the fields of a Sample in order, without its two texts."""
        self._traces.seek(key)
        completion, reasoning = marshal.load(self._traces)
        arm, number, *rest = summary
        return Sample(arm, number, completion, reasoning, *rest)
