"""Where a text's code, formulas and paragraphs are. Nothing here typesets them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from gallery.model.samples import Span

# What the other modules need to know of TeX's syntax.


def braced(depth: int) -> str:
    """A pattern for one `{…}` group, nested at most this deep, with no blank line in it."""
    inner = f"|{braced(depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:[^\\{{}}\n]++|\\[^\n]|\\?\n(?![ \t]*+\n){inner})*+\}}"


TEXT_COMMAND = r"\\(?:text(?:bf|it|rm|tt|sf|normal|up)?|[mhf]box|emph)"
TEXT_GROUP = rf"{TEXT_COMMAND}[ ]?{braced(3)}"
TOKEN = re.compile(r"\\(?:begin|end) ?\{[^{}]*\}|\\[A-Za-z]+|\\.|[{}&^_]", re.DOTALL)


# The way back from a place in a rewritten text to the same place in its source.


class Offsets(NamedTuple):
    """Where each stretch that was copied unchanged starts, in the rewritten text and the source."""

    rewritten: list[int]
    source: list[int]

    def to_source(self, offsets: Iterable[int], plus: int = 0) -> list[int]:
        shifts = [to + plus - at for at, to in zip(self.rewritten, self.source, strict=True)]
        later = self.rewritten[1:]
        return [offset + shifts[bisect_right(later, offset)] for offset in offsets]


# Makes every character safe to show, which frees the control characters to serve as marks.

# `make_visible` leaves no control character but tab and newline, so no text can forge these.
INLINE = "\x01"  # stands for inline code or an inline formula
DISPLAY = "\x02"  # stands for a display formula
CODE_BLOCK = "\x03"
PARAGRAPH_END = "\x04"

# Chinese, Japanese and Korean letters and punctuation, for use inside a character class.
CJK = "\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"

_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | {127: 0x2421}
_CONTROL_BYTES = bytes(_PICTURES)
_SURROGATE = re.compile("[\ud800-\udfff]")
_CHANGES_LENGTH = re.compile(f"\r\n|{_SURROGATE.pattern}")


def make_visible(text: str) -> str:
    """Unify line ends, and show what a browser would drop or UTF-8 cannot hold."""
    try:
        data = text.encode()
    except UnicodeEncodeError:
        return make_visible(_SURROGATE.sub(lambda lone: f"⟨U+{ord(lone[0]):X}⟩", text))
    # Deleting bytes is several times as fast as searching with a pattern.
    if len(data.translate(None, _CONTROL_BYTES)) == len(data):
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n").translate(_PICTURES)


def visible_offsets(text: str) -> Offsets:
    """The way back from `make_visible(text)` to `text`."""
    visible, source = [0], [0]
    for change in _CHANGES_LENGTH.finditer(text):
        visible.append(visible[-1] + change.start() - source[-1] + len(make_visible(change[0])))
        source.append(change.end())
    return Offsets(visible, source)


def escape(text: str) -> str:
    """Text for an element's content. An attribute needs its quotes escaped too."""
    # `in` is much the faster way to find that a character is absent.
    if "&" in text:
        text = text.replace("&", "&amp;")
    if "<" in text:
        text = text.replace("<", "&lt;")
    return text.replace(">", "&gt;") if ">" in text else text


# Tell dollar signs that delimit a formula from those that are money or part of a name.

_NOT_PROSE = re.compile(
    rf"{TEXT_GROUP}|\\(?:begin|end|mathrm|operatorname)\{{[^{{}}]*+\}}|\\[A-Za-z]+"
)
_FUNCTION = r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|exp|gcd|lcm|max|min|mod|det|lim|sqrt"
_SHORT_WORD = "a[nst]|b[ey]|i[fnst]|o[fnr]|so|to|we"
_WORD = re.compile(
    rf"(?<![\w{{])(?!(?:{_FUNCTION})\b)(?:[^\W\d_][a-zß-ÿ]{{2,}}+|{_SHORT_WORD})(?![\w(])"
    rf"|[\u0400-\u0e7f]++|[{CJK}]"
)
_TEX = re.compile(r"\\[A-Za-z]|[\^_{]")
_AMOUNT = re.compile(r" ?-?\.?\d|<<")
_SUM_OF_NUMBERS = re.compile(r"[\s.,;+*/=)-][^A-Za-z\\]*\d ?")
_BOLD = re.compile(r"\*\*(?!\w)|\W\*\*")
_OTHER_DELIMITER = re.compile(r"(?<!\\)\\[()\[\]]")
# How a stretch of prose ends when the next dollar sign opens something.
_LEADS_ON = frozenset('([{=+-–—*/×÷~≈<>:,."“ \t\n')


def count_words(tex: str) -> int:
    r"""Words of prose, not counting commands, function names and what `\text` holds."""
    return len(_WORD.findall(_NOT_PROSE.sub(" ", tex) if "\\" in tex else tex))


def is_inline_formula(before: str, body: str, after: str) -> bool:
    """Whether `$body$` is a formula, given the two characters before it and the one after."""
    if body.isalnum() and body.isascii():
        return not (body[0].isdigit() and after.isdigit())
    if body.strip() == r"\$":
        return True  # A dollar sign set as a formula, usually right before its amount.
    if body.isspace() or ("**" in body and _BOLD.search(body)) or _OTHER_DELIMITER.search(body):
        return False
    # The first sign may be a unit, as in `5$ + 3$`.
    if before.rstrip()[-1:].isdigit() and _SUM_OF_NUMBERS.fullmatch(body):
        return False
    # The second sign may open a price or a name, as in `$5 + $3` and `$HOME/$USER`.
    opens_next = after.isdigit() or (
        (after in ("<", "{", "(") or (after.isalpha() and after.isascii())) and "\\" not in body
    )
    if opens_next and body[-1] in _LEADS_ON:
        return False
    if _AMOUNT.match(body):
        return not after.isdigit() and _outweighs_amount(body)
    return _is_symbolic(body)


def is_display_formula(opener: str, body: str) -> bool:
    """Whether this is a formula, and not the prose between two stray delimiters."""
    if body.isspace() or ("\\)" in body and _OTHER_DELIMITER.search(_NOT_PROSE.sub("", body))):
        return False
    if "\n\n" not in body and (opener != "$$" or _TEX.search(body)):
        return True
    return count_words(body) < (4 if "=" in body or "\\" in body else 1)


def _outweighs_amount(body: str) -> bool:
    """Whether a body that starts like a price is a formula even so."""
    if _TEX.search(body):
        return count_words(body) < (1 if body[-1].isspace() else 2)
    lopsided = body[-1].isspace() and not body[0].isspace()
    if "\n" in body or (lopsided and body.rstrip()[-1] in _LEADS_ON):
        return False
    return not count_words(body)


def _is_symbolic(body: str) -> bool:
    tight = not (body[0].isspace() or body[-1].isspace() or body[0] in ").,;?/")
    if _TEX.search(body):
        return tight or count_words(body) < 3
    words = count_words(body)
    return words == 0 or (tight and (words == 1 or "=" in body) and body.isascii())


# Find code and formulas in one pass, and leave a one-character mark in the place of each.
#
# No pattern here reads past the next opener of its own kind, which keeps the pass linear. A blank
# line inside a piece ends no paragraph, so permanent links depend on what is found here.

_SOFT_BREAK = r"\n(?![ \t]*+(?:\n|```))"
_TEXT_WITH_DOLLARS = r"\\text\{[^{}$\n]*+(?:\$[^{}$\n]++\$[^{}$\n]*+){1,4}+\}"
_DOLLAR_BODY = rf"(?:[^\\$`\n]++|(?!{_TEXT_WITH_DOLLARS})\\[^\n]|\\?{_SOFT_BREAK})*+"
_ENVIRONMENT = (
    r"(?:equation|align(?:at)?|gather|multline|eqnarray|[pbBvV]?matrix)\*?"
    r"|aligned|gathered|split|cases|array"
)
# The patterns for code and formulas, keyed by the sign that opens them.
_PATTERNS = {
    "\\": rf"""
      \\(?: \( (?P<parens> (?:[^\\\n]++ | \\[^()\n] | \\?{_SOFT_BREAK})*+ ) \\\)
          | \[ (?P<brackets> (?:[^\\`]++ | \\[^\[\]] | `(?!``))*+ ) \\\]
          | (?P<box> (?:boxed|fbox) [ ]? {braced(12)} )
          | (?P<environment> begin\{{(?P<name>{_ENVIRONMENT})\}}
              (?:[^\\`]++ | \\(?!(?:begin|end)\{{(?P=name)\}}).)*+ \\end\{{(?P=name)\}} )
          | (?P<escaped_dollar> \$ )
          | \\(?!boxed) )""",
    "$": rf"""
      \$(?: \$ (?P<double_dollars> (?:[^\\$`]++ | \\. | \$(?!\$) | `(?!``))++ ) \$\$
          | \$++
          | (?P<dollars> {_DOLLAR_BODY} (?:{_TEXT_WITH_DOLLARS} {_DOLLAR_BODY}){{0,4}}+ ) \$ )""",
    "`": r"""
      `(?: (?P<fence> ``++ ) (?=[^`\n]*+\n)
         | (?P<ticks> `{0,2}+ ) (?P<code> [^`\n] [^\n]*? ) (?<!`) `(?P=ticks) (?!`)
         | `*+ )""",
    "~~~": r"~(?P<tildes> ~~++ ) (?=[ ]?[\w+\#-]*+[ ]*+\n) | ~~~++",
    "[asy]": r"\[asy\] (?P<diagram> (?:[^\[]++ | \[(?!/?asy\]))*+ ) \[/asy\]",
}
_FENCE_PREFIX = re.compile(r"[ \t]*+(?:(?:[-*]|\d{1,3}[.)]) +)?")
_LANGUAGE = re.compile(r"[A-Za-z][\w+#-]*\s*")
_FENCE_END = {mark: re.compile(rf"{mark * 3}{mark}*+(?P<last>[ \t]*+$)?", re.M) for mark in "`~"}
_QUOTE_MARK = re.compile(r"\n[ \t]*+>")
_QUOTE_END = re.compile("''|\"")
_LONGEST_PREFIX = 80
_REJECTABLE = ("dollars", "double_dollars", "brackets", "code")


class Formula(NamedTuple):
    opener: str
    tex: str
    closer: str
    display: bool


class Code(NamedTuple):
    text: str
    info: str | None = None
    """What follows the opening fence of a block. Inline code has None."""


Piece = Formula | Code | str
"""A string is a character that was escaped."""


class SetAside(NamedTuple):
    prose: str
    pieces: list[Piece]
    offsets: Offsets


# The mark to leave, the piece that it stands for, and where the piece ends.
_Found = tuple[str, Piece, int]


def set_aside(text: str) -> SetAside:
    """`text` must have been through `make_visible`, so that it holds no marks of its own."""
    signs = tuple([sign for sign in _PATTERNS if sign[0] in text and sign in text])
    if not signs:
        return SetAside(text, [], Offsets([0], [0]))
    search = _pattern(signs).search
    prose: list[str] = []
    pieces: list[Piece] = []
    ends, position = [0], 0
    while match := search(text, position):
        kind = match.lastgroup
        found = _read(text, match, kind) if kind else None
        if found is None:
            # The inside of a rejected formula is searched again: its closer may open another.
            position = match.start(kind) if kind in _REJECTABLE else match.end()
            continue
        mark, piece, position = found
        prose += text[ends[-1] : match.start()], mark
        pieces.append(piece)
        ends.append(position)
    prose.append(text[ends[-1] :])
    after_marks = list(accumulate(map(len, prose), initial=0))[::2]
    return SetAside("".join(prose), pieces, Offsets(after_marks, ends))


@cache
def _pattern(signs: tuple[str, ...]) -> re.Pattern[str]:
    """`re` skips over prose several times as fast when it has only one sign to look for."""
    return re.compile("|".join(_PATTERNS[sign] for sign in signs), re.VERBOSE | re.DOTALL)


def _read(text: str, match: re.Match[str], kind: str) -> _Found | None:
    """What a match is, or None if it is only prose."""
    body, end = match[kind], match.end()
    if kind == "parens":
        return INLINE, Formula(r"\(", body, r"\)", False), end
    if kind == "dollars":
        start = match.start()
        is_formula = is_inline_formula(text[max(start - 2, 0) : start], body, text[end : end + 1])
        return (INLINE, Formula("$", body, "$", False), end) if is_formula else None
    if kind == "brackets":
        return _display(match, r"\[", body, r"\]")
    if kind == "double_dollars":
        return _display(match, "$$", body, "$$")
    if kind == "box":
        return INLINE, Formula("", match[0], "", False), end
    if kind == "environment":
        return _display(match, "", match[0], "")
    if kind == "escaped_dollar":
        return INLINE, "$", end
    if kind == "code":
        # In ``one'' and ``two'', the second pair of ticks opens a TeX quotation.
        opens_quotation = match["ticks"] == "`" and text[end : end + 1].isalpha()
        return None if opens_quotation and _QUOTE_END.search(body) else (INLINE, Code(body), end)
    if kind == "diagram":
        return CODE_BLOCK, Code(match[0], info=""), end
    return _fence(text, match)


def _display(match: re.Match[str], opener: str, tex: str, closer: str) -> _Found | None:
    if opener and not is_display_formula(opener, tex):
        return None
    if ">" in tex and _line_before(match).lstrip().startswith(">"):
        tex = _QUOTE_MARK.sub("\n", tex)
    return DISPLAY, Formula(opener, tex, closer, True), match.end()


def _fence(text: str, opener: re.Match[str]) -> _Found | None:
    prefix = _line_before(opener)
    starts_line = _FENCE_PREFIX.fullmatch(prefix)
    if not starts_line and (opener[0][0] == "~" or prefix.lstrip().startswith(">")):
        return None
    line_end = text.index("\n", opener.end())
    info = text[opener.end() : line_end]
    if not starts_line and not _LANGUAGE.fullmatch(info):
        return None
    # A fence that never closes belongs to a trace that was cut off.
    stop = end = len(text)
    depth = 0
    for closer in _FENCE_END[opener[0][0]].finditer(text, line_end):
        if len(closer[0].rstrip()) < len(opener[0]):
            continue
        if closer["last"] is None:
            # Markdown may hold fences of its own, each opened with the name of a language.
            is_nested = info.strip() in ("markdown", "md") and not _line_before(closer).strip()
            depth += is_nested and bool(_LANGUAGE.match(text, closer.end()))
            continue
        if not depth or stop == len(text):
            stop, end = closer.span()
        if not depth:
            break
        depth -= 1
    code = text[line_end:stop].rstrip(" \t").removesuffix("\n")
    if starts_line and prefix:
        code = re.sub(rf"\n[ \t]{{0,{len(prefix)}}}", "\n", code)
    return CODE_BLOCK, Code(code[1:], info.strip()), end


def _line_before(match: re.Match[str]) -> str:
    start = match.start()
    return match.string[max(start - _LONGEST_PREFIX, 0) : start].rpartition("\n")[2]


# The paragraph rule. Every paragraph has a permanent link, so the rule must never change.
#
# A paragraph ends at a blank line, except inside a code fence or a display formula, or before the
# indented rest of a list item.

LIST_ITEM = re.compile(r"[ \t]*+(?:[-*]|(0|[1-9]\d{0,2})([.)]))[ \t]++(?=\S)", re.ASCII)
_INDENTS = frozenset(" \t")
_BLANK_LINES = re.compile(r"(\n(?:[ \t]*+\n)++)")


class Paragraphs:
    """A text's paragraphs as `prose`, in which a mark stands for each of `pieces`."""

    def __init__(self, text: str, hidden: Sequence[Span] = ()) -> None:
        """`hidden` are special tokens within the text, in order, which are not to be shown."""
        self._kept = None
        if hidden:
            text, self._kept = _without(text, hidden)
        self._text, self._visible = text, make_visible(text)
        prose, self.pieces, self._offsets = set_aside(self._visible)
        self.prose, self._edges = _split(prose)

    def edges(self, start: int) -> list[int]:
        """Where each paragraph starts and ends, in a longer text that holds this one at `start`."""
        steps = [self._offsets]
        if self._visible is not self._text:
            steps.append(visible_offsets(self._text))
        if self._kept:
            steps.append(self._kept)
        edges = self._edges
        for step in steps:
            edges = step.to_source(edges, start if step is steps[-1] else 0)
        return edges


def _without(text: str, hidden: Sequence[Span]) -> tuple[str, Offsets]:
    starts, ends = [0, *(span.end for span in hidden)], [*(span.start for span in hidden), None]
    kept = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return "".join(kept), Offsets([*accumulate(map(len, kept[:-1]), initial=0)], starts)


def _split(prose: str) -> tuple[list[str], list[int]]:
    """The paragraphs, and where the first starts and ends, then the second, and so on."""
    # With a blank line added at each end, the parts are: nothing, gap, text, ..., gap, nothing.
    parts = _BLANK_LINES.split(f"\n\n{prose}\n\n")
    chunks, edges = parts[2:-2:2], list(accumulate(map(len, parts), initial=-2))[2:-2]
    if _INDENTS.isdisjoint(map(itemgetter(0), chunks)):
        return chunks, edges
    joined, in_item = edges[:2], False
    for at in range(1, len(chunks)):
        in_item = chunks[at][0] in _INDENTS and _ends_in_item(chunks[at - 1], in_item)
        if in_item:
            joined[-1] = edges[2 * at + 1]
        else:
            joined += edges[2 * at : 2 * at + 2]
    return [prose[start:end] for start, end in zip(joined[::2], joined[1::2], strict=True)], joined


def _ends_in_item(lines: str, starts_in_item: bool) -> bool:
    for line in reversed(lines.split("\n")):
        if LIST_ITEM.match(line):
            return True
        if line[0] not in _INDENTS:
            return False
    return starts_in_item


# Small tools for stretches of a text.

_VISIBLE = re.compile(r"\S")
_CODE_MARK = re.compile(r"``*|~~~+")


def is_blank(text: str, start: int, end: int) -> bool:
    return _VISIBLE.search(text, start, end) is None


def trim(text: str, start: int, end: int) -> Span:
    """Without outer white space; an empty span at `start` if nothing else is there."""
    first = _VISIBLE.search(text, start, end)
    if first is None:
        return Span(start, start)
    while text[end - 1].isspace():
        end -= 1
    return Span(first.start(), end)


def span_of(part: str, text: str, start: int = 0) -> Span:
    """The first place at or after `start` where `part` stands in `text`."""
    start = text.index(part, start)
    return Span(start, start + len(part))


def code_spans(text: str, start: int, end: int) -> list[Span]:
    """Inline code and fences, in order. One that is never closed hides nothing."""
    if text.find("`", start, end) < 0 and text.find("~~~", start, end) < 0:
        return []
    spans = []
    opener, opened_at, previous = "", start, start
    for match in _CODE_MARK.finditer(text, start, end):
        mark, (mark_start, mark_end) = match[0], match.span()
        if len(opener) < 3 and (len(mark) >= 3 or text.find("\n", previous, mark_start) >= 0):
            opener = ""
        previous = mark_end
        names_language = len(mark) >= 3 and text[mark_end : mark_end + 1].isalpha()
        if not opener or (mark == opener and names_language):
            opener, opened_at = mark, mark_start
        elif mark == opener:
            spans.append(Span(opened_at, mark_end))
            opener = ""
    return spans


def covers(spans: Sequence[Span], position: int) -> bool:
    """`spans` are in order and do not overlap."""
    after = bisect_right(spans, (position + 1,))
    return after > 0 and position < spans[after - 1].end
