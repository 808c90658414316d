"""Find the tags and special tokens that could give a trace its structure."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gallery.parse.spans import code_spans, covers, is_blank

Kind = Literal["think", "debate", "answer", "conversation", "token"]


class Tag(NamedTuple):
    start: int
    end: int
    kind: Kind
    closes: bool = False


_THINK = r"(?:seed:)?think|thinking|thought|reasoning"
_TOKENS = (
    r"(?:im_start|start)\|>(?:assistant|user|system)?|start_header_id\|>\w{1,12}<\|end_header_id\|>"
    r"|(?:im_end|im_sep|endoftext|endofturn|end|return|call|message|channel|constrain|eos|eot|pad"
    r"|eo[mt]_id|end_of_turn|(?:begin|end)_of_(?:text|solution|box)|assistant|user|observation"
    r"|(?:start|end)_(?:response|of_turn_token)|finetune_right_pad_id)\|>"
)
# A group is named after its kind of tag, with "_end" for a closer.
_ANGLED = re.compile(
    rf"""<(?:
      (?P<think>(?:{_THINK})>|\|(?:begin_of_thought|start_thinking)\|>|\|im_start\|>think\b
        |\|channel\|>(?:analysis|commentary))
    | (?P<think_end>/(?:{_THINK})>|\|(?:end_of_thought|end_thinking)\|>|\|im_start\|>answer\b
        |\|channel\|>final)
    | (?P<debate>mul?ti[-_ ]?persona[-_ ]?debate>)
    | (?P<debate_end>/mul?ti[-_ ]?persona[-_ ]?debate>)
    | (?P<answer>answer>) | (?P<answer_end>/answer>)
    | (?P<conversation>conversation>) | (?P<conversation_end>/conversation>)
    | (?P<token>\|(?:{_TOKENS})|｜[\w▁]{{1,30}}｜>|start_of_turn>(?:model|user)?|end_of_turn>
        |(?:seed:)?[be]os>|pad>|/s>(?=\s*(?:\Z|</s>|<pad>)))
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_KINDS: tuple[Kind, ...] = ("think", "debate", "answer", "conversation", "token")
_GROUPS = {kind + "_end" * closes: (kind, closes) for kind in _KINDS for closes in (False, True)}

# Tags with no angle bracket, by a substring that is quick to look for.
_OTHER_TAGS = {
    "THINK]": r"\[(?P<closer>/)?THINK\]",
    "◁": r"◁(?P<closer>/)?think▷",
    "assistantfinal": r"assistant(?:(?P<closer>final)|analysis|commentary)",
}
_BARE_OPENER = re.compile(r"\s*(?:(think)[ \t\r]*\n|((?:assistant)?analysis)(?=(?P<next>.))?)")
_BARE_ANSWER = re.compile(r"\n(answer)[ \t\r]*(?:\n|\Z)")
_TALKED_ABOUT = re.compile(
    r"(?:[ .…]{0,5}</\w+>)? ?(?:(?:tags?|tokens?)\b|标签)| (?:and|or|blocks?)\b|[.,](?:\s|\Z)"
)


def find_tags(text: str, start: int, end: int) -> list[Tag]:
    """In order, without those that are quoted, talked about or in code."""
    tags = [
        Tag(*match.span(), *_GROUPS[match.lastgroup or ""])
        for match in _ANGLED.finditer(text, start, end)
    ]
    if others := list(_other_tags(text, start, end)):
        tags = _without_overlaps(sorted(tags + others))
    tags = [tag for tag in tags if not _is_mention(text, tag)]
    return _outside_code(text, tags, start, end) if tags else tags


def _other_tags(text: str, start: int, end: int) -> Iterator[Tag]:
    for sign, pattern in _OTHER_TAGS.items():
        if text.find(sign, start, end) >= 0:
            for match in re.compile(pattern).finditer(text, start, end):
                yield Tag(*match.span(), "think", bool(match["closer"]))

    # Decoding without special tokens leaves bare words, which count only at the very start.
    opener = _BARE_OPENER.match(text, start, end)
    if opener and opener[1]:
        yield Tag(*opener.span(1), "think")
        if closer := _BARE_ANSWER.search(text, opener.end(1), end):
            yield Tag(*closer.span(1), "think", closes=True)
    elif opener:
        following = opener["next"] or ""
        if following.isupper() or following == "<" or text.find("assistantfinal", start, end) > 0:
            yield Tag(*opener.span(2), "think")


def _without_overlaps(tags: list[Tag]) -> list[Tag]:
    kept = tags[:1]
    for tag in tags[1:]:
        if tag.start >= kept[-1].end:
            kept.append(tag)
    return kept


def _is_mention(text: str, tag: Tag) -> bool:
    before = text[tag.start - 1 : tag.start]
    if before in ("`", '"', "'"):
        return text.startswith(before, tag.end)
    if before != " " or (tag.kind == "answer" and tag.closes):
        return False
    return bool(_TALKED_ABOUT.match(text, tag.end)) and not is_blank(text, 0, tag.start)


def _outside_code(text: str, tags: list[Tag], start: int, end: int) -> list[Tag]:
    code = code_spans(text, start, end)
    if not code:
        return tags
    visible = [tag for tag in tags if not covers(code, tag.start)]
    last = next((tag for tag in reversed(visible) if tag.kind in ("think", "debate")), None)
    if last is None or last.closes:
        return visible
    # Code left open in the reasoning seems to run on into the response, over the real closer.
    for closer in tags:
        if closer.start > last.start and closer.closes and closer.kind == last.kind:
            code = code_spans(text, closer.end, end)
            return [tag for tag in visible if tag < closer] + [
                tag for tag in tags if tag >= closer and not covers(code, tag.start)
            ]
    return visible
