"""The fields around an API's response: the request's id, and whatever the user saved with it."""

from collections.abc import Collection

from gallery.readers.fields.finder import FieldFinder
from gallery.readers.source import Draft, Object, Source


class Envelope:
    """`holds` names the keys that belong to the response itself."""

    def __init__(self, source: Source, holds: Collection[str]) -> None:
        self._holds = holds
        self._finder = FieldFinder(source, [self._outside(record) for record in source.head])

    def draft(self, record: Object) -> Draft:
        draft = self._finder.draft(self._outside(record))
        if draft.get("problem") is None:
            draft["problem"] = draft.get("conversation")
        return draft

    def _outside(self, record: Object) -> Object:
        outside = {key: value for key, value in record.items() if key not in self._holds}
        if "custom_id" in outside:
            outside.pop("id", None)
        return outside
