"""Finds an answer given as a field: a last line such as "A: 60", or a key of a JSON reply."""

import json
import re

from gallery.model import Span

_LINE = re.compile(
    r"[#>*_ ]{0,8}([^\W\d_]+(?:[ _][^\W\d_]+){0,2})[*_ ]{0,3}[:：](?:\*\*(?= ))? *(\S.{0,199})"
)
_NAMES_THE_ANSWER = re.compile(
    r"(?:final[ _])?(?:a|ans|verdict|result|output|solution|decision|prediction|label|choice"
    r"|ergebnis|lösung|résultat|resultado|结果)",
    re.I,
)
_CONFIDENCE = re.compile(
    r"(?:\n[-#>*_ ]{0,8}|[,;|] | \(|(?<=\.) )(?:my )?(?:confidence|certainty)"
    r"(?: (?:score|level|rating))?(?: \([^()\n]{1,20}\))?[*_ ]{0,3}"
    r"(?:[:：=]|is\b| (?=\d)).{0,80}\Z",
    re.I,
)
_JSON_KEY_END = re.compile(r'" ?:\s*')
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_JSON_VALUE_END = re.compile(r"\s*(?:[,}]|\Z)")
# Models often leave LaTeX unescaped, so \times and \neq hold no tab or line break.
_JSON_ESCAPE = re.compile(r'\\(?:["\\/]|u[0-9a-fA-F]{4}|n(?!eq?\b)|t(?!ext|imes|heta|an|frac))')


def without_confidence(text: str) -> str:
    """A closing line on how sure the model is has a number, but no answer."""
    start = max(0, len(text) - 130)
    if "onfidence" not in (end := text[start:].lower()) and "ertainty" not in end:
        return text
    line = _CONFIDENCE.search(text.rstrip(), start)
    return text[: line.start()].rstrip() if line else text


def labelled_value(text: str, *, any_label: bool = False) -> Span | None:
    """The value on a last line that is a label and a value.

    The label must name the answer. With `any_label` it need only be no item of a list.
    """
    text = text.rstrip()
    start = text.rfind("\n") + 1
    line = _LINE.fullmatch(text, start)
    if line is None:
        return None
    if _NAMES_THE_ANSWER.fullmatch(line[1]) or (any_label and len(line[1]) > 1):
        return Span(*line.span(2))
    return None


def json_value(text: str, key_end: int) -> Span | None:
    """The value of the key whose name ends here. Only a blank or padded string keeps its quotes."""
    colon = _JSON_KEY_END.match(text, key_end)
    if colon is None:
        return None
    if string := _JSON_STRING.match(text, colon.end()):
        end, is_bare = string.end(), bool(string[1]) and string[1] == string[1].strip()
        span = Span(*string.span(1 if is_bare else 0))
    else:
        try:
            end = json.JSONDecoder().raw_decode(text, colon.end())[1]
        except (ValueError, RecursionError):
            return None
        span = Span(colon.end(), end)
    return span if _JSON_VALUE_END.match(text, end) else None


def unescaped(string: str) -> str:
    """What the inside of a JSON string stands for."""
    return _JSON_ESCAPE.sub(lambda escape: str(json.loads(f'"{escape[0]}"')), string)
