"""Expected answers under an id that may stand for several problems, as when ids restart."""

from collections import defaultdict
from functools import cache
from itertools import islice

from gallery.pairing.store import StoredRecord
from gallery.readers.record import Statement

ByKey = dict[int, str | None]
"""A value for each record, by the record's key."""

_MOST_TEXTS = 50


def may_be_several(kept: list[StoredRecord], texts: ByKey, listed: Statement) -> bool:
    """Whether an answer would be lent under an id that may stand for different problems."""
    if all(record.expected for record in kept):
        return False
    statements = {listed.text, *texts.values()} - {None}
    return len(statements) > 1 or len({record.expected for record in kept} - {None}) > 1


def own_answers(kept: list[StoredRecord], texts: ByKey, answers: ByKey, listed: Statement) -> ByKey:
    """A record that lacks an answer takes only the one given in its file or with its text."""
    by_text: dict[str | None, set[str]] = defaultdict(set)
    by_file: dict[int, str | None] = {}
    for record in kept:
        if answer := record.expected and answers[record.key]:
            by_text[record.text and texts[record.key]].add(answer)
            by_file.setdefault(record.origin, answer)
    if listed.expected:
        by_text[listed.text].add(listed.expected)

    for_any = listed.expected if len({listed.text, *texts.values()} - {None}) < 2 else None

    @cache
    def given_with(text: str) -> str | None:
        # A prompt often wraps its problem in instructions.
        alike = (t for t in islice(by_text, _MOST_TEXTS) if t and (t in text or text in t))
        found = by_text.get(text) or {answer for t in alike for answer in by_text[t]}
        return min(found) if len(found) == 1 else None

    def answer_of(record: StoredRecord) -> str | None:
        if record.expected:
            return answers[record.key]
        if record.text:
            return given_with(texts[record.key] or "")
        return by_file.get(record.origin) or for_any

    return {record.key: answer_of(record) for record in kept}
