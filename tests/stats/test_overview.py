"""What the overview and `gallery stats` make of the figures, at awkward sizes and names too."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import broken_links, build, data_of, page, record, run, text_of

NOTES = """
notes = [
  { problem = "b", arm = "y", sample = 1, turn = 2, title = "A", text = "**Me**", featured = true },
  { problem = "a", arm = "x", title = "Plain", text = "Not featured." },
  { problem = "a", arm = "x", turn = 99, title = "Lost", text = "No such turn.", featured = true },
  { problem = "a", title = "B", text = "On the prompt.", featured = true },
  { problem = "b", arm = "x", title = "C", text = "On a sample.", featured = true },
]
"""


def test_featured_notes_lead_in_order_with_their_excerpts(tmp_path):
    site = build(tmp_path, [record(id, arm) for id in "ab" for arm in "xyy"], NOTES)
    notes = page(site / "index.html").cssselect("[data-note]")
    assert [text_of(note, "h2") for note in notes] == ["A", "B", "C"]
    assert [note.xpath(".//a/@href") for note in notes] == [
        ["p/b/1.html#y-t2"],
        ["p/a.html"],
        ["p/b.html#x"],
    ]
    assert text_of(notes[0], ".remark strong") == "Me"
    assert text_of(notes[0], "blockquote") == "Then check."
    assert text_of(notes[1], "blockquote") == "What is 2 + 3? (a)"
    assert broken_links(site) == []


def test_each_chart_is_a_file_that_needs_nothing_else(tmp_path):
    names = ["<b>&", *(f"{'a-long-name-' * 6}{end}" for end in ("1", "2"))]
    records = [record(id, arm, n, tokens=n) for id in "abc" for arm in names for n in (4, 5)]
    site = build(tmp_path, records)
    overview = page(site / "index.html")
    links = overview.xpath("//figure//a[@download]/@href")
    assert links == [f"figures/{n}.svg" for n in ("pass-at-k", "differences", "lengths", "scatter")]
    for link, caption in zip(links, overview.xpath("//figure[.//svg]/figcaption"), strict=True):
        source = (site / link).read_text("utf-8")
        texts = [found.text for found in ElementTree.fromstring(source).iterfind(".//{*}text")]
        assert caption[0].tail.strip().replace(" ", "") in "".join(texts).replace(" ", "")
        assert any("<b>&" in text for text in texts)
        assert not any(word in source for word in ("var(", "<style", "href", " id="))


@pytest.mark.parametrize("ending", ["", "-and-a-long-ending" * 3])
def test_long_names_that_differ_little_get_different_labels(tmp_path, ending):
    names = [f"{'a-long-name-' * 6}{number}{ending}" for number in (1, 2)]
    overview = page(
        build(tmp_path, [record(i, arm) for i in "abc" for arm in names]) / "index.html"
    )
    labels = [found.text for found in overview.cssselect(".lengths .name")]
    assert len(set(labels)) == 2
    assert max(map(len, labels)) < 48


def test_pair_tables_are_capped_and_say_so_while_the_data_keeps_every_pair(tmp_path):
    records = [
        record(str(n), f"arm{arm}", 4 + (n < arm), category=f"c{n % 6}")
        for n in range(12)
        for arm in range(12)
    ]
    site = build(tmp_path, records)
    stats, overview = data_of(site)["stats"], page(site / "index.html")
    assert len(stats["pairs"]) == len(stats["categories"]["c5"]["pairs"]) == 66
    assert len(overview.cssselect("#accuracy > details tbody tr")) == 11
    assert "data.json has all 66 pairs" in text_of(overview, "#accuracy")
    assert len(overview.cssselect("#categories details")[-1].cssselect("tbody tr")) == 300
    assert "only the first 300 rows" in text_of(overview, "#categories")


def test_a_deep_curve_shows_only_some_k(tmp_path):
    site = build(tmp_path, [record(answer=4 + n % 2) for n in range(70)], max_samples=1)
    ks = page(site / "index.html").xpath("//*[@id='accuracy']//details//tbody//th/text()")
    assert ks == ["1", "2", "4", "8", "16", "32", "64", "70"]
    assert len(data_of(site)["stats"]["arms"]["panel"]["pass_at_k"]) == 70


@pytest.mark.parametrize(
    "caveat",
    ["<script>alert(1)</script>", "See <img src=x onerror=alert(1)> here", "`a` <!-- b --> <b>"],
)
def test_markdown_passes_no_html_through(tmp_path, caveat):
    kept = "**Mind** `<think>`, $a<b$ and <https://example.org>."
    build(tmp_path, [record()], f"caveats = ['{caveat}', '{kept}']")
    printed = run("stats", tmp_path / "in", "--markdown").stdout
    assert caveat.split("<")[-1].replace(">", "&gt;") in MarkdownIt().render(printed)
    assert caveat.replace("<", "&lt;") in printed
    assert kept in printed
