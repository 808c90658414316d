"""What review mode reads, changes and restores in gallery.toml: verdicts, notes and labels."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from gallery.config import LabelledTable, NoteTable, VerdictTable, check_config, load_options
from gallery.curation.edit_config import (
    BlockKind,
    Change,
    FileBytes,
    Rewritten,
    TomlBlock,
    apply,
    blocks_of,
    changed_meanwhile,
    revert,
    rewrite,
    toml_string,
)
from gallery.curation.match import Fault, Roster, note_key
from gallery.decoding import encoding_of, text_of
from gallery.messages import GalleryError
from gallery.model.options import Options
from gallery.model.samples import (
    AuthorNote,
    Label,
    LabelSetting,
    Outcome,
    Override,
    ProblemRow,
    SampleRow,
)


class Saved(NamedTuple):
    change: Change
    file: Rewritten


class Written(NamedTuple):
    verdicts: Sequence[Override] = ()
    notes: Sequence[AuthorNote] = ()

    @classmethod
    def of(cls, options: Options) -> "Written":
        return cls(list(options.verdicts), list(options.notes))


class Ledger:
    """Every change starts from the file as it is now, so that an editor's changes are kept."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> Written:
        if not self.path.exists():
            return Written()
        return Written.of(load_options([], {"config": self.path}, lambda _: None))

    def set_verdict(
        self, row: ProblemRow, sample: SampleRow, verdict: Outcome, reason: str | None
    ) -> Saved:
        def decide(blocks: Sequence[TomlBlock]) -> Change:
            return _verdict_change(
                _verdict_block(blocks, row, sample), row, sample, verdict, reason
            )

        return self._save("verdicts", decide)

    def set_note(self, key: str | None, values: TomlBlock | None) -> Saved:
        """With no key it adds a note, and with no values it removes one. None clears a value."""

        def decide(blocks: Sequence[TomlBlock]) -> Change:
            before = _note_block(blocks, key) if key else None
            if values is None:
                return Change("notes", before, None)
            after = {**(before or {}), **values}
            return Change("notes", before, {k: v for k, v in after.items() if v is not None})

        return self._save("notes", decide)

    def set_label(
        self, row: ProblemRow, sample: SampleRow, label: Label, answer: str | None
    ) -> Saved:
        """With no answer it removes the block."""
        pin = {"problem": row.id, "arm": sample.arm, "sample": sample.number, "hash": sample.hash}
        values = pin | {"label": label.name, "question": label.question, "answer": answer}
        after = {key: value for key, value in values.items() if value is not None}
        roster = Roster(row.samples)

        def is_own(block: TomlBlock) -> bool:
            """It is in force for this sample, or is for an earlier trace in its place."""
            old = LabelSetting(**_read(LabelledTable.model_validate(block), LabelSetting))
            return (old.problem, old.label) == (row.id, label.name) and (
                (old.arm, old.sample) == (sample.arm, sample.number) or roster.pinned(old) == sample
            )

        def decide(blocks: Sequence[TomlBlock]) -> Change:
            before = next(filter(is_own, reversed(blocks)), None)
            if not (before or answer):
                raise changed_meanwhile()
            return Change("labelled", before, after if answer else None)

        return self._save("labelled", decide)

    def undo(self, saved: Saved) -> None:
        def restore(content: FileBytes) -> FileBytes:
            if content == saved.file.after:
                return saved.file.before
            texts = map(self._text, (saved.file.before, saved.file.after, content))
            return self._content(revert(saved.change, *texts), content)

        rewrite(self.path, restore)

    def _save(self, kind: BlockKind, decide: Callable[[Sequence[TomlBlock]], Change]) -> Saved:
        changes = []

        def edit(content: FileBytes) -> FileBytes:
            text = self._text(content)
            changes.append(decide(blocks_of(text, kind)))
            return self._content(apply(changes[-1], text), content)

        file = rewrite(self.path, edit)
        return Saved(changes[-1], file)

    def _text(self, content: FileBytes) -> str:
        """A file that a build would refuse is left alone, with the same message."""
        text = text_of(content or b"", str(self.path))
        check_config(self.path, text)
        return text

    def _content(self, text: str, original: FileBytes) -> bytes:
        """Nor is such a file ever written."""
        check_config(self.path, text)
        return _encode(text, original)


def _encode(text: str, original: FileBytes) -> bytes:
    """The file keeps its encoding and its byte order mark."""
    encoding = encoding_of(original or b"")
    mark = "\ufeff".encode(encoding)
    try:
        return (mark if original and original.startswith(mark) else b"") + text.encode(encoding)
    except UnicodeError:
        raise GalleryError("The text holds a character that TOML cannot.") from None


def _read(table: VerdictTable | NoteTable | LabelledTable, kind: type) -> dict[str, Any]:
    return {field.name: getattr(table, field.name) for field in fields(kind)}


def _note_block(blocks: Sequence[TomlBlock], key: str) -> TomlBlock:
    for block in blocks:
        if note_key(AuthorNote(**_read(NoteTable.model_validate(block), AuthorNote))) == key:
            return block
    raise changed_meanwhile()


def _verdict_change(
    before: TomlBlock | None,
    row: ProblemRow,
    sample: SampleRow,
    verdict: Outcome,
    reason: str | None,
) -> Change:
    """A reason and a name belong to one verdict on one trace, against one expected answer."""
    after = dict(before or {"problem": row.id, "arm": sample.arm})
    pins = {"hash": sample.hash, "expected_hash": sample.expected_hash}
    changed = {key for key in pins if str(after.get(key, pins[key])).lower() != pins[key]}
    outdated = set()
    if changed or after.get("verdict") not in (None, "", verdict):
        outdated = {"by", "note", "answer"} if "hash" in changed else {"by", "note"}
    elif after.get("by") and reason and reason != str(after.get("note", "")).strip():
        outdated = {"by", "note"}  # The new reason is the author's, and so then is the verdict.
    dropped = {
        key: after.pop(key) for key, value in list(after.items()) if value and key in outdated
    }
    # Someone's words leave the site, but not the file.
    remark = ""
    if dropped.keys() - {"by"}:
        earlier = {"verdict": after["verdict"], **dropped}.items()
        remark = "Earlier: " + ", ".join(f"{key} = {toml_string(str(v))}" for key, v in earlier)
    after |= {"sample": sample.number, **pins, "verdict": verdict}
    if reason:
        after["note"] = reason
    elif reason is not None:
        after.pop("note", None)
    return Change("verdicts", before, after, remark)


def _verdict_block(
    blocks: Sequence[TomlBlock], row: ProblemRow, sample: SampleRow
) -> TomlBlock | None:
    """The block that is in force, or else a blank one, or else one for an earlier trace."""
    in_force: list[TomlBlock] = []
    blank: list[TomlBlock] = []
    stale: list[TomlBlock] = []
    roster = Roster(row.samples)
    for block in blocks:
        if str(block["problem"]) != row.id:
            continue
        pin = Override(**_read(VerdictTable.model_validate(block), Override))
        found = roster.pinned(pin)
        if found == sample:
            (in_force if block["verdict"] else blank).append(block)
        elif isinstance(found, Fault) and pin.arm == sample.arm:
            is_alone = pin.sample is None and len(roster.by_arm[pin.arm]) == 1
            if is_alone or pin.sample == sample.number:
                stale.append(block)
    return next(reversed(in_force or blank or stale), None)
