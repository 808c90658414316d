"""Find a value in a record by its path, and read it as an id, text, count or verdict."""

import ast
import json
import math
import re
import shlex
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from gallery.grade.expected import listed, short_expected
from gallery.model.roles import keys_for
from gallery.model.samples import Loss

# Values as files spell them, turned into ids, text, counts and verdicts.

_COUNT_LIMIT = 10**18

_VERDICTS = {
    **dict.fromkeys(("true", "t", "yes", "y", "correct", "pass", "passed", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "incorrect", "wrong", "0", "0.0"), False),
    **dict.fromkeys(("fail", "failed"), False),
}
_BLANKS = frozenset(("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null", "\\n"))
Ending = Literal["finished", "cut_off"] | Loss
_ENDINGS: dict[Ending, str] = {
    "finished": "stop(ped|sequence)?|end(turn)?|eos(token)?|completed?|tool(calls|use)|false",
    "cut_off": "length(limit)?|max(length|(new|output)?tokens)|model(length|contextwindowexceeded)"
    "|tokenlimit|truncated|repetition|true",
    "filtered": "contentfilter(ed)?|refusal|(image)?safety|recitation|blocklist|prohibitedcontent"
    "|spii|guardrailintervened",
    "aborted": "abort(ed)?|cancell?ed|insufficientsystemresource|pauseturn",
}
_COUNT = re.compile(r"\+?(\d{1,18}|\d{1,3}(?:[,' \xa0\u202f]\d{3}){1,5})(?:[.,]00?)?")
_WORKED_SOLUTION_LENGTH = 80


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_blank(value: Any) -> bool:
    """Use this only for numbers and verdicts, because "None" or "NA" can be a real answer."""
    return is_null(value) or (isinstance(value, str) and value.strip().lower() in _BLANKS)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def paragraphs(*texts: str | None) -> str:
    """Those that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, texts))


def as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    if is_null(value):
        return None
    if isinstance(value, float) and math.isfinite(value):
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def list_in(text: str) -> Any:
    """The list that a text spells in JSON or in Python, or else the text."""
    for read in (json.JSONDecoder(strict=False).decode, ast.literal_eval):
        try:
            value = read(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        # NumPy prints no commas, and Python would read its strings as one.
        if isinstance(value, list) and (len(value) != 1 or not re.search(r"['\"]\s+['\"]", text)):
            return value
    return text


def as_name(value: Any) -> str | None:
    """An id, arm or category: 7, 7.0 and "7" are one name."""
    text = value if value is None or type(value) is str else as_text(value)
    return (text.strip() or None) if text else None


def as_count(value: Any) -> int | None:
    if type(value) is int:
        return value if 0 <= value < _COUNT_LIMIT else None
    match = None if value is None else _COUNT.fullmatch(as_name(value) or "")
    return int(re.sub(r"\D", "", match[1])) if match else None


def as_number(value: Any) -> float | None:
    try:
        number = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) else None


def as_verdict(value: Any) -> bool | None:
    if value is None or isinstance(value, bool):
        return value
    return _VERDICTS.get((as_name(value) or "").lower().replace(",", "."))


def ending(finish_reason: Any) -> Ending | None:
    """How a reply ended, if the file says. True and false come from a field such as `truncated`."""
    if isinstance(finish_reason, dict):
        finish_reason = finish_reason.get("type") or finish_reason.get("reason")
    return _ending(str(finish_reason))


@lru_cache(maxsize=256)
def _ending(reason: str) -> Ending | None:
    word = re.sub(r"[^a-z]", "", reason.lower().rpartition(".")[2])
    return next((name for name, words in _ENDINGS.items() if re.fullmatch(words, word)), None)


def is_cut_off(finish_reason: Any) -> bool:
    return ending(finish_reason) == "cut_off"


def as_expected(value: Any) -> str | None:
    """A worked solution gives its marked result, and a list of texts gives alternatives."""
    if isinstance(value, list):
        answers = list(dict.fromkeys(filter(None, map(as_expected, value))))
        if len(value) > 1 and all(isinstance(item, int | float | list) for item in value):
            return as_text(value)
        return listed(answers) if len(answers) > 1 else next(iter(answers), None)
    text = as_name(value)
    if text is None:
        return None
    # The whole text is given up only for a result that is marked beyond doubt.
    has_one_box = len(text) > _WORKED_SOLUTION_LENGTH and text.count("\\boxed") == 1
    has_final_line = text[text.rfind("\n") :].startswith("\n####")
    return short_expected(text) if has_one_box or has_final_line else text


# Steps of a training run, as records and the names of files spell them.

# A letter or a decimal after the number makes it a model's size or version.
_STEP = re.compile(
    r"(?<![a-z])(?:(?:global[ _-]?)?step|checkpoint|ckpt|iteration)[ _=.-]?"
    r"(\d{1,15})(k)?(?![a-z]|\.?\d)",
    re.IGNORECASE,
)
_TRAINING = re.compile(r"(?<![a-z])train(ing)?(?![a-z])", re.IGNORECASE)
_HELD_OUT = re.compile(
    r"(eval(s|uation)?|val(id|idation)?|held.?out)(?![a-z])|test$", re.IGNORECASE
)


class Stepped(NamedTuple):
    """A name, cut where it spells a step."""

    head: str
    step: int
    tail: str

    @classmethod
    def around(cls, found: re.Match[str], step: int) -> "Stepped":
        head, tail = found.string[: found.start()], found.string[found.end() :]
        return cls(head.rstrip(" _-.,:@/="), step, tail.lstrip(" _-.,:@/="))


def split_at_step(name: str) -> Stepped | None:
    """Of several, the last is the step, and the others say where the run began."""
    if not (matches := list(_STEP.finditer(name))):
        return None
    last = matches[-1]
    return Stepped.around(last, int(last[1]) * (1000 if last[2] else 1))


def as_step(value: Any) -> int | None:
    found = split_at_step(value) if isinstance(value, str) else None
    return found.step if found else as_count(value)


def split_named(name: Any) -> str | None:
    """Whether a name says that it is of training batches, or of held-out problems."""
    if not isinstance(name, str):
        return None
    return "eval" if _HELD_OUT.match(name) else "train" if _TRAINING.search(name) else None


# The paths of `--field`: `a.0.b` descends, `a+b` joins, and a whole key wins over both.

ABSENT: Any = object()

_STEPS = re.compile(r"(?:^|[._ ])(?:steps|turns)$", re.IGNORECASE)


def flag(role: str, path: str) -> str:
    """The flag as it is pasted into a shell."""
    return f"--field {shlex.quote(f'{role}={path}')}"


def find(value: Any, path: str) -> Any:
    """The value at `path`, which may be null, or else ABSENT."""
    found = _descend(value, path)
    if found is not ABSENT or "+" not in path:
        return found
    parts = [_descend(value, part) for part in path.split("+")]
    if any(part is ABSENT for part in parts):
        return ABSENT
    names = [name for name in map(as_name, parts) if name is not None]
    return "_".join(names) if len(names) == len(parts) else None


def dig(value: Any, *paths: str) -> Any:
    """The first value at these paths that is not null."""
    for path in paths:
        found = find(value, path)
        if found is not ABSENT and found is not None and found == found:  # NaN is a null
            return found
    return None


def value_for(role: str, record: dict[str, Any]) -> Any:
    """The first value under any of the role's common names."""
    return dig(record, *keys_for(role, record))


def has_any(value: Any, paths: Iterable[str]) -> bool:
    return any(find(value, path) is not ABSENT for path in paths)


def steps_joined(value: Any, path: str) -> Any:
    """Steps and turns make up one trace, whereas any other list has a sample in each item."""
    if not isinstance(value, list) or not value or not _STEPS.search(path):
        return value
    if all(isinstance(step, str) for step in value):
        return "\n\n".join(value)
    return [steps_joined(item, path) for item in value]


def _descend(value: Any, path: str) -> Any:
    if isinstance(value, list):
        return _descend_list(value, path)
    if not isinstance(value, dict):
        return ABSENT
    if path in value:
        return value[path]
    # Keys may hold dots themselves, as model names do, so try the longest first.
    end = len(path)
    while (end := path.rfind(".", 0, end)) > 0:
        if path[:end] in value:
            found = _descend(value[path[:end]], path[end + 1 :])
            if found is not ABSENT:
                return found
    return ABSENT


def _descend_list(items: list[Any], path: str) -> Any:
    step, _, rest = path.partition(".")
    if step.removeprefix("-").isdecimal():
        if not -len(items) <= int(step) < len(items):
            return ABSENT
        return _descend(items[int(step)], rest) if rest else items[int(step)]
    # A name applies to every item, which gives a parallel list.
    each = [_descend(item, path) if isinstance(item, dict) else ABSENT for item in items]
    if all(found is ABSENT for found in each):
        return ABSENT
    return [None if found is ABSENT else found for found in each]
