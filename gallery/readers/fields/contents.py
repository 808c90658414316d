"""What a field of no known name may hold, judged by the words of its name and by its values."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from gallery.readers.fields import agents, chat, names
from gallery.readers.fields.coerce import as_number
from gallery.readers.fields.paths import dig, steps_joined
from gallery.readers.source import Object

PROMPTS = frozenset(("prompt", "question", "query", "problem", "instruction", "input", "task"))
KEYS = frozenset(("gold", "truth", "gt", "expected", "target", "reference", "ref", "correct"))
OUTPUTS = frozenset(
    """completion response output generation generated reply pred prediction predicted said trace
    cot sampled rollout model llm""".split()  # noqa: SIM905
)
_JUDGES = frozenset(("judge", "judgment", "judgement", "grader", "evaluator"))
_NEVER_OUTPUTS = KEYS | frozenset(
    """critique feedback official canonical human ideal system template label id url path file
    name error tokens time html""".split()  # noqa: SIM905
)
# These are no output by themselves, but `gpt4_input_response` may be one.
_ABOUT_PROBLEMS = PROMPTS | frozenset(
    """context passage article document story source title description year date category tag
    hint rubric test worked option choice topic""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_PROSE = re.compile(r"\b[a-z]{2,}\b.*\s[a-z]{2,}\b|\n|\\boxed|[。，]|.{80}")
_DEPTH = 3
_MOST_SEARCHED = 2000
_MOST_ITEMS = 20


def words(path: str) -> set[str]:
    """The words of a name, in the singular as well. Those in brackets only qualify it."""
    found = {word.lower() for word in _WORD.findall(re.sub(r"\(.*\)", "", path))}
    return found | {word.removesuffix("s") for word in found}


def is_judges(path: str) -> bool:
    return not _JUDGES.isdisjoint(words(path))


def may_be_output(path: str) -> bool:
    """Prompts, reference solutions and labels are not."""
    holder, _, leaf = path.rpartition(".")
    if "?" in path or words(leaf) & _NEVER_OUTPUTS or words(holder) & KEYS:
        return False
    if words(leaf) & OUTPUTS:
        return "prompt" not in words(leaf) and names.normalised_key(leaf) not in ("model", "llm")
    if words(leaf) & _ABOUT_PROBLEMS or (leaf == "text" and words(holder) & PROMPTS):
        return False
    is_taken = names.normalised_key(leaf) in names.KNOWN and not names.keys_for("reasoning", [leaf])
    return not is_taken or bool(words(holder) & OUTPUTS) or leaf in names.CONVERSATIONS


def is_prose(texts: list[str]) -> bool:
    """Sentences that change from record to record, as a label's words do not."""
    return 2 * len(set(texts)) > len(texts) and any(_PROSE.search(text[:200]) for text in texts)


def paths_of(records: list[Object]) -> list[str]:
    return list(dict.fromkeys(path for record in records for path in _leaves(record, "", _DEPTH)))


def texts_at(records: list[Object], path: str) -> list[str]:
    """Each record's different texts at this path. That of a chat is what the model wrote in it."""
    values = (steps_joined(dig(record, path), path) for record in records)
    return [text for value in values for text in dict.fromkeys(texts_of(value))]


def texts_of(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value] if value and as_number(value) is None else []
    if not isinstance(value, list):
        return [chat.read_message(value).text] if chat.speaker(value) else []
    if agents.is_group_chat(value):
        return [agents.read_group_chat(value).text]
    if chat.is_conversation(value) and all(isinstance(item, dict) for item in value):
        replies = [message for message in value if chat.speaker(message) == "assistant"]
        return [chat.transcript(replies)] if replies else []
    return [text for item in value if isinstance(item, str | list) for text in texts_of(item)]


def holds_reply(value: Any) -> bool:
    """Whether an assistant's message or a named completion lies anywhere near the top of this."""
    queue = [value]
    for item in islice(queue, _MOST_SEARCHED):
        if isinstance(item, list):
            queue += item[:_MOST_ITEMS]
        elif isinstance(item, dict):
            written = [
                item[key] for key in islice(item, _MOST_SEARCHED) if names.is_completion(key)
            ]
            if chat.speaker(item) == "assistant" or is_prose(texts_of(written)):
                return True
            queue += islice(item.values(), _MOST_ITEMS)
    return False


def mean_length(texts: list[str]) -> int:
    return sum(map(len, texts)) // max(len(texts), 1)


def _leaves(value: Any, path: str, depth: int) -> Iterator[str]:
    if isinstance(value, list) and value and not agents.is_any_chat(value):
        value = value[0]
    if isinstance(value, dict) and value and depth:
        for key, inner in value.items():
            yield from _leaves(inner, f"{path}.{key}" if path else key, depth - 1)
    elif path:
        yield path
