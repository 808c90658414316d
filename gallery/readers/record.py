"""From values by role to samples: the one place where values are checked."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from gallery import messages
from gallery.messages import GalleryError, one_line, quoted
from gallery.model.roles import TABLE
from gallery.model.samples import Content, Loss, Message, Recorded, Sample
from gallery.model.sidecars import public_name
from gallery.readers import chats, limits, scores, values
from gallery.readers.contents import is_parts, speaker
from gallery.readers.source import Draft, Place, Report, Unusable
from gallery.readers.statement import Statement, statement_of

# Parallel lists, unzipped to a draft for each sample.

_LISTED = {"withheld": True} | {
    name: role.of != "sample"
    for name, role in TABLE.items()
    if role.of != "problem" and name != "completion"
}
"""What may have a value for each completion, and whether one value can serve them all."""


def _is_one_reply(completion: list[Any]) -> bool:
    if is_parts(completion) or chats.is_group_chat(completion):
        return True
    speakers = {speaker(message) for message in completion if message is not None}
    return chats.is_conversation(completion) and speakers != {"assistant"}


def _unzipped(draft: Draft, report: Report) -> list[Draft]:
    completions = draft.get("completion")
    if not isinstance(completions, list) or _is_one_reply(completions):
        return [draft]
    count = len(completions)
    samples = [{**draft, "completion": completion} for completion in completions]
    for role, is_shared in _LISTED.items():
        value = draft.get(role)
        if isinstance(value, list) and len(value) == count:
            column = value
        elif value is None or count <= 1 or is_shared:
            continue
        else:
            column = [None] * count
            if given := len(value) if isinstance(value, list) else 1:
                report.warn(
                    "lists of unequal length",
                    f"There are {count} completions but {messages.count(given, 'value')} "
                    f"for {role}, so {role} is left empty here.",
                    f"Give one value for each completion, or add --field {role}= to ignore them.",
                )
        for sample, item in zip(samples, column, strict=True):
            sample[role] = item
    for kind in ("scores", "shown"):
        for name, value in draft.get(kind, {}).items() if count > 1 else ():
            # One score for several completions is no sample's own, but one text may serve all.
            spare = [None if kind == "scores" else value] * count
            column = value if isinstance(value, list) and len(value) == count else spare
            for sample, item in zip(samples, column, strict=True):
                sample[kind] = {**sample[kind], name: item}
    return samples or [{**draft, "completion": None}]


# What the model wrote in one sample, or why its request does not count.

FAILED = "its request failed"
NO_COMPLETION = "it has no completion"

_MOST_TOKENS = re.compile(r"[A-Za-z]{1,8}|[^ ]")
_ERROR_TEXT = re.compile(r"\W{0,2}(?:API ?)?(?:error|exception)(?:[:\]>]| code|$)", re.IGNORECASE)
_RAISED = re.compile(r"(?:Error: )?Error code: [45]\d\d - ")
"""How the errors of OpenAI's and Anthropic's clients print, which scripts save as the reply."""
_FAILURES = ("error", "errored", "failed", "timeout")
_INLINE_REASONING = re.compile(r"</think|\[/THINK\]|<think>|<\|channel\|>")


def _reply_of(draft: Draft, report: Report) -> tuple[chats.Reply, list[Message]]:
    value, apart = draft.get("completion"), draft.get("reasoning")
    reply = chats.Reply(value) if isinstance(value, str) else _structured_reply(value)
    text, inner, said = reply or chats.Reply("")
    if isinstance(apart, list) and all(isinstance(step, str) for step in apart):
        apart = "\n\n".join(apart)
    elif apart is not None:
        parts = chats.read_content(apart)
        apart = values.paragraphs(parts.reasoning, parts.text)
    apart = "" if apart == inner else apart or ""
    reasoning: str | None = values.paragraphs(apart, inner)
    if apart and draft.get("is_chat"):
        reasoning = apart  # The hash of a chat with such a field covers no other reasoning.
    broke_off = draft.get("finish_reason") == "error"
    if _RAISED.match(text):
        draft["error"] = text
    is_error_text = draft.get("error") and _ERROR_TEXT.match(text)
    if broke_off or is_error_text or (not text and not (reasoning and "completion" in draft)):
        _refuse_if_failed(draft, broke_off, answered=reply is not None)
    if not reasoning or reasoning.isspace() or _is_tagged_within(reasoning, text):
        reasoning, apart = None, ""
    reply = chats.Reply(text, reasoning, said)
    return reply, chats.messages_of(reply, apart, report) if said else []


def _hides_reasoning(reply: chats.Reply, tokens: int | None, reasoning_tokens: Any) -> bool:
    """Whether reasoning that was billed is absent, or so short that it must be a summary."""
    if not (billed := values.as_count(reasoning_tokens)):
        return False
    if not reply.reasoning:
        return not _INLINE_REASONING.search(reply.text)
    if tokens is None:
        return False
    # Some providers give the whole count as the reasoning's, which then says nothing of it alone.
    is_summary = billed < tokens and _is_too_short(reply.reasoning, billed)
    return is_summary or _is_too_short(reply.reasoning + reply.text, tokens)


def _is_too_short(text: str, tokens: int) -> bool:
    if tokens < len(text) / 2:
        return False
    wide_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return tokens > 1.1 * (len(_MOST_TOKENS.findall(text)) + wide_bytes) + 20


def _structured_reply(value: Any) -> chats.Reply | None:
    if values.is_null(value) or value == []:
        return None
    if isinstance(value, chats.Chat):
        return chats.read_chat(value)
    if chats.is_group_chat(value):
        return chats.read_group_chat(value)
    if chats.is_conversation(value):
        has_prompt = speaker(value[0]) != "assistant"
        if has_prompt or not is_parts(value):
            return chats.read_chat(chats.chat_of(value, whole=not has_prompt))
    if speaker(value):
        return chats.read_message(value)
    if isinstance(value, list) and len(value) > 1 and not is_parts(value):
        raise Unusable("its completion is a list within a list")
    return chats.read_content(value)


def _refuse_if_failed(draft: Draft, broke_off: bool, answered: bool) -> None:
    error = draft.get("error")
    if error and not values.is_blank(error) and values.as_verdict(error) is not False:
        message = error.get("message") or error if isinstance(error, dict) else error
        raise Unusable(FAILED, one_line(str(message), 100))
    if broke_off or draft.get("status") in _FAILURES:
        raise Unusable(FAILED)
    # A null with a finish reason is a request that succeeded and said nothing.
    if not answered and not ("completion" in draft and isinstance(draft.get("finish_reason"), str)):
        raise Unusable(NO_COMPLETION)


def _is_tagged_within(reasoning: str, completion: str) -> bool:
    """Some files repeat the completion's <think> block in a field, and it should show once."""
    before, found, after = completion.partition(reasoning.strip())
    return bool(found) and (
        after.lstrip().startswith(("</", "[/THINK]"))
        or before.rstrip().endswith(("<think>", "[THINK]"))
    )


# Drafts to records.

NO_IDENTITY = "it has neither an id nor a problem text"


_BLOCKED = re.compile(
    r"content[ _-]?(?:filter|policy)|moderation|\bcancell?ed|_cancell?ed", re.IGNORECASE
)


class ArmDetails(NamedTuple):
    """What a record says of its arm."""

    arm: str | None
    label: str | None
    model: str | None
    asked_for: str | None
    temperature: float | None
    max_tokens: int | None
    is_resampled: bool
    stem: str | None
    """Replaces the file's name as the arm's last resort. If empty, the folder's name does."""
    folder: str | None
    """Replaces the folder's name, where that would name the arm."""
    task: str | None
    """Ids start again in each task, so it is put before them if the input has several."""
    step: int | None
    series: str
    """What comes before the step in a name such as `stage2-step100`."""
    split: str | None
    """Steps of different splits, such as training batches and held-out problems, are two runs."""


class Record(NamedTuple):
    place: Place
    statement: Statement
    run: ArmDetails
    number: int | None
    gap: int
    """How many samples just before this one in its list were skipped."""
    sample: Sample
    loss: Loss | None = None
    """A reply that was filtered or aborted is only counted, and its sample is empty."""
    grade: scores.Grade | None = None


def records_of(draft: Draft, report: Report) -> list[Record]:
    """Every usable sample of a draft. The others are reported as skipped."""
    statement = statement_of(draft, report)
    records, gap = [], 0
    for sample in _unzipped(draft, report):
        try:
            records.append(_record(sample, statement, gap, report))
            gap = gap + 1 if records[-1].loss == "aborted" else 0
        except Unusable as problem:
            report.skip(problem)
            gap += 1
    return records


def _record(draft: Draft, statement: Statement, gap: int, report: Report) -> Record:
    get = draft.get
    ending = values.ending(get("finish_reason"))
    loss = _loss(ending) or _loss(values.ending(get("status")))
    reply, said, why = chats.Reply(""), list[Message](), f"its reply was {loss}"
    try:
        if not loss:
            reply, said = _reply_of(draft, report)
    except Unusable as problem:
        if problem.reason != FAILED or not _BLOCKED.search(str(get("error"))):
            raise
        # As with any failed request, no sample's number is kept for it.
        loss, why = "aborted", "its request was blocked or cancelled"
    if all(message.role != "system" for message in said):
        said = [*_system_messages(draft, statement), *said]
    if any(message.role == "system" for message in said):
        report.remark("withheld: system messages, which only --system publishes")
    asked = None if statement.text == statement.published else statement.text
    sample = Sample("", 0, reply.text, reply.reasoning, tuple(said), images=statement.images)
    size = sample.size
    if statement.id is None and statement.text is None:
        raise Unusable(NO_IDENTITY)
    if size > limits.TRACE_CHARACTERS:
        cause = f"A trace is over the limit of {limits.TRACE_CHARACTERS:,} characters."
        raise GalleryError(cause, "Shorten or remove it.", report.path, report.place.line)
    read = {name: _READERS[kind](name, get(name), report) for name, kind in _RECORDED.items()}
    if read["tokens"] == 0 and size:
        read["tokens"] = None
    withheld = reply.withheld or (bool(get("withheld")) and not loss)
    recorded = Recorded(
        cut_off=ending == "cut_off",
        finished=ending == "finished",
        withheld=withheld or _hides_reasoning(reply, read["tokens"], get("reasoning_tokens")),
        scores=scores.numbers(draft["scores"]) if "scores" in draft else {},
        **read,
    )
    shown = scores.texts(draft["shown"]) if "shown" in draft else ()
    if loss == "filtered":
        report.skips[why] += 1  # Nothing can mend it, so it is counted without a warning.
    elif loss:
        report.skip(Unusable(why))
    return Record(
        place=report.place,
        statement=statement,
        run=_run(draft, recorded),
        number=_checked("sample", get("sample"), report),
        gap=gap,
        sample=sample._replace(recorded=recorded, shown=shown, asked=asked, code=get("code")),
        loss=loss,
        grade=None if loss else scores.grade_of(draft, report),
    )


def _system_messages(draft: Draft, statement: Statement) -> tuple[Message, ...]:
    """The prompt's, or else the one that the record has in a field."""
    if statement.prompt and statement.prompt.system:
        return statement.prompt.system
    return (Message("system", (Content("text", draft["system"]),)),) if draft.get("system") else ()


def _loss(ending: values.Ending | None) -> Loss | None:
    return None if ending in ("finished", "cut_off") else ending


def _run(draft: Draft, recorded: Recorded) -> ArmDetails:
    get = draft.get
    model, asked_for = values.as_name(get("model")), values.as_name(get("asked_for"))
    named = values.split_at_step(draft["step"]) if isinstance(get("step"), str) else None
    return ArmDetails(
        arm=values.as_name(get("arm")),
        label=get("label"),
        model=public_name(model) if model and asked_for else model,
        asked_for=model and asked_for,
        temperature=values.as_number(draft["temperature"]) if "temperature" in draft else None,
        max_tokens=values.as_count(get("max_tokens")) or None,
        is_resampled=recorded.is_redraw,
        stem=get("stem"),
        folder=get("folder"),
        task=get("task"),
        step=values.as_step(get("step")),
        series=named.head if named else "",
        split=values.split_named(get("split")),
    )


def _reason(role: str, value: Any, report: Report) -> str | None:
    """Some files give a reason, and some only say yes or no."""
    flag = values.as_verdict(value)
    if flag is None:
        return values.as_name(value)
    return "no reason was recorded" if flag else None


def _checked(role: str, value: Any, report: Report) -> Any:
    """A count or a verdict, or None with a warning if the value is neither that nor blank."""
    if value is None:
        return None
    if isinstance(value, list) and len(value) <= 1:
        return _checked(role, value[0] if value else None, report)
    if role == "tokens" and isinstance(value, list):
        return len(value)
    is_verdict = TABLE[role].read_as == "verdict"
    result = values.as_verdict(value) if is_verdict else values.as_count(value)
    is_grade = is_verdict and values.as_number(value) is not None
    if result is None and not is_grade and not values.is_blank(value):
        wanted = "a clear true or false" if is_verdict else "a possible count"
        report.warn(
            f"unclear values for {role}",
            f"The value {quoted(str(value))} for {role} is not {wanted}, so it is ignored.",
            f"Name another field with --field {role}=PATH, or none with --field {role}=",
        )
    return result


_READERS: dict[str, Callable[[str, Any, Report], Any]] = {
    "verdict": _checked,
    "count": _checked,
    "reason": _reason,
}
_RECORDED = {name: role.read_as for name, role in TABLE.items() if role.read_as}
