"""One problem's records joined into its samples: numbers, duplicates and shared text."""

import re
import shlex
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

from gallery.grade import compare
from gallery.messages import Notices, one_line, quoted
from gallery.model.samples import Problem
from gallery.pairing.arms import Origin
from gallery.pairing.store import Indexed, Placed, Placing
from gallery.readers.scores import Grade
from gallery.readers.source import Report
from gallery.readers.statement import Statement
from gallery.readers.values import flag

# Expected answers under an id that may stand for several problems, as when ids restart.

ByKey = dict[int, str | None]
"""A value for each record, by the record's key."""

_MOST_TEXTS = 50
_LONGEST_ANSWER = 80


def _replaced_answers(kept: list[Indexed], texts: ByKey, listed: Statement) -> ByKey:
    """The records whose expected answer `--problems` replaces, each with the answer that it had."""
    if not (right := listed.expected):
        return {}
    asked = squeezed(listed.text or "")
    others = {_compared(record.expected) for record in kept if record.expected} - {_compared(right)}
    is_one = len(others) < 2 and (
        len(set(texts.values())) < 2
        or all(record.expected and _compared(record.expected) in others for record in kept)
    )

    @cache
    def is_listed(text: str | None) -> bool:
        if not (text and asked):
            return is_one
        # A prompt often wraps its problem in instructions.
        return asked in squeezed(text) or squeezed(text) in asked

    # A worked solution that holds the recorded answer does not correct it.
    worked = right if len(right) > _LONGEST_ANSWER else ""
    return {
        record.key: record.expected
        for record in kept
        if is_listed(record.text) and not (record.expected and record.expected in worked)
    }


def _may_be_several(kept: list[Indexed], texts: ByKey, listed: Statement) -> bool:
    """Whether an answer would be lent under an id that may stand for different problems."""
    if all(record.expected for record in kept):
        return False
    statements = {listed.text, *texts.values()} - {None}
    return len(statements) > 1 or len({record.expected for record in kept} - {None}) > 1


def _own_answers(kept: list[Indexed], texts: ByKey, answers: ByKey, listed: Statement) -> ByKey:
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

    def answer_of(record: Indexed) -> str | None:
        if record.expected:
            return answers[record.key]
        if record.text:
            return given_with(texts[record.key] or "")
        return by_file.get(record.origin) or for_any

    return {record.key: answer_of(record) for record in kept}


# The samples of one problem.

# A space between two digits is kept, because "1 1/2" is not "11/2".
_IDLE_SPACE = re.compile(r"(?<![\d\s])\s+|\s+(?![\d\s])")
_WORD = re.compile(r"\w+")
_WHOLE_NUMBER = re.compile(r"0{0,2}(\d{1,18}?)(?:\.0)?")


def squeezed(text: str) -> str:
    """Texts that differ only in white space, or in how accents are encoded, are one text."""
    return _IDLE_SPACE.sub("", " ".join(unicodedata.normalize("NFC", text).split()))


def _compared(text: str) -> str:
    """AIME's answers are written 073 in one file and 73 in another."""
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else squeezed(text)


def are_unlike(one: Indexed, other: Indexed) -> bool:
    """Whether they ask different questions, and not one in another prompt, language or order."""
    first, second = (set(_WORD.findall(record.text or "")) for record in (one, other))
    if first <= second or second <= first or not (one.expected and other.expected):
        return False
    return not _is_same_answer(one.expected, other.expected, one.text or "")


def _is_same_answer(one: str, other: str, text: str) -> bool:
    return _compared(one) == _compared(other) or bool(compare(one, other, text))


def _by_number(records: list[Indexed]) -> dict[int, Indexed]:
    """Of two with one number the later counts, and those without a number take the free ones."""
    numbered = {r.number: r for r in records if r.number is not None and not r.loss}
    number = 0
    for record in records:
        # A filtered reply takes a number too, so that links to later samples stay the same.
        if record.number is None and record.loss != "aborted":
            number += record.gap
            while number in numbered:
                number += 1
            numbered[number] = record
            number += 1
    return numbered


class _Scales:
    """A numeric field is a verdict only if it is 0 or 1 in every file.

    A weak arm may have nothing but the 1 of a scale from 1 to 10, so other arms count too.
    """

    def __init__(self, reports: Sequence[Report], notices: Notices) -> None:
        self._notices = notices
        self._shown_by = {path: report for report in reversed(reports) for path in report.scales}
        self._told: set[str] = set()
        for report in dict.fromkeys(reports) if self._shown_by else ():
            advice = tuple(flag("correct", path) for path in self._shown_by)
            report.remarks = [remark for remark in report.remarks if not remark.endswith(advice)]
            if (choice := report.verdict_choice) and choice.taken in self._shown_by:
                report.verdict_choice = replace(choice, taken=None)

    def scores_of(self, grade: Grade | None, report: Report) -> dict[str, float] | None:
        """None unless the grade is on a scale. Then it is a score, if it has a score's name."""
        paths = report.roles.get("correct", ())
        path = next((path for path in paths if path in self._shown_by), None)
        if grade is None or path is None:
            return None
        report.remark(f"{quoted(path)} holds numbers other than 0 and 1, so none is a verdict.")
        is_kept = grade.name or path in (*report.roles.get("scores", ()), *report.file.score_paths)
        if path not in self._told and ("correct" in report.file.fields or not is_kept):
            self._told.add(path)
            value, line = self._shown_by[path].scales[path]
            self._notices.add(
                "scales given as verdicts",
                f"The field {quoted(path)} holds {value:g}, and numbers are verdicts only if all "
                f"are 0 or 1. {'It is shown as a score' if is_kept else 'It is not used'}.",
                "Name another field with --field correct=PATH, or none with --field correct="
                + ("" if is_kept else f"\nTo show it, add --score {shlex.quote(f'{path}={path}')}"),
                self._shown_by[path].path,
                line,
            )
        return {grade.name: grade.value} if grade.name else {}


class Joiner:
    def __init__(self, origins: Sequence[Origin], notices: Notices) -> None:
        self._origins = origins
        self._notices = notices
        self._scales = _Scales([origin.report for origin in origins], notices)
        self.duplicates = 0
        self.lost: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def join(
        self, problem_id: str, records: list[Indexed], listed: Statement
    ) -> tuple[Problem, Placed]:
        """The problem without its samples, and the place and the record of each."""
        by_arm: dict[int, list[Indexed]] = {}
        for record in records:
            by_arm.setdefault(self._origins[record.origin].rank, []).append(record)
        arms = [self._numbered(problem_id, by_arm[rank]) for rank in sorted(by_arm)]
        kept = [record for arm in arms for _, record in arm]
        text, texts = self._shared(problem_id, "text", listed.text, kept, lambda f: f.text)
        replaced = _replaced_answers(kept, texts, listed)
        corrected = self._corrected(problem_id, kept, replaced, listed.expected or "", text or "")
        kept = [r._replace(expected=listed.expected) if r.key in replaced else r for r in kept]
        expected, answers = self._shared(
            problem_id, "expected answer", listed.expected, kept, lambda f: f.expected
        )
        if _may_be_several(kept, texts, listed):
            answers = _own_answers(kept, texts, answers, listed)
        placed = [
            (self._placing(number, r, texts[r.key], answers[r.key], r.key in corrected), r)
            for arm in arms
            for number, r in arm
        ]
        placed = self._with_pooled_numbers(placed, records)
        category = listed.category or next((f.category for f in kept if f.category), None)
        note = listed.note or next((record.note for record in kept if record.note), None)
        return Problem(problem_id, text, expected, category, note, (), listed.images), placed

    def _corrected(
        self, problem_id: str, kept: list[Indexed], replaced: ByKey, right: str, text: str
    ) -> set[int]:
        """The records that were graded against another answer than `--problems` gives."""
        old = {answer for answer in replaced.values() if answer}
        wrong = {a for a in old if not _is_same_answer(a, right, text)}
        if not wrong:
            return set()
        first = next(record for record in kept if replaced.get(record.key) in wrong)
        self._origins[first.origin].report.corrected += 1
        self._warn(
            "expected answers that --problems corrects",
            f"The --problems file corrects the expected answer of problem {quoted(problem_id)} "
            f"from {quoted(first.expected or '')} to {quoted(right)}.",
            "Verdicts that were recorded against the old answer are not used.",
            first,
        )
        # A record that names no answer was most likely graded against the old one too.
        return {key for key, answer in replaced.items() if answer is None or answer in wrong}

    def _placing(
        self, number: int, record: Indexed, text: str | None, expected: str | None, corrected: bool
    ) -> Placing:
        report, run, arm, _ = self._origins[record.origin]
        limit = None if run.max_tokens == arm.max_tokens else run.max_tokens
        scores = self._scales.scores_of(record.grade, report)
        is_void = corrected or scores is not None
        return Placing(arm.id, number, text, expected, limit, is_void, scores or {}, arm.pooled_as)

    def _with_pooled_numbers(self, placed: Placed, records: list[Indexed]) -> Placed:
        """Links and verdicts may number a sample among all the steps of its arm."""
        pools: dict[str, list[Indexed]] = {p.pooled_as: [] for p, _ in placed if p.pooled_as}
        if not pools:
            return placed
        for record in records:
            arm = self._origins[record.origin].arm
            pools.get(arm.pooled_as or arm.id, []).append(record)
        numbers = {r.key: number for own in pools.values() for number, r in _by_number(own).items()}
        return [(p._replace(pooled_number=numbers.get(r.key)), r) for p, r in placed]

    def _numbered(self, problem_id: str, records: list[Indexed]) -> list[tuple[int, Indexed]]:
        """One arm's samples in order."""
        numbered: dict[int, Indexed] = {}
        for record in records:
            if record.number is not None and not record.loss:
                if record.number in numbered:
                    self._warn_of_duplicate(problem_id, numbered[record.number], record)
                numbered[record.number] = record
        # A lost reply that was asked for again, under the same number, is no longer missed.
        lost = [record for record in records if record.loss and record.number not in numbered]
        if lost:
            missed = len({record.number for record in lost} - {None})
            missed += sum(record.number is None for record in lost)
            self.lost[self._origins[lost[0].origin].arm.id][problem_id] = missed
        return sorted(item for item in _by_number(records).items() if not item[1].loss)

    def _shared(
        self,
        problem_id: str,
        what: str,
        listed: str | None,
        kept: list[Indexed],
        own: Callable[[Indexed], str | None],
    ) -> tuple[str | None, ByKey]:
        """The problem's value, and each sample's: its own, else its arm's, else the problem's."""
        givers = {value: record for record in reversed(kept) if (value := own(record))}
        common = listed or next(filter(None, map(own, kept)), None)
        differing = [
            value
            for value in givers
            if value != common and _compared(value) != _compared(common or "")
        ]
        if not differing:
            return common, {record.key: common for record in kept}
        other = "the --problems file" if listed else self._place(givers[common or ""])
        report = self._origins[givers[differing[-1]].origin].report
        id_path = next((path for path in report.roles.get("id", ()) if path in report.taken), "id")
        self._warn(
            f"problems with more than one {what}",
            f"The {what} of problem {quoted(problem_id)} differs from the one in {other}. "
            "Each sample keeps its own.",
            "If these are different problems, name a better id with --field id=PATH, "
            "or pair by text with --field id=\n"
            f"If ids start again in each file, add {flag('id', f'@file+{id_path}')}",
            givers[differing[-1]],
        )
        ranks = {record.key: self._origins[record.origin].rank for record in kept}
        of_arm = {ranks[record.key]: value for record in reversed(kept) if (value := own(record))}
        values = {record.key: own(record) or of_arm.get(ranks[record.key]) for record in kept}
        distinct = set(differing)
        return common, {
            key: value if value in distinct else common for key, value in values.items()
        }

    def _warn_of_duplicate(self, problem_id: str, earlier: Indexed, later: Indexed) -> None:
        self.duplicates += 1
        self._warn(
            "duplicate samples",
            f"Sample {later.number} of problem {quoted(problem_id)} in arm "
            f"{quoted(self._origins[later.origin].arm.id)} is also in {self._place(earlier)}. "
            "The later one is used.",
            "To keep both, name separate runs with ARM=PATH, or renumber with --field sample=",
            later,
        )

    def _place(self, record: Indexed) -> str:
        file = one_line(self._origins[record.origin].report.path)
        return f"{file}:{record.line}" if record.line else f"{file}, record {record.position + 1}"

    def _warn(self, kind: str, cause: str, remedy: str, record: Indexed) -> None:
        file = self._origins[record.origin].report.path
        cause = cause if record.line else f"Record {record.position + 1}: {cause}"
        self._notices.add(kind, cause, remedy, file, record.line)
