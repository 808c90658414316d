"""Searching the list and the traces, in a real browser."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from support import ROWS, build, record, shown

from gallery.render.search import chunk_of

PROMPTS = {
    "frac": r"Is it $\frac{27}{128}$ or $\tfrac34$?",
    "sum": "She paid $49{,}994$ and didn’t mind.",
    "signs": r"Find $8 \div \pi$ if $2x = 3y$ and $x^{2} \le \sqrt{66}$ at $90^\circ$.",
    "words": "A red fox met Viète. 韦达定理 <b>",
    "near": r"A fox, red, paid 49 for 994 of $\frac{128}{27}$, $\pitchfork$, $3y + 2x$ and 7.",
    "7": "Nothing. " + "*" * 300,
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    def thought(id, arm, text, **fields):
        padding = "Padding.\n\n" * 60
        completion = f"<think>{padding}{text}</think>\\boxed{{5}}"
        return record(id, arm, completion=completion, **fields)

    records = [record(id, "a", problem=prompt) for id, prompt in PROMPTS.items()]
    records += [
        thought("one", "a", "By VIETA’s rule, $x^2 + 1$ has no root.", sample=0),
        thought("one", "b", "Nothing here.", sample=0),
        thought("one", "b", "Use Vieta's rule <img src=x> and 韦达定理.", sample=1),
        thought("one", "b", "Vieta, on no page.", sample=2),
        thought("two", "b", "Vieta again: $x^{2}+1$ and $\\frac{1}{7}$."),
    ]
    return build(tmp_path_factory.mktemp("search"), records, max_samples=2)


def test_the_list_finds_what_is_shown_and_no_near_miss(visit, site):
    tab = visit(f"{site.as_uri()}/index.html")
    for found, queries in {
        "frac": ["27/128", "3/4", r"\frac{27}{128}"],
        "sum": ["49,994", "49994", "didn't"],
        "signs": ["÷", "π", "2x=3y", "2x = 3y", "x² ≤ √66", "sqrt(66)", "90°"],
        "words": ['"red fox"', "“RED fox”", "viete", "韦达", "<b>"],
    }.items():
        for query in queries:
            tab.locator("#search").fill(query)
            expect(tab.locator(ROWS), query).to_have_count(1)
            expect(tab.locator(ROWS), query).to_have_id(f"prob-{found}")
    tab.locator("#search").fill("7")
    expect(tab.locator(ROWS).first).to_have_id("prob-7")
    assert shown(tab) == ["7", "frac", "near"]
    for query in ("Vieta", "(((", "\\" * 3, "[a-z]", "*" * 14 + "z"):
        tab.locator("#search").fill(query)
        expect(tab.locator(".no-match")).to_be_visible()
    tab.locator("#search").fill("Vieta")
    assert tab.locator("script[src*='traces/']").count() == 0
    tab.get_by_role("button", name="Search inside the traces").click()
    expect(tab.locator("a[data-hit]")).to_have_count(3)


def test_a_hit_leads_to_its_words_on_the_samples_own_page(visit, site):
    tab = visit(f"{site.as_uri()}/index.html?q=vieta's&in=traces")
    expect(tab.locator(".hit-counts li")).to_have_text(["a: 1 of 7", "b: 1 of 3"])
    expect(tab.locator(".hit-counts")).to_contain_text("1 sample without a page")
    expect(tab.locator("a[data-hit]").last).to_contain_text("<img src=x>")
    tab.locator("a[data-hit]").last.click()
    expect(tab.locator("#b-t61 mark")).to_have_text("Vieta's")
    expect(tab.locator("#b-t61 mark")).to_be_in_viewport()
    assert "/p/one/1.html?" in tab.url
    tab.locator(".top .home").click()
    expect(tab.locator("a[data-hit]")).to_have_count(2)


def test_other_spellings_are_counted_apart_and_a_formula_is_marked(visit, site):
    tab = visit(f"{site.as_uri()}/index.html?q={quote('x^2 + 1')}&in=traces")
    expect(tab.locator("a[data-hit]")).to_have_count(1)
    tab.get_by_label("Include 1 more trace").check()
    expect(tab.locator("a[data-hit]")).to_have_count(2)
    tab.locator("a[data-hit]").first.click()
    expect(tab.locator("#a-t61 mark > math")).to_be_visible()
    tab.locator("[rel=next]").click()
    expect(tab.locator("#b-t61 mark > math")).to_have_attribute("alttext", "x^{2}+1")
    tab.goto(f"{site.as_uri()}/index.html?q=1/7&in=traces")
    expect(tab.locator(".total")).to_have_text("Found in 1 trace, in other spellings")
    for query, total in (("韦达", "Found in 1 trace"), ("one b", "Found in no trace")):
        tab.locator("#search").fill(query)
        expect(tab.locator(".total")).to_have_text(total)


def test_the_site_says_when_traces_are_missing_or_left_out(visit, tmp_path):
    site = build(tmp_path, [record("a"), record("b")])
    (site / chunk_of("a")).unlink()
    tab = visit(f"{site.as_uri()}/index.html?q=check&in=traces")
    expect(tab.locator(".partial")).to_be_visible()
    assert shown(tab) == ["b"]
    build(tmp_path, [record("a"), record("b")], search=False)
    tab.reload()
    expect(tab.locator(".left-out")).to_be_visible()
