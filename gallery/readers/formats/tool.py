"""What every tool's format gets: `--field`, a choice among verdicts, and its unused fields."""

from collections.abc import Iterator

from gallery.messages.errors import GalleryError
from gallery.readers.fields.given import given_value
from gallery.readers.fields.paths import ABSENT
from gallery.readers.fields.unused import account_for_fields
from gallery.readers.formats.verdicts import Verdicts
from gallery.readers.source import Draft, Format, Object, Source

# Formats are written for the layout that their tool writes, and raise these on any other.
WRONG_SHAPE = (AttributeError, LookupError, TypeError)


class ToolReader:
    def __init__(self, layout: Format, source: Source) -> None:
        report = source.report
        report.layouts.add(layout.name)
        report.roles = {role: [origin] for role, origin in layout.origins.items()}
        report.taken.update(layout.reads.split())
        try:
            self._translate = layout.translator(source)
        except WRONG_SHAPE:
            cause = f"This file resembles {layout.name}, but is not laid out as that format is."
            remedy = "Write it again with the tool, or give the samples as JSON Lines."
            raise GalleryError(cause, remedy, report.path) from None
        self._source, self._verdicts = source, Verdicts(source)
        self._defaults = {role: report.roles.pop(role, []) for role in source.file.fields}

    def translate(self, record: Object) -> Iterator[Draft]:
        for draft in self._translate(record):
            is_chosen = "verdicts" in draft and self._verdicts.choose(draft)
            # As in any wide record, a path is tried inside the arm's object first.
            inner = record.get(draft["arm"]) if isinstance(draft.get("arm"), str) else None
            scope = {**record, **inner} if isinstance(inner, dict) else record
            for role, paths in self._source.file.fields.items():
                if role == "correct" and is_chosen:
                    continue
                value = given_value(self._source, scope, role) if paths else None
                if value is not ABSENT:
                    draft[role] = value
                elif self._defaults[role]:
                    self._source.report.use(role, self._defaults[role][0])
            yield draft

    def finish(self) -> None:
        self._verdicts.report()
        account_for_fields(self._source, self._source.head, None)
