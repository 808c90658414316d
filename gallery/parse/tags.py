"""Find the tags and special tokens that could give a trace its structure."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from gallery.parse.spans import code_spans, covers

Kind = Literal["think", "synonym", "debate", "answer", "response", "conversation", "token"]


class Tag(NamedTuple):
    start: int
    end: int
    kind: Kind
    closes: bool = False


# Not every `<|word|>` is a token: `-1<|x|>0` is mathematics.
_TOKENS = (
    r"(?:im_start|start)\|>(?:(?:assistant|user|system)\b)?"
    r"|(?:open|close)\|>(?:response|message)<\|sep\|>"
    r"|start_header_id\|>\w{1,12}<\|end_header_id\|>"
    r"|(?:[a-z]{2,12}_\w{2,30}|endoftext|endofturn|end|return|call|message|channel|constrain"
    r"|eos|eot|pad|assistant|user|observation)\|>"
)
# A group is named after its kind of tag, with "_end" for a closer.
_ANGLED = re.compile(
    rf"""<(?:
      (?P<think>(?:[a-z]{{1,12}}:)?think>|\|open\|>think<\|sep\|>
        |\|(?:begin_of_thought|start_thinking|inner_prefix)\|>|\|im_start\|>think\b
        |\|channel\|>(?:analysis|commentary)|\|channel>thought)
    | (?P<think_end>/(?:[a-z]{{1,12}}:)?think>|\|close\|>think<\|sep\|>
        |\|(?:end_of_thought|end_thinking|inner_suffix)\|>|\|im_start\|>answer\b
        |\|channel\|>final|channel\|>)
    | (?P<synonym>(?:thinking|thought|reasoning)>)
    | (?P<synonym_end>/(?:thinking|thought|reasoning)>)
    | (?P<debate>mul?ti[-_ ]?persona[-_ ]?debate>)
    | (?P<debate_end>/mul?ti[-_ ]?persona[-_ ]?debate>)
    | (?P<answer>answer>) | (?P<answer_end>/answer>)
    | (?P<response>response>) | (?P<response_end>/response>)
    | (?P<conversation>conversation>) | (?P<conversation_end>/conversation>)
    | (?P<token>\|(?:{_TOKENS})|｜[\w▁]{{1,30}}｜>|start_of_turn>(?:model|user)?|end_of_turn>
        |turn\|>|(?:seed:)?[be]os>|pad>|/s>(?=\s*(?:\Z|</s>|<pad>)))
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_GROUPS = {
    kind + "_end" * closes: (kind, closes) for kind in get_args(Kind) for closes in (False, True)
}

# Tags with no angle bracket, by a substring that is quick to look for.
_OTHER_TAGS = {
    "THINK": r"\[(?:(?P<think>THINK)|(?P<think_end>/THINK))\]",
    "[|": r"(?P<token>\[\|(?:endofturn|assistant|user|system)\|\])",
    "◁": r"◁(?:(?P<think>think)|(?P<think_end>/think))▷",
    "assistant": r"assistant(?:(?P<think_end>final)|(?P<token>analysis|commentary))",
}
# The words that open and close the reasoning of s1 and of Granite.
_BARE_PAIRS = [
    (re.compile(r"\s*(think)[ \t\r]*\n"), re.compile(r"\n(answer)[ \t\r]*(?:\n|\Z)")),
    (re.compile(r"\s*(Here is my thought process:)"), re.compile(r"(Here is my response:)")),
]
_BARE_CHANNEL = re.compile(r"\s*((?:assistant)?analysis|final(?=[A-Z]))")
_OPENS_BARE = re.compile(r"\s*+(?:think|Here is my|assistant|analysis|final)")
_TALKED_ABOUT = re.compile(
    r"(?:[ .…]{0,5}</\w{1,20}>)? ?(?:(?:tags?|tokens?)\b|标签)| (?:and|or|blocks?)\b|[.,](?:\s|\Z)"
)


def find_tags(text: str, start: int, end: int) -> list[Tag]:
    """In order, without those that are quoted, talked about or in code."""
    tags = _matches(_ANGLED, text, start, end) if "<" in text else []
    others = list(_bare_words(text, start, end)) if _OPENS_BARE.match(text, start, end) else []
    for sign, pattern in _OTHER_TAGS.items():
        # One character is found many times as fast as a word.
        if sign[-1] in text and text.find(sign, start, end) >= 0:
            others += _matches(re.compile(pattern), text, start, end)
    if others:
        tags = _without_overlaps(sorted(tags + others))
    if not tags:
        return tags
    tags = [tag for tag in tags if not _is_mention(text, tag)]
    return _outside_code(text, _resolve_synonyms(text, tags), start, end)


def _matches(pattern: re.Pattern[str], text: str, start: int, end: int) -> list[Tag]:
    return [
        Tag(*match.span(), *_GROUPS[match.lastgroup or ""])
        for match in pattern.finditer(text, start, end)
    ]


def _bare_words(text: str, start: int, end: int) -> Iterator[Tag]:
    """Markers that decoding left as plain words. They count only if the text opens with one."""
    for opens, closes in _BARE_PAIRS:
        if opener := opens.match(text, start, end):
            closer = closes.search(text, opener.end(1), end)
            # A whole sentence with no closer may be any model's way to begin its response.
            if closer or opener[1].isalpha():
                yield Tag(*opener.span(1), "think")
            if closer:
                yield Tag(*closer.span(1), "think", closes=True)
    if channel := _BARE_CHANNEL.match(text, start, end):
        following = text[channel.end() : channel.end() + 1]
        if following.isupper() or following == "<" or text.find("assistantfinal", start, end) > 0:
            yield Tag(*channel.span(1), "think", closes=channel[1] == "final")


def _resolve_synonyms(text: str, tags: list[Tag]) -> list[Tag]:
    """`<reasoning>` and its like count only as the outermost tags, and only under one name."""

    def name(tag: Tag) -> str:
        return text[tag.start : tag.end].strip("</>").lower()

    synonyms = [tag for tag in tags if tag.kind == "synonym"]
    if not synonyms:
        return tags
    has_own_tags = any(tag.kind in ("think", "debate") for tag in tags)
    chosen = None if has_own_tags else name(synonyms[0])
    return [
        tag._replace(kind="think") if tag.kind == "synonym" else tag
        for tag in tags
        if tag.kind != "synonym" or name(tag) == chosen
    ]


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
    follows_word = text[max(0, tag.start - 2) : tag.start].strip() != ""
    return follows_word and _TALKED_ABOUT.match(text, tag.end) is not None


def _outside_code(text: str, tags: list[Tag], start: int, end: int) -> list[Tag]:
    code = code_spans(text, start, end)
    if not code:
        return tags
    visible = [tag for tag in tags if not covers(code, tag.start)]
    last = next((tag for tag in reversed(visible) if tag.kind in ("think", "debate")), None)
    if last is None or last.closes:
        return visible
    # A fence left open in the reasoning can pair with one in the response, and hide the closer.
    for closer in tags:
        if closer.start > last.start and closer.closes and closer.kind == last.kind:
            code = code_spans(text, closer.end, end)
            return [tag for tag in visible if tag < closer] + [
                tag for tag in tags if tag >= closer and not covers(code, tag.start)
            ]
    return visible
