"""Finding a problem in the overview's list, in a real browser."""

import re

from playwright.sync_api import expect
from support import ROWS, build, record, shown


def test_filters_live_in_the_address_and_survive_reload_and_back(visit, base):
    tab = visit(f"{base}/index.html")
    tab.locator(".grid .only_b").click()
    assert shown(tab) == ["dominoes"]
    tab.get_by_label("Outcome").select_option("")
    tab.get_by_role("button", name="More filters").click()
    tab.get_by_label(re.compile("^ ?Cut off")).check()
    tab.reload()
    assert shown(tab) == ["digit-sum"]
    tab.go_back()
    expect(tab.locator(ROWS)).to_have_count(12)
    tab.go_back()
    expect(tab.get_by_label("Outcome")).to_have_value("only_b")
    tab.locator(f"{ROWS} a").first.click()
    tab.go_back()
    expect(tab.locator(ROWS)).to_have_count(1)


def test_search_covers_ids_prompts_and_answers(visit, base):
    tab = visit(f"{base}/index.html")
    tab.keyboard.press("/")
    for query, found in (
        ("JACKET raises", "jacket"),
        ("digit-s", "digit-sum"),
        ("1/6", "two-dice"),
    ):
        tab.locator("#search:focus").fill(query)
        expect(tab.locator(ROWS)).to_have_count(1)
        expect(tab.locator(ROWS)).to_have_id(f"prob-{found}")
    tab.reload()
    expect(tab.locator("output")).to_have_text("1 of 12 shown")


def test_sorting_crosses_categories_and_can_be_undone(visit, hosted):
    tab = visit(f"{hosted}/index.html")
    given = shown(tab)
    for order, figure, descending in (("longest", "length", True), ("ratio-low", "ratio", False)):
        tab.get_by_label("Sort").select_option(order)
        values = [float(row.get_attribute(f"data-{figure}")) for row in tab.locator(ROWS).all()]
        assert (len(values), values) == (12, sorted(values, reverse=descending))
    tab.get_by_role("button", name="Clear").click()
    assert shown(tab) == given


def test_in_a_long_list_any_row_can_be_linked_to_and_found(visit, tmp_path):
    site = build(tmp_path, [record(f"q{n}", tokens=n + 1) for n in range(260)])
    tab = visit(f"{site.as_uri()}/index.html#prob-q230")
    expect(tab.locator("#prob-q230")).to_be_in_viewport()
    tab.get_by_label("Sort").select_option("longest")
    expect(tab.locator(ROWS).first).to_have_id("prob-q259")
    tab.get_by_role("button", name="Clear").click()
    tab.locator("#search").fill("q177")
    expect(tab.locator(ROWS)).to_have_count(1)
    expect(tab.locator(ROWS)).to_be_in_viewport()
