"""Drafts to records: the one place where values are checked and parallel lists are unzipped.

Besides the twelve roles, a draft may hold `model`, `label`, `temperature`, `max_tokens`,
`resampled`, `category_blurb`, `options`, `reasoning_tokens`, `withheld`, `error`, `status`
and `stem`.
"""

import re
from typing import Any, NamedTuple

from gallery.messages import wording
from gallery.messages.errors import GalleryError, one_line
from gallery.messages.notices import quoted
from gallery.readers import size_limits
from gallery.readers.fields import chat, coerce
from gallery.readers.fields.prompts import is_option_index, problem_text, with_options
from gallery.readers.source import Draft, Place, Report, Unusable

FAILED = "its request failed"
NO_COMPLETION = "it has no completion"
NO_IDENTITY = "it has neither an id nor a problem text"

_PER_SAMPLE = ("sample", "reasoning", "correct", "tokens", "finish_reason", "reasoning_tokens")
_PER_SAMPLE_OR_SHARED = ("arm", "model", "withheld", "error")
_MOST_TOKENS = re.compile(r"[A-Za-z]{1,8}|[^ ]")
_ERROR_TEXT = re.compile(r"\W{0,2}(?:API ?)?(?:error|exception)(?:[:\]>]| code|$)", re.IGNORECASE)
_FAILURES = ("error", "errored", "failed", "timeout")
_INLINE_REASONING = re.compile(r"</think|\[/THINK\]|<think>|<\|channel\|>")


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
    completion = draft.get("completion")
    several = isinstance(completion, list) and not _is_one_reply(completion)
    records, gap = [], 0
    for sample in _unzipped(draft, report) if several else (draft,):
        try:
            records.append(_record(sample, statement, gap, report))
            gap = 0
        except Unusable as problem:
            report.skip(problem)
            gap += 1
    return records


def _is_one_reply(completion: list[Any]) -> bool:
    if chat.is_parts(completion):
        return True
    speakers = {chat.speaker(message) for message in completion if message is not None}
    return chat.is_conversation(completion) and speakers != {"assistant"}


def _unzipped(draft: Draft, report: Report) -> list[Draft]:
    count = len(draft["completion"])
    samples = [{**draft, "completion": completion} for completion in draft["completion"]]
    for role in (*_PER_SAMPLE, *_PER_SAMPLE_OR_SHARED):
        value = draft.get(role)
        if isinstance(value, list) and len(value) == count:
            column = value
        elif value is None or count <= 1 or role in _PER_SAMPLE_OR_SHARED:
            continue
        else:
            column = [None] * count
            if given := len(value) if isinstance(value, list) else 1:
                report.warn(
                    "lists of unequal length",
                    f"There are {count} completions but {wording.count(given, 'value')} "
                    f"for {role}, so {role} is left empty here.",
                    f"Give one value for each completion, or add --field {role}= to ignore them.",
                )
        for sample, item in zip(samples, column, strict=True):
            sample[role] = item
    return samples or [{**draft, "completion": None}]


def _record(draft: Draft, statement: Statement, gap: int, report: Report) -> Record:
    get = draft.get
    completion, reasoning, withheld = _reply(draft)
    if statement.id is None and statement.text is None:
        raise Unusable(NO_IDENTITY)
    if len(completion) + len(reasoning or "") > size_limits.TRACE_CHARACTERS:
        cause = f"A trace is over the limit of {size_limits.TRACE_CHARACTERS:,} characters."
        raise GalleryError(cause, "Shorten or remove it.", report.path, report.place.line)
    number, correct, tokens = get("sample"), get("correct"), get("tokens")
    if type(number) is not int or number < 0:
        number = _checked("sample", number, report)
    if type(correct) is not bool:
        correct = _checked("correct", correct, report)
    if type(tokens) is not int or tokens < 0:
        tokens = _checked("tokens", tokens, report)
    if tokens == 0 and (completion or reasoning):
        tokens = None
    if "reasoning_tokens" in draft and not withheld:
        billed = coerce.as_count(draft["reasoning_tokens"])
        withheld = bool(billed) and _hides_reasoning(completion, reasoning, tokens)
    cut_off = coerce.is_cut_off(get("finish_reason"))
    place, run = report.place, _run(draft)
    return Record(
        place,
        statement,
        run,
        number,
        gap,
        completion,
        reasoning,
        withheld,
        correct,
        tokens,
        cut_off,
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
    )


def _reply(draft: Draft) -> chat.Reply:
    value, reasoning = draft.get("completion"), draft.get("reasoning")
    reply = chat.Reply(value) if isinstance(value, str) else _structured_reply(value)
    text, inner_reasoning, withheld = reply or chat.Reply("")
    if isinstance(reasoning, list) and all(isinstance(step, str) for step in reasoning):
        reasoning = "\n\n".join(reasoning)
    elif reasoning is not None:
        parts = chat.read_content(reasoning)
        reasoning = "\n\n".join(filter(None, (parts.reasoning, parts.text)))
    if inner_reasoning and inner_reasoning != reasoning:
        reasoning = "\n\n".join(filter(None, (reasoning, inner_reasoning)))
    is_error_text = draft.get("error") and _ERROR_TEXT.match(text)
    if is_error_text or (not text and not (reasoning and "completion" in draft)):
        _refuse_if_failed(draft, answered=reply is not None)
    if not reasoning or reasoning.isspace() or _is_tagged_within(reasoning, text):
        reasoning = None
    return chat.Reply(text, reasoning, withheld or bool(draft.get("withheld")))


def _structured_reply(value: Any) -> chat.Reply | None:
    if coerce.is_null(value) or value == []:
        return None
    if chat.is_conversation(value) and not chat.is_parts(value):
        return chat.last_reply(value)
    if chat.speaker(value):
        return chat.read_message(value)
    if isinstance(value, list) and len(value) > 1 and not chat.is_parts(value):
        raise Unusable("its completion is a list within a list")
    return chat.read_content(value)


def _refuse_if_failed(draft: Draft, answered: bool) -> None:
    error, finish_reason = draft.get("error"), draft.get("finish_reason")
    if error and not coerce.is_blank(error) and coerce.as_verdict(error) is not False:
        message = error.get("message") or error if isinstance(error, dict) else error
        raise Unusable(FAILED, one_line(str(message), 100))
    if finish_reason in ("error", "abort") or draft.get("status") in _FAILURES:
        raise Unusable(FAILED)
    # A null with a finish reason is a request that succeeded and said nothing.
    if not answered and not ("completion" in draft and isinstance(finish_reason, str)):
        raise Unusable(NO_COMPLETION)


def _is_tagged_within(reasoning: str, completion: str) -> bool:
    """Some files repeat the completion's <think> block in a field, and it should show once."""
    before, found, after = completion.partition(reasoning.strip())
    return bool(found) and (
        after.lstrip().startswith(("</", "[/THINK]"))
        or before.rstrip().endswith(("<think>", "[THINK]"))
    )


def _hides_reasoning(completion: str, reasoning: str | None, tokens: int | None) -> bool:
    """Whether reasoning that was billed is absent, or so short that it must be a summary."""
    if not reasoning:
        return not _INLINE_REASONING.search(completion)
    text = reasoning + completion
    if tokens is None or tokens < len(text) / 2:
        return False
    wide_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return tokens > 1.1 * (len(_MOST_TOKENS.findall(text)) + wide_bytes) + 20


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
        wanted = "a clear true or false" if role == "correct" else "a whole number from 0 up"
        report.warn(
            f"unclear values for {role}",
            f"The value {quoted(str(value))} for {role} is not {wanted}, so it is ignored.",
            f"Name another field with --field {role}=PATH, or none with --field {role}=",
        )
    return result
