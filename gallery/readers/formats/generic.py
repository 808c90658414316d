"""Records of no particular tool: native, renamed, wide, chat, or with parallel lists."""

from collections.abc import Iterator

from gallery.model import roles
from gallery.readers import chats
from gallery.readers.contents import speaker
from gallery.readers.finder import FieldFinder
from gallery.readers.formats.apis import from_response, with_thinking
from gallery.readers.formats.run_metadata import run_details, summary_of, verifiers_run
from gallery.readers.nesting import ARM_KEY, Splitter
from gallery.readers.source import Draft, InputFile, Object, Report, Source
from gallery.readers.statement import join_input
from gallery.readers.unused import Specimens, account_for_fields
from gallery.readers.values import dig, value_for


class GenericReader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._splitter = Splitter(source)
        examples = [flat for record in source.head for flat in self._splitter.split(record)]
        self._specimens = Specimens()
        self._finder = FieldFinder(source, examples)
        self._system_asks, self._has_examples = _system_asks(examples), _has_examples(examples)
        self._details = {**run_details(summary_of(source)), **run_details(source.header)}
        if (step := dig(source.header, *roles.COMMON["step"])) is not None:
            self._details["step"] = step
        if source.file.stem == "rollouts":
            self._details["stem"] = ""
            self._source.report.layouts.add("rollouts")
        self._details.update(verifiers_run(source))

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
            join_input(draft)
            completion = draft.get("completion")
            if type(completion) is list and completion and isinstance(completion[0], str):
                self._source.report.layouts.add("parallel lists")
            elif type(completion) is dict:
                found = from_response(completion, self._source).items()
                draft |= {k: v for k, v in found if k == "completion" or draft.get(k) is None}
            for role, value in self._details.items():
                if draft.get(role) is None:
                    draft[role] = value
            self._specimens.offer(flat, draft)
            yield draft

    def finish(self) -> None:
        account_for_fields(self._source, self._specimens.records, self._specimens.drafts)

    def _read_conversation(self, draft: Draft, record: Object) -> None:
        """A chat gives the completion and the problem, where no field of their own does."""
        messages, report = draft["conversation"], self._source.report
        is_group = chats.is_group_chat(messages)
        if not is_group and not chats.is_conversation(messages):
            return
        key = next((key for key, value in record.items() if value is messages), "")
        # Anthropic's API has the system message beside the others. One word names a system.
        if " " in str(system := dig(record, "system", "system_prompt")):
            draft["system"] = chats.read_content(system).text
        reply = draft.get("completion")
        is_whole = "completion" not in draft and "completion" not in self._finder.settled
        chat = chats.chat_of(messages)
        if is_whole:
            report.layouts.add("chats among agents" if is_group else "chat records")
        if is_whole and (is_group or chat.flat or any("call_id" in one for one in messages)):
            report.use("completion", f"{key} (every message)")
            draft.update(completion=messages if is_group else chat, is_chat=not is_group)
        if draft.get("problem") is not None or "problem" in self._finder.settled:
            return
        report.use("problem", f"{key} (first message)")
        if is_group:
            draft["problem"] = chats.opening(messages)
            return
        is_open = speaker(messages[-1]) == "user"
        asked = messages if is_open and not is_whole else chats.before_last_reply(messages)
        if is_open and is_whole and chat.flat and draft.get("expected") is not None:
            report.warn(
                "conversations that end with the user",
                "The user's last message has no reply, so the reply before it is graded.",
                "If that is only a worked example, remove the record.",
            )
        draft["problem"] = [
            {**m, "role": "user"} if self._system_asks and speaker(m) == "system" else m
            for m in asked
        ]
        if self._has_examples:
            draft["opening"] = [one for one in asked if speaker(one) != "system"]
            if is_whole and chat.flat:
                own = [
                    m for at, m in enumerate(messages) if at >= len(asked) or speaker(m) == "system"
                ]
                draft["completion"] = chats.chat_of(own)
            return
        draft["opening"] = chats.opening(messages)
        if isinstance(reply, str) or speaker(reply):
            draft["completion"] = chats.followed_by(reply, messages)


def _said(examples: list[Object], role: str) -> list[list[str]]:
    """What this role says in each chat."""
    found = (dig(record, *roles.CONVERSATIONS) for record in examples)
    return [
        [str(dig(one, "content", "value")) for one in messages if speaker(one) == role]
        for messages in found
        if chats.is_conversation(messages)
    ]


def _system_asks(examples: list[Object]) -> bool:
    """Where every user says the same thing, the system message tells problems apart."""
    users = {text for texts in _said(examples, "user") for text in texts}
    systems = {text for texts in _said(examples, "system") for text in texts}
    return len(users) == 1 and len(systems) > 1


def _has_examples(examples: list[Object]) -> bool:
    """Chats that open alike and have different answers open with worked examples."""
    with_chats = [one for one in examples if chats.is_conversation(dig(one, *roles.CONVERSATIONS))]
    answers = {str(value_for("expected", record)) for record in with_chats}
    openings = {tuple(texts[:-1]) for texts in _said(with_chats, "user")}
    return len(answers) > 1 and len(openings) == 1 and openings != {()}


def looks_like_result(record: Object, file: InputFile) -> bool:
    """Does it have a completion, and something that says which problem that belongs to?"""
    probe = Source(Report(file), [record], lone=True)
    return any(
        draft.get("completion") is not None
        and (draft.get("id") is not None or draft.get("problem") is not None)
        for draft in GenericReader(probe).translate(record)
    ) or ("id" in file.fields and any(map(roles.is_completion, record)))
