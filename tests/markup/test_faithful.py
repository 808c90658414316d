"""Nothing is lost and nothing becomes markup: on generated text, loops and real traces."""

import json
import re
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import read_jsonl

from gallery.markup import answer_html, author_html, to_html
from gallery.markup.markdown import paragraphs_html, structured_html
from gallery.scan import Paragraphs, escape, make_visible

FRAGMENTS = [
    *"$\\{}()[]^_&%#*`|:<>\"'",
    *("$$", r"\(", r"\)", r"\[", r"\]", "\\\\", r"\$", "**", "***", "``", "```", "~~~", "[asy]"),
    *(r"\boxed{", r"\frac", r"\text{", r"\begin{align}", r"\end{align}", r"\tag{", "[/asy]"),
    *(r"\phantom{", r"\color{"),
    *(
        "a",
        "word",
        "Two words",
        "中",
        "1",
        "25",
        "<b>",
        "&lt;",
        "\0",
        "\x01",
        "\ud800",
        "\r",
        "\xa0",
    ),
    *(" ", "   ", "\t", "\n", "\n\n", "\n  ", "\n- ", "\n* ", "\n2. ", "\n7) ", "\n> ", "\n## "),
    *("\n---", "\n|-|-|\n", "\n```py\n", "\n```\n", "](http://x)"),
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)
TAGS = {"p", "br", "hr", "em", "strong", "code", "pre", "span", "div", "blockquote"}
TAGS |= {"ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td"}


def parse(html):
    """An XML parser is used because it forgives no badly nested tag."""
    html = re.sub("[\ufffe\uffff]", "", html).replace("<br>", "<br/>").replace("<hr>", "<hr/>")
    return ElementTree.fromstring(f"<div>{html}</div>".encode())


def read_back(element):
    """The text a reader gets, with list numbers and each formula's source."""
    if element.tag == "math":
        assert not any({"id", "href"} & set(inner.attrib) for inner in element.iter())
        return element.get("alttext")
    assert element.tag in TAGS
    assert set(element.attrib) <= {"class", "style", "start", "value"}
    pieces = [element.text or ""]
    number = int(element.get("start", 1)) - 1
    for child in element:
        if element.tag == "ol":
            number = int(child.get("value", number + 1))
            pieces.append(str(number))
        pieces += read_back(child), child.tail or ""
    return "".join(pieces)


def content(text):
    """All but white space and the characters that Markdown and math delimiters are made of."""
    return re.sub(r"[-\s*_#>|:.`~$\\()\[\]\ufffe\uffff]", "", text)


def assert_faithful(text, render=to_html):
    assert content(read_back(parse(render(text)))) == content(make_visible(text))


@settings(max_examples=600)
@given(texts | st.text())
@example(r"\(\not\operatorname< \operatorname{\&} \operatorname{<b>x</b>}\)")
def test_every_letter_digit_and_symbol_shows_in_order(text):
    assert_faithful(text)
    assert_faithful(text, answer_html)


@given(texts)
@example("~~~$&$``\n- ")
def test_the_authors_text_is_well_formed(text):
    parse(author_html(text))


@settings(max_examples=300)
@given(
    st.sampled_from(["", "1. ", "12. "]),
    st.lists(st.sampled_from([*FRAGMENTS, "[asy]a[/asy]", "$$x$$"]), max_size=8).map("".join),
)
def test_the_short_path_and_the_full_one_agree(start, text):
    for paragraph in Paragraphs(start + text).prose:
        assert paragraphs_html(escape(paragraph), [""]) == structured_html(escape(paragraph))


phrases = st.lists(
    st.sampled_from(["plain words", "**bold text**", "*stress*", "`a<b`", "***both***", "x & y,"]),
    min_size=1,
    max_size=3,
).map(lambda words: " ".join(["Some", *words]))
shapes = st.sampled_from(
    ["{0}\n{1}", "- {0}\n- {1}", "4. {0}\n5. {1}", "1. {0}\n   - {1}", "> {0}\n> {1}", "{0}\n* {1}"]
)


@given(st.builds(str.format, shapes, phrases, phrases))
def test_ordinary_markdown_reads_as_in_commonmark(text):
    reference = MarkdownIt("commonmark", {"breaks": True, "xhtmlOut": False}).render(text)
    assert to_html(text).replace("\n", "") == reference.replace("\n", "")


LOOPS = [
    *"[({$`|1~",
    *("$1", r"\(", r"\\(", r"\[", r"\\[", r"\boxed{", r"\begin{x}", r"\begin{align}", r"\sqrt"),
    *("*a", "**", "[asy]"),
    *(" ", "> ", "> ab\n", "- ", "- ab\n", "a|b\n-|-\n", "```c\n", r"\text{$ $}", "$a$ "),
]


@pytest.mark.parametrize("fragment", LOOPS)
def test_a_loop_loses_nothing(fragment):
    loop = fragment * (6_000 // len(fragment))
    for text in (loop, rf"\({loop}\)", f"```python\n{loop}\n```", f"{fragment}\n\n" * 500):
        assert_faithful(text)
    assert_faithful(loop, answer_html)


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def texts_in(folder):
    """Each different string in a folder's JSON files."""
    records = [read_jsonl(path) for path in sorted(folder.rglob("*.jsonl"))]
    records += [json.loads(path.read_bytes()) for path in sorted(folder.rglob("*.json"))]
    return list(dict.fromkeys(strings(records)))


def test_real_text_loses_nothing(corpus):
    for text in texts_in(corpus):
        assert_faithful(text)


def test_the_case_studys_formulas_are_typeset_and_its_money_is_not(corpus):
    items = json.loads((corpus / "case-study/transcripts.json").read_bytes())["items"]
    html = "".join(to_html(item[arm]["raw"]) for item in items for arm in ("panel", "thinking"))
    assert html.count("<math") == 208
    assert "math-error" not in html
    assert re.sub(r"(?s)<math.*?</math>", "", html).count("$") == 119
    assert "10*10*6" in html


@pytest.mark.parametrize("folder", ["olympiad-problems", "math500-models"])
def test_nearly_all_real_formulas_are_typeset(corpus, folder):
    html = "".join(map(to_html, texts_in(corpus / folder)))
    formulas, errors = html.count("<math"), html.count('class="math-error"')
    assert formulas > 5_000
    assert formulas / (formulas + errors) >= 0.999


def test_money_in_word_problems_is_never_math(corpus):
    assert "<math" not in "".join(map(to_html, texts_in(corpus / "multi-persona")))
