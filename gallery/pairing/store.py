"""The throwaway files that hold every record and problem, so that memory stays flat.

SQLite holds what must be joined. Traces lie end to end in a plain file, which is quicker.
Values are packed with `marshal`, which unlike SQLite's text keeps NULs and lone surrogates.
"""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from gallery.model.samples import Message, Problem, Sample

_SCHEMA = """
PRAGMA page_size = 32768;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE records (key INTEGER PRIMARY KEY, problem_id BLOB, record BLOB);
CREATE TABLE problems (id BLOB PRIMARY KEY, problem BLOB, keys BLOB);
"""


class StoredRecord(NamedTuple):
    """A record without its trace. `key` is where the trace starts in the file of traces."""

    key: int
    trace_digest: bytes
    size: int
    origin: int
    line: int | None
    position: int
    text: str | None
    expected: str | None
    category: str | None
    note: str | None
    number: int | None
    gap: int
    withheld: bool
    correct: bool | None
    tokens: int | None
    cut_off: bool


class StoredSample(NamedTuple):
    """The fields of a `Sample`, apart from the trace."""

    arm: str
    number: int
    reasoning_withheld: bool
    problem: str | None
    expected: str | None
    correct: bool | None
    tokens: int | None
    cut_off: bool
    max_tokens: int | None
    resampled: str | None


class StoredProblem(NamedTuple):
    text: str | None
    expected: str | None
    category: str | None
    note: str | None
    samples: list[StoredSample]


def _pack(value: Any) -> bytes:
    """Version 2 of the format is the last in which equal values give equal bytes."""
    return marshal.dumps(value, 2)


class StoreWriter:
    def __init__(self, database: Path) -> None:
        database.unlink(missing_ok=True)
        self._database = sqlite3.connect(database)
        self._database.executescript(_SCHEMA)
        self._traces = database.with_suffix(".traces").open("wb", buffering=1 << 15)
        self.trace_bytes = 0

    def add_trace(
        self, completion: str, reasoning: str | None, messages: Iterable[Message]
    ) -> tuple[int, bytes]:
        """Return the trace's key and its digest."""
        key, packed = self.trace_bytes, _pack((completion, reasoning, [m[:] for m in messages]))
        self.trace_bytes += self._traces.write(packed)
        return key, xxh3_128_digest(packed)

    def add_records(self, records: Iterable[tuple[str | None, StoredRecord]]) -> None:
        rows = ((r.key, problem_id and _pack(problem_id), _pack(r[:])) for problem_id, r in records)
        self._database.executemany("INSERT INTO records VALUES (?, ?, ?)", rows)
        self._database.execute("CREATE INDEX by_problem ON records (problem_id)")

    def set_ids(self, id_by_key: Iterable[tuple[int, str]]) -> None:
        rows = ((_pack(problem_id), key) for key, problem_id in id_by_key)
        self._database.executemany("UPDATE records SET problem_id = ? WHERE key = ?", rows)

    def problem_ids(self) -> Iterator[str]:
        """The ids in order of first appearance."""
        query = "SELECT problem_id FROM records GROUP BY problem_id ORDER BY min(key)"
        return (marshal.loads(packed) for (packed,) in self._database.execute(query) if packed)

    def records(self, problem_id: str | None) -> Iterator[StoredRecord]:
        query = "SELECT record FROM records WHERE problem_id IS ? ORDER BY key"
        rows = self._database.execute(query, (problem_id and _pack(problem_id),))
        return (StoredRecord._make(marshal.loads(packed)) for (packed,) in rows)

    def add_problem(self, problem_id: str, problem: StoredProblem, kept: list[StoredRecord]) -> str:
        """`kept` has the record of each sample. Return a digest of all that `load` will give."""
        *shared, samples = problem
        packed_id, packed = _pack(problem_id), _pack((*shared, [s[:] for s in samples]))
        row = (packed_id, packed, _pack([record.key for record in kept]))
        self._database.execute("INSERT INTO problems VALUES (?, ?, ?)", row)
        return xxh3_128_hexdigest(b"".join([packed_id, packed, *(r.trace_digest for r in kept)]))

    def close(self) -> None:
        with closing(self._database), self._traces:
            self._database.commit()


class ProblemStore:
    """A read-only view, which several processes may hold at once."""

    def __init__(self, database: Path) -> None:
        address = f"{database.resolve().as_uri()}?mode=ro&immutable=1"
        # SQLite takes a Windows share's host as part of the path.
        if not address.startswith("file:///"):
            address = address.replace("file://", "file:////", 1)
        self._database = sqlite3.connect(address, uri=True)
        self._traces = database.with_suffix(".traces").open("rb")

    def load(self, problem_id: str) -> Problem:
        """The problem, with its samples grouped by arm and sorted by number."""
        query = "SELECT problem, keys FROM problems WHERE id = ?"
        found = self._database.execute(query, (_pack(problem_id),)).fetchone()
        if found is None:
            raise KeyError(problem_id)
        stored, keys = StoredProblem._make(marshal.loads(found[0])), marshal.loads(found[1])
        samples = tuple(map(self._sample, map(StoredSample._make, stored.samples), keys))
        shared = (stored.text, stored.expected, stored.category, stored.note)
        return Problem(problem_id, *shared, samples)

    def close(self) -> None:
        self._database.close()
        self._traces.close()

    def _sample(self, stored: StoredSample, key: int) -> Sample:
        self._traces.seek(key)
        completion, reasoning, places = marshal.load(self._traces)
        messages = tuple(map(Message._make, places))
        return Sample(
            completion=completion, reasoning=reasoning, messages=messages, **stored._asdict()
        )
