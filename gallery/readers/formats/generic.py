"""Records of no particular tool: native, renamed, wide, chat, or with parallel lists."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gallery.model import roles
from gallery.readers import chats
from gallery.readers.chats import problem_text
from gallery.readers.finder import FieldFinder
from gallery.readers.formats import verifiers
from gallery.readers.formats.base import with_thinking
from gallery.readers.formats.run_metadata import run_details, summary_of
from gallery.readers.nesting import ARM_KEY, Splitter
from gallery.readers.source import Draft, InputFile, Object, Report, Source
from gallery.readers.unused import Specimens, account_for_fields
from gallery.readers.values import dig


class GenericReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._splitter = Splitter(source)
        examples = [flat for record in source.head for flat in self._splitter.split(record)]
        self._spread = Specimens()
        self._finder = FieldFinder(source, examples)
        self._system_asks = _system_asks(examples)
        self._details = {**run_details(summary_of(source)), **run_details(source.header)}
        if (step := dig(source.header, *roles.COMMON["step"])) is not None:
            self._details["step"] = step
        if source.file.stem == "rollouts":
            self._details["stem"] = ""
            self._source.report.layouts.add("rollouts")
        self._details.update(verifiers.run_of(source))

    def translate(self, record: Object) -> Iterator[Draft]:
        for flat in self._splitter.split(record):
            draft = self._finder.draft(flat)
            if ARM_KEY in flat and "arm" not in self._finder.settled:
                draft["arm"] = flat[ARM_KEY]
                self._source.report.roles["arm"] = ["each object's key"]
            if "tokens" in draft and "tokens" not in self._finder.settled:
                draft.update(with_thinking(flat.get("usage") or flat))
            if flat.get(ARM_KEY) in roles.LISTS_OF_MOVES and "step" not in self._finder.settled:
                draft.pop("step", None)
                self._source.report.roles.pop("step", None)
            if "conversation" in draft:
                self._read_conversation(draft, flat)
            if extra := draft.get("problem_input"):
                draft["problem"] = "\n\n".join(
                    filter(None, map(problem_text, (draft.get("problem"), extra)))
                )
            completion = draft.get("completion")
            if type(completion) is list and completion and isinstance(completion[0], str):
                self._source.report.layouts.add("parallel lists")
            for role, value in self._details.items():
                if draft.get(role) is None:
                    draft[role] = value
            self._spread.offer(flat, draft)
            yield draft

    def finish(self) -> None:
        account_for_fields(self._source, self._spread.records, self._spread.drafts)

    def _read_conversation(self, draft: Draft, record: Object) -> None:
        """A chat gives the completion and the problem, where no field of their own does."""
        messages, report = draft["conversation"], self._source.report
        is_group = chats.is_group_chat(messages)
        if not is_group and not chats.is_conversation(messages):
            return
        key = next((key for key, value in record.items() if value is messages), "")
        if "completion" not in draft and "completion" not in self._finder.settled:
            report.layouts.add("chats among agents" if is_group else "chat records")
            if is_group:
                report.use("completion", f"{key} (every message)")
                draft["completion"] = messages
            else:
                _take_last_reply(draft, key, report)
        if draft.get("problem") is None and "problem" not in self._finder.settled:
            report.use("problem", f"{key} ({'first' if is_group else 'user'} message)")
            draft["problem"] = chats.opening(messages) if is_group else self._prompt(draft)

    def _prompt(self, draft: Draft) -> list[Any]:
        messages = draft["conversation"]
        ends_in_reply = chats.speaker(messages[-1]) != "user" or "withheld" in draft
        asked = chats.before_last_reply(messages) if ends_in_reply else messages
        if not self._system_asks:
            return list(asked)
        return [{**m, "role": "user"} if chats.speaker(m) == "system" else m for m in asked]


def _take_last_reply(draft: Draft, key: str, report: Report) -> None:
    if (reply := chats.last_reply(draft["conversation"])) is None:
        return
    report.use("completion", f"{key} (last assistant message)")
    draft["completion"] = {"role": "assistant", "content": reply.text}
    draft["reasoning"] = draft.get("reasoning") or reply.reasoning
    draft["withheld"] = reply.withheld
    if chats.speaker(draft["conversation"][-1]) == "user":
        report.warn(
            "conversations that end with the user",
            "The user's last message has no reply, so the exchange before it is shown.",
            "If that is only a worked example, remove the record.",
        )


def _system_asks(examples: list[Object]) -> bool:
    """Where every user says the same thing, the question is in the system message."""
    said: dict[str | None, set[str]] = defaultdict(set)
    for record in examples:
        messages = dig(record, *roles.CONVERSATIONS)
        for message in messages if chats.is_conversation(messages) else ():
            said[chats.speaker(message)].add(str(dig(message, "content", "value")))
    return len(said["user"]) == 1 and len(said["system"]) > 1


def looks_like_result(record: Object, file: InputFile) -> bool:
    """Does it have a completion, and something that says which problem that belongs to?"""
    probe = Source(file, Report(file), [record], lone=True)
    return any(
        draft.get("completion") is not None
        and (draft.get("id") is not None or draft.get("problem") is not None)
        for draft in GenericReader(probe).translate(record)
    ) or ("id" in file.fields and any(map(roles.is_completion, record)))
