"""The throwaway files that hold every record and problem, so that memory stays flat.

SQLite holds what must be joined. Samples lie whole, end to end, in a plain file, which is quicker.
Values are pickled, which unlike SQLite's text keeps NULs and lone surrogates. Only this build
writes and reads these files.
"""

import io
import pickle
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128_digest, xxh3_128_hexdigest

from gallery.model.samples import Loss, Problem, Sample
from gallery.readers.scores import Grade

_SCHEMA = """
PRAGMA page_size = 32768;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE records (key INTEGER PRIMARY KEY, problem_id BLOB, origin INTEGER, record BLOB);
CREATE TABLE problems (id BLOB PRIMARY KEY, problem BLOB, keys BLOB);
"""


class Names(NamedTuple):
    """Ids derived from a prompt that is more than its published text."""

    paired_by: str
    """From the user's words alone, so that episodes pair whatever the model and its tools said."""
    address: str
    """From everything that was asked."""
    former: str
    """`address` without the images. Stored links and pins have it, and still find the sample."""


class Indexed(NamedTuple):
    """What pairing needs to know of a record. `key` is where its sample starts in the file."""

    key: int
    digest: bytes
    size: int
    origin: int
    line: int | None
    position: int
    text: str | None
    names: Names | None
    expected: str | None
    category: str | None
    note: str | None
    number: int | None
    gap: int
    loss: Loss | None
    grade: Grade | None


class Placing(NamedTuple):
    """The fields of a `Sample` that pairing decides."""

    arm: str
    number: int
    problem: str | None
    expected: str | None
    max_tokens: int | None
    is_void: bool
    """Drop the recorded verdict: `--problems` replaced its answer, or it proved to be a score."""
    scores: dict[str, float]
    """What was recorded as a verdict, and proved to be a score."""
    pooled_as: str | None
    pooled_number: int | None = None


Placed = list[tuple[Placing, Indexed]]
Overlaps = dict[frozenset[int], list[str]]
"""The ids of the problems that exactly these origins have samples of."""


def _pack(value: object) -> bytes:
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer)
    pickler.fast = True  # With no memo of objects already seen, equal values give equal bytes.
    pickler.dump(value)
    return buffer.getvalue()


def _id_bytes(problem_id: str | None) -> bytes | None:
    return problem_id.encode("utf-8", "surrogatepass") if problem_id else None


class StoreWriter:
    def __init__(self, database: Path) -> None:
        database.unlink(missing_ok=True)
        self._database = sqlite3.connect(database)
        self._database.executescript(_SCHEMA)
        self._samples = database.with_suffix(".samples").open("wb", buffering=1 << 15)
        self.sample_bytes = 0

    def add_sample(self, sample: Sample) -> tuple[int, bytes]:
        """Return the sample's key and its digest."""
        key, packed = self.sample_bytes, _pack(sample)
        self.sample_bytes += self._samples.write(packed)
        return key, xxh3_128_digest(packed)

    def add_records(self, records: Iterable[tuple[str | None, Indexed]]) -> None:
        rows = (
            (r.key, _id_bytes(problem_id), None if r.loss else r.origin, pickle.dumps(r[:]))
            for problem_id, r in records
        )
        self._database.executemany("INSERT INTO records VALUES (?, ?, ?, ?)", rows)
        self._database.execute("CREATE INDEX by_problem ON records (problem_id, origin)")

    def set_ids(self, id_by_key: Iterable[tuple[int, str | None]]) -> None:
        rows = ((_id_bytes(problem_id), key) for key, problem_id in id_by_key)
        self._database.executemany("UPDATE records SET problem_id = ? WHERE key = ?", rows)

    def problem_ids(self) -> Iterator[str]:
        """The ids in order of first appearance."""
        query = "SELECT problem_id FROM records GROUP BY problem_id ORDER BY min(key)"
        found = self._database.execute(query)
        return (packed.decode("utf-8", "surrogatepass") for (packed,) in found if packed)

    def overlaps(self) -> Overlaps:
        query = "SELECT problem_id, group_concat(DISTINCT origin) FROM records GROUP BY problem_id"
        found: Overlaps = defaultdict(list)
        for packed, origins in self._database.execute(query):
            if packed and origins:
                own = frozenset(map(int, origins.split(",")))
                found[own].append(packed.decode("utf-8", "surrogatepass"))
        return found

    def records(self, problem_id: str | None) -> Iterator[Indexed]:
        query = "SELECT record FROM records WHERE problem_id IS ? ORDER BY key"
        rows = self._database.execute(query, (_id_bytes(problem_id),))
        return (Indexed._make(pickle.loads(packed)) for (packed,) in rows)

    def identified(self) -> Iterator[tuple[str, Indexed]]:
        """Every record that has a problem's id, with that id."""
        return ((id, record) for id in self.problem_ids() for record in self.records(id))

    def add_problem(self, problem: Problem, placed: Placed) -> str:
        """`problem` has no samples yet. Return a digest of all that `load` will give."""
        packed = _pack((problem, [placing for placing, _ in placed]))
        row = (_id_bytes(problem.id), packed, pickle.dumps([record.key for _, record in placed]))
        self._database.execute("INSERT INTO problems VALUES (?, ?, ?)", row)
        return xxh3_128_hexdigest(b"".join([packed, *(record.digest for _, record in placed)]))

    def close(self) -> None:
        with closing(self._database), self._samples:
            self._database.commit()


class ProblemStore:
    """A read-only view, which several processes may hold at once. Threads must take turns."""

    def __init__(self, database: Path) -> None:
        address = f"{database.resolve().as_uri()}?mode=ro&immutable=1"
        # SQLite takes a Windows share's host as part of the path.
        if not address.startswith("file:///"):
            address = address.replace("file://", "file:////", 1)
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._samples = database.with_suffix(".samples").open("rb")

    def load(self, problem_id: str) -> Problem:
        """The problem, with its samples grouped by arm and sorted by number."""
        query = "SELECT problem, keys FROM problems WHERE id = ?"
        found = self._database.execute(query, (_id_bytes(problem_id),)).fetchone()
        if found is None:
            raise KeyError(problem_id)
        stored: tuple[Problem, list[Placing]] = pickle.loads(found[0])
        problem, placings = stored
        keys = pickle.loads(found[1])
        samples = tuple(map(self._sample, placings, keys))
        images = next(filter(None, [problem.images, *(one.images for one in samples)]), ())
        return problem._replace(samples=samples, images=images)

    def close(self) -> None:
        self._database.close()
        self._samples.close()

    def _sample(self, placing: Placing, key: int) -> Sample:
        self._samples.seek(key)
        sample: Sample = pickle.load(self._samples)
        decided = placing._asdict()
        scores = decided.pop("scores")
        if decided.pop("is_void"):
            scores |= sample.recorded.scores
            decided["recorded"] = sample.recorded._replace(correct=None, scores=scores)
        return sample._replace(**decided)
