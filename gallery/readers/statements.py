"""Problems read without results, as `--problems` lists them."""

from pathlib import Path

from gallery.messages.errors import GalleryError
from gallery.readers.diagnosis import field_listing
from gallery.readers.fields.finder import FieldFinder
from gallery.readers.one_file import open_source
from gallery.readers.record import Statement, statement_of
from gallery.readers.source import Fields, InputFile, NotResults, Report


def read_statements(path: Path, fields: Fields) -> tuple[list[Statement], Report]:
    """The file's problems, and a report whose `notices` hold its warnings."""
    report, listed = Report(InputFile(path, fields)), []
    if not path.exists():
        raise GalleryError("There is no such file.", "Check the path after --problems.", str(path))
    try:
        with open_source(report) as (source, objects):
            finder = FieldFinder(source, source.head)
            for record in objects:
                draft = finder.draft(record)
                if draft.get("problem") is None:
                    draft["problem"] = draft.get("conversation") or record.get("text")
                listed.append(statement_of(draft))
    except NotResults as verdict:
        cause = f"This is {verdict.reason}."
        raise GalleryError(cause, "Give a list of problems.", str(path)) from None
    listed = [s for s in listed if (s.id or s.text) and (s.text or s.expected or s.category)]
    if not listed:
        lines = ["The fields are:", *field_listing(source)]
        lines.append("Name them with --field id=PATH and --field problem=PATH.")
        raise GalleryError("No problems were found in this file.", "\n".join(lines), str(path))
    return listed, report
