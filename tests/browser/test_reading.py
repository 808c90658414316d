"""A reader's flows, in real Chromium."""

import pytest
from playwright.sync_api import expect

ROWS = "#problems .rows > li:visible"


def clipboard(tab):
    expect(tab.locator(".toast")).to_contain_text("copied")
    return tab.evaluate(
        "document.querySelector('.toast').textContent = '', navigator.clipboard.readText()"
    )


def test_keys_move_between_problems_and_open_help_and_search(visit, hosted):
    tab = visit(f"{hosted}/index.html")
    for key in ("j", "Enter"):
        tab.keyboard.press(key)
    for key, place in (("n", "trailing-zeros"), ("ArrowLeft", "two-dice")):
        tab.wait_for_url("**/p/*.html")
        tab.keyboard.press(key)
        tab.wait_for_url(f"**/p/{place}.html")
    tab.keyboard.press("?")
    expect(tab.get_by_role("dialog")).to_contain_text("Next problem")
    tab.keyboard.press("Escape")
    tab.keyboard.press("/")
    expect(tab.locator("#search")).to_be_focused()


@pytest.mark.parametrize("width", [390, 1440])
@pytest.mark.parametrize(
    "place",
    ["dominoes.html#thinking-t9", "dominoes.html#panel-t2", "two-dice.html?thinking=2#thinking-t3"],
)
def test_a_link_shows_and_highlights_its_place(visit, hosted, width, place):
    target = visit(f"{hosted}/p/{place}", width).locator(f"#{place.partition('#')[2]}")
    expect(target).to_have_css("background-color", "rgb(253, 243, 207)")
    expect(target).to_be_in_viewport(ratio=0.9)


def test_the_short_column_stays_beside_the_long_one(visit, hosted):
    tab = visit(f"{hosted}/p/dominoes.html")
    tab.keyboard.press("a")
    expect(tab.locator("#thinking-answer")).to_be_in_viewport()
    expect(tab.locator("#panel-answer")).to_be_in_viewport()
    tab.keyboard.press("t")
    expect(tab.locator("h1")).to_be_in_viewport()


def test_a_persona_can_be_highlighted(visit, hosted):
    tab = visit(f"{hosted}/p/two-dice.html")
    tab.locator("[data-persona='Expert 2']").press("Enter")
    picked = {turn.get_attribute("data-speaker") for turn in tab.locator(".picked").all()}
    assert picked == {"Expert 2"}


def test_the_colour_switch_is_remembered(visit, base):
    tab = visit(f"{base}/index.html", color_scheme="light")
    tab.get_by_role("button", name="Dark colours").click()
    tab.reload()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(22, 24, 28)")


@pytest.mark.parametrize("width", [390, 1440])
def test_without_javascript_everything_can_be_read(visit, hosted, width):
    tab = visit(f"{hosted}/index.html", width, java_script_enabled=False)
    expect(tab.locator(ROWS)).to_have_count(12)
    tab.locator("#prob-two-dice .mark").nth(1).click()
    expect(tab.locator(".trace[data-sample='1']:visible")).to_have_count(2)
    expect(tab.locator("button:visible")).to_have_count(0)
    tab.locator("[data-switch=thinking]").click()
    expect(tab.locator("#thinking-t1")).to_be_in_viewport()


def test_a_page_asks_only_for_files_of_its_site_and_forbids_inline_script(browser, hosted):
    tab, requests = browser.new_page(), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(f"{hosted}/p/dominoes.html", wait_until="networkidle")
    assert all(url.startswith(f"{hosted}/") for url in requests)
    tab.evaluate("""document.body.append(
        Object.assign(document.createElement("script"), { text: "window.ran = true" }))""")
    assert tab.evaluate("window.ran") is None
    tab.close()


def test_linking_to_a_turn_in_view_does_not_move_the_page(visit, hosted):
    tab = visit(f"{hosted}/p/dominoes.html#thinking-answer")
    tab.wait_for_load_state("networkidle")
    tab.locator("#panel-answer .run > *").first.hover()
    tab.locator("#panel > .pin").click()
    expect(tab.locator("#panel-answer .aimed")).to_be_in_viewport()
    expect(tab.locator("#thinking-answer")).to_be_in_viewport()
