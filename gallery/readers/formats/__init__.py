"""A row to values by role, in the format of the tool that wrote it. `generic` reads all others."""

from collections import Counter
from collections.abc import Iterator

from gallery.messages import GalleryError, one_line, quoted
from gallery.model.samples import VerdictChoice
from gallery.readers.finder import given_value
from gallery.readers.formats import agents, apis, graders, harnesses, trainers
from gallery.readers.scores import add_scores, is_scale, numbers
from gallery.readers.source import Draft, Format, Object, Source
from gallery.readers.unused import account_for_fields
from gallery.readers.values import ABSENT, as_number, as_verdict, flag

FORMATS = (
    graders.PROMPTFOO,
    graders.ALPACA_EVAL,
    apis.ANTHROPIC,
    graders.CASE_STUDY,
    graders.EVALPLUS,
    harnesses.EVALSCOPE,
    agents.INSPECT,
    harnesses.LIGHTEVAL,
    harnesses.LM_EVAL,
    apis.OPENAI,
    harnesses.OPENCOMPASS,
    trainers.VERIFIERS,
    trainers.VERL,
    agents.SWE_AGENT,
    agents.ATIF,
    trainers.TRL,
    trainers.NEMO,
    trainers.LOGTREE,
)
"""A file has the first of these that recognises one of its first records."""

_MOST_NAMED = 6


class _Verdicts:
    """The choice among the several verdicts that a tool recorded for each sample.

    A format gives them as the draft's `verdicts`, by the name that `--field correct=` takes. The
    first is its default, and one named "" says that it has none.
    """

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
        if self._chosen is None:
            self._chosen = self._named_among(verdicts)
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
        # Inspect's verdicts need no name here, because `add_scores` finds them by their paths.
        if not source.startswith("scores."):
            draft["grade_name"] = source.removeprefix("metric.")
        return self._chosen is not None

    def _named_among(self, verdicts: Object) -> str | None:
        for path in self._given or ():
            for name in verdicts:
                if path in (name, *name.split(",")):
                    self._report.use("correct", path)
                    return name
        return None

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


# Formats are written for the layout that their tool writes, and raise these on any other.
WRONG_SHAPE = (AttributeError, LookupError, TypeError)


class ToolReader:
    """What every tool's format gets: `--field`, a choice among verdicts, and its unused fields."""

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
        self._source, self._verdicts = source, _Verdicts(source)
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
        self._source.report.refusals.pop("completion", None)  # The format settles that choice.
        account_for_fields(self._source, self._source.head, None)
