"""Finds the tool calls and the tools' results that are written inside one completion."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from gallery.model.samples import Span
from gallery.parse.sections import is_mention
from gallery.scan import code_spans, covers, trim


class ToolText(NamedTuple):
    kind: Literal["call", "result"]
    span: Span
    """With its tags, and for a result, with the roles and special tokens on either side."""
    body: Span

    def name_in(self, text: str) -> str:
        """An opening tag may have attributes, such as the tool's name."""
        opener = text[self.span.start : self.body.start].strip()
        return "search" if opener == "<search>" else opener * ("=" in opener)


def role(names: str) -> str:
    """A pattern for the start of a turn, in a chat template or with its special tokens dropped."""
    return (
        rf"(?:(?:<\|(?:im_)?start\|>|<start_of_turn>)(?:{names})|^(?:{names})(?=\r?$)"
        rf"|(?:<\|start_header_id\|>|<[|｜]|\[\|)(?i:{names})(?:<\|end_header_id\|>|[|｜]>|\|\]))"
    )


ASSISTANT = role("assistant|model")
_TOOL = role(r"tool|ipython|observation|functions\.\w+")
_TOKEN = r"<[|｜](?:im_end|eo[tm]_id|end|call|end▁of▁sentence|tool▁\w+s▁\w+)[|｜]>|<end_of_turn>"
_BEFORE = re.compile(rf"(?:(?:{_TOKEN}|{_TOOL}|{role('user')}|^User:)\s*)+\Z", re.M)
_AFTER = re.compile(rf"(?:\s*+(?:{_TOKEN}|{ASSISTANT}|^Assistant:))*+", re.M)
_RESULT = r"(?:tool|function|search|execution|(?:llm-)?code)[_-](?:response|result|output)s?"
_OPENER = re.compile(
    r"<(?P<call>(?:tool|function)_(?:calls?|use)|search)(?: [^<>\n]{1,200})?>"
    r"|<(?P<code>code|python)>(?=(?:[^<]|<(?!/?(?P=code)>))++</(?P=code)>"
    r"\s*+(?:<(?:output|result|interpreter)>|```output))"
    rf"|<(?P<result>(?i:{_RESULT}|information|observation|interpreter|documents|retrieved)"
    r"|(?<=```\n<)output(?=>[^<]*</output>\s*\w))(?: [^<>\n]{1,200})?>"
    r"|(?P<special><｜tool▁(?:call|output)▁begin｜>|\[TOOL_RESULTS\]"
    rf"|<\|(?:begin_(?:of_)?)?(?:{_RESULT}|documents)\|>)"
    r"|(?:(?<=```\n)|(?<=>\n))\n?(?P<fence>```(?:tool_)?outputs?\n)"
    rf"|(?P<role>{_TOOL})(?!\s*<tool_)|^(?P<step>Observation ?\d*:)",
    re.M,
)
_SIGNS = ("<", "```output", "```tool_", "[TOOL_", "Observation", "\ntool")
_OPENING_LINE = re.compile(r"\n(?:```(?:tool_)?output|[Oo]bservation|tool|ipython|functions\.)")
"""Every opener that is not a tag starts such a line."""
_TAG_STARTS = (re.compile(r"<[^\s\d<]"), re.compile(r"\[[A-Z|]"))
# Straight after a call, a role, a label or any tag but the model's own brings its result.
_REPLY = re.compile(
    r"\s*<(?!\w*(?:think|thought|reason|reflect|plan|answer|final|solution|call))(?P<tag>\w+)>"
    r"|\s*(?P<step>(?i:observation|(?:tool )?(?:output|result|response)):)"
    rf"|\s*(?:{_TOKEN})?\s*{role('user')}",
    re.M,
)
_NEXT_TURN = re.compile(rf"(?=(?:{_TOKEN})?\s?{ASSISTANT})|\Z", re.M)
_NEXT_STEP = re.compile(r"(?=\n(?:Thought|Action|Final Answer|Answer|\n))|\Z")


def find_tools(text: str) -> list[ToolText]:
    """In order, without tags that are quoted, talked about or in code."""
    if not any(map(text.__contains__, _SIGNS)):
        return []
    if not _OPENING_LINE.search("\n" + text) and not any(tags_matching(_OPENER, text)):
        return []
    found: list[ToolText] = []
    code, at, unclosed = code_spans(text, 0, len(text)), 0, set[str]()
    while opener := _OPENER.search(text, at):
        start, at = opener.span()
        is_quoted = covers(code, start) and not opener["fence"]
        if is_quoted or is_mention(text, start, at):
            continue
        follows_call = found and found[-1].kind == "call" and _visible(text, found[-1].span.end)
        has_action = opener["step"] and "\nAction" in "\n" + text[max(0, start - 1000) : start]
        if opener["step"] and not (has_action or follows_call == start):
            continue
        if not (ending := _ending(text, opener, unclosed)):
            continue
        body, at = trim(text, at, ending.start), ending.end
        if not (opener["call"] or opener["code"] or "▁call" in opener[0]):
            found.append(_result(text, Span(start, at), body, found))
            continue
        found.append(ToolText("call", Span(start, at), body))
        reply = _REPLY.match(text, at)
        if reply and not any(_OPENER.match(text, _visible(text, one)) for one in (at, reply.end())):
            closer = re.compile(rf"</{reply['tag']}>|\Z") if reply["tag"] else _NEXT_TURN
            ending = _search(_NEXT_STEP if reply["step"] else closer, text, reply.end())
            body = trim(text, reply.end(), ending.start)
            found.append(_result(text, trim(text, at, ending.end), body, found))
            at = ending.end
    return found


def tags_matching(pattern: re.Pattern[str], text: str, start: int = 0) -> Iterator[re.Match[str]]:
    """The matches that start with a tag or a token. Trying every character is far slower."""
    places = sorted(tag.start() for kind in _TAG_STARTS for tag in kind.finditer(text, start))
    return filter(None, (pattern.match(text, at) for at in places))


def without_results(text: str, tools: Iterable[ToolText]) -> str:
    """Each result becomes blank lines of the same length, so that nothing else moves."""
    pieces: list[str] = []
    at = 0
    for kind, (start, end), _ in tools:
        if kind == "result":
            pieces += text[at:start], "\n".ljust(end - start - 1), "\n"
            at = end
    return "".join([*pieces, text[at:]])


def _ending(text: str, opener: re.Match[str], unclosed: set[str]) -> Span | None:
    if opener["role"] or opener["step"]:
        return _search(_NEXT_TURN if opener["role"] else _NEXT_STEP, text, opener.end())
    name = opener["call"] or opener["code"] or opener["result"]
    closer = opener[0].replace("begin", "end")
    closer = re.sub(r"^\W+", r"\g<0>/", closer) if closer == opener[0] else closer
    closer = f"</{name}>" if name else "```" if opener["fence"] else closer
    if closer not in unclosed and (at := text.find(closer, opener.end())) >= 0:
        return Span(at, at + len(closer))
    unclosed.add(closer)
    # An unclosed result runs to the next turn, but an unclosed tag in mid-sentence is only a word.
    is_apart = text[opener.start() - 1 : opener.start()] in ("", "\n", ">")
    return _search(_NEXT_TURN, text, opener.end()) if is_apart and not opener["call"] else None


def _result(text: str, span: Span, body: Span, earlier: list[ToolText]) -> ToolText:
    floor = earlier[-1].span.end if earlier else 0
    before = _BEFORE.search(text, max(floor, span.start - 100), span.start)
    start = before.start() if before else max(floor, span.start)
    return ToolText("result", Span(start, _search(_AFTER, text, span.end).end), body)


def _visible(text: str, start: int) -> int:
    return trim(text, start, min(len(text), start + 20)).start


def _search(pattern: re.Pattern[str], text: str, start: int) -> Span:
    """Each of these patterns matches somewhere, if only at the end."""
    match = pattern.search(text, start)
    assert match is not None
    return Span(*match.span())
