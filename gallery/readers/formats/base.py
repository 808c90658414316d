"""What the formats of all tools share."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from gallery.messages import GalleryError, one_line, quoted
from gallery.model.samples import VerdictChoice
from gallery.readers.finder import FieldFinder, given_value
from gallery.readers.scores import add_scores, is_scale, numbers
from gallery.readers.source import Draft, Format, Object, Source
from gallery.readers.unused import account_for_fields
from gallery.readers.values import ABSENT, as_count, as_name, as_number, as_verdict, dig, flag

# The choice among the several verdicts that a tool recorded for each sample.
#
# A format gives them as the draft's `verdicts`, by the name that `--field correct=` takes. The
# first is its default, and one named "" says that it has none.

_MOST_NAMED = 6


class Verdicts:
    def __init__(self, source: Source) -> None:
        self._report = source.report
        self._given = source.file.fields.get("correct")
        self._default: str | None = None
        self._chosen: str | None = None
        self._graded: Counter[str] = Counter()
        self._correct: Counter[str] = Counter()
        self._differing: dict[str, None] = {}

    def choose(self, draft: Draft) -> bool:
        """Set the draft's verdict, and say whether it is one that the user named."""
        verdicts: Object = draft["verdicts"]
        if self._default is None:
            self._default = next(iter(verdicts), None)
            if self._default and self._given is None:
                self._report.roles["correct"] = [self._default]
        for path in self._given or () if self._chosen is None else ():
            if named := [name for name in verdicts if path in (name, *name.split(","))]:
                self._chosen = named[0]
                self._report.use("correct", path)
                break
        source = self._chosen or self._default or ""
        taken = verdicts.get(source)
        if as_verdict(taken) is None and as_number(taken) is None:
            taken = None
        for name, value in verdicts.items():
            is_scale(name, [value], self._report)
            if (verdict := as_verdict(value)) is not None:
                self._graded[name] += 1
                self._correct[name] += verdict
                if verdict != as_verdict(taken):
                    self._differing[name] = None
        completion = draft.get("completion")
        # Where a row has several completions, its verdicts are those of the first.
        others = len(completion) - 1 if isinstance(completion, list) else 0
        draft["correct"] = [taken, *[None] * others] if others > 0 else taken
        # Inspect's are found among its scores, by their paths.
        if not source.startswith("scores."):
            draft["grade_name"] = source.removeprefix("metric.")
        return self._chosen is not None

    def report(self) -> None:
        taken = self._chosen or self._default
        scales = self._report.scales
        if taken in scales:
            taken, self._differing = None, dict.fromkeys(self._graded)
        others = [name for name in self._differing if name not in scales][:_MOST_NAMED]
        if not others or (self._given is not None and self._chosen is None):
            return
        first = f"Using {self._tally(taken)}" if taken else "None is used"
        cause = (
            f"The run recorded verdicts that differ. {first}. "
            f"It also has {', '.join(map(self._tally, others))}."
        )
        choices = (flag("correct", one_line(name)) for name in [*others, taken] if name)
        remedy = f"Choose with {' or '.join(choices)}"
        self._report.remark(cause)
        self._report.verdict_choice = VerdictChoice(taken or None, tuple(others))
        self._report.remark(remedy)
        if self._chosen is None:
            self._report.warn_of_file("files with verdicts that differ", cause, remedy)

    def _tally(self, name: str) -> str:
        return f"{quoted(name)} ({self._correct[name]:,} of {self._graded[name]:,} correct)"


# What every tool's format gets: `--field`, a choice among verdicts, and its unused fields.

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
            if "scores" not in draft:
                add_scores(draft, scope, self._source)
            elif "scores" not in self._source.report.roles:
                for name in numbers(draft["scores"]):
                    self._source.report.use("scores", name)
            yield draft

    def finish(self) -> None:
        self._verdicts.report()
        account_for_fields(self._source, self._source.head, None)


# The fields around an API's response: the request's id, and whatever the user saved with it.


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


def sole_model(source: Source, *paths: str) -> str | None:
    """A request that was refused names no model. It is of the one that the file's others name."""
    models = {as_name(dig(record, *paths)) for record in source.head} - {None}
    return models.pop() if len(models) == 1 else None


def with_thinking(usage: Any) -> Draft:
    """The counts of a server such as Gemini, whose thinking is only in `total_tokens`, or none."""
    if not isinstance(usage, dict) or not (total := as_count(usage.get("total_tokens"))):
        return {}
    prompt, reply = as_count(usage.get("prompt_tokens")), as_count(usage.get("completion_tokens"))
    if not prompt or reply is None or total - prompt <= reply:
        return {}
    return {"tokens": total - prompt, "reasoning_tokens": total - prompt - reply}
