"""Give each sample its labels: by a pattern, from a model's stored answer, or from a person."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from gallery.assess.assessor import Assessed
from gallery.curation.match import Fault, Roster, labelled_sample
from gallery.messages import GalleryError, quoted, shorten
from gallery.model.samples import Label, LabelSetting, LabelValue, Sample, Span
from gallery.model.sidecars import LabelAnswer, digest
from gallery.parse import Trace
from gallery.parse.answer import without_echo

_QUOTED = 160
_CHARACTERS_A_SECOND = 500_000
"""A pattern has one second for a trace, and more for a long one. A sound one needs far less."""
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
_TWO_LETTERS = re.compile(r"[^\W_].*[^\W_]", re.S)


class OwnText:
    """What the model wrote on this problem, without tags, an echoed prompt or others' words."""

    def __init__(self, sample: Sample, trace: Trace) -> None:
        self._trace, text = trace, trace.own.text
        self._spans = list(_own_spans(trace, len(text) - len(without_echo(text, sample.problem))))
        self._starts = list(accumulate((end - start + 2 for start, end in self._spans), initial=0))
        self.text = "\n\n".join(text[start:end] for start, end in self._spans)

    def find(self, quote: str) -> Span | None:
        """Runs of white space count as one, and curly quotation marks as straight."""
        words = quote.translate(_STRAIGHT).strip().strip('"…').split()
        if not _TWO_LETTERS.search("".join(words)):
            return None
        pattern = r"\s+".join(map(re.escape, words))
        if pattern.isascii() and pattern.isalpha():
            pattern = rf"(?<![A-Za-z]){pattern}(?![A-Za-z])"  # "yes" is not quoted from "eyes".
        found = re.search(pattern, self.text.translate(_STRAIGHT))
        return found and Span(*found.span())

    def yes_at(self, span: Span, by: str) -> LabelValue:
        words = self.text[slice(*span)]
        start = span.end - len(words.lstrip()) if words.strip() else span.start
        piece = bisect_right(self._starts, start) - 1
        offset = self._spans[piece].start + start - self._starts[piece]
        units = self._trace.units
        # A match of white space alone may lie between two paragraphs.
        unit = units[max(0, bisect_right(units, offset, key=lambda one: one.span.start) - 1)]
        return LabelValue(True, unit.number, by, shorten(words, _QUOTED))


def _own_spans(trace: Trace, echo: int) -> Iterator[Span]:
    for block, _, edges, _ in trace.passages:
        is_image = block.content and block.content.kind == "image"
        if edges and block.role == "assistant" and not is_image:
            # In a chat among agents, a speaker's name comes from the file.
            start = max(block.body.start if block.message else edges[0], echo)
            if start < (end := min(edges[-1], len(trace.own.text))):
                yield Span(start, end)


def asked_digest(label: Label, sample: Sample) -> str:
    """An answer holds only for the question and the problem that the model was shown."""
    return digest([label.question, sample.question])


@dataclass(frozen=True)
class Labeller:
    labels: Mapping[Label, int | None]
    """Each with its line in `config`."""
    config: str

    def label(
        self,
        problem: str,
        assessed: list[Assessed],
        answers: Sequence[LabelAnswer],
        settings: Sequence[LabelSetting],
    ) -> list[Assessed]:
        if not self.labels:
            return assessed
        # The latest holds, but a request that came to nothing replaces no answer.
        latest = {(a.hash, a.question): a for a in sorted(answers, key=lambda a: a.is_answer)}
        roster = Roster([item.row for item in assessed])
        by_hand = {
            (setting.label, row.arm, row.number): setting
            for setting in settings
            if not isinstance(row := labelled_sample(setting, roster, self.labels), Fault)
        }
        labelled = []
        for item in assessed:
            own, row, values = OwnText(item.sample, item.trace), item.row, {}
            for label in self.labels:
                value = self._match(label, own, problem) if label.pattern else LabelValue()
                if label.question and (
                    a := latest.get((row.hash, asked_digest(label, item.sample)))
                ):
                    value = _answered(a, own)
                if setting := by_hand.get((label.name, row.arm, row.number)):
                    value = value.set_to(setting.answer, setting.by)
                values[label.name] = value
            labelled.append(replace(item, row=row._replace(labels=values)))
        return labelled

    def _match(self, label: Label, own: OwnText, problem: str) -> LabelValue:
        import regex  # Unlike `re`, it can give up. Only a build with a pattern loads it.

        seconds = 1 + len(own.text) / _CHARACTERS_A_SECOND
        try:
            found = regex.search(label.pattern or "", own.text, timeout=seconds)
        except (TimeoutError, MemoryError):
            raise GalleryError(
                f"The pattern of {quoted(label.name)} is too slow on a trace of {quoted(problem)}.",
                "Put no repeat inside another, as in (a+)+, and bound .* as in .{0,200}",
                self.config,
                self.labels[label],
            ) from None
        if found and own.text:
            return own.yes_at(Span(*found.span()), "pattern")
        return LabelValue(False, None, "pattern")


def _answered(answer: LabelAnswer, own: OwnText) -> LabelValue:
    """The quotation is looked for at each build, so that its number is that of today's page."""
    value = LabelValue(by=answer.by)
    if answer.answer == "yes" and (span := own.find(answer.quote)):
        value = own.yes_at(span, answer.by)
    elif answer.answer == "no":
        value = value._replace(value=False)
    return value._replace(model=answer.by, said=value.value)
