"""Short forms of prompts and answers, for lists, cards and previews."""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from xml.etree import ElementTree

from markupsafe import Markup

from gallery.markup import answer_html, to_html
from gallery.messages import shorten

VERY_LONG_PROMPT = 1800
_LONG_PROMPT = 420
_MATH_OR_TAG = re.compile(r"<math\b.*?</math>|<[^>]*>", re.DOTALL)
DIAGRAM = re.compile(r"\[asy\](?:[^\[]++|\[(?!/?asy\]))*+\[/asy\]")
_BREAKS = ("<br", "</p", "</li", "</t")
_SPACED_OPERATORS = "=<>≤≥≠≈≡∈→⇒"


def short_answer(text: str, width: int) -> Markup:
    return _answer_markup(text if len(text) <= width else shorten(text, width))


@lru_cache(maxsize=1024)
def _answer_markup(text: str) -> Markup:
    return Markup(answer_html(text))


def boilerplate(prompts: Iterable[str]) -> set[str]:
    """Paragraphs that many long prompts share, such as instructions. They tell none apart."""
    long = [prompt for prompt in prompts if len(prompt) > _LONG_PROMPT]
    counts = Counter(paragraph for prompt in long for paragraph in set(prompt.split("\n\n")))
    return {text for text, times in counts.items() if times >= 3 and len(text) > 24}


def gist(prompt: str, shared: Collection[str]) -> str:
    """A long prompt's opening, or its end where the opening is shared. Gaps show as "…"."""
    prompt = DIAGRAM.sub("[diagram]", prompt)
    if len(prompt) <= _LONG_PROMPT:
        return prompt
    parts = prompt.split("\n\n")
    last_shared = max((i for i, part in enumerate(parts[:-1]) if part in shared), default=-1)
    if parts[0] in shared and parts[-1] not in shared:
        prompt = "… " + "\n\n".join(parts[last_shared + 1 :])
    elif own := [part for part in parts if part not in shared]:
        prompt = "\n\n".join(own if own == parts else [*own, "…"])
    if len(prompt) <= _LONG_PROMPT:
        return prompt
    ends = [prompt.rfind(end, 80, _LONG_PROMPT) for end in ("\n\n", ". ", ".\n", "? ", "。")]
    return prompt[: max(ends) + 1].rstrip() + " …" if max(ends) > 0 else shorten(prompt, 400)


def preview(prompt: str, width: int) -> str:
    """Instructions often open a very long prompt, so most of its preview comes from its end."""
    prompt = DIAGRAM.sub("[diagram]", prompt).strip()
    start, gap, end = prompt.rpartition("\n\n")
    if len(prompt) <= VERY_LONG_PROMPT or not gap:
        return plain_text(prompt, width)
    return f"{plain_text(start, width // 6).rstrip('…')} … {plain_text(end, width - width // 6)}"


def plain_text(text: str, width: int) -> str:
    """One line without markup, in which formulas read as x^2 and (a+b)/c."""
    return shorten(untagged(to_html(text[: width * 4])), width)


@lru_cache(maxsize=256)
def untagged(markup: str) -> str:
    return html.unescape(_MATH_OR_TAG.sub(_untagged, markup))


def _untagged(match: re.Match[str]) -> str:
    markup = match[0]
    if not markup.startswith("<math"):
        return " " if markup.startswith(_BREAKS) else ""
    try:
        formula = ElementTree.fromstring(markup)
    except ElementTree.ParseError:
        return "…"
    try:
        linear = _linear(formula)
    except LookupError:
        linear = formula.get("alttext", "…")
    return html.escape(f" {linear} " if formula.get("display") == "block" else linear)


def _linear(node: ElementTree.Element) -> str:
    """Raises LookupError for a layout that has no faithful form on one line."""
    parts = [_linear(child) for child in node]
    held = [part if re.fullmatch(r"\d+|\w|\W", part) else f"({part})" for part in parts]
    text = re.sub("[\u2061-\u2064]", "", node.text or "")
    match node.tag:
        case "mo" if text and text in _SPACED_OPERATORS:
            return f" {text} "
        case "mspace":
            return " "
        case "mfrac" if node.get("linethickness") is None:
            # A fraction beside a digit or a letter would read as one number or product.
            return f" {held[0]}/{held[1]} " if held == parts else f"({held[0]}/{held[1]})"
        case "msup":
            mark = {"∘": "°", "′": "′", "″": "″"}.get(parts[1], f"^{held[1]} ")
            return parts[0] + mark
        case "msub":
            return f"{parts[0]}_{held[1]} "
        case "msqrt":
            return f"√{held[0]} " if len(parts) == 1 else f"√({''.join(parts)})"
        case "math" | "mrow" | "mi" | "mn" | "mo" | "mtext" | "mstyle" | "b" | "i":
            return re.sub(r" +(?=[ ),.])", "", text + "".join(parts)).strip(" " * bool(parts))
    raise LookupError(node.tag)
