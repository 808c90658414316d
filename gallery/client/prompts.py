"""The problems to sample, and the whole prompt of each: no part of one is dropped unasked."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gallery.messages import Diagnostic, GalleryError, Warn, count, listed, one_line, quoted
from gallery.model import roles
from gallery.model.sidecars import digest
from gallery.pairing.gather import derived_id
from gallery.readers import chats
from gallery.readers.contents import CONTENTS, speaker
from gallery.readers.one_file import Listed, read_listed
from gallery.readers.source import Fields
from gallery.readers.statement import Statement, templated_messages
from gallery.readers.unused import words
from gallery.readers.values import as_name, as_text, dig, paragraphs

# The problems file.

Chat = list[dict[str, Any]]


class Posed(NamedTuple):
    """One problem as its file gives it."""

    statement: Statement
    messages: Chat
    record: Mapping[str, Any]
    spare: list[str]
    """The other fields that may be part of the prompt."""
    file: str
    line: int | None


Problems = Mapping[str, Posed]


def read_problems(path: Path, fields: Fields, encoding: str, warn: Warn) -> Problems:
    if not path.is_file():
        raise GalleryError("There is no such file.", "Give a file of problems.", str(path))
    rows, report = read_listed(path, fields, encoding)
    for notice in report.notices.folded():
        warn(notice)
    given = report.file.given_paths
    uses = Counter(text for _, text in {(row.statement.id, row.statement.text) for row in rows})
    problems: dict[str, Posed] = {}
    for row in rows:
        if text := row.statement.text:
            messages = _messages(row.prompt, text)
            spare = [name for name in _spare(row, messages, uses[text] > 1) if name not in given]
            posed = Posed(row.statement, messages, row.record, spare, str(path), row.line)
            id = row.statement.id or derived_id(text)
            if _essence(problems.setdefault(id, posed)) != _essence(posed):
                cause = f"Two different problems have the id {quoted(id)}."
                raise GalleryError(
                    cause, "Give each problem an id of its own.", posed.file, row.line
                )
    remedy = "Name the text's field with --field problem=PATH."
    if not problems:
        raise GalleryError("No problem has any text.", remedy, str(path))
    if textless := sum(not row.statement.text for row in rows):
        warn(Diagnostic(f"Left out: {count(textless, 'problem')} with no text.", remedy, str(path)))
    return problems


def _essence(posed: Posed) -> object:
    asked = posed.messages[:-1] if _ends_in_reply(posed.messages) else posed.messages
    # In a file of results, other spare fields differ among the samples of one problem.
    parts = [dig(posed.record, name) for name in posed.spare if words(name) & _PARTS]
    return asked, posed.statement.expected, parts


def _messages(prompt: Any, text: str) -> Chat:
    if isinstance(prompt, str):
        prompt = templated_messages(prompt) or text
    if speaker(prompt):
        prompt = [prompt]
    if chats.is_conversation(prompt) and all(map(speaker, prompt)):
        return list(map(_as_api_message, prompt))
    has_parts = isinstance(prompt, list) and any(isinstance(part, dict) for part in prompt)
    return [{"role": "user", "content": prompt if has_parts else text}]


def _as_api_message(message: dict[str, Any]) -> dict[str, Any]:
    """Training sets have spellings, such as `from` and `value`, that no server takes."""
    who = speaker(message)
    if message.get("role") in (who, "developer") and message.keys() & {"content", "tool_calls"}:
        return message
    return {"role": who, "content": dig(message, *CONTENTS)}


def _ends_in_reply(messages: Chat) -> bool:
    return speaker(messages[-1]) == "assistant"


# Which other fields may be part of the prompt, by the words of their names and by their values.


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MEDIA = _word_set("image img picture photo figure diagram audio video")
_PARTS = _MEDIA | _word_set(
    """context passage system instruction input question prompt query choice option hint tool
    table document paragraph article premise hypothesis starter attachment message"""
)
_LABELS = _word_set(
    "id idx index uid type count num length len token correct gold source level title key"
)
_NOT_PARTS = _LABELS | _word_set(
    """answer solution explanation rationale reasoning target reference truth label response output
    completion pred prediction score gt cot
    tag difficulty split subset dataset url link license author date year name subject
    topic category domain subfield subdomain skill contest competition note comment canary"""
)
_SENTENCE = re.compile(r"\S\s+\S+\s+\S|\S\n+\S|[^\x00-\u024f]{8}")


def _spare(row: Listed, messages: Chat, shares_its_text: bool) -> Iterator[str]:
    """A text that several problems share cannot be all that is asked, so then any value counts."""
    sent = "\n".join(chats.read_message(message).text for message in messages)
    for path, value in _fields(row.record, ""):
        name = path.rpartition(".")[2]
        texts = [text for text in map(as_name, _leaves(value)) if text]
        if value is row.prompt or all(_holds(sent, text) for text in texts):
            continue
        named = words(name)
        if name in ("source", "source_text"):
            # This is a citation in most data sets, and the text to translate in some.
            is_part = any(len(text.split()) > 6 for text in texts)
        elif named & _PARTS or name in roles.CONVERSATIONS:
            is_part = not named & _LABELS
        elif words(path) & _NOT_PARTS or roles.normalised_key(name) in roles.KNOWN:
            is_part = False
        else:
            is_text = isinstance(value, list) or any(map(_SENTENCE.search, texts))
            is_part = is_text or shares_its_text or len(name) == 1
        if is_part:
            yield path


def _fields(holder: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in holder.items():
        if isinstance(value, dict) and not words(str(key)) & (_MEDIA | {"choice", "option"}):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _leaves(value: Any) -> list[Any]:
    if not isinstance(value, dict | list):
        return [] if isinstance(value, bool) else [value]
    items = value.values() if isinstance(value, dict) else value
    return [leaf for item in items for leaf in _leaves(item)]


def _holds(whole: str, part: str) -> bool:
    """A short text may lie inside a word by chance."""
    if len(part) > 20 or part not in whole:
        return part in whole
    return re.search(rf"(?<!\w){re.escape(part)}(?!\w)", whole) is not None


# One arm's prompt for one problem.

SYSTEM, REPLY = "system", "reply"
"""What `include` and `omit` call a chat's system messages, and an assistant's at its end."""

_SYSTEM_FIELD = re.compile(r"(.*\.)?system([ _]?(prompt|message|instruction)s?)?", re.IGNORECASE)


class Prompt(NamedTuple):
    sent: str | Chat
    text: str
    """The problem as readers and judges see it: with its included fields, but no system message."""
    digest: str | None
    """Of what is sent beyond that text and the template, so that a change in it is noticed."""


class Wording(NamedTuple):
    """How an arm turns a problem into a prompt."""

    template: str | None
    include: Sequence[str]
    omit: Sequence[str]

    def prompts(self, problems: Problems) -> dict[str, Prompt]:
        for name in self.include:
            if name not in (SYSTEM, REPLY) and all(
                dig(posed.record, name) is None for posed in problems.values()
            ):
                cause = f"No problem has the field {quoted(name)}, which is to be included."
                raise GalleryError(cause, "Check its name.", next(iter(problems.values())).file)
        return {id: self._prompt(posed) for id, posed in problems.items()}

    def _prompt(self, posed: Posed) -> Prompt:
        messages = self._settled_messages(posed)
        values = {name: _included(posed, name) for name in self.include}
        system = [text for name, text in values.items() if text and _SYSTEM_FIELD.fullmatch(name)]
        lead = "".join(
            f"{name.rpartition('.')[2]}: {text}\n\n"
            for name, text in values.items()
            if text and text not in system
        )
        text = lead + (posed.statement.text or "")
        whole = [{"role": "system", "content": said} for said in system] + _led(messages, lead)
        is_plain = whole == [{"role": "user", "content": text}]
        sent = whole if self.template is None else _filled(self.template, posed, messages, values)
        return Prompt(sent, text, None if is_plain else digest(whole))

    def _settled_messages(self, posed: Posed) -> Chat:
        """Refuses while any possible part of the prompt is neither included nor left out."""
        messages, chosen = posed.messages, (*self.include, *self.omit)
        open_parts = {
            name: f"the field {quoted(name)}"
            for name in posed.spare
            if not any(f"{name}.".startswith(f"{c}.") or c.startswith(f"{name}.") for c in chosen)
        }
        if _ends_in_reply(messages) and REPLY not in chosen:
            open_parts[REPLY] = "an assistant's message at its end, which may give the answer away"
        has_system = any(speaker(message) == "system" for message in messages)
        if self.template and has_system and SYSTEM not in chosen:
            open_parts[SYSTEM] = "a system message"
        if open_parts:
            to_include, to_omit = (
                one_line(shlex.join(word for name in open_parts for word in (flag, name)))
                for flag in ("--include", "--omit")
            )
            slots = ", with a {NAME} for each in the template" if self.template else ""
            raise GalleryError(
                f"This problem has more that may be part of its prompt: "
                f"{listed(open_parts.values())}.",
                f"To send it, add {to_include}{slots}\nTo leave it out, add {to_omit}\n"
                "In an arm's table, these are the lists include and omit.",
                posed.file,
                posed.line,
            )
        if REPLY in self.omit and _ends_in_reply(messages):
            messages = messages[:-1]
        kept = [m for m in messages if SYSTEM not in self.omit or speaker(m) != "system"]
        if not kept or any(isinstance(leaf, bytes) for leaf in _leaves(kept)):
            cause = "This problem has no message to send, or one that holds raw bytes."
            remedy = "Give its messages as the chat API takes them."
            raise GalleryError(cause, remedy, posed.file, posed.line)
        return kept


def _included(posed: Posed, name: str) -> str:
    value = dig(posed.record, name)
    leaves = [leaf for leaf in _leaves(value) if leaf]
    is_media = words(name) & _MEDIA and not all(_SENTENCE.search(str(leaf)) for leaf in leaves)
    if is_media or any(isinstance(leaf, bytes) for leaf in leaves):
        cause = f"The field {quoted(name)} is not text, so it cannot be included."
        remedy = "Give the problem as chat messages, with a part such as image_url for it."
        raise GalleryError(cause, remedy, posed.file, posed.line)
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return as_text(value) or ""


def _led(messages: Chat, lead: str) -> Chat:
    """Included fields go at the start of the user's last message."""
    if not lead:
        return messages
    users = (n for n, message in enumerate(messages) if speaker(message) == "user")
    at = max(users, default=0)
    said = messages[at].get("content") or ""
    led = [{"type": "text", "text": lead}, *said] if isinstance(said, list) else f"{lead}{said}"
    return [*messages[:at], {**messages[at], "content": led}, *messages[at + 1 :]]


def _filled(template: str, posed: Posed, messages: Chat, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a problem's own text are never taken for a slot."""
    slots = {**values, "problem": posed.statement.text or ""}
    if _ends_in_reply(messages):
        slots[REPLY], messages = chats.read_message(messages[-1]).text, messages[:-1]
    if system := [chats.read_message(m).text for m in messages if speaker(m) == "system"]:
        slots[SYSTEM] = paragraphs(values.get(SYSTEM), *system)
    rest = [message for message in messages if speaker(message) != "system"]
    parts = [part for m in rest if isinstance(m.get("content"), list) for part in m["content"]]
    if any(speaker(m) != "user" for m in rest) or any(dig(p, "text") is None for p in parts):
        cause = "A template takes only text, and this problem is an exchange or holds media."
        raise GalleryError(cause, "Sample it with no template.", posed.file, posed.line)
    names = "|".join(map(re.escape, ("problem", *values)))
    return re.sub(rf"\{{({names})\}}", lambda slot: slots[slot[1]], template)
