"""Quotes as Markdown and as HTML, copied in Chromium and rendered as a post would render them."""

import re

import lxml.html
import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from playwright.sync_api import expect
from support import build, record

import gallery

RENDERER = MarkdownIt().enable(["table", "strikethrough"]).use(dollarmath_plugin)
RENDERER.validateLink = lambda _: True  # These sites are at file:// addresses.
HOSTILE = [
    "x\n+ 2a\n- 5\n* 3\n> 5\n>> FINAL ANSWER\n#### 18\n42.\n7)\n+\n-\n#",
    *("+ 2a", "> 5", ">> FINAL ANSWER", "#### 18", "42.", "2024. Then", "- 5", "# of ways"),
    *("Sum\n---", "Sum\n===", "Sum\n_ _ _", "a |\n:--", "~~gone~~ 2*3*4 2**3**4"),
    "__init__ _x_ a_b_c é_ _é snake_case_",
    "<b>tags</b> <!-- c --> <1@a.bc> <http://a.b> <?x?> a<b and a < b",
    "&amp; &#35; &lt; AT&T [a](b) ![a](b) [^1]",
    "[a]: b",
    "back\\slash \\* \\\\ \\_ at the end\\\nnext\\",
    "It costs $5, or \\$\\(x\\), or \\(y\\)\\$ or \\(\\$4\\)2.",
    "\\(a\\)\\(b\\) and \\(a*b*c_1 < d_2\\).",
    "Then\n\\[\na\n+ b\n\n= c\n\\]\nand **so \\[x\\] holds**",
    "        eight spaces\n\ta tab\nand   a gap",
    "**Answer:**42 and 是**“一”**个 and ***both*** and **a\nb** and *so* **\\(x\\)**th",
    "`` a`b `` and `*x*` and ` a ` and `<b>`",
    "| a | b |\n|:-:|---|\n| \\(|x|\\) | `a|b` |\n| \\(\\|v\\|\\) | |x| |\n| c<br>d | \\[y\\] |",
    "```python\ndef f():\n\n\n\treturn '> *a*'  \n```",
    "````\n```\ninner\n```\n````",
    "3. three\n3. again\n9. nine\n   - + in\n   - > 5\n10. ten\n    ```\n    a\n\n\n    b\n    ```",
    "0. zero",
    "1. one",
    "1. one again",
    "## Plan for C #",
    "> words here\n> + 2a\n> - an item",
    "~~~\nx",
]
DEBATE = (
    "<mutipersonaDebate>\nAlice: First, \\(\\frac{1}{2}\\) is small.\n"
    "Bob: I doubt that very much.\n"
    "Alice: Look:\n1. one\n2. two\n3. three\n"
    "Bob: Agreed, {{so}} \\(\\boxed{5}\\).\n```\na\n\nb\n```\n"
    "</mutipersonaDebate>\nIt is 5."
)
NOTES = """title = "Sums"
[[notes]]
problem = "a"
arm = "panel"
turn = [2, 4]
text = "My remark."
featured = true
[[notes]]
problem = "a"
arm = "panel"
turn = 3
text = "My other remark."
"""
QUOTE_EACH = """async (most) => {
    const pairs = [];
    const all = [...document.querySelectorAll(".turn[id], .run > [id]")];
    const step = Math.ceil(all.length / most);
    for (const unit of all.filter((_, index) => index % step === 0)) {
        document.querySelector(".aimed")?.classList.remove("aimed");
        unit.classList.add("aimed");
        dispatchEvent(new CustomEvent("aim", { detail: unit }));
        const quote = await new Promise((resolve) => {
            navigator.clipboard.writeText = resolve;
            document.querySelector(".text .actions:not(.note *) [data-copy=quote]").click();
        });
        pairs.push([unit.outerHTML, quote]);
    }
    return pairs;
}"""
SELECT = """([from, to]) => {
    const walker = document.createTreeWalker(document.querySelector("#panel .text"), 4);
    const nodes = [];
    while (walker.nextNode()) nodes.push(walker.currentNode);
    const [start, end] = [from, to].map((words) => nodes.find(({ data }) => data.includes(words)));
    getSelection().setBaseAndExtent(
        start, start.data.indexOf(from), end, end.data.indexOf(to) + to.length);
}"""


def reading(tree):
    """The words with their list numbers and formulas, and the code, bold text and cells."""
    for ours in tree.cssselect(".pin, .code-info"):
        ours.drop_tree()
    for formula in tree.cssselect("math, .math"):
        tex = formula.get("alttext") or formula.text
        # Percent signs and nested dollars are respelled for other typesetters.
        formula[:], formula.text = (
            [],
            "⟦" + re.sub(r"\\[()]|\\(?=[%$])|\$|\\ ?(\{\})?$", "", tex) + "⟧",
        )
    for numbered in tree.cssselect("ol"):
        number = int(numbered.get("start", 1)) - 1
        for item in numbered:
            number = int(item.get("value", number + 1))
            item.text = f"{number}.{item.text or ''}"

    def letters(selector):
        return ["".join(each.text_content().split()) for each in tree.cssselect(selector)]

    return {
        "words": "".join(tree.text_content().split()),
        "code": [code.text_content().rstrip("\n") for code in tree.cssselect("pre")],
        "bold": letters("b, strong"),
        "cells": letters("td, th"),
        "items": len(letters("li")),
    }


def assert_quotes_render_as_shown(tab, most=1000):
    pairs = tab.evaluate(QUOTE_EACH, most)
    for shown, quote in pairs:
        rendered = lxml.html.fromstring(RENDERER.render(quote))
        assert (rendered.tag, rendered[-1].text) == ("blockquote", "— "), quote
        rendered[-1].drop_tree()
        assert reading(rendered) == reading(lxml.html.fromstring(shown)), quote
    return len(pairs)


def copied(tab, within, label):
    tab.locator(within).get_by_role("button", name=label).first.click()
    expect(tab.locator(".toast")).to_contain_text("copied")
    return tab.evaluate(
        "document.querySelector('.toast').textContent = '', navigator.clipboard.readText()"
    )


@pytest.fixture(scope="module")
def debate(tmp_path_factory):
    records = [record(completion=DEBATE, model="small-1")]
    return build(tmp_path_factory.mktemp("debate"), records, NOTES).as_uri()


def test_links_and_quotes_are_copied_with_formulas_as_tex(visit, tmp_path):
    thought = "First.\n\nSo 2*3 is **not** \\(\\frac{1}{2}\\), \\(5%\\), for $4:\n- one\n- `two`"
    site = build(tmp_path, [record(completion=f"<think>{thought}</think>5")])
    address = f"{site.as_uri()}/p/a.html"
    tab = visit(address)
    tab.locator("#panel-t2").hover()
    tab.get_by_role("link", name="Link to paragraph 2").click()
    assert copied(tab, "#panel .text", "Copy link") == f"{address}#panel-t2"
    assert copied(tab, "#panel .text", "Copy quote").split("\n") == [
        "> So 2\\*3 is **not** $\\frac{1}{2}$, $5\\%$, for \\$4:",
        ">",
        "> - one",
        "> - `two`",
        ">",
        f"> — [Problem a, panel, paragraph 2]({address}#panel-t2)",
    ]
    assert copied(tab, ".context", "Copy link") == address


def test_text_that_looks_like_markdown_is_quoted_as_written(visit, tmp_path):
    site = build(tmp_path, [record(completion="<think>{}</think>5".format("\n\n".join(HOSTILE)))])
    tab = visit(f"{site.as_uri()}/p/a.html")
    assert assert_quotes_render_as_shown(tab) > len(HOSTILE)
    tab.reload()
    whole = RENDERER.render(copied(tab, ".trace > .actions", "Copy quote"))
    assert "\xa0" * 8 + "eight spaces<br />" in whole
    assert "10.ten" in (words := reading(lxml.html.fromstring(whole))["words"])
    assert "0.zero1.one1.oneagain" in words


@pytest.mark.parametrize("name", ["case-study", "multi-persona", "code-output", "puzzles"])
def test_quotes_of_the_corpus_render_as_the_page_shows_them(visit, corpus, tmp_path, name):
    gallery.build(corpus / name, tmp_path, page_share=1 if name == "case-study" else 0.1)
    tab = visit("about:blank")
    for path in sorted((tmp_path / "p").glob("*.html"))[:4]:
        tab.goto(path.as_uri())
        assert assert_quotes_render_as_shown(tab, most=40)


def test_a_turn_is_copied_as_html_that_stands_alone(visit, debate):
    tab = visit(f"{debate}/p/a.html#panel-t1")
    html = copied(tab, "#panel-t1 + .actions", "Copy as HTML")
    figure = lxml.html.fromstring(html)
    assert figure.xpath("//@class | //@id | //script | //link") == []
    assert "var(" not in html
    assert figure.findtext(".//b") == "Alice:"
    assert figure.xpath("//math/@alttext") == ["\\frac{1}{2}"]
    assert figure.xpath("//a/@href") == [f"{debate}/p/a.html#panel-t1"]
    assert figure[-1].text_content() == "— Problem a, panel, turn 1 · small-1 · Sums"
    forms = tab.evaluate("navigator.clipboard.read().then(([item]) => item.types)")
    assert sorted(forms) == ["text/html", "text/plain"]


def test_a_featured_note_leads_to_its_turns_as_html(visit, debate):
    tab = visit(f"{debate}/index.html")
    tab.locator(".feature .excerpt > a").click()
    html = copied(tab, ".note:has-text('My remark.')", "Copy as HTML")
    # It survives a post written in Markdown, with a template language in front.
    assert RENDERER.render(html).strip() == html
    assert "{{" not in html
    figure = lxml.html.fromstring(html)
    assert [name.text for name in figure.iter("b")] == ["Bob:", "Alice:", "Bob:"]
    assert figure.find(".//pre").text_content().strip() == "a\n\nb"
    assert "turns 2–4" in html
    assert not re.search("remark|Copy|First", html)


@pytest.mark.parametrize(
    ("start", "end", "words", "extent"),
    [
        ("doubt", "that", "Bob:…doubtthat…", "turn 2"),
        ("two", "Agreed", "Alice:2.…two3.threeBob:Agreed…", "turns 3–4"),
        ("First", "2", "Alice:First,⟦\\frac{1}{2}⟧…", "turn 1"),
    ],
)
def test_a_selection_is_quoted_with_its_speakers(visit, debate, start, end, words, extent):
    tab = visit(f"{debate}/p/a.html")
    expect(tab.locator(".for-selection")).to_be_hidden()
    tab.evaluate(SELECT, [start, end])
    html = copied(tab, ".for-selection", "Copy as HTML")
    for quote in (html, RENDERER.render(copied(tab, ".for-selection", "Copy quote"))):
        found = reading(lxml.html.fromstring(quote))["words"]
        assert found.startswith(f"{words}—Problema,panel,{extent.replace(' ', '')}")
    tab.locator("h1").click()
    expect(tab.locator(".for-selection")).to_be_hidden()


def test_a_button_under_one_arm_quotes_no_selection_in_another(visit, tmp_path):
    records = [record(arm=arm, completion=f"Words of {arm}, and more.") for arm in "uv"]
    tab = visit(f"{build(tmp_path, records).as_uri()}/p/a.html")
    tab.evaluate("getSelection().selectAllChildren(document.getElementById('u-t1'))")
    quote = copied(tab, "#v > .actions", "Copy quote")
    assert "Words of v" in quote and "Words of u" not in quote


def test_without_a_clipboard_the_html_is_offered_in_a_dialog(visit, debate):
    tab = visit(f"{debate}/p/a.html#panel-t1")
    tab.evaluate("delete Navigator.prototype.clipboard")
    tab.locator("#panel-t1 + .actions").get_by_role("button", name="Copy as HTML").click()
    expect(tab.get_by_label("The text to copy")).to_have_value(re.compile("^<figure.*Alice", re.S))
