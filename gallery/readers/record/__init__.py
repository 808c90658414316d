"""Drafts to records: the one place where values are checked.

Besides the twelve roles, a draft may hold `model`, `label`, `temperature`, `max_tokens`,
`resampled`, `category_blurb`, `options`, `reasoning_tokens`, `withheld`, `error`, `status`,
`stem`, `folder` and `task`.
"""

from typing import Any, NamedTuple

from gallery.messages.errors import GalleryError
from gallery.messages.notices import quoted
from gallery.model import Message
from gallery.readers import size_limits
from gallery.readers.fields import coerce
from gallery.readers.fields.prompts import is_option_index, problem_text, with_options
from gallery.readers.record.lists import samples_of
from gallery.readers.record.reply import hides_reasoning, reply_of
from gallery.readers.source import Draft, Place, Report, Unusable

NO_IDENTITY = "it has neither an id nor a problem text"


class Statement(NamedTuple):
    """What a record says of its problem."""

    id: str | None = None
    text: str | None = None
    expected: str | None = None
    category: str | None = None
    note: str | None = None
    blurb: str | None = None


class ArmDetails(NamedTuple):
    """What a record says of its arm."""

    arm: str | None
    label: str | None
    model: str | None
    temperature: float | None
    max_tokens: int | None
    resampled: str | None
    stem: str | None
    """Replaces the file's name as the arm's last resort. If empty, the folder's name does."""
    folder: str | None
    """Replaces the folder's name, where that would name the arm."""
    task: str | None
    """Ids start again in each task, so it is put before them if the input has several."""


class Record(NamedTuple):
    place: Place
    statement: Statement
    run: ArmDetails
    number: int | None
    gap: int
    """How many samples just before this one in its list were skipped."""
    completion: str
    reasoning: str | None
    withheld: bool
    correct: bool | None
    tokens: int | None
    cut_off: bool
    messages: tuple[Message, ...]


def statement_of(draft: Draft) -> Statement:
    get = draft.get
    text = problem_text(get("problem"))
    expected = coerce.as_expected(get("expected"))
    if text and (options := get("options")):
        text = with_options(text, options)
        if is_option_index(get("expected"), options):
            # Files count from 0 or from 1, so this must not be graded as a number or a letter.
            expected = f"The option that the file numbers {expected}, counting from 0 or from 1"
    category = get("category")
    if isinstance(category, list):
        category = ", ".join(dict.fromkeys(filter(None, map(coerce.as_name, category))))
    return Statement(
        coerce.as_name(get("id")),
        text,
        expected,
        coerce.as_name(category),
        coerce.as_name(get("note")),
        coerce.as_name(get("category_blurb")),
    )


def records_of(draft: Draft, report: Report) -> list[Record]:
    """Every usable sample of a draft. The others are reported as skipped."""
    statement = statement_of(draft)
    records, gap = [], 0
    for sample in samples_of(draft, report):
        try:
            records.append(_record(sample, statement, gap, report))
            gap = 0
        except Unusable as problem:
            report.skip(problem)
            gap += 1
    return records


def _record(draft: Draft, statement: Statement, gap: int, report: Report) -> Record:
    get = draft.get
    reply = reply_of(draft)
    size = len(reply.text) + len(reply.reasoning or "")
    if statement.id is None and statement.text is None:
        raise Unusable(NO_IDENTITY)
    if size > size_limits.TRACE_CHARACTERS:
        cause = f"A trace is over the limit of {size_limits.TRACE_CHARACTERS:,} characters."
        raise GalleryError(cause, "Shorten or remove it.", report.path, report.place.line)
    number, correct, tokens = get("sample"), get("correct"), get("tokens")
    if type(number) is not int or not 0 <= number < coerce.COUNT_LIMIT:
        number = _checked("sample", number, report)
    if type(correct) is not bool:
        correct = _checked("correct", correct, report)
    if type(tokens) is not int or not 0 <= tokens < coerce.COUNT_LIMIT:
        tokens = _checked("tokens", tokens, report)
    if tokens == 0 and size:
        tokens = None
    withheld = reply.withheld or hides_reasoning(reply, tokens, get("reasoning_tokens"))
    return Record(
        report.place,
        statement,
        _run(draft),
        number,
        gap,
        reply.text,
        reply.reasoning,
        withheld,
        correct,
        tokens,
        coerce.is_cut_off(get("finish_reason")),
        reply.messages,
    )


def _run(draft: Draft) -> ArmDetails:
    get = draft.get
    resampled = get("resampled")
    if resampled is not None and (flag := coerce.as_verdict(resampled)) is not None:
        resampled = "no reason was recorded" if flag else None
    return ArmDetails(
        coerce.as_name(get("arm")),
        get("label"),
        coerce.as_name(get("model")),
        coerce.as_number(draft["temperature"]) if "temperature" in draft else None,
        coerce.as_count(get("max_tokens")) or None,
        coerce.as_name(resampled),
        get("stem"),
        get("folder"),
        get("task"),
    )


def _checked(role: str, value: Any, report: Report) -> Any:
    """A count or a verdict, or None with a warning if the value is neither that nor blank."""
    if value is None:
        return None
    if isinstance(value, list) and len(value) <= 1:
        return _checked(role, value[0] if value else None, report)
    if role == "tokens" and isinstance(value, list):
        return len(value)
    result = coerce.as_verdict(value) if role == "correct" else coerce.as_count(value)
    if result is None and not coerce.is_blank(value):
        wanted = "a clear true or false" if role == "correct" else "a possible count"
        report.warn(
            f"unclear values for {role}",
            f"The value {quoted(str(value))} for {role} is not {wanted}, so it is ignored.",
            f"Name another field with --field {role}=PATH, or none with --field {role}=",
        )
    return result
