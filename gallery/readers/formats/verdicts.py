"""The choice among the several verdicts that a tool recorded for each sample.

A format gives them as the draft's `verdicts`, by the name that `--field correct=` takes.
The first is its default, and one named "" says that it has none.
"""

from collections import Counter

from gallery.messages.errors import one_line
from gallery.messages.notices import quoted
from gallery.model.inventory import VerdictChoice
from gallery.readers.fields.paths import flag
from gallery.readers.source import Draft, Source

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
        verdicts: dict[str, bool | None] = draft["verdicts"]
        if self._default is None:
            self._default = next(iter(verdicts), None)
        for path in self._given or () if self._chosen is None else ():
            if named := [name for name in verdicts if path in (name, *name.split(","))]:
                self._chosen = named[0]
                self._report.use("correct", path)
                break
        taken = verdicts.get(self._chosen or self._default or "")
        for name, verdict in verdicts.items():
            if verdict is not None:
                self._graded[name] += 1
                self._correct[name] += verdict
                if verdict != taken:
                    self._differing[name] = None
        completion = draft.get("completion")
        # Where a row has several completions, its verdicts are those of the first.
        others = len(completion) - 1 if isinstance(completion, list) else 0
        draft["correct"] = [taken, *[None] * others] if others > 0 else taken
        return self._chosen is not None

    def report(self) -> None:
        taken = self._chosen or self._default
        if taken and self._given is None:
            self._report.roles["correct"] = [taken]
        if not self._differing or (self._given is not None and self._chosen is None):
            return
        others = list(self._differing)[:_MOST_NAMED]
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
