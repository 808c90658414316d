"""Markdown, paragraphs, code, answers and the author's own text."""

import re

import pytest
from lxml import html as lxml_html
from support import CASES, ROOT, read_jsonl

from gallery.markup import answer_html, author_html, paragraphs, parted_html, to_html
from gallery.parse import parse as parse_trace


def parse(html):
    return lxml_html.fragment_fromstring(html, create_parent="main")


def shown(html):
    """The text outside formulas, with white space collapsed."""
    return " ".join("".join(parse(html).xpath(".//text()[not(ancestor::math)]")).split())


@pytest.mark.parametrize("case", read_jsonl(CASES / "render.jsonl"), ids=lambda case: case["name"])
def test_shared_cases(case):
    html = to_html(case["text"])
    if "<|" in case["text"]:
        # It is the parser that knows a special token.
        (passage,) = parse_trace(case["text"]).passages
        html = parted_html(passage.paragraphs, "").decode()
    tree = parse(html)
    assert len(tree.findall(".//math")) == case["formulas"]
    for text in case["visible"]:
        assert text in shown(html)
    for text in case.get("in_math", []):
        assert text in "".join(tree.xpath(".//math//text()"))
    assert {tag: len(tree.findall(f".//{tag}")) for tag in case["tags"]} == case["tags"]


@pytest.mark.parametrize(
    "text",
    [
        "&lt; &amp; &#60; &copy;",
        r"C:\new\*.txt, \\server\share, \frac{1}{2}, a\_b \# \*x\*",
        "a*b*c and (a+b)*(c+d)*e and 2 * 3 * 4 and a *b + c* d",
        "单价*数量*天数",
        "x_1 ... y_2, __init__, _private_, ~~5~~",
        "2**3 + 3**2, (a)**2 + (b)**2, α**2 + β**2, |x|**2 + |y|**2",
        "f(*args, **kwargs) and g(*a, **k)",
        "42.",
        "2024. That was the year.",
        "007. Bond",
        "x^2\n+ 4x\n- 5",
        "the total\n- 2 apples",
        "We have:\n- 20 apples\n= 80 apples",
        "- 5 = x",
        "* 3",
        "> 5",
        "> 3 apples",
        ">> FINAL ANSWER:",
        "#### 230",
        "#### $1,200.50 dollars",
        "# of ways = 6",
        "# Add them\ntotal = a + b",
        "Title\n=====",
        "12\n---\n17",
        "[1]: https://example.org 'title'",
        "[text](https://example.org) ![alt](p.png) <https://example.org>",
        "<script>alert(1)</script> <!-- note -->",
        "| i j k |\n| 1 2 3 |",
        "line\\\nnext",
        "``quoted'' and a ` tick",
        "\ue000 \U000f0000 \u200b",
    ],
)
def test_text_that_only_looks_like_markdown_stays_as_written(text):
    html = to_html(text)
    assert shown(html) == " ".join(text.split())
    assert {element.tag for element in parse(html).iterdescendants()} <= {"p", "br"}


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**a *b***, *c*", "<p><strong>a <em>b</em></strong>, <em>c</em></p>"),
        ("***a***", "<p><em><strong>a</strong></em></p>"),
        ("**2**3 = 8**", "<p><strong>2**3 = 8</strong></p>"),
        ("### 1. Plan\ngo", '<p class="heading">1. Plan</p><p>go</p>'),
        ("# Solution\nWe go on.", '<p class="heading">Solution</p><p>We go on.</p>'),
        ("---", "<hr>"),
        ("3. a\n4. b\n9. c", '<ol start="3"><li>a</li><li>b</li><li value="9">c</li></ol>'),
        ("1. a\n1. b", '<ol><li>a</li><li value="1">b</li></ol>'),
        ("1) a", "<ol><li style=\"list-style-type:'1) '\">a</li></ol>"),
        ("1. a\n  - bb\n2. c", "<ol><li>a<ul><li>bb</li></ul></li><li>c</li></ol>"),
        ("Have:\n- 5 figs\nDone", "<p>Have:</p><ul><li>5 figs</li></ul><p>Done</p>"),
        ("> so\n>\n> then", "<blockquote><p>so</p><p>then</p></blockquote>"),
        ("if x:\n    y", '<p>if x:<br>\n<span class="spaces">    </span>y</p>'),
        ("`a*b*c` ``x`y``", "<p><code>a*b*c</code> <code>x`y</code></p>"),
        ("a\r\nb\0\x08\ud83d", "<p>a<br>\nb␀␈⟨U+D83D⟩</p>"),
    ],
)
def test_markdown(text, html):
    assert to_html(text) == html


def test_a_table_keeps_extra_cells_and_its_alignment():
    tree = parse(to_html("| | **n | m** |\n|-|:-:|--:|\n| a | 1 | |x| |\nAfter"))
    rows = [[(cell.tag, cell.text) for cell in row] for row in tree.cssselect("div.wide tr")]
    assert rows == [
        [("td", None), ("th", "**n"), ("th", "m**")],
        [("td", "a"), ("td", "1"), ("td", "|x|")],
    ]
    assert tree.xpath(".//th/@style") == ["text-align:center", "text-align:right"]
    assert tree[-1].text == "After"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 0),
        (" \n\t\n", 0),
        ("\n\na\nb\n \n\n\nc\n", 2),
        ("```\na\n\nb\n```\nc\n\nd", 2),
        ("```\na\n\nnever closed", 1),
        ("\\[\na\n\n= b\n\\]\n\n$$\na\n\n= b\n$$", 2),
        ("$$ is stray\n\nand these words are not math $$", 2),
        ("\\[ a is never closed\n\nso these words are not math \\]", 2),
        ("1. a\n\n   more\n\n   - and more\n\n2. b", 2),
        ("1. a\nprose\n\n   indented", 2),
    ],
)
def test_where_paragraphs_end(text, count):
    assert len(paragraphs(text)) == count


@pytest.mark.parametrize(
    ("text", "info", "code"),
    [
        (
            "```python title=x\n\nif a < b:\n\tpass\n\n```",
            "python title=x",
            "\nif a < b:\n\tpass\n",
        ),
        ("1. Run:\n   ```sh\n   ls\n     -l\n   ```", "sh", "ls\n  -l"),
        ("````md\n```\n$x$\n```\n````", "md", "```\n$x$\n```"),
        ("~~~\n**a**\n~~~", None, "**a**"),
        ("Like so: ```js\nf()```", "js", "f()"),
        ("```python\n```", "python", ""),
        ('See [asy]\nlabel("$A$");\n\n[/asy] here', None, '[asy]\nlabel("$A$");\n\n[/asy]'),
    ],
)
def test_code_is_kept_exactly(text, info, code):
    tree = parse(to_html(text))
    assert [block.text_content() for block in tree.cssselect("pre > code")] == [code]
    assert tree.findtext(".//p[@class='code-info']") == info
    assert not tree.cssselect("p pre")


def test_only_a_named_language_is_highlighted():
    assert '<span class="k">return</span>' in to_html("```Python\nreturn 1\n```")
    assert "<span" not in to_html("```\nreturn 1\n```\n```output\nreturn 1\n```")


def test_code_colours_have_enough_contrast():
    def luminance(colour):
        channels = [value / 255 for value in bytes.fromhex(colour)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

    css = (ROOT / "static/css/code.css").read_text("utf-8")
    pairs = re.findall(r"light-dark\(#(\w+), #(\w+)\)", css)
    assert pairs
    for light, dark in pairs:
        assert luminance("f4f2ed") / luminance(light) >= 4.5
        assert luminance(dark) / luminance("22252a") >= 4.5


@pytest.mark.parametrize(
    "tex",
    [r"\dfrac{37}{216}", r"90^\circ", "x^2+1", r"\text{east}", "10{,}000", r"\$6", r"50\%", "52_8"],
)
def test_an_answer_in_bare_tex_is_one_formula(tex):
    assert [element.get("alttext") for element in parse(answer_html(tex))] == [tex]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "36",
        "$36",
        "-1/2",
        "(1, 2)",
        "east",
        "max_value",
        "- 5",
        "1. a",
        "it is 2^n ways in all",
    ],
)
def test_a_plain_answer_stays_text(text):
    assert answer_html(text) == text


def test_a_list_of_formulas_may_lack_its_outer_dollars():
    assert parse(answer_html("2^n$, $8")).xpath(".//math/@alttext") == ["2^n", "8"]


def test_an_answer_is_phrasing_content():
    tree = parse(answer_html("**So** \\[x\\]\n\n# a\n```py\n1\n```"))
    assert [element.tag for element in tree if element.tag != "br"] == ["strong", "math", "code"]
    assert tree.find("math").get("display") is None


def test_the_author_gets_links_soft_breaks_and_math():
    tree = parse(author_html("[a](https://a.org) [b](../b.html)\n<mailto:c@d.org> $x$ for $5"))
    assert tree.xpath(".//a/@href") == ["https://a.org", "../b.html", "mailto:c@d.org"]
    assert tree.xpath(".//math/@alttext") == ["x"]
    assert tree.find(".//br") is None


@pytest.mark.parametrize(
    "text",
    ["[a](javascript:alert(1))", "[a](JAVA&#83;CRIPT:x)", "[a](data:text/html,x)", "<img src=x>"],
)
def test_the_author_gets_no_script_or_markup(text):
    assert [element.tag for element in parse(author_html(text)).iterdescendants()] == ["p"]


def test_a_formula_cannot_break_out_of_a_link():
    tree = parse(author_html('[a](b "$x$") $z$'))
    assert [dict(link.attrib) for link in tree.iter("a")] == [{"href": "b", "title": "x"}]
    assert tree.xpath(".//math/@alttext") == ["z"]


def test_the_authors_headings_keep_order_below_h1():
    tree = parse(author_html("### a\n# b\n#### c\n## d\n# e"))
    assert [heading.tag for heading in tree] == ["h2", "h2", "h3", "h3", "h2"]


def test_only_in_a_table_cell_is_br_a_line_break():
    tree = parse(to_html("| a |\n|---|\n| **b<br/>c**<BR />`<br>`<br x> |\n\nd<br>e"))
    assert len(tree.findall(".//td//br")) == len(tree.findall(".//br")) == 2
    assert tree.find(".//strong") is not None
    assert " ".join(tree.text_content().split()).endswith("b c <br><br x> d<br>e")


def test_box_tokens_leave_formulas_and_paragraphs_whole():
    text = (
        "So $<|begin_of_box|>7<|end_of_box|>$.\n\n<|begin_of_box|>8<|end_of_box|> too.<|im_end|>x"
    )
    trace = parse_trace(text)
    assert [text[slice(*unit.span)] for unit in trace.units] == [
        "So $<|begin_of_box|>7<|end_of_box|>$.",
        "8<|end_of_box|> too.",
        "x",
    ]
    html = parted_html(trace.passages[0].paragraphs, "").decode()
    assert (parse(html).xpath(".//@alttext"), shown(html)) == (["7"], "So .8 too.")
    assert shown(to_html("Use <|begin_of_box|>.")) == "Use <|begin_of_box|>."
