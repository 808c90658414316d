"""A reader deep in a long trace knows where they are, and gets back there."""

import pytest
from playwright.sync_api import expect
from support import build, record

NOTES = """
[[notes]]
problem = "a"
arm = "thinking"
turn = [20, 21]
text = "Look here."
"""
both_widths = pytest.mark.parametrize("width", [390, 1440])


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    steps = "\n\n".join(f"Step {n} follows from the one before it, as we see." for n in range(300))
    loop = "So we must go round once more, since nothing has been settled.\n\n" * 30
    turns = "\n".join(f"Expert {n % 2 + 1}: My point number {n} stands." for n in range(30))
    records = [
        record(completion=f"<mutipersonaDebate>{turns}</mutipersonaDebate><answer>5"),
        record(arm="thinking", completion=f"<think>{steps}\n\n{loop}</think>\\boxed{{4}}"),
        record(arm="thinking"),
    ]
    return f"{build(tmp_path_factory.mktemp('long'), records, NOTES).as_uri()}/p/a.html"


def read_on_to(tab, selector):
    expect(tab.locator(".aimed")).to_be_in_viewport()
    tab.locator(selector).evaluate("unit => unit.scrollIntoView()")
    return tab.locator(selector)


@both_widths
@pytest.mark.parametrize("scripts", [True, False])
def test_the_problem_arm_sample_verdict_and_map_stay_in_view(visit, address, width, scripts):
    tab = visit(f"{address}#thinking-t200", width, java_script_enabled=scripts)
    heading = tab.locator("#thinking > header")
    expect(tab.locator("#thinking-t200")).to_be_in_viewport()
    expect(tab.locator(".where")).to_contain_text("Problem a")
    expect(tab.locator(".where")).to_have_css("opacity", "1")
    expect(heading).to_contain_text("thinking sample 0 ✗ Incorrect")
    for part in (tab.locator(".where"), heading, heading.locator("[data-map]")):
        expect(part).to_be_in_viewport(ratio=0.9)
    box = heading.bounding_box()
    assert tab.locator("#thinking-t200").bounding_box()["y"] >= box["y"] + box["height"]


@both_widths
@pytest.mark.parametrize("way_back", ["button", "history"])
def test_the_top_and_back_keeps_the_place(visit, address, width, way_back):
    tab = visit(f"{address}#thinking-t100", width)
    place = read_on_to(tab, "#thinking-t200")
    tab.get_by_role("link", name="Top ↑").click()
    expect(tab.locator("h1")).to_be_in_viewport()
    if way_back == "button":
        tab.get_by_role("button", name="Back to paragraph").click()
    else:
        tab.go_back()
    expect(place).to_be_in_viewport()
    expect(tab.locator(".resume")).to_be_hidden()


@pytest.mark.parametrize(("width", "link"), [(390, "[data-switch={}]"), (1440, "#{} h2 a")])
def test_the_other_arm_and_back_keeps_the_place(visit, address, width, link):
    tab = visit(f"{address}#thinking-t100", width)
    place = read_on_to(tab, "#thinking-t200")
    for go_back in (tab.locator(link.format("thinking")).click, tab.go_back):
        tab.locator(link.format("panel")).click()
        expect(tab.locator("#panel-t1")).to_be_in_viewport()
        go_back()
        expect(place).to_be_in_viewport()


@both_widths
def test_a_reload_and_another_page_and_back_keep_the_place(visit, address, width):
    tab = visit(f"{address}#thinking-t100", width)
    place = read_on_to(tab, "#thinking-t200")
    tab.reload()
    expect(place).to_be_in_viewport()
    tab.keyboard.press("o")
    tab.wait_for_url("**/index.html*")
    tab.go_back()
    expect(place).to_be_in_viewport()


def test_focus_never_goes_off_screen_in_a_waiting_column(visit, address):
    tab = visit(f"{address}#thinking-t200")
    tab.locator("#panel-t30 .pin").focus()
    for _ in range(20):
        tab.keyboard.press("Shift+Tab")
        expect(tab.locator(":focus")).to_be_in_viewport()
    expect(tab.locator("#panel-t10 .pin")).to_be_focused()


def test_a_paragraph_is_no_tab_stop_but_a_key_links_to_it(visit, address):
    tab = visit(f"{address}#thinking-t100")
    read_on_to(tab, "#thinking-t200")
    expect(tab.locator(".run :is(a, button, [tabindex]), .run[tabindex]")).to_have_count(0)
    tab.keyboard.press("l")
    tab.wait_for_url("**#thinking-t200")
    expect(tab.locator(":focus")).to_have_text("Copy link")
    expect(tab.locator("[data-part] button")).to_have_count(0)


@pytest.mark.parametrize("scripts", [True, False])
def test_a_folded_loop_opens_for_a_link_and_for_paper(visit, address, scripts):
    tab = visit(address, java_script_enabled=scripts)
    expect(tab.locator("#thinking-t320")).to_be_hidden()
    tab.emulate_media(media="print")
    expect(tab.locator("#thinking-t320")).to_be_visible()
    tab = visit(f"{address}#thinking-t320", java_script_enabled=scripts)
    expect(tab.locator("#thinking-t320")).to_be_in_viewport()


def test_a_note_is_in_the_margin_or_on_a_phone_under_its_turns(visit, address):
    def boxes(width):
        tab = visit(f"{address}#thinking-t20-note", width)
        expect(tab.locator("[data-note]")).to_be_in_viewport()
        names = ("[data-note]", "#thinking-t20", "#thinking-t21", "#thinking-t22")
        return [tab.locator(name).bounding_box() for name in names]

    note, first, _, _ = boxes(1440)
    assert note["x"] >= first["x"] + first["width"]
    assert note["y"] == pytest.approx(first["y"], abs=16)
    note, _, last, after = boxes(390)
    assert last["y"] < note["y"] < after["y"]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_wide_formula_fits_on_paper(visit, tmp_path, scripts):
    formula = " + ".join(f"{n}x" for n in range(1, 40))
    site = build(tmp_path, [record(completion=f"$${formula}$$\n\nSo \\({formula}\\) it is.")])
    tab = visit(f"{site.as_uri()}/p/a.html", 680, java_script_enabled=scripts)
    tab.emulate_media(media="print")
    for last in tab.locator(".run math > :last-child").all():
        box = last.bounding_box()
        assert 300 < box["x"] + box["width"] <= 680


def test_a_formula_that_scrolls_by_one_pixel_can_take_focus(visit, tmp_path):
    site = build(tmp_path, [record(completion="$$x + 1$$")])
    tab = visit(f"{site.as_uri()}/p/a.html")
    tab.locator(".wide math").evaluate("math => (math.style.width = 'calc(100% + 1px)')")
    tab.set_viewport_size({"width": 600, "height": 700})
    expect(tab.locator(".run .wide")).to_have_attribute("tabindex", "0")
